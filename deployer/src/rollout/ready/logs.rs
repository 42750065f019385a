//! Showing the logs of Pods and Jobs while they run.

use std::cell::Cell;
use std::collections::HashSet;
use std::pin::pin;
use std::time::Duration;

use futures::future::{join_all, maybe_done};
use serde_json::Value;

use crate::cluster::{Cluster, Failure, pod_resource};
use crate::event::Event;
use crate::object::Fields;
use crate::plan::Object;

/// How long the logs may take to catch up once the work is done.
const GRACE: Duration = Duration::from_secs(5);

/// Does `work`, and meanwhile emits each line that the `runners` log, behind `prefix`.
pub async fn with_logs<T>(cluster: &Cluster, runners: &[&Object], prefix: &str, work: impl Future<Output = T>) -> T {
    let (cluster, done) = (cluster.within(cluster.timeout() + GRACE * 4), Cell::new(false));
    let mut logs = pin!(maybe_done(join_all(runners.iter().map(|runner| follow(&cluster, runner, prefix, &done)))));
    let mut work = pin!(work);
    let result = tokio::select! {
        result = &mut work => result,
        () = &mut logs => work.await,
    };
    done.set(true);
    let _ = tokio::time::timeout(GRACE, logs).await;
    result
}

/// Follows each container as it starts. Once `done`, it takes one more look.
async fn follow(cluster: &Cluster, runner: &Object, prefix: &str, done: &Cell<bool>) {
    let mut shown = HashSet::new();
    let followed = cluster.poll(async || {
        let last_look = done.get();
        for pod in pods_of(cluster, runner).await? {
            let containers =
                pod.list("/status/initContainerStatuses").iter().chain(pod.list("/status/containerStatuses"));
            for container in containers.filter(|container| container["state"]["waiting"].is_null()) {
                let source = (&*runner.key.namespace, pod.text("/metadata/name"), container.text("/name"));
                if shown.insert(format!("{source:?}{}", container["restartCount"])) {
                    cluster
                        .log(source, None, false, |line| cluster.events().emit(Event::Log, format!("{prefix}{line}")))
                        .await?;
                }
            }
        }
        Ok::<_, Failure>(last_look.then_some(()))
    });
    if let Err(failure) = followed.await {
        cluster.events().emit(Event::Warning, format!("cannot show the log of {}: {failure}", runner.key));
    }
}

/// The Pod itself, or a Job's pods from the first to the last.
pub async fn pods_of(cluster: &Cluster, runner: &Object) -> Result<Vec<Value>, Failure> {
    let Some(live) = cluster.get(runner.place()).await? else { return Ok(Vec::new()) };
    let Some(labels) = live["spec"]["selector"]["matchLabels"].as_object() else { return Ok(vec![live]) };
    let selector: Vec<String> =
        labels.iter().map(|(key, value)| format!("{key}={}", value.as_str().unwrap_or_default())).collect();
    let mut pods = cluster.list(pod_resource().all_in(&runner.key.namespace), &selector.join(",")).await?;
    pods.sort_by_cached_key(|pod| pod.text("/metadata/creationTimestamp").to_owned());
    Ok(pods)
}
