//! Becoming the manager of the fields that `kubectl apply` set, so that those a chart has since dropped go away.

use serde_json::{Value, json};

use crate::object::Fields;
use crate::plan::keys;
use crate::plan::wire::MANAGER_PREFIX;

/// The merge patch that hands `manager` the fields that an apply of `wanted` must be able to remove: those of an
/// earlier installer, and defaults that are in the way. `None` means that there are none.
pub fn patch(live: &Value, wanted: &Value, manager: &str) -> Option<Value> {
    let by_kubectl = live.annotation(keys::LAST_APPLIED).is_some();
    let is_earlier = |entry: &Value| match entry.text("/manager") {
        _ if entry.get("subresource").is_some() => false,
        "kubectl-client-side-apply" => true,
        // kubectl's name before 1.19, and the server's name for what was there before it tracked fields.
        "kubectl" | "before-first-apply" => by_kubectl && entry["operation"] == "Update",
        other => other != manager && other.starts_with(MANAGER_PREFIX),
    };
    let entries = live.list("/metadata/managedFields");
    let abandoned = super::abandoned_rolling_update(wanted, live);
    if abandoned.is_none() && !entries.iter().any(is_earlier) {
        return None;
    }
    let is_ours = |entry: &Value| entry["manager"] == manager && entry["operation"] == "Apply";
    let (taken, mut kept): (Vec<Value>, Vec<Value>) =
        entries.iter().cloned().partition(|entry| is_earlier(entry) || is_ours(entry));

    let mut ours = taken.iter().find(|entry| is_ours(entry)).or(taken.first())?.clone();
    let mut fields = json!({});
    // Field paths differ between API versions, so sets of two versions cannot be joined.
    taken
        .iter()
        .filter(|entry| entry["apiVersion"] == ours["apiVersion"])
        .for_each(|entry| join(&mut fields, &entry["fieldsV1"]));
    if let Some(strategy) = abandoned {
        join(&mut fields, &json!({"f:spec": {format!("f:{strategy}"): {"f:rollingUpdate": {}}}}));
    }
    // On the Application these are written apart, and must not count as dropped.
    for key in [keys::INVENTORY, keys::FAILURE] {
        fields.remove(&["f:metadata", "f:annotations", &format!("f:{key}")]);
    }
    ours.set(&["manager"], manager);
    ours.set(&["operation"], "Apply");
    ours.set(&["fieldsV1"], fields);
    kept.push(ours);
    Some(json!({"metadata": {"resourceVersion": live["metadata"]["resourceVersion"], "managedFields": kept}}))
}

fn join(fields: &mut Value, more: &Value) {
    let (Some(fields), Some(more)) = (fields.as_object_mut(), more.as_object()) else { return };
    for (key, inner) in more {
        join(fields.entry(key).or_insert_with(|| json!({})), inner);
    }
}
