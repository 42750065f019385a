//! YAML in, plan out.

use serde_json::{Value, json};

use super::hooks::{self, When};
use super::*;
use crate::compat::KubeVersion;
use crate::object::Source;
use crate::problem::Class;

const APPLICATION: &str = r#"{apiVersion: app.k8s.io/v1beta1, kind: Application,
    metadata: {name: demo, annotations: {marketplace.cloud.google.com/deploy-info: '{"partner_id": "a", "product_id": "b"}'}},
    spec: {componentKinds: [{group: wrong, kind: ConfigMap}, {kind: PersistentVolumeClaim}, {kind: ClusterRole}, {kind: Zone}]}}"#;

const ZONES: &str = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: zones.example.com},
    spec: {group: example.com, scope: Cluster, names: {kind: Zone, plural: zones}, versions: [{name: v1, served: true}]}}";

pub(super) fn yaml(text: &str) -> Value {
    helm::yaml::to_json(text).unwrap()
}

fn target() -> Target {
    Target {
        name: "demo".into(),
        namespace: "shop".into(),
        application_uid: Some("app-uid".into()),
        namespace_uid: Some("shop-uid".into()),
        revision: 1,
        server: Server::Live,
        ..Target::default()
    }
}

/// The plan of a YAML list of objects, less the Application that is added to them.
pub(super) fn planned(objects: &str) -> Plan {
    planned_for(&target(), objects)
}

fn planned_for(target: &Target, objects: &str) -> Plan {
    let objects = yaml(objects).as_array().unwrap().clone();
    let manifests = objects
        .iter()
        .chain([&yaml(APPLICATION)])
        .enumerate()
        .map(|(index, body)| Manifest {
            source: Source { file: "app.yaml".into(), line: Some(index + 1) },
            body: Body::new(body),
            from_crds_folder: false,
        })
        .collect();
    let mut served = Served::offline(KubeVersion::newest_tested());
    served.resources.push(application_resource());
    let mut plan = plan(manifests, &Schema::default(), &served, target);
    assert_eq!(plan.objects.pop().unwrap().body.value()["spec"]["assemblyPhase"], "Pending");
    plan
}

/// Each object's name, with the uids of its owners.
fn owners(plan: &Plan) -> Vec<String> {
    let describe = |object: &Object| {
        let body = object.body.value();
        let uids: Vec<_> = body.list("/metadata/ownerReferences").iter().map(|owner| owner.text("/uid")).collect();
        format!("{}: {}", object.key.name, uids.join(" "))
    };
    plan.objects.iter().map(describe).collect()
}

fn mixed_objects() -> String {
    format!(
        "[{{apiVersion: v1, kind: ConfigMap, metadata: {{name: listed, ownerReferences: [{{uid: theirs}}]}}}},
          {{apiVersion: v1, kind: Service, metadata: {{name: unlisted}}}},
          {{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: claim}}}},
          {{apiVersion: v1, kind: ConfigMap, metadata: {{name: elsewhere, namespace: monitoring}}}},
          {{apiVersion: v1, kind: Pod, metadata: {{name: tester, annotations: {{{}: test}}}}}},
          {{apiVersion: example.com/v1, kind: Zone, metadata: {{name: zone, namespace: shop}}}}, {ZONES}]",
        keys::VERIFICATION
    )
}

#[test]
fn the_application_owns_listed_kinds_in_its_own_namespace_but_no_claim() {
    let expected =
        ["listed: theirs app-uid", "unlisted: ", "claim: ", "elsewhere: ", "tester: ", "zone: ", "zones.example.com: "];
    assert_eq!(owners(&planned(&mixed_objects())), expected);
}

#[test]
fn in_a_test_it_owns_testers_and_the_namespace_owns_what_is_cluster_scoped() {
    let plan = planned_for(&Target { test: true, ..target() }, &mixed_objects());
    assert_eq!(owners(&plan)[4..], ["tester: app-uid", "zone: shop-uid", "zones.example.com: shop-uid"]);
    assert_eq!(plan.objects[4].stage, Stage::Tester);
    let existing = yaml("{metadata: {name: zone}}");
    let sent = wire::prepare(&plan.objects[5], Some(&existing), &target());
    assert_eq!(sent["metadata"]["ownerReferences"], Value::Null, "it must not take along what it did not make");
}

#[test]
fn the_name_label_is_added_unless_the_object_has_one() {
    let plan = planned(
        "[{apiVersion: v1, kind: Service, metadata: {name: a, labels: null}},
          {apiVersion: v1, kind: Service, metadata: {name: b, labels: {app.kubernetes.io/name: own}}}]",
    );
    let labels = plan.objects.iter().map(|object| object.body.value()["metadata"]["labels"][keys::NAME_LABEL].take());
    assert_eq!(Vec::from_iter(labels), ["demo", "own"]);
}

#[test]
fn the_last_of_two_definitions_wins() {
    let plan = planned(
        "[{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {n: one}},
          {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop}, data: {n: two}}]",
    );
    assert_eq!((plan.objects.len(), plan.superseded.len(), plan.objects[0].source.line), (1, 1, Some(2)));
}

#[test]
fn waves_put_each_object_after_what_it_needs() {
    let plan = planned(&format!(
        "[{{apiVersion: example.com/v1, kind: Zone, metadata: {{name: custom}}}},
          {{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {{name: webhook}}}},
          {{apiVersion: apps/v1, kind: StatefulSet, metadata: {{name: workload}}}},
          {{apiVersion: v1, kind: Secret, metadata: {{name: token}}, type: kubernetes.io/service-account-token}},
          {{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {{name: policy}}}},
          {{apiVersion: v1, kind: ServiceAccount, metadata: {{name: account}}}},
          {{apiVersion: v1, kind: Namespace, metadata: {{name: namespace}}}}, {ZONES}]"
    ));
    use Wave::*;
    let waves = [Custom, Registrations, Workloads, Workloads, Dependencies, Dependencies, Definitions, Definitions];
    assert_eq!(Vec::from_iter(plan.objects.iter().map(|object| object.wave)), waves);
}

fn hook(kind: &str, name: &str, events: &str, weight: &str) -> String {
    let annotations = format!("{{helm.sh/hook: '{events}', helm.sh/hook-weight: '{weight}'}}");
    format!("{{apiVersion: v1, kind: {kind}, metadata: {{{name}, annotations: {annotations}}}}}")
}

#[test]
fn hooks_run_by_weight_then_name_and_a_pod_after_its_account() {
    let objects = [
        hook("Pod", "name: last", "pre-install", "10"),
        hook("Pod", "name: b", "Pre-Install, pre-upgrade", ""),
        hook("ServiceAccount", "name: b", "pre-install", "heavy"),
        hook("Secret", "name: a", "pre-install", "0"),
        hook("Secret", "name: first", "pre-install", "-1"),
        hook("Secret", "name: never", "post-install", "-9"),
    ];
    let plan = planned(&format!("[{}]", objects.join(",")));
    let order = |when| {
        Vec::from_iter(hooks::at(when, &plan.objects).iter().map(|it| format!("{} {}", it.key.kind, it.key.name)))
    };
    assert_eq!(order(When::PreInstall), ["Secret first", "Secret a", "ServiceAccount b", "Pod b", "Pod last"]);
    assert_eq!(order(When::PreUpgrade), ["Pod b"]);
}

#[test]
fn a_generated_name_is_the_same_for_each_try_at_one_revision() {
    let objects = format!("[{0}, {0}]", hook("Pod", &format!("generateName: {}", "x".repeat(70)), "pre-install", ""));
    let names = |revision| {
        Vec::from_iter(
            planned_for(&Target { revision, ..target() }, &objects).objects.into_iter().map(|it| it.key.name),
        )
    };
    assert_eq!((names(1), names(1).len(), names(1)[0].len()), (names(1), 2, 63));
    assert_ne!(names(1), names(2));
}

#[test]
fn an_unknown_kind_is_allowed_only_after_a_hook_that_runs() {
    let zone = "{apiVersion: example.com/v1, kind: Zone, metadata: {name: a}}";
    let class = |kind, events| planned(&format!("[{zone}, {}]", hook(kind, "name: h", events, ""))).problems.class();
    assert_eq!(class("Pod", "pre-install"), None);
    assert_eq!(class("Pod", "post-install"), Some(Class::Incompatible));
    assert_eq!(class("Secret", "pre-install"), Some(Class::Incompatible));
}

#[test]
fn normalising_gives_what_kubectl_apply_would() {
    let plan = planned(
        "[{apiVersion: v1, kind: Secret, data: {a: b2xk, gone: null}, stringData: {a: new},
           metadata: {name: s, namespace: '', uid: x, resourceVersion: '1', creationTimestamp: null, labels: {tier: null}}}]",
    );
    let mut body = plan.objects[0].body.value();
    wire::normalise(&mut body, &plan.objects[0].key);
    let metadata = json!({"name": "s", "labels": {keys::NAME_LABEL: "demo"}});
    assert_eq!(body, json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": {"a": "bmV3"}}));
}
