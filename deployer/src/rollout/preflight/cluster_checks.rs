//! Checks of the cluster as a whole: its version, the Application CRD, its size and the namespace's quotas.

use helm::version::{Constraint, Version};

use crate::compat::Served;
use crate::package::Schema;
use crate::plan::application_resource;
use crate::problem::{Class, Problem, Problems};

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
