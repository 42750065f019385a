//! What a first install puts in the cluster, and how the Job is started.

use serde_json::{Value, json};

use super::{JSON, action, container, problem};
use crate::support::objects::{claim, config_map, crd, deployment, limit};
use crate::support::{Cluster, OBJECTS, Proxy, Run, Site, rule};

#[test]
fn only_the_apps_own_image_is_set() {
    let site = Site::new();
    site.deploy(&site.case("sidecars"), &[]).succeeds().says("is deployed");
    let pod = &site.get("deployments/demo")["spec"]["template"]["spec"];
    let images = pod["containers"].as_array().unwrap().iter().map(|it| it["image"].as_str().unwrap());
    assert_eq!(
        Vec::from_iter(images),
        ["registry.example.com:5000/acme/demo:1.0.0", "tools.example.com/proxy:0.4", "tools.example.com/shipper:2.1"]
    );
    assert!(pod["initContainers"][0]["image"].as_str().unwrap().starts_with("tools.example.com/migrate@sha256:0123"));
    assert_eq!(pod["containers"][0]["command"][2], r#"exec serve --home "$HOME" --port ${PORT}"#);
    assert_eq!(site.phase(), "Success");
}

#[test]
fn misplaced_fields_are_all_named_and_nothing_is_created() {
    for version in ["1.15", "1.21", "1.34"] {
        let site = Site::on(Cluster::shared(version));
        let run = site.deploy(&site.case("misplaced-fields"), &JSON).exits(13);
        let place = [("field", "spec.tolerations"), ("file", OBJECTS)];
        problem(&run, &[place[0], place[1], ("object", "Service")]);
        problem(&run, &[place[0], place[1], ("object", "Deployment")]);
        run.says("spec.template.spec");
        assert!(!site.has("configmaps/demo-settings"));
        assert_eq!(site.phase(), "Failed");
    }
}

#[test]
fn a_resource_written_before_its_crd_installs_in_one_run() {
    let site = Site::new();
    let rules =
        [rule("apiextensions.k8s.io", &["customresourcedefinitions"], &["*"]), rule(&site.group(), &["zones"], &["*"])];
    site.account(&rules).deployer(&["deploy", site.case("resource-before-its-crd").arg()]).succeeds();
    let owner = &site.get("limits/demo")["metadata"]["ownerReferences"][0];
    assert_eq!((&owner["uid"], &owner["blockOwnerDeletion"]), (&site.application()["metadata"]["uid"], &json!(true)));
    let zone = site.get(&format!("zones/{}-demo", site.namespace));
    assert_eq!(zone["metadata"]["ownerReferences"], Value::Null);
    assert_eq!(zone["metadata"]["labels"]["app.kubernetes.io/name"], "demo");
}

#[test]
fn what_kubectl_accepts_installs_and_upgrades() {
    for version in ["1.15", "1.21", "1.34"] {
        let site = Site::on(Cluster::shared(version));
        let app = site.case("kubectl-accepts-this");
        site.deploy(&app, &[]).succeeds();
        let web = site.get("deployments/demo");
        let variables = json!([
            {"name": "FLAGS", "value": "-a"}, {"name": "ANSWER", "value": "no"}, {"name": "FLAGS", "value": "$(FLAGS) -b"},
        ]);
        assert_eq!(container(&web)["env"], variables);
        assert_eq!([&container(&web)["ports"][0]["name"], &container(&web)["ports"][1]["name"]], ["http", "metrics"]);
        assert_eq!(container(&web)["resources"], json!({"requests": {"cpu": "100m"}}));
        assert_eq!(web["spec"]["template"]["spec"]["enableServiceLinks"], false);
        assert_eq!(web["spec"]["template"]["spec"]["volumes"][0]["configMap"]["defaultMode"], 420);
        assert_eq!(web["metadata"]["labels"], json!({"app.kubernetes.io/name": "demo"}));
        assert_eq!(site.get("configmaps/demo-settings")["data"], json!({"mode": "quiet", "since": "2020-01-31"}));

        let before = site.versions(&["deployments", "configmaps"]);
        site.deploy(&app, &[]).succeeds();
        assert_eq!(site.versions(&["deployments", "configmaps"]), before, "on {version}");

        let dropped =
            ["        - {name: ANSWER, value: \"no\"}\n", "      enableServiceLinks: no\n", "    since: 2020-01-31\n"];
        site.deploy(&dropped.iter().fold(app, |app, line| app.replace(OBJECTS, line, "")), &[]).succeeds();
        let web = site.get("deployments/demo");
        assert_eq!(container(&web)["env"], json!([variables[0], variables[2]]));
        assert_eq!(web["spec"]["template"]["spec"]["enableServiceLinks"], Value::Null);
        assert_eq!(site.get("configmaps/demo-settings")["data"], json!({"mode": "quiet"}));
        assert_eq!(site.phase(), "Success");
    }
}

#[test]
fn a_dry_run_writes_nothing_whether_it_passes_or_fails() {
    let site = Site::new();
    let proxy = Proxy::watching(&site.account(&[]));
    let run = proxy.deployer(&["deploy", site.case("secrets").arg(), "--dry-run", "-o", "json"]).succeeds();
    assert_eq!(action(&run, "Secret", "demo"), "created");
    proxy.deployer(&["deploy", site.case("misplaced-fields").arg(), "--dry-run"]).exits(13);
    assert_eq!(proxy.writes(), [""; 0]);
}

#[test]
fn a_refused_install_writes_only_the_phase_and_the_reason() {
    let site = Site::new();
    let proxy = Proxy::watching(site.cluster);
    let app = site.app_with_secrets(&[crd(""), config_map("fine"), deployment(", replicas: -1", "")].concat());
    proxy.deployer(&["deploy", app.arg()]).exits(13).says("spec.replicas");
    let mut writes = proxy.writes();
    writes.sort();
    let application = site.path("applications/demo");
    let expected = [
        format!("PATCH {application}"),
        format!("PATCH {application}/status"),
        format!("POST {}", site.path("events")),
    ];
    assert_eq!(writes, expected);
}

#[test]
fn the_deployers_account_goes_last_and_only_after_success() {
    let site = Site::new();
    site.beside("demo-2").account(&[]);
    site.deploy(&site.case("misplaced-fields"), &[]).exits(13);
    assert!(site.has("serviceaccounts/demo-deployer-sa"));
    let proxy = Proxy::watching(&site.account(&[]));
    proxy.deployer(&["deploy", site.case("sidecars").arg()]).succeeds().never_says("warning");
    assert_eq!(site.names("serviceaccounts"), ["default", "demo-2-deployer-sa"]);
    assert_eq!(proxy.requests().last().unwrap().method, "DELETE");
}

#[test]
fn started_through_a_link_it_takes_its_options_from_variables() {
    let (site, folder) = (Site::new(), tempfile::tempdir().unwrap());
    let tester = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: for-testers,
        annotations: {marketplace.cloud.google.com/verification: test}}}";
    let app = site.app(&config_map("settings")).write("../data-test/manifest/tester.yaml.template", tester);
    let start = |name: &str, variables: &[(&str, &str)]| {
        let link = folder.path().join(name);
        let _ = std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_deployer"), &link);
        let mut command = std::process::Command::new(link);
        command.env("DEPLOYER_KUBECONFIG", site.cluster.kubeconfig()).env("DEPLOYER_APP", app.path());
        Run::of(command.env("DEPLOYER_OUTPUT", "json").envs(variables.iter().copied())).succeeds()
    };
    assert_eq!(start("deploy.sh", &[("DEPLOYER_DRY_RUN", "true")]).json()["dryRun"], true);
    assert_eq!(site.names("configmaps"), [""; 0]);
    start("deploy.sh", &[("DEPLOYER_DRY_RUN", "false"), ("DEPLOYER_TIMEOUT", "1m")]);
    assert_eq!(site.names("configmaps"), ["settings"]);
    start("deploy_with_tests.sh", &[("DEPLOYER_SETTLE", "0")]);
    assert_eq!(site.names("configmaps"), ["for-testers", "settings"]);
    start("deploy.sh", &[("DEPLOYER_PRUNE", "1")]);
    assert_eq!(site.names("configmaps"), ["settings"]);
}

#[test]
fn an_account_that_may_only_get_and_create_installs_and_runs_again() {
    let site = Site::new();
    let account = site.narrow_account(&[rule("*", &["configmaps", "deployments"], &["get", "create"])]);
    let app = site.app(&[config_map("a"), config_map("b"), config_map("c"), deployment("", "")].concat());
    for _ in 0..2 {
        account.deployer(&["deploy", app.arg()]).succeeds();
    }
    assert_eq!((site.names("configmaps").len(), &*site.phase()), (3, "Success"));
    let changed = app.replace(OBJECTS, "web:1", "web:2");
    account.deployer(&["deploy", changed.arg()]).exits(15).says("may not patch deployments");
}

#[test]
fn each_wave_is_written_before_the_next() {
    let site = Site::new();
    let proxy = Proxy::watching(site.cluster);
    let app = site.app(&[limit(""), deployment("", ""), claim("data"), crd("")].concat());
    proxy.deployer(&["deploy", app.arg()]).succeeds();
    let writes = proxy.writes();
    let turns = ["/customresourcedefinitions/", "/persistentvolumeclaims/", "/deployments/", "/limits/"]
        .map(|kind| writes.iter().position(|write| write.contains(kind)).unwrap());
    assert!(turns.is_sorted(), "{writes:#?}");
    assert_eq!(site.get("persistentvolumeclaims/data")["metadata"]["ownerReferences"], Value::Null);
}

#[test]
fn a_pod_installs_with_the_namespace_and_account_that_it_needs() {
    let site = Site::new();
    let app = site.app(
        "{apiVersion: v1, kind: Pod, metadata: {name: job, namespace: $namespace-work},
          spec: {serviceAccountName: worker, containers: [{name: a, image: a}]}}
---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: worker, namespace: $namespace-work}}
---\n{apiVersion: v1, kind: Namespace, metadata: {name: $namespace-work}}",
    );
    site.deploy_as_admin(&app, &[]).succeeds();
    site.cluster.get(&format!("/api/v1/namespaces/{}-work/pods/job", site.namespace));
}

#[test]
fn a_charts_crds_hooks_capabilities_and_lookup_work() {
    let site = Site::new();
    let app = site.case("helm-features");
    let rules = [rule("apiextensions.k8s.io", &["customresourcedefinitions"], &["*"])];
    let proxy = Proxy::watching(&site.account(&rules));
    proxy.deployer(&["deploy", app.arg()]).succeeds();
    let writes = proxy.writes();
    let turns = ["/customresourcedefinitions/", "demo-first", "demo-second", "demo-cluster", "/limits/", "demo-last-"]
        .map(|name| writes.iter().position(|write| write.contains(name)).unwrap());
    assert!(turns.is_sorted(), "{writes:#?}");
    let facts = json!({"version": site.cluster.get("/version")["gitVersion"], "cronJobV1": "true"});
    assert_eq!(site.get("configmaps/demo-cluster")["data"], facts);

    let token = site.secret("demo", "token");
    site.account(&rules).deployer(&["deploy", app.arg()]).succeeds().never_says(&token);
    assert_eq!(site.secret("demo", "token"), token);
    assert_eq!(site.names("configmaps").iter().filter(|name| name.starts_with("demo-last-")).count(), 1);
}
