//! Answers that go on: watches and container logs.

use std::collections::HashSet;
use std::time::Duration;

use http_body_util::BodyExt;
use serde_json::Value;
use tokio::sync::mpsc::UnboundedSender;

use super::{Cause, Cluster, Failure, Place, Request, pod_resource};
use crate::object::Fields;

/// The pause before a broken watch starts again, and between reads for an account that may not watch.
const INTERVAL: Duration = Duration::from_millis(500);

/// A proxy may drop a watch without a word, which looks like one with no news.
const LONGEST_WATCH: Duration = Duration::from_secs(60);

/// What happened to a watched object.
pub enum Change {
    /// It exists, and is now this.
    Is(Value),
    /// It does not exist. The value has only its `apiVersion`, `kind`, namespace and name.
    Gone(Value),
}

impl Cluster {
    /// Sends the state of the named objects, or of all in the collection, and then each change. It ends only on a
    /// failure that cannot heal, so the caller drops it. One list and one watch, again whenever the watch ends.
    pub async fn watch(
        &self,
        all: Place<'_>,
        names: Option<&HashSet<String>>,
        changes: &UnboundedSender<Change>,
    ) -> Failure {
        let mut watch = Watch { all, names, changes, known: names.cloned().unwrap_or_default() };
        loop {
            let outcome = match (watch.list_and_follow(self).await, names) {
                (Err(failure), Some(names)) if failure.cause() == Cause::Denied => watch.read_each(self, names).await,
                (outcome, _) => outcome,
            };
            match outcome {
                Err(failure) if !matches!(failure.cause(), Cause::Expired | Cause::Unreachable) => return failure,
                _ => tokio::time::sleep(INTERVAL).await,
            }
        }
    }

    /// Passes on each line of a container's log. With `tail` it reads that many of the last lines; without, it
    /// follows until the container ends. `previous` reads the run before the current one.
    pub async fn log(
        &self,
        (namespace, pod, container): (&str, &str, &str),
        tail: Option<usize>,
        previous: bool,
        take: impl FnMut(&str),
    ) -> Result<(), Failure> {
        let request = Request::get(pod_resource().at(namespace, pod)).subresource("log");
        let request = request.accepting("*/*").with("container", container).with("previous", &previous.to_string());
        let request = match tail {
            Some(lines) => request.with("tailLines", &lines.to_string()),
            None => request.with("follow", "true"),
        };
        self.lines(&request.once(), take).await
    }

    async fn lines(&self, request: &Request, mut take: impl FnMut(&str)) -> Result<(), Failure> {
        let mut body = self.retrying(request, async |response| Ok(response.into_body())).await?;
        let mut pending = Vec::new();
        while let Some(frame) = body.frame().await {
            for part in frame?.data_ref().into_iter().flat_map(|data| data.split_inclusive(|byte| *byte == b'\n')) {
                pending.extend_from_slice(part);
                if part.ends_with(b"\n") {
                    take(String::from_utf8_lossy(&pending).trim_end_matches(['\r', '\n']));
                    pending.clear();
                }
            }
        }
        if !pending.is_empty() {
            take(&String::from_utf8_lossy(&pending));
        }
        Ok(())
    }
}

struct Watch<'a> {
    all: Place<'a>,
    names: Option<&'a HashSet<String>>,
    changes: &'a UnboundedSender<Change>,
    /// The names that the receiver may believe to exist.
    known: HashSet<String>,
}

impl Watch<'_> {
    async fn list_and_follow(&mut self, cluster: &Cluster) -> Result<(), Failure> {
        let mut request = Request::get(self.all);
        if let Some(name) = self.names.filter(|names| names.len() == 1).and_then(|names| names.iter().next()) {
            request = request.with("fieldSelector", &format!("metadata.name={name}"));
        }
        let mut missing = std::mem::take(&mut self.known);
        let listed = cluster.each(self.all, &request, |object| {
            missing.remove(object.text("/metadata/name"));
            self.saw(object);
        });
        let listed = listed.await;
        self.known.extend(missing.iter().cloned());
        let version = listed?;
        missing.iter().for_each(|name| self.lost(name));

        // After an `ERROR` event, such as an expired resource version, the server ends the watch.
        let request = request.with("watch", "true").with("resourceVersion", &version);
        let followed = cluster.lines(&request, |line| {
            let mut event: Value = serde_json::from_str(line).unwrap_or_default();
            let object = event.remove(&["object"]).unwrap_or_default();
            match event.text("/type") {
                "ADDED" | "MODIFIED" => self.saw(object),
                "DELETED" => self.lost(object.text("/metadata/name")),
                _ => {}
            }
        });
        tokio::time::timeout(LONGEST_WATCH, followed).await.unwrap_or(Ok(()))
    }

    async fn read_each(&mut self, cluster: &Cluster, names: &HashSet<String>) -> Result<(), Failure> {
        for name in names {
            match cluster.get(Place { name, ..self.all }).await? {
                Some(object) => self.saw(object),
                None => self.lost(name),
            }
        }
        Ok(())
    }

    fn saw(&mut self, object: Value) {
        let name = object.text("/metadata/name");
        if self.names.is_none_or(|names| names.contains(name)) {
            self.known.insert(name.to_owned());
            let _ = self.changes.send(Change::Is(object));
        }
    }

    fn lost(&mut self, name: &str) {
        if self.known.remove(name) {
            let Place { resource, namespace, .. } = self.all;
            let _ = self.changes.send(Change::Gone(serde_json::json!({
                "apiVersion": resource.api_version(),
                "kind": resource.kind,
                "metadata": {"namespace": namespace, "name": name},
            })));
        }
    }
}
