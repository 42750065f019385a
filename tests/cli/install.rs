//! `install` from a folder: what it provisions, and whose rights the deploy has.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::support::{App, Cluster, VERSIONS, application_path, unique};

const RBAC: &str = "/apis/rbac.authorization.k8s.io/v1";

const PROVISIONED: &str = "
  web.account:
    type: string
    x-google-marketplace:
      type: SERVICE_ACCOUNT
      serviceAccount:
        description: Reads pods.
        roles:
        - {type: Role, rulesType: CUSTOM, rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]}
        - {type: ClusterRole, rulesType: PREDEFINED, rulesFromRoleName: view}
  disk:
    type: string
    x-google-marketplace: {type: STORAGE_CLASS, storageClass: {type: SSD}}
  reporting:
    type: string
    x-google-marketplace: {type: REPORTING_SECRET}
  mode: {type: string, default: quiet}
required:";

const USES_THEM: &str = "
---
apiVersion: v1
kind: ConfigMap
metadata: {name: $name-uses}
data: {mode: $mode}
";

fn app_with_provisioning(namespace: &str) -> App {
    let app = App::case("secrets").in_namespace(namespace).replace("schema.yaml", "\nrequired:", PROVISIONED);
    app.append("manifest/app.yaml.template", USES_THEM)
}

fn decoded(secret: &Value, key: &str) -> String {
    String::from_utf8(BASE64_STANDARD.decode(secret["data"][key].as_str().unwrap()).unwrap()).unwrap()
}

#[test]
fn provisions_all_that_the_console_does_on_every_version() {
    for version in VERSIONS {
        let (cluster, namespace) = (Cluster::shared(version), unique("new"));
        let app = app_with_provisioning(&namespace)
            .write("../report.yaml", "kind: Secret\nstringData: {reporting-key: k3y-of-reports}\n");
        let reporting = format!("reporting=file://{}/../report.yaml", app.arg());
        cluster.deployer(&["install", app.arg(), "--set", &reporting]).succeeds().never_says("canary-never-in-logs");

        let application = cluster.get(&application_path(&namespace, "demo"));
        assert_eq!(application["spec"]["assemblyPhase"], "Success");
        let core = format!("/api/v1/namespaces/{namespace}");
        for path in [
            format!("{core}/serviceaccounts/demo-web-account"),
            format!("{core}/secrets/demo-deployer-config"),
            format!("{core}/secrets/demo-reporting"),
            format!("{RBAC}/namespaces/{namespace}/roles/demo:web.account-r0"),
            format!("{RBAC}/namespaces/{namespace}/rolebindings/demo-deployer-rb"),
        ] {
            let metadata = &cluster.get(&path)["metadata"];
            assert_eq!(metadata["ownerReferences"][0]["uid"], application["metadata"]["uid"], "{path} on {version}");
            assert_eq!(metadata["labels"]["app.kubernetes.io/name"], "demo");
        }
        assert_eq!(decoded(&cluster.get(&format!("{core}/secrets/demo-reporting")), "reporting-key"), "k3y-of-reports");
        assert!(cluster.try_get(&format!("{core}/serviceaccounts/demo-deployer-sa")).is_none());

        let class = format!("/apis/storage.k8s.io/v1/storageclasses/{namespace}-demo-disk");
        let binding = format!("{RBAC}/clusterrolebindings/{namespace}:demo:web.account:view-crb");
        assert_eq!(cluster.get(&class)["parameters"]["type"], "pd-ssd");
        assert_eq!(cluster.get(&binding)["subjects"][0]["name"], "demo-web-account");
        cluster.deployer(&["uninstall", "demo", "-n", &namespace]).succeeds();
        assert!(cluster.try_get(&class).is_none() && cluster.try_get(&binding).is_none());
    }
}

#[test]
fn a_second_install_keeps_earlier_parameters_and_secrets() {
    let cluster = Cluster::newest();
    let namespace = cluster.namespace();
    let app = app_with_provisioning(&namespace);
    let state = || {
        let core = format!("/api/v1/namespaces/{namespace}");
        let password = cluster.get(&format!("{core}/secrets/demo"))["data"]["database"].clone();
        (password, cluster.get(&format!("{core}/configmaps/demo-uses"))["data"]["mode"].clone())
    };
    cluster.deployer(&["install", app.arg(), "--set", "mode=loud"]).succeeds();
    let first = state();
    assert_eq!(first.1, "loud");
    cluster.deployer(&["diff", app.arg()]).succeeds();
    cluster.deployer(&["diff", app.arg(), "--set", "mode=odd"]).exits(1).says("-  mode: loud");
    cluster.deployer(&["install", app.arg()]).succeeds();
    assert_eq!(state(), first);

    // The app may have claims, so the password outlives the Application.
    cluster.delete(&application_path(&namespace, "demo"));
    cluster.wait_until_gone(&format!("/api/v1/namespaces/{namespace}/secrets/demo-deployer-config"));
    cluster.deployer(&["install", app.arg()]).succeeds();
    assert_eq!(state(), (first.0, json!("quiet")));
}

#[test]
fn a_parameter_that_the_new_schema_dropped_is_forgotten() {
    let cluster = Cluster::newest();
    let namespace = cluster.namespace();
    cluster.deployer(&["install", app_with_provisioning(&namespace).arg(), "--set", "mode=loud"]).succeeds();
    cluster.deployer(&["install", App::case("secrets").in_namespace(&namespace).arg()]).succeeds();
}

#[test]
fn deploys_with_the_rights_of_the_deployers_account() {
    let cluster = Cluster::newest();
    let namespace = cluster.namespace();
    let role = unique("reader");
    let app = App::case("sidecars").in_namespace(&namespace).write(
        "manifest/role.yaml",
        json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": role}})
            .to_string(),
    );
    cluster.deployer(&["install", app.arg()]).exits(15).says("clusterroles");
    assert_eq!(cluster.phase(&namespace, "demo"), "Failed");

    let rights = "  deployerServiceAccount: {description: d, roles: [{type: ClusterRole, rulesType: CUSTOM, rules: \
        [{apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], verbs: ['*']}]}]}\n  images:";
    let app = app.replace("schema.yaml", "  images:", rights);
    cluster.deployer(&["install", app.arg()]).succeeds();
    cluster.get(&format!("{RBAC}/clusterroles/{role}"));

    // A right that the schema no longer asks for is no longer held.
    let app = app.replace("schema.yaml", rights, "  images:");
    cluster.deployer(&["install", app.arg()]).exits(15);
    cluster.deployer(&["install", app.arg(), "--additional_deployer_role=cluster-admin"]).succeeds();
}

#[test]
fn a_v1_schema_gets_its_config_in_a_secret() {
    let cluster = Cluster::newest();
    let namespace = cluster.namespace();
    let app = App::case("secrets").in_namespace(&namespace).replace("values.yaml", "__image_repo_prefix__", "# ");
    let schema = app.read("schema.yaml");
    let app = app.write("schema.yaml", &schema[schema.find("\nproperties:").unwrap()..]);
    cluster.deployer(&["install", app.arg()]).succeeds();
    let core = format!("/api/v1/namespaces/{namespace}");
    assert_eq!(
        decoded(&cluster.get(&format!("{core}/secrets/demo-deployer-config")), "adminPassword"),
        "canary-never-in-logs"
    );
    assert!(cluster.try_get(&format!("{core}/configmaps/demo-deployer-config")).is_none());
}

#[test]
fn bad_parameters_stop_it_before_anything_is_made() {
    let (cluster, namespace) = (Cluster::newest(), unique("never"));
    let app = App::case("secrets").in_namespace(&namespace);
    cluster.deployer(&["install", app.arg(), "--set", "adminPasword=x"]).exits(10).says("adminPassword");
    assert!(cluster.try_get(&format!("/api/v1/namespaces/{namespace}")).is_none());
}

#[test]
fn does_not_take_over_a_strangers_object_of_a_provisioned_name() {
    let cluster = Cluster::newest();
    let namespace = cluster.namespace();
    let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts");
    let before = cluster.create(&path, &json!({"metadata": {"name": "demo-web-account"}}));
    cluster.deployer(&["install", app_with_provisioning(&namespace).arg()]).exits(17).says("demo-web-account");
    assert_eq!(cluster.get(&format!("{path}/demo-web-account")), before);
}
