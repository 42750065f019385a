//! From rendered documents to the objects of one install: fitted to the server, labelled, owned and ordered.
//! All of it is pure functions over data.

mod application;
mod crds;
pub mod hooks;
pub mod keys;
mod kinds;
mod object;
mod order;
mod overview;
mod ownership;
pub mod update;
pub mod webhooks;
pub mod wire;

#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use serde_json::Value;

pub use self::application::{application_resource, placeholder};
pub use self::crds::Crds;
use self::hooks::Hook;
pub use self::kinds::Availability;
use self::kinds::Kinds;
pub use self::object::{Object, Stage};
use self::object::{check_identity, key};
pub use self::order::Wave;
use self::overview::Overview;
pub use self::ownership::is_namespace_owner;
use self::webhooks::Webhook;
use crate::compat::{self, Served};
use crate::object::{Body, Fields, Manifest};
use crate::package::Schema;
use crate::problem::{Problem, Problems};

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
