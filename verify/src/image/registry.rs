//! Calls to one repository of a registry, with the user's Docker credentials.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use deployer::problem::{Class, Problem};
use docker_credential::{CredentialRetrievalError, DockerCredential};
use futures::TryStreamExt;
use oci_client::client::{ClientConfig, ClientProtocol};
use oci_client::errors::{OciDistributionError, OciErrorCode};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference, RegistryOperation};
use reqwest::header::HeaderValue;

use super::Name;
use super::oci::{self, Blob, Descriptor};
use crate::http::explain;

const PATIENCE: Duration = Duration::from_secs(30);
/// The answer to an upload comes only when all of it has been sent.
const UPLOAD_PATIENCE: Duration = Duration::from_secs(1800);

/// The waits before a call that failed for a passing reason is made again.
const PAUSES: [Duration; 4] =
    [Duration::from_millis(500), Duration::from_secs(2), Duration::from_secs(5), Duration::from_secs(10)];

pub struct Registry {
    name: Name,
    patience: Duration,
    session: Mutex<Arc<Session>>,
}

/// The credentials as they were at one time, and a client with the tokens that they bought.
struct Session {
    client: Client,
    auth: RegistryAuth,
    /// Why the user's credentials are not in use, in case the registry wants some.
    no_login: Option<String>,
}

impl Session {
    async fn open(name: &Name, patience: Duration) -> Result<Self, Problem> {
        let (auth, no_login) = match login(name.0.resolve_registry()) {
            Ok(auth) => (auth, None),
            Err(reason) => (RegistryAuth::Anonymous, Some(reason)),
        };
        let config = ClientConfig {
            protocol: if name.is_loopback() {
                ClientProtocol::HttpsExcept(vec![name.0.registry().to_owned()])
            } else {
                ClientProtocol::Https
            },
            // Google's registries take no uploads in chunks.
            use_monolithic_push: true,
            connect_timeout: Some(PATIENCE),
            read_timeout: Some(patience),
            ..ClientConfig::default()
        };
        let client = Client::try_from(config).map_err(|error| Problem::new(Class::Internal, explain(&error)))?;
        client.store_auth_if_needed(name.0.resolve_registry(), &auth).await;
        Ok(Self { client, auth, no_login })
    }

    fn problem(&self, name: &Name, error: &OciDistributionError) -> Problem {
        let (class, host) = (class(error), name.0.registry());
        if class != Class::Forbidden {
            return Problem::new(class, format!("a call to the registry failed: {}", explain(error))).object(name);
        }
        let reason = self.no_login.as_deref().unwrap_or("it does not accept the credentials in Docker's config.json");
        Problem::new(class, format!("the registry refused access: {reason}")).object(name).fix(format!(
            "check the image's name, and run `docker login {host}` or `gcloud auth configure-docker {host}`"
        ))
    }
}

impl Registry {
    pub async fn connect(name: &Name, operation: RegistryOperation) -> Result<Self, Problem> {
        // The library panics where this fails, which is on a machine with no certificate authorities.
        reqwest::Client::builder().build().map_err(|error| {
            Problem::new(Class::Usage, format!("cannot make HTTPS requests: {}", explain(&error)))
                .fix("install the system's CA certificates, or name a bundle of them in SSL_CERT_FILE")
        })?;
        let (mut session, mut patience) = (Session::open(name, PATIENCE).await?, PATIENCE);
        session.client.auth(&name.0, &session.auth, operation).await.map_err(|error| session.problem(name, &error))?;
        if operation == RegistryOperation::Push {
            // It has shown that it answers, so it may now take its time.
            patience = UPLOAD_PATIENCE;
            session = Session::open(name, patience).await?;
        }
        Ok(Self { name: name.clone(), patience, session: Mutex::new(Arc::new(session)) })
    }

    /// Makes a call, and makes it again if the registry is busy or the connection breaks. A token, or the password that a
    /// credential helper gave, can expire at any time, so a refusal is tried once more with new ones.
    async fn call<T, Answer>(&self, call: impl Fn(Arc<Session>) -> Answer) -> Result<T, Problem>
    where
        Answer: Future<Output = Result<T, OciDistributionError>>,
    {
        let current = || self.session.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut pauses, mut renewed) = (PAUSES.into_iter(), false);
        loop {
            let session = current().clone();
            let error = match call(session.clone()).await {
                Ok(answer) => return Ok(answer),
                Err(error) => error,
            };
            if class(&error) == Class::Forbidden && !renewed {
                let new = Session::open(&self.name, self.patience).await?;
                (*current(), renewed) = (Arc::new(new), true);
            } else if let Some(pause) = pauses.next().filter(|_| may_pass(&error)) {
                tokio::time::sleep(pause).await;
            } else {
                return Err(session.problem(&self.name, &error));
            }
        }
    }

    /// The manifest or index of `name` with its digest, or `None` if the repository has no such image.
    pub async fn manifest(&self, name: &Name) -> Result<Option<(Vec<u8>, String)>, Problem> {
        let accepted = &[oci::MANIFEST, oci::INDEX, oci::DOCKER_MANIFEST, oci::DOCKER_INDEX];
        self.call(|session| async move {
            match session.client.pull_manifest_raw(&name.0, &session.auth, accepted).await {
                Ok((manifest, digest)) => Ok(Some((manifest.into(), digest))),
                Err(error) if class(&error) == Class::Package => Ok(None),
                Err(error) => Err(error),
            }
        })
        .await
    }

    /// Fetches a blob, and checks it against its size and digest.
    pub async fn blob(&self, descriptor: &Descriptor) -> Result<Blob, Problem> {
        self.call(|session| async move {
            let mut file = tempfile::tempfile()?;
            let mut chunks = session.client.pull_blob_stream(&self.name.0, descriptor.digest.as_str()).await?;
            let mut left = descriptor.size;
            while let Some(chunk) = chunks.try_next().await? {
                let too_large = || io::Error::other(format!("{} is larger than its manifest says", descriptor.digest));
                left = left.checked_sub(chunk.len() as u64).ok_or_else(too_large)?;
                file.write_all(&chunk)?;
            }
            Ok(Blob { descriptor: descriptor.clone(), file })
        })
        .await
    }

    /// Uploads a blob, unless the repository has it.
    pub async fn push_blob(&self, blob: &Blob) -> Result<(), Problem> {
        self.call(|session| async move {
            if !session.client.blob_exists(&self.name.0, &blob.descriptor.digest).await? {
                session.client.push_blob(&self.name.0, blob.read()?, &blob.descriptor.digest).await?;
            }
            Ok(())
        })
        .await
    }

    pub async fn push_manifest(&self, name: &Name, manifest: &Blob) -> Result<(), Problem> {
        self.call(|session| async move {
            let media_type = HeaderValue::from_static(oci::MANIFEST);
            session.client.push_manifest_raw(&name.0, manifest.read()?, media_type).await.map(drop)
        })
        .await
    }
}

/// The user's credentials for `host`, or why there are none. A public image needs none, so that is no error yet.
fn login(host: &str) -> Result<RegistryAuth, String> {
    // Docker files its own registry, the one that a bare name means, under an older form.
    let is_dockers = "bare".parse::<Reference>().is_ok_and(|bare| bare.resolve_registry() == host);
    let key = if is_dockers { format!("https://{host}/v1/") } else { host.to_owned() };
    match docker_credential::get_credential(&key) {
        Ok(DockerCredential::UsernamePassword(user, password)) => Ok(RegistryAuth::Basic(user, password)),
        Ok(DockerCredential::IdentityToken(_)) => {
            Err("Docker has an identity token for it, which is not supported".into())
        }
        Err(CredentialRetrievalError::HelperFailure { helper, stderr, .. }) => {
            Err(format!("the credential helper {helper} failed: {}", stderr.trim()))
        }
        Err(error) => Err(format!("Docker's config.json gives no credentials for it ({error})")),
    }
}

fn class(error: &OciDistributionError) -> Class {
    let of_status = |status| match status {
        401 | 403 => Class::Forbidden,
        404 => Class::Package,
        _ => Class::Unavailable,
    };
    match error {
        OciDistributionError::AuthenticationFailure(_) | OciDistributionError::UnauthorizedError { .. } => {
            Class::Forbidden
        }
        OciDistributionError::ServerError { code, .. } => of_status(*code),
        OciDistributionError::RequestError(error) => {
            error.status().map_or(Class::Unavailable, |it| of_status(it.as_u16()))
        }
        OciDistributionError::RegistryError { envelope, .. } => {
            match envelope.errors.first().map(|error| &error.code) {
                Some(OciErrorCode::Unauthorized | OciErrorCode::Denied) => Class::Forbidden,
                Some(
                    OciErrorCode::ManifestUnknown
                    | OciErrorCode::NameUnknown
                    | OciErrorCode::BlobUnknown
                    | OciErrorCode::NotFound,
                ) => Class::Package,
                _ => Class::Unavailable,
            }
        }
        _ => Class::Unavailable,
    }
}

/// Whether the registry was busy or the connection broke. A call that ran out of patience is not worth another.
fn may_pass(error: &OciDistributionError) -> bool {
    let is_busy = |status| matches!(status, 408 | 429 | 500 | 502..=504);
    let broke = |error: &reqwest::Error| !error.is_timeout() && error.status().is_none_or(|it| is_busy(it.as_u16()));
    match error {
        OciDistributionError::ServerError { code, .. } => is_busy(*code),
        OciDistributionError::RequestError(error) => broke(error),
        OciDistributionError::IoError(error) => {
            error.get_ref().and_then(|inner| inner.downcast_ref()).is_some_and(broke)
        }
        OciDistributionError::RegistryError { envelope, .. } => {
            envelope.errors.iter().any(|error| matches!(error.code, OciErrorCode::Toomanyrequests))
        }
        _ => false,
    }
}
