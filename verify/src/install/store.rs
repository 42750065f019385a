//! Writing the provisioned objects, and listing them in the inventory so that `uninstall` removes them.

use deployer::cluster::{Cause, Cluster, Failure, Request};
use deployer::compat::{Resource, Served};
use deployer::object::{Fields, Key};
use deployer::plan::keys;
use deployer::problem::{Class, Problem, Problems, Result};
use deployer::rights::RBAC;
use deployer::rollout::for_all;
use deployer::rollout::removal::{Fate, Listed};
use deployer::rollout::stored::inventory::{Entry, Role};
use deployer::rollout::stored::owned_by;
use deployer::rollout::stored::record::{Record, phase};
use serde_json::{Value, json};

use super::MANAGER;
use super::provision::PROPERTY_LABEL;

/// One provisioned object, and the one that has its name now.
struct Wanted<'a> {
    key: Key,
    resource: &'a Resource,
    body: Value,
    live: Option<Value>,
}

/// Writes the objects. With a `namespace_uid`, that namespace owns those that are cluster-scoped.
pub async fn write_all(
    cluster: &Cluster,
    served: &Served,
    record: &mut Record,
    objects: Vec<Value>,
    namespace_uid: Option<&str>,
) -> Result<()> {
    let read = for_all(objects, async |body| {
        Wanted::read(cluster, served, claimed(body, record, namespace_uid), record).await
    });
    let mut problems = Problems::default();
    let mut wanted: Vec<Wanted> = read.await.into_iter().filter_map(|wanted| problems.keep(wanted)).collect();
    problems.or(())?;
    let dropped = dropped_roles(cluster, served, record, &wanted).await?;

    let entry = |uid: &str| Some(Entry { role: Role::Support, uid: uid.to_owned() });
    let (pending, nothing) = (phase("Pending"), json!({}));
    let ahead = record.write(cluster, &pending, |inventory| {
        for Wanted { key, live, .. } in &wanted {
            inventory.enter(key, entry(live.as_ref().map_or("", |live| live.text("/metadata/uid"))));
        }
        dropped
            .iter()
            .filter(|listed| listed.fate == Fate::Delete)
            .for_each(|listed| inventory.enter(&listed.key, entry(&listed.uid)));
    });
    ahead.await?;

    // A binding may have to wait for its role, and must not take the role's place in flight.
    wanted.sort_by_key(|wanted| wanted.key.kind.ends_with("Binding"));
    let written =
        for_all(&wanted, async |wanted| wanted.write(cluster).await.map_err(|failure| failure.about(&wanted.key)));
    let removed = for_all(dropped.iter().filter(|listed| listed.fate == Fate::Delete), async |listed| {
        cluster.delete(listed.place(), &listed.uid).await.map_err(|failure| failure.about(&listed.key))
    });
    let (written, removed) = futures::join!(written, removed);
    let mut problems: Problems = removed.into_iter().filter_map(Result::err).flatten().collect();
    let uids: Vec<String> = written.into_iter().filter_map(|uid| problems.keep(uid)).collect();
    problems.or(())?;
    let recorded = record.write(cluster, &nothing, |inventory| {
        wanted.iter().zip(&uids).for_each(|(wanted, uid)| inventory.enter(&wanted.key, entry(uid)));
        dropped.iter().for_each(|listed| inventory.enter(&listed.key, None));
    });
    recorded.await
}

/// Gives an object the name label and its owner.
pub fn claimed(mut object: Value, record: &Record, namespace_uid: Option<&str>) -> Value {
    object.set(&["metadata", "labels", keys::NAME_LABEL], record.name());
    object.set(&["metadata", "annotations", keys::OWNER], owner(record));
    match (object.text("/metadata/namespace"), namespace_uid) {
        ("", None) => {}
        ("", Some(uid)) => {
            let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "name": record.namespace(), "uid": uid});
            object.set(&["metadata", "ownerReferences"], json!([namespace]));
        }
        _ => object.set(&["metadata", "ownerReferences"], owned_by(&record.application)),
    }
    object
}

fn owner(record: &Record) -> String {
    format!("{}/{}", record.namespace(), record.name())
}

/// The roles and bindings of an earlier schema. They go, or they would hide that this one lacks a right.
async fn dropped_roles(
    cluster: &Cluster,
    served: &Served,
    record: &Record,
    wanted: &[Wanted<'_>],
) -> Result<Vec<Listed>> {
    let dropped = record.inventory.entries.iter().filter(|(key, entry)| {
        entry.role == Role::Support && key.group == RBAC && wanted.iter().all(|wanted| wanted.key != **key)
    });
    let mut dropped = Listed::read_all(cluster, served, dropped, &owner(record)).await?;
    // An account that the caller now names by hand may be the one that was provisioned, and must keep its roles.
    let in_use = |listed: &Listed| {
        let property = listed.live.value().label(PROPERTY_LABEL).map(str::to_owned);
        property
            .is_some_and(|property| wanted.iter().all(|wanted| wanted.body.label(PROPERTY_LABEL) != Some(&property)))
    };
    dropped.retain(|listed| !in_use(listed));
    Ok(dropped)
}

impl<'a> Wanted<'a> {
    async fn read(cluster: &Cluster, served: &'a Served, body: Value, record: &Record) -> Result<Self> {
        let (api_version, kind) = (body.text("/apiVersion"), body.text("/kind"));
        let absent =
            || Problem::new(Class::Incompatible, format!("the cluster does not serve {kind} in {api_version}"));
        let resource = served.resource(api_version, kind).ok_or_else(absent)?;
        let [namespace, name] = ["/metadata/namespace", "/metadata/name"].map(|at| body.text(at).to_owned());
        let key = Key { group: resource.group.clone(), kind: kind.to_owned(), namespace, name };
        let live = cluster.get(resource.at(&key.namespace, &key.name)).await.map_err(|failure| failure.about(&key))?;
        // These names are made from the app's, so one that is taken and does not say that it is ours is someone else's.
        let is_ours = |live: &Value| match live.annotation(keys::OWNER) {
            Some(marked) => marked == owner(record),
            None => live.label(keys::NAME_LABEL) == Some(record.name()),
        };
        if live.as_ref().is_some_and(|live| !is_ours(live)) {
            let problem =
                Problem::new(Class::Conflict, "the install needs this name, and the object is not this app's");
            return Err(problem.object(key).fix("Install under another name, or remove the object.").into());
        }
        Ok(Self { key, resource, body, live })
    }

    /// Gives the uid. The garbage collector may be deleting an earlier install's object meanwhile.
    async fn write(&self, cluster: &Cluster) -> Result<String, Failure> {
        let place = self.resource.at(&self.key.namespace, &self.key.name);
        let mut patch = self.body.clone();
        for file in self.live.iter().filter_map(|live| live["data"].as_object()).flat_map(|data| data.keys()) {
            if patch["data"].get(file).is_none() && patch["stringData"].get(file).is_none() {
                patch.set(&["data", file], Value::Null);
            }
        }
        let create = Request::create(place, &self.body).following_writes();
        let [first, second] = match self.live {
            Some(_) => [Request::merge(place, &patch), create],
            None => [create, Request::merge(place, &patch)],
        };
        let reply = match cluster.send(&first.manager(MANAGER).metadata_only()).await {
            Err(failure)
                if matches!(failure.cause(), Cause::AlreadyExists | Cause::NotFound | Cause::MissingDependency) =>
            {
                cluster.send(&second.manager(MANAGER).metadata_only()).await
            }
            reply => reply,
        };
        Ok(reply?.value()?.text("/metadata/uid").to_owned())
    }
}
