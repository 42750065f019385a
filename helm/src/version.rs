//! Versions and version constraints as Helm reads them.
//!
//! Helm's syntax (`>=1.19-0`, `1.2.x`, `1.2 - 1.4`, `||`, a bare `v1.2`) and its rules for pre-releases are those of
//! the Masterminds library. Cargo's and npm's differ.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

/// A text that is not a version or not a constraint.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Not a version.
    #[error("invalid semantic version")]
    Version,
    /// Not a constraint. Holds the alternative that is wrong.
    #[error("improper constraint: {0}")]
    Constraint(String),
}

/// A semantic version. Parsing allows a leading `v` and a missing minor or patch number.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Version {
    /// The first number.
    pub major: u64,
    /// The second number.
    pub minor: u64,
    /// The third number.
    pub patch: u64,
    /// What follows `-`, or nothing.
    pub pre: String,
    /// What follows `+`, or nothing.
    pub build: String,
}

impl Version {
    /// A release version.
    pub fn new(major: u64, minor: u64, patch: u64) -> Self {
        Self { major, minor, patch, ..Self::default() }
    }

    /// Orders versions by semantic versioning's precedence, which ignores `build`.
    pub fn precedence(&self, other: &Self) -> Ordering {
        fn rank(pre: &str) -> impl Iterator<Item = Result<u64, &str>> {
            pre.split('.').map(|part| part.parse().map_err(|_| part))
        }
        let numbers = |version: &Self| (version.major, version.minor, version.patch, version.pre.is_empty());
        numbers(self).cmp(&numbers(other)).then_with(|| rank(&self.pre).cmp(rank(&other.pre)))
    }
}

impl FromStr for Version {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut rest = text;
        let written = Written::take(&mut rest).filter(|_| rest.is_empty());
        written.and_then(|written| written.version(written.numbers.len())).ok_or(Error::Version)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)?;
        let suffixes = [('-', &self.pre), ('+', &self.build)];
        suffixes.iter().filter(|(_, text)| !text.is_empty()).try_for_each(|(mark, text)| write!(f, "{mark}{text}"))
    }
}

/// A version as written, where a number may be a wildcard.
struct Written<'a> {
    numbers: Vec<&'a str>,
    pre: &'a str,
    build: &'a str,
}

impl<'a> Written<'a> {
    fn take(rest: &mut &'a str) -> Option<Self> {
        *rest = rest.strip_prefix('v').unwrap_or(rest);
        let numbers: Vec<_> = take_dotted(rest, |c| c.is_ascii_digit() || "xX*".contains(c))?.split('.').collect();
        let mut suffix = |mark| match rest.strip_prefix(mark) {
            Some(after) => {
                *rest = after;
                take_dotted(rest, |c| c.is_ascii_alphanumeric() || c == '-')
            }
            None => Some(""),
        };
        let (pre, build) = (suffix('-')?, suffix('+')?);
        (numbers.len() <= 3).then_some(Self { numbers, pre, build })
    }

    /// The version made of the first `given` numbers and zeros.
    fn version(&self, given: usize) -> Option<Version> {
        let padded = |part: &str| part.len() > 1 && part.starts_with('0') && part.bytes().all(|b| b.is_ascii_digit());
        if self.pre.split('.').any(padded) {
            return None;
        }
        let mut numbers = self.numbers.iter().take(given);
        let mut next = || numbers.next().map_or(Some(0), |number| number.parse().ok());
        Some(Version { major: next()?, minor: next()?, patch: next()?, pre: self.pre.into(), build: self.build.into() })
    }
}

/// Takes parts made of `allowed` characters, joined by dots. None may be empty.
fn take_dotted<'a>(rest: &mut &'a str, allowed: fn(char) -> bool) -> Option<&'a str> {
    let (taken, after) = rest.split_at(rest.find(|c| c != '.' && !allowed(c)).unwrap_or(rest.len()));
    *rest = after;
    taken.split('.').all(|part| !part.is_empty()).then_some(taken)
}

/// A set of versions, such as `>=1.21-0 <1.30 || ^2`. It displays as it was written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Constraint {
    text: String,
    alternatives: Vec<Vec<Comparison>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Comparison {
    operator: &'static str,
    bound: Version,
    /// How many numbers stand before the first wildcard or the end.
    given: usize,
}

impl Constraint {
    /// Whether `version` is in the set. A pre-release is in it only through an alternative that names a pre-release,
    /// so check a cluster's version as `Version::new(major, minor, patch)`.
    pub fn matches(&self, version: &Version) -> bool {
        self.alternatives.iter().any(|all| {
            (version.pre.is_empty() || all.iter().any(|comparison| !comparison.bound.pre.is_empty()))
                && all.iter().all(|comparison| comparison.matches(version))
        })
    }
}

impl FromStr for Constraint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parse = |part: &str| parse_alternative(part).ok_or_else(|| Error::Constraint(part.to_owned()));
        Ok(Self { text: text.to_owned(), alternatives: text.split("||").map(parse).collect::<Result<_, _>>()? })
    }
}

impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

fn parse_alternative(text: &str) -> Option<Vec<Comparison>> {
    const OPERATORS: [&str; 12] = ["!=", ">=", "=>", "<=", "=<", "~>", "=", ">", "<", "~", "^", ""];
    let mut all = Vec::new();
    let mut rest = text.trim_ascii();
    loop {
        let operator = OPERATORS.into_iter().find(|operator| rest.starts_with(operator))?;
        rest = rest.strip_prefix(operator)?.trim_ascii_start();
        let first = Comparison::take(operator, &mut rest)?;
        match rest.trim_ascii_start().strip_prefix('-').filter(|after| after.starts_with(char::is_whitespace)) {
            Some(after) if operator.is_empty() => {
                rest = after.trim_ascii_start();
                all.extend([Comparison { operator: ">=", ..first }, Comparison::take("<=", &mut rest)?]);
            }
            _ => all.push(first),
        }
        if rest.is_empty() {
            return Some(all);
        }
        let after_space = rest.trim_ascii_start();
        let next = after_space.strip_prefix(',').unwrap_or(after_space).trim_ascii_start();
        rest = (next.len() < rest.len()).then_some(next)?;
    }
}

impl Comparison {
    fn take(operator: &'static str, rest: &mut &str) -> Option<Self> {
        let written = Written::take(rest)?;
        let given = written.numbers.iter().take_while(|number| !matches!(**number, "x" | "X" | "*")).count();
        Some(Self { operator, bound: written.version(given)?, given })
    }

    fn matches(&self, version: &Version) -> bool {
        let Self { operator, bound, given } = self;
        let order = version.precedence(bound);
        let same_major = version.major == bound.major;
        let same_minor = same_major && version.minor == bound.minor;
        let (minors, bound_minors) = ((version.major, version.minor), (bound.major, bound.minor));
        match (*operator, given) {
            ("" | "=", 3) => order.is_eq(),
            ("!=", 1) => !same_major,
            ("!=", 2) => !same_minor || version.pre != bound.pre,
            ("!=", _) => order.is_ne(),
            (">", 1) => version.major > bound.major,
            (">", 2) => minors > bound_minors,
            (">", _) => order.is_gt(),
            ("<", _) => order.is_lt(),
            (">=" | "=>", _) => order.is_ge(),
            ("<=" | "=<", 1) => version.major <= bound.major,
            ("<=" | "=<", 3) => order.is_le(),
            ("<=" | "=<", _) => minors <= bound_minors,
            // What is left is `^`, `~` and a version with a wildcard, which acts as `~`.
            _ if order.is_lt() => false,
            (_, 1) => same_major,
            ("^", _) if bound.major > 0 => same_major,
            ("^", _) if bound.minor > 0 || *given == 2 => same_minor,
            ("^", _) => same_minor && version.patch == bound.patch,
            (_, 0 | 3) if (bound.major, bound.minor, bound.patch) == (0, 0, 0) => true,
            _ => same_minor,
        }
    }
}
