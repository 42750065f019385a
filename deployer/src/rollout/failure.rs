//! Telling the customer of a failure where they look: the Application's phase, its condition and an event.

use std::time::Duration;

use serde_json::{Value, json};

use super::Options;
use super::report::Journal;
use super::stored::MANAGER;
use super::stored::record::{Record, phase};
use crate::cluster::{Cause, Cluster, Failure, Request, builtin};
use crate::object::Fields;
use crate::plan::{application_resource, keys};
use crate::problem::{Class, Problem, Problems};

/// Well inside the 30 s that a pod has between SIGTERM and SIGKILL.
const TIME_ALLOWED: Duration = Duration::from_secs(10);

const CONDITION: &str = "Deployed";

/// The most that the server takes as an event's message.
const MAX_MESSAGE: usize = 1024;

/// What the failure annotation may take of the Application's 256 KiB.
const MAX_RECORD: usize = 16 << 10;

/// Does what it can: the run has failed already, and perhaps because the server is away.
pub(super) async fn record(cluster: &Cluster, journal: &Journal, problems: &Problems, options: &Options) {
    let (Some((name, namespace)), Some(class)) = (identity(cluster, journal, options), problems.class()) else {
        return;
    };
    let cluster = cluster.within(TIME_ALLOWED.min(cluster.timeout().max(Duration::from_secs(2))));
    if !cluster.has_answered() && class == Class::Unavailable {
        return;
    }
    let mut patch = phase("Failed");
    patch.set(&["metadata", "annotations", keys::FAILURE], annotation(problems));
    let application = match mark(&cluster, journal, (&name, &namespace), &patch).await {
        Ok(application) => application,
        Err(failure) if matches!(failure.cause(), Cause::NotFound | Cause::MissingNamespace) => return,
        Err(failure) => return journal.warn(format!("the Application could not be marked as Failed: {failure}")),
    };
    let message = summary(problems, MAX_MESSAGE);
    let reason: String = class.name().split('-').map(capitalised).collect();
    let _ = futures::join!(
        set_condition(&cluster, &application, "False", &reason, &message),
        warn(&cluster, &application, &reason, &message)
    );
}

async fn mark(
    cluster: &Cluster,
    journal: &Journal,
    (name, namespace): (&str, &str),
    patch: &Value,
) -> Result<Value, Failure> {
    if journal.has_notes()
        && let Ok(Some(mut record)) = Record::read(cluster, name, namespace).await
        && record.write(cluster, patch, |inventory| journal.enter_into(inventory)).await.is_ok()
    {
        return Ok(record.application);
    }
    cluster.send(&Request::merge(application_resource().at(namespace, name), patch).manager(MANAGER)).await?.value()
}

/// A Job whose values cannot be read still knows its install: its pod is `NAME-deployer-xxxxx`.
fn identity(cluster: &Cluster, journal: &Journal, options: &Options) -> Option<(String, String)> {
    let report = journal.report();
    let from_pod = || {
        let pod = std::env::var("HOSTNAME").ok().filter(|_| options.in_own_image)?;
        Some((pod.rsplit_once("-deployer-")?.0.to_owned(), cluster.default_namespace().to_owned()))
    };
    let given = report.name.clone().zip(report.namespace.clone());
    given.filter(|(name, namespace)| !name.is_empty() && !namespace.is_empty()).or_else(from_pod)
}

fn capitalised(word: &str) -> String {
    word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect()
}

fn now() -> String {
    jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}

/// The problems in full, cut to `limit` bytes.
pub fn summary(problems: &Problems, limit: usize) -> String {
    const CUT: &str = "… (the deployer's log has the rest)";
    let mut text = problems.to_string();
    if text.len() > limit {
        text.truncate(text.floor_char_boundary(limit.saturating_sub(CUT.len())));
        text.push_str(CUT);
    }
    text.trim_end().to_owned()
}

fn annotation(problems: &Problems) -> String {
    let mut room = MAX_RECORD;
    let mut fits =
        |problem: &&Problem| room.checked_sub(json!(problem).to_string().len()).inspect(|left| room = *left).is_some();
    let kept: Vec<&Problem> = problems.iter().filter(&mut fits).collect();
    json!({"format": 1, "time": now(), "class": problems.class(), "count": problems.0.len(), "problems": kept})
        .to_string()
}

/// Turns an earlier failure's condition around. An install that never failed has none, and is spared the request.
pub(super) async fn clear_condition(cluster: &Cluster, application: &Value) {
    if application
        .list("/status/conditions")
        .iter()
        .any(|condition| condition["type"] == CONDITION && condition["status"] != "True")
    {
        let _ = set_condition(cluster, application, "True", "Success", "").await;
    }
}

async fn set_condition(
    cluster: &Cluster,
    application: &Value,
    status: &str,
    reason: &str,
    message: &str,
) -> Result<(), Failure> {
    let others =
        application.list("/status/conditions").iter().filter(|condition| condition["type"] != CONDITION).cloned();
    let ours = json!({"type": CONDITION, "status": status, "reason": reason, "message": message, "lastTransitionTime": now(), "lastUpdateTime": now()});
    let patch = json!({"status": {"conditions": Vec::from_iter(others.chain([ours]))}});
    let resource = application_resource();
    let place = resource.at(application.text("/metadata/namespace"), application.text("/metadata/name"));
    let request = Request::merge(place, &patch).manager(MANAGER);
    match cluster.send(&request.clone().subresource("status")).await {
        // Older Application CRDs have no status subresource.
        Err(failure) if failure.cause() == Cause::NotFound => cluster.send(&request).await.map(drop),
        reply => reply.map(drop),
    }
}

async fn warn(cluster: &Cluster, application: &Value, reason: &str, message: &str) -> Result<(), Failure> {
    let (name, namespace) = (application.text("/metadata/name"), application.text("/metadata/namespace"));
    let event = json!({
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"name": format!("{name}.{:x}", fastrand::u64(..))},
        "involvedObject": {
            "apiVersion": application["apiVersion"],
            "kind": "Application",
            "namespace": namespace,
            "name": name,
            "uid": application["metadata"]["uid"],
        },
        "type": "Warning",
        "reason": reason,
        "message": message,
        "source": {"component": MANAGER},
        "firstTimestamp": now(),
        "lastTimestamp": now(),
        "count": 1,
    });
    cluster.send(&Request::create(builtin("v1", "Event", "events", true).all_in(namespace), &event)).await.map(drop)
}
