//! A DaemonSet is ready when each node that should have its pod has an available one.

use serde_json::Value;

use super::{Health, count, stale, too_few};
use crate::object::Fields;

pub(super) fn assess(set: &Value) -> Health {
    let wanted = count(set, "desiredNumberScheduled");
    let to_update = if set.text("/spec/updateStrategy/type") == "OnDelete" { 0 } else { wanted };
    stale(set)
        .or_else(|| too_few(count(set, "updatedNumberScheduled"), to_update, "up to date"))
        .or_else(|| too_few(count(set, "numberAvailable"), wanted, "available"))
        .unwrap_or(Health::Ready)
}
