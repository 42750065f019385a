//! Converts a built-in object between API versions: up to its kind's newest version, then down from there.
//!
//! A kind with no file here has the same fields and defaults in all its versions. What a conversion does not
//! understand it leaves in place, for the server to refuse with its own words.

mod autoscaler;
mod crd;
mod disruption_budget;
mod endpoint_slice;
mod ingress;
mod priority_level;
mod signing_request;
mod structural;
mod webhook;
mod workload;

use serde_json::Value;

use super::fields::newer_fields;
use super::served::KubeVersion;
use crate::object::Fields;
use crate::problem::{Class, Problem};

/// One conversion under way.
struct Change<'a> {
    from: &'a str,
    to: &'a str,
    server: &'a KubeVersion,
    notes: Vec<String>,
}

/// Half of a conversion: to the newest version, or from it.
type Step = fn(&mut Value, &mut Change<'_>) -> Result<(), Problem>;

fn steps(kind: &str) -> (Step, Step) {
    let same: Step = |_, _| Ok(());
    match kind {
        "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet" => (workload::up, |_, change| Err(change.too_old())),
        "HorizontalPodAutoscaler" => (autoscaler::up, autoscaler::down),
        "CustomResourceDefinition" => (crd::up, crd::down),
        "PodDisruptionBudget" => (disruption_budget::up, disruption_budget::down),
        "EndpointSlice" => (endpoint_slice::up, endpoint_slice::down),
        "Ingress" => (ingress::up, ingress::down),
        "PriorityLevelConfiguration" => (priority_level::up, priority_level::down),
        "CertificateSigningRequest" => (signing_request::up, signing_request::down),
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => (webhook::up, webhook::down),
        _ => (same, same),
    }
}

/// A copy of `object` in the version `to`, with notes on what was added or left out.
pub(super) fn convert(
    object: &Value,
    newest: &str,
    to: &str,
    server: &KubeVersion,
) -> Result<(Value, Vec<String>), Problem> {
    let mut change = Change { from: object.text("/apiVersion"), to, server, notes: Vec::new() };
    let (up, down) = steps(object.text("/kind"));
    let mut copy = object.clone();
    if change.from != newest {
        up(&mut copy, &mut change)?;
        copy.set(&["apiVersion"], newest);
    }
    if to != newest {
        down(&mut copy, &mut change)?;
        // The fields that are left have the same names in both versions, but the server may be older than they are.
        if let Some(problem) = newer_fields(&copy, server).into_iter().next() {
            return Err(problem);
        }
        copy.set(&["apiVersion"], to);
    }
    Ok((copy, change.notes))
}

impl Change<'_> {
    fn note(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Writes out a default of the object's own version that the other version does not share.
    fn keep_default(&mut self, object: &mut Value, path: &[&str], value: impl Into<Value>) {
        let value = value.into();
        let note = format!("{} keeps its default of {}", path.join("."), value.to_string().replace('"', ""));
        if fill(object, path, value) {
            self.note(note);
        }
    }

    /// Says why the object would not mean the same in the version that the server has.
    fn refuse(&self, field: impl Into<String>, reason: &str, fix: &str) -> Problem {
        let Self { from, to, server, .. } = self;
        let message = format!("Kubernetes {server} does not serve {from}, and in {to} {reason}");
        Problem::new(Class::Incompatible, message).field(field).fix(fix)
    }

    fn too_old(&self) -> Problem {
        self.refuse("apiVersion", "the object cannot be expressed", "upgrade the cluster to Kubernetes 1.15 or later")
    }
}

/// The items of the list at a JSON pointer.
pub(super) fn each<'a>(value: &'a mut Value, pointer: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    value.pointer_mut(pointer).and_then(Value::as_array_mut).into_iter().flatten()
}

/// Removes a field. A null is the same as none.
fn take(value: &mut Value, path: &[&str]) -> Option<Value> {
    value.remove(path).filter(|taken| !taken.is_null())
}

/// Moves a field, if it is there.
fn rename(value: &mut Value, from: &[&str], to: &[&str]) {
    if let Some(moved) = take(value, from) {
        value.set(to, moved);
    }
}

/// Sets a field that is absent or null, and says whether it was.
fn fill(value: &mut Value, path: &[&str], default: impl Into<Value>) -> bool {
    let is_absent = path.iter().fold(&*value, |place, key| &place[*key]).is_null();
    if is_absent {
        value.set(path, default);
    }
    is_absent
}

/// Whether the server would read the value as it reads an absent one.
pub(super) fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(Value::is_null),
        Value::Bool(_) | Value::Number(_) => false,
    }
}
