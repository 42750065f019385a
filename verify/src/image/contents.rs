//! What an image holds of an app's folder: what the Job reads, and nothing else. Parameters stay out.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use deployer::package::files::{is_litter, read_text};
use deployer::package::{OpenOptions, Package, Schema, fill_in, test_overlay, unfilled};
use deployer::problem::{Class, Problem, Result};

use super::filesystem::APP_FOLDERS;
use super::layer::{Entry, Layer};

const SCHEMA: &str = "schema.yaml";

/// Adds `/data` and `/data-test` to `layer`.
pub fn add_app(layer: &mut Layer, app: &Path, options: &OpenOptions) -> Result<()> {
    let app = app.canonicalize().map_err(failed("read", app))?;
    for (folder, place) in folders(&app)?.iter().zip(APP_FOLDERS) {
        let boundary = if folder.starts_with(&app) { &app } else { folder };
        let mut add = |name: &str, content| layer.add(&format!("{place}/{name}"), Entry::File(content));
        if folder.join(SCHEMA).exists() {
            add(SCHEMA, filled_schema(folder, options)?.into_bytes());
        }
        for part in template_parts(folder, *folder != app)? {
            let path = folder.join(&part);
            if path.is_dir() {
                // This is how a chart is read, so the files that its .helmignore names stay out.
                let files = helm::files::read_folder_within(&path, boundary).map_err(failed("read", &path))?;
                let unread = |name: &str| part == "manifest" && name.split('/').any(is_litter);
                for (name, content) in files.into_iter().filter(|(name, _)| !unread(name)) {
                    add(&format!("{part}/{name}"), content);
                }
            } else {
                add(&part, fs::read(&path).map_err(failed("read", &path))?);
            }
        }
    }
    Ok(())
}

/// The app's folder, then its overlay's if it has one.
fn folders(app: &Path) -> Result<Vec<PathBuf>, Problem> {
    Ok([app.to_owned()].into_iter().chain(test_overlay(app)?).collect())
}

/// The folders and chart archives in `folder` that [`Package::open`] reads.
fn template_parts(folder: &Path, is_overlay: bool) -> Result<Vec<String>, Problem> {
    let has = |part: &str, names: &[&str]| names.iter().any(|name| folder.join(part).join(name).exists());
    let is_chart = |part: &str| has(part, &["Chart.yaml", "templates", "values.yaml"]);
    let mut parts = Vec::new();
    if folder.join("chart").is_dir() && !has("chart", &["Chart.yaml", "templates"]) {
        parts.extend(names(&folder.join("chart"))?.iter().map(|name| format!("chart/{name}")));
        parts.retain(|part| part.ends_with(".tgz") || part.ends_with(".tar.gz") || is_chart(part));
    }
    let has_charts = !parts.is_empty();
    parts.extend(names(folder)?.into_iter().filter(|name| match name.as_str() {
        "manifest" => true,
        "chart" => !has_charts && is_chart(name),
        _ => is_overlay && is_chart(name),
    }));
    Ok(parts)
}

fn names(folder: &Path) -> Result<Vec<String>, Problem> {
    let name = |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into_owned());
    let names: io::Result<Vec<_>> = fs::read_dir(folder).and_then(|entries| entries.map(name).collect());
    Ok(names.map_err(failed("read", folder))?.into_iter().filter(|name| !is_litter(name)).collect())
}

fn filled_schema(folder: &Path, options: &OpenOptions) -> Result<String, Problem> {
    let path = folder.join(SCHEMA);
    Ok(fill_in(&read_text(&path, &path.to_string_lossy())?, options.registry.as_deref(), options.tag.as_deref()))
}

/// Opens the app as the Job will, in normal and in test mode, so that no image is made of a broken one.
pub fn open(app: &Path, options: &OpenOptions) -> Result<[Package; 2]> {
    let normal = Package::open(app, &OpenOptions { test: false, ..options.clone() })?;
    check_release(&normal.schema)?;
    Ok([normal, Package::open(app, &OpenOptions { test: true, ..options.clone() })?])
}

/// Marketplace reads the schema straight from the image, and looks for the app's images under its `publishedVersion`.
fn check_release(schema: &Schema) -> Result<(), Problem> {
    let defaults = schema.properties.iter().filter_map(|property| property.default.as_ref()?.as_str());
    if let Some(text) = defaults.chain(schema.published_version.as_deref()).find(|text| unfilled(text)) {
        let problem = Problem::new(Class::Package, format!("nothing has filled in `{text}`")).file(SCHEMA);
        return Err(problem.fix("build with --build-arg REGISTRY=PREFIX --build-arg TAG=VERSION"));
    }
    Ok(())
}

/// Does for an app that a Dockerfile has copied what [`build`](super::build) does: checks it, fills `$REGISTRY` and
/// `$TAG` into its schemas, and lets any user read it. The base image has no shell that could.
pub fn finish_in_place(app: &Path, options: &OpenOptions) -> Result<()> {
    open(app, options)?;
    let mut pending = folders(app)?;
    for folder in pending.iter().filter(|folder| folder.join(SCHEMA).exists()) {
        fs::write(folder.join(SCHEMA), filled_schema(folder, options)?)
            .map_err(failed("write", &folder.join(SCHEMA)))?;
    }
    while let Some(path) = pending.pop() {
        open_up(&path, &mut pending).map_err(failed("change", &path))?;
    }
    Ok(())
}

/// Makes `path` readable, and adds what is in it to `pending`.
fn open_up(path: &Path, pending: &mut Vec<PathBuf>) -> io::Result<()> {
    let metadata = path.symlink_metadata()?;
    if metadata.is_symlink() {
        return Ok(());
    }
    let readable = if metadata.is_dir() { 0o555 } else { 0o444 };
    fs::set_permissions(path, Permissions::from_mode(metadata.permissions().mode() | readable))?;
    if metadata.is_dir() {
        for entry in fs::read_dir(path)? {
            pending.push(entry?.path());
        }
    }
    Ok(())
}

fn failed<E: std::fmt::Display>(action: &str, path: &Path) -> impl FnOnce(E) -> Problem {
    move |error| Problem::new(Class::Package, format!("cannot {action} it: {error}")).file(path.display())
}
