//! The type that Google's deployer gives to an unquoted value. It reads manifests with PyYAML, whose rules differ from
//! kubectl's: `y`, `1e3` and `0o17` are strings, and `1:30` is 90.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

/// What `text` means unquoted, unless that is a string.
pub fn resolve(text: &str) -> Option<Value> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Some(Value::Null),
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true.into()),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(false.into()),
        _ => integer(text)
            .map(Value::from)
            .or_else(|| float(text).and_then(serde_json::Number::from_f64).map(Value::from)),
    }
}

/// A number that does not fit in 64 bits keeps its digits, as a string.
fn integer(text: &str) -> Option<i64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let digits = |digits: &str, radix| {
        let valid = digits.chars().all(|digit| digit == '_' || digit.is_digit(radix));
        i64::from_str_radix(&digits.replace('_', ""), radix).ok().filter(|_| valid)
    };
    let size = match unsigned.as_bytes() {
        [b'0', b'b', ..] => digits(unsigned.get(2..)?, 2)?,
        [b'0', b'x', ..] => digits(unsigned.get(2..)?, 16)?,
        [b'0', ..] => digits(unsigned, 8)?,
        [b'1'..=b'9', ..] => {
            let mut places = unsigned.split(':');
            let first = digits(places.next()?, 10)?;
            places.try_fold(first, |total, place| {
                let place =
                    digits(place, 10).filter(|value| *value < 60 && place.len() <= 2 && !place.contains('_'))?;
                total.checked_mul(60)?.checked_add(place)
            })?
        }
        _ => return None,
    };
    Some(if text.starts_with('-') { -size } else { size })
}

/// A float needs a dot, and its exponent a sign.
fn float(text: &str) -> Option<f64> {
    static FLOAT: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"^([-+]?[0-9][0-9_]*\.|\.[0-9])[0-9_]*([eE][-+][0-9]+)?$").ok());
    text.replace('_', "").parse().ok().filter(|_| FLOAT.as_ref().is_some_and(|float| float.is_match(text)))
}
