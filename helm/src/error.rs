//! Why a chart cannot be loaded or rendered. Each variant has a different person to fix it.

use std::fmt;
use std::path::PathBuf;

/// A failure to load or render a chart.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file or folder cannot be read.
    #[error("cannot read {}: {source}", path.display())]
    Read {
        /// What was being read.
        path: PathBuf,
        /// The system's answer.
        source: std::io::Error,
    },
    /// The chart's files are wrong, incomplete or past a limit.
    #[error("{file}: {message}")]
    Chart {
        /// The file at fault.
        file: String,
        /// What is wrong with it.
        message: String,
    },
    /// The values or the release name cannot be used with this chart.
    #[error("{0}")]
    Values(String),
    /// The values break a `values.schema.json`.
    #[error("the values do not meet the chart's schema:{}", .0.iter().map(|v| format!("\n  {v}")).collect::<String>())]
    Schema(Vec<Violation>),
    /// The chart's `kubeVersion` excludes the cluster.
    #[error("the chart needs Kubernetes {required}, and the cluster is {actual}")]
    KubeVersion {
        /// The chart's constraint.
        required: String,
        /// The cluster's version.
        actual: String,
    },
    /// A template does not parse or run.
    #[error(transparent)]
    Template(TemplateError),
    /// The caller's [`Lookup`](crate::Lookup) failed. The message is the one that it returned.
    #[error(transparent)]
    Lookup(TemplateError),
    /// A template's output is not YAML.
    #[error(transparent)]
    Yaml(YamlError),
}

impl Error {
    pub(crate) fn chart(file: impl fmt::Display, message: impl fmt::Display) -> Self {
        Self::Chart { file: file.to_string(), message: message.to_string() }
    }
}

/// One value that breaks a schema. The value itself is never quoted.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}: {message} ({schema})", if path.is_empty() { "values" } else { path })]
pub struct Violation {
    /// The schema's file, such as `shop/charts/db/values.schema.json`.
    pub schema: String,
    /// The value's dotted path from the top of the values, such as `db.port`. Empty for the top itself.
    pub path: String,
    /// The rule that it breaks.
    pub message: String,
}

/// A fault in a template, and how execution got there.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct TemplateError {
    /// What went wrong. For `fail` and `required` it is the chart's own text.
    pub message: String,
    /// Whether the chart itself refused, with `fail` or `required`.
    pub raised_by_chart: bool,
    /// Where it went wrong.
    pub at: Frame,
    /// The `include`, `template` and `tpl` calls that led there, innermost first, each place once.
    pub callers: Vec<Frame>,
}

/// A place in a template.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Frame {
    /// The template's path, such as `shop/templates/web.yaml`, or `tpl` for text that was passed to `tpl`.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// The column, from 1.
    pub column: usize,
    /// That line of the template. Text passed to `tpl` may be a secret, so of that only a valid action is given.
    pub source: String,
}

impl fmt::Display for TemplateError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}: {}", self.at.file, self.at.line, self.at.column, self.message)?;
        if !self.at.source.is_empty() {
            write!(f, "\n  {} | {}", self.at.line, self.at.source)?;
        }
        let mut callers = self.callers.iter();
        callers.try_for_each(|at| write!(f, "\n  called from {}:{}: {}", at.file, at.line, at.source.trim()))
    }
}

/// Rendered text that is not YAML.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct YamlError {
    /// The template's path.
    pub file: String,
    /// The line in the rendered text, from 1.
    pub line: usize,
    /// What is wrong there.
    pub message: String,
    /// The rendered lines around it, with their numbers. In a Secret, every value is masked.
    pub lines: Vec<(usize, String)>,
}

impl fmt::Display for YamlError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: line {} of the output is not valid YAML: {}", self.file, self.line, self.message)?;
        let mark = |number| if number == self.line { '>' } else { ' ' };
        self.lines.iter().try_for_each(|(number, text)| write!(f, "\n{} {number:>4} | {text}", mark(*number)))
    }
}
