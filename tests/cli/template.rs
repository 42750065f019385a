//! `template` as a command. The `helm` crate's own tests compare what it renders with Helm.

use crate::support::{App, deployer};

const PAGE: &str = "apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
data:
  values: {{ toJson .Values | squote }}
  cluster: {{ .Capabilities.KubeVersion.Version }} {{ .Capabilities.APIVersions.Has \"example.com/v1\" }}
";

fn chart(template: &str) -> App {
    App::empty()
        .write("Chart.yaml", "apiVersion: v2\nname: page\nversion: 1.0.0\nkubeVersion: '>=1.21'\n")
        .write("values.yaml", "a: 1\nb: 1\nc: 1\n")
        .write("crds/kind.yaml", "kind: CustomResourceDefinition\n")
        .write("templates/page.yaml", template)
}

#[test]
fn each_flag_reaches_the_templates() {
    let chart = chart(PAGE).write("../more.yaml", "b: 2\nc: 2\n");
    let file = format!("{}/../more.yaml", chart.arg());
    let flags =
        ["-n", "shop", "-f", &file, "--set", "c=3", "--kube-version", "1.29.4", "--api-versions", "example.com/v1"];
    let run = deployer(&[&["template", "demo", chart.arg()], &flags[..]].concat()).succeeds();
    let expected = "---\n# Source: page/templates/page.yaml\napiVersion: v1\nkind: ConfigMap\n\
        metadata: {name: demo, namespace: shop}\ndata:\n  values: '{\"a\":1,\"b\":2,\"c\":3}'\n  cluster: v1.29.4 true\n";
    assert_eq!(run.stdout, expected);
    deployer(&["template", "demo", chart.arg(), "--include-crds"]).succeeds().says("kind: CustomResourceDefinition");
}

#[test]
fn each_fault_has_its_class() {
    deployer(&["template", "demo", chart(PAGE).arg(), "--kube-version", "1.15.0"]).exits(14);
    deployer(&["template", "demo", chart("\n{{ .Values.x.y }}").arg()]).exits(12).says("page/templates/page.yaml:2");
    deployer(&["template", "demo", chart(PAGE).remove("Chart.yaml").arg()]).exits(11);
    deployer(&["template", "demo", chart(PAGE).arg(), "--set", &"a[65536]=1,".repeat(16)]).exits(2).says("1,000,000");
}

#[test]
fn a_deploy_reports_a_values_schema_that_it_could_not_fetch_as_skipped() {
    let cluster = crate::support::Cluster::newest();
    let namespace = cluster.namespace();
    let app =
        App::sample().write("chart/sample/values.schema.json", r#"{"$ref": "https://example.invalid/values.json"}"#);
    let arguments = ["install", app.arg(), "--registry", "example.com/a", "--tag", "1.0.0", "-o", "json", "--set"];
    let report = cluster.deployer(&[&arguments[..], &[&format!("namespace={namespace}")]].concat()).succeeds().json();
    assert!(report["skipped"][0].as_str().unwrap().contains("example.invalid"), "{report}");
}
