//! Google's rules for `schema.yaml`, beyond what the deployer needs in order to read it.

mod accounts;
mod constraints;

use std::collections::HashSet;

use deployer::package::{Field, ImageName, Kind, Schema, unfilled};
use deployer::params;
use deployer::problem::{Problem, nearest};
use deployer::render::pyyaml;
use serde_json::Value;

use super::Report;
use crate::image::release_tags;

const MARKETPLACE: &str = "x-google-marketplace";

pub fn check(root: &Field, overlay: Option<&Field>, report: &mut Report) {
    let marketplace = root.get(MARKETPLACE);
    let is_v2 = marketplace.get("schemaVersion").text() == Some("v2");
    known_keys(
        root,
        "x-google-marketplace properties required form applicationApiVersion application_api_version $schema type title description",
        report,
    );
    known_keys(
        &marketplace,
        "schemaVersion applicationApiVersion publishedVersion publishedVersionMetadata images partnerId solutionId \
         managedUpdates clusterConstraints deployerServiceAccount",
        report,
    );
    if is_v2 {
        check_v2(&marketplace, report);
    } else {
        if !root.get("application_api_version").exists() {
            report.keep(root.get("applicationApiVersion").required_text());
        }
        for key in ["images", "deployerServiceAccount", "publishedVersion"]
            .map(|key| marketplace.get(key))
            .iter()
            .filter(|field| field.exists())
        {
            report.advise(key.problem("is ignored in a v1 schema").fix("set x-google-marketplace.schemaVersion to v2"));
        }
    }
    for (one, other) in [("partnerId", "solutionId"), ("solutionId", "partnerId")] {
        if marketplace.get(one).exists() && !marketplace.get(other).exists() {
            report.error(marketplace.get(other).problem(format!("is required together with {one}")));
        }
    }
    constraints::check(&marketplace.get("clusterConstraints"), report);
    check_form(&root.get("form"), report);
    let properties = root.get("properties").entries();
    let names = || properties.iter().map(|(name, _)| *name);
    for required in root.get("required").items() {
        if let Some(name) = required.text().filter(|name| !names().any(|other| other == *name)) {
            report.error(suggest(required.problem(format!("there is no property `{name}`")), name, names()));
        }
    }
    for (name, property) in &properties {
        check_property(name, property, is_v2, report);
    }
    // The overlay has no `images` section, so a tester's image is a property there.
    for (name, property) in overlay.map(|overlay| overlay.get("properties").entries()).unwrap_or_default() {
        check_property(name, &property, false, report);
    }
}

fn check_v2(marketplace: &Field, report: &mut Report) {
    report.keep(marketplace.get("applicationApiVersion").required_text());
    report.keep(marketplace.get("publishedVersionMetadata").get("releaseNote").required_text());
    let version = marketplace.get("publishedVersion");
    if let Some(text) = version.text().filter(|text| !unfilled(text) && release_tags(text).is_none()) {
        report.error(
            version.problem(format!("is `{text}`, and must be a semantic version with three numbers, such as 1.4.2")),
        );
    }
    if !marketplace.get("images").exists() {
        report.error(marketplace.get("images").problem("is required"));
    }
    let mut set = HashSet::new();
    for (_, image) in marketplace.get("images").entries() {
        for (_, again) in image.get("properties").entries().iter().filter(|(name, _)| !set.insert(*name)) {
            report.advise(again.problem("an earlier image sets this parameter too, and only the last counts"));
        }
    }
    accounts::check_deployer(&marketplace.get("deployerServiceAccount"), report);
}

fn check_form(form: &Field, report: &mut Report) {
    report.keep(form.must_be_list());
    if form.items().len() > 1 {
        report.error(form.problem("may have one item at most"));
    }
    for item in form.items() {
        report.keep(item.get("widget").one_of(&[("help", ())]));
        report.keep(item.get("description").required_text());
    }
}

fn check_property(name: &str, property: &Field, is_v2: bool, report: &mut Report) {
    if name.is_empty() || !name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.-".contains(letter)) {
        report.error(property.problem("a property's name may have only letters, digits, `_`, `.` and `-`"));
    }
    known_keys(
        property,
        "type title description default enum minimum maximum maxLength pattern placeholder x-google-marketplace",
        report,
    );
    check_default_type(property, report);
    let (marketplace, default) = (property.get(MARKETPLACE), property.get("default"));
    known_keys(&marketplace.get("generatedPassword"), "length includeSymbols base64", report);
    match marketplace.get("type").text() {
        Some("IMAGE") if is_v2 => {
            let problem = marketplace.get("type").problem("a v2 schema may have no IMAGE property");
            report.error(problem.fix("declare the image under x-google-marketplace.images"));
        }
        Some("IMAGE")
            if !default.text().is_some_and(|image| unfilled(image) || !ImageName::new(image).version.is_empty()) =>
        {
            report.error(default.problem("an IMAGE property needs a default, with a registry and a tag or digest"));
        }
        Some("SERVICE_ACCOUNT") => accounts::check(&marketplace.get("serviceAccount"), report),
        Some("STORAGE_CLASS") => drop(report.keep(marketplace.get("storageClass").get("type").required_text())),
        _ => {}
    }
}

/// We read `default: "3"` as an integer where the property is one. Google's tools go by the YAML type.
fn check_default_type(property: &Field, report: &mut Report) {
    let default = property.get("default");
    let Some(scalar) = default.node().and_then(|node| node.as_scalar()) else { return };
    let value =
        scalar.plain.then(|| pyyaml::resolve(&scalar.text)).flatten().unwrap_or_else(|| scalar.text.as_str().into());
    let fix = match (property.get("type").text(), &value) {
        // They pass over a default that is empty, false or zero.
        _ if value == "" || value == false || value.as_f64() == Some(0.0) => return,
        (Some("string"), Value::Bool(_) | Value::Number(_)) => "put it in quotes",
        (Some("int" | "integer"), _) if !value.is_i64() => "write a whole number, without quotes",
        (Some("number"), _) if !value.is_f64() => "write it with a decimal point, without quotes",
        (Some("boolean"), _) if !value.is_boolean() => "write true or false, without quotes",
        _ => return,
    };
    report.error(default.problem("Google's tools refuse a default whose YAML type is not the property's").fix(fix));
}

/// The rules that need the properties' meaning. `schema` has the test overlay's too.
pub fn check_properties(schema: &Schema, report: &mut Report) {
    for property in &schema.properties {
        let is_typed_in = matches!(property.kind, Kind::Plain | Kind::MaskedField | Kind::String { .. });
        if is_typed_in && property.default.is_none() && schema.required.contains(&property.name) {
            let problem = property.problem("is required and has no default, and verification gives no values");
            report.error(problem.fix("give it a default in the test overlay's schema.yaml"));
        }
        if let Some(rule) = property.default.as_ref().and_then(|default| params::broken_rule(property, default)) {
            report.advise(property.problem(format!("its default breaks its own rule: it {rule}")));
        }
        if let Some(Err(error)) = property.pattern.as_deref().map(regex::Regex::new) {
            let problem = property.problem("the deployer cannot compile its pattern, and so does not enforce it");
            report.advise(problem.detail(error.to_string()));
        }
    }
}

/// In an image, nothing will fill in `$REGISTRY` or `$TAG` any more.
pub fn check_filled_in(root: &Field, report: &mut Report) {
    let defaults = root.get("properties").entries().into_iter().map(|(_, property)| property.get("default"));
    for field in defaults
        .chain([root.get(MARKETPLACE).get("publishedVersion")])
        .filter(|field| field.text().is_some_and(unfilled))
    {
        let problem = field.problem("still has `$REGISTRY` or `$TAG` in the image");
        report.error(problem.fix("build with `deployer package`, or pass both as build arguments"));
    }
}

/// A misspelt key is ignored by every reader, so what it asks for silently does not happen.
fn known_keys(map: &Field, known: &str, report: &mut Report) {
    for (key, field) in map.entries().iter().filter(|(key, _)| !known.split_whitespace().any(|known| known == *key)) {
        report.advise(suggest(field.problem("nothing reads this key"), key, known.split_whitespace()));
    }
}

fn suggest<'a>(problem: Problem, word: &str, candidates: impl Iterator<Item = &'a str>) -> Problem {
    Problem { fix: nearest(word, candidates).map(|meant| format!("did you mean `{meant}`?")), ..problem }
}
