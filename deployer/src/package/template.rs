//! An envsubst or Handlebars template, parsed as far as it can be without values.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::problem::{Class, Problem};

/// How deep Handlebars blocks, `else if` chains and subexpressions may nest. Its parser and renderer recurse.
const MAX_NESTING: usize = 40;

/// One template file.
pub struct Template {
    pub file: Arc<str>,
    pub text: String,
    pub syntax: Syntax,
}

pub enum Syntax {
    Envsubst,
    Handlebars(handlebars::Template),
}

impl Template {
    pub fn new(file: &str, text: String) -> Result<Self, Problem> {
        let syntax = if file.ends_with(".hbs") { Syntax::Handlebars(compile(file, &text)?) } else { Syntax::Envsubst };
        Ok(Self { file: file.into(), text, syntax })
    }
}

fn compile(file: &str, text: &str) -> Result<handlebars::Template, Problem> {
    let problem = |message: String| Problem::new(Class::Template, message).file(file);
    if nesting(text) > MAX_NESTING {
        return Err(problem(format!("blocks or parentheses are nested more than {MAX_NESTING} deep")));
    }
    handlebars::Template::compile(text).map_err(|error| {
        let line = error.pos().map(|(line, _)| line);
        Problem { line, ..problem(format!("not valid Handlebars: {}", error.reason())) }
    })
}

/// At least the depth that the parser would reach.
fn nesting(text: &str) -> usize {
    static STRING: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"#).ok());
    let (mut blocks, mut depth, mut deepest) = (Vec::new(), 0_usize, 0);
    for tag in text.split("{{").skip(1).map(|tag| tag.trim_start_matches(['~', ' ', '\t', '\r', '\n'])) {
        if tag.starts_with('#') {
            blocks.push(depth);
            depth += 1;
        } else if tag.starts_with('/') {
            depth = blocks.pop().unwrap_or_default();
        } else if tag.starts_with("else") || tag.starts_with('^') {
            depth += 1;
        }
        let bare = STRING.as_ref().map_or(tag.into(), |string| string.replace_all(tag, ""));
        let mut open = depth;
        for character in bare.split("}}").next().unwrap_or_default().chars() {
            match character {
                '(' | '[' | '{' => open += 1,
                ')' | ']' | '}' => open = open.saturating_sub(1),
                _ => {}
            }
            deepest = deepest.max(open);
        }
    }
    deepest
}
