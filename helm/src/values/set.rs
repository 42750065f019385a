//! Helm's `--set` syntax: `a.b=1,list[0].c=x,d={p,q}`, where `\` makes the next character plain.

use std::iter::Peekable;
use std::str::Chars;

use serde_json::{Map, Value};

/// The limits are Helm's.
const MAX_INDEX: usize = 65_536;
const MAX_NESTING: usize = 30;
/// Each index pads its list with nulls, so a short argument could fill the memory.
const MAX_ALL_INDEXES: usize = 1_000_000;

/// Why a `--set` argument cannot be applied. It never quotes a value.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("assignment {position} {message}")]
pub struct SetError {
    /// Which of the argument's comma-separated assignments is wrong, from 1.
    pub position: usize,
    /// What is wrong with it.
    pub message: &'static str,
}

enum Step {
    Key(String),
    Index(usize),
}

struct Reader<'a>(Peekable<Chars<'a>>);

pub(super) fn apply(values: &mut Map<String, Value>, text: &str, convert: fn(String) -> Value) -> Result<(), SetError> {
    let mut reader = Reader(text.chars().peekable());
    let mut root = Value::Object(values.clone());
    let (mut position, mut room) = (0, MAX_ALL_INDEXES);
    while reader.0.peek().is_some() {
        position += 1;
        let mut assign = || {
            let path = reader.path()?;
            let indexes = path.iter().map(|step| if let Step::Index(index) = step { *index } else { 0 });
            room = room.checked_sub(indexes.sum()).ok_or("takes the sum of the list indexes past 1,000,000")?;
            *place(&mut root, path)? = reader.value(convert)?;
            Ok(())
        };
        assign().map_err(|message| SetError { position, message })?;
    }
    if let Value::Object(changed) = root {
        *values = changed;
    }
    Ok(())
}

/// The type that `--set` gives to a value. A leading zero or a dot keeps it a string.
pub(super) fn typed(text: String) -> Value {
    match text.to_ascii_lowercase().as_str() {
        "true" => true.into(),
        "false" => false.into(),
        "null" => Value::Null,
        digits if digits == "0" || !digits.starts_with('0') => text.parse::<i64>().map_or(text.into(), Value::from),
        _ => text.into(),
    }
}

impl Reader<'_> {
    /// The text up to the first of `stops`, and that character unless the argument ended.
    fn until(&mut self, stops: &[char]) -> (String, Option<char>) {
        let mut text = String::new();
        while let Some(c) = self.0.next() {
            match c {
                _ if stops.contains(&c) => return (text, Some(c)),
                '\\' => text.extend(self.0.next()),
                _ => text.push(c),
            }
        }
        (text, None)
    }

    /// Reads up to and including the `=`.
    fn path(&mut self) -> Result<Vec<Step>, &'static str> {
        let mut path = Vec::new();
        while path.len() <= MAX_NESTING {
            let (key, mut stop) = self.until(&['=', '[', ',', '.']);
            if key.is_empty() {
                return Err("has an empty key");
            }
            path.push(Step::Key(key));
            while stop == Some('[') && path.len() <= MAX_NESTING {
                let index = self.until(&[']']).0.parse().ok().filter(|index| *index <= MAX_INDEX);
                path.push(Step::Index(index.ok_or("has a list index that is not a number from 0 to 65536")?));
                stop = self.0.next();
            }
            match stop {
                Some('=') => return Ok(path),
                Some('.' | '[') => {}
                _ => return Err("has no `=` after its key; write a comma inside a value as `\\,`"),
            }
        }
        Err("has a key that is nested more than 30 deep")
    }

    /// Reads up to and including the `,`.
    fn value(&mut self, convert: fn(String) -> Value) -> Result<Value, &'static str> {
        if self.0.next_if_eq(&'{').is_none() {
            return Ok(convert(self.until(&[',']).0));
        }
        let mut items = Vec::new();
        loop {
            let (item, stop) = self.until(&[',', '}']);
            items.push(convert(item));
            if stop.ok_or("has a list that does not end with `}`")? == '}' {
                self.0.next_if_eq(&',');
                return Ok(items.into());
            }
        }
    }
}

/// The place that `path` names, made if it is not there.
fn place(mut at: &mut Value, path: Vec<Step>) -> Result<&mut Value, &'static str> {
    let mut in_list = false;
    for step in path {
        let is_index = matches!(step, Step::Index(_));
        // Helm replaces a list's item to put a key into it, but never a map's value.
        if at.is_null() || (in_list && !is_index && !at.is_object()) {
            *at = if is_index { Value::Array(Vec::new()) } else { Value::Object(Map::new()) };
        }
        in_list = is_index;
        at = match (at, step) {
            (Value::Object(map), Step::Key(key)) => Some(map.entry(key).or_insert(Value::Null)),
            (Value::Array(items), Step::Index(index)) => {
                items.resize(items.len().max(index + 1), Value::Null);
                items.get_mut(index)
            }
            _ => None,
        }
        .ok_or("reaches into a value that already has another type")?;
    }
    Ok(at)
}
