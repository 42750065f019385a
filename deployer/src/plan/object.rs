//! One planned object: what names it, and when it is installed.

use std::sync::Arc;

use serde_json::Value;

use super::hooks::Hook;
use super::{Availability, Target, Wave, ownership};
use crate::cluster::Place;
use crate::compat::{self, Resource};
use crate::object::{Body, Fields, Key, Source};
use crate::problem::{Class, Problem, Problems};

/// When an object is installed.
#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Stage {
    /// From a chart's `crds/` folder: before any hook.
    Crds,
    /// As a Helm hook.
    Hook(Hook),
    /// With the app.
    Main,
    /// Once the app is ready.
    Tester,
}

/// One object of the app.
#[derive(Clone, Debug)]
pub struct Object {
    /// What names it.
    pub key: Key,
    /// Its resource. For a kind that nothing is known of, the plural is empty and the scope a guess.
    pub resource: Arc<Resource>,
    /// Whether the server has that resource yet.
    pub availability: Availability,
    /// Its template.
    pub source: Source,
    /// Its content, before [`wire::prepare`].
    pub body: Body,
    /// When it is installed.
    pub stage: Stage,
    /// Its turn within the stage.
    pub wave: Wave,
}

impl Object {
    /// Its address.
    pub fn place(&self) -> Place<'_> {
        self.resource.at(&self.key.namespace, &self.key.name)
    }

    /// Names this object and its template in a problem.
    pub fn blame(&self, problem: Problem) -> Problem {
        problem.object(&self.key).source(&self.source)
    }

    /// The same for several.
    pub fn blame_all(&self, problems: impl Into<Problems>) -> Problems {
        problems.into().into_iter().map(|problem| self.blame(problem)).collect()
    }

    /// Its hook annotations, if it has them.
    pub fn hook(&self) -> Option<&Hook> {
        match &self.stage {
            Stage::Hook(hook) => Some(hook),
            _ => None,
        }
    }

    /// Whether it is a Pod or a Job, which a hook or a test waits for.
    pub fn runs_to_an_end(&self) -> bool {
        self.key.is("", "Pod") || self.key.is("batch", "Job")
    }

    /// The same object, now that the server has its kind.
    pub fn served_as(&self, resource: Resource) -> Self {
        let mut object = Self { availability: Availability::Served, ..self.clone() };
        if self.resource.namespaced && !resource.namespaced {
            let mut body = self.body.value();
            ownership::drop_owners(&mut body, |owner| owner["kind"] == "Application");
            object.body = Body::new(&body);
            object.key.namespace.clear();
        }
        Self { resource: Arc::new(resource), ..object }
    }
}

/// Without these an object has no address, so no server can be asked about it.
pub(super) fn check_identity(body: &Value) -> Result<(), Problem> {
    let wrong =
        |field: &str, message: &str, fix: &str| Err(Problem::new(Class::Manifest, message).field(field).fix(fix));
    for (field, pointer) in [("apiVersion", "/apiVersion"), ("kind", "/kind"), ("metadata.name", "/metadata/name")] {
        match body.pointer(pointer) {
            Some(Value::String(text)) if !text.is_empty() => {}
            None | Some(Value::Null | Value::String(_)) => {
                return wrong(
                    field,
                    "is missing",
                    "Add it. Only a Helm hook may have `generateName` in place of a name.",
                );
            }
            Some(_) => return wrong(field, "is not a string", "Put it in quotes."),
        }
    }
    let name = body.text("/metadata/name");
    if matches!(name, "." | "..") || name.contains(['/', '%']) {
        return wrong("metadata.name", "may not be `.` or `..`, or contain `/` or `%`", "Choose another name.");
    }
    if !matches!(body["metadata"]["namespace"], Value::Null | Value::String(_)) {
        return wrong("metadata.namespace", "is not a string", "Put it in quotes.");
    }
    for map in ["labels", "annotations"] {
        if !matches!(body["metadata"][map], Value::Null | Value::Object(_)) {
            return wrong(&format!("metadata.{map}"), "is not a map", "Write it as `key: value` lines.");
        }
    }
    Ok(())
}

pub(super) fn key(body: &Value, resource: &Resource, target: &Target) -> Key {
    let namespace = match body.text("/metadata/namespace") {
        _ if !resource.namespaced => "",
        "" => &target.namespace,
        namespace => namespace,
    };
    Key {
        group: compat::canonical_group(&resource.group, &resource.kind).to_owned(),
        kind: resource.kind.clone(),
        namespace: namespace.to_owned(),
        name: body.text("/metadata/name").to_owned(),
    }
}
