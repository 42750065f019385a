//! References to built-in kinds, which must name an API version or a group that the server serves.

use serde_json::Value;

use super::catalog::Versions;
use super::convert::each;
use super::served::Served;
use crate::object::{Fields, split_api_version};

/// Repoints the object's references, and says what changed.
pub(super) fn follow(object: &mut Value, served: &Served) -> Vec<String> {
    let mut notes = Vec::new();
    // Custom autoscalers name their workload in the same way as the built-in one.
    for field in ["scaleTargetRef", "targetRef"] {
        let reference = object.get_mut("spec").and_then(|spec| spec.get_mut(field));
        if let Some(to) = reference.and_then(|reference| repoint(reference, served)) {
            notes.push(format!("spec.{field} now names {to}"));
        }
    }
    if object["kind"] == "HorizontalPodAutoscaler" {
        for metric in each(object, "/spec/metrics") {
            // `autoscaling/v2beta1` has the described object under `target`.
            for pointer in ["/object/describedObject", "/object/target"] {
                if let Some(to) = metric.pointer_mut(pointer).and_then(|reference| repoint(reference, served)) {
                    notes.push(format!("a metric's object is now named in {to}"));
                }
            }
        }
    } else if object["kind"] == "Application" && object.text("/apiVersion").starts_with("app.k8s.io/") {
        notes.extend(each(object, "/spec/componentKinds").filter_map(|component| regroup(component, served)));
    }
    notes
}

fn repoint(reference: &mut Value, served: &Served) -> Option<&'static str> {
    let (from, kind) = (reference["apiVersion"].as_str()?, reference["kind"].as_str()?);
    if served.resource(from, kind).is_some() {
        return None;
    }
    let to = Versions::of(split_api_version(from).0, kind)?.best_served(kind, served)?;
    reference.set(&["apiVersion"], to);
    Some(to)
}

/// Follows a kind that has moved. A group that the kind was never in is the vendor's own, and stays.
fn regroup(component: &mut Value, served: &Served) -> Option<String> {
    let (from, kind) = (component["group"].as_str()?, component["kind"].as_str()?);
    if served.preferred(from, kind).is_some() {
        return None;
    }
    let to = split_api_version(Versions::of(from, kind)?.best_served(kind, served)?).0;
    let note = format!("spec.componentKinds now has {kind} in the group {to}");
    component.set(&["group"], to);
    Some(note)
}
