//! From a template's output to packed objects, one document at a time.

use std::sync::Arc;

use helm::yaml::{self, Node};
use serde_json::Value;

use super::slots::Slots;
use super::{Context, MAX_OBJECTS};
use crate::object::{Body, Fields, Manifest, Source};
use crate::package::not_yaml;
use crate::plan::keys::VERIFICATION;
use crate::problem::{Class, Problem};

const HOOK: &str = "helm.sh/hook";
/// The most bytes in all of an app's objects, as JSON. Aliases and values can make them far larger than their templates.
const MAX_BYTES: usize = 256 << 20;

/// Where a text came from, which decides what its lines and hooks mean.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Origin {
    /// An envsubst manifest, whose lines are the template's.
    Envsubst,
    /// A Handlebars template in `manifest/`.
    Handlebars,
    /// A template in a chart.
    Chart,
    /// A file in a chart's `crds/`, which is no template.
    Crds,
}

impl Origin {
    fn keeps_lines(self) -> bool {
        matches!(self, Self::Envsubst | Self::Crds)
    }
}

/// The objects so far.
pub struct Collector<'a> {
    pub context: &'a Context<'a>,
    pub manifests: Vec<Manifest>,
    pub bytes: usize,
}

impl Collector<'_> {
    /// Refuses an app with too many objects or too large ones, and names the template that passed the limit.
    pub fn check_limit(&self) -> Result<(), Problem> {
        let Some(last) = self.manifests.last().filter(|_| self.is_full()) else { return Ok(()) };
        let message = match self.bytes > MAX_BYTES {
            true => format!("the app's objects hold more than the limit of {} MiB", MAX_BYTES >> 20),
            false => format!("the app has more than the limit of {MAX_OBJECTS} objects"),
        };
        Err(Problem::new(Class::Package, message).file(&last.source.file))
    }

    pub fn is_full(&self) -> bool {
        self.manifests.len() > MAX_OBJECTS || self.bytes > MAX_BYTES
    }

    /// Takes the objects in `text`.
    pub fn add(
        &mut self,
        file: &Arc<str>,
        origin: Origin,
        text: &str,
        mut slots: Option<Slots>,
    ) -> Result<(), Problem> {
        for document in yaml::documents(text) {
            if self.is_full() {
                break;
            }
            let filled = document
                .and_then(|mut node| slots.as_mut().map_or(Ok(()), |slots| slots.fill(&mut node)).map(|()| node));
            if let Err(error) = filled.and_then(|node| self.add_node(file, origin, &node)) {
                let problem = not_yaml(Class::Template, file, text, &error);
                let lines = excerpt(text, error.line);
                let detail = slots.map_or(lines.clone(), |slots| slots.elide(&lines));
                let message = output_not_yaml(error.line, &error.message);
                let problem = if origin.keeps_lines() { problem } else { Problem { message, line: None, ..problem } };
                return Err(problem.detail(detail));
            }
        }
        Ok(())
    }

    /// Takes the objects in one document. The YAML reader limits how deep lists of lists go.
    pub fn add_node(&mut self, file: &Arc<str>, origin: Origin, node: &Node) -> Result<(), yaml::Error> {
        if !node.is_map() || self.is_full() {
            return refuse_lost_objects(node);
        }
        let entries = node.entries()?;
        let field = |key: &str| entries.iter().find(|entry| entry.key == key).map(|entry| entry.value);
        let Some(kind) = field("kind").filter(|kind| !kind.is_null() && kind.as_text() != Some("")) else {
            return Ok(());
        };
        // A custom kind may end in `List` too, as an `AllowList` does, and then it has a name.
        let is_named = field("metadata").and_then(|metadata| metadata.get("name")).is_some();
        let is_list = |kind: &str| kind == "List" || (kind.ends_with("List") && field("items").is_some() && !is_named);
        if kind.as_text().is_some_and(is_list) {
            let Some(items) = field("items").filter(|items| !items.is_null()) else { return Ok(()) };
            let items = items.as_list().ok_or_else(|| items.error("the `items` of a List must be a list"))?;
            return items.iter().try_for_each(|item| self.add_node(file, origin, item));
        }
        let mut object = node.to_json()?;
        self.context.secrets.add_object(&object);
        if origin != Origin::Chart || keep_hook(&mut object, self.context.test) {
            let source = Source { file: file.clone(), line: origin.keeps_lines().then_some(node.line) };
            let body = Body::new(&object);
            self.bytes += body.bytes().len();
            self.manifests.push(Manifest { source, body, from_crds_folder: origin == Origin::Crds });
        }
        Ok(())
    }
}

/// A document without a `kind` is dropped, but these two were meant to be objects.
fn refuse_lost_objects(node: &Node) -> Result<(), yaml::Error> {
    if node.as_list().unwrap_or_default().iter().any(|item| item.get("kind").is_some()) {
        return Err(node.error("this is a list of objects; put `---` between them, or make them the items of a List"));
    }
    if node.as_text().is_some_and(|text| text.contains("apiVersion:") && text.contains("kind:")) {
        return Err(node.error("this reads as one text and not as an object, since no `:` has a plain space after it"));
    }
    Ok(())
}

/// For a template whose lines are not its output's.
pub fn output_not_yaml(line: usize, reason: &str) -> String {
    format!("line {line} of the output is not valid YAML: {reason}")
}

/// Whether a chart's object stays. In test mode a test hook becomes a tester. A hook for other events stays as it is.
fn keep_hook(object: &mut Value, test: bool) -> bool {
    let Some(hook) = object.annotation(HOOK).map(str::to_ascii_lowercase) else { return true };
    let events = || hook.split(',').map(str::trim);
    if !events().all(|event| matches!(event, "test" | "test-success" | "test-failure")) {
        return true;
    }
    object.remove(&["metadata", "annotations", HOOK]);
    object.set(&["metadata", "annotations", VERIFICATION], "test");
    test && events().any(|event| event != "test-failure")
}

/// The lines around `line`, numbered. A Secret that did not parse has told us none of its values, so there only the
/// keys are shown.
fn excerpt(text: &str, line: usize) -> String {
    let numbered = || text.lines().zip(1_usize..);
    let starts_document = |(text, _): &(&str, usize)| text.starts_with("---");
    let start = numbered().take(line).filter(starts_document).last().map_or(0, |(_, number)| number);
    let end = numbered().skip(line).find(starts_document).map_or(usize::MAX, |(_, number)| number);
    // An unclosed quote is noticed only at the start of the next document.
    let start = if start == line {
        numbered().take(line - 1).filter(starts_document).last().map_or(0, |(_, number)| number)
    } else {
        start
    };
    let mut document = numbered().take(end).skip(start);
    let is_secret = document.any(|(text, _)| text.contains("kind") && text.contains("Secret"));
    let near =
        numbered().skip(start.max(line.saturating_sub(4))).take_while(|(_, number)| *number <= end.min(line + 2));
    let show = |(text, number): (&str, usize)| {
        let text = if is_secret { key_only(text) } else { text.to_owned() };
        format!("{} {number:>4} | {text}", if number == line { '>' } else { ' ' })
    };
    near.map(show).collect::<Vec<_>>().join("\n")
}

fn key_only(line: &str) -> String {
    let content = line.trim_start();
    let indent = line.strip_suffix(content).unwrap_or_default();
    let is_key = |key: &str| key.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./".contains(letter));
    match content.split_once(": ") {
        Some((key, _)) if is_key(key) => format!("{indent}{key}: ***"),
        _ if content.is_empty() || content.strip_suffix(':').is_some_and(is_key) => line.to_owned(),
        _ => format!("{indent}***"),
    }
}
