//! EndpointSlices. `v1` has a node and a zone where `v1beta1` has a map of topology labels.

use serde_json::Value;

use super::{Change, each, fill, is_blank, rename, take};
use crate::object::Fields;
use crate::problem::Problem;

const NODE: &[&str] = &["topology", "kubernetes.io/hostname"];
const ZONE: &[&str] = &["topology", "topology.kubernetes.io/zone"];

pub(super) fn up(object: &mut Value, change: &mut Change<'_>) -> Result<(), Problem> {
    for (index, endpoint) in each(object, "/endpoints").enumerate() {
        rename(endpoint, ZONE, &["zone"]);
        if let Some(node) = take(endpoint, NODE) {
            fill(endpoint, &["nodeName"], node);
        }
        if endpoint.remove(&["topology"]).is_some_and(|rest| !is_blank(&rest)) {
            let reason = "an endpoint has only a node and a zone";
            return Err(change.refuse(format!("endpoints[{index}].topology"), reason, "remove the other labels"));
        }
    }
    Ok(())
}

pub(super) fn down(object: &mut Value, _: &mut Change<'_>) -> Result<(), Problem> {
    for endpoint in each(object, "/endpoints") {
        // `v1` ignores it when writing.
        endpoint.remove(&["deprecatedTopology"]);
        rename(endpoint, &["nodeName"], NODE);
        rename(endpoint, &["zone"], ZONE);
    }
    Ok(())
}
