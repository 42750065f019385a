//! Numbers as Go's `strconv` reads and prints them.

/// Reads an integer in Go's syntax: a sign, a base prefix (a bare `0` is octal) and `_` between digits.
pub(crate) fn parse_int(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', _, ..] => (16, unsigned.get(2..)?),
        [b'0', b'o' | b'O', _, ..] => (8, unsigned.get(2..)?),
        [b'0', b'b' | b'B', _, ..] => (2, unsigned.get(2..)?),
        [b'0', ..] => (8, unsigned),
        [b'1'..=b'9', ..] => (10, unsigned),
        _ => return None,
    };
    if digits.ends_with('_') || digits.contains("__") {
        return None;
    }
    let mut magnitude = 0u64;
    for digit in digits.chars().filter(|&c| c != '_') {
        magnitude = magnitude.checked_mul(radix.into())?.checked_add(digit.to_digit(radix)?.into())?;
    }
    let magnitude = i128::from(magnitude);
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}

/// Reads a float in Go's syntax. A number too large for 64 bits is refused.
pub(crate) fn parse_float(text: &str) -> Option<f64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if let Some(hex) = unsigned.strip_prefix("0x").or_else(|| unsigned.strip_prefix("0X")) {
        return parse_hex_float(hex).map(|value| if text.starts_with('-') { -value } else { value });
    }
    if unsigned.starts_with(char::is_alphabetic) {
        return text.parse().ok().filter(|value: &f64| !value.is_nan() || unsigned == text);
    }
    let is_digit = |c: char| c.is_ascii_digit();
    let between_digits = |(at, _)| {
        let (before, after) = text.split_at(at);
        before.ends_with(is_digit) && after.chars().nth(1).is_some_and(is_digit)
    };
    let value: f64 = match text.contains('_') {
        true if text.match_indices('_').all(between_digits) => text.replace('_', "").parse().ok()?,
        _ => text.parse().ok()?,
    };
    value.is_finite().then_some(value)
}

fn parse_hex_float(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = u128::from_str_radix(&[whole, fraction].concat().replace('_', ""), 16).ok()?;
    let exponent = exponent.parse::<i32>().ok()?.checked_sub(4 * i32::try_from(fraction.len().min(64)).ok()?)?;
    Some(digits as f64 * 2f64.powi(exponent)).filter(|value| value.is_finite())
}

/// Go's `%g` with the fewest digits that read back the same, so a million is `1e+06`.
pub(crate) fn shortest<F: std::fmt::LowerExp + std::fmt::Display + Into<f64> + Copy>(value: F) -> String {
    if let Some(name) = non_finite(value.into()) {
        return name.to_owned();
    }
    let scientific = format!("{value:e}");
    if (-4..6).contains(&exponent_of(&scientific)) { value.to_string() } else { pad_exponent(&scientific) }
}

/// Go's name for an infinity or NaN.
pub(crate) fn non_finite(value: f64) -> Option<&'static str> {
    match value {
        f64::INFINITY => Some("+Inf"),
        f64::NEG_INFINITY => Some("-Inf"),
        _ => value.is_nan().then_some("NaN"),
    }
}

/// The exponent of a number that Rust printed with `{:e}`.
pub(crate) fn exponent_of(scientific: &str) -> i32 {
    scientific.split_once('e').and_then(|(_, exponent)| exponent.parse().ok()).unwrap_or(0)
}

/// Turns Rust's `1e6` into Go's `1e+06`.
pub(crate) fn pad_exponent(scientific: &str) -> String {
    let mantissa = scientific.split('e').next().unwrap_or_default();
    format!("{mantissa}e{:+03}", exponent_of(scientific))
}
