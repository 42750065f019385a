//! Keeps a value inside the scalar where a template puts it.
//!
//! The template's output holds an inert word in place of each value. That text is parsed, and only then are the words
//! replaced, scalar by scalar. So no value is ever read as YAML.

use helm::yaml::{self, Kind, Node, Scalar};
use serde_json::Value;

use super::{MAX_OUTPUT_BYTES, pyyaml};

/// A value that waits for its scalar.
pub enum Slot {
    /// It takes a type by its text when it is a whole unquoted scalar.
    Text(String),
    /// The same, and also when it is joined to other digits.
    Integer(String),
    /// It is a string wherever it stands.
    String(String),
    /// It takes the place of a whole unquoted scalar. Within text, it is YAML.
    Tree(Value),
}

impl Slot {
    pub fn new(value: &Value, text: String, secret: bool) -> Self {
        match value {
            _ if secret => Self::String(text),
            Value::Number(number) if !number.is_f64() => Self::Integer(text),
            _ => Self::Text(text),
        }
    }
}

/// The values of one template.
pub struct Slots {
    /// Starts each word. It is random, so that no template holds it.
    mark: String,
    slots: Vec<Slot>,
    /// What filling in may still add.
    budget: usize,
}

impl Slots {
    pub fn new() -> Self {
        Self { mark: format!("v{:016x}n", fastrand::u64(..)), slots: Vec::new(), budget: MAX_OUTPUT_BYTES }
    }

    /// The word that stands for `slot`.
    pub fn add(&mut self, slot: Slot) -> String {
        self.slots.push(slot);
        format!("{}{}v", self.mark, self.slots.len() - 1)
    }

    /// The slot that `text` starts with, once the mark is off, and the text after it.
    fn next<'a>(&self, text: &'a str) -> Option<(&Slot, &'a str)> {
        let (index, rest) = text.split_once('v')?;
        Some((self.slots.get(index.parse::<usize>().ok()?)?, rest))
    }

    /// `text` with an ellipsis for each value, to show in a message.
    pub fn elide(&self, text: &str) -> String {
        let mut pieces = text.split(&self.mark);
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |shown, piece| shown + "…" + self.next(piece).map_or(piece, |(_, rest)| rest))
    }

    /// Replaces the words in a parsed document. The YAML reader has limited its depth.
    pub fn fill(&mut self, node: &mut Node) -> Result<(), yaml::Error> {
        self.fill_at(node, false)
    }

    fn fill_at(&mut self, node: &mut Node, is_key: bool) -> Result<(), yaml::Error> {
        match &mut node.kind {
            Kind::List(items) => items.iter_mut().try_for_each(|item| self.fill(item)),
            Kind::Map(pairs) => pairs.iter_mut().try_for_each(|(key, value)| {
                self.fill_at(key, true)?;
                self.fill(value)
            }),
            Kind::Scalar(scalar) if !scalar.text.contains(&self.mark) => Ok(()),
            Kind::Scalar(scalar) => {
                let typed = scalar.plain && !is_key;
                let Some(text) = self.text(&scalar.text) else { return Err(node.error(super::too_much_output())) };
                self.budget = self.budget.saturating_sub(text.len());
                let whole = scalar.text.strip_prefix(&self.mark).and_then(|word| self.next(word));
                let value = match whole.filter(|(_, rest)| rest.is_empty()) {
                    _ if !typed => None,
                    Some((Slot::Tree(tree), _)) => Some(tree.clone()),
                    Some((Slot::Text(_) | Slot::Integer(_), _)) => pyyaml::resolve(&text),
                    _ if self.only_integers(&scalar.text) => {
                        text.parse::<i64>().ok().filter(|number| number.to_string() == text).map(Value::from)
                    }
                    _ => None,
                };
                node.kind = match value {
                    Some(value) => kind_of(value, node.line),
                    None => Kind::Scalar(Scalar { text, plain: false, tag: scalar.tag }),
                };
                Ok(())
            }
        }
    }

    /// As in `nodePort: 30$offset`.
    fn only_integers(&self, text: &str) -> bool {
        text.split(&self.mark).skip(1).all(|piece| matches!(self.next(piece), Some((Slot::Integer(_), _))))
    }

    /// A scalar's text with its values, unless that is past the budget.
    fn text(&self, text: &str) -> Option<String> {
        let mut pieces = text.split(&self.mark);
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for (slot, rest) in pieces.filter_map(|piece| self.next(piece)) {
            match slot {
                Slot::Text(text) | Slot::Integer(text) | Slot::String(text) => filled.push_str(text),
                Slot::Tree(tree) => {
                    let line = filled.rsplit('\n').next().unwrap_or_default();
                    let indent = format!("\n{}", " ".repeat(line.chars().count()));
                    filled.push_str(&super::yaml_text(tree).replace('\n', &indent));
                }
            }
            filled.push_str(rest);
            if filled.len() > self.budget {
                return None;
            }
        }
        Some(filled)
    }
}

fn kind_of(value: Value, line: usize) -> Kind {
    let node = |value| Node { line, column: 1, kind: kind_of(value, line) };
    match value {
        Value::String(text) => Kind::Scalar(Scalar::string(text)),
        Value::Array(items) => Kind::List(items.into_iter().map(node).collect()),
        Value::Object(map) => Kind::Map(map.into_iter().map(|(key, value)| (node(key.into()), node(value))).collect()),
        literal => Kind::Scalar(Scalar::plain(literal.to_string())),
    }
}
