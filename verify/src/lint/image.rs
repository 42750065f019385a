//! A deployer image in a registry, and the app's other images beside it.

use deployer::package::{self, OpenOptions, Schema};
use deployer::problem::{Class, Problem, Result};
use deployer::secrets::Secrets;

use super::{Options, Report, app, containers};
use crate::image::{Filesystem, Image, Name, SERVICE_NAME_ANNOTATION, release_tags};

/// What a container runtime searches when the image sets no `PATH`.
const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// Lints a pushed deployer image and the app in it. It fails only if the image cannot be read.
pub async fn lint_image(name: &Name, options: &Options, secrets: &Secrets) -> Result<Report> {
    let image = Image::fetch(name).await?;
    let filesystem = image.filesystem().await?;
    let mut report = Report::default();
    description(&image).into_iter().for_each(|problem| report.error(problem));
    check_files(&image, &filesystem, &mut report);
    let Some(unpacked) = report.keep(filesystem.unpack_app()) else { return Ok(report) };
    if let Ok((schema, overlay)) =
        package::schema_documents(unpacked.app(), &OpenOptions { test: true, ..OpenOptions::default() })
    {
        [Some(schema), overlay]
            .iter()
            .flatten()
            .for_each(|schema| super::schema::check_filled_in(&schema.root(), &mut report));
    }
    let found = app::check(unpacked.app(), options, secrets, &mut report);
    let search_path = image.variable("PATH").unwrap_or(DEFAULT_PATH);
    for container in &found.on_deployer_image {
        if container.command.first().is_some_and(|command| !filesystem.has_command(command, search_path)) {
            let problem = containers::needs_a_base(container);
            report.error(Problem { message: format!("{}, which it lacks", problem.message), ..problem });
        }
    }
    if let Some(schema) = &found.schema {
        check_release(&image, schema, &mut report).await;
    }
    Ok(report.masked(secrets))
}

fn fault(image: &Image, message: impl Into<String>) -> Problem {
    Problem::new(Class::Package, message).object(&image.name)
}

/// The faults of any image's platform and annotation.
fn description(image: &Image) -> Vec<Problem> {
    let on_index = image.index_annotations.as_ref().is_some_and(|index| index.contains_key(SERVICE_NAME_ANNOTATION));
    let wrong = match image.annotations.get(SERVICE_NAME_ANNOTATION) {
        Some(value) if value.strip_prefix("services/").is_some_and(|name| !name.is_empty()) => None,
        Some(value) => Some(format!("is `{value}`, and must be `services/NAME`")),
        None if image.label(SERVICE_NAME_ANNOTATION).is_some() => {
            Some("is missing: the image has it as a label, which does not count".to_owned())
        }
        None if on_index => Some("is on the index only, and not on the image's own manifest".to_owned()),
        None => Some("is missing".to_owned()),
    };
    let annotation = wrong.map(|wrong| {
        fault(image, format!("the annotation {SERVICE_NAME_ANNOTATION} {wrong}"))
            .fix("build with `deployer package --service-name NAME`, or add it with `crane mutate --annotation`")
    });
    image.check_platform().err().into_iter().chain(annotation).collect()
}

fn check_files(image: &Image, filesystem: &Filesystem, report: &mut Report) {
    if image.name.prefix().is_none() {
        report.error(fault(image, "its name does not end in /deployer").fix("push it as PREFIX/deployer"));
    }
    if filesystem.exists("/data/schema.yaml") && !filesystem.is_regular_file("/data/schema.yaml") {
        report.error(fault(image, "/data/schema.yaml is not a regular file").fix("put a copy in place of the link"));
    }
    for script in
        ["/bin/deploy.sh", "/bin/deploy_with_tests.sh"].into_iter().filter(|script| !filesystem.has_command(script, ""))
    {
        report.error(
            fault(image, format!("it cannot run {script}"))
                .fix("build it with `deployer package`, or on the base image"),
        );
    }
    if filesystem.exists("/data/values.yaml") {
        let problem =
            fault(image, "it holds /data/values.yaml, which every customer can read and which hides /data/values/");
        report.advise(problem.fix("leave your own parameter values out of the image"));
    }
}

/// The app's other images may be pushed later, so their faults are advice.
async fn check_release(deployer: &Image, schema: &Schema, report: &mut Report) {
    let Some([release, track]) = schema.published_version.as_deref().and_then(release_tags) else { return };
    for tag in [&release, &track] {
        let fix = format!("push it as both :{release} and :{track}");
        match report.keep(deployer.digest_of_tag(tag).await) {
            Some(None) => report.error(fault(deployer, format!("its repository has no tag `{tag}`")).fix(fix)),
            Some(Some(digest)) if digest != deployer.digest => {
                let problem = fault(deployer, format!("the tag `{tag}` is on another image")).fix(fix);
                // The track moves on with each patch release.
                if *tag == release { report.error(problem) } else { report.advise(problem) }
            }
            _ => {}
        }
    }
    let Some(prefix) = deployer.name.prefix() else { return };
    let check = async |name: &str| {
        let image =
            Image::fetch(&Name::parse(&format!("{}:{release}", format!("{prefix}/{name}").trim_end_matches('/')))?)
                .await?;
        let untagged = image.digest_of_tag(&track).await?.is_none();
        let untagged = untagged.then(|| fault(&image, format!("its repository has no tag `{track}`")));
        Ok(description(&image).into_iter().chain(untagged).collect())
    };
    let checks = schema.images.iter().map(|image| check(&image.name));
    for found in futures::future::join_all(checks).await {
        found.unwrap_or_else(|problem: Problem| vec![problem]).into_iter().for_each(|problem| report.advise(problem));
    }
}
