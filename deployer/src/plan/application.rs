//! What Marketplace requires of the Application resource.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{Target, keys};
use crate::cluster::builtin;
use crate::compat::Resource;
use crate::object::{Fields, Source};
use crate::package::{STAND_IN_TAG, Schema};
use crate::problem::{Class, Problem, Problems};

/// The resource of the Application CRD.
pub fn application_resource() -> Resource {
    builtin("app.k8s.io/v1beta1", "Application", "applications", true)
}

/// The Application as the console makes it, before the Job runs.
pub fn placeholder(name: &str, namespace: &str) -> Value {
    json!({
        "apiVersion": "app.k8s.io/v1beta1",
        "kind": "Application",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {"selector": {"matchLabels": {keys::NAME_LABEL: name}}, "assemblyPhase": "Pending"},
    })
}

/// Checks that there is one right Application, and gives the kinds that it owns.
pub(super) fn check(
    found: &[(Source, Value)],
    schema: &Schema,
    target: &Target,
    problems: &mut Problems,
) -> HashSet<String> {
    let Some(((source, application), others)) = found.split_first() else {
        let problem = Problem::new(Class::Package, "the templates make no Application (app.k8s.io/v1beta1)");
        problems.push(problem.fix("Add one that is named after the NAME parameter and lists `spec.componentKinds`."));
        return HashSet::new();
    };
    for (other, _) in others {
        let problem = Problem::new(Class::Package, format!("there is already an Application, in {}", source.file));
        problems.push(problem.source(other).fix("An app has exactly one Application. Remove the other."));
    }
    let name = application.text("/metadata/name");
    let mut wrong = |field: &str, message: String, fix: &str| {
        let problem = Problem::new(Class::Package, message).object(format!("Application {name}"));
        problems.push(problem.field(field).source(source).fix(fix));
    };
    if name != target.name {
        wrong("metadata.name", format!("must be `{}`, the install's name", target.name), "Use the NAME parameter.");
    }
    if !["", &target.namespace].contains(&application.text("/metadata/namespace")) {
        wrong("metadata.namespace", format!("must be `{}`", target.namespace), "Use the NAMESPACE parameter.");
    }
    for message in deploy_info_faults(application, schema) {
        let fix = r#"Set it to '{"partner_id": "...", "product_id": "..."}', with the ids from the Producer Portal."#;
        wrong(&format!("metadata.annotations[{}]", keys::DEPLOY_INFO), message, fix);
    }
    if let Some(published) = &schema.published_version {
        let message = match &application["spec"]["descriptor"]["version"] {
            // A source schema that has no tag yet agrees with any version.
            Value::String(version) if version == published || published == STAND_IN_TAG => None,
            Value::String(version) => {
                Some(format!("is `{version}`, but the schema's publishedVersion is `{published}`"))
            }
            Value::Null => Some(format!("is missing; the schema's publishedVersion is `{published}`")),
            _ => Some(format!("is not a string; the schema's publishedVersion is `{published}`")),
        };
        if let Some(message) = message {
            wrong("spec.descriptor.version", message, "Give both the same version, in quotes.");
        }
    }
    // Real apps get the group wrong, and Google's deployer never looks at it.
    application.list("/spec/componentKinds").iter().map(|entry| entry.text("/kind").to_owned()).collect()
}

fn deploy_info_faults(application: &Value, schema: &Schema) -> Vec<String> {
    let Some(text) = application.annotation(keys::DEPLOY_INFO) else { return vec!["is missing".to_owned()] };
    // Real apps leave the keys unquoted. That is for `lint` to report, and no reason to stop an install.
    let Some(info @ Value::Object(_)) = serde_json::from_str(text).ok().or_else(|| helm::yaml::to_json(text).ok())
    else {
        return vec!["is not a JSON object".to_owned()];
    };
    let ids = [("partner_id", "partnerId", &schema.partner_id), ("product_id", "solutionId", &schema.solution_id)];
    let faults = ids.into_iter().filter_map(|(id, in_schema, expected)| match (&info[id], expected) {
        (Value::Null, _) => Some(format!("has no `{id}`")),
        (given, Some(expected)) if given != expected => {
            Some(format!("has {given} as `{id}`, but the schema's {in_schema} is \"{expected}\""))
        }
        _ => None,
    });
    faults.collect()
}
