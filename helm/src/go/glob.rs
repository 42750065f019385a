//! The two glob dialects in Helm, as regular expressions. The glob crates follow git's, where `**` is a whole folder.

use regex::bytes::Regex;

pub(crate) enum Glob {
    /// Most patterns have this form, and need no regular expression to be compiled.
    Exact(String),
    /// `*` and then plain text.
    Suffix(String),
    Pattern(Regex),
}

impl Glob {
    /// Go's `filepath.Match`: `*`, `?` and `[^a-z]`.
    pub fn simple(pattern: &str) -> Option<Self> {
        Self::new(pattern, false)
    }

    /// The dialect of `.Files.Glob`: also `**` and `{a,b}`, and a class is negated with `!`.
    pub fn extended(pattern: &str) -> Option<Self> {
        Self::new(pattern, true)
    }

    fn new(pattern: &str, extended: bool) -> Option<Self> {
        let is_plain = |text: &str| !text.contains(['*', '?', '[', '{', '\\']);
        if is_plain(pattern) {
            return Some(Self::Exact(pattern.to_owned()));
        }
        if let Some(suffix) = pattern.strip_prefix('*').filter(|suffix| is_plain(suffix) && !suffix.contains('/')) {
            return Some(Self::Suffix(suffix.to_owned()));
        }
        let literal = |c: char| regex::escape(c.encode_utf8(&mut [0; 4]));
        let mut regex = String::from("(?s)^");
        let mut open_braces = 0usize;
        let mut chars = pattern.chars().peekable();
        while let Some(c) = chars.next() {
            match c {
                '*' if extended && chars.next_if_eq(&'*').is_some() => regex += ".*",
                '*' => regex += "[^/]*",
                '?' => regex += "[^/]",
                '\\' => regex += &literal(chars.next()?),
                '[' => {
                    regex += if chars.next_if_eq(if extended { &'!' } else { &'^' }).is_some() { "[^" } else { "[" };
                    while chars.next_if_eq(&']').is_none() {
                        match chars.next()? {
                            '-' => regex += "-",
                            '\\' => regex += &literal(chars.next()?),
                            member => regex += &literal(member),
                        }
                    }
                    regex += "]";
                }
                '{' if extended => {
                    open_braces += 1;
                    regex += "(?:";
                }
                ',' if open_braces > 0 => regex += "|",
                '}' if open_braces > 0 => {
                    open_braces -= 1;
                    regex += ")";
                }
                _ => regex += &literal(c),
            }
        }
        Regex::new(&format!("{regex}{}$", ")".repeat(open_braces))).ok().map(Self::Pattern)
    }

    pub fn matches(&self, path: &[u8]) -> bool {
        match self {
            Self::Exact(text) => path == text.as_bytes(),
            Self::Suffix(text) => path.ends_with(text.as_bytes()) && !path.contains(&b'/'),
            Self::Pattern(regex) => regex.is_match(path),
        }
    }
}
