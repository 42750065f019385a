//! One request to the API server, as a value that can be sent again.

use bytes::Bytes;
use http::Method;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::Failure;
use crate::compat::Resource;
use crate::object::{Body, Fields, split_api_version};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
const JSON: &str = "application/json";

/// A resource whose name and scope are the same on every server.
pub fn builtin(api_version: &str, kind: &str, plural: &str, namespaced: bool) -> Resource {
    let (group, version) = split_api_version(api_version);
    Resource { group: group.into(), version: version.into(), kind: kind.into(), plural: plural.into(), namespaced }
}

/// The resource of Pods.
pub fn pod_resource() -> Resource {
    builtin("v1", "Pod", "pods", true)
}

/// The resource of Namespaces.
pub fn namespace_resource() -> Resource {
    builtin("v1", "Namespace", "namespaces", false)
}

/// The resource of ServiceAccounts.
pub fn account_resource() -> Resource {
    builtin("v1", "ServiceAccount", "serviceaccounts", true)
}

/// The address of an object, or of a collection.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    /// Its resource.
    pub resource: &'a Resource,
    /// Its namespace. Empty means all of them, and it is ignored for a cluster-scoped resource.
    pub namespace: &'a str,
    /// Its name. Empty means the collection.
    pub name: &'a str,
}

impl Resource {
    /// One object of this resource.
    pub fn at<'a>(&'a self, namespace: &'a str, name: &'a str) -> Place<'a> {
        Place { resource: self, namespace, name }
    }

    /// The objects of this resource in a namespace.
    pub fn all_in<'a>(&'a self, namespace: &'a str) -> Place<'a> {
        self.at(namespace, "")
    }
}

impl Place<'_> {
    fn path(self) -> String {
        let Resource { group, version, plural, namespaced, .. } = self.resource;
        let root: &[&str] = if group.is_empty() { &["api", version] } else { &["apis", group, version] };
        let scope: &[&str] =
            if *namespaced && !self.namespace.is_empty() { &["namespaces", self.namespace] } else { &[] };
        let segments = root.iter().chain(scope).copied().chain([plural, self.name]).filter(|part| !part.is_empty());
        segments.flat_map(|part| std::iter::once("/").chain(utf8_percent_encode(part, ESCAPED))).collect()
    }
}

/// A request, and what to retry it on beyond a busy server or a lost connection.
#[derive(Clone)]
pub struct Request {
    method: Method,
    path: String,
    query: String,
    content_type: &'static str,
    accept: &'static str,
    body: Bytes,
    pub(super) once: bool,
    pub(super) waits_for_webhooks: bool,
    pub(super) follows_writes: bool,
}

impl Request {
    /// Reads a path that is no object, such as `/version`.
    pub fn path(path: impl Into<String>) -> Self {
        Self {
            method: Method::GET,
            path: path.into(),
            query: String::new(),
            content_type: JSON,
            accept: JSON,
            body: Bytes::new(),
            once: false,
            waits_for_webhooks: true,
            follows_writes: false,
        }
    }

    /// Reads an object or a collection.
    pub fn get(place: Place) -> Self {
        Self::path(place.path())
    }

    fn write(method: Method, place: Place, content_type: &'static str, body: &Value) -> Self {
        Self { method, content_type, body: Body::new(body).bytes(), ..Self::get(place) }
    }

    /// Creates an object. A retry may find that the first try made it.
    pub fn create(place: Place, object: &Value) -> Self {
        Self::post(Place { name: "", ..place }, object)
    }

    /// A create of the object that this request applies.
    pub fn as_create(&self, place: Place) -> Self {
        let collection = Self::get(Place { name: "", ..place });
        Self { method: Method::POST, accept: self.accept, body: self.body.clone(), ..collection }
    }

    /// Posts to exactly this place, as a subresource needs.
    pub fn post(place: Place, object: &Value) -> Self {
        Self::write(Method::POST, place, JSON, object)
    }

    /// Server-side apply. Without `force`, a field that another manager set otherwise is a conflict.
    pub fn apply(place: Place, object: &Value, manager: &str, force: bool) -> Self {
        let request = Self::write(Method::PATCH, place, "application/apply-patch+yaml", object);
        request.manager(manager).with("force", if force { "true" } else { "false" })
    }

    /// A JSON merge patch. A `metadata.resourceVersion` in it is a precondition.
    pub fn merge(place: Place, patch: &Value) -> Self {
        Self::write(Method::PATCH, place, "application/merge-patch+json", patch)
    }

    /// Deletes an object or a collection, with these `DeleteOptions`.
    pub fn delete(place: Place, options: &Value) -> Self {
        // 1.25 cannot read the options for a collection unless they say what they are.
        let mut options = options.clone();
        options.set(&["apiVersion"], "v1");
        options.set(&["kind"], "DeleteOptions");
        Self::write(Method::DELETE, place, JSON, &options)
    }

    /// Addresses a subresource, such as `status`.
    pub fn subresource(self, name: &str) -> Self {
        Self { path: format!("{}/{name}", self.path), ..self }
    }

    /// Adds a query parameter, unless its value is empty.
    pub fn with(mut self, key: &str, value: &str) -> Self {
        if !value.is_empty() {
            self.query.extend([if self.query.is_empty() { "?" } else { "&" }, key, "="]);
            self.query.extend(utf8_percent_encode(value, ESCAPED));
        }
        self
    }

    /// Names the field manager.
    pub fn manager(self, manager: &str) -> Self {
        self.with("fieldManager", manager)
    }

    /// Has the server check the request and store nothing.
    pub fn dry_run(self) -> Self {
        self.with("dryRun", "All")
    }

    /// Has a server from 1.25 on refuse unknown fields.
    pub fn strict(self) -> Self {
        self.with("fieldValidation", "Strict")
    }

    /// Asks for the object's metadata alone, which spares the server most of the encoding.
    pub fn metadata_only(self) -> Self {
        self.accepting("application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json")
    }

    /// Asks for the whole object after all.
    pub fn whole(self) -> Self {
        self.accepting(JSON)
    }

    /// Asks for the metadata alone of a collection's objects.
    pub fn list_metadata_only(self) -> Self {
        self.accepting("application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json")
    }

    pub(super) fn accepting(self, accept: &'static str) -> Self {
        Self { accept, ..self }
    }

    /// Takes the server's first answer, even one that might heal.
    pub fn once(self) -> Self {
        Self { once: true, ..self }
    }

    /// Fails at once if an admission webhook does not answer.
    pub fn without_waiting_for_webhooks(self) -> Self {
        Self { waits_for_webhooks: false, ..self }
    }

    /// Retries for a while if something is missing, since this run has just made what the request needs.
    pub fn following_writes(self) -> Self {
        Self { follows_writes: true, ..self }
    }

    pub(super) fn to_http(&self) -> Result<http::Request<kube::client::Body>, Failure> {
        http::Request::builder()
            .method(&self.method)
            .uri(format!("{}{}", self.path, self.query))
            .header(http::header::ACCEPT, self.accept)
            .header(http::header::CONTENT_TYPE, self.content_type)
            .header(http::header::USER_AGENT, concat!("deployer/", env!("CARGO_PKG_VERSION")))
            .body(self.body.clone().into())
            .map_err(|error| Failure::Unreadable(error.to_string()))
    }
}
