//! Values from Rust's types, JSON and YAML.

use serde_json::Value as Json;

use super::{IntType, List, ListType, Map, Str, Value};
use crate::go::time::Time;
use crate::yaml::{self, Kind, Node, Resolved};

macro_rules! values_from {
    ($($from:ty => $make:expr),* $(,)?) => {$(
        impl From<$from> for Value {
            fn from(value: $from) -> Self {
                ($make)(value)
            }
        }
    )*};
}

values_from! {
    bool => Value::Bool,
    i64 => |value| Value::Int(value, IntType::Int64),
    f64 => Value::Float,
    Str => Value::Str,
    &str => text,
    String => text,
    &String => text,
    &[u8] => text,
    Vec<u8> => text,
    List => Value::List,
    Vec<Value> => |items| Value::List(List::new(ListType::Any, items)),
    Map => Value::Map,
    Time => |time: Time| Value::Time(time.into()),
    &Value => Value::clone,
}

fn text(bytes: impl AsRef<[u8]>) -> Value {
    Value::Str(Str::new(bytes))
}

impl Value {
    /// Integers become `int64`, and other numbers `float64`.
    pub fn from_json(json: &Json) -> Self {
        match json {
            Json::Null => Self::Nil,
            Json::Bool(value) => Self::Bool(*value),
            Json::Number(number) => number.as_i64().map_or(number.as_f64().unwrap_or_default().into(), Self::from),
            Json::String(text) => text.into(),
            Json::Array(items) => items.iter().map(Self::from_json).collect::<Vec<_>>().into(),
            Json::Object(map) => Map::from_json(map).into(),
        }
    }

    /// Every number becomes a `float64`, as Helm reads YAML by way of JSON.
    pub fn from_yaml(node: &Node) -> Result<Self, yaml::Error> {
        Ok(match &node.kind {
            Kind::Scalar(scalar) => match node.resolve(scalar)? {
                Resolved::Null => Self::Nil,
                Resolved::Bool(value) => value.into(),
                Resolved::Int(value) => Self::Float(value as f64),
                Resolved::Uint(value) => Self::Float(value as f64),
                Resolved::Float(value) => node.finite(value)?.into(),
                Resolved::Text(text) => text.as_ref().into(),
            },
            Kind::List(items) => items.iter().map(Self::from_yaml).collect::<Result<Vec<_>, _>>()?.into(),
            Kind::Map(_) => {
                let map = Map::new();
                node.each_entry(&mut |entry| {
                    map.insert(Str::new(entry.key.as_ref()), Self::from_yaml(entry.value)?);
                    Ok(())
                })?;
                map.into()
            }
        })
    }

    /// Merged values as JSON, with whole numbers as integers. They hold only what JSON can, and no cycle.
    pub fn to_json(&self) -> Json {
        match self {
            Self::Bool(value) => (*value).into(),
            Self::Int(value, _) => (*value).into(),
            Self::Float(value) => yaml::json_number(*value),
            Self::Str(text) => text.lossy().into(),
            Self::List(list) => list.iter().map(Self::to_json).collect(),
            Self::Map(map) => map.entries().iter().map(|(key, value)| (key.lossy(), value.to_json())).collect(),
            _ => Json::Null,
        }
    }
}

impl Map {
    pub fn from_json(map: &serde_json::Map<String, Json>) -> Self {
        map.iter().map(|(key, value)| (Str::new(key), Value::from_json(value))).collect()
    }
}
