//! The Job, from the app on disk to the Application's phase.

use std::time::Duration;

use serde_json::{Value, json};

use super::gather::{App, Gathered, Planned, State, Unloaded, no_placeholder};
use super::preflight::Verdict;
use super::removal::{Fate, Listed};
use super::report::Journal;
use super::stored::inventory::{Entry, Role};
use super::stored::record::{self, Record};
use super::stored::vault::{self, Vault};
use super::stored::{config_maps, delete_hooks, secrets};
use super::{Action, Options, Report, Rollout, failure, for_all};
use crate::cluster::{Cause, Cluster, Request, builtin};
use crate::object::Fields;
use crate::package::Kind;
use crate::plan::{Object, Stage, Wave, keys};
use crate::problem::{Class, Problem, Problems, Result};

/// Each start after the first takes up the secrets that another run stored meanwhile.
const MAX_STARTS: usize = 5;

/// Deploys the app that `load` gives, until done or `interrupted`. A failure is also recorded on the Application.
pub async fn deploy(
    cluster: &Cluster,
    load: impl FnOnce() -> Result<App, Unloaded> + Send + 'static,
    options: &Options,
    interrupted: impl Future<Output = ()>,
) -> Report {
    let journal = Journal::new(cluster.events());
    journal.report().dry_run = options.dry_run;
    let outcome = tokio::select! {
        outcome = Box::pin(run(cluster, load, options, &journal)) => outcome,
        () = interrupted => Err(interruption().into()),
    };
    let mut problems = outcome.err().unwrap_or_default();
    problems.mask(cluster.events().secrets());
    if !problems.is_empty() && !options.dry_run {
        failure::record(cluster, &journal, &problems, options).await;
    }
    journal.finish(problems)
}

/// The problem of a run that a signal ended.
pub fn interruption() -> Problem {
    Problem::new(Class::Unavailable, "the run was interrupted").fix("Run again: it finishes what this run began.")
}

async fn run(
    cluster: &Cluster,
    load: impl FnOnce() -> Result<App, Unloaded> + Send + 'static,
    options: &Options,
    journal: &Journal,
) -> Result<()> {
    let mut gathered = Gathered::new(cluster, load, journal).await?;
    for _ in 0..MAX_STARTS {
        let planned = gathered.plan(cluster, options).await?;
        let mut record = gathered.state.record.take().ok_or_else(|| no_placeholder(journal))?;
        let rollout = Rollout::new(cluster, options, (&planned.target, &gathered.served, &planned.plan), journal);
        let finished = rollout.deploy(&planned, &gathered, &mut record).await;
        if finished.map_err(|problems| rollout.with_missing_rights(problems))? {
            return Ok(());
        }
        gathered.state = State::read(cluster, &gathered.app, record.name(), record.namespace()).await?;
    }
    Err(Problem::new(Class::Unavailable, "other runs keep changing the stored secrets").fix("Run again.").into())
}

/// All that preflight found to do.
struct Checked<'a> {
    verdicts: Vec<(&'a Object, Verdict)>,
    stale: Vec<Listed>,
    vault_write: Option<Request>,
}

impl<'a> Rollout<'a> {
    /// Gives `false`, with nothing applied, if another run stored other secrets than these templates were given.
    async fn deploy(&self, planned: &Planned, gathered: &Gathered, record: &mut Record) -> Result<bool> {
        let (target, journal) = (self.target, self.journal);
        journal.step(format!(
            "Checking {} objects of {} against Kubernetes {}",
            self.plan.objects.len(),
            target.owner(),
            self.served.version
        ));
        self.plan.converted.iter().for_each(|converted| journal.info(converted.to_string()));
        journal.report().converted.clone_from(&self.plan.converted);
        let Checked { verdicts, stale, vault_write } = self.check(planned, gathered, record).await?;
        if self.options.dry_run {
            verdicts.iter().for_each(|(object, verdict)| journal.done(&object.key, verdict.action));
            self.prune(&stale, false).await?;
            return Ok(true);
        }

        journal.step("Applying");
        let vault = gathered.state.vault.as_ref().and_then(|vault| vault.as_ref().ok());
        let (stored, recorded) =
            futures::join!(self.store_secrets(vault, vault_write), self.write_ahead(&verdicts, &stale, record));
        if !recorded.and(stored)? {
            return Ok(false);
        }
        if let Some(application) = self.apply(verdicts).await? {
            record.refresh(application);
        }
        self.store_delete_hooks(record).await?;
        if self.options.no_pods {
            self.check_pod_templates().await.or(())?;
        }
        self.prune(&stale, self.options.prune).await?;
        self.record_success(record).await?;
        journal.report().applied = true;

        if self.options.wait {
            self.within(self.options.ready_timeout).await_ready().await?;
        }
        if self.options.wait && self.options.test {
            self.within(self.options.tester_timeout).run_testers().await?;
            record
                .write(&self.cluster.within(self.cluster.timeout()), &json!({}), |inventory| {
                    journal.enter_into(inventory)
                })
                .await?;
        }
        self.remove_own_account().await;
        Ok(true)
    }

    /// The same rollout with a new deadline.
    fn within(&self, timeout: Duration) -> Self {
        Self::new(&self.cluster.within(timeout), self.options, (self.target, self.served, self.plan), self.journal)
    }

    /// Every check, in one round of requests, and every problem that they find.
    async fn check(&self, planned: &Planned, gathered: &Gathered, record: &Record) -> Result<Checked<'a>> {
        let mut problems = self.plan.problems.clone();
        let (verdicts, stale, vault_write, quotas, ()) = futures::join!(
            self.preflight(record, gathered.state.namespace.as_ref(), &mut problems),
            self.find_stale(record),
            self.check_vault(planned, gathered, record),
            self.quotas(),
            self.check_constraints(&gathered.app.package.schema),
        );
        let (stale, vault_write) = (problems.keep(stale).unwrap_or_default(), problems.keep(vault_write).flatten());
        if problems.is_empty() {
            problems = self.check_quotas(&quotas, &verdicts);
        }
        if Record::may_need_parts(verdicts.len() + record.inventory.entries.len() / 2) {
            problems.extend(self.need(&["get", "create"], config_maps().all_in(&self.target.namespace)).await);
        }
        problems.or(Checked { verdicts, stale, vault_write })
    }

    /// The write that keeps the secrets. It is required only if they would otherwise be lost.
    async fn check_vault(&self, planned: &Planned, gathered: &Gathered, record: &Record) -> Result<Option<Request>> {
        let Some(vault) = &gathered.state.vault else { return Ok(None) };
        let schema = &gathered.app.package.schema;
        let has_storage_class =
            schema.properties.iter().any(|property| matches!(property.kind, Kind::StorageClass { .. }));
        let outlives = has_storage_class || self.plan.objects.iter().any(may_have_claims);
        let failure =
            match vault.as_ref().map(|vault| vault.write(planned.parameters.kept(), &record.application, outlives)) {
                Ok(None) => return Ok(None),
                Ok(Some(write)) => match self.cluster.send(&write.clone().dry_run()).await {
                    Err(failure) if !vault::lost_the_race(&failure) && failure.cause() != Cause::NoDryRun => failure,
                    _ => return Ok(Some(write)),
                },
                Err(failure) => failure.clone(),
            };
        if !planned.parameters.generated() {
            return Ok(None);
        }
        let key = Vault::key_for(&self.target.name, &self.target.namespace);
        let lacking = self.need(&["get", "create", "patch"], secrets().at(&key.namespace, &key.name)).await;
        let problems =
            lacking.filter(|_| failure.cause() == Cause::Denied).map_or_else(|| failure.problems(), Problems::from);
        let explain = |problem: Problem| Problem {
            message: format!("the generated secrets cannot be stored: {}", problem.message),
            ..problem
        };
        Err(problems.into_iter().map(|problem| explain(problem).object(&key)).collect())
    }

    async fn store_secrets(&self, vault: Option<&Vault>, write: Option<Request>) -> Result<bool> {
        let Some(vault) = vault else { return Ok(true) };
        let uid = match write {
            None => vault.uid().map(str::to_owned),
            Some(write) => match self.cluster.send(&write).await {
                Err(failure) if vault::lost_the_race(&failure) => return Ok(false),
                reply => Some(
                    reply
                        .and_then(|reply| reply.value())
                        .map_err(|failure| failure.about(&vault.key))?
                        .text("/metadata/uid")
                        .to_owned(),
                ),
            },
        };
        uid.into_iter().for_each(|uid| self.journal.note(&vault.key, Some(Entry { role: Role::Support, uid })));
        Ok(true)
    }

    /// Lists each object before it is written, so that a run which is killed leaves nothing unknown behind.
    async fn write_ahead(&self, verdicts: &[(&Object, Verdict)], stale: &[Listed], record: &mut Record) -> Result<()> {
        let due = || verdicts.iter().filter(|(object, _)| self.needs_a_pod(object).is_none());
        for (object, verdict) in due() {
            self.note(object, verdict.action, if verdict.action == Action::Created { "" } else { &verdict.uid });
        }
        stale.iter().for_each(|listed| listed.note_uid(self.journal));
        if stale.is_empty() && due().all(|(object, verdict)| verdict.writes.is_empty() && object.stage != Stage::Tester)
        {
            return Ok(());
        }
        record.write(&self.cluster, &record::phase("Pending"), |inventory| self.journal.enter_into(inventory)).await
    }

    async fn store_delete_hooks(&self, record: &Record) -> Result<()> {
        let key = delete_hooks::key(record);
        match delete_hooks::save(&self.cluster, self.plan, record).await {
            Ok(None) => {}
            Ok(entry) => self.journal.note(&key, entry),
            Err(failure) if failure.cause() == Cause::Denied => {
                self.journal
                    .warn(format!("`uninstall` will not run the delete hooks: this account may not write {key}"));
            }
            Err(failure) => return Err(failure.about(key)),
        }
        Ok(())
    }

    async fn record_success(&self, record: &mut Record) -> Result<()> {
        let mut patch = record::phase("Success");
        patch.set(&["metadata", "annotations", keys::FAILURE], Value::Null);
        let written = record.write(&self.cluster, &patch, |inventory| {
            self.journal.enter_into(inventory);
            inventory.revision = inventory.revision.max(self.target.revision);
        });
        written.await?;
        failure::clear_condition(&self.cluster, &record.application).await;
        Ok(())
    }

    /// The last call of a successful run, since it ends our rights. A failure here leaves the install as good as it was.
    async fn remove_own_account(&self) {
        let cluster = self.cluster.within(Duration::from_secs(10));
        let resource = builtin("v1", "ServiceAccount", "serviceaccounts", true);
        let accounts = resource.all_in(&self.target.namespace);
        let selector =
            format!("{}={},{}={}", keys::NAME_LABEL, self.target.name, keys::COMPONENT_LABEL, keys::DEPLOYER_COMPONENT);
        let mut outcome =
            cluster.send(&Request::delete(accounts, &json!({})).with("labelSelector", &selector)).await.map(drop);
        if outcome.as_ref().is_err_and(|failure| failure.cause() == Cause::Denied) {
            let each = async |account: Value| {
                cluster
                    .delete(
                        resource.at(accounts.namespace, account.text("/metadata/name")),
                        account.text("/metadata/uid"),
                    )
                    .await
            };
            outcome =
                async { for_all(cluster.list(accounts, &selector).await?, each).await.into_iter().collect() }.await;
        }
        // A retry of a deletion that went through finds that we no longer exist.
        if let Some(failure) = outcome.err().filter(|failure| failure.cause() != Cause::Unauthorized) {
            self.journal.warn(format!("the deployer's own account was not removed: {failure}"));
        }
    }

    /// The stale objects, as they are now. With `--prune`, the rights to delete them are checked.
    pub(super) async fn find_stale(&self, record: &Record) -> Result<Vec<Listed>> {
        let entries = record.inventory.entries.iter();
        let dropped = entries
            .filter(|(key, entry)| matches!(entry.role, Role::App | Role::Shared) && !self.planned.contains(key));
        let stale = Listed::read_all(&self.cluster, self.served, dropped, &self.target.owner()).await?;
        let mut problems = Problems::default();
        for listed in stale.iter().filter(|listed| self.options.prune && listed.fate == Fate::Delete) {
            problems.extend(self.need(&["delete"], listed.place()).await.map(|problem| problem.object(&listed.key)));
        }
        problems.or(stale)
    }

    /// Reports the stale objects, and deletes those that it may if asked to.
    async fn prune(&self, stale: &[Listed], delete: bool) -> Result<()> {
        let outcomes = for_all(stale, async |listed| {
            let pruned = delete && listed.fate == Fate::Delete;
            if pruned {
                self.cluster.delete(listed.place(), &listed.uid).await.map_err(|failure| failure.about(&listed.key))?;
            }
            if pruned || matches!(listed.fate, Fate::Gone | Fate::NotOurs(_)) {
                self.journal.note(&listed.key, None);
            }
            listed.as_stale(pruned).into_iter().for_each(|stale| self.journal.stale(stale));
            Ok::<_, Problems>(())
        });
        outcomes.await.into_iter().filter_map(Result::err).flatten().collect::<Problems>().or(())
    }
}

/// An operator may make claims for any custom resource.
fn may_have_claims(object: &Object) -> bool {
    let mentions_claims = || {
        str::from_utf8(&object.body.bytes())
            .is_ok_and(|body| body.contains("\"volumeClaimTemplates\"") || body.contains("\"persistentVolumeClaim\""))
    };
    object.key.is("", "PersistentVolumeClaim")
        || object.wave == Wave::Custom
        || object.wave == Wave::Workloads && mentions_claims()
}
