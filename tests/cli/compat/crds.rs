use deployer::compat::{Resource, Served, check_custom};
use deployer::object::Fields;
use serde_json::{Value, json};

use super::{collection, dry_run, fitted, offline, yaml};
use crate::support::{Cluster, unique, wait_until};

/// A CRD of the kind `Thing`, installed in one of the shared clusters.
struct Installed {
    cluster: &'static Cluster,
    served: Served,
    crd: Value,
}

impl Installed {
    fn new(version: &str, api_version: &str, mut spec: Value) -> Self {
        let (cluster, group) = (Cluster::shared(version), format!("{}.example.com", unique("crd")));
        spec.set(&["group"], group.as_str());
        spec.set(&["names"], json!({"kind": "Thing", "plural": "things"}));
        let metadata = json!({"name": format!("things.{group}")});
        let crd =
            json!({"apiVersion": api_version, "kind": "CustomResourceDefinition", "metadata": metadata, "spec": spec});
        let (mut served, (sent, _)) = (offline(version), fitted(&crd, version));
        dry_run(cluster, &served, "", &sent).unwrap();
        cluster.create(&format!("/apis/{}/customresourcedefinitions", sent.text("/apiVersion")), &sent);
        let things =
            Resource { group, version: "v1".into(), kind: "Thing".into(), plural: "things".into(), namespaced: true };
        wait_until("the CRD", || cluster.send("GET", &collection(&things, "default"), None).0 == 200);
        served.resources.push(things);
        Self { cluster, served, crd }
    }

    fn thing(&self, content: &Value) -> Value {
        let mut thing = content.clone();
        thing.set(&["apiVersion"], format!("{}/v1", self.crd.text("/spec/group")));
        thing.set(&["kind"], "Thing");
        thing.set(&["metadata", "name"], "thing");
        thing
    }

    /// The content that the server would store.
    fn store(&self, content: &Value) -> Result<Value, String> {
        let mut stored = dry_run(self.cluster, &self.served, "default", &self.thing(content))?;
        stored.as_object_mut().unwrap().retain(|key, _| !["apiVersion", "kind", "metadata"].contains(&key.as_str()));
        Ok(stored)
    }
}

#[test]
fn a_converted_crd_accepts_refuses_and_keeps_what_the_old_one_did() {
    let case = yaml(include_str!("objects/free-form-crd.yaml"));
    let spec =
        json!({"version": "v1", "subresources": {"status": {}}, "validation": {"openAPIV3Schema": case["schema"]}});
    // 1.15 takes the CRD as it is, and so shows what is right.
    for version in ["1.15", "1.25", "1.34"] {
        let installed = Installed::new(version, "apiextensions.k8s.io/v1beta1", spec.clone());
        for content in case.list("/valid") {
            assert_eq!(installed.store(content).as_ref(), Ok(content), "on {version}");
            assert_eq!(check_custom(&installed.thing(content), &installed.crd), []);
        }
        for content in case.list("/invalid") {
            assert!(installed.store(content).is_err(), "{version} accepted {content}");
        }
        if let (_, Some(conversion)) = fitted(&installed.crd, version) {
            assert!(
                conversion
                    .notes
                    .last()
                    .unwrap()
                    .ends_with("left out: oneOf of spec.either, the rules of metadata.labels"),
                "{conversion}"
            );
        }
    }
}

#[test]
fn a_crd_converted_for_the_oldest_server_still_prunes() {
    let schema = yaml("{type: object, properties: {spec: {type: object, properties: {size: {type: integer}}}}}");
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}});
    let installed =
        Installed::new("1.15", "apiextensions.k8s.io/v1", json!({"scope": "Namespaced", "versions": [version]}));
    assert_eq!(installed.store(&json!({"spec": {"size": 1, "other": 2}})), Ok(json!({"spec": {"size": 1}})));
}

#[test]
fn an_old_crd_in_a_group_of_kubernetes_gets_the_annotation_that_it_needs() {
    let crd = yaml(
        "{apiVersion: apiextensions.k8s.io/v1beta1, kind: CustomResourceDefinition, metadata: {name: things.old.k8s.io},
          spec: {group: old.k8s.io, version: v1, names: {kind: Thing, plural: things}}}",
    );
    dry_run(Cluster::newest(), &offline("1.34"), "", &fitted(&crd, "1.34").0).unwrap();
}

#[test]
fn a_custom_resource_is_faulted_offline_exactly_when_the_server_refuses_it() {
    let case = yaml(include_str!("objects/checked-crd.yaml"));
    let version = json!({
        "name": "v1", "served": true, "storage": true, "subresources": {"status": {}},
        "schema": {"openAPIV3Schema": case["schema"]},
    });
    let installed =
        Installed::new("1.34", "apiextensions.k8s.io/v1", json!({"scope": "Namespaced", "versions": [version]}));
    for content in case.list("/valid") {
        installed.store(content).unwrap();
        assert_eq!(check_custom(&installed.thing(content), &installed.crd), []);
    }
    for invalid in case.list("/invalid") {
        assert!(installed.store(&invalid[1]).is_err(), "the server accepted {invalid}");
        let problems = check_custom(&installed.thing(&invalid[1]), &installed.crd);
        assert_eq!(problems.iter().map(|problem| problem.field.clone()).collect::<Value>(), invalid[0]);
        assert!(!format!("{problems:?}").contains("hunter2"));
    }
    let mut other_version = installed.thing(&json!({}));
    other_version.set(&["apiVersion"], "example.com/v2");
    assert_eq!(check_custom(&other_version, &installed.crd)[0].field.as_deref(), Some("apiVersion"));
}
