//! The inventory, and the two things that delete by it: `--prune` and `uninstall`.

use serde_json::{Value, json};

use super::{JSON, names};
use crate::support::objects::{claim, cluster_role, config_map, crd, deployment, limit, with_metadata};
use crate::support::{App, Cluster, Fault, OBJECTS, Proxy, Site};

const FIRST_RELEASE_ONLY: &str = "manifest/first-release-only.yaml.template";

#[test]
fn stale_objects_are_listed_and_prune_deletes_only_its_own() {
    let (site, elsewhere) = (Site::new(), Site::new());
    for site in [&site, &elsewhere, &site.beside("demo-2")] {
        site.deploy(&site.case("prune"), &[]).succeeds();
    }
    let plurals = ["configmaps", "persistentvolumeclaims"];
    let (mut here, there) = (site.versions(&plurals), elsewhere.versions(&plurals));
    let app = site.case("prune").remove(FIRST_RELEASE_ONLY);
    for flags in [&JSON[..], &["-o", "json", "--prune", "--dry-run"]] {
        assert_eq!(names(&site.deploy(&app, flags).succeeds().json()["stale"]), ["demo-data", "demo-kept", "demo-old"]);
        assert_eq!(site.versions(&plurals), here);
    }
    site.deploy(&app, &["--prune"]).succeeds().says("1 pruned, 2 stale");
    here.remove("configmaps/demo-old").unwrap();
    assert_eq!((site.versions(&plurals), elsewhere.versions(&plurals)), (here, there));
}

#[test]
fn prune_spares_what_was_replaced_and_waits_for_a_successful_apply() {
    let site = Site::new();
    site.deploy(&site.app(&["before", "during", "plain"].map(config_map).concat()), &[]).succeeds();
    site.deploy(&site.app(&deployment(", replicas: -1", "")), &["--prune"]).exits(13);
    assert!(site.has("configmaps/plain"));

    let replace = |site: &Site, name: &str| {
        let annotations = site.get(&format!("configmaps/{name}"))["metadata"]["annotations"].take();
        site.delete(&format!("configmaps/{name}"));
        site.create("configmaps", json!({"metadata": {"name": name, "annotations": annotations}}));
    };
    replace(&site, "before");
    let customer = site.clone();
    let proxy = Proxy::new(site.cluster, move |request| {
        if request.method == "DELETE" && request.path.ends_with("/during") {
            replace(&customer, "during");
        }
        Fault::None
    });
    proxy.deployer(&["deploy", site.app("").arg(), "--prune"]).succeeds();
    assert_eq!(site.names("configmaps"), ["before", "during"]);
}

#[test]
fn the_inventory_outlives_an_api_version() {
    let site = Site::on(Cluster::shared("1.15"));
    site.deploy(&site.app(&deployment("", "").replace("apps/v1", "extensions/v1beta1")), &[]).succeeds();
    let run = site.deploy(&site.app(&deployment("", "")), &["--prune", "-o", "json"]).succeeds();
    assert_eq!(run.json()["stale"], json!([]));
    site.deploy(&site.app(""), &["--prune"]).succeeds();
    assert!(!site.has("deployments/web"));
}

#[test]
fn an_object_in_another_namespace_has_no_owner_and_uninstall_removes_it() {
    let site = Site::new();
    let monitoring = format!("{}-monitoring", site.namespace);
    let app = site.case("other-namespace").replace(OBJECTS, "monitoring", &monitoring);
    site.deploy_as_admin(&app, &[]).exits(14).says("Create the namespace");
    site.cluster.namespace_named(&monitoring);
    site.deploy(&app, &[]).exits(15).says(&format!("configmaps in namespace {monitoring}"));
    site.deploy_as_admin(&app, &[]).succeeds();
    let dashboard = format!("/api/v1/namespaces/{monitoring}/configmaps/demo-dashboard");
    assert_eq!(site.cluster.get(&dashboard)["metadata"]["ownerReferences"], Value::Null);

    let out_of_reach = site.account(&[]).deployer(&["uninstall", "demo"]).exits(21);
    out_of_reach.says("demo-dashboard");
    assert!(site.has("applications/demo"), "the inventory must stay while it lists something");
    site.run("uninstall", &[]).succeeds();
    assert!(site.cluster.try_get(&dashboard).is_none() && !site.has("applications/demo"));
    site.run("uninstall", &[]).exits(2).says("no Application `demo`");
}

fn app_with_data(site: &Site) -> App {
    let kept = with_metadata(&config_map("kept"), "annotations: {helm.sh/resource-policy: keep}");
    site.app(&[kept, config_map("plain"), claim("data"), crd(""), limit(""), cluster_role("$namespace")].concat())
}

#[test]
fn uninstall_keeps_data_from_the_garbage_collector_and_a_reinstall_takes_it_back() {
    let site = Site::new();
    let app = app_with_data(&site);
    site.deploy_as_admin(&app, &[]).succeeds();
    let application = site.application();
    let removed = site.run("uninstall", &JSON).succeeds().json();
    assert_eq!(names(&removed["kept"]), ["data", "kept", &format!("limits.{}", site.group())]);
    site.await_collection(&application);
    assert_eq!(site.names("configmaps"), ["kept"]);
    assert_eq!(site.get("configmaps/kept")["metadata"]["ownerReferences"], Value::Null);
    assert!(!site.has("limits/demo") && !site.has(&format!("clusterroles/{}", site.namespace)));

    site.beside("demo").deploy_as_admin(&app, &[]).succeeds();
    site.run("uninstall", &["--purge"]).succeeds().says("0 kept");
    assert!(!site.has("configmaps/kept") && !site.has("persistentvolumeclaims/data"));
    site.cluster.wait_until_gone(&site.path("customresourcedefinitions/limits.GROUP"));
}

#[test]
fn a_finalizer_that_holds_an_object_is_named_and_uninstall_can_run_again() {
    let site = Site::new();
    site.deploy(&site.app(&with_metadata(&config_map("held"), "finalizers: [example.com/hold]")), &[]).succeeds();
    site.run("uninstall", &["--timeout", "3s"]).exits(21).says("example.com/hold");
    site.patch("configmaps/held", json!({"metadata": {"finalizers": null}}));
    site.run("uninstall", &[]).succeeds();
}

#[test]
fn an_inventory_that_cannot_be_read_stops_the_run_and_is_left_as_it_is() {
    // It might list any CRD, so it would keep the tests on the newest cluster from purging theirs.
    let site = Site::on(Cluster::shared("1.25"));
    for (inventory, reason) in [("1:inline:AAAA", "damaged"), ("2:anything", "later release")] {
        let annotations = json!({"deployer.marketplace/inventory": inventory});
        site.patch("applications/demo", json!({"metadata": {"annotations": annotations}}));
        site.deploy(&site.app(&config_map("settings")), &[]).exits(17).says(reason);
        assert_eq!(site.application()["metadata"]["annotations"]["deployer.marketplace/inventory"], inventory);
    }
}

/// Random names do not compress, so the inventory outgrows its annotation.
fn holds_many_objects(site: &Site, count: usize, name_length: usize) {
    let mut random = fastrand::Rng::with_seed(3);
    let mut name = || format!("x{}", (1..name_length).map(|_| random.digit(36)).collect::<String>());
    let objects: Vec<String> = (0..count).map(|_| config_map(&name())).collect();
    let parts = || site.names("configmaps?labelSelector=!app.kubernetes.io/name");
    site.deploy(&site.app(&objects.concat()), &[]).succeeds();
    assert_eq!(parts().len(), 1, "parts that were replaced must go");
    let run = site.deploy(&site.app(&objects[3..].concat()), &["--prune"]).succeeds();
    run.says(&format!("{} unchanged, 3 pruned", count - 3 + 1));
    assert_eq!(parts().len(), 1);
    site.run("uninstall", &[]).succeeds().says(&format!("{} deleted", count - 3 + 1));
    crate::support::wait_until("all to go", || site.names("configmaps").is_empty());
}

#[test]
fn an_inventory_too_large_for_the_application_moves_to_config_maps() {
    holds_many_objects(&Site::new(), 1000, 250);
}

#[test]
#[ignore = "needs a minute"]
fn the_inventory_holds_ten_thousand_objects() {
    holds_many_objects(&Site::on(&Cluster::private("1.34", &[])), 10_000, 40);
}
