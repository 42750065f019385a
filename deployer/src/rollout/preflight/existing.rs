//! Examining an object that exists: whose it is, and what brings it in line.

use serde_json::{Value, json};

use super::Verdict;
use super::owner::Owner;
use crate::cluster::{Cause, Failure, Reply, Request};
use crate::health::{self, Health};
use crate::object::Fields;
use crate::plan::update::{self, patch, replicas, takeover};
use crate::plan::{Object, Stage, Wave, is_namespace_owner, keys, wire};
use crate::problem::{Class, Problem, Result};
use crate::rollout::stored::MANAGER;
use crate::rollout::{Action, Rollout};

impl Rollout<'_> {
    /// Whether nothing needs to be asked or done.
    pub(super) fn is_current(&self, object: &Object, live: &Value) -> bool {
        !is_terminating(live) && !runs_afresh(object) && update::is_current(&self.wanted(object, live), live)
    }

    fn wanted(&self, object: &Object, live: &Value) -> Value {
        let mut wanted = wire::prepare(object, Some(live), self.target);
        self.autoscaled.leave_count(&object.key, &mut wanted, live);
        if object.key.is_application() {
            // The record sets the phase. The uid keeps an Application that was deleted meanwhile from coming back.
            wanted.remove(&["spec", "assemblyPhase"]);
            wanted.set(&["metadata", "uid"], live.text("/metadata/uid"));
        }
        wanted
    }

    pub(super) async fn examine_existing(&self, object: &Object, live: &Value) -> Result<Verdict> {
        self.cluster.events().secrets().add_object(live);
        if self.is_current(object, live) {
            return Ok(Verdict::new(Action::Unchanged, live, Vec::new()));
        }
        if is_terminating(live) && !object.key.is_application() && !self.target.is_home(&object.key) {
            return Ok(Verdict { action: Action::Created, ..self.unchecked_replacement(object, live) });
        }
        let owner = self.owner_of(object, live).await?;
        let outside = object.key.namespace != self.target.namespace && !self.target.is_home(&object.key);
        match owner {
            Owner::Nobody | Owner::Other(_) if self.target.test && outside => self.share(object, live, owner).await,
            Owner::Other(_) if object.key.is_crd() => self.share(object, live, owner).await,
            Owner::Other(other) => Err(object.blame(theft(&other)).into()),
            // A hook that an interrupted run started is waited for, not cut short.
            _ if runs_afresh(object) && self.is_still_running(object, live) => {
                Ok(Verdict::new(Action::Unchanged, live, Vec::new()))
            }
            _ if runs_afresh(object) => self.replace(object, live).await,
            _ => self.update(object, live, owner).await,
        }
    }

    fn is_still_running(&self, object: &Object, live: &Value) -> bool {
        object.hook().is_some()
            && object.runs_to_an_end()
            && matches!(health::completion(live), Health::Waiting(_))
            && self.wanted(object, live).annotation(keys::DIGEST) == live.annotation(keys::DIGEST)
    }

    /// The writes that update an object, and the server's answer to a dry run of them.
    async fn try_update(&self, object: &Object, live: &Value) -> (Vec<Request>, Result<Reply, Failure>, bool) {
        let (mut wanted, manager) = (self.wanted(object, live), self.target.manager());
        // Our namespace is the customer's, so we only add to it: what they or other apps have set there must stay.
        let at_home = self.target.is_home(&object.key);
        let changes = if at_home { wanted.clone() } else { patch::between(live, &wanted, &manager) };
        let merge = Request::merge(object.place(), &changes).manager(&manager).strict();
        if self.has_server_side_apply() && !patch::is_used_by(live) && !at_home {
            replicas::omit_if_held(&mut wanted, live);
            let apply = Request::apply(object.place(), &wanted, &manager, true);
            // The placeholder's few fields can stay kubectl's, and the record has changed it by now.
            let takeover = takeover::patch(live, &wanted, &manager).filter(|_| !object.key.is_application());
            let answer = self.dry_run(object, &apply).await;
            match (takeover, answer) {
                (_, Err(failure)) if self.may_work_without_apply(&failure) => {}
                (None, answer) => return (vec![apply], answer, true),
                (Some(_), Err(failure)) if failure.cause() == Cause::UnknownField => {
                    return (vec![apply], Err(failure), true);
                }
                // A dry run cannot include the takeover, so it keeps fields that will go. The patch has the real effect.
                (Some(takeover), _) => {
                    let writes = vec![Request::merge(object.place(), &takeover).manager(MANAGER), apply];
                    return (writes, self.dry_run(object, &merge).await, true);
                }
            }
        }
        let answer = self.dry_run(object, &merge).await;
        (vec![merge], answer, false)
    }

    async fn update(&self, object: &Object, live: &Value, owner: Owner) -> Result<Verdict> {
        if object.key.is_application()
            && live.annotation(keys::LAST_APPLIED).is_some_and(|sent| sent.contains(keys::DEPLOY_INFO))
        {
            return self.take_over_application(object, live).await;
        }
        let (writes, answer, server_side) = self.try_update(object, live).await;
        let reply = match answer {
            Ok(reply) => reply,
            Err(failure) if failure.cause() == Cause::Immutable && may_be_replaced(object, live, &owner) => {
                return self.replace(object, live).await;
            }
            Err(failure) => return self.refused(object, &failure, live, writes).await,
        };
        self.check_accepted(object, &reply, server_side).await?;
        let after = reply.value()?;
        if update::same_state(live, &after) {
            return Ok(Verdict::new(Action::Unchanged, live, Vec::new()));
        }
        let preview = self.previews.then(|| Box::new((live.clone(), after)));
        Ok(Verdict { preview, ..Verdict::new(Action::Updated, live, writes) })
    }

    /// The record writes to the Application between preflight and apply, so its managed fields cannot be handed over
    /// under a precondition. A patch removes what kubectl set and the template dropped, and then we apply.
    async fn take_over_application(&self, object: &Object, live: &Value) -> Result<Verdict> {
        let (wanted, manager) = (self.wanted(object, live), self.target.manager());
        let removal = patch::between(live, &wanted, &manager);
        let write = Request::merge(object.place(), &removal).manager(&manager).strict();
        match self.dry_run(object, &write).await {
            Ok(reply) => {
                let preview = self.previews.then(|| Box::new((live.clone(), reply.value().unwrap_or_default())));
                Ok(Verdict { preview, ..Verdict::new(Action::Updated, live, vec![write]) })
            }
            Err(failure) => self.refused(object, &failure, live, [write]).await,
        }
    }

    fn unchecked_replacement(&self, object: &Object, live: &Value) -> Verdict {
        let creation = self.creation(object, self.has_server_side_apply());
        let new = self.unchecked(object, &Value::Null, vec![creation]);
        Verdict { action: Action::Replaced, uid: live.text("/metadata/uid").to_owned(), ..new }
    }

    /// The server validates and admits a new object before it notices that the name is taken.
    async fn replace(&self, object: &Object, live: &Value) -> Result<Verdict> {
        let write = self.creation(object, false);
        match self.dry_run(object, &write).await {
            Err(failure) if failure.cause() != Cause::AlreadyExists => {
                drop(self.refused(object, &failure, live, [write]).await?)
            }
            _ => {}
        }
        Ok(self.unchecked_replacement(object, live))
    }

    /// Uses an object that is not ours to change, if it is what we would have made.
    async fn share(&self, object: &Object, live: &Value, owner: Owner) -> Result<Verdict> {
        let wanted = self.wanted(object, live);
        let identical = update::content_within(&wanted, live) || {
            let mut content = wanted;
            content.set(&["metadata"], json!({}));
            match self.dry_run(object, &Request::merge(object.place(), &content)).await {
                Ok(reply) => update::same_content(live, &reply.value()?),
                Err(failure) if failure.cause() == Cause::Denied => return self.denied(object, &failure, live).await,
                Err(failure) if matches!(failure.cause(), Cause::Invalid | Cause::Immutable) => false,
                Err(failure) => return Err(object.blame_all(failure)),
            }
        };
        match owner {
            _ if identical => {
                Ok(Verdict::new(Action::Shared, live, self.hold_against_tests(object, live).into_iter().collect()))
            }
            Owner::Other(other) => Err(object.blame(theft(&other)).into()),
            _ => {
                let problem = Problem::new(
                    Class::Conflict,
                    "it exists and differs, and a test changes nothing that it did not make",
                );
                Err(object
                    .blame(problem.fix("Put the namespace in the object's name, or test on another cluster."))
                    .into())
            }
        }
    }

    /// An object that another test made goes with that test's namespace. A test joins as a second owner, so that the
    /// object stays until both are done. A real install takes those owners away, or it would lose the object.
    fn hold_against_tests(&self, object: &Object, live: &Value) -> Option<Request> {
        let owners = live.list("/metadata/ownerReferences");
        if !owners.iter().any(is_namespace_owner) || live.annotation(keys::OWNER).is_none() {
            return None;
        }
        let mut kept: Vec<Value> =
            owners.iter().filter(|owner| self.target.test || !is_namespace_owner(owner)).cloned().collect();
        let ours = object.body.value();
        kept.extend(
            ours.list("/metadata/ownerReferences")
                .iter()
                .filter(|owner| is_namespace_owner(owner) && !owners.contains(owner))
                .cloned(),
        );
        let patch =
            json!({"metadata": {"resourceVersion": live["metadata"]["resourceVersion"], "ownerReferences": kept}});
        (kept != owners).then(|| Request::merge(object.place(), &patch).manager(MANAGER))
    }
}

fn is_terminating(live: &Value) -> bool {
    live["metadata"].get("deletionTimestamp").is_some()
}

/// Whether the point of the object is that it is created: a hook or a tester that runs, or that an operator acts on.
fn runs_afresh(object: &Object) -> bool {
    match object.stage {
        Stage::Hook(_) => object.runs_to_an_end() || object.wave == Wave::Custom,
        Stage::Tester => object.runs_to_an_end(),
        Stage::Crds | Stage::Main => false,
    }
}

fn may_be_replaced(object: &Object, live: &Value, owner: &Owner) -> bool {
    let finished = live
        .list("/status/conditions")
        .iter()
        .any(|condition| matches!(condition.text("/type"), "Complete" | "Failed") && condition["status"] == "True");
    let disposable = object.key.is("batch", "Job") && finished || object.hook().is_some() && !object.key.holds_data();
    disposable && *owner == Owner::Us
}

fn theft(other: &str) -> Problem {
    Problem::new(Class::Conflict, format!("it belongs to {other}"))
        .fix("Install under another name or in another namespace, or uninstall the other app first.")
}
