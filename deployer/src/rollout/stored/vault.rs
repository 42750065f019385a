//! The Secret that keeps generated passwords and certificates from one run to the next.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::{MANAGER, config_maps, content_of, secret_holding, secrets};
use crate::cluster::{Cause, Cluster, Failure, Request};
use crate::object::{Fields, Key};
use crate::params::Given;
use crate::problem::Result;

/// The stored values of one Application.
pub struct Vault {
    /// The Secret.
    pub key: Key,
    /// Each generated-type parameter that a run has ever had, with its latest value.
    pub values: BTreeMap<String, String>,
    live: Option<Value>,
}

impl Vault {
    /// The Secret that holds an Application's values.
    pub fn key_for(name: &str, namespace: &str) -> Key {
        let name = format!("{name}-deployer-secrets");
        Key { group: String::new(), kind: "Secret".to_owned(), namespace: namespace.to_owned(), name }
    }

    /// Reads it. One request. The inner error is the server's refusal to show it.
    pub async fn read(cluster: &Cluster, name: &str, namespace: &str) -> Result<Result<Self, Failure>> {
        let key = Self::key_for(name, namespace);
        let live = match cluster.get(secrets().at(namespace, &key.name)).await {
            Err(failure) if failure.cause() == Cause::Denied => return Ok(Err(failure)),
            live => live.map_err(|failure| failure.about(&key))?,
        };
        let values: BTreeMap<String, String> = live.as_ref().map(content_of).transpose()?.unwrap_or_default();
        for value in values.values() {
            let certificate: Value = serde_json::from_str(value).unwrap_or_default();
            [value, certificate.text("/private_key")].iter().for_each(|secret| cluster.events().secrets().add(secret));
        }
        Ok(Ok(Self { key, values, live }))
    }

    /// The Secret's uid, if it exists.
    pub fn uid(&self) -> Option<&str> {
        self.live.as_ref().map(|live| live.text("/metadata/uid"))
    }

    /// Whether it stays when the Application is deleted.
    pub fn outlives(&self) -> bool {
        self.live.as_ref().is_some_and(|live| live.list("/metadata/ownerReferences").is_empty())
    }

    /// The request that stores `kept`, unless all is stored already. It fails if another run has written meanwhile.
    ///
    /// With `outlives`, the Application does not own the Secret, then or ever after: volume claims stay when the
    /// Application is deleted, and their data opens only with these values.
    pub fn write(&self, kept: BTreeMap<String, String>, application: &Value, outlives: bool) -> Option<Request> {
        let mut values = self.values.clone();
        values.extend(kept);
        let mut secret = secret_holding(&json!(values), &self.key.name, application);
        if outlives || self.outlives() {
            secret.set(&["metadata", "ownerReferences"], json!([]));
        }
        let resource = secrets();
        let place = resource.at(&self.key.namespace, &self.key.name);
        let request = match &self.live {
            None if values.is_empty() => return None,
            None => Request::create(place, &secret),
            Some(live) => {
                let owners = "/metadata/ownerReferences";
                if values == self.values && live.list(owners) == secret.list(owners) {
                    return None;
                }
                secret.set(&["metadata", "resourceVersion"], live.text("/metadata/resourceVersion"));
                Request::merge(place, &secret)
            }
        };
        Some(request.manager(MANAGER).metadata_only())
    }
}

/// Whether a failed write means that another run stored its values first, so that this one must start over with those.
pub fn lost_the_race(failure: &Failure) -> bool {
    matches!(failure.cause(), Cause::AlreadyExists | Cause::Stale | Cause::NotFound)
}

/// The parameters in `NAME-deployer-config`, where the console left them. Two requests at once.
pub async fn earlier_config(cluster: &Cluster, name: &str, namespace: &str) -> Result<Option<Given>> {
    let name = format!("{name}-deployer-config");
    let (secrets, config_maps) = (secrets(), config_maps());
    let (secret, config_map) =
        futures::join!(cluster.get(secrets.at(namespace, &name)), cluster.get(config_maps.at(namespace, &name)));
    let config_map =
        config_map.or_else(|failure| if failure.cause() == Cause::Denied { Ok(None) } else { Err(failure) });
    let entries = |object: &Value| object["data"].as_object().cloned().unwrap_or_default().into_iter();
    let text = |value: Value| value.as_str().unwrap_or_default().to_owned();
    let decoded =
        |value| String::from_utf8_lossy(&BASE64_STANDARD.decode(text(value)).unwrap_or_default()).into_owned();
    let files: BTreeMap<String, String> = match (secret?, config_map?) {
        (Some(secret), _) => entries(&secret).map(|(key, value)| (key, decoded(value))).collect(),
        (None, Some(config_map)) => entries(&config_map).map(|(key, value)| (key, text(value))).collect(),
        (None, None) => return Ok(None),
    };
    Given::from_config(&files).map(Some)
}
