//! Checks of the cluster as a whole: its version, the Application CRD and its size.

use helm::version::{Constraint, Version};
use serde_json::json;

use crate::cluster::{Request, builtin, pod_resource};
use crate::compat::{self, Served};
use crate::object::Fields;
use crate::package::Schema;
use crate::plan::{application_resource, keys};
use crate::problem::{Class, Problem, Problems};
use crate::rollout::Rollout;

/// In a cluster with more pods than this, the room for one app is not in doubt.
const MAX_PODS: usize = 5000;

/// What rules a server out whatever the templates make.
pub fn check_server(served: &Served, schema: &Schema) -> Problems {
    let mut problems = Problems::default();
    let release = &served.version.release;
    // A constraint that does not parse is for `lint` to report.
    if let Some(wanted) = &schema.cluster_constraints.k8s_version
        && let Ok(constraint) = wanted.parse::<Constraint>()
        && !constraint.matches(&Version::new(release.major, release.minor, release.patch))
    {
        let message = format!("the app needs Kubernetes {wanted}, and the cluster is {}", served.version);
        let problem = Problem::new(Class::Incompatible, message)
            .file("schema.yaml")
            .field("x-google-marketplace.clusterConstraints.k8sVersion");
        problems.push(problem.fix("Use a cluster of such a version, or another release of the app."));
    }
    let wanted = application_resource();
    let fault = match served.resource(&wanted.api_version(), &wanted.kind) {
        Some(resource) if *resource == wanted => return problems,
        Some(_) => {
            "the cluster's Application CRD is not Marketplace's: it must be namespaced, with the plural `applications`"
        }
        None if served.preferred(&wanted.group, &wanted.kind).is_some() => {
            "the cluster's Application CRD does not serve v1beta1"
        }
        None => "the cluster lacks the Application CRD (applications.app.k8s.io)",
    };
    let fix = "Have an administrator apply the CRD of the kubernetes-sigs/application project. The Marketplace console does so itself.";
    problems.push(Problem::new(Class::Incompatible, fault).fix(fix));
    problems
}

impl Rollout<'_> {
    /// These only warn, since a cluster can scale up.
    pub(in crate::rollout) async fn check_constraints(&self, schema: &Schema) {
        let constraints = &schema.cluster_constraints;
        let (nodes, pods) = (builtin("v1", "Node", "nodes", false), pod_resource());
        let mut room = None;
        if compat::needs_nodes(constraints) {
            match self.cluster.list(nodes.all_in(""), "").await {
                Ok(nodes) if !nodes.is_empty() => room = Some(nodes),
                Ok(_) => self.journal.skip("clusterConstraints.resources: the cluster has no nodes".to_owned()),
                Err(_) => self.journal.skip("clusterConstraints.resources: this account cannot list nodes".to_owned()),
            }
        }
        let mut others = Vec::new();
        if room.is_some() {
            let all = pods.all_in("");
            let request =
                Request::get(all).with("labelSelector", &format!("{}!={}", keys::NAME_LABEL, self.target.name));
            // Only the requests are kept, as a large cluster's pods would not fit in the Job. Unseen, they count as none.
            let listed = self.cluster.each(all, &request, |pod| {
                let requests = pod
                    .list("/spec/containers")
                    .iter()
                    .map(|container| json!({"resources": {"requests": container["resources"]["requests"]}}));
                if others.len() < MAX_PODS && !matches!(pod.text("/status/phase"), "Succeeded" | "Failed") {
                    others.push(
                        json!({"spec": {"nodeName": pod["spec"]["nodeName"], "containers": Vec::from_iter(requests)}}),
                    );
                }
            });
            let _ = listed.await;
        }
        let warnings = compat::check_constraints(constraints, self.served, room.as_deref(), &others);
        warnings.into_iter().for_each(|warning| self.journal.warn(warning));
    }
}
