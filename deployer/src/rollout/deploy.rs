//! The Job, from the app on disk to the Application's phase.

use std::time::Duration;

use serde_json::json;

use super::app::{App, Planned, Unloaded};
use super::gather::{Gathered, State, no_placeholder};
use super::preflight::Verdict;
use super::removal::Listed;
use super::report::Journal;
use super::stored::config_maps;
use super::stored::record::Record;
use super::{Options, Report, Rollout, failure};
use crate::cluster::{Cluster, Request};
use crate::plan::Object;
use crate::problem::{Class, Problem, Result};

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
        planned.skipped.iter().for_each(|check| journal.skip(check.clone()));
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
}
