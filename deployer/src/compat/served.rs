//! A server's facts as a value, so that every command works the same with a cluster and without one.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use crate::object::split_api_version;

/// A Kubernetes version, such as `v1.33.4-gke.1000`.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct KubeVersion {
    /// Major, minor and patch alone. GKE's suffix would make it a pre-release, which fails `>=1.25.0`.
    pub release: semver::Version,
    /// The whole text, with its `v`.
    pub full: String,
}

impl KubeVersion {
    /// The version that is assumed where there is no server and the caller names none.
    pub fn newest_tested() -> Self {
        Self { release: semver::Version::new(1, 34, 0), full: "v1.34.0".to_owned() }
    }

    /// Whether it is `1.minor` or later.
    pub fn at_least(&self, minor: u64) -> bool {
        (self.release.major, self.release.minor) >= (1, minor)
    }
}

impl FromStr for KubeVersion {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let bare = text.strip_prefix('v').unwrap_or(text);
        let (numbers, suffix) = bare.split_at(bare.find(['-', '+']).unwrap_or(bare.len()));
        let numbers: Result<Vec<u64>, _> = numbers.split('.').map(str::parse).collect();
        let release = match numbers.as_deref() {
            Ok(&[major, minor]) => semver::Version::new(major, minor, 0),
            Ok(&[major, minor, patch]) => semver::Version::new(major, minor, patch),
            _ => return Err(format!("`{text}` is not a Kubernetes version such as 1.34 or v1.33.4-gke.1000")),
        };
        Ok(Self { full: format!("v{release}{suffix}"), release })
    }
}

impl fmt::Display for KubeVersion {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.full)
    }
}

/// One kind in one API version.
#[derive(Clone, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Resource {
    /// The API group; empty for the core group.
    pub group: String,
    /// The version within the group.
    pub version: String,
    /// The kind.
    pub kind: String,
    /// Its name in URLs and RBAC rules.
    pub plural: String,
    /// Whether its objects live in a namespace.
    pub namespaced: bool,
}

impl Resource {
    /// As an object's `apiVersion` spells it.
    pub fn api_version(&self) -> String {
        if self.group.is_empty() { self.version.clone() } else { format!("{}/{}", self.group, self.version) }
    }
}

/// What a server is and serves.
#[derive(Clone, Debug)]
pub struct Served {
    /// Its version.
    pub version: KubeVersion,
    /// Its resources. Within a group, those of the preferred version come first.
    pub resources: Vec<Resource>,
    /// API versions that are registered but do not answer, each with the reason.
    pub unavailable: BTreeMap<String, String>,
}

impl Served {
    /// The resource for exactly this API version and kind.
    pub fn resource(&self, api_version: &str, kind: &str) -> Option<&Resource> {
        let (group, version) = split_api_version(api_version);
        self.resources.iter().find(|served| served.kind == kind && served.group == group && served.version == version)
    }

    /// The resource for this kind in the best version that its group serves.
    pub fn preferred(&self, group: &str, kind: &str) -> Option<&Resource> {
        self.resources.iter().find(|served| served.kind == kind && served.group == group)
    }
}
