//! Deployer images, read from a registry and built from a folder, without Docker.

mod archive;
mod base;
mod build;
mod contents;
mod elf;
mod filesystem;
mod layer;
mod name;
mod oci;
mod registry;
mod remote;
mod reuse;

pub use build::{Built, Recipe, build};
pub use contents::finish_in_place;
pub use filesystem::{Filesystem, Unpacked};
pub use name::{Name, release_tags};
pub use remote::Image;

/// The annotation that Marketplace requires on the manifest of every image.
pub const SERVICE_NAME_ANNOTATION: &str = "com.googleapis.cloudmarketplace.product.service.name";

/// The only platform that Marketplace runs a deployer on.
pub const PLATFORM: &str = "linux/amd64";
