//! Sprig's string functions. Lengths and positions count bytes, as they do there.

use bstr::ByteSlice;

use super::Function;
use crate::failure::Result;
use crate::go::{fmt, text};
use crate::limits;
use crate::value::{List, ListType, Map, MapType, Str, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    function!("hello", || "Hello!"),
    function!("toString", |value: &Value| match value {
        Value::Str(_) => value.clone(),
        _ => fmt::to_text(value)?.as_ref().into(),
    }),
    function!("toStrings", |value: &Value| strings(value)?),
    function!("trim", |text: &[u8]| text.trim_with(char::is_whitespace)),
    function!("trimAll" | "trimall", |set: &[u8], text: &[u8]| text.trim_with(|c| set.chars().any(|cut| cut == c))),
    function!("trimPrefix", |prefix: &[u8], text: &[u8]| text.strip_prefix(prefix).unwrap_or(text)),
    function!("trimSuffix", |suffix: &[u8], text: &[u8]| text.strip_suffix(suffix).unwrap_or(text)),
    function!("contains", |part: &[u8], text: &[u8]| text.contains_str(part)),
    function!("hasPrefix", |prefix: &[u8], text: &[u8]| text.starts_with(prefix)),
    function!("hasSuffix", |suffix: &[u8], text: &[u8]| text.ends_with(suffix)),
    function!("trunc", |count: i64, text: &[u8]| {
        let kept = text.len().min(count.unsigned_abs().try_into().unwrap_or(usize::MAX));
        if count < 0 { text.split_at(text.len() - kept).1 } else { text.split_at(kept).0 }
    }),
    function!("substr", |start: i64, end: i64, text: &[u8]| substring(start, end, text)
        .ok_or("slice bounds out of range")?),
    function!("repeat", |count: i64, text: &[u8]| repeat(text, count)?),
    function!("replace", |old: &[u8], new: &[u8], text: &[u8]| replace(text, old, new)?),
    function!("indent", |width: i64, text: &[u8]| indent(b"", width, text)?),
    function!("nindent", |width: i64, text: &[u8]| indent(b"\n", width, text)?),
    function!("quote", |values: &[Value]| spaced(values, |out, value| {
        fmt::to_text(value).map(|text| text::quote(out, &text, b'"', false))
    })?),
    function!("squote", |values: &[Value]| spaced(values, |out, value| {
        out.push(b'\'');
        fmt::append(out, value).map(|()| out.push(b'\''))
    })?),
    function!("cat", |values: &[Value]| spaced(values, fmt::append)?),
    function!("plural", |one: &Str, many: &Str, count: i64| if count == 1 { one } else { many }.clone()),
    function!("join", |separator: &[u8], items: &Value| join(
        strings(items)?.iter().filter_map(Value::as_bytes),
        separator
    )?),
    function!("sortAlpha", |items: &Value| sort(items)?),
    function!("splitList", |separator: &[u8], text: &[u8]| List::collect(
        ListType::Strings,
        split(text, separator, -1)
    )?),
    function!("split", |separator: &[u8], text: &[u8]| numbered(split(text, separator, -1))?),
    function!("splitn", |separator: &[u8], most: i64, text: &[u8]| numbered(split(text, separator, most))?),
    function!("abbrev", |width: i64, text: &[u8]| if width < 4 { text.into() } else { abbreviate(text, 0, width) }),
    function!("abbrevboth", |offset: i64, width: i64, text: &[u8]| {
        if width < 4 || (offset > 0 && width < 7) { text.into() } else { abbreviate(text, offset, width) }
    }),
    function!("wrap", |width: i64, text: &[u8]| wrap(text, width, b"\n", false)?),
    function!("wrapWith", |width: i64, newline: &[u8], text: &[u8]| wrap(text, width, newline, true)?),
    // These two take each byte for a character, which garbles text that is not ASCII just as Helm does.
    function!("nospace", |text: &[u8]| match bytes_as_chars(text).any(char::is_whitespace) {
        true => bytes_as_chars(text).filter(|c| !c.is_whitespace()).collect::<String>().into_bytes(),
        false => text.to_vec(),
    }),
    function!("initials", |text: &[u8]| {
        bytes_as_chars(text)
            .collect::<String>()
            .split_whitespace()
            .flat_map(|word| word.chars().next())
            .collect::<String>()
    }),
];

fn bytes_as_chars(text: &[u8]) -> impl Iterator<Item = char> {
    text.iter().copied().map(char::from)
}

/// A list's items, or one value, as strings. Nils are left out.
fn strings(value: &Value) -> Result<List> {
    let list = value.to_list()?;
    if let Some(list) = list.as_ref().filter(|list| list.go_type() == ListType::Strings) {
        return Ok(list.clone());
    }
    let items = list.as_deref().unwrap_or(std::slice::from_ref(value)).iter().filter(|item| !item.is_nil());
    let texts = items.map(|item| match item {
        Value::Str(_) => Ok(item.clone()),
        _ => limits::spend(1).and_then(|()| fmt::to_text(item)).map(|text| text.as_ref().into()),
    });
    Ok(List::new(ListType::Strings, texts.collect::<Result<_>>()?))
}

fn sort(value: &Value) -> Result<List> {
    if value.kind() != "slice" {
        return Ok(List::new(ListType::Strings, vec![fmt::to_text(value)?.as_ref().into()]));
    }
    let strings = strings(value)?;
    let mut items = strings.to_vec();
    limits::spend(items.len() * 8)?;
    items.sort_by(|a, b| a.as_bytes().cmp(&b.as_bytes()));
    Ok(if items.is_empty() { strings } else { List::new(ListType::Strings, items) })
}

fn spaced(values: &[Value], write: impl Fn(&mut Vec<u8>, &Value) -> Result<()>) -> Result<Vec<u8>> {
    let mut out = Vec::with_capacity(64);
    for (position, value) in values.iter().filter(|value| !value.is_nil()).enumerate() {
        out.extend((position > 0).then_some(b' '));
        write(&mut out, value)?;
        limits::text(out.len())?;
    }
    Ok(out)
}

fn join<'a>(parts: impl Iterator<Item = &'a [u8]>, separator: &[u8]) -> Result<Vec<u8>> {
    let mut out = Vec::with_capacity(64);
    for (position, part) in parts.enumerate() {
        if position > 0 {
            out.extend_from_slice(separator);
        }
        limits::text(out.len() + part.len())?;
        out.extend_from_slice(part);
    }
    Ok(out)
}

fn substring(start: i64, end: i64, text: &[u8]) -> Option<&[u8]> {
    match (usize::try_from(start), usize::try_from(end)) {
        (Err(_), end) => text.get(..end.ok()?),
        (Ok(start), end) => text.get(start..end.unwrap_or(usize::MAX).min(text.len())),
    }
}

fn repeat(text: &[u8], count: i64) -> Result<Vec<u8>> {
    let count = usize::try_from(count).map_err(|_| "the count is negative")?;
    limits::text(text.len().saturating_mul(count))?;
    Ok(text.repeat(count))
}

fn replace(text: &[u8], old: &[u8], new: &[u8]) -> Result<Vec<u8>> {
    if old.is_empty() {
        let ends = || std::iter::once(b"".as_slice());
        return join(ends().chain(text::runes(text).map(|(_, bytes)| bytes)).chain(ends()), new);
    }
    join(text.split_str(old), new)
}

fn indent(before: &[u8], width: i64, text: &[u8]) -> Result<Vec<u8>> {
    let pad = repeat(b" ", width)?;
    let length = (text.find_iter("\n").count() + 1).saturating_mul(pad.len()).saturating_add(text.len());
    limits::text(length)?;
    let mut out = Vec::with_capacity(length + before.len());
    out.extend_from_slice(before);
    for line in text.lines_with_terminator().chain((text.is_empty() || text.ends_with(b"\n")).then_some(b"".as_slice()))
    {
        out.extend_from_slice(&pad);
        out.extend_from_slice(line);
    }
    Ok(out)
}

/// Go's `SplitN`: at most `most` parts unless it is negative, and with no separator each character is a part.
fn split<'a>(text: &'a [u8], separator: &'a [u8], most: i64) -> impl Iterator<Item = &'a [u8]> {
    let mut rest = Some(text).filter(|text| !separator.is_empty() || !text.is_empty());
    (1..=if most < 0 { i64::MAX } else { most }).map_while(move |count| {
        let text = rest.take()?;
        let cut = match separator {
            _ if count == most => None,
            [] => text::runes(text).next().map(|(_, first)| text.split_at(first.len())).filter(|cut| !cut.1.is_empty()),
            _ => text.split_once_str(separator),
        };
        rest = cut.map(|(_, after)| after);
        Some(cut.map_or(text, |(part, _)| part))
    })
}

fn numbered<'a>(parts: impl Iterator<Item = &'a [u8]>) -> Result<Map> {
    let map = Map::new().typed(MapType::Strings);
    for (index, part) in parts.enumerate() {
        limits::spend(1)?;
        map.insert(Str::new(format!("_{index}")), part.into());
    }
    Ok(map)
}

/// Shortens `text` to `width` with dots, keeping the byte at `offset` in sight. `width` is at least 4.
fn abbreviate(text: &[u8], offset: i64, width: i64) -> Vec<u8> {
    let Some(kept) = usize::try_from(width).ok().filter(|width| *width < text.len()).map(|width| width - 3) else {
        return text.to_vec();
    };
    let offset = usize::try_from(offset).unwrap_or(0).min(text.len() - kept);
    match text.split_at(offset).1 {
        _ if offset <= 4 => [text.split_at(kept).0, b"..."].concat(),
        tail => [b"...", abbreviate(tail, 0, width - 3).as_slice()].concat(),
    }
}

fn wrap(mut rest: &[u8], width: i64, newline: &[u8], cut_words: bool) -> Result<Vec<u8>> {
    let width = usize::try_from(width).unwrap_or(0).max(1);
    let mut lines = Vec::new();
    while let Some(window) = rest.get(..=width) {
        let space = window.rfind_byte(b' ').or_else(|| if cut_words { None } else { rest.find_byte(b' ') });
        let (end, next) = match space {
            _ if rest.starts_with(b" ") => (None, 1),
            Some(space) => (Some(space), space + 1),
            None if cut_words => (Some(width), width),
            None => break,
        };
        lines.extend(end.and_then(|end| rest.get(..end)));
        limits::room_for(size_of_val(lines.as_slice()))?;
        rest = rest.get(next..).unwrap_or_default();
    }
    join(lines.into_iter().chain([rest]), if newline.is_empty() { b"\n" } else { newline })
}
