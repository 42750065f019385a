//! Examining one object, and the case that it is new.

use serde_json::Value;

use super::{Seen, Verdict};
use crate::cluster::{Cause, Failure, Reply, Request};
use crate::compat;
use crate::object::Fields;
use crate::plan::update::{self, patch};
use crate::plan::{Availability, Object, wire};
use crate::problem::{Problems, Result};
use crate::rollout::{Action, Rollout};

impl Rollout<'_> {
    pub(in crate::rollout) async fn examine(&self, object: &Object, seen: Seen) -> Result<Verdict> {
        if object.availability != Availability::Served {
            return self.examine_ahead_of_its_kind(object).await;
        }
        let mut tried = None;
        let live = match seen {
            Seen::Current(uid) => {
                return Ok(Verdict { uid, ..Verdict::new(Action::Unchanged, &Value::Null, Vec::new()) });
            }
            Seen::Live(live) => Ok(Some(live.value())),
            Seen::Expected => self.cluster.get(object.place()).await,
            Seen::Unknown => {
                let (write, check) = self.creation_with_check(object);
                match self.dry_run(object, &check).await {
                    Ok(reply) if reply.created => {
                        return self.accept_new(object, write, &reply, self.has_server_side_apply()).await;
                    }
                    answer => tried = Some((write, answer)),
                }
                self.cluster.get(object.place()).await
            }
        };
        match live {
            Ok(Some(live)) => self.examine_existing(object, &live).await,
            Ok(None) => self.examine_new(object, tried).await,
            Err(failure) if failure.cause() == Cause::Denied => self.denied(object, &failure, &Value::Null).await,
            Err(failure) => Err(object.blame_all(failure)),
        }
    }

    /// It is in beta from 1.16, and tracks all objects from 1.18.
    pub(super) fn has_server_side_apply(&self) -> bool {
        self.served.version.at_least(18)
    }

    /// Whether create and patch refuse unknown fields.
    pub(super) fn has_strict_writes(&self) -> bool {
        self.served.version.at_least(25)
    }

    /// Whether create and patch may do what server-side apply would not: it refuses duplicate list entries, and it
    /// needs the right to patch even for a new object.
    pub(super) fn may_work_without_apply(&self, failure: &Failure) -> bool {
        match failure.cause() {
            Cause::NotAppliable | Cause::Denied => true,
            Cause::UnknownField => self.has_strict_writes(),
            _ => false,
        }
    }

    /// Without force, so that an object which someone else has made meanwhile is a conflict and not a theft.
    pub(super) fn creation(&self, object: &Object, server_side: bool) -> Request {
        let (wanted, manager) = (wire::prepare(object, None, self.target), self.target.manager());
        let request = match server_side {
            true => Request::apply(object.place(), &wanted, &manager, false),
            false => Request::create(object.place(), &patch::recorded(&wanted)).manager(&manager).strict(),
        };
        if self.previews || !(server_side || self.has_strict_writes()) { request } else { request.metadata_only() }
    }

    /// The creation, and the cheapest request whose dry run finds its faults. A strict create costs the server a
    /// third less than an apply. If the apply then refuses what the create took, the object is examined again.
    fn creation_with_check(&self, object: &Object) -> (Request, Request) {
        let write = self.creation(object, self.has_server_side_apply());
        let check = match self.has_strict_writes() {
            true => write.as_create(object.place()).manager(&self.target.manager()).strict(),
            false => write.clone(),
        };
        (write, check)
    }

    pub(super) async fn dry_run(&self, object: &Object, write: &Request) -> Result<Reply, Failure> {
        self.send_past_own_webhooks(object, &write.clone().dry_run()).await
    }

    /// Sends a write. It waits for the webhooks of others, but not for the app's own: this run may be what starts them.
    pub(in crate::rollout) async fn send_past_own_webhooks(
        &self,
        object: &Object,
        request: &Request,
    ) -> Result<Reply, Failure> {
        let reply = match self.cluster.send(&request.clone().without_waiting_for_webhooks()).await {
            Err(failure) if failure.cause() == Cause::WebhookDown && !self.is_own_webhook(object, &failure) => {
                self.cluster.send(request).await
            }
            reply => reply,
        }?;
        reply.warnings.iter().for_each(|warning| self.journal.warn(format!("{}: {warning}", object.key)));
        Ok(reply)
    }

    pub(in crate::rollout) fn is_own_webhook(&self, object: &Object, failure: &Failure) -> bool {
        self.plan.webhooks.iter().any(|webhook| failure.names_webhook(&webhook.name))
            || self.needs_conversion_webhook(object)
    }

    pub(in crate::rollout) fn needs_conversion_webhook(&self, object: &Object) -> bool {
        self.crd_of(object).is_some_and(|(_, crd)| crd.text("/spec/conversion/strategy") == "Webhook")
    }

    async fn examine_new(&self, object: &Object, tried: Option<(Request, Result<Reply, Failure>)>) -> Result<Verdict> {
        let mut server_side = self.has_server_side_apply();
        let (mut write, mut answer) = match tried {
            Some(tried) => tried,
            None => {
                let write = self.creation(object, server_side);
                let answer = self.dry_run(object, &write).await;
                (write, answer)
            }
        };
        if server_side && answer.as_ref().is_err_and(|failure| self.may_work_without_apply(failure)) {
            server_side = false;
            write = self.creation(object, server_side);
            answer = self.dry_run(object, &write).await;
        }
        match answer {
            Ok(reply) => self.accept_new(object, write, &reply, server_side).await,
            Err(failure) => self.refused(object, &failure, &Value::Null, [write]).await,
        }
    }

    async fn accept_new(&self, object: &Object, write: Request, reply: &Reply, server_side: bool) -> Result<Verdict> {
        self.check_accepted(object, reply, server_side).await?;
        let preview = self.previews.then(|| Box::new((Value::Null, reply.value().unwrap_or_default())));
        Ok(Verdict { preview, ..Verdict::new(Action::Created, &Value::Null, vec![write]) })
    }

    /// Finds what a server accepts without doing: fields that it drops, and pods that it will never admit.
    pub(super) async fn check_accepted(&self, object: &Object, reply: &Reply, server_side: bool) -> Result<()> {
        if reply.warnings.iter().any(|warning| warning.contains("PodSecurity")) {
            self.check_pod_security(object).await?;
        }
        if server_side || self.has_strict_writes() {
            return Ok(());
        }
        let sent = wire::prepare(object, None, self.target);
        let dropped = update::dropped(&sent, &reply.value()?);
        if !dropped.is_empty() {
            let version = &self.served.version;
            object
                .blame_all(Problems([compat::unknown_fields(&sent), compat::newer_fields(&sent, version)].concat()))
                .or(())?;
            self.journal.warn(format!("{}: Kubernetes {version} ignores {}", object.key, dropped.join(", ")));
        }
        Ok(())
    }

    /// The server cannot be asked about a kind that it does not have yet, but the CRD and the rights can be checked.
    async fn examine_ahead_of_its_kind(&self, object: &Object) -> Result<Verdict> {
        if object.availability == Availability::Unknown {
            self.journal.skip(format!("preflight of {}: its kind does not exist yet", object.key));
            return Ok(self.unchecked(object, &Value::Null, Vec::new()));
        }
        let mut problems = self.check_against_own_crd(object);
        problems.extend(self.check_rights(object, &["create"]).await);
        let server_side = self.has_server_side_apply() && self.may("patch", object).await;
        problems.or(self.unchecked(object, &Value::Null, vec![self.creation(object, server_side)]))
    }

    pub(super) fn check_against_own_crd(&self, object: &Object) -> Problems {
        let Some((_, crd)) = self.crd_of(object) else { return Problems::default() };
        object.blame_all(Problems(compat::check_custom(&wire::prepare(object, None, self.target), crd)))
    }

    /// The verdict for an object whose dry run has to wait for what this run installs.
    pub(super) fn unchecked(&self, object: &Object, live: &Value, writes: Vec<Request>) -> Verdict {
        let action = if live.is_null() { Action::Created } else { Action::Updated };
        let preview = self.previews.then(|| {
            let mut after = wire::prepare(object, Some(live).filter(|live| !live.is_null()), self.target);
            if !live.is_null() {
                after = patch::applied(live, &patch::between(live, &after, &self.target.manager()));
            }
            Box::new((live.clone(), after))
        });
        Verdict { checked: false, preview, ..Verdict::new(action, live, writes) }
    }
}
