//! The conda-forge builds that the sandbox runs, pinned by checksum.

use deployer::problem::{Class, Problem};
use semver::Version;

/// One linux-64 package of the channel.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "download"), expect(dead_code, reason = "only a download reads the checksum"))]
pub struct Package {
    /// The file's name, less its extension.
    pub name: &'static str,
    pub extension: &'static str,
    pub sha256: &'static str,
    pub size: u64,
    /// The programs to keep: each one's path in the package, and the names that it is run by.
    pub programs: &'static [(&'static str, &'static [&'static str])],
}

pub const ETCD: &str = "etcd";
pub const API_SERVER: &str = "kube-apiserver";
pub const CONTROLLER_MANAGER: &str = "kube-controller-manager";

pub const ETCD_PACKAGE: Package = Package {
    name: "etcd-3.4.16-ha8f183a_0",
    extension: "tar.bz2",
    sha256: "0ecaf7feef2caa0eb0d9f7fb5054c40a54d269167020ec870f8697617361e8a4",
    size: 23_939_076,
    programs: &[("bin/etcd", &[ETCD])],
};

const SERVERS: &[(&str, &[&str])] =
    &[("bin/kube-apiserver", &[API_SERVER]), ("bin/kube-controller-manager", &[CONTROLLER_MANAGER])];

/// Oldest first.
static KUBERNETES: [(Version, Package); 5] = [
    (
        Version::new(1, 15, 4),
        Package {
            name: "kubernetes-1.15.4-ha4a5029_0",
            extension: "tar.bz2",
            sha256: "19b1c7a379269f7ac33ed6e5c2c9c91db80446a2690a80b176be5edcdd40208d",
            size: 38_071_388,
            programs: &[("bin/hyperkube", &[API_SERVER, CONTROLLER_MANAGER])],
        },
    ),
    (
        Version::new(1, 21, 2),
        Package {
            name: "kubernetes-server-1.21.2-h77c71de_0",
            extension: "tar.bz2",
            sha256: "2fa5773051e42b38df8ef9a20485ebbe5920e1ce3789e38568b7121766a13005",
            size: 73_965_196,
            programs: SERVERS,
        },
    ),
    (
        Version::new(1, 25, 3),
        Package {
            name: "kubernetes-server-1.25.3-h449c3f6_0",
            extension: "conda",
            sha256: "3b8410040ff355d871ce90bcbccc6fba8482d097411da99a73d7bfb7e13bf264",
            size: 67_457_666,
            programs: SERVERS,
        },
    ),
    (
        Version::new(1, 29, 4),
        Package {
            name: "kubernetes-server-1.29.4-hca7a7c1_0",
            extension: "conda",
            sha256: "5faca8d0481bde579f00d1fda0b4a97e0b33f36526a9ea1188a75a0fbfe381d3",
            size: 72_923_860,
            programs: SERVERS,
        },
    ),
    (
        Version::new(1, 34, 3),
        Package {
            name: "kubernetes-server-1.34.3-h6950dcc_0",
            extension: "conda",
            sha256: "631a0431adb3dde7c9599b4dc0f8b8b2c53d2c7bb3b1dc558f66adef0024c907",
            size: 62_080_794,
            programs: SERVERS,
        },
    ),
];

/// The versions of Kubernetes that the sandbox can fetch, as `1.34`, oldest first.
pub fn versions() -> Vec<String> {
    KUBERNETES.iter().map(|(version, _)| short(version)).collect()
}

fn short(version: &Version) -> String {
    format!("{}.{}", version.major, version.minor)
}

/// Whether `wanted`, such as `1.34` or `v1.34.3`, names `version`.
pub fn names(wanted: &str, version: &Version) -> bool {
    let wanted = wanted.strip_prefix('v').unwrap_or(wanted);
    wanted == short(version) || wanted == version.to_string()
}

/// The build of `wanted`, or the newest.
pub fn kubernetes(wanted: Option<&str>) -> Result<&'static (Version, Package), Problem> {
    KUBERNETES.iter().rfind(|(version, _)| wanted.is_none_or(|wanted| names(wanted, version))).ok_or_else(|| {
        Problem::new(Class::Usage, format!("the sandbox has no Kubernetes {}", wanted.unwrap_or_default())).fix(
            format!("choose one of {}, or name a folder of your own with --sandbox-binaries", versions().join(", ")),
        )
    })
}
