//! The admission webhooks that an app registers, and the objects that they intercept.

use serde_json::Value;

use super::Object;
use crate::object::{Fields, Key};

/// One entry of a webhook configuration.
#[derive(Clone, Debug)]
pub struct Webhook {
    /// Its name, as the server's errors quote it.
    pub name: String,
    /// The configuration that holds it.
    pub registration: Key,
    /// The namespace and name of the Service that answers, unless a URL does.
    pub service: Option<(String, String)>,
    /// Whether a request fails while it does not answer.
    pub required: bool,
    rules: Vec<Value>,
}

impl Webhook {
    /// Whether its rules name the object's resource. Selectors are left to the server.
    pub fn intercepts(&self, object: &Object) -> bool {
        self.rules.iter().any(|rule| {
            let has = |list, names: &[&str]| rule.list(list).iter().any(|entry| names.iter().any(|name| entry == name));
            has("/apiGroups", &["*", &object.resource.group])
                && has("/resources", &["*", "*/*", &object.resource.plural])
                && has("/operations", &["*", "CREATE", "UPDATE"])
        })
    }
}

pub(super) fn registered_by(key: &Key, body: &Value) -> Vec<Webhook> {
    if key.group != "admissionregistration.k8s.io" {
        return Vec::new();
    }
    let default_policy = if body.text("/apiVersion").ends_with("/v1beta1") { "Ignore" } else { "Fail" };
    let webhooks = body.list("/webhooks").iter().map(|webhook| Webhook {
        name: webhook.text("/name").to_owned(),
        registration: key.clone(),
        service: webhook
            .pointer("/clientConfig/service")
            .filter(|service| service.is_object())
            .map(|service| (service.text("/namespace").to_owned(), service.text("/name").to_owned())),
        required: webhook["failurePolicy"].as_str().unwrap_or(default_policy) == "Fail",
        rules: webhook.list("/rules").to_vec(),
    });
    webhooks.collect()
}
