//! A ReplicaSet or ReplicationController is ready when it has just its pods, all available.

use serde_json::Value;

use super::condition::Condition;
use super::{Health, count, stale, too_few, too_many, wanted_replicas};

pub(super) fn assess(set: &Value) -> Health {
    stale(set)
        .or_else(|| pods_refused(set))
        .or_else(|| too_few(count(set, "availableReplicas"), wanted_replicas(set), "available"))
        .or_else(|| too_many(set))
        .unwrap_or(Health::Ready)
}

/// A quota, a policy or a missing account stops its pods from being made.
pub(super) fn pods_refused(workload: &Value) -> Option<Health> {
    Condition::holding(workload, "ReplicaFailure")
        .map(|failure| Health::Troubled(failure.explain("its pods are refused")))
}
