use std::collections::BTreeSet;

use deployer::compat::{Served, canonical_group};

use super::{discover, offline};
use crate::support::{Cluster, VERSIONS};

#[test]
fn the_offline_catalog_is_what_each_real_server_serves() {
    // Other tests add their own groups to the shared clusters.
    let is_kubernetes = |group: &str| !group.contains('.') || group.ends_with(".k8s.io");
    for version in VERSIONS {
        let ours = offline(version);
        let is_added = |group: &str| ["metrics.k8s.io", ".x.k8s.io"].iter().any(|added| group.ends_with(added));
        let real = discover(Cluster::shared(version), |group| is_kubernetes(group) && !is_added(group));
        let set = |served: Served| -> BTreeSet<_> {
            // 1.15 lists a kind that is only there to carry a subresource.
            served.resources.into_iter().filter(|resource| resource.kind != "ReplicationControllerDummy").collect()
        };
        let (real, ours) = (set(real), set(ours));
        let differences: Vec<_> = real.symmetric_difference(&ours).collect();
        assert!(differences.is_empty(), "{version}: {differences:#?}");
    }
}

#[test]
fn a_stable_version_is_preferred_and_later_releases_keep_it() {
    let preferred = |version, group, kind| offline(version).preferred(group, kind).map(|it| it.api_version());
    assert_eq!(preferred("1.21", "autoscaling", "HorizontalPodAutoscaler").unwrap(), "autoscaling/v1");
    assert_eq!(preferred("1.15", "batch", "CronJob").unwrap(), "batch/v1beta1");
    assert_eq!(preferred("1.60", "batch", "CronJob").unwrap(), "batch/v1");
    assert_eq!(preferred("1.25", "policy", "PodSecurityPolicy"), None);
}

#[test]
fn a_kind_that_moved_has_one_group() {
    for (group, kind, canonical) in [
        ("extensions", "Deployment", "apps"),
        ("extensions", "Ingress", "networking.k8s.io"),
        ("extensions", "PodSecurityPolicy", "policy"),
        ("apps", "Deployment", "apps"),
        ("events.k8s.io", "Event", "events.k8s.io"),
        ("example.com", "Ingress", "example.com"),
    ] {
        assert_eq!(canonical_group(group, kind), canonical);
    }
}
