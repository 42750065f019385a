//! Removing all that a smoke run made, and nothing else.
//!
//! The run's namespace owns what it made cluster-wide, so the garbage collector removes that even if this process dies.
//! An object that another run has joined as an owner stays until that run is done too.

use std::time::{Duration, Instant};

use deployer::cluster::{Cause, Cluster, Failure, Request, namespace_resource};
use deployer::compat::Served;
use deployer::event::Event;
use deployer::object::Fields;
use deployer::plan::Wave;
use deployer::problem::{Class, Problem, Problems, Result};
use deployer::rollout::for_all;
use deployer::rollout::removal::{Fate, Listed};
use deployer::rollout::stored::inventory::Inventory;
use deployer::rollout::stored::record::Record;
use serde_json::{Value, json};

use crate::install::stop_job;

/// Pods take up to 30 s to stop and a namespace 5 s more, however short the run's timeout.
pub const LEAST_TIME: Duration = Duration::from_secs(180);

/// After this long, the controller behind a finalizer on the app's own resources is taken to have gone with the app.
const FINALIZER_PATIENCE: Duration = Duration::from_secs(15);

/// `inventory` serves if the Application is gone already.
pub async fn remove_all(cluster: &Cluster, name: &str, inventory: Inventory) -> Result<()> {
    let namespaces = namespace_resource();
    let place = namespaces.at("", name);
    let namespace = match cluster.get(place).await {
        Ok(Some(namespace)) => namespace,
        // An account that cannot see the namespace did not get to make it.
        Err(failure) if !matches!(failure.cause(), Cause::Denied | Cause::Unauthorized) => return Err(failure.into()),
        _ => return Ok(()),
    };
    cluster.events().emit(Event::Step, format!("Removing namespace {name}"));
    let uid = namespace.text("/metadata/uid");
    let (served, latest) = futures::join!(cluster.discover(), final_inventory(cluster, name));
    let inventory = latest.unwrap_or(inventory);
    cluster.delete(place, uid).await?;

    let sweep = Sweep { cluster, served: &served?, inventory: &inventory, name, uid, started: Instant::now() };
    let mut remaining = Vec::new();
    let done = cluster.poll(async || {
        let namespace = cluster.get(place).await?;
        remaining = sweep.step(namespace.is_none()).await?;
        remaining.extend(namespace.as_ref().map(stuck));
        Ok::<_, Problems>(remaining.is_empty().then_some(()))
    });
    done.await?;
    Problems(remaining).or(())
}

/// A Job that still runs could add to the inventory, so it is stopped first.
async fn final_inventory(cluster: &Cluster, name: &str) -> Option<Inventory> {
    let record = Record::read(cluster, name, name).await.ok()??;
    // If it does not stop, deleting the namespace ends it.
    let _ = stop_job(&cluster.within(LEAST_TIME / 3), &record).await;
    Some(Record::read(cluster, name, name).await.ok().flatten().unwrap_or(record).inventory)
}

struct Sweep<'a> {
    cluster: &'a Cluster,
    served: &'a Served,
    inventory: &'a Inventory,
    name: &'a str,
    uid: &'a str,
    started: Instant,
}

impl Sweep<'_> {
    /// Deletes what is due, and gives what is still there.
    async fn step(&self, namespace_gone: bool) -> Result<Vec<Problem>> {
        let overdue = self.started.elapsed() > FINALIZER_PATIENCE;
        let entries = self.inventory.entries.iter().filter(|(key, _)| match Wave::of(key, &Value::Null) {
            Wave::Custom if overdue => true,
            _ if key.namespace == self.name => false,
            // A webhook or an APIService without its pods would keep the namespace from being deleted.
            Wave::Registrations => true,
            _ => namespace_gone,
        });
        let listed = Listed::read_all(self.cluster, self.served, entries, &format!("{0}/{0}", self.name)).await?;
        let outcomes = for_all(&listed, async |listed| {
            self.remove(listed, overdue).await.map_err(|failure| failure.about(&listed.key))
        });
        let remains = outcomes.await.into_iter().collect::<Result<Vec<bool>>>()?;
        let remaining = listed.iter().zip(remains).filter(|(_, remains)| *remains);
        let problem = |listed: &Listed| {
            Problem::new(Class::Leftovers, "the run could not remove it").object(&listed.key).fix("Delete it by hand.")
        };
        Ok(remaining.map(|(listed, _)| problem(listed)).collect())
    }

    /// Says whether the object was still there, and ours to remove.
    async fn remove(&self, listed: &Listed, overdue: bool) -> Result<bool, Failure> {
        let live = listed.live.value();
        let owners = live.list("/metadata/ownerReferences");
        let held = owners.iter().any(|owner| owner["uid"] == self.uid);
        let ours = match listed.key.namespace.as_str() {
            "" => held && owners.len() == 1,
            _ => matches!(listed.fate, Fate::Delete | Fate::Protected(_)),
        };
        if !ours {
            // With other owners, the garbage collector either deletes it or takes our namespace from among them.
            return Ok(held);
        }
        let preconditions = json!({"uid": listed.uid, "resourceVersion": live["metadata"]["resourceVersion"]});
        let request = match live["metadata"]["deletionTimestamp"] {
            Value::Null => Request::delete(
                listed.place(),
                &json!({"preconditions": preconditions, "propagationPolicy": "Background"}),
            ),
            _ if overdue && Wave::of(&listed.key, &Value::Null) == Wave::Custom => {
                Request::merge(listed.place(), &json!({"metadata": {"uid": listed.uid, "finalizers": null}}))
            }
            _ => return Ok(true),
        };
        match self.cluster.send(&request).await {
            Err(failure)
                if !matches!(
                    failure.cause(),
                    Cause::NotFound | Cause::Stale | Cause::MissingNamespace | Cause::MissingDependency
                ) =>
            {
                Err(failure)
            }
            _ => Ok(true),
        }
    }
}

fn stuck(namespace: &Value) -> Problem {
    let holding = namespace.list("/status/conditions").iter().filter(|condition| condition["status"] == "True");
    let reasons: Vec<&str> = holding.map(|condition| condition.text("/message")).collect();
    Problem::new(Class::Leftovers, "it is still being deleted")
        .object(format!("Namespace {}", namespace.text("/metadata/name")))
        .detail(reasons.join("\n"))
        .fix("Remove what holds it. The cluster then deletes it, and all that it owns.")
}
