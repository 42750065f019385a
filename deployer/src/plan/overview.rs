//! A first pass over the documents, since an object's plan can depend on one that comes after it.

use serde_json::Value;

use super::hooks::{self, Hook};
use super::{Stage, Target, kinds};
use crate::object::{Fields, Manifest, Source, split_api_version};

/// What must be known of the whole app before any one object can be planned.
pub(super) struct Overview {
    pub applications: Vec<(Source, Value)>,
    pub crds: Vec<kinds::Definition>,
    /// The first hook that runs code, which may define kinds of its own.
    first_running_hook: Option<(hooks::When, i64)>,
    is_upgrade: bool,
}

impl Overview {
    pub fn of(manifests: &[Manifest], target: &Target) -> Self {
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

    pub fn may_use_a_late_kind(&self, stage: &Stage) -> bool {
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
