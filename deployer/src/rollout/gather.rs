//! One round of reads: all that planning needs to know of the server and of the install.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::Options;
use super::app::{App, Planned, Unloaded};
use super::preflight::check_server;
use super::report::Journal;
use super::stored::record::Record;
use super::stored::vault::{self, Vault};
use crate::cluster::{Cause, Cluster, Failure, LiveLookup, namespace_resource};
use crate::compat::Served;
use crate::object::Fields;
use crate::params;
use crate::plan::{Server, Target};
use crate::problem::{Class, Problem, Problems, Result};
use crate::render;

/// What the cluster holds about one install.
pub(super) struct State {
    pub record: Option<Record>,
    pub namespace: Option<Value>,
    /// None if the schema has nothing to keep. The error is the refusal to show it.
    pub vault: Option<Result<Vault, Failure>>,
    stored: BTreeMap<String, String>,
}

impl State {
    /// Up to five requests at once.
    pub async fn read(cluster: &Cluster, app: &App, name: &str, namespace: &str) -> Result<Self> {
        let schema = &app.package.schema;
        let missing = app.given.missing_secrets(schema);
        let namespaces = namespace_resource();
        let (record, home, vault, earlier) = futures::join!(
            Record::read(cluster, name, namespace),
            cluster.get(namespaces.at("", namespace)),
            async {
                if schema.generates_secrets() {
                    Vault::read(cluster, name, namespace).await.map(Some)
                } else {
                    Ok(None)
                }
            },
            async { if missing.is_empty() { Ok(None) } else { vault::earlier_config(cluster, name, namespace).await } },
        );
        let (record, vault) = (record?, vault?);
        let mut stored = BTreeMap::new();
        if let Some(Ok(vault)) = &vault {
            stored.clone_from(&vault.values);
            if missing.iter().any(|name| !stored.contains_key(name)) {
                let earlier = earlier?.unwrap_or_default();
                for (name, value) in missing.iter().filter_map(|name| Some((name, earlier.text(name)?))) {
                    stored.entry(name.clone()).or_insert_with(|| value.to_owned());
                }
            }
        }
        let namespace =
            home.or_else(|failure| if failure.cause() == Cause::Denied { Ok(None) } else { Err(failure) })?;
        Ok(Self { record, namespace, vault, stored })
    }

    /// Renders on another thread, where templates can block on `lookup` and a signal can still end the run.
    pub async fn plan(&self, cluster: &Cluster, app: &App, served: &Arc<Served>, options: &Options) -> Result<Planned> {
        let revision = self.record.as_ref().map_or(0, |record| record.inventory.revision);
        let target = Target {
            application_uid: self.record.as_ref().map(|record| record.uid().to_owned()),
            namespace_uid: self.namespace.as_ref().map(|namespace| namespace.text("/metadata/uid").to_owned()),
            test: options.test,
            is_upgrade: revision > 0,
            revision: revision.saturating_add(1),
            server: Server::Live,
            ..Target::default()
        };
        let (app, served, stored) = (app.clone(), served.clone(), self.stored.clone());
        let (lookup, secrets) = (LiveLookup::new(cluster, &served), cluster.events().secrets().clone());
        let planned = tokio::task::spawn_blocking(move || {
            let facts = params::Facts {
                application_uid: target.application_uid.as_deref(),
                stored: &stored,
                secrets: &secrets,
            };
            let context = render::Context {
                served: &served,
                is_upgrade: target.is_upgrade,
                revision: target.revision,
                lookup: Some(&lookup),
                test: target.test,
                secrets: &secrets,
            };
            app.plan(&facts, &context, target.clone())
        });
        planned.await.map_err(crashed)?
    }
}

/// An app, the server's facts and the install's state.
pub(super) struct Gathered {
    pub app: App,
    pub served: Arc<Served>,
    pub state: State,
}

impl Gathered {
    /// Loads the app while discovery is under way, and reads the install's state as soon as its name is known.
    pub async fn new(
        cluster: &Cluster,
        load: impl FnOnce() -> Result<App, Unloaded> + Send + 'static,
        journal: &Journal,
    ) -> Result<Self> {
        let local = async {
            let loaded = tokio::task::spawn_blocking(load).await.map_err(crashed)?;
            let identity = match &loaded {
                Ok(app) => app.given.identity(&app.package.schema),
                Err(unloaded) => unloaded.identity.clone(),
            };
            journal.report().name.clone_from(&identity.0);
            journal.report().namespace.clone_from(&identity.1);
            let app = loaded.map_err(|unloaded| unloaded.problems)?;
            let (Some(name), Some(namespace)) = identity else { return Err(parameter_problems(&app, cluster)) };
            if name.is_empty() || namespace.is_empty() {
                return Err(parameter_problems(&app, cluster));
            }
            let state = State::read(cluster, &app, &name, &namespace).await;
            Ok((app, state))
        };
        let (served, (app, state)) = futures::try_join!(async { Ok(cluster.discover().await?) }, local)?;
        journal.report().server_version = Some(served.version.to_string());
        let mut problems = check_server(&served, &app.package.schema);
        match state {
            Ok(state) if problems.is_empty() && (state.record.is_some() || journal.report().dry_run) => {
                return Ok(Self { app, served: Arc::new(served), state });
            }
            Ok(_) if problems.is_empty() => problems.push(no_placeholder(journal)),
            Err(unread) if problems.is_empty() => problems = unread,
            _ => {}
        }
        problems.extend(parameter_problems(&app, cluster));
        Err(problems)
    }

    /// The plan. An API that did not answer at first gets a second chance if the app turns out to need it.
    pub async fn plan(&mut self, cluster: &Cluster, options: &Options) -> Result<Planned> {
        loop {
            let mut planned = self.state.plan(cluster, &self.app, &self.served, options).await?;
            let needs_it = planned
                .plan
                .problems
                .iter()
                .any(|problem| matches!(problem.class, Class::Unavailable | Class::Incompatible));
            if !(needs_it && cluster.rediscover(Arc::make_mut(&mut self.served)).await) {
                if options.in_own_image {
                    planned.plan.problems.extend(planned.on_own_image.iter().filter_map(missing_command));
                }
                return Ok(planned);
            }
        }
    }
}

pub(super) fn no_placeholder(journal: &Journal) -> Problem {
    let report = journal.report();
    let (name, namespace) =
        (report.name.as_deref().unwrap_or_default(), report.namespace.as_deref().unwrap_or_default());
    Problem::new(Class::Package, "the placeholder Application does not exist")
        .object(format!("Application {namespace}/{name}"))
        .fix("`deploy` is the Job that runs after the console has made the placeholder. To do both, use `deployer install`.")
}

/// What is wrong with the parameters, for a run that cannot get as far as using them.
fn parameter_problems(app: &App, cluster: &Cluster) -> Problems {
    let facts = params::Facts { application_uid: None, stored: &BTreeMap::new(), secrets: cluster.events().secrets() };
    params::resolve(&app.package.schema, &app.given, &facts).err().unwrap_or_default()
}

fn crashed(error: tokio::task::JoinError) -> Problems {
    Problem::new(Class::Internal, format!("reading or rendering the app crashed: {error}"))
        .fix("Please report this.")
        .into()
}

/// A container that runs our image can count only on what our own file system has.
fn missing_command(container: &render::Container) -> Option<Problem> {
    let command = container.command.first()?;
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found =
        std::env::split_paths(&path).chain([Path::new("/").to_owned()]).any(|folder| folder.join(command).is_file());
    (!found).then(|| {
        Problem::new(Class::Package, format!("it runs `{command}` in the deployer image, which does not have it"))
            .object(&container.object)
            .field(&container.field)
            .source(&container.source)
            .fix("Give the container an image of its own, or build the deployer image on a base that has the command (`--base`).")
    })
}
