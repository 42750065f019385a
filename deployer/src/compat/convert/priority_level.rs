//! PriorityLevelConfigurations. `v1beta3` renamed the shares, and `v1` lets them be zero.

use serde_json::Value;

use super::{Change, rename};
use crate::object::Fields;
use crate::problem::Problem;

const ASSURED: &[&str] = &["spec", "limited", "assuredConcurrencyShares"];
const NOMINAL: &[&str] = &["spec", "limited", "nominalConcurrencyShares"];
/// Makes zero shares mean zero in `v1beta3`.
const KEEP_ZERO: &str = "flowcontrol.k8s.io/v1beta3-preserve-zero-concurrency-shares";

pub(super) fn up(object: &mut Value, change: &mut Change<'_>) -> Result<(), Problem> {
    rename(object, ASSURED, NOMINAL);
    if object.remove(&["metadata", "annotations", KEEP_ZERO]).is_none() && has_zero_shares(object) {
        object.remove(NOMINAL);
        change.keep_default(object, NOMINAL, 30);
    }
    Ok(())
}

pub(super) fn down(object: &mut Value, change: &mut Change<'_>) -> Result<(), Problem> {
    if has_zero_shares(object) {
        let fix = "give the level some shares, or upgrade the cluster to Kubernetes 1.29 or later";
        return Err(change.refuse(NOMINAL.join("."), "zero shares mean 30", fix));
    }
    // Lending nothing is the default, and all that older servers do.
    if object["spec"]["limited"]["lendablePercent"] == 0 {
        object.remove(&["spec", "limited", "lendablePercent"]);
    }
    if !change.to.ends_with("v1beta3") {
        rename(object, NOMINAL, ASSURED);
    }
    Ok(())
}

fn has_zero_shares(object: &Value) -> bool {
    object["spec"]["limited"]["nominalConcurrencyShares"] == 0
}
