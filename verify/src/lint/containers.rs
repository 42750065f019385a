//! The images that the app's containers run.

use deployer::object::Manifest;
use deployer::package::{ImageName, STAND_IN_REGISTRY, Schema};
use deployer::params::Parameters;
use deployer::plan::{Object, Plan};
use deployer::problem::{Class, Problem};
use deployer::render::{self, Container};

use super::Report;

/// The Marketplace copies the images that the schema declares, under new names. Any other is not its to run.
pub fn check_images(plan: &Plan, schema: &Schema, parameters: &Parameters, report: &mut Report) {
    let manifest = |object: &Object| Manifest {
        source: object.source.clone(),
        body: object.body.clone(),
        from_crds_folder: false,
    };
    let containers = render::containers(&plan.objects.iter().map(manifest).collect::<Vec<_>>());
    for container in containers.iter().filter(|container| !parameters.images().contains(&container.image)) {
        let image = ImageName::new(&container.image);
        let (name, shown) = (&container.name, container.image.replace(STAND_IN_REGISTRY, "$REGISTRY"));
        let declared = parameters.images().iter().any(|other| ImageName::new(other).repository == image.repository);
        if declared {
            let problem = problem(
                container,
                "image",
                format!("the container `{name}` runs `{shown}`, whose tag no parameter sets"),
            );
            report.advise(problem.fix("take the tag from the image's TAG property, or the whole name from a FULL one"));
            continue;
        }
        let fix = match schema.is_v2() {
            true => "declare the image under x-google-marketplace.images, and use its property here",
            false => "declare a property of type IMAGE for it, and use that here",
        };
        let message = format!("the container `{name}` runs `{shown}`, which no image parameter sets");
        report.error(problem(container, "image", message).fix(fix));
    }
}

/// The base image has the deployer and nothing else.
pub fn needs_a_base(container: &Container) -> Problem {
    let command = container.command.first().map_or(String::new(), |command| format!(", for `{command}`"));
    let message = format!("the container `{}` runs the deployer's image{command}", container.name);
    problem(container, "command", message)
        .fix("build the deployer with a `--base` that has the tools which it needs, or give it an image of its own")
}

fn problem(container: &Container, field: &str, message: String) -> Problem {
    let problem = Problem::new(Class::Package, message).object(&container.object).source(&container.source);
    problem.field(format!("{}.{field}", container.field))
}
