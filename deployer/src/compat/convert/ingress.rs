//! Ingresses. The two betas are alike; `v1` reshapes backends and requires each path's type.

use serde_json::Value;

use super::{Change, each, is_blank, rename, take};
use crate::object::Fields;
use crate::problem::Problem;

const UP_TO_CONTROLLER: &str = "ImplementationSpecific";
const CLASS_ANNOTATION: &str = "kubernetes.io/ingress.class";
/// The minor release that brought path types and `ingressClassName`.
const TYPED_PATHS: u64 = 18;

pub(super) fn up(object: &mut Value, change: &mut Change<'_>) -> Result<(), Problem> {
    rename(object, &["spec", "backend"], &["spec", "defaultBackend"]);
    if let Some(backend) = object.pointer_mut("/spec/defaultBackend") {
        backend_up(backend);
    }
    for path in each(object, "/spec/rules").flat_map(|rule| each(rule, "/http/paths")) {
        change.keep_default(path, &["pathType"], UP_TO_CONTROLLER);
        if let Some(backend) = path.get_mut("backend") {
            backend_up(backend);
        }
    }
    Ok(())
}

fn backend_up(backend: &mut Value) {
    rename(backend, &["serviceName"], &["service", "name"]);
    let by = if backend["servicePort"].is_string() { "name" } else { "number" };
    rename(backend, &["servicePort"], &["service", "port", by]);
}

pub(super) fn down(object: &mut Value, change: &mut Change<'_>) -> Result<(), Problem> {
    if let Some(backend) = object.pointer_mut("/spec/defaultBackend") {
        backend_down(backend, "spec.defaultBackend", change)?;
    }
    rename(object, &["spec", "defaultBackend"], &["spec", "backend"]);
    for (rule_index, rule) in each(object, "/spec/rules").enumerate() {
        for (path_index, path) in each(rule, "/http/paths").enumerate() {
            let field = format!("spec.rules[{rule_index}].http.paths[{path_index}]");
            if let Some(backend) = path.get_mut("backend") {
                backend_down(backend, &format!("{field}.backend"), change)?;
            }
            if !change.server.at_least(TYPED_PATHS) {
                remove_path_type(path, &field, change)?;
            }
        }
    }
    if !change.server.at_least(TYPED_PATHS)
        && let Some(class) = take(object, &["spec", "ingressClassName"])
        && object.annotation(CLASS_ANNOTATION).is_none()
    {
        object.set(&["metadata", "annotations", CLASS_ANNOTATION], class);
        change.note(format!("spec.ingressClassName is now the annotation {CLASS_ANNOTATION}"));
    }
    Ok(())
}

fn backend_down(backend: &mut Value, field: &str, change: &Change<'_>) -> Result<(), Problem> {
    if !backend["resource"].is_null() && !change.server.at_least(TYPED_PATHS) {
        let fix = "use a Service as the backend, or upgrade the cluster to Kubernetes 1.18 or later";
        return Err(change.refuse(format!("{field}.resource"), "a backend can only be a Service", fix));
    }
    rename(backend, &["service", "name"], &["serviceName"]);
    for by in ["name", "number"] {
        if let Some(port) = take(backend, &["service", "port", by]).filter(|port| !is_blank(port) && *port != 0) {
            backend.set(&["servicePort"], port);
        }
    }
    if is_blank(&backend["service"]["port"]) {
        backend.remove(&["service", "port"]);
    }
    if is_blank(&backend["service"]) {
        backend.remove(&["service"]);
    }
    Ok(())
}

/// Without a type, each controller matches a path in its own way. They agree only that no path matches everything.
fn remove_path_type(path: &mut Value, field: &str, change: &mut Change<'_>) -> Result<(), Problem> {
    match take(path, &["pathType"]) {
        None => {}
        Some(path_type) if path_type == UP_TO_CONTROLLER => {}
        Some(path_type) if path_type == "Prefix" && path["path"] == "/" => {
            path.remove(&["path"]);
            change.note("the prefix `/` is now a rule with no path, which also matches every request");
        }
        Some(_) => {
            let reason = "a path has no type, so the ingress controller may match other requests than were meant";
            let fix = "use `pathType: ImplementationSpecific`, or upgrade the cluster to Kubernetes 1.18 or later";
            return Err(change.refuse(format!("{field}.pathType"), reason, fix));
        }
    }
    Ok(())
}
