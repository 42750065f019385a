//! `toYaml` and `fromYaml`. Helm passes both through JSON, which decides how numbers and structs come out.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::json;
use crate::failure::Result;
use crate::go::number;
use crate::limits;
use crate::value::Value;
use crate::yaml::emit::{self, Layout, Tree};
use crate::yaml::{self, Resolved};

pub(crate) fn read(text: &[u8]) -> Result<Value> {
    limits::room_for(text.len().saturating_mul(json::DECODED_GROWTH))?;
    limits::spend(text.len())?;
    let refuse = |reason: &str| format!("error converting YAML to JSON: yaml: {reason}");
    let text = str::from_utf8(text).map_err(|_| refuse("invalid leading UTF-8 octet"))?;
    yaml::first(text).and_then(|node| Value::from_yaml(&node)).map_err(|error| {
        let problem = error.message.split(" while ").next().unwrap_or_default();
        refuse(&if error.line > 1 { format!("line {}: {problem}", error.line) } else { problem.to_owned() }).into()
    })
}

/// go-yaml v2's output, with its final newline.
pub(crate) fn write(value: &Value) -> Result<String> {
    Builder { is_pretty: false, size: 0 }.write(value)
}

pub(crate) fn to_yaml(value: &Value) -> Result<String> {
    as_function_result(write(value))
}

/// go-yaml v3's output, which does not pass through JSON.
pub(crate) fn to_yaml_pretty(value: &Value) -> Result<String> {
    as_function_result(Builder { is_pretty: true, size: 0 }.write(value))
}

fn as_function_result(written: Result<String>) -> Result<String> {
    let mut text = written.or_else(|failure| failure.swallow().map(|_| String::new()))?;
    text.truncate(text.strip_suffix('\n').unwrap_or(&text).len());
    Ok(text)
}

struct Builder {
    is_pretty: bool,
    /// About how long the output is so far.
    size: usize,
}

impl Builder {
    fn write(&mut self, value: &Value) -> Result<String> {
        let layout = if self.is_pretty { Layout::GO_V3 } else { Layout::GO_V2 };
        Ok(emit::emit(&self.tree(value, 0)?, layout))
    }

    fn tree(&mut self, value: &Value, depth: usize) -> Result<Tree<'static>> {
        self.size += size_of::<Tree>() + 2 * depth;
        limits::text(self.size)?;
        Ok(match value {
            Value::Bool(value) => Tree::Literal(value.to_string()),
            Value::Int(bits, go_type) => Tree::Literal(go_type.widen(*bits).to_string()),
            Value::Float(value) if self.is_pretty => Tree::Literal(yaml::float_text(number::shortest(*value))),
            Value::Float(value) => Tree::Literal(match Resolved::of_plain(&json::float(*value)?) {
                Resolved::Int(whole) => whole.to_string(),
                Resolved::Uint(whole) => whole.to_string(),
                _ => number::shortest(*value),
            }),
            Value::Str(text) => self.text(text.lossy(), depth)?,
            Value::List(list) if self.is_pretty || !list.is_nil() => limits::descend(depth, list.len(), |depth| {
                list.iter().map(|item| self.tree(item, depth)).collect::<Result<_>>().map(Tree::List)
            })?,
            Value::Map(map) if self.is_pretty || !map.is_nil() => {
                self.map(map.entries().iter().map(|(key, value)| (key.lossy(), value)), depth)?
            }
            Value::Record(record) => {
                self.map(record.json_fields()?.into_iter().map(|(key, value)| (key.into(), value)), depth)?
            }
            _ => match json::as_string(value) {
                Some(text) => self.text(text.into(), depth)?,
                None => Tree::Literal("null".to_owned()),
            },
        })
    }

    fn map<'v>(
        &mut self,
        entries: impl ExactSizeIterator<Item = (Cow<'v, str>, &'v Value)>,
        depth: usize,
    ) -> Result<Tree<'static>> {
        limits::descend(depth, entries.len(), |depth| {
            let mut entries: Vec<_> = entries.collect();
            sort(&mut entries, &|a, b| key_order(&a.0, &b.0, self.is_pretty).is_lt());
            let pairs = entries.into_iter().map(|(key, value)| Ok((self.text(key, depth)?, self.tree(value, depth)?)));
            pairs.collect::<Result<_>>().map(Tree::Map)
        })
    }

    fn text(&mut self, mut text: Cow<str>, depth: usize) -> Result<Tree<'static>> {
        self.size += text.len() + 2 * depth * text.bytes().filter(u8::is_ascii_whitespace).count();
        limits::text(self.size)?;
        // JSON leaves these characters as they are, and the YAML reader then folds or refuses them.
        if !self.is_pretty && text.contains(|c| matches!(c, '\x7f'..='\u{9f}' | '\u{fffe}' | '\u{ffff}')) {
            let reread = read(json::write(&text.as_ref().into(), json::Style::Compact)?.as_bytes())?;
            text = crate::go::text::lossy(reread.as_bytes().unwrap_or_default()).into_owned().into();
        }
        let quote = !matches!(Resolved::of_plain(&text), Resolved::Text(_)) || is_base_60(&text) || is_timestamp(&text);
        Ok(Tree::Text { text: text.into_owned().into(), quote })
    }
}

/// A merge sort. go-yaml's order of keys is not transitive, which the standard sort may answer with a panic.
fn sort<T>(items: &mut Vec<T>, is_less: &impl Fn(&T, &T) -> bool) {
    if items.is_sorted_by(|a, b| !is_less(b, a)) {
        return;
    }
    let mut right = items.split_off(items.len() / 2);
    sort(items, is_less);
    sort(&mut right, is_less);
    let mut right = right.into_iter().peekable();
    for item in std::mem::take(items) {
        items.extend(std::iter::from_fn(|| right.next_if(|other| is_less(other, &item))));
        items.push(item);
    }
    items.extend(right);
}

/// go-yaml's order: runs of digits compare as numbers, and a letter comes after anything else.
fn key_order(a: &str, b: &str, is_v3: bool) -> Ordering {
    let Some(((at, x), y)) = a.char_indices().zip(b.chars()).find(|((_, x), y)| x != y) else {
        return a.len().cmp(&b.len());
    };
    let common = a.get(..at).unwrap_or_default();
    match (x.is_alphabetic(), y.is_alphabetic()) {
        (true, true) => x.cmp(&y),
        (false, false) => {
            let in_number = common.bytes().rev().take_while(u8::is_ascii_digit).any(|digit| digit != b'0');
            let start = i64::from((x == '0' || y == '0') && in_number);
            let number = |text: &str| {
                let digits = text.bytes().skip(at).take_while(u8::is_ascii_digit);
                digits.fold((start, 0), |(sum, count), digit| {
                    (sum.wrapping_mul(10).wrapping_add((digit - b'0').into()), count + 1)
                })
            };
            (number(a), x).cmp(&(number(b), y))
        }
        (x_is_letter, y_is_letter) if is_v3 && common.ends_with(|c: char| c.is_ascii_digit()) => {
            y_is_letter.cmp(&x_is_letter)
        }
        (x_is_letter, y_is_letter) => x_is_letter.cmp(&y_is_letter),
    }
}

/// Such as `1:30` or `190:20:30.15`.
fn is_base_60(text: &str) -> bool {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if !unsigned.starts_with(|c: char| c.is_ascii_digit()) {
        return false;
    }
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
    let is_place = |text: &str| matches!(text.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']);
    whole
        .split_once(':')
        .is_some_and(|(first, rest)| is_digits(first) && rest.split(':').all(is_place) && is_digits(fraction))
}

fn is_timestamp(text: &str) -> bool {
    const LAYOUTS: [&str; 4] = ["2006-1-2T15:4:5.9Z07:00", "2006-1-2t15:4:5.9Z07:00", "2006-1-2 15:4:5.9", "2006-1-2"];
    text.find(|c: char| !c.is_ascii_digit()) == Some(4)
        && LAYOUTS.iter().any(|layout| crate::go::time::Time::fits(layout, text))
}
