//! A document as it was written, and its meaning as JSON.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde_json::Value;

use super::{Error, Resolved};
use crate::go::number;

/// A scalar, list or map, with the place where it starts. An alias is a copy of its anchor's node.
#[derive(Debug, Clone, PartialEq)]
pub struct Node {
    /// The line in the text, from 1.
    pub line: usize,
    /// The column in that line, from 1.
    pub column: usize,
    /// The content.
    pub kind: Kind,
}

/// The content of a [`Node`].
#[derive(Debug, Clone, PartialEq)]
pub enum Kind {
    /// Text that may stand for a number, a boolean or null.
    Scalar(Scalar),
    /// A sequence.
    List(Vec<Node>),
    /// Keys and values as written, with duplicates and `<<`. [`Node::entries`] applies those.
    Map(Vec<(Node, Node)>),
}

/// A scalar before it is given a type. [`Scalar::resolve`] gives it one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Scalar {
    /// The text, without its quotes and with escapes applied.
    pub text: String,
    /// Whether it had neither quotes, nor a block indicator, nor a tag, so that its text decides its type.
    pub plain: bool,
    /// The type that a tag demands. `!!str` and unknown tags leave a string, so they are not recorded.
    pub tag: Option<Tag>,
}

/// A tag that makes a scalar something other than its text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tag {
    /// `!!null`
    Null,
    /// `!!bool`
    Bool,
    /// `!!int`
    Int,
    /// `!!float`
    Float,
    /// `!!binary`
    Binary,
    /// `!!merge`
    Merge,
}

/// One key of a map and its value.
#[derive(Debug, Clone, PartialEq)]
pub struct Entry<'a> {
    /// The key as JSON has it: a plain `yes` is `true`, and `0x10` is `16`.
    pub key: Cow<'a, str>,
    /// The key as written, with its line.
    pub key_node: &'a Node,
    /// The value.
    pub value: &'a Node,
}

impl Tag {
    pub(super) fn from_uri(uri: &str) -> Option<Self> {
        Some(match uri.strip_prefix("tag:yaml.org,2002:")? {
            "null" => Self::Null,
            "bool" => Self::Bool,
            "int" => Self::Int,
            "float" => Self::Float,
            "binary" => Self::Binary,
            "merge" => Self::Merge,
            _ => return None,
        })
    }
}

impl Scalar {
    /// A scalar whose text decides its type.
    pub fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), plain: true, tag: None }
    }

    /// A scalar that is a string, whatever its text.
    pub fn string(text: impl Into<String>) -> Self {
        Self { text: text.into(), plain: false, tag: None }
    }
}

impl Node {
    /// The scalar, if this is one.
    pub fn as_scalar(&self) -> Option<&Scalar> {
        if let Kind::Scalar(scalar) = &self.kind { Some(scalar) } else { None }
    }

    /// A scalar's text as written, whatever its type: `1.10` stays `1.10`.
    pub fn as_text(&self) -> Option<&str> {
        self.as_scalar().map(|scalar| scalar.text.as_str())
    }

    /// The items, if this is a list.
    pub fn as_list(&self) -> Option<&[Node]> {
        if let Kind::List(items) = &self.kind { Some(items) } else { None }
    }

    /// Whether this is a map.
    pub fn is_map(&self) -> bool {
        matches!(self.kind, Kind::Map(_))
    }

    /// Whether this is null: `null`, `~` or nothing at all.
    pub fn is_null(&self) -> bool {
        matches!(self.as_scalar().and_then(Scalar::resolve), Some(Resolved::Null))
    }

    /// The value under `key`, if this is a valid map that has it. Each call walks the whole map.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().ok()?.into_iter().find(|entry| entry.key == key).map(|entry| entry.value)
    }

    /// A map's entries in the order written, with `<<` merged in and the last of equal keys winning.
    /// Anything but a map is an error.
    pub fn entries(&self) -> Result<Vec<Entry<'_>>, Error> {
        let mut entries = IndexMap::with_hasher(foldhash::fast::RandomState::default());
        self.each_entry(&mut |entry| {
            entries.insert(entry.key.clone(), entry);
            Ok(())
        })?;
        Ok(entries.into_values().collect())
    }

    /// The value that kubectl would read. As there, `1.0` is the integer 1, and `.inf` and `.nan` are errors.
    pub fn to_json(&self) -> Result<Value, Error> {
        Ok(match &self.kind {
            Kind::Scalar(scalar) => match self.resolve(scalar)? {
                Resolved::Null => Value::Null,
                Resolved::Bool(value) => value.into(),
                Resolved::Int(value) => value.into(),
                Resolved::Uint(value) => value.into(),
                Resolved::Float(value) => json_number(self.finite(value)?),
                Resolved::Text(text) => text.into(),
            },
            Kind::List(items) => Value::Array(items.iter().map(Node::to_json).collect::<Result<_, _>>()?),
            Kind::Map(pairs) => {
                let mut map = serde_json::Map::with_capacity(pairs.len());
                self.each_entry(&mut |entry| {
                    map.insert(entry.key.into_owned(), entry.value.to_json()?);
                    Ok(())
                })?;
                Value::Object(map)
            }
        })
    }

    /// Fails where [`to_json`](Self::to_json) would, without building anything.
    pub(crate) fn check(&self) -> Result<(), Error> {
        match &self.kind {
            Kind::Scalar(scalar) => match self.resolve(scalar)? {
                Resolved::Float(value) => self.finite(value).map(drop),
                _ => Ok(()),
            },
            Kind::List(items) => items.iter().try_for_each(Node::check),
            Kind::Map(_) => self.each_entry(&mut |entry| entry.value.check()),
        }
    }

    /// Visits a map's entries so that, of two with one key, the later is the one that counts.
    /// As in go-yaml v2, a `<<` overrides the keys written above it.
    pub(crate) fn each_entry<'a>(&'a self, visit: &mut dyn FnMut(Entry<'a>) -> Result<(), Error>) -> Result<(), Error> {
        let Kind::Map(pairs) = &self.kind else { return Err(self.error("expected a map")) };
        for (key_node, value) in pairs {
            let merges = |key: &Scalar| key.text == "<<" && (key.plain || key.tag == Some(Tag::Merge));
            if !key_node.as_scalar().is_some_and(merges) {
                visit(Entry { key: key_node.to_key()?, key_node, value })?;
                continue;
            }
            for merged in value.as_list().unwrap_or(std::slice::from_ref(value)).iter().rev() {
                if !merged.is_map() {
                    return Err(merged.error("`<<` needs a map or a list of maps"));
                }
                merged.each_entry(visit)?;
            }
        }
        Ok(())
    }

    /// What Helm gets when it reads this node into a string field: `1.10` is `1.1`, and null is empty.
    pub(crate) fn to_text_field(&self) -> Result<Cow<'_, str>, Error> {
        match self.kind {
            _ if self.is_null() => Ok("".into()),
            Kind::Scalar(_) => self.to_key(),
            _ => Err(self.error("expected a string, not a list or a map")),
        }
    }

    fn to_key(&self) -> Result<Cow<'_, str>, Error> {
        let scalar = self.as_scalar().ok_or_else(|| self.error("a key cannot be a list or a map"))?;
        Ok(match self.resolve(scalar)? {
            Resolved::Text(text) => text,
            Resolved::Null => return Err(self.error("a key cannot be null; put it in quotes")),
            Resolved::Bool(value) => value.to_string().into(),
            Resolved::Int(value) => value.to_string().into(),
            Resolved::Uint(value) => value.to_string().into(),
            Resolved::Float(value) => float_text(number::shortest(value as f32)).into(),
        })
    }

    pub(crate) fn resolve<'a>(&self, scalar: &'a Scalar) -> Result<Resolved<'a>, Error> {
        scalar.resolve().ok_or_else(|| self.error("the value does not fit its tag"))
    }

    pub(crate) fn finite(&self, value: f64) -> Result<f64, Error> {
        if value.is_finite() {
            Ok(value)
        } else {
            Err(self.error("JSON has no infinity or NaN; put the value in quotes"))
        }
    }

    /// An error at this node's place.
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error { line: self.line, column: self.column, message: message.into() }
    }
}

/// Go writes a whole float without a fraction, so whoever reads its JSON finds an integer.
pub(crate) fn json_number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < i64::MAX as f64 { (value as i64).into() } else { value.into() }
}

/// Go's text for a float, with YAML's names for those that are not finite.
pub(crate) fn float_text(text: String) -> String {
    match text.as_str() {
        "+Inf" => ".inf".to_owned(),
        "-Inf" => "-.inf".to_owned(),
        "NaN" => ".nan".to_owned(),
        _ => text,
    }
}
