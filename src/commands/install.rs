//! `deployer install`: what the Marketplace console does.

use std::path::PathBuf;
use std::time::Duration;

use deployer::problem::Result;
use deployer::rollout;
use verify::install::{Options, Source, install};

use super::deploy::{SETTLE, verdict};
use crate::console::Console;
use crate::flags::{ClusterFlags, DEFAULT_TIMEOUT, ParameterFlags, duration, timeout};
use crate::signals;

const TEST_ENTRYPOINT: &str = "deploy_with_tests.sh";

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  deployer install my-app --set name=demo --set namespace=shop --wait\n  \
    deployer install --deployer registry.example.com/acme/shop/deployer:1.4 --parameters '{\"name\": \"demo\", \"namespace\": \"shop\"}'")]
pub struct Args {
    /// Wait until the app is ready.
    #[arg(long)]
    wait: bool,
    /// Delete what an earlier install made and the app no longer has.
    #[arg(long)]
    prune: bool,
    /// The Job's command. /bin/deploy_with_tests.sh runs the testers too.
    #[arg(long, value_name = "COMMAND")]
    entrypoint: Option<String>,
    #[command(flatten)]
    common: Common,
}

/// What `install` and `verify` share. The flags of `mpdev` keep its spelling too.
#[derive(clap::Args)]
pub struct Common {
    /// The app's folder.
    #[arg(default_value = ".", conflicts_with = "deployer")]
    app: PathBuf,
    /// A deployer image to run as the Job, in place of a folder.
    #[arg(long, value_name = "IMAGE")]
    deployer: Option<String>,
    /// How long the app must stay ready [default: 30 when testers run, else 0]
    #[arg(long, value_name = "SECONDS", env = "DEPLOYER_SETTLE", value_parser = duration)]
    settle: Option<Duration>,
    /// How long readiness, the testers and the deletion may each take [default: --timeout]
    #[arg(long, visible_alias = "wait_timeout", value_name = "SECONDS", value_parser = timeout)]
    wait_timeout: Option<Duration>,
    /// Turn on Istio's sidecars in a new namespace, and tell the app so.
    #[arg(long, value_name = "STATE", value_parser = ["enabled", "disabled"], num_args = 0..=1, default_missing_value = "enabled")]
    istio: Option<String>,
    /// A Secret for the provisioned accounts to pull images with. `verify` copies it from the namespace `default`.
    #[arg(long, visible_alias = "image_pull_secret", value_name = "NAME")]
    image_pull_secret: Option<String>,
    /// The provisioner of the storage classes that are made [default: kubernetes.io/gce-pd]
    #[arg(long, visible_alias = "storage_class_provisioner", value_name = "NAME")]
    storage_class_provisioner: Option<String>,
    /// One more ClusterRole for the deployer's account.
    #[arg(long, visible_alias = "additional_deployer_role", value_name = "NAME")]
    additional_deployer_role: Option<String>,
    #[command(flatten)]
    parameters: ParameterFlags,
    #[command(flatten)]
    pub cluster: ClusterFlags,
}

impl Common {
    /// With `stand_ins`, no image will be pulled.
    pub async fn source(&self, test: bool, stand_ins: bool) -> Result<Source> {
        let (options, sources) = (self.parameters.open_options(test), self.parameters.sources());
        match &self.deployer {
            Some(image) => Source::image(image, &options, &sources).await,
            None => Source::folder(&self.app, &options, &sources, stand_ins),
        }
    }

    pub fn options(&self, test: bool) -> Options {
        let given = self.wait_timeout.or(self.cluster.timeout);
        let time_for =
            |variable| given.or_else(|| timeout(&std::env::var(variable).ok()?).ok()).unwrap_or(DEFAULT_TIMEOUT);
        // Scripts written for `mpdev` pass its flags empty.
        let named = |flag: &Option<String>| flag.clone().filter(|name| !name.is_empty());
        Options {
            deploy: rollout::Options {
                test,
                wait: test,
                settle: self.settle.unwrap_or(if test { SETTLE } else { Duration::ZERO }),
                ready_timeout: time_for("WAIT_FOR_READY_TIMEOUT"),
                tester_timeout: time_for("TESTER_TIMEOUT"),
                ..rollout::Options::default()
            },
            timeouts_given: given.is_some(),
            image_pull_secret: named(&self.image_pull_secret),
            storage_class_provisioner: named(&self.storage_class_provisioner),
            additional_deployer_role: named(&self.additional_deployer_role),
            istio: self.istio.as_deref() == Some("enabled"),
            ..Options::default()
        }
    }
}

pub async fn run(args: Args, console: &Console) -> Result<u8> {
    let test = args.entrypoint.as_ref().is_some_and(|command| command.ends_with(TEST_ENTRYPOINT));
    let source = args.common.source(test, false).await?;
    let cluster = args.common.cluster.open(console).await?;
    let mut options = Options { entrypoint: args.entrypoint, ..args.common.options(test) };
    options.deploy.wait |= args.wait;
    options.deploy.prune = args.prune;
    let report = install(&cluster, &source, &options, signals::interrupted()?).await;
    Ok(console.finish(&report, &verdict(&report), &report.problems))
}
