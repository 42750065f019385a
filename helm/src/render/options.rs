//! What a render is given besides the chart: the release, the cluster's facts and the user's values.

use std::str::FromStr;

use crate::Values;
use crate::version::{self, Version};

/// The inputs of [`Chart::render`](crate::Chart::render).
#[derive(Clone, Default)]
pub struct Options<'a> {
    /// `.Release`
    pub release: Release,
    /// `.Capabilities`
    pub capabilities: Capabilities,
    /// What is laid over the chart's defaults.
    pub values: Values,
    /// Answers `lookup`. Without one, nothing is ever found, as in `helm template`.
    pub lookup: Option<&'a dyn Lookup>,
}

/// Reads live objects for the `lookup` function. It is called on the thread that called `render`, and may block.
pub trait Lookup {
    /// The object, or with an empty `name` a list with `items`. An empty `namespace` means all of them, or none.
    /// Something that does not exist is `null` or `{}`. An error stops the render as [`Error::Lookup`](crate::Error).
    fn lookup(&self, api_version: &str, kind: &str, namespace: &str, name: &str) -> Result<serde_json::Value, String>;
}

/// One installation of a chart.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Release {
    /// `.Release.Name`
    pub name: String,
    /// `.Release.Namespace`
    pub namespace: String,
    /// `.Release.IsUpgrade`, and the opposite of `.Release.IsInstall`.
    pub is_upgrade: bool,
    /// `.Release.Revision`, from 1.
    pub revision: u32,
}

impl Release {
    /// A first install.
    pub fn new(name: impl Into<String>, namespace: impl Into<String>) -> Self {
        Self { name: name.into(), namespace: namespace.into(), is_upgrade: false, revision: 1 }
    }
}

impl Default for Release {
    fn default() -> Self {
        Self::new("release-name", "default")
    }
}

/// What templates are told about the cluster. The default is what `helm template` assumes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Capabilities {
    /// `.Capabilities.KubeVersion`
    pub kube_version: KubeVersion,
    /// What `.Capabilities.APIVersions.Has` finds: `apps/v1`, and from a real server also `apps/v1/Deployment`.
    pub api_versions: Vec<String>,
}

/// A cluster's version, as its `/version` gives it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct KubeVersion {
    /// Such as `v1.33.4-gke.1000`.
    pub version: String,
    /// Such as `1`.
    pub major: String,
    /// Such as `33` or `33+`.
    pub minor: String,
}

impl FromStr for KubeVersion {
    type Err = version::Error;

    /// Reads `--kube-version`. As in Helm, a suffix such as `-gke.1000` is dropped.
    fn from_str(text: &str) -> Result<Self, version::Error> {
        let numbers = text.trim().trim_start_matches('v').split(['-', '+']).next().unwrap_or_default();
        let Version { major, minor, .. } = numbers.parse()?;
        Ok(Self { version: format!("v{numbers}"), major: major.to_string(), minor: minor.to_string() })
    }
}

/// The groups that are compiled into Helm 3.19, in its order, each with its versions.
const BUILT_IN_APIS: &str = "\
admissionregistration.k8s.io v1 v1alpha1 v1beta1
internal.apiserver.k8s.io v1alpha1
apps v1 v1beta1 v1beta2
authentication.k8s.io v1 v1alpha1 v1beta1
authorization.k8s.io v1 v1beta1
autoscaling v1 v2 v2beta1 v2beta2
batch v1 v1beta1
certificates.k8s.io v1 v1beta1 v1alpha1
coordination.k8s.io v1alpha2 v1beta1 v1
discovery.k8s.io v1 v1beta1
events.k8s.io v1 v1beta1
extensions v1beta1
flowcontrol.apiserver.k8s.io v1 v1beta1 v1beta2 v1beta3
networking.k8s.io v1 v1beta1
node.k8s.io v1 v1alpha1 v1beta1
policy v1 v1beta1
rbac.authorization.k8s.io v1 v1beta1 v1alpha1
resource.k8s.io v1 v1beta2 v1beta1 v1alpha3
scheduling.k8s.io v1alpha1 v1beta1 v1
storage.k8s.io v1beta1 v1 v1alpha1
storagemigration.k8s.io v1alpha1
apiextensions.k8s.io v1beta1 v1";

impl Default for Capabilities {
    fn default() -> Self {
        let groups = BUILT_IN_APIS.lines().filter_map(|line| line.split_once(' '));
        let grouped = groups.flat_map(|(group, all)| all.split(' ').map(move |version| format!("{group}/{version}")));
        Self {
            kube_version: KubeVersion { version: "v1.34.0".into(), major: "1".into(), minor: "34".into() },
            api_versions: std::iter::once("v1".to_owned()).chain(grouped).collect(),
        }
    }
}
