//! Helm charts, and the Handlebars templates among theirs.

use std::cell::RefCell;
use std::collections::HashSet;
use std::sync::Arc;

use helm::Foreign;
use serde_json::{Value, json};

use super::collect::{Collector, Origin};
use super::{Context, api_versions, handlebars};
use crate::object::Fields;
use crate::package::{Chart, Syntax};
use crate::params::Parameters;
use crate::problem::{Class, Problem, Problems, Result};

/// Renders `chart` into `collector`, and gives the checks that could not run.
pub fn render(chart: &Chart, parameters: &Parameters, collector: &mut Collector) -> Result<Vec<String>> {
    let context = collector.context;
    let lookup = LiveLookup { context, failure: RefCell::default() };
    let options = options(parameters, context, &lookup)?;
    let explain = |error| explain(error, chart, lookup.failure.take());
    let mut problems = Problems::default();
    let rendered = problems.keep(chart.helm.render(&options).map_err(explain)).unwrap_or_default();
    for crd in rendered.crds {
        problems.keep(collector.add(&crd.path.into(), Origin::Crds, &crd.text, None));
    }
    // Each text is freed as soon as its objects are packed.
    for output in rendered.templates {
        let file: Arc<str> = output.path.as_str().into();
        let added = output.documents().try_for_each(|document| {
            if collector.is_full() {
                return Ok(());
            }
            let added = collector.add_node(&file, Origin::Chart, &document.parse()?);
            added.map_err(|error| document.explain(&error))
        });
        problems.keep(added.map_err(explain));
    }
    if !chart.handlebars.is_empty() {
        // Values that cannot be merged have stopped the render above too.
        for foreign in chart.helm.foreign(&options.values).unwrap_or_default() {
            problems.keep(render_handlebars(chart, foreign, parameters, collector));
        }
    }
    problems.or(rendered.skipped_checks)
}

/// The Handlebars templates of the chart itself, or of one subchart.
fn render_handlebars(
    chart: &Chart,
    Foreign { name, metadata, values, templates }: Foreign,
    parameters: &Parameters,
    collector: &mut Collector,
) -> Result<()> {
    let Value::Object(values) = values else { return Ok(()) };
    let mut data = handlebars::data(values, parameters, collector.context);
    data.entry("Chart")
        .or_insert(json!({"Name": name, "Version": metadata.version, "AppVersion": metadata.app_version}));
    let mut problems = Problems::default();
    for (file, source) in templates {
        let Some(Syntax::Handlebars(compiled)) = chart.handlebars.get(source).map(|it| &it.syntax) else { continue };
        let expanded = handlebars::expand(&file, compiled, &data, parameters, collector.context);
        problems
            .keep(expanded.and_then(|(text, slots)| collector.add(&file.into(), Origin::Chart, &text, Some(slots))));
    }
    problems.or(())
}

fn options<'a>(
    parameters: &Parameters,
    context: &Context,
    lookup: &'a LiveLookup,
) -> Result<helm::Options<'a>, Problem> {
    let version = &context.served.version;
    let mut listed = HashSet::new();
    Ok(helm::Options {
        release: helm::Release {
            is_upgrade: context.is_upgrade,
            revision: context.revision.try_into().unwrap_or(u32::MAX),
            ..helm::Release::new(&parameters.name, &parameters.namespace)
        },
        capabilities: helm::Capabilities {
            kube_version: helm::KubeVersion {
                version: version.full.clone(),
                major: version.release.major.to_string(),
                minor: version.release.minor.to_string(),
            },
            api_versions: api_versions(context.served).filter(|api| listed.insert(api.clone())).collect(),
        },
        values: Value::Object(parameters.tree()?).into(),
        lookup: context.lookup.is_some().then_some(lookup),
    })
}

/// The caller's lookup as the chart engine takes it, which carries a failure as text only.
struct LiveLookup<'a> {
    context: &'a Context<'a>,
    failure: RefCell<Option<Problem>>,
}

impl helm::Lookup for LiveLookup<'_> {
    fn lookup(&self, api_version: &str, kind: &str, namespace: &str, name: &str) -> Result<Value, String> {
        let Some(lookup) = self.context.lookup else { return Ok(Value::Null) };
        let found = lookup.lookup(api_version, kind, namespace, name);
        let found = found.map_err(|problem| self.failure.borrow_mut().insert(problem).message.clone())?;
        if kind == "Secret" {
            // The items of a list do not say what kind they are.
            for secret in found.list("/items").iter().chain([&found]) {
                self.context.secrets.add_object(&json!({"kind": kind, "data": secret["data"]}));
            }
        }
        Ok(found)
    }
}

fn explain(error: helm::Error, chart: &Chart, failed_lookup: Option<Problem>) -> Problems {
    let name = &chart.helm.metadata().name;
    let message = error.to_string();
    // Below its first line, the engine's message is the source and the chain of includes, or the rendered lines.
    let evidence = |own_lines: usize| {
        let lines: Vec<_> = message.lines().skip(own_lines.max(1)).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    };
    match error {
        helm::Error::Template(fault) | helm::Error::Lookup(fault) => {
            let detail = evidence(fault.message.lines().count());
            let problem = failed_lookup.unwrap_or_else(|| Problem::new(Class::Template, fault.message));
            Problem { detail, ..problem }.file(fault.at.file).line(fault.at.line).into()
        }
        helm::Error::Yaml(fault) => {
            let problem = Problem::new(Class::Template, super::collect::output_not_yaml(fault.line, &fault.message));
            Problem { detail: evidence(1), ..problem }.file(fault.file).into()
        }
        helm::Error::Schema(violations) => {
            let problem = |violation: helm::Violation| {
                let field = Some(violation.path).filter(|path| !path.is_empty());
                Problem { field, ..Problem::new(Class::Parameters, violation.message) }.file(violation.schema)
            };
            violations.into_iter().map(problem).collect()
        }
        helm::Error::KubeVersion { .. } => Problem::new(Class::Incompatible, message)
            .file(format!("{name}/Chart.yaml"))
            .field("kubeVersion")
            .fix("use a cluster of such a version, or a release of the app that supports this one")
            .into(),
        helm::Error::Values(_) => Problem::new(Class::Parameters, message).file(name).into(),
        helm::Error::Chart { file, message } => Problem::new(Class::Package, message).file(file).into(),
        helm::Error::Read { .. } => Problem::new(Class::Package, message).into(),
    }
}
