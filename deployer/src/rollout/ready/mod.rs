//! Waiting, on watches, until objects are ready or have run to their end.

pub(super) mod board;
mod evidence;
mod logs;
mod testers;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::Duration;

use futures::FutureExt;
use futures::future::{join_all, select_all};
use serde_json::Value;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::time::Instant;

use self::board::{Board, Standing};
pub use self::logs::{pods_of, with_logs};
use super::for_all;
use crate::cluster::{Change, Cluster, pod_resource};
use crate::compat::Resource;
use crate::event::Event;
use crate::health::Health;
use crate::object::pod_template_pointer;
use crate::plan::Object;
use crate::problem::{Class, Problem, Problems, Result};

/// The step that a deploy's log shows once all is applied and only readiness and the testers remain.
pub const READY_STEP: &str = "Waiting for the app to be ready";

/// The step that follows it if the app has testers.
pub const TESTERS_STEP: &str = "Running the testers";

/// Marketplace's verification finds the testers' output by this.
pub const LOG_PREFIX: &str = "SMOKE_TEST ";

/// Gathering events and logs for more failures than this would only bury the first ones.
const MAX_WITH_EVIDENCE: usize = 10;

/// A wait that lasts until the cluster's deadline.
pub struct Wait<'a> {
    cluster: &'a Cluster,
    judge: fn(&Value) -> Health,
    class: Class,
    subject: &'a str,
    settle: Duration,
}

impl<'a> Wait<'a> {
    /// `judge` says how an object is doing. A failure is of `class`, and calls the object `subject`.
    pub fn new(cluster: &'a Cluster, judge: fn(&Value) -> Health, class: Class, subject: &'a str) -> Self {
        Self { cluster, judge, class, subject, settle: Duration::ZERO }
    }

    /// Requires all objects to stay ready for this long.
    pub fn settling(self, settle: Duration) -> Self {
        Self { settle, ..self }
    }

    /// Ends when all are ready, when one fails for good, or at the deadline. One watch for each kind and namespace.
    pub async fn until_done(&self, objects: &[&Object]) -> Result<()> {
        if objects.is_empty() {
            return Ok(());
        }
        let mut groups: BTreeMap<(&Resource, &str), HashSet<String>> = BTreeMap::new();
        for object in objects {
            groups.entry((&object.resource, &object.key.namespace)).or_default().insert(object.key.name.clone());
        }
        let makes_pods = |object: &&&Object| {
            pod_template_pointer(&object.key.group, &object.key.kind).is_some_and(|at| !at.is_empty())
        };
        let namespaces: BTreeSet<&str> =
            objects.iter().filter(makes_pods).map(|object| &*object.key.namespace).collect();

        let (changes, mut changed) = unbounded_channel();
        let (pod_changes, mut pod_changed) = unbounded_channel();
        let pods = pod_resource();
        // The watches outlast the deadline by the settle time, and must then still be able to reconnect.
        let patient = self.cluster.within(self.cluster.timeout() + self.settle + Duration::from_secs(5));
        let watches = groups.iter().map(|((resource, namespace), names)| {
            patient.watch(resource.all_in(namespace), Some(names), &changes).boxed_local()
        });
        // Pods only explain why a workload is not ready, so we can do without the right to see them.
        let pod_watches =
            join_all(namespaces.iter().map(|namespace| patient.watch(pods.all_in(namespace), None, &pod_changes)));

        let mut board = Board::new(objects, self.judge);
        let unready = tokio::select! {
            (failure, ..) = select_all(watches) => return Err(failure.into()),
            never = pod_watches.then(|_| std::future::pending()) => never,
            unready = self.follow(&mut board, &mut changed, &mut pod_changed) => unready,
        };
        let explained = for_all(unready.iter().enumerate(), async |(index, standing)| {
            self.explain(standing, index < MAX_WITH_EVIDENCE).await
        });
        Problems(explained.await).or(())
    }

    /// Gives the objects that failed, or at the deadline those that are not ready.
    async fn follow<'b>(
        &self,
        board: &mut Board<'b>,
        changed: &mut UnboundedReceiver<Change>,
        pod_changed: &mut UnboundedReceiver<Change>,
    ) -> Vec<Standing<'b>> {
        let mut ready_since = None;
        let mut commentary = Commentary::default();
        loop {
            let wake = ready_since.map_or(self.cluster.deadline(), |since: Instant| since + self.settle);
            tokio::select! {
                Some(change) = changed.recv() => board.object_changed(change),
                Some(change) = pod_changed.recv() => board.pod_changed(change),
                () = tokio::time::sleep_until(wake) => {}
            }
            std::iter::from_fn(|| changed.try_recv().ok()).for_each(|change| board.object_changed(change));
            std::iter::from_fn(|| pod_changed.try_recv().ok()).for_each(|change| board.pod_changed(change));

            let mut unready = board.unready();
            if unready.is_empty() {
                if ready_since.is_none() && !self.settle.is_zero() {
                    self.cluster
                        .events()
                        .emit(Event::Waiting, format!("ready; it must stay so for {} s", self.settle.as_secs()));
                }
                if ready_since.get_or_insert_with(Instant::now).elapsed() >= self.settle {
                    return unready;
                }
                continue;
            }
            ready_since = None;
            if unready.iter().any(Standing::has_failed) {
                unready.retain(Standing::has_failed);
                return unready;
            }
            if Instant::now() >= self.cluster.deadline() {
                return unready;
            }
            if board.has_seen_all() {
                commentary.tell(self.cluster, &unready);
            }
        }
    }

    async fn explain(&self, standing: &Standing<'_>, with_evidence: bool) -> Problem {
        let (subject, reason, seconds) = (self.subject, standing.reason(), self.cluster.timeout().as_secs());
        let (message, fix) = match standing.has_failed() {
            true => (format!("{subject} failed: {reason}"), "Mend the cause, then run again."),
            false => (
                format!("{subject} timed out after {seconds} s: {reason}"),
                "Mend the cause, or allow more time, then run again.",
            ),
        };
        let problem = standing.object.blame(Problem::new(self.class, message).fix(fix));
        match with_evidence {
            true => evidence::add(problem, self.cluster, standing).await,
            false => problem,
        }
    }
}

/// Says what is awaited when that changes, and each kind of trouble once.
#[derive(Default)]
struct Commentary {
    last: Option<(String, Instant)>,
    troubles: HashSet<String>,
}

impl Commentary {
    fn tell(&mut self, cluster: &Cluster, unready: &[Standing]) {
        let describe = |standing: &Standing| format!("{}: {}", standing.object.key, standing.reason());
        for trouble in unready.iter().filter(|standing| matches!(standing.health, Health::Troubled(_))).map(describe) {
            // Counts and back-off times change while the trouble stays the same.
            if self.troubles.insert(trouble.replace(|letter: char| letter.is_ascii_digit(), "")) {
                cluster.events().emit(Event::Warning, trouble);
            }
        }
        let Some(first) = unready.iter().find(|standing| matches!(standing.health, Health::Waiting(_))) else { return };
        let news = format!("{} to go; {}", unready.len(), describe(first));
        if self.last.as_ref().is_none_or(|(said, at)| *said != news && at.elapsed() > Duration::from_secs(1)) {
            cluster.events().emit(Event::Waiting, &news);
            self.last = Some((news, Instant::now()));
        }
    }
}
