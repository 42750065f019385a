//! The parameters of an install: the given ones, then those of the install before, then what is provisioned.

use std::collections::BTreeMap;

use deployer::cluster::Cluster;
use deployer::package::{Kind, Property, Schema};
use deployer::params::{self, Facts, Given, IMAGE_REPO_PREFIX, Parameters};
use deployer::problem::{Class, Problem, Problems, Result};
use deployer::rollout::App;
use deployer::rollout::stored::record::Record;
use deployer::rollout::stored::vault::{self, Vault};

use super::provision::{has_own_roles, provisioned_name};
use super::{Options, Source};

/// What earlier installs of this name left.
pub struct Earlier {
    config: Given,
    vault: Vault,
}

impl Earlier {
    pub async fn read(cluster: &Cluster, name: &str, namespace: &str) -> Result<Self> {
        let (config, vault) =
            futures::join!(vault::earlier_config(cluster, name, namespace), Vault::read(cluster, name, namespace));
        Ok(Self { config: config?.unwrap_or_default(), vault: vault?? })
    }
}

/// The checked parameters of an install.
pub struct Values {
    /// What goes into the config.
    pub given: Given,
    /// The properties whose account or storage class the install makes.
    pub provisioned: Vec<Property>,
    /// Each reporting Secret to make, with the URL of its manifest. Without one it is fake.
    pub reporting: Vec<(String, Option<String>)>,
    parameters: Parameters,
    vault: Vault,
}

/// The app with the parameters that `install` would keep from the install before, if there was one.
pub async fn remembered(cluster: &Cluster, app: App) -> Result<App> {
    let (name, namespace) = identity(&app, cluster)?;
    let mut config = match vault::earlier_config(cluster, &name, &namespace).await {
        // An account that may only look at the app cannot have installed it.
        Err(problems) if problems.class() == Some(Class::Forbidden) => None,
        config => config?,
    }
    .unwrap_or_default();
    let schema = &app.package.schema;
    config.retain(|parameter| is_still_wanted(schema, parameter));
    Ok(App { given: app.given.or(config), ..app })
}

fn is_still_wanted(schema: &Schema, parameter: &str) -> bool {
    match schema.property(parameter) {
        None => parameter == IMAGE_REPO_PREFIX && schema.is_v2() && schema.registry.is_none(),
        Some(property) => !matches!(property.kind, Kind::ApplicationUid { .. }),
    }
}

/// The app's name and namespace.
pub fn identity(app: &App, cluster: &Cluster) -> Result<(String, String)> {
    match app.given.identity(&app.package.schema) {
        (Some(name), Some(namespace)) if !name.is_empty() && !namespace.is_empty() => Ok((name, namespace)),
        _ => {
            let schema = &app.package.schema;
            let names = [schema.name_property(), schema.namespace_property()]
                .map(|property| property.map(|property| &property.name));
            let all = resolve(app, &app.given, &BTreeMap::new(), cluster).err().unwrap_or_default();
            // The other values may well be those of an earlier install, which only these two can find.
            let mut problems: Problems =
                all.into_iter().filter(|problem| names.contains(&problem.field.as_ref())).collect();
            if problems.is_empty() {
                problems.push(Problem::new(Class::Parameters, "the app's name and namespace need a value"));
            }
            Err(problems)
        }
    }
}

fn resolve(app: &App, given: &Given, stored: &BTreeMap<String, String>, cluster: &Cluster) -> Result<Parameters> {
    params::resolve(
        &app.package.schema,
        given,
        &Facts { application_uid: None, stored, secrets: cluster.events().secrets() },
    )
}

/// Completes and checks the values. It writes nothing.
pub fn complete(
    source: &Source,
    Earlier { mut config, vault }: Earlier,
    options: &Options,
    cluster: &Cluster,
) -> Result<Values> {
    let (app, schema) = (&source.app, &source.app.package.schema);
    let (name, namespace) = identity(app, cluster)?;
    let earlier = config.clone();
    config.retain(|parameter| match schema.property(parameter) {
        _ if !is_still_wanted(schema, parameter) => false,
        None => true,
        Some(property) => match property.kind {
            Kind::DeployerImage => false,
            // What was provisioned is provisioned again, so that its roles follow the schema.
            Kind::ServiceAccount(_) | Kind::StorageClass { .. } => {
                earlier.text(parameter) != Some(&provisioned_name(property, &name, &namespace))
            }
            _ => !vault.values.contains_key(parameter) || !property.kind.is_generated(),
        },
    });
    let mut given = app.given.clone().or(config);

    let (mut provisioned, mut reporting) = (Vec::new(), Vec::new());
    for property in &schema.properties {
        match (&property.kind, given.text(&property.name)) {
            (Kind::ServiceAccount(_) | Kind::StorageClass { .. }, None) => provisioned.push(property.clone()),
            (Kind::ReportingSecret, Some(url)) if url.contains("://") => {
                reporting.push((property.name.clone(), Some(url.to_owned())))
            }
            (Kind::ReportingSecret, None) if options.throwaway => reporting.push((property.name.clone(), None)),
            (Kind::IstioEnabled, _) if options.istio => {
                given.set(&property.name, "true");
                continue;
            }
            _ => continue,
        }
        given.set(&property.name, provisioned_name(property, &name, &namespace));
    }
    let parameters = resolve(app, &given, &vault.values, cluster)?;
    Ok(Values { given, provisioned, reporting, parameters, vault })
}

impl Values {
    /// Stores the generated secrets and then puts them among the values. Those of an install that came first win.
    pub async fn keep_secrets(&mut self, cluster: &Cluster, source: &Source, record: &Record) -> Result<()> {
        // Our Job sees the app's claims and lets the secrets outlive the Application if need be. Any other cannot.
        let outlives =
            has_own_roles(&source.app.package.schema) || source.image.as_ref().is_some_and(|image| !image.is_ours);
        while let Some(write) = self.vault.write(self.parameters.kept(), &record.application, outlives) {
            match cluster.send(&write).await {
                Ok(_) => break,
                Err(failure) if vault::lost_the_race(&failure) && tokio::time::Instant::now() < cluster.deadline() => {
                    self.vault = Vault::read(cluster, record.name(), record.namespace()).await??;
                    self.parameters = resolve(&source.app, &self.given, &self.vault.values, cluster)?;
                }
                Err(failure) => return Err(failure.about(&self.vault.key)),
            }
        }
        self.parameters.kept().into_iter().for_each(|(name, value)| self.given.set(name, value));
        Ok(())
    }
}
