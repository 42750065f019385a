//! A Deployment is ready when all its pods are new and available.

use serde_json::Value;

use super::condition::Condition;
use super::{Health, count, replica_set, stale, too_few, too_many, wanted_replicas};

pub(super) fn assess(deployment: &Value) -> Health {
    // A paused rollout stays as it is, however long anyone waits.
    if deployment["spec"]["paused"] == true {
        return Health::Ready;
    }
    if let Some(stale) = stale(deployment) {
        return stale;
    }
    let wanted = wanted_replicas(deployment);
    let waiting = too_few(count(deployment, "updatedReplicas"), wanted, "up to date")
        .or_else(|| too_many(deployment))
        .or_else(|| too_few(count(deployment, "availableReplicas"), wanted, "available"));
    let Some(waiting) = waiting else { return Health::Ready };
    // The controller goes on trying after its deadline.
    let stalled = Condition::denied(deployment, "Progressing");
    replica_set::pods_refused(deployment)
        .or_else(|| stalled.map(|stalled| Health::Troubled(stalled.explain("the rollout has stalled"))))
        .unwrap_or(waiting)
}
