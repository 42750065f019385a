//! A chart and its subcharts, sorted out of their files and checked.

mod metadata;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use crate::files::{self, Allowance, Files};
use crate::{Error, yaml};

pub use metadata::{Dependency, Import, Maintainer, Metadata};

const MAX_SUBCHART_DEPTH: usize = 20;

/// A file's content, shared by the chart, its parsed templates and their output.
pub(crate) type Content = Arc<Vec<u8>>;

/// A loaded chart. It can be rendered many times, from any thread.
#[derive(Debug, Clone)]
pub struct Chart {
    pub(crate) metadata: Metadata,
    /// `values.yaml`: a map, or null.
    pub(crate) values: Option<yaml::Node>,
    pub(crate) schema: Option<Vec<u8>>,
    pub(crate) templates: BTreeMap<String, Content>,
    /// Templates in another language, which the caller runs.
    pub(crate) foreign: BTreeMap<String, Content>,
    /// What templates see as `.Files`.
    pub(crate) files: BTreeMap<String, Content>,
    pub(crate) subcharts: Vec<Chart>,
}

impl Chart {
    /// Loads a chart from its folder or archive.
    pub fn load(path: &Path) -> Result<Self, Error> {
        Self::from_files(files::read(path)?)
    }

    /// Builds a chart, with the subcharts under `charts/`. Every dependency that it declares must be there.
    pub fn from_files(files: Files) -> Result<Self, Error> {
        let chart = Self::build(files, "", 0, &mut Allowance::default())?;
        let is_present = |name: &&str| chart.subcharts.iter().any(|subchart| subchart.metadata.name == *name);
        let declared = chart.metadata.dependencies.iter().map(|dependency| dependency.name.as_str());
        let missing = declared.filter(|name| !is_present(name)).collect::<Vec<_>>().join(", ");
        if !missing.is_empty() {
            let advice = "put them there before packaging, as `helm dependency build` does";
            return Err(Error::chart(
                "Chart.yaml",
                format!("dependencies are missing from charts/: {missing}; {advice}"),
            ));
        }
        Ok(chart)
    }

    /// The content of `Chart.yaml`.
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// The charts under `charts/`, enabled or not.
    pub fn subcharts(&self) -> &[Chart] {
        &self.subcharts
    }

    /// A file that is not a template, as `.Files.Get` gives it.
    pub fn file(&self, path: &str) -> Option<&[u8]> {
        self.files.get(path).map(|content| content.as_slice())
    }

    /// `prefix` is the chart's place in the top chart, for messages.
    fn build(mut files: Files, prefix: &str, depth: usize, allowance: &mut Allowance) -> Result<Self, Error> {
        let fault = |name: &str, message: String| Error::chart(format!("{prefix}{name}"), message);
        if depth > MAX_SUBCHART_DEPTH {
            return Err(fault("", format!("subcharts are nested more than {MAX_SUBCHART_DEPTH} deep")));
        }
        for content in files.values_mut() {
            content.drain(..content.len() - files::without_bom(content).len());
        }
        let metadata = read_yaml(&files, "Chart.yaml", prefix, |node| Metadata::read(&node))?;
        let mut metadata = metadata.ok_or_else(|| fault("Chart.yaml", "this file is missing".to_owned()))?;
        if let Some(Some(listed)) = read_yaml(&files, "requirements.yaml", prefix, |node| Dependency::read_all(&node))?
        {
            metadata.dependencies = listed;
        }
        let values = read_yaml(&files, "values.yaml", prefix, |node| match node.is_map() || node.is_null() {
            true => Ok(node),
            false => Err(node.error("the values must be a map")),
        })?;
        let mut chart = Self {
            metadata,
            values: values.filter(yaml::Node::is_map),
            schema: files.remove("values.schema.json"),
            templates: BTreeMap::new(),
            foreign: BTreeMap::new(),
            files: BTreeMap::new(),
            subcharts: Vec::new(),
        };
        for (name, files) in chart.sort_files(files, prefix, allowance)? {
            chart.subcharts.push(Self::build(files, &format!("{prefix}charts/{name}/"), depth + 1, allowance)?);
        }
        Ok(chart)
    }

    /// Keeps the templates and other files, and returns each subchart's.
    fn sort_files(
        &mut self,
        files: Files,
        prefix: &str,
        allowance: &mut Allowance,
    ) -> Result<BTreeMap<String, Files>, Error> {
        let mut subcharts = BTreeMap::<String, Files>::new();
        for (path, content) in files {
            let fault = |message: String| Error::chart(format!("{prefix}{path}"), message);
            match path.strip_prefix("charts/").filter(|_| !path.ends_with(".prov")) {
                Some(inner) if inner.starts_with(['_', '.']) => {}
                Some(inner) => match inner.split_once('/') {
                    Some((name, rest)) => drop(subcharts.entry(name.into()).or_default().insert(rest.into(), content)),
                    None if inner.ends_with(".tgz") || inner.ends_with(".tar.gz") => {
                        subcharts.insert(inner.into(), files::unpack(content.as_slice(), allowance).map_err(fault)?);
                    }
                    None => return Err(fault("only chart folders and archives belong in charts/".to_owned())),
                },
                None => match path.as_str() {
                    "Chart.yaml" | "Chart.lock" | "values.yaml" => {}
                    "requirements.yaml" | "requirements.lock" if self.metadata.api_version != "v1" => {}
                    _ if path.starts_with("templates/") => drop(self.templates.insert(path, content.into())),
                    _ => drop(self.files.insert(path, content.into())),
                },
            }
        }
        Ok(subcharts)
    }
}

fn read_yaml<T>(
    files: &Files,
    name: &str,
    prefix: &str,
    read: impl FnOnce(yaml::Node) -> Result<T, yaml::Error>,
) -> Result<Option<T>, Error> {
    let Some(content) = files.get(name) else { return Ok(None) };
    let file = format!("{prefix}{name}");
    let text = str::from_utf8(content).map_err(|_| Error::chart(&file, "this file is not UTF-8 text"))?;
    yaml::first(text).and_then(read).map(Some).map_err(|error| Error::chart(file, error))
}
