//! API conversion and the offline checks of fields, with real servers as the judges.

mod catalog;
mod conversion;
mod crds;
mod fields;
mod installs;
mod properties;
mod real_apps;
mod refusals;

use deployer::compat::{Conversion, Resource, Served, fit};
use deployer::object::{Fields, split_api_version};
use serde_json::Value;

use crate::support::Api;

fn yaml(text: &str) -> Value {
    helm::yaml::to_json(text).unwrap()
}

fn objects(text: &str) -> Vec<Value> {
    let documents = helm::yaml::documents(text).map(|document| document.unwrap().to_json().unwrap());
    documents.filter(|object| object["kind"].is_string()).collect()
}

fn offline(version: &str) -> Served {
    Served::offline(version.parse().unwrap())
}

/// The object as it is sent to a server of this version.
#[track_caller]
fn fitted(object: &Value, version: &str) -> (Value, Option<Conversion>) {
    let mut object = object.clone();
    let conversion = fit(&mut object, &offline(version)).unwrap();
    (object, conversion)
}

/// An object for each conversion, up and down. Each has a name of its own.
fn samples() -> Vec<Value> {
    let lists = [include_str!("objects/old.yaml"), include_str!("objects/new.yaml")].map(yaml);
    let mut samples: Vec<Value> = lists.iter().flat_map(|list| list.list("")).cloned().collect();
    for (index, sample) in samples.iter_mut().enumerate().filter(|(_, sample)| sample["metadata"]["name"].is_null()) {
        sample.set(&["metadata", "name"], format!("sample-{index}"));
    }
    samples
}

/// What a server says that it serves, in the groups that `is_wanted`.
fn discover(api: &Api, is_wanted: impl Fn(&str) -> bool) -> Served {
    let groups = api.get("/apis");
    let versions = groups.list("/groups").iter().flat_map(|group| group.list("/versions"));
    let mut resources = Vec::new();
    for api_version in ["v1"].into_iter().chain(versions.map(|version| version.text("/groupVersion"))) {
        let (group, version) = split_api_version(api_version);
        let listing = if is_wanted(group) { api.get(&root_of(api_version)) } else { Value::Null };
        resources.extend(listing.list("/resources").iter().filter(|it| !it.text("/name").contains('/')).map(|it| {
            let (kind, plural) = (it.text("/kind").into(), it.text("/name").into());
            Resource {
                group: group.into(),
                version: version.into(),
                kind,
                plural,
                namespaced: it["namespaced"] == true,
            }
        }));
    }
    Served { resources, ..offline(api.get("/version").text("/gitVersion")) }
}

fn root_of(api_version: &str) -> String {
    if api_version == "v1" { "/api/v1".into() } else { format!("/apis/{api_version}") }
}

fn collection(resource: &Resource, namespace: &str) -> String {
    let namespace = if resource.namespaced { format!("/namespaces/{namespace}") } else { String::new() };
    format!("{}{namespace}/{}", root_of(&resource.api_version()), resource.plural)
}

/// What the server would store, or its refusal. Server-side apply refuses unknown fields, so it is used if it can be.
fn dry_run(api: &Api, served: &Served, namespace: &str, object: &Value) -> Result<Value, String> {
    let collection = collection(served.resource(object.text("/apiVersion"), object.text("/kind")).unwrap(), namespace);
    let (status, answer) = if served.version.at_least(16) {
        let path = format!("{collection}/{}?dryRun=All&fieldManager=test&force=true", object.text("/metadata/name"));
        api.send("PATCH", &path, Some(("application/apply-patch+yaml", object)))
    } else {
        api.send("POST", &format!("{collection}?dryRun=All"), Some(("application/json", object)))
    };
    if status < 300 { Ok(answer) } else { Err(answer.text("/message").to_owned()) }
}

fn title(object: &Value) -> String {
    format!("{} {} {}", object.text("/apiVersion"), object.text("/kind"), object.text("/metadata/name"))
}

#[track_caller]
fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}
