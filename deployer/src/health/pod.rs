//! A Pod's trouble shows in the states of its containers, init containers first.

use serde_json::Value;

use super::Health;
use super::condition::{Condition, explain};
use crate::object::Fields;

pub(super) fn assess(pod: &Value) -> Health {
    match completion(pod) {
        Health::Waiting(_) if Condition::holding(pod, "Ready").is_some() => Health::Ready,
        Health::Waiting(_) if pod.text("/status/phase") == "Running" => {
            let unready = Condition::of(pod, "Ready").map_or(&Value::Null, |ready| ready.0);
            Health::Waiting(explain("it is running but not ready", unready))
        }
        health => health,
    }
}

pub(super) fn completion(pod: &Value) -> Health {
    let phase = pod.text("/status/phase");
    if phase == "Succeeded" {
        return Health::Ready;
    }
    let faults = [("/status/initContainerStatuses", "init container"), ("/status/containerStatuses", "container")]
        .into_iter()
        .flat_map(|(pointer, role)| pod.list(pointer).iter().filter_map(move |status| fault(pod, role, status)));
    match faults.min_by_key(|fault| !matches!(fault, Health::Failed(_))) {
        // An eviction or a deadline is the cause, and the containers' exit codes only its effect.
        _ if phase == "Failed" && pod["status"]["reason"].is_string() => {
            Health::Failed(explain("it failed", &pod["status"]))
        }
        Some(Health::Troubled(reason)) if phase == "Failed" => Health::Failed(reason),
        Some(fault) => fault,
        None if phase == "Failed" => Health::Failed(explain("it failed", &pod["status"])),
        None => progress(pod, phase),
    }
}

fn progress(pod: &Value, phase: &str) -> Health {
    match Condition::denied(pod, "PodScheduled") {
        Some(unplaced) if unplaced.0["reason"] == "SchedulingGated" => Health::Waiting("a gate holds it back".into()),
        Some(unplaced) => Health::Troubled(unplaced.explain("no node can take it")),
        None if phase == "Running" => Health::Waiting("it is running".into()),
        None if pod.text("/spec/nodeName").is_empty() => Health::Waiting("it has no node yet".into()),
        None if Condition::denied(pod, "Initialized").is_some() => {
            Health::Waiting("its init containers have not finished".into())
        }
        None => Health::Waiting("its containers are starting".into()),
    }
}

fn fault(pod: &Value, role: &str, status: &Value) -> Option<Health> {
    let container = format!("{role} {}", status.text("/name"));
    let (waiting, ended) = (&status["state"]["waiting"], &status["state"]["terminated"]);
    if ended["exitCode"].as_i64().is_some_and(|code| code != 0) {
        let reason = format!("{container} {}", exit(ended));
        return Some(if restarts(pod, &status["name"]) { Health::Troubled(reason) } else { Health::Failed(reason) });
    }
    match waiting.text("/reason") {
        "" | "ContainerCreating" | "PodInitializing" => None,
        "InvalidImageName" => Some(Health::Failed(explain(&format!("{container} cannot start"), waiting))),
        "CrashLoopBackOff" => {
            let last = exit(&status["lastState"]["terminated"]);
            Some(Health::Troubled(format!("{container} is in a crash loop (CrashLoopBackOff): it {last}")))
        }
        _ => Some(Health::Troubled(explain(&format!("{container} cannot start"), waiting))),
    }
}

/// Whether the kubelet may start a container again after it fails. A sidecar has its own policy.
fn restarts(pod: &Value, name: &Value) -> bool {
    let mut containers = pod.list("/spec/initContainers").iter().chain(pod.list("/spec/containers"));
    let container = containers.find(|container| container["name"] == *name).unwrap_or(&Value::Null);
    let policy = container["restartPolicy"].as_str().unwrap_or(pod.text("/spec/restartPolicy"));
    policy != "Never" || !container.list("/restartPolicyRules").is_empty()
}

fn exit(ended: &Value) -> String {
    let Some(code) = ended["exitCode"].as_i64() else { return "stopped".into() };
    let summary = format!("exited with code {code}");
    match ended.text("/reason") {
        // The message is then the container's own last words, which belong with its log.
        "" | "Error" | "Completed" => summary,
        _ => explain(&summary, ended),
    }
}
