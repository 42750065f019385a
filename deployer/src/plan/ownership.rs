//! The name label, the owner references and the assembly phase: all that an install adds to what a template wrote.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{Target, keys};
use crate::object::{Fields, Key};

pub(super) fn claim(body: &mut Value, key: &Key, tester: bool, component_kinds: &HashSet<String>, target: &Target) {
    if body["metadata"]["labels"].get(keys::NAME_LABEL).is_none() {
        body.set(&["metadata", "labels", keys::NAME_LABEL], target.name.as_str());
    }
    if key.is_application() {
        return body.set(&["spec", "assemblyPhase"], "Pending");
    }
    // A claim holds the customer's data, which must outlive the Application.
    let component = component_kinds.contains(&key.kind) && !key.is("", "PersistentVolumeClaim");
    let (api_version, kind, name, uid) = match key.namespace.as_str() {
        "" if target.test => ("v1", "Namespace", &target.namespace, &target.namespace_uid),
        // The garbage collector deletes an object whose owner is in another namespace.
        namespace if namespace == target.namespace && (component || tester) => {
            ("app.k8s.io/v1beta1", "Application", &target.name, &target.application_uid)
        }
        _ => return,
    };
    let Some(uid) = uid else { return };
    let mut owners: Vec<Value> =
        body.list("/metadata/ownerReferences").iter().filter(|owner| owner["uid"] != **uid).cloned().collect();
    owners.push(json!({"apiVersion": api_version, "kind": kind, "name": name, "uid": uid, "blockOwnerDeletion": true}));
    body.set(&["metadata", "ownerReferences"], owners);
}

/// Whether an owner reference is the kind that test mode sets.
pub fn is_namespace_owner(owner: &Value) -> bool {
    owner["kind"] == "Namespace" && owner["apiVersion"] == "v1"
}

pub(super) fn drop_owners(body: &mut Value, unwanted: impl Fn(&Value) -> bool) {
    let kept: Vec<Value> =
        body.list("/metadata/ownerReferences").iter().filter(|owner| !unwanted(owner)).cloned().collect();
    match kept.is_empty() {
        true => drop(body.remove(&["metadata", "ownerReferences"])),
        false => body.set(&["metadata", "ownerReferences"], kept),
    }
}
