//! From the schema's document, and the test overlay's, to a `Schema`.

use std::collections::HashMap;
use std::mem::discriminant;

use super::{ClusterConstraints, Image, ImagePart, Kind, Property, Schema, ServiceAccount};
use crate::package::Field;
use crate::problem::{Problem, Problems, Result};

impl Schema {
    /// Reads `root`, with the properties of `test` laid over its own.
    pub fn read(root: &Field, test: Option<&Field>) -> Result<Self> {
        root.must_be_map()?;
        if !root.exists() {
            return Err(root.problem("the schema is empty").into());
        }
        let mut problems = Problems::default();
        let marketplace = root.get("x-google-marketplace");
        problems.keep(marketplace.must_be_map());
        problems.keep(root.get("required").must_be_list());
        let mut schema = Self {
            partner_id: marketplace.get("partnerId").string(),
            solution_id: marketplace.get("solutionId").string(),
            properties: properties(root, &mut problems),
            required: root.get("required").strings(),
            cluster_constraints: ClusterConstraints::read(&marketplace.get("clusterConstraints")),
            ..Self::default()
        };
        let version = marketplace.get("schemaVersion");
        if version.exists() && problems.keep(version.one_of(&[("v1", false), ("v2", true)])) == Some(true) {
            schema.read_v2(&marketplace, &mut problems);
        }
        if let Some(test) = test {
            problems.keep(test.must_be_map());
            let overlay = properties(test, &mut problems);
            schema.lay_over(overlay, &mut problems);
        }
        // A property that could not be read may be the one that seems to be missing.
        if problems.is_empty() {
            problems.extend(schema.exactly_one(root, "NAME", &Kind::Name));
            problems.extend(schema.exactly_one(root, "NAMESPACE", &Kind::Namespace));
        }
        problems.or(schema)
    }

    fn read_v2(&mut self, marketplace: &Field, problems: &mut Problems) {
        self.published_version = problems.keep(marketplace.get("publishedVersion").required_text()).map(str::to_owned);
        problems.keep(marketplace.get("images").must_be_map());
        for (name, image) in marketplace.get("images").entries() {
            problems.keep(image.must_be_map().and(image.get("properties").must_be_map()));
            let parts = image.get("properties").entries().into_iter();
            let parts = parts.filter_map(|(name, part)| Some((name.to_owned(), problems.keep(image_part(&part))?)));
            self.images.push(Image { name: name.to_owned(), properties: parts.collect() });
        }
        let account = marketplace.get("deployerServiceAccount");
        self.deployer_service_account = account.exists().then(|| ServiceAccount::read(&account, problems));
    }

    fn lay_over(&mut self, overlay: Vec<Property>, problems: &mut Problems) {
        let places: HashMap<String, usize> =
            self.properties.iter().enumerate().map(|(place, property)| (property.name.clone(), place)).collect();
        for property in overlay {
            match places.get(&property.name).and_then(|place| self.properties.get_mut(*place)) {
                None => self.properties.push(property),
                Some(old) if discriminant(&old.kind) == discriminant(&property.kind) => *old = property,
                Some(_) => problems.push(
                    property
                        .problem("the test schema changes this property's x-google-marketplace.type")
                        .fix("repeat the x-google-marketplace section that schema.yaml has for it"),
                ),
            }
        }
    }

    fn exactly_one(&self, root: &Field, type_name: &str, kind: &Kind) -> Option<Problem> {
        let mut found = self.properties.iter().filter(|property| discriminant(&property.kind) == discriminant(kind));
        match (found.next(), found.next()) {
            (Some(_), None) => None,
            (Some(first), Some(second)) => {
                Some(second.problem(format!("only one property may be of type {type_name}, and `{}` is", first.name)))
            }
            (None, _) => Some(
                root.get("properties")
                    .problem(format!("no property has the x-google-marketplace.type {type_name}"))
                    .fix(format!("add a string property with `x-google-marketplace: {{type: {type_name}}}`")),
            ),
        }
    }
}

fn properties(root: &Field, problems: &mut Problems) -> Vec<Property> {
    let field = root.get("properties");
    problems.keep(field.must_be_map());
    field.entries().iter().filter_map(|(name, property)| Property::read(name, property, problems)).collect()
}

fn image_part(field: &Field) -> Result<ImagePart, Problem> {
    field.get("type").one_of(&[
        ("FULL", ImagePart::Full),
        ("REGISTRY", ImagePart::Registry),
        ("REPO_WITH_REGISTRY", ImagePart::RepoWithRegistry),
        ("REPO_WITHOUT_REGISTRY", ImagePart::RepoWithoutRegistry),
        ("TAG", ImagePart::Tag),
    ])
}
