//! `verify` and `install` of the sample app, with its pods running.

use serde_json::Value;

use crate::support::{App, Cluster, Run, node};

const TESTER: &str = "apptest/deployer/sample/templates/tester.yaml";
const DEPLOYMENT: &str = "chart/sample/templates/deployment.yaml";

fn prefix() -> String {
    format!("{}/sample", node::registry())
}

/// Runs the smoke run, and checks that it cleaned up whatever the result.
fn verify(app: &App, flags: &[&str]) -> Run {
    let cluster = Cluster::node();
    let run = cluster.deployer(
        &[
            &["verify", app.arg(), "--registry", &prefix(), "--tag", "1.0.0", "--settle", "1", "--output", "json"],
            flags,
        ]
        .concat(),
    );
    let result = run.json();
    let namespace = result["runs"][0]["namespace"].as_str().unwrap_or_else(|| panic!("{run}"));
    assert!(cluster.try_get(&format!("/api/v1/namespaces/{namespace}")).is_none(), "{run}");
    run
}

fn failed_step(run: &Run) -> Value {
    let steps = run.json()["runs"][0]["steps"].as_array().unwrap().clone();
    steps.into_iter().find(|step| step["status"] == "failed").unwrap()["name"].clone()
}

fn job(annotation: &str, script: &str) -> String {
    let container = format!("{{name: main, image: '{}', command: [sh, -c, '{script}']}}", node::busybox());
    format!(
        "apiVersion: batch/v1\nkind: Job\nmetadata: {{name: extra, annotations: {{{annotation}}}}}\n\
         spec: {{backoffLimit: 0, template: {{spec: {{restartPolicy: Never, containers: [{container}]}}}}}}\n"
    )
}

#[test]
#[ignore = "needs .ci/node"]
fn the_sample_app_serves_and_its_tester_checks_it() {
    let run = verify(&App::sample(), &[]).succeeds().says("SMOKE_TEST ok: sidecar_writes_the_status");
    assert!(run.json()["runs"][0]["steps"].as_array().unwrap().iter().all(|step| step["status"] == "passed"), "{run}");
}

#[test]
#[ignore = "needs .ci/node"]
fn a_failing_tester_pod_fails_the_test() {
    let app = App::sample().replace(TESTER, "      fetch() {", "      echo the page is wrong; exit 3\n      fetch() {");
    let run = verify(&app, &[]).exits(20).says("SMOKE_TEST the page is wrong").says("| the page is wrong");
    assert_eq!(failed_step(&run), "testers");
}

#[test]
#[ignore = "needs .ci/node"]
fn a_failing_tester_job_fails_the_test() {
    let app = App::sample().write(TESTER, job("helm.sh/hook: test", "sleep 1; echo no rows; exit 1"));
    let run = verify(&app, &[]).exits(20).says("SMOKE_TEST no rows").says("/extra: the tester failed");
    assert_eq!(failed_step(&run), "testers");
}

#[test]
#[ignore = "needs .ci/node"]
fn a_bad_image_name_fails_without_waiting() {
    let app = App::sample().replace(DEPLOYMENT, "{{ .Values.sidecar.image | quote }}", "Not/A:Name!");
    let run = verify(&app, &[]).exits(19).says("InvalidImageName").never_says("timed out");
    assert_eq!(failed_step(&run), "ready");
}

#[test]
#[ignore = "needs .ci/node"]
fn a_crash_loop_is_shown_and_waited_out() {
    let app = App::sample().replace(DEPLOYMENT, "trap exit TERM", "echo cannot open the database; exit 7");
    let run =
        verify(&app, &["--wait_timeout=20"]).exits(19).says("timed out after 20 s").says("| cannot open the database");
    assert_eq!(failed_step(&run), "ready");
    run.says("warning: Deployment").says("event on Pod");
}

#[test]
#[ignore = "needs .ci/node"]
fn a_workload_that_the_application_does_not_own_is_a_leftover() {
    let app = App::sample().replace("chart/sample/templates/application.yaml", "kind: Deployment", "kind: StatefulSet");
    let run = verify(&app, &[]).exits(21).says("Deployment is missing from spec.componentKinds");
    assert_eq!((failed_step(&run), run.json()["problems"].as_array().unwrap().len()), ("delete".into(), 1));
}

#[test]
#[ignore = "needs .ci/node"]
fn a_failed_hook_shows_its_log_and_a_mended_one_lets_the_install_finish() {
    let cluster = Cluster::node();
    let namespace = cluster.namespace();
    let install = |script| {
        let app = App::sample().write("chart/sample/templates/hook.yaml", job("helm.sh/hook: pre-install", script));
        cluster.deployer(&[
            "install",
            app.arg(),
            "--registry",
            &prefix(),
            "--tag",
            "1.0.0",
            "--wait",
            "--set",
            &format!("namespace={namespace}"),
        ])
    };
    install("echo the migration broke; exit 1").exits(19).says("| the migration broke");
    assert!(cluster.list(&format!("/apis/apps/v1/namespaces/{namespace}/deployments")).is_empty());
    install("true").succeeds();
    assert_eq!(
        cluster.deployer(&["status", "sample", "-n", &namespace, "-o", "json"]).succeeds().json()["ready"],
        true
    );
    cluster.deployer(&["uninstall", "sample", "-n", &namespace]).succeeds();
}
