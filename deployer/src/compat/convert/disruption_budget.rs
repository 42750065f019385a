//! PodDisruptionBudgets. An empty selector means no pods in `v1beta1`, and every pod in `v1`.

use serde_json::{Value, json};

use super::{Change, is_blank};
use crate::object::Fields;
use crate::problem::Problem;

/// A label that no pod has. The server's own conversion uses it too, so either version reads back as written.
const NO_POD_HAS: &str = "pdb.kubernetes.io/deprecated-v1beta1-empty-selector-match";

pub(super) fn up(object: &mut Value, change: &mut Change<'_>) -> Result<(), Problem> {
    if spell_out_empty_selector(object, "Exists") {
        change.note("the empty spec.selector is spelt out, so that it still selects no pods");
    }
    Ok(())
}

pub(super) fn down(object: &mut Value, change: &mut Change<'_>) -> Result<(), Problem> {
    if spell_out_empty_selector(object, "DoesNotExist") {
        change.note("the empty spec.selector is spelt out, so that it still selects every pod");
    }
    // What every server did before there was a choice.
    if object["spec"]["unhealthyPodEvictionPolicy"] == "IfHealthyBudget" {
        object.remove(&["spec", "unhealthyPodEvictionPolicy"]);
    }
    Ok(())
}

fn spell_out_empty_selector(object: &mut Value, operator: &str) -> bool {
    let is_empty = object["spec"]["selector"].as_object().is_some_and(|selector| selector.values().all(is_blank));
    if is_empty {
        object.set(&["spec", "selector"], json!({"matchExpressions": [{"key": NO_POD_HAS, "operator": operator}]}));
    }
    is_empty
}
