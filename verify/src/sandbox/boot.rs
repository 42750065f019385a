//! Starts the three servers in turn, each as soon as the one before it can serve it.

use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::time::{Duration, Instant};

use deployer::problem::{Class, Problem};
use reqwest::header::ACCEPT;
use reqwest::{Certificate, Client, Method, RequestBuilder, StatusCode};
use serde_json::{Value, json};

use super::binaries::Binaries;
use super::catalog::{API_SERVER, CONTROLLER_MANAGER, ETCD};
use super::credentials::Credentials;
use super::process::Process;
use super::{application_crd, failed, flags};

const POLL: Duration = Duration::from_millis(20);
/// For each step. A start takes seconds, unless the machine is very busy.
const PATIENCE: Duration = Duration::from_secs(120);
const PORT_ATTEMPTS: usize = 5;

/// The servers, ready for use. The last to start comes first, which is the order to stop them in.
pub async fn boot(binaries: &Binaries, folder: &Path, extra_flags: &[String]) -> Result<Vec<Process>, Problem> {
    let minor = binaries.version.minor;
    let mut etcd = Process::start(&binaries.etcd, ETCD, &flags::etcd(), folder)?;
    let credentials = Credentials::generate(folder).map_err(failed("make the sandbox's keys"))?;
    until(&mut etcd, async || folder.join(flags::ETCD_SOCKET).exists()).await?;

    let mut attempts = 1..PORT_ATTEMPTS;
    let (mut api_server, api) = loop {
        match start_api_server(binaries, folder, &credentials, extra_flags).await {
            Err(problem) if lost_its_port(&problem) && attempts.next().is_some() => {}
            Err(_) if etcd.has_ended() => return Err(etcd.problem("stopped")),
            started => break started?,
        }
    };
    credentials.write_kubeconfig(folder, &api.server).map_err(failed("write the sandbox's kubeconfig"))?;

    // The garbage collector looks for new resource types only twice a minute, so the CRD goes in before it starts.
    install_application_crd(&api, &mut api_server, minor).await?;
    until(&mut api_server, async || api.get("/healthz").await.is_some()).await?;

    let flags = flags::controller_manager(minor);
    let mut controllers = Process::start(&binaries.kubernetes, CONTROLLER_MANAGER, &flags, folder)?;
    until(&mut controllers, async || api.get("/api/v1/namespaces/default/serviceaccounts/default").await.is_some())
        .await?;
    // `admin` is aggregated from `edit`, and that from `view`, which brings the right to read logs.
    let admin = "/apis/rbac.authorization.k8s.io/v1/clusterroles/admin";
    until(&mut controllers, async || api.get(admin).await.is_some_and(|role| role.contains("pods/log"))).await?;
    Ok(vec![controllers, api_server, etcd])
}

async fn start_api_server(
    binaries: &Binaries,
    folder: &Path,
    credentials: &Credentials,
    extra_flags: &[String],
) -> Result<(Process, Api), Problem> {
    let free = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|listener| listener.local_addr());
    let port = free.map_err(failed("find a free port"))?.port();
    let flags = [&flags::api_server(binaries.version.minor, port), extra_flags].concat();
    let mut process = Process::start(&binaries.kubernetes, API_SERVER, &flags, folder)?;
    let api = Api::new(port, credentials).map_err(failed("make a client for the sandbox"))?;
    until(&mut process, async || api.get("/version").await.is_some()).await?;
    Ok((process, api))
}

/// Another program can take a free port before the server binds it.
fn lost_its_port(problem: &Problem) -> bool {
    problem.detail.as_ref().is_some_and(|log| log.contains("address already in use"))
}

async fn install_application_crd(api: &Api, server: &mut Process, minor: u64) -> Result<(), Problem> {
    let crd = application_crd(minor);
    let crds = format!("/apis/{}/customresourcedefinitions", crd["apiVersion"].as_str().unwrap_or_default());
    let created = api.request(Method::POST, &crds).json(&crd).send().await;
    let created = created.map_err(failed("install the Application CRD"))?;
    if created.status() != StatusCode::CREATED {
        let problem = Problem::new(Class::Incompatible, "the sandbox refused the Application CRD");
        return Err(problem.detail(created.text().await.unwrap_or_default()));
    }
    until(server, async || api.backdate_established(&format!("{crds}/applications.app.k8s.io")).await.is_some())
        .await?;
    until(server, async || api.discovers_applications().await).await
}

/// Waits for `ready`, unless `server` ends first.
async fn until(server: &mut Process, ready: impl AsyncFn() -> bool) -> Result<(), Problem> {
    let start = Instant::now();
    while !ready().await {
        if server.has_ended() {
            return Err(server.problem("stopped"));
        }
        if start.elapsed() > PATIENCE {
            return Err(server.problem(&format!("was not ready after {} s", PATIENCE.as_secs())));
        }
        tokio::time::sleep(POLL).await;
    }
    Ok(())
}

/// Just enough of a client to see a server come up, when every failure means "not yet".
struct Api {
    client: Client,
    server: String,
    token: String,
}

impl Api {
    fn new(port: u16, credentials: &Credentials) -> reqwest::Result<Self> {
        let client = Client::builder()
            .tls_certs_only([Certificate::from_pem(credentials.authority.as_bytes())?])
            .no_proxy()
            // The server binds its port long before it answers, and so may whoever took the port from it.
            .connect_timeout(Duration::from_secs(2))
            .timeout(Duration::from_secs(30))
            .build()?;
        Ok(Self { client, server: format!("https://127.0.0.1:{port}"), token: credentials.token.clone() })
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.server)).bearer_auth(&self.token)
    }

    async fn get(&self, path: &str) -> Option<String> {
        answer(self.request(Method::GET, path)).await
    }

    /// For five seconds after a CRD is established, the server delays each create by two, for its peers to catch up.
    /// This server has no peers.
    async fn backdate_established(&self, path: &str) -> Option<String> {
        let mut crd: Value = serde_json::from_str(&self.get(path).await?).ok()?;
        let mut conditions = crd.pointer_mut("/status/conditions")?.as_array_mut()?.iter_mut();
        let established = conditions.find(|it| it["type"] == "Established" && it["status"] == "True")?;
        established["lastTransitionTime"] = json!("2000-01-01T00:00:00Z");
        answer(self.request(Method::PUT, &format!("{path}/status")).json(&crd)).await
    }

    /// Both forms of discovery follow a new CRD in their own time.
    async fn discovers_applications(&self) -> bool {
        let aggregated = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
                          application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";
        let groups = answer(self.request(Method::GET, "/apis").header(ACCEPT, aggregated)).await.unwrap_or_default();
        (groups.contains(r#""applications""#) || groups.contains(r#""app.k8s.io/v1beta1""#))
            && self.get("/apis/app.k8s.io/v1beta1").await.is_some()
    }
}

async fn answer(request: RequestBuilder) -> Option<String> {
    request.send().await.ok()?.error_for_status().ok()?.text().await.ok()
}
