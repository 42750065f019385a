//! Runs a chart's templates.

mod options;
mod order;
mod output;

use crate::{Chart, Error, Values};

pub use options::{Capabilities, KubeVersion, Lookup, Options, Release};
pub use output::{Document, Output, Rendered};

impl Chart {
    /// Renders the chart and its enabled subcharts, after checking `kubeVersion` and each `values.schema.json`.
    /// It brings its own stack, so any thread may call it. The output is not yet known to be YAML:
    /// [`Document::to_json`] and [`Rendered::manifest`] find that out.
    pub fn render(&self, _options: &Options) -> Result<Rendered, Error> {
        let _ = (&self.values, &self.schema, crate::go::glob::Glob::extended(""));
        Err(Error::chart("Chart.yaml", "the template engine is not built yet"))
    }

    /// What the top chart's templates see as `.Values`: the user's values over the defaults, with each subchart's.
    pub fn values(&self, _user: &Values) -> Result<serde_json::Value, Error> {
        Err(Error::chart("Chart.yaml", "the template engine is not built yet"))
    }
}
