//! Deleting the Application as a customer would, and finding what stays.

use std::collections::{BTreeMap, HashSet};

use deployer::cluster::{Cluster, Request};
use deployer::compat::Served;
use deployer::event::Event;
use deployer::object::{Fields, Key};
use deployer::plan::application_resource;
use deployer::problem::{Class, Problem, Problems, Result};
use deployer::rollout::for_all;
use deployer::rollout::stored::inventory::Role;
use deployer::rollout::stored::record::Record;
use serde_json::Value;

/// The kinds that Marketplace's verification requires to be gone from the namespace.
pub(crate) const CHECKED: [(&str, &str); 13] = [
    ("", "Pod"),
    ("", "ReplicationController"),
    ("", "Service"),
    ("", "ServiceAccount"),
    ("apps", "DaemonSet"),
    ("apps", "Deployment"),
    ("apps", "ReplicaSet"),
    ("apps", "StatefulSet"),
    ("autoscaling", "HorizontalPodAutoscaler"),
    ("batch", "CronJob"),
    ("batch", "Job"),
    ("rbac.authorization.k8s.io", "Role"),
    ("rbac.authorization.k8s.io", "RoleBinding"),
];

/// What stayed.
pub struct Left {
    /// Of the kinds that Marketplace checks.
    pub problems: Problems,
    /// Of other kinds.
    pub warnings: Vec<String>,
}

/// Waits only while something is still on its way out, so that an object which nothing will delete is found at once.
pub async fn after_deleting(cluster: &Cluster, served: &Served, record: &Record) -> Result<Left> {
    cluster.delete(application_resource().at(record.namespace(), record.name()), record.uid()).await?;
    let is_checked = |key: &Key| key.namespace == record.namespace() && CHECKED.contains(&(&key.group, &key.kind));
    let (mut present, mut told) = (BTreeMap::new(), false);
    let settled = cluster.poll(async || {
        present = read(cluster, served, record).await?;
        let staying = staying(&present, record);
        // The garbage collector can take half a minute to learn of a new kind, and then surely does its work.
        let mut awaited = present
            .iter()
            .filter(|(key, object)| !staying.contains(uid(object)) && (is_checked(key) || is_terminating(object)));
        let Some((key, _)) = awaited.next() else { return Ok::<_, Problems>(Some(())) };
        if is_terminating(&present[key]) && !std::mem::replace(&mut told, true) {
            cluster.events().emit(Event::Waiting, format!("waiting for {key} to go"));
        }
        Ok(None)
    });
    settled.await?;

    let staying = staying(&present, record);
    let uids: HashSet<&str> = present.values().map(uid).collect();
    let mut left = Left { problems: Problems::default(), warnings: Vec::new() };
    for (key, object) in &present {
        // A Deployment explains its ReplicaSets and Pods.
        let follows_its_owner = !is_terminating(object) && owners(object).any(|owner| uids.contains(owner));
        let stays = staying.contains(uid(object)) || is_terminating(object);
        let (reason, fix) = explain(key, object, record);
        if is_checked(key) && !(follows_its_owner && owned_by_a_checked_kind(object)) {
            let problem =
                Problem::new(Class::Leftovers, format!("it stays after the Application is deleted: {reason}"));
            left.problems.push(problem.object(key).fix(fix));
        } else if stays && !follows_its_owner {
            left.warnings.push(format!("{key} stays after the Application is deleted: {reason}"));
        }
    }
    Ok(left)
}

/// The metadata of each object of a checked kind in the namespace, and of each other that the app installed.
async fn read(cluster: &Cluster, served: &Served, record: &Record) -> Result<BTreeMap<Key, Value>> {
    let installed =
        |key: &Key| record.inventory.entries.get(key).is_some_and(|entry| matches!(entry.role, Role::App | Role::Hook));
    let mut places: Vec<(&str, &str, &str)> =
        CHECKED.iter().map(|(group, kind)| (*group, *kind, record.namespace())).collect();
    places.extend(
        record
            .inventory
            .entries
            .keys()
            .filter(|key| installed(key))
            .map(|key| (&*key.group, &*key.kind, &*key.namespace)),
    );
    places.sort_unstable();
    places.dedup();
    let lists = for_all(places, async |(group, kind, namespace)| {
        let Some(resource) = served.preferred(group, kind) else { return Ok(Vec::new()) };
        let all = resource.all_in(namespace);
        let objects = cluster.collect(all, Request::get(all).list_metadata_only()).await?.into_iter().map(|object| {
            let name = object.text("/metadata/name").to_owned();
            (Key { group: group.into(), kind: kind.into(), namespace: namespace.into(), name }, object)
        });
        let whole_kind = namespace == record.namespace() && CHECKED.contains(&(group, kind));
        let of_the_cluster = |key: &Key| key.kind == "ServiceAccount" && key.name == "default";
        Ok::<_, Problems>(objects.filter(|(key, _)| (whole_kind || installed(key)) && !of_the_cluster(key)).collect())
    });
    Ok(lists.await.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// The uids of the objects that nothing will delete: those without an owner, and all that those own.
fn staying<'a>(present: &'a BTreeMap<Key, Value>, record: &Record) -> HashSet<&'a str> {
    let mut staying = HashSet::new();
    loop {
        let stays = |(key, object): &(&Key, &Value)| {
            !is_terminating(object)
                && (key.namespace != record.namespace()
                    || owners(object).next().is_none()
                    || owners(object).any(|owner| staying.contains(owner)))
        };
        let found: HashSet<&str> = present.iter().filter(stays).map(|(_, object)| uid(object)).collect();
        if found.len() == staying.len() {
            return found;
        }
        staying = found;
    }
}

fn explain(key: &Key, object: &Value, record: &Record) -> (String, String) {
    let kind = &key.kind;
    let listed = record.application.list("/spec/componentKinds").iter().any(|entry| entry["kind"] == **kind);
    let owner = object.list("/metadata/ownerReferences").first();
    let (reason, fix) = if is_terminating(object) {
        (
            format!("its finalizers hold it: {}", object["metadata"]["finalizers"]),
            "See that their controller outlives it.",
        )
    } else if key.namespace.is_empty() {
        ("it is cluster-scoped, so the Application cannot own it; `deployer uninstall` can remove it".to_owned(), "")
    } else if key.namespace != record.namespace() {
        ("it is in another namespace, so the Application cannot own it; `deployer uninstall` removes it".to_owned(), "")
    } else if kind == "PersistentVolumeClaim" {
        ("a volume claim is kept on purpose, with its data".to_owned(), "")
    } else if let Some(owner) = owner {
        (
            format!("it belongs to {} {}", owner.text("/kind"), owner.text("/name")),
            "See that its owner goes with the Application.",
        )
    } else if !listed && record.inventory.entries.contains_key(key) {
        return (
            format!("{kind} is missing from spec.componentKinds"),
            format!("Add `{{group: \"{}\", kind: {kind}}}` to the Application's spec.componentKinds.", key.group),
        );
    } else {
        (
            "it has no owner".to_owned(),
            "Have whatever creates it set the Application, or one of its objects, as the owner.",
        )
    };
    (reason, fix.to_owned())
}

fn uid(object: &Value) -> &str {
    object.text("/metadata/uid")
}

fn owners(object: &Value) -> impl Iterator<Item = &str> {
    object.list("/metadata/ownerReferences").iter().map(|owner| owner.text("/uid"))
}

fn owned_by_a_checked_kind(object: &Value) -> bool {
    object.list("/metadata/ownerReferences").iter().any(|owner| CHECKED.iter().any(|(_, kind)| owner["kind"] == *kind))
}

fn is_terminating(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}
