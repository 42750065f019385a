//! However a run is hindered or killed, the next one ends with the same objects as a run that nothing touched.
//!
//! `CHAOS_RUNS` sets the number of seeds, and `CHAOS_FIRST_SEED` where they start.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use serde_json::{Value, json};

use super::JSON;
use crate::support::objects::{claim, cluster_role, config_map, crd, deployment, hook, job, limit, passwords};
use crate::support::{App, Cluster, Fault, Proxy, Request, Running, Site};

const PLURALS: [&str; 6] = ["configmaps", "secrets", "deployments", "jobs", "persistentvolumeclaims", "limits"];
const FOREIGN: [&str; 3] = ["configmaps/demo-by-hand", "configmaps/demo-2-settings", "applications/demo-2"];
const KILLS_PER_RELEASE: usize = 2;

/// The second release changes one object, drops one and adds one.
fn release(site: &Site, number: u32) -> App {
    let objects = [
        passwords(),
        passwords().replace("$name", "copy"),
        crd("rate: {type: integer}"),
        limit(&format!("rate: {number}")),
        config_map(&format!("only-in-{number}")),
        claim("data"),
        deployment("", ", env: [{name: A}, {name: A}]"),
        cluster_role("$namespace"),
        hook(&config_map("stays"), "pre-install,pre-upgrade", 0, ""),
        hook(
            &job("work-").replace("{name: work-", "{generateName: work-"),
            "post-install,post-upgrade",
            0,
            "hook-succeeded",
        ),
        hook(&config_map("farewell"), "pre-delete", 0, ""),
    ];
    site.app_with_secrets(&objects.concat())
}

/// What the proxy has done and seen, over all the runs of one seed.
#[derive(Default)]
struct Tally {
    faults: usize,
    kills: usize,
    passwords: BTreeSet<String>,
}

/// The Job controller's part: a Job ends as soon as the deployer asks how it is doing.
fn end_jobs(site: &Site, request: &Request) {
    if request.method == "GET" && request.path.contains("/jobs?") {
        let running =
            site.cluster.list(&site.path("jobs")).into_iter().filter(|job| job["status"]["conditions"].is_null());
        running.for_each(|job| site.end_job(job["metadata"]["name"].as_str().unwrap(), true));
    }
}

/// One run behind a hostile proxy. It is killed at the `fatal` request, if it gets that far.
fn hindered_run(
    site: &Site<'static>,
    app: &App,
    random: &mut fastrand::Rng,
    fatal: Option<usize>,
    tally: &Arc<Mutex<Tally>>,
) {
    let state = Mutex::new((random.fork(), 0));
    let (killer, kills) = mpsc::channel();
    let (here, counts) = (site.clone(), tally.clone());
    let proxy = Proxy::new(site.cluster, move |request| {
        let (mut state, mut tally) = (state.lock().unwrap(), counts.lock().unwrap());
        let (random, count) = &mut *state;
        *count += 1;
        end_jobs(&here, request);
        let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        tally.passwords.extend(body["data"]["database"].as_str().filter(|_| request.writes()).map(str::to_owned));
        if Some(*count) == fatal {
            tally.kills += 1;
            let killer = killer.clone();
            let kill = move || {
                let (done, dead) = mpsc::channel::<()>();
                let _ = (killer.send(done), dead.recv());
            };
            if random.bool() {
                return Fault::Then(Box::new(kill));
            }
            drop((state, tally));
            kill();
            return Fault::ResetBefore;
        }
        // A stall and a `Retry-After` cost whole seconds, so they are rare.
        let fault = match random.u32(..1000) {
            0..2 => Fault::Stall,
            2..6 => Fault::Refuse(429, Some(1)),
            6..40 => Fault::Refuse(429, Some(0)),
            40..80 => Fault::Refuse(503, None),
            80..120 => Fault::ResetBefore,
            120..200 => Fault::ResetAfter,
            _ => return Fault::None,
        };
        tally.faults += 1;
        fault
    });
    let mut running = Running::start(&mut proxy.command(&["deploy", app.arg(), "--prune", "--timeout", "40s"]));
    while !running.has_ended() {
        if let Ok(_done) = kills.recv_timeout(Duration::from_millis(10)) {
            return drop(running);
        }
    }
    running.end().succeeds();
}

/// The app's objects and its inventory, less what must differ between two installs.
fn outcome(site: &Site) -> BTreeMap<String, String> {
    let mut objects: Vec<String> = site.versions(&PLURALS).into_keys().collect();
    objects.extend([format!("clusterroles/{}", site.namespace), "customresourcedefinitions/limits.GROUP".to_owned()]);
    let (uid, password) =
        (site.application()["metadata"]["uid"].take(), site.get("secrets/demo")["data"]["database"].take());
    let general = |text: String| {
        let text = text.replace(uid.as_str().unwrap(), "UID").replace(password.as_str().unwrap(), "PASSWORD");
        text.replace(&site.namespace, "NAMESPACE")
    };
    objects.retain(|object| !FOREIGN.contains(&object.as_str()));
    let described = objects.into_iter().map(|name| {
        let mut object = site.get(&name);
        let metadata = object["metadata"].take();
        object["status"].take();
        if let Some(stored) = name.strip_prefix("secrets/").filter(|name| name.contains("-deployer-")) {
            object["data"] = site.secret(stored, "data.json").into();
        }
        let owner = &metadata["annotations"]["deployer.marketplace/owner"];
        (general(name), general(json!([object, metadata["labels"], metadata["ownerReferences"], owner]).to_string()))
    });
    let mut outcome: BTreeMap<_, _> = described.collect();
    let mut status = site.run("status", &JSON).succeeds().json();
    status["revision"].take();
    outcome.insert("status".to_owned(), general(status.to_string()));
    outcome
}

/// Installs, upgrades and uninstalls beside foreign objects, and gives the outcome of each release.
fn life(cluster: &'static Cluster, mut deploy: impl FnMut(&Site<'static>, &App)) -> [BTreeMap<String, String>; 2] {
    let site = Site::on(cluster);
    let neighbour = site.beside("demo-2");
    neighbour.deploy_as_admin(&neighbour.app(&config_map("$name-settings")), &[]).succeeds();
    site.create(
        "configmaps",
        json!({"metadata": {"name": "demo-by-hand", "labels": {"app.kubernetes.io/name": "demo"}}}),
    );
    let foreign = FOREIGN.map(|object| site.get(object));
    let outcomes = [1, 2].map(|number| {
        deploy(&site, &release(&site, number));
        outcome(&site)
    });
    site.run("uninstall", &["--purge"]).succeeds().says(" 0 kept");
    assert_eq!(FOREIGN.map(|object| site.get(object)), foreign);
    assert_eq!(site.versions(&PLURALS[..5]).len(), 2, "the inventory must have listed every object");
    outcomes
}

fn number(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |text| text.parse().unwrap())
}

#[test]
fn hindered_and_killed_runs_converge() {
    converge(Cluster::newest(), number("CHAOS_RUNS", 12));
}

/// It has a request for each API group, any of which can fail.
#[test]
fn they_converge_on_a_server_without_aggregated_discovery() {
    converge(Cluster::shared("1.21"), number("CHAOS_RUNS", 12).div_ceil(4));
}

#[allow(clippy::print_stdout, reason = "the counts show how much a seed was hindered")]
fn converge(cluster: &'static Cluster, runs: u64) {
    let first = number("CHAOS_FIRST_SEED", 0);
    let seeds = Mutex::new(first..first + runs);
    let mut length = usize::MAX;
    let clean = life(cluster, |site, app| {
        let here = site.clone();
        let proxy = Proxy::new(site.cluster, move |request| {
            end_jobs(&here, request);
            Fault::None
        });
        proxy.deployer(&["deploy", app.arg(), "--prune"]).succeeds();
        length = length.min(proxy.requests().len());
    });
    let work = || {
        while let Some(seed) = { seeds.lock().unwrap().next() } {
            let (mut random, tally) = (fastrand::Rng::with_seed(seed), Arc::new(Mutex::new(Tally::default())));
            let outcomes = life(cluster, |site, app| {
                for run in 0..=KILLS_PER_RELEASE {
                    let fatal = (run < KILLS_PER_RELEASE).then(|| random.usize(1..=length));
                    hindered_run(site, app, &mut random, fatal, &tally);
                }
            });
            let tally = tally.lock().unwrap();
            println!("seed {seed}: {} faults, {} kills", tally.faults, tally.kills);
            assert_eq!(outcomes, clean, "seed {seed}");
            assert_eq!(tally.passwords.len(), 1, "seed {seed} sent more than one password");
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(work))));
}
