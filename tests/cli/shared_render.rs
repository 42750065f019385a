//! `deployer render` against what Google's deployer made of real Marketplace apps.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{deployer, shared};

const APPLICATION_UID: &str = "11111111-2222-3333-4444-555555555555";
const NAMESPACE_UID: &str = "99999999-8888-7777-6666-555555555555";

fn apps() -> Vec<PathBuf> {
    let mut apps: Vec<_> = fs::read_dir(shared("apps")).unwrap().map(|entry| entry.unwrap().path()).collect();
    apps.retain(|app| app.is_dir());
    assert!(apps.iter().any(|app| app.join("expected").is_dir()));
    apps
}

fn parse(text: &str) -> Vec<Value> {
    let documents = helm::yaml::documents(text).map(|document| document.unwrap().to_json().unwrap());
    documents.filter(|object| !object.is_null()).collect()
}

/// The objects in one order, without the phase and with a mark in place of each random field.
fn comparable(mut objects: Vec<Value>, volatile: &Value) -> Vec<Value> {
    for object in &mut objects {
        if object["kind"] == "Application" {
            object["spec"].as_object_mut().unwrap().shift_remove("assemblyPhase");
        }
        for field in volatile.as_array().unwrap() {
            if field["kind"] == object["kind"] && field["name"] == object["metadata"]["name"] {
                let path = field["path"].as_array().unwrap().iter();
                *path.fold(&mut *object, |place, key| &mut place[key.as_str().unwrap()]) = "random".into();
            }
        }
        object.sort_all_objects();
    }
    objects.sort_by_cached_key(|object| format!("{} {} {object}", object["kind"], object["metadata"]["name"]));
    objects
}

/// How the app's render differs from what is expected, if it does.
fn difference(app: &Path, flags: &[&str], expected: &[&str]) -> Option<String> {
    let data = app.join("data");
    let run = deployer(&[&["render", data.to_str().unwrap(), "--app-uid", APPLICATION_UID], flags].concat());
    if run.code != 0 {
        return Some(format!("{}: {}", app.display(), run.stderr));
    }
    let read = |file: &&str| fs::read_to_string(app.join("expected").join(file)).ok();
    let volatile = serde_json::from_str(&read(&"volatile.json")?).unwrap();
    let theirs = comparable(expected.iter().filter_map(read).flat_map(|text| parse(&text)).collect(), &volatile);
    let ours = comparable(parse(&run.stdout), &volatile);
    let first = ours.iter().zip(&theirs).find(|(ours, theirs)| ours != theirs);
    let first = first.map_or(String::new(), |(ours, theirs)| format!("\nours:   {ours}\ntheirs: {theirs}"));
    (ours != theirs).then(|| format!("{}: {} objects for {}{first}", app.display(), ours.len(), theirs.len()))
}

fn assert_all_match(flags: &[&str], expected: &[&str]) {
    let differences: Vec<_> = apps().iter().filter_map(|app| difference(app, flags, expected)).collect();
    assert!(differences.is_empty(), "{} apps differ:\n{}", differences.len(), differences.join("\n"));
}

#[test]
#[ignore = "needs the real apps in ../shared"]
fn every_real_app_renders_as_under_googles_deployer() {
    assert_all_match(&[], &["resources.yaml"]);
}

#[test]
#[ignore = "needs the real apps in ../shared"]
fn every_real_app_renders_as_under_googles_deployer_in_test_mode() {
    assert_all_match(&["--test", "--namespace-uid", NAMESPACE_UID], &["test-resources.yaml", "tester.yaml"]);
}
