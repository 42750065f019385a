//! The planned objects: their fields, their API versions and who owns them.

use std::collections::BTreeMap;

use deployer::compat::{self, KubeVersion};
use deployer::object::Fields;
use deployer::package::Schema;
use deployer::plan::{Availability, Crds, Object, Plan, Stage, Target, keys, wire};
use deployer::problem::{Class, Problem};

use serde_json::Value;

use super::Report;
use crate::smoke::CHECKED;

pub fn check(plan: &Plan, target: &Target, version: &KubeVersion, schema: &Schema, report: &mut Report) {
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
    let crds = Crds::of(&plan.objects);
    for object in &plan.objects {
        fields(object, &crds, version).into_iter().for_each(|problem| report.error(object.blame(problem)));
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
    if let Some(application) = plan.objects.iter().find(|object| object.key.is_application()) {
        check_application(application, schema, report);
        check_component_kinds(application, plan, target, report);
    }
}

fn fields(object: &Object, crds: &Crds, version: &KubeVersion) -> Vec<Problem> {
    let mut body = object.body.value();
    wire::normalise(&mut body, &object.key);
    match object.availability {
        Availability::Defined => {
            crds.defining(&object.key).map(|(_, crd)| compat::check_custom(&body, crd)).unwrap_or_default()
        }
        _ => [compat::unknown_fields(&body), compat::newer_fields(&body, version)].concat(),
    }
}

/// Google's rules beyond those that stop an install.
fn check_application(application: &Object, schema: &Schema, report: &mut Report) {
    let body = application.body.value();
    let problem = |message| application.blame(Problem::new(Class::Package, message));
    let loose = |info: &str| {
        serde_json::from_str::<Value>(info).is_err() && helm::yaml::to_json(info).is_ok_and(|info| info.is_object())
    };
    if body.annotation(keys::DEPLOY_INFO).is_some_and(loose) {
        let problem = problem("is not valid JSON").field(format!("metadata.annotations[{}]", keys::DEPLOY_INFO));
        report.error(problem.fix("put each key and value in double quotes"));
    }
    // A v2 schema's version has been compared with it.
    if !schema.is_v2() && body.text("/spec/descriptor/version").is_empty() {
        report.error(problem("must be the app's version, as a string").field("spec.descriptor.version"));
    }
}

/// What the Application does not own stays when it is deleted.
fn check_component_kinds(application: &Object, plan: &Plan, target: &Target, report: &mut Report) {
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
        if CHECKED.contains(&(&key.group, &key.kind)) { report.error(problem) } else { report.advise(problem) }
    }
}
