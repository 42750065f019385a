//! The crate's behaviour through its public interface. The tests under `against_helm` compare it with the real Helm.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::print_stdout)]

mod against_helm;
mod errors;
mod files;
mod limits;
mod rendering;
mod yaml;

use helm::{Chart, Error, Files, Options};

const CHART_YAML: &str = "apiVersion: v2\nname: app\nversion: 1.0.0\n";

/// A chart's files, with a `Chart.yaml` unless one is given.
fn files(given: &[(&str, &str)]) -> Files {
    [("Chart.yaml", CHART_YAML)]
        .iter()
        .chain(given)
        .map(|(path, text)| (path.to_string(), text.as_bytes().into()))
        .collect()
}

/// The output of a chart that has one template.
fn render(template: &str) -> Result<String, Error> {
    let rendered = Chart::from_files(files(&[("templates/NOTES.txt", template)]))?.render(&Options::default())?;
    Ok(rendered.notes.unwrap())
}
