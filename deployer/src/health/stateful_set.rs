//! A StatefulSet is ready when its pods are, and its strategy has updated all that it will.

use serde_json::Value;

use super::{Health, count, stale, too_few, too_many, wanted_replicas};

pub(super) fn assess(set: &Value) -> Health {
    let (wanted, strategy) = (wanted_replicas(set), &set["spec"]["updateStrategy"]);
    let to_update = match strategy["type"].as_str() {
        Some("OnDelete") => 0,
        _ => wanted.saturating_sub(strategy["rollingUpdate"]["partition"].as_i64().unwrap_or(0)),
    };
    // Servers that have no `minReadySeconds` do not count available pods.
    let must_stay_ready = set["spec"]["minReadySeconds"].as_i64().is_some_and(|seconds| seconds > 0);
    stale(set)
        .or_else(|| too_few(count(set, "readyReplicas"), wanted, "ready"))
        .or_else(|| too_few(count(set, "availableReplicas"), wanted, "available").filter(|_| must_stay_ready))
        .or_else(|| too_few(count(set, "updatedReplicas"), to_update, "up to date"))
        .or_else(|| too_many(set))
        .unwrap_or(Health::Ready)
}
