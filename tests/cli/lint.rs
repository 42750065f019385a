//! `deployer lint` on folders. `tests/node` lints pushed images.

use std::fs;

use serde_json::Value;

use crate::support::{App, Run, deployer, shared};

const APP: &str = "manifest/app.yaml.template";
const APPLICATION: &str = "manifest/application.yaml.template";

fn lint(app: &App, flags: &[&str]) -> Run {
    deployer(&[&["lint", app.arg()], flags].concat())
}

/// One property of each finding in the list `errors` or `advice`.
fn each(app: &App, list: &str, key: &str) -> Vec<String> {
    let report = lint(app, &["--output", "json"]).json();
    report[list]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding[key].as_str().unwrap_or_default().to_owned())
        .collect()
}

/// An app with nothing wrong, to plant mistakes in.
fn clean() -> App {
    App::case("kubectl-accepts-this")
}

fn with_property(app: App, property: &str) -> App {
    app.replace("schema.yaml", "\nproperties:\n", &format!("\nproperties:\n  {property}\n"))
}

fn with_account(app: App, roles: &str) -> App {
    let account = format!("  deployerServiceAccount: {{description: Installs it., roles: [{roles}]}}\n  images:");
    app.replace("schema.yaml", "  images:", &account)
}

#[test]
fn the_sample_app_passes_with_and_without_values() {
    deployer(&["lint"]).succeeds().says("Passed; errors: 0, advice: 0");
    lint(&App::sample().remove("values.yaml"), &[]).succeeds().says("advice: 0");
}

#[test]
fn the_cases_without_a_planted_mistake_pass() {
    for case in ["kubectl-accepts-this", "resource-before-its-crd", "secrets", "old-apis", "new-apis", "prune"] {
        lint(&App::case(case), &[]).succeeds().says("no tester").never_says("canary");
    }
}

#[test]
fn each_image_that_no_parameter_sets_is_named() {
    let app = App::case("sidecars");
    lint(&app, &[]).exits(11).says("migrate@sha256").says("proxy:0.4").says("shipper:2.1");
    let fields =
        ["initContainers[0]", "containers[1]", "containers[2]"].map(|at| format!("spec.template.spec.{at}.image"));
    assert_eq!(each(&app, "errors", "field"), fields);
}

#[test]
fn an_image_spelled_out_is_found_even_when_it_equals_the_declared_one() {
    let app = clean().replace(APP, "$image", "registry.example.com:5000/acme/demo:1.0.0");
    lint(&app, &[]).exits(11).says("which no image parameter sets");
}

#[test]
fn a_sidecar_behind_a_switch_is_found() {
    let pod = "{{#if metrics}}\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: metrics}\n\
               spec: {template: {spec: {containers: [{name: exporter, image: 'other/exporter:1'}]}}}\n{{/if}}";
    let app = with_property(clean(), "metrics: {type: boolean, default: false}").write("manifest/metrics.hbs", pod);
    lint(&app, &[]).exits(11).says("`other/exporter:1`, which no image parameter sets, when `metrics` is true");
}

#[test]
fn misplaced_fields_are_reported_together() {
    let app = App::case("misplaced-fields");
    lint(&app, &[]).exits(13).says("spec.template.spec.tolerations").says(APP);
    assert_eq!(each(&app, "errors", "field"), ["spec.tolerations"; 2]);
}

#[test]
fn missing_rights_come_with_rules_that_mend_them() {
    let role = "---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader}, \
                rules: [{apiGroups: [''], resources: [nodes], verbs: [list]}]}\n";
    let app = App::case("missing-rights").append(APP, role);
    lint(&app, &[]).exits(15).says("may not get or create customresourcedefinitions").says("grants rights");
    let fix = each(&app, "errors", "fix").pop().unwrap();
    let rules: String = fix.lines().skip(1).map(|line| format!("  {line}\n")).collect();
    lint(&app.replace("schema.yaml", "  images:", &format!("{rules}  images:")), &[]).succeeds();
}

#[test]
fn a_role_in_the_schema_takes_the_place_of_cluster_admin_in_the_namespace() {
    let role =
        "{type: Role, rulesType: CUSTOM, rules: [{apiGroups: ['', app.k8s.io], resources: ['*'], verbs: ['*']}]}";
    lint(&with_account(clean(), role), &[]).exits(15).says("may not get or create deployments in its namespace");
    let predefined = with_account(clean(), "{type: Role, rulesType: PREDEFINED, rulesFromRoleName: edit}");
    lint(&predefined, &[]).succeeds().says("skipped: the rights that the predefined role `edit`");
    lint(&App::case("other-namespace"), &[]).exits(15).says("configmaps cluster-wide");
}

#[test]
fn the_apps_own_namespace_needs_no_cluster_rights() {
    let namespace =
        |name| clean().append(APP, &format!("---\n{{apiVersion: v1, kind: Namespace, metadata: {{name: {name}}}}}\n"));
    lint(&namespace("$namespace"), &[]).succeeds();
    lint(&namespace("other"), &[]).exits(15);
}

#[test]
fn conversions_are_advice_and_what_cannot_convert_is_an_error() {
    lint(&App::case("old-apis"), &["--kube-version", "1.15"]).succeeds().never_says("converted");
    lint(&App::case("old-apis"), &["--kube-version", "1.15,1.34"])
        .succeeds()
        .says("on Kubernetes v1.34.0 it is converted");
    let app = clean().append(APP, "---\n{apiVersion: policy/v1beta1, kind: PodSecurityPolicy, metadata: {name: a}}\n");
    lint(&app, &[]).exits(14).says("PodSecurityPolicy");
}

#[test]
fn googles_schema_rules_are_reported_together() {
    let app = with_account(clean(), "{type: ClusterRole, rulesType: PREDEFINED, rulesFromRoleName: cluster-admin}")
        .replace("schema.yaml", "releaseNote", "note")
        .replace(
            "schema.yaml",
            "  images:",
            "  partnerId: acme\n  clusterConstraints: {resources: [{replicas: 1}]}\n  images:",
        )
        .replace("schema.yaml", "required: [", "required: [licence, nmae, ");
    let properties = [
        "licence: {type: string}",
        "size: {type: integer, default: '3'}",
        "account: {type: string, x-google-marketplace: {type: SERVICE_ACCOUNT}}",
        "odd: {type: string, pattern: '(?<=a)', defualt: a}",
    ];
    let app = properties.into_iter().fold(app, with_property);
    let errors = [
        "x-google-marketplace.publishedVersionMetadata.releaseNote",
        "x-google-marketplace.deployerServiceAccount.roles[0].rulesFromRoleName",
        "x-google-marketplace.solutionId",
        "x-google-marketplace.clusterConstraints.resources[0].requests",
        "required[1]",
        "properties.account.x-google-marketplace.serviceAccount.description",
        "properties.size.default",
        "properties.licence",
    ];
    assert_eq!(each(&app, "errors", "field"), errors);
    assert_eq!(each(&app, "advice", "field"), ["properties.odd.defualt", "properties.odd", ""]);
}

#[test]
fn a_test_default_serves_for_a_required_property() {
    let app = with_property(clean(), "licence: {type: string, pattern: '^L-'}").replace(
        "schema.yaml",
        "required: [",
        "required: [licence, ",
    );
    lint(&app, &["--set", "licence=L-1"]).exits(11).says("verification gives no values");
    lint(&app.write("../data-test/schema.yaml", "properties: {licence: {type: string, default: L-0}}"), &[]).succeeds();
}

#[test]
fn the_applications_rules_and_kinds_are_checked() {
    let app = clean().replace(APPLICATION, "version: 1.0.0", "version: 1.0.1").replace(
        APPLICATION,
        "kind: Deployment",
        "kind: Job",
    );
    assert_eq!(each(&app, "errors", "field"), ["spec.descriptor.version", "spec.componentKinds"]);
    lint(&clean().replace(APPLICATION, "kind: ConfigMap", "kind: Job"), &[]).succeeds().says("leaves out ConfigMap");
    let loose = clean().replace(APPLICATION, "\"partner_id\"", "partner_id");
    deployer(&["render", loose.arg()]).succeeds();
    lint(&loose, &[]).exits(11).says("is not valid JSON");
}

#[test]
fn a_source_schema_needs_no_flags_and_a_tag_is_checked_when_given() {
    let app = clean().replace("schema.yaml", "publishedVersion: 1.0.0", "publishedVersion: $TAG").remove("values.yaml");
    lint(&app, &[]).succeeds();
    lint(&app, &["--tag", "2.0"]).exits(11).says("three numbers").says("spec.descriptor.version");
}

#[test]
fn a_container_on_the_deployers_image_is_reported() {
    let app = with_property(clean(), "me: {type: string, x-google-marketplace: {type: DEPLOYER_IMAGE}}");
    let app = app.replace(APP, "image: $image", "image: $me\n        command: [bash]");
    lint(&app, &[]).succeeds().says("runs the deployer's image, for `bash`").says("--base");
}

#[test]
fn a_dockerfile_may_link_the_scripts_but_not_edit_them() {
    for edit in [
        "RUN set -e && \\\n  sed -i 's/a/b/' /bin/deploy.sh",
        "copy my/deploy.sh /bin/",
        r#"COPY ["a", "/bin/deploy.sh"]"#,
    ] {
        let app = clean().write("deployer/Dockerfile", format!("FROM base\r\n{edit}\r\n"));
        lint(&app, &[]).exits(11).says("deployer/Dockerfile:2").says("helm.sh/hook");
    }
    let harmless = "FROM base\n# RUN sed -i x /bin/deploy.sh\nRUN ln -s deployer /bin/deploy.sh\nENTRYPOINT [\"/bin/deploy.sh\"]\n";
    lint(&clean().write("Dockerfile", harmless), &[]).succeeds();
}

#[test]
fn what_could_not_be_checked_is_listed_as_skipped() {
    let report = lint(&clean().append(APP, "a: b: c\n"), &["-o", "json"]).exits(12).json();
    assert_eq!((&report["passed"], &report["class"]), (&Value::from(false), &Value::from("template")));
    assert!(report["skipped"][0].as_str().unwrap().contains("must render first"), "{report}");
}

#[test]
#[ignore = "needs the real apps in ../shared"]
fn the_real_apps_have_only_their_known_errors() {
    let mut others = Vec::new();
    let mut apps: Vec<_> = fs::read_dir(shared("apps")).unwrap().map(|entry| entry.unwrap().path()).collect();
    apps.sort();
    for app in apps.iter().filter(|path| path.is_dir()) {
        let report = deployer(&["lint", app.join("data").to_str().unwrap(), "-o", "json"]).json();
        let schema = fs::read_to_string(app.join("data/schema.yaml")).unwrap();
        for error in report["errors"].as_array().unwrap() {
            let (field, message) = (error["field"].as_str().unwrap_or_default(), error["message"].as_str().unwrap());
            if field.ends_with(".image") {
                // Google's deployer ran it under this very name, which the schema does not give.
                let image = message.split('`').nth(3).unwrap();
                let expected = fs::read_to_string(app.join("expected/resources.yaml")).unwrap();
                assert!(expected.contains(&format!("image: {image}\n")) && !schema.contains(image), "{error}");
            } else {
                others.push(format!("{} {}", app.file_name().unwrap().display(), field.rsplit('.').next().unwrap()));
            }
        }
    }
    let known = [
        "airflow-operator description",
        "falco path",
        "falco path",
        "gatekeeper description",
        "gatekeeper rules[0]",
        "gatekeeper com/deploy-info]",
        "gogs tls",
        "gogs defaultBackend",
    ];
    assert_eq!(others, known);
}
