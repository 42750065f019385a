//! Upgrading an app that Google's deployer installed, which is to say `kubectl apply`.

use std::process::Command;

use serde_json::{Value, json};

use super::upgrades::{AUTOSCALER, replicas, scale};
use super::{JSON, container};
use crate::support::objects::{config_map, deployment, hook, job};
use crate::support::{App, Cluster, Run, Site};

fn install_with_kubectl(site: &Site, app: &App) {
    let uid = site.application()["metadata"]["uid"].take();
    let rendered = crate::support::deployer(&["render", app.arg(), "--app-uid", uid.as_str().unwrap()]).succeeds();
    let file = app.path().join("../rendered.yaml");
    std::fs::write(&file, rendered.stdout).unwrap();
    let mut kubectl = Command::new("kubectl");
    kubectl.env("KUBECONFIG", site.cluster.kubeconfig()).env("HOME", app.path().parent().unwrap());
    Run::of(kubectl.args(["apply", "--validate=false", "-n", &site.namespace, "-f"]).arg(file)).succeeds();
}

#[test]
#[ignore = "needs kubectl"]
fn dropped_fields_go_and_an_autoscalers_count_stays() {
    let secret =
        |keys: &str| format!("---\n{{apiVersion: v1, kind: Secret, metadata: {{name: s}}, stringData: {{{keys}}}}}\n");
    let service =
        "---\n{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: NodePort, ports: [{port: 80}]}}\n";
    let unchanged = [AUTOSCALER, service, &job("once")].concat();
    for version in ["1.15", "1.21", "1.34"] {
        let site = Site::on(Cluster::shared(version));
        let probe = ", env: [{name: OLD, value: x}], livenessProbe: {httpGet: {port: 80}}";
        let old = [deployment(", replicas: 2, minReadySeconds: 5", probe), secret("old: a, new: b"), unchanged.clone()];
        let application = "manifest/application.yaml.template";
        install_with_kubectl(
            &site,
            &site.app(&old.concat()).replace(application, "type: Demo", "type: Demo, notes: old"),
        );
        scale(&site, "kube-controller-manager", 6);
        site.patch("deployments/web", json!({"metadata": {"labels": {"theirs": "x"}}}));
        let ports = site.get("services/web")["spec"].take();

        let hooks =
            hook(&config_map("first"), "pre-install", 0, "") + &hook(&config_map("later"), "pre-upgrade", 0, "");
        let web = deployment(", replicas: 2, strategy: {type: Recreate}", ", livenessProbe: {exec: {command: [ok]}}");
        let new = site.app(&[web, secret("new: b"), unchanged.clone(), hooks].concat());
        site.deploy(&new, &[]).succeeds();
        let web = site.get("deployments/web");
        let dropped =
            [&web["spec"]["minReadySeconds"], &container(&web)["env"], &container(&web)["livenessProbe"]["httpGet"]];
        assert_eq!(dropped, [&Value::Null; 3], "on {version}");
        assert_eq!((replicas(&site), &web["metadata"]["labels"]["theirs"]), (json!(6), &json!("x")));
        assert_eq!(site.get("secrets/s")["data"], json!({"new": "Yg=="}));
        assert!(!site.get("secrets/s").to_string().contains("last-applied"));
        assert_eq!(site.get("services/web")["spec"], ports);
        assert_eq!(site.application()["spec"]["descriptor"]["notes"], Value::Null);
        assert_eq!((site.names("configmaps"), &*site.phase()), (vec!["later".to_owned()], "Success"));

        let again = site.deploy(&new, &JSON).succeeds().json();
        assert!(again["objects"].as_array().unwrap().iter().all(|object| object["action"] == "unchanged"), "{again}");
    }
}
