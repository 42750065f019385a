//! `schema.yaml` as typed data.
//!
//! Reading is lenient: it refuses only what leaves the deployer unable to tell what the vendor meant. What only
//! Google's rules forbid is for `lint` to report.

mod constraints;
mod property;
mod read;
mod roles;

pub use constraints::{ClusterConstraints, Istio, NodeAffinity, ResourceConstraint};
pub use property::{Kind, Password, Property, ValueType};
pub use roles::{Role, Rules, ServiceAccount};

use crate::problem::{Class, Problem};

/// An app's parameters, images and needs.
#[derive(Clone, Debug, Default)]
pub struct Schema {
    /// The release, which is also the images' tag. A v1 schema has none.
    pub published_version: Option<String>,
    /// The vendor's id in the Marketplace.
    pub partner_id: Option<String>,
    /// The product's id in the Marketplace.
    pub solution_id: Option<String>,
    /// The parameters, in the order written.
    pub properties: Vec<Property>,
    /// The names of those that must have a value.
    pub required: Vec<String>,
    /// A v2 schema's images.
    pub images: Vec<Image>,
    /// What the app needs of a cluster.
    pub cluster_constraints: ClusterConstraints,
    /// The rights that the deployer asks for.
    pub deployer_service_account: Option<ServiceAccount>,
    /// The registry that the caller named, which serves where no `__image_repo_prefix__` is given.
    pub registry: Option<String>,
    /// The tag that the caller named.
    pub tag: Option<String>,
}

/// An image of a v2 schema, and the parameters that name it.
#[derive(Clone, Debug)]
pub struct Image {
    /// Its path below the app's prefix. The main image's is empty.
    pub name: String,
    /// Each parameter, with the part of the image's name that it takes.
    pub properties: Vec<(String, ImagePart)>,
}

/// A part of `registry/repo:tag`.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum ImagePart {
    /// All of it.
    Full,
    /// The registry's host and port.
    Registry,
    /// All but the tag.
    RepoWithRegistry,
    /// The path within the registry.
    RepoWithoutRegistry,
    /// The tag.
    Tag,
}

impl Schema {
    /// Whether it is a v2 schema.
    pub fn is_v2(&self) -> bool {
        self.published_version.is_some()
    }

    /// The property of this name.
    pub fn property(&self, name: &str) -> Option<&Property> {
        self.properties.iter().find(|property| property.name == name)
    }

    /// The property that holds the app's name.
    pub fn name_property(&self) -> Option<&Property> {
        self.properties.iter().find(|property| matches!(property.kind, Kind::Name))
    }

    /// The property that holds the app's namespace.
    pub fn namespace_property(&self) -> Option<&Property> {
        self.properties.iter().find(|property| matches!(property.kind, Kind::Namespace))
    }

    /// Whether any property is a generated password or a certificate.
    pub fn generates_secrets(&self) -> bool {
        self.properties.iter().any(|property| property.kind.is_generated())
    }

    /// A fault of the schema as a whole.
    pub(crate) fn problem(message: impl Into<String>) -> Problem {
        Problem::new(Class::Package, message).file("schema.yaml")
    }
}
