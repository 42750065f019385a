//! Each sort of bad input gets its class and its place, and leaves the Application `Failed`.

use super::{JSON, problem};
use crate::support::objects::{config_map, crd, limit};
use crate::support::{App, OBJECTS, Site};

const APPLICATION: &str = "manifest/application.yaml.template";

#[track_caller]
fn refused(spoil: impl Fn(App) -> App, code: i32, fields: &[(&str, &str)]) {
    let site = Site::new();
    let run = site.deploy(&spoil(site.app(&config_map("settings"))), &JSON).exits(code);
    problem(&run, fields);
    assert_eq!(site.phase(), "Failed", "{run}");
    assert!(!site.has("configmaps/settings"));
}

#[test]
fn a_broken_schema_is_a_package_problem() {
    refused(|app| app.append("schema.yaml", "x: [\n"), 11, &[("file", "schema.yaml")]);
    refused(|app| app.remove("schema.yaml"), 11, &[("message", "schema.yaml")]);
    let unknown_type = |app: App| app.replace("schema.yaml", "type: string", "type: text");
    refused(unknown_type, 11, &[("file", "schema.yaml"), ("field", "name")]);
}

#[test]
fn bad_values_are_a_parameters_problem() {
    let misspelt = |app: App| app.append("values.yaml", "nmae: x\n");
    refused(misspelt, 10, &[("file", "values.yaml"), ("field", "nmae"), ("fix", "`name`")]);
    let property = "properties:\n  count: {type: integer, maximum: 3}\n  name:";
    let too_many =
        |app: App| app.replace("schema.yaml", "properties:\n  name:", property).append("values.yaml", "count: 4\n");
    refused(too_many, 10, &[("file", "values.yaml"), ("field", "count")]);
}

#[test]
fn a_template_that_does_not_run_or_give_yaml_is_a_template_problem() {
    refused(|app| app.write("manifest/x.yaml.hbs", "a: {{missing}}"), 12, &[("file", "x.yaml.hbs")]);
    refused(|app| app.write("manifest/x.yaml.hbs", "a: {{#if}"), 12, &[("file", "x.yaml.hbs")]);
    refused(|app| app.append(OBJECTS, "a: b: c\n"), 12, &[("file", OBJECTS)]);
}

#[test]
fn a_missing_second_or_wrong_application_is_a_package_problem() {
    refused(|app| app.remove(APPLICATION), 11, &[("message", "no Application")]);
    let twice = |app: App| {
        let text = app.read(APPLICATION);
        app.write("manifest/second.yaml.template", text)
    };
    refused(twice, 11, &[("file", "second.yaml.template")]);
    for (old, new, field) in [
        ("  name: $name\n  ann", "  name: other\n  ann", "metadata.name"),
        ("version: 1.0.0", "version: 2.0.0", "spec.descriptor.version"),
        ("partner_id", "partner", "deploy-info"),
    ] {
        refused(|app| app.replace(APPLICATION, old, new), 11, &[("file", APPLICATION), ("field", field)]);
    }
}

#[test]
fn an_invalid_object_is_a_manifest_problem() {
    for (object, field) in [
        ("{apiVersion: v1, kind: ConfigMap}", "metadata.name"),
        ("{apiVersion: v1, kind: ConfigMap, metadata: [x]}", "metadata"),
        ("{apiVersion: v1, kind: ConfigMap, metadata: {name: Not_Valid}}", "metadata.name"),
        ("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {port: 80}}", "data"),
        ("{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {on: 1}}}", "metadata.labels"),
        ("{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {key: 'not base64!'}}", "data"),
        ("{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: high}]}}", "port"),
        ("{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 70000}]}}", "spec.ports[0].port"),
        ("{apiVersion: v1, kind: Pod, metadata: {name: a, annotations: {helm.sh/hook: later}}}", "helm.sh/hook"),
    ] {
        refused(|app| app.append(OBJECTS, &format!("---\n{object}\n")), 13, &[("file", OBJECTS), ("field", field)]);
    }
}

#[test]
fn a_resource_is_checked_against_a_crd_that_is_not_installed_yet() {
    let site = Site::new();
    let app = site.app(&[crd("rate: {type: integer}"), limit("rate: fast")].concat());
    problem(&site.deploy_as_admin(&app, &JSON).exits(13), &[("object", "Limit"), ("field", "spec.rate")]);
    assert!(!site.has("customresourcedefinitions/limits.GROUP"));
}

#[test]
fn without_a_placeholder_the_job_says_what_makes_one() {
    let site = Site { name: "absent".to_owned(), ..Site::new() };
    site.deploy_as_admin(&site.app(&config_map("settings")), &[]).exits(11).says("deployer install");
    assert!(!site.has("configmaps/settings"));
}
