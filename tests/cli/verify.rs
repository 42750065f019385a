//! `verify` where no pod has to run: in its own sandboxes, and on a cluster with apps that have no workloads.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::support::{App, Cluster, Run, deployer, shared, unique};

const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

fn statuses(run: &Value) -> Vec<&str> {
    run["steps"].as_array().unwrap().iter().map(|step| step["status"].as_str().unwrap()).collect()
}

/// An app with two CRDs and a resource of each, in an API group that no other test has.
fn app_with_crds(group: &str) -> App {
    let app = App::case("resource-before-its-crd");
    ["schema.yaml", "manifest/app.yaml.template"]
        .iter()
        .fold(app, |app, file| app.replace(file, "gateway.example.com", group))
}

fn assert_nothing_left(cluster: &Cluster, namespace: &str) {
    assert!(cluster.try_get(&format!("/api/v1/namespaces/{namespace}")).is_none());
    for kind in ["clusterroles", "clusterrolebindings"] {
        let names = cluster.names(&format!("/apis/rbac.authorization.k8s.io/v1/{kind}"));
        assert!(!names.iter().any(|name| name.contains(namespace)), "{names:?}");
    }
}

/// A run that has installed its app and is waiting out a long settle time.
struct Paused {
    child: Child,
    namespace: String,
}

impl Paused {
    fn start(cluster: &Cluster, arguments: &[&str]) -> Self {
        let mut child = cluster.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(child.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
        let namespace = log.next().unwrap().rsplit(' ').next().unwrap().to_owned();
        assert!(log.any(|line| line.contains("it must stay so")));
        Self { child, namespace }
    }

    fn interrupt(self) -> Run {
        Run::of(Command::new("kill").args(["-INT", &self.child.id().to_string()])).succeeds();
        self.child.wait_with_output().unwrap().into()
    }
}

#[test]
fn the_sample_app_passes_in_sandboxes_with_what_needs_pods_skipped() {
    let junit = tempfile::NamedTempFile::new().unwrap();
    let arguments = ["verify", "--sandbox=1.21,1.34", "--output", "json", "--junit", junit.path().to_str().unwrap()];
    let result = deployer(&arguments).succeeds().json();
    let runs = result["runs"].as_array().unwrap();
    assert_eq!(Vec::from_iter(runs.iter().map(|run| &run["serverVersion"].as_str().unwrap()[..5])), ["v1.21", "v1.34"]);
    for run in runs {
        assert_eq!(statuses(run), ["passed", "skipped", "skipped", "passed", "passed", "passed"]);
    }
    let junit = std::fs::read_to_string(junit.path()).unwrap();
    assert_eq!((junit.matches("<testcase ").count(), junit.matches("<skipped").count()), (12, 4));
}

#[test]
fn a_kind_missing_from_component_kinds_is_a_leftover_or_a_warning() {
    let app = App::case("sidecars").replace("manifest/application.yaml.template", "kind: Deployment", "kind: Service");
    let app = app.write("manifest/settings.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}");
    let run = deployer(&["verify", app.arg(), "--sandbox"]).exits(21).says("FAILED (leftovers)");
    let line = |start: &str| {
        run.stderr.lines().find(|line| line.starts_with(start)).unwrap_or_else(|| panic!("{start}: {run}"))
    };
    assert!(line("error[leftovers]: Deployment").contains("Deployment is missing from spec.componentKinds"));
    assert!(line("warning: ConfigMap").contains("ConfigMap is missing from spec.componentKinds"));
}

#[test]
fn a_sandbox_checks_pod_templates_against_admission() {
    let quota = "{apiVersion: v1, kind: LimitRange, metadata: {name: small}, spec: {limits: [{type: Container, max: {cpu: 1m}}]}}";
    let app = App::case("sidecars").write("manifest/limits.yaml", quota);
    let app = app.replace(
        "manifest/app.yaml.template",
        "        image: $image",
        "        image: $image\n        resources: {limits: {cpu: 1}}",
    );
    deployer(&["verify", app.arg(), "--sandbox"]).exits(16).says("maximum cpu usage");
}

#[test]
fn an_install_of_the_same_app_is_left_untouched() {
    let (cluster, group) = (Cluster::newest(), format!("{}.example.com", unique("g")));
    let namespace = cluster.namespace();
    let app = app_with_crds(&group).in_namespace(&namespace);
    cluster.deployer(&["install", app.arg()]).succeeds();
    let paths = [
        format!("{CRDS}/limits.{group}"),
        format!("{CRDS}/zones.{group}"),
        format!("/apis/{group}/v1/namespaces/{namespace}/limits/demo"),
        format!("/apis/{group}/v1/zones/{namespace}-demo"),
    ];
    let before = paths.each_ref().map(|path| cluster.get(path));

    let result = cluster.deployer(&["verify", app.arg(), "--settle", "0", "--output", "json"]).succeeds().json();
    assert_eq!(statuses(&result["runs"][0]), ["passed", "passed", "skipped", "passed", "passed", "passed"]);
    assert_nothing_left(cluster, result["runs"][0]["namespace"].as_str().unwrap());
    assert_eq!(cluster.names(&format!("/apis/{group}/v1/zones")), [format!("{namespace}-demo")]);

    // A release whose CRD differs cannot be tried here without changing the one in use.
    let app = app.replace("manifest/app.yaml.template", "plural: zones}", "plural: zones, shortNames: [zn]}");
    let result = cluster.deployer(&["verify", app.arg(), "--settle", "0", "--output", "json"]).exits(17).json();
    assert_nothing_left(cluster, result["runs"][0]["namespace"].as_str().unwrap());
    assert_eq!(paths.each_ref().map(|path| cluster.get(path)), before);
}

#[test]
fn runs_side_by_side_share_their_crds_and_the_last_one_removes_them() {
    let (cluster, group) = (Cluster::newest(), format!("{}.example.com", unique("g")));
    let app = app_with_crds(&group);
    let start = |settle| {
        cluster
            .command(&["verify", app.arg(), "--settle", settle])
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    // The slow one is still at work when the quick ones have cleaned up.
    for run in [start("0"), start("9"), start("0")] {
        Run::from(run.wait_with_output().unwrap()).succeeds();
    }
    assert!(!cluster.names(CRDS).iter().any(|name| name.ends_with(&group)));
}

#[test]
fn an_interrupted_run_leaves_nothing_behind() {
    let (cluster, group) = (Cluster::newest(), format!("{}.example.com", unique("g")));
    let other = cluster.namespace();
    let outside =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "dashboard", "namespace": other}});
    let app = app_with_crds(&group).write("manifest/outside.yaml", outside.to_string());
    let arguments =
        ["verify", app.arg(), "--settle", "600", "--additional_deployer_role", "cluster-admin", "--output", "json"];
    let paused = Paused::start(cluster, &arguments);
    cluster.get(&format!("/api/v1/namespaces/{other}/configmaps/dashboard"));

    let result = paused.interrupt().exits(18).json();
    assert_eq!(statuses(&result["runs"][0]), ["passed", "failed", "skipped", "skipped", "skipped", "passed"]);
    assert_nothing_left(cluster, result["runs"][0]["namespace"].as_str().unwrap());
    assert!(!cluster.names(CRDS).iter().any(|name| name.ends_with(&group)));
    assert!(cluster.try_get(&format!("/api/v1/namespaces/{other}/configmaps/dashboard")).is_none());
}

#[test]
#[ignore = "needs ../shared"]
fn wordpress_passes_in_a_sandbox() {
    deployer(&["verify", shared("apps/wordpress/data").to_str().unwrap(), "--sandbox"]).succeeds().says("PASSED");
}

#[test]
fn the_flags_of_mpdev_reach_the_namespace_and_the_accounts() {
    let (cluster, secret) = (Cluster::newest(), unique("pull"));
    let pull = json!({"metadata": {"name": secret}, "type": "kubernetes.io/dockerconfigjson", "stringData": {".dockerconfigjson": "{}"}});
    cluster.create("/api/v1/namespaces/default/secrets", &pull);
    let properties = "
  istio: {type: boolean, x-google-marketplace: {type: ISTIO_ENABLED}}
  reports: {type: string, x-google-marketplace: {type: REPORTING_SECRET}}
  disk: {type: string, x-google-marketplace: {type: STORAGE_CLASS, storageClass: {type: SSD}}}
required:";
    let seen = "{apiVersion: v1, kind: ConfigMap, metadata: {name: seen}, data: {istio: '$istio', reports: $reports, disk: $disk}}";
    let app = app_with_crds(&format!("{secret}.example.com"))
        .replace("schema.yaml", "\nrequired:", properties)
        .write("manifest/seen.yaml", seen);
    let pull = format!("--image_pull_secret={secret}");
    let arguments = [
        "verify",
        app.arg(),
        "--settle=600",
        "--istio=enabled",
        &pull,
        "--storage_class_provisioner=example.com/local",
    ];
    let paused = Paused::start(cluster, &arguments);

    let namespace = format!("/api/v1/namespaces/{}", paused.namespace);
    assert_eq!(cluster.get(&namespace)["metadata"]["labels"]["istio-injection"], "enabled");
    let seen = &cluster.get(&format!("{namespace}/configmaps/seen"))["data"];
    assert_eq!(seen["istio"], "True");
    assert!(
        cluster.get(&format!("{namespace}/secrets/{}", seen["reports"].as_str().unwrap()))["data"]["entitlement-id"]
            .is_string()
    );
    let class = format!("/apis/storage.k8s.io/v1/storageclasses/{}", seen["disk"].as_str().unwrap());
    assert_eq!(cluster.get(&class)["provisioner"], "example.com/local");
    assert_eq!(cluster.get(&format!("{namespace}/secrets/{secret}"))["type"], "kubernetes.io/dockerconfigjson");
    let account = cluster.get(&format!("{namespace}/serviceaccounts/{}-deployer-sa", paused.namespace));
    assert_eq!(account["imagePullSecrets"][0]["name"], secret);
    paused.interrupt().exits(18);
    assert!(cluster.try_get(&class).is_none());
}

#[test]
fn neither_leftovers_nor_wrong_arguments_show_a_secret() {
    let account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: $adminPassword}}";
    let app = App::case("secrets").write("manifest/account.yaml", account);
    let junit = tempfile::NamedTempFile::new().unwrap();
    let arguments = ["verify", app.arg(), "--sandbox", "-o", "json", "--junit", junit.path().to_str().unwrap()];
    let leftover = deployer(&arguments).exits(21).says("ServiceAccount");
    let written = std::fs::read_to_string(junit.path()).unwrap();
    let mistyped = deployer(&["verify", app.arg(), "--set", "canary-never-in-logs", "-o", "json"]).exits(2);
    for text in [leftover.to_string(), written, mistyped.to_string()] {
        assert!(!text.contains("canary-never") && !text.contains("Y2FuYXJ5LW5ldmVy"), "{text}");
    }
}
