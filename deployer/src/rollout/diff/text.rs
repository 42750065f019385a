//! Two states of an object as a unified diff that shows no secret, neither the new one nor the one before.

use std::collections::HashSet;

use serde_json::Value;

use crate::object::{Fields, Key};
use crate::plan::keys;
use crate::secrets::Secrets;

pub(super) fn unified(key: &Key, mut before: Value, mut after: Value, secrets: &Secrets) -> String {
    for object in [&mut before, &mut after] {
        tidy(object, key);
    }
    for field in ["data", "stringData"].iter().filter(|_| key.is("", "Secret")) {
        let (mut none, mut neither) = (Value::Null, Value::Null);
        hide(before.get_mut(field).unwrap_or(&mut none), after.get_mut(field).unwrap_or(&mut neither), &|_| true);
    }
    hide(&mut before, &mut after, &|text| secrets.mask(text) != text);
    let [before, after] =
        [before, after].map(|object| if object.is_null() { String::new() } else { helm::yaml::to_string(&object) });
    let diff = similar::TextDiff::from_lines(&before, &after);
    // A secret can also be a key, a number or part of the name.
    secrets.mask(&diff.unified_diff().header(&format!("{key} (live)"), &format!("{key} (planned)")).to_string())
}

/// Leaves out what the server or we keep for ourselves. kubectl's record would show a Secret's values.
fn tidy(object: &mut Value, key: &Key) {
    object.remove(&["status"]);
    for field in ["managedFields", "resourceVersion", "generation", "uid", "creationTimestamp", "selfLink"] {
        object.remove(&["metadata", field]);
    }
    if let Some(annotations) = object.pointer_mut("/metadata/annotations").and_then(Value::as_object_mut) {
        annotations.retain(|key, _| !key.starts_with(keys::PREFIX) && key != keys::LAST_APPLIED);
        if annotations.is_empty() {
            object.remove(&["metadata", "annotations"]);
        }
    }
    if key.is_application() {
        object.remove(&["spec", "assemblyPhase"]);
    }
    object.sort_all_objects();
}

/// Hides a string on both sides if it holds a secret on either: what stood in its place before is an earlier secret.
fn hide(before: &mut Value, after: &mut Value, is_secret: &impl Fn(&str) -> bool) {
    let alone = |value: &mut Value| hide(value, &mut Value::Null, is_secret);
    match (before, after) {
        (Value::Object(before), Value::Object(after)) => {
            after.iter_mut().filter(|(key, _)| !before.contains_key(*key)).for_each(|(_, value)| alone(value));
            for (key, value) in before {
                hide(value, after.get_mut(key).unwrap_or(&mut Value::Null), is_secret);
            }
        }
        (Value::Array(before), Value::Array(after)) if before.iter().chain(&*after).all(Value::is_string) => {
            hide_words(before, after, is_secret);
        }
        (Value::Array(before), Value::Array(after)) => {
            // Named entries, such as a container's variables, keep their meaning when they move.
            let mut unpaired: Vec<Option<&mut Value>> = after.iter_mut().map(Some).collect();
            for value in before {
                let partner = unpaired
                    .iter_mut()
                    .find(|other| other.as_ref().is_some_and(|other| other["name"] == value["name"]));
                hide(value, partner.and_then(Option::take).unwrap_or(&mut Value::Null), is_secret);
            }
            unpaired.into_iter().flatten().for_each(alone);
        }
        (Value::String(before), Value::String(after)) => {
            if is_secret(before) || is_secret(after) {
                let masks = if before == after { ["***", "***"] } else { ["*** (before)", "*** (after)"] };
                [*before, *after] = masks.map(str::to_owned);
            }
        }
        (before, after) => {
            for value in [before, after] {
                match value {
                    Value::Object(map) => map.values_mut().for_each(alone),
                    Value::Array(list) => list.iter_mut().for_each(alone),
                    Value::String(text) if is_secret(text) => "***".clone_into(text),
                    _ => {}
                }
            }
        }
    }
}

/// Arguments have no names and shift, so beside a new secret each one that went away may be the earlier secret.
fn hide_words(before: &mut [Value], after: &mut [Value], is_secret: &impl Fn(&str) -> bool) {
    let words = |list: &[Value]| list.iter().filter_map(Value::as_str).map(str::to_owned).collect::<HashSet<_>>();
    let (old, new) = (words(before), words(after));
    let has_new_secret = new.difference(&old).any(|word| is_secret(word));
    for (list, other, mask, suspect) in
        [(before, new, "*** (before)", has_new_secret), (after, old, "*** (after)", false)]
    {
        for value in list {
            let word = value.as_str().unwrap_or_default();
            match other.contains(word) {
                true if is_secret(word) => *value = "***".into(),
                false if suspect || is_secret(word) => *value = mask.into(),
                _ => {}
            }
        }
    }
}
