//! CustomResourceDefinitions. `v1beta1` may say things once for all versions; `v1` says them for each, and needs a
//! structural schema.

use serde_json::{Value, json};

use super::webhook::require_beta_reviews;
use super::{Change, each, fill, is_blank, rename, structural, take};
use crate::object::Fields;
use crate::problem::Problem;

/// What `v1beta1` may have in `spec`, with its name in an entry of `spec.versions`.
const SHARED: [(&str, &str); 3] = [
    ("validation", "schema"),
    ("subresources", "subresources"),
    ("additionalPrinterColumns", "additionalPrinterColumns"),
];
const CONVERSION_WEBHOOK: [(&[&str], &[&str]); 2] = [
    (&["webhookClientConfig"], &["webhook", "clientConfig"]),
    (&["conversionReviewVersions"], &["webhook", "conversionReviewVersions"]),
];
/// `v1` requires it in the groups that belong to Kubernetes.
const APPROVAL: &str = "api-approved.kubernetes.io";

pub(super) fn up(object: &mut Value, change: &mut Change<'_>) -> Result<(), Problem> {
    let group = format!(".{}", object.text("/spec/group"));
    if (group.ends_with(".k8s.io") || group.ends_with(".kubernetes.io"))
        && fill(object, &["metadata", "annotations", APPROVAL], "unapproved, converted from v1beta1")
    {
        change.note(format!("the annotation {APPROVAL} is added, which its group requires"));
    }
    let Some(spec) = object.get_mut("spec") else { return Ok(()) };
    change.keep_default(spec, &["scope"], "Namespaced");
    if let Some(name) = take(spec, &["version"])
        && is_blank(&spec["versions"])
    {
        spec.set(&["versions"], json!([{"name": name, "served": true, "storage": true}]));
    }
    for (shared, own) in SHARED {
        if let Some(value) = take(spec, &[shared]) {
            for version in each(spec, "/versions").filter(|version| is_blank(&version[own])) {
                version.set(&[own], value.clone());
            }
        }
    }
    let keeps_unknown_fields = take(spec, &["preserveUnknownFields"]).is_none_or(|keeps| keeps != false);
    for version in each(spec, "/versions") {
        rename_in_columns(version, "JSONPath", "jsonPath");
        if keeps_unknown_fields {
            let mut schema = take(version, &["schema", "openAPIV3Schema"]).unwrap_or_else(|| json!({}));
            change.note("the schema is now structural, and still keeps unknown fields");
            let left_out = structural::from_free_form(&mut schema);
            note_left_out(left_out, change);
            version.set(&["schema", "openAPIV3Schema"], schema);
        }
    }
    if let Some(conversion) = spec.get_mut("conversion") {
        for (old, new) in CONVERSION_WEBHOOK {
            rename(conversion, old, new);
        }
        if conversion["strategy"] == "Webhook" {
            change.keep_default(conversion, &["webhook", "conversionReviewVersions"], json!(["v1beta1"]));
        }
    }
    Ok(())
}

pub(super) fn down(object: &mut Value, change: &mut Change<'_>) -> Result<(), Problem> {
    let Some(spec) = object.get_mut("spec") else { return Ok(()) };
    change.keep_default(spec, &["preserveUnknownFields"], false);
    for (index, version) in each(spec, "/versions").enumerate() {
        rename_in_columns(version, "jsonPath", "JSONPath");
        if !change.server.at_least(16) {
            version_for_1_15(version, index, change)?;
        }
    }
    // `v1beta1` refuses what all versions have in common unless it is said once.
    for (shared, own) in SHARED {
        if let Some((first, others)) = spec.list("/versions").split_first()
            && others.iter().all(|other| other[own] == first[own])
            && let Some(common) = each(spec, "/versions").filter_map(|version| take(version, &[own])).last()
        {
            spec.set(&[shared], common);
        }
    }
    if let Some(conversion) = spec.get_mut("conversion").filter(|conversion| conversion["strategy"] == "Webhook") {
        let field = "spec.conversion.webhook.conversionReviewVersions".to_owned();
        require_beta_reviews(conversion.list("/webhook/conversionReviewVersions"), field, change)?;
        for (old, new) in CONVERSION_WEBHOOK {
            rename(conversion, new, old);
        }
        conversion.remove(&["webhook"]);
    }
    Ok(())
}

fn version_for_1_15(version: &mut Value, index: usize, change: &mut Change<'_>) -> Result<(), Problem> {
    // These only make the server warn its clients.
    version.remove(&["deprecated"]);
    version.remove(&["deprecationWarning"]);
    let Some(schema) = version.pointer_mut("/schema/openAPIV3Schema") else { return Ok(()) };
    match structural::for_1_15(schema) {
        Ok(left_out) => note_left_out(left_out, change),
        Err(structural::HasDefault(place)) => {
            let reason = format!("a schema cannot give `{place}` its default");
            let fix = "remove the schema's defaults, or upgrade the cluster to Kubernetes 1.16 or later";
            return Err(change.refuse(format!("spec.versions[{index}].schema"), &reason, fix));
        }
    }
    Ok(())
}

fn rename_in_columns(version: &mut Value, from: &str, to: &str) {
    each(version, "/additionalPrinterColumns").for_each(|column| rename(column, &[from], &[to]));
}

fn note_left_out(rules: Vec<String>, change: &mut Change<'_>) {
    const SHOWN: usize = 5;
    if !rules.is_empty() {
        let shown = rules.get(..SHOWN).unwrap_or(&rules).join(", ");
        let more = rules.len().saturating_sub(SHOWN);
        let more = if more > 0 { format!(" and {more} more") } else { String::new() };
        change.note(format!("{} cannot express these checks, so they are left out: {shown}{more}", change.to));
    }
}
