//! `diff`, `status` and `--wait`.

use serde_json::json;

use super::{JSON, names};
use crate::support::objects::{config_map, deployment, passwords};
use crate::support::{Cluster, OBJECTS, Proxy, Site};

/// Sets the status that the Deployment's controller would.
pub fn make_ready(site: &Site) {
    let web = site.cluster.wait_for(&site.path("deployments/web"), |_| true);
    let status = json!({
        "observedGeneration": web["metadata"]["generation"],
        "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1,
        "conditions": [{"type": "Available", "status": "True"}],
    });
    site.patch("deployments/web/status", json!({"status": status}));
}

#[test]
fn diff_shows_what_would_change_and_writes_nothing() {
    for version in ["1.15", "1.34"] {
        let site = Site::on(Cluster::shared(version));
        let proxy = Proxy::watching(site.cluster);
        let app = site.app(&[config_map("old"), deployment("", "")].concat());
        proxy.deployer(&["diff", app.arg()]).exits(1).says("+  mode: quiet");
        site.deploy(&app, &[]).succeeds();
        assert_eq!(proxy.deployer(&["diff", app.arg()]).succeeds().stdout, "");

        let changed = site.app(&deployment("", "").replace("web:1", "web:2"));
        let run = proxy.deployer(&["diff", changed.arg()]).exits(1).says("/old is stale");
        let lines: Vec<_> =
            run.stdout.lines().filter(|line| line.starts_with("+ ") || line.starts_with("- ")).collect();
        assert_eq!(lines, ["-      - image: web:1", "+      - image: web:2"]);
        let report = proxy.deployer(&["diff", changed.arg(), "-o", "json"]).exits(1).json();
        assert_eq!((names(&report["changes"]), names(&report["stale"])), (vec!["web"], vec!["old"]));
        proxy.deployer(&["diff", changed.replace(OBJECTS, "image:", "imag:").arg()]).exits(13);
        assert_eq!(proxy.writes(), [""; 0]);
    }
}

#[test]
fn diff_needs_no_application_and_hides_old_and_new_secrets() {
    let site = Site::new();
    let app = site.app_with_secrets(&passwords());
    site.cluster.deployer(&["diff", app.arg(), "--set", "name=absent"]).exits(1).says("+  admin: '***'");
    let app = site.app_with_secrets(&deployment("", ", args: [--user, root, --password, $adminPassword]"));
    site.deploy(&app, &[]).succeeds();
    let moved = app.replace(OBJECTS, "--user, root, ", "");
    let run = site.cluster.deployer(&["diff", moved.arg(), "--set", "adminPassword=canary-the-second"]).exits(1);
    run.says("*** (after)").never_says("canary").never_says("Y2FuYXJ5");
}

#[test]
fn status_shows_the_phase_and_each_objects_health() {
    let site = Site::new();
    site.deploy(&site.app(&[config_map("a"), config_map("b"), deployment("", "")].concat()), &[]).succeeds();
    site.delete("configmaps/b");
    let health = || {
        let status = site.run("status", &JSON).succeeds().json();
        assert_eq!([&status["phase"], &status["version"]], ["Success", "1.0.0"]);
        Vec::from_iter(status["objects"].as_array().unwrap().iter().map(|object| object["health"].clone()))
    };
    assert_eq!(health(), ["ready", "missing", "waiting"]);
    make_ready(&site);
    assert_eq!(health(), ["ready", "missing", "ready"]);
}

#[test]
fn wait_ends_when_the_app_is_ready_or_the_time_is_up() {
    let site = Site::new();
    let app = site.app(&deployment("", ""));
    site.deploy(&app, &["--wait", "--ready-timeout", "1"]).exits(19).says("Deployment");
    let running = site.start(&app, &["--wait"]);
    make_ready(&site);
    running.end().succeeds();
    assert_eq!(site.phase(), "Success");
}
