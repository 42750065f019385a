//! Checks a built-in object against its kind's types.

use serde_json::{Map, Value};

use super::history;
use super::path::Path;
use super::placement::{Scope, advice};
use super::probe::Shape;
use super::types::Types;
use crate::compat::catalog::Versions;
use crate::compat::convert::{convert, is_blank};
use crate::compat::served::KubeVersion;
use crate::object::{Fields, split_api_version};
use crate::problem::{Class, Problem};

/// Every field of a built-in object that no Kubernetes release has, or whose value is of the wrong type.
///
/// An object in an old API version is checked as converted to the newest, and its fields are named as they are there.
pub fn unknown_fields(object: &Value) -> Vec<Problem> {
    check(object, None)
}

/// Every field of a built-in object that came after this Kubernetes release, as an `incompatible` problem.
pub fn newer_fields(object: &Value, server: &KubeVersion) -> Vec<Problem> {
    if server.at_least(history::NEWEST) {
        return Vec::new();
    }
    let mut problems = check(object, Some(server));
    problems.retain(|problem| problem.class == Class::Incompatible);
    problems
}

/// Whether [`unknown_fields`] can check this object, so that finding none means something.
pub fn knows_fields_of(object: &Value) -> bool {
    Types::of(object.text("/apiVersion"), object.text("/kind")).is_some()
        || as_newest(object).is_some_and(|converted| knows_fields_of(&converted))
}

fn check(object: &Value, server: Option<&KubeVersion>) -> Vec<Problem> {
    let (api_version, kind) = (object.text("/apiVersion"), object.text("/kind"));
    if let Some(types) = Types::of(api_version, kind) {
        let mut walk = Walk { types, server, problems: Vec::new() };
        walk.value(object, &types.root, &Path::Top, None);
        return walk.problems;
    }
    as_newest(object).map(|converted| check(&converted, server)).unwrap_or_default()
}

fn as_newest(object: &Value) -> Option<Value> {
    let api_version = object.text("/apiVersion");
    let versions = Versions::of(split_api_version(api_version).0, object.text("/kind"))?;
    versions.names().skip(1).find(|name| *name == api_version)?;
    // For the oldest server, a conversion adds no field that a later one brought.
    let oldest = "1.15".parse().ok()?;
    convert(object, versions.newest(), versions.newest(), &oldest).ok().map(|(converted, _)| converted)
}

struct Walk<'a> {
    types: &'static Types,
    server: Option<&'a KubeVersion>,
    problems: Vec<Problem>,
}

impl Walk<'_> {
    fn value(&mut self, value: &Value, shape: &Shape, path: &Path<'_>, outer: Option<&Scope<'_>>) {
        match (shape, value) {
            (Shape::Record(record), Value::Object(fields)) => {
                self.record(fields, &Scope { record: *record, path, outer });
            }
            (Shape::Map(shape), Value::Object(entries)) => {
                entries.iter().for_each(|(key, entry)| self.value(entry, shape, &Path::Field(path, key), outer));
            }
            (Shape::List(shape), Value::Array(items)) => {
                items.iter().enumerate().for_each(|(at, item)| self.value(item, shape, &Path::Item(path, at), outer));
            }
            _ if shape.admits(value) => {}
            _ => self.problems.push(path.wrong_type(shape, value)),
        }
    }

    fn record(&mut self, fields: &Map<String, Value>, scope: &Scope<'_>) {
        let (owner, known) = (scope.record.name, self.types.fields(scope.record));
        for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
            let path = Path::Field(scope.path, name);
            let Some((_, shape)) = known.clone().find(|(known, _)| known == name) else {
                if !history::is_retired(owner, name) {
                    let problem = path.problem(format!("{owner} has no such field"));
                    self.problems.push(problem.fix(advice(self.types, scope, name, value)));
                }
                continue;
            };
            if let Some(server) = self.server
                && let Some(minor) = history::added_in(owner, name)
                && !server.at_least(minor)
                && !is_blank(value)
            {
                let message = format!("the field needs Kubernetes 1.{minor} or later, and the server is {server}");
                let fix = "upgrade the cluster, or leave the field out for older servers";
                self.problems.push(Problem::new(Class::Incompatible, message).field(path.to_string()).fix(fix));
            } else {
                self.value(value, shape, &path, Some(scope));
            }
        }
    }
}
