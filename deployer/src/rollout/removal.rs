//! Whether an object that the inventory lists may be deleted. `--prune`, `uninstall` and `verify` all ask here.

use serde_json::Value;

use super::report::Journal;
use super::stored::inventory::{Entry, Role};
use super::{Stale, for_all};
use crate::cluster::{Cause, Cluster, Place, builtin};
use crate::compat::{Resource, Served};
use crate::object::{Body, Fields, Key};
use crate::plan::keys;
use crate::problem::{Problems, Result};

/// What may become of a listed object.
#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Fate {
    /// It no longer exists.
    Gone,
    /// It is not ours to delete, for this reason.
    NotOurs(&'static str),
    /// It is ours, but is kept for this reason unless the user insists.
    Protected(&'static str),
    /// We cannot tell, for this reason.
    Unknown(String),
    /// It is ours, and may go.
    Delete,
}

/// An entry of the inventory, and what the cluster has under its name.
pub struct Listed {
    /// Its key.
    pub key: Key,
    /// Why it is listed.
    pub role: Role,
    /// The live object's uid.
    pub uid: String,
    /// What may become of it.
    pub fate: Fate,
    /// The live object, or `null`.
    pub live: Body,
    resource: Resource,
    /// Whether the inventory has yet to learn the uid.
    unrecorded: bool,
}

impl Listed {
    /// Reads the entries' objects. `owner` is their Application, as `namespace/name`. One request each.
    pub async fn read_all<'a>(
        cluster: &Cluster,
        served: &Served,
        entries: impl IntoIterator<Item = (&'a Key, &'a Entry)>,
        owner: &str,
    ) -> Result<Vec<Self>> {
        let read = for_all(entries, async |(key, entry)| {
            let resource = served.preferred(&key.group, &key.kind);
            let unavailable =
                served.unavailable.keys().find(|api_version| api_version.starts_with(&format!("{}/", key.group)));
            let live = match (resource, unavailable) {
                (Some(resource), _) => match cluster.get(resource.at(&key.namespace, &key.name)).await {
                    Err(failure) if failure.cause() == Cause::Denied => Err("this account may not read it".to_owned()),
                    live => Ok(live.map_err(|failure| failure.about(key))?),
                },
                (None, Some(api_version)) => Err(format!("{api_version} does not answer")),
                (None, None) => Ok(None),
            };
            let fate = match &live {
                Ok(Some(live)) => fate(key, entry, live, owner),
                Ok(None) => Fate::Gone,
                Err(reason) => Fate::Unknown(reason.clone()),
            };
            let mut live = live.ok().flatten().unwrap_or_default();
            live.remove(&["metadata", "managedFields"]);
            cluster.events().secrets().add_object(&live);
            Ok::<_, Problems>(Self {
                key: key.clone(),
                role: entry.role,
                uid: live.text("/metadata/uid").to_owned(),
                unrecorded: entry.uid.is_empty() && matches!(fate, Fate::Delete | Fate::Protected(_)),
                fate,
                live: Body::new(&live),
                resource: resource.cloned().unwrap_or_else(|| builtin("", &key.kind, "", false)),
            })
        });
        let mut problems = Problems::default();
        let listed = read.await.into_iter().filter_map(|listed| problems.keep(listed)).collect();
        problems.or(listed)
    }

    /// Its address.
    pub fn place(&self) -> Place<'_> {
        self.resource.at(&self.key.namespace, &self.key.name)
    }

    /// An interrupted run made it and did not get to record its uid, which must be on record before any deletion.
    pub(super) fn note_uid(&self, journal: &Journal) {
        if self.unrecorded {
            journal.note(&self.key, Some(Entry { role: self.role, uid: self.uid.clone() }));
        }
    }

    /// Why it is not deleted, if it exists and is not.
    pub fn kept_because(&self) -> Option<&str> {
        match &self.fate {
            Fate::Gone | Fate::Delete => None,
            Fate::NotOurs(reason) | Fate::Protected(reason) => Some(reason),
            Fate::Unknown(reason) => Some(reason),
        }
    }

    pub(super) fn as_stale(&self, pruned: bool) -> Option<Stale> {
        (self.fate != Fate::Gone && self.role != Role::Shared).then(|| Stale {
            key: self.key.clone(),
            pruned,
            kept: self.kept_because().map(str::to_owned),
        })
    }
}

fn fate(key: &Key, entry: &Entry, live: &Value, owner: &str) -> Fate {
    let name = owner.split_once('/').map_or(owner, |(_, name)| name);
    let mut applications =
        live.list("/metadata/ownerReferences").iter().filter(|reference| reference["kind"] == "Application");
    if entry.role == Role::Shared {
        Fate::NotOurs("it is shared, and was there before")
    } else if !entry.uid.is_empty() && entry.uid != live.text("/metadata/uid") {
        Fate::NotOurs("it was replaced by another object of that name")
    } else if live.annotation(keys::OWNER) != Some(owner) || applications.any(|reference| reference["name"] != name) {
        Fate::NotOurs("it no longer belongs to this app")
    } else if live.annotation("meta.helm.sh/release-name").is_some() && managed_by_helm_since(live) {
        Fate::NotOurs("a Helm release has adopted it")
    } else if live.annotation(keys::RESOURCE_POLICY).is_some_and(|policy| policy.trim().eq_ignore_ascii_case("keep")) {
        Fate::Protected("it is marked helm.sh/resource-policy: keep")
    } else if key.holds_data() {
        Fate::Protected("deleting this kind deletes data")
    } else {
        Fate::Delete
    }
}

/// Whether Helm's mark came from someone else after us. One that we adopted, or that the chart wrote, is no newer.
fn managed_by_helm_since(live: &Value) -> bool {
    let entries = live.list("/metadata/managedFields");
    let is_ours = |entry: &&Value| entry.text("/manager").starts_with("deployer/");
    let marks =
        |entry: &&Value| entry["fieldsV1"]["f:metadata"]["f:annotations"].get("f:meta.helm.sh/release-name").is_some();
    let ours = entries.iter().filter(is_ours).map(|entry| entry.text("/time")).max().unwrap_or_default();
    entries.iter().filter(|entry| !is_ours(entry)).filter(marks).any(|entry| entry.text("/time") >= ours)
}
