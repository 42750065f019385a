//! Helm's `lookup`, answered by the live cluster.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::{Value, json};
use tokio::runtime::Handle;

use super::{Cluster, Failure};
use crate::compat::{Resource, Served};
use crate::object::{Body, Fields};
use crate::problem::{Class, Problem};
use crate::render::Lookup;

/// Answers templates, which run on another thread than the connection. Each distinct question costs one request.
pub struct LiveLookup {
    cluster: Cluster,
    served: Arc<Served>,
    runtime: Handle,
    answers: Mutex<HashMap<[String; 4], Body>>,
}

impl LiveLookup {
    /// Must be called inside the runtime that drives `cluster`.
    pub fn new(cluster: &Cluster, served: &Arc<Served>) -> Self {
        Self { cluster: cluster.clone(), served: served.clone(), runtime: Handle::current(), answers: Mutex::default() }
    }

    async fn ask(&self, resource: &Resource, namespace: &str, name: &str) -> Result<Value, Failure> {
        let found = match name {
            "" => self.cluster.list(resource.all_in(namespace), "").await?,
            // A name without its namespace matches nothing.
            _ if resource.namespaced && namespace.is_empty() => Vec::new(),
            _ => self.cluster.get(resource.at(namespace, name)).await?.into_iter().collect(),
        };
        found.iter().filter(|object| object.text("/kind") == "Secret").for_each(|secret| {
            self.cluster.events().secrets().add_object(secret);
        });
        Ok(match name {
            "" => {
                json!({"apiVersion": resource.api_version(), "kind": format!("{}List", resource.kind), "metadata": {}, "items": found})
            }
            _ => found.into_iter().next().unwrap_or_else(|| json!({})),
        })
    }
}

impl Lookup for LiveLookup {
    fn lookup(&self, api_version: &str, kind: &str, namespace: &str, name: &str) -> Result<Value, Problem> {
        let Some(resource) = self.served.resource(api_version, kind) else { return Ok(json!({})) };
        let question = [api_version, kind, namespace, name].map(str::to_owned);
        let mut answers = self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(answer) = answers.get(&question) {
            return Ok(answer.value());
        }
        // An empty answer in place of a refusal would make the chart replace a password that it could not see.
        let answer = self.runtime.block_on(self.ask(resource, namespace, name)).map_err(|failure| {
            let problem = failure.problems().into_iter().next();
            problem.unwrap_or_else(|| Problem::new(Class::Unavailable, failure.to_string()))
        })?;
        answers.insert(question, Body::new(&answer));
        Ok(answer)
    }
}
