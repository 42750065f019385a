//! Removing an app: its delete hooks, its objects in the reverse of their order, and last its Application, which holds
//! the inventory. So an interrupted uninstall can be run again.

mod in_use;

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
use crate::cluster::{Cluster, Failure, Request};
use crate::compat::Served;
use crate::object::{Fields, Key};
use crate::plan::hooks::When;
use crate::plan::{self, Server, Target, Wave, application_resource};
use crate::problem::{Class, Problem, Problems, Result};

const OUT_OF_REACH: &str =
    "Run again once this can be read: the Application stays until then. To leave it behind, delete the Application.";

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
    let mut removal = Removal {
        cluster,
        served: &served,
        target: &target,
        journal: &journal,
        how,
        removed: Removed::default(),
        out_of_reach: Problems::default(),
    };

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
    removal.out_of_reach.or(())?;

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
    out_of_reach: Problems,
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

        // The Application is the only record of what we cannot see, so it must stay.
        let unseen = listed.iter().filter(|listed| listed.role != Role::Shared && listed.key != vault);
        let unseen = unseen.filter_map(|listed| match &listed.fate {
            Fate::Unknown(reason) => Some(Problem::new(Class::Leftovers, reason).object(&listed.key).fix(OUT_OF_REACH)),
            _ => None,
        });
        self.out_of_reach.extend(unseen);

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
