//! Runs a chart's templates: picks the subcharts, merges and checks the values, then renders each file.

mod coalesce;
mod context;
mod foreign;
mod options;
mod order;
mod output;
mod schema;
mod tree;

use std::cmp::Reverse;

use crate::chart::Content;
use crate::functions::Resources;
use crate::template::Machine;
use crate::value::{Map, MapType, Str, Value};
use crate::version::{Constraint, Version};
use crate::{Chart, Error, Values, YamlError, limits};
use tree::Active;

pub use foreign::Foreign;
pub use options::{Capabilities, KubeVersion, Lookup, Options, Release};
pub use output::{Document, Output, Rendered};

impl Chart {
    /// Renders the chart and its enabled subcharts, after checking `kubeVersion` and each `values.schema.json`.
    /// It brings its own stack, so any thread may call it. The output is not yet known to be YAML:
    /// [`Document::to_json`] and [`Rendered::manifest`] find that out.
    pub fn render(&self, options: &Options) -> Result<Rendered, Error> {
        if self.metadata.is_library() {
            return Err(Error::chart("Chart.yaml", "a library chart cannot be installed by itself"));
        }
        self.check_kube_version(&options.capabilities.kube_version.version)?;
        limits::bounded(|| {
            let (root, values) = Active::resolve(self, &options.values)?;
            let mut findings = schema::Findings::default();
            findings.check(&root, &values, &[])?;
            if !findings.violations.is_empty() {
                return Err(Error::Schema(findings.violations));
            }
            let rendered = run_templates(&root, values, options)?;
            Ok(Rendered { crds: crds(&root)?, skipped_checks: findings.skipped, ..rendered })
        })
    }

    /// What the top chart's templates see as `.Values`: the user's values over the defaults, with each subchart's.
    pub fn values(&self, user: &Values) -> Result<serde_json::Value, Error> {
        limits::bounded(|| Ok(Value::Map(Active::resolve(self, user)?.1).to_json()))
    }

    /// A provider's suffix, as in `v1.33.4-gke.1000`, does not make a cluster a pre-release here.
    fn check_kube_version(&self, actual: &str) -> Result<(), Error> {
        let required = &self.metadata.kube_version;
        if required.is_empty() {
            return Ok(());
        }
        let constraint: Constraint =
            required.parse().map_err(|error| Error::chart("Chart.yaml", format!("kubeVersion: {error}")))?;
        match actual.parse() {
            Ok(Version { major, minor, patch, .. }) if constraint.matches(&Version::new(major, minor, patch)) => Ok(()),
            _ => Err(Error::KubeVersion { required: required.clone(), actual: actual.to_owned() }),
        }
    }
}

/// A template file, and the chart that it runs in.
struct File<'a> {
    path: String,
    content: &'a Content,
    chart_path: &'a str,
    context: &'a Map,
}

fn is_partial(path: &str) -> bool {
    path.rsplit('/').next().is_some_and(|name| name.starts_with('_'))
}

fn run_templates(root: &Active, values: Map, options: &Options) -> Result<Rendered, Error> {
    let contexts = context::contexts(root, values, options);
    let mut files = Vec::new();
    for (active, context) in &contexts {
        let used =
            active.chart.templates.iter().filter(|(name, _)| is_partial(name) || !active.chart.metadata.is_library());
        let chart_path = &active.path;
        files.extend(used.map(|(name, content)| File {
            path: format!("{chart_path}/{name}"),
            content,
            chart_path,
            context,
        }));
    }
    // Helm's order. It shows, since the last definition of a name wins and templates can change the values.
    files.sort_by_cached_key(|file| Reverse((file.path.matches('/').count(), file.path.clone())));
    files.dedup_by(|a, b| a.path == b.path);

    let mut machine = Machine::new(Resources::new(options.lookup));
    let templates = files.iter().map(|file| machine.add(&file.path, file.content)).collect::<Result<Vec<_>, _>>()?;
    let mut rendered = Rendered::default();
    for (file, template) in files.into_iter().zip(&templates).filter(|(file, _)| !is_partial(&file.path)) {
        let about =
            Map::of([("Name", (&file.path).into()), ("BasePath", format!("{}/templates", file.chart_path).into())]);
        file.context.insert(Str::new("Template"), about.typed(MapType::Values).into());
        let text = machine.render(template, file.context.clone().typed(MapType::Values).into())?;
        if file.path.strip_suffix("/templates/NOTES.txt") == Some(root.name) {
            rendered.notes = Some(String::from_utf8_lossy(&text).into_owned());
        } else if !file.path.ends_with("NOTES.txt") && !text.trim_ascii().is_empty() {
            rendered.templates.push(output(file.path, text, file.content)?);
        }
    }
    rendered.templates.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(rendered)
}

fn crds(root: &Active) -> Result<Vec<Output>, Error> {
    let mut crds = Vec::new();
    for active in root.all() {
        let is_manifest =
            |name: &str| [".yaml", ".yml", ".json"].iter().any(|end| name.to_ascii_lowercase().ends_with(end));
        let mut own: Vec<_> =
            active.chart.files.iter().filter(|(name, _)| name.starts_with("crds/") && is_manifest(name)).collect();
        own.sort_by(|a, b| a.0.split('/').cmp(b.0.split('/')));
        for (name, content) in own {
            crds.push(output(format!("{}/{name}", active.path), content.to_vec(), content)?);
        }
    }
    Ok(crds)
}

fn output(path: String, text: Vec<u8>, source: &Content) -> Result<Output, Error> {
    match String::from_utf8(text) {
        Ok(text) => Ok(Output { path, text, source: source.clone() }),
        Err(error) => {
            let line =
                error.as_bytes().iter().take(error.utf8_error().valid_up_to()).filter(|&&byte| byte == b'\n').count()
                    + 1;
            let message = "it has bytes that are not UTF-8; pass binary data through b64enc".to_owned();
            Err(Error::Yaml(YamlError { file: path, line, message, lines: Vec::new() }))
        }
    }
}
