//! Installs and upgrades. Each gets a new namespace, and an account that is `cluster-admin` in it alone, as the Job has.

use std::fmt::Write;
use std::fs;
use std::net::SocketAddr;
use std::process::Command;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::measure::{in_turns, memory, table, time};
use crate::support::{App, Cluster, command, deployer};
use crate::{FLAGS, delay, workload};

/// Each size, with how many rounds it gets.
const SIZES: [(usize, usize); 3] = [(10, 21), (100, 11), (1000, 5)];

/// A place to install into.
struct Site<'a> {
    cluster: &'a Cluster,
    app: &'a App,
    namespace: String,
    proxy: Option<SocketAddr>,
    folder: TempDir,
}

impl<'a> Site<'a> {
    fn new(cluster: &'a Cluster, app: &'a App, proxy: Option<SocketAddr>) -> Self {
        Self { cluster, app, namespace: cluster.namespace(), proxy, folder: tempfile::tempdir().unwrap() }
    }

    /// Makes the account, which a deploy removes, and gives its kubeconfig.
    fn kubeconfig(&self) -> Value {
        let account = self.cluster.deployer_account(&self.namespace, "demo", &[]);
        let mut config: Value = serde_json::from_slice(&fs::read(account.kubeconfig()).unwrap()).unwrap();
        if let Some(proxy) = self.proxy {
            config["clusters"][0]["cluster"]["server"] = json!(format!("https://{proxy}"));
        }
        // The controllers are still busy with the turn before, and with the account.
        std::thread::sleep(Duration::from_millis(100));
        config
    }

    fn file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.folder.path().join(name);
        fs::write(&path, content).unwrap();
        path.to_str().unwrap().to_owned()
    }

    fn with_account(&self, mut command: Command) -> Command {
        command.env("KUBECONFIG", self.file("kubeconfig", self.kubeconfig().to_string()));
        command.env("KUBECACHEDIR", self.folder.path());
        command
    }

    fn with_placeholder(self) -> Self {
        self.cluster.placeholder(&self.namespace, "demo");
        self
    }

    fn deploy(&self) -> Command {
        self.with_account(command(&["deploy", self.app.arg(), "--set", &format!("namespace={}", self.namespace)]))
    }

    fn helm(&self, verb: &str) -> Command {
        let mut helm = Command::new("helm");
        helm.args([verb, "demo", &format!("{}/chart/demo", self.app.arg()), "-n", &self.namespace]);
        self.with_account(helm)
    }

    fn kubectl(&self) -> Command {
        let mut shell = Command::new("sh");
        let pipeline = r#"helm template demo "$0/chart/demo" -n "$1" | kubectl apply --server-side -n "$1" -f -"#;
        shell.args(["-c", pipeline, self.app.arg(), &self.namespace]);
        self.with_account(shell)
    }

    /// curl sends the ready-made objects over one HTTP/2 connection, with no discovery, order or record.
    fn floor(&self, dry_run_first: bool) -> Command {
        let uid = self.cluster.placeholder(&self.namespace, "demo")["metadata"]["uid"].as_str().unwrap().to_owned();
        let namespace = format!("namespace={}", self.namespace);
        let rendered = deployer(&["render", self.app.arg(), "--set", &namespace, "--app-uid", &uid, "-o", "json"])
            .succeeds()
            .json();
        let config = self.kubeconfig();
        let server = &config["clusters"][0]["cluster"];
        let authority =
            self.file("ca", BASE64_STANDARD.decode(server["certificate-authority-data"].as_str().unwrap()).unwrap());
        let common = format!(
            "cacert = {authority}\nhttp2\nfail\nrequest = PATCH\nheader = \"Content-Type: application/apply-patch+yaml\"\noauth2-bearer = {}\n",
            config["users"][0]["user"]["token"],
        );
        let mut requests = Vec::new();
        for query in ["&dryRun=All", ""].iter().skip(usize::from(!dry_run_first)) {
            for object in rendered["items"].as_array().unwrap() {
                let [api_version, kind, name] = [&object["apiVersion"], &object["kind"], &object["metadata"]["name"]]
                    .map(|text| text.as_str().unwrap());
                let mut url = format!(
                    "{}/{}",
                    server["server"].as_str().unwrap(),
                    if api_version == "v1" { "api" } else { "apis" }
                );
                write!(url, "/{api_version}/namespaces/{}/{}s/{name}", self.namespace, kind.to_lowercase()).unwrap();
                requests.push(format!(
                    "{common}url = \"{url}?fieldManager=floor&force=true{query}\"\ndata-binary = {}\n",
                    json!(object.to_string())
                ));
            }
        }
        let mut curl = Command::new("curl");
        curl.args([
            "--silent",
            "--show-error",
            "--parallel",
            "--parallel-max",
            "64",
            "--config",
            &self.file("requests", requests.join("next\n")),
        ]);
        curl
    }
}

fn compare_first_installs(title: &str, delay: Option<Duration>) {
    let columns = [
        "Objects",
        "deployer",
        "`helm install`",
        "Ratio",
        "`kubectl apply`",
        "Floor",
        "Floor with a dry run",
        "deployer MiB",
        "Helm MiB",
    ];
    table(title, &columns);
    for (objects, rounds) in SIZES {
        let (cluster, app) = (Cluster::private("1.34", &FLAGS), workload::app(objects));
        let config: Value = serde_json::from_slice(&fs::read(cluster.kubeconfig()).unwrap()).unwrap();
        let server = config["clusters"][0]["cluster"]["server"]
            .as_str()
            .unwrap()
            .trim_start_matches("https://")
            .parse()
            .unwrap();
        let proxy = delay.map(|delay| delay::start(server, delay));
        let site = || Site::new(&cluster, &app, proxy);
        // These two runs also warm the server up.
        let [ours_mib, helm_mib] = [memory(&site().with_placeholder().deploy()), memory(&site().helm("install"))];
        let [ours, helm, kubectl, floor, checked] = in_turns(
            if delay.is_some() { rounds.div_ceil(2) } else { rounds },
            [
                &|| time(&mut site().with_placeholder().deploy()),
                &|| time(&mut site().helm("install")),
                &|| time(&mut site().kubectl()),
                &|| time(&mut site().floor(false)),
                &|| time(&mut site().floor(true)),
            ],
        );
        let ratio = helm / ours;
        println!(
            "| {objects} | {ours:.0} | {helm:.0} | {ratio:.1} | {kubectl:.0} | {floor:.0} | {checked:.0} | {ours_mib:.0} | {helm_mib:.0} |"
        );
    }
}

pub fn first() {
    compare_first_installs("First install, ms", None);
}

pub fn distant() {
    compare_first_installs("First install with 30 ms of round trip, ms", Some(Duration::from_millis(30)));
}

pub fn again() {
    table("A second run with no change, ms", &["Objects", "deployer", "`helm upgrade`", "Ratio"]);
    let cluster = Cluster::private("1.34", &FLAGS);
    for (objects, rounds) in SIZES {
        let app = workload::app(objects);
        let (ours, helms) = (Site::new(&cluster, &app, None).with_placeholder(), Site::new(&cluster, &app, None));
        time(&mut ours.deploy());
        time(&mut helms.helm("install"));
        let [ours, helm] = in_turns(rounds, [&|| time(&mut ours.deploy()), &|| time(&mut helms.helm("upgrade"))]);
        println!("| {objects} | {ours:.0} | {helm:.0} | {:.1} |", helm / ours);
    }
}

pub fn scale() {
    table("Ten times the objects", &["1,000, ms", "10,000, ms", "Ratio", "First install, MiB", "Second run, MiB"]);
    let (cluster, apps) = (Cluster::private("1.34", &FLAGS), [1000, 10_000].map(workload::app));
    let site = |size: usize| Site::new(&cluster, &apps[size], None).with_placeholder();
    let measured = site(1);
    let (first, second) = (memory(&measured.deploy()), memory(&measured.deploy()));
    let [small, large] = in_turns(3, [&|| time(&mut site(0).deploy()), &|| time(&mut site(1).deploy())]);
    println!("| {small:.0} | {large:.0} | {:.1} | {first:.0} | {second:.0} |", large / small);
}
