//! Some apps run the deployer's image as a container, for the `bash` or `kubectl` in Google's. Ours has neither.

use std::collections::{BTreeMap, HashSet};

use deployer::compat::{KubeVersion, Served};
use deployer::event::{Event, Events};
use deployer::package::{Kind, Package};
use deployer::params::{self, Facts, Given, IMAGE_REPO_PREFIX, Sources};
use deployer::problem::{Class, Problem, Problems, Result};
use deployer::render::{self, Container, Context};

const FIX: &str = "pass --base with an image that has the programs that the container runs";

/// Refuses an app that would start a command for which `has_command` says no. `image` is the deployer's name.
pub fn check(packages: &[Package], image: &str, has_command: impl Fn(&str) -> bool, events: &Events) -> Result<()> {
    let (mut problems, mut seen) = (Problems::default(), HashSet::new());
    for package in packages {
        let containers = match containers_on(package, image, events) {
            Ok(containers) => containers,
            Err(reasons) => return unchecked(package, &reasons, has_command("sh"), events),
        };
        for container in containers {
            if let Some(command) = container.command.first().filter(|command| !has_command(command))
                && seen.insert((container.object.clone(), container.field.clone()))
            {
                let message = format!("it runs `{command}` in the deployer's image, which would have no such program");
                let problem = Problem::new(Class::Package, message).source(&container.source);
                problems.push(problem.object(container.object).field(container.field).fix(FIX));
            }
        }
    }
    problems.or(())
}

/// The templates may need real parameters or a real cluster. The schema then tells whether they can name the image.
fn unchecked(package: &Package, reasons: &Problems, has_shell: bool, events: &Events) -> Result<()> {
    let reasons = reasons.to_string();
    match package.schema.properties.iter().find(|property| matches!(property.kind, Kind::DeployerImage)) {
        Some(property) if !has_shell => {
            let message =
                "this gives the app the deployer's image, and the app does not render to show what it runs there";
            let problem = Problem::new(Class::Package, message).file(&property.file).line(property.line);
            Err(problem.field(&property.name).detail(reasons).fix(FIX).into())
        }
        _ => {
            let skipped =
                "skipped the check for containers that run the deployer's image, since the app does not render";
            events.emit(Event::Warning, format!("{skipped}:\n{}", reasons.trim_end()));
            Ok(())
        }
    }
}

/// Renders with the app's own `values.yaml` and defaults, and stand-ins for what else an install would provide.
fn containers_on(package: &Package, image: &str, events: &Events) -> Result<Vec<Container>> {
    let schema = &package.schema;
    let mut given = Given::read(&package.dir, &Sources::default())?;
    given.retain(|name| name != IMAGE_REPO_PREFIX && schema.property(name).is_some());
    for property in &schema.properties {
        let provided = matches!(
            property.kind,
            Kind::Name | Kind::Namespace | Kind::ServiceAccount(_) | Kind::StorageClass { .. } | Kind::ReportingSecret
        );
        let needed = provided || (schema.required.contains(&property.name) && !property.kind.is_generated());
        if matches!(property.kind, Kind::DeployerImage) {
            given.set(&property.name, image);
        } else if needed && property.default.is_none() && given.text(&property.name).is_none() {
            given.set(&property.name, params::spell(&property.stand_in()));
        }
    }

    let secrets = events.secrets();
    let parameters =
        params::resolve(schema, &given, &Facts { application_uid: None, stored: &BTreeMap::new(), secrets })?;
    let served = Served::offline(KubeVersion::newest_tested());
    let context = Context { served: &served, is_upgrade: false, revision: 1, lookup: None, test: true, secrets };
    Ok(render::commands_on_image(&render::render(package, &parameters, &context)?.manifests, image))
}
