//! Works out what was meant by an unknown field. Most are indented wrongly or misspelt.

use std::collections::{HashSet, VecDeque};

use serde_json::Value;

use super::path::Path;
use super::probe::{Record, Shape};
use super::types::Types;
use crate::problem::nearest;

/// A record in an object, and those around it.
pub(super) struct Scope<'a> {
    pub record: Record,
    pub path: &'a Path<'a>,
    pub outer: Option<&'a Scope<'a>>,
}

/// Fields that nobody meant, though they or their fields share names with ones that are often misplaced.
const UNLIKELY: &[(&str, &str)] = &[
    ("ObjectMeta", "managedFields"),
    ("ObjectMeta", "ownerReferences"),
    ("PodSpec", "ephemeralContainers"),
    ("PodSpec", "resources"),
    ("Volume", "ephemeral"),
];

/// What to do about the field `name`, which the innermost record of `scope` does not have.
pub(super) fn advice(types: &Types, scope: &Scope<'_>, name: &str, value: &Value) -> String {
    let home = home(types, scope, name, value);
    let spelling = nearest(name, types.fields(scope.record).map(|(field, _)| field));
    match (home, spelling) {
        (_, Some(spelling)) => format!("rename it to `{spelling}`"),
        (Some(home), None) => format!("move it to `{home}`"),
        (None, None) if is_of_pod_spec(name) => {
            "only a pod's spec has it: move it to `spec.template.spec` of the workload that runs the pods".to_owned()
        }
        (None, None) => "remove it".to_owned(),
    }
}

/// The closest place in the same object that has a field of this name and type. Going outwards wins a tie.
fn home(types: &Types, scope: &Scope<'_>, name: &str, value: &Value) -> Option<String> {
    let outwards = std::iter::successors(Some(scope), |scope| scope.outer).enumerate();
    let homes = outwards.filter_map(|(up, scope)| {
        let (down, path) = search_inwards(types, scope, up, name, value)?;
        Some(((up + down, down), path))
    });
    homes.min_by_key(|(distance, _)| *distance).map(|(_, path)| path)
}

fn search_inwards(types: &Types, from: &Scope<'_>, up: usize, name: &str, value: &Value) -> Option<(usize, String)> {
    let mut seen = HashSet::new();
    let mut pending = VecDeque::from([(0, from.record, from.path.to_string())]);
    while let Some((down, record, path)) = pending.pop_front() {
        // Far away, a common name such as `type` is a coincidence, unless it is in one of an object's main parts.
        let is_main = record.name.ends_with("Spec") || matches!(record.name, "Container" | "SecurityContext");
        let is_plausible = is_main || up + down <= 2;
        for (field, shape) in types.fields(record).filter(|(field, _)| !UNLIKELY.contains(&(record.name, field))) {
            let place = || if path.is_empty() { field.to_owned() } else { format!("{path}.{field}") };
            if field == name && is_plausible && shape.admits(value) {
                return Some((down, place()));
            }
            if let Some(inner) = shape.record().filter(|inner| seen.insert(*inner)) {
                let items = if matches!(shape, Shape::Record(_)) { "" } else { "[]" };
                pending.push_back((down + 1, inner, place() + items));
            }
        }
    }
    None
}

fn is_of_pod_spec(name: &str) -> bool {
    let spec = Types::of("v1", "Pod").and_then(|pod| {
        let (_, spec) = pod.fields(pod.root.record()?).find(|(field, _)| *field == "spec")?;
        spec.record()
    });
    spec.is_some_and(|spec| spec.fields.contains(&name))
}
