//! The values that a caller gave, still as text. Only the schema can say whether `1.10` is a number.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::spell;
use crate::package::{Field, OpenOptions, Property, Schema, schema_documents};
use crate::problem::{Class, Problem};

/// The values that a caller gave, by dotted name. It has no `Debug`, since it holds secrets.
#[derive(Clone, Default)]
pub struct Given(pub(super) BTreeMap<String, Entry>);

/// One given value and its place.
#[derive(Clone)]
pub(super) struct Entry {
    pub content: Content,
    /// The file, or the flag.
    pub file: Option<Arc<str>>,
    pub line: Option<usize>,
}

#[derive(Clone)]
pub(super) enum Content {
    Text(String),
    /// It takes back an earlier value.
    Null,
    /// A list or an empty map, which no property takes.
    Collection,
}

impl Entry {
    pub fn problem(&self, name: &str, message: impl Into<String>) -> Problem {
        let problem = Problem::new(Class::Parameters, message).field(name);
        Problem { file: self.file.as_deref().map(str::to_owned), line: self.line, ..problem }
    }
}

impl Given {
    /// The text given for a parameter.
    pub fn text(&self, name: &str) -> Option<&str> {
        match &self.0.get(name)?.content {
            Content::Text(text) => Some(text),
            Content::Null | Content::Collection => None,
        }
    }

    /// Gives a value, in place of any before it.
    pub fn set(&mut self, name: impl Into<String>, text: impl Into<String>) {
        self.0.insert(name.into(), Entry { content: Content::Text(text.into()), file: None, line: None });
    }

    /// Keeps only the values whose name `keep` accepts.
    pub fn retain(&mut self, mut keep: impl FnMut(&str) -> bool) {
        self.0.retain(|name, _| keep(name));
    }

    /// These values, and those of `earlier` that they do not replace.
    #[must_use]
    pub fn or(self, mut earlier: Self) -> Self {
        earlier.0.extend(self.0);
        earlier
    }

    /// The app's name and namespace, whatever is wrong with the other values.
    pub fn identity(&self, schema: &Schema) -> (Option<String>, Option<String>) {
        let value = |property: Option<&Property>| {
            let property = property?;
            self.text(&property.name).or_else(|| property.default.as_ref()?.as_str()).map(str::to_owned)
        };
        (value(schema.name_property()), value(schema.namespace_property()))
    }

    /// The same for a package that does not open, so that its Application can still be marked as failed.
    /// It needs only that the schema in `dir` is YAML and says which properties those are.
    pub fn identity_in(&self, dir: &Path) -> (Option<String>, Option<String>) {
        let Ok((schema, _)) = schema_documents(dir, &OpenOptions::default()) else { return (None, None) };
        let properties = schema.root().get("properties").entries();
        let value = |wanted| {
            let is_wanted = |property: &Field| property.get("x-google-marketplace").get("type").text() == Some(wanted);
            let (name, property) = properties.iter().find(|(_, property)| is_wanted(property))?;
            self.text(name).map(str::to_owned).or_else(|| property.get("default").string())
        };
        (value("NAME"), value("NAMESPACE"))
    }

    /// The password and certificate properties that have no given value.
    pub fn missing_secrets(&self, schema: &Schema) -> Vec<String> {
        let generated = schema.properties.iter().filter(|property| property.kind.is_generated());
        generated.map(|property| property.name.clone()).filter(|name| self.text(name).is_none()).collect()
    }

    /// The content of `NAME-deployer-config`: `values.yaml` for a v2 schema, and a key for each parameter for v1.
    pub fn to_config(&self, schema: &Schema) -> BTreeMap<String, String> {
        let values = self.0.keys().filter_map(|name| {
            let text = self.text(name)?;
            let typed = schema.property(name).and_then(|property| property.value_type.parse(text).ok());
            Some((name.clone(), typed.unwrap_or_else(|| text.into())))
        });
        if schema.is_v2() {
            let values = Value::Object(values.collect::<Map<_, _>>());
            BTreeMap::from([(super::read::VALUES_FILE.to_owned(), helm::yaml::to_string(&values))])
        } else {
            values.map(|(name, value)| (name, spell(&value))).collect()
        }
    }
}
