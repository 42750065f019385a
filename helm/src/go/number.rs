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

/// A finite number without a sign, under one of `fmt`'s lower-case verbs. `keep_zeros` is the `#` flag.
pub(crate) fn format_float(value: f64, verb: char, precision: Option<usize>, keep_zeros: bool) -> String {
    // Past this a float has only zeros, and Rust's formatter has a limit of its own.
    let precision = precision.map(|count| count.min(2000));
    let text = match (verb, precision) {
        ('e', _) => pad_exponent(&format!("{value:.*e}", precision.unwrap_or(6))),
        ('f', _) => format!("{value:.*}", precision.unwrap_or(6)),
        ('b' | 'x', _) => return format_binary(value, verb, precision),
        (_, None) => shortest(value),
        (_, Some(count)) => {
            let scientific = format!("{value:.*e}", count.max(1) - 1);
            let rounded = scientific.parse().unwrap_or(value);
            let exponent = exponent_of(&scientific);
            let text = match (-4..count.max(1) as i32).contains(&exponent) {
                true => format!("{:.*}", (count.max(1) as i32 - 1 - exponent).unsigned_abs() as usize, rounded),
                false => pad_exponent(&scientific),
            };
            let (mantissa, tail) = text.split_at(text.find('e').unwrap_or(text.len()));
            let trimmed = if mantissa.contains('.') { mantissa.trim_end_matches('0') } else { mantissa };
            [trimmed.trim_end_matches('.'), tail].concat()
        }
    };
    if !keep_zeros {
        return text;
    }
    let (mantissa, tail) = text.split_at(text.find('e').unwrap_or(text.len()));
    let significant = mantissa.trim_start_matches(['0', '.']).bytes().filter(u8::is_ascii_digit).count().max(1);
    let missing = if verb == 'g' { precision.unwrap_or(6).saturating_sub(significant) } else { 0 };
    [mantissa, if mantissa.contains('.') { "" } else { "." }, &"0".repeat(missing), tail].concat()
}

/// `%b` and `%x`, which show the bits of a float.
fn format_binary(value: f64, verb: char, precision: Option<usize>) -> String {
    const FRACTION_BITS: u32 = 52;
    let biased = (value.to_bits() >> FRACTION_BITS) as i32;
    let mut mantissa = value.to_bits() & ((1 << FRACTION_BITS) - 1) | u64::from(biased > 0) << FRACTION_BITS;
    let mut exponent = if value == 0.0 && verb == 'x' { 0 } else { biased.max(1) - 1023 };
    if verb == 'b' {
        return format!("{mantissa}p{:+}", exponent - FRACTION_BITS as i32);
    }
    if let Some(count @ ..13) = precision {
        let unit = 1u64 << (FRACTION_BITS as usize - 4 * count);
        mantissa = (mantissa + unit / 2 - u64::from(mantissa & unit == 0)) & !(unit - 1);
        if mantissa >> FRACTION_BITS > 1 {
            (mantissa, exponent) = (mantissa / 2, exponent + 1);
        }
    }
    let fraction = format!("{:013x}", mantissa & ((1 << FRACTION_BITS) - 1));
    let fraction = format!("{:0<1$}", fraction.trim_end_matches('0'), precision.unwrap_or(0));
    let dot = if fraction.is_empty() { "" } else { "." };
    format!("0x{}{dot}{fraction}p{exponent:+03}", mantissa >> FRACTION_BITS)
}

/// A float as Go's JSON encoder writes it.
pub(crate) fn format_json(value: f64) -> String {
    match value.abs() {
        0.0 | 1e-6..1e21 => value.to_string(),
        ..1.0 => format!("{value:e}"),
        _ => pad_exponent(&format!("{value:e}")),
    }
}

/// Go's conversion on x86-64, where all that does not fit becomes the lowest integer.
pub(crate) fn truncate(value: f64) -> i64 {
    if value.abs() < i64::MAX as f64 { value as i64 } else { i64::MIN }
}
