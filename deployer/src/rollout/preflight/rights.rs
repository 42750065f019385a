//! The rights that an install needs and the account lacks, and the rules that would grant them.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use tokio::sync::OnceCell;

use super::Verdict;
use crate::cluster::Place;
use crate::object::Fields;
use crate::plan::{Availability, Object, Stage};
use crate::problem::{Class, Problem, Problems};
use crate::rights::{self, ALL_VERBS, Access, RBAC, Rule, rules_to_paste};
use crate::rollout::{Action, Rollout};

type Answers<Question, Answer> = RefCell<HashMap<Question, Rc<OnceCell<Answer>>>>;

/// The server's answers so far, each asked for once, and what they showed to be missing.
#[derive(Default)]
pub struct Rights {
    allowed: Answers<[String; 5], bool>,
    held: Answers<String, Option<Vec<Rule>>>,
    in_namespace: RefCell<BTreeSet<Access>>,
    cluster_wide: RefCell<BTreeSet<Access>>,
}

impl Rollout<'_> {
    /// Puts first the problem that sums up all missing rights, with the rules that grant them.
    pub(in crate::rollout) fn with_missing_rights(&self, problems: Problems) -> Problems {
        self.missing_rights().into_iter().chain(problems).collect()
    }

    fn missing_rights(&self) -> Option<Problem> {
        let (in_namespace, cluster_wide) = (self.rights.in_namespace.take(), self.rights.cluster_wide.take());
        (!in_namespace.is_empty() || !cluster_wide.is_empty()).then(|| {
            let rules = rules_to_paste(in_namespace, cluster_wide);
            Problem::new(Class::Forbidden, "the deployer's account lacks rights that this app needs")
                .file("schema.yaml")
                .fix(format!(
                    "Paste this under `x-google-marketplace`, or add its roles to those already there:\n{rules}"
                ))
        })
    }

    /// A review that fails counts as a yes: the write itself will then say what is wrong.
    async fn review(&self, verb: &str, resource: (&str, &str), namespace: &str, name: &str) -> bool {
        for name in ["", name] {
            let question = [verb, resource.0, resource.1, namespace, name].map(str::to_owned);
            let answer = self.rights.allowed.borrow_mut().entry(question).or_default().clone();
            if *answer
                .get_or_init(async || self.cluster.may(verb, resource, namespace, name).await.unwrap_or(true))
                .await
            {
                return true;
            }
        }
        false
    }

    pub(super) async fn may(&self, verb: &str, object: &Object) -> bool {
        self.may_at(verb, object.place()).await
    }

    async fn may_at(&self, verb: &str, Place { resource, namespace, name }: Place<'_>) -> bool {
        // A request for a Namespace is judged inside that namespace, and one to create has no name yet.
        let name = if verb == "create" { "" } else { name };
        let namespace = if resource.group.is_empty() && resource.plural == "namespaces" { name } else { namespace };
        self.review(verb, (&resource.group, &resource.plural), namespace, name).await
    }

    fn lacks(&self, namespace: &str, accesses: impl IntoIterator<Item = Access>) {
        let missing =
            if namespace == self.target.namespace { &self.rights.in_namespace } else { &self.rights.cluster_wide };
        missing.borrow_mut().extend(accesses);
    }

    /// A problem if the account may not use all these verbs at this place.
    pub(in crate::rollout) async fn need(&self, verbs: &[&str], place: Place<'_>) -> Option<Problem> {
        let answers = futures::future::join_all(verbs.iter().map(|verb| self.may_at(verb, place))).await;
        let lacking: Vec<&str> =
            verbs.iter().zip(answers).filter(|(_, allowed)| !allowed).map(|(verb, _)| *verb).collect();
        lacking.first()?;
        let Place { resource, namespace, .. } = place;
        self.lacks(namespace, ALL_VERBS.map(|verb| Access::new(verb, &resource.group, &resource.plural)));
        let scope = if namespace.is_empty() { "cluster-wide".to_owned() } else { format!("in namespace {namespace}") };
        let message = format!("the deployer's account may not {} {} {scope}", lacking.join(" or "), resource.plural);
        Some(Problem::new(Class::Forbidden, message))
    }

    pub(super) async fn check_rights(&self, object: &Object, verbs: &[&str]) -> Problems {
        object.blame_all(Problems::from_iter(self.need(verbs, object.place()).await))
    }

    /// The rights that a dry run does not try: to wait for the object, and to delete it.
    pub(super) async fn check_rights_beyond_writing(&self, object: &Object, verdict: &Verdict) -> Problems {
        let hook = object.hook();
        let awaited = object.key.is_crd() && verdict.action == Action::Created
            || object.runs_to_an_end() && (hook.is_some() || object.stage == Stage::Tester);
        let deleted = verdict.action == Action::Replaced || hook.is_some_and(|hook| hook.delete_on_success);
        let verbs =
            [(awaited, "get"), (deleted, "delete")].into_iter().filter(|(needed, _)| *needed).map(|(_, verb)| verb);
        match object.availability {
            Availability::Unknown => Problems::default(),
            _ => self.check_rights(object, &verbs.collect::<Vec<_>>()).await,
        }
    }

    /// Kubernetes lets an account grant only rights that it holds, unless it may `escalate` or `bind`.
    pub(super) async fn check_escalation(&self, object: &Object) -> Problems {
        let (body, namespace) = (object.body.value(), object.key.namespace.as_str());
        let (verb, kind, name) = match object.key.kind.as_str() {
            _ if object.key.group != RBAC => return Problems::default(),
            "Role" | "ClusterRole" => ("escalate", object.key.kind.as_str(), object.key.name.as_str()),
            _ => ("bind", body.text("/roleRef/kind"), body.text("/roleRef/name")),
        };
        let plural = if kind == "Role" { "roles" } else { "clusterroles" };
        if self.review(verb, (RBAC, plural), namespace, name).await {
            return Problems::default();
        }
        let held = self.rights.held.borrow_mut().entry(namespace.to_owned()).or_default().clone();
        let Some(held) = held.get_or_init(async || self.cluster.rules(namespace).await.ok()).await else {
            return Problems::default();
        };
        let granted = self.granted_by(kind, namespace, name).await;
        let not_held =
            granted.map(|granted| Vec::from_iter(granted.into_iter().filter(|access| !rights::covers(held, access))));
        match not_held {
            Some(not_held) if not_held.is_empty() => return Problems::default(),
            // A schema's rules cannot name URLs.
            Some(not_held) if not_held.iter().all(|access| access.url.is_none()) => self.lacks(namespace, not_held),
            // A new role has no name yet when the server asks about `escalate`.
            _ if verb == "escalate" => self.lacks(namespace, [Access::new(verb, RBAC, plural)]),
            _ => self.lacks(namespace, [Access::new(verb, RBAC, plural).named(name)]),
        }
        object
            .blame(Problem::new(Class::Forbidden, "it grants rights that the deployer's account does not hold"))
            .into()
    }

    /// What a role grants, unless that cannot be known: it aggregates others, or we may not read it.
    async fn granted_by(&self, kind: &str, namespace: &str, name: &str) -> Option<Vec<Access>> {
        let key = rights::role_key(kind, namespace, name);
        let role = match self.plan.objects.iter().find(|object| object.key == key) {
            Some(planned) => planned.body.value(),
            None => self.cluster.get(self.served.preferred(RBAC, kind)?.at(&key.namespace, name)).await.ok()??,
        };
        rights::granted_by(&role)
    }
}
