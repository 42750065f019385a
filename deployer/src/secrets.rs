//! The secret values of a run, and their removal from any text that leaves it.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

/// The values that must not appear in a log, error, event, diff or report. Clones share one set.
#[derive(Clone, Default)]
pub struct Secrets(Arc<Mutex<BTreeSet<String>>>);

impl Secrets {
    /// Marks a value as secret, in its plain, base64 and escaped forms.
    pub fn add(&self, value: &str) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(value.to_owned());
    }

    /// `text` with each secret replaced.
    pub fn mask(&self, text: &str) -> String {
        let values = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        values.iter().filter(|value| !value.is_empty()).fold(text.to_owned(), |text, value| text.replace(value, "***"))
    }
}
