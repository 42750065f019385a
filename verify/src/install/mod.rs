//! What the Marketplace console does: provision what the Job needs, then run it.

mod account;
mod job;
mod names;
pub mod provision;
mod reporting;
mod source;
mod store;
mod values;

use std::time::Duration;

use deployer::cluster::{Cause, Cluster, Request, namespace_resource};
use deployer::event::Event;
use deployer::object::Fields;
use deployer::params::Given;
use deployer::plan::{application_resource, placeholder};
use deployer::problem::{Class, Problem, Problems, Result};
use deployer::rollout::stored::record::Record;
use deployer::rollout::stored::secrets;
use deployer::rollout::{self, App, Report, check_server, interruption};
use futures::FutureExt;
use serde_json::{Value, json};

pub(crate) use self::job::remove_earlier as stop_job;
use self::provision::Provision;
pub use self::source::Source;
pub use self::values::remembered;

/// The field manager of what an install provisions.
const MANAGER: &str = "deployer-install";

/// How to install.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// How to deploy. With `no_pods`, an image's app is deployed by this process too.
    pub deploy: rollout::Options,
    /// Whether the caller chose the timeouts, so that they replace those in the image.
    pub timeouts_given: bool,
    /// The Job's command.
    pub entrypoint: Option<String>,
    /// A Secret in the namespace that the provisioned accounts pull images with.
    pub image_pull_secret: Option<String>,
    /// The provisioner of the storage classes, in place of Compute Engine's.
    pub storage_class_provisioner: Option<String>,
    /// One more ClusterRole for the deployer's account.
    pub additional_deployer_role: Option<String>,
    /// Whether the namespace gets Istio's sidecars.
    pub istio: bool,
    /// Whether the install is a smoke run's. Its namespace then owns what is cluster-scoped, and reporting is fake.
    pub throwaway: bool,
}

/// Installs or upgrades the app, until done or `interrupted`.
pub async fn install(
    cluster: &Cluster,
    source: &Source,
    options: &Options,
    interrupted: impl Future<Output = ()>,
) -> Report {
    let interrupted = interrupted.shared();
    let (name, namespace) = source.app.given.identity(&source.app.package.schema);
    let failed = |mut problems: Problems| {
        problems.mask(cluster.events().secrets());
        Report { name: name.clone(), namespace: namespace.clone(), ..Report::default() }.failing(problems)
    };
    let prepared = tokio::select! {
        prepared = Box::pin(prepare(cluster, source, options)) => prepared,
        () = interrupted.clone() => Err(interruption().into()),
    };
    let Prepared { record, given, account } = match prepared {
        Ok(prepared) => prepared,
        Err(problems) => return failed(problems),
    };
    let Some(image) = source.image.as_ref().filter(|_| !options.deploy.no_pods) else {
        let app = App { package: source.app.package.clone(), given };
        return rollout::deploy(
            &account.unwrap_or_else(|| cluster.clone()).within(cluster.timeout()),
            || Ok(app),
            &options.deploy,
            interrupted,
        )
        .await;
    };
    let outcome = tokio::select! {
        outcome = job::run(cluster, image, &source.app.package.schema, &record, options) => outcome,
        () = interrupted => Err(interruption().fix("The Job goes on. `deployer status` shows how it ends.").into()),
    };
    failed(outcome.err().unwrap_or_default())
}

struct Prepared {
    record: Record,
    /// The parameters, as the config has them.
    given: Given,
    /// The cluster as the deployer's account sees it, unless a Job deploys.
    account: Option<Cluster>,
}

/// Nothing is written before the parameters and the server have passed their checks.
async fn prepare(cluster: &Cluster, source: &Source, options: &Options) -> Result<Prepared> {
    let schema = &source.app.package.schema;
    let (name, namespace) = values::identity(&source.app, cluster)?;
    let namespaces = namespace_resource();
    let (served, record, home, earlier) = futures::join!(
        cluster.discover(),
        Record::read(cluster, &name, &namespace),
        cluster.get(namespaces.at("", &namespace)),
        values::Earlier::read(cluster, &name, &namespace),
    );
    let served = served?;
    let mut problems = check_server(&served, schema);
    let completed = problems.keep(earlier.and_then(|earlier| values::complete(source, earlier, options, cluster)));
    let (Some(mut values), true) = (completed, problems.is_empty()) else { return Err(problems) };
    let reporting = reporting::secrets(&values.reporting, cluster.events().secrets()).await?;
    let pull_secret = pull_secret(cluster, &namespace, options).await?;

    cluster.events().emit(Event::Step, format!("Preparing {namespace}/{name}"));
    let home = match home {
        Err(failure) if failure.cause() == Cause::Denied => Value::Null,
        Ok(None) => create_namespace(cluster, &namespace, options).await?,
        home => home?.unwrap_or_default(),
    };
    let mut record = match record? {
        Some(record) if record.application["metadata"]["deletionTimestamp"].is_null() => record,
        Some(_) => return Err(being_deleted(&name, &namespace).into()),
        None => create_placeholder(cluster, &name, &namespace).await?,
    };
    job::remove_earlier(cluster, &record).await?;
    values.keep_secrets(cluster, source, &record).await?;

    let namespace_uid = options.throwaway.then(|| home.text("/metadata/uid"));
    let provision = Provision { schema, name: &name, namespace: &namespace, options };
    let mut objects = provision.deployer_account();
    let account = objects.clone();
    objects.extend(provision.for_properties(&values.provisioned));
    objects.extend(reporting.into_iter().map(|(property, secret)| provision.reporting_secret(&property, secret)));
    objects.extend(pull_secret);
    objects.push(provision.config(&values.given));
    store::write_all(cluster, &served, &mut record, objects, namespace_uid).await?;

    let as_account = match source.image.is_none() || options.deploy.no_pods {
        true => Some(account::assume(cluster, &record, &account, lifetime(cluster, options)).await?),
        false => None,
    };
    Ok(Prepared { record, given: values.given, account: as_account })
}

/// A smoke run's namespace is new, so its pull secret is a copy of the one in `default`, as with `mpdev`.
async fn pull_secret(cluster: &Cluster, namespace: &str, options: &Options) -> Result<Option<Value>> {
    let wanted = options.image_pull_secret.as_deref().filter(|_| options.throwaway && !options.deploy.no_pods);
    let Some(name) = wanted else { return Ok(None) };
    let absent = || {
        Problem::new(Class::Usage, format!("there is no Secret `{name}` in namespace `default`"))
            .field("--image-pull-secret")
    };
    let secret = cluster.get(secrets().at("default", name)).await?.ok_or_else(absent)?;
    cluster.events().secrets().add_object(&secret);
    let metadata = json!({"name": name, "namespace": namespace});
    Ok(Some(
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "type": secret["type"], "data": secret["data"]}),
    ))
}

/// The longest that a deploy can take.
fn lifetime(cluster: &Cluster, options: &Options) -> Duration {
    let rollout::Options { settle, ready_timeout, tester_timeout, .. } = options.deploy;
    cluster.timeout() + ready_timeout + settle + tester_timeout + Duration::from_secs(60)
}

/// Makes the namespace, and gives it.
async fn create_namespace(cluster: &Cluster, name: &str, options: &Options) -> Result<Value> {
    let resource = namespace_resource();
    let mut namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
    if options.istio {
        namespace.set(&["metadata", "labels", "istio-injection"], "enabled");
    }
    let created = match cluster.send(&Request::create(resource.all_in(""), &namespace).manager(MANAGER)).await {
        Err(failure) if failure.cause() == Cause::AlreadyExists => {
            cluster.send(&Request::get(resource.at("", name))).await
        }
        reply => reply,
    };
    created.and_then(|reply| reply.value()).map_err(|failure| failure.about(format!("Namespace {name}")))
}

async fn create_placeholder(cluster: &Cluster, name: &str, namespace: &str) -> Result<Record> {
    let request = Request::create(application_resource().all_in(namespace), &placeholder(name, namespace));
    match cluster.send(&request.manager(MANAGER)).await {
        Ok(reply) => Ok(Record { application: reply.value()?, inventory: Default::default() }),
        Err(failure) if failure.cause() == Cause::AlreadyExists => Record::require(cluster, name, namespace).await,
        Err(failure) => Err(failure.about(format!("Application {namespace}/{name}"))),
    }
}

fn being_deleted(name: &str, namespace: &str) -> Problem {
    let problem =
        Problem::new(Class::Unavailable, "it is being deleted").object(format!("Application {namespace}/{name}"));
    problem.fix("Wait until it is gone, then run again.")
}
