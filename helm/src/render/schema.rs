//! Checks values against each chart's `values.schema.json`.

use boon::{CompileError, Compiler, ErrorKind, InstanceToken, SchemaIndex, Schemas, SchemeUrlLoader, ValidationError};
use serde_json::Value as Json;

use super::tree::Active;
use crate::value::{Map, Value};
use crate::{Error, Violation};

/// Where Helm tells its library that the schema is, which decides what a relative `$ref` means.
const LOCATION: &str = "file:///values.schema.json";

#[derive(Default)]
pub(super) struct Findings {
    pub violations: Vec<Violation>,
    pub skipped: Vec<String>,
}

impl Findings {
    /// Checks `active` and its subcharts. `prefix` is the path of `values` from the top.
    pub fn check(&mut self, active: &Active, values: &Map, prefix: &[&str]) -> Result<(), Error> {
        if let Some(text) = active.chart.schema.as_ref().filter(|text| !text.is_empty()) {
            let file = format!("{}/values.schema.json", active.path);
            let schema = serde_json::from_slice(text).map_err(|error| Error::chart(&file, error))?;
            let (schemas, index) = self.compile(schema, &file)?;
            if let Err(error) = schemas.validate(&Value::Map(values.clone()).to_json(), index) {
                self.record(&error, &file, prefix);
            }
        }
        active.subcharts.iter().try_for_each(|subchart| {
            let own = values.get_map(subchart.name).unwrap_or_else(Map::new);
            self.check(subchart, &own, &[prefix, &[subchart.name]].concat())
        })
    }

    /// Neither files nor the network are read, so what refers to another document is left out of the check.
    fn compile(&mut self, mut schema: Json, file: &str) -> Result<(Schemas, SchemaIndex), Error> {
        loop {
            let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
            compiler.use_loader(Box::new(SchemeUrlLoader::new()));
            match compiler
                .add_resource(LOCATION, schema.clone())
                .and_then(|()| compiler.compile(LOCATION, &mut schemas))
            {
                Ok(index) => return Ok((schemas, index)),
                Err(CompileError::LoadUrlError { url, .. } | CompileError::UnsupportedUrlScheme { url })
                    if !url.starts_with("file:") && drop_references(&mut schema, &url) =>
                {
                    self.skipped
                        .push(format!("{file} refers to {url}, which is not fetched, so that part was not checked."));
                }
                Err(error) => return Err(Error::chart(file, format!("{error:#}"))),
            }
        }
    }

    fn record(&mut self, error: &ValidationError, file: &str, prefix: &[&str]) {
        if !error.causes.is_empty() && !matches!(error.kind, ErrorKind::AnyOf | ErrorKind::OneOf(_)) {
            return error.causes.iter().for_each(|cause| self.record(cause, file, prefix));
        }
        let mut path = prefix.join(".");
        for token in &error.instance_location.tokens {
            path += &match token {
                InstanceToken::Prop(key) if path.is_empty() => key.to_string(),
                InstanceToken::Prop(key) => format!(".{key}"),
                InstanceToken::Item(index) => format!("[{index}]"),
            };
        }
        self.violations.push(Violation { schema: file.to_owned(), path, message: describe(error) });
    }
}

/// The library's message, except where that would quote the value.
fn describe(error: &ValidationError) -> String {
    let causes = |joint| error.causes.iter().map(describe).collect::<Vec<_>>().join(joint);
    match &error.kind {
        ErrorKind::AnyOf | ErrorKind::OneOf(None) => format!("fits none of the alternatives: {}", causes("; or ")),
        _ if !error.causes.is_empty() => causes(", and "),
        ErrorKind::Format { want, .. } => format!("must be a valid {want}"),
        ErrorKind::Pattern { want, .. } => format!("must match the pattern {want}"),
        ErrorKind::Minimum { want, .. } => format!("must be at least {want}"),
        ErrorKind::Maximum { want, .. } => format!("must be at most {want}"),
        ErrorKind::ExclusiveMinimum { want, .. } => format!("must be more than {want}"),
        ErrorKind::ExclusiveMaximum { want, .. } => format!("must be less than {want}"),
        ErrorKind::MultipleOf { want, .. } => format!("must be a multiple of {want}"),
        kind => kind.to_string(),
    }
}

/// Removes each `$ref` and `$schema` that points into the document at `url`, and says whether there was one.
fn drop_references(schema: &mut Json, url: &str) -> bool {
    let mut found = false;
    match schema {
        Json::Array(items) => items.iter_mut().for_each(|item| found |= drop_references(item, url)),
        Json::Object(map) => map.retain(|key, value| {
            let points_there = value.as_str().is_some_and(|target| target.split('#').next() == Some(url));
            let is_dropped = matches!(key.as_str(), "$ref" | "$schema") && points_there;
            found |= is_dropped | drop_references(value, url);
            !is_dropped
        }),
        _ => {}
    }
    found
}
