//! The functions that Go's templates have by themselves.

use std::cmp::Ordering;
use std::io::Write;

use super::{Body, Function, Type, urls};
use crate::failure::Result;
use crate::go::{fmt, text};
use crate::value::{List, Str, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    Function { name: "and", aliases: &[], parameters: &[Type::Any; 2], is_variadic: true, body: Body::StopAt(false) },
    Function { name: "or", aliases: &[], parameters: &[Type::Any; 2], is_variadic: true, body: Body::StopAt(true) },
    function!("not", |value: &Value| !value.is_true()),
    function!("eq", |value: &Value, others: &[Value]| equals_any(value, others)?),
    function!("ne", |a: &Value, b: &Value| !equals(a, b)?),
    function!("lt", |a: &Value, b: &Value| order(a, b)?.is_lt()),
    function!("le", |a: &Value, b: &Value| order(a, b)?.is_le()),
    function!("gt", |a: &Value, b: &Value| order(a, b)?.is_gt()),
    function!("ge", |a: &Value, b: &Value| order(a, b)?.is_ge()),
    function!("len", |value: &Value| Value::int(length(value)?)),
    function!("index", |value: &Value, keys: &[Value]| index(value, keys)?),
    function!("print", |values: &[Value]| fmt::sprint(values)?),
    function!("printf", |format: &[u8], values: &[Value]| fmt::sprintf(format, values)?),
    function!("println", |values: &[Value]| fmt::sprintf(
        (vec!["%v"; values.len()].join(" ") + "\n").as_bytes(),
        values
    )?),
    function!("html", |values: &[Value]| escape_html(&joined(values)?)),
    function!("js", |values: &[Value]| escape_js(&joined(values)?)),
    function!("urlquery", |values: &[Value]| urls::escape_query(&joined(values)?)),
    // No value that a chart can reach is a function.
    function!("call", |value: &Value, _arguments: &[Value]| {
        Err::<Value, _>(format!("non-function of type {}", value.type_name()))?
    }),
];

fn equals_any(value: &Value, others: &[Value]) -> Result<bool> {
    if others.is_empty() {
        return Err("missing argument for comparison".into());
    }
    others.iter().map(|other| equals(value, other)).find(|equal| !matches!(equal, Ok(false))).unwrap_or(Ok(false))
}

fn equals(a: &Value, b: &Value) -> Result<bool> {
    let is_nil = |value: &Value| match value {
        Value::List(list) => list.is_nil(),
        Value::Map(map) => map.is_nil(),
        _ => value.is_nil(),
    };
    Ok(match (a, b) {
        (Value::Str(a), Value::Str(b)) => a == b,
        (Value::Bool(a), Value::Bool(b)) => a == b,
        (Value::Float(a), Value::Float(b)) => a == b,
        (Value::Int(..), Value::Int(..)) => order(a, b)?.is_eq(),
        _ if a.kind() != b.kind() && !a.is_nil() && !b.is_nil() => return Err(incompatible(a, b).into()),
        _ if is_nil(a) || is_nil(b) => is_nil(a) == is_nil(b),
        (Value::Record(a), Value::Record(b)) if std::rc::Rc::ptr_eq(a, b) => true,
        (Value::Version(x, _), Value::Version(y, _)) if a.kind() == "ptr" => std::rc::Rc::ptr_eq(x, y),
        (Value::Record(_) | Value::Time(_) | Value::Version(..), _) => a.deep_equals(b, 0)?,
        _ => return Err(format!("non-comparable type {}", b.type_name()).into()),
    })
}

/// Go defines `gt` as neither less nor equal, so NaN is greater than everything.
fn order(a: &Value, b: &Value) -> Result<Ordering> {
    match (a, b) {
        (Value::Int(a, a_type), Value::Int(b, b_type)) => Ok(a_type.widen(*a).cmp(&b_type.widen(*b))),
        (Value::Float(a), Value::Float(b)) => Ok(a.partial_cmp(b).unwrap_or(Ordering::Greater)),
        (Value::Str(a), Value::Str(b)) => Ok(a.cmp(b)),
        _ => Err(incompatible(a, b).into()),
    }
}

fn incompatible(a: &Value, b: &Value) -> String {
    format!("incompatible types for comparison: {} and {}", a.type_name(), b.type_name())
}

fn length(value: &Value) -> Result<usize> {
    match value {
        Value::Str(text) | Value::Bytes(text) => Ok(text.len()),
        Value::List(list) => Ok(list.len()),
        Value::Map(map) => Ok(map.len()),
        _ => Err(format!("len of type {}", value.type_name()).into()),
    }
}

fn index(value: &Value, keys: &[Value]) -> Result<Value> {
    if value.is_nil() {
        return Err("index of untyped nil".into());
    }
    keys.iter().try_fold(value.clone(), |value, key| {
        let item = |list: &List, at| list.get(at).cloned();
        let found = match (&value, key) {
            (Value::Map(map), Value::Str(key)) => Some(map.get_or_zero(key)),
            (Value::List(list), Value::Int(at, _)) => usize::try_from(*at).ok().and_then(|at| item(list, at)),
            (Value::Str(text) | Value::Bytes(text), Value::Int(at, _)) => {
                let byte = usize::try_from(*at).ok().and_then(|at| text.get(at));
                byte.map(|&byte| Value::Int(byte.into(), crate::value::IntType::Uint8))
            }
            _ => return Err(format!("can't index item of type {} with {}", value.type_name(), key.type_name()).into()),
        };
        found.ok_or_else(|| "index out of range".into())
    })
}

/// The text that the escaping functions work on.
fn joined(values: &[Value]) -> Result<Vec<u8>> {
    let shown = |value: &Value| if value.is_nil() { Str::new("<no value>").into() } else { value.clone() };
    fmt::sprint(&values.iter().map(shown).collect::<Vec<_>>())
}

fn escape_html(text: &[u8]) -> Vec<u8> {
    let escape = |byte| match byte {
        &b'"' => b"&#34;",
        b'\'' => b"&#39;",
        b'&' => b"&amp;",
        b'<' => "&lt;".as_bytes(),
        b'>' => b"&gt;",
        0 => "\u{fffd}".as_bytes(),
        _ => std::slice::from_ref(byte),
    };
    text.iter().flat_map(escape).copied().collect()
}

fn escape_js(source: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    for (c, bytes) in text::runes(source) {
        let _ = match c {
            '\\' | '\'' | '"' => write!(out, "\\{c}"),
            _ if "<>&=".contains(c) || (c != '\x7f' && !text::is_printable(c)) => {
                write!(out, "\\u{:04X}", u32::from(c))
            }
            _ => out.write_all(bytes),
        };
    }
    out
}
