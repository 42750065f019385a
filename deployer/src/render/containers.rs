//! The containers that an app runs, wherever its objects hold them.

use serde_json::Value;

use crate::object::{Fields, Manifest, Source};
use crate::package::ImageName;

/// One container, init containers and sidecars included.
#[derive(Clone, Debug)]
pub struct Container {
    /// The template of its object.
    pub source: Source,
    /// Its object, as `Kind name`.
    pub object: String,
    /// Its path in the object.
    pub field: String,
    /// Its name.
    pub name: String,
    /// Its image.
    pub image: String,
    /// Its `command`. Empty means the image's entry point.
    pub command: Vec<String>,
    /// Its `args`.
    pub args: Vec<String>,
}

/// Every container of every object. A custom resource's count too, where they are laid out as a pod's.
pub fn containers<'a>(manifests: impl IntoIterator<Item = &'a Manifest>) -> Vec<Container> {
    let mut found = Vec::new();
    for manifest in manifests {
        let object = manifest.body.value();
        let name = [object.text("/metadata/name"), object.text("/metadata/generateName")].concat();
        let mut pending = vec![("spec".to_owned(), &object["spec"]), ("template".to_owned(), &object["template"])];
        while let Some((field, value)) = pending.pop() {
            let strings = |key| value.list(key).iter().filter_map(Value::as_str).map(str::to_owned).collect();
            match value {
                Value::Object(_) if is_container(&field, value) => found.push(Container {
                    source: manifest.source.clone(),
                    object: format!("{} {name}", object.text("/kind")),
                    field,
                    name: value.text("/name").to_owned(),
                    image: value.text("/image").to_owned(),
                    command: strings("/command"),
                    args: strings("/args"),
                }),
                Value::Object(map) => {
                    pending.extend(map.iter().rev().map(|(key, inner)| (format!("{field}.{key}"), inner)))
                }
                Value::Array(items) => {
                    pending.extend(
                        items.iter().enumerate().rev().map(|(index, item)| (format!("{field}[{index}]"), item)),
                    );
                }
                _ => {}
            }
        }
    }
    found
}

fn is_container(field: &str, value: &Value) -> bool {
    let list = field.strip_suffix(']').and_then(|field| field.rsplit_once('[')).map_or("", |(list, _)| list);
    value["image"].is_string()
        && [".containers", ".initContainers", ".ephemeralContainers"].iter().any(|end| list.ends_with(end))
}

/// The containers that run `image`, under any tag or digest.
pub fn commands_on_image<'a>(manifests: impl IntoIterator<Item = &'a Manifest>, image: &str) -> Vec<Container> {
    let repository = ImageName::new(image).repository;
    // Few objects name it, and the others need not be unpacked.
    let mentions =
        |manifest: &&Manifest| str::from_utf8(&manifest.body.bytes()).is_ok_and(|body| body.contains(repository));
    let mut found = containers(manifests.into_iter().filter(mentions));
    found.retain(|container| ImageName::new(&container.image).repository == repository);
    found
}
