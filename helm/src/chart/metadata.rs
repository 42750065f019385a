//! `Chart.yaml`, and the `requirements.yaml` of a v1 chart.

use std::collections::{BTreeMap, HashSet};

use crate::version::Version;
use crate::yaml::{Entry, Error, Node, Resolved};

/// The content of `Chart.yaml`. A field that is absent is empty.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields are those that Helm documents")]
pub struct Metadata {
    pub api_version: String,
    pub name: String,
    pub version: String,
    pub kube_version: String,
    pub description: String,
    /// `type`: `application`, `library` or empty.
    pub kind: String,
    pub keywords: Vec<String>,
    pub home: String,
    pub sources: Vec<String>,
    pub dependencies: Vec<Dependency>,
    pub maintainers: Vec<Maintainer>,
    pub icon: String,
    pub app_version: String,
    pub deprecated: bool,
    pub annotations: BTreeMap<String, String>,
    pub condition: String,
    pub tags: String,
}

/// An entry of `maintainers`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields are those that Helm documents")]
pub struct Maintainer {
    pub name: String,
    pub email: String,
    pub url: String,
}

/// An entry of `dependencies`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields are those that Helm documents")]
pub struct Dependency {
    pub name: String,
    pub version: String,
    pub repository: String,
    pub condition: String,
    pub tags: Vec<String>,
    pub import_values: Vec<Import>,
    pub alias: String,
}

/// An entry of `import-values`. The short form `x` is the child `exports.x` and the parent `.`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Import {
    /// The dotted path of a map in the subchart's values.
    pub child: String,
    /// Where it goes in the parent's values.
    pub parent: String,
}

impl Metadata {
    pub(super) fn read(node: &Node) -> Result<Self, Error> {
        let fields = Fields::of(node)?;
        let annotations = fields.get("annotations").map(Node::entries).transpose()?.unwrap_or_default();
        let annotations = annotations.into_iter().map(|entry| Ok((entry.key.into_owned(), text(entry.value)?)));
        let metadata = Self {
            api_version: Some(fields.line("apiVersion")?).filter(|text| !text.is_empty()).unwrap_or("v1".to_owned()),
            name: fields.line("name")?,
            version: fields.line("version")?,
            kube_version: fields.line("kubeVersion")?,
            description: fields.line("description")?,
            kind: fields.line("type")?,
            keywords: fields.list("keywords", line)?,
            home: fields.line("home")?,
            sources: fields.list("sources", line)?,
            dependencies: Dependency::read_all(node)?.unwrap_or_default(),
            maintainers: fields.list("maintainers", |node| {
                let fields = Fields::of(node)?;
                Ok(Maintainer { name: fields.line("name")?, email: fields.line("email")?, url: fields.line("url")? })
            })?,
            icon: fields.line("icon")?,
            app_version: fields.line("appVersion")?,
            deprecated: fields.flag("deprecated")?,
            annotations: annotations.collect::<Result<_, Error>>()?,
            condition: fields.line("condition")?,
            tags: fields.line("tags")?,
        };
        let refuse = |key, message| Err(fields.get(key).unwrap_or(node).error(message));
        if metadata.name.is_empty() || metadata.name.contains('/') {
            return refuse("name", "the chart needs a `name`, without `/`");
        }
        if metadata.version.parse::<Version>().is_err() {
            return refuse("version", "the chart needs a `version` such as 1.2.3");
        }
        if !matches!(metadata.kind.as_str(), "" | "application" | "library") {
            return refuse("type", "`type` must be application or library");
        }
        Ok(metadata)
    }

    /// Whether the chart only holds definitions for other charts.
    pub fn is_library(&self) -> bool {
        self.kind == "library"
    }
}

impl Dependency {
    /// The `dependencies` of a file, if it has that key.
    pub(super) fn read_all(file: &Node) -> Result<Option<Vec<Self>>, Error> {
        let fields = Fields::of(file)?;
        let Some(list) = fields.get("dependencies") else { return Ok(None) };
        let dependencies = fields.list("dependencies", Self::read)?;
        let mut names = HashSet::new();
        match dependencies.iter().map(Self::local_name).find(|name| !names.insert(*name)) {
            Some(name) => Err(list.error(format!("more than one dependency has the name or alias {name}"))),
            None => Ok(Some(dependencies)),
        }
    }

    fn read(node: &Node) -> Result<Self, Error> {
        let fields = Fields::of(node)?;
        let alias = fields.line("alias")?;
        if !alias.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_') {
            return Err(node.error("an alias may have only letters, digits, `-` and `_`"));
        }
        Ok(Self {
            name: fields.line("name")?,
            version: fields.line("version")?,
            repository: fields.line("repository")?,
            condition: fields.line("condition")?,
            tags: fields.list("tags", line)?,
            import_values: fields.list("import-values", |node| {
                if !node.is_map() {
                    return Ok(Import { child: format!("exports.{}", text(node)?), parent: ".".to_owned() });
                }
                let fields = Fields::of(node)?;
                Ok(Import { child: fields.line("child")?, parent: fields.line("parent")? })
            })?,
            alias,
        })
    }

    /// The name that the subchart has inside its parent: the alias, if there is one.
    pub fn local_name(&self) -> &str {
        if self.alias.is_empty() { &self.name } else { &self.alias }
    }
}

/// A map read as Go reads a struct: a key's case does not matter, and null is absent.
struct Fields<'a>(Vec<Entry<'a>>);

impl<'a> Fields<'a> {
    fn of(node: &'a Node) -> Result<Self, Error> {
        Ok(Self(if node.is_null() { Vec::new() } else { node.entries()? }))
    }

    fn get(&self, key: &str) -> Option<&'a Node> {
        let entry = self.0.iter().filter(|entry| entry.key.eq_ignore_ascii_case(key)).max_by_key(|entry| &entry.key)?;
        Some(entry.value).filter(|value| !value.is_null())
    }

    fn line(&self, key: &str) -> Result<String, Error> {
        self.get(key).map_or(Ok(String::new()), line)
    }

    fn flag(&self, key: &str) -> Result<bool, Error> {
        let Some(node) = self.get(key) else { return Ok(false) };
        match node.as_scalar().and_then(|scalar| scalar.resolve()) {
            Some(Resolved::Bool(value)) => Ok(value),
            _ => Err(node.error(format!("`{key}` must be true or false"))),
        }
    }

    fn list<T>(&self, key: &str, read: impl Fn(&Node) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        let Some(node) = self.get(key) else { return Ok(Vec::new()) };
        node.as_list().ok_or_else(|| node.error(format!("`{key}` must be a list")))?.iter().map(read).collect()
    }
}

fn text(node: &Node) -> Result<String, Error> {
    node.to_text_field().map(Into::into)
}

/// Text on one line, without control characters.
fn line(node: &Node) -> Result<String, Error> {
    Ok(text(node)?.chars().map(|c| if c.is_whitespace() { ' ' } else { c }).filter(|c| !c.is_control()).collect())
}
