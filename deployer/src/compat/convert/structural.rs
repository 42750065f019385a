//! Rewrites a CRD's schema for another API version.
//!
//! Every resource that was valid stays valid, and is stored with the same fields. A check that the other version
//! cannot express is left out, and returned so that it can be reported.

use serde_json::{Map, Value, json};

use super::is_blank;

const KEEP_UNKNOWN: &str = "x-kubernetes-preserve-unknown-fields";
const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
const EMBEDDED: &str = "x-kubernetes-embedded-resource";
const JUNCTORS: [&str; 4] = ["allOf", "anyOf", "oneOf", "not"];
/// The keywords that may also stand inside a junctor, but for those that hold schemas.
#[rustfmt::skip]
const VALUE_CHECKS: &[&str] = &[
    "enum", "exclusiveMaximum", "exclusiveMinimum", "format", "maxItems", "maxLength", "maxProperties", "maximum",
    "minItems", "minLength", "minProperties", "minimum", "multipleOf", "pattern", "required", "uniqueItems",
];
const NOTES: &[&str] = &["description", "example", "externalDocs", "title"];
/// The other keywords. Servers of both versions refuse the last five, and say so.
#[rustfmt::skip]
const STRUCTURE: &[&str] = &[
    "additionalProperties", "default", "items", "nullable", "properties", "type",
    "$ref", "additionalItems", "definitions", "dependencies", "patternProperties",
];

type Node = Map<String, Value>;

/// Makes a schema that never pruned into a structural one that does not prune either.
pub(super) fn from_free_form(schema: &mut Value) -> Vec<String> {
    let mut left_out = Vec::new();
    if let Some(root) = schema.as_object_mut() {
        root.insert("type".into(), "object".into());
        if root.shift_remove("additionalProperties").is_some_and(|rule| rule != true && !rule.is_null()) {
            left_out.push(rule_at("additionalProperties", ""));
        }
        let metadata = root.get_mut("properties").and_then(|fields| fields.get_mut("metadata")).map(Value::take);
        make_structural(schema, "", &mut left_out);
        if let (Some(old), Some(new)) = (metadata, schema.pointer_mut("/properties/metadata")) {
            *new = root_metadata(old, &mut left_out);
        }
    }
    left_out
}

/// The server checks and keeps an object's metadata itself. A schema may restrict only the name.
fn root_metadata(mut old: Value, left_out: &mut Vec<String>) -> Value {
    let mut new = json!({"type": "object"});
    let mut names = Node::new();
    for (name, field) in old.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
        if name == "name" || name == "generateName" {
            make_structural(field, &join("metadata", name), left_out);
            names.insert(name.clone(), field.take());
        } else if checks_values(field) {
            left_out.push(rule_at("the rules", &join("metadata", name)));
        }
    }
    if !old["required"].is_null() {
        left_out.push(rule_at("required", "metadata"));
    }
    if !names.is_empty() {
        new["properties"] = names.into();
    }
    new
}

/// Whether a schema says more than types and formats, at any depth.
fn checks_values(schema: &mut Value) -> bool {
    schema.as_object_mut().is_some_and(|node| {
        VALUE_CHECKS.iter().chain(&JUNCTORS).any(|check| *check != "format" && node.contains_key(*check))
            || children(node, "").into_iter().any(|(_, child)| checks_values(child))
    })
}

fn make_structural(schema: &mut Value, place: &str, left_out: &mut Vec<String>) {
    if schema.is_null() {
        *schema = json!({});
    }
    let Some(node) = schema.as_object_mut() else { return };
    // `v1beta1` ignored any other keyword, where applying to `v1` refuses it.
    node.retain(|keyword, value| !value.is_null() && is_keyword(keyword));
    // With `true`, pruning would empty each value that is a map.
    if node.get("additionalProperties").is_some_and(|rule| *rule == true) {
        node.shift_remove("additionalProperties");
    }
    if node.get("items").is_some_and(Value::is_array) {
        node.shift_remove("items");
        left_out.push(rule_at("items", place));
    }
    if node.get("type").is_some_and(|kind| kind == "array") {
        node.entry("items").or_insert(json!({}));
    }
    let is_int_or_string = spell_int_or_string(node);
    for (child_place, child) in children(node, place) {
        make_structural(child, &child_place, left_out);
    }
    for junctor in JUNCTORS.into_iter().filter(|junctor| !(is_int_or_string && *junctor == "anyOf")) {
        if let Some(mut branches) = node.shift_remove(junctor) {
            if only_check_values(&mut branches, node) {
                node.insert(junctor.into(), branches);
            } else {
                left_out.push(rule_at(junctor, place));
            }
        }
    }
    if place.is_empty() || node.get(EMBEDDED).is_some_and(|embedded| *embedded == true) {
        type_the_identity(node);
    }
    let kind = node.get("type").and_then(Value::as_str).unwrap_or_default();
    if kind.is_empty() && node.get(INT_OR_STRING).is_none_or(|flag| *flag != true) {
        // A field of no type took any value, and `v1` would prune a null.
        node.insert(KEEP_UNKNOWN.into(), true.into());
        node.insert("nullable".into(), true.into());
    } else if kind == "object" && !node.contains_key("additionalProperties") {
        node.insert(KEEP_UNKNOWN.into(), true.into());
    }
}

fn is_keyword(word: &str) -> bool {
    word.starts_with("x-kubernetes-")
        || [VALUE_CHECKS, NOTES, STRUCTURE, &JUNCTORS].iter().any(|set| set.contains(&word))
}

/// Rewrites "an integer or a string" in the one form that a structural schema has for it.
fn spell_int_or_string(node: &mut Node) -> bool {
    let (integer, string) = (json!({"type": "integer"}), json!({"type": "string"}));
    let is_pair =
        |branches: &Vec<Value>| branches.len() == 2 && branches.contains(&integer) && branches.contains(&string);
    let junctor =
        ["anyOf", "oneOf"].into_iter().find(|key| node.get(*key).and_then(Value::as_array).is_some_and(is_pair));
    let Some(junctor) = junctor.filter(|_| !node.contains_key("type")) else { return false };
    if junctor == "oneOf" && node.contains_key("anyOf") {
        return false;
    }
    node.shift_remove(junctor);
    node.shift_remove(KEEP_UNKNOWN);
    node.insert("anyOf".into(), json!([integer, string]));
    node.insert(INT_OR_STRING.into(), true.into());
    true
}

/// Where a resource's schema lists the fields that every object has, it must give their types.
fn type_the_identity(resource: &mut Node) {
    for (name, kind) in [("apiVersion", "string"), ("kind", "string"), ("metadata", "object")] {
        if let Some(Value::Object(field)) = resource.get_mut("properties").and_then(|fields| fields.get_mut(name)) {
            field.insert("type".into(), kind.into());
            field.shift_remove("nullable");
            if kind == "string" {
                field.shift_remove(KEEP_UNKNOWN);
            }
        }
    }
}

/// Reduces the branches of a junctor to checks of values, and declares in `outer` the fields that they mention.
/// It fails if a branch says something about structure that `outer` does not.
fn only_check_values(branches: &mut Value, outer: &mut Node) -> bool {
    let branch = match branches {
        Value::Array(list) => return list.iter_mut().all(|branch| only_check_values(branch, outer)),
        Value::Object(branch) => branch,
        _ => return false,
    };
    branch.retain(|keyword, value| {
        let is_repeated = keyword == "type" && outer.get("type") == Some(value);
        !is_repeated && !value.is_null() && is_keyword(keyword) && !NOTES.contains(&keyword.as_str())
    });
    branch.iter_mut().all(|(keyword, value)| match (keyword.as_str(), value) {
        ("items", items @ Value::Object(_)) => declare(outer, "items").is_some_and(|to| only_check_values(items, to)),
        ("properties", Value::Object(fields)) if !outer.contains_key("additionalProperties") => {
            let declared = outer.entry("properties").or_insert(json!({})).as_object_mut();
            declared.is_some_and(|declared| {
                fields.iter_mut().all(|(name, field)| {
                    name != "metadata" && declare(declared, name).is_some_and(|to| only_check_values(field, to))
                })
            })
        }
        (keyword, value) if JUNCTORS.contains(&keyword) => only_check_values(value, outer),
        (keyword, _) => VALUE_CHECKS.contains(&keyword),
    })
}

/// The schema under `key`, made to take any value if there is none.
fn declare<'a>(parent: &'a mut Node, key: &str) -> Option<&'a mut Node> {
    parent.entry(key).or_insert(json!({KEEP_UNKNOWN: true, "nullable": true})).as_object_mut()
}

/// The field, as a dotted path, whose default Kubernetes 1.15 would not apply.
pub(super) struct HasDefault(pub String);

/// Removes the extensions that came after Kubernetes 1.15.
pub(super) fn for_1_15(schema: &mut Value) -> Result<Vec<String>, HasDefault> {
    let mut left_out = Vec::new();
    let mut pending = vec![(String::new(), schema)];
    while let Some((place, schema)) = pending.pop() {
        let Some(node) = schema.as_object_mut() else { continue };
        if node.get("default").is_some_and(|default| !default.is_null()) {
            return Err(HasDefault(place));
        }
        // These steer server-side apply, which 1.15 lacks.
        node.shift_remove("x-kubernetes-map-type");
        node.shift_remove("x-kubernetes-list-map-keys");
        for check in ["x-kubernetes-list-type", "x-kubernetes-validations"] {
            if node.shift_remove(check).is_some_and(|rule| rule != "atomic" && !is_blank(&rule)) {
                left_out.push(rule_at(check, &place));
            }
        }
        pending.extend(children(node, &place));
    }
    Ok(left_out)
}

/// The schemas of a node's fields, items or values, each with its place in a resource.
fn children<'a>(node: &'a mut Node, place: &str) -> Vec<(String, &'a mut Value)> {
    let mut children = Vec::new();
    for (keyword, value) in node {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(fields)) => {
                children.extend(fields.iter_mut().map(|(name, field)| (join(place, name), field)));
            }
            ("items", items) => children.push((format!("{place}[]"), items)),
            ("additionalProperties", values) => children.push((join(place, "*"), values)),
            _ => {}
        }
    }
    children
}

fn join(place: &str, name: &str) -> String {
    if place.is_empty() && !name.is_empty() { name.to_owned() } else { format!("{place}.{name}") }
}

fn rule_at(rule: &str, place: &str) -> String {
    if place.is_empty() { format!("{rule} at the top") } else { format!("{rule} of {place}") }
}
