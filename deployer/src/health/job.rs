//! A Job is ready when it is complete.

use serde_json::Value;

use super::condition::Condition;
use super::{Health, count};

pub(super) fn assess(job: &Value) -> Health {
    match completion(job) {
        // Someone else decides when a suspended Job runs.
        Health::Waiting(_) if job["spec"]["suspend"] == true => Health::Ready,
        health => health,
    }
}

pub(super) fn completion(job: &Value) -> Health {
    // `FailureTarget` is final too, and comes before the last pods have stopped.
    if let Some(failure) = Condition::holding(job, "Failed").or_else(|| Condition::holding(job, "FailureTarget")) {
        return Health::Failed(failure.explain("it failed"));
    }
    match (count(job, "failed"), count(job, "active")) {
        _ if Condition::holding(job, "Complete").is_some() => Health::Ready,
        _ if job["spec"]["suspend"] == true => Health::Waiting("it is suspended".into()),
        (0, 0) if count(job, "succeeded") == 0 => Health::Waiting("it has no pod yet".into()),
        (0, _) => Health::Waiting("it is running".into()),
        (failed, _) => Health::Troubled(format!("{failed} of its pods failed")),
    }
}
