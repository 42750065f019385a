//! A generated password is stored before its first use, and is the same ever after.

use std::sync::{Arc, Barrier};

use base64::prelude::*;
use serde_json::json;

use crate::support::objects::{claim, config_map, passwords};
use crate::support::{Fault, Proxy, Running, Site, rule};

const STORE: &str = "secrets/demo-deployer-secrets";

fn database(site: &Site) -> String {
    site.secret("demo", "database")
}

fn earlier_config(site: &Site, password: &str) {
    let values = format!("name: demo\ndatabasePassword: {}\n", BASE64_STANDARD.encode(password));
    site.create(
        "secrets",
        json!({"metadata": {"name": "demo-deployer-config"}, "stringData": {"values.yaml": values}}),
    );
}

#[test]
fn a_password_is_stored_first_kept_and_never_shown() {
    let site = Site::new();
    let (app, proxy) = (site.case("secrets"), Proxy::watching(&site.account(&[])));
    let first = proxy.deployer(&["deploy", app.arg()]).succeeds();
    let writes = proxy.writes();
    let turns = ["/secrets", "/secrets/demo"].map(|end| writes.iter().position(|it| it.ends_with(end)).unwrap());
    assert!(turns.is_sorted(), "{writes:#?}");
    let password = database(&site);
    assert_eq!((password.len(), &*site.secret("demo", "admin")), (16, "canary-never-in-logs"));

    site.delete("secrets/demo");
    for run in [first, site.deploy(&app, &[]).succeeds()] {
        run.never_says(&password).never_says(&BASE64_STANDARD.encode(&password)).never_says("canary");
    }
    assert_eq!(database(&site), password);
}

#[test]
fn a_given_value_wins_then_the_stored_one_then_the_earlier_config() {
    let site = Site::new();
    let app = site.case("secrets");
    earlier_config(&site, "from-the-console");
    site.deploy(&app, &[]).succeeds();
    assert_eq!(database(&site), "from-the-console");
    site.deploy(&app, &["--set", &format!("databasePassword={}", BASE64_STANDARD.encode("given"))]).succeeds();
    assert_eq!(database(&site), "given");
    site.deploy(&app, &[]).succeeds();
    assert_eq!(database(&site), "given");
}

#[test]
fn a_version_1_config_map_counts_as_an_earlier_config() {
    let site = Site::new();
    let data = json!({"databasePassword": BASE64_STANDARD.encode("from-v1")});
    site.create("configmaps", json!({"metadata": {"name": "demo-deployer-config"}, "data": data}));
    site.deploy(&site.case("secrets"), &[]).succeeds();
    assert_eq!(database(&site), "from-v1");
}

#[test]
fn the_store_stays_for_as_long_as_a_claim_does() {
    let site = Site::new();
    let app = site.app_with_secrets(&(passwords() + &claim("data")));
    site.deploy(&app, &[]).succeeds();
    let (password, application) = (database(&site), site.application());
    site.delete("applications/demo");
    site.await_collection(&application);
    site.cluster.wait_until_gone(&site.path("secrets/demo"));
    site.beside("demo").deploy(&app, &[]).succeeds();
    assert_eq!(database(&site), password);

    site.run("uninstall", &[]).succeeds().says("a reinstall needs its passwords");
    site.beside("demo").deploy(&app, &[]).succeeds();
    assert_eq!(database(&site), password);
    site.run("uninstall", &["--purge"]).succeeds();
    assert!(!site.has(STORE));
}

#[test]
fn the_store_of_an_app_without_claims_goes_with_its_application() {
    let site = Site::new();
    site.deploy(&site.case("secrets"), &[]).succeeds();
    assert!(site.has(STORE));
    site.delete("applications/demo");
    site.cluster.wait_until_gone(&site.path(STORE));
}

#[test]
fn two_runs_at_once_end_with_one_password_and_one_inventory() {
    let site = Site::new();
    // Both have generated a password of their own by the time that either stores it.
    let both = Arc::new(Barrier::new(2));
    let proxy = Proxy::new(site.cluster, move |request| {
        if request.writes() && request.method == "POST" && request.path.contains("/secrets") {
            both.wait();
        }
        Fault::None
    });
    let apps = ["a", "b"].map(|name| site.app_with_secrets(&(passwords() + &passwords().replace("$name", name))));
    for running in apps.each_ref().map(|app| Running::start(&mut proxy.command(&["deploy", app.arg()]))) {
        running.end().succeeds();
    }
    assert_eq!([site.secret("a", "database"), site.secret("b", "database")], [database(&site), database(&site)]);
    assert!(site.secret("demo-deployer-secrets", "data.json").contains(&BASE64_STANDARD.encode(database(&site))));
    site.run("status", &[]).says("Ready: 3 of 3");
}

#[test]
fn nothing_uses_a_password_that_cannot_be_stored() {
    let site = Site::new();
    let account = site.narrow_account(&[rule("", &["configmaps"], &["*"])]);
    let app = site.app_with_secrets(&config_map("settings").replace("quiet", "$databasePassword"));
    account.deployer(&["deploy", app.arg()]).exits(15).says("generated secrets cannot be stored");
    assert!(!site.has("configmaps/settings"));
    account.deployer(&["deploy", app.arg(), "--set", "databasePassword=Z2l2ZW4="]).succeeds();
}

#[test]
fn someone_elses_secret_of_the_stores_name_is_left_alone() {
    let site = Site::new();
    let theirs = site.create("secrets", json!({"metadata": {"name": "demo-deployer-secrets"}}));
    site.deploy(&site.case("secrets"), &[]).exits(17).says("did not make this Secret");
    site.run("uninstall", &[]).succeeds();
    assert_eq!(site.get(STORE), theirs);
}
