//! What a deploy would change, from the server's dry run, with no secret in it.

mod text;

use serde::Serialize;
use serde_json::Value;

use super::app::App;
use super::gather::Gathered;
use super::report::Journal;
use super::stored::record::Record;
use super::{Action, Options, Rollout, Stale};
use crate::cluster::Cluster;
use crate::object::Key;
use crate::problem::Result;

/// The differences between the cluster and an app.
#[derive(Serialize)]
pub struct Diff {
    /// The objects that would change. Hooks that run each time are not among them.
    pub changes: Vec<Change>,
    /// What an earlier run installed and the app no longer has.
    pub stale: Vec<Stale>,
}

/// One object that would change.
#[derive(Serialize)]
pub struct Change {
    /// The object.
    #[serde(flatten)]
    pub key: Key,
    /// What would be done.
    pub action: Action,
    /// A unified diff of its YAML.
    pub diff: String,
}

/// Compares an app with the cluster. It writes nothing, and the app need not be installed.
pub async fn diff(cluster: &Cluster, app: App) -> Result<Diff> {
    let (journal, options) = (Journal::new(cluster.events()), Options { dry_run: true, ..Options::default() });
    journal.report().dry_run = true;
    let mut gathered = Gathered::new(cluster, || Ok(app), &journal).await?;
    let planned = gathered.plan(cluster, &options).await?;
    let record = gathered
        .state
        .record
        .take()
        .unwrap_or_else(|| Record { application: Value::Null, inventory: Default::default() });
    let rollout = Rollout {
        previews: true,
        ..Rollout::new(cluster, &options, (&planned.target, &gathered.served, &planned.plan), &journal)
    };

    let mut problems = planned.plan.problems.clone();
    let (verdicts, stale) =
        futures::join!(rollout.preflight(&record, None, &mut problems), rollout.find_stale(&record));
    let stale = problems.keep(stale).unwrap_or_default();
    problems.or(()).map_err(|problems| rollout.with_missing_rights(problems))?;

    let secrets = cluster.events().secrets();
    let lasting = verdicts.into_iter().filter(|(object, _)| object.hook().is_none());
    let changes = lasting.filter_map(|(object, verdict)| {
        let (before, after) = *verdict.preview?;
        let diff = text::unified(&object.key, before, after, secrets);
        (!diff.is_empty()).then(|| Change { key: object.key.clone(), action: verdict.action, diff })
    });
    Ok(Diff { changes: changes.collect(), stale: stale.iter().filter_map(|listed| listed.as_stale(false)).collect() })
}
