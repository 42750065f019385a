//! Leaving a replica count to whoever scales it.

use std::collections::HashSet;

use serde_json::Value;

use crate::object::{Fields, Key};
use crate::plan::wire::MANAGER_PREFIX;
use crate::plan::{Object, keys};

/// The kind, namespace and name of each object that one of the app's autoscalers scales.
pub struct Autoscaled(HashSet<[String; 3]>);

impl Autoscaled {
    /// Reads the app's autoscalers.
    pub fn of(objects: &[Object]) -> Self {
        let scalers =
            objects.iter().filter(|object| matches!(&*object.key.kind, "HorizontalPodAutoscaler" | "ScaledObject"));
        let targets = scalers.map(|scaler| {
            let body = scaler.body.value();
            let target = &body["spec"]["scaleTargetRef"];
            [target["kind"].as_str().unwrap_or("Deployment"), &scaler.key.namespace, target.text("/name")]
                .map(str::to_owned)
        });
        Self(targets.collect())
    }

    /// Takes the live count into `wanted` if an autoscaler decides it, or if someone scaled the object and the
    /// template asks for no other count than before. A count that the customer changes through a parameter wins
    /// over one that they once set by hand.
    pub fn leave_count(&self, key: &Key, wanted: &mut Value, live: &Value) {
        let Some(count) = live["spec"]["replicas"].as_u64() else { return };
        let asked = wanted["spec"]["replicas"].as_u64();
        let by_a_controller = scalers(live).any(|entry| !entry.text("/manager").starts_with("kubectl"));
        let autoscaled = self.0.contains(&[key.kind.clone(), key.namespace.clone(), key.name.clone()]);
        let asked_before = asked_before(live);
        let never_ours = asked.is_none() && asked_before.is_none() && !is_ours_to_lose(live);
        if asked != Some(count) && !never_ours && (autoscaled || by_a_controller || asked == asked_before) {
            wanted.set(&["spec", "replicas"], count);
        }
    }
}

/// Leaves the count out of a server-side apply where its scaler holds it, since it may move again before we write.
pub fn omit_if_held(wanted: &mut Value, live: &Value) {
    if scalers(live).next().is_some() && wanted["spec"]["replicas"] == live["spec"]["replicas"] {
        wanted.remove(&["spec", "replicas"]);
    }
}

/// Whether we have sent a count that no scaler has taken over. Leaving it out would then reset it to 1.
fn is_ours_to_lose(live: &Value) -> bool {
    let applied = |entry: &Value| {
        entry.text("/manager").starts_with(MANAGER_PREFIX) && entry["operation"] == "Apply" && has_count(entry)
    };
    let recorded = live.annotation(keys::FIELDS).is_some_and(|fields| fields.contains("\"replicas\""));
    recorded
        || live.annotation(keys::LAST_APPLIED).is_some()
        || live.list("/metadata/managedFields").iter().any(applied)
}

fn has_count(entry: &Value) -> bool {
    entry.pointer("/fieldsV1/f:spec/f:replicas").is_some()
}

fn scalers(live: &Value) -> impl Iterator<Item = &Value> {
    let managers = live.list("/metadata/managedFields").iter();
    managers.filter(|entry| entry["subresource"] == "scale" && has_count(entry))
}

fn asked_before(live: &Value) -> Option<u64> {
    let by_kubectl =
        || serde_json::from_str::<Value>(live.annotation(keys::LAST_APPLIED)?).ok()?["spec"]["replicas"].as_u64();
    live.annotation(keys::REPLICAS).and_then(|count| count.parse().ok()).or_else(by_kubectl)
}
