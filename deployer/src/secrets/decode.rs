//! Other readings of a text, each of which knows where its bytes came from.

use std::ops::Range;
use std::sync::LazyLock;

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD};
use regex::bytes::Regex;

use super::index::LONG;

/// A text with one kind of escape undone.
pub struct Unescaped {
    pub bytes: Vec<u8>,
    /// The end of each escape: here, and in the original.
    ends: Vec<(usize, usize)>,
}

impl Unescaped {
    pub fn origin(&self, range: Range<usize>) -> Range<usize> {
        let place = |at: usize| {
            let passed = self.ends.partition_point(|(here, _)| *here <= at);
            let (here, there) = passed.checked_sub(1).and_then(|last| self.ends.get(last)).unwrap_or(&(0, 0));
            there + (at - here)
        };
        place(range.start)..place(range.end)
    }
}

/// A kind of escape: the byte that every one holds, its pattern, and its meaning.
struct Escape {
    sign: u8,
    pattern: LazyLock<Option<Regex>>,
    meaning: fn(&str) -> Vec<u8>,
}

static ESCAPES: [Escape; 3] = [
    // JSON, Go's %q and YAML's double quotes.
    Escape {
        sign: b'\\',
        pattern: LazyLock::new(|| {
            let surrogates = "u[dD][89abAB][[:xdigit:]]{2}\\\\u[[:xdigit:]]{4}";
            let code = "u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|x[[:xdigit:]]{2}";
            Regex::new(&format!(r"(?-u)\\(?:{surrogates}|{code}|\n *|[ -~])")).ok()
        }),
        meaning: backslash,
    },
    // YAML folds a long scalar at a space.
    Escape { sign: b'\n', pattern: LazyLock::new(|| Regex::new("\n +").ok()), meaning: |_| vec![b' '] },
    // A password in a URL.
    Escape {
        sign: b'%',
        pattern: LazyLock::new(|| Regex::new(r"%[[:xdigit:]]{2}|\+").ok()),
        meaning: |escape| vec![u8::from_str_radix(escape.trim_start_matches('%'), 16).unwrap_or(b' ')],
    },
];

fn backslash(escape: &str) -> Vec<u8> {
    let mut rest = escape.chars().skip(1);
    let character = match rest.next() {
        Some('u') if escape.len() > 2 => {
            let units = escape.split("\\u").filter_map(|unit| u16::from_str_radix(unit, 16).ok());
            char::decode_utf16(units).next().and_then(Result::ok)
        }
        Some('U' | 'x') => u32::from_str_radix(&rest.collect::<String>(), 16).ok().and_then(char::from_u32),
        Some('\n') | None => None,
        Some(letter) => {
            let mut named =
                "0abtnvfreN_LP".chars().zip("\0\x07\x08\t\n\x0b\x0c\r\x1b\u{85}\u{a0}\u{2028}\u{2029}".chars());
            Some(named.find(|(name, _)| *name == letter).map_or(letter, |(_, character)| character))
        }
    };
    character.map(String::from).unwrap_or_default().into_bytes()
}

/// The text once for each kind of escape that it has.
pub fn unescaped(text: &[u8]) -> impl Iterator<Item = Unescaped> {
    ESCAPES.iter().filter(|escape| text.contains(&escape.sign)).filter_map(|escape| {
        let mut view = Unescaped { bytes: Vec::with_capacity(text.len()), ends: Vec::new() };
        let mut done = 0;
        for found in escape.pattern.as_ref()?.find_iter(text) {
            view.bytes.extend(text.get(done..found.start())?);
            view.bytes.extend((escape.meaning)(&String::from_utf8_lossy(found.as_bytes())));
            done = found.end();
            view.ends.push((view.bytes.len(), done));
        }
        view.bytes.extend(text.get(done..)?);
        (done > 0).then_some(view)
    })
}

/// A stretch of text read as base64.
pub struct Base64Run {
    pub bytes: Vec<u8>,
    start: usize,
}

impl Base64Run {
    pub fn origin(&self, range: Range<usize>) -> Range<usize> {
        self.start + range.start * 4 / 3..self.start + (range.end * 4).div_ceil(3)
    }
}

/// Each stretch that could be the base64 of a long value, read from each of the four places where a group can start.
pub fn base64_runs(text: &[u8]) -> impl Iterator<Item = Base64Run> {
    const LENIENT: GeneralPurpose = GeneralPurpose::new(&STANDARD, NO_PAD.with_decode_allow_trailing_bits(true));
    let mut next = 0;
    text.split(|byte| !byte.is_ascii_alphanumeric() && !b"+/".contains(byte)).flat_map(move |run| {
        let start = next;
        next += run.len() + 1;
        (0..4).filter_map(move |skipped| {
            let run = run.get(skipped..).filter(|run| run.len() >= LONG * 4 / 3)?;
            let whole = run.get(..run.len() - usize::from(run.len() % 4 == 1))?;
            Some(Base64Run { bytes: LENIENT.decode(whole).ok()?, start: start + skipped })
        })
    })
}
