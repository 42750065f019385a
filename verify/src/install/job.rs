//! The deployer Job: starting it, showing its log, and taking its result as ours.

use std::sync::Arc;
use std::time::Duration;

use deployer::cluster::{Cause, Cluster, Failure, Request, builtin};
use deployer::compat::Resource;
use deployer::event::Event;
use deployer::health;
use deployer::object::{Body, Fields, Key, Source};
use deployer::package::Schema;
use deployer::plan::{Availability, Object, Stage, Wave, keys};
use deployer::problem::{Class, Problem, Problems, Result};
use deployer::rollout::ready::{Wait, pods_of, with_logs};
use deployer::rollout::status::LastFailure;
use deployer::rollout::stored::record::Record;
use serde_json::{Value, json};

use super::provision::DEPLOYER_LABEL;
use super::source::DeployerImage;
use super::{MANAGER, Options, names, store};

/// A Job ends by its own timeouts, which its image may set high. This only ends one that hangs.
const LONGEST_RUN: Duration = Duration::from_secs(4 * 3600);

fn jobs() -> Resource {
    builtin("batch/v1", "Job", "jobs", true)
}

/// Deletes the Job of an earlier install and waits for its pod, which would otherwise mark this run as failed.
pub async fn remove_earlier(cluster: &Cluster, record: &Record) -> Result<()> {
    let (resource, name) = (jobs(), names::job(record.name()));
    let place = resource.at(record.namespace(), &name);
    let object = format!("Job {}/{name}", record.namespace());
    let Some(job) = cluster.get(place).await.map_err(|failure| failure.about(&object))? else { return Ok(()) };
    if job.label(keys::NAME_LABEL) != Some(record.name())
        || job.label(keys::COMPONENT_LABEL) != Some(keys::DEPLOYER_COMPONENT)
    {
        return Ok(());
    }
    let uid = job.text("/metadata/uid");
    let running = job["status"]["active"].as_u64().is_some_and(|active| active > 0);
    let policy = if running { "Foreground" } else { "Background" };
    let deleted = cluster
        .send(&Request::delete(place, &json!({"preconditions": {"uid": uid}, "propagationPolicy": policy})))
        .await;
    match deleted {
        Err(failure) if !matches!(failure.cause(), Cause::NotFound | Cause::Stale) => Err(failure.about(object)),
        _ if cluster.gone(place, uid).await? => Ok(()),
        _ => Err(Problem::new(Class::Unavailable, "the earlier install's Job does not end")
            .object(object)
            .fix("Run again.")
            .into()),
    }
}

/// Runs the Job to its end.
pub async fn run(
    cluster: &Cluster,
    image: &DeployerImage,
    schema: &Schema,
    record: &Record,
    options: &Options,
) -> Result<()> {
    let body = store::claimed(manifest(image, schema, record, options, cluster.timeout()), record, None);
    let key = Key {
        group: "batch".into(),
        kind: "Job".into(),
        namespace: record.namespace().into(),
        name: names::job(record.name()),
    };
    let job = Object {
        key,
        resource: Arc::new(jobs()),
        availability: Availability::Served,
        source: Source { file: image.name.as_str().into(), line: None },
        body: Body::new(&body),
        stage: Stage::Main,
        wave: Wave::Workloads,
    };
    cluster.events().emit(Event::Step, format!("Starting {}", job.key));
    start(cluster, &job, record).await.map_err(|failure| job.blame_all(failure))?;

    let patient = cluster.within(LONGEST_RUN);
    let wait = async |cluster: &Cluster| {
        Wait::new(cluster, health::completion, Class::NotReady, "the deployer").until_done(&[&job]).await
    };
    let starting = cluster.within(options.deploy.ready_timeout);
    let ended = async {
        let outcome = wait(&starting).await;
        let pod = pods_of(&patient, &job).await?.pop().unwrap_or_default();
        if outcome.is_err() && pod.text("/status/phase") == "Running" { wait(&patient).await } else { outcome }
    };
    match with_logs(&patient, &[&job], "", ended).await {
        Ok(()) => Ok(()),
        Err(seen) => Err(own_account(&patient, &job, record).await.unwrap_or(seen)),
    }
}

async fn start(cluster: &Cluster, job: &Object, record: &Record) -> Result<(), Failure> {
    match cluster.send(&Request::create(job.place(), &job.body.value()).manager(MANAGER)).await {
        Err(failure) if failure.cause() == Cause::AlreadyExists => {
            // It is ours if a retry finds what the first try made.
            let live = cluster.get(job.place()).await?.unwrap_or_default();
            let ours = live.label(keys::COMPONENT_LABEL) == Some(keys::DEPLOYER_COMPONENT)
                && live.label(keys::NAME_LABEL) == Some(record.name());
            if ours { Ok(()) } else { Err(failure) }
        }
        reply => reply.map(drop),
    }
}

/// The failure as the deployer itself tells it: its exit code is the class, and it left the problems on the Application.
async fn own_account(cluster: &Cluster, job: &Object, record: &Record) -> Option<Problems> {
    let pod = pods_of(cluster, job).await.ok()?.pop()?;
    let ended = &pod.list("/status/containerStatuses").iter().find(|status| status["name"] == "deployer")?["state"]["terminated"];
    // Any program may exit with 1 or 2.
    let class = Class::from_exit_code(ended["exitCode"].as_u64()?).filter(|class| *class > Class::Usage)?;
    let application =
        Record::read(cluster, record.name(), record.namespace()).await.ok().flatten().map(|record| record.application);
    let recorded = application.and_then(|application| LastFailure::of(&application)).map(|failure| failure.problems);
    let told = || job.blame(Problem::new(class, "the deployer failed").detail(ended.text("/message"))).into();
    Some(recorded.filter(|problems| problems.class() == Some(class)).unwrap_or_else(told))
}

fn manifest(image: &DeployerImage, schema: &Schema, record: &Record, options: &Options, timeout: Duration) -> Value {
    let mount = match schema.is_v2() {
        true => {
            json!({"name": "config-volume", "mountPath": "/data/values.yaml", "subPath": "values.yaml", "readOnly": true})
        }
        false => json!({"name": "config-volume", "mountPath": "/data/values", "readOnly": true}),
    };
    let mut container = json!({
        "name": "deployer",
        "image": image.name,
        "imagePullPolicy": "Always",
        "env": environment(options, timeout),
        "volumeMounts": [mount],
        "resources": {"requests": {"cpu": "100m", "memory": "100Mi"}},
    });
    if let Some(command) = options.entrypoint.as_deref().or(options.deploy.test.then_some("/bin/deploy_with_tests.sh"))
    {
        container.set(&["command"], json!([command]));
    }
    if image.is_ours && image.is_unprivileged {
        let restricted = json!({
            "runAsNonRoot": true,
            "allowPrivilegeEscalation": false,
            "readOnlyRootFilesystem": true,
            "capabilities": {"drop": ["ALL"]},
            "seccompProfile": {"type": "RuntimeDefault"},
        });
        container.set(&["securityContext"], restricted);
    }
    let pod = json!({
        "serviceAccountName": names::deployer_account(record.name()),
        "restartPolicy": "Never",
        "containers": [container],
        "volumes": [{"name": "config-volume", "secret": {"secretName": names::config(record.name())}}],
    });
    json!({
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {
            "name": names::job(record.name()),
            "namespace": record.namespace(),
            "labels": {keys::COMPONENT_LABEL: keys::DEPLOYER_COMPONENT, DEPLOYER_LABEL: "Main"},
        },
        "spec": {"backoffLimit": 0, "template": {"metadata": {"annotations": {"sidecar.istio.io/inject": "false"}}, "spec": pod}},
    })
}

/// A Job gets no flags. Only what the caller chose is set, so that the image's own settings hold otherwise.
fn environment(options: &Options, timeout: Duration) -> Vec<Value> {
    let deploy = &options.deploy;
    let seconds = |duration: Duration| duration.as_secs().max(1).to_string();
    let variables = [
        ("DEPLOYER_PRUNE", deploy.prune.then(|| "true".to_owned())),
        ("DEPLOYER_WAIT", (deploy.wait && !deploy.test).then(|| "true".to_owned())),
        ("DEPLOYER_APPLY_ONLY", (deploy.test && !deploy.wait).then(|| "true".to_owned())),
        ("DEPLOYER_SETTLE", (deploy.test || !deploy.settle.is_zero()).then(|| deploy.settle.as_secs().to_string())),
        ("DEPLOYER_TIMEOUT", options.timeouts_given.then(|| seconds(timeout))),
        ("WAIT_FOR_READY_TIMEOUT", options.timeouts_given.then(|| seconds(deploy.ready_timeout))),
        ("TESTER_TIMEOUT", options.timeouts_given.then(|| seconds(deploy.tester_timeout))),
    ];
    variables.into_iter().filter_map(|(name, value)| Some(json!({"name": name, "value": value?}))).collect()
}
