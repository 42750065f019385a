//! `deployer status`: how an installed app is doing.

use deployer::problem::{Problems, Result};
use deployer::rollout::status::{Status, status};

use crate::console::Console;
use crate::flags::{ClusterFlags, Installed};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  deployer status demo -n shop")]
pub struct Args {
    #[command(flatten)]
    app: Installed,
    #[command(flatten)]
    cluster: ClusterFlags,
}

pub async fn run(args: Args, console: &Console) -> Result<u8> {
    let cluster = args.cluster.open(console).await?;
    let status = status(&cluster, &args.app.name, args.app.namespace(&cluster)).await?;
    Ok(console.finish(&status, &text(&status), &Problems::default()))
}

fn text(status: &Status) -> String {
    let Status { name, namespace, version, phase, revision, .. } = status;
    let ready = status.objects.iter().filter(|object| object.health == "ready").count();
    let mut text = format!("Application {namespace}/{name} {version}\nPhase: {phase} (revision {revision})\n");
    text += &format!("Ready: {ready} of {} objects\n", status.objects.len());
    for object in &status.objects {
        let separator = if object.reason.is_empty() { "" } else { ": " };
        text += &format!("  {:<9}{}{separator}{}\n", object.health, object.key, object.reason);
    }
    if let Some(failure) = &status.failure {
        text += &format!("The last run failed at {}:\n{}", failure.time, failure.problems);
    }
    text
}
