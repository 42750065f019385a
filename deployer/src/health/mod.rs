//! How an object is doing, read from its status alone. One file for each kind that has something to wait for.

mod claim;
mod condition;
mod custom;
mod daemon_set;
mod deployment;
mod job;
mod load_balancer;
mod pod;
mod registration;
mod replica_set;
mod stateful_set;
#[cfg(test)]
mod tests;

use serde_json::Value;

use crate::compat::{canonical_group, is_built_in};
use crate::object::{Fields, split_api_version};

/// An object's state. Each reason starts in lower case and has no full stop.
#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Health {
    /// There is nothing more to wait for.
    Ready,
    /// It is on its way.
    Waiting(String),
    /// Something is wrong that may heal, such as a crash loop or a failed pull.
    Troubled(String),
    /// Something is wrong that cannot heal, such as a failed Job.
    Failed(String),
}

type Assess = fn(&Value) -> Health;

fn assessor(group: &str, kind: &str) -> Option<Assess> {
    Some(match (canonical_group(group, kind), kind) {
        ("", "Pod") => pod::assess,
        ("", "PersistentVolumeClaim") => claim::assess,
        ("", "Service") => load_balancer::service,
        ("", "ReplicationController") | ("apps", "ReplicaSet") => replica_set::assess,
        ("apps", "Deployment") => deployment::assess,
        ("apps", "StatefulSet") => stateful_set::assess,
        ("apps", "DaemonSet") => daemon_set::assess,
        ("batch", "Job") => job::assess,
        ("networking.k8s.io", "Ingress") => load_balancer::address,
        ("apiextensions.k8s.io", "CustomResourceDefinition") => registration::crd,
        ("apiregistration.k8s.io", "APIService") => registration::api_service,
        // Its conditions only sum up the other objects, and some of them are the deployer's own.
        ("app.k8s.io", "Application") => return None,
        _ if is_built_in(group, kind) => return None,
        _ => custom::assess,
    })
}

/// Whether objects of this kind can be anything but ready, and so are worth watching.
pub fn has_health(group: &str, kind: &str) -> bool {
    assessor(group, kind).is_some()
}

/// How an object is doing. It must have its `apiVersion` and `kind`.
pub fn assess(object: &Value) -> Health {
    let (group, kind) = group_and_kind(object);
    match assessor(group, kind) {
        None => Health::Ready,
        Some(_) if object["metadata"]["deletionTimestamp"].is_string() => Health::Waiting("it is being deleted".into()),
        Some(assess) => assess(object),
    }
}

/// How a hook or a tester is doing: a Pod or a Job is ready once it has run to success. Other kinds are assessed.
pub fn completion(object: &Value) -> Health {
    match group_and_kind(object) {
        ("", "Pod") => pod::completion(object),
        ("batch", "Job") => job::completion(object),
        _ => assess(object),
    }
}

fn group_and_kind(object: &Value) -> (&str, &str) {
    (split_api_version(object.text("/apiVersion")).0, object.text("/kind"))
}

/// A count in the status. Servers leave out a zero.
fn count(object: &Value, field: &str) -> i64 {
    object["status"][field].as_i64().unwrap_or(0)
}

fn wanted_replicas(object: &Value) -> i64 {
    object["spec"]["replicas"].as_i64().unwrap_or(1)
}

/// Waits while `observed` is behind the object's generation: until then the status describes an older spec.
fn unobserved(object: &Value, observed: i64) -> Option<Health> {
    (observed < object["metadata"]["generation"].as_i64().unwrap_or(0))
        .then(|| Health::Waiting("its controller has not seen the latest change".into()))
}

fn stale(workload: &Value) -> Option<Health> {
    unobserved(workload, count(workload, "observedGeneration"))
}

/// Waits while fewer pods than `wanted` are in some state.
fn too_few(have: i64, wanted: i64, state: &str) -> Option<Health> {
    (have < wanted).then(|| Health::Waiting(format!("{have} of {wanted} pods are {state}")))
}

/// Waits while a workload has more pods than it wants.
fn too_many(workload: &Value) -> Option<Health> {
    (count(workload, "replicas") > wanted_replicas(workload))
        .then(|| Health::Waiting("its old pods are still running".into()))
}
