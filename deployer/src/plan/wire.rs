//! An object as it is sent: normalised as `kubectl apply` would, with our bookkeeping added.

use std::fmt::Write;

use aws_lc_rs::digest::SHA256;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::{Object, Target, is_namespace_owner, keys, ownership};
use crate::object::{Body, Fields, Key};

/// What a manifest that was exported from a cluster has, and only a server may set.
const SERVER_SET: [&str; 6] =
    ["uid", "resourceVersion", "generation", "creationTimestamp", "selfLink", "managedFields"];

impl Target {
    /// The value of [`keys::OWNER`] on this install's objects.
    pub fn owner(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }

    /// The field manager. Each install has its own, so that one that meets another's object gets a conflict.
    pub fn manager(&self) -> String {
        format!("{MANAGER_PREFIX}{}", self.owner()).chars().take(128).collect()
    }

    /// Whether this is the namespace that we install into, which is never ours to own or delete.
    pub fn is_home(&self, key: &Key) -> bool {
        key.is("", "Namespace") && key.name == self.namespace
    }
}

pub(super) const MANAGER_PREFIX: &str = "deployer/";

/// The body to send for an object, given the one that exists.
pub fn prepare(object: &Object, live: Option<&Value>, target: &Target) -> Value {
    let mut body = object.body.value();
    normalise(&mut body, &object.key);

    // The namespace may take along only what this test made.
    let uid = target.namespace_uid.as_deref().unwrap_or_default();
    let ours = |owner: &Value| is_namespace_owner(owner) && owner["uid"] == uid;
    if live.is_some_and(|live| !live.list("/metadata/ownerReferences").iter().any(ours)) {
        ownership::drop_owners(&mut body, ours);
    }
    if !target.is_home(&object.key) {
        body.set(&["metadata", "annotations", keys::OWNER], target.owner());
    }
    if let Some(replicas) = body["spec"]["replicas"].as_u64() {
        body.set(&["metadata", "annotations", keys::REPLICAS], replicas.to_string());
    }
    let digest = digest(&Body::new(&body).bytes());
    body.set(&["metadata", "annotations", keys::DIGEST], digest);
    body
}

/// Makes server-side apply give what `kubectl apply` gives.
pub fn normalise(body: &mut Value, key: &Key) {
    drop_nulls(body);
    for field in SERVER_SET {
        body.remove(&["metadata", field]);
    }
    body.remove(&["metadata", "annotations", keys::LAST_APPLIED]);
    if key.namespace.is_empty() || body.text("/metadata/namespace").is_empty() {
        body.remove(&["metadata", "namespace"]);
    }
    if key.is("", "Secret") {
        fold_string_data(body);
    }
    // A controller fills in these rules, and an empty list would take them away again on each run.
    if body.get("aggregationRule").is_some() && body.list("/rules").is_empty() {
        body.remove(&["rules"]);
    }
}

/// Server-side apply would turn a null label or data value into an empty string.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(map) => {
            map.retain(|_, value| !value.is_null());
            map.values_mut().for_each(drop_nulls);
        }
        Value::Array(list) => list.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

/// A key that leaves `stringData` would stay in the Secret. What is not text stays, for the server to refuse.
fn fold_string_data(secret: &mut Value) {
    let Some(entries) = secret["stringData"].as_object() else { return };
    let encoded = entries.iter().map(|(key, value)| Some((key.clone(), BASE64_STANDARD.encode(value.as_str()?))));
    let Some(encoded) = encoded.collect::<Option<Vec<_>>>() else { return };
    secret.remove(&["stringData"]);
    for (key, value) in encoded {
        secret.set(&["data", &key], value);
    }
}

/// The first 128 bits of a SHA-256, in hexadecimal.
pub fn digest(bytes: &[u8]) -> String {
    let digest = aws_lc_rs::digest::digest(&SHA256, bytes);
    digest.as_ref().iter().take(16).fold(String::new(), |mut text, byte| {
        let _ = write!(text, "{byte:02x}");
        text
    })
}
