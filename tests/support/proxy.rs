//! A proxy in front of a real API server. It speaks plain HTTP to the deployer, so it sees each request and can spoil it.

use std::io::{BufReader, Read};
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};

use base64::prelude::*;
use reqwest::{Certificate, Client};
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tokio::runtime::{Builder, Runtime};

use super::http::{Listener, Request, respond};
use super::{Account, Run, command};

/// What becomes of one request.
pub enum Fault {
    None,
    /// Answers with this status and `Retry-After`, and forwards nothing.
    Refuse(u16, Option<u32>),
    /// Answers with 200 and this body, and forwards nothing.
    Answer(Value),
    /// Drops the connection, and forwards nothing.
    ResetBefore,
    /// Forwards the request, then drops the connection in place of the answer.
    ResetAfter,
    /// Says nothing until the client hangs up.
    Stall,
    /// Forwards the request, does this, and then answers.
    Then(Box<dyn FnOnce()>),
}

pub struct Proxy {
    kubeconfig: NamedTempFile,
    seen: Arc<Mutex<Vec<Request>>>,
    _listener: Listener,
}

struct Upstream {
    runtime: Runtime,
    client: Client,
    server: String,
}

impl Proxy {
    /// `decide` is asked about each request, and may take its time.
    pub fn new(account: &Account, decide: impl Fn(&Request) -> Fault + Send + Sync + 'static) -> Self {
        let mut config: Value = serde_json::from_slice(&std::fs::read(account.kubeconfig()).unwrap()).unwrap();
        let upstream = Upstream::to(&config["clusters"][0]["cluster"]);
        let seen = Arc::new(Mutex::new(Vec::new()));
        let log = seen.clone();
        let listener = Listener::start(move |stream| {
            let mut stream = BufReader::new(stream);
            while let Some(request) = Request::read(&mut stream) {
                log.lock().unwrap().push(request.clone());
                if upstream.serve(&request, decide(&request), stream.get_mut()).is_none() {
                    return;
                }
            }
        });
        config["clusters"][0]["cluster"] = json!({"server": format!("http://127.0.0.1:{}", listener.port)});
        let kubeconfig = NamedTempFile::new().unwrap();
        std::fs::write(&kubeconfig, config.to_string()).unwrap();
        Self { kubeconfig, seen, _listener: listener }
    }

    /// A proxy that only looks on.
    pub fn watching(account: &Account) -> Self {
        Self::new(account, |_| Fault::None)
    }

    pub fn kubeconfig(&self) -> &Path {
        self.kubeconfig.path()
    }

    /// The binary behind this proxy, not yet started.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = command(arguments);
        command.env("KUBECONFIG", self.kubeconfig());
        command
    }

    pub fn deployer(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// The requests so far, in the order of their arrival.
    pub fn requests(&self) -> Vec<Request> {
        self.seen.lock().unwrap().clone()
    }

    /// Those that can change something, as `METHOD path` without the query.
    pub fn writes(&self) -> Vec<String> {
        let writes = self.requests().into_iter().filter(Request::writes);
        writes.map(|write| format!("{} {}", write.method, write.path.split('?').next().unwrap())).collect()
    }
}

impl Upstream {
    fn to(cluster: &Value) -> Self {
        let authority = BASE64_STANDARD.decode(cluster["certificate-authority-data"].as_str().unwrap()).unwrap();
        let client = Client::builder().tls_certs_only([Certificate::from_pem(&authority).unwrap()]).no_proxy();
        Self {
            runtime: Builder::new_current_thread().enable_all().build().unwrap(),
            client: client.build().unwrap(),
            server: cluster["server"].as_str().unwrap().to_owned(),
        }
    }

    /// `None` ends the connection.
    fn serve(&self, request: &Request, fault: Fault, stream: &mut TcpStream) -> Option<()> {
        let mut response = match &fault {
            Fault::Refuse(status, seconds) => {
                let headers = Vec::from_iter(seconds.map(|seconds| format!("retry-after: {seconds}")));
                return respond(stream, *status, &headers, [b"refused by the proxy".to_vec()]).ok();
            }
            Fault::Answer(body) => return respond(stream, 200, &[], [format!("{body}\n").into_bytes()]).ok(),
            Fault::ResetBefore => return None,
            Fault::Stall => return stream.read(&mut [0]).ok().and(None),
            Fault::None | Fault::ResetAfter | Fault::Then(_) => self.forward(request)?,
        };
        match fault {
            Fault::ResetAfter => return None,
            Fault::Then(act) => act(),
            _ => {}
        }
        let headers = response.headers().iter();
        let headers = headers.filter(|(name, _)| ["content-type", "warning", "retry-after"].contains(&name.as_str()));
        let headers: Vec<_> = headers.map(|(name, value)| format!("{name}: {}", value.to_str().unwrap())).collect();
        let status = response.status().as_u16();
        let body = std::iter::from_fn(|| Some(self.runtime.block_on(response.chunk()).ok()??.to_vec()));
        respond(stream, status, &headers, body).ok()
    }

    fn forward(&self, request: &Request) -> Option<reqwest::Response> {
        let url = format!("{}{}", self.server, request.path);
        let mut forwarded = self.client.request(request.method.parse().unwrap(), url).body(request.body.clone());
        for name in ["accept", "authorization", "content-type", "user-agent"] {
            forwarded = forwarded.header(name, request.header(name));
        }
        self.runtime.block_on(async { forwarded.send().await }).ok()
    }
}
