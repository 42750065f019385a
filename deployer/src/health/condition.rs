//! The entries of `status.conditions`.

use serde_json::Value;

use crate::object::Fields;

/// One condition of an object.
#[derive(Clone, Copy)]
pub(super) struct Condition<'a>(pub &'a Value);

impl<'a> Condition<'a> {
    /// The condition of this type. Some controllers append as they go, so the last one counts.
    pub(super) fn of(object: &'a Value, name: &str) -> Option<Self> {
        object.list("/status/conditions").iter().rfind(|condition| condition["type"] == name).map(Self)
    }

    pub(super) fn holding(object: &'a Value, name: &str) -> Option<Self> {
        Self::of(object, name).filter(|condition| condition.holds())
    }

    pub(super) fn denied(object: &'a Value, name: &str) -> Option<Self> {
        Self::of(object, name).filter(|condition| condition.0["status"] == "False")
    }

    pub(super) fn holds(self) -> bool {
        self.0["status"] == "True" || self.0["status"] == true
    }

    pub(super) fn explain(self, summary: &str) -> String {
        explain(summary, self.0)
    }
}

/// Adds to `summary` the `reason` and `message` that a condition or a state gives.
pub(super) fn explain(summary: &str, state: &Value) -> String {
    let parts = [summary, state.text("/reason"), state.text("/message").trim().trim_end_matches('.')];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
}
