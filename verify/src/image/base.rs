//! The image that a deployer image is built on: one from a registry, or an empty one.

use deployer::event::{Event, Events};
use deployer::problem::Problem;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::oci::{self, Blob};
use super::remote::faulty;
use super::{Filesystem, Image, Name};

/// Where a container runtime looks for a command when the image does not say.
pub const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

pub struct Base {
    pub config: Config,
    pub layers: Vec<Blob>,
    pub files: Filesystem,
    search_path: String,
}

impl Base {
    pub async fn fetch(name: Option<&Name>, events: &Events) -> Result<Self, Problem> {
        let Some(name) = name else {
            let (config, files) = (Config::empty(), Filesystem::empty(Name::parse("scratch")?));
            return Ok(Self { config, layers: Vec::new(), files, search_path: String::new() });
        };
        events.emit(Event::Step, format!("Fetching {name}"));
        let image = Image::fetch(name).await?;
        image.check_platform()?;
        let config = Config::deserialize(&image.config);
        let config = config.map_err(|error| faulty(name, format!("cannot read its configuration: {error}")))?;
        let mut layers = image.layers().await?;
        // The same bytes, by the name that they have in the kind of manifest that we write.
        for layer in layers.iter_mut().filter(|layer| layer.descriptor.media_type == oci::DOCKER_GZIP_LAYER) {
            layer.descriptor.media_type = oci::GZIP_LAYER.to_owned();
        }
        let files = Filesystem::from_layers(name, &layers)?;
        Ok(Self { config, layers, files, search_path: image.search_path().to_owned() })
    }

    pub fn has_command(&self, command: &str) -> bool {
        self.files.has_command(command, &self.search_path)
    }
}

/// The parts of an image's configuration that carry over. It has no time of creation, which would change the digest.
#[derive(Deserialize, Serialize)]
pub struct Config {
    architecture: String,
    os: String,
    #[serde(default, deserialize_with = "settings")]
    config: Settings,
    rootfs: Layers,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    history: Option<Vec<Value>>,
}

/// The specification lets any optional field be null.
fn settings<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Settings, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

#[derive(Default, Deserialize, Serialize)]
struct Settings {
    #[serde(rename = "Env")]
    environment: Option<Vec<String>>,
    /// The base's `User` is among them: containers that run its programs may count on being root.
    #[serde(flatten)]
    others: Map<String, Value>,
}

#[derive(Deserialize, Serialize)]
struct Layers {
    r#type: String,
    diff_ids: Vec<String>,
}

impl Config {
    fn empty() -> Self {
        // By number, so that `runAsNonRoot` can tell.
        let user = Map::from_iter([("User".to_owned(), json!("65532:65532"))]);
        Self {
            architecture: "amd64".to_owned(),
            os: "linux".to_owned(),
            config: Settings { environment: Some(vec![format!("PATH={DEFAULT_PATH}")]), others: user },
            rootfs: Layers { r#type: "layers".to_owned(), diff_ids: Vec::new() },
            history: Some(Vec::new()),
        }
    }

    /// Makes `program` the entry point, with none of the base's arguments or triggers.
    pub fn start_with(&mut self, program: &str) {
        self.config.others.retain(|name, _| !["Cmd", "OnBuild", "Healthcheck"].contains(&name.as_str()));
        self.config.others.insert("Entrypoint".to_owned(), json!([program]));
    }

    pub fn set_variable(&mut self, name: &str, value: &str) {
        let environment = self.config.environment.get_or_insert_default();
        environment.retain(|variable| variable.split('=').next() != Some(name));
        environment.push(format!("{name}={value}"));
    }

    pub fn add_layer(&mut self, uncompressed_digest: String, what: &str) {
        self.rootfs.diff_ids.push(uncompressed_digest);
        // A history must account for every layer, so one is kept up but never begun.
        if let Some(history) = &mut self.history {
            history.push(json!({"created_by": format!("deployer package: {what}")}));
        }
    }
}
