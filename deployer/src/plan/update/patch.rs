//! Create and patch, for a server without server-side apply and for an object that it refuses.
//!
//! To remove what a template has dropped, the object records which fields were sent: a tree of their names, with a
//! digest for each list. It holds no values, so no secrets. Lists are replaced whole, which keeps duplicates in order.

use serde_json::{Map, Value, json};

use super::within;
use crate::object::{Body, Fields};
use crate::plan::{keys, wire};

/// A `v1beta1` CRD's schema can have more field names than an annotation holds. Nobody else adds to it, so the record
/// leaves them out, and all that the live schema has counts as ours.
const OLD_CRD_SCHEMA: [&str; 3] = ["spec", "validation", "openAPIV3Schema"];

/// Whether an earlier run took this path. The object then stays on it, since only this record knows its fields.
pub fn is_used_by(live: &Value) -> bool {
    live.annotation(keys::FIELDS).is_some()
}

/// `wanted` with the record of its fields.
pub fn recorded(wanted: &Value) -> Value {
    let (mut body, mut fields) = (wanted.clone(), shape(wanted));
    if fields.remove(&OLD_CRD_SCHEMA).is_some() {
        fields.set(&OLD_CRD_SCHEMA, 0);
    }
    body.set(&["metadata", "annotations", keys::FIELDS], fields.to_string());
    body
}

/// The JSON merge patch that turns `live` into `wanted` and leaves the fields of others alone.
pub fn between(live: &Value, wanted: &Value, manager: &str) -> Value {
    let mut wanted = recorded(wanted);
    keep_node_ports(&mut wanted, live);
    keep_foreign_owners(&mut wanted, live);
    let mut last = last_sent(live, manager);
    if last.remove(&OLD_CRD_SCHEMA).is_some() {
        last.set(&OLD_CRD_SCHEMA, shape(OLD_CRD_SCHEMA.iter().fold(live, |value, key| &value[key])));
    }
    if let Some(strategy) = super::abandoned_rolling_update(&wanted, live) {
        last.set(&["spec", strategy, "rollingUpdate"], 0);
    }
    // Admission adds to a Pod's lists and respells them, and they cannot be replaced.
    let lists_are_fixed = wanted["kind"] == "Pod";
    let mut patch = difference(&last, &wanted, live, lists_are_fixed).unwrap_or_else(|| json!({}));
    if live.annotation(keys::LAST_APPLIED).is_some() {
        patch.set(&["metadata", "annotations", keys::LAST_APPLIED], Value::Null);
    }
    patch
}

fn shape(value: &Value) -> Value {
    match value {
        Value::Object(map) => map.iter().map(|(key, value)| (key.clone(), shape(value))).collect(),
        Value::Array(_) => wire::digest(&Body::new(value).bytes()).chars().take(12).collect::<String>().into(),
        _ => 0.into(),
    }
}

/// From our record, else from kubectl's, else from what server-side apply noted for us.
fn last_sent(live: &Value, manager: &str) -> Value {
    let parsed = |key| serde_json::from_str::<Value>(live.annotation(key)?).ok();
    let kubectl = || {
        let mut sent = shape(&parsed(keys::LAST_APPLIED)?);
        for (key, _) in sent.remove(&["stringData"]).as_ref().and_then(Value::as_object).into_iter().flatten() {
            sent.set(&["data", key], 0);
        }
        Some(sent)
    };
    let applied = || {
        let entry = live.list("/metadata/managedFields").iter().find(|entry| entry["manager"] == manager)?;
        Some(shape_of_managed(&entry["fieldsV1"]))
    };
    let mut sent = parsed(keys::FIELDS).or_else(kubectl).or_else(applied).unwrap_or_default();
    for identity in ["namespace", "creationTimestamp", "resourceVersion", "uid"] {
        sent.remove(&["metadata", identity]);
    }
    // An Application's phase is written apart, and must not count as dropped.
    sent.remove(&["spec", "assemblyPhase"]);
    sent
}

fn shape_of_managed(fields: &Value) -> Value {
    let named =
        fields.as_object().into_iter().flatten().filter_map(|(key, inner)| Some((key.strip_prefix("f:")?, inner)));
    let named: Map<String, Value> = named.map(|(key, inner)| (key.to_owned(), shape_of_managed(inner))).collect();
    if named.is_empty() { 0.into() } else { named.into() }
}

fn difference(last: &Value, wanted: &Value, live: &Value, lists_are_fixed: bool) -> Option<Value> {
    let (Value::Object(fields), Value::Object(present)) = (wanted, live) else {
        let same = match wanted {
            Value::Array(_) => *last == shape(wanted) && (lists_are_fixed || still_holds(wanted, live)),
            _ => within(wanted, live),
        };
        return (!same).then(|| wanted.clone());
    };
    let changed = fields
        .iter()
        .filter_map(|(key, value)| Some((key.clone(), difference(&last[key], value, &live[key], lists_are_fixed)?)));
    let dropped = last.as_object().into_iter().flatten();
    let dropped =
        dropped.filter(|(key, _)| !fields.contains_key(*key) && present.contains_key(*key) && *key != "status");
    let patch: Map<String, Value> =
        changed.chain(dropped.map(|(key, last)| (key.clone(), removal(key, last)))).collect();
    (!patch.is_empty()).then(|| patch.into())
}

/// Whether `live` has all of `wanted` in its order, whatever others have put between.
fn still_holds(wanted: &Value, live: &Value) -> bool {
    match (wanted, live) {
        (Value::Object(wanted), Value::Object(_)) => wanted.iter().all(|(key, value)| still_holds(value, &live[key])),
        (Value::Array(wanted), Value::Array(live)) => {
            let mut rest = live.iter();
            wanted.iter().all(|wanted| rest.any(|live| still_holds(wanted, live)))
        }
        _ => within(wanted, live),
    }
}

/// Others add to labels and annotations, so only our entries go.
fn removal(key: &str, last: &Value) -> Value {
    match last {
        Value::Object(entries) if matches!(key, "labels" | "annotations") => {
            entries.keys().map(|entry| (entry.clone(), Value::Null)).collect()
        }
        _ => Value::Null,
    }
}

/// Replacing a Service's ports would give each a new node port on an old server.
fn keep_node_ports(wanted: &mut Value, live: &Value) {
    if wanted["kind"] != "Service" || !matches!(wanted.text("/spec/type"), "NodePort" | "LoadBalancer") {
        return;
    }
    for port in wanted.pointer_mut("/spec/ports").and_then(Value::as_array_mut).into_iter().flatten() {
        let same =
            live.list("/spec/ports").iter().find(|old| old["port"] == port["port"] && old["name"] == port["name"]);
        if let (None, Some(node_port)) = (port.get("nodePort"), same.and_then(|old| old.get("nodePort"))) {
            port.set(&["nodePort"], node_port.clone());
        }
    }
}

fn keep_foreign_owners(wanted: &mut Value, live: &Value) {
    let ours = wanted.list("/metadata/ownerReferences");
    let foreign = live.list("/metadata/ownerReferences").iter();
    let foreign =
        foreign.filter(|owner| owner["kind"] != "Application" && ours.iter().all(|our| our["uid"] != owner["uid"]));
    let all: Vec<Value> = ours.iter().chain(foreign).cloned().collect();
    if all.len() > ours.len() {
        wanted.set(&["metadata", "ownerReferences"], all);
    }
}

/// What a JSON merge patch makes of `live`.
pub fn applied(live: &Value, patch: &Value) -> Value {
    let Value::Object(changes) = patch else { return patch.clone() };
    let mut fields = live.as_object().cloned().unwrap_or_default();
    for (key, change) in changes {
        match change {
            Value::Null => fields.shift_remove(key),
            change => fields.insert(key.clone(), applied(&live[key], change)),
        };
    }
    fields.into()
}
