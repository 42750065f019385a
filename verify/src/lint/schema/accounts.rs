//! Google's rules for the accounts that a schema asks for.

use deployer::package::Field;

use super::known_keys;
use crate::lint::Report;

const WRITES: [&str; 6] = ["*", "create", "update", "patch", "delete", "deletecollection"];

pub fn check(account: &Field, report: &mut Report) {
    known_keys(account, "description roles", report);
    if account.get("description").required_text().is_err() {
        let problem = account.get("description").problem("is required for a service account");
        report.error(problem.fix("tell the customer what the account is for, and why it needs its rights"));
    }
    for role in account.get("roles").items() {
        let (rules, predefined) = (role.get("rules"), role.get("rulesFromRoleName"));
        match role.get("rulesType").text() {
            Some("PREDEFINED") if !rules.items().is_empty() => {
                report.error(rules.problem("belongs to a CUSTOM role only"))
            }
            Some("CUSTOM") if predefined.exists() => {
                report.error(predefined.problem("belongs to a PREDEFINED role only"))
            }
            Some("CUSTOM") if rules.items().is_empty() => {
                report.error(rules.problem("a CUSTOM role needs at least one rule"))
            }
            _ => {}
        }
        rules.items().iter().for_each(|rule| check_rule(rule, report));
    }
}

fn check_rule(rule: &Field, report: &mut Report) {
    known_keys(rule, "apiGroups resources resourceNames verbs nonResourceURLs", report);
    if !rule.get("nonResourceURLs").items().is_empty() {
        return report.error(rule.get("nonResourceURLs").problem("is not allowed in a schema's rules"));
    }
    if rule.get("apiGroups").items().is_empty() {
        report.error(rule.get("apiGroups").problem("is required").fix("write [\"\"] for the core group"));
    }
    for list in
        [rule.get("resources"), rule.get("verbs")].iter().filter(|list| list.strings().iter().all(String::is_empty))
    {
        report.error(list.problem("must name at least one"));
    }
}

/// The deployer may not ask to administer the cluster.
pub fn check_deployer(account: &Field, report: &mut Report) {
    if !account.exists() {
        return;
    }
    check(account, report);
    let fix = "use a CUSTOM role that names the API groups or the resources which the app makes";
    for role in account.get("roles").items().iter().filter(|role| role.get("type").text() == Some("ClusterRole")) {
        let predefined = role.get("rulesFromRoleName");
        if predefined.text().is_some_and(|name| name != "view") {
            report.error(
                predefined.problem("the only predefined ClusterRole that a deployer may have is `view`").fix(fix),
            );
        }
        for rule in role.get("rules").items() {
            let has = |key, wanted: &[&str]| rule.get(key).strings().iter().any(|name| wanted.contains(&name.as_str()));
            if has("apiGroups", &["*"]) && has("resources", &["*"]) && has("verbs", &WRITES) {
                report.error(rule.problem("a deployer may not write every resource in the cluster").fix(fix));
            }
        }
    }
}
