//! `deployer template`: a bare chart, as `helm template` prints it.

use std::path::{Path, PathBuf};

use deployer::event::Event;
use deployer::package::files;
use deployer::problem::{Class, Problem, Problems, Result};
use helm::{Chart, Error, Options, Release, Rendered, Values};
use serde_json::json;

use crate::console::Console;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  deployer template demo ./chart -n shop -f values.yaml --set replicas=2")]
pub struct Args {
    /// The release's name.
    #[arg(value_parser = release_name)]
    name: String,
    /// The chart's folder or archive.
    chart: PathBuf,
    /// The release's namespace.
    #[arg(long, short, default_value = "default")]
    namespace: String,
    /// A values file, or - for standard input. Later files win.
    #[arg(long, short = 'f', value_name = "FILE", value_delimiter = ',')]
    values: Vec<PathBuf>,
    /// Values in Helm's syntax, such as a.b=1,list[0]=x. They win over the files.
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// As --set, but every value is a string. They win over --set.
    #[arg(long, value_name = "KEY=VALUE")]
    set_string: Vec<String>,
    /// The Kubernetes version that templates see.
    #[arg(long, value_name = "VERSION", default_value = "1.34.0")]
    kube_version: helm::KubeVersion,
    /// An API that templates see besides the built-in ones, such as monitoring.coreos.com/v1.
    #[arg(long, short, value_name = "API", value_delimiter = ',')]
    api_versions: Vec<String>,
    /// Print the files under crds/ too.
    #[arg(long)]
    include_crds: bool,
}

pub fn run(args: Args, console: &Console) -> Result<u8> {
    let values = values(&args)?;
    let mut options = Options { release: Release::new(args.name, args.namespace), values, ..Options::default() };
    options.capabilities.kube_version = args.kube_version;
    options.capabilities.api_versions.extend(args.api_versions);
    let rendered = Chart::load(&args.chart).and_then(|chart| chart.render(&options)).map_err(classify)?;
    rendered.skipped_checks.iter().for_each(|check| console.events().emit(Event::Step, check.clone()));
    if console.wants_json() {
        let items = objects(&rendered, args.include_crds).map_err(classify)?;
        console.print_json(&json!({"apiVersion": "v1", "kind": "List", "items": items}));
    } else {
        console.print(&rendered.manifest(args.include_crds).map_err(classify)?);
    }
    Ok(0)
}

/// Helm's rule, which leaves room for a suffix in a 63-character name.
fn release_name(name: &str) -> Result<String, &'static str> {
    let is_label = |label: &str| {
        let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        !label.is_empty() && label.chars().all(is_allowed) && label.trim_matches('-') == label
    };
    match name.len() <= 53 && name.split('.').all(is_label) {
        true => Ok(name.to_owned()),
        false => Err("use at most 53 lower-case letters, digits, `-` and `.`, with a letter or digit at each end"),
    }
}

fn values(args: &Args) -> Result<Values, Problem> {
    let mut values = Values::default();
    for path in &args.values {
        values.merge(values_file(path).map_err(|problem| problem.file(path.display()))?);
    }
    let refuse = |flag, error| Problem::new(Class::Usage, format!("{flag}: {error}"));
    args.set.iter().try_for_each(|text| values.set(text)).map_err(|error| refuse("--set", error))?;
    args.set_string
        .iter()
        .try_for_each(|text| values.set_string(text))
        .map_err(|error| refuse("--set-string", error))?;
    Ok(values)
}

fn values_file(path: &Path) -> Result<serde_json::Value, Problem> {
    let text = if path == "-" { files::read_text_from(std::io::stdin(), "-") } else { files::read_text(path, "") };
    let text = text.map_err(|problem| Problem { class: Class::Parameters, ..problem })?;
    match helm::yaml::to_json(&text) {
        Ok(values) if values.is_object() || values.is_null() => Ok(values),
        Ok(_) => Err(Problem::new(Class::Parameters, "the values must be a map")),
        Err(error) => Err(Problem::new(Class::Parameters, error.message).line(error.line)),
    }
}

fn objects(rendered: &Rendered, include_crds: bool) -> Result<Vec<serde_json::Value>, Error> {
    let crds = rendered.crds.iter().filter(|_| include_crds).flat_map(helm::Output::documents);
    let objects = crds.chain(rendered.sorted()?).map(|document| document.to_json());
    objects.filter(|object| !matches!(object, Ok(serde_json::Value::Null))).collect()
}

fn classify(error: Error) -> Problems {
    let class = match error {
        Error::Read { .. } | Error::Chart { .. } => Class::Package,
        Error::Values(_) | Error::Schema(_) => Class::Parameters,
        Error::KubeVersion { .. } => Class::Incompatible,
        Error::Template(_) | Error::Lookup(_) | Error::Yaml(_) => Class::Template,
    };
    let text = error.to_string();
    match text.split_once('\n') {
        Some((message, detail)) => Problem::new(class, message).detail(detail).into(),
        None => Problem::new(class, text).into(),
    }
}
