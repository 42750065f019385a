//! Where the app comes from: a folder, or a deployer image in a registry.

use std::path::Path;
use std::sync::Arc;

use deployer::package::{Kind, OpenOptions, Package};
use deployer::params::{Given, IMAGE_REPO_PREFIX, Sources};
use deployer::problem::{Class, Problem, Problems, Result};
use deployer::rollout::App;

use crate::image::{Image, Name};

/// An app to install, and the values that the caller gave for it.
#[derive(Clone)]
pub struct Source {
    /// The app.
    pub app: App,
    pub(super) image: Option<DeployerImage>,
}

/// What an install needs to know of a deployer image.
#[derive(Clone)]
pub(super) struct DeployerImage {
    /// As the caller named it.
    pub name: String,
    /// Whether it holds this deployer, and not Google's.
    pub is_ours: bool,
    /// Whether it runs as a user whom the kubelet can tell from root.
    pub is_unprivileged: bool,
}

impl Source {
    /// An app in a folder. With `stand_ins` no image will be pulled, so a source schema needs no registry and no tag.
    pub fn folder(dir: &Path, options: &OpenOptions, sources: &Sources, stand_ins: bool) -> Result<Self> {
        let package = if stand_ins { Package::open_with_stand_ins(dir, options) } else { Package::open(dir, options) };
        let mut app = app(package, Given::read(dir, sources))?;
        // The config must name the images by itself, and not keep the prefix of an earlier install.
        if let (Some(registry), None, true) =
            (&options.registry, app.given.text(IMAGE_REPO_PREFIX), app.package.schema.is_v2())
        {
            app.given.set(IMAGE_REPO_PREFIX, registry);
        }
        Ok(Self { app, image: None })
    }

    /// The app in a deployer image, read from its registry with the user's Docker credentials.
    pub async fn image(name: &str, options: &OpenOptions, sources: &Sources) -> Result<Self> {
        let image = Image::fetch(&Name::parse(name)?).await?;
        image.check_platform()?;
        let files = image.filesystem().await?;
        let unpacked = files.unpack_app()?;
        // The Job's config is mounted over any values that the image has, so those are not read.
        let mut app =
            app(Package::open(unpacked.app(), options), Given::read(&unpacked.app().join("schema.yaml"), sources))?;

        let schema = &app.package.schema;
        if schema.is_v2() && app.given.text(IMAGE_REPO_PREFIX).is_none() {
            let misnamed = || {
                Problem::new(
                    Class::Package,
                    format!("`{name}` does not end in `/deployer`, so the app's other images have no name"),
                )
            };
            app.given.set(
                IMAGE_REPO_PREFIX,
                image.name.prefix().ok_or_else(|| misnamed().fix("Push it as PREFIX/deployer."))?,
            );
        }
        for property in schema.properties.iter().filter(|property| matches!(property.kind, Kind::DeployerImage)) {
            if app.given.text(&property.name).is_none() {
                app.given.set(&property.name, name);
            }
        }
        let user = image.config["config"]["User"].as_str().unwrap_or_default().split(':').next();
        let is_unprivileged = user.and_then(|user| user.parse::<u32>().ok()).is_some_and(|user| user != 0);
        let image = DeployerImage { name: name.to_owned(), is_ours: files.exists("/bin/deployer"), is_unprivileged };
        Ok(Self { app, image: Some(image) })
    }
}

fn app(package: Result<Package>, given: Result<Given>) -> Result<App> {
    let mut problems = Problems::default();
    match (problems.keep(package), problems.keep(given)) {
        (Some(package), Some(given)) => Ok(App { package: Arc::new(package), given }),
        _ => Err(problems),
    }
}
