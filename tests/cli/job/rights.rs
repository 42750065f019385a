//! Missing rights are all found before any change, and the rules that are printed grant them.

use serde_json::Value;

use super::{JSON, problem};
use crate::support::objects::{config_map, deployment, hook, job};
use crate::support::{App, Cluster, Run, Site, VERSIONS, rule};

/// The block to paste, and the rules of its one role.
fn printed(run: &Run, role_type: &str) -> (String, Vec<Value>) {
    let summary = problem(run, &[("file", "schema.yaml"), ("class", "forbidden")]);
    let block = summary["fix"].as_str().unwrap().split_once('\n').unwrap().1.to_owned();
    let parsed = helm::yaml::to_json(&block).unwrap();
    let [role] = parsed["deployerServiceAccount"]["roles"].as_array().unwrap().as_slice() else { panic!("{block}") };
    assert_eq!(role["type"], role_type);
    (block, role["rules"].as_array().unwrap().clone())
}

/// The default account is refused with nothing created. With the printed rules pasted, the app installs.
fn cured_by_pasting(site: &Site, app: App) -> Run {
    let run = site.deploy(&app, &JSON).exits(15);
    assert_eq!((site.names("configmaps").len(), &*site.phase()), (0, "Failed"));
    let (block, rules) = printed(&run, "ClusterRole");
    let block: String = block.lines().map(|line| format!("  {line}\n")).collect();
    let app = app.replace("schema.yaml", "  images:\n", &format!("{block}  images:\n"));
    for _ in 0..2 {
        site.account(&rules).deployer(&["deploy", app.arg()]).succeeds().never_says("warning");
    }
    run
}

#[test]
fn the_printed_rules_cure_missing_rights_on_every_version() {
    for version in VERSIONS {
        let site = Site::on(Cluster::shared(version));
        let run = cured_by_pasting(&site, site.case("missing-rights"));
        problem(&run, &[("object", "Zone"), ("message", "create zones cluster-wide")]);
        problem(&run, &[("object", "CustomResourceDefinition limits.")]);
        assert!(site.has("limits/demo"), "on {version}");
    }
}

fn rbac(kind: &str, metadata: &str, rest: &str) -> String {
    format!("---\n{{apiVersion: rbac.authorization.k8s.io/v1, kind: {kind}, metadata: {{{metadata}}}, {rest}}}\n")
}

fn binds(kind: &str, name: &str) -> String {
    format!(
        "roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: {kind}, name: {name}}},
         subjects: [{{kind: ServiceAccount, name: default, namespace: $namespace}}]"
    )
}

#[test]
fn every_escalation_is_found_in_one_pass() {
    for version in ["1.15", "1.34"] {
        let site = Site::on(Cluster::shared(version));
        let objects = [
            config_map("settings"),
            rbac("ClusterRole", "name: $namespace", "rules: [{apiGroups: [''], resources: [nodes], verbs: [list]}]"),
            rbac("ClusterRoleBinding", "name: $namespace", &binds("ClusterRole", "$namespace")),
            rbac("ClusterRole", "name: $namespace-urls", "rules: [{nonResourceURLs: [/metrics], verbs: [get]}]"),
            rbac("ClusterRoleBinding", "name: $namespace-urls", &binds("ClusterRole", "$namespace-urls")),
            rbac("ClusterRoleBinding", "name: $namespace-view", &binds("ClusterRole", "view")),
        ];
        cured_by_pasting(&site, site.app(&objects.concat()));
    }
}

fn roles_in_a_new_namespace() -> String {
    let there = |name: &str| format!("name: {name}, namespace: $namespace-work");
    let objects = [
        config_map("settings"),
        "---\n{apiVersion: v1, kind: Namespace, metadata: {name: $namespace-work}}\n".to_owned(),
        rbac("Role", &there("reader"), "rules: [{apiGroups: [''], resources: [secrets], verbs: [get]}]"),
        rbac("RoleBinding", &there("reader"), &binds("Role", "reader")),
        rbac("RoleBinding", &there("editor"), &binds("ClusterRole", "edit")),
    ];
    objects.concat()
}

#[test]
fn rights_in_a_namespace_that_the_app_creates_are_checked_before_it_exists() {
    let site = Site::new();
    let app = site.app(&roles_in_a_new_namespace());
    let writer = [rule("*", &["namespaces", "roles", "rolebindings"], &["get", "create", "patch"])];
    let run = site.account(&writer).deployer(&["deploy", app.arg(), "-o", "json"]).exits(15);
    for object in ["Role ", "-work/reader", "-work/editor"] {
        problem(&run, &[("object", object), ("message", "grants rights")]);
    }
    assert!(!site.has(&format!("namespaces/{}-work", site.namespace)));

    let site = Site::new();
    cured_by_pasting(&site, site.app(&roles_in_a_new_namespace()));
}

#[test]
fn the_default_account_may_grant_anything_in_its_namespace() {
    let site = Site::new();
    let objects = [
        rbac("RoleBinding", "name: all", &binds("Role", "all")),
        rbac("Role", "name: all", "rules: [{apiGroups: ['*'], resources: ['*'], verbs: ['*']}]"),
        rbac("RoleBinding", "name: view", &binds("ClusterRole", "view")),
    ];
    site.deploy(&site.app(&objects.concat()), &[]).succeeds();
}

#[test]
fn a_binding_to_a_role_that_nothing_makes_is_a_fault_of_the_manifest() {
    let site = Site::new();
    let account = site.narrow_account(&[rule("*", &["rolebindings"], &["*"])]);
    let app = site.app(&rbac("RoleBinding", "name: a", &binds("Role", "absent")));
    problem(&account.deployer(&["deploy", app.arg(), "-o", "json"]).exits(13), &[("field", "roleRef")]);
}

#[test]
fn a_narrow_account_gets_a_role_that_covers_its_hooks_and_secrets_too() {
    let site = Site::new();
    let objects = [deployment("", ""), hook(&config_map("early"), "pre-install", 0, "hook-succeeded")];
    let app = site.app_with_secrets(&[&objects[..], &[hook(&job("unused"), "pre-rollback", 0, "")]].concat().concat());
    let held = [rule("", &["configmaps"], &["get", "create", "patch"])];
    let run = site.narrow_account(&held).deployer(&["deploy", app.arg(), "-o", "json"]).exits(15);
    problem(&run, &[("message", "may not delete configmaps")]);
    problem(&run, &[("message", "generated secrets cannot be stored")]);
    site.narrow_account(&printed(&run.never_says("jobs"), "Role").1).deployer(&["deploy", app.arg()]).succeeds();
}
