//! A request that did not succeed, as the server or the network put it.

use std::time::Duration;

use serde_json::Value;

use crate::object::Fields;

/// Why a request failed. [`Failure::cause`] says what it means.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    /// The server answered with an error.
    #[error("{}", .0.message)]
    Refused(Status),
    /// The connection could not be made, or broke.
    #[error("{0}")]
    Dropped(String),
    /// Nothing came back in time.
    #[error("the API server did not answer in time")]
    Stalled,
    /// A credential or the server's certificate is unusable.
    #[error("{0}")]
    Credentials(String),
    /// The answer is not what a Kubernetes API server sends.
    #[error("the API server's answer cannot be read: {0}")]
    Unreadable(String),
}

/// The server's own account of an error.
#[derive(Clone, Debug)]
pub struct Status {
    /// The HTTP status.
    pub code: u16,
    /// The machine-readable reason, such as `AlreadyExists`.
    pub reason: String,
    /// The text.
    pub message: String,
    /// Each field at fault, with its message.
    pub causes: Vec<(String, String)>,
    /// The resource that the error is about, in the plural.
    pub about: String,
    retry_after: Duration,
}

impl Status {
    /// Reads an error's body. A proxy on the way may have written it, so it need not be JSON.
    pub(super) fn new(code: u16, retry_after: Option<u32>, body: &[u8]) -> Self {
        let status: Value = serde_json::from_slice(body).unwrap_or_default();
        let message = match status.text("/message") {
            "" => {
                format!("HTTP {code}: {}", String::from_utf8_lossy(body).trim().chars().take(200).collect::<String>())
            }
            message => message.to_owned(),
        };
        let causes = status.list("/details/causes").iter();
        Self {
            code,
            message,
            reason: status.text("/reason").to_owned(),
            causes: causes.map(|cause| (cause.text("/field").to_owned(), cause.text("/message").to_owned())).collect(),
            about: status.text("/details/kind").to_owned(),
            retry_after: Duration::from_secs(retry_after.unwrap_or(0).into()),
        }
    }
}

impl Failure {
    /// The pause that the server asked for.
    pub(super) fn retry_after(&self) -> Duration {
        match self {
            Self::Refused(status) => status.retry_after,
            _ => Duration::ZERO,
        }
    }
}

impl From<kube::Error> for Failure {
    fn from(error: kube::Error) -> Self {
        use kube::client::AuthError;
        match error {
            kube::Error::HyperError(_) | kube::Error::Service(_) => {
                Self::Dropped(format!("the connection to the API server failed: {}", innermost(&error)))
            }
            // The error's own text has the plugin's stdout, where a token would be.
            kube::Error::Auth(AuthError::AuthExecRun { out, .. }) => Self::Credentials(format!(
                "the kubeconfig's auth plugin ended with {}: {}",
                out.status,
                String::from_utf8_lossy(&out.stderr).trim()
            )),
            error => Self::Credentials(error.to_string()),
        }
    }
}

/// The root cause: the layers above it only say that there was an error.
pub(super) fn innermost(mut error: &(dyn std::error::Error + 'static)) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
