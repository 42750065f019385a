//! What a deploy would change, from the server's dry run, with no secret in it.

use serde::Serialize;
use serde_json::Value;

use super::app::App;
use super::gather::Gathered;
use super::report::Journal;
use super::stored::record::Record;
use super::{Action, Options, Rollout, Stale};
use crate::cluster::Cluster;
use crate::object::{Fields, Key};
use crate::plan::keys;
use crate::problem::Result;
use crate::secrets::Secrets;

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
        let diff = unified(&object.key, before, after, secrets);
        (!diff.is_empty()).then(|| Change { key: object.key.clone(), action: verdict.action, diff })
    });
    Ok(Diff { changes: changes.collect(), stale: stale.iter().filter_map(|listed| listed.as_stale(false)).collect() })
}

fn unified(key: &Key, mut before: Value, mut after: Value, secrets: &Secrets) -> String {
    for object in [&mut before, &mut after] {
        tidy(object, key);
    }
    for field in ["data", "stringData"].iter().filter(|_| key.is("", "Secret")) {
        let (mut none, mut neither) = (Value::Null, Value::Null);
        hide(before.get_mut(field).unwrap_or(&mut none), after.get_mut(field).unwrap_or(&mut neither), &|_| true);
    }
    hide(&mut before, &mut after, &|text| secrets.mask(text) != text);
    let [before, after] =
        [before, after].map(|object| if object.is_null() { String::new() } else { helm::yaml::to_string(&object) });
    let diff = similar::TextDiff::from_lines(&before, &after);
    // A secret can also be a key, a number or part of the name.
    secrets.mask(&diff.unified_diff().header(&format!("{key} (live)"), &format!("{key} (planned)")).to_string())
}

/// Leaves out what the server or we keep for ourselves. kubectl's record would show a Secret's values.
fn tidy(object: &mut Value, key: &Key) {
    object.remove(&["status"]);
    for field in ["managedFields", "resourceVersion", "generation", "uid", "creationTimestamp", "selfLink"] {
        object.remove(&["metadata", field]);
    }
    if let Some(annotations) = object.pointer_mut("/metadata/annotations").and_then(Value::as_object_mut) {
        annotations.retain(|key, _| !key.starts_with(keys::PREFIX) && key != keys::LAST_APPLIED);
        if annotations.is_empty() {
            object.remove(&["metadata", "annotations"]);
        }
    }
    if key.is_application() {
        object.remove(&["spec", "assemblyPhase"]);
    }
    object.sort_all_objects();
}

/// Hides a string on both sides if it holds a secret on either: what stood in its place before is an earlier secret.
fn hide(before: &mut Value, after: &mut Value, is_secret: &impl Fn(&str) -> bool) {
    let alone = |value: &mut Value| hide(value, &mut Value::Null, is_secret);
    match (before, after) {
        (Value::Object(before), Value::Object(after)) => {
            after.iter_mut().filter(|(key, _)| !before.contains_key(*key)).for_each(|(_, value)| alone(value));
            for (key, value) in before {
                hide(value, after.get_mut(key).unwrap_or(&mut Value::Null), is_secret);
            }
        }
        (Value::Array(before), Value::Array(after)) => {
            // Named entries, such as a container's variables, keep their meaning when they move.
            let mut unpaired: Vec<Option<&mut Value>> = after.iter_mut().map(Some).collect();
            for value in before {
                let partner = unpaired
                    .iter_mut()
                    .find(|other| other.as_ref().is_some_and(|other| other["name"] == value["name"]));
                hide(value, partner.and_then(Option::take).unwrap_or(&mut Value::Null), is_secret);
            }
            unpaired.into_iter().flatten().for_each(alone);
        }
        (Value::String(before), Value::String(after)) => {
            if is_secret(before) || is_secret(after) {
                let masks = if before == after { ["***", "***"] } else { ["*** (before)", "*** (after)"] };
                [*before, *after] = masks.map(str::to_owned);
            }
        }
        (before, after) => {
            for value in [before, after] {
                match value {
                    Value::Object(map) => map.values_mut().for_each(alone),
                    Value::Array(list) => list.iter_mut().for_each(alone),
                    Value::String(text) if is_secret(text) => "***".clone_into(text),
                    _ => {}
                }
            }
        }
    }
}
