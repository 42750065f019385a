//! Checks a custom resource against the schema of a CRD that the server does not have yet.
//!
//! Junctors, formats and CEL rules are left to the server.

use regex::Regex;
use serde_json::{Map, Value};

use super::path::Path;
use super::probe::Shape;
use crate::object::{Fields, split_api_version};
use crate::problem::{Problem, nearest};

/// The faults for which the server would refuse `object` once `crd`, of either API version, is installed.
pub fn check_custom(object: &Value, crd: &Value) -> Vec<Problem> {
    let (spec, name) = (&crd["spec"], split_api_version(object.text("/apiVersion")).1);
    let versions = spec.list("/versions");
    let mut served: Vec<&str> = versions.iter().filter(|it| it["served"] == true).map(|it| it.text("/name")).collect();
    if versions.is_empty() {
        served.extend(spec["version"].as_str());
    }
    if !served.contains(&name) {
        let problem = Path::Field(&Path::Top, "apiVersion").problem("its CRD does not serve this version");
        return vec![problem.fix(format!("use a version that the CRD serves: {}", served.join(", ")))];
    }
    let version = versions.iter().find(|version| version["name"] == name).unwrap_or(&Value::Null);
    let schema = version.pointer("/schema/openAPIV3Schema").unwrap_or(&spec["validation"]["openAPIV3Schema"]);
    let mut check = Check {
        prunes: !crd.text("/apiVersion").ends_with("/v1beta1") || spec["preserveUnknownFields"] == false,
        ignores_status: [version, spec].iter().any(|place| place["subresources"]["status"].is_object()),
        problems: Vec::new(),
    };
    check.value(object, schema, &Path::Top, false);
    check.problems
}

struct Check {
    prunes: bool,
    /// With a status subresource, the server drops the status that it is sent.
    ignores_status: bool,
    problems: Vec<Problem>,
}

impl Check {
    /// At any depth below a field that keeps unknown fields, applying refuses none: it only prunes them.
    fn value(&mut self, value: &Value, schema: &Value, path: &Path<'_>, in_open_field: bool) {
        let shape = shape_of(schema);
        if !shape.admits(value) {
            return self.problems.push(path.wrong_type(&shape, value));
        }
        let is_open = in_open_field || schema["x-kubernetes-preserve-unknown-fields"] == true;
        match value {
            Value::Object(fields) => self.fields(fields, schema, path, is_open),
            Value::Array(items) => {
                self.size(items.len(), schema, ["minItems", "maxItems"], "items", path);
                for (index, item) in items.iter().enumerate() {
                    self.value(item, &schema["items"], &Path::Item(path, index), is_open);
                }
            }
            Value::String(text) => {
                self.size(text.chars().count(), schema, ["minLength", "maxLength"], "characters", path);
                if let Some(pattern) = schema["pattern"].as_str().filter(|pattern| surely_differs(pattern, text)) {
                    self.broken(path, format!("match `{pattern}`"));
                }
            }
            Value::Number(number) => self.bounds(number.as_f64().unwrap_or_default(), schema, path),
            Value::Bool(_) | Value::Null => {}
        }
        let is_scalar = value.is_string() || value.is_number() || value.is_boolean();
        let is_same = |choice: &Value| choice == value || (value.is_number() && choice.as_f64() == value.as_f64());
        if let Some(choices) = schema["enum"].as_array().filter(|choices| is_scalar && !choices.is_empty())
            && !choices.iter().any(is_same)
        {
            let choices: Vec<String> = choices.iter().map(Value::to_string).collect();
            self.broken(path, format!("be one of {}", choices.join(", ")));
        }
    }

    fn fields(&mut self, fields: &Map<String, Value>, schema: &Value, path: &Path<'_>, is_open: bool) {
        let (known, others) = (&schema["properties"], &schema["additionalProperties"]);
        let is_top = matches!(path, Path::Top);
        let is_resource = is_top || schema["x-kubernetes-embedded-resource"] == true;
        let ignores_status = is_top && self.ignores_status;
        let is_skipped = |name: &str| {
            (is_resource && matches!(name, "apiVersion" | "kind" | "metadata")) || (ignores_status && name == "status")
        };
        // A map that lists no fields takes any when it is applied, and is then emptied.
        let is_closed = self.prunes && !is_open && others.is_null() && known.is_object();
        for (name, value) in fields.iter().filter(|(name, value)| !value.is_null() && !is_skipped(name)) {
            let path = Path::Field(path, name);
            match known.get(name) {
                None if is_closed => {
                    let names = known.as_object().into_iter().flat_map(Map::keys).map(String::as_str);
                    let fix = nearest(name, names).map_or("remove it, or add it to the CRD's schema".into(), |near| {
                        format!("rename it to `{near}`")
                    });
                    self.problems.push(path.problem("its CRD has no such field").fix(fix));
                }
                field => self.value(value, field.unwrap_or(others), &path, is_open),
            }
        }
        for name in schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            if !fields.contains_key(name) && known[name]["default"].is_null() && !is_skipped(name) {
                self.problems.push(Path::Field(path, name).problem("its CRD requires this field").fix("add it"));
            }
        }
    }

    fn size(&mut self, size: usize, schema: &Value, [least, most]: [&str; 2], unit: &str, path: &Path<'_>) {
        if let Some(least) = schema[least].as_u64().filter(|least| (size as u64) < *least) {
            self.broken(path, format!("have at least {least} {unit}"));
        }
        if let Some(most) = schema[most].as_u64().filter(|most| size as u64 > *most) {
            self.broken(path, format!("have at most {most} {unit}"));
        }
    }

    fn bounds(&mut self, number: f64, schema: &Value, path: &Path<'_>) {
        for (bound, exclusive, side, words) in [
            ("minimum", "exclusiveMinimum", -1.0, ["at least", "more than"]),
            ("maximum", "exclusiveMaximum", 1.0, ["at most", "less than"]),
        ] {
            let Some(limit) = schema[bound].as_f64() else { continue };
            let ([inclusive_words, exclusive_words], excess) = (words, (number - limit) * side);
            if schema[exclusive] == true && excess >= 0.0 {
                self.broken(path, format!("be {exclusive_words} {limit}"));
            } else if excess > 0.0 {
                self.broken(path, format!("be {inclusive_words} {limit}"));
            }
        }
    }

    fn broken(&mut self, path: &Path<'_>, rule: String) {
        self.problems.push(path.problem(format!("must {rule}")).fix("give it a value that its CRD allows"));
    }
}

fn shape_of(schema: &Value) -> Shape {
    match schema["type"].as_str() {
        _ if schema["x-kubernetes-int-or-string"] == true => Shape::NumberOrText,
        Some("string") => Shape::Text,
        Some("integer") => Shape::Integer,
        Some("number") => Shape::Number,
        Some("boolean") => Shape::Boolean,
        Some("array") => Shape::List(Box::new(Shape::Any)),
        Some("object") => Shape::Map(Box::new(Shape::Any)),
        _ => Shape::Any,
    }
}

/// Whether Go's regular expressions, which the server uses, would find no match either. They read Rust's class
/// operators and word marks as plain characters, and their `\d`, `\s` and `\w` are ASCII.
fn surely_differs(pattern: &str, text: &str) -> bool {
    let reads_the_same = text.is_ascii() && !["&&", "--", "~~", r"\<", r"\>"].iter().any(|mark| pattern.contains(mark));
    reads_the_same && Regex::new(pattern).is_ok_and(|pattern| !pattern.is_match(text))
}
