//! CertificateSigningRequests. `v1` requires a signer and the usages, each once.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::Change;
use crate::object::Fields;
use crate::problem::Problem;

pub(super) fn up(object: &mut Value, change: &mut Change<'_>) -> Result<(), Problem> {
    if matches!(object.text("/spec/signerName"), "" | "kubernetes.io/legacy-unknown") {
        let fix = "set spec.signerName to the signer that should issue the certificate";
        return Err(change.refuse("spec.signerName", "a request must name its signer", fix));
    }
    change.keep_default(object, &["spec", "usages"], json!(["digital signature", "key encipherment"]));
    if let Some(Value::Array(usages)) = object.pointer_mut("/spec/usages") {
        let mut seen = HashSet::new();
        usages.retain(|usage| seen.insert(usage.clone()));
    }
    Ok(())
}

pub(super) fn down(object: &mut Value, change: &mut Change<'_>) -> Result<(), Problem> {
    // Before there were signers, the cluster's own authority signed everything, as it does for these.
    if !change.server.at_least(18) && object.text("/spec/signerName").starts_with("kubernetes.io/") {
        object.remove(&["spec", "signerName"]);
        change.note("spec.signerName is left out, since the cluster's own authority signs every request");
    }
    Ok(())
}
