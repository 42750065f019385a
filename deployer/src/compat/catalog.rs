//! The built-in kinds, and the Kubernetes releases that serve each of their API versions by default.

use std::collections::BTreeMap;
use std::ops::Range;

use super::served::{KubeVersion, Resource, Served};
use crate::object::split_api_version;

/// Kinds that share their API versions.
struct Family {
    /// Each API version with the minor releases that serve it, best first. The first gives the canonical group.
    versions: &'static [(&'static str, Range<u64>)],
    namespaced: &'static [&'static str],
    cluster_scoped: &'static [&'static str],
}

/// The end of a range for a version that has not been removed.
const ON: u64 = u64::MAX;
/// A version that an administrator had to turn on.
const OPT_IN: Range<u64> = 0..0;

const fn namespaced(kinds: &'static [&str], versions: &'static [(&str, Range<u64>)]) -> Family {
    Family { versions, namespaced: kinds, cluster_scoped: &[] }
}

const fn cluster(kinds: &'static [&str], versions: &'static [(&str, Range<u64>)]) -> Family {
    Family { versions, namespaced: &[], cluster_scoped: kinds }
}

#[rustfmt::skip]
const FAMILIES: &[Family] = &[
    Family {
        versions: &[("v1", 0..ON)],
        namespaced: &[
            "Binding", "ConfigMap", "Endpoints", "Event", "LimitRange", "PersistentVolumeClaim", "Pod", "PodTemplate",
            "ReplicationController", "ResourceQuota", "Secret", "Service", "ServiceAccount",
        ],
        cluster_scoped: &["ComponentStatus", "Namespace", "Node", "PersistentVolume"],
    },
    namespaced(&["Deployment"],
        &[("apps/v1", 9..ON), ("apps/v1beta2", 8..16), ("apps/v1beta1", 6..16), ("extensions/v1beta1", 0..16)]),
    namespaced(&["StatefulSet", "ControllerRevision"],
        &[("apps/v1", 9..ON), ("apps/v1beta2", 8..16), ("apps/v1beta1", 5..16)]),
    namespaced(&["DaemonSet", "ReplicaSet"],
        &[("apps/v1", 9..ON), ("apps/v1beta2", 8..16), ("extensions/v1beta1", 0..16)]),
    namespaced(&["Job"], &[("batch/v1", 0..ON)]),
    namespaced(&["CronJob"], &[("batch/v1", 21..ON), ("batch/v1beta1", 8..25), ("batch/v2alpha1", OPT_IN)]),
    namespaced(&["HorizontalPodAutoscaler"], &[
        ("autoscaling/v2", 23..ON), ("autoscaling/v2beta2", 12..26), ("autoscaling/v2beta1", 8..25),
        ("autoscaling/v1", 0..ON),
    ]),
    namespaced(&["PodDisruptionBudget"], &[("policy/v1", 21..ON), ("policy/v1beta1", 5..25)]),
    cluster(&["PodSecurityPolicy"], &[("policy/v1beta1", 10..25), ("extensions/v1beta1", 0..16)]),
    namespaced(&["Ingress"],
        &[("networking.k8s.io/v1", 19..ON), ("networking.k8s.io/v1beta1", 14..22), ("extensions/v1beta1", 0..22)]),
    cluster(&["IngressClass"], &[("networking.k8s.io/v1", 19..ON), ("networking.k8s.io/v1beta1", 18..22)]),
    namespaced(&["NetworkPolicy"], &[("networking.k8s.io/v1", 7..ON), ("extensions/v1beta1", 0..16)]),
    cluster(&["IPAddress", "ServiceCIDR"], &[("networking.k8s.io/v1", 33..ON), ("networking.k8s.io/v1beta1", OPT_IN)]),
    namespaced(&["EndpointSlice"], &[("discovery.k8s.io/v1", 21..ON), ("discovery.k8s.io/v1beta1", 17..25)]),
    Family {
        versions: &[("rbac.authorization.k8s.io/v1", 8..ON), ("rbac.authorization.k8s.io/v1beta1", 6..22)],
        namespaced: &["Role", "RoleBinding"],
        cluster_scoped: &["ClusterRole", "ClusterRoleBinding"],
    },
    cluster(&["CustomResourceDefinition"],
        &[("apiextensions.k8s.io/v1", 16..ON), ("apiextensions.k8s.io/v1beta1", 7..22)]),
    cluster(&["APIService"], &[("apiregistration.k8s.io/v1", 10..ON), ("apiregistration.k8s.io/v1beta1", 7..22)]),
    cluster(&["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"],
        &[("admissionregistration.k8s.io/v1", 16..ON), ("admissionregistration.k8s.io/v1beta1", 9..22)]),
    cluster(&["ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"],
        &[("admissionregistration.k8s.io/v1", 30..ON), ("admissionregistration.k8s.io/v1beta1", OPT_IN)]),
    cluster(&["MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"],
        &[("admissionregistration.k8s.io/v1", 36..ON), ("admissionregistration.k8s.io/v1beta1", OPT_IN)]),
    cluster(&["PriorityClass"], &[
        ("scheduling.k8s.io/v1", 14..ON), ("scheduling.k8s.io/v1beta1", 11..22), ("scheduling.k8s.io/v1alpha1", OPT_IN),
    ]),
    cluster(&["RuntimeClass"], &[("node.k8s.io/v1", 20..ON), ("node.k8s.io/v1beta1", 14..25)]),
    cluster(&["StorageClass"], &[("storage.k8s.io/v1", 6..ON), ("storage.k8s.io/v1beta1", 4..22)]),
    cluster(&["VolumeAttachment"], &[("storage.k8s.io/v1", 13..ON), ("storage.k8s.io/v1beta1", 10..22)]),
    cluster(&["CSIDriver"], &[("storage.k8s.io/v1", 18..ON), ("storage.k8s.io/v1beta1", 14..22)]),
    cluster(&["CSINode"], &[("storage.k8s.io/v1", 17..ON), ("storage.k8s.io/v1beta1", 14..22)]),
    namespaced(&["CSIStorageCapacity"], &[("storage.k8s.io/v1", 24..ON), ("storage.k8s.io/v1beta1", 21..27)]),
    cluster(&["VolumeAttributesClass"], &[("storage.k8s.io/v1", 34..ON), ("storage.k8s.io/v1beta1", OPT_IN)]),
    namespaced(&["Lease"], &[("coordination.k8s.io/v1", 14..ON), ("coordination.k8s.io/v1beta1", 12..22)]),
    namespaced(&["Event"], &[("events.k8s.io/v1", 19..ON), ("events.k8s.io/v1beta1", 8..25)]),
    cluster(&["CertificateSigningRequest"],
        &[("certificates.k8s.io/v1", 19..ON), ("certificates.k8s.io/v1beta1", 6..22)]),
    cluster(&["ClusterTrustBundle"], &[("certificates.k8s.io/v1", 37..ON), ("certificates.k8s.io/v1beta1", OPT_IN)]),
    namespaced(&["PodCertificateRequest"], &[("certificates.k8s.io/v1", 37..ON)]),
    cluster(&["FlowSchema", "PriorityLevelConfiguration"], &[
        ("flowcontrol.apiserver.k8s.io/v1", 29..ON), ("flowcontrol.apiserver.k8s.io/v1beta3", 26..32),
        ("flowcontrol.apiserver.k8s.io/v1beta2", 23..29), ("flowcontrol.apiserver.k8s.io/v1beta1", 20..26),
    ]),
    Family {
        versions: &[("resource.k8s.io/v1", 34..ON)],
        namespaced: &["ResourceClaim", "ResourceClaimTemplate"],
        cluster_scoped: &["DeviceClass", "ResourceSlice"],
    },
    cluster(&["DeviceTaintRule"], &[("resource.k8s.io/v1", 37..ON)]),
    cluster(&["StorageVersionMigration"], &[("storagemigration.k8s.io/v1", 37..ON)]),
    cluster(&["TokenReview"], &[("authentication.k8s.io/v1", 6..ON), ("authentication.k8s.io/v1beta1", 0..22)]),
    cluster(&["SelfSubjectReview"], &[("authentication.k8s.io/v1", 28..ON)]),
    Family {
        versions: &[("authorization.k8s.io/v1", 6..ON), ("authorization.k8s.io/v1beta1", 0..22)],
        namespaced: &["LocalSubjectAccessReview"],
        cluster_scoped: &["SelfSubjectAccessReview", "SelfSubjectRulesReview", "SubjectAccessReview"],
    },
];

/// The API versions of one built-in kind, best first, each with the minor releases that serve it.
#[derive(Clone, Copy)]
pub(super) struct Versions(&'static [(&'static str, Range<u64>)]);

impl Versions {
    /// Those of a kind that is, or once was, in `group`.
    pub(super) fn of(group: &str, kind: &str) -> Option<Self> {
        Self::in_any_group(kind).find(|versions| versions.names().any(|name| split_api_version(name).0 == group))
    }

    /// Those of each built-in kind that has this name.
    pub(super) fn in_any_group(kind: &str) -> impl Iterator<Item = Self> {
        FAMILIES
            .iter()
            .filter(move |family| family.namespaced.contains(&kind) || family.cluster_scoped.contains(&kind))
            .map(|family| Self(family.versions))
    }

    pub(super) fn names(self) -> impl Iterator<Item = &'static str> {
        self.0.iter().map(|(name, _)| *name)
    }

    /// The version that every conversion passes through.
    pub(super) fn newest(self) -> &'static str {
        self.names().next().unwrap_or_default()
    }

    pub(super) fn best_served(self, kind: &str, served: &Served) -> Option<&'static str> {
        self.names().find(|name| served.resource(name, kind).is_some())
    }

    /// The first minor release that serves the kind in any version.
    pub(super) fn introduced(self) -> u64 {
        self.0.iter().filter(|(_, minors)| !minors.is_empty()).map(|(_, minors)| minors.start).min().unwrap_or(0)
    }
}

/// Whether Kubernetes itself defines, or once defined, this kind.
pub fn is_built_in(group: &str, kind: &str) -> bool {
    Versions::of(group, kind).is_some()
}

/// One group for a kind that moved between groups, so that its objects keep one name in every API version.
pub fn canonical_group<'a>(group: &'a str, kind: &str) -> &'a str {
    match group {
        "extensions" => Versions::of(group, kind).map_or(group, |versions| split_api_version(versions.newest()).0),
        _ => group,
    }
}

impl Served {
    /// What a server of this version serves by default, and the Application kind of every Marketplace cluster.
    pub fn offline(version: KubeVersion) -> Self {
        let mut resources = Vec::new();
        for family in FAMILIES {
            let is_served = |minors: &Range<u64>| {
                version.at_least(minors.start) && (minors.end == ON || !version.at_least(minors.end))
            };
            for (api_version, _) in family.versions.iter().filter(|(_, minors)| is_served(minors)) {
                resources.extend(family.namespaced.iter().map(|kind| resource(api_version, kind, true)));
                resources.extend(family.cluster_scoped.iter().map(|kind| resource(api_version, kind, false)));
            }
        }
        resources.push(resource("app.k8s.io/v1beta1", "Application", true));
        // A server prefers a stable version to any beta. The sort keeps the table's order otherwise.
        resources.sort_by_key(|resource| resource.version.contains("beta"));
        Self { version, resources, unavailable: BTreeMap::new() }
    }
}

fn resource(api_version: &str, kind: &str, namespaced: bool) -> Resource {
    let (group, version) = split_api_version(api_version);
    let singular = kind.to_lowercase();
    let plural = match singular.strip_suffix('y') {
        Some(stem) => format!("{stem}ies"),
        None if kind == "Endpoints" => singular,
        None if kind.ends_with('s') => singular + "es",
        None => singular + "s",
    };
    Resource { group: group.into(), version: version.into(), kind: kind.into(), plural, namespaced }
}
