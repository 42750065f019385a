//! Renders Helm charts as Helm 3.19 does, without Helm.
//!
//! [`files`] reads a folder or an archive, [`Chart::from_files`] checks it, and [`Chart::render`] runs its templates.
//! Rendering has no access to the environment or the network, except through the [`Lookup`] that the caller gives.
//!
//! ```
//! use helm::{Chart, Files, Options, Release};
//!
//! let chart = Chart::from_files(Files::from([
//!     ("Chart.yaml".into(), "apiVersion: v2\nname: web\nversion: 1.0.0".into()),
//!     ("templates/port.yaml".into(), "{{ .Release.Name }}: {{ .Values.port }}".into()),
//! ]))?;
//! let mut options = Options { release: Release::new("demo", "shop"), ..Options::default() };
//! options.values.set("port=8080")?;
//! let rendered = chart.render(&options)?;
//! assert_eq!(rendered.manifest(false)?, "---\n# Source: web/templates/port.yaml\ndemo: 8080\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod chart;
mod error;
mod failure;
pub mod files;
mod formats;
mod functions;
mod go;
mod limits;
mod render;
mod template;
mod value;
mod values;
pub mod version;
pub mod yaml;

pub use chart::{Chart, Dependency, Import, Maintainer, Metadata};
pub use error::{Error, Frame, TemplateError, Violation, YamlError};
pub use files::Files;
pub use functions::function_names;
pub use render::{Capabilities, Document, Foreign, KubeVersion, Lookup, Options, Output, Release, Rendered};
pub use values::{SetError, Values};
