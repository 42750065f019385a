//! The result of a render, and its documents as Helm splits them.

use crate::chart::Content;
use crate::yaml::{self, Node};
use crate::{Error, YamlError};

/// Lines shown before and after a YAML error.
const CONTEXT: (usize, usize) = (5, 2);
const LONGEST_LINE_SHOWN: usize = 2000;

/// All that a chart rendered to.
#[derive(Debug, Clone, Default)]
pub struct Rendered {
    /// The output of each template that is not blank, in order of path. Partials and `NOTES.txt` are left out.
    pub templates: Vec<Output>,
    /// The files under `crds/` of the chart and its enabled subcharts. They are not templates.
    pub crds: Vec<Output>,
    /// The top chart's `NOTES.txt`.
    pub notes: Option<String>,
    /// Checks that could not run, each as a sentence: a part of a schema that is on the network is not fetched.
    pub skipped_checks: Vec<String>,
}

/// One file's text.
#[derive(Debug, Clone)]
pub struct Output {
    /// The path as Helm names it, starting with the chart's name: `shop/charts/db/templates/service.yaml`.
    pub path: String,
    /// The text.
    pub text: String,
    /// The template that wrote it.
    pub(super) source: Content,
}

/// One YAML document of an [`Output`].
#[derive(Debug, Clone, Copy)]
pub struct Document<'a> {
    /// The file that it is in.
    pub output: &'a Output,
    /// The line of that file's text where it starts, from 1.
    pub line: usize,
    /// Its text, trimmed. It may hold only comments.
    pub text: &'a str,
}

impl Output {
    /// Splits the text as Helm does: at every line that starts with `---`, whatever follows on it.
    pub fn documents(&self) -> impl Iterator<Item = Document<'_>> {
        let mut rest = self.text.as_str();
        let mut line = 1;
        let mut at_start = true;
        std::iter::from_fn(move || {
            let mut start = rest.trim_start();
            if std::mem::take(&mut at_start) {
                start = start.strip_prefix("---").unwrap_or(start).trim_start();
            }
            let (text, after) = start.split_once("\n---").unwrap_or((start, ""));
            let lines_until = |tail: &str| rest.get(..rest.len() - tail.len()).map_or(0, count_lines);
            let document = Document { output: self, line: line + lines_until(start), text: text.trim_end() };
            line += lines_until(after);
            rest = after;
            (!start.is_empty()).then_some(document)
        })
    }
}

fn count_lines(text: &str) -> usize {
    text.bytes().filter(|&byte| byte == b'\n').count()
}

impl Document<'_> {
    /// Reads the document as Helm hands it to the cluster: trimmed, with one final newline. Only comments give null.
    /// The nodes' lines count from the start of the document.
    pub fn parse(&self) -> Result<Node, Error> {
        yaml::parse(&format!("{}\n", self.text)).map_err(|error| self.explain(&error))
    }

    /// The document as kubectl would read it.
    pub fn to_json(&self) -> Result<serde_json::Value, Error> {
        self.parse()?.to_json().map_err(|error| self.explain(&error))
    }

    /// Turns an error about this document's nodes into one that shows the rendered lines, with a Secret's masked.
    pub fn explain(&self, error: &yaml::Error) -> Error {
        // A value with `---` in it cuts its Secret in two, and only one half says what it is.
        let has_kind = self.text.lines().any(|line| line.starts_with("kind:"));
        let is_secret = mentions_secret(if has_kind { self.text } else { &self.output.text });
        let source = String::from_utf8_lossy(&self.output.source);
        let line = self.line + error.line.clamp(1, count_lines(self.text) + 1) - 1;
        let near = |(number, _): &(usize, &str)| number + CONTEXT.0 >= line && *number <= line + CONTEXT.1;
        let lines = (self.line..).zip(self.text.lines()).filter(near).map(|(number, text)| match text {
            // Cutting a line could leave a part of a secret that the caller's masking would not find.
            _ if is_secret || text.len() > LONGEST_LINE_SHOWN => (number, masked(text, &source)),
            _ => (number, text.to_owned()),
        });
        let file = self.output.path.clone();
        Error::Yaml(YamlError { file, line, message: error.message.clone(), lines: lines.collect() })
    }
}

/// Whether `text` says `kind: Secret`, in any YAML or JSON spelling. It need not parse.
fn mentions_secret(text: &str) -> bool {
    text.match_indices("Secret")
        .filter_map(|(at, _)| text.get(..at))
        .any(|before| before.trim_end_matches(|c: char| c.is_whitespace() || "\"':".contains(c)).ends_with("kind"))
}

/// Keeps a line's indentation, and its key if the template itself has that key: any other may be a part of a value.
fn masked(line: &str, template: &str) -> String {
    let content = line.trim_start_matches([' ', '\t']);
    let indent = line.strip_suffix(content).unwrap_or_default();
    let is_written = |key: &str| template.lines().any(|line| line.trim_start().split(':').next() == Some(key));
    match content.split_once(':').filter(|(key, _)| is_written(key)) {
        Some((key, value)) if value.trim().is_empty() => format!("{indent}{key}:"),
        Some((key, _)) => format!("{indent}{key}: ***"),
        None if content.is_empty() => String::new(),
        None => format!("{indent}***"),
    }
}
