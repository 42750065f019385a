use std::collections::BTreeSet;

use deployer::compat::{knows_fields_of, newer_fields, unknown_fields};
use deployer::object::Fields;
use serde_json::{Value, json};

use super::{assert_none, samples, title, yaml};
use crate::support::{Cluster, VERSIONS};

/// Each problem as `field: fix`.
fn advice(object: &str) -> Vec<String> {
    let problems = unknown_fields(&yaml(object));
    assert!(!format!("{problems:?}").contains("hunter2"), "a value is quoted in {problems:?}");
    problems.into_iter().map(|problem| format!("{}: {}", problem.field.unwrap(), problem.fix.unwrap())).collect()
}

#[test]
fn every_fault_is_named_with_where_the_field_belongs() {
    let deployment = "
apiVersion: apps/v1
kind: Deployment
labels: {a: b}
spec:
  replica: 2
  tolerations: [{key: arch}]
  resources: {}
  colour: hunter2
  template:
    spec:
      replicas: 2
      imagePullPolicy: Always
      nodeSelector: [a]
      containers:
      - volumes: []
        terminationGracePeriodSeconds: 5
        runAsUser: 1
        env: [{name: A, value: 1}]
        ports: [{containerPort: hunter2}]";
    assert_eq!(
        advice(deployment),
        [
            "labels: move it to `metadata.labels`",
            "spec.replica: rename it to `replicas`",
            "spec.tolerations: move it to `spec.template.spec.tolerations`",
            "spec.resources: move it to `spec.template.spec.containers[].resources`",
            "spec.colour: remove it",
            "spec.template.spec.replicas: move it to `spec.replicas`",
            "spec.template.spec.imagePullPolicy: move it to `spec.template.spec.containers[].imagePullPolicy`",
            "spec.template.spec.nodeSelector: write a map",
            "spec.template.spec.containers[0].volumes: move it to `spec.template.spec.volumes`",
            "spec.template.spec.containers[0].terminationGracePeriodSeconds: \
             move it to `spec.template.spec.terminationGracePeriodSeconds`",
            "spec.template.spec.containers[0].runAsUser: \
             move it to `spec.template.spec.containers[0].securityContext.runAsUser`",
            "spec.template.spec.containers[0].env[0].value: put the value in quotes",
            "spec.template.spec.containers[0].ports[0].containerPort: write a whole number, without quotes",
        ]
    );
}

#[test]
fn a_pods_field_on_a_kind_without_pods_is_said_to_be_one() {
    let found = advice("{apiVersion: v1, kind: Service, spec: {tolerations: [{key: arch}]}}");
    assert!(found.len() == 1 && found[0].starts_with("spec.tolerations: only a pod's spec has it"), "{found:?}");
}

#[test]
fn an_old_api_version_is_checked_too() {
    let found = advice("{apiVersion: batch/v1beta1, kind: CronJob, spec: {restartPolicy: Never}}");
    assert_eq!(found, ["spec.restartPolicy: move it to `spec.jobTemplate.spec.template.spec.restartPolicy`"]);
    for sample in samples() {
        assert_eq!(unknown_fields(&sample), [], "{}", title(&sample));
    }
}

#[test]
fn what_servers_accept_is_no_fault() {
    let pod = "
apiVersion: v1
kind: Pod
metadata: {creationTimestamp: null, labels: {tier: null}, clusterName: old}
spec:
  nothing: null
  containers: [{resources: {limits: {cpu: 0.5, memory: 1Gi}}, livenessProbe: {tcpSocket: {port: http}}, args: null}]
status: {anything: 1}";
    assert_eq!(advice(pod), [""; 0]);
    assert_eq!(advice("{apiVersion: example.com/v1, kind: Pod, anything: 1}"), [""; 0]);
}

/// An object with every field that a server's OpenAPI document gives a type, each with a value of its type.
fn fullest(schema: &Value, definitions: &Value, within: &mut Vec<String>) -> Value {
    if let Some(name) = schema.text("/$ref").strip_prefix("#/definitions/") {
        if within.iter().any(|outer| outer == name) {
            return json!({});
        }
        within.push(name.to_owned());
        let value = fullest(&definitions[name], definitions, within);
        within.pop();
        return value;
    }
    let mut inner = |schema| fullest(schema, definitions, within);
    match (schema.text("/type"), schema["properties"].as_object()) {
        (_, Some(fields)) => {
            // No manifest can set these.
            let settable = fields
                .iter()
                .filter(|(name, _)| !["ephemeralContainers", "managedFields", "status"].contains(&name.as_str()));
            settable.map(|(name, field)| (name.clone(), inner(field))).collect()
        }
        ("array", _) => json!([inner(&schema["items"])]),
        ("object", _) if schema["additionalProperties"].is_object() => {
            json!({"key": inner(&schema["additionalProperties"])})
        }
        ("string", _) => json!("text"),
        ("integer" | "number", _) => json!(1),
        ("boolean", _) => json!(true),
        _ => json!({}),
    }
}

/// The fullest object of each kind that a server has and that can be checked.
fn fullest_objects(version: &str) -> Vec<Value> {
    let definitions = &Cluster::shared(version).get("/openapi/v2")["definitions"];
    let kinds = definitions.as_object().unwrap().values().filter_map(|schema| {
        let [kind] = schema.list("/x-kubernetes-group-version-kind") else { return None };
        let mut object = fullest(schema, definitions, &mut Vec::new());
        let api_version = format!("{}/{}", kind.text("/group"), kind.text("/version"));
        object.set(&["apiVersion"], api_version.trim_start_matches('/'));
        object.set(&["kind"], kind["kind"].clone());
        knows_fields_of(&object).then_some(object)
    });
    kinds.collect()
}

#[test]
fn no_field_that_a_real_server_has_is_called_unknown_or_too_new() {
    let mut faults = Vec::new();
    for version in VERSIONS {
        let objects = fullest_objects(version);
        assert!(objects.len() > 35, "{version} has only {} kinds", objects.len());
        for object in objects {
            let problems = [unknown_fields(&object), newer_fields(&object, &version.parse().unwrap())].concat();
            faults.extend(problems.iter().map(|problem| format!("{version} {}: {problem}", title(&object))));
        }
    }
    assert_none(&faults);
}

/// The outermost fields of `new` that `old` lacks.
fn lacking(new: &Value, old: &Value, path: &str, found: &mut BTreeSet<String>) {
    match (new, old) {
        (Value::Array(new), Value::Array(old)) => lacking(&new[0], &old[0], &format!("{path}[0]"), found),
        (Value::Object(new), Value::Object(old)) => {
            for (name, field) in new {
                let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
                match old.get(name) {
                    Some(old) => lacking(field, old, &path, found),
                    None => drop(found.insert(path)),
                }
            }
        }
        _ => {}
    }
}

#[test]
fn each_field_that_a_real_server_lacks_is_called_too_new() {
    let (newest, mut faults) = (fullest_objects("1.34"), Vec::new());
    for version in VERSIONS {
        for old in fullest_objects(version) {
            let Some(new) = newest.iter().find(|new| title(new) == title(&old)) else { continue };
            let mut expected = BTreeSet::new();
            lacking(new, &old, "", &mut expected);
            let found = newer_fields(new, &version.parse().unwrap()).into_iter().filter_map(|it| it.field).collect();
            faults.extend(
                expected.symmetric_difference(&found).map(|field| format!("{version} {}: {field}", title(new))),
            );
        }
    }
    assert_none(&faults);
}
