//! Real clusters, and what Marketplace puts in one before the Job starts.

use std::io::{BufRead, BufReader};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::{Api, Run, command, unique, wait_until};

/// Every version that the sandbox has, oldest first.
pub const VERSIONS: [&str; 5] = ["1.15", "1.21", "1.25", "1.29", "1.34"];
const RBAC: &str = "/apis/rbac.authorization.k8s.io/v1";

/// A cluster, as its administrator sees it. It has the methods of [`Account`] and [`Api`] too.
pub struct Cluster {
    admin: Account,
    sandbox: Option<Child>,
}

impl Cluster {
    /// The shared sandbox of the newest Kubernetes.
    pub fn newest() -> &'static Self {
        Self::shared(VERSIONS[VERSIONS.len() - 1])
    }

    /// A sandbox that starts on first use and serves all the tests of this process. Keep to a namespace of your own.
    pub fn shared(version: &str) -> &'static Self {
        static SHARED: [OnceLock<Cluster>; VERSIONS.len()] = [const { OnceLock::new() }; VERSIONS.len()];
        let index = VERSIONS.iter().position(|known| *known == version).expect("a version that the sandbox has");
        SHARED[index].get_or_init(|| Self::private(version, &[]))
    }

    /// A sandbox for one test that changes the whole cluster, or needs `api_server_flags`. It costs seconds.
    pub fn private(version: &str, api_server_flags: &[&str]) -> Self {
        // `cat` ends when its input closes, and so the sandbox ends with this process, however that ends.
        let mut sandbox = command(&["sandbox", version])
            .args(api_server_flags.iter().map(|flag| format!("--api-server-flag={flag}")))
            .args(["--", "sh", "-c", r#"echo "$KUBECONFIG"; exec cat"#])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        match BufReader::new(sandbox.stdout.take().unwrap()).lines().next() {
            Some(kubeconfig) => Self { admin: Account::new(kubeconfig.unwrap().into()), sandbox: Some(sandbox) },
            None => panic!("the sandbox did not start: {}", Run::from(sandbox.wait_with_output().unwrap())),
        }
    }

    /// The cluster with a real node that `.ci/node` has started around this process.
    pub fn node() -> &'static Self {
        static NODE: OnceLock<Cluster> = OnceLock::new();
        NODE.get_or_init(|| {
            let kubeconfig = std::env::var_os("NODE_KUBECONFIG").expect("this test must run under .ci/node");
            Self { admin: Account::new(kubeconfig.into()), sandbox: None }
        })
    }

    /// Makes a namespace with a new name.
    pub fn namespace(&self) -> String {
        let name = unique("test");
        self.namespace_named(&name);
        name
    }

    /// Makes the namespace `name`, and waits until it can take pods.
    pub fn namespace_named(&self, name: &str) {
        self.create("/api/v1/namespaces", &json!({"metadata": {"name": name}}));
        self.wait_for(&format!("/api/v1/namespaces/{name}/serviceaccounts/default"), |_| true);
    }

    /// Makes the placeholder Application that the Job expects, and gives it.
    pub fn placeholder(&self, namespace: &str, name: &str) -> Value {
        let label = json!({"app.kubernetes.io/name": name});
        let application = json!({
            "apiVersion": "app.k8s.io/v1beta1",
            "kind": "Application",
            "metadata": {"name": name, "labels": label},
            "spec": {"selector": {"matchLabels": label}, "assemblyPhase": "Pending"},
        });
        self.create(&format!("/apis/app.k8s.io/v1beta1/namespaces/{namespace}/applications"), &application)
    }

    /// The `spec.assemblyPhase` of an Application.
    pub fn phase(&self, namespace: &str, name: &str) -> String {
        self.get(&application_path(namespace, name))["spec"]["assemblyPhase"].as_str().unwrap_or_default().to_owned()
    }

    /// Marketplace's account for the deployer of the app `name`: `cluster-admin` in its namespace only, with
    /// `cluster_rules` (RBAC policy rules) everywhere. A deploy that succeeds deletes it; it can then be made again.
    pub fn deployer_account(&self, namespace: &str, name: &str, cluster_rules: &[Value]) -> Account {
        let account = format!("{name}-deployer-sa");
        let labels = json!({
            "app.kubernetes.io/name": name,
            "app.kubernetes.io/component": "deployer.marketplace.cloud.google.com",
        });
        let accounts = format!("/api/v1/namespaces/{namespace}/serviceaccounts");
        if self.try_get(&format!("{accounts}/{account}")).is_none() {
            self.create(&accounts, &json!({"metadata": {"name": account, "labels": labels}}));
        }
        // The role's last rule is a marker: once it is in force, so are the others.
        let role = unique(&account);
        let marker = json!({"apiGroups": ["test.example.com"], "resources": [role], "verbs": ["get"]});
        let rules = [cluster_rules, &[marker]].concat();
        self.create(&format!("{RBAC}/clusterroles"), &json!({"metadata": {"name": role}, "rules": rules}));
        let binding = |bound: &str| {
            json!({
                "metadata": {"name": role},
                "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": bound},
                "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": namespace}],
            })
        };
        self.create(&format!("{RBAC}/namespaces/{namespace}/rolebindings"), &binding("cluster-admin"));
        self.create(&format!("{RBAC}/clusterrolebindings"), &binding(&role));

        let account = self.service_account(namespace, &account);
        let allowed = |path: String| matches!(account.send("GET", &path, None).0, 200 | 404);
        wait_until("the account's roles", || {
            allowed(accounts.clone()) && allowed(format!("/apis/test.example.com/v1/{role}/any"))
        });
        account
    }

    /// Acts as a service account that exists.
    pub fn service_account(&self, namespace: &str, name: &str) -> Account {
        let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts/{name}/token");
        let token = self.create(&path, &json!({"spec": {"expirationSeconds": 3600}}));
        let mut config: Value = serde_json::from_slice(&std::fs::read(self.kubeconfig()).unwrap()).unwrap();
        config["users"][0]["user"] = json!({"token": token["status"]["token"]});
        config["contexts"][0]["context"]["namespace"] = json!(namespace);
        let file = NamedTempFile::new().unwrap();
        std::fs::write(&file, config.to_string()).unwrap();
        let account = Account::new(file.path().to_owned());
        Account { _file: Some(file), ..account }
    }
}

impl Deref for Cluster {
    type Target = Account;

    fn deref(&self) -> &Account {
        &self.admin
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        // Waiting closes the sandbox's input first.
        let _ = self.sandbox.as_mut().map(Child::wait);
    }
}

/// Someone's access to a cluster. It has the methods of [`Api`] too.
pub struct Account {
    api: Api,
    kubeconfig: PathBuf,
    _file: Option<NamedTempFile>,
}

impl Account {
    fn new(kubeconfig: PathBuf) -> Self {
        Self { api: Api::new(&kubeconfig), kubeconfig, _file: None }
    }

    pub fn kubeconfig(&self) -> &Path {
        &self.kubeconfig
    }

    /// The binary with this account's kubeconfig, not yet started.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = command(arguments);
        command.env("KUBECONFIG", &self.kubeconfig);
        command
    }

    /// Runs the binary with this account's kubeconfig.
    pub fn deployer(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(arguments))
    }
}

impl Deref for Account {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.api
    }
}

pub fn application_path(namespace: &str, name: &str) -> String {
    format!("/apis/app.k8s.io/v1beta1/namespaces/{namespace}/applications/{name}")
}
