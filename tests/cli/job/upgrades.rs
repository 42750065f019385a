//! A second run changes what the templates changed, and nothing else.

use serde_json::{Value, json};

use super::{JSON, action, container, problem};
use crate::support::objects::{claim, config_map, crd, deployment, job, limit, passwords};
use crate::support::{Cluster, OBJECTS, Proxy, Site};

pub const AUTOSCALER: &str = "---\n{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: web},
    spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}\n";

pub fn scale(site: &Site, manager: &str, replicas: u32) {
    site.patch(&format!("deployments/web/scale?fieldManager={manager}"), json!({"spec": {"replicas": replicas}}));
}

pub fn replicas(site: &Site) -> Value {
    site.get("deployments/web")["spec"]["replicas"].take()
}

#[test]
fn an_unchanged_app_is_not_written_again() {
    let pod = "---\n{apiVersion: v1, kind: Pod, metadata: {name: bare}, spec: {volumes: [{name: a, emptyDir: {}}],
        tolerations: [{key: a, operator: Exists}], containers: [{name: a, image: a, env: [{name: A}, {name: A}],
        resources: {requests: {cpu: 0.5}}, volumeMounts: [{name: a, mountPath: /a, readOnly: false}]}]}}\n";
    let service =
        "---\n{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: NodePort, ports: [{port: 80}]}}\n";
    let web = deployment("", ", resources: {limits: {cpu: 0.5}}");
    let objects = [&passwords(), &config_map("a"), &claim("data"), &job("once"), &web, pod, service].concat();
    for version in ["1.15", "1.21", "1.34"] {
        let site = Site::on(Cluster::shared(version));
        let app = site.app_with_secrets(&objects);
        site.deploy(&app, &[]).succeeds();
        let proxy = Proxy::watching(site.cluster);
        proxy.deployer(&["deploy", app.arg()]).succeeds();
        let expected =
            [format!("PATCH {}", site.path("applications/demo")), format!("DELETE {}", site.path("serviceaccounts"))];
        assert_eq!(proxy.writes(), expected, "on {version}");
    }
}

#[test]
fn drift_is_put_right_and_what_others_added_stays() {
    for version in ["1.15", "1.34"] {
        let site = Site::on(Cluster::shared(version));
        let app = site.app(&[config_map("edited"), config_map("deleted"), config_map("same")].concat());
        site.deploy(&app, &[]).succeeds();
        site.patch("configmaps/edited", json!({"data": {"mode": "loud", "theirs": "x"}}));
        site.delete("configmaps/deleted");
        let run = site.deploy(&app, &JSON).succeeds();
        let actions = ["edited", "deleted", "same"].map(|name| action(&run, "ConfigMap", name));
        assert_eq!(actions, ["updated", "created", "unchanged"]);
        assert_eq!(site.get("configmaps/edited")["data"], json!({"mode": "quiet", "theirs": "x"}));
    }
}

#[test]
fn a_key_that_leaves_string_data_leaves_the_secret() {
    let site = Site::new();
    let app = site.app("{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {old: one, new: two}}");
    site.deploy(&app, &[]).succeeds();
    site.deploy(&app.replace(OBJECTS, "old: one, ", ""), &[]).succeeds();
    assert_eq!(site.get("secrets/s")["data"], json!({"new": "dHdv"}));
}

#[test]
fn a_probe_and_a_strategy_can_change_their_type() {
    for version in ["1.15", "1.21", "1.34"] {
        let site = Site::on(Cluster::shared(version));
        site.deploy(&site.app(&deployment("", ", livenessProbe: {httpGet: {port: 80}}")), &[]).succeeds();
        let changed = deployment(", strategy: {type: Recreate}", ", livenessProbe: {tcpSocket: {port: 80}}");
        site.deploy(&site.app(&changed), &[]).succeeds();
        let web = site.get("deployments/web");
        assert_eq!(web["spec"]["strategy"], json!({"type": "Recreate"}));
        assert_eq!(container(&web)["livenessProbe"]["httpGet"], Value::Null);
        site.deploy(&site.app(&deployment("", "")), &[]).succeeds();
        assert_eq!(site.get("deployments/web")["spec"]["strategy"]["type"], "RollingUpdate");
    }
}

#[test]
fn an_object_can_gain_and_lose_duplicates_that_server_side_apply_refuses() {
    let site = Site::new();
    for variables in
        [json!([{"name": "A"}]), json!([{"name": "A"}, {"name": "A", "value": "2"}]), json!([{"name": "B"}])]
    {
        site.deploy(&site.app(&deployment("", &format!(", env: {variables}"))), &[]).succeeds();
        assert_eq!(container(&site.get("deployments/web"))["env"], variables);
    }
}

#[test]
fn a_count_set_by_hand_stays_until_the_template_asks_for_another() {
    for version in ["1.15", "1.34"] {
        let site = Site::on(Cluster::shared(version));
        let app = site.app(&deployment(", replicas: 2", ""));
        site.deploy(&app, &[]).succeeds();
        scale(&site, "kubectl", 5);
        let app = app.replace(OBJECTS, "web:1", "web:2");
        site.deploy(&app, &[]).succeeds();
        assert_eq!(replicas(&site), 5);
        site.deploy(&app.replace(OBJECTS, "replicas: 2", "replicas: 3"), &[]).succeeds();
        assert_eq!(replicas(&site), 3);
    }
}

#[test]
fn a_count_that_is_handed_to_an_autoscaler_is_never_reset() {
    for version in ["1.15", "1.21", "1.34"] {
        let site = Site::on(Cluster::shared(version));
        site.deploy(&site.app(&deployment(", replicas: 4", "")), &[]).succeeds();
        let release = |image: &str| site.app(&(deployment("", "").replace("web:1", image) + AUTOSCALER));
        for image in ["web:2", "web:3"] {
            site.deploy(&release(image), &[]).succeeds();
            assert_eq!(replicas(&site), 4, "{image} on {version}");
        }
        scale(&site, "kube-controller-manager", 7);
        site.deploy(&release("web:4"), &[]).succeeds();
        assert_eq!(replicas(&site), 7);
    }
}

#[test]
fn an_immutable_field_is_a_conflict_that_names_it_and_nothing_is_recreated() {
    let site = Site::new();
    let app = site.app(&[config_map("settings"), deployment("", ""), claim("data"), job("running")].concat());
    site.deploy(&app, &[]).succeeds();
    let plurals = ["configmaps", "deployments", "persistentvolumeclaims", "jobs"];
    let before = site.versions(&plurals);
    let changes =
        [("quiet", "loud"), ("app: web", "app: site"), ("ReadWriteOnce", "ReadWriteMany"), ("work:1", "work:2")];
    let run = site.deploy(&changes.iter().fold(app, |app, (old, new)| app.replace(OBJECTS, old, new)), &JSON).exits(17);
    problem(&run, &[("object", "Deployment"), ("field", "spec.selector")]);
    problem(&run, &[("object", "PersistentVolumeClaim"), ("field", "spec")]);
    problem(&run, &[("object", "Job"), ("field", "spec.template")]);
    assert_eq!(site.versions(&plurals), before);
}

#[test]
fn a_finished_job_is_replaced_only_if_its_template_changed() {
    let site = Site::new();
    let app = site.app(&job("migrate"));
    site.deploy(&app, &[]).succeeds();
    site.end_job("migrate", true);
    assert_eq!(action(&site.deploy(&app, &JSON).succeeds(), "Job", "migrate"), "unchanged");
    let run = site.deploy(&app.replace(OBJECTS, "work:1", "work:2"), &JSON).succeeds();
    assert_eq!(action(&run, "Job", "migrate"), "replaced");
    assert_eq!(container(&site.get("jobs/migrate"))["image"], "work:2");
}

#[test]
fn a_crd_is_upgraded_together_with_a_resource_that_needs_the_change() {
    for version in ["1.21", "1.34"] {
        let site = Site::on(Cluster::shared(version));
        for (properties, spec) in [
            ("rate: {type: integer, maximum: 5}", json!({"rate": 5})),
            ("rate: {type: integer}", json!({"rate": 50})),
            ("rate: {type: integer}, burst: {type: integer}", json!({"rate": 50, "burst": 9})),
        ] {
            let resource = limit(spec.to_string().trim_matches(['{', '}']));
            site.deploy_as_admin(&site.app(&(resource + &crd(properties))), &[]).succeeds();
            assert_eq!(site.get("limits/demo")["spec"], spec);
        }
    }
}

#[test]
fn a_crd_with_a_huge_schema_installs_and_changes_without_server_side_apply() {
    let site = Site::on(Cluster::shared("1.15"));
    let path = format!("/apis/apiextensions.k8s.io/v1beta1/customresourcedefinitions/limits.{}", site.group());
    for count in [3000, 2999] {
        let properties = Vec::from_iter((0..count).map(|number| format!("p{number:0>99}: {{type: string}}")));
        site.deploy_as_admin(&site.app(&crd(&properties.join(", "))), &[]).succeeds();
        let schema = site.cluster.get(&path)["spec"]["validation"]["openAPIV3Schema"].take();
        assert_eq!(schema["properties"]["spec"]["properties"].as_object().unwrap().len(), count);
    }
}
