//! `deployer sandbox`: what works in it, and that nothing outlives it.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Cluster, Run, VERSIONS, application_path, command, deployer, shared, wait_until};

#[test]
fn every_version_authorises_accounts_and_collects_what_an_application_owned() {
    for version in VERSIONS {
        let cluster = Cluster::shared(version);
        assert!(cluster.get("/version")["gitVersion"].as_str().unwrap().starts_with(&format!("v{version}.")));
        let namespace = cluster.namespace();
        let uid = cluster.placeholder(&namespace, "demo")["metadata"]["uid"].clone();
        let read_nodes = json!({"apiGroups": [""], "resources": ["nodes"], "verbs": ["list"]});
        let account = cluster.deployer_account(&namespace, "demo", &[read_nodes]);
        assert!(account.list("/api/v1/nodes").is_empty());
        assert_eq!(account.send("GET", "/api/v1/namespaces/default/secrets", None).0, 403, "on {version}");

        let owner = json!({"apiVersion": "app.k8s.io/v1beta1", "kind": "Application", "name": "demo", "uid": uid});
        let claims = format!("/api/v1/namespaces/{namespace}/persistentvolumeclaims");
        let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
        account.create(&claims, &json!({"metadata": {"name": "owned", "ownerReferences": [owner]}, "spec": spec}));
        let status = format!("{}/status", application_path(&namespace, "demo"));
        let patched = account.patch(&status, &json!({"status": {"componentsReady": "0/1"}}));
        assert_eq!(patched["status"]["componentsReady"], "0/1");

        account.delete(&application_path(&namespace, "demo"));
        cluster.wait_until_gone(&format!("{claims}/owned"));
    }
}

#[test]
fn quotas_are_counted_and_namespaces_are_emptied() {
    let cluster = Cluster::newest();
    let namespace = format!("/api/v1/namespaces/{}", cluster.namespace());
    let quota = json!({"metadata": {"name": "few"}, "spec": {"hard": {"services": "1"}}});
    cluster.create(&format!("{namespace}/resourcequotas"), &quota);
    cluster.wait_for(&format!("{namespace}/resourcequotas/few"), |quota| quota["status"]["used"]["services"] == "0");
    cluster.delete(&namespace);
    cluster.wait_until_gone(&namespace);
}

#[test]
fn the_command_gets_its_flags_for_the_server_and_gives_the_exit_code() {
    let folder = tempfile::tempdir().unwrap();
    let policy = json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [{"level": "Metadata"}]});
    fs::write(folder.path().join("policy"), policy.to_string()).unwrap();
    let policy = format!("--audit-policy-file={}/policy", folder.path().display());
    let log = format!("--audit-log-path={}/log", folder.path().display());
    let script = r#"echo "$KUBECONFIG"; test -s "$KUBECONFIG" && exit 42"#;

    let flags = ["sandbox", "--api-server-flag", &policy, "--api-server-flag", &log, "--", "sh", "-c", script];
    let run = deployer(&flags).exits(42);

    assert!(!Path::new(run.stdout.trim()).parent().unwrap().exists());
    assert!(fs::read_to_string(folder.path().join("log")).unwrap().contains("applications.app.k8s.io"));
}

#[test]
fn a_server_that_cannot_start_is_reported_with_its_log() {
    let run = deployer(&["sandbox", "-o", "json", "--api-server-flag=--no-such-flag", "--", "true"]).exits(18);
    run.says("kube-apiserver stopped").says("no-such-flag");
}

#[test]
fn a_wrong_version_or_folder_is_a_usage_error() {
    deployer(&["sandbox", "-o", "json", "1.3", "--", "true"]).exits(2).says("1.15, 1.21, 1.25, 1.29, 1.34");
    deployer(&["sandbox", "--sandbox-binaries", "tests", "--", "true"]).exits(2).says("has no etcd, kube-apiserver");
}

/// A sandbox whose command waits, and the folder that it keeps below `temporary`.
fn idle_sandbox(temporary: &Path, arguments: &[&str]) -> (Child, PathBuf) {
    let mut sandbox = command(&["sandbox"]);
    sandbox.args(arguments).args(["--", "sh", "-c", r#"echo "$KUBECONFIG"; exec cat"#]).env("TMPDIR", temporary);
    let mut sandbox = sandbox.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let kubeconfig = BufReader::new(sandbox.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    (sandbox, Path::new(&kubeconfig).parent().unwrap().to_owned())
}

/// The programs that run in a folder below `folder`.
fn programs_in(folder: &Path) -> Vec<PathBuf> {
    let processes = fs::read_dir("/proc").unwrap().flatten().map(|process| process.path());
    let inside =
        processes.filter(|process| fs::read_link(process.join("cwd")).is_ok_and(|cwd| cwd.starts_with(folder)));
    inside.filter_map(|process| fs::read_link(process.join("exe")).ok()).collect()
}

#[test]
fn nothing_outlives_a_kill_or_an_interrupt() {
    let (temporary, binaries) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (mut killed, abandoned) = idle_sandbox(temporary.path(), &[]);
    let programs = programs_in(temporary.path());
    assert_eq!(programs.len(), 3);
    killed.kill().unwrap();
    killed.wait().unwrap();
    wait_until("the servers to die", || programs_in(temporary.path()).is_empty());

    // This one also shows that a folder of the user's own serves.
    for program in programs {
        std::os::unix::fs::symlink(&program, binaries.path().join(program.file_name().unwrap())).unwrap();
    }
    let own = ["--sandbox-binaries", binaries.path().to_str().unwrap()];
    deployer(&["sandbox", "1.29", own[0], own[1], "--", "true"]).exits(2).says("not 1.29");
    let (mut interrupted, folder) = idle_sandbox(temporary.path(), &own);
    assert!(folder.exists() && !abandoned.exists());
    let _input = interrupted.stdin.take();
    Run::of(Command::new("sh").args(["-c", &format!("kill -INT {}", interrupted.id())])).succeeds();

    assert_eq!(interrupted.wait().unwrap().code(), Some(18));
    assert_eq!(programs_in(temporary.path()), Vec::<PathBuf>::new());
    assert_eq!(fs::read_dir(temporary.path()).unwrap().count(), 0);
}

/// A schema without its prose.
fn rules(schema: &Value) -> Value {
    let mut schema = schema.clone();
    schema.as_object_mut().unwrap().remove("description");
    schema.get_mut("items").into_iter().for_each(|items| *items = rules(items));
    let fields = schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten();
    fields.for_each(|(_, field)| *field = rules(field));
    schema
        .get_mut("required")
        .and_then(Value::as_array_mut)
        .into_iter()
        .for_each(|it| it.sort_by_key(Value::to_string));
    schema
}

#[test]
#[ignore = "needs ../shared and kubectl"]
fn the_application_type_has_the_rules_of_marketplaces() {
    let mut kubectl = Command::new("kubectl");
    kubectl.args(["create", "--dry-run=client", "-o=json", "-f"]).arg(shared("apps/application-crd.yaml"));
    let real = Run::of(kubectl.env("KUBECONFIG", Cluster::newest().kubeconfig())).succeeds().json();
    let schema = |crd: &Value| rules(&crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]);
    assert_eq!(schema(&verify::sandbox::application_crd(34)), schema(&real));
}
