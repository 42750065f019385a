//! Credentials, and the one HTTP/2 connection that all requests share.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hyper_util::client::legacy::connect::{Connection as _, HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::{Body, ConfigExt};
use kube::config::{AuthInfo, KubeConfigOptions, KubeconfigError};
use tower::{BoxError, ServiceBuilder, ServiceExt};

use super::failure::{Failure, innermost};
use crate::problem::{Class, Problem};

/// Where the credentials are. With neither field, it is `$KUBECONFIG`, `~/.kube/config`, then the pod's account.
#[derive(Clone, Debug, Default)]
pub struct Kubeconfig {
    /// The file.
    pub path: Option<PathBuf>,
    /// The context in it.
    pub context: Option<String>,
}

impl Kubeconfig {
    /// The settings, and whether they are a pod's.
    async fn load(&self) -> Result<(kube::Config, bool), KubeconfigError> {
        let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        let named = self.context.is_some() || std::env::var_os("KUBECONFIG").is_some_and(|path| !path.is_empty());
        let loaded = match &self.path {
            Some(path) => {
                kube::Config::from_custom_kubeconfig(kube::config::Kubeconfig::read_from(path)?, &options).await
            }
            None => kube::Config::from_kubeconfig(&options).await,
        };
        match loaded {
            // A kubeconfig that was asked for and is broken must not quietly become another cluster.
            Err(error) if self.path.is_none() && !named => Ok((kube::Config::incluster().map_err(|_| error)?, true)),
            loaded => Ok((loaded?, false)),
        }
    }
}

pub(super) struct Connection {
    config: kube::Config,
    client: tokio::sync::Mutex<Option<(u64, kube::Client)>>,
    generation: AtomicU64,
    worth_waiting_for: AtomicBool,
}

impl Connection {
    pub async fn new(kubeconfig: &Kubeconfig) -> Result<Self, Problem> {
        let (config, in_pod) = kubeconfig.load().await.map_err(|error| {
            let reason = match error {
                // The parser's message would quote the file, tokens included.
                KubeconfigError::Parse(_) => {
                    "the kubeconfig is not valid YAML, or has a field of the wrong type".into()
                }
                error => error.to_string(),
            };
            Problem::new(Class::Forbidden, format!("no credentials for a cluster: {reason}"))
                .fix("Set KUBECONFIG or pass --kubeconfig. To try without a cluster, use `deployer verify --sandbox`.")
        })?;
        Ok(Self::to(config, in_pod))
    }

    fn to(mut config: kube::Config, worth_waiting_for: bool) -> Self {
        config.default_retry = false;
        Self { config, client: None.into(), generation: 0.into(), worth_waiting_for: worth_waiting_for.into() }
    }

    pub fn with_token(&self, token: &str) -> Self {
        let auth_info = AuthInfo { token: Some(token.into()), ..AuthInfo::default() };
        let mut config = self.config.clone();
        config.auth_info = auth_info;
        Self::to(config, true)
    }

    pub fn impersonating(&self, user: &str) -> Self {
        let mut config = self.config.clone();
        config.auth_info.impersonate = Some(user.to_owned());
        config.auth_info.impersonate_groups = None;
        Self::to(config, true)
    }

    pub fn default_namespace(&self) -> &str {
        &self.config.default_namespace
    }

    /// Whether the address is known to be right: it is the pod's own cluster, or it has answered.
    pub fn worth_waiting_for(&self) -> bool {
        self.worth_waiting_for.load(Relaxed)
    }

    pub fn generation(&self) -> u64 {
        self.generation.load(Relaxed)
    }

    /// Makes the next request connect and read its credentials anew, unless another request already saw to that.
    pub fn discard(&self, generation: u64) {
        self.generation.fetch_max(generation + 1, Relaxed);
    }

    pub async fn send(&self, request: http::Request<Body>) -> Result<super::Response, Failure> {
        let client = {
            let mut current = self.client.lock().await;
            let generation = self.generation();
            match &*current {
                Some((made_in, client)) if *made_in == generation => client.clone(),
                _ => current.insert((generation, self.connect().await?)).1.clone(),
            }
        };
        let response = client.send(request).await?;
        self.worth_waiting_for.store(true, Relaxed);
        Ok(response)
    }

    /// kube's own client speaks HTTP/1.1, which costs a TLS handshake for each request in flight.
    async fn connect(&self) -> Result<kube::Client, Failure> {
        let config = &self.config;
        if config.proxy_url.is_some() {
            return Ok(kube::Client::try_from(config.clone())?);
        }
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        let mut tls =
            hyper_rustls::HttpsConnectorBuilder::new().with_tls_config(config.rustls_client_config()?).https_or_http();
        if let Some(name) = &config.tls_server_name {
            let name = name.clone().try_into().map_err(|_| Failure::Credentials("bad tls-server-name".into()))?;
            tls = tls.with_server_name_resolver(hyper_rustls::FixedServerNameResolver::new(name));
        }
        let connector = tls.enable_all_versions().wrap_connector(tcp);

        // The pool shares one connection only if it is told the protocol, and only the handshake reveals that.
        let first =
            connector.clone().oneshot(config.cluster_url.clone()).await.map_err(|error| self.refusal(&error))?;
        let http2 = first.connected().is_negotiated_h2();
        let first = Arc::new(Mutex::new(Some(first)));
        let connector = tower::service_fn(move |address: http::Uri| {
            let (first, connector) = (first.lock().ok().and_then(|mut first| first.take()), connector.clone());
            Box::pin(async move {
                match first {
                    Some(stream) => Ok(stream),
                    None => connector.oneshot(address).await,
                }
            })
        });
        let pool = hyper_util::client::legacy::Client::builder(TokioExecutor::new())
            .timer(TokioTimer::new())
            .http2_only(http2)
            .http2_keep_alive_interval(Duration::from_secs(15))
            .build::<_, Body>(connector);
        let service = ServiceBuilder::new()
            .layer(config.base_uri_layer())
            .option_layer(config.auth_layer()?)
            .layer(config.extra_headers_layer()?)
            .map_err(BoxError::from)
            .service(pool);
        Ok(kube::Client::new(service, &config.default_namespace))
    }

    /// A handshake that TLS itself refuses arrives as invalid data, and no retry mends a wrong certificate.
    fn refusal(&self, error: &BoxError) -> Failure {
        let text = format!("cannot connect to {}: {}", self.config.cluster_url, innermost(&**error));
        let mut inner = error.downcast_ref::<std::io::Error>();
        while let Some(wrapped) = inner.and_then(|error| error.get_ref()?.downcast_ref()) {
            inner = Some(wrapped);
        }
        match inner.map(std::io::Error::kind) {
            Some(std::io::ErrorKind::InvalidData) => Failure::Credentials(text),
            _ => Failure::Dropped(text),
        }
    }
}
