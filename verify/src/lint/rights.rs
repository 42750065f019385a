//! The rights that the deployer's account will lack, judged from the schema as the console would grant them.

use std::collections::{BTreeSet, HashMap};

use deployer::object::{Fields, Key};
use deployer::package::{Role, Rules, Schema};
use deployer::plan::{Availability, Object, Plan, Target};
use deployer::problem::{Class, Problem};
use deployer::rights::{self, ALL_VERBS, Access, RBAC, Rule, rules_to_paste};

use super::Report;

/// What the account holds in its namespace, and everywhere.
pub struct Rights {
    home: Scope,
    cluster: Scope,
}

#[derive(Clone, Default)]
struct Scope {
    rules: Vec<Rule>,
    /// Predefined roles, whose rules only a cluster knows.
    predefined: Vec<String>,
    lacking: BTreeSet<Access>,
}

impl Scope {
    fn of<'a>(roles: impl Iterator<Item = &'a Role>) -> Self {
        let mut scope = Self::default();
        for role in roles {
            match &role.rules {
                Rules::Custom(rules) => scope.rules.extend(rules.iter().cloned()),
                Rules::Predefined(name) if name == "cluster-admin" => scope.rules.push(everything()),
                Rules::Predefined(name) => scope.predefined.push(name.clone()),
            }
        }
        scope
    }

    /// Whether the account surely may not. Of the predefined roles, `view` is known to write nothing.
    fn lacks(&self, access: &Access) -> bool {
        let reads = ["get", "list", "watch"].contains(&access.verb.as_str());
        // Every account may read the discovery paths, so a URL cannot be judged either.
        access.url.is_none()
            && !rights::covers(&self.rules, access)
            && self.predefined.iter().all(|name| name == "view" && !reads)
    }
}

fn everything() -> Rule {
    let all = || vec!["*".to_owned()];
    Rule { api_groups: all(), resources: all(), verbs: all(), non_resource_urls: all(), resource_names: Vec::new() }
}

impl Rights {
    pub fn of(schema: &Schema) -> Self {
        let roles = || schema.deployer_service_account.iter().flat_map(|account| &account.roles);
        let mut home = Scope::of(roles());
        if roles().all(|role| role.cluster) {
            home.rules.push(everything());
        }
        Self { home, cluster: Scope::of(roles().filter(|role| role.cluster)) }
    }

    pub fn check(&mut self, plan: &Plan, target: &Target, report: &mut Report) {
        let roles: HashMap<&Key, &Object> =
            plan.objects.iter().filter(|object| object.key.group == RBAC).map(|role| (&role.key, role)).collect();
        for object in &plan.objects {
            // A request for a Namespace is judged inside that namespace.
            let at_home = object.key.namespace == target.namespace || target.is_home(&object.key);
            let scope = if at_home { &mut self.home } else { &mut self.cluster };
            if let Some(name) =
                scope.predefined.first().filter(|_| !rights::covers(&scope.rules, &Access::new("*", "*", "*")))
            {
                report.skip(format!(
                    "the rights that the predefined role `{name}` may give: `deployer verify --sandbox` checks them"
                ));
            }
            if object.availability != Availability::Unknown {
                check_writing(object, at_home, scope, report);
            }
            if object.key.group == RBAC {
                check_granting(object, &roles, scope, report);
            }
        }
    }

    /// Sums up all that is lacking.
    pub fn conclude(self, report: &mut Report) {
        if !self.home.lacking.is_empty() || !self.cluster.lacking.is_empty() {
            let rules = rules_to_paste(self.home.lacking, self.cluster.lacking);
            let problem =
                Problem::new(Class::Forbidden, "the deployer will lack rights that this app needs").file("schema.yaml");
            report.error(problem.fix(format!("add these roles under x-google-marketplace:\n{rules}")));
        }
    }
}

fn check_writing(object: &Object, at_home: bool, scope: &mut Scope, report: &mut Report) {
    let (group, plural) = (&object.resource.group, &object.resource.plural);
    let lacks = |verb: &&str| {
        let access = Access::new(verb, group, plural);
        // A request to create has no name yet.
        scope.lacks(&if *verb == "create" { access } else { access.named(&object.key.name) })
    };
    let exists = object.key.is_application() || (at_home && object.key.is("", "Namespace"));
    let needed = if exists { ["get", "patch"] } else { ["get", "create"] };
    let lacking: Vec<&str> = needed.into_iter().filter(lacks).collect();
    let place = if at_home { "in its namespace" } else { "cluster-wide" };
    let problem = |verbs: &str| {
        Problem::new(Class::Forbidden, format!("the deployer's account may not {verbs} {plural} {place}"))
    };
    if !lacking.is_empty() {
        report.error(object.blame(problem(&lacking.join(" or "))));
        scope.lacking.extend(ALL_VERBS.map(|verb| Access::new(verb, group, plural)));
    } else if lacks(&"patch") {
        let fix = "add `patch` to that rule in deployerServiceAccount, or no upgrade can change them";
        report.advise(problem("patch").file("schema.yaml").fix(fix));
    }
}

/// Kubernetes lets an account grant only rights that it holds, unless it may `escalate` or `bind`.
fn check_granting(object: &Object, roles: &HashMap<&Key, &Object>, scope: &mut Scope, report: &mut Report) {
    let body = object.body.value();
    let (exemption, kind, name) = match body.get("roleRef") {
        Some(role) => ("bind", role.text("/kind"), role.text("/name")),
        None => ("escalate", object.key.kind.as_str(), object.key.name.as_str()),
    };
    let plural = if kind == "Role" { "roles" } else { "clusterroles" };
    let exemption =
        Access { name: (exemption == "bind").then(|| name.to_owned()), ..Access::new(exemption, RBAC, plural) };
    if !scope.lacks(&exemption) {
        return;
    }
    let role = roles.get(&rights::role_key(kind, &object.key.namespace, name));
    let lacking = match role.map(|role| rights::granted_by(&role.body.value())) {
        Some(Some(granted)) => granted.into_iter().filter(|access| scope.lacks(access)).collect(),
        // Only an account that holds everything can grant these.
        Some(None) => vec![exemption],
        None if name == "cluster-admin" => vec![exemption],
        None => {
            return report
                .skip(format!("whether the deployer may bind the {kind} `{name}`: only a cluster knows its rules"));
        }
    };
    if !lacking.is_empty() {
        report.error(
            object.blame(Problem::new(Class::Forbidden, "it grants rights that the deployer's account does not hold")),
        );
        scope.lacking.extend(lacking);
    }
}
