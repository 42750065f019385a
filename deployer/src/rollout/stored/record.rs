//! The Application as the record of an install: its phase and its inventory.
//!
//! The inventory is an annotation, because the right to patch the Application is the one that every deployer account
//! has. Each write carries the resource version that it read, so two runs at once merge and lose nothing. An inventory
//! too large for an annotation goes into ConfigMaps that are named by their content, and the annotation names those.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::inventory::Inventory;
use super::{MANAGER, config_maps, from_a_later_release, owned_by};
use crate::cluster::{Cause, Cluster, Request};
use crate::object::Fields;
use crate::plan::{application_resource, keys, wire};
use crate::problem::{Class, Problem, Problems, Result};

/// All of an object's annotations have 256 KiB. In base64 this takes 200 KB of them.
const MAX_INLINE: usize = 150_000;
/// A ConfigMap has 1 MiB.
const MAX_PART: usize = 900_000;
const PART_KEY: &str = "inventory.json.gz";

/// An Application and its inventory, as last read or written.
pub struct Record {
    /// The Application.
    pub application: Value,
    /// What it installed.
    pub inventory: Inventory,
}

impl Record {
    /// Reads it, if there is such an Application. One request, unless the inventory is very large.
    pub async fn read(cluster: &Cluster, name: &str, namespace: &str) -> Result<Option<Self>> {
        let object = format!("Application {namespace}/{name}");
        let mut unreadable = None;
        loop {
            let application = cluster.get(application_resource().at(namespace, name)).await;
            let Some(application) = application.map_err(|failure| failure.about(&object))? else { return Ok(None) };
            let annotation = application.annotation(keys::INVENTORY).unwrap_or_default();
            match Self::inventory_of(cluster, &application).await? {
                Some(inventory) => return Ok(Some(Self { application, inventory })),
                // Another run may have replaced the parts since we read their names.
                None if unreadable.as_deref() != Some(annotation) => unreadable = Some(annotation.to_owned()),
                None => {
                    let problem = Problem::new(Class::Conflict, "its inventory is damaged").object(object);
                    let fix = format!("Restore the annotation {}, or remove it to start a new one.", keys::INVENTORY);
                    return Err(problem.fix(fix).into());
                }
            }
        }
    }

    /// The same, where a missing Application is an error.
    pub async fn require(cluster: &Cluster, name: &str, namespace: &str) -> Result<Self> {
        let absent =
            || Problem::new(Class::Usage, format!("there is no Application `{name}` in namespace `{namespace}`"));
        let fix = "Check the name, the namespace (-n) and the cluster (--context).";
        Self::read(cluster, name, namespace).await?.ok_or_else(|| absent().fix(fix).into())
    }

    /// The inventory of an Application that is at hand. `None` means that it cannot be read.
    pub async fn inventory_of(cluster: &Cluster, application: &Value) -> Result<Option<Inventory>> {
        let Some(annotation) = application.annotation(keys::INVENTORY) else {
            return Ok(Some(Inventory { revision: was_installed(application).into(), ..Inventory::default() }));
        };
        let namespace = application.text("/metadata/namespace");
        let mut packed = Vec::new();
        match annotation.splitn(3, ':').collect::<Vec<_>>().as_slice() {
            ["1", "inline", text] => packed = BASE64_STANDARD.decode(text).unwrap_or_default(),
            ["1", "parts", _] => {
                for name in parts(annotation) {
                    let part = cluster.get(config_maps().at(namespace, name)).await?.unwrap_or_default();
                    let text = part["binaryData"][PART_KEY].as_str().unwrap_or_default();
                    packed.extend(BASE64_STANDARD.decode(text).unwrap_or_default());
                }
            }
            [format, ..] if format.parse::<u32>().is_ok_and(|format| format > 1) => {
                return Err(from_a_later_release(format).field(keys::INVENTORY).into());
            }
            _ => {}
        }
        Ok(Inventory::unpack(&packed))
    }

    /// Whether the inventory would need ConfigMaps with this many objects.
    pub fn may_need_parts(objects: usize) -> bool {
        objects * 40 > MAX_INLINE
    }

    /// The Application's name.
    pub fn name(&self) -> &str {
        self.application.text("/metadata/name")
    }

    /// Its namespace.
    pub fn namespace(&self) -> &str {
        self.application.text("/metadata/namespace")
    }

    /// Its uid.
    pub fn uid(&self) -> &str {
        self.application.text("/metadata/uid")
    }

    /// Notes the Application as a write of ours left it, so that the next write need not read it first.
    pub fn refresh(&mut self, application: Value) {
        if application.annotation(keys::INVENTORY) == self.application.annotation(keys::INVENTORY) {
            self.application = application;
        }
    }

    /// Edits the inventory and applies a merge patch, as one write. `edit` runs again if another writer came between.
    pub async fn write(&mut self, cluster: &Cluster, patch: &Value, edit: impl Fn(&mut Inventory)) -> Result<()> {
        let (name, namespace, uid) = (self.name().to_owned(), self.namespace().to_owned(), self.uid().to_owned());
        let object = format!("Application {namespace}/{name}");
        loop {
            edit(&mut self.inventory);
            let annotation = self.store(cluster).await?;
            let mut patch = patch.clone();
            patch.set(&["metadata", "resourceVersion"], self.application.text("/metadata/resourceVersion"));
            patch.set(&["metadata", "annotations", keys::INVENTORY], annotation.as_str());
            let request = Request::merge(application_resource().at(&namespace, &name), &patch).manager(MANAGER);
            match cluster.send(&request).await {
                Ok(reply) => {
                    let before = std::mem::replace(&mut self.application, reply.value()?);
                    self.delete_unused_parts(cluster, before.annotation(keys::INVENTORY).unwrap_or_default()).await;
                    return Ok(());
                }
                Err(failure) if !matches!(failure.cause(), Cause::Stale | Cause::NotFound) => {
                    return Err(failure.about(object));
                }
                Err(_) => {}
            }
            let newer = Self::read(cluster, &name, &namespace).await?.filter(|newer| newer.uid() == uid);
            let deleted = || Problem::new(Class::Conflict, "it was deleted during the run").object(&object);
            *self = newer.ok_or_else(|| Problems::from(deleted().fix("Install the app again.")))?;
            self.delete_unused_parts(cluster, &annotation).await;
        }
    }

    /// Deletes the parts of an annotation that was replaced, or never written. One that stays goes with the Application.
    async fn delete_unused_parts(&self, cluster: &Cluster, annotation: &str) {
        let current = self.application.annotation(keys::INVENTORY).unwrap_or_default();
        for part in parts(annotation).filter(|part| !current.contains(part)) {
            let _ = cluster.send(&Request::delete(config_maps().at(self.namespace(), part), &json!({}))).await;
        }
    }

    /// The annotation's value, after writing the parts that it names.
    async fn store(&self, cluster: &Cluster) -> Result<String> {
        let packed = self.inventory.pack();
        if packed.len() <= MAX_INLINE {
            return Ok(format!("1:inline:{}", BASE64_STANDARD.encode(packed)));
        }
        let mut names = Vec::new();
        for part in packed.chunks(MAX_PART) {
            // With the resource version in it, a name is never one that another run is about to delete.
            let seed = [part, self.application.text("/metadata/resourceVersion").as_bytes()].concat();
            let name = format!("{}-inventory-{}", self.name(), wire::digest(&seed));
            let config_map = json!({
                "apiVersion": "v1",
                "kind": "ConfigMap",
                "metadata": {"name": name, "ownerReferences": owned_by(&self.application)},
                "binaryData": {PART_KEY: BASE64_STANDARD.encode(part)},
            });
            let request = Request::create(config_maps().all_in(self.namespace()), &config_map);
            match cluster.send(&request.manager(MANAGER).metadata_only()).await {
                Err(failure) if failure.cause() != Cause::AlreadyExists => return Err(failure.about(name)),
                _ => names.push(name),
            }
        }
        Ok(format!("1:parts:{}", names.join(",")))
    }
}

fn parts(annotation: &str) -> impl Iterator<Item = &str> {
    annotation.strip_prefix("1:parts:").into_iter().flat_map(|names| names.split(','))
}

/// Only the app's own Application has this annotation, so another deployer has replaced the placeholder.
fn was_installed(application: &Value) -> bool {
    application.annotation(keys::DEPLOY_INFO).is_some() && application["spec"].get("componentKinds").is_some()
}

/// The merge patch that sets the assembly phase.
pub fn phase(phase: &str) -> Value {
    json!({"spec": {"assemblyPhase": phase}})
}
