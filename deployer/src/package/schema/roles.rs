//! The rights that a schema asks for, for the deployer or for one of the app's own accounts.

use crate::package::Field;
use crate::problem::{Problem, Problems};
use crate::rights::Rule;

/// An account that the install creates.
#[derive(Clone, Debug, Default)]
pub struct ServiceAccount {
    /// Why it needs its rights, as the customer is told.
    pub description: Option<String>,
    /// Its rights.
    pub roles: Vec<Role>,
}

/// Rights in the app's namespace, or in the whole cluster.
#[derive(Clone, Debug)]
pub struct Role {
    /// Whether they hold in the whole cluster.
    pub cluster: bool,
    /// What they allow.
    pub rules: Rules,
}

/// What a role allows.
#[derive(Clone, Debug)]
pub enum Rules {
    /// What the ClusterRole of this name does.
    Predefined(String),
    /// What these rules do.
    Custom(Vec<Rule>),
}

impl ServiceAccount {
    pub(super) fn read(field: &Field, problems: &mut Problems) -> Self {
        problems.keep(field.get("roles").must_be_list());
        let roles = field.get("roles").items().iter().filter_map(|role| problems.keep(Role::read(role))).collect();
        Self { description: field.get("description").string(), roles }
    }
}

impl Role {
    fn read(field: &Field) -> Result<Self, Problem> {
        let cluster = field.get("type").one_of(&[("Role", false), ("ClusterRole", true)])?;
        let rules = if field.get("rulesType").one_of(&[("PREDEFINED", true), ("CUSTOM", false)])? {
            Rules::Predefined(field.get("rulesFromRoleName").required_text()?.to_owned())
        } else {
            field.get("rules").must_be_list()?;
            Rules::Custom(field.get("rules").items().iter().map(rule).collect::<Result<_, _>>()?)
        };
        Ok(Self { cluster, rules })
    }
}

fn rule(field: &Field) -> Result<Rule, Problem> {
    let list = |key| {
        let list = field.get(key);
        list.must_be_list().map(|()| list.strings())
    };
    Ok(Rule {
        api_groups: list("apiGroups")?,
        non_resource_urls: list("nonResourceURLs")?,
        resource_names: list("resourceNames")?,
        resources: list("resources")?,
        verbs: list("verbs")?,
    })
}
