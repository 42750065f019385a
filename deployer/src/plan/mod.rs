//! From rendered documents to the objects of one install: fitted to the server, labelled, owned and ordered.
//! All of it is pure functions over data.

mod application;
pub mod hooks;
pub mod keys;
mod kinds;
mod order;
mod ownership;
pub mod update;
pub mod webhooks;
pub mod wire;

#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

pub use self::application::{application_resource, placeholder};
use self::hooks::Hook;
pub use self::kinds::Availability;
use self::kinds::Kinds;
pub use self::order::Wave;
pub use self::ownership::is_namespace_owner;
use self::webhooks::Webhook;
use crate::cluster::Place;
use crate::compat::{self, Resource, Served};
use crate::object::{Body, Fields, Key, Manifest, Source, split_api_version};
use crate::package::Schema;
use crate::problem::{Class, Problem, Problems};

/// The install that a plan is for.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// The Application's name.
    pub name: String,
    /// Its namespace.
    pub namespace: String,
    /// Its uid. Without one, it owns nothing.
    pub application_uid: Option<String>,
    /// The namespace's uid. In test mode the namespace owns what is cluster-scoped.
    pub namespace_uid: Option<String>,
    /// Whether testers are set apart.
    pub test: bool,
    /// Which of Helm's hooks run.
    pub is_upgrade: bool,
    /// The count of this run among those that succeeded, from 1.
    pub revision: u64,
    /// How far the server's facts are known.
    pub server: Server,
}

/// What is known of the server.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub enum Server {
    /// Nothing: API versions stay as written.
    #[default]
    Unknown,
    /// Its version, and so its built-in kinds.
    Version,
    /// All that it serves.
    Live,
}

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

/// An object that is sent in another API version than its template wrote.
#[derive(Clone, Debug, Serialize)]
pub struct Converted {
    /// The object.
    pub object: String,
    /// The version as written.
    pub from: String,
    /// The version as sent.
    pub to: String,
    /// What else had to change.
    pub notes: Vec<String>,
}

impl std::fmt::Display for Converted {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.from == self.to {
            true => write!(out, "adjusted {}", self.object)?,
            false => write!(out, "converted {} from {} to {}", self.object, self.from, self.to)?,
        }
        self.notes.iter().try_for_each(|note| write!(out, "; {note}"))
    }
}

/// All that one install consists of.
#[derive(Debug, Default)]
pub struct Plan {
    /// The objects, in the order of their templates. Only hooks for different events can share a key.
    pub objects: Vec<Object>,
    /// Objects that a later definition replaces.
    pub superseded: Vec<Object>,
    /// The API conversions.
    pub converted: Vec<Converted>,
    /// The admission webhooks that the app registers.
    pub webhooks: Vec<Webhook>,
    /// What is wrong. The objects concerned are left out, so that preflight can still check the rest.
    pub problems: Problems,
}

impl Plan {
    /// The app's own definition of a custom kind.
    pub fn crd_of(&self, key: &Key) -> Option<Value> {
        let suffix = format!(".{}", key.group);
        let crds = self.objects.iter().filter(|object| object.key.is_crd() && object.key.name.ends_with(&suffix));
        crds.map(|crd| crd.body.value()).find(|crd| crd.text("/spec/names/kind") == key.kind)
    }
}

/// Makes the plan. It always gives one; [`Plan::problems`] says whether it can be carried out.
pub fn plan(manifests: Vec<Manifest>, schema: &Schema, served: &Served, target: &Target) -> Plan {
    let mut problems = Problems::default();
    let overview = Overview::of(&manifests, target);
    let component_kinds = application::check(&overview.applications, schema, target, &mut problems);
    build(manifests, &overview, &component_kinds, problems, served, target)
}

/// The plan for hooks that an earlier plan labelled and owned, fitted to what the server serves today.
pub fn plan_hooks(manifests: Vec<Manifest>, served: &Served, target: &Target) -> Plan {
    let overview = Overview::of(&manifests, target);
    build(manifests, &overview, &HashSet::new(), Problems::default(), served, target)
}

fn build(
    manifests: Vec<Manifest>,
    overview: &Overview,
    component_kinds: &HashSet<String>,
    problems: Problems,
    served: &Served,
    target: &Target,
) -> Plan {
    let mut plan = Plan { problems, ..Plan::default() };
    let mut kinds = Kinds::new(served, &overview.crds, target.server);
    let mut positions = HashMap::new();

    for (position, manifest) in manifests.into_iter().enumerate() {
        let mut body = manifest.body.value();
        let stage = stage(&manifest, &body, target, &mut plan.problems);
        if let Stage::Hook(_) = stage {
            hooks::name(&mut body, target, position);
        }
        let written = format!("{} {}", body.text("/kind"), body.text("/metadata/name"));
        let mut blame = |problem: Problem| plan.problems.push(problem.object(written.trim()).source(&manifest.source));
        let late = overview.may_use_a_late_kind(&stage);
        let fitted = check_identity(&body).and_then(|()| kinds.fit(&mut body, late));
        let Ok((resource, availability, conversion)) = fitted.map_err(&mut blame) else { continue };

        let key = key(&body, &resource, target);
        ownership::claim(&mut body, &key, stage == Stage::Tester, component_kinds, target);
        if let Some(compat::Conversion { from, to, notes }) = conversion {
            plan.converted.push(Converted { object: key.to_string(), from, to, notes });
        }
        plan.webhooks.extend(webhooks::registered_by(&key, &body));
        let wave = Wave::of(&key, &body);
        let events = if let Stage::Hook(hook) = &stage { hook.events.clone() } else { Vec::new() };
        let object =
            Object { key, resource, availability, source: manifest.source, body: Body::new(&body), stage, wave };
        let index = *positions.entry((object.key.clone(), events)).or_insert(plan.objects.len());
        match plan.objects.get_mut(index) {
            Some(earlier) => plan.superseded.push(std::mem::replace(earlier, object)),
            None => plan.objects.push(object),
        }
    }
    plan
}

/// What must be known of the whole app before any one object can be planned.
struct Overview {
    applications: Vec<(Source, Value)>,
    crds: Vec<kinds::Definition>,
    /// The first hook that runs code, which may define kinds of its own.
    first_running_hook: Option<(hooks::When, i64)>,
    is_upgrade: bool,
}

impl Overview {
    fn of(manifests: &[Manifest], target: &Target) -> Self {
        let mut overview = Self {
            applications: Vec::new(),
            crds: Vec::new(),
            first_running_hook: None,
            is_upgrade: target.is_upgrade,
        };
        for manifest in manifests {
            let body = manifest.body.value();
            match (split_api_version(body.text("/apiVersion")).0, body.text("/kind")) {
                ("app.k8s.io", "Application") => overview.applications.push((manifest.source.clone(), body)),
                ("apiextensions.k8s.io", "CustomResourceDefinition") => {
                    overview.crds.push(kinds::Definition::of(&body))
                }
                ("", "Pod") | ("batch", "Job") => {
                    let turn = Hook::of(&body).ok().flatten().and_then(|hook| hook.first_turn(target.is_upgrade));
                    overview.first_running_hook = overview.first_running_hook.into_iter().chain(turn).min();
                }
                _ => {}
            }
        }
        overview
    }

    fn may_use_a_late_kind(&self, stage: &Stage) -> bool {
        let before = hooks::When::before(self.is_upgrade);
        match stage {
            Stage::Crds => false,
            Stage::Main => self.first_running_hook.is_some_and(|(when, _)| when == before),
            Stage::Hook(hook) => hook
                .first_turn(self.is_upgrade)
                .is_none_or(|turn| turn.0 != before || self.first_running_hook.is_some_and(|first| first <= turn)),
            Stage::Tester => true,
        }
    }
}

fn stage(manifest: &Manifest, body: &Value, target: &Target, problems: &mut Problems) -> Stage {
    if target.test && body.annotation(keys::VERIFICATION) == Some("test") {
        return Stage::Tester;
    }
    if manifest.from_crds_folder {
        return Stage::Crds;
    }
    // Helm 2 had this hook for what `crds/` is now.
    if body.annotation(hooks::HOOK) == Some("crd-install") {
        return Stage::Crds;
    }
    let hook = problems.keep(Hook::of(body).map_err(|problem| problem.source(&manifest.source)));
    hook.flatten().map_or(Stage::Main, Stage::Hook)
}

/// Without these an object has no address, so no server can be asked about it.
fn check_identity(body: &Value) -> Result<(), Problem> {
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

fn key(body: &Value, resource: &Resource, target: &Target) -> Key {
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
