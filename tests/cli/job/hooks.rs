//! Helm hooks. The sandbox runs no pods, so each test ends the Jobs itself.

use serde_json::json;

use super::{JSON, problem};
use crate::support::objects::{config_map, crd, hook, job, limit};
use crate::support::{Running, Site};

fn await_job(site: &Site, name: &str) {
    site.cluster.wait_for(&site.path(&format!("jobs/{name}")), |_| true);
}

#[test]
fn hooks_run_by_weight_and_each_is_waited_for() {
    let site = Site::new();
    let objects = [
        hook(&job("after"), "post-install", -20, ""),
        hook(&job("a-heavy"), "pre-install", 10, ""),
        hook(&job("z-light"), "pre-install", 9, "hook-succeeded"),
        hook(&config_map("for-hooks"), "pre-install", -1, "hook-succeeded"),
        hook(&job("upgrade"), "pre-upgrade", 0, ""),
        config_map("settings"),
    ];
    let app = site.app(&objects.concat());
    let running = site.start(&app, &JSON);
    for (name, jobs, config_map) in [
        ("z-light", vec!["z-light"], "for-hooks"),
        ("a-heavy", vec!["a-heavy", "z-light"], "for-hooks"),
        ("after", vec!["a-heavy", "after"], "settings"),
    ] {
        await_job(&site, name);
        assert_eq!(site.names("jobs"), jobs);
        assert_eq!((site.names("configmaps"), &*site.phase()), (vec![config_map.to_owned()], "Pending"));
        site.end_job(name, true);
    }
    running.end().succeeds();

    // Each upgrade runs its hook anew, and the install's hooks are not stale.
    for _ in 0..2 {
        let running = site.start(&app, &JSON);
        site.end_job("upgrade", true);
        assert_eq!(running.end().succeeds().json()["stale"], json!([]));
    }
}

#[test]
fn a_failed_hook_stops_the_install_and_runs_again_next_time() {
    for policy in ["hook-succeeded", "hook-failed"] {
        let site = Site::new();
        let app = site.app(&(hook(&job("migrate"), "pre-install", 0, policy) + &config_map("settings")));
        let running = site.start(&app, &JSON);
        site.end_job("migrate", false);
        problem(&running.end().exits(19), &[("object", "/migrate"), ("message", "BackoffLimitExceeded")]);
        assert_eq!((site.has("configmaps/settings"), &*site.phase()), (false, "Failed"));
        assert_eq!(site.has("jobs/migrate"), policy == "hook-succeeded");

        let running = site.start(&app, &JSON);
        site.end_job("migrate", true);
        running.end().succeeds();
        assert_eq!(site.has("jobs/migrate"), policy == "hook-failed");
    }
}

#[test]
fn a_hook_that_never_ends_is_not_ready_at_the_timeout() {
    let site = Site::new();
    let app = site.app(&hook(&job("stuck"), "pre-install", 0, ""));
    site.deploy(&app, &["--timeout", "3s"]).exits(19).says("timed out");
}

#[test]
fn a_pod_is_a_hook_too() {
    let site = Site::new();
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: check}, spec: {containers: [{name: a, image: a}]}}";
    let app = site.app(&hook(pod, "post-install", 0, "hook-succeeded"));
    let running = site.start(&app, &JSON);
    site.cluster.wait_for(&site.path("pods/check"), |_| true);
    site.patch("pods/check/status", json!({"status": {"phase": "Succeeded"}}));
    running.end().succeeds();
    assert!(!site.has("pods/check"));
}

#[test]
fn a_generated_name_is_new_for_each_revision_and_uninstall_finds_them_all() {
    let site = Site::new();
    let note = config_map("note-").replace("{name:", "{generateName:");
    let app = site.app(&hook(&note, "post-install,post-upgrade", 0, ""));
    for count in 1..=2 {
        site.deploy(&app, &[]).succeeds();
        assert_eq!(site.names("configmaps").len(), count);
    }
    site.run("uninstall", &[]).succeeds().says("3 deleted");
}

#[test]
fn an_object_may_be_of_a_kind_that_a_hook_defines() {
    let site = Site::new();
    let app = site.app(&(hook(&job("define"), "pre-install", 0, "") + &limit("")));
    let running = site.start(&app, &JSON);
    await_job(&site, "define");
    site.create("customresourcedefinitions", helm::yaml::to_json(&crd("").replace("GROUP", &site.group())).unwrap());
    site.end_job("define", true);
    running.end().succeeds().says("its kind does not exist yet");
    assert!(site.has("limits/demo"));
    site.run("status", &[]).says("Ready: 1 of 1");
}

#[test]
fn uninstall_runs_the_delete_hooks_around_the_deletion() {
    let site = Site::new();
    let hooks = hook(&job("backup"), "pre-delete", 0, "") + &hook(&job("sweep"), "post-delete", 0, "");
    site.deploy(&site.app(&(hooks + &config_map("settings"))), &[]).succeeds();
    assert_eq!(site.names("jobs"), [""; 0]);
    let uninstall = || Running::start(&mut site.cluster.command(&["uninstall", "demo", "-n", &site.namespace]));

    let running = uninstall();
    site.end_job("backup", false);
    running.end().exits(19).says("--no-hooks");
    assert!(site.has("configmaps/settings"));

    let running = uninstall();
    site.end_job("backup", true);
    await_job(&site, "sweep");
    assert!(!site.has("configmaps/settings"));
    site.end_job("sweep", true);
    running.end().succeeds();
    assert_eq!([site.names("jobs"), site.names("secrets"), site.names("applications")].concat(), [""; 0]);
}

#[test]
fn delete_hooks_can_be_left_out_and_go_when_the_chart_drops_them() {
    let site = Site::new();
    let with_hook = site.app(&hook(&job("backup"), "pre-delete", 0, ""));
    site.deploy(&with_hook, &[]).succeeds();
    site.run("uninstall", &["--no-hooks"]).succeeds();
    site.beside("demo").deploy(&with_hook, &[]).succeeds();
    site.deploy(&site.app(""), &[]).succeeds();
    site.run("uninstall", &["--timeout", "20s"]).succeeds();
}
