//! Kubernetes objects as the stages pass them on: where each came from, what names it, and its body.

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The template that an object came from.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Source {
    /// The path as its vendor knows it, such as `manifest/app.yaml.template` or `shop/templates/web.yaml`.
    pub file: Arc<str>,
    /// The line on which the object starts, where the template's lines are the output's.
    pub line: Option<usize>,
}

/// An object's body, kept as JSON text: a tree takes ten times the memory, and an app may have 10,000 objects.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Body(Bytes);

impl Body {
    /// Packs a tree.
    pub fn new(value: &Value) -> Self {
        Self(value.to_string().into_bytes().into_boxed_slice().into())
    }

    /// Unpacks it. It is `null` only for a tree nested deeper than the YAML reader allows.
    pub fn value(&self) -> Value {
        serde_json::from_slice(&self.0).unwrap_or_default()
    }

    /// The JSON text.
    pub fn bytes(&self) -> Bytes {
        self.0.clone()
    }
}

/// One rendered document: a map with a `kind`, as its template wrote it.
#[derive(Clone, Debug)]
pub struct Manifest {
    /// Its template.
    pub source: Source,
    /// Its content.
    pub body: Body,
    /// Whether it comes from a chart's `crds/` folder, which is installed before any hook.
    pub from_crds_folder: bool,
}

/// What names an object in a cluster, whatever its API version.
#[derive(Clone, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
pub struct Key {
    /// The API group; empty for the core group.
    pub group: String,
    /// The kind.
    pub kind: String,
    /// The namespace; empty for a cluster-scoped object.
    pub namespace: String,
    /// The name.
    pub name: String,
}

impl Key {
    /// Whether it is of this group and kind.
    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.group == group && self.kind == kind
    }

    /// Whether it is a CustomResourceDefinition.
    pub fn is_crd(&self) -> bool {
        self.is("apiextensions.k8s.io", "CustomResourceDefinition")
    }

    /// Whether it is an Application.
    pub fn is_application(&self) -> bool {
        self.is("app.k8s.io", "Application")
    }

    /// Whether deleting it would delete data.
    pub fn holds_data(&self) -> bool {
        self.is_crd()
            || self.group.is_empty()
                && matches!(&*self.kind, "PersistentVolumeClaim" | "PersistentVolume" | "Namespace")
    }
}

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => write!(out, "{} {}", self.kind, self.name),
            namespace => write!(out, "{} {namespace}/{}", self.kind, self.name),
        }
    }
}

/// Splits `apps/v1` into its group and version. The core group is empty.
pub fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.rsplit_once('/').unwrap_or(("", api_version))
}

/// Reading untyped objects, where an absent field and one of the wrong type are alike.
pub trait Fields {
    /// The string at a JSON pointer, or an empty one.
    fn text(&self, pointer: &str) -> &str;
    /// The list at a JSON pointer, or an empty one.
    fn list(&self, pointer: &str) -> &[Value];
    /// One of `metadata.annotations`.
    fn annotation(&self, key: &str) -> Option<&str>;
    /// One of `metadata.labels`.
    fn label(&self, key: &str) -> Option<&str>;
    /// Sets the field at `path`, making the maps on the way. It does nothing if a non-map is in the way.
    fn set(&mut self, path: &[&str], value: impl Into<Value>);
    /// Removes the field at `path`, keeping the order of the others.
    fn remove(&mut self, path: &[&str]) -> Option<Value>;
}

impl Fields for Value {
    fn text(&self, pointer: &str) -> &str {
        self.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
    }

    fn list(&self, pointer: &str) -> &[Value] {
        self.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self["metadata"]["annotations"][key].as_str()
    }

    fn label(&self, key: &str) -> Option<&str> {
        self["metadata"]["labels"][key].as_str()
    }

    fn set(&mut self, path: &[&str], value: impl Into<Value>) {
        let mut place = self;
        for key in path {
            if !place.is_object() && !place.is_null() {
                return;
            }
            place = &mut place[*key];
        }
        *place = value.into();
    }

    fn remove(&mut self, path: &[&str]) -> Option<Value> {
        let (last, parents) = path.split_last()?;
        parents.iter().try_fold(self, |place, key| place.get_mut(*key))?.as_object_mut()?.shift_remove(*last)
    }
}

/// The JSON pointer to the pod template of a built-in kind that has one. A Pod is its own template.
pub fn pod_template_pointer(group: &str, kind: &str) -> Option<&'static str> {
    match (group, kind) {
        ("", "Pod") => Some(""),
        ("", "ReplicationController")
        | ("apps" | "extensions", "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet")
        | ("batch", "Job") => Some("/spec/template"),
        ("batch", "CronJob") => Some("/spec/jobTemplate/spec/template"),
        _ => None,
    }
}
