//! From given values to all that the templates see: defaults, generated values, and those made from others.

use std::collections::{BTreeMap, HashSet};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde_json::Value;

use super::{Given, IMAGE_REPO_PREFIX, Parameters, check, generate};
use crate::package::{ImageName, ImagePart, Kind, Property, Schema, fill_in, unfilled};
use crate::problem::{Class, Problem, Problems, Result};
use crate::secrets::Secrets;

/// What the values depend on, besides the schema and the caller.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    /// The Application's uid, if there is one yet.
    pub application_uid: Option<&'a str>,
    /// The passwords and certificates that an earlier run kept.
    pub stored: &'a BTreeMap<String, String>,
    /// Where each secret value is registered.
    pub secrets: &'a Secrets,
}

/// Checks the given values and completes them. A given value wins, then a stored one; only then is one generated.
pub fn resolve(schema: &Schema, given: &Given, facts: &Facts) -> Result<Parameters> {
    for property in schema.properties.iter().filter(|property| property.kind.is_secret()) {
        let stored = facts.stored.get(&property.name).map(String::as_str);
        given.text(&property.name).into_iter().chain(stored).for_each(|value| facts.secrets.add(value));
    }
    let prefix = given.text(IMAGE_REPO_PREFIX).or(schema.registry.as_deref());
    let mut resolver = Resolver {
        schema,
        given,
        facts,
        prefix: prefix.map(|prefix| prefix.trim_end_matches('/')).filter(|prefix| !prefix.is_empty()),
        parameters: Parameters::default(),
        derived: BTreeMap::new(),
    };
    let mut problems = Problems(check::unknown_names(schema, given));
    problems.keep(resolver.add_images());
    let required: HashSet<&String> = schema.required.iter().collect();
    for property in &schema.properties {
        problems.keep(resolver.add(property, required.contains(&property.name)));
    }
    let Resolver { mut parameters, derived, .. } = resolver;
    for (name, value) in derived {
        if parameters.values.insert(name.clone(), value.clone()).is_some_and(|other| other != value) {
            let problem = Schema::problem("the schema sets this parameter twice").field(name);
            problems.push(problem.fix("give each property, image property and generated property a name of its own"));
        }
    }
    problems.or(parameters)
}

struct Resolver<'a> {
    schema: &'a Schema,
    given: &'a Given,
    facts: &'a Facts<'a>,
    prefix: Option<&'a str>,
    parameters: Parameters,
    /// Parameters that are made from an image or from another parameter. Of two with one name, the later counts.
    derived: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
struct Certificate {
    private_key: String,
    certificate: String,
}

impl Resolver<'_> {
    fn add_images(&mut self) -> Result<(), Problem> {
        let Some(tag) = &self.schema.published_version else { return Ok(()) };
        if unfilled(tag) {
            let problem = Schema::problem(format!("is `{tag}`, which nothing has filled in"));
            return Err(problem
                .field("x-google-marketplace.publishedVersion")
                .fix("pass --tag with the release's version"));
        }
        let Some(prefix) = self.prefix else {
            let needed = self.schema.images.iter().any(|image| !image.properties.is_empty());
            let problem = self.problem(IMAGE_REPO_PREFIX, "has no value, so the app's images have no name");
            return if needed {
                Err(problem.fix("pass --registry, such as --registry registry.example.com/acme/app"))
            } else {
                Ok(())
            };
        };
        let deployer = format!("{prefix}/deployer:{tag}");
        self.parameters.images.insert(deployer.clone());
        self.parameters.deployer_image = Some(deployer);
        self.schema.images.iter().try_for_each(|image| {
            let separator = if image.name.is_empty() { "" } else { "/" };
            self.add_image(IMAGE_REPO_PREFIX, &format!("{prefix}{separator}{}:{tag}", image.name), &image.properties)
        })
    }

    fn add_image(&mut self, origin: &str, image: &str, parts: &[(String, ImagePart)]) -> Result<(), Problem> {
        self.parameters.images.insert(image.to_owned());
        for (name, part) in parts {
            let Some(value) = ImageName::new(image).part(*part) else {
                let lacking = if *part == ImagePart::Tag { "tag or digest" } else { "registry" };
                return Err(self.problem(origin, format!("the image `{image}` has no {lacking}, which `{name}` needs")));
            };
            self.derived.insert(name.clone(), value.into());
        }
        Ok(())
    }

    fn add(&mut self, property: &Property, required: bool) -> Result<(), Problem> {
        let name = &property.name;
        let given = self.given.0.get(name).map(|entry| check::value(property, entry)).transpose()?.flatten();
        let value = match given {
            Some(value) => Some(value),
            None => self.not_given(property)?,
        };
        let Some(value) = value else {
            let needed = required || matches!(property.kind, Kind::Name | Kind::Namespace);
            return if needed { self.missing(property) } else { Ok(()) };
        };
        if let Some(text) = value.as_str() {
            self.note(property, text)?;
        }
        self.parameters.values.insert(name.clone(), value);
        Ok(())
    }

    fn not_given(&mut self, property: &Property) -> Result<Option<Value>, Problem> {
        let default = property.default.clone();
        Ok(match &property.kind {
            kind if kind.is_generated() => match self.facts.stored.get(&property.name) {
                Some(stored) => Some(stored.as_str().into()),
                None => {
                    self.parameters.generated = true;
                    generate(property)?.map(Value::from)
                }
            },
            Kind::ApplicationUid { .. } => Some(self.facts.application_uid.unwrap_or_default().into()),
            Kind::IstioEnabled => Some(false.into()),
            Kind::IngressAvailable => Some(true.into()),
            Kind::DeployerImage if self.parameters.deployer_image.is_some() => {
                self.parameters.deployer_image().map(Value::from)
            }
            _ => match default.as_ref().and_then(Value::as_str) {
                Some(text) if unfilled(text) => Some(self.fill_default(property, text)?.into()),
                _ => default,
            },
        })
    }

    /// In a source schema `$REGISTRY` and `$TAG` stand for what the other images have.
    fn fill_default(&self, property: &Property, default: &str) -> Result<String, Problem> {
        let tag = self.schema.tag.as_deref().or(self.schema.published_version.as_deref());
        let filled = fill_in(default, self.prefix, tag);
        if unfilled(&filled) {
            let problem = property.problem("its default has a `$REGISTRY` or `$TAG` that nothing has filled in");
            return Err(problem.fix("pass --registry and --tag"));
        }
        Ok(filled)
    }

    fn missing(&self, property: &Property) -> Result<(), Problem> {
        let name = &property.name;
        let nested = format!("{name}.");
        if self.given.0.range(nested.clone()..).next().is_some_and(|(other, _)| other.starts_with(&nested))
            && !self.schema.properties.iter().any(|other| other.name.starts_with(&nested))
        {
            // It was given as a map, which has been reported.
            return Ok(());
        }
        let fix = match property.kind {
            Kind::ServiceAccount(_) | Kind::StorageClass { .. } => {
                format!("name one with --set {name}=NAME, or let `deployer install` create it")
            }
            _ => format!("give it in a values file, or with --set {name}=VALUE"),
        };
        Err(self.problem(name, "is required, and has no value").fix(fix))
    }

    /// Does what the property's kind asks with its value.
    fn note(&mut self, property: &Property, text: &str) -> Result<(), Problem> {
        let name = &property.name;
        if property.kind.is_secret() {
            self.facts.secrets.add(text);
            self.parameters.secret_names.insert(name.clone());
        }
        if property.kind.is_generated() {
            self.parameters.kept.insert(name.clone(), text.to_owned());
        }
        match &property.kind {
            Kind::Name => text.clone_into(&mut self.parameters.name),
            Kind::Namespace => text.clone_into(&mut self.parameters.namespace),
            Kind::Image(parts) => self.add_image(name, text, parts)?,
            Kind::DeployerImage => {
                self.parameters.images.insert(text.to_owned());
                self.parameters.deployer_image = Some(text.to_owned());
            }
            Kind::String { base64_encoded: Some(encoded) } => {
                self.derived.insert(encoded.clone(), BASE64_STANDARD.encode(text).into());
            }
            Kind::ApplicationUid { create_application: Some(create) } => {
                self.derived.insert(create.clone(), text.is_empty().into());
            }
            Kind::TlsCertificate { base64_private_key, base64_certificate } => {
                let pair: Certificate = serde_json::from_str(text)
                    .map_err(|_| self.problem(name, "must be JSON with the strings `private_key` and `certificate`"))?;
                self.facts.secrets.add(&pair.private_key);
                for (encoded, pem) in [(base64_private_key, pair.private_key), (base64_certificate, pair.certificate)] {
                    self.parameters.secret_names.extend(encoded.clone());
                    self.derived.extend(encoded.clone().map(|encoded| (encoded, BASE64_STANDARD.encode(pem).into())));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// A fault of a parameter, at the place where it was given, if it was.
    fn problem(&self, name: &str, message: impl Into<String>) -> Problem {
        match self.given.0.get(name) {
            Some(entry) => entry.problem(name, message),
            None => Problem::new(Class::Parameters, message).field(name),
        }
    }
}
