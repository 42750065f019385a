//! The flags that several commands share, and the checked settings that they become.

use std::path::PathBuf;
use std::time::Duration;

use deployer::cluster::{Cluster, Kubeconfig};
use deployer::package::OpenOptions;
use deployer::params::Sources;
use deployer::problem::Result;
use deployer::rollout::{App, Unloaded};

use crate::console::Console;

/// What `--timeout` and Marketplace's two test timeouts default to.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

#[derive(clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterFlags {
    /// The kubeconfig file [default: $KUBECONFIG, then ~/.kube/config, then the pod's account]
    #[arg(long, value_name = "FILE", env = "DEPLOYER_KUBECONFIG")]
    kubeconfig: Option<PathBuf>,
    /// The context in the kubeconfig.
    #[arg(long, value_name = "NAME", env = "DEPLOYER_CONTEXT")]
    context: Option<String>,
    /// How long to keep trying and waiting, such as 90s or 10m [default: 5m]
    #[arg(long, value_name = "DURATION", env = "DEPLOYER_TIMEOUT", value_parser = timeout)]
    pub timeout: Option<Duration>,
}

impl ClusterFlags {
    pub async fn open(&self, console: &Console) -> Result<Cluster> {
        let kubeconfig = Kubeconfig { path: self.kubeconfig.clone(), context: self.context.clone() };
        Cluster::open(&kubeconfig, self.timeout.unwrap_or(DEFAULT_TIMEOUT), console.events()).await
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Parameters")]
pub struct ParameterFlags {
    /// A YAML or JSON file of parameters. May be repeated; later wins.
    #[arg(long, short = 'f', value_name = "FILE", env = "DEPLOYER_VALUES")]
    values: Vec<PathBuf>,
    /// Parameters as a JSON object. They win over files.
    #[arg(long, value_name = "JSON", env = "DEPLOYER_PARAMETERS", hide_env_values = true)]
    parameters: Option<String>,
    /// One parameter. May be repeated, and wins over all else.
    #[arg(long, value_name = "NAME=VALUE", env = "DEPLOYER_SET", hide_env_values = true)]
    set: Vec<String>,
    /// Fills $REGISTRY in a source schema, and names the images where no __image_repo_prefix__ does.
    #[arg(long, value_name = "PREFIX", env = "DEPLOYER_REGISTRY")]
    registry: Option<String>,
    /// Fills $TAG in a source schema.
    #[arg(long, value_name = "VERSION", env = "DEPLOYER_TAG")]
    tag: Option<String>,
}

impl ParameterFlags {
    pub fn sources(&self) -> Sources {
        Sources { files: self.values.clone(), json: self.parameters.clone(), set: self.set.clone() }
    }

    pub fn open_options(&self, test: bool) -> OpenOptions {
        OpenOptions { test, registry: self.registry.clone(), tag: self.tag.clone() }
    }

    /// The loading of an app, for a library to run beside its first requests.
    pub fn loader(&self, dir: PathBuf, test: bool) -> impl FnOnce() -> Result<App, Unloaded> + Send + 'static {
        let (options, sources) = (self.open_options(test), self.sources());
        move || App::load(&dir, &options, &sources)
    }
}

/// Names an installed app.
#[derive(clap::Args)]
pub struct Installed {
    /// The Application's name.
    pub name: String,
    /// Its namespace [default: the context's]
    #[arg(long, short)]
    namespace: Option<String>,
}

impl Installed {
    pub fn namespace<'a>(&'a self, cluster: &'a Cluster) -> &'a str {
        self.namespace.as_deref().unwrap_or(cluster.default_namespace())
    }
}

/// Seconds, or a duration as kubectl spells it.
pub fn duration(text: &str) -> Result<Duration, String> {
    let seconds = text.trim().parse::<u32>().map(|seconds| Duration::from_secs(seconds.into())).ok();
    let spelled = || text.parse::<jiff::SignedDuration>().ok()?.try_into().ok();
    let duration = seconds.or_else(spelled).filter(|duration| duration.as_secs() <= u32::MAX.into());
    duration.ok_or_else(|| "expected seconds, or a duration such as 90s, 10m or 1h30m".to_owned())
}

/// As in kubectl, zero means no limit.
pub fn timeout(text: &str) -> Result<Duration, String> {
    duration(text).map(|duration| if duration.is_zero() { Duration::from_secs(u32::MAX.into()) } else { duration })
}
