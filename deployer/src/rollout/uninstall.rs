//! Removing an app: its delete hooks, its objects in the reverse of their order, and last its Application, which holds
//! the inventory. So an interrupted uninstall can be run again.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::removal::{Fate, Listed};
use super::report::Journal;
use super::stored::inventory::{Entry, Role};
use super::stored::record::Record;
use super::stored::vault::Vault;
use super::stored::{MANAGER, delete_hooks};
use super::{Options, Rollout, for_all};
use crate::cluster::{Cause, Cluster, Failure, Request, builtin};
use crate::compat::Served;
use crate::object::{Fields, Key};
use crate::plan::hooks::When;
use crate::plan::{self, Server, Target, Wave, application_resource, keys};
use crate::problem::{Class, Problem, Problems, Result};

/// How to uninstall.
#[derive(Clone, Copy, Default)]
pub struct Uninstall {
    /// Also deletes what is protected: volume claims, volumes, Namespaces, CRDs and objects marked `keep`.
    pub purge: bool,
    /// Leaves out the delete hooks.
    pub no_hooks: bool,
}

/// What an uninstall did.
#[derive(Default, Serialize)]
pub struct Removed {
    /// What it deleted.
    pub deleted: Vec<Key>,
    /// What it left.
    pub kept: Vec<Kept>,
}

/// An object that stays.
#[derive(Serialize)]
pub struct Kept {
    /// The object.
    #[serde(flatten)]
    pub key: Key,
    /// Why.
    pub reason: String,
}

/// Removes what the inventory of this Application holds, and the Application.
pub async fn uninstall(cluster: &Cluster, name: &str, namespace: &str, how: Uninstall) -> Result<Removed> {
    let (served, record, _) = futures::join!(
        cluster.discover(),
        Record::require(cluster, name, namespace),
        Vault::read(cluster, name, namespace)
    );
    let (served, mut record) = (served?, record?);
    let target = Target {
        name: name.to_owned(),
        namespace: namespace.to_owned(),
        application_uid: Some(record.uid().to_owned()),
        server: Server::Live,
        ..Target::default()
    };
    let stored = if how.no_hooks { Vec::new() } else { delete_hooks::load(cluster, &record).await? };
    let (journal, options, hooks) =
        (Journal::new(cluster.events()), Options::default(), plan::plan_hooks(stored, &served, &target));
    hooks.problems.iter().for_each(|problem| journal.skip(format!("a delete hook: {problem}")));
    let rollout = Rollout::new(cluster, &options, (&target, &served, &hooks), &journal);
    let mut removal =
        Removal { cluster, served: &served, target: &target, journal: &journal, how, removed: Removed::default() };

    let run_hooks = async |when, record: &mut Record| {
        let ran = rollout.run_hooks(when, Vec::new()).await;
        let advise =
            |problem: Problem| problem.fix("Mend the cause and run again, or leave the hooks out with --no-hooks.");
        save_notes(cluster, &journal, record)
            .await
            .and(ran.map_err(|problems| problems.into_iter().map(advise).collect()))
    };
    run_hooks(When::PreDelete, &mut record).await?;
    removal.remove(&mut record, &[Role::App, Role::Shared]).await?;
    run_hooks(When::PostDelete, &mut record).await?;
    removal.remove(&mut record, &[Role::Hook, Role::Support]).await?;

    let key =
        Key { group: "app.k8s.io".into(), kind: "Application".into(), namespace: namespace.into(), name: name.into() };
    cluster
        .delete(application_resource().at(namespace, name), record.uid())
        .await
        .map_err(|failure| failure.about(&key))?;
    removal.removed.deleted.push(key);
    Ok(removal.removed)
}

/// Writes what the journal has noted, if anything.
async fn save_notes(cluster: &Cluster, journal: &Journal, record: &mut Record) -> Result<()> {
    if journal.has_notes() {
        record.write(cluster, &json!({}), |inventory| journal.enter_into(inventory)).await?;
    }
    Ok(())
}

struct Removal<'a> {
    cluster: &'a Cluster,
    served: &'a Served,
    target: &'a Target,
    journal: &'a Journal,
    how: Uninstall,
    removed: Removed,
}

impl Removal<'_> {
    async fn remove(&mut self, record: &mut Record, roles: &[Role]) -> Result<()> {
        let vault = Vault::key_for(&self.target.name, &self.target.namespace);
        // A run that was killed may have stored the secrets and not listed them.
        record.inventory.entries.entry(vault.clone()).or_insert(Entry { role: Role::Support, uid: String::new() });
        let entries = record.inventory.entries.iter().filter(|(_, entry)| roles.contains(&entry.role));
        let listed = Listed::read_all(self.cluster, self.served, entries, &self.target.owner()).await?;
        listed.iter().for_each(|listed| listed.note_uid(self.journal));
        save_notes(self.cluster, self.journal, record).await?;

        let mut waves: BTreeMap<u8, Vec<&Listed>> = BTreeMap::new();
        for listed in listed.iter().filter(|listed| listed.fate != Fate::Gone) {
            waves.entry(turn(listed)).or_default().push(listed);
        }
        for wave in waves.into_values() {
            let outcomes = for_all(&wave, async |listed| {
                let kept = match &listed.fate {
                    Fate::Delete if listed.key == vault => self.claim_in_need(record).await?,
                    Fate::Protected(_) if self.how.purge && listed.key.is_crd() => self.other_user_of(listed).await?,
                    Fate::Protected(_) if self.how.purge => None,
                    _ => listed.kept_because().map(str::to_owned),
                };
                match kept {
                    Some(_) => self.release(listed, record.uid()).await?,
                    None => self.delete(listed).await?,
                }
                Ok::<_, Problems>(kept)
            });
            let mut problems = Problems::default();
            for (listed, outcome) in wave.iter().zip(outcomes.await) {
                match problems.keep(outcome) {
                    Some(Some(reason)) => self.removed.kept.push(Kept { key: listed.key.clone(), reason }),
                    Some(None) => self.removed.deleted.push(listed.key.clone()),
                    None => {}
                }
            }
            problems.or(())?;
        }
        Ok(())
    }

    /// What has a finalizer is waited for, since its controller may be next to go.
    async fn delete(&self, listed: &Listed) -> Result<()> {
        let about = |failure: Failure| failure.about(&listed.key);
        self.cluster.delete(listed.place(), &listed.uid).await.map_err(about)?;
        let finalizers = listed.live.value()["metadata"]["finalizers"].clone();
        if finalizers.is_null() || self.cluster.gone(listed.place(), &listed.uid).await.map_err(about)? {
            self.journal.info(format!("{} deleted", listed.key));
            return Ok(());
        }
        let problem =
            Problem::new(Class::Leftovers, format!("its finalizers still hold it: {finalizers}")).object(&listed.key);
        Err(problem.fix("See that the controller behind them runs, or remove them; then run again.").into())
    }

    /// Takes the Application from the owners of an object that stays, or the garbage collector would delete it.
    async fn release(&self, listed: &Listed, application_uid: &str) -> Result<()> {
        let live = listed.live.value();
        let (ours, others): (Vec<&Value>, Vec<&Value>) =
            live.list("/metadata/ownerReferences").iter().partition(|owner| owner["uid"] == application_uid);
        if !ours.is_empty() {
            let patch = json!({"metadata": {"uid": listed.uid, "ownerReferences": others}});
            self.cluster
                .send(&Request::merge(listed.place(), &patch).manager(MANAGER))
                .await
                .map_err(|failure| failure.about(&listed.key))?;
        }
        Ok(())
    }

    /// A volume claim whose data the stored secrets may open. StatefulSets and operators make claims that no inventory
    /// lists, so if the app may have had any, each one in the namespace counts that is not another app's.
    async fn claim_in_need(&self, record: &Record) -> Result<Option<String>> {
        let vault = Vault::read(self.cluster, &self.target.name, &self.target.namespace).await?;
        if vault.is_ok_and(|vault| !vault.outlives()) {
            return Ok(None);
        }
        let resource = builtin("v1", "PersistentVolumeClaim", "persistentvolumeclaims", true);
        let claims = self.cluster.list(resource.all_in(record.namespace()), "").await?;
        let owner = self.target.owner();
        let found = claims.iter().find(|claim| claim.annotation(keys::OWNER).is_none_or(|other| other == owner));
        let elsewhere = self
            .removed
            .kept
            .iter()
            .map(|kept| &kept.key)
            .find(|key| key.group.is_empty() && key.kind.starts_with("PersistentVolume"));
        let claim = found
            .map(|claim| format!("PersistentVolumeClaim {}", claim.text("/metadata/name")))
            .or(elsewhere.map(Key::to_string));
        Ok(claim.map(|claim| format!("a reinstall needs its passwords while {claim} remains")))
    }

    /// Deleting a CRD deletes its resources in every namespace, so nobody else may have any, or list the CRD.
    async fn other_user_of(&self, crd: &Listed) -> Result<Option<String>> {
        let live = crd.live.value();
        let look = async {
            if let Some(resource) = self.served.preferred(live.text("/spec/group"), live.text("/spec/names/kind")) {
                let all = resource.all_in("");
                let found = self.cluster.collect(all, Request::get(all).list_metadata_only()).await?;
                if found.iter().any(|object| object["metadata"]["deletionTimestamp"].is_null()) {
                    return Ok(Some("resources of its kind remain".to_owned()));
                }
            }
            let applications = application_resource();
            for other in self.cluster.list(applications.all_in(""), "").await? {
                let (name, namespace) = (other.text("/metadata/name"), other.text("/metadata/namespace"));
                let record = Record::read(self.cluster, name, namespace).await;
                let lists_it = record.map_or(true, |record| {
                    record.is_some_and(|record| record.inventory.entries.contains_key(&crd.key))
                });
                if lists_it && (name, namespace) != (&self.target.name, &self.target.namespace) {
                    return Ok(Some(format!("Application {namespace}/{name} shares it")));
                }
            }
            Ok::<_, Failure>(None)
        };
        match look.await {
            Err(failure) if failure.cause() == Cause::Denied => {
                Ok(Some("this account cannot see whether others use it".to_owned()))
            }
            found => Ok(found?),
        }
    }
}

/// The reverse of the install's waves. Volumes follow their claims, and the stored secrets depend on what stays of both.
fn turn(listed: &Listed) -> u8 {
    let key = &listed.key;
    match Wave::of(key, &Value::Null) {
        Wave::Custom => 0,
        Wave::Registrations => 1,
        Wave::Workloads => 2,
        Wave::Dependencies if !key.is("", "PersistentVolume") => 3,
        Wave::Dependencies | Wave::Definitions => 4,
    }
}
