//! Two things that go-yaml reads and libyaml refuses: `[nginx:, a:]`, which a template writes when a tag is empty,
//! and the escape in `"it\'s"`. The colon or backslash passes through libyaml as another character.

use std::borrow::Cow;

/// Code points that Unicode reserves for a program's own use.
const COLON: char = '\u{fdd0}';
const BACKSLASH: char = '\u{fdd1}';

pub(super) fn hide(text: &str) -> Cow<'_, str> {
    let stand_in = |at: usize| match text.as_bytes().split_at(at) {
        // After a word such a colon is content, whatever kind of scalar it is in.
        (before, [b':', b',' | b'?' | b'[' | b']' | b'{' | b'}', ..]) => {
            let last = before.iter().rfind(|&&byte| byte != b' ')?;
            (!b"\t\r\n\"',:[]{}".contains(last)).then_some((at, COLON))
        }
        (before, [b'\\', b'\'', ..]) => {
            (before.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0).then_some((at, BACKSLASH))
        }
        _ => None,
    };
    let mut places = memchr::memchr2_iter(b':', b'\\', text.as_bytes()).filter_map(stand_in).peekable();
    if places.peek().is_none() || has_stand_in(text) {
        return text.into();
    }
    let mut hidden = String::with_capacity(text.len() + 64);
    let mut copied = 0;
    for (at, stand_in) in places {
        hidden.push_str(text.get(copied..at).unwrap_or_default());
        hidden.push(stand_in);
        copied = at + 1;
    }
    (hidden + text.get(copied..).unwrap_or_default()).into()
}

/// Whether the text has one of those code points itself, written out or as an escape.
fn has_stand_in(text: &str) -> bool {
    let is_escape = |after: &str| {
        let digits = after.strip_prefix('u').or(after.strip_prefix("U0000")).and_then(|digits| digits.get(..4));
        matches!(
            digits.and_then(|digits| char::from_u32(u32::from_str_radix(digits, 16).ok()?)),
            Some(COLON | BACKSLASH)
        )
    };
    text.contains(COLON) || text.contains(BACKSLASH) || text.split('\\').skip(1).any(is_escape)
}

pub(super) fn restore(text: &mut String, is_double_quoted: bool) {
    if !text.is_ascii() {
        *text = text.replace(COLON, ":").replace(BACKSLASH, if is_double_quoted { "" } else { "\\" });
    }
}
