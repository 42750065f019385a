//! Builds a vendor's deployer image. The same app, binary and base give the same digest.

use std::path::{Path, PathBuf};
use std::{fs, io};

use deployer::event::Events;
use deployer::package::OpenOptions;
use deployer::problem::{Class, Problem, Result};
use oci_client::RegistryOperation;
use serde_json::{Value, json};

use super::base::Base;
use super::filesystem::APP_FOLDERS;
use super::layer::{Entry, Layer};
use super::oci::{self, Blob, OPAQUE};
use super::registry::Registry;
use super::{Name, SERVICE_NAME_ANNOTATION, archive, contents, elf, release_tags, reuse};

const PROGRAM: &str = "deployer";
/// The names that Marketplace starts the Job by. The first is the entry point.
const LINKS: [&str; 2] = ["deploy.sh", "deploy_with_tests.sh"];

/// What to build.
#[derive(Clone, Debug, Default)]
pub struct Recipe {
    /// The app's folder.
    pub app: PathBuf,
    /// The prefix of the app's images. The deployer's is `PREFIX/deployer`.
    pub registry: String,
    /// The release, such as `1.4.2`.
    pub tag: String,
    /// The product's service name, with or without `services/`.
    pub service_name: Option<String>,
    /// Environment variables for the Job, by name.
    pub environment: Vec<(String, String)>,
    /// The image to build on, in place of an empty one.
    pub base: Option<Name>,
    /// The program to put in, in place of the running one.
    pub binary: Option<PathBuf>,
}

/// A finished image, not yet anywhere.
pub struct Built {
    /// Its names: with the release as tag, then with the track.
    pub names: Vec<Name>,
    pub(super) manifest: Blob,
    pub(super) config: Blob,
    pub(super) layers: Vec<Blob>,
}

/// Checks the app and builds its image. Only a base costs requests.
pub async fn build(recipe: &Recipe, events: &Events) -> Result<Built> {
    let names = names(recipe)?;
    let options = OpenOptions { test: true, registry: Some(recipe.registry.clone()), tag: Some(recipe.tag.clone()) };
    let packages = contents::open(&recipe.app, &options)?;
    if let Some(published) = packages[0].schema.published_version.as_ref().filter(|published| **published != recipe.tag)
    {
        let message = format!("is {published}, but Marketplace needs it to be the image's tag, {}", recipe.tag);
        let problem =
            Problem::new(Class::Package, message).file("schema.yaml").field("x-google-marketplace.publishedVersion");
        return Err(problem.fix(format!("pass --tag {published}, or write \"$TAG\" there")).into());
    }

    let base = Base::fetch(recipe.base.as_ref(), events).await?;
    let is_ours =
        |command: &str| [PROGRAM].iter().chain(&LINKS).any(|name| command.trim_start_matches("/bin/") == *name);
    reuse::check(&packages, &names[0].to_string(), |command| is_ours(command) || base.has_command(command), events)?;

    let mut app = Layer::default();
    for folder in APP_FOLDERS.into_iter().filter(|folder| base.files.exists(folder)) {
        // Whatever the base has there would be installed along with the app.
        app.add(&format!("{folder}/{OPAQUE}"), Entry::File(Vec::new()));
    }
    contents::add_app(&mut app, &recipe.app, &options)?;
    let layers = [("deployer", program_layer(recipe, &base)?), ("the app", app)];
    let built = assemble(recipe, names.into(), base, layers);
    Ok(built.map_err(|error| Problem::new(Class::Unavailable, format!("cannot write a temporary file: {error}")))?)
}

fn names(recipe: &Recipe) -> Result<[Name; 2], Problem> {
    let [release, track] = release_tags(&recipe.tag).ok_or_else(|| {
        Problem::new(Class::Usage, format!("the tag `{}` is not a release's version", recipe.tag))
            .fix("give all three numbers, such as 1.4.2; the track's tag, 1.4, is added for you")
    })?;
    let name = |tag| Name::parse(&format!("{}/deployer:{tag}", recipe.registry.trim_end_matches('/')));
    Ok([name(release)?, name(track)?])
}

/// A layer of its own, which all of a vendor's apps and releases share.
fn program_layer(recipe: &Recipe, base: &Base) -> Result<Layer, Problem> {
    // Where /bin is a link to /usr/bin, a layer with the folder /bin would replace the link.
    let bin = base.files.resolve("/bin").unwrap_or_else(|| "bin".to_owned());
    let mut layer = Layer::default();
    match (program(recipe.binary.as_deref().unwrap_or(Path::new("/proc/self/exe"))), &recipe.binary) {
        (Ok(program), _) => layer.add(&format!("{bin}/{PROGRAM}"), Entry::Program(program)),
        (Err(reason), Some(binary)) => return Err(no_program(format!("cannot use {}: {reason}", binary.display()))),
        (Err(_), None) if base.has_command(&format!("/bin/{PROGRAM}")) => {}
        (Err(_), None) => {
            return Err(no_program(
                "this program is not a static linux/amd64 one, so it cannot go in the image".into(),
            ));
        }
    }
    LINKS.iter().for_each(|link| layer.add(&format!("{bin}/{link}"), Entry::Link(PROGRAM)));
    Ok(layer)
}

fn program(path: &Path) -> io::Result<Vec<u8>> {
    let program = if fs::metadata(path)?.is_file() { fs::read(path)? } else { Vec::new() };
    elf::is_static_amd64(&program).then_some(program).ok_or(io::Error::other("it is not a static linux/amd64 program"))
}

fn no_program(message: String) -> Problem {
    Problem::new(Class::Usage, message).fix(
        "pass --binary with a static linux/amd64 build of deployer, or --base with an image that has /bin/deployer",
    )
}

fn assemble(recipe: &Recipe, names: Vec<Name>, base: Base, own: [(&str, Layer); 2]) -> io::Result<Built> {
    let Base { mut config, mut layers, .. } = base;
    config.start_with(&format!("/bin/{}", LINKS[0]));
    recipe.environment.iter().for_each(|(name, value)| config.set_variable(name, value));
    for (what, layer) in own {
        let (blob, uncompressed_digest) = layer.finish()?;
        config.add_layer(uncompressed_digest, what);
        layers.push(blob);
    }
    let config = Blob::new(oci::CONFIG, &serde_json::to_vec(&config)?)?;
    let mut manifest = json!({
        "schemaVersion": 2,
        "mediaType": oci::MANIFEST,
        "config": config.descriptor,
        "layers": layers.iter().map(|layer| json!(layer.descriptor)).collect::<Value>(),
    });
    if let Some(name) = &recipe.service_name {
        let name = format!("services/{}", name.strip_prefix("services/").unwrap_or(name));
        manifest["annotations"] = json!({SERVICE_NAME_ANNOTATION: name});
    }
    Ok(Built { names, manifest: Blob::new(oci::MANIFEST, manifest.to_string().as_bytes())?, config, layers })
}

impl Built {
    /// The manifest's digest.
    pub fn digest(&self) -> &str {
        &self.manifest.descriptor.digest
    }

    /// The bytes that a node would pull.
    pub fn size(&self) -> u64 {
        self.layers.iter().map(|layer| layer.descriptor.size).sum()
    }

    /// Sends the image to its registry, under each of its names.
    pub async fn push(&self) -> Result<(), Problem> {
        let Some(name) = self.names.first() else { return Ok(()) };
        let registry = Registry::connect(name, RegistryOperation::Push).await?;
        for blob in self.layers.iter().chain([&self.config]) {
            registry.push_blob(blob).await?;
        }
        for name in &self.names {
            registry.push_manifest(name, &self.manifest).await?;
        }
        Ok(())
    }

    /// Writes a tar file that containerd, Docker and Podman can load.
    pub fn write_archive(&self, path: &Path) -> Result<(), Problem> {
        let written = std::path::absolute(path).and_then(|path| archive::write(self, &path));
        written.map_err(|error| Problem::new(Class::Usage, format!("cannot write {}: {error}", path.display())))
    }
}
