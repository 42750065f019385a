//! Reading given values from files, a folder and the command line. No message here repeats what it read.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use regex::{Captures, Regex};
use serde::de::IgnoredAny;

use super::given::{Content, Entry, Given};
use crate::package::files::{self, Folder};
use crate::package::{Document, Field};
use crate::problem::{Class, Problem, Problems, Result};

pub(super) const VALUES_FILE: &str = "values.yaml";

/// Values from the command line. Each wins over those before it.
#[derive(Clone, Default)]
pub struct Sources {
    /// `--values`: YAML or JSON files.
    pub files: Vec<PathBuf>,
    /// `--parameters`: a JSON object.
    pub json: Option<String>,
    /// `--set`: each is `NAME=VALUE`, and the value is all that follows the first `=`.
    pub set: Vec<String>,
}

impl Given {
    /// Reads the app's `values.yaml`, or else its `values/` folder, and then `sources`.
    pub fn read(dir: &Path, sources: &Sources) -> Result<Self> {
        let (mut given, mut problems) = (Self::default(), Problems::default());
        if dir.join(VALUES_FILE).is_file() {
            Folder::open(dir)?.locate(VALUES_FILE)?;
            problems.keep(given.read_file(&dir.join(VALUES_FILE)));
        } else if dir.join("values").is_dir() {
            problems.keep(given.read_folder(&dir.join("values"), &Folder::open(dir)?));
        }
        for file in &sources.files {
            problems.keep(given.read_file(file));
        }
        if let Some(json) = &sources.json {
            problems.keep(given.read_text("--parameters", json));
        }
        for (index, pair) in sources.set.iter().enumerate() {
            match pair.split_once('=').filter(|(name, _)| !name.is_empty()) {
                Some((name, text)) => given.insert(name, text, "--set"),
                None => {
                    problems.push(Problem::new(Class::Usage, format!("--set number {} is not NAME=VALUE", index + 1)))
                }
            }
        }
        problems.or(given)
    }

    /// Reads the content of a `NAME-deployer-config`: a `values.yaml`, or a key for each parameter.
    pub fn from_config(files: &BTreeMap<String, String>) -> Result<Self> {
        const PLACE: &str = "the deployer's config";
        let mut given = Self::default();
        match files.get(VALUES_FILE) {
            Some(text) => given.read_text(PLACE, text)?,
            None => files.iter().for_each(|(name, text)| given.insert(name, text, PLACE)),
        }
        Ok(given)
    }

    fn insert(&mut self, name: &str, text: &str, file: &str) {
        let entry = Entry { content: Content::Text(text.to_owned()), file: Some(file.into()), line: None };
        self.0.insert(name.to_owned(), entry);
    }

    fn read_file(&mut self, path: &Path) -> Result<(), Problem> {
        let name = files::shown(path);
        self.read_text(&name, &files::read_text(path, &name).map_err(as_parameters)?)
    }

    fn read_text(&mut self, file: &str, text: &str) -> Result<(), Problem> {
        let text = join_surrogates(text);
        let document = Document::parse(file, &text).map_err(as_parameters)?;
        let root = document.root();
        root.must_be_map().map_err(|problem| as_parameters(problem).fix("write one `name: value` on each line"))?;
        let lines: Vec<&str> = if text.contains(['!', '&']) { text.lines().collect() } else { Vec::new() };
        self.flatten("", &root, &lines)
    }

    /// The YAML reader limits the depth.
    fn flatten(&mut self, prefix: &str, map: &Field, lines: &[&str]) -> Result<(), Problem> {
        for (key, field) in map.entries() {
            let name = format!("{prefix}{key}");
            if starts_with_a_sign(&field, lines) {
                let problem = field.problem("starts with `!` or `&`, which YAML does not read as a part of the value");
                return Err(as_parameters(problem).fix("put the value in quotes"));
            }
            let content = match field.text() {
                Some(text) => Content::Text(text.to_owned()),
                None if !field.exists() => Content::Null,
                None if field.entries().is_empty() => Content::Collection,
                None => {
                    self.flatten(&format!("{name}."), &field, lines)?;
                    continue;
                }
            };
            self.0.insert(name, Entry { content, file: Some(field.file()), line: Some(field.line()) });
        }
        Ok(())
    }

    fn read_folder(&mut self, dir: &Path, app: &Folder) -> Result<(), Problem> {
        let unreadable = |error| as_parameters(files::unreadable(&files::shown(dir), &error));
        // The kubelet writes each value exactly. An editor, or `echo`, ends it with a line break.
        let mounted = dir.join("..data").exists();
        for entry in fs::read_dir(dir).map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            if !path.is_file() || (!mounted && files::is_litter(&name)) {
                continue;
            }
            let file = files::shown(&path);
            let text = files::read_text(&app.locate(&format!("values/{name}"))?, &file).map_err(as_parameters)?;
            app.count("values", text.len()).map_err(as_parameters)?;
            let mut lines = text.lines();
            match (lines.next(), lines.next()) {
                (Some(line), None) if !mounted => self.insert(&name, line, &file),
                _ => self.insert(&name, &text, &file),
            }
        }
        Ok(())
    }
}

/// The readers are shared with the package's own files, but these are the customer's.
fn as_parameters(problem: Problem) -> Problem {
    Problem { class: Class::Parameters, ..problem }
}

/// JSON is read as YAML, which keeps each number's digits and each value's line. The one thing in JSON that YAML
/// refuses is a character written as two `\u` escapes.
fn join_surrogates(text: &str) -> Cow<'_, str> {
    if !text.contains("\\u") || serde_json::from_str::<IgnoredAny>(text).is_err() {
        return text.into();
    }
    let Ok(escape) = Regex::new(r"(\\u[dD][89abAB]..\\u....)|\\.") else { return text.into() };
    escape.replace_all(text, |found: &Captures| {
        let joined = found.get(1).and_then(|pair| serde_json::from_str(&format!("\"{}\"", pair.as_str())).ok());
        joined.unwrap_or_else(|| found.get_match().as_str().to_owned())
    })
}

/// Whether a value such as the password `!x7` or `&x7` was read as a tag or as an anchor for nothing.
fn starts_with_a_sign(field: &Field, lines: &[&str]) -> bool {
    let line = field.line().checked_sub(1).and_then(|index| lines.get(index));
    let written = line.and_then(|line| line.split_once(": ")).map_or("", |(_, value)| value.trim_start());
    (written.starts_with('!') && !written.starts_with("!!")) || (written.starts_with('&') && !field.exists())
}
