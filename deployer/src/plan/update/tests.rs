//! The live object and the template in, the write out.

use serde_json::{Map, Value, json};

use super::replicas::{self, Autoscaled};
use super::{is_current, patch, takeover};
use crate::object::Fields;
use crate::plan::keys;
use crate::plan::tests::{planned, yaml};

const US: &str = "deployer/shop/demo";

fn patched(live: &Value, wanted: &Value) -> Value {
    let mut result = patch::applied(live, &patch::between(live, wanted, US));
    result.remove(&["metadata"]);
    result
}

/// An object that we sent as `sent`, with what the server and others have since made of it.
fn live(sent: &str, changes: &str) -> Value {
    patch::applied(&patch::recorded(&yaml(sent)), &yaml(changes))
}

#[test]
fn defaults_leave_an_object_current_and_changes_do_not() {
    let wanted = yaml("{metadata: {name: a}, spec: {ports: [{port: 80}], names: []}}");
    assert!(is_current(&wanted, &yaml("{metadata: {name: a, uid: u}, spec: {ports: [{port: 80, protocol: TCP}]}}")));
    assert!(!is_current(&wanted, &yaml("{metadata: {name: a}, spec: {ports: [{port: 81}]}}")));
    assert!(!is_current(&wanted, &yaml("{metadata: {name: a}, spec: {ports: [{port: 80}, {port: 81}]}}")));
}

#[test]
fn a_list_is_replaced_only_if_the_template_changed_it_or_it_lost_something() {
    let sent = "{secrets: [{name: a}, {name: b}]}";
    let grown = live(sent, "{secrets: [{name: a}, {name: theirs}, {name: b}]}");
    assert_eq!(patched(&grown, &yaml(sent))["secrets"], grown["secrets"]);
    assert_eq!(patched(&grown, &yaml("{secrets: [{name: a}]}")), yaml("{secrets: [{name: a}]}"));
    assert_eq!(patched(&live(sent, "{secrets: [{name: b}]}"), &yaml(sent)), yaml(sent));
}

#[test]
fn a_changed_service_keeps_its_node_ports() {
    let sent = "{kind: Service, spec: {type: NodePort, ports: [{port: 80}]}}";
    let service = live(sent, "{spec: {ports: [{port: 80, nodePort: 30080}]}}");
    let ports = &patched(&service, &yaml(&sent.replace("{port: 80}", "{port: 80}, {port: 81}")))["spec"]["ports"];
    assert_eq!(*ports, yaml("[{port: 80, nodePort: 30080}, {port: 81}]"));
}

#[test]
fn what_kubectl_sent_counts_as_ours_but_the_phase_does_not() {
    let sent = json!({"stringData": {"old": "x"}, "spec": {"assemblyPhase": "Pending"}}).to_string();
    let mut live = yaml("{data: {old: eA==, theirs: eA==}, spec: {assemblyPhase: Pending}}");
    live.set(&["metadata", "annotations", keys::LAST_APPLIED], sent);
    let result = patched(&live, &yaml("{data: {new: eQ==}, spec: {}}"));
    assert_eq!(result, yaml("{data: {theirs: eA==, new: eQ==}, spec: {assemblyPhase: Pending}}"));
}

#[test]
fn the_record_of_fields_holds_no_value() {
    let recorded = patch::recorded(&yaml("{data: {key: hunter-two}, args: [hunter-two]}"));
    assert!(!recorded.annotation(keys::FIELDS).unwrap().contains("hunter"));
}

fn random_tree(random: &mut fastrand::Rng, depth: u32) -> Value {
    let keys: Vec<&str> = ["a", "b", "c", "d"].into_iter().filter(|_| random.bool()).collect();
    let fields = keys.into_iter().map(|key| {
        let value = match random.u8(..if depth == 0 { 2 } else { 5 }) {
            0 => random.u8(..3).into(),
            1 => random.choice(["", "x"]).into(),
            2 => (0..random.u8(..3)).map(|_| random_tree(random, depth - 1)).collect(),
            _ => random_tree(random, depth - 1),
        };
        (key.to_owned(), value)
    });
    fields.collect::<Map<_, _>>().into()
}

/// Adds a foreign field to each map of `tree` that `guide` has too.
fn with_foreign_fields(tree: &Value, guide: &Value) -> Value {
    let (Value::Object(fields), Value::Object(_)) = (tree, guide) else { return tree.clone() };
    let fields = fields.iter().map(|(key, value)| (key.clone(), with_foreign_fields(value, &guide[key])));
    fields.chain([("foreign".to_owned(), true.into())]).collect()
}

#[test]
fn a_patch_gives_the_wanted_object_and_keeps_foreign_fields() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..2000 {
        let (earlier, wanted) = (random_tree(&mut random, 3), random_tree(&mut random, 3));
        let mut live = patch::recorded(&json!({"spec": earlier}));
        live["spec"] = with_foreign_fields(&earlier, &earlier);
        let object = json!({"spec": wanted});
        let after = patch::applied(&live, &patch::between(&live, &object, US));
        assert_eq!(after["spec"], with_foreign_fields(&wanted, &earlier), "from {earlier} to {wanted}");
        assert_eq!(patch::between(&after, &object, US), json!({}), "a second patch to {wanted}");
    }
}

#[test]
fn takeover_joins_kubectls_fields_to_ours_and_leaves_the_others() {
    let entry = |manager: &str, operation: &str, field: &str| json!({"manager": manager, "operation": operation, "apiVersion": "v1", "fieldsV1": {"f:data": {field: {}}}});
    let (ours, edit) = (entry(US, "Apply", "f:a"), entry("kubectl-edit", "Update", "f:b"));
    let live = |entries: &[&Value]| json!({"metadata": {"resourceVersion": "5", "managedFields": entries}});
    assert_eq!(takeover::patch(&live(&[&ours, &edit]), &json!({}), US), None);

    let kubectl = entry("kubectl-client-side-apply", "Update", "f:c");
    let mut joined = ours.clone();
    joined["fieldsV1"]["f:data"]["f:c"] = json!({});
    assert_eq!(takeover::patch(&live(&[&kubectl, &ours, &edit]), &json!({}), US), Some(live(&[&edit, &joined])));
}

/// The count that is sent for a Deployment that runs 5 after the template asked for 2.
fn count_sent(asked: Option<u64>, scaler: Option<&str>, autoscaled: bool) -> Option<u64> {
    let target = if autoscaled { "web" } else { "other" };
    let plan = planned(&format!(
        "[{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: web}}}},
          {{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {{name: a}},
            spec: {{scaleTargetRef: {{kind: Deployment, name: {target}}}}}}}]"
    ));
    let scalers = scaler
        .map(|manager| json!({"manager": manager, "subresource": "scale", "fieldsV1": {"f:spec": {"f:replicas": {}}}}));
    let metadata = json!({"annotations": {keys::REPLICAS: "2"}, "managedFields": Vec::from_iter(scalers)});
    let (live, mut wanted) =
        (json!({"metadata": metadata, "spec": {"replicas": 5}}), json!({"spec": {"replicas": asked}}));
    Autoscaled::of(&plan.objects).leave_count(&plan.objects[0].key, &mut wanted, &live);
    replicas::omit_if_held(&mut wanted, &live);
    wanted["spec"]["replicas"].as_u64()
}

#[test]
fn a_count_is_left_to_whoever_scales_it() {
    assert_eq!(count_sent(Some(2), None, false), Some(5), "the template has not changed");
    assert_eq!(count_sent(Some(3), None, false), Some(3), "the template has changed");
    assert_eq!(count_sent(Some(2), Some("kubectl"), false), None, "scaled by hand");
    assert_eq!(count_sent(Some(3), Some("kubectl"), false), Some(3), "a parameter wins over a hand");
    assert_eq!(count_sent(Some(3), Some("kube-controller-manager"), false), None, "but not over a controller");
    assert_eq!(count_sent(None, None, true), Some(5), "the app's autoscaler has not acted yet");
}
