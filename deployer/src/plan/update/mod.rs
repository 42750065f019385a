//! Bringing an object that exists in line with its template.

pub mod patch;
pub mod replicas;
pub mod takeover;
#[cfg(test)]
mod tests;

use serde_json::Value;

use super::keys;
use crate::object::Fields;

/// Whether applying `wanted` would surely change nothing: it is what we sent last, and nobody has changed it since.
/// A value that the server respells (`0.5` as `500m`) makes this false, and then a dry run decides.
pub fn is_current(wanted: &Value, live: &Value) -> bool {
    wanted.annotation(keys::DIGEST) == live.annotation(keys::DIGEST)
        && within(&wanted["metadata"], &live["metadata"])
        && content_within(wanted, live)
}

/// Whether `live` has all that `wanted` says outside its metadata and status.
pub fn content_within(wanted: &Value, live: &Value) -> bool {
    content(wanted).all(|(key, value)| within(value, &live[key]))
}

/// Whether two states of one object agree outside their metadata and status.
pub fn same_content(one: &Value, other: &Value) -> bool {
    content(one).chain(content(other)).all(|(key, _)| one[key] == other[key])
}

/// Whether a write that gave `after` changed nothing of `before`.
pub fn same_state(before: &Value, after: &Value) -> bool {
    let same = |field: &&str| before["metadata"][field] == after["metadata"][field];
    same_content(before, after) && ["labels", "annotations", "ownerReferences", "finalizers"].iter().all(same)
}

fn content(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten().filter(|(key, _)| !matches!(key.as_str(), "metadata" | "status"))
}

/// Whether `live` is `wanted` with no more than fields added, as the server's defaults add them.
fn within(wanted: &Value, live: &Value) -> bool {
    match (wanted, live) {
        (Value::Object(wanted), Value::Object(_)) => wanted.iter().all(|(key, value)| within(value, &live[key])),
        (Value::Array(wanted), Value::Array(live)) => {
            wanted.len() == live.len() && wanted.iter().zip(live).all(|(wanted, live)| within(wanted, live))
        }
        (Value::Array(wanted), Value::Null) => wanted.is_empty(),
        _ => wanted == live,
    }
}

/// The strategy field of a workload whose template turns away from rolling updates. The server filled in their
/// settings, so nobody's list of fields has them, and it refuses them beside any other strategy.
fn abandoned_rolling_update(wanted: &Value, live: &Value) -> Option<&'static str> {
    ["strategy", "updateStrategy"].into_iter().find(|field| {
        let (wanted, live) = (&wanted["spec"][field], &live["spec"][field]);
        matches!(wanted.text("/type"), "Recreate" | "OnDelete")
            && live["type"] == "RollingUpdate"
            && wanted["rollingUpdate"].is_null()
            && !live["rollingUpdate"].is_null()
    })
}

/// The paths of the fields that were sent with a value and that the server's answer lacks.
pub fn dropped(sent: &Value, answer: &Value) -> Vec<String> {
    let mut paths = Vec::new();
    content(sent).for_each(|(key, value)| find_dropped(value, &answer[key], key, &mut paths));
    paths
}

fn find_dropped(sent: &Value, answer: &Value, path: &str, paths: &mut Vec<String>) {
    match (sent, answer) {
        (Value::Object(sent), Value::Object(_)) => {
            sent.iter().for_each(|(key, value)| find_dropped(value, &answer[key], &format!("{path}.{key}"), paths));
        }
        (Value::Array(sent), Value::Array(answer)) if sent.len() == answer.len() => {
            for (index, (sent, answer)) in sent.iter().zip(answer).enumerate() {
                find_dropped(sent, answer, &format!("{path}[{index}]"), paths);
            }
        }
        (_, Value::Null) if !is_zero(sent) => paths.push(path.to_owned()),
        _ => {}
    }
}

/// The server leaves out what has its type's zero value.
fn is_zero(value: &Value) -> bool {
    match value {
        Value::Object(map) => map.values().all(is_zero),
        Value::Array(list) => list.is_empty(),
        value => value.is_null() || *value == false || *value == 0 || *value == "",
    }
}
