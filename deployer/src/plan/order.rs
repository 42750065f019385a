//! The order in which objects are applied. The objects of one wave go at once.

use serde_json::Value;

use crate::compat;
use crate::object::{Fields, Key, pod_template_pointer};

/// A group of objects that do not depend on each other.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Wave {
    /// CRDs and Namespaces.
    Definitions,
    /// What pods depend on.
    Dependencies,
    /// What makes pods, and what refers to it.
    Workloads,
    /// What puts the app's pods in the API server's path. Any earlier, it could block those same pods.
    Registrations,
    /// Custom resources, whose webhooks are now in place.
    Custom,
}

impl Wave {
    /// The wave of an object.
    pub fn of(key: &Key, body: &Value) -> Self {
        match (key.group.as_str(), key.kind.as_str()) {
            ("apiextensions.k8s.io", _) | ("", "Namespace") => Self::Definitions,
            ("app.k8s.io", "Application") => Self::Dependencies,
            ("admissionregistration.k8s.io" | "apiregistration.k8s.io", _) => Self::Registrations,
            (group, kind) if group.contains('.') && !compat::is_built_in(group, kind) => Self::Custom,
            ("autoscaling", _) | ("networking.k8s.io", "Ingress") => Self::Workloads,
            // The token controller deletes such a Secret if its account is not there yet.
            ("", "Secret") if body.text("/type") == "kubernetes.io/service-account-token" => Self::Workloads,
            (group, kind) if pod_template_pointer(group, kind).is_some() => Self::Workloads,
            _ => Self::Dependencies,
        }
    }
}
