//! Sprig's arithmetic. Whatever is not a number counts as 0, and integers wrap around.

use std::borrow::Cow;

use num_bigint::BigInt;

use super::Function;
use crate::failure::Result;
use crate::go::{fmt, number, text};
use crate::limits;
use crate::value::{IntType, List, ListType, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    function!("int", |value: &Value| Value::int(to_int(value))),
    function!("int64", |value: &Value| to_int(value)),
    function!("float64", |value: &Value| to_float(value)),
    function!("atoi", |text: Cow<str>| Value::int(atoi(&text))),
    function!("toDecimal", |value: &Value| i64::from_str_radix(
        &text::lossy(&fmt::sprint(std::slice::from_ref(value))?),
        8
    )
    .unwrap_or(0)),
    function!("add1", |value: &Value| to_int(value).wrapping_add(1)),
    function!("add", |values: &[Value]| values.iter().map(to_int).fold(0, i64::wrapping_add)),
    function!("sub", |a: &Value, b: &Value| to_int(a).wrapping_sub(to_int(b))),
    function!("mul", |first: &Value, rest: &[Value]| rest.iter().map(to_int).fold(to_int(first), i64::wrapping_mul)),
    function!("div", |a: &Value, b: &Value| to_int(a).wrapping_div(divisor(b)?)),
    function!("mod", |a: &Value, b: &Value| to_int(a).wrapping_rem(divisor(b)?)),
    function!("max" | "biggest", |first: &Value, rest: &[Value]| rest.iter().map(to_int).fold(to_int(first), i64::max)),
    function!("min", |first: &Value, rest: &[Value]| rest.iter().map(to_int).fold(to_int(first), i64::min)),
    function!("maxf", |first: &Value, rest: &[Value]| extreme(first, rest, f64::max)),
    function!("minf", |first: &Value, rest: &[Value]| extreme(first, rest, f64::min)),
    function!("ceil", |value: &Value| to_float(value).ceil()),
    function!("floor", |value: &Value| to_float(value).floor()),
    function!("round", |value: &Value, places: i64, threshold: Vec<f64>| {
        let scale = 10f64.powf(places as f64);
        let scaled = scale * to_float(value);
        (if scaled.fract() >= threshold.first().copied().unwrap_or(0.5) { scaled.ceil() } else { scaled.floor() })
            / scale
    }),
    function!("add1f", |value: &Value| decimal(value, &[1.0.into()], Decimal::add)?),
    function!("addf", |values: &[Value]| decimal(&0.0.into(), values, Decimal::add)?),
    function!("subf", |first: &Value, rest: &[Value]| decimal(first, rest, |a, b| a
        .add(Decimal { digits: -b.digits, ..b }))?),
    function!("mulf", |first: &Value, rest: &[Value]| decimal(first, rest, Decimal::multiply)?),
    function!("divf", |first: &Value, rest: &[Value]| decimal(first, rest, Decimal::divide)?),
    function!("until", |count: i64| steps(0, count, if count < 0 { -1 } else { 1 })?),
    function!("untilStep", |start: i64, stop: i64, step: i64| steps(start, stop, step)?),
    function!("seq", |bounds: Vec<i64>| sequence(&bounds)?),
];

pub(super) fn to_int(value: &Value) -> i64 {
    match value {
        Value::Int(_, IntType::Duration) => 0,
        Value::Int(value, _) => *value,
        Value::Float(value) => number::truncate(*value),
        Value::Bool(value) => (*value).into(),
        Value::Str(text) => {
            let text = text.lossy();
            let whole = text.trim_end_matches('0').strip_suffix('.').filter(|_| text.ends_with('0')).unwrap_or(&text);
            number::parse_int(whole).and_then(|value| value.try_into().ok()).unwrap_or(0)
        }
        _ => 0,
    }
}

fn to_float(value: &Value) -> f64 {
    match value {
        Value::Float(value) => *value,
        Value::Str(text) => number::parse_float(&text.lossy()).unwrap_or(0.0),
        _ => to_int(value) as f64,
    }
}

/// A number that is too large gives the largest there is.
pub(super) fn atoi(text: &str) -> i64 {
    text.parse().unwrap_or_else(|error: std::num::ParseIntError| match error.kind() {
        std::num::IntErrorKind::PosOverflow => i64::MAX,
        std::num::IntErrorKind::NegOverflow => i64::MIN,
        _ => 0,
    })
}

fn divisor(value: &Value) -> Result<i64> {
    Some(to_int(value)).filter(|divisor| *divisor != 0).ok_or_else(|| "integer divide by zero".into())
}

fn extreme(first: &Value, rest: &[Value], pick: fn(f64, f64) -> f64) -> f64 {
    rest.iter().map(to_float).fold(to_float(first), |a, b| if a.is_nan() || b.is_nan() { f64::NAN } else { pick(a, b) })
}

fn steps(start: i64, stop: i64, step: i64) -> Result<List> {
    let distance = i128::from(stop) - i128::from(start);
    let count = match distance.signum() == i128::from(step.signum()) && step != 0 {
        true => distance.unsigned_abs().div_ceil(step.unsigned_abs().into()),
        false => 0,
    };
    let numbers = (0..usize::try_from(count).unwrap_or(usize::MAX))
        .map(|index| start.wrapping_add(step.wrapping_mul(index as i64)));
    List::collect(ListType::Ints, numbers.map(Value::int))
}

/// As the shell's `seq`, so the end is included.
fn sequence(bounds: &[i64]) -> Result<Vec<u8>> {
    let (start, step, end) = match *bounds {
        [end] => (1, None, end),
        [start, end] => (start, None, end),
        [start, step, end] => (start, Some(step), end),
        _ => return Ok(Vec::new()),
    };
    let direction = if end < start { -1 } else { 1 };
    fmt::sprint(&steps(start, end.wrapping_add(direction), step.unwrap_or(direction))?)
}

/// Sprig's float arithmetic is decimal, so `addf 0.1 0.2` is 0.3.
fn decimal(first: &Value, rest: &[Value], operation: fn(Decimal, Decimal) -> Result<Decimal>) -> Result<f64> {
    let result = rest.iter().try_fold(Decimal::new(first)?, |result, value| {
        limits::spend(
            result.digits.bits().saturating_add(result.exponent.unsigned_abs()).try_into().unwrap_or(usize::MAX),
        )?;
        operation(result, Decimal::new(value)?)
    })?;
    Ok(format!("{}e{}", result.digits, result.exponent).parse().unwrap_or_default())
}

struct Decimal {
    digits: BigInt,
    exponent: i64,
}

impl Decimal {
    const DIVISION_PLACES: i64 = 16;

    fn new(value: &Value) -> Result<Self> {
        let scientific = format!("{:e}", to_float(value));
        let (mantissa, _) = scientific.split_once('e').ok_or("the number is not finite")?;
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let exponent = i64::from(number::exponent_of(&scientific)) - fraction.len() as i64;
        Ok(Self { digits: [whole, fraction].concat().parse().unwrap_or_default(), exponent })
    }

    /// The digits that this number has when written with a lower exponent.
    fn digits_at(self, exponent: i64) -> BigInt {
        self.digits * BigInt::from(10).pow((self.exponent - exponent).try_into().unwrap_or(0))
    }

    fn add(self, other: Self) -> Result<Self> {
        let exponent = self.exponent.min(other.exponent);
        Ok(Self { digits: self.digits_at(exponent) + other.digits_at(exponent), exponent })
    }

    fn multiply(self, other: Self) -> Result<Self> {
        Ok(Self { digits: self.digits * other.digits, exponent: self.exponent + other.exponent })
    }

    /// Rounds half away from zero.
    fn divide(self, other: Self) -> Result<Self> {
        if other.digits == BigInt::ZERO {
            return Err("decimal division by 0".into());
        }
        let scaled = Self { exponent: self.exponent + Self::DIVISION_PLACES, ..self };
        let exponent = scaled.exponent.min(other.exponent);
        let doubled: BigInt = scaled.digits_at(exponent) * 2 / other.digits_at(exponent);
        Ok(Self { digits: &doubled / 2 + &doubled % 2, exponent: -Self::DIVISION_PLACES })
    }
}
