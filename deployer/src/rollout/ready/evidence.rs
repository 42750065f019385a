//! What a person would look at first when an object is not ready: its recent events and its container's last lines.

use std::time::Duration;

use serde_json::Value;

use super::board::Standing;
use super::pods_of;
use crate::cluster::{Cluster, Request, builtin};
use crate::object::Fields;
use crate::problem::Problem;

const EVENTS: usize = 5;
const LOG_LINES: usize = 20;

/// Adds what the account may read. It has its own few seconds, since the wait has used up the rest.
pub(super) async fn add(problem: Problem, cluster: &Cluster, standing: &Standing<'_>) -> Problem {
    let (cluster, key) = (cluster.within(Duration::from_secs(10)), &standing.object.key);
    let pod = match &standing.pod {
        Some(pod) => pod.value(),
        // A Job that had failed before we looked can be seen ahead of its pods.
        None if standing.object.runs_to_an_end() => {
            pods_of(&cluster, standing.object).await.unwrap_or_default().pop().unwrap_or_default()
        }
        None => Value::Null,
    };
    let mut lines = events(&cluster, &key.kind, &key.namespace, &key.name).await;
    if !pod.is_null() && key.kind != "Pod" {
        lines.extend(events(&cluster, "Pod", &key.namespace, pod.text("/metadata/name")).await);
    }
    lines.extend(last_lines(&cluster, &pod).await);
    if lines.is_empty() { problem } else { problem.detail(lines.join("\n")) }
}

async fn events(cluster: &Cluster, kind: &str, namespace: &str, name: &str) -> Vec<String> {
    let resource = builtin("v1", "Event", "events", true);
    let all = resource.all_in(namespace);
    let request =
        Request::get(all).with("fieldSelector", &format!("involvedObject.kind={kind},involvedObject.name={name}"));
    let mut events = cluster.collect(all, request).await.unwrap_or_default();
    events.sort_by_cached_key(|event| event.text("/lastTimestamp").max(event.text("/eventTime")).to_owned());
    let recent = events.iter().skip(events.len().saturating_sub(EVENTS));
    recent
        .map(|event| format!("event on {kind} {name}: {}: {}", event.text("/reason"), event.text("/message")))
        .collect()
}

/// The log of the first container that has failed, else of the first that is not ready.
async fn last_lines(cluster: &Cluster, pod: &Value) -> Vec<String> {
    let containers = || pod.list("/status/initContainerStatuses").iter().chain(pod.list("/status/containerStatuses"));
    let failed = |state: &Value| state["terminated"]["exitCode"].as_i64().is_some_and(|code| code != 0);
    let culprit = containers()
        .find(|container| {
            container["ready"] != true
                && (failed(&container["state"]) || container["lastState"]["terminated"].is_object())
        })
        .or_else(|| containers().find(|container| container["state"]["running"].is_object()));
    let Some(container) = culprit else { return Vec::new() };

    let (name, container_name) = (pod.text("/metadata/name"), container.text("/name"));
    let mut lines = Vec::new();
    // Between restarts the kubelet shows the last run as the current one; just after one, the current log is empty.
    for previous in [false, true] {
        let source = (pod.text("/metadata/namespace"), name, container_name);
        let read = cluster.log(source, Some(LOG_LINES), previous, |line| lines.push(format!("| {line}")));
        let _ = tokio::time::timeout_at(cluster.deadline(), read).await;
        if !lines.is_empty() {
            lines.insert(0, format!("last lines of container {container_name} in Pod {name}:"));
            break;
        }
    }
    lines
}
