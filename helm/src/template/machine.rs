//! The set of a chart's templates, and the state that lasts while they run.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::ast::{Parsed, SyntaxError, Tree};
use super::eval::Call;
use super::parse::parse;
use crate::chart::Content;
use crate::failure::{Failure, Result};
use crate::functions::Resources;
use crate::go::text::lossy;
use crate::value::{Str, Value};
use crate::{Frame, limits};

/// What Go prints for nil. Helm removes it from a file's output and from `tpl`'s, but not from `include`'s.
pub(super) const NO_VALUE: &[u8] = b"<no value>";

/// Templates that build their text for `tpl` in a loop would fill the cache.
const MAX_CACHED_SNIPPETS: usize = 1000;
/// A tree takes at most about this many times the memory of its source.
const TREE_GROWTH: usize = 32;

/// A tree with the source that it came from.
#[derive(Clone)]
pub(crate) struct Template {
    pub(super) tree: Rc<Tree>,
    pub(super) source: Rc<Source>,
}

pub(super) struct Source {
    /// `None` for text that was passed to `tpl`.
    path: Option<String>,
    pub text: Content,
}

pub(crate) struct Machine<'a> {
    named: HashMap<Str, Template>,
    /// What the running `tpl` calls define, innermost last.
    overlays: Vec<(Str, Template)>,
    /// Parsed files by content: a library chart is often there once for every subchart.
    files: HashMap<&'a [u8], Rc<Parsed>>,
    snippets: HashMap<Str, Rc<(Parsed, Rc<Source>)>>,
    depth: usize,
    /// One buffer for all nested calls, so that one limit bounds them together.
    pub(super) out: Vec<u8>,
    pub resources: Resources<'a>,
}

impl<'a> Machine<'a> {
    pub fn new(resources: Resources<'a>) -> Self {
        let (named, files, snippets) = Default::default();
        Self { named, overlays: Vec::new(), files, snippets, depth: 0, out: Vec::new(), resources }
    }

    /// Parses a file. Its definitions replace earlier ones.
    pub fn add(&mut self, path: &str, text: &'a Content) -> Result<Template> {
        let source = Rc::new(Source { path: Some(path.to_owned()), text: text.clone() });
        let parsed = match self.files.entry(text) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(place) => place.insert(source.parse()?.into()).clone(),
        };
        let main = (Str::new(path), parsed.main.clone());
        for (name, tree) in std::iter::once(&main).chain(&parsed.definitions) {
            if !tree.is_blank || !self.named.contains_key(name) {
                self.named.insert(name.clone(), Template { tree: tree.clone(), source: source.clone() });
            }
        }
        Ok(Template { tree: main.1, source })
    }

    /// A file's output.
    pub fn render(&mut self, template: &Template, data: Value) -> Result<Vec<u8>> {
        self.run(template, data)?;
        let mut output = without_no_value(std::mem::take(&mut self.out));
        output.shrink_to_fit();
        limits::hold(output.len());
        Ok(output)
    }

    pub fn include(&mut self, name: &[u8], data: &Value) -> Result<Value> {
        let start = self.out.len();
        self.call(name, data.clone())?;
        let text = self.out.get(start..).unwrap_or_default().into();
        self.out.truncate(start);
        Ok(text)
    }

    /// Runs `text` as a template. What it defines is seen only until it ends.
    pub fn tpl(&mut self, text: &Str, data: &Value) -> Result<Value> {
        if !text.contains_str("{{") && !text.contains_str(NO_VALUE) {
            return Ok(text.clone().into());
        }
        let snippet = self.snippet(text)?;
        let (parsed, source) = &*snippet;
        let template = |tree: &Rc<Tree>| Template { tree: tree.clone(), source: source.clone() };
        let (start, outer) = (self.out.len(), self.overlays.len());
        for (name, tree) in &parsed.definitions {
            if !tree.is_blank || self.find(name).is_none() {
                self.overlays.push((name.clone(), template(tree)));
            }
        }
        self.run(&template(&parsed.main), data.clone())?;
        self.overlays.truncate(outer);
        Ok(without_no_value(self.out.split_off(start)).into())
    }

    fn snippet(&mut self, text: &Str) -> Result<Rc<(Parsed, Rc<Source>)>> {
        if let Some(snippet) = self.snippets.get(text) {
            return Ok(snippet.clone());
        }
        if self.snippets.len() >= MAX_CACHED_SNIPPETS {
            self.snippets.clear();
        }
        let source = Rc::new(Source { path: None, text: text.to_vec().into() });
        let snippet = Rc::new((source.parse()?, source));
        self.snippets.insert(text.clone(), snippet.clone());
        Ok(snippet)
    }

    fn find(&self, name: &[u8]) -> Option<&Template> {
        let overlay = self.overlays.iter().rev().find(|(known, _)| **known == *name);
        overlay.map(|(_, template)| template).or_else(|| self.named.get(name))
    }

    /// Appends a named template's output.
    pub(super) fn call(&mut self, name: &[u8], data: Value) -> Result<()> {
        let template = self.find(name).ok_or_else(|| format!("no template {:?} is defined", lossy(name)))?.clone();
        self.run(&template, data)
    }

    fn run(&mut self, template: &Template, data: Value) -> Result<()> {
        if self.depth > limits::MAX_DEPTH {
            let message =
                format!("templates call each other more than {} deep; look for endless recursion", limits::MAX_DEPTH);
            return Err(limits::exceeded(message));
        }
        self.depth += 1;
        let result = Call::run(self, template, data);
        self.depth -= 1;
        result
    }
}

fn without_no_value(text: Vec<u8>) -> Vec<u8> {
    if text.contains_str(NO_VALUE) { text.replace(NO_VALUE, "") } else { text }
}

impl Source {
    fn parse(&self) -> Result<Parsed> {
        // Plain text costs nothing in a tree, but only a large file is worth a pass to find out how much it has.
        let actions = self.text.split_str("{{").skip(1).map(|rest| rest.find("}}").unwrap_or(rest.len()) + 4);
        let weight = if self.text.len() < 100_000 { self.text.len() } else { actions.sum() };
        let within_limits = limits::room_for(weight.saturating_mul(TREE_GROWTH)).and_then(|()| limits::spend(weight));
        within_limits.map_err(|failure| failure.through(self.frame(0, false)))?;
        parse(&self.text).map_err(|SyntaxError { at, message, subject }| {
            let message = match self.text.get(subject).filter(|subject| !subject.is_empty()) {
                Some(subject) if self.path.is_some() => format!("{message} {:?}", lossy(subject)),
                Some(_) => format!("{message} (not shown, as the text may be a secret)"),
                None => message.to_owned(),
            };
            Failure::from(message).through(self.frame(at, false))
        })
    }

    /// The place of byte `at`. `is_valid` says that it is in an action that parsed.
    pub fn frame(&self, at: usize, is_valid: bool) -> Frame {
        let (before, after) = self.text.split_at_checked(at).unwrap_or((&self.text, b""));
        let left = before.rsplit_once_str("\n").map_or(before, |(_, left)| left);
        let right = after.lines().next().unwrap_or_default();
        let source = match (&self.path, left.rfind("{{"), right.find("}}")) {
            (Some(_), ..) => [left, right].concat(),
            (None, Some(start), Some(end)) if is_valid => {
                left.iter().skip(start).chain(right.iter().take(end + 2)).copied().collect()
            }
            _ => Vec::new(),
        };
        Frame {
            file: self.path.as_deref().unwrap_or("tpl").to_owned(),
            line: before.find_iter("\n").count() + 1,
            column: left.chars().count() + 1,
            source: lossy(&source).into_owned(),
        }
    }
}
