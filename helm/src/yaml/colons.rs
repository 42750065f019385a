//! go-yaml reads `[nginx:, a:]` as two strings that end in a colon, and libyaml refuses it. A template writes such
//! text when a tag is empty, so those colons pass through libyaml as another character.

use std::borrow::Cow;

/// A code point that Unicode reserves for a program's own use.
const STAND_IN: &str = "\u{fdd0}";

/// Replaces each colon that ends a word and stands right before a flow indicator. Wherever that is, it is content.
pub(super) fn hide(text: &str) -> Cow<'_, str> {
    let is_content = |at: &usize| match text.as_bytes().split_at(*at) {
        (before, [_, b',' | b'?' | b'[' | b']' | b'{' | b'}', ..]) => {
            before.iter().rfind(|&&byte| byte != b' ').is_some_and(|last| !b"\t\r\n\"',:[]{}".contains(last))
        }
        _ => false,
    };
    let mut colons = text.match_indices(':').map(|(at, _)| at).filter(is_content).peekable();
    if colons.peek().is_none() || text.contains(STAND_IN) {
        return text.into();
    }
    let mut hidden = String::with_capacity(text.len() + 64);
    let mut copied = 0;
    for at in colons {
        hidden.extend([text.get(copied..at).unwrap_or_default(), STAND_IN]);
        copied = at + 1;
    }
    (hidden + text.get(copied..).unwrap_or_default()).into()
}

pub(super) fn restore(text: &mut String) {
    if text.contains(STAND_IN) {
        *text = text.replace(STAND_IN, ":");
    }
}
