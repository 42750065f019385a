//! Parameter values: read, check, generate.

mod check;
mod generate;
mod given;
mod read;
mod resolve;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

pub use check::broken_rule;
pub use generate::generate;
pub use given::Given;
pub use read::Sources;
pub use resolve::{Facts, resolve};

use crate::package::Schema;
use crate::problem::Problem;

/// The parameter in which the install tells a v2 app where its images are.
pub const IMAGE_REPO_PREFIX: &str = "__image_repo_prefix__";

/// Every value that the templates see, checked. It has no `Debug`, since it holds secrets.
#[derive(Clone, Default)]
pub struct Parameters {
    /// The app's name.
    pub name: String,
    /// The app's namespace.
    pub namespace: String,
    values: BTreeMap<String, Value>,
    secret_names: BTreeSet<String>,
    kept: BTreeMap<String, String>,
    generated: bool,
    deployer_image: Option<String>,
    images: BTreeSet<String>,
}

impl Parameters {
    /// Each parameter that has a value, by its dotted name.
    pub fn values(&self) -> &BTreeMap<String, Value> {
        &self.values
    }

    /// Whether this parameter is a secret, or is made from one.
    pub fn is_secret(&self, name: &str) -> bool {
        self.secret_names.contains(name)
    }

    /// The value of every password and certificate property, wherever it came from: what a later run must reuse.
    pub fn kept(&self) -> BTreeMap<String, String> {
        self.kept.clone()
    }

    /// Whether any of them was made just now.
    pub fn generated(&self) -> bool {
        self.generated
    }

    /// The deployer's own image, where the parameters tell.
    pub fn deployer_image(&self) -> Option<String> {
        self.deployer_image.clone()
    }

    /// The full name of each image that the schema declares, and the deployer's.
    pub fn images(&self) -> &BTreeSet<String> {
        &self.images
    }

    /// The values as a chart takes them: dotted names nest.
    pub fn tree(&self) -> Result<Map<String, Value>, Problem> {
        let mut tree = Map::new();
        // Names are sorted, so `a` is always in place before `a.b` meets it.
        for (name, value) in &self.values {
            let mut keys = name.split('.');
            let last = keys.next_back().unwrap_or(name);
            let mut place = &mut tree;
            for key in keys {
                place = place.entry(key).or_insert_with(|| Map::new().into()).as_object_mut().ok_or_else(|| {
                    Schema::problem(format!("`{key}` is a parameter itself, so it cannot hold this one"))
                        .field(name)
                        .fix("rename one of the two")
                })?;
            }
            place.insert(last.to_owned(), value.clone());
        }
        Ok(tree)
    }
}

/// A value as Google's deployer writes it in a manifest or a ConfigMap, which is as Python prints it.
pub fn spell(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Bool(true) => "True".to_owned(),
        Value::Bool(false) => "False".to_owned(),
        other => other.to_string(),
    }
}
