//! The names of an app's objects. Masking a value that is part of one would hide nothing, and shred every message.

use std::collections::HashSet;

#[derive(Default)]
pub struct Names {
    each: HashSet<Box<str>>,
    /// All of them, each ended by a `/`, which no name has.
    joined: String,
}

impl Names {
    /// A name that no server would take is never seen by anyone, and may be a secret in the wrong place.
    pub fn insert(&mut self, name: &str) {
        let allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-.".contains(&byte);
        if name.len() <= 253 && name.bytes().all(allowed) && self.each.insert(name.into()) {
            self.joined.extend([name, "/"]);
        }
    }

    /// Whether the value is part of a name, or a truth value.
    pub fn show(&self, value: &[u8]) -> bool {
        str::from_utf8(value).is_ok_and(|value| {
            matches!(value, "true" | "false")
                || self.each.contains(value)
                || !value.contains('/') && self.joined.contains(value)
        })
    }
}
