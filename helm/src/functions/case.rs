//! Upper and lower case, and the naming styles.

use std::borrow::Cow;

use super::Function;
use crate::go::text::{is_punctuation, to_lower, to_upper};

pub(super) const FUNCTIONS: &[Function] = &[
    function!("upper", |text: Cow<str>| text.chars().map(to_upper).collect::<String>()),
    function!("lower", |text: Cow<str>| text.chars().map(to_lower).collect::<String>()),
    function!("title", |text: Cow<str>| {
        map_initials(&text, to_upper, |c| c.is_whitespace() || (c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_'))
    }),
    function!("untitle", |text: Cow<str>| map_initials(&text, to_lower, char::is_whitespace)),
    function!("swapcase", |text: Cow<str>| {
        text.chars().map(|c| if c.is_uppercase() { to_lower(c) } else { to_upper(c) }).collect::<String>()
    }),
    function!("camelcase", |text: Cow<str>| camel_case(&text)),
    function!("snakecase", |text: Cow<str>| connected(&text, '_')),
    function!("kebabcase", |text: Cow<str>| connected(&text, '-')),
];

fn map_initials(text: &str, change: fn(char) -> char, is_gap: fn(char) -> bool) -> String {
    let previous = std::iter::once(' ').chain(text.chars());
    text.chars().zip(previous).map(|(c, previous)| if is_gap(previous) { change(c) } else { c }).collect()
}

fn is_connector(c: char) -> bool {
    c == '-' || c == '_' || c.is_whitespace()
}

/// Each word gets a capital and loses one connector before it. Capitals right after a capital are lowered.
fn camel_case(text: &str) -> String {
    let words = text.trim_start_matches(is_connector);
    let mut out = text.strip_suffix(words).unwrap_or_default().to_owned();
    if words.is_empty() {
        // Sprig writes the last connector twice when there is no word.
        out.extend(text.chars().next_back());
    }
    let (mut starts_word, mut in_capitals) = (true, false);
    for (position, c) in words.chars().enumerate() {
        if starts_word && !is_connector(c) {
            if position > 0 {
                out.pop();
            }
            in_capitals = c.is_uppercase();
            out.push(to_upper(c));
        } else {
            in_capitals &= c.is_uppercase();
            out.push(if in_capitals { to_lower(c) } else { c });
        }
        starts_word = is_connector(c);
    }
    out
}

#[derive(Clone, Copy, PartialEq)]
enum Word {
    Connector,
    Punctuation,
    Capitalized,
    Lower,
    Number,
    Other,
}

fn class(c: char) -> Word {
    match c {
        _ if is_connector(c) => Word::Connector,
        _ if is_punctuation(c) => Word::Punctuation,
        _ if c.is_uppercase() => Word::Capitalized,
        '\u{3400}'..='\u{4d85}' | '\u{4e00}'..='\u{9fcc}' | '\u{20000}'..='\u{2b81d}' => Word::Other,
        _ if c.is_numeric() => Word::Number,
        _ if c.is_alphabetic() => Word::Lower,
        _ => Word::Other,
    }
}

/// Cuts `HTTPServer2x` into `HTTP`, `Server`, `2` and `x`.
fn words(mut rest: &str) -> impl Iterator<Item = (Word, &str)> {
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let kind = class(first);
        let mut after =
            rest.trim_start_matches(|c| class(c) == kind || (kind == Word::Punctuation && is_punctuation(c)));
        let run = rest.strip_suffix(after)?;
        if kind == Word::Capitalized && after.starts_with(|c| class(c) == Word::Lower) {
            after = match run.char_indices().next_back()? {
                (0, _) => after.trim_start_matches(|c| class(c) == Word::Lower),
                (last, _) => rest.get(last..)?,
            };
        }
        let word = rest.strip_suffix(after)?;
        rest = after;
        Some((kind, word))
    })
}

/// Lower-case words with `connector` between them. A number stays with the word before, unless letters follow it.
fn connected(text: &str, connector: char) -> String {
    let mut out = String::new();
    let mut words = words(text).peekable();
    let mut previous = Word::Connector;
    // Set while a word that started with a number goes on, as in `2m3s`.
    let mut in_number = false;
    while let Some((kind, word)) = words.next() {
        let is_gap = |kind| matches!(kind, Word::Connector | Word::Punctuation);
        let continues = in_number && matches!(kind, Word::Lower | Word::Number);
        let is_suffix =
            kind == Word::Number && !is_gap(previous) && words.peek().is_none_or(|next| next.0 != Word::Lower);
        if !(is_gap(previous) || is_gap(kind) || continues || is_suffix) {
            out.push(connector);
        }
        in_number = continues || (kind == Word::Number && !is_suffix);
        out.extend(word.chars().map(|c| if kind == Word::Connector { connector } else { to_lower(c) }));
        previous = kind;
    }
    out
}
