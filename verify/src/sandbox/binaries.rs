//! Finds the control plane's programs: in a folder that the user names, else in the user's cache.

use std::env;
use std::path::{Path, PathBuf, absolute};

use deployer::problem::{Class, Problem};
use semver::Version;
use tokio::process::Command;

use super::catalog::{self, API_SERVER, CONTROLLER_MANAGER, ETCD, ETCD_PACKAGE, Package};
use super::{Event, Options, failed};

const USE_A_FOLDER: &str =
    "put etcd, kube-apiserver and kube-controller-manager in a folder, and name it with --sandbox-binaries";

pub struct Binaries {
    /// The folder that holds etcd.
    pub etcd: PathBuf,
    /// The folder that holds the API server and the controller manager.
    pub kubernetes: PathBuf,
    pub version: Version,
}

impl Binaries {
    pub async fn find(options: &Options, progress: &impl Fn(Event<'_>)) -> Result<Self, Problem> {
        let wanted = options.version.as_deref();
        if let Some(folder) = &options.binaries {
            return Self::in_folder(folder, wanted).await;
        }
        let (version, package) = catalog::kubernetes(wanted)?;
        if !cfg!(all(target_os = "linux", target_arch = "x86_64")) {
            let platform = format!("{} on {}", env::consts::OS, env::consts::ARCH);
            let message =
                format!("the sandbox fetches control planes for Linux on x86_64 only, and this is {platform}");
            return Err(Problem::new(Class::Usage, message).fix(USE_A_FOLDER));
        }
        let etcd = cached(ETCD_PACKAGE, progress).await?;
        let kubernetes = cached(*package, progress).await?;
        Ok(Self { etcd, kubernetes, version: version.clone() })
    }

    async fn in_folder(folder: &Path, wanted: Option<&str>) -> Result<Self, Problem> {
        let wrong = |message: String| Problem::new(Class::Usage, message).fix(USE_A_FOLDER);
        let of_version = wanted.map(|wanted| folder.join(wanted)).filter(|folder| folder.is_dir());
        // The programs run in the sandbox's own folder.
        let folder =
            absolute(of_version.as_deref().unwrap_or(folder)).map_err(failed("find the sandbox's programs"))?;
        let mut missing = vec![ETCD, API_SERVER, CONTROLLER_MANAGER];
        missing.retain(|program| !folder.join(program).is_file());
        if !missing.is_empty() {
            return Err(wrong(format!("{} has no {}", folder.display(), missing.join(", "))));
        }

        let api_server = folder.join(API_SERVER);
        let output = Command::new(&api_server).arg("--version").kill_on_drop(true).output().await;
        let output = output.map_err(|error| wrong(format!("cannot run {}: {error}", api_server.display())))?;
        let version = String::from_utf8_lossy(&output.stdout)
            .trim()
            .strip_prefix("Kubernetes v")
            .and_then(|version| Version::parse(version).ok())
            .ok_or_else(|| wrong(format!("{} --version names no version of Kubernetes", api_server.display())))?;
        match wanted {
            Some(wanted) if !catalog::names(wanted, &version) => {
                Err(wrong(format!("{} holds Kubernetes {version}, not {wanted}", folder.display())))
            }
            _ => Ok(Self { etcd: folder.clone(), kubernetes: folder, version }),
        }
    }
}

/// The folder with the programs of `package`. It appears whole or not at all.
async fn cached(package: Package, progress: &impl Fn(Event<'_>)) -> Result<PathBuf, Problem> {
    let cache = env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .filter(|cache| cache.is_absolute())
        .or_else(|| Some(env::home_dir()?.join(".cache")))
        .ok_or_else(|| Problem::new(Class::Usage, "there is no home folder to cache in").fix("set XDG_CACHE_HOME"))?;
    let folder = cache.join("deployer/sandbox").join(package.name);
    if !folder.is_dir() {
        fetch(package, &folder, progress).await.map_err(|problem| problem.fix(USE_A_FOLDER))?;
    }
    Ok(folder)
}

#[cfg(feature = "download")]
use super::download::fetch;

#[cfg(not(feature = "download"))]
async fn fetch(package: Package, _: &Path, _: &impl Fn(Event<'_>)) -> Result<(), Problem> {
    let message = format!("{} is not in the cache, and this build has no `download` feature", package.name);
    Err(Problem::new(Class::Usage, message))
}
