//! An image in a registry. Its description is small and comes first; its layers come only when asked for.

use std::collections::BTreeMap;

use deployer::problem::{Class, Problem};
use futures::future::try_join_all;
use oci_client::RegistryOperation;
use serde::Deserialize;
use serde_json::Value;

use super::base::DEFAULT_PATH;
use super::oci::{Blob, Descriptor, Manifest, Platform};
use super::registry::Registry;
use super::{Filesystem, Name, PLATFORM};

const MAX_CONFIG_BYTES: u64 = 4 << 20;
/// An index may list another.
const MAX_INDEX_DEPTH: usize = 4;
const MAX_LAYERS: usize = 128;
const MAX_LAYER_BYTES: u64 = 4 << 30;

/// What a registry says of an image. Of an index, it is the linux/amd64 image.
pub struct Image {
    /// The name that it was asked for by.
    pub name: Name,
    /// The digest that the name stands for: the index's, if there is one.
    pub digest: String,
    /// The annotations on the image's own manifest, which are those that Marketplace reads.
    pub annotations: BTreeMap<String, String>,
    /// The annotations on the index, if the name stands for an index.
    pub index_annotations: Option<BTreeMap<String, String>>,
    /// Such as `linux/amd64`.
    pub platform: String,
    /// The image's configuration. `Env`, `Labels`, `Entrypoint` and `User` are below its `config`.
    pub config: Value,
    layers: Vec<Descriptor>,
    registry: Registry,
}

impl Image {
    /// Reads the manifest and the configuration, with the user's Docker credentials.
    pub async fn fetch(name: &Name) -> Result<Self, Problem> {
        let registry = Registry::connect(name, RegistryOperation::Pull).await?;
        let (mut manifest, digest) = read_manifest(&registry, name).await?;
        let index_annotations = manifest.manifests.is_some().then(|| manifest.annotations.clone().unwrap_or_default());
        for _ in 0..MAX_INDEX_DEPTH {
            let Some(images) = &manifest.manifests else { break };
            let digest = choose(name, images)?.digest.clone();
            (manifest, _) = read_manifest(&registry, &Name(name.0.clone_with_digest(digest))).await?;
        }

        let config = manifest.config.filter(|config| config.size <= MAX_CONFIG_BYTES);
        let config = config.ok_or_else(|| faulty(name, "its manifest names no configuration of at most 4 MiB"))?;
        let config = registry.blob(&config).await?.read().and_then(|config| Ok(serde_json::from_slice(&config)?));
        let config: Value = config.map_err(|error| faulty(name, format!("cannot read its configuration: {error}")))?;
        Ok(Self {
            name: name.clone(),
            digest,
            annotations: manifest.annotations.unwrap_or_default(),
            index_annotations,
            platform: Platform::deserialize(&config).unwrap_or_default().name(),
            config,
            layers: manifest.layers.unwrap_or_default(),
            registry,
        })
    }

    /// Fails unless Marketplace can run the image.
    pub fn check_platform(&self) -> Result<(), Problem> {
        if self.platform == PLATFORM { Ok(()) } else { Err(wrong_platform(&self.name, &self.platform)) }
    }

    /// The value of a Dockerfile's `LABEL`.
    pub fn label(&self, name: &str) -> Option<&str> {
        self.config.pointer("/config/Labels")?.get(name)?.as_str()
    }

    /// The value of a Dockerfile's `ENV`.
    pub fn variable(&self, name: &str) -> Option<&str> {
        let variables = self.config.pointer("/config/Env")?.as_array()?;
        variables.iter().rev().find_map(|variable| variable.as_str()?.strip_prefix(name)?.strip_prefix('='))
    }

    /// The folders in which a container looks for its command.
    pub fn search_path(&self) -> &str {
        self.variable("PATH").unwrap_or(DEFAULT_PATH)
    }

    /// The digest that `tag` stands for in the same repository, if it has that tag. It costs one request.
    pub async fn digest_of_tag(&self, tag: &str) -> Result<Option<String>, Problem> {
        Ok(self.registry.manifest(&self.name.with_tag(tag)?).await?.map(|(_, digest)| digest))
    }

    /// Downloads every layer, for the files that a container would see.
    pub async fn filesystem(&self) -> Result<Filesystem, Problem> {
        Filesystem::from_layers(&self.name, &self.layers().await?)
    }

    pub(super) async fn layers(&self) -> Result<Vec<Blob>, Problem> {
        let size = self.layers.iter().fold(0, |sum: u64, layer| sum.saturating_add(layer.size));
        if self.layers.len() > MAX_LAYERS || size > MAX_LAYER_BYTES {
            return Err(faulty(&self.name, format!("it is past the limit of {MAX_LAYERS} layers and 4 GiB")));
        }
        try_join_all(self.layers.iter().map(|layer| self.registry.blob(layer))).await
    }
}

/// The entry of an index for our platform, or else one that is not bound to any.
fn choose<'a>(name: &Name, images: &'a [Descriptor]) -> Result<&'a Descriptor, Problem> {
    let platform = |image: &Descriptor| image.platform.as_ref().map(Platform::name);
    let find = |wanted: Option<&str>| images.iter().find(|image| platform(image).as_deref() == wanted);
    let chosen = find(Some(PLATFORM)).or_else(|| find(None));
    chosen.ok_or_else(|| wrong_platform(name, &images.iter().filter_map(platform).collect::<Vec<_>>().join(", ")))
}

async fn read_manifest(registry: &Registry, name: &Name) -> Result<(Manifest, String), Problem> {
    let missing =
        || faulty(name, "the registry has no such image").fix("check the name and the tag, and push the image");
    let (manifest, digest) = registry.manifest(name).await?.ok_or_else(missing)?;
    let manifest = serde_json::from_slice(&manifest);
    Ok((manifest.map_err(|error| faulty(name, format!("cannot read its manifest: {error}")))?, digest))
}

fn wrong_platform(name: &Name, platforms: &str) -> Problem {
    faulty(name, format!("it is built for {platforms}, and Marketplace needs {PLATFORM}"))
        .fix(format!("build it with --platform {PLATFORM}"))
}

/// Something that is wrong with an image.
pub(super) fn faulty(name: &Name, message: impl Into<String>) -> Problem {
    Problem::new(Class::Package, message).object(name)
}
