//! Webhook configurations. `v1` changed three defaults, and admits only webhooks that are safe in a dry run.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{Change, each, is_blank};
use crate::object::Fields;
use crate::problem::Problem;

/// The minor release from which `matchConditions` work by default.
const MATCH_CONDITIONS: u64 = 28;

pub(super) fn up(object: &mut Value, change: &mut Change<'_>) -> Result<(), Problem> {
    let mut names = HashSet::new();
    for (index, webhook) in each(object, "/webhooks").enumerate() {
        change.keep_default(webhook, &["failurePolicy"], "Ignore");
        change.keep_default(webhook, &["matchPolicy"], "Exact");
        change.keep_default(webhook, &["timeoutSeconds"], 30);
        if is_blank(&webhook["admissionReviewVersions"]) {
            webhook.remove(&["admissionReviewVersions"]);
            change.keep_default(webhook, &["admissionReviewVersions"], json!(["v1beta1"]));
        }
        match webhook.text("/sideEffects") {
            "" | "Unknown" => keep_from_dry_runs(webhook, change),
            "Some" => {
                let reason = "a webhook must have no side effects in a dry run";
                let fix = "make the webhook honour a request's `dryRun`, and declare `sideEffects: NoneOnDryRun`";
                return Err(change.refuse(format!("webhooks[{index}].sideEffects"), reason, fix));
            }
            _ => {}
        }
        if let Some(name) = webhook["name"].as_str().map(str::to_owned)
            && !names.insert(name.clone())
        {
            webhook.set(&["name"], format!("{index}.{name}"));
            change.note("a webhook that repeats another's name has its position put before it");
        }
    }
    Ok(())
}

/// A webhook of unknown side effects was never called in a dry run. Where the server can, that still holds.
fn keep_from_dry_runs(webhook: &mut Value, change: &mut Change<'_>) {
    webhook.set(&["sideEffects"], "NoneOnDryRun");
    if change.server.at_least(MATCH_CONDITIONS) {
        let condition = json!({"name": "not-a-dry-run", "expression": "!has(request.dryRun) || !request.dryRun"});
        let conditions: Value = webhook.list("/matchConditions").iter().cloned().chain([condition]).collect();
        webhook.set(&["matchConditions"], conditions);
        change.note("sideEffects was unknown: it is now NoneOnDryRun, and dry runs skip the webhook");
    } else {
        change.note("sideEffects was unknown: it is now NoneOnDryRun, so the webhook must honour a request's dryRun");
    }
}

pub(super) fn down(object: &mut Value, change: &mut Change<'_>) -> Result<(), Problem> {
    for (index, webhook) in each(object, "/webhooks").enumerate() {
        change.keep_default(webhook, &["failurePolicy"], "Fail");
        change.keep_default(webhook, &["matchPolicy"], "Equivalent");
        change.keep_default(webhook, &["timeoutSeconds"], 10);
        let field = format!("webhooks[{index}].admissionReviewVersions");
        require_beta_reviews(webhook.list("/admissionReviewVersions"), field, change)?;
    }
    Ok(())
}

/// A server that lacks the `v1` of a webhook's registration also lacks the `v1` of the requests that it sends.
pub(super) fn require_beta_reviews(versions: &[Value], field: String, change: &Change<'_>) -> Result<(), Problem> {
    if change.server.at_least(16) || versions.iter().any(|version| version == "v1beta1") {
        return Ok(());
    }
    let fix = "list v1beta1 here if the webhook understands it, or upgrade the cluster to Kubernetes 1.16 or later";
    Err(change.refuse(field, "a webhook gets v1beta1 requests, which this one does not accept", fix))
}
