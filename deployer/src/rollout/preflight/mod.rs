//! Finding out, without writing, what must be done to each object and whether the server will allow it.

mod cluster_checks;
mod examine;
mod existing;
pub mod owner;
mod pods;
mod quotas;
mod refusal;
pub mod rights;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::Value;

pub use self::cluster_checks::check_server;
use super::stored::record::Record;
use super::{Action, Rollout, for_all};
use crate::cluster::Request;
use crate::compat::Resource;
use crate::object::{Body, Fields};
use crate::plan::{Availability, Object, Stage, keys};
use crate::problem::Problems;

/// From this many objects of one kind, a list is cheaper than reading each.
const WORTH_A_LIST: usize = 3;

/// What to do with one object.
pub(super) struct Verdict {
    pub action: Action,
    /// The uid of the object that exists; empty if none does.
    pub uid: String,
    /// The requests that do it, after any deletion.
    pub writes: Vec<Request>,
    /// Whether the server has accepted a dry run of it.
    pub checked: bool,
    /// The object as it is, and as it would be.
    pub preview: Option<Box<(Value, Value)>>,
}

impl Verdict {
    pub fn new(action: Action, live: &Value, writes: Vec<Request>) -> Self {
        Self { action, uid: live.text("/metadata/uid").to_owned(), writes, checked: true, preview: None }
    }

    /// Whether a new object is made. One that has the name until then must be gone first.
    pub fn makes_anew(&self) -> bool {
        matches!(self.action, Action::Created | Action::Replaced)
    }
}

/// What is known of an object before it is examined.
pub(super) enum Seen {
    /// Nothing. It is probably new, and a dry run will tell.
    Unknown,
    /// It probably exists.
    Expected,
    /// It exists, as this.
    Live(Body),
    /// It exists with this uid, and is right.
    Current(String),
}

impl<'a> Rollout<'a> {
    /// The objects that this run installs: all but the hooks of other moments.
    fn due(&self) -> Vec<&'a Object> {
        let is_due =
            |object: &&Object| object.hook().is_none_or(|hook| hook.first_turn(self.target.is_upgrade).is_some());
        self.plan.objects.iter().filter(is_due).collect()
    }

    /// Examines every object that is due. A new one costs one dry run; those that are right already, one list a kind.
    pub(super) async fn preflight(
        &self,
        record: &Record,
        namespace: Option<&Value>,
        problems: &mut Problems,
    ) -> Vec<(&'a Object, Verdict)> {
        let due = self.due();
        let seen = self.survey(&due, record).await;
        let enforces = namespace.is_some_and(pods::enforces_pod_security);
        let examined = for_all(due.iter().zip(seen), async |(object, seen)| {
            let verdict = self.examine(object, seen).await?;
            if enforces && object.key.namespace == self.target.namespace && verdict.action != Action::Unchanged {
                self.check_pod_security(object).await?;
            }
            self.check_rights_beyond_writing(object, &verdict).await.or(verdict)
        });
        let verdicts = due.iter().zip(examined.await);
        verdicts.filter_map(|(object, verdict)| Some((*object, problems.keep(verdict)?))).collect()
    }

    /// Reads, a list at a time, the objects that an earlier run installed.
    async fn survey(&self, due: &[&Object], record: &Record) -> Vec<Seen> {
        let inventory = &record.inventory;
        let by_another_deployer = inventory.revision > 0 && inventory.entries.is_empty();
        let mut seen = Vec::new();
        let mut groups: BTreeMap<(&Resource, &str), HashMap<&str, _>> = BTreeMap::new();
        for (index, object) in due.iter().enumerate() {
            let expected = by_another_deployer || inventory.entries.contains_key(&object.key);
            seen.push(match expected {
                _ if object.key.is_application() && !record.uid().is_empty() => {
                    Seen::Live(Body::new(&record.application))
                }
                true => Seen::Expected,
                false => Seen::Unknown,
            });
            if expected && object.availability == Availability::Served && object.stage == Stage::Main {
                groups
                    .entry((&object.resource, &object.key.namespace))
                    .or_default()
                    .insert(&object.key.name, (index, *object));
            }
        }
        groups.retain(|_, members| members.len() >= WORTH_A_LIST);

        let seen = RefCell::new(seen);
        for_all(&groups, async |((resource, namespace), members)| {
            let label = |object: &Object| object.body.value().label(keys::NAME_LABEL).map(str::to_owned);
            let labels: BTreeSet<String> = members.values().filter_map(|(_, object)| label(object)).collect();
            let selector = format!("{} in ({})", keys::NAME_LABEL, Vec::from_iter(labels).join(","));
            let all = resource.all_in(namespace);
            let request = Request::get(all).with("labelSelector", &selector);
            let listed = self.cluster.each(all, &request, |live| {
                let Some(&(index, object)) = members.get(live.text("/metadata/name")) else { return };
                if let Some(place) = seen.borrow_mut().get_mut(index) {
                    *place = match self.is_current(object, &live) {
                        true => Seen::Current(live.text("/metadata/uid").to_owned()),
                        false => Seen::Live(Body::new(&live)),
                    };
                }
            });
            // What a refused list did not show is read by name.
            let _ = listed.await;
        })
        .await;
        seen.into_inner()
    }
}
