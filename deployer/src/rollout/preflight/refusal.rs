//! What a refused dry run means for the install: a fault to explain, or only that it came too early.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::general_purpose::{GeneralPurpose, PAD};
use serde_json::Value;

use super::Verdict;
use crate::cluster::{Cause, Failure, Place, Request};
use crate::compat;
use crate::object::{Fields, Key, pod_template_pointer};
use crate::plan::hooks::When;
use crate::plan::{Object, Stage, update, wire};
use crate::problem::{Class, Problem, Problems, Result};
use crate::rights::RBAC;
use crate::rollout::{Action, Rollout};

/// The fields of a pod's spec that admission looks up, with the group and kind that each names.
pub(super) const POD_REFERENCES: [(&str, &str, &str); 4] = [
    ("serviceAccountName", "", "ServiceAccount"),
    ("serviceAccount", "", "ServiceAccount"),
    ("priorityClassName", "scheduling.k8s.io", "PriorityClass"),
    ("runtimeClassName", "node.k8s.io", "RuntimeClass"),
];

impl Rollout<'_> {
    /// The problems behind a refusal, or the verdict to send `writes` anyway when their turn comes.
    pub(super) async fn refused(
        &self,
        object: &Object,
        failure: &Failure,
        live: &Value,
        writes: impl IntoIterator<Item = Request>,
    ) -> Result<Verdict> {
        let mut problems = Problems::default();
        match failure.cause() {
            Cause::Denied | Cause::Escalation => return self.denied(object, failure, live).await,
            Cause::MissingNamespace if self.will_exist(object, "", "Namespace", &object.key.namespace) => {
                problems.extend(self.check_stand_in(object).await);
                problems.extend(self.check_escalation(object).await);
            }
            cause
                if (cause == Cause::MissingDependency || lacks_its_role(object, failure))
                    && self.has_its_references(object) =>
            {
                problems.extend(self.check_stand_in(object).await);
                problems.extend(self.check_escalation(object).await);
            }
            Cause::WebhookDown if self.is_own_webhook(object, failure) => {
                self.journal.skip(format!("preflight of {}: the app's own webhook does not answer yet", object.key));
            }
            Cause::NoDryRun => self.journal.skip(format!("preflight of {}: {failure}", object.key)),
            Cause::Invalid | Cause::UnknownField | Cause::NotAppliable if self.its_crd_changes(object).await => {
                problems.extend(self.check_against_own_crd(object));
            }
            // Another run of this install is ahead of us. The write will meet that, and look again.
            Cause::AlreadyExists | Cause::FieldConflict | Cause::Stale => {}
            _ => problems.extend(self.explain(object, failure)),
        }
        problems.or(self.unchecked(object, live, writes.into_iter().collect()))
    }

    /// The problems behind a refusal for lack of rights. A CRD that is already served may stay as it is.
    pub(super) async fn denied(&self, object: &Object, failure: &Failure, live: &Value) -> Result<Verdict> {
        if object.key.is_crd() && self.serves_all_of(&object.body.value()) {
            if live.is_null() || !update::content_within(&wire::prepare(object, None, self.target), live) {
                self.journal.warn(format!(
                    "{} is left as it is: it is already served, and this account may not write it",
                    object.key
                ));
            }
            return Ok(Verdict::new(Action::Shared, live, Vec::new()));
        }
        let mut problems =
            self.check_rights(object, if live.is_null() { &["get", "create"] } else { &["patch"] }).await;
        problems.extend(self.check_escalation(object).await);
        if problems.is_empty() {
            problems = object.blame_all(failure.problems());
        }
        problems.extend(object.blame_all(Problems(compat::unknown_fields(&object.body.value()))));
        Err(problems)
    }

    /// The server names the first field that it does not know. We know all of them, and where each belongs.
    pub(in crate::rollout) fn explain(&self, object: &Object, failure: &Failure) -> Problems {
        let unreadable = matches!(failure.cause(), Cause::UnknownField | Cause::NotAppliable)
            || matches!(failure, Failure::Refused(status) if status.code == 400 && failure.cause() == Cause::Invalid);
        let mut known = Problems::default();
        if lacks_its_role(object, failure) {
            let problem = Problem::new(Class::Manifest, "names a role that does not exist").field("roleRef");
            known.push(problem.fix("Add the role to the app, or correct the name."));
        }
        if matches!(failure.cause(), Cause::Invalid | Cause::NotAppliable) {
            known.extend(not_base64(object));
        }
        if unreadable {
            let body = wire::prepare(object, None, self.target);
            known.extend(
                compat::unknown_fields(&body).into_iter().chain(compat::newer_fields(&body, &self.served.version)),
            );
        }
        object.blame_all(if known.is_empty() { failure.problems() } else { known })
    }

    fn serves_all_of(&self, crd: &Value) -> bool {
        let mut versions = crd.list("/spec/versions").iter().filter(|version| version["served"] != false);
        let serves = |version: &str| {
            self.served
                .resource(&format!("{}/{version}", crd.text("/spec/group")), crd.text("/spec/names/kind"))
                .is_some()
        };
        crd["spec"]["version"].as_str().map_or_else(|| versions.any(|version| serves(version.text("/name"))), serves)
            && !self.plan.objects.iter().any(|object| {
                object.key.is(crd.text("/spec/group"), crd.text("/spec/names/kind"))
                    && !serves(&object.resource.version)
            })
    }

    /// Whether this run makes that object, or runs a hook before `object` that might.
    fn will_exist(&self, object: &Object, group: &str, kind: &str, name: &str) -> bool {
        let planned = |namespace: &str| {
            self.planned.contains(&Key {
                group: group.into(),
                kind: kind.into(),
                namespace: namespace.into(),
                name: name.into(),
            })
        };
        let turn = |object: &Object| object.hook().and_then(|hook| hook.first_turn(self.target.is_upgrade));
        let before = When::before(self.target.is_upgrade);
        let follows = |hook: &Object| match (turn(hook), turn(object)) {
            (Some(hook), Some(own)) => hook < own,
            (Some((when, _)), None) => when == before,
            (None, _) => false,
        };
        planned("")
            || planned(&object.key.namespace)
            || object.stage == Stage::Tester
            || self.plan.objects.iter().any(|hook| hook.runs_to_an_end() && follows(hook))
    }

    fn has_its_references(&self, object: &Object) -> bool {
        let body = object.body.value();
        if let Some(role) = body.get("roleRef") {
            return self.will_exist(object, RBAC, role.text("/kind"), role.text("/name"));
        }
        let named = POD_REFERENCES
            .iter()
            .filter_map(|(field, group, kind)| Some((*group, *kind, body["spec"][field].as_str()?)));
        let named: Vec<_> = named.filter(|(_, _, name)| !["", "default"].contains(name)).collect();
        // A controller makes the default account, a moment after the namespace.
        named.is_empty() || named.iter().any(|(group, kind, name)| self.will_exist(object, group, kind, name))
    }

    /// Has the server validate a copy that needs nothing from this run: in our namespace, and without references.
    async fn check_stand_in(&self, object: &Object) -> Problems {
        let mut copy = wire::prepare(object, None, self.target);
        copy.remove(&["metadata", "namespace"]);
        if pod_template_pointer(&object.key.group, &object.key.kind) == Some("") {
            POD_REFERENCES.iter().for_each(|(field, ..)| drop(copy.remove(&["spec", field])));
        }
        let home = Place { namespace: &self.target.namespace, ..object.place() };
        let request = Request::create(home, &copy).strict().dry_run().without_waiting_for_webhooks();
        let at_home = object.key.namespace == self.target.namespace;
        match self.cluster.send(&request).await {
            Err(failure) if matches!(failure.cause(), Cause::Invalid | Cause::UnknownField) => {
                self.explain(object, &failure)
            }
            Err(failure) if at_home && failure.cause() == Cause::PodSecurity => self.explain(object, &failure),
            _ if self.has_strict_writes() => Problems::default(),
            _ => object.blame_all(Problems(compat::unknown_fields(&copy))),
        }
    }

    /// Whether the server judged the object by a CRD that this run is about to replace.
    async fn its_crd_changes(&self, object: &Object) -> bool {
        let Some((crd, _)) = self.crd_of(object) else { return false };
        // Only the digest shows a rule that the new CRD drops.
        self.cluster.get(crd.place()).await.ok().flatten().is_some_and(|live| !self.is_current(crd, &live))
    }
}

/// Server-side apply reports a binding's missing role as if the binding itself were not found.
fn lacks_its_role(object: &Object, failure: &Failure) -> bool {
    failure.cause() == Cause::NotFound && object.key.group == RBAC && object.key.kind.ends_with("Binding")
}

/// The server says at which byte base64 goes wrong, but not in which field.
fn not_base64(object: &Object) -> Vec<Problem> {
    const AS_GO_READS_IT: GeneralPurpose = GeneralPurpose::new(&STANDARD, PAD.with_decode_allow_trailing_bits(true));
    let (map, plain) = match (&*object.key.group, &*object.key.kind) {
        ("", "Secret") => ("data", "stringData"),
        ("", "ConfigMap") => ("binaryData", "data"),
        _ => return Vec::new(),
    };
    let body = object.body.value();
    let texts = body[map].as_object().into_iter().flatten().filter_map(|(key, value)| Some((key, value.as_str()?)));
    let problems =
        texts.filter(|(_, text)| AS_GO_READS_IT.decode(text.replace(['\r', '\n'], "")).is_err()).map(|(key, _)| {
            let problem = Problem::new(Class::Manifest, "is not base64").field(format!("{map}.{key}"));
            problem.fix(format!("Encode the value, or move it to `{plain}`."))
        });
    problems.collect()
}
