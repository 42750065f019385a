//! Renders an app each way that matters, and has every result checked.
//!
//! Those ways are: normal and test mode, each Kubernetes version, and each boolean parameter switched in turn, since
//! optional sidecars and Ingresses are where mistakes hide.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use deployer::compat::KubeVersion;
use deployer::package::{self, Kind, Package, Property, STAND_IN_REGISTRY, Schema, ValueType};
use deployer::params::{self, Facts, Given, IMAGE_REPO_PREFIX, Parameters};
use deployer::plan::{Stage, Target, keys};
use deployer::problem::{Class, Problem, Result};
use deployer::render::Container;
use deployer::rollout::{App, Planned};
use deployer::secrets::Secrets;
use helm::version::{Constraint, Version};
use serde_json::Value;

use super::rights::Rights;
use super::{Options, Report, containers, objects, schema};

/// Each costs a render.
const MAX_SWITCHES: usize = 32;
const STAND_IN_UID: &str = "00000000-0000-0000-0000-000000000000";

/// What the checks of an image need to know of its app.
#[derive(Default)]
pub struct Found {
    pub schema: Option<Schema>,
    pub on_deployer_image: Vec<Container>,
}

pub fn check(dir: &Path, options: &Options, secrets: &Secrets, report: &mut Report) -> Found {
    if let Some((document, overlay)) = report.keep(package::schema_documents(dir, &options.open(true))) {
        schema::check(&document.root(), overlay.as_ref().map(package::Document::root).as_ref(), report);
    }
    let [normal, test] = [false, true].map(|test| report.keep(Package::open_with_stand_ins(dir, &options.open(test))));
    let Some(normal) = normal else {
        report.skip("the app's objects: the package must be readable first");
        return Found::default();
    };
    let mut given = report.keep(Given::read(dir, &options.sources)).unwrap_or_default();
    let whole = test.as_ref().map_or(&normal.schema, |test| &test.schema);
    schema::check_properties(whole, report);
    // An image that a template spells out could be the very one that the real values name.
    given.retain(|name| {
        !whole.property(name).is_some_and(|found| matches!(found.kind, Kind::Image(_) | Kind::DeployerImage))
    });
    given.set(IMAGE_REPO_PREFIX, STAND_IN_REGISTRY);
    let mut customers = given.clone();
    customers.retain(|name| normal.schema.property(name).is_some() || whole.property(name).is_none());

    let versions = versions(&normal.schema, options);
    let schema = normal.schema.clone();
    let mut linter = Linter { secrets, report, rights: Rights::of(&schema), on_deployer_image: Vec::new() };
    linter.check_mode(normal, customers, &versions, false);
    match test {
        Some(test) => linter.check_mode(test, given, &versions, true),
        None => linter.report.skip("test mode: the test overlay must be readable first"),
    }
    linter.rights.conclude(linter.report);
    Found { schema: Some(schema), on_deployer_image: linter.on_deployer_image }
}

fn versions(schema: &Schema, options: &Options) -> Vec<KubeVersion> {
    if !options.kube_versions.is_empty() {
        return options.kube_versions.clone();
    }
    let range = schema.cluster_constraints.k8s_version.as_ref().and_then(|range| range.parse::<Constraint>().ok());
    let newest = KubeVersion::newest_tested();
    let allowed = (0..=newest.release.minor)
        .rev()
        .find(|minor| range.iter().all(|range| range.matches(&Version::new(1, *minor, 0))));
    vec![allowed.and_then(|minor| format!("1.{minor}").parse().ok()).unwrap_or(newest)]
}

struct Linter<'a> {
    secrets: &'a Secrets,
    report: &'a mut Report,
    rights: Rights,
    on_deployer_image: Vec<Container>,
}

impl Linter<'_> {
    fn check_mode(&mut self, mut package: Package, mut given: Given, versions: &[KubeVersion], test: bool) {
        make_up_values(&mut package.schema);
        let facts = Facts { application_uid: Some(STAND_IN_UID), stored: &BTreeMap::new(), secrets: self.secrets };
        let resolved = params::resolve(&package.schema, &given, &facts);
        // The templates can still be checked when the given values are wrong.
        let Some(parameters) = self.report.keep(resolved).or_else(|| {
            given.retain(|name| name == IMAGE_REPO_PREFIX);
            params::resolve(&package.schema, &given, &facts).ok()
        }) else {
            return self.report.skip("the app's objects: its parameters must resolve first");
        };
        // Keys are slow to make, so each render gets the same.
        parameters.kept().into_iter().for_each(|(name, value)| given.set(name, value));
        let app = App { package: Arc::new(package), given };
        let mut newest: Option<&KubeVersion> = None;
        for version in versions {
            self.report.variant = test.then(|| "in test mode".to_owned());
            let checked = self.check_render(&app, version, test);
            match self.report.keep(checked) {
                Some(()) => newest = newest.filter(|newest| newest.release > version.release).or(Some(version)),
                None => self
                    .report
                    .skip(format!("the app's objects on Kubernetes {version}: its templates must render first")),
            }
        }
        if let Some(version) = newest.filter(|_| !test) {
            self.check_switches(&app, &parameters, version);
        }
        self.report.variant = None;
    }

    fn check_switches(&mut self, app: &App, usual: &Parameters, version: &KubeVersion) {
        let mut switches =
            app.package.schema.properties.iter().filter(|property| property.value_type == ValueType::Boolean);
        for Property { name, .. } in switches.by_ref().take(MAX_SWITCHES) {
            let other = usual.values().get(name) != Some(&Value::Bool(true));
            let mut app = app.clone();
            app.given.set(name, other.to_string());
            self.report.variant = Some(format!("when `{name}` is {other}"));
            // The template may rightly ask for further values then.
            let failed = self.check_render(&app, version, false).err().unwrap_or_default();
            failed
                .into_iter()
                .filter(|problem| problem.field.as_ref() != Some(name))
                .for_each(|problem| self.report.advise(problem));
        }
        if switches.next().is_some() {
            self.report.skip(format!(
                "switching boolean parameters after the first {MAX_SWITCHES}: give their values with --set"
            ));
        }
    }

    /// Fails only if the templates do not render.
    fn check_render(&mut self, app: &App, version: &KubeVersion, test: bool) -> Result<()> {
        let target = Target { application_uid: Some(STAND_IN_UID.to_owned()), test, ..Target::default() };
        let Planned { parameters, target, plan, on_own_image, skipped } =
            app.plan_offline(Some(version.clone()), target, self.secrets)?;
        skipped.into_iter().for_each(|check| self.report.skip(check));
        self.on_deployer_image.extend(on_own_image);
        objects::check(&plan, &target, version, &app.package.schema, self.report);
        self.rights.check(&plan, &target, self.report);
        // No customer runs what the overlay adds, so its images need not be copied.
        if !test {
            containers::check_images(&plan, &app.package.schema, &parameters, self.report);
        } else if !plan.objects.iter().any(|object| object.stage == Stage::Tester && object.runs_to_an_end()) {
            self.report.variant = None;
            let problem =
                Problem::new(Class::Package, "the app has no tester, so verification only waits for it to be ready");
            let fix = format!(
                "add a Pod or a Job annotated `{}: test` to the overlay in apptest/deployer/",
                keys::VERIFICATION
            );
            self.report.advise(problem.fix(fix));
        }
        Ok(())
    }
}

/// Gives a default to each property that the install or the customer would fill in. A default is not held to the
/// property's constraints, so no pattern needs to be satisfied.
fn make_up_values(schema: &mut Schema) {
    let tag = schema.tag.clone().unwrap_or_default();
    for property in &mut schema.properties {
        let word = property.name.to_lowercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
        let made_up = match &property.kind {
            Kind::Image(_) => {
                // A template may take the app's version from its image's tag.
                let default = package::fill_in(
                    property.default.as_ref().and_then(Value::as_str).unwrap_or_default(),
                    None,
                    Some(&tag),
                );
                let version = Some(package::ImageName::new(&default).version).filter(|version| !version.is_empty());
                property.default = None;
                format!("{STAND_IN_REGISTRY}/{word}{}", version.unwrap_or(":latest")).into()
            }
            Kind::DeployerImage => format!("{STAND_IN_REGISTRY}/deployer:{tag}").into(),
            Kind::Name => "example".into(),
            Kind::Namespace => "example-namespace".into(),
            Kind::ServiceAccount(_) | Kind::StorageClass { .. } | Kind::ReportingSecret => {
                format!("example-{word}").into()
            }
            _ if !schema.required.contains(&property.name) => continue,
            _ => property.stand_in(),
        };
        property.default.get_or_insert(made_up);
    }
}
