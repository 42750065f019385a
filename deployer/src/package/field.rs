//! Walking a YAML file that a person wrote, so that each complaint names its field and line.

use std::sync::Arc;

use helm::yaml::{self, Node};
use serde_json::Value;

use super::ValueType;
use crate::problem::{Class, Problem, nearest};

/// The most bytes in a schema or in a file of parameters, which must fit in a Secret of half this size.
const MAX_BYTES: usize = 2 << 20;
/// The most bytes in the keys that lead to a field. Each field holds a copy of them.
const MAX_PATH: usize = 512;

/// A YAML file of one document.
#[derive(Clone, Debug)]
pub struct Document {
    file: Arc<str>,
    root: Node,
}

/// A place in a document. It may hold nothing: an absent field and a null one are alike.
#[derive(Clone)]
pub struct Field<'a> {
    file: &'a Arc<str>,
    node: Option<&'a Node>,
    path: String,
    line: usize,
}

impl Document {
    /// Parses `text`, which came from `file`.
    pub fn parse(file: &str, text: &str) -> Result<Self, Problem> {
        if text.len() > MAX_BYTES {
            let message = format!("the file is larger than the limit of {} MiB", MAX_BYTES >> 20);
            return Err(Problem::new(Class::Package, message).file(file));
        }
        let invalid = |error| not_yaml(Class::Package, file, text, &error);
        let root = yaml::parse(text).map_err(invalid)?;
        check_keys(&root, 0).map_err(invalid)?;
        Ok(Self { file: file.into(), root })
    }

    /// The whole document.
    pub fn root(&self) -> Field<'_> {
        Field { file: &self.file, node: Some(&self.root).filter(|root| !root.is_null()), path: String::new(), line: 1 }
    }
}

/// The problem for a YAML error in `text`, which came from `file`. The parser's own words do not name the slips that
/// pasting leaves, and most of those cannot be seen.
pub(crate) fn not_yaml(class: Class, file: &str, text: &str, error: &yaml::Error) -> Problem {
    let slip = |(line, number): (&str, usize)| match line.trim_start() {
        start if start.starts_with("```") => Some(format!("remove the Markdown fence on line {number}")),
        start if start.starts_with("//") => Some(format!("line {number} has a `//` comment; use `#`")),
        _ if line.contains('\u{a0}') => Some(format!("line {number} has a no-break space; type a plain one")),
        _ if line.trim_start_matches(' ').starts_with('\t') => {
            Some(format!("line {number} is indented with a tab; use spaces"))
        }
        _ => None,
    };
    // Some are noticed only a line or two later.
    let fix = text.lines().zip(1..).take(error.line).skip(error.line.saturating_sub(3)).find_map(slip);
    Problem { fix, ..Problem::new(class, format!("not valid YAML: {}", error.message)) }.file(file).line(error.line)
}

/// Once the keys are known to be good, a `Field` need not fail on them.
fn check_keys(node: &Node, path: usize) -> Result<(), yaml::Error> {
    if path > MAX_PATH {
        Err(node.error(format!("the keys that lead here are longer than the limit of {MAX_PATH} bytes")))
    } else if node.is_map() {
        node.entries()?.iter().try_for_each(|entry| check_keys(entry.value, path + 1 + entry.key.len()))
    } else {
        node.as_list().unwrap_or_default().iter().try_for_each(|item| check_keys(item, path + "[0]".len()))
    }
}

impl<'a> Field<'a> {
    fn child(&self, path: String, node: Option<&'a Node>, line: usize) -> Self {
        Self { file: self.file, node: node.filter(|node| !node.is_null()), path, line }
    }

    fn path_to(&self, key: &str) -> String {
        let key = if key.is_empty() { "''" } else { key };
        if self.path.is_empty() { key.to_owned() } else { format!("{}.{key}", self.path) }
    }

    /// The field under `key`.
    pub fn get(&self, key: &str) -> Self {
        let found = self.entries().into_iter().find(|(name, _)| *name == key);
        found.map_or_else(|| self.child(self.path_to(key), None, self.line), |(_, field)| field)
    }

    /// A map's fields, with each key as it is written. Anything else has none.
    pub fn entries(&self) -> Vec<(&'a str, Self)> {
        let entries = self.node.filter(|node| node.is_map()).and_then(|node| node.entries().ok()).unwrap_or_default();
        let field = |entry: yaml::Entry<'a>| {
            let key = entry.key_node.as_text()?;
            Some((key, self.child(self.path_to(key), Some(entry.value), entry.key_node.line)))
        };
        entries.into_iter().filter_map(field).collect()
    }

    /// A list's items. Anything else has none.
    pub fn items(&self) -> Vec<Self> {
        let items = self.node.and_then(Node::as_list).unwrap_or_default().iter().enumerate();
        items.map(|(index, item)| self.child(format!("{}[{index}]", self.path), Some(item), item.line)).collect()
    }

    /// Whether it holds anything.
    pub fn exists(&self) -> bool {
        self.node.is_some()
    }

    /// Its node, for what the text alone does not tell.
    pub fn node(&self) -> Option<&'a Node> {
        self.node
    }

    /// A scalar as it is written.
    pub fn text(&self) -> Option<&'a str> {
        self.node?.as_text()
    }

    /// A copy of that.
    pub fn string(&self) -> Option<String> {
        self.text().map(str::to_owned)
    }

    /// The scalars of a list.
    pub fn strings(&self) -> Vec<String> {
        self.items().iter().filter_map(Self::string).collect()
    }

    /// A scalar that must be there.
    pub fn required_text(&self) -> Result<&'a str, Problem> {
        let fault = if self.exists() && self.text().is_none() { "must be a single value" } else { "is required" };
        self.text().filter(|text| !text.is_empty()).ok_or_else(|| self.problem(fault))
    }

    /// A scalar of this type, if there is anything.
    pub fn typed(&self, value_type: ValueType) -> Result<Option<Value>, Problem> {
        let parse = |node: &Node| value_type.parse(node.as_text().ok_or("must be a single value")?);
        self.node.map(parse).transpose().map_err(|rule| self.problem(rule))
    }

    /// The meaning of whichever of these words it holds.
    pub fn one_of<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T, Problem> {
        let words = || choices.iter().map(|(word, _)| *word);
        let chosen = choices.iter().find(|(word, _)| self.text() == Some(word));
        chosen.map(|(_, meaning)| *meaning).ok_or_else(|| {
            let found = self.text().map_or("is missing".to_owned(), |text| format!("is `{text}`"));
            let problem =
                self.problem(format!("must be one of {}, but {found}", words().collect::<Vec<_>>().join(", ")));
            let meant = self.text().and_then(|text| nearest(text, words()));
            Problem { fix: meant.map(|meant| format!("did you mean `{meant}`?")), ..problem }
        })
    }

    /// Refuses anything but a map or nothing.
    pub fn must_be_map(&self) -> Result<(), Problem> {
        let message =
            if self.path.is_empty() { "the content must be a map of names to values" } else { "must be a map" };
        if self.node.is_none_or(Node::is_map) { Ok(()) } else { Err(self.problem(message)) }
    }

    /// Refuses anything but a list or nothing.
    pub fn must_be_list(&self) -> Result<(), Problem> {
        if self.node.is_none_or(|node| node.as_list().is_some()) { Ok(()) } else { Err(self.problem("must be a list")) }
    }

    /// Its file.
    pub fn file(&self) -> Arc<str> {
        self.file.clone()
    }

    /// The line of its key, or of the nearest field above it that is there.
    pub fn line(&self) -> usize {
        self.line
    }

    /// A `package` problem at this place.
    pub fn problem(&self, message: impl Into<String>) -> Problem {
        let problem = Problem::new(Class::Package, message).file(self.file).line(self.line);
        if self.path.is_empty() { problem } else { problem.field(&self.path) }
    }
}
