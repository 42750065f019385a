//! One install as the Job meets it: a namespace, a placeholder Application and the deployer's account.

use std::collections::BTreeMap;
use std::process::{Child, Command, Stdio};

use base64::prelude::*;
use serde_json::{Value, json};

use super::{Account, App, Cluster, Run, application_path};

/// The template that holds an app's objects.
pub const OBJECTS: &str = "manifest/app.yaml.template";

/// In templates and paths, `GROUP` stands for an API group that only this site uses.
#[derive(Clone)]
pub struct Site<'a> {
    pub cluster: &'a Cluster,
    pub namespace: String,
    pub name: String,
}

impl<'a> Site<'a> {
    /// The app `demo`, in a new namespace of the newest shared cluster.
    pub fn new() -> Self {
        Self::on(Cluster::newest())
    }

    pub fn on(cluster: &'a Cluster) -> Self {
        Self { cluster, namespace: cluster.namespace(), name: String::new() }.beside("demo")
    }

    /// Another app in the same namespace.
    pub fn beside(&self, name: &str) -> Self {
        self.cluster.placeholder(&self.namespace, name);
        Self { name: name.to_owned(), ..self.clone() }
    }

    pub fn group(&self) -> String {
        format!("{}.example.com", self.namespace)
    }

    /// A case, with this site's name, namespace and API group.
    pub fn case(&self, name: &str) -> App {
        let mut app = App::case(name).in_namespace(&self.namespace);
        app = app.replace("values.yaml", "name: demo", &format!("name: {}", self.name));
        let chart = ["chart/demo/crds/limit.yaml", "chart/demo/templates/app.yaml"];
        for file in [OBJECTS, "schema.yaml"].into_iter().chain(chart) {
            if app.path().join(file).exists() {
                let text = app.read(file).replace("gateway.example.com", &self.group());
                app = app.write(file, text);
            }
        }
        app
    }

    /// An app of these objects. Its Application owns the usual kinds.
    pub fn app(&self, objects: &str) -> App {
        self.with_objects(self.case("sidecars"), objects)
    }

    /// The same, with the parameters `adminPassword` (given) and `databasePassword` (generated, in base64).
    pub fn app_with_secrets(&self, objects: &str) -> App {
        self.with_objects(self.case("secrets"), objects)
    }

    fn with_objects(&self, app: App, objects: &str) -> App {
        let kinds = ["ConfigMap", "Secret", "Service", "Deployment", "Job", "Limit"];
        let kinds: String = kinds.iter().map(|kind| format!("  - {{group: '', kind: {kind}}}\n")).collect();
        app.append("manifest/application.yaml.template", &kinds).write(OBJECTS, objects.replace("GROUP", &self.group()))
    }

    /// Marketplace's default account, with these cluster-wide rules too.
    pub fn account(&self, cluster_rules: &[Value]) -> Account {
        self.cluster.deployer_account(&self.namespace, &self.name, cluster_rules)
    }

    /// An account that has only these rules in the namespace, and may read and patch Applications.
    pub fn narrow_account(&self, rules: &[Value]) -> Account {
        let name = super::unique("narrow");
        let marker = rule("app.k8s.io", &["applications"], &["get", "patch"]);
        self.create("serviceaccounts", json!({"metadata": {"name": name}}));
        self.create("roles", json!({"metadata": {"name": name}, "rules": ([rules, &[marker]].concat())}));
        let role = json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": name});
        let subjects = json!([{"kind": "ServiceAccount", "name": name}]);
        self.create("rolebindings", json!({"metadata": {"name": name}, "roleRef": role, "subjects": subjects}));
        let account = self.cluster.service_account(&self.namespace, &name);
        super::wait_until("the role", || account.send("GET", &self.path("applications/none"), None).0 == 404);
        account
    }

    /// Runs the Job as the default account.
    pub fn deploy(&self, app: &App, flags: &[&str]) -> Run {
        self.account(&[]).deployer(&[&["deploy", app.arg()], flags].concat())
    }

    /// Starts it as the default account, and does not wait.
    pub fn start(&self, app: &App, flags: &[&str]) -> Running {
        let account = self.account(&[]);
        let mut running = Running::start(account.command(&["deploy", app.arg()]).args(flags));
        running.1 = Some(account);
        running
    }

    /// Runs it as the cluster's administrator.
    pub fn deploy_as_admin(&self, app: &App, flags: &[&str]) -> Run {
        self.cluster.deployer(&[&["deploy", app.arg()], flags].concat())
    }

    /// Runs `status` or `uninstall` on this app, as the administrator.
    pub fn run(&self, command: &str, flags: &[&str]) -> Run {
        self.cluster.deployer(&[&[command, &self.name, "-n", &self.namespace], flags].concat())
    }

    /// The path of `plural` or `plural/name`.
    pub fn path(&self, object: &str) -> String {
        let (root, namespaced) = match object.split(['/', '?']).next().unwrap() {
            "deployments" | "statefulsets" => ("apis/apps/v1", true),
            "jobs" => ("apis/batch/v1", true),
            "applications" => ("apis/app.k8s.io/v1beta1", true),
            "roles" | "rolebindings" => ("apis/rbac.authorization.k8s.io/v1", true),
            "clusterroles" | "clusterrolebindings" => ("apis/rbac.authorization.k8s.io/v1", false),
            "customresourcedefinitions" => ("apis/apiextensions.k8s.io/v1", false),
            "apiservices" => ("apis/apiregistration.k8s.io/v1", false),
            plural if plural.starts_with("validating") => ("apis/admissionregistration.k8s.io/v1", false),
            "limits" => ("apis/GROUP/v1", true),
            "zones" => ("apis/GROUP/v1", false),
            "namespaces" => ("api/v1", false),
            _ => ("api/v1", true),
        };
        let scope = if namespaced { format!("/namespaces/{}", self.namespace) } else { String::new() };
        format!("/{root}{scope}/{object}").replace("GROUP", &self.group())
    }

    #[track_caller]
    pub fn get(&self, object: &str) -> Value {
        self.cluster.get(&self.path(object))
    }

    pub fn has(&self, object: &str) -> bool {
        self.cluster.try_get(&self.path(object)).is_some()
    }

    #[track_caller]
    pub fn create(&self, plural: &str, object: Value) -> Value {
        self.cluster.create(&self.path(plural), &object)
    }

    #[track_caller]
    pub fn patch(&self, object: &str, patch: Value) -> Value {
        self.cluster.patch(&self.path(object), &patch)
    }

    pub fn delete(&self, object: &str) {
        self.cluster.delete(&self.path(object));
    }

    /// The names in a collection, less what Kubernetes puts in each namespace.
    pub fn names(&self, plural: &str) -> Vec<String> {
        self.cluster
            .names(&self.path(plural))
            .into_iter()
            .filter(|name| name != "kube-root-ca.crt" && !name.starts_with("default-token-"))
            .collect()
    }

    /// The resource version of each object in these collections.
    pub fn versions(&self, plurals: &[&str]) -> BTreeMap<String, Value> {
        let objects = plurals
            .iter()
            .flat_map(|plural| self.names(plural).into_iter().map(move |name| format!("{plural}/{name}")));
        objects.map(|object| (object.clone(), self.get(&object)["metadata"]["resourceVersion"].take())).collect()
    }

    pub fn application(&self) -> Value {
        self.cluster.get(&application_path(&self.namespace, &self.name))
    }

    pub fn phase(&self) -> String {
        self.cluster.phase(&self.namespace, &self.name)
    }

    /// One value of a Secret, decoded.
    #[track_caller]
    pub fn secret(&self, name: &str, key: &str) -> String {
        let secret = self.get(&format!("secrets/{name}"));
        String::from_utf8(BASE64_STANDARD.decode(secret["data"][key].as_str().unwrap()).unwrap()).unwrap()
    }

    /// Waits for a Job that has not ended, and ends it as its controller would.
    pub fn end_job(&self, name: &str, succeeded: bool) {
        let job = format!("jobs/{name}");
        self.cluster.wait_for(&self.path(&job), |job| job["status"]["conditions"].is_null());
        let time = "2020-01-01T00:00:00Z";
        let kinds = if succeeded { ["SuccessCriteriaMet", "Complete"] } else { ["FailureTarget", "Failed"] };
        let reason = if succeeded { "CompletionsReached" } else { "BackoffLimitExceeded" };
        let conditions = kinds.map(|kind| json!({"type": kind, "status": "True", "reason": reason}));
        let status = json!({"startTime": time, "completionTime": succeeded.then_some(time), "conditions": conditions});
        self.patch(&format!("{job}/status"), json!({"status": status}));
    }

    /// Waits until the garbage collector has dealt with an Application that is gone, by giving it one more to delete.
    pub fn await_collection(&self, application: &Value) {
        let metadata = &application["metadata"];
        let owner = json!({"apiVersion": application["apiVersion"], "kind": "Application", "name": metadata["name"], "uid": metadata["uid"]});
        self.create("configmaps", json!({"metadata": {"name": "garbage", "ownerReferences": [owner]}}));
        self.cluster.wait_until_gone(&self.path("configmaps/garbage"));
    }
}

/// An RBAC rule.
pub fn rule(group: &str, resources: &[&str], verbs: &[&str]) -> Value {
    json!({"apiGroups": [group], "resources": resources, "verbs": verbs})
}

/// A process that runs while the test plays the cluster's part. It is killed if the test ends first.
pub struct Running(Option<Child>, Option<Account>);

impl Running {
    pub fn start(command: &mut Command) -> Self {
        Self(Some(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()), None)
    }

    pub fn signal(&self, name: &str) {
        let id = self.0.as_ref().unwrap().id().to_string();
        Run::of(Command::new("sh").args(["-c", r#"kill -s "$0" "$1""#, name, &id])).succeeds();
    }

    pub fn has_ended(&mut self) -> bool {
        self.0.as_mut().unwrap().try_wait().unwrap().is_some()
    }

    pub fn end(mut self) -> Run {
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.as_mut().map(Child::kill);
        let _ = self.0.as_mut().map(Child::wait);
    }
}
