//! Helm, envsubst and Handlebars templates, rendered to objects that know their source file.

mod chart;
mod collect;
mod containers;
mod envsubst;
mod handlebars;
pub mod pyyaml;
mod slots;
#[cfg(test)]
mod tests;

use serde_json::Value;

pub use containers::{Container, commands_on_image, containers};

use crate::compat::Served;
use crate::object::Manifest;
use crate::package::{Package, Syntax, Template};
use crate::params::Parameters;
use crate::problem::{Problem, Problems, Result};
use crate::secrets::Secrets;
use collect::{Collector, Origin};

/// The most objects in an app.
const MAX_OBJECTS: usize = 20_000;
/// The most output from one envsubst or Handlebars template.
const MAX_OUTPUT_BYTES: usize = 128 << 20;

/// The most bytes in a line of a problem's evidence.
const MAX_LINE_SHOWN: usize = 4096;

/// Answers a chart's `lookup`.
pub trait Lookup {
    /// The object, or the list of them if `name` is empty, or `{}` if there is none. It may block.
    fn lookup(&self, api_version: &str, kind: &str, namespace: &str, name: &str) -> Result<Value, Problem>;
}

/// What templates may know of the cluster and of the run.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The server's version and resources.
    pub served: &'a Served,
    /// Whether the app was installed before.
    pub is_upgrade: bool,
    /// The number of this run, from 1.
    pub revision: u64,
    /// Without it, a chart's `lookup` finds nothing.
    pub lookup: Option<&'a (dyn Lookup + Sync)>,
    /// Whether a chart's test hooks become testers. Otherwise they are dropped.
    pub test: bool,
    /// Learns the values of each Secret that is rendered or looked up.
    pub secrets: &'a Secrets,
}

/// What the templates gave.
#[derive(Clone, Debug, Default)]
pub struct Rendered {
    /// The objects as written, with `List`s opened up.
    pub manifests: Vec<Manifest>,
    /// The checks of a chart's values that could not run.
    pub skipped: Vec<String>,
}

/// Renders the charts and then the manifests. Every template that fails is reported.
pub fn render(package: &Package, parameters: &Parameters, context: &Context) -> Result<Rendered> {
    let mut collector = Collector { context, manifests: Vec::new(), bytes: 0 };
    let mut problems = Problems::default();
    let charts = package.charts.iter().map(|chart| chart::render(chart, parameters, &mut collector));
    let skipped = charts.filter_map(|skipped| problems.keep(skipped)).flatten().collect();
    for template in &package.manifests {
        problems.keep(manifest(template, parameters, &mut collector));
    }
    problems.keep(collector.check_limit());
    // Only now are the values of all the app's Secrets known.
    for problem in &mut problems.0 {
        problem.message = context.secrets.mask(&problem.message);
        problem.detail = problem.detail.as_deref().map(|detail| context.secrets.mask(&without_long_lines(detail)));
    }
    problems.or(Rendered { manifests: collector.manifests, skipped })
}

/// Cutting a line could leave a part of a secret that masking would not find, so a long one goes whole.
fn without_long_lines(text: &str) -> String {
    let lines = text.lines().map(|line| if line.len() > MAX_LINE_SHOWN { "(a line too long to show)" } else { line });
    lines.collect::<Vec<_>>().join("\n")
}

fn manifest(template: &Template, parameters: &Parameters, collector: &mut Collector) -> Result<(), Problem> {
    let (origin, (text, slots)) = match &template.syntax {
        Syntax::Envsubst => (Origin::Envsubst, envsubst::expand(&template.text, parameters)),
        Syntax::Handlebars(compiled) => {
            let data = handlebars::data(parameters.tree()?, parameters, collector.context);
            (Origin::Handlebars, handlebars::expand(&template.file, compiled, &data, parameters, collector.context)?)
        }
    };
    collector.add(&template.file, origin, &text, Some(slots))
}

/// Each `group/version` and `group/version/Kind` that is served, as Helm lists them.
fn api_versions(served: &Served) -> impl Iterator<Item = String> {
    served
        .resources
        .iter()
        .flat_map(|resource| [resource.api_version(), format!("{}/{}", resource.api_version(), resource.kind)])
}

/// A value as YAML, to stand inside other text.
fn yaml_text(value: &Value) -> String {
    let text = helm::yaml::to_string(value);
    text.strip_suffix('\n').unwrap_or(&text).to_owned()
}

fn too_much_output() -> String {
    format!("the template's output is larger than the limit of {} MiB", MAX_OUTPUT_BYTES >> 20)
}
