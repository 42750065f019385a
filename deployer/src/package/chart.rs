//! Finding an app's charts, and laying the test overlay's files over them.

use std::collections::HashMap;

use helm::Files;
use serde_json::Value;

use super::files::{self, Folder};
use super::{Template, not_yaml};
use crate::problem::{Class, Problem, Problems, Result};

/// A chart, with its Handlebars templates taken out of it.
pub struct Chart {
    pub helm: helm::Chart,
    /// By their source, since aliases can give one template several paths.
    pub handlebars: HashMap<Vec<u8>, Template>,
}

/// A chart's files, or an overlay's for one chart.
struct Unpacked {
    /// The name of its folder, or of its archive without the ending.
    name: String,
    /// Its place, for messages.
    label: String,
    files: Files,
}

/// Loads each chart in `chart/`.
pub(super) fn load(folder: &Folder, overlay: Option<&Folder>) -> Result<Vec<Chart>> {
    let mut charts = unpack_all(folder)?;
    if let Some(overlay) = overlay {
        let mut layers = unpack_all(overlay)?;
        for name in overlay.names("")?.iter().filter(|name| *name != "chart" && is_chart(overlay, name)) {
            layers.push(unpack(overlay, name, name)?);
        }
        layers.into_iter().try_for_each(|layer| lay_over(&mut charts, layer))?;
    }
    let mut problems = Problems::default();
    let charts = charts.into_iter().filter_map(|chart| problems.keep(build(chart))).collect();
    problems.or(charts)
}

/// An overlay needs no `Chart.yaml`.
fn is_chart(folder: &Folder, path: &str) -> bool {
    !path.starts_with('.')
        && path != "manifest"
        && ["Chart.yaml", "templates", "values.yaml"].iter().any(|sign| folder.has(&format!("{path}/{sign}")))
}

fn unpack_all(folder: &Folder) -> Result<Vec<Unpacked>, Problem> {
    if !folder.has("chart") {
        return Ok(Vec::new());
    }
    let is_itself = folder.has("chart/Chart.yaml") || folder.has("chart/templates");
    let mut found = Vec::new();
    for name in folder.names("chart")?.iter().filter(|name| !is_itself && !files::is_litter(name)) {
        let path = format!("chart/{name}");
        let stem = [".tar.gz", ".tgz"].iter().find_map(|ending| name.strip_suffix(ending));
        if stem.is_some() || is_chart(folder, &path) {
            found.push(unpack(folder, &path, stem.unwrap_or(name))?);
        }
    }
    if found.is_empty() && is_chart(folder, "chart") {
        found.push(unpack(folder, "chart", "chart")?);
    }
    Ok(found)
}

fn unpack(folder: &Folder, path: &str, name: &str) -> Result<Unpacked, Problem> {
    let (place, label) = (folder.locate(path)?, folder.label(path));
    let read = if place.is_dir() {
        helm::files::read_folder_within(&place, folder.boundary())
    } else {
        helm::files::read_archive(&place)
    };
    let mut files = read.map_err(|error| match error {
        helm::Error::Chart { file, message } => {
            let inside = file.strip_prefix(&*place.to_string_lossy()).map_or(format!("/{file}"), str::to_owned);
            Problem::new(Class::Package, message).file(format!("{label}{inside}"))
        }
        other => Problem::new(Class::Package, other.to_string()).file(&label),
    })?;
    folder.count(path, files.values().map(Vec::len).sum())?;
    // Any other file may be one that a template reads by name.
    files.retain(|path, _| {
        let (folders, name) = path.rsplit_once('/').unwrap_or_default();
        !(files::is_litter(name) && folders.split('/').any(|folder| matches!(folder, "templates" | "crds")))
    });
    Ok(Unpacked { name: name.to_owned(), label, files })
}

fn lay_over(charts: &mut Vec<Unpacked>, layer: Unpacked) -> Result<(), Problem> {
    let is_whole = layer.files.contains_key("Chart.yaml");
    let wanted = |name: &str| name == layer.name || declared_name(&layer).as_deref() == Some(name);
    let by_file = charts.iter().position(|chart| chart.name == layer.name);
    let by_name = || charts.iter().position(|chart| declared_name(chart).is_some_and(|name| wanted(&name)));
    let only = (charts.len() == 1 && !is_whole).then_some(0);
    let Some(chart) = by_file.or_else(by_name).or(only).and_then(|place| charts.get_mut(place)) else {
        if !is_whole {
            let problem = Problem::new(Class::Package, "the app has no chart of this name to lay these files over");
            return Err(problem.file(layer.label).fix("name it after the chart in chart/ that it tests"));
        }
        charts.push(layer);
        return Ok(());
    };
    for (path, content) in layer.files {
        let content = match chart.files.get(&path).filter(|_| path.rsplit('/').next() == Some("values.yaml")) {
            Some(below) => {
                let mut values = read_values(below, &format!("{}/{path}", chart.label))?;
                merge(&mut values, read_values(&content, &format!("{}/{path}", layer.label))?);
                helm::yaml::to_string(&values).into_bytes()
            }
            None => content,
        };
        chart.files.insert(path, content);
    }
    Ok(())
}

fn declared_name(chart: &Unpacked) -> Option<String> {
    read_values(chart.files.get("Chart.yaml")?, "").ok()?.get("name")?.as_str().map(str::to_owned)
}

fn read_values(content: &[u8], file: &str) -> Result<Value, Problem> {
    let text = files::decode(content, file)?;
    let values = helm::yaml::to_json(&text);
    match values.map_err(|error| not_yaml(Class::Package, file, &text, &error))? {
        Value::Null => Ok(Value::Object(Default::default())),
        values => Ok(values),
    }
}

fn merge(below: &mut Value, above: Value) {
    match (below, above) {
        (Value::Object(below), Value::Object(above)) => {
            above.into_iter().for_each(|(key, value)| merge(below.entry(key).or_insert(Value::Null), value));
        }
        (below, above) => *below = above,
    }
}

fn build(Unpacked { label, mut files, .. }: Unpacked) -> Result<Chart> {
    let invalid = |error| match error {
        helm::Error::Chart { file, message } => Problem::new(Class::Package, message).file(format!("{label}/{file}")),
        other => Problem::new(Class::Package, other.to_string()).file(&label),
    };
    // Google's deployer unpacks an archive and gives Helm the folder, so `.helmignore` holds for both.
    helm::files::drop_ignored(&mut files).map_err(invalid)?;
    let mut helm = helm::Chart::from_files(files).map_err(invalid)?;
    let mut problems = Problems::default();
    let compile = |file: &str, content: &[u8]| -> Result<_, Problem> {
        Ok((content.to_vec(), Template::new(file, files::decode(content, file)?)?))
    };
    let taken = helm.set_aside(".hbs");
    let handlebars = taken.iter().filter_map(|(file, content)| problems.keep(compile(file, content))).collect();
    problems.or(Chart { helm, handlebars })
}
