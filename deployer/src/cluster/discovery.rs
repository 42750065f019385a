//! What the server is and serves, in as few requests as it allows.

use std::sync::LazyLock;

use futures::future::join_all;
use serde::Deserialize;

use super::{Backoff, Cause, Cluster, Failure, Reply, Request};
use crate::compat::{KubeVersion, Resource, Served};
use crate::object::{Fields, split_api_version};

/// Aggregated discovery is `v2` from 1.30 and `v2beta1` from 1.27. An older server sends the plain list of groups.
const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
    application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";

/// Enough to see past a passing 503, within a few hundredths of a second.
const EXTENSION_TRIES: usize = 4;

/// `/api` or `/apis`, in either form.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Root {
    items: Option<Vec<Group>>,
    groups: Vec<PlainGroup>,
    versions: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Group {
    metadata: Named,
    versions: Vec<Version>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Named {
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Version {
    version: String,
    freshness: String,
    resources: Vec<Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    resource: String,
    scope: String,
    response_kind: Option<Kind>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Kind {
    kind: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PlainGroup {
    name: String,
    versions: Vec<Version>,
}

impl Cluster {
    /// Three requests at once. A server before 1.27 takes a second round, of one request for each API version.
    pub async fn discover(&self) -> Result<Served, Failure> {
        let root = async |path| self.send(&Request::path(path).accepting(AGGREGATED)).await?.parse::<Root>();
        let version = async { self.send(&Request::path("/version")).await?.value() };
        let (version, core, groups) = futures::try_join!(version, root("/api"), root("/apis"))?;
        let version = version.text("/gitVersion").parse().map_err(Failure::Unreadable)?;
        let mut served = Served { version, resources: Vec::new(), unavailable: Default::default() };

        let mut unlisted = core.versions;
        for group in groups.groups {
            unlisted.extend(group.versions.iter().map(|version| format!("{}/{}", group.name, version.version)));
        }
        for group in [core.items, groups.items].into_iter().flatten().flatten() {
            group.versions.into_iter().for_each(|version| add(&mut served, &group.metadata.name, version));
        }
        let listed = join_all(unlisted.iter().map(|api_version| self.resources_of(api_version))).await;
        for (api_version, resources) in unlisted.into_iter().zip(listed) {
            match resources {
                Ok(resources) => served.resources.extend(resources),
                Err(failure) => drop(served.unavailable.insert(api_version, failure.to_string())),
            }
        }
        Ok(served)
    }

    /// The resources of one API version; none if it is absent. One request.
    pub async fn resources_of(&self, api_version: &str) -> Result<Vec<Resource>, Failure> {
        let (group, version) = split_api_version(api_version);
        let request = Request::path(format!("/{}/{api_version}", if group.is_empty() { "api" } else { "apis" }));
        let reply = if is_always_up(group) { self.send(&request).await } else { self.ask_extension(&request).await };
        let list = match reply.as_ref().map(Reply::value) {
            Err(failure) if failure.cause() == Cause::NotFound => return Ok(Vec::new()),
            list => list.map_err(Failure::clone)??,
        };
        let whole = list.list("/resources").iter().filter(|entry| !entry.text("/name").contains('/'));
        let resources = whole.map(|entry| Resource {
            group: group.to_owned(),
            version: version.to_owned(),
            kind: entry.text("/kind").to_owned(),
            plural: entry.text("/name").to_owned(),
            namespaced: entry["namespaced"] == true,
        });
        Ok(resources.collect())
    }

    /// An extension server that is down answers 503 for good, and must not hold up an app that does not need it.
    async fn ask_extension(&self, request: &Request) -> Result<Reply, Failure> {
        let (mut backoff, mut tries) = (Backoff::default(), 0);
        loop {
            tries += 1;
            match self.send(&request.clone().once()).await {
                Err(Failure::Refused(status)) if status.code != 503 => return self.send(request).await,
                Err(Failure::Refused(_)) if tries < EXTENSION_TRIES => tokio::time::sleep(backoff.next()).await,
                reply => return reply,
            }
        }
    }

    /// Asks again for the API versions that did not answer, in case it was a passing fault. Says if any now does.
    pub async fn rediscover(&self, served: &mut Served) -> bool {
        let missing: Vec<String> = served.unavailable.keys().cloned().collect();
        let answers = join_all(missing.iter().map(|api_version| self.resources_of(api_version))).await;
        for (api_version, resources) in missing.iter().zip(answers) {
            if let Ok(resources) = resources {
                served.unavailable.remove(api_version);
                served.resources.extend(resources);
            }
        }
        served.unavailable.len() < missing.len()
    }
}

/// Whether the API server itself serves the group. To take a passing fault for its absence would change what the
/// templates render and what they are converted to.
fn is_always_up(group: &str) -> bool {
    static BUILT_IN: LazyLock<Served> = LazyLock::new(|| Served::offline(KubeVersion::newest_tested()));
    !group.contains('.') || group == "app.k8s.io" || BUILT_IN.resources.iter().any(|resource| resource.group == group)
}

fn add(served: &mut Served, group: &str, version: Version) {
    if version.freshness == "Stale" {
        served.unavailable.insert(format!("{group}/{}", version.version), "its server does not answer".to_owned());
        return;
    }
    served.resources.extend(version.resources.into_iter().filter_map(|entry| {
        Some(Resource {
            group: group.to_owned(),
            version: version.version.clone(),
            kind: entry.response_kind?.kind,
            plural: entry.resource,
            namespaced: entry.scope == "Namespaced",
        })
    }));
}
