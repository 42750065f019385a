//! Helm's hook annotations.

use serde_json::Value;

use super::{Object, Target, wire};
use crate::object::Fields;
use crate::problem::{Class, Problem};

pub(super) const HOOK: &str = "helm.sh/hook";

/// The moment at which a hook runs. Within one run, an earlier one sorts first.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum When {
    /// Before the app's objects, in a first install.
    PreInstall,
    /// Before them, in a later run.
    PreUpgrade,
    /// After them, in a first install.
    PostInstall,
    /// After them, in a later run.
    PostUpgrade,
    /// Before `uninstall` deletes them.
    PreDelete,
    /// After it has.
    PostDelete,
    /// Around a rollback, which the deployer never does.
    Rollback,
}

impl When {
    /// The moment before the app's objects.
    pub fn before(is_upgrade: bool) -> Self {
        if is_upgrade { Self::PreUpgrade } else { Self::PreInstall }
    }

    /// The moment after them.
    pub fn after(is_upgrade: bool) -> Self {
        if is_upgrade { Self::PostUpgrade } else { Self::PostInstall }
    }
}

/// What an object's hook annotations say.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Hook {
    /// When it runs.
    pub events: Vec<When>,
    /// Lighter hooks run first.
    pub weight: i64,
    /// Whether it is deleted once all hooks of its moment have succeeded.
    pub delete_on_success: bool,
    /// Whether it is deleted if it fails.
    pub delete_on_failure: bool,
}

impl Hook {
    /// Reads the annotations. `None` means that the object is no hook.
    pub fn of(body: &Value) -> Result<Option<Self>, Problem> {
        let Some(events) = body.annotation(HOOK).filter(|events| !events.trim().is_empty()) else { return Ok(None) };
        let words = |text: &str| text.split(',').map(|word| word.trim().to_lowercase()).collect::<Vec<_>>();
        let events = words(events).into_iter().filter(|word| !word.is_empty() && !word.starts_with("test"));
        let events = events.map(|word| match word.as_str() {
            "pre-install" | "crd-install" => Ok(When::PreInstall),
            "pre-upgrade" => Ok(When::PreUpgrade),
            "post-install" => Ok(When::PostInstall),
            "post-upgrade" => Ok(When::PostUpgrade),
            "pre-delete" => Ok(When::PreDelete),
            "post-delete" => Ok(When::PostDelete),
            "pre-rollback" | "post-rollback" => Ok(When::Rollback),
            _ => Err(Problem::new(Class::Manifest, format!("`{word}` is not a hook"))
                .field(format!("metadata.annotations[{HOOK}]"))
                .fix("Use `pre-` or `post-` with `install`, `upgrade`, `delete` or `rollback`, or use `test`.")),
        });
        let policies = words(body.annotation("helm.sh/hook-delete-policy").unwrap_or_default());
        Ok(Some(Self {
            events: events.collect::<Result<_, _>>()?,
            weight: body.annotation("helm.sh/hook-weight").and_then(|weight| weight.parse().ok()).unwrap_or(0),
            delete_on_success: policies.iter().any(|policy| policy == "hook-succeeded"),
            delete_on_failure: policies.iter().any(|policy| policy == "hook-failed"),
        }))
    }

    /// The first moment at which it runs in this install or upgrade, and its weight.
    pub fn first_turn(&self, is_upgrade: bool) -> Option<(When, i64)> {
        let when =
            [When::before(is_upgrade), When::after(is_upgrade)].into_iter().find(|when| self.events.contains(when));
        Some((when?, self.weight))
    }
}

/// The hooks of one moment, in Helm's order: by weight, then by name. Among equals, what pods need goes first.
pub fn at(when: When, objects: &[Object]) -> Vec<&Object> {
    let mut hooks: Vec<&Object> =
        objects.iter().filter(|object| object.hook().is_some_and(|hook| hook.events.contains(&when))).collect();
    hooks.sort_by_key(|object| {
        (object.hook().map(|hook| hook.weight), &object.key.name, object.wave, object.key.kind.ends_with("Binding"))
    });
    hooks
}

/// Names a hook that has only `generateName`. The suffix is the same for each try at one revision, so that a run
/// which follows an interrupted one finds the object and does not make a second.
pub(super) fn name(body: &mut Value, target: &Target, position: usize) {
    let prefix = body.text("/metadata/generateName");
    if body.text("/metadata/name").is_empty() && !prefix.is_empty() {
        let seed = format!("{}/{}/{position}", target.application_uid.as_deref().unwrap_or_default(), target.revision);
        let name: String = prefix.chars().take(58).chain(wire::digest(seed.as_bytes()).chars().take(5)).collect();
        body.set(&["metadata", "name"], name);
    }
}
