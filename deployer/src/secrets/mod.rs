//! The secret values of a run, and their removal from any text that leaves it.
//!
//! Servers and templates quote a value in many encodings, and in several at once. Keeping each form of each value would
//! cost many times the memory of an app's Secrets, so only the values are kept, and the text is decoded to look for them.

mod decode;
mod index;
mod names;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock, RwLockWriteGuard};

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use serde_json::Value;

use crate::object::Fields;
use index::Index;
use names::Names;

const MASK: &str = "***";
/// Enough for a quoted message that quotes the base64 of a JSON file.
const ENCODING_LAYERS: usize = 3;

/// The values that must not appear in a log, error, event, diff or report. Clones share one set.
#[derive(Clone, Default)]
pub struct Secrets(Arc<RwLock<Known>>);

#[derive(Default)]
struct Known {
    parameters: Index,
    /// Beside its passwords a Secret holds such things as the app's name, so these count only unless they are public.
    in_objects: Index,
    public: Names,
}

impl Secrets {
    /// Marks a value as secret, with each of its lines and, if it is base64, what it stands for.
    pub fn add(&self, value: &str) {
        insert_decoded(&mut self.known().parameters, value);
    }

    /// Marks the values of a Secret's `data` and `stringData` as secret, and the name of any object as public.
    pub fn add_object(&self, object: &Value) {
        let mut known = self.known();
        ["/metadata/name", "/metadata/namespace"].iter().for_each(|name| known.public.insert(object.text(name)));
        if object.text("/kind") != "Secret" {
            return;
        }
        let mut pending = vec![&object["data"], &object["stringData"]];
        // A value of the wrong type counts too: it is what a server's error quotes.
        while let Some(value) = pending.pop() {
            match value {
                Value::Null | Value::Bool(_) => {}
                Value::String(text) => insert_decoded(&mut known.in_objects, text),
                Value::Array(items) => pending.extend(items),
                Value::Object(entries) => pending.extend(entries.values()),
                Value::Number(number) => insert_decoded(&mut known.in_objects, &number.to_string()),
            }
        }
    }

    /// Notes a name that anyone in the cluster can see. A Secret's value that is part of it is not masked.
    pub fn add_public_name(&self, name: &str) {
        self.known().public.insert(name);
    }

    fn known(&self) -> RwLockWriteGuard<'_, Known> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// `text` with each secret replaced, whether plain, escaped, folded, percent-encoded or inside base64.
    /// A value of under six bytes is replaced only where it stands as a word.
    pub fn mask(&self, text: &str) -> String {
        self.masked(text, true)
    }

    /// The same for advice of our own, which quotes no object's content. A line such as `rules:` in some Secret must
    /// not spoil the rules that we give to paste.
    pub fn mask_parameters(&self, text: &str) -> String {
        self.masked(text, false)
    }

    fn masked(&self, text: &str, objects_too: bool) -> String {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner);
        if known.parameters.is_empty() && known.in_objects.is_empty() {
            return text.to_owned();
        }
        let search = |text: &[u8], short_too| {
            let mut found = if objects_too { known.in_objects.find(text, short_too) } else { Vec::new() };
            found.retain(|range| !known.public.show(text.get(range.clone()).unwrap_or_default()));
            found.extend(known.parameters.find(text, short_too));
            found
        };
        let mut found = find(&search, text.as_bytes(), ENCODING_LAYERS, true);
        found.sort_unstable_by_key(|range| range.start);
        let mut masked = String::with_capacity(text.len());
        let mut done = 0;
        for range in found {
            let (start, end) = (text.floor_char_boundary(range.start), text.ceil_char_boundary(range.end));
            if start > done || masked.is_empty() {
                masked.push_str(text.get(done..start).unwrap_or_default());
                masked.push_str(MASK);
            }
            done = done.max(end);
        }
        masked + text.get(done..).unwrap_or_default()
    }
}

fn insert_decoded(index: &mut Index, value: &str) {
    let decoded = BASE64_STANDARD.decode(value.trim()).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    // Long base64 is found by what it stands for, so a large Secret is not kept twice.
    let is_implied = decoded.as_ref().is_some_and(|decoded| decoded.trim().len() >= 64);
    (!is_implied).then_some(value).into_iter().chain(decoded.as_deref()).for_each(|text| insert(index, text));
}

fn insert(index: &mut Index, value: &str) {
    if value.trim().is_empty() {
        return;
    }
    // A line of punctuation alone, such as a closing brace, tells nothing.
    let lines = value.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric));
    for text in lines.chain([value]) {
        index.insert(text);
        if text.contains('\'') {
            index.insert(&text.replace('\'', "''"));
        }
        if text.len() < index::LONG {
            index.insert(&BASE64_STANDARD.encode(text));
            index.insert(&BASE64_STANDARD_NO_PAD.encode(text));
        }
    }
}

/// Where secrets are in `text`, under at most `layers` encodings.
fn find(
    search: &impl Fn(&[u8], bool) -> Vec<Range<usize>>,
    text: &[u8],
    layers: usize,
    short_too: bool,
) -> Vec<Range<usize>> {
    let mut found = search(text, short_too);
    let Some(layers) = layers.checked_sub(1) else { return found };
    for view in decode::unescaped(text) {
        found.extend(find(search, &view.bytes, layers, short_too).into_iter().map(|range| view.origin(range)));
    }
    // Any word decodes as base64 to some bytes, and those would hold a short value by chance.
    for run in decode::base64_runs(text) {
        found.extend(find(search, &run.bytes, layers, false).into_iter().map(|range| run.origin(range)));
    }
    found
}
