//! Gives a scalar its type by go-yaml v2's rules. Timestamps stay text, as they do on the way to JSON.

use std::borrow::Cow;

use data_encoding::BASE64;

use super::{Scalar, Tag};
use crate::go::number;

/// A scalar with its type.
#[derive(Debug, Clone, PartialEq)]
pub enum Resolved<'a> {
    /// `null`, `~` or nothing.
    Null,
    /// `true`, `yes`, `on`, `y` and their opposites.
    Bool(bool),
    /// An integer in any base.
    Int(i64),
    /// An integer above `i64::MAX`.
    Uint(u64),
    /// Any other number.
    Float(f64),
    /// A string.
    Text(Cow<'a, str>),
}

impl Scalar {
    /// The scalar's value, or `None` if its text does not fit its tag.
    pub fn resolve(&self) -> Option<Resolved<'_>> {
        let text = self.text.as_str();
        match self.tag {
            None if self.plain => Some(Resolved::of_plain(text)),
            None | Some(Tag::Merge) => Some(Resolved::Text(text.into())),
            Some(Tag::Binary) => {
                let bytes = BASE64.decode(text.replace(['\r', '\n'], "").as_bytes()).ok()?;
                Some(Resolved::Text(String::from_utf8_lossy(&bytes).into_owned().into()))
            }
            Some(tag) => match (tag, Resolved::of_plain(text)) {
                (Tag::Float, Resolved::Int(value)) => Some(Resolved::Float(value as f64)),
                (Tag::Null, value @ Resolved::Null)
                | (Tag::Bool, value @ Resolved::Bool(_))
                | (Tag::Int, value @ (Resolved::Int(_) | Resolved::Uint(_)))
                | (Tag::Float, value @ Resolved::Float(_)) => Some(value),
                _ => None,
            },
        }
    }
}

impl<'a> Resolved<'a> {
    /// What `text` means when it is written without quotes.
    pub fn of_plain(text: &'a str) -> Self {
        match text {
            "" | "~" | "null" | "Null" | "NULL" => Self::Null,
            "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Self::Bool(true),
            "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => Self::Bool(false),
            ".nan" | ".NaN" | ".NAN" => Self::Float(f64::NAN),
            ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Self::Float(f64::INFINITY),
            "-.inf" | "-.Inf" | "-.INF" => Self::Float(f64::NEG_INFINITY),
            _ => Self::of_number(text).unwrap_or(Self::Text(text.into())),
        }
    }

    fn of_number(text: &str) -> Option<Self> {
        match text.as_bytes().first()? {
            b'.' => return number::parse_float(text).map(Self::Float),
            b'0'..=b'9' | b'+' | b'-' => {}
            _ => return None,
        }
        let digits = if text.contains('_') { Cow::Owned(text.replace('_', "")) } else { Cow::Borrowed(text) };
        if let Some(value) = number::parse_int(&digits) {
            if let Ok(value) = i64::try_from(value) {
                return Some(Self::Int(value));
            }
            if let (Ok(value), false) = (u64::try_from(value), digits.starts_with('+')) {
                return Some(Self::Uint(value));
            }
        }
        if digits.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'+' | b'-' | b'.' | b'e' | b'E')) {
            return number::parse_float(&digits).map(Self::Float);
        }
        i64::from_str_radix(digits.strip_prefix("0b")?, 2).ok().map(Self::Int)
    }
}
