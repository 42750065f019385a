//! RBAC rules as data: what they allow, whether they cover a need, and how to write needs down tidily.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

use crate::object::{Fields, Key};

/// The API group of roles and bindings.
pub const RBAC: &str = "rbac.authorization.k8s.io";

/// What a rule to paste grants, so that upgrades, waiting and pruning work too.
pub const ALL_VERBS: [&str; 7] = ["get", "list", "watch", "create", "update", "patch", "delete"];

/// A rule of a Role, a ClusterRole or a schema's service account.
#[derive(Clone, Debug, Default, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Rule {
    /// The API groups; an empty one is the core group.
    #[serde(deserialize_with = "names", skip_serializing_if = "Vec::is_empty")]
    pub api_groups: Vec<String>,
    /// Plural names, or subresources such as `pods/log`.
    #[serde(deserialize_with = "names", skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<String>,
    /// The only objects that the rule is for; none means all.
    #[serde(deserialize_with = "names", skip_serializing_if = "Vec::is_empty")]
    pub resource_names: Vec<String>,
    /// Paths such as `/metrics`.
    #[serde(rename = "nonResourceURLs", deserialize_with = "names", skip_serializing_if = "Vec::is_empty")]
    pub non_resource_urls: Vec<String>,
    /// What may be done.
    #[serde(deserialize_with = "names")]
    pub verbs: Vec<String>,
}

/// As the server reads them: a null list is empty, and a null entry is the empty name.
fn names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let names = Option::<Vec<Option<String>>>::deserialize(deserializer)?;
    Ok(names.into_iter().flatten().map(Option::unwrap_or_default).collect())
}

/// One verb on one resource or URL. A `*` in it asks for all, which only a `*` in a rule grants.
#[derive(Clone, Debug, Default, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Access {
    /// What is done.
    pub verb: String,
    /// The API group; empty for the core group.
    pub group: String,
    /// The plural name, or a subresource such as `pods/log`.
    pub resource: String,
    /// The one object that it is done to, or none for all.
    pub name: Option<String>,
    /// A non-resource URL. With one, the group, resource and name are empty.
    pub url: Option<String>,
}

impl Access {
    /// A verb on every object of a resource.
    pub fn new(verb: &str, group: &str, resource: &str) -> Self {
        Self { verb: verb.into(), group: group.into(), resource: resource.into(), name: None, url: None }
    }

    /// The same, on one object only.
    pub fn named(self, name: &str) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// A verb on a non-resource URL.
    pub fn url(verb: &str, url: &str) -> Self {
        Self { verb: verb.into(), url: Some(url.into()), ..Self::default() }
    }
}

impl fmt::Display for Access {
    /// As `kubectl auth can-i` takes it, such as `create deployments.apps`.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.verb, self.url.as_ref().unwrap_or(&self.resource))?;
        if !self.group.is_empty() {
            write!(out, ".{}", self.group)?;
        }
        self.name.iter().try_for_each(|name| write!(out, " named {name}"))
    }
}

impl Rule {
    /// Each thing that the rule allows. To grant the rule, an account must hold them all.
    pub fn accesses(&self) -> Vec<Access> {
        let mut accesses = Vec::new();
        for verb in &self.verbs {
            for group in &self.api_groups {
                for resource in &self.resources {
                    let on_all = Access::new(verb, group, resource);
                    accesses.extend(self.resource_names.iter().map(|name| on_all.clone().named(name)));
                    accesses.extend(self.resource_names.is_empty().then_some(on_all));
                }
            }
            accesses.extend(self.non_resource_urls.iter().map(|url| Access::url(verb, url)));
        }
        accesses
    }

    fn covers(&self, access: &Access) -> bool {
        let has = |names: &[String], wanted: &str| names.iter().any(|name| name == "*" || name == wanted);
        let has_target = match &access.url {
            Some(url) => self
                .non_resource_urls
                .iter()
                .any(|held| held == url || (held.ends_with('*') && url.starts_with(held.trim_end_matches('*')))),
            None => {
                let subresource = access.resource.split_once('/').map(|(_, subresource)| subresource);
                let has_it_everywhere = |held: &String| subresource.is_some() && held.strip_prefix("*/") == subresource;
                has(&self.api_groups, &access.group)
                    && (has(&self.resources, &access.resource) || self.resources.iter().any(has_it_everywhere))
            }
        };
        // Names have no wildcard.
        let has_name =
            self.resource_names.is_empty() || access.name.iter().any(|name| self.resource_names.contains(name));
        has(&self.verbs, &access.verb) && has_target && has_name
    }
}

/// Whether one of the rules allows the access, as the server's check against escalation decides it.
pub fn covers(rules: &[Rule], access: &Access) -> bool {
    rules.iter().any(|rule| rule.covers(access))
}

/// Few rules that allow these accesses and nothing more, in a stable order.
pub fn compact(accesses: impl IntoIterator<Item = Access>) -> Vec<Rule> {
    let accesses: BTreeSet<Access> = accesses.into_iter().collect();
    let has_wildcard = |access: &&Access| {
        [&access.verb, &access.group, &access.resource].into_iter().chain(&access.url).any(|part| part.contains('*'))
    };
    let wide: Vec<(&Access, Rule)> = accesses.iter().filter(has_wildcard).map(|it| (it, rule_for(it))).collect();
    let is_implied = |access: &Access| {
        (access.name.is_some() && accesses.contains(&Access { name: None, ..access.clone() }))
            || wide.iter().any(|(other, rule)| {
                // Two URL patterns can cover each other; the first of them stays.
                *other != access && rule.covers(access) && (*other < access || !rule_for(access).covers(other))
            })
    };
    let mut rules: Vec<Rule> = accesses.iter().filter(|access| !is_implied(access)).map(rule_for).collect();
    // Rules that differ in one list alone are one rule with both lists.
    let lists: [fn(&mut Rule) -> &mut Vec<String>; 4] = [
        |rule| &mut rule.verbs,
        |rule| &mut rule.resource_names,
        |rule| &mut rule.resources,
        |rule| &mut rule.non_resource_urls,
    ];
    for list in lists {
        let mut merged: BTreeMap<(Rule, bool), BTreeSet<String>> = BTreeMap::new();
        for mut rule in rules {
            let names = std::mem::take(list(&mut rule));
            // No resource names means all of them, so an empty list merges with no other.
            merged.entry((rule, names.is_empty())).or_default().extend(names);
        }
        let restore = |((mut rule, _), names): ((Rule, bool), BTreeSet<String>)| {
            list(&mut rule).extend(names);
            rule
        };
        rules = merged.into_iter().map(restore).collect();
    }
    rules.sort_by(|a, b| (&a.non_resource_urls, a).cmp(&(&b.non_resource_urls, b)));
    rules
}

fn rule_for(access: &Access) -> Rule {
    let verbs = vec![access.verb.clone()];
    match &access.url {
        Some(url) => Rule { verbs, non_resource_urls: vec![url.clone()], ..Rule::default() },
        None => Rule {
            verbs,
            api_groups: vec![access.group.clone()],
            resources: vec![access.resource.clone()],
            resource_names: access.name.iter().cloned().collect(),
            non_resource_urls: Vec::new(),
        },
    }
}

/// The `deployerServiceAccount` block that grants these rights.
pub fn rules_to_paste(
    in_namespace: impl IntoIterator<Item = Access>,
    cluster_wide: impl IntoIterator<Item = Access>,
) -> String {
    let roles = [("Role", compact(in_namespace)), ("ClusterRole", compact(cluster_wide))];
    let roles = roles.iter().filter(|(_, rules)| !rules.is_empty());
    let roles: Vec<Value> =
        roles.map(|(kind, rules)| json!({"type": kind, "rulesType": "CUSTOM", "rules": rules})).collect();
    helm::yaml::to_string(
        &json!({"deployerServiceAccount": {"description": "Installs the app's resources.", "roles": roles}}),
    )
}

/// The Role or ClusterRole that an object in `namespace` means by this name.
pub fn role_key(kind: &str, namespace: &str, name: &str) -> Key {
    let namespace = if kind == "Role" { namespace } else { "" };
    Key { group: RBAC.to_owned(), kind: kind.to_owned(), namespace: namespace.to_owned(), name: name.to_owned() }
}

/// What a role grants, unless it aggregates others.
pub fn granted_by(role: &Value) -> Option<Vec<Access>> {
    let rules = role.list("/rules").iter().filter_map(|rule| Rule::deserialize(rule).ok());
    role["aggregationRule"].is_null().then(|| rules.flat_map(|rule| rule.accesses()).collect())
}
