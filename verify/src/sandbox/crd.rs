//! The Application resource type, which Marketplace installs in a cluster before any app.
//!
//! It has the fields of `app.k8s.io/v1beta1` and no others, so that the sandbox refuses what a customer's cluster would.

use serde_json::{Map, Value, json};

/// The CustomResourceDefinition of Application, for Kubernetes 1.`minor`.
pub fn application_crd(minor: u64) -> Value {
    let schema = json!({"openAPIV3Schema": object("apiVersion kind", [
        ("metadata", json!({"type": "object"})),
        ("spec", spec()),
        ("status", status()),
    ])});
    let subresources = json!({"status": {}});
    let columns = |path_key: &str| {
        [
            ("Type", "string", ".spec.descriptor.type"),
            ("Version", "string", ".spec.descriptor.version"),
            ("Phase", "string", ".spec.assemblyPhase"),
            ("Age", "date", ".metadata.creationTimestamp"),
        ]
        .map(|(name, kind, path)| json!({"name": name, "type": kind, path_key: path}))
    };
    let names = json!({"kind": "Application", "plural": "applications", "shortNames": ["app"], "categories": ["all"]});
    let (api_version, spec) = if minor < 16 {
        let spec = json!({
            "group": "app.k8s.io", "names": names, "scope": "Namespaced", "version": "v1beta1",
            "validation": schema, "preserveUnknownFields": false,
            "subresources": subresources, "additionalPrinterColumns": columns("JSONPath"),
        });
        ("apiextensions.k8s.io/v1beta1", spec)
    } else {
        let version = json!({
            "name": "v1beta1", "served": true, "storage": true, "schema": schema,
            "subresources": subresources, "additionalPrinterColumns": columns("jsonPath"),
        });
        let spec = json!({"group": "app.k8s.io", "names": names, "scope": "Namespaced", "versions": [version]});
        ("apiextensions.k8s.io/v1", spec)
    };
    json!({
        "apiVersion": api_version,
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": "applications.app.k8s.io",
            // A group under k8s.io is refused without this.
            "annotations": {"api-approved.kubernetes.io": "unapproved, for test clusters"},
        },
        "spec": spec,
    })
}

fn spec() -> Value {
    let contacts = list(object("name email url", []));
    let descriptor = object(
        "type version description notes",
        [
            ("icons", list(requiring(&["src"], object("src size type", [])))),
            ("keywords", list(text())),
            ("links", list(object("description url", []))),
            ("maintainers", contacts.clone()),
            ("owners", contacts),
        ],
    );
    let expression = requiring(&["key", "operator"], object("key operator", [("values", list(text()))]));
    let labels = json!({"type": "object", "additionalProperties": text()});
    object(
        "assemblyPhase",
        [
            ("addOwnerRef", json!({"type": "boolean"})),
            ("componentKinds", list(requiring(&["group", "kind"], object("group kind", [])))),
            ("descriptor", descriptor),
            ("info", list(object("name type value", [("valueFrom", info_source())]))),
            ("selector", object("", [("matchLabels", labels), ("matchExpressions", list(expression))])),
        ],
    )
}

fn info_source() -> Value {
    let reference = |more: &str| format!("apiVersion kind namespace name uid resourceVersion fieldPath {more}");
    let port = json!({"type": "integer", "format": "int32"});
    object(
        "type",
        [
            ("configMapKeyRef", object(&reference("key"), [])),
            ("secretKeyRef", object(&reference("key"), [])),
            ("ingressRef", object(&reference("protocol host path"), [])),
            ("serviceRef", object(&reference("protocol path"), [("port", port)])),
        ],
    )
}

fn status() -> Value {
    let time = json!({"type": "string", "format": "date-time"});
    let condition =
        object("type status reason message", [("lastTransitionTime", time.clone()), ("lastUpdateTime", time)]);
    object(
        "componentsReady",
        [
            ("components", list(object("group kind name link status", []))),
            ("conditions", list(requiring(&["type", "status"], condition))),
            ("observedGeneration", json!({"type": "integer", "format": "int64"})),
        ],
    )
}

/// An object with the string fields that `strings` lists, and `others`.
fn object<const N: usize>(strings: &str, others: [(&str, Value); N]) -> Value {
    let fields = strings.split_whitespace().map(|name| (name, text())).chain(others);
    json!({"type": "object", "properties": fields.map(|(name, schema)| (name.to_owned(), schema)).collect::<Map<_, _>>()})
}

fn requiring(fields: &[&str], mut object: Value) -> Value {
    object["required"] = json!(fields);
    object
}

fn list(items: Value) -> Value {
    json!({"type": "array", "items": items})
}

fn text() -> Value {
    json!({"type": "string"})
}
