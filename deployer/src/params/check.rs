//! Whether the given values are what the schema allows. No message repeats a secret's value.

use std::collections::{BTreeSet, HashSet};

use regex::Regex;
use serde_json::Value;

use super::IMAGE_REPO_PREFIX;
use super::generate::could_be_generated;
use super::given::{Content, Entry, Given};
use crate::package::{Kind, Property, Schema};
use crate::problem::{Problem, nearest};

/// The most unknown names that are reported. Each costs a search for the name that was meant.
const MAX_UNKNOWN: usize = 100;

/// The value that `entry` gives to `property`.
pub(super) fn value(property: &Property, entry: &Entry) -> Result<Option<Value>, Problem> {
    let text = match &entry.content {
        Content::Text(text) => text,
        Content::Null => return Ok(None),
        Content::Collection => return Err(not_single(&property.name, entry)),
    };
    let refuse = |rule: &str| {
        let value: String = text.escape_debug().take(80).collect();
        let message = if property.kind.is_secret() { rule.to_owned() } else { format!("{rule}, but is `{value}`") };
        entry.problem(&property.name, message)
    };
    let value = property.value_type.parse(text).map_err(refuse)?;
    // The console hands on defaults and generated passwords as given values, and the customer chose neither.
    let chosen = property.default.as_ref() != Some(&value) && !could_be_generated(property, text);
    match chosen.then(|| broken_rule(property, &value)).flatten() {
        Some(rule) => Err(refuse(&rule)),
        None => Ok(Some(value)),
    }
}

/// The constraint of `property` that `value` breaks, if any, in words that start with "must".
pub fn broken_rule(property: &Property, value: &Value) -> Option<String> {
    let same = |allowed: &Value| allowed == value || (value.is_number() && allowed.as_f64() == value.as_f64());
    if !property.allowed.is_empty() && !property.allowed.iter().any(same) {
        let choices: Vec<String> = property.allowed.iter().map(Value::to_string).collect();
        let choices = if property.kind.is_secret() { "the schema's choices".to_owned() } else { choices.join(", ") };
        return Some(format!("must be one of {choices}"));
    }
    if let Some(number) = value.as_f64() {
        let low = property.minimum.filter(|least| number < *least).map(|least| format!("must be at least {least}"));
        return low.or(property.maximum.filter(|most| number > *most).map(|most| format!("must be at most {most}")));
    }
    let text = value.as_str()?;
    if let Some(most) = property.max_length.filter(|most| text.chars().count() > *most) {
        return Some(format!("must have at most {most} characters"));
    }
    // A pattern that does not compile is for `lint` to report.
    let refuses = |pattern: &&String| Regex::new(pattern).is_ok_and(|pattern| !pattern.is_match(text));
    if let Some(pattern) = property.pattern.as_ref().filter(refuses) {
        return Some(format!("must match `{pattern}`"));
    }
    // The name is also a label's value, which has 63 characters at most.
    let (valid, characters) = match property.kind {
        Kind::Name => (text.split('.').all(is_dns_label), "lower-case letters, digits, `-` and `.`"),
        Kind::Namespace => (is_dns_label(text), "lower-case letters, digits and `-`"),
        _ => return None,
    };
    (!valid || text.len() > 63).then(|| format!("must be 1 to 63 {characters}, with a letter or digit at each end"))
}

fn is_dns_label(text: &str) -> bool {
    let inner = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit() || letter == '-';
    !text.is_empty() && text.chars().all(inner) && text.trim_matches('-') == text
}

fn not_single(name: &str, entry: &Entry) -> Problem {
    entry.problem(name, "must be a single value, not a list or a map").fix("put the value in quotes")
}

/// A problem for each given name that the schema does not declare.
pub(super) fn unknown_names(schema: &Schema, given: &Given) -> Vec<Problem> {
    let declared = || schema.properties.iter().map(|property| property.name.as_str()).chain([IMAGE_REPO_PREFIX]);
    let known: HashSet<&str> = declared().collect();
    let mut reported = BTreeSet::new();
    let unknown = given.0.iter().filter(|(name, _)| !known.contains(name.as_str()));
    let problems = unknown.filter_map(|(name, entry)| {
        let mut parents = name.match_indices('.').filter_map(|(dot, _)| name.get(..dot));
        // `password: {abc}` reads as a map, and then its keys are the secret.
        let is_leaf = |parent: &&str| {
            known.contains(parent)
                && !declared().any(|other| other.strip_prefix(parent).is_some_and(|rest| rest.starts_with('.')))
        };
        if let Some(parent) = parents.find(is_leaf) {
            return reported.insert(parent).then(|| not_single(parent, entry));
        }
        let is_empty_section = !matches!(entry.content, Content::Text(_))
            && declared().any(|other| other.strip_prefix(name.as_str()).is_some_and(|rest| rest.starts_with('.')));
        if is_empty_section {
            return None;
        }
        let problem = entry.problem(name, "the schema has no such parameter");
        let is_image = schema.images.iter().flat_map(|image| &image.properties).any(|(other, _)| other == name);
        Some(match nearest(name, declared()) {
            _ if is_image => {
                problem.fix(format!("the schema's images set it; give `{IMAGE_REPO_PREFIX}` to move them"))
            }
            Some(meant) => problem.fix(format!("did you mean `{meant}`?")),
            None => problem.fix("remove it, or declare it under `properties` in schema.yaml"),
        })
    });
    problems.take(MAX_UNKNOWN).collect()
}
