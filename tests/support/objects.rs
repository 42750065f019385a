//! Templates of small objects. Each is a whole YAML document, so they can be joined.

pub fn config_map(name: &str) -> String {
    format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata: {{mode: quiet}}\n")
}

pub fn claim(name: &str) -> String {
    format!(
        "---\napiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {{name: {name}}}
spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}}}\n"
    )
}

/// `spec` and `container` are more fields, each with a comma before it.
pub fn deployment(spec: &str, container: &str) -> String {
    format!(
        "---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: web}}
spec: {{selector: {{matchLabels: {{app: web}}}}, template: {{metadata: {{labels: {{app: web}}}},
  spec: {{containers: [{{name: web, image: 'web:1'{container}}}]}}}}{spec}}}\n"
    )
}

pub fn job(name: &str) -> String {
    format!(
        "---\napiVersion: batch/v1\nkind: Job\nmetadata: {{name: {name}}}
spec: {{template: {{spec: {{restartPolicy: Never, containers: [{{name: work, image: 'work:1'}}]}}}}}}\n"
    )
}

pub fn cluster_role(name: &str) -> String {
    format!("---\napiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {{name: {name}}}\n")
}

/// The CRD of `Limit`. `properties` are those of its `spec`.
pub fn crd(properties: &str) -> String {
    format!(
        "---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {{name: limits.GROUP}}
spec: {{group: GROUP, scope: Namespaced, names: {{kind: Limit, plural: limits}}, versions: [{{name: v1, served: true,
  storage: true, schema: {{openAPIV3Schema: {{type: object, properties: {{spec: {{type: object,
  properties: {{{properties}}}}}}}}}}}}}]}}\n"
    )
}

pub fn limit(spec: &str) -> String {
    format!("---\napiVersion: GROUP/v1\nkind: Limit\nmetadata: {{name: $name}}\nspec: {{{spec}}}\n")
}

/// A Secret with both passwords of [`super::Site::app_with_secrets`].
pub fn passwords() -> String {
    "---\napiVersion: v1\nkind: Secret\nmetadata: {name: $name}
stringData:\n  admin: $adminPassword\ndata:\n  database: $databasePassword\n"
        .to_owned()
}

/// One of the above with more fields in its metadata.
pub fn with_metadata(object: &str, fields: &str) -> String {
    object.replacen("metadata: {", &format!("metadata: {{{fields}, "), 1)
}

/// One of the above as a Helm hook.
pub fn hook(object: &str, events: &str, weight: i32, delete_policy: &str) -> String {
    let annotations = format!(
        "helm.sh/hook: '{events}', helm.sh/hook-weight: '{weight}', helm.sh/hook-delete-policy: '{delete_policy}'"
    );
    with_metadata(object, &format!("annotations: {{{annotations}}}"))
}
