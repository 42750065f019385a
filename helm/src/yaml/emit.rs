//! Lays out block-style YAML as go-yaml does, byte for byte, since charts hash the output of `toYaml`.
//!
//! libyaml's own emitter differs: it leaves emoji unescaped and ends some documents with `...`.

use std::borrow::Cow;
use std::fmt::Write;

/// Data that is ready to be written: keys in their order, and numbers as text.
pub(crate) enum Tree<'a> {
    /// A number, boolean or null.
    Literal(String),
    /// A string. `quote` says that without quotes it would read as another type.
    Text {
        text: Cow<'a, str>,
        quote: bool,
    },
    List(Vec<Tree<'a>>),
    Map(Vec<(Tree<'a>, Tree<'a>)>),
}

#[derive(Clone, Copy)]
pub(crate) struct Layout {
    /// The column past which a long string continues on the next line.
    fold_at: Option<usize>,
    /// Whether a list is indented under its key.
    indent_lists: bool,
    /// Whether a block scalar may hold a tab.
    tabs_in_blocks: bool,
}

impl Layout {
    pub const GO_V2: Self = Self { fold_at: Some(80), indent_lists: false, tabs_in_blocks: false };
    pub const GO_V3: Self = Self { fold_at: None, indent_lists: true, tabs_in_blocks: true };
    pub const UNFOLDED: Self = Self { fold_at: None, ..Self::GO_V2 };
}

const INDENT: usize = 2;
const LONGEST_SIMPLE_KEY: usize = 128;

pub(crate) fn emit(tree: &Tree, layout: Layout) -> String {
    let mut emitter = Emitter { out: String::new(), column: 0, layout };
    emitter.node(tree, 0, INDENT);
    emitter.start_line(0);
    emitter.out
}

struct Emitter {
    out: String,
    column: usize,
    layout: Layout,
}

#[derive(PartialEq)]
enum Style {
    Plain,
    Single,
    Double,
    Block,
}

impl Emitter {
    /// Writes `tree` from the current column. Its entries line up at `indent`, and a scalar's further lines at `wrap`.
    fn node(&mut self, tree: &Tree, indent: usize, wrap: usize) {
        match tree {
            Tree::Literal(text) => self.push(text),
            Tree::Text { text, quote } => self.text(text, *quote, Some(wrap)),
            Tree::List(items) if items.is_empty() => self.push("[]"),
            Tree::Map(entries) if entries.is_empty() => self.push("{}"),
            Tree::List(items) => {
                for (position, item) in items.iter().enumerate() {
                    if position > 0 {
                        self.start_line(indent);
                    }
                    self.marked("- ", item, indent);
                }
            }
            Tree::Map(entries) => {
                for (position, (key, value)) in entries.iter().enumerate() {
                    if position > 0 {
                        self.start_line(indent);
                    }
                    self.entry(key, value, indent);
                }
            }
        }
    }

    fn marked(&mut self, mark: &str, tree: &Tree, indent: usize) {
        self.push(mark);
        self.node(tree, indent + INDENT, indent + INDENT);
    }

    fn entry(&mut self, key: &Tree, value: &Tree, indent: usize) {
        match key {
            Tree::Text { text, quote } if text.len() <= LONGEST_SIMPLE_KEY && !text.contains(is_break) => {
                self.text(text, *quote, None);
            }
            _ => {
                self.marked("? ", key, indent);
                self.start_line(indent);
                return self.marked(": ", value, indent);
            }
        }
        let inner = match value {
            Tree::Map(entries) if !entries.is_empty() => indent + INDENT,
            Tree::List(items) if !items.is_empty() => indent + if self.layout.indent_lists { INDENT } else { 0 },
            _ => return self.marked(": ", value, indent),
        };
        self.push(":");
        self.start_line(inner);
        self.node(value, inner, inner);
    }

    /// `wrap` is `None` for a key, which stays on one line.
    fn text(&mut self, text: &str, quote: bool, wrap: Option<usize>) {
        match style(text, quote, self.layout.tabs_in_blocks) {
            Style::Plain if self.layout.fold_at.is_none() || !text.contains(' ') => self.push(text),
            Style::Plain => self.folded(text, wrap),
            Style::Single => {
                self.push("'");
                self.folded(&text.replace('\'', "''"), wrap);
                self.push("'");
            }
            Style::Double => self.double_quoted(text, wrap),
            Style::Block => self.block(text, wrap.unwrap_or(INDENT)),
        }
    }

    /// Where the next line starts, if this one is full.
    fn fold(&self, wrap: Option<usize>) -> Option<usize> {
        wrap.filter(|_| self.layout.fold_at.is_some_and(|width| self.column > width))
    }

    fn folded(&mut self, text: &str, wrap: Option<usize>) {
        let mut chars = text.chars().peekable();
        let mut previous = ' ';
        while let Some(c) = chars.next() {
            let lone_space = c == ' ' && previous != ' ' && chars.peek().is_some_and(|&next| next != ' ');
            match self.fold(wrap) {
                Some(indent) if lone_space => self.start_line(indent),
                _ => self.push_in_lines(c, wrap.unwrap_or(0)),
            }
            previous = c;
        }
    }

    fn double_quoted(&mut self, text: &str, wrap: Option<usize>) {
        self.push("\"");
        // go-yaml means to test each character for a byte order mark, but tests the first one each time.
        let escape_all = text.starts_with('\u{feff}');
        let mut chars = text.chars().peekable();
        let mut previous = ' ';
        while let Some(c) = chars.next() {
            if escape_all || !is_printable(c) || is_break(c) || c == '"' || c == '\\' {
                self.escape(c);
            } else if let (' ', true, Some(&next), Some(indent)) = (c, previous != ' ', chars.peek(), self.fold(wrap)) {
                self.start_line(indent);
                if next == ' ' {
                    self.push("\\");
                }
            } else {
                self.out.push(c);
                self.column += 1;
            }
            previous = c;
        }
        self.push("\"");
    }

    fn escape(&mut self, c: char) {
        const RAW: &str = "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{a0}\u{2028}\u{2029}";
        const NAMES: &str = "0abtnvfre\"\\N_LP";
        let start = self.out.len();
        let _ = match (RAW.chars().zip(NAMES.chars()).find(|&(raw, _)| raw == c), u32::from(c)) {
            (Some((_, name)), _) => write!(self.out, "\\{name}"),
            (None, code @ ..=0xff) => write!(self.out, "\\x{code:02X}"),
            (None, code @ ..=0xffff) => write!(self.out, "\\u{code:04X}"),
            (None, code) => write!(self.out, "\\U{code:08X}"),
        };
        self.column += self.out.len() - start;
    }

    fn block(&mut self, text: &str, indent: usize) {
        self.push("|");
        if text.starts_with(|c| c == ' ' || is_break(c)) {
            self.push("2");
        }
        match text.strip_suffix(is_break) {
            None => self.push("-"),
            Some(rest) if rest.is_empty() || rest.ends_with(is_break) => self.push("+"),
            Some(_) => {}
        }
        self.start_line(0);
        text.chars().for_each(|c| self.push_in_lines(c, indent));
    }

    /// Writes `c`, indenting it if it follows a line break.
    fn push_in_lines(&mut self, c: char, indent: usize) {
        if self.column == 0 && !is_break(c) && !self.out.is_empty() {
            self.start_line(indent);
        }
        self.out.push(c);
        self.column = if is_break(c) { 0 } else { self.column + 1 };
    }

    fn start_line(&mut self, indent: usize) {
        if self.column > 0 {
            self.out.push('\n');
        }
        self.out.extend(std::iter::repeat_n(' ', indent));
        self.column = indent;
    }

    fn push(&mut self, text: &str) {
        self.out.push_str(text);
        self.column += text.chars().count();
    }
}

/// The plainest style that can hold `text`.
fn style(text: &str, quote: bool, tabs_in_blocks: bool) -> Style {
    let allows_tabs = tabs_in_blocks && text.contains('\n');
    let (mut breaks, mut space_after_break, mut indicator) = (false, false, false);
    let mut previous = None;
    for c in text.chars() {
        if !(is_printable(c) || (c == '\t' && allows_tabs)) || (is_break(c) && previous == Some(' ')) {
            return Style::Double;
        }
        breaks |= is_break(c);
        space_after_break |= c == ' ' && previous.is_some_and(is_break);
        indicator |= matches!((previous, c), (Some(':'), ' ') | (Some(' '), '#'));
        previous = Some(c);
    }
    if quote || text.is_empty() {
        return Style::Double;
    }
    if breaks && text.contains('\n') {
        return if text.ends_with(' ') { Style::Double } else { Style::Block };
    }
    if space_after_break {
        return Style::Double;
    }
    indicator |= text.starts_with(|c| " #,[]{}&*!|>'\"%@`".contains(c))
        || text.ends_with([' ', ':'])
        || matches!(
            text.as_bytes(),
            [b'-' | b'?'] | [b'-' | b'?', b' ', ..] | [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..]
        );
    if indicator || breaks { Style::Single } else { Style::Plain }
}

fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_printable(c: char) -> bool {
    matches!(c, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}') && c != '\u{feff}'
}
