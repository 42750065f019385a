//! `deployer diff`: what a deploy would change.

use std::path::PathBuf;

use deployer::problem::{Problems, Result};
use deployer::rollout::diff::diff;

use crate::console::Console;
use crate::flags::{ClusterFlags, ParameterFlags};

/// kubectl's exit code for "there are differences".
const DIFFERENT: u8 = 1;

#[derive(clap::Args)]
#[command(
    after_help = "Exits with 1 if there are differences.\n\nExample:\n  deployer diff my-app --set name=demo --set namespace=shop --set replicas=3"
)]
pub struct Args {
    /// The app's folder.
    #[arg(default_value = ".")]
    app: PathBuf,
    #[command(flatten)]
    parameters: ParameterFlags,
    #[command(flatten)]
    cluster: ClusterFlags,
}

pub async fn run(args: Args, console: &Console) -> Result<u8> {
    let cluster = args.cluster.open(console).await?;
    let app = args.parameters.loader(args.app, false)().map_err(|unloaded| unloaded.problems)?;
    let diff = diff(&cluster, verify::install::remembered(&cluster, app).await?).await?;
    let changes = diff.changes.iter().map(|change| change.diff.clone());
    let text: String = changes.chain(diff.stale.iter().map(|stale| format!("# {stale}\n"))).collect();
    console.finish(&diff, &text, &Problems::default());
    Ok(if diff.changes.is_empty() && diff.stale.iter().all(|stale| stale.kept.is_some()) { 0 } else { DIFFERENT })
}
