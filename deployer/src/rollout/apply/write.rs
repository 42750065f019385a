//! Carrying out one verdict. If the object has changed since preflight, it is examined again.

use std::borrow::Cow;
use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;

use crate::cluster::{Cause, Failure, Request};
use crate::event::Event;
use crate::object::Fields;
use crate::plan::{Availability, Object, Stage, Wave};
use crate::problem::{Class, Problem, Result};
use crate::rollout::preflight::{Seen, Verdict};
use crate::rollout::stored::inventory::{Entry, Role};
use crate::rollout::{Action, Rollout};

/// How often an object may change under us before we give up.
const MAX_LOOKS: usize = 8;

/// How long the server may go on judging a resource by the CRD that we have just replaced.
const SCHEMA_DELAY: Duration = Duration::from_secs(2);

pub(super) enum Written {
    /// `live` has at least the uid, unless the object was skipped or is the unchanged Application.
    Done { action: Action, live: Value },
    /// The app's own webhook must be up first.
    Blocked,
}

impl Rollout<'_> {
    /// Writes the object. Only in the `last` wave does it wait for the app's own webhooks.
    pub(super) async fn write(&self, object: &Object, mut verdict: Option<Verdict>, last: bool) -> Result<Written> {
        if let Some(reason) = self.needs_a_pod(object) {
            self.journal.skip(format!("{}: {reason}", object.key));
            self.journal.done(&object.key, Action::Skipped);
            return Ok(Written::Done { action: Action::Skipped, live: Value::Null });
        }
        let mut object = Cow::Borrowed(object);
        if object.availability == Availability::Unknown {
            self.journal.note(&object.key, None);
            (object, verdict) = (Cow::Owned(self.await_kind(&object).await?), None);
        }
        let mut looks = 0;
        loop {
            let current = match verdict.take() {
                Some(verdict) => verdict,
                None => {
                    object = Cow::Owned(object.served_as((*object.resource).clone()));
                    self.examine(&object, Seen::Expected).await?
                }
            };
            looks += 1;
            let failure = match self.carry_out(&object, &current, last).await? {
                Ok(live) => return Ok(self.finish(&object, &current, live)),
                Err(failure) => failure,
            };
            match failure.cause() {
                Cause::WebhookDown if !last => return Ok(Written::Blocked),
                Cause::Stale | Cause::FieldConflict | Cause::AlreadyExists | Cause::NotFound if looks < MAX_LOOKS => {}
                // Preflight could not ask, or asked with a create. A look finds the whole reason, or another way.
                Cause::NotAppliable | Cause::UnknownField | Cause::Denied | Cause::Escalation if looks == 1 => {}
                _ => return Err(self.explain(&object, &failure)),
            }
        }
    }

    /// The outer error is final. The inner one may call for another look.
    async fn carry_out(&self, object: &Object, verdict: &Verdict, last: bool) -> Result<Result<Value, Failure>> {
        if verdict.action == Action::Replaced {
            self.cluster.delete(object.place(), &verdict.uid).await.map_err(|failure| object.blame_all(failure))?;
        }
        if verdict.makes_anew() && !verdict.uid.is_empty() {
            self.await_gone(object, &verdict.uid).await?;
        }
        let mut live = Value::Null;
        for write in &verdict.writes {
            match self.send(object, write, verdict.checked, last).await {
                Ok(written) => live = written,
                Err(failure) => return Ok(Err(failure)),
            }
        }
        Ok(Ok(live))
    }

    async fn send(&self, object: &Object, write: &Request, checked: bool, last: bool) -> Result<Value, Failure> {
        let whole = object.key.is_application() || object.key.is_crd();
        let request = if whole { write.clone().whole() } else { write.clone().metadata_only() };
        let request = if checked { request } else { request.following_writes() };
        let by_old_schema = |failure: &Failure| {
            !checked && object.wave == Wave::Custom && matches!(failure.cause(), Cause::Invalid | Cause::UnknownField)
        };
        let started = Instant::now();
        loop {
            let reply = match self.send_past_own_webhooks(object, &request).await {
                Err(failure)
                    if last && failure.cause() == Cause::WebhookDown && self.is_own_webhook(object, &failure) =>
                {
                    self.cluster.send(&request).await
                }
                reply => reply,
            };
            match reply {
                Err(failure) if by_old_schema(&failure) && started.elapsed() < SCHEMA_DELAY => {
                    tokio::time::sleep(SCHEMA_DELAY / 20).await
                }
                reply => return reply?.value(),
            }
        }
    }

    fn finish(&self, object: &Object, verdict: &Verdict, mut live: Value) -> Written {
        if live.is_null() && !object.key.is_application() {
            live.set(&["metadata", "uid"], verdict.uid.as_str());
        }
        self.note(object, verdict.action, live.text("/metadata/uid"));
        self.journal.done(&object.key, verdict.action);
        Written::Done { action: verdict.action, live }
    }

    /// Notes an object for the inventory. The Application holds that, and its namespace is not ours.
    pub(in crate::rollout) fn note(&self, object: &Object, action: Action, uid: &str) {
        let role = match object.stage {
            _ if object.key.is_application() || self.target.is_home(&object.key) => return,
            _ if action == Action::Shared => Role::Shared,
            Stage::Hook(_) => Role::Hook,
            Stage::Crds | Stage::Main | Stage::Tester => Role::App,
        };
        self.journal.note(&object.key, Some(Entry { role, uid: uid.to_owned() }));
    }

    async fn await_gone(&self, object: &Object, uid: &str) -> Result<()> {
        if self.cluster.gone(object.place(), uid).await.map_err(|failure| object.blame_all(failure))? {
            return Ok(());
        }
        let problem = Problem::new(Class::Unavailable, "it is still being deleted");
        Err(object.blame(problem.fix("See what holds it (its finalizers), then run again.")).into())
    }

    /// Waits for a kind that the app defines as it runs.
    pub(in crate::rollout) async fn await_kind(&self, object: &Object) -> Result<Object> {
        let (api_version, kind) = (object.resource.api_version(), &object.key.kind);
        self.cluster.events().emit(Event::Waiting, format!("waiting until {kind} is served in {api_version}"));
        let found = self.cluster.poll(async || {
            let resources = self.cluster.resources_of(&api_version).await.unwrap_or_default();
            Ok::<_, Failure>(resources.into_iter().find(|resource| resource.kind == *kind))
        });
        let absent = || {
            let message = format!(
                "the cluster does not serve {kind} in {api_version}, and nothing that the app ran has defined it"
            );
            object.blame(Problem::new(Class::Incompatible, message).fix("Install its CRD, or have the app ship it."))
        };
        Ok(object.served_as(found.await?.ok_or_else(absent)?))
    }

    /// Why the object cannot be installed, if this cluster runs no pods.
    pub(in crate::rollout) fn needs_a_pod(&self, object: &Object) -> Option<&'static str> {
        if !self.options.no_pods {
            return None;
        }
        let mut served_by_pods = self.plan.webhooks.iter().filter(|webhook| webhook.service.is_some());
        if object.runs_to_an_end() && object.stage != Stage::Main {
            Some("it must run, and no pod runs here")
        } else if object.availability == Availability::Unknown {
            Some("its kind is defined by the running app")
        } else if served_by_pods.clone().any(|webhook| webhook.registration == object.key)
            || object.key.kind == "APIService" && object.body.value()["spec"]["service"].is_object()
        {
            Some("no pod could answer for it, so it was only dry-run")
        } else if object.wave == Wave::Custom
            && (served_by_pods.any(|webhook| webhook.required && webhook.intercepts(object))
                || self.needs_conversion_webhook(object))
        {
            Some("it needs the app's own webhook")
        } else {
            None
        }
    }
}
