//! Deployments, StatefulSets, DaemonSets and ReplicaSets. Their betas differ from `apps/v1` mostly in defaults.

use serde_json::{Value, json};

use super::{Change, take};
use crate::object::Fields;
use crate::problem::Problem;

/// How `extensions/v1beta1` spells "no limit".
const UNLIMITED: i32 = i32::MAX;

pub(super) fn up(object: &mut Value, change: &mut Change<'_>) -> Result<(), Problem> {
    if change.from == "apps/v1beta2" {
        return Ok(());
    }
    let labels = &object["spec"]["template"]["metadata"]["labels"];
    if object["spec"]["selector"].is_null() && labels.is_object() {
        object.set(&["spec", "selector"], json!({ "matchLabels": labels }));
        change.note("spec.selector is the pod template's labels, as it was by default");
    }
    match object.text("/kind") {
        "Deployment" => deployment(object, change),
        "DaemonSet" | "StatefulSet" => {
            // The server keeps this count itself.
            object.remove(&["spec", "templateGeneration"]);
            change.keep_default(object, &["spec", "updateStrategy", "type"], "OnDelete");
        }
        _ => {}
    }
    Ok(())
}

fn deployment(object: &mut Value, change: &mut Change<'_>) {
    if let Some(rollback) = take(object, &["spec", "rollbackTo"]) {
        let revision = rollback["revision"].as_i64().unwrap_or(0).to_string();
        object.set(&["metadata", "annotations", "deprecated.deployment.rollback.to"], revision);
        change.note("spec.rollbackTo is now the annotation that the Deployment controller reads");
    }
    if change.from == "apps/v1beta1" {
        return change.keep_default(object, &["spec", "revisionHistoryLimit"], 2);
    }
    change.keep_default(object, &["spec", "revisionHistoryLimit"], UNLIMITED);
    change.keep_default(object, &["spec", "progressDeadlineSeconds"], UNLIMITED);
    if object.text("/spec/strategy/type") != "Recreate" {
        change.keep_default(object, &["spec", "strategy", "rollingUpdate", "maxSurge"], 1);
        change.keep_default(object, &["spec", "strategy", "rollingUpdate", "maxUnavailable"], 1);
    }
}
