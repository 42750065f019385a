//! The sample app and the examples install as they stand.

use serde_json::json;

use crate::support::{App, Cluster, VERSIONS, root};

/// Deploys `app` as `demo` in a new namespace that enforces Pod Security `level`, and gives the namespace.
fn deploy(cluster: &Cluster, app: &App, level: &str, parameter: &str) -> String {
    let namespace = cluster.namespace();
    let labels = json!({"pod-security.kubernetes.io/enforce": level, "pod-security.kubernetes.io/warn": level});
    cluster.patch(&format!("/api/v1/namespaces/{namespace}"), &json!({"metadata": {"labels": labels}}));
    cluster.placeholder(&namespace, "demo");
    let identity = json!({"name": "demo", "namespace": namespace}).to_string();
    let account = cluster.deployer_account(&namespace, "demo", &[]);
    let flags = ["--registry=registry.example.com/demo", "--tag=1.0.0", "--parameters", &identity, "--set", parameter];
    account.deployer(&[&["deploy", app.arg()], &flags[..]].concat()).succeeds().never_says("PodSecurity");
    assert_eq!(cluster.phase(&namespace, "demo"), "Success");
    namespace
}

#[test]
fn the_sample_installs_on_every_version_and_its_pods_pass_the_restricted_level() {
    for version in VERSIONS {
        let cluster = Cluster::shared(version);
        let namespace = deploy(cluster, &App::sample(), "restricted", "ingress.enabled=true");
        let deployment = cluster.get(&format!("/apis/apps/v1/namespaces/{namespace}/deployments/demo-web"));
        let pod = json!({"metadata": {"name": "web"}, "spec": deployment["spec"]["template"]["spec"]});
        let pod = cluster.create(&format!("/api/v1/namespaces/{namespace}/pods?dryRun=All"), &pod);
        assert_eq!(pod["spec"]["containers"][0]["image"], "registry.example.com/demo:1.0.0");
        assert_eq!(pod["spec"]["containers"][1]["image"], "registry.example.com/demo/sidecar:1.0.0");
    }
}

#[test]
fn the_examples_install_with_their_greeting_whole() {
    for (example, budgets) in [("envsubst", 0), ("handlebars", 1)] {
        let (cluster, app) = (Cluster::newest(), App::empty().copy(&root().join("examples").join(example), ""));
        let namespace = deploy(cluster, &app, "baseline", "replicas=2");
        let pages = cluster.get(&format!("/api/v1/namespaces/{namespace}/configmaps/demo-web"));
        assert_eq!(pages["data"]["index.html"], "Hello: any text is safe here # even this");
        assert_eq!(
            cluster.list(&format!("/apis/policy/v1/namespaces/{namespace}/poddisruptionbudgets")).len(),
            budgets
        );
    }
}
