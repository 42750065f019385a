//! How an installed app is doing.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::Value;

use super::ready::board::{Pods, Signature};
use super::removal::{Fate, Listed};
use super::stored::inventory::Role;
use super::stored::record::Record;
use super::stored::vault::Vault;
use crate::cluster::{Change, Cluster, pod_resource};
use crate::health::{self, Health};
use crate::object::{Fields, Key, pod_template_pointer};
use crate::plan::keys;
use crate::problem::{Problems, Result};

/// An Application's state.
#[derive(Serialize)]
pub struct Status {
    /// Its name.
    pub name: String,
    /// Its namespace.
    pub namespace: String,
    /// The app's version.
    pub version: String,
    /// Its assembly phase.
    pub phase: String,
    /// How many runs have succeeded.
    pub revision: u64,
    /// Whether every object is ready.
    pub ready: bool,
    /// Its objects.
    pub objects: Vec<ObjectStatus>,
    /// The last run, if it failed.
    pub failure: Option<LastFailure>,
}

/// One object's state.
#[derive(Serialize)]
pub struct ObjectStatus {
    /// The object.
    #[serde(flatten)]
    pub key: Key,
    /// `ready`, `waiting`, `troubled`, `failed`, `missing` or `unknown`.
    pub health: &'static str,
    /// Why it is not ready.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
}

/// A failed run, as it recorded itself.
#[derive(serde::Deserialize, Serialize)]
pub struct LastFailure {
    /// When it ended.
    pub time: String,
    /// Its problems, or the first of them if there were very many.
    pub problems: Problems,
}

impl LastFailure {
    /// The record on an Application, if its last run failed.
    pub fn of(application: &Value) -> Option<Self> {
        serde_json::from_str(application.annotation(keys::FAILURE)?).ok()
    }
}

/// Reads the Application and each of its objects.
pub async fn status(cluster: &Cluster, name: &str, namespace: &str) -> Result<Status> {
    // The stored secrets are read only so that they are masked in what a container said as it died.
    let (served, record, _) = futures::join!(
        cluster.discover(),
        Record::require(cluster, name, namespace),
        Vault::read(cluster, name, namespace)
    );
    let (served, Record { application, inventory }) = (served?, record?);
    let entries = || inventory.entries.iter().filter(|(_, entry)| matches!(entry.role, Role::App | Role::Shared));
    let workloads = entries().filter(|(key, _)| pod_template_pointer(&key.group, &key.kind).is_some());
    let owner = format!("{namespace}/{name}");
    let (listed, pods) = futures::join!(
        Listed::read_all(cluster, &served, entries(), &owner),
        pods_in(cluster, workloads.map(|(key, _)| &*key.namespace).collect()),
    );
    let objects: Vec<ObjectStatus> = listed?
        .into_iter()
        .map(|listed| {
            let (health, reason) = judge(&listed, &pods);
            ObjectStatus { key: listed.key, health, reason: cluster.events().secrets().mask(&reason) }
        })
        .collect();
    Ok(Status {
        name: name.to_owned(),
        namespace: namespace.to_owned(),
        version: application.text("/spec/descriptor/version").to_owned(),
        phase: application.text("/spec/assemblyPhase").to_owned(),
        revision: inventory.revision,
        ready: !objects.is_empty() && objects.iter().all(|object| object.health == "ready"),
        objects,
        failure: LastFailure::of(&application),
    })
}

async fn pods_in(cluster: &Cluster, namespaces: BTreeSet<&str>) -> Pods {
    let (resource, mut pods) = (pod_resource(), Pods::default());
    for namespace in namespaces {
        let all = resource.all_in(namespace);
        // Pods only add detail.
        let _ = cluster.each(all, &crate::cluster::Request::get(all), |pod| pods.changed(Change::Is(pod))).await;
    }
    pods
}

fn judge(listed: &Listed, pods: &Pods) -> (&'static str, String) {
    let live = match &listed.fate {
        Fate::Gone => return ("missing", String::new()),
        Fate::Unknown(reason) => return ("unknown", reason.clone()),
        _ => listed.live.value(),
    };
    let template = pod_template_pointer(&listed.key.group, &listed.key.kind).filter(|pointer| !pointer.is_empty());
    let signature = template.and_then(|pointer| live.pointer(pointer)).map(Signature::of).unwrap_or_default();
    match pods.explain(&listed.key.namespace, &signature, health::assess(&live)).0 {
        Health::Ready => ("ready", String::new()),
        Health::Waiting(reason) => ("waiting", reason),
        Health::Troubled(reason) => ("troubled", reason),
        Health::Failed(reason) => ("failed", reason),
    }
}
