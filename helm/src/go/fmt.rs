//! Prints a value under one of Go's `fmt` verbs.

use std::borrow::Cow;

use super::{duration, number, text, time};
use crate::failure::Result;
use crate::limits;
use crate::value::{IntType, Value};

pub(crate) use super::printf::sprintf;

/// A verb with its flags, such as `%-5.2f`.
#[derive(Clone, Copy, Default)]
pub(super) struct Spec {
    pub verb: char,
    pub plus: bool,
    pub minus: bool,
    pub sharp: bool,
    pub space: bool,
    pub zero: bool,
    pub width: usize,
    pub precision: Option<usize>,
}

/// Appends `%v`.
pub(crate) fn append(out: &mut Vec<u8>, value: &Value) -> Result<()> {
    match value {
        Value::Str(text) => {
            limits::text(out.len() + text.len())?;
            out.extend_from_slice(text);
            Ok(())
        }
        _ => Spec { verb: 'v', ..Spec::default() }.write(out, value, 0),
    }
}

/// Sprig's `toString`: `%v`, except that bytes are text.
pub(crate) fn to_text(value: &Value) -> Result<Cow<'_, [u8]>> {
    if let Value::Str(text) | Value::Bytes(text) = value {
        return Ok(Cow::Borrowed(text));
    }
    let mut out = Vec::new();
    append(&mut out, value)?;
    Ok(out.into())
}

/// Go's `Sprint`, which puts a space between two operands when neither is a string.
pub(crate) fn sprint(values: &[Value]) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    let mut after_string = true;
    for value in values {
        let is_string = matches!(value, Value::Str(_));
        if !is_string && !after_string {
            out.push(b' ');
        }
        append(&mut out, value)?;
        after_string = is_string;
    }
    Ok(out)
}

/// The result of a value's `String` method, if it has one.
pub(crate) fn stringer(value: &Value) -> Option<String> {
    Some(match value {
        Value::Int(nanoseconds, IntType::Duration) => duration::format(*nanoseconds),
        Value::Int(month, IntType::Month) => time::name(&time::MONTHS, month - 1).to_owned(),
        Value::Int(day, IntType::Weekday) => time::name(&time::WEEKDAYS, *day).to_owned(),
        Value::Time(time) => time.format("2006-01-02 15:04:05.999999999 -0700 MST"),
        Value::Version(version, _) => version.0.to_string(),
        _ => return None,
    })
}

impl Spec {
    /// `%#v`, which prints Go's own syntax.
    fn is_syntax(&self) -> bool {
        self.sharp && self.verb == 'v'
    }

    pub fn write(&self, out: &mut Vec<u8>, value: &Value, depth: usize) -> Result<()> {
        limits::text(out.len())?;
        let is_text_verb = matches!(self.verb, 's' | 'q' | 'x' | 'X');
        if let Some(text) = stringer(value).filter(|_| is_text_verb || (self.verb == 'v' && !self.sharp)) {
            self.text(out, text.as_bytes());
            return Ok(());
        }
        match (value, self.verb) {
            (_, 'T') => Self { verb: 's', ..*self }.text(out, value.type_name().as_bytes()),
            (Value::Nil, _) if depth > 0 => {
                out.extend(if self.is_syntax() { "interface {}(nil)" } else { "<nil>" }.bytes())
            }
            (Value::Nil | Value::Absent, 'v') => self.pad(out, b"<nil>"),
            (Value::Nil | Value::Absent, verb) => out.extend(format!("%!{verb}(<nil>)").bytes()),
            (Value::Bool(value), 't' | 'v') => self.pad(out, value.to_string().as_bytes()),
            (Value::Int(bits, go_type), 'v' | 'd' | 'b' | 'o' | 'O' | 'x' | 'X' | 'c' | 'q' | 'U') => {
                let is_hex = self.is_syntax() && matches!(go_type, IntType::Uint8 | IntType::Uint64);
                Self { verb: if is_hex { 'x' } else { self.verb }, ..*self }.integer(out, go_type.widen(*bits));
            }
            (Value::Float(value), 'v' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G' | 'b' | 'x' | 'X') => self.float(out, *value),
            (Value::Str(text), 'v') => self.text(out, text),
            (Value::Str(text) | Value::Bytes(text), _) if is_text_verb => self.text(out, text),
            (Value::Bytes(_) | Value::List(_) | Value::Map(_) | Value::Record(_), _) => {
                self.compound(out, value, depth)?
            }
            _ => {
                out.extend(format!("%!{}({}=", self.verb, value.type_name()).bytes());
                match value {
                    Value::Float(value) => Self { verb: 'g', ..*self }.float(out, *value),
                    Value::Int(..) => Self { verb: 'd', ..*self }.write(out, value, depth)?,
                    _ => Self { verb: 'v', sharp: false, ..*self }.write(out, value, depth)?,
                }
                out.push(b')');
            }
        }
        Ok(())
    }

    /// A list, map or struct: the verb applies to each thing inside.
    fn compound(&self, out: &mut Vec<u8>, value: &Value, depth: usize) -> Result<()> {
        enum Label {
            None,
            Key(Value),
            Field(&'static str),
        }
        let (open, close, is_nil, items): (_, _, _, Vec<_>) = match (value, value.to_list()?) {
            (_, Some(list)) => {
                ("[", b']', list.is_nil(), list.iter().map(|item| (Label::None, item.clone())).collect())
            }
            (Value::Map(map), _) => {
                let entries = map.snapshot().into_iter().map(|(key, value)| (Label::Key(key.into()), value));
                ("map[", b']', map.is_nil(), entries.collect())
            }
            (Value::Record(record), _) => {
                let named = self.verb == 'v' && (self.plus || self.sharp);
                let label = |name| if named { Label::Field(name) } else { Label::None };
                let fields = record.fields()?.iter().map(|field| (label(field.name), field.value.clone()));
                (if value.kind() == "ptr" { "&{" } else { "{" }, b'}', false, fields.collect())
            }
            _ => return Ok(()),
        };
        let (separator, close) = if self.is_syntax() { (", ", if is_nil { b')' } else { b'}' }) } else { (" ", close) };
        match self.is_syntax() {
            true => out.extend(
                [value.type_name().replace('*', "&").as_str(), if is_nil { "(nil" } else { "{" }].concat().bytes(),
            ),
            false => out.extend(open.bytes()),
        }
        limits::descend(depth, items.len(), |depth| {
            for (position, (label, item)) in items.iter().enumerate() {
                if position > 0 {
                    out.extend(separator.bytes());
                }
                match label {
                    Label::None => {}
                    Label::Key(key) => self.write(out, key, depth).map(|()| out.push(b':'))?,
                    Label::Field(name) => out.extend(name.bytes().chain([b':'])),
                }
                self.write(out, item, depth)?;
            }
            Ok(())
        })?;
        out.push(close);
        Ok(())
    }

    fn text(&self, out: &mut Vec<u8>, whole: &[u8]) {
        if matches!(self.verb, 'x' | 'X') {
            let pairs = whole.iter().take(self.precision.unwrap_or(usize::MAX)).enumerate().map(|(position, byte)| {
                let gap = if self.space && position > 0 { " " } else { "" };
                let prefix = if self.sharp && (self.space || position == 0) { "0x" } else { "" };
                format!("{gap}{prefix}{byte:02x}")
            });
            return self.pad(out, self.cased(pairs.collect()).as_bytes());
        }
        let length = self.precision.map(|count| text::runes(whole).take(count).map(|(_, bytes)| bytes.len()).sum());
        let shown = length.and_then(|length| whole.get(..length)).unwrap_or(whole);
        if self.verb != 'q' && !self.is_syntax() {
            return self.pad(out, shown);
        }
        let fits_backquotes =
            |text: &str| !text.contains(|c: char| (c.is_ascii_control() && c != '\t') || "`\u{feff}".contains(c));
        if self.verb == 'q' && self.sharp && str::from_utf8(shown).is_ok_and(fits_backquotes) {
            return self.pad(out, &[b"`", shown, b"`"].concat());
        }
        let mut quoted = Vec::with_capacity(shown.len() + 2);
        text::quote(&mut quoted, shown, b'"', self.plus && self.verb == 'q');
        self.pad(out, &quoted);
    }

    fn integer(&self, out: &mut Vec<u8>, value: i128) {
        let magnitude = value.unsigned_abs();
        let as_char = || u32::try_from(value).ok().and_then(char::from_u32);
        let character = || as_char().unwrap_or(char::REPLACEMENT_CHARACTER).to_string();
        let (prefix, digits) = match self.verb {
            'c' => return self.pad(out, character().as_bytes()),
            'q' => {
                let mut quoted = Vec::new();
                text::quote(&mut quoted, character().as_bytes(), b'\'', self.plus);
                return self.pad(out, &quoted);
            }
            'U' => {
                let shown = as_char().filter(|&c| self.sharp && text::is_printable(c)).map(|c| format!(" '{c}'"));
                let digits = zero_filled(format!("{:04X}", value as u64), self.precision.unwrap_or(0));
                return Self { zero: false, ..*self }
                    .pad(out, format!("U+{digits}{}", shown.unwrap_or_default()).as_bytes());
            }
            'b' => ("0b", format!("{magnitude:b}")),
            'o' | 'O' => ("0", format!("{magnitude:o}")),
            'x' | 'X' => ("0x", format!("{magnitude:x}")),
            _ => ("", magnitude.to_string()),
        };
        let spaced = Self { zero: false, ..*self };
        let sign = self.sign(value < 0);
        let digits = match self.precision {
            Some(0) if value == 0 => return spaced.pad(out, b""),
            Some(count) => zero_filled(digits, count),
            None if self.zero && !self.minus => zero_filled(digits, self.width.saturating_sub(sign.len())),
            None => digits,
        };
        let prefix = if self.sharp && !(prefix == "0" && digits.starts_with('0')) { prefix } else { "" };
        let octal = if self.verb == 'O' { "0o" } else { "" };
        spaced.pad(out, [sign, octal, &self.cased(format!("{prefix}{digits}"))].concat().as_bytes());
    }

    fn float(&self, out: &mut Vec<u8>, value: f64) {
        if let Some(name) = number::non_finite(value) {
            let sign = if name == "+Inf" && !self.space { "+" } else { self.sign(value < 0.0) };
            let text = format!("{sign}{}", name.trim_start_matches(['+', '-']));
            return Self { zero: false, ..*self }.pad(out, text.as_bytes());
        }
        let verb = self.verb.to_ascii_lowercase();
        let digits = self.cased(number::format_float(value.abs(), verb, self.precision, self.sharp && verb != 'v'));
        let sign = self.sign(value.is_sign_negative());
        let count = if self.zero && !self.minus { self.width.saturating_sub(sign.len()) } else { 0 };
        self.pad(out, format!("{sign}{}", zero_filled(digits, count)).as_bytes());
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        match is_negative {
            true => "-",
            false if self.plus && self.verb != 'v' => "+",
            false if self.space => " ",
            false => "",
        }
    }

    fn cased(&self, text: String) -> String {
        if self.verb.is_ascii_uppercase() { text.to_ascii_uppercase() } else { text }
    }

    fn pad(&self, out: &mut Vec<u8>, text: &[u8]) {
        let gap = self.width - text::runes(text).take(self.width).count();
        let fill = if self.zero { b'0' } else { b' ' };
        out.extend(std::iter::repeat_n(fill, if self.minus { 0 } else { gap }));
        out.extend_from_slice(text);
        out.extend(std::iter::repeat_n(b' ', if self.minus { gap } else { 0 }));
    }
}

fn zero_filled(digits: String, count: usize) -> String {
    if digits.len() >= count { digits } else { "0".repeat(count - digits.len()) + &digits }
}
