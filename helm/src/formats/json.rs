//! JSON as Go's `encoding/json` writes it: sorted keys, its own floats, and `<`, `>` and `&` escaped.

use std::fmt::Write;

use data_encoding::BASE64;

use crate::failure::Result;
use crate::go::{number, text, time};
use crate::value::Value;
use crate::{limits, values};

/// Decoded data can take this many times the memory of its text.
pub(super) const DECODED_GROWTH: usize = 40;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    Compact,
    Pretty,
    /// Compact, with nothing escaped for HTML.
    Raw,
}

/// Every number becomes a `float64`.
pub(crate) fn read(text: &str) -> Result<Value> {
    limits::room_for(text.len().saturating_mul(DECODED_GROWTH))?;
    let mut json = serde_json::from_str(text).map_err(|error| match error.is_eof() {
        true => "unexpected end of JSON input".to_owned(),
        false => format!("invalid character in JSON: {error}"),
    })?;
    values::make_floats(&mut json);
    Ok(Value::from_json(&json))
}

pub(crate) fn write(value: &Value, style: Style) -> Result<String> {
    let mut writer = Writer { out: String::new(), style };
    writer.value(value, 0)?;
    Ok(writer.out)
}

/// The string that stands for a value of a type that JSON lacks.
pub(super) fn as_string(value: &Value) -> Option<String> {
    Some(match value {
        Value::Bytes(bytes) => BASE64.encode(bytes),
        Value::Time(time) => time.format(time::RFC_3339),
        Value::Version(version, _) => version.0.to_string(),
        _ => return None,
    })
}

pub(super) fn float(value: f64) -> Result<String> {
    match number::non_finite(value) {
        Some(name) => Err(format!("json: unsupported value: {name}").into()),
        None => Ok(number::format_json(value)),
    }
}

struct Writer {
    out: String,
    style: Style,
}

impl Writer {
    fn value(&mut self, value: &Value, depth: usize) -> Result<()> {
        limits::text(self.out.len())?;
        match value {
            Value::Bool(value) => self.out += if *value { "true" } else { "false" },
            Value::Int(bits, go_type) => self.out += &go_type.widen(*bits).to_string(),
            Value::Float(value) => self.out += &float(*value)?,
            Value::Str(text) => self.string(text),
            Value::List(list) if !list.is_nil() => {
                self.items(['[', ']'], list.iter().map(|item| (None, item)), depth)?
            }
            Value::Map(map) if !map.is_nil() => {
                self.items(['{', '}'], map.entries().iter().map(|(key, value)| (Some(&**key), value)), depth)?;
            }
            Value::Record(record) => {
                let fields = record.json_fields()?.into_iter().map(|(key, value)| (Some(key.as_bytes()), value));
                self.items(['{', '}'], fields, depth)?;
            }
            _ => match as_string(value) {
                Some(text) => self.string(text.as_bytes()),
                None => self.out += "null",
            },
        }
        Ok(())
    }

    fn items<'v>(
        &mut self,
        [open, close]: [char; 2],
        items: impl ExactSizeIterator<Item = (Option<&'v [u8]>, &'v Value)>,
        depth: usize,
    ) -> Result<()> {
        let count = items.len();
        self.out.push(open);
        limits::descend(depth, count, |depth| {
            for (position, (key, value)) in items.enumerate() {
                self.out.extend((position > 0).then_some(','));
                self.new_line(depth);
                if let Some(key) = key {
                    self.string(key);
                    self.out += if self.style == Style::Pretty { ": " } else { ":" };
                }
                self.value(value, depth)?;
            }
            Ok(())
        })?;
        if count > 0 {
            self.new_line(depth);
        }
        self.out.push(close);
        Ok(())
    }

    fn new_line(&mut self, depth: usize) {
        if self.style == Style::Pretty {
            self.out.push('\n');
            self.out.extend(std::iter::repeat_n("  ", depth));
        }
    }

    fn string(&mut self, content: &[u8]) {
        let out = &mut self.out;
        out.push('"');
        for (c, bytes) in text::runes(content) {
            let is_escaped = match c {
                '<' | '>' | '&' => self.style != Style::Raw,
                char::REPLACEMENT_CHARACTER => bytes.len() == 1,
                _ => c < ' ' || c == '\u{2028}' || c == '\u{2029}',
            };
            let _ = match c {
                '"' | '\\' => write!(out, "\\{c}"),
                '\x08' => out.write_str("\\b"),
                '\x0c' => out.write_str("\\f"),
                '\n' | '\r' | '\t' => write!(out, "{}", c.escape_default()),
                _ if is_escaped => write!(out, "\\u{:04x}", u32::from(c)),
                _ => out.write_char(c),
            };
        }
        out.push('"');
    }
}
