//! A place in an object, and the words for a fault there.

use std::fmt;

use serde_json::Value;

use super::probe::Shape;
use crate::problem::{Class, Problem};

/// A path from an object's top. It lives on the stack of a walk, and becomes text only for a problem.
#[derive(Clone, Copy)]
pub(super) enum Path<'a> {
    Top,
    Field(&'a Path<'a>, &'a str),
    Item(&'a Path<'a>, usize),
}

impl Path<'_> {
    /// A `manifest` problem here.
    pub(super) fn problem(&self, message: impl Into<String>) -> Problem {
        Problem::new(Class::Manifest, message).field(self.to_string())
    }

    /// Says what the value should be and what it is, without quoting it: it may be a secret.
    pub(super) fn wrong_type(&self, expected: &Shape, value: &Value) -> Problem {
        let found = match value {
            Value::Null => "null",
            Value::Bool(_) => "a boolean",
            Value::Number(_) => "a number",
            Value::String(_) => "text",
            Value::Array(_) => "a list",
            Value::Object(_) => "a map",
        };
        let fix = match (expected, value) {
            (Shape::Text, Value::Bool(_) | Value::Number(_)) => "put the value in quotes".to_owned(),
            (Shape::Integer | Shape::Number | Shape::Boolean, Value::String(_)) => {
                format!("write {expected}, without quotes")
            }
            (Shape::List(_), _) => "write a list, with `- ` before each item, or `[]` for none".to_owned(),
            _ => format!("write {expected}"),
        };
        self.problem(format!("must be {expected}, but is {found}")).fix(fix)
    }
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Top => Ok(()),
            Self::Field(Self::Top, name) => out.write_str(name),
            Self::Field(parent, name) => write!(out, "{parent}.{name}"),
            Self::Item(parent, index) => write!(out, "{parent}[{index}]"),
        }
    }
}
