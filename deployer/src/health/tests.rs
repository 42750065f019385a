use serde_json::Value;

use super::{Health, assess, completion, has_health};
use crate::object::Fields;

/// By API version and kind: parts of objects, each with what it `is` and, where that differs, what it is `as_tester`.
const CASES: &str = include_str!("cases.yaml");

fn words(health: Health) -> String {
    match health {
        Health::Ready => "Ready".into(),
        Health::Waiting(reason) => format!("Waiting: {reason}"),
        Health::Troubled(reason) => format!("Troubled: {reason}"),
        Health::Failed(reason) => format!("Failed: {reason}"),
    }
}

#[test]
fn each_status_gives_its_health_and_reason() {
    let cases = helm::yaml::to_json(CASES).unwrap();
    for (name, cases) in cases.as_object().unwrap() {
        let (api_version, kind) = name.split_once(' ').unwrap();
        for case in cases.list("") {
            let mut object = case.clone();
            let is = object.remove(&["is"]).unwrap();
            let as_tester = object.remove(&["as_tester"]).unwrap_or(is.clone());
            object.set(&["apiVersion"], api_version);
            object.set(&["kind"], kind);
            assert_eq!(Value::from(words(assess(&object))), is, "{object}");
            assert_eq!(Value::from(words(completion(&object))), as_tester, "{object}");
        }
    }
}

#[test]
fn only_kinds_that_can_be_unready_have_health() {
    for (group, kind) in [("", "Pod"), ("extensions", "Deployment"), ("example.com", "ConfigMap")] {
        assert!(has_health(group, kind), "{kind}");
    }
    for (group, kind) in [("", "ConfigMap"), ("batch", "CronJob"), ("app.k8s.io", "Application")] {
        assert!(!has_health(group, kind), "{kind}");
    }
}
