//! Changing a cluster: preflight, apply, wait, prune and the assembly phase.
//!
//! A first install of a usual app takes six round trips: discovery, the dry runs, the write-ahead record, two waves
//! and the final record.

mod app;
mod apply;
mod bookkeeping;
mod deploy;
pub mod diff;
mod failure;
mod gather;
mod generated;
mod own_account;
mod preflight;
mod prune;
pub mod ready;
pub mod removal;
mod report;
pub mod status;
pub mod stored;
pub mod uninstall;

use std::cell::OnceCell;
use std::collections::HashSet;
use std::time::Duration;

use futures::{StreamExt, stream};
use serde_json::Value;

pub use self::app::{App, Planned, Unloaded};
pub use self::deploy::{deploy, interruption};
pub use self::failure::summary;
pub use self::preflight::check_server;
use self::report::Journal;
pub use self::report::{Action, Outcome, Report, Stale};
use crate::cluster::{Cluster, IN_FLIGHT};
use crate::compat::Served;
use crate::object::Key;
use crate::plan::update::replicas::Autoscaled;
use crate::plan::{Crds, Object, Plan, Target};

/// How to deploy.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Sets the testers apart. With `wait`, they run once the app is ready.
    pub test: bool,
    /// Stops after preflight, and writes nothing.
    pub dry_run: bool,
    /// Waits until the app is ready.
    pub wait: bool,
    /// Deletes what an earlier run installed and this one does not.
    pub prune: bool,
    /// The cluster runs no pods, so what needs one is skipped.
    pub no_pods: bool,
    /// This process runs in the deployer image, so its file system shows what that image has.
    pub in_own_image: bool,
    /// How long the app must stay ready.
    pub settle: Duration,
    /// How long the app may take to become ready.
    pub ready_timeout: Duration,
    /// How long the testers may take.
    pub tester_timeout: Duration,
}

/// One plan on its way into one cluster.
struct Rollout<'a> {
    cluster: Cluster,
    options: &'a Options,
    target: &'a Target,
    served: &'a Served,
    plan: &'a Plan,
    journal: &'a Journal,
    planned: HashSet<&'a Key>,
    crds: OnceCell<Crds<'a>>,
    autoscaled: Autoscaled,
    rights: preflight::rights::Rights,
    owners: preflight::owner::Owners,
    /// Whether each verdict keeps the object as it is and as it would be.
    previews: bool,
}

impl<'a> Rollout<'a> {
    fn new(
        cluster: &Cluster,
        options: &'a Options,
        (target, served, plan): (&'a Target, &'a Served, &'a Plan),
        journal: &'a Journal,
    ) -> Self {
        Self {
            cluster: cluster.clone(),
            options,
            target,
            served,
            plan,
            journal,
            planned: plan.objects.iter().map(|object| &object.key).collect(),
            crds: OnceCell::new(),
            autoscaled: Autoscaled::of(&plan.objects),
            rights: Default::default(),
            owners: Default::default(),
            previews: false,
        }
    }

    /// The app's own CRD for an object's kind, and its content.
    fn crd_of(&self, object: &Object) -> Option<(&'a Object, &Value)> {
        self.crds.get_or_init(|| Crds::of(&self.plan.objects)).defining(&object.key)
    }
}

/// Does `work` for each item, many at once, and gives the results in the items' order.
pub async fn for_all<T, R>(items: impl IntoIterator<Item = T>, work: impl AsyncFn(T) -> R) -> Vec<R> {
    let work = &work;
    let numbered = stream::iter(items.into_iter().enumerate()).map(async |(index, item)| (index, work(item).await));
    let mut results: Vec<(usize, R)> = numbered.buffer_unordered(IN_FLIGHT).collect().await;
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
