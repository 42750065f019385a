//! The Secret that keeps a chart's delete hooks for `uninstall`, which has no chart. A hook may hold passwords.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::inventory::{Entry, Role};
use super::record::Record;
use super::{MANAGER, content_of, secret_holding, secrets};
use crate::cluster::{Cause, Cluster, Failure, Request};
use crate::object::{Body, Fields, Key, Manifest, Source};
use crate::plan::Plan;
use crate::plan::hooks::When;
use crate::problem::Result;

#[derive(Deserialize, Serialize)]
struct Stored {
    file: String,
    object: Value,
}

pub fn key(record: &Record) -> Key {
    let name = format!("{}-deployer-hooks", record.name());
    Key { group: String::new(), kind: "Secret".to_owned(), namespace: record.namespace().to_owned(), name }
}

/// Stores the plan's delete hooks, if it or an earlier one has any, and gives the Secret's entry.
pub async fn save(cluster: &Cluster, plan: &Plan, record: &Record) -> Result<Option<Entry>, Failure> {
    let on_delete = |when: &When| matches!(when, When::PreDelete | When::PostDelete);
    let hooks =
        plan.objects.iter().filter(|object| object.hook().is_some_and(|hook| hook.events.iter().any(on_delete)));
    let hooks: Vec<Stored> =
        hooks.map(|hook| Stored { file: hook.source.file.to_string(), object: hook.body.value() }).collect();
    let key = key(record);
    if hooks.is_empty() && !record.inventory.entries.contains_key(&key) {
        return Ok(None);
    }
    let (resource, secret) = (secrets(), secret_holding(&json!(hooks), &key.name, &record.application));
    let place = resource.at(&key.namespace, &key.name);
    let reply = match cluster.send(&Request::create(place, &secret).manager(MANAGER)).await {
        Err(failure) if failure.cause() == Cause::AlreadyExists => {
            cluster.send(&Request::merge(place, &secret).manager(MANAGER)).await
        }
        reply => reply,
    };
    Ok(Some(Entry { role: Role::Support, uid: reply?.value()?.text("/metadata/uid").to_owned() }))
}

pub async fn load(cluster: &Cluster, record: &Record) -> Result<Vec<Manifest>> {
    let key = key(record);
    if !record.inventory.entries.contains_key(&key) {
        return Ok(Vec::new());
    }
    let Some(secret) = cluster.get(secrets().at(&key.namespace, &key.name)).await? else { return Ok(Vec::new()) };
    let hooks = content_of::<Vec<Stored>>(&secret)?.into_iter().map(|Stored { file, object }| {
        cluster.events().secrets().add_object(&object);
        Manifest { source: Source { file: file.into(), line: None }, body: Body::new(&object), from_crds_folder: false }
    });
    Ok(hooks.collect())
}
