//! Functions that encode and decode. Most return an error as their result instead of stopping the render.

use std::borrow::Cow;

use data_encoding::{BASE32, BASE64, DecodeError, Encoding};

use super::Function;
use crate::failure::Result;
use crate::formats::json::{self, Style};
use crate::formats::{toml, yaml};
use crate::value::{List, ListType, Map, Str, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    function!("b64enc", |text: &[u8]| BASE64.encode(text)),
    function!("b64dec", |text: &[u8]| decode_base64(text).unwrap_or_else(String::into_bytes)),
    function!("b32enc", |text: &[u8]| BASE32.encode(text)),
    function!("b32dec", |text: &[u8]| decode(&BASE32, text).unwrap_or_else(String::into_bytes)),
    function!("toYaml", |value: &Value| yaml::to_yaml(value)?),
    function!("toYamlPretty", |value: &Value| yaml::to_yaml_pretty(value)?),
    function!("fromYaml", |text: &[u8]| as_map(yaml::read(text), YAML_CONTEXT)?),
    function!("fromYamlArray", |text: &[u8]| as_list(yaml::read(text), YAML_CONTEXT)?),
    function!("toJson", |value: &Value| or_empty(json::write(value, Style::Compact))?),
    function!("mustToJson", |value: &Value| json::write(value, Style::Compact)?),
    function!("toPrettyJson", |value: &Value| or_empty(json::write(value, Style::Pretty))?),
    function!("mustToPrettyJson", |value: &Value| json::write(value, Style::Pretty)?),
    function!("toRawJson" | "mustToRawJson", |value: &Value| json::write(value, Style::Raw)?),
    function!("fromJson", |text: Cow<str>| as_map(json::read(&text), "")?),
    function!("fromJsonArray", |text: Cow<str>| as_list(json::read(&text), "")?),
    function!("mustFromJson", |text: Cow<str>| json::read(&text)?),
    function!("toToml", |value: &Value| toml::write(value).or_else(|failure| failure.swallow())?),
    function!("fromToml", |text: Cow<str>| as_map(toml::read(&text), "")?),
];

const YAML_CONTEXT: &str = "error unmarshaling JSON: while decoding JSON: ";

pub(super) fn decode_base64(text: &[u8]) -> Result<Vec<u8>, String> {
    decode(&BASE64, text)
}

/// Decodes as Go does: line breaks are skipped, spare bits are not checked, and padding must end the text.
fn decode(encoding: &Encoding, text: &[u8]) -> Result<Vec<u8>, String> {
    let mut lenient = encoding.specification();
    let symbols = lenient.symbols.clone();
    let block = if symbols.len() == 64 { 4 } else { 8 };
    let refuse = |at: usize| format!("illegal base{} data at input byte {at}", symbols.len());
    let (mut count, mut padding) = (0, 0);
    for (at, &byte) in text.iter().enumerate().filter(|(_, byte)| !matches!(byte, b'\r' | b'\n')) {
        match byte {
            b'=' if count % block >= 2 => padding += 1,
            _ if padding > 0 => return Err(refuse(if count % block == 0 { at } else { at - 1 })),
            _ if !symbols.as_bytes().contains(&byte) => return Err(refuse(at)),
            _ => {}
        }
        count += 1;
    }
    if count % block > 0 {
        return Err(refuse(if padding > 0 { text.len() } else { text.len() - count % block }));
    }
    (lenient.check_trailing_bits, lenient.ignore) = (false, "\r\n".into());
    let decoded = lenient.encoding().map_err(|error| error.to_string())?.decode(text);
    decoded.map_err(|DecodeError { position, .. }| refuse(position))
}

fn or_empty(text: Result<String>) -> Result<String> {
    text.or_else(|failure| failure.swallow().map(|_| String::new()))
}

/// A decoded map, or a map with the key `Error`.
fn as_map(decoded: Result<Value>, context: &str) -> Result<Value> {
    let message = match decoded {
        Ok(map @ Value::Map(_)) => return Ok(map),
        Ok(Value::Nil) => return Ok(if context.is_empty() { Map::nil() } else { Map::new() }.into()),
        Ok(other) => mismatch(context, &other, "map[string]interface {}"),
        Err(failure) => failure.swallow()?,
    };
    Ok(Map::from_iter([(Str::new("Error"), message.into())]).into())
}

/// A decoded list, or a list of the error's message.
fn as_list(decoded: Result<Value>, context: &str) -> Result<Value> {
    let message = match decoded {
        Ok(list @ Value::List(_)) => return Ok(list),
        Ok(Value::Nil) if context.is_empty() => return Ok(List::nil(ListType::Any).into()),
        Ok(Value::Nil) => return Ok(Vec::<Value>::new().into()),
        Ok(other) => mismatch(context, &other, "[]interface {}"),
        Err(failure) => failure.swallow()?,
    };
    Ok(vec![Value::from(message)].into())
}

fn mismatch(context: &str, value: &Value, wanted: &str) -> String {
    let found = match value {
        Value::Map(_) => "object",
        Value::List(_) => "array",
        Value::Float(_) => "number",
        _ => value.kind(),
    };
    format!("{context}json: cannot unmarshal {found} into Go value of type {wanted}")
}
