//! Templates in a language other than Go's. The caller runs them, and is told which take part and with what values.

use std::sync::Arc;

use super::tree::Active;
use crate::value::{Map, Value};
use crate::{Chart, Error, Metadata, Values, limits};

/// The templates that were set aside in one enabled chart.
pub struct Foreign<'c> {
    /// The chart's alias, or else its own name.
    pub name: &'c str,
    /// Its `Chart.yaml`.
    pub metadata: &'c Metadata,
    /// What its templates see as `.Values`.
    pub values: serde_json::Value,
    /// Each one's path, such as `shop/charts/db/templates/a.hbs`, and its content.
    pub templates: Vec<(String, &'c [u8])>,
}

impl Chart {
    /// Keeps the templates whose names have this ending out of [`render`](Self::render), in subcharts too.
    /// Returns the path and content of each.
    pub fn set_aside(&mut self, ending: &str) -> Vec<(String, Arc<Vec<u8>>)> {
        self.foreign.extend(self.templates.extract_if(.., |path, _| path.ends_with(ending)));
        let own = self.foreign.iter().map(|(path, content)| (path.clone(), content.clone()));
        let below = self.subcharts.iter_mut().flat_map(|subchart| subchart.set_aside(ending));
        let all = own.chain(below.map(|(path, content)| (format!("charts/{path}"), content)));
        all.map(|(path, content)| (format!("{}/{path}", self.metadata.name), content)).collect()
    }

    /// What was set aside in the charts that these values enable, parents first.
    pub fn foreign(&self, user: &Values) -> Result<Vec<Foreign<'_>>, Error> {
        limits::bounded(|| {
            let (root, values) = Active::resolve(self, user)?;
            let mut found = Vec::new();
            collect(&root, &values, &mut found);
            Ok(found)
        })
    }
}

fn collect<'c>(active: &Active<'c>, values: &Map, found: &mut Vec<Foreign<'c>>) {
    let Chart { metadata, foreign, .. } = active.chart;
    if !foreign.is_empty() && !metadata.is_library() {
        let templates = foreign.iter().map(|(name, content)| (format!("{}/{name}", active.path), content.as_slice()));
        let values = Value::Map(values.clone()).to_json();
        found.push(Foreign { name: active.name, metadata, values, templates: templates.collect() });
    }
    for subchart in &active.subcharts {
        collect(subchart, &values.get_map(subchart.name).unwrap_or_else(Map::new), found);
    }
}
