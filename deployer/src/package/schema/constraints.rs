//! `clusterConstraints`: what an app needs of a cluster.

use crate::package::Field;

/// What an app needs of a cluster.
#[derive(Clone, Debug, Default)]
pub struct ClusterConstraints {
    /// A range of Kubernetes versions, such as `>=1.25`.
    pub k8s_version: Option<String>,
    /// Room that the nodes must have.
    pub resources: Vec<ResourceConstraint>,
    /// How the app gets on with Istio.
    pub istio: Option<Istio>,
    /// `gcp.nodes.requiredOauthScopes`.
    pub required_oauth_scopes: Vec<String>,
}

/// The room that one workload needs.
#[derive(Clone, Debug, Default)]
pub struct ResourceConstraint {
    /// How many pods; one if absent.
    pub replicas: Option<u64>,
    /// Each pod's CPU, as a Kubernetes quantity.
    pub cpu: Option<String>,
    /// Each pod's memory, as a Kubernetes quantity.
    pub memory: Option<String>,
    /// Each GPU resource, such as `nvidia.com/gpu`, with how many.
    pub gpus: Vec<(String, u64)>,
    /// How the pods spread over nodes.
    pub affinity: Option<NodeAffinity>,
}

/// How a workload's pods spread over nodes.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum NodeAffinity {
    /// Each has a node of its own.
    OneNodePerReplica,
    /// They need at least this many nodes.
    MinimumNodeCount(u64),
}

/// How an app gets on with Istio.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Istio {
    /// It works with and without.
    Optional,
    /// It needs Istio.
    Required,
    /// It does not work with Istio.
    Unsupported,
}

impl ClusterConstraints {
    /// Only the version can stop an install, so whatever else cannot be read counts as absent.
    pub(super) fn read(field: &Field) -> Self {
        Self {
            k8s_version: field.get("k8sVersion").string(),
            resources: field.get("resources").items().iter().map(ResourceConstraint::read).collect(),
            istio: match field.get("istio").get("type").text() {
                Some("OPTIONAL") => Some(Istio::Optional),
                Some("REQUIRED") => Some(Istio::Required),
                Some("UNSUPPORTED") => Some(Istio::Unsupported),
                _ => None,
            },
            required_oauth_scopes: field.get("gcp").get("nodes").get("requiredOauthScopes").strings(),
        }
    }
}

impl ResourceConstraint {
    fn read(field: &Field) -> Self {
        let count = |field: Field| field.text().and_then(|text| text.parse().ok());
        let (requests, affinity) = (field.get("requests"), field.get("affinity").get("simpleNodeAffinity"));
        let gpus = requests.get("gpu").entries().into_iter();
        Self {
            replicas: count(field.get("replicas")),
            cpu: requests.get("cpu").string(),
            memory: requests.get("memory").string(),
            gpus: gpus.map(|(name, gpu)| (name.to_owned(), count(gpu.get("limits")).unwrap_or(1))).collect(),
            affinity: match affinity.get("type").text() {
                Some("REQUIRE_ONE_NODE_PER_REPLICA") => Some(NodeAffinity::OneNodePerReplica),
                Some("REQUIRE_MINIMUM_NODE_COUNT") => {
                    count(affinity.get("minimumNodeCount")).map(NodeAffinity::MinimumNodeCount)
                }
                _ => None,
            },
        }
    }
}
