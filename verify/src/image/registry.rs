//! Calls to one repository of a registry, with the user's Docker credentials.

use std::io::{self, Write};
use std::time::Duration;

use deployer::problem::{Class, Problem};
use docker_credential::{CredentialRetrievalError, DockerCredential};
use futures::TryStreamExt;
use oci_client::client::{ClientConfig, ClientProtocol};
use oci_client::errors::{OciDistributionError, OciErrorCode};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, RegistryOperation};
use reqwest::header::HeaderValue;

use super::Name;
use super::oci::{self, Blob, Descriptor};
use crate::http::explain;

const PATIENCE: Duration = Duration::from_secs(30);
/// The answer to an upload comes only when all of it has been sent.
const UPLOAD_PATIENCE: Duration = Duration::from_secs(1800);

pub struct Registry {
    client: Client,
    name: Name,
    auth: RegistryAuth,
    /// Why the user's credentials are not in use, in case the registry wants some.
    no_login: Option<String>,
}

impl Registry {
    pub async fn connect(name: &Name, operation: RegistryOperation) -> Result<Self, Problem> {
        // The library panics where this fails, which is on a machine with no certificate authorities.
        reqwest::Client::builder().build().map_err(|error| {
            Problem::new(Class::Usage, format!("cannot make HTTPS requests: {}", explain(&error)))
                .fix("install the system's CA certificates, or name a bundle of them in SSL_CERT_FILE")
        })?;
        let (auth, no_login) = match login(name.0.resolve_registry()) {
            Ok(auth) => (auth, None),
            Err(reason) => (RegistryAuth::Anonymous, Some(reason)),
        };
        let client = |read_timeout| {
            let config = ClientConfig {
                protocol: if name.is_loopback() {
                    ClientProtocol::HttpsExcept(vec![name.0.registry().to_owned()])
                } else {
                    ClientProtocol::Https
                },
                // Google's registries take no uploads in chunks.
                use_monolithic_push: true,
                connect_timeout: Some(PATIENCE),
                read_timeout: Some(read_timeout),
                ..ClientConfig::default()
            };
            Client::try_from(config).map_err(|error| Problem::new(Class::Internal, explain(&error)))
        };
        let mut registry = Self { client: client(PATIENCE)?, name: name.clone(), auth, no_login };
        registry.client.auth(&name.0, &registry.auth, operation).await.map_err(|error| registry.problem(error))?;
        if operation == RegistryOperation::Push {
            // It has shown that it answers, so it may now take its time.
            registry.client = client(UPLOAD_PATIENCE)?;
            registry.client.store_auth_if_needed(name.0.resolve_registry(), &registry.auth).await;
        }
        Ok(registry)
    }

    /// The manifest or index of `name` with its digest, or `None` if the repository has no such image.
    pub async fn manifest(&self, name: &Name) -> Result<Option<(Vec<u8>, String)>, Problem> {
        let accepted = [oci::MANIFEST, oci::INDEX, oci::DOCKER_MANIFEST, oci::DOCKER_INDEX];
        match self.client.pull_manifest_raw(&name.0, &self.auth, &accepted).await {
            Ok((manifest, digest)) => Ok(Some((manifest.into(), digest))),
            Err(error) if class(&error) == Class::Package => Ok(None),
            Err(error) => Err(self.problem(error)),
        }
    }

    /// Fetches a blob, and checks it against its size and digest.
    pub async fn blob(&self, descriptor: &Descriptor) -> Result<Blob, Problem> {
        let fetch = async {
            let mut file = tempfile::tempfile()?;
            let mut chunks = self.client.pull_blob_stream(&self.name.0, descriptor.digest.as_str()).await?;
            let mut left = descriptor.size;
            while let Some(chunk) = chunks.try_next().await? {
                let too_large = || io::Error::other(format!("{} is larger than its manifest says", descriptor.digest));
                left = left.checked_sub(chunk.len() as u64).ok_or_else(too_large)?;
                file.write_all(&chunk)?;
            }
            Ok(Blob { descriptor: descriptor.clone(), file })
        };
        fetch.await.map_err(|error| self.problem(error))
    }

    /// Uploads a blob, unless the repository has it.
    pub async fn push_blob(&self, blob: &Blob) -> Result<(), Problem> {
        let push = async {
            if !self.client.blob_exists(&self.name.0, &blob.descriptor.digest).await? {
                self.client.push_blob(&self.name.0, blob.read()?, &blob.descriptor.digest).await?;
            }
            Ok(())
        };
        push.await.map_err(|error| self.problem(error))
    }

    pub async fn push_manifest(&self, name: &Name, manifest: &Blob) -> Result<(), Problem> {
        let media_type = HeaderValue::from_static(oci::MANIFEST);
        let push = async { self.client.push_manifest_raw(&name.0, manifest.read()?, media_type).await };
        push.await.map(drop).map_err(|error| self.problem(error))
    }

    fn problem(&self, error: OciDistributionError) -> Problem {
        let (class, host) = (class(&error), self.name.0.registry());
        if class != Class::Forbidden {
            return Problem::new(class, format!("a call to the registry failed: {}", explain(&error)))
                .object(&self.name);
        }
        let reason = self.no_login.as_deref().unwrap_or("it does not accept the credentials in Docker's config.json");
        Problem::new(class, format!("the registry refused access: {reason}")).object(&self.name).fix(format!(
            "check the image's name, and run `docker login {host}` or `gcloud auth configure-docker {host}`"
        ))
    }
}

/// The user's credentials for `host`, or why there are none. A public image needs none, so that is no error yet.
fn login(host: &str) -> Result<RegistryAuth, String> {
    // Docker files its own registry under an older name.
    let key = if host == "index.docker.io" { "https://index.docker.io/v1/" } else { host };
    match docker_credential::get_credential(key) {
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
