//! Manifests with `$name` and `${name}`.

use std::collections::HashMap;

use super::slots::{Slot, Slots};
use crate::package::substitute;
use crate::params::{Parameters, spell};

/// The template with a slot for each parameter that has a value. Its lines stay where they are.
pub fn expand(text: &str, parameters: &Parameters) -> (String, Slots) {
    let mut slots = Slots::new();
    let values = parameters.values().iter();
    let words: HashMap<&str, String> = values
        .map(|(name, value)| (name.as_str(), slots.add(Slot::new(value, spell(value), parameters.is_secret(name)))))
        .collect();
    (substitute(text, |name| words.get(name)), slots)
}
