//! The only code that talks to the API server.
//!
//! Objects travel as untyped JSON, since typed ones drop the fields that they do not know. Every request is safe to
//! repeat, and is repeated for as long as its failure can heal and the deadline allows.

mod access;
mod cause;
mod connect;
mod discovery;
mod failure;
mod lookup;
mod objects;
mod request;
mod watch;

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::BodyExt;
use serde_json::Value;
use tokio::time::Instant;

pub use self::cause::Cause;
use self::connect::Connection;
pub use self::connect::Kubeconfig;
pub use self::failure::{Failure, Status};
pub use self::lookup::LiveLookup;
pub use self::request::{Place, Request, account_resource, builtin, namespace_resource, pod_resource};
pub use self::watch::Change;
use crate::event::{Event, Events};
use crate::problem::Result;

/// Requests in flight at once: enough to hide a slow network, and under what the server queues for one client.
pub const IN_FLIGHT: usize = 64;

/// How long a wrong address is tried outside a Job. A Job runs once, so it waits out a control plane's restart.
const FIRST_CONTACT: Duration = Duration::from_secs(15);

/// How long something that this install has just made may take to become usable.
const PROPAGATION: Duration = Duration::from_secs(30);

/// A connection and a deadline. Clones share the connection.
#[derive(Clone)]
pub struct Cluster {
    connection: Arc<Connection>,
    events: Events,
    deadline: Instant,
    allowed: Duration,
}

/// A successful answer.
pub struct Reply {
    /// Whether the request made a new object.
    pub created: bool,
    /// The server's warnings.
    pub warnings: Vec<String>,
    body: Bytes,
}

impl Reply {
    /// The body as a tree.
    pub fn value(&self) -> Result<Value, Failure> {
        self.parse()
    }

    fn parse<'a, T: serde::Deserialize<'a>>(&'a self) -> Result<T, Failure> {
        serde_json::from_slice(&self.body).map_err(|error| Failure::Unreadable(error.to_string()))
    }
}

impl Cluster {
    /// Reads the credentials. It sends nothing. Requests are retried until `timeout` has passed.
    pub async fn open(kubeconfig: &Kubeconfig, timeout: Duration, events: &Events) -> Result<Self> {
        let connection = Arc::new(Connection::new(kubeconfig).await?);
        Ok(Self { connection, events: events.clone(), deadline: Instant::now(), allowed: timeout }.within(timeout))
    }

    /// The same connection, with a deadline that starts now.
    pub fn within(&self, timeout: Duration) -> Self {
        let allowed = timeout.min(Duration::from_secs(365 * 24 * 3600));
        Self { deadline: Instant::now() + allowed, allowed, ..self.clone() }
    }

    /// The same server and deadline, as the holder of a bearer token.
    pub fn with_token(&self, token: &str) -> Self {
        Self { connection: Arc::new(self.connection.with_token(token)), ..self.clone() }
    }

    /// The same server and deadline, acting as another user.
    pub fn impersonating(&self, user: &str) -> Self {
        Self { connection: Arc::new(self.connection.impersonating(user)), ..self.clone() }
    }

    /// The same connection, reporting to another sink.
    pub fn reporting_to(&self, events: &Events) -> Self {
        Self { events: events.clone(), ..self.clone() }
    }

    /// Whether the server is known to be there.
    pub fn has_answered(&self) -> bool {
        self.connection.worth_waiting_for()
    }

    /// Where progress goes.
    pub fn events(&self) -> &Events {
        &self.events
    }

    /// When retries and waits end.
    pub fn deadline(&self) -> Instant {
        self.deadline
    }

    /// The time that the deadline allowed.
    pub fn timeout(&self) -> Duration {
        self.allowed
    }

    /// The namespace of the kubeconfig's context, or the pod's own.
    pub fn default_namespace(&self) -> &str {
        self.connection.default_namespace()
    }

    /// Sends a request and reads its whole answer. It costs one round trip, more only after a failure that can heal.
    pub async fn send(&self, request: &Request) -> Result<Reply, Failure> {
        self.retrying(request, async |response| {
            let created = response.status() == http::StatusCode::CREATED;
            let warnings = response.headers().get_all(http::header::WARNING).iter().filter_map(warning).collect();
            Ok(Reply { created, warnings, body: read(response).await? })
        })
        .await
    }

    async fn retrying<T>(
        &self,
        request: &Request,
        finish: impl AsyncFn(Response) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let started = Instant::now();
        let mut backoff = Backoff::default();
        // Admission webhooks can make an honest answer slow, so each stall doubles the time for the next try.
        let mut patience = (self.allowed / 8).clamp(Duration::from_secs(1), Duration::from_secs(15));
        let mut renewed_credentials = false;
        let mut told = false;
        loop {
            let generation = self.connection.generation();
            let attempt = async { finish(self.exchange(request).await?).await };
            let limit = self.deadline.min(Instant::now() + patience);
            let failure = match tokio::time::timeout_at(limit, attempt).await {
                Ok(Ok(answer)) => return Ok(answer),
                Ok(Err(failure)) => failure,
                Err(_) => {
                    patience *= 2;
                    Failure::Stalled
                }
            };
            let heals = match failure.cause() {
                Cause::Busy => !request.once,
                Cause::Unreachable => {
                    self.connection.discard(generation);
                    self.connection.worth_waiting_for() || started.elapsed() < FIRST_CONTACT
                }
                Cause::WebhookDown => !request.once && request.waits_for_webhooks,
                Cause::NotFound | Cause::MissingDependency | Cause::MissingNamespace => {
                    request.follows_writes && started.elapsed() < PROPAGATION
                }
                Cause::Unauthorized => {
                    self.connection.discard(generation);
                    !std::mem::replace(&mut renewed_credentials, true)
                }
                _ => false,
            };
            let pause = backoff.next().max(failure.retry_after());
            if !heals || Instant::now() + pause >= self.deadline {
                return Err(failure);
            }
            if started.elapsed() > Duration::from_secs(1) && !std::mem::replace(&mut told, true) {
                self.events.emit(Event::Waiting, format!("trying again: {failure}"));
            }
            tokio::time::sleep(pause).await;
        }
    }

    async fn exchange(&self, request: &Request) -> Result<Response, Failure> {
        let response = self.connection.send(request.to_http()?).await?;
        if response.status().is_success() {
            return Ok(response);
        }
        let code = response.status().as_u16();
        let retry_after = response.headers().get(http::header::RETRY_AFTER).and_then(|value| value.to_str().ok());
        let retry_after = retry_after.and_then(|seconds| seconds.parse().ok());
        Err(Failure::Refused(Status::new(code, retry_after, &read(response).await?)))
    }

    /// Calls `check` at growing intervals until it gives something. `None` means that the deadline came first.
    pub async fn poll<T, E>(&self, mut check: impl AsyncFnMut() -> Result<Option<T>, E>) -> Result<Option<T>, E> {
        let mut backoff = Backoff::default();
        loop {
            let found = check().await?;
            let pause = backoff.next().min(Duration::from_millis(250));
            if found.is_some() || Instant::now() + pause * 2 >= self.deadline {
                return Ok(found);
            }
            tokio::time::sleep(pause).await;
        }
    }
}

type Response = http::Response<kube::client::Body>;

async fn read(response: Response) -> Result<Bytes, Failure> {
    Ok(response.into_body().collect().await?.to_bytes())
}

/// The text of a header such as `299 - "policy/v1beta1 is deprecated"`.
fn warning(header: &http::HeaderValue) -> Option<String> {
    let header = String::from_utf8_lossy(header.as_bytes());
    let quoted = header.splitn(3, ' ').nth(2)?;
    Some(serde_json::from_str(quoted).unwrap_or_else(|_| quoted.to_owned()))
}

/// Pauses that double from 5 ms to 2 s, spread out so that parallel requests do not return together.
#[derive(Default)]
struct Backoff(u32);

impl Backoff {
    fn next(&mut self) -> Duration {
        let longest = (5 << self.0).min(2000);
        self.0 = (self.0 + 1).min(10);
        Duration::from_millis(fastrand::u64(longest / 2..=longest))
    }
}
