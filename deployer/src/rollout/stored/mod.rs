//! What a run keeps in the cluster for later runs. Each format has a version, and docs/stored-formats.md describes it.

pub(super) mod delete_hooks;
pub mod inventory;
pub mod record;
pub mod vault;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::cluster::builtin;
use crate::compat::Resource;
use crate::object::Fields;
use crate::plan::keys;
use crate::problem::{Class, Problem};

/// The field manager of our bookkeeping, apart from that of the app's objects.
pub const MANAGER: &str = "deployer";

const SECRET_FORMAT: &str = "1";
const SECRET_KEY: &str = "data.json";

/// The resource of Secrets.
pub fn secrets() -> Resource {
    builtin("v1", "Secret", "secrets", true)
}

/// The resource of ConfigMaps.
pub fn config_maps() -> Resource {
    builtin("v1", "ConfigMap", "configmaps", true)
}

/// The reference that makes an Application an object's owner.
pub fn owned_by(application: &Value) -> Value {
    let metadata = &application["metadata"];
    json!([{"apiVersion": "app.k8s.io/v1beta1", "kind": "Application", "name": metadata["name"], "uid": metadata["uid"]}])
}

/// A Secret of ours, named after the Application, that holds one JSON document.
fn secret_holding(content: &Value, name: &str, application: &Value) -> Value {
    let (owner, namespace) = (application.text("/metadata/name"), application.text("/metadata/namespace"));
    json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {
            "name": name,
            "labels": {keys::NAME_LABEL: owner},
            "annotations": {keys::FORMAT: SECRET_FORMAT, keys::OWNER: format!("{namespace}/{owner}")},
            "ownerReferences": owned_by(application),
        },
        "data": {SECRET_KEY: BASE64_STANDARD.encode(content.to_string())},
    })
}

fn content_of<T: DeserializeOwned>(secret: &Value) -> Result<T, Problem> {
    let object = format!("Secret {}/{}", secret.text("/metadata/namespace"), secret.text("/metadata/name"));
    let content = match secret.annotation(keys::FORMAT) {
        Some(SECRET_FORMAT) => {
            let bytes = BASE64_STANDARD.decode(secret["data"][SECRET_KEY].as_str().unwrap_or_default()).ok();
            bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).ok_or_else(|| {
                Problem::new(Class::Conflict, format!("its `{SECRET_KEY}` is damaged")).fix("Restore it from a backup.")
            })
        }
        Some(format) => Err(from_a_later_release(format)),
        None => Err(Problem::new(Class::Conflict, "the deployer needs this name, and did not make this Secret")
            .fix("Rename the Secret, or install under another name.")),
    };
    content.map_err(|problem| problem.object(object))
}

fn from_a_later_release(format: &str) -> Problem {
    Problem::new(Class::Conflict, format!("a later release of the deployer wrote it, in format {format}"))
        .fix("Use that release or a newer one.")
}
