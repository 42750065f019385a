//! HorizontalPodAutoscalers. `v2beta2` is `v2` by another name; `v2beta1` spells each metric in its own way.

use serde_json::Value;

use super::{Change, each, rename};
use crate::object::Fields;
use crate::problem::Problem;

/// Where `v2beta1` keeps `spec.behavior`: as JSON whose keys start in upper case.
const BEHAVIOR: &str = "autoscaling.alpha.kubernetes.io/behavior";

pub(super) fn up(object: &mut Value, change: &mut Change<'_>) -> Result<(), Problem> {
    match change.from {
        "autoscaling/v2beta2" => return Ok(()),
        "autoscaling/v2beta1" => {}
        _ => return Err(change.refuse("apiVersion", "its fields differ", "write the object for autoscaling/v2")),
    }
    for metric in each(object, "/spec/metrics").filter_map(Value::as_object_mut) {
        for (name, source) in metric.iter_mut().filter(|(_, source)| source.is_object()) {
            source_up(name, source);
        }
    }
    if let Some(behavior) = object.annotation(BEHAVIOR).and_then(|text| serde_json::from_str(text).ok()) {
        object.remove(&["metadata", "annotations", BEHAVIOR]);
        object.set(&["spec", "behavior"], lower_keys(behavior));
        change.note(format!("the annotation {BEHAVIOR} is now spec.behavior"));
    }
    Ok(())
}

fn source_up(name: &str, source: &mut Value) {
    if name == "object" {
        rename(source, &["target"], &["describedObject"]);
    }
    let has = |field: &str| !source[field].is_null();
    // With two targets, this is the one that the controller used.
    let target_type = match name {
        "resource" | "containerResource" if has("targetAverageUtilization") => "Utilization",
        "object" if !has("averageValue") => "Value",
        "external" if has("targetValue") => "Value",
        _ => "AverageValue",
    };
    source.set(&["target", "type"], target_type);
    for (old, new) in [
        ("metricName", ["metric", "name"]),
        ("selector", ["metric", "selector"]),
        ("metricSelector", ["metric", "selector"]),
        ("targetValue", ["target", "value"]),
        ("averageValue", ["target", "averageValue"]),
        ("targetAverageValue", ["target", "averageValue"]),
        ("targetAverageUtilization", ["target", "averageUtilization"]),
    ] {
        rename(source, &[old], &new);
    }
}

fn lower_keys(value: Value) -> Value {
    let lower = |key: String| match key.split_at_checked(1) {
        Some((first, rest)) => first.to_lowercase() + rest,
        None => key,
    };
    match value {
        Value::Object(fields) => fields
            .into_iter()
            .filter(|(_, field)| !field.is_null())
            .map(|(key, field)| (lower(key), lower_keys(field)))
            .collect(),
        Value::Array(items) => items.into_iter().map(lower_keys).collect(),
        scalar => scalar,
    }
}

pub(super) fn down(_: &mut Value, change: &mut Change<'_>) -> Result<(), Problem> {
    if change.to == "autoscaling/v2beta2" { Ok(()) } else { Err(change.too_old()) }
}
