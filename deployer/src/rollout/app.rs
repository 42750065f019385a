//! An app with its values, and its way from there to a plan.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::preflight::check_server;
use crate::compat::{KubeVersion, Served};
use crate::package::{OpenOptions, Package};
use crate::params::{self, Given, Parameters, Sources};
use crate::plan::{self, Plan, Server, Target};
use crate::problem::{Problems, Result};
use crate::render;
use crate::secrets::Secrets;

/// An app and the values given for it.
#[derive(Clone)]
pub struct App {
    /// The app.
    pub package: Arc<Package>,
    /// The values.
    pub given: Given,
}

/// Why an app did not load, and whose Application to tell.
pub struct Unloaded {
    /// What is wrong.
    pub problems: Problems,
    /// The name and namespace, where the values still tell.
    pub identity: (Option<String>, Option<String>),
}

impl App {
    /// Reads the app in `dir` and its values, and reports the faults of both.
    pub fn load(dir: &Path, options: &OpenOptions, sources: &Sources) -> Result<Self, Unloaded> {
        let mut problems = Problems::default();
        match (problems.keep(Package::open(dir, options)), problems.keep(Given::read(dir, sources))) {
            (Some(package), Some(given)) => Ok(Self { package: Arc::new(package), given }),
            (package, given) => {
                let given = given.unwrap_or_default();
                let (name, namespace) =
                    package.map_or_else(|| given.identity_in(dir), |package| given.identity(&package.schema));
                // With no schema to say which parameters they are, these are the names in use.
                let find = |names: [&str; 2]| names.iter().find_map(|name| given.text(name)).map(str::to_owned);
                let identity =
                    (name.or(find(["name", "APP_INSTANCE_NAME"])), namespace.or(find(["namespace", "NAMESPACE"])));
                Err(Unloaded { problems, identity })
            }
        }
    }

    /// Plans a first install with no cluster. With a version, the objects are converted for it.
    pub fn plan_offline(&self, version: Option<KubeVersion>, target: Target, secrets: &Secrets) -> Result<Planned> {
        let server = if version.is_some() { Server::Version } else { Server::Unknown };
        let served = Served::offline(version.unwrap_or_else(KubeVersion::newest_tested));
        let facts =
            params::Facts { application_uid: target.application_uid.as_deref(), stored: &BTreeMap::new(), secrets };
        let context = render::Context {
            served: &served,
            is_upgrade: false,
            revision: 1,
            lookup: None,
            test: target.test,
            secrets,
        };
        let mut planned = self.plan(&facts, &context, Target { server, revision: 1, ..target.clone() })?;
        if server == Server::Version {
            planned.plan.problems.extend(check_server(&served, &self.package.schema));
        }
        Ok(planned)
    }

    /// Renders and plans it. `target` needs no name and namespace yet.
    pub(super) fn plan(&self, facts: &params::Facts, context: &render::Context, target: Target) -> Result<Planned> {
        let parameters = params::resolve(&self.package.schema, &self.given, facts)?;
        [&parameters.name, &parameters.namespace].iter().for_each(|name| facts.secrets.add_public_name(name));
        let render::Rendered { manifests, skipped } = render::render(&self.package, &parameters, context)?;
        let deployer_image = parameters.deployer_image();
        let on_own_image =
            deployer_image.map(|image| render::commands_on_image(manifests.iter(), &image)).unwrap_or_default();
        let target = Target { name: parameters.name.clone(), namespace: parameters.namespace.clone(), ..target };
        let plan = plan::plan(manifests, &self.package.schema, context.served, &target);
        Ok(Planned { parameters, target, plan, on_own_image, skipped })
    }
}

/// An app, planned for one install.
pub struct Planned {
    /// Its parameters.
    pub parameters: Parameters,
    /// The install.
    pub target: Target,
    /// Its objects.
    pub plan: Plan,
    /// The checks of the values that could not run.
    pub skipped: Vec<String>,
    /// The containers that run the deployer's image.
    pub on_own_image: Vec<render::Container>,
}
