//! What the Kubernetes API asks of a client: paging, watches that expire, tokens that expire, `Retry-After`, long names.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::inspect::make_ready;
use crate::support::objects::{config_map, deployment, hook, passwords};
use crate::support::{Cluster, Fault, Proxy, Running, Site, unique, wait_until};

#[test]
fn a_long_list_is_read_in_pages_and_starts_over_if_it_expires() {
    let site = Site::new();
    let app = site.app(&(0..510).map(|number| config_map(&format!("c{number}"))).collect::<String>());
    site.deploy(&app, &[]).succeeds();
    let expired = AtomicBool::new(false);
    let proxy = Proxy::new(site.cluster, move |request| {
        let first_continuation = request.path.contains("continue=") && !expired.swap(true, SeqCst);
        if first_continuation { Fault::Refuse(410, None) } else { Fault::None }
    });
    proxy.deployer(&["deploy", app.arg()]).succeeds().says("511 unchanged");
    let reads = proxy.requests().into_iter().filter(|request| request.path.contains("/configmaps"));
    assert_eq!(Vec::from_iter(reads.map(|read| read.path.contains("continue="))), [false, true, false, true]);
}

#[test]
fn a_watch_that_expires_or_breaks_starts_again() {
    let site = Site::new();
    let watches = AtomicUsize::new(0);
    let is_watch = |path: &str| path.contains("/deployments?") && path.contains("watch=true");
    let proxy =
        Proxy::new(site.cluster, move |request| match is_watch(&request.path).then(|| watches.fetch_add(1, SeqCst)) {
            Some(0) => {
                Fault::Answer(json!({"type": "ERROR", "object": {"kind": "Status", "code": 410, "reason": "Expired"}}))
            }
            Some(1) => Fault::Refuse(410, None),
            Some(2) => Fault::ResetAfter,
            _ => Fault::None,
        });
    let app = site.app(&deployment("", ""));
    let running = Running::start(&mut proxy.command(&["deploy", app.arg(), "--wait"]));
    wait_until("a fourth watch", || proxy.requests().iter().filter(|request| is_watch(&request.path)).count() > 3);
    make_ready(&site);
    running.end().succeeds();
}

#[test]
fn a_token_that_expires_during_the_run_is_read_again() {
    let (site, token_file) = (Site::new(), tempfile::NamedTempFile::new().unwrap());
    let read = |path: &std::path::Path| serde_json::from_slice::<Value>(&std::fs::read(path).unwrap()).unwrap();
    let token = |path: &std::path::Path| read(path)["users"][0]["user"]["token"].as_str().unwrap().to_owned();
    let (old, new) = (token(site.account(&[]).kubeconfig()), token(site.cluster.kubeconfig()));
    std::fs::write(&token_file, &old).unwrap();
    let path = token_file.path().to_owned();
    let proxy = Proxy::new(site.cluster, move |request| {
        if request.writes() && request.header("authorization").ends_with(&old) {
            std::fs::write(&path, &new).unwrap();
            return Fault::Refuse(401, None);
        }
        Fault::None
    });
    let mut config = read(proxy.kubeconfig());
    config["users"][0]["user"] = json!({"tokenFile": token_file.path()});
    std::fs::write(proxy.kubeconfig(), config.to_string()).unwrap();
    let app = site.app(&config_map("settings"));
    proxy.deployer(&["deploy", app.arg()]).succeeds();

    std::fs::write(&token_file, "expired-for-good").unwrap();
    proxy.deployer(&["deploy", app.arg()]).exits(15).says("credentials").never_says("expired-for-good");
}

#[test]
fn a_request_is_not_repeated_before_retry_after_has_passed() {
    static ASKED: Mutex<Vec<Instant>> = Mutex::new(Vec::new());
    let site = Site::new();
    let proxy = Proxy::new(site.cluster, |request| {
        let mut asked = ASKED.lock().unwrap();
        asked.extend((request.path == "/version").then(Instant::now));
        if request.path == "/version" && asked.len() == 1 { Fault::Refuse(429, Some(1)) } else { Fault::None }
    });
    proxy.deployer(&["deploy", site.app("").arg()]).succeeds();
    let asked = ASKED.lock().unwrap();
    assert!(asked[1] - asked[0] >= Duration::from_secs(1));
}

#[test]
fn a_passing_fault_in_discovery_is_not_taken_for_a_missing_api() {
    let site = Site::on(Cluster::shared("1.21"));
    let refusals = AtomicUsize::new(0);
    let proxy = Proxy::new(site.cluster, move |request| {
        let needed = ["/apis/app.k8s.io/v1beta1", "/api/v1"].contains(&request.path.as_str());
        if needed && refusals.fetch_add(1, SeqCst) < 12 { Fault::Refuse(503, None) } else { Fault::None }
    });
    proxy.deployer(&["deploy", site.app(&config_map("settings")).arg()]).succeeds();
}

#[test]
fn the_longest_names_work_in_all_that_is_named_after_them() {
    let cluster = Cluster::newest();
    let namespace = unique(&"n".repeat(54));
    cluster.namespace_named(&namespace);
    let here = Site { cluster, namespace, name: String::new() };
    let [site, twin] = ["a", "b"].map(|last| here.beside(&("x".repeat(62) + last)));
    let generated = config_map("$name-").replace("{name:", "{generateName:");
    let objects = [passwords(), config_map("common"), hook(&generated, "post-install,pre-delete", 0, "")].concat();
    site.deploy_as_admin(&site.app_with_secrets(&objects), &[]).succeeds();
    twin.deploy_as_admin(&twin.app(&config_map("common")), &[]).exits(17);
    assert_eq!((here.names("events").len(), &*twin.phase()), (1, "Failed"));
    site.run("uninstall", &[]).succeeds();
    assert_eq!([here.names("configmaps"), here.names("secrets")].concat(), [""; 0]);
}
