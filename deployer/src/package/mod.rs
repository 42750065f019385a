//! An app on disk: its schema, its templates and its test overlay.

mod chart;
mod field;
pub mod files;
mod image_name;
mod schema;
mod template;
#[cfg(test)]
pub(crate) mod tests;
mod variables;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub(crate) use chart::Chart;
pub(crate) use field::not_yaml;
pub use field::{Document, Field};
pub use image_name::ImageName;
pub use schema::{
    ClusterConstraints, Image, ImagePart, Istio, Kind, NodeAffinity, Password, Property, ResourceConstraint, Role,
    Rules, Schema, ServiceAccount, ValueType,
};
pub(crate) use template::{Syntax, Template};
pub use variables::{fill_in, substitute, unfilled};

use crate::problem::{Class, Problem, Problems, Result};
use files::Folder;

/// Stands for `$REGISTRY` where no image is pulled. The `.invalid` domain never resolves.
pub const STAND_IN_REGISTRY: &str = "registry.invalid/app";
/// Stands for `$TAG` where no image is pulled.
pub const STAND_IN_TAG: &str = "0.0.0-unset";

const SCHEMA: &str = "schema.yaml";

/// How to read a package.
#[derive(Clone, Debug, Default)]
pub struct OpenOptions {
    /// Whether to lay the test overlay over it.
    pub test: bool,
    /// Fills `$REGISTRY` in the schema, and serves where no `__image_repo_prefix__` is given.
    pub registry: Option<String>,
    /// Fills `$TAG` in the schema.
    pub tag: Option<String>,
}

/// An app, read and parsed as far as that can go without its parameters.
pub struct Package {
    /// Its folder, as the caller named it.
    pub dir: PathBuf,
    /// Its schema, with the test overlay's properties if it was opened for tests.
    pub schema: Schema,
    /// The charts of `chart/`, in the order of their names.
    pub(crate) charts: Vec<Chart>,
    /// The files of `manifest/`, in the order of their names.
    pub(crate) manifests: Vec<Template>,
}

impl Package {
    /// Reads the app in `dir`.
    pub fn open(dir: &Path, options: &OpenOptions) -> Result<Self> {
        let folder = Folder::open(dir)?;
        let overlay = if options.test { folder.overlay()? } else { None };
        let (document, test_document) = documents(&folder, overlay.as_ref(), options)?;
        let mut problems = Problems::default();
        let schema = problems.keep(Schema::read(&document.root(), test_document.as_ref().map(Document::root).as_ref()));
        let schema =
            Schema { registry: options.registry.clone(), tag: options.tag.clone(), ..schema.unwrap_or_default() };
        let manifests = problems.keep(manifests(&folder, overlay.as_ref())).unwrap_or_default();
        let charts = problems.keep(chart::load(&folder, overlay.as_ref())).unwrap_or_default();
        if problems.is_empty() && charts.is_empty() && manifests.is_empty() {
            let problem = Problem::new(Class::Package, "the app has no templates").file(files::shown(dir));
            problems.push(problem.fix("put a Helm chart in chart/, or manifests in manifest/"));
        }
        problems.or(Self { dir: dir.to_owned(), schema, charts, manifests })
    }

    /// Reads the app for a run in which no image is pulled, so that a source schema needs no registry and no tag.
    /// A given `__image_repo_prefix__` still names a v2 schema's images.
    pub fn open_with_stand_ins(dir: &Path, options: &OpenOptions) -> Result<Self> {
        let mut package = Self::open(dir, options)?;
        let schema = &mut package.schema;
        schema.registry.get_or_insert_with(|| STAND_IN_REGISTRY.to_owned());
        if let Some(version) = schema.published_version.as_mut().filter(|version| unfilled(version)) {
            STAND_IN_TAG.clone_into(version);
        }
        schema.tag = schema.tag.take().or(schema.published_version.clone()).or(Some(STAND_IN_TAG.to_owned()));
        Ok(package)
    }
}

/// The folder of the app's test overlay, if it has one.
pub fn test_overlay(dir: &Path) -> Result<Option<PathBuf>, Problem> {
    Ok(Folder::open(dir)?.overlay()?.map(|overlay| overlay.path().to_owned()))
}

/// The app's `schema.yaml` as written and, if it is opened for tests, the overlay's.
pub fn schema_documents(dir: &Path, options: &OpenOptions) -> Result<(Document, Option<Document>), Problem> {
    let folder = Folder::open(dir)?;
    let overlay = if options.test { folder.overlay()? } else { None };
    documents(&folder, overlay.as_ref(), options)
}

fn documents(
    folder: &Folder,
    overlay: Option<&Folder>,
    options: &OpenOptions,
) -> Result<(Document, Option<Document>), Problem> {
    if !folder.has(SCHEMA) {
        let problem = Problem::new(Class::Package, format!("the folder has no {SCHEMA}")).file(folder.path().display());
        return Err(problem.fix(format!("name the app's folder: the one with {SCHEMA} and chart/ or manifest/")));
    }
    let read = |folder: &Folder| {
        let text = fill_in(&folder.read_text(SCHEMA)?, options.registry.as_deref(), options.tag.as_deref());
        Document::parse(&folder.label(SCHEMA), &text)
    };
    Ok((read(folder)?, overlay.filter(|overlay| overlay.has(SCHEMA)).map(read).transpose()?))
}

fn manifests(folder: &Folder, overlay: Option<&Folder>) -> Result<Vec<Template>> {
    let mut sources = BTreeMap::new();
    for folder in [folder].into_iter().chain(overlay).filter(|folder| folder.has("manifest")) {
        sources.extend(folder.walk("manifest", files::is_litter)?.into_iter().map(|name| (name, folder)));
    }
    let mut problems = Problems::default();
    let read = |(name, folder): (String, &Folder)| Template::new(&folder.label(&name), folder.read_text(&name)?);
    let templates = sources
        .into_iter()
        .filter(|(_, folder)| !folder.is_spent())
        .filter_map(|source| problems.keep(read(source)))
        .collect();
    problems.or(templates)
}
