//! `deployer package`: builds the deployer image without Docker. `deployer finish-image` does its part in a Dockerfile.

use std::path::PathBuf;

use clap::ArgGroup;
use clap::builder::NonEmptyStringValueParser;
use deployer::event::Event;
use deployer::package::OpenOptions;
use deployer::problem::{Problems, Result};
use indicatif::DecimalBytes;
use serde_json::json;
use verify::image::{self, Name, Recipe};

use crate::console::Console;

#[derive(clap::Args)]
#[command(group = ArgGroup::new("destination").required(true))]
#[command(after_help = "Example:\n  deployer package my-app --registry registry.example.com/acme/shop --tag 1.4.2 \
    --service-name shop.endpoints.acme.cloud.goog --push")]
pub struct Args {
    /// The app's folder.
    #[arg(default_value = ".")]
    app: PathBuf,
    /// The prefix of the app's images. It fills $REGISTRY, and the image is PREFIX/deployer.
    #[arg(long, value_name = "PREFIX")]
    registry: String,
    /// The release, such as 1.4.2. It fills $TAG, and the image also gets the track's tag, 1.4.
    #[arg(long, value_name = "VERSION")]
    tag: String,
    /// The product's service name from the Producer Portal, for the annotation that Marketplace requires.
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    service_name: Option<String>,
    /// A variable for the Job, such as WAIT_FOR_READY_TIMEOUT=900. May be repeated.
    #[arg(long, value_name = "NAME=VALUE", value_parser = variable)]
    env: Vec<(String, String)>,
    /// The image to build on, for an app that runs other programs in the deployer's image.
    #[arg(long, value_name = "IMAGE")]
    base: Option<String>,
    /// A static linux/amd64 build of deployer to put in the image [default: this one]
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// Push the image, with Docker's credentials.
    #[arg(long, group = "destination")]
    push: bool,
    /// Write the image to a tar file that containerd, Docker and Podman load.
    #[arg(long, value_name = "FILE", group = "destination")]
    archive: Option<PathBuf>,
}

fn variable(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("write it as NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

pub async fn run(args: Args, console: &Console) -> Result<u8> {
    let Args { app, registry, tag, service_name, env: environment, binary, .. } = args;
    let base = args.base.as_deref().map(Name::parse).transpose()?;
    let recipe = Recipe { app, registry, tag, service_name, environment, base, binary };
    let events = console.events();
    let image = image::build(&recipe, events).await?;
    if recipe.service_name.is_none() {
        events.emit(Event::Warning, "the Producer Portal refuses an image that was built without --service-name");
    }
    let size = DecimalBytes(image.size());
    if let Some(archive) = &args.archive {
        events.emit(Event::Step, format!("Writing {size} to {}", archive.display()));
        image.write_archive(archive)?;
    } else {
        events.emit(Event::Step, format!("Pushing {size}"));
        image.push().await?;
    }
    let names: Vec<_> = image.names.iter().map(ToString::to_string).collect();
    let text: String = names.iter().map(|name| format!("{name}@{}\n", image.digest())).collect();
    let result = json!({"names": names, "digest": image.digest(), "size": image.size()});
    Ok(console.finish(&result, &text, &Problems::default()))
}

/// A Dockerfile's `ARG`s reach its `RUN` steps as environment variables.
#[derive(clap::Args)]
pub struct FinishArgs {
    /// The app's folder, which is changed in place.
    #[arg(default_value = "/data")]
    app: PathBuf,
    /// Fills $REGISTRY.
    #[arg(long, env = "REGISTRY")]
    registry: Option<String>,
    /// Fills $TAG.
    #[arg(long, env = "TAG")]
    tag: Option<String>,
}

pub fn finish(args: FinishArgs) -> Result<u8> {
    let given = |value: Option<String>| value.filter(|value| !value.is_empty());
    image::finish_in_place(
        &args.app,
        &OpenOptions { test: true, registry: given(args.registry), tag: given(args.tag) },
    )?;
    Ok(0)
}
