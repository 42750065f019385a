//! An install takes nothing that belongs to another.

use serde_json::{Value, json};

use super::{JSON, action, names, problem};
use crate::support::objects::{cluster_role, config_map, crd, limit};
use crate::support::{Cluster, Fault, Proxy, Site};

#[test]
fn another_applications_objects_are_a_conflict_until_it_is_gone() {
    let (first, elsewhere) = (Site::new(), Site::new());
    let role = cluster_role(&first.namespace);
    first.deploy_as_admin(&first.app(&(config_map("common") + &role)), &[]).succeeds();
    let owner = format!("belongs to Application {}/demo", first.namespace);

    let neighbour = first.beside("demo-2");
    let run = neighbour.deploy(&neighbour.app(&(config_map("own") + &config_map("common"))), &JSON).exits(17);
    problem(&run, &[("object", "/common"), ("message", &owner)]);
    assert_eq!(first.names("configmaps"), ["common"]);
    elsewhere.deploy_as_admin(&elsewhere.app(&role), &[]).exits(17).says(&owner);

    first.delete("applications/demo");
    elsewhere.deploy_as_admin(&elsewhere.app(&role), &[]).succeeds();
}

#[test]
fn an_object_that_appears_after_preflight_is_not_stolen() {
    let site = Site::new();
    let rival = site.beside("rival");
    let proxy = Proxy::new(site.cluster, move |request| {
        if request.writes() && request.path.contains("/configmaps/common") && !rival.has("configmaps/common") {
            rival.deploy(&rival.app(&config_map("common")), &[]).succeeds();
        }
        Fault::None
    });
    proxy.deployer(&["deploy", site.app(&config_map("common")).arg()]).exits(17).says("/rival");
    site.run("uninstall", &[]).succeeds();
    assert_eq!(site.get("configmaps/common")["metadata"]["labels"]["app.kubernetes.io/name"], "rival");
}

#[test]
fn a_helm_releases_object_is_a_conflict_and_an_orphan_is_adopted() {
    let site = Site::new();
    let annotations = json!({"meta.helm.sh/release-name": "shop", "meta.helm.sh/release-namespace": site.namespace});
    site.create("configmaps", json!({"metadata": {"name": "common", "annotations": annotations}}));
    let labels = json!({"owner": "helm", "name": "shop", "status": "deployed"});
    site.create("secrets", json!({"metadata": {"name": "sh.helm.release.v1.shop.v1", "labels": labels}}));
    let app = site.app(&config_map("common"));
    site.deploy(&app, &[]).exits(17).says("belongs to Helm release");
    site.delete("secrets/sh.helm.release.v1.shop.v1");
    assert_eq!(action(&site.deploy(&app, &JSON).succeeds(), "ConfigMap", "common"), "updated");
}

#[test]
fn an_identical_crd_is_shared_and_neither_install_deletes_it() {
    let (first, second, third) = (Site::new(), Site::new(), Site::new());
    let objects = |properties| (crd(properties) + &limit("")).replace("GROUP", &first.group());
    let deploy = |site: &Site, properties| site.deploy_as_admin(&site.app(&objects(properties)), &JSON);
    deploy(&first, "rate: {type: integer}").succeeds();
    let definition = "customresourcedefinitions/limits.GROUP";
    let before = first.get(definition);
    let run = deploy(&second, "rate: {type: integer}").succeeds();
    assert_eq!(action(&run, "CustomResourceDefinition", &format!("limits.{}", first.group())), "shared");
    deploy(&third, "rate: {type: string}").exits(17).says("belongs to Application");

    for site in [&first, &second] {
        let removed = site.run("uninstall", &["--purge", "-o", "json"]).succeeds().json();
        assert_eq!(names(&removed["kept"]), [format!("limits.{}", first.group())]);
    }
    assert_eq!(first.get(definition), before);
}

#[test]
fn the_namespace_that_we_install_into_is_only_added_to() {
    for version in ["1.15", "1.34"] {
        let site = Site::on(Cluster::shared(version));
        let home = format!("namespaces/{}", site.namespace);
        let sent = json!({"metadata": {"labels": {"team": "a"}}});
        let annotations = json!({"kubectl.kubernetes.io/last-applied-configuration": sent.to_string()});
        let as_kubectl = format!("{home}?fieldManager=kubectl-client-side-apply");
        site.patch(&as_kubectl, json!({"metadata": {"labels": {"team": "a"}, "annotations": annotations}}));
        for site in [site.clone(), site.beside("other")] {
            let app =
                site.app("{apiVersion: v1, kind: Namespace, metadata: {name: $namespace, labels: {$name: here}}}");
            site.deploy(&app, &[]).succeeds();
        }
        site.run("uninstall", &["--purge"]).succeeds();
        let metadata = &site.get(&home)["metadata"];
        assert_eq!(["team", "demo", "other"].map(|label| &metadata["labels"][label]), ["a", "here", "here"]);
        assert_eq!(metadata["deletionTimestamp"], Value::Null);
    }
}
