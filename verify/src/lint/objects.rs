//! The planned objects: their fields, their API versions and who owns them.

use std::collections::BTreeMap;

use deployer::compat::{self, KubeVersion};
use deployer::object::{Fields, Key, pod_template_pointer};
use deployer::plan::{Availability, Object, Plan, Stage, Target, keys, wire};
use deployer::problem::{Class, Problem};

use super::Report;

pub fn check(plan: &Plan, target: &Target, version: &KubeVersion, report: &mut Report) {
    plan.problems.iter().cloned().for_each(|problem| report.error(problem));
    for converted in &plan.converted {
        let (from, to) = (&converted.from, &converted.to);
        let change = if from == to {
            "its references are rewritten".to_owned()
        } else {
            format!("it is converted from {from} to {to}")
        };
        let problem =
            Problem::new(Class::Incompatible, format!("on Kubernetes {version} {change}")).object(&converted.object);
        let detail = (!converted.notes.is_empty()).then(|| converted.notes.join("\n"));
        report.advise(Problem { detail, ..problem });
    }
    for object in &plan.superseded {
        let problem = Problem::new(Class::Manifest, "it is defined again later, and only the last definition counts");
        report.advise(object.blame(problem));
    }
    for object in &plan.objects {
        fields(object, plan, version).into_iter().for_each(|problem| report.error(object.blame(problem)));
        if object.availability == Availability::Unknown && object.stage != Stage::Tester {
            let message = format!(
                "neither Kubernetes nor the app's own CRDs define {} in {}",
                object.key.kind,
                object.resource.api_version()
            );
            let problem = Problem::new(Class::Incompatible, message).file(&object.source.file);
            report.advise(problem.fix("ship its CRD, or make the object only where the cluster serves it"));
        }
    }
    check_component_kinds(plan, target, report);
}

fn fields(object: &Object, plan: &Plan, version: &KubeVersion) -> Vec<Problem> {
    let mut body = object.body.value();
    wire::normalise(&mut body, &object.key);
    match object.availability {
        Availability::Defined => {
            plan.crd_of(&object.key).map(|crd| compat::check_custom(&body, &crd)).unwrap_or_default()
        }
        _ => [compat::unknown_fields(&body), compat::newer_fields(&body, version)].concat(),
    }
}

/// What the Application does not own stays when it is deleted.
fn check_component_kinds(plan: &Plan, target: &Target, report: &mut Report) {
    let Some(application) = plan.objects.iter().find(|object| object.key.is_application()) else { return };
    let mut left_out = BTreeMap::new();
    for object in plan.objects.iter().filter(|object| object.key.namespace == target.namespace) {
        let (key, body) = (&object.key, object.body.value());
        let meant_to_stay =
            key.is("", "PersistentVolumeClaim") || body.annotation(keys::RESOURCE_POLICY) == Some("keep");
        let goes = !body.list("/metadata/ownerReferences").is_empty()
            || object.hook().is_some_and(|hook| hook.delete_on_success);
        if !(key.is_application() || meant_to_stay || goes) {
            left_out.entry(&key.kind).or_insert(key);
        }
    }
    for key in left_out.into_values() {
        let message = format!("it leaves out {}, so those objects stay when the app is deleted", key.kind);
        let problem = application.blame(Problem::new(Class::Package, message)).field("spec.componentKinds");
        let problem = problem.fix(format!("add `- {{group: \"{}\", kind: {}}}`", key.group, key.kind));
        if google_checks_removal(key) { report.error(problem) } else { report.advise(problem) }
    }
}

/// Whether Google's verification fails when such an object outlives its Application.
fn google_checks_removal(key: &Key) -> bool {
    pod_template_pointer(&key.group, &key.kind).is_some()
        || ["Service", "ServiceAccount"].iter().any(|kind| key.is("", kind))
        || key.is("autoscaling", "HorizontalPodAutoscaler")
        || key.group == super::rights::RBAC
}
