//! The resource and scope of each object: from the server, or from the app's own CRDs.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use super::Server;
use crate::cluster::builtin;
use crate::compat::{self, Conversion, Resource, Served};
use crate::object::{Fields, split_api_version};
use crate::problem::{Class, Problem, nearest};

/// Whether the server has an object's resource.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Availability {
    /// It has.
    Served,
    /// It will, once the app's own CRD is established.
    Defined,
    /// Only if something that the app runs defines it.
    Unknown,
}

/// The kind that a CRD defines.
pub(super) struct Definition {
    resource: Resource,
    versions: Vec<String>,
}

impl Definition {
    pub fn of(crd: &Value) -> Self {
        let listed = crd.list("/spec/versions").iter().filter(|version| version["served"] != false);
        let versions = listed.map(|version| version.text("/name")).chain(crd["spec"]["version"].as_str());
        let resource = Resource {
            group: crd.text("/spec/group").to_owned(),
            version: String::new(),
            kind: crd.text("/spec/names/kind").to_owned(),
            plural: crd.text("/spec/names/plural").to_owned(),
            namespaced: crd.text("/spec/scope") != "Cluster",
        };
        Self { resource, versions: versions.map(str::to_owned).collect() }
    }
}

type Found = (Arc<Resource>, Availability);

pub(super) struct Kinds<'a> {
    served: &'a Served,
    defined: &'a [Definition],
    server: Server,
    found: HashMap<(String, String), Option<Found>>,
}

impl<'a> Kinds<'a> {
    pub fn new(served: &'a Served, defined: &'a [Definition], server: Server) -> Self {
        Self { served, defined, server, found: HashMap::new() }
    }

    /// Converts the object if it must be, and finds its resource. `late` allows a kind that nothing is known of.
    pub fn fit(
        &mut self,
        body: &mut Value,
        late: bool,
    ) -> Result<(Arc<Resource>, Availability, Option<Conversion>), Problem> {
        let conversion = if self.server == Server::Unknown { None } else { compat::fit(body, self.served)? };
        let (api_version, kind) = (body.text("/apiVersion"), body.text("/kind"));
        let key = (api_version.to_owned(), kind.to_owned());
        let found = self.found.get(&key).cloned().unwrap_or_else(|| self.find(api_version, kind));
        self.found.insert(key, found.clone());
        let (resource, availability) = match found {
            Some(found) => found,
            None if self.definition(api_version, kind).is_none() && (late || self.server != Server::Live) => {
                (Arc::new(builtin(api_version, kind, "", true)), Availability::Unknown)
            }
            None => return Err(self.explain_absence(api_version, kind)),
        };
        Ok((resource, availability, conversion))
    }

    fn definition(&self, api_version: &str, kind: &str) -> Option<&'a Definition> {
        let group = split_api_version(api_version).0;
        self.defined.iter().rfind(|crd| crd.resource.group == group && crd.resource.kind == kind)
    }

    fn find(&self, api_version: &str, kind: &str) -> Option<Found> {
        let (group, version) = split_api_version(api_version);
        if let Some(resource) = self.served.resource(api_version, kind) {
            return Some((Arc::new(resource.clone()), Availability::Served));
        }
        let defined = self.definition(api_version, kind).filter(|crd| crd.versions.iter().any(|name| name == version));
        // With no server to fit, a built-in kind in any version still has a known scope.
        let sibling = self.served.preferred(compat::canonical_group(group, kind), kind);
        let like = defined.map(|crd| &crd.resource).or(sibling.filter(|_| self.server == Server::Unknown))?;
        let resource = Resource { group: group.to_owned(), version: version.to_owned(), ..like.clone() };
        Some((Arc::new(resource), Availability::Defined))
    }

    fn explain_absence(&self, api_version: &str, kind: &str) -> Problem {
        let group = split_api_version(api_version).0;
        if let Some(crd) = self.definition(api_version, kind) {
            let message = format!("the app's own CRD serves {kind} only as {}", crd.versions.join(", "));
            return Problem::new(Class::Manifest, message).field("apiVersion").fix("Use one of those versions.");
        }
        if let Some(reason) = self.served.unavailable.get(api_version) {
            let problem = Problem::new(Class::Unavailable, format!("{api_version} is registered, but {reason}"));
            return problem.fix("Repair the server behind its APIService (`kubectl get apiservices`), then run again.");
        }
        let absent = format!("this cluster ({}) does not serve {kind} in {api_version}", self.served.version);
        let problem = Problem::new(Class::Incompatible, absent).field("apiVersion");
        let resources = || self.served.resources.iter();
        let elsewhere: Vec<String> =
            resources().filter(|other| other.kind == kind).map(Resource::api_version).collect();
        let alike = nearest(kind, resources().filter(|other| other.group == group).map(|other| other.kind.as_str()));
        problem.fix(match (elsewhere.as_slice(), alike) {
            ([], Some(alike)) => format!("Did you mean `{alike}`? If not, install the CRD that defines {kind}."),
            ([], None) => format!("Install the CRD that defines {kind}, or have the app ship it."),
            _ => format!("It serves {kind} as {}. Use that, or install the missing version.", elsewhere.join(", ")),
        })
    }
}
