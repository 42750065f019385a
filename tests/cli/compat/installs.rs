use deployer::object::Fields;
use serde_json::{Value, json};

use super::{collection, objects, offline, yaml};
use crate::support::{App, Cluster, VERSIONS, application_path, deployer};

/// A case, installed twice by Marketplace's default account.
struct Install {
    cluster: &'static Cluster,
    version: &'static str,
    namespace: String,
    /// The first run's conversions, each as `Kind to`.
    converted: Vec<String>,
}

impl Install {
    fn new(case: &str, version: &'static str) -> Self {
        let cluster = Cluster::shared(version);
        let namespace = cluster.namespace();
        cluster.placeholder(&namespace, "demo");
        let app = App::case(case).in_namespace(&namespace);
        let [first, second] = [(); 2].map(|()| {
            let account = cluster.deployer_account(&namespace, "demo", &[]);
            account.deployer(&["deploy", app.arg(), "--output", "json"]).succeeds().json()
        });
        assert_eq!(cluster.phase(&namespace, "demo"), "Success");
        assert_eq!(first["converted"], second["converted"]);
        let kind_and_version =
            |it: &Value| format!("{} {}", it.text("/object").split(' ').next().unwrap(), it.text("/to"));
        let mut converted: Vec<_> = first.list("/converted").iter().map(kind_and_version).collect();
        converted.sort();
        Self { cluster, version, namespace, converted }
    }

    /// The `spec` of the object `demo`, in the best version that the server has.
    fn spec(&self, group: &str, kind: &str) -> Value {
        let collection = collection(offline(self.version).preferred(group, kind).unwrap(), &self.namespace);
        let object = self.cluster.get(&format!("{collection}/demo"));
        assert_eq!(object.text("/metadata/ownerReferences/0/kind"), "Application", "{kind} on {}", self.version);
        object["spec"].clone()
    }

    /// What both cases have in common.
    fn has_the_apps_meaning(&self) {
        let ingress = self.spec("networking.k8s.io", "Ingress");
        let ports = match self.version {
            "1.15" => ["/backend/servicePort", "/rules/0/http/paths/0/backend/servicePort"],
            _ => ["/defaultBackend/service/port/number", "/rules/0/http/paths/0/backend/service/port/name"],
        };
        assert_eq!(ports.map(|port| ingress.pointer(port)), [Some(&json!(80)), Some(&json!("http"))]);
        let autoscaler = self.spec("autoscaling", "HorizontalPodAutoscaler");
        let targets = ["/targetCPUUtilizationPercentage", "/metrics/0/resource/target/averageUtilization"];
        assert_eq!(targets.iter().find_map(|target| autoscaler.pointer(target)), Some(&json!(70)));
        let scaled = autoscaler.text("/scaleTargetRef/apiVersion");
        assert!(offline(self.version).resource(scaled, "Deployment").is_some(), "{scaled} on {}", self.version);
        assert_eq!(self.spec("apps", "Deployment")["selector"], json!({"matchLabels": {"app": "demo"}}));
        assert_eq!(self.spec("batch", "CronJob")["schedule"], "0 3 * * *");
        assert_eq!(self.spec("policy", "PodDisruptionBudget")["selector"], json!({"matchLabels": {"app": "demo"}}));
        let application = self.cluster.get(&application_path(&self.namespace, "demo"));
        for component in application.list("/spec/componentKinds") {
            let served = offline(self.version).preferred(component.text("/group"), component.text("/kind")).is_some();
            assert!(served, "{component} on {}", self.version);
        }
    }
}

#[test]
fn an_app_of_old_apis_installs_on_every_version_with_its_old_defaults() {
    for version in VERSIONS {
        let install = Install::new("old-apis", version);
        let expected: &[&str] = match version {
            "1.15" => &[],
            "1.21" => {
                &["Application app.k8s.io/v1beta1", "Deployment apps/v1", "HorizontalPodAutoscaler autoscaling/v2beta1"]
            }
            _ => &[
                "Application app.k8s.io/v1beta1",
                "CronJob batch/v1",
                "Deployment apps/v1",
                "HorizontalPodAutoscaler autoscaling/v2",
                "Ingress networking.k8s.io/v1",
                "PodDisruptionBudget policy/v1",
                "Role rbac.authorization.k8s.io/v1",
            ],
        };
        assert_eq!(install.converted, expected, "on {version}");
        install.has_the_apps_meaning();
        let deployment = install.spec("apps", "Deployment");
        assert_eq!(deployment["strategy"]["rollingUpdate"], yaml("{maxSurge: 1, maxUnavailable: 1}"));
        assert_eq!([&deployment["revisionHistoryLimit"], &deployment["progressDeadlineSeconds"]], [i32::MAX; 2]);
    }
}

#[test]
fn an_app_of_new_apis_installs_on_every_version() {
    for version in VERSIONS {
        let install = Install::new("new-apis", version);
        let expected: &[&str] = match version {
            "1.15" => &[
                "CronJob batch/v1beta1",
                "HorizontalPodAutoscaler autoscaling/v2beta2",
                "Ingress networking.k8s.io/v1beta1",
                "PodDisruptionBudget policy/v1beta1",
            ],
            "1.21" => &["HorizontalPodAutoscaler autoscaling/v2beta2"],
            _ => &[],
        };
        assert_eq!(install.converted, expected, "on {version}");
        install.has_the_apps_meaning();
    }
}

#[test]
fn render_converts_for_a_version_with_gkes_suffix() {
    let app = App::case("new-apis");
    let rendered = objects(&deployer(&["render", app.arg(), "--kube-version", "v1.15.7-gke.23"]).succeeds().stdout);
    let ingress = rendered.iter().find(|object| object["kind"] == "Ingress").unwrap();
    assert_eq!(ingress["apiVersion"], "networking.k8s.io/v1beta1");
    assert_eq!(ingress["spec"]["backend"], yaml("{serviceName: demo, servicePort: 80}"));
}

#[test]
fn an_app_with_a_kind_that_has_no_successor_is_refused_before_any_change() {
    let cluster = Cluster::newest();
    let namespace = cluster.namespace();
    cluster.placeholder(&namespace, "demo");
    let policy = "{apiVersion: policy/v1beta1, kind: PodSecurityPolicy, metadata: {name: demo}}";
    let app = App::case("old-apis").in_namespace(&namespace).write("manifest/policy.yaml", policy);
    cluster.deployer(&["deploy", app.arg()]).exits(14).says("no successor").says("manifest/policy.yaml");
    assert_eq!(cluster.names(&format!("/apis/apps/v1/namespaces/{namespace}/deployments")), [""; 0]);
    assert_eq!(cluster.phase(&namespace, "demo"), "Failed");
}
