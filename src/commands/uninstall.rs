//! `deployer uninstall`: removes an app, its cluster-scoped objects included.

use deployer::problem::{Problems, Result};
use deployer::rollout::uninstall::{Uninstall, uninstall};

use crate::console::Console;
use crate::flags::{ClusterFlags, Installed};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  deployer uninstall demo -n shop")]
pub struct Args {
    #[command(flatten)]
    app: Installed,
    /// Also delete the app's volume claims, volumes, Namespaces, CRDs and objects marked `keep`, with their data.
    #[arg(long)]
    purge: bool,
    /// Do not run the chart's delete hooks.
    #[arg(long)]
    no_hooks: bool,
    #[command(flatten)]
    cluster: ClusterFlags,
}

pub async fn run(args: Args, console: &Console) -> Result<u8> {
    let cluster = args.cluster.open(console).await?;
    let (name, namespace) = (&args.app.name, args.app.namespace(&cluster));
    let removed =
        uninstall(&cluster, name, namespace, Uninstall { purge: args.purge, no_hooks: args.no_hooks }).await?;
    let mut text: String = removed.kept.iter().map(|kept| format!("Kept {}: {}\n", kept.key, kept.reason)).collect();
    text += &format!(
        "{namespace}/{name} is uninstalled: {} deleted, {} kept.\n",
        removed.deleted.len(),
        removed.kept.len()
    );
    Ok(console.finish(&removed, &text, &Problems::default()))
}
