//! Random text and numbers. Charts make passwords with these, so all come from the system's secure source.

use std::borrow::Cow;

use data_encoding::BASE64;

use super::{Function, crypto};
use crate::failure::Result;
use crate::limits;
use crate::value::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    function!("randAlphaNum", |count: i64| text(count, u8::is_ascii_alphanumeric)?),
    function!("randAlpha", |count: i64| text(count, u8::is_ascii_alphabetic)?),
    function!("randNumeric", |count: i64| text(count, u8::is_ascii_digit)?),
    function!("randAscii", |count: i64| text(count, |byte| (b' '..=b'~').contains(byte))?),
    function!("randBytes", |count: i64| BASE64.encode(&bytes(count.try_into().map_err(|_| "the count is negative")?)?)),
    function!("randInt", |least: i64, end: i64| match end > least {
        true => Value::int(least.wrapping_add_unsigned(below(end.abs_diff(least))?)),
        false => Err("the range is empty")?,
    }),
    function!("shuffle", |text: Cow<str>| shuffle(text.chars().collect())?),
    function!("uuidv4", || uuid()?),
];

/// Not aws-lc's generator: that one takes tens of milliseconds to seed itself.
fn fill(bytes: &mut [u8]) -> Result<()> {
    limits::spend(100 + bytes.len())?;
    getrandom::fill(bytes).map_err(|error| format!("the system gave no random bytes: {error}").into())
}

pub(super) fn array<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    fill(&mut bytes).map(|()| bytes)
}

fn bytes(count: usize) -> Result<Vec<u8>> {
    limits::text(count)?;
    let mut bytes = vec![0; count];
    fill(&mut bytes).map(|()| bytes)
}

/// With 128 bits to draw from, the bias of the remainder is too small to matter.
fn below(end: u64) -> Result<u64> {
    Ok((u128::from_le_bytes(array()?) % u128::from(end)) as u64)
}

fn text(count: i64, is_wanted: fn(&u8) -> bool) -> Result<Vec<u8>> {
    let count = usize::try_from(count).unwrap_or(0);
    limits::text(count)?;
    let mut text = Vec::new();
    while text.len() < count {
        text.extend(array::<256>()?.map(|byte| byte & 0x7f).into_iter().filter(is_wanted));
    }
    text.truncate(count);
    Ok(text)
}

fn shuffle(mut chars: Vec<char>) -> Result<String> {
    for last in 1..chars.len() {
        chars.swap(last, below(last as u64 + 1)? as usize);
    }
    Ok(chars.into_iter().collect())
}

fn uuid() -> Result<String> {
    let mut bytes = array::<16>()?;
    bytes[6] = bytes[6] & 0x0f | 0x40;
    bytes[8] = bytes[8] & 0x3f | 0x80;
    let mut text = crypto::hex(&bytes);
    [20, 16, 12, 8].into_iter().for_each(|at| text.insert(at, '-'));
    Ok(text)
}
