//! Go's view of text: bytes that are read as characters one at a time, and its quoted strings.

use std::borrow::Cow;
use std::io::Write;
use std::sync::LazyLock;

use regex::Regex;

/// Each character with its bytes. Every byte that is not part of a character is one U+FFFD.
pub(crate) fn runes(mut bytes: &[u8]) -> impl Iterator<Item = (char, &[u8])> {
    std::iter::from_fn(move || {
        let (c, length) = match bstr::decode_utf8(bytes) {
            (Some(c), length) => (c, length),
            (None, _) => (char::REPLACEMENT_CHARACTER, 1),
        };
        Some((c, bytes.split_off(..length)?))
    })
}

pub(crate) fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| runes(bytes).map(|(c, _)| c).collect(), Cow::Borrowed)
}

/// Go maps one character to one, so `ß` has no upper case.
pub(crate) fn to_upper(c: char) -> char {
    let mut upper = c.to_uppercase();
    if upper.len() == 1 { upper.next().unwrap_or(c) } else { c }
}

pub(crate) fn to_lower(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

type Class = LazyLock<Option<Regex>>;

/// Rust has no Unicode categories of its own. Only text that is not ASCII gets here, and pays for the table.
fn is_in(class: &Class, c: char) -> bool {
    class.as_ref().is_some_and(|class| class.is_match(c.encode_utf8(&mut [0; 4])))
}

pub(crate) fn is_printable(c: char) -> bool {
    static INVISIBLE: Class = LazyLock::new(|| Regex::new(r"[\pC\pZ]").ok());
    if c.is_ascii() { !c.is_ascii_control() } else { !is_in(&INVISIBLE, c) }
}

pub(crate) fn is_punctuation(c: char) -> bool {
    static PUNCTUATION: Class = LazyLock::new(|| Regex::new(r"\pP").ok());
    if c.is_ascii() { c.is_ascii_punctuation() && !"$+<=>^`|~".contains(c) } else { is_in(&PUNCTUATION, c) }
}

const ESCAPES: [(u8, u8); 8] =
    [(7, b'a'), (8, b'b'), (12, b'f'), (b'\n', b'n'), (b'\r', b'r'), (b'\t', b't'), (11, b'v'), (b'\\', b'\\')];

/// Appends `text` as a Go literal between two of `mark`.
pub(crate) fn quote(out: &mut Vec<u8>, text: &[u8], mark: u8, ascii_only: bool) {
    out.push(mark);
    for (c, bytes) in runes(text) {
        let _ = match *bytes {
            [byte] if byte == mark => out.write_all(&[b'\\', mark]),
            [byte @ b' '..=b'~'] if byte != b'\\' => out.write_all(&[byte]),
            [byte] => match ESCAPES.iter().find(|(raw, _)| *raw == byte) {
                Some((_, name)) => out.write_all(&[b'\\', *name]),
                None => write!(out, "\\x{byte:02x}"),
            },
            _ if !ascii_only && is_printable(c) => out.write_all(bytes),
            _ if c <= '\u{ffff}' => write!(out, "\\u{:04x}", u32::from(c)),
            _ => write!(out, "\\U{:08x}", u32::from(c)),
        };
    }
    out.push(mark);
}

/// The bytes of a Go literal, given what is between its two `mark`s.
pub(crate) fn unquote(mut rest: &[u8], mark: u8) -> Option<Vec<u8>> {
    fn digits(rest: &mut &[u8], count: usize, radix: u32) -> Option<u32> {
        rest.split_off(..count)?
            .iter()
            .try_fold(0, |sum, &digit| Some(sum * radix + char::from(digit).to_digit(radix)?))
    }
    let mut out = Vec::with_capacity(rest.len());
    while let Some(&byte) = rest.split_off_first() {
        if byte != b'\\' {
            out.push(byte);
        } else if rest.first()?.is_ascii_digit() {
            out.push(digits(&mut rest, 3, 8)?.try_into().ok()?);
        } else {
            match *rest.split_off_first()? {
                b'x' => out.push(digits(&mut rest, 2, 16)?.try_into().ok()?),
                size @ (b'u' | b'U') => {
                    let c = char::from_u32(digits(&mut rest, if size == b'u' { 4 } else { 8 }, 16)?)?;
                    out.extend(c.encode_utf8(&mut [0; 4]).bytes());
                }
                name if name == mark => out.push(mark),
                name => out.push(ESCAPES.iter().find(|(_, known)| *known == name)?.0),
            }
        }
    }
    Some(out)
}
