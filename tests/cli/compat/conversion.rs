use std::collections::BTreeSet;

use deployer::compat::{Served, canonical_group, fit};
use deployer::object::{Fields, split_api_version};
use serde_json::{Value, json};

use super::{assert_none, collection, discover, dry_run, fitted, offline, samples, title, yaml};
use crate::support::{Cluster, VERSIONS, unique, wait_until};

/// The sample is created as written, and read back in each other version that it can be converted to. That must equal
/// what the server makes of our conversion. The clusters are private, since some samples register APIs.
#[test]
fn each_conversion_gives_what_the_server_itself_gives() {
    let (mut faults, mut judged) = (Vec::new(), BTreeSet::new());
    let alphas = "--runtime-config=batch/v2alpha1=true,scheduling.k8s.io/v1alpha1=true";
    for (version, flags) in [("1.15", &[][..]), ("1.21", &[]), ("1.25", &[]), ("1.29", &[]), ("1.15", &[alphas])] {
        let cluster = Cluster::private(version, flags);
        let served = discover(&cluster, |_| true);
        for sample in samples() {
            let Some(own) = served.resource(sample.text("/apiVersion"), sample.text("/kind")) else { continue };
            let siblings = served.resources.iter().filter(|other| {
                let group = |group| canonical_group(group, &own.kind);
                *other != own && other.kind == own.kind && group(&other.group) == group(&own.group)
            });
            let converted = siblings.filter_map(|target| {
                let mut only_target = served.clone();
                only_target.resources.retain(|resource| resource.kind != own.kind || resource == target);
                let mut ours = sample.clone();
                // No server from 1.15 on needs the older workload and autoscaler versions as a target.
                fit(&mut ours, &only_target).ok()?;
                Some((target, dry_run(&cluster, &served, "default", &ours)))
            });
            let converted: Vec<_> = converted.collect();
            if converted.is_empty() {
                continue;
            }
            cluster.create(&collection(own, "default"), &sample);
            for (target, ours) in converted {
                let theirs =
                    cluster.get(&format!("{}/{}", collection(target, "default"), sample.text("/metadata/name")));
                let (ours, theirs) = (ours.map(meaning), meaning(theirs));
                if ours.as_ref() != Ok(&theirs) {
                    let ours = ours.map_or_else(|refusal| refusal, |ours| ours.to_string());
                    faults.push(format!(
                        "{version} {} as {}:\n  {ours}\n  {theirs}",
                        title(&sample),
                        target.api_version()
                    ));
                }
                judged.insert(title(&sample));
            }
        }
    }
    faults
        .extend(samples().iter().map(title).filter(|it| !judged.contains(it)).map(|it| format!("{it} was not judged")));
    assert_none(&faults);
}

/// An object without the server's bookkeeping, and without the places where the sample says that we differ.
fn meaning(mut object: Value) -> Value {
    let differs = object.annotation("differs").unwrap_or_default().to_owned();
    for (parent, field) in differs.split_whitespace().filter_map(|pointer| pointer.rsplit_once('/')) {
        object.pointer_mut(parent).unwrap().remove(&[field]);
    }
    for field in ["uid", "resourceVersion", "creationTimestamp", "selfLink", "managedFields"] {
        object.remove(&["metadata", field]);
    }
    object.remove(&["status"]);
    object
}

#[test]
fn every_converted_sample_is_accepted_by_every_server_that_has_its_kind() {
    let mut faults = Vec::new();
    for version in VERSIONS {
        let (cluster, served) = (Cluster::shared(version), offline(version));
        for mut sample in samples() {
            let (written, group) = (title(&sample), split_api_version(sample.text("/apiVersion")).0.to_owned());
            let kind = sample.text("/kind").to_owned();
            let has_kind = served.preferred(canonical_group(&group, &kind), &kind).is_some();
            let outcome = match fit(&mut sample, &served) {
                Ok(None) => continue,
                Ok(Some(_)) => dry_run(cluster, &served, "default", &sample),
                Err(problem) => Err(problem.to_string()),
            };
            if outcome.is_ok() != has_kind {
                faults.push(format!("{version} {written}: {outcome:?}"));
            }
        }
    }
    assert_none(&faults);
}

#[test]
fn an_object_whose_version_is_served_is_not_touched() {
    for sample in samples() {
        let serves =
            |version: &&str| offline(version).resource(sample.text("/apiVersion"), sample.text("/kind")).is_some();
        for version in VERSIONS.into_iter().filter(serves) {
            assert_eq!(fitted(&sample, version), (sample.clone(), None));
        }
    }
    let custom = json!({"apiVersion": "example.com/v1beta1", "kind": "Deployment", "spec": {"template": {}}});
    assert_eq!(fitted(&custom, "1.34"), (custom.clone(), None));
}

#[test]
fn a_webhook_of_unknown_side_effects_still_gets_no_dry_run() {
    let (cluster, name) = (Cluster::newest(), unique("hook"));
    let namespace = cluster.namespace();
    let (configuration, _) = fitted(
        &yaml(&format!(
            "apiVersion: admissionregistration.k8s.io/v1beta1
kind: ValidatingWebhookConfiguration
metadata: {{name: {name}}}
webhooks:
- name: check.example.com
  failurePolicy: Fail
  clientConfig: {{service: {{namespace: {namespace}, name: absent}}}}
  namespaceSelector: {{matchLabels: {{kubernetes.io/metadata.name: {namespace}}}}}
  rules: [{{apiGroups: [''], apiVersions: [v1], resources: [secrets], operations: [CREATE]}}]"
        )),
        "1.34",
    );
    let configurations = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";
    cluster.create(configurations, &configuration);
    let create = |query: &str| {
        let secret = json!({"metadata": {"generateName": "secret-"}});
        let path = format!("/api/v1/namespaces/{namespace}/secrets{query}");
        cluster.send("POST", &path, Some(("application/json", &secret)))
    };
    wait_until("the webhook to be called", || create("").1.text("/message").contains("failed calling webhook"));
    assert_eq!(create("?dryRun=All").0, 201);
    cluster.delete(&format!("{configurations}/{name}"));
}

#[test]
fn an_autoscalers_behavior_comes_out_of_its_annotation() {
    let cluster = Cluster::shared("1.21");
    let namespace = cluster.namespace();
    let path = |version| format!("/apis/autoscaling/{version}/namespaces/{namespace}/horizontalpodautoscalers");
    let spec = yaml(
        "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
maxReplicas: 5
behavior: {scaleDown: {stabilizationWindowSeconds: 60, policies: [{type: Pods, value: 1, periodSeconds: 30}]}}",
    );
    let created = cluster.create(&path("v2beta2"), &json!({"metadata": {"name": "web"}, "spec": spec}));
    let (ours, _) = fitted(&cluster.get(&format!("{}/web", path("v2beta1"))), "1.34");
    assert_eq!(ours["spec"], created["spec"]);
    assert!(!ours["metadata"]["annotations"].to_string().contains("behavior"));
}

#[test]
fn an_ingress_for_a_server_without_path_types_keeps_its_class_and_its_catch_all() {
    let is_new_ingress = |it: &Value| it["apiVersion"] == "networking.k8s.io/v1" && it["kind"] == "Ingress";
    let (ours, _) = fitted(&samples().into_iter().find(is_new_ingress).unwrap(), "1.15");
    let stored = dry_run(Cluster::shared("1.15"), &offline("1.15"), "default", &ours).unwrap();
    assert_eq!(stored.annotation("kubernetes.io/ingress.class"), Some("nginx"));
    assert_eq!(stored["spec"], ours["spec"]);
    let paths = yaml(
        "- {path: /api/*, backend: {serviceName: api, servicePort: http}}
- {backend: {serviceName: web, servicePort: 80}}",
    );
    assert_eq!(stored["spec"]["rules"][0]["http"]["paths"], paths);
}

#[test]
fn references_follow_in_an_object_that_is_not_converted() {
    let autoscaler = yaml(
        "{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler,
          spec: {scaleTargetRef: {apiVersion: extensions/v1beta1, kind: Deployment, name: web}}}",
    );
    assert_eq!(fitted(&autoscaler, "1.15").1, None);
    let (ours, conversion) = fitted(&autoscaler, "1.34");
    assert_eq!(ours.text("/spec/scaleTargetRef/apiVersion"), "apps/v1");
    assert_eq!(conversion.unwrap().to_string(), "spec.scaleTargetRef now names apps/v1");
}

#[test]
fn component_kinds_follow_a_kind_that_moved_and_no_other() {
    let application = yaml(
        "apiVersion: app.k8s.io/v1beta1
kind: Application
spec:
  componentKinds:
  - {group: extensions, kind: Deployment}
  - {group: extensions, kind: Ingress}
  - {group: apps/v1, kind: StatefulSet}
  - {group: v1, kind: Service}
  - {group: '', kind: CronJob}
  - {group: policy, kind: PodSecurityPolicy}",
    );
    let groups = |version| {
        let (ours, _) = fitted(&application, version);
        ours.list("/spec/componentKinds").iter().map(|kind| kind.text("/group")).collect::<Vec<_>>().join(",")
    };
    assert_eq!(groups("1.15"), "extensions,extensions,apps/v1,v1,,policy");
    assert_eq!(groups("1.21"), "apps,extensions,apps/v1,v1,,policy");
    assert_eq!(groups("1.34"), "apps,networking.k8s.io,apps/v1,v1,,policy");
}

#[test]
fn a_kind_goes_to_another_group_if_only_that_one_serves_it() {
    let mut served: Served = offline("1.15");
    served.resources.retain(|resource| resource.group != "networking.k8s.io");
    let mut ingress = yaml("{apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {}}");
    assert_eq!(fit(&mut ingress, &served).unwrap().unwrap().to, "extensions/v1beta1");
}
