//! An admission webhook on loopback.

use std::io::BufReader;
use std::sync::{Arc, Mutex};

use base64::prelude::*;
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use super::http::{Listener, Request, respond};

pub struct Webhook {
    certificate: String,
    reviews: Arc<Mutex<Vec<Value>>>,
    listener: Listener,
}

impl Webhook {
    /// `judge` gets each review's request and gives its response, or `None` to hang up as a pod does that is not ready.
    pub fn new(judge: impl Fn(&Value) -> Option<Value> + Send + Sync + 'static) -> Self {
        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let key = PrivateKeyDer::Pkcs8(identity.signing_key.serialize_der().into());
        let config = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
        let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let config = Arc::new(config.with_single_cert(vec![identity.cert.der().clone()], key).unwrap());
        let reviews = Arc::new(Mutex::new(Vec::new()));
        let log = reviews.clone();
        let listener = Listener::start(move |stream| {
            let mut stream = BufReader::new(StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), stream));
            while let Some(request) = Request::read(&mut stream) {
                let mut review: Value = serde_json::from_slice(&request.body).unwrap();
                let asked = review["request"].take();
                let Some(response) = judge(&asked) else { return };
                review["response"] = response;
                review["response"]["uid"] = asked["uid"].clone();
                log.lock().unwrap().push(asked);
                let headers = ["content-type: application/json".to_owned()];
                let _ = respond(stream.get_mut(), 200, &headers, [review.to_string().into_bytes()]);
            }
        });
        Self { certificate: identity.cert.pem(), reviews, listener }
    }

    /// The requests that it has answered.
    pub fn reviews(&self) -> Vec<Value> {
        self.reviews.lock().unwrap().clone()
    }

    /// A configuration that sends it each write of `resource` in one namespace, and nothing else.
    pub fn registration(&self, namespace: &str, resource: &str) -> Value {
        json!({
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": "ValidatingWebhookConfiguration",
            "metadata": {"name": namespace},
            "webhooks": [{
                "name": format!("check.{namespace}.example.com"),
                "admissionReviewVersions": ["v1"],
                "sideEffects": "None",
                "clientConfig": {
                    "url": format!("https://127.0.0.1:{}/", self.listener.port),
                    "caBundle": BASE64_STANDARD.encode(&self.certificate),
                },
                "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
                "rules": [{"apiGroups": ["*"], "apiVersions": ["*"], "resources": [resource], "operations": ["CREATE", "UPDATE"]}],
            }],
        })
    }
}
