//! Whose an existing object is.

use std::cell::RefCell;
use std::collections::HashMap;

use serde_json::Value;

use crate::cluster::{Cause, Failure, Request};
use crate::object::Fields;
use crate::plan::{Object, application_resource, keys};
use crate::problem::Result;
use crate::rollout::Rollout;
use crate::rollout::stored::secrets;

#[derive(Eq, PartialEq)]
pub enum Owner {
    Us,
    /// Nothing claims it, or what did is gone.
    Nobody,
    /// A live Application or Helm release, by name.
    Other(String),
}

/// Something that an object says it belongs to.
#[derive(Clone, Eq, Hash, PartialEq)]
enum Claimant {
    Application {
        namespace: String,
        name: String,
        uid: Option<String>,
    },
    /// Google's deployer leaves only this label on a volume claim or a cluster-scoped object. An empty namespace is any.
    Labelled {
        namespace: String,
        name: String,
    },
    Release {
        namespace: String,
        name: String,
    },
}

/// For each claimant asked about, its name if it is alive.
#[derive(Default)]
pub struct Owners(RefCell<HashMap<Claimant, Option<String>>>);

impl Rollout<'_> {
    pub(super) async fn owner_of(&self, object: &Object, live: &Value) -> Result<Owner> {
        if object.key.is_application() || self.target.is_home(&object.key) {
            return Ok(Owner::Us);
        }
        let applications = live.list("/metadata/ownerReferences").iter().filter(|owner| owner["kind"] == "Application");
        let (ours, others): (Vec<_>, Vec<_>) =
            applications.partition(|owner| owner["uid"].as_str() == self.target.application_uid.as_deref());
        let marked = live.annotation(keys::OWNER);
        if marked == Some(&self.target.owner()) && others.is_empty() {
            return Ok(Owner::Us);
        }

        let (wanted, namespace) = (object.body.value(), &object.key.namespace);
        let mut claimants = Vec::new();
        claimants.extend(others.iter().map(|owner| Claimant::Application {
            namespace: namespace.clone(),
            name: owner.text("/name").to_owned(),
            uid: Some(owner.text("/uid").to_owned()),
        }));
        match (marked.and_then(|owner| owner.split_once('/')), live.label(keys::NAME_LABEL)) {
            (Some((namespace, name)), _) => {
                claimants.push(Claimant::Application { namespace: namespace.into(), name: name.into(), uid: None });
            }
            (None, Some(name))
                if ours.is_empty() && (wanted.label(keys::NAME_LABEL) != Some(name) || name == self.target.name) =>
            {
                claimants.push(Claimant::Labelled { namespace: namespace.clone(), name: name.to_owned() });
            }
            _ => {}
        }
        let release = ["meta.helm.sh/release-namespace", "meta.helm.sh/release-name"].map(|key| live.annotation(key));
        if let ([Some(namespace), Some(name)], true) = (release, ours.is_empty()) {
            claimants.push(Claimant::Release { namespace: namespace.into(), name: name.into() });
        }

        for claimant in claimants {
            let known = self.owners.0.borrow().get(&claimant).cloned();
            let alive = match known {
                Some(alive) => alive,
                None => self.find_alive(&claimant).await.map_err(|failure| object.blame_all(failure))?,
            };
            self.owners.0.borrow_mut().insert(claimant, alive.clone());
            if let Some(other) = alive {
                return Ok(Owner::Other(other));
            }
        }
        Ok(if ours.is_empty() { Owner::Nobody } else { Owner::Us })
    }

    async fn find_alive(&self, claimant: &Claimant) -> Result<Option<String>, Failure> {
        let (applications, secrets) = (application_resource(), secrets());
        let (found, description) = match claimant {
            Claimant::Application { namespace, name, .. } => {
                let found = self.cluster.get(applications.at(namespace, name)).await.map(Vec::from_iter);
                (found, format!("Application {namespace}/{name}"))
            }
            Claimant::Labelled { namespace, name } => {
                let all = applications.all_in(namespace);
                let request = Request::get(all).with("fieldSelector", &format!("metadata.name={name}"));
                (self.cluster.collect(all, request.list_metadata_only()).await, String::new())
            }
            Claimant::Release { namespace, name } => {
                let all = secrets.all_in(namespace);
                let request = Request::get(all)
                    .with("labelSelector", &format!("owner=helm,name={name},status!=uninstalled,status!=superseded"));
                (
                    self.cluster.collect(all, request.list_metadata_only()).await,
                    format!("Helm release {namespace}/{name}"),
                )
            }
        };
        let found = match found {
            // An owner that we may not look for is taken to be alive. A label alone is too little to go by.
            Err(failure) if failure.cause() == Cause::Denied => {
                return Ok(Some(description).filter(|text| !text.is_empty()));
            }
            found => found?,
        };
        let is_us = |found: &Value| found["metadata"]["uid"].as_str() == self.target.application_uid.as_deref();
        // Among several Applications of our name, one that was installed before may well be the object's owner.
        if matches!(claimant, Claimant::Labelled { .. }) && self.target.is_upgrade && found.iter().any(is_us) {
            return Ok(None);
        }
        let alive = found.iter().find(|found| match claimant {
            Claimant::Application { uid: Some(uid), .. } => found.text("/metadata/uid") == uid,
            _ => !is_us(found),
        });
        Ok(alive.map(|found| match claimant {
            Claimant::Labelled { name, .. } => format!("Application {}/{name}", found.text("/metadata/namespace")),
            _ => description,
        }))
    }
}
