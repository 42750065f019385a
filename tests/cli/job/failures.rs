//! What a cluster can have against an app, and where the customer learns of it.

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::{JSON, problem};
use crate::support::objects::{config_map, deployment, hook, job, limit};
use crate::support::{Cluster, Fault, OBJECTS, Proxy, Running, Site, wait_until};

#[test]
fn a_failure_is_told_everywhere_that_a_customer_looks() {
    let (site, termination) = (Site::new(), NamedTempFile::new().unwrap());
    let flags = ["-o", "json", "--termination-log", termination.path().to_str().unwrap()];
    let run = site.deploy(&site.case("misplaced-fields"), &flags).exits(13).says("Who acts: the app's vendor");
    let report = run.json();
    assert_eq!(
        [&report["class"], &report["exitCode"], &report["applied"]],
        [&json!("manifest"), &json!(13), &json!(false)]
    );

    let event = site.cluster.list(&site.path("events")).pop().unwrap();
    assert_eq!([&event["type"], &event["reason"]], ["Warning", "Manifest"]);
    assert_eq!(event["involvedObject"]["uid"], site.application()["metadata"]["uid"]);
    let condition = site.application()["status"]["conditions"][0].take();
    assert_eq!([&condition["type"], &condition["status"], &condition["reason"]], ["Deployed", "False", "Manifest"]);
    let termination = std::fs::read_to_string(&termination).unwrap();
    let status = site.run("status", &[]).succeeds().says("Phase: Failed").stdout;
    for text in [&run.stderr, &termination, &status, &event["message"].to_string(), &condition["message"].to_string()] {
        assert!(text.contains("spec.tolerations") && text.contains(OBJECTS), "{text}");
    }

    site.deploy(&site.case("sidecars"), &[]).succeeds();
    assert_eq!(site.application()["status"]["conditions"][0]["status"], "True");
    assert_eq!(site.run("status", &JSON).json()["failure"], Value::Null);
}

#[test]
fn pod_security_refuses_a_deployment_whose_pods_could_never_start() {
    for version in ["1.25", "1.34"] {
        let site = Site::on(Cluster::shared(version));
        let labels = json!({"pod-security.kubernetes.io/enforce": "baseline"});
        site.patch(&format!("namespaces/{}", site.namespace), json!({"metadata": {"labels": labels}}));
        let app = site.app(&deployment("", ", securityContext: {privileged: true}"));
        wait_until("the label", || site.deploy_as_admin(&app, &["--dry-run"]).code != 0);
        problem(&site.deploy(&app, &JSON).exits(16), &[("object", "Deployment"), ("message", "privileged")]);
        assert!(!site.has("deployments/web"));
        site.deploy(&site.app(&deployment("", "")), &[]).succeeds();
    }
}

#[test]
fn objects_that_fit_a_quota_one_by_one_but_not_together_are_refused_whole() {
    let site = Site::new();
    site.create("resourcequotas", json!({"metadata": {"name": "few"}, "spec": {"hard": {"count/jobs.batch": "2"}}}));
    site.cluster.wait_for(&site.path("resourcequotas/few"), |quota| quota["status"]["used"].is_object());
    site.deploy(&site.app(&[job("a"), job("b"), job("c")].concat()), &[]).exits(16).says("count/jobs.batch");
    assert_eq!(site.names("jobs"), [""; 0]);
    site.deploy(&site.app(&[job("a"), job("b")].concat()), &[]).succeeds();
    site.deploy(&site.app(&[job("a"), job("b"), job("c")].concat()), &[]).exits(16).says("quota");
}

#[test]
fn a_validating_admission_policy_is_rejected_with_its_message() {
    let site = Site::new();
    let (name, here) = (&site.namespace, json!({"matchLabels": {"kubernetes.io/metadata.name": site.namespace}}));
    let rules =
        json!([{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["configmaps"]}]);
    let spec = json!({
        "matchConstraints": {"resourceRules": rules, "namespaceSelector": here},
        "validations": [{"expression": "!('mode' in object.data)", "message": "modes are not allowed"}],
    });
    site.create("validatingadmissionpolicies", json!({"metadata": {"name": name}, "spec": spec}));
    let spec = json!({"policyName": name, "validationActions": ["Deny"]});
    site.create("validatingadmissionpolicybindings", json!({"metadata": {"name": name}, "spec": spec}));
    let app = site.app(&config_map("settings"));
    wait_until("the policy", || site.deploy_as_admin(&app, &["--dry-run"]).code != 0);
    site.deploy(&app, &[]).exits(16).says("modes are not allowed");
}

#[test]
fn a_cluster_of_another_version_or_without_a_kind_is_incompatible() {
    let site = Site::new();
    let constraint = "  clusterConstraints: {k8sVersion: '<1.20'}\n  images:";
    let app = site.app(&config_map("settings")).replace("schema.yaml", "  images:", constraint);
    problem(&site.deploy(&app, &JSON).exits(14), &[("field", "k8sVersion"), ("message", "v1.34")]);
    assert_eq!(site.phase(), "Failed");
    site.deploy(&site.app(&limit("")), &[]).exits(14).says("does not serve Limit");
}

/// A dead APIService holds up namespace deletion and garbage collection for everyone, so this has its own cluster.
#[test]
fn a_dead_api_matters_only_to_an_app_that_needs_it_and_the_application_crd_to_all() {
    let cluster = Cluster::private("1.34", &[]);
    let site = Site::on(&cluster);
    let spec = json!({
        "group": site.group(), "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 1,
        "service": {"namespace": site.namespace, "name": "absent"},
    });
    site.create("apiservices", json!({"metadata": {"name": format!("v1.{}", site.group())}, "spec": spec}));
    let needs_it = site.app(&limit(""));
    wait_until("discovery", || site.deploy_as_admin(&needs_it, &["--dry-run"]).code != 14);
    site.deploy(&needs_it, &[]).exits(18).says("APIService");
    let app = site.app(&config_map("settings"));
    site.deploy(&app, &[]).succeeds();

    site.delete("customresourcedefinitions/applications.app.k8s.io");
    wait_until("the CRD to go", || site.deploy_as_admin(&app, &["--dry-run"]).code == 14);
    site.deploy_as_admin(&app, &[]).exits(14).says("lacks the Application CRD");
}

#[test]
fn a_server_that_never_answers_is_unavailable() {
    let site = Site::new();
    let app = site.app(&config_map("settings"));
    for fault in [|| Fault::ResetBefore, || Fault::Stall, || Fault::Refuse(503, None)] {
        let proxy = Proxy::new(site.cluster, move |_| fault());
        proxy.deployer(&["deploy", app.arg(), "--timeout", "1s"]).exits(18).says("--timeout");
    }
}

#[test]
fn sigterm_marks_the_application_failed_and_the_next_run_finishes() {
    let site = Site::new();
    let app = site.app(&[hook(&job("migrate"), "pre-install", 0, ""), config_map("settings")].concat());
    let running = Running::start(&mut site.cluster.command(&["deploy", app.arg()]));
    let started = site.cluster.wait_for(&site.path("jobs/migrate"), |_| true);
    assert_eq!(site.phase(), "Pending");
    running.signal("TERM");
    running.end().exits(18).says("interrupted");
    assert_eq!(site.phase(), "Failed");

    let proxy = Proxy::watching(site.cluster);
    let running = Running::start(&mut proxy.command(&["deploy", app.arg()]));
    wait_until("the watch", || proxy.requests().iter().any(|request| request.path.contains("watch=true")));
    site.end_job("migrate", true);
    running.end().succeeds();
    assert_eq!(
        site.get("jobs/migrate")["metadata"]["uid"],
        started["metadata"]["uid"],
        "a running hook is not cut short"
    );
    assert!(site.has("configmaps/settings"));
}
