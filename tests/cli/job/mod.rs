//! The Job and the commands around it: `deploy`, `diff`, `status` and `uninstall`.

mod api_conventions;
mod bad_input;
mod chaos;
mod failures;
mod first_install;
mod hooks;
mod inspect;
mod leaks;
mod ownership;
mod real_apps;
mod removal;
mod rights;
mod stored_secrets;
mod takeover;
mod upgrades;
mod webhooks;

use serde_json::Value;

use crate::support::Run;

const JSON: [&str; 2] = ["--output", "json"];

/// The one problem of a JSON report that has these values. A text need only contain the one given.
#[track_caller]
fn problem(run: &Run, fields: &[(&str, &str)]) -> Value {
    let report = run.json();
    let matches = |problem: &&Value| {
        fields.iter().all(|(field, part)| problem[field].as_str().is_some_and(|text| text.contains(part)))
    };
    let found = report["problems"].as_array().unwrap().iter().find(matches);
    found.unwrap_or_else(|| panic!("expected a problem with {fields:?}, got {run}")).clone()
}

/// What a JSON report says was done with an object.
#[track_caller]
fn action(run: &Run, kind: &str, name: &str) -> String {
    let report = run.json();
    let found = report["objects"].as_array().unwrap().iter().find(|it| it["kind"] == kind && it["name"] == name);
    found.unwrap_or_else(|| panic!("expected {kind} {name}, got {run}"))["action"].as_str().unwrap().to_owned()
}

/// The sorted names in a list of a JSON report.
fn names(list: &Value) -> Vec<&str> {
    let mut names: Vec<_> = list.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect();
    names.sort_unstable();
    names
}

fn container(workload: &Value) -> &Value {
    &workload["spec"]["template"]["spec"]["containers"][0]
}
