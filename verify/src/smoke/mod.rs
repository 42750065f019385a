//! The smoke run: install in a fresh namespace, test, deploy again, delete, and see that nothing stays.

mod cleanup;
mod leftovers;
mod progress;
mod report;

use std::time::Instant;

use deployer::cluster::{Cluster, Kubeconfig, Request};
use deployer::event::{Event, Events};
use deployer::object::Fields;
use deployer::problem::{Problems, Result};
use deployer::rollout::stored::inventory::Inventory;
use deployer::rollout::stored::record::Record;
use deployer::rollout::{self, interruption};
use futures::FutureExt;

pub(crate) use self::leftovers::CHECKED;
use self::progress::Progress;
pub use self::report::{Outcome, Run, Stage, Step, Verification};
use crate::install::{Options, Source, install};
use crate::sandbox::{self, Sandbox};

/// Verifies the app on a cluster. It always cleans up, also when `interrupted`.
pub async fn verify(
    cluster: &Cluster,
    source: &Source,
    options: &Options,
    interrupted: impl Future<Output = ()>,
) -> Run {
    let name: String = "apptest-".chars().chain(std::iter::repeat_with(|| fastrand::digit(36)).take(8)).collect();
    let mut source = source.clone();
    let schema = &source.app.package.schema;
    for property in [schema.name_property(), schema.namespace_property()].into_iter().flatten() {
        source.app.given.set(&property.name, &name);
    }
    let mut smoke = Smoke { cluster, source: &source, options, run: Run::new(&name), inventory: Inventory::default() };
    smoke.steps(interrupted).await;

    if options.deploy.no_pods {
        // The whole control plane goes.
        smoke.run.end(Stage::Cleanup, Instant::now(), Problems::default());
    } else if cluster.has_answered() {
        let started = Instant::now();
        let cleaned =
            cleanup::remove_all(&cluster.within(cluster.timeout().max(cleanup::LEAST_TIME)), &name, smoke.inventory)
                .await;
        smoke.run.end(Stage::Cleanup, started, cleaned.err().unwrap_or_default());
    }
    smoke.run.finish(cluster.events().secrets())
}

/// The same on a control plane of its own, where no pod runs.
pub async fn verify_in_sandbox(
    sandbox: (&sandbox::Options, impl Fn(sandbox::Event<'_>)),
    source: &Source,
    options: &Options,
    (timeout, events): (std::time::Duration, &Events),
    interrupted: impl Future<Output = ()>,
) -> Result<Run> {
    let interrupted = interrupted.shared();
    let sandbox = tokio::select! {
        sandbox = Sandbox::start(sandbox.0, sandbox.1) => sandbox?,
        () = interrupted.clone() => return Err(interruption().into()),
    };
    let kubeconfig = Kubeconfig { path: Some(sandbox.kubeconfig().to_owned()), context: None };
    let cluster = Cluster::open(&kubeconfig, timeout, events).await?;
    let options = Options { deploy: rollout::Options { no_pods: true, ..options.deploy.clone() }, ..options.clone() };
    Ok(verify(&cluster, source, &options, interrupted).await)
}

struct Smoke<'a> {
    cluster: &'a Cluster,
    source: &'a Source,
    options: &'a Options,
    run: Run,
    /// What was installed, as last seen before the Application went.
    inventory: Inventory,
}

impl Smoke<'_> {
    /// Stops at the first step that fails. A deploy is told of an interruption, so that it records what it made.
    async fn steps(&mut self, interrupted: impl Future<Output = ()>) -> Option<()> {
        let (interrupted, name) = (interrupted.shared(), self.run.namespace.clone());
        let mut options = Options { throwaway: true, ..self.options.clone() };
        (options.deploy.test, options.deploy.wait) = (true, true);

        let progress = Progress::start();
        let cluster = self.cluster.reporting_to(&progress.watching(self.cluster.events()));
        let report = match unless(interrupted.clone(), self.greet()).await {
            Ok(()) => install(&cluster, self.source, &options, interrupted.clone()).await,
            Err(problems) => rollout::Report::default().failing(problems),
        };
        self.run.note(&report);
        progress.conclude(&mut self.run, report.problems, options.deploy.no_pods)?;

        let started = Instant::now();
        self.cluster.events().emit(Event::Step, "Deploying a second time");
        options.deploy.wait = false;
        let report =
            install(&self.cluster.within(self.cluster.timeout()), self.source, &options, interrupted.clone()).await;
        self.run.end(Stage::Redeploy, started, report.problems)?;

        let started = Instant::now();
        self.cluster.events().emit(Event::Step, "Deleting the Application");
        let cluster = self.cluster.within(options.deploy.ready_timeout);
        let deleted = unless(interrupted, async {
            let (served, record) = futures::join!(cluster.discover(), Record::require(&cluster, &name, &name));
            let record = record?;
            self.inventory = record.inventory.clone();
            leftovers::after_deleting(&cluster, &served?, &record).await
        });
        let left = deleted.await.unwrap_or_else(|problems| leftovers::Left { problems, warnings: Vec::new() });
        for warning in left.warnings {
            self.cluster.events().emit(Event::Warning, &warning);
            self.run.warnings.push(warning);
        }
        self.run.end(Stage::Delete, started, left.problems)
    }

    async fn greet(&mut self) -> Result<()> {
        let version = self.cluster.send(&Request::path("/version")).await?.value()?;
        self.run.server_version = version.text("/gitVersion").to_owned();
        let Run { server_version, namespace, .. } = &self.run;
        self.cluster
            .events()
            .emit(Event::Step, format!("Verifying on Kubernetes {server_version} in namespace {namespace}"));
        Ok(())
    }
}

async fn unless<T>(interrupted: impl Future<Output = ()>, work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::select! {
        result = work => result,
        () = interrupted => Err(Problems::from(interruption())),
    }
}
