//! A custom resource is judged by the conditions that most controllers set. One that has none is ready, since many
//! kinds have no controller at all.

use serde_json::Value;

use super::condition::Condition;
use super::{Health, unobserved};

/// The conditions that sum up a resource. The first that it has decides.
const SUMMARIES: [&str; 5] = ["Ready", "Available", "Healthy", "Succeeded", "Established"];
/// Only the kind's controller knows whether these are final, so they count as trouble that may heal.
const FAULTS: [&str; 3] = ["Stalled", "Failed", "Degraded"];

pub(super) fn assess(resource: &Value) -> Health {
    let summary = SUMMARIES.into_iter().find_map(|name| Some((name, Condition::of(resource, name)?)));
    let observed = resource["status"]["observedGeneration"].as_i64();
    let observed = observed.or_else(|| summary?.1.0["observedGeneration"].as_i64());
    if let Some(stale) = observed.and_then(|observed| unobserved(resource, observed)) {
        return stale;
    }
    let says = |name: &str| Some(Condition::holding(resource, name)?.explain(&format!("it is {name}")));
    match (summary, FAULTS.into_iter().find_map(says)) {
        (Some((_, summary)), _) if summary.holds() => Health::Ready,
        (_, Some(fault)) => Health::Troubled(fault),
        (Some((name, summary)), None) => Health::Waiting(summary.explain(&format!("it is not {name}"))),
        (None, None) => says("Reconciling").map_or(Health::Ready, Health::Waiting),
    }
}
