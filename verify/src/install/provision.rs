//! The objects that the console makes before the Job runs, as pure functions of the schema.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use deployer::object::Fields;
use deployer::package::{Kind, Property, Role, Rules, Schema};
use deployer::params::Given;
use deployer::plan::keys::{COMPONENT_LABEL, DEPLOYER_COMPONENT};
use deployer::rights::{RBAC, Rule};
use serde_json::{Map, Value, json};

use super::{Options, names};

pub(super) const DEPLOYER_LABEL: &str = "marketplace.cloud.google.com/deployer";
pub(super) const PROPERTY_LABEL: &str = "marketplace.cloud.google.com/auto-provisioned-for-property";

/// Whether the schema replaces the deployer's `cluster-admin` in its namespace with roles of its own.
pub fn has_own_roles(schema: &Schema) -> bool {
    schema.deployer_service_account.iter().flat_map(|account| &account.roles).any(|role| !role.cluster)
}

/// The name of the account, storage class or Secret that is made for a property.
pub fn provisioned_name(property: &Property, name: &str, namespace: &str) -> String {
    match property.kind {
        Kind::StorageClass { .. } => names::dns(&format!("{namespace}-{name}-{}", property.name)),
        _ => names::dns(&format!("{name}-{}", property.name)),
    }
}

/// One install of a schema.
pub(super) struct Provision<'a> {
    pub schema: &'a Schema,
    pub name: &'a str,
    pub namespace: &'a str,
    pub options: &'a Options,
}

impl Provision<'_> {
    /// The deployer's account, with its roles and bindings.
    pub fn deployer_account(&self) -> Vec<Value> {
        let Self { name: app, namespace, .. } = self;
        let account = names::deployer_account(app);
        let mut roles: Vec<Role> =
            self.schema.deployer_service_account.iter().flat_map(|account| account.roles.clone()).collect();
        roles.extend(
            self.options
                .additional_deployer_role
                .clone()
                .map(|role| Role { cluster: true, rules: Rules::Predefined(role) }),
        );
        if self.options.throwaway && has_own_roles(self.schema) {
            // A test gives what is cluster-scoped to its namespace, and so must learn that namespace's uid.
            let one = |name: &str| vec![name.to_owned()];
            let rule = Rule { api_groups: one(""), resources: one("namespaces"), verbs: one("get"), ..Rule::default() };
            roles.push(Role { cluster: false, rules: Rules::Custom(vec![rule]) });
        }
        let mut rbac = self.roles(&account, &roles, |role, index| match (&role.rules, role.cluster) {
            (Rules::Custom(_), false) => [format!("{app}-deployer-r{index}"), format!("{app}-deployer-rb{index}")],
            (Rules::Custom(_), true) => ["cr", "crb"].map(|part| format!("{namespace}:{app}:deployer-{part}{index}")),
            (Rules::Predefined(role), false) => [role.clone(), format!("{app}:{role}-deployer-rb")],
            (Rules::Predefined(role), true) => [role.clone(), format!("{namespace}:{app}:{role}:deployer-crb")],
        });
        if !has_own_roles(self.schema) {
            rbac.push(self.binding(&format!("{app}-deployer-rb"), false, ("ClusterRole", "cluster-admin"), &account));
        }
        let rbac = rbac.into_iter().map(|object| for_deployer(object, "deployer-rbac.marketplace.cloud.google.com"));
        [for_deployer(self.account(&account), DEPLOYER_COMPONENT)].into_iter().chain(rbac).collect()
    }

    /// The accounts and storage classes of these properties.
    pub fn for_properties(&self, properties: &[Property]) -> Vec<Value> {
        let each = |property: &Property| {
            let name = provisioned_name(property, self.name, self.namespace);
            let objects = match &property.kind {
                Kind::ServiceAccount(account) => self.property_account(&name, &property.name, &account.roles),
                Kind::StorageClass { ssd } => vec![self.storage_class(&name, *ssd)],
                _ => Vec::new(),
            };
            objects.into_iter().map(|object| for_property(object, &property.name)).collect::<Vec<_>>()
        };
        properties.iter().flat_map(each).collect()
    }

    /// The reporting Secret of a property, with the type and the data of `manifest`.
    pub fn reporting_secret(&self, property: &str, manifest: Value) -> Value {
        let mut secret = self.object("v1", "Secret", &names::dns(&format!("{}-{property}", self.name)), false);
        for field in ["type", "data", "stringData"].into_iter().filter(|field| !manifest[field].is_null()) {
            secret.set(&[field], manifest[field].clone());
        }
        for_property(secret, property)
    }

    /// The parameters. For a v1 schema too they are in a Secret, where the console would use a ConfigMap.
    pub fn config(&self, given: &Given) -> Value {
        let files = given.to_config(self.schema).into_iter();
        let mut secret = self.object("v1", "Secret", &names::config(self.name), false);
        secret.set(
            &["data"],
            files.map(|(file, text)| (file, BASE64_STANDARD.encode(text).into())).collect::<Map<_, _>>(),
        );
        for_deployer(secret, DEPLOYER_COMPONENT)
    }

    fn property_account(&self, account: &str, property: &str, roles: &[Role]) -> Vec<Value> {
        let rbac = self.roles(account, roles, |role, index| {
            let scope = if role.cluster { format!("{}:", self.namespace) } else { String::new() };
            let stem = format!("{scope}{}:{property}", self.name);
            match &role.rules {
                Rules::Custom(_) => [format!("{stem}-r{index}"), format!("{stem}-rb{index}")],
                Rules::Predefined(name) => {
                    [name.clone(), format!("{stem}:{name}-{}", if role.cluster { "crb" } else { "rb" })]
                }
            }
        });
        [self.account(account)].into_iter().chain(rbac).collect()
    }

    /// `name` gives a role's name and its binding's, from its position among the custom roles of its scope.
    fn roles(&self, account: &str, roles: &[Role], name: impl Fn(&Role, usize) -> [String; 2]) -> Vec<Value> {
        let mut objects = Vec::new();
        for (position, role) in roles.iter().enumerate() {
            let alike = |other: &&Role| other.cluster == role.cluster && matches!(other.rules, Rules::Custom(_));
            let [role_name, binding] = name(role, roles.iter().take(position).filter(alike).count());
            match &role.rules {
                Rules::Custom(rules) => {
                    let kind = if role.cluster { "ClusterRole" } else { "Role" };
                    let mut object = self.object(&format!("{RBAC}/v1"), kind, &role_name, role.cluster);
                    object.set(&["rules"], json!(rules));
                    objects.extend([object, self.binding(&binding, role.cluster, (kind, &role_name), account)]);
                }
                Rules::Predefined(_) => {
                    objects.push(self.binding(
                        &names::limited(&binding, 64),
                        role.cluster,
                        ("ClusterRole", &role_name),
                        account,
                    ));
                }
            }
        }
        objects
    }

    fn binding(&self, name: &str, cluster: bool, (kind, role): (&str, &str), account: &str) -> Value {
        let mut binding = self.object(
            &format!("{RBAC}/v1"),
            if cluster { "ClusterRoleBinding" } else { "RoleBinding" },
            name,
            cluster,
        );
        binding.set(&["roleRef"], json!({"apiGroup": RBAC, "kind": kind, "name": role}));
        binding.set(&["subjects"], json!([{"kind": "ServiceAccount", "name": account, "namespace": self.namespace}]));
        binding
    }

    fn account(&self, name: &str) -> Value {
        let mut account = self.object("v1", "ServiceAccount", name, false);
        if let Some(secret) = &self.options.image_pull_secret {
            account.set(&["imagePullSecrets"], json!([{"name": secret}]));
        }
        account
    }

    fn storage_class(&self, name: &str, ssd: bool) -> Value {
        let provisioner = self.options.storage_class_provisioner.as_deref().unwrap_or("kubernetes.io/gce-pd");
        let mut class = self.object("storage.k8s.io/v1", "StorageClass", name, true);
        class.set(&["provisioner"], provisioner);
        match provisioner {
            "kubernetes.io/gce-pd" | "pd.csi.storage.gke.io" => {
                class.set(&["parameters", "type"], if ssd { "pd-ssd" } else { "pd-standard" })
            }
            // A local provisioner must know the pod's node first, and no other is harmed by waiting for it.
            _ => class.set(&["volumeBindingMode"], "WaitForFirstConsumer"),
        }
        class
    }

    fn object(&self, api_version: &str, kind: &str, name: &str, cluster: bool) -> Value {
        let mut object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}});
        if !cluster {
            object.set(&["metadata", "namespace"], self.namespace);
        }
        object
    }
}

fn for_deployer(mut object: Value, component: &str) -> Value {
    object.set(&["metadata", "labels"], json!({COMPONENT_LABEL: component, DEPLOYER_LABEL: "Dependent"}));
    object
}

fn for_property(mut object: Value, property: &str) -> Value {
    let labels = json!({
        COMPONENT_LABEL: "auto-provisioned.marketplace.cloud.google.com",
        PROPERTY_LABEL: names::limited(property, 63),
    });
    object.set(&["metadata", "labels"], labels);
    object
}
