//! The documents that an image is made of.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, Write};

use serde::{Deserialize, Serialize};

use crate::checksum::Sha256;

pub const INDEX: &str = "application/vnd.oci.image.index.v1+json";
pub const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
pub const CONFIG: &str = "application/vnd.oci.image.config.v1+json";
pub const PLAIN_LAYER: &str = "application/vnd.oci.image.layer.v1.tar";
pub const GZIP_LAYER: &str = "application/vnd.oci.image.layer.v1.tar+gzip";
pub const DOCKER_INDEX: &str = "application/vnd.docker.distribution.manifest.list.v2+json";
pub const DOCKER_MANIFEST: &str = "application/vnd.docker.distribution.manifest.v2+json";
pub const DOCKER_GZIP_LAYER: &str = "application/vnd.docker.image.rootfs.diff.tar.gzip";

/// A file named `.wh.NAME` removes `NAME` from the layers below.
pub const WHITEOUT: &str = ".wh.";
/// This one removes all that they have in its folder.
pub const OPAQUE: &str = ".wh..wh..opq";

pub type Annotations = BTreeMap<String, String>;

/// An image's manifest, which has `config`, or an index of them, which has `manifests`.
#[derive(Deserialize)]
pub struct Manifest {
    pub config: Option<Descriptor>,
    pub layers: Option<Vec<Descriptor>>,
    pub manifests: Option<Vec<Descriptor>>,
    pub annotations: Option<Annotations>,
}

/// Names a blob by its content.
#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Descriptor {
    pub media_type: String,
    pub digest: String,
    pub size: u64,
    #[serde(skip_serializing)]
    pub platform: Option<Platform>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Platform {
    os: String,
    architecture: String,
}

impl Platform {
    pub fn name(&self) -> String {
        format!("{}/{}", self.os, self.architecture)
    }
}

/// Content, kept in a file that has no name: a base image's layers can be larger than memory.
pub struct Blob {
    pub descriptor: Descriptor,
    pub file: File,
}

impl Blob {
    pub fn new(media_type: &str, content: &[u8]) -> io::Result<Self> {
        let mut file = tempfile::tempfile()?;
        file.write_all(content)?;
        let (media_type, size) = (media_type.to_owned(), content.len() as u64);
        Ok(Self { descriptor: Descriptor { media_type, digest: digest(content), size, platform: None }, file })
    }

    /// A reader from the start. Only one may be in use at a time.
    pub fn open(&self) -> io::Result<&File> {
        (&self.file).rewind()?;
        Ok(&self.file)
    }

    pub fn read(&self) -> io::Result<Vec<u8>> {
        let mut content = Vec::new();
        self.open()?.read_to_end(&mut content)?;
        Ok(content)
    }
}

pub fn digest(content: &[u8]) -> String {
    let mut sha256 = Sha256::default();
    sha256.update(content);
    format!("sha256:{}", sha256.hex())
}
