//! A throwaway control plane: a real etcd, kube-apiserver and kube-controller-manager, with no node.
//!
//! It validates, admits, authorises and garbage-collects as any cluster does, but no pod runs in it.

mod binaries;
mod boot;
mod catalog;
mod command;
mod crd;
mod credentials;
#[cfg(feature = "download")]
mod download;
mod flags;
mod folder;
mod process;

use std::fmt::Display;
use std::path::{Path, PathBuf};

use deployer::problem::{Class, Problem, Result};
use semver::Version;

pub use catalog::versions;
pub use command::run;
pub use crd::application_crd;
#[cfg(feature = "download")]
pub use download::channel;

use binaries::Binaries;
use folder::Folder;
use process::Process;

/// What to start. The default is the newest Kubernetes, from the user's cache.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// One of [`versions`], such as `1.29`. With `binaries`, any version.
    pub version: Option<String>,
    /// A folder with `etcd`, `kube-apiserver` and `kube-controller-manager`, or with one such folder for each
    /// version, named after it. Nothing is fetched when this is set.
    pub binaries: Option<PathBuf>,
    /// More flags for the API server. They come after ours, and so win.
    pub api_server_flags: Vec<String>,
}

/// Progress, until the sandbox is ready.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// More of a package has arrived.
    Downloading {
        /// The package's name.
        package: &'a str,
        /// Bytes so far.
        received: u64,
        /// Bytes in all.
        total: u64,
    },
    /// A package has arrived and its checksum is right.
    Unpacking {
        /// The package's name.
        package: &'a str,
    },
    /// Another process is fetching a package that this one needs.
    Waiting {
        /// The package's name.
        package: &'a str,
    },
    /// The programs are at hand.
    Starting {
        /// The version of Kubernetes.
        version: &'a Version,
    },
}

/// A running control plane. Dropping it kills its processes and removes its folder.
pub struct Sandbox {
    // Fields drop in this order, so nothing writes to the folder while it is removed.
    _processes: Vec<Process>,
    _folder: Folder,
    kubeconfig: PathBuf,
    version: Version,
}

impl Sandbox {
    /// Fetches what the cache lacks, starts the control plane and waits until its controllers work.
    ///
    /// Dropping the future stops whatever it has started.
    pub async fn start(options: &Options, progress: impl Fn(Event<'_>)) -> Result<Self> {
        let binaries = Binaries::find(options, &progress).await?;
        progress(Event::Starting { version: &binaries.version });
        let folder = Folder::create().map_err(failed("make the sandbox's folder"))?;
        let processes = boot::boot(&binaries, folder.path(), &options.api_server_flags).await?;
        let kubeconfig = folder.path().join(credentials::KUBECONFIG);
        Ok(Self { _processes: processes, _folder: folder, kubeconfig, version: binaries.version })
    }

    /// An administrator's kubeconfig. It is JSON, and holds its token and certificate itself.
    pub fn kubeconfig(&self) -> &Path {
        &self.kubeconfig
    }

    /// The version of Kubernetes.
    pub fn version(&self) -> &Version {
        &self.version
    }
}

/// Reports an error of this machine or its network as "cannot `action`".
fn failed<E: Display>(action: impl Display) -> impl FnOnce(E) -> Problem {
    move |error| Problem::new(Class::Unavailable, format!("cannot {action}: {error}"))
}
