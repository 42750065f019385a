//! A blocking JSON client for the API server. It shares no code with the product, so that it can check it.

use std::path::Path;
use std::sync::LazyLock;

use base64::prelude::*;
use reqwest::{Certificate, Client, Method};
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Builder::new_current_thread().enable_all().build().unwrap());

/// Calls by path, such as `/api/v1/namespaces/shop/secrets/demo`. All but `try_get` and `send` panic on a refusal.
pub struct Api {
    client: Client,
    server: String,
    token: String,
}

impl Api {
    /// The kubeconfig must be JSON, with its token and certificate authority inline.
    pub fn new(kubeconfig: &Path) -> Self {
        let config: Value = serde_json::from_slice(&std::fs::read(kubeconfig).unwrap()).unwrap();
        let text = |pointer| config.pointer(pointer).and_then(Value::as_str).expect(pointer).to_owned();
        let authority = BASE64_STANDARD.decode(text("/clusters/0/cluster/certificate-authority-data")).unwrap();
        let client = Client::builder().tls_certs_only([Certificate::from_pem(&authority).unwrap()]).no_proxy();
        Self {
            client: client.build().unwrap(),
            server: text("/clusters/0/cluster/server"),
            token: text("/users/0/user/token"),
        }
    }

    /// The status and the body, whatever they are. A body that is not JSON, such as a log, comes as a string.
    pub fn send(&self, method: &str, path: &str, body: Option<(&str, &Value)>) -> (u16, Value) {
        let method = Method::from_bytes(method.as_bytes()).unwrap();
        let mut request = self.client.request(method, format!("{}{path}", self.server)).bearer_auth(&self.token);
        if let Some((content_type, body)) = body {
            request = request.header("content-type", content_type).body(body.to_string());
        }
        RUNTIME.block_on(async {
            let response = request.send().await.unwrap();
            let (status, text) = (response.status().as_u16(), response.text().await.unwrap());
            (status, serde_json::from_str(&text).unwrap_or(Value::String(text)))
        })
    }

    #[track_caller]
    fn must(&self, method: &str, path: &str, body: Option<(&str, &Value)>) -> Value {
        let (status, answer) = self.send(method, path, body);
        assert!(status < 300, "{method} {path}: {status} {answer}");
        answer
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.must("GET", path, None)
    }

    /// `None` if there is no such object.
    #[track_caller]
    pub fn try_get(&self, path: &str) -> Option<Value> {
        let (status, answer) = self.send("GET", path, None);
        assert!(status == 200 || status == 404, "GET {path}: {status} {answer}");
        (status == 200).then_some(answer)
    }

    #[track_caller]
    pub fn list(&self, path: &str) -> Vec<Value> {
        self.get(path)["items"].as_array().cloned().unwrap_or_default()
    }

    /// The names of the objects in the collection at `path`.
    #[track_caller]
    pub fn names(&self, path: &str) -> Vec<String> {
        self.list(path).iter().map(|object| object["metadata"]["name"].as_str().unwrap().to_owned()).collect()
    }

    /// Adds `object` to the collection at `path`.
    #[track_caller]
    pub fn create(&self, path: &str, object: &Value) -> Value {
        self.must("POST", path, Some(("application/json", object)))
    }

    /// A JSON merge patch.
    #[track_caller]
    pub fn patch(&self, path: &str, patch: &Value) -> Value {
        self.must("PATCH", path, Some(("application/merge-patch+json", patch)))
    }

    /// A forced server-side apply by the field manager `manager`.
    #[track_caller]
    pub fn apply(&self, path: &str, manager: &str, object: &Value) -> Value {
        let path = format!("{path}?fieldManager={manager}&force=true");
        self.must("PATCH", &path, Some(("application/apply-patch+yaml", object)))
    }

    /// Deletes an object. The garbage collector then removes what it owns.
    #[track_caller]
    pub fn delete(&self, path: &str) {
        self.must("DELETE", &format!("{path}?propagationPolicy=Background"), None);
    }

    /// Waits until the object exists and `holds`, and gives it.
    #[track_caller]
    pub fn wait_for(&self, path: &str, holds: impl Fn(&Value) -> bool) -> Value {
        super::wait_for(path, || self.try_get(path).filter(&holds))
    }

    #[track_caller]
    pub fn wait_until_gone(&self, path: &str) {
        super::wait_until(&format!("{path} to go"), || self.try_get(path).is_none());
    }
}
