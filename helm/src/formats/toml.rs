//! `toToml` and `fromToml`. The layout that is written is that of Helm's library, BurntSushi/toml.

use std::fmt::Write;

use toml::de::{DeTable, DeValue};

use super::json;
use crate::failure::Result;
use crate::go::time::{self, Time};
use crate::limits;
use crate::value::{List, ListType, Map, Str, Value};

pub(crate) fn read(text: &str) -> Result<Value> {
    limits::room_for(text.len().saturating_mul(json::DECODED_GROWTH))?;
    let table = DeTable::parse(text).map_err(|error| format!("toml: {}", error.message()))?;
    decode(&DeValue::Table(table.into_inner()), text).ok_or_else(|| "toml: a number or date is out of range".into())
}

fn decode(value: &DeValue, text: &str) -> Option<Value> {
    Some(match value {
        DeValue::String(text) => text.as_ref().into(),
        DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix()).ok()?.into(),
        DeValue::Float(number) => number.as_str().parse::<f64>().ok()?.into(),
        DeValue::Boolean(value) => (*value).into(),
        DeValue::Datetime(date) => {
            let layouts = [time::RFC_3339, "2006-01-02T15:04:05", "2006-01-02", "15:04:05"];
            layouts.iter().find_map(|layout| Time::parse(layout, &date.to_string()))?.into()
        }
        DeValue::Array(items) => {
            let is_section = |item: &toml::Spanned<DeValue>| {
                item.get_ref().is_table() && !text.get(item.span()).is_some_and(|written| written.starts_with('{'))
            };
            let go_type = if items.first().is_some_and(is_section) { ListType::Maps } else { ListType::Any };
            List::new(go_type, items.iter().map(|item| decode(item.get_ref(), text)).collect::<Option<_>>()?).into()
        }
        DeValue::Table(table) => {
            let entries = table
                .iter()
                .map(|(key, value)| Some((Str::new(key.get_ref().as_ref()), decode(value.get_ref(), text)?)));
            entries.collect::<Option<Map>>()?.into()
        }
    })
}

pub(crate) fn write(value: &Value) -> Result<String> {
    let mut out = String::new();
    match entries(value)? {
        Some(entries) => table(&mut out, &mut Vec::new(), &entries, 0)?,
        None if value.is_nil() => return Err(limits::exceeded("nil cannot be written as TOML".to_owned())),
        None if is_table_list(value) => return Err("toml: top-level values must be Go maps or structs".into()),
        None => inline(&mut out, value, 0)?,
    }
    Ok(out)
}

/// A table's entries without its nils, and with its own tables last.
fn entries(value: &Value) -> Result<Option<Vec<(Str, Value)>>> {
    let mut entries = match value {
        Value::Map(map) => map.snapshot(),
        Value::Record(record) => {
            record.fields()?.iter().map(|field| (Str::new(field.name), field.value.clone())).collect()
        }
        _ => return Ok(None),
    };
    entries.retain(|(_, value)| match value {
        Value::List(list) => !list.is_nil(),
        Value::Map(map) => !map.is_nil(),
        _ => !value.is_nil(),
    });
    entries.sort_by_key(|(_, value)| is_table(value) || is_table_list(value));
    Ok(Some(entries))
}

fn is_table(value: &Value) -> bool {
    matches!(value, Value::Map(_) | Value::Record(_))
}

fn is_table_list(value: &Value) -> bool {
    matches!(value, Value::List(list) if !list.is_empty() && list.iter().all(is_table))
}

fn table(out: &mut String, path: &mut Vec<String>, content: &[(Str, Value)], depth: usize) -> Result<()> {
    limits::descend(depth, content.len(), |depth| {
        let indent = "  ".repeat(path.len());
        for (name, value) in content {
            path.push(key(name));
            let (sections, open, close) = match value {
                Value::List(list) if is_table_list(value) => (&**list, "[[", "]]"),
                _ if is_table(value) => (std::slice::from_ref(value), "[", "]"),
                _ => {
                    let _ = write!(out, "{indent}{} = ", key(name));
                    inline(out, value, depth)?;
                    out.push('\n');
                    (&[] as &[Value], "", "")
                }
            };
            for section in sections {
                let gap = if !out.is_empty() && (path.len() == 1 || open == "[[") { "\n" } else { "" };
                let _ = writeln!(out, "{gap}{indent}{open}{}{close}", path.join("."));
                limits::text(out.len())?;
                table(out, path, &entries(section)?.unwrap_or_default(), depth)?;
            }
            path.pop();
        }
        Ok(())
    })
}

fn inline(out: &mut String, value: &Value, depth: usize) -> Result<()> {
    limits::text(out.len())?;
    let (items, open, close): (Vec<_>, _, _) = match (value.to_list()?, entries(value)?) {
        (Some(list), _) => (list.iter().map(|item| (String::new(), item.clone())).collect(), '[', ']'),
        (_, Some(entries)) => {
            (entries.into_iter().map(|(name, value)| (key(&name) + " = ", value)).collect(), '{', '}')
        }
        _ => return scalar(value).map(|text| out.push_str(&text)),
    };
    out.push(open);
    limits::descend(depth, items.len(), |depth| {
        items.iter().enumerate().try_for_each(|(position, (label, item))| {
            out.extend([if position > 0 { ", " } else { "" }, label]);
            inline(out, item, depth)
        })
    })?;
    out.push(close);
    Ok(())
}

fn scalar(value: &Value) -> Result<String> {
    Ok(match value {
        Value::Bool(value) => value.to_string(),
        Value::Int(bits, go_type) => go_type.widen(*bits).to_string(),
        Value::Float(value) => match value.to_string() {
            text if !value.is_finite() => text.to_lowercase(),
            text if text.contains('.') => text,
            text => text + ".0",
        },
        Value::Str(text) => quoted(&text.lossy()),
        Value::Time(time) => time.format(time::RFC_3339),
        _ => quoted(&json::as_string(value).ok_or("toml: cannot encode array with nil element")?),
    })
}

fn key(name: &Str) -> String {
    let is_bare = !name.is_empty() && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte));
    if is_bare { name.lossy().into() } else { quoted(&name.lossy()) }
}

fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' | '\t' | '\n' | '\r' => c.escape_default().to_string(),
        '\x08' => "\\b".to_owned(),
        '\x0c' => "\\f".to_owned(),
        _ if c.is_ascii_control() => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
