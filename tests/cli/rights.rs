//! RBAC rules as data, with the server's check against escalation as the judge.

use deployer::rights::{Access, Rule, compact, covers};
use fastrand::Rng;
use serde_json::json;

use crate::support::Cluster;

fn random_rule(rng: &mut Rng) -> Rule {
    let is_for_urls = rng.u8(..4) == 0;
    let mut some = |least: usize, names: &[&str]| -> Vec<String> {
        (0..rng.usize(least..3)).map(|_| rng.choice(names).unwrap().to_string()).collect()
    };
    let verbs = some(1, &["get", "patch", "*"]);
    if is_for_urls {
        return Rule {
            verbs,
            non_resource_urls: some(1, &["/a", "/a/*", "/a/b", "/a*", "/a**", "*"]),
            ..Rule::default()
        };
    }
    Rule {
        verbs,
        api_groups: some(1, &["one.example.com", "two.example.com", "*"]),
        resources: some(1, &["things", "things/log", "*/log", "things/*", "*"]),
        resource_names: some(0, &["a", "*"]),
        ..Rule::default()
    }
}

#[test]
fn rules_cover_just_what_the_server_lets_their_holder_grant() {
    let (cluster, mut rng, mut granted) = (Cluster::newest(), Rng::with_seed(7), 0);
    let may_create =
        json!({"apiGroups": ["rbac.authorization.k8s.io"], "resources": ["clusterroles"], "verbs": ["create"]});
    let namespace = cluster.namespace();
    for holder in 0..8 {
        let held: Vec<Rule> = (0..5).map(|_| random_rule(&mut rng)).collect();
        let rules: Vec<_> = held.iter().map(|rule| json!(rule)).chain([may_create.clone()]).collect();
        let account = cluster.deployer_account(&namespace, &format!("holder-{holder}"), &rules);
        for _ in 0..30 {
            let wanted = random_rule(&mut rng);
            let role = json!({"metadata": {"name": "wanted"}, "rules": [wanted]});
            let path = "/apis/rbac.authorization.k8s.io/v1/clusterroles?dryRun=All";
            let (status, answer) = account.send("POST", path, Some(("application/json", &role)));
            let is_covered = wanted.accesses().iter().all(|access| covers(&held, access));
            assert_eq!(status, if is_covered { 201 } else { 403 }, "{held:?} {wanted:?} {answer}");
            granted += u32::from(is_covered);
        }
    }
    assert!((20..220).contains(&granted), "{granted} of 240 were granted");
}

#[test]
fn compact_rules_allow_what_was_asked_for_and_no_more() {
    let mut rng = Rng::with_seed(8);
    for _ in 0..500 {
        let asked: Vec<Access> = (0..rng.u8(..5)).flat_map(|_| random_rule(&mut rng).accesses()).collect();
        let rules = compact(asked.clone());
        assert!(asked.iter().all(|access| covers(&rules, access)), "{asked:?} {rules:?}");
        assert!(rules.iter().flat_map(Rule::accesses).all(|access| asked.contains(&access)), "{asked:?} {rules:?}");
    }
}

#[test]
fn compact_rules_are_few_and_read_as_rbac() {
    let on = |resource| ["get", "create"].map(|verb| Access::new(verb, "rbac.authorization.k8s.io", resource));
    let others =
        [Access::url("get", "/metrics"), Access::new("*", "", "nodes"), Access::new("get", "", "nodes").named("a")];
    let expected = json!([
        {"apiGroups": [""], "resources": ["nodes"], "verbs": ["*"]},
        {"apiGroups": ["rbac.authorization.k8s.io"], "resources": ["clusterroles", "roles"], "verbs": ["create", "get"]},
        {"nonResourceURLs": ["/metrics"], "verbs": ["get"]},
    ]);
    assert_eq!(json!(compact(on("roles").into_iter().chain(on("clusterroles")).chain(others))), expected);
}

#[test]
fn a_null_list_in_a_rule_is_an_empty_one() {
    let rule: Rule = serde_json::from_value(
        json!({"apiGroups": [null], "resources": ["pods"], "resourceNames": null, "verbs": ["get"]}),
    )
    .unwrap();
    assert_eq!(rule.accesses(), [Access::new("get", "", "pods")]);
}
