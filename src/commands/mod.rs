//! One file per command. Each has its `Args` and a `run` that gives the exit code, or the problems that decide it.

mod completions;
mod deploy;
mod diff;
mod install;
mod lint;
mod package;
mod render;
mod sandbox;
mod status;
mod template;
mod uninstall;
mod verify;

use clap::Subcommand;
use deployer::problem::Result;

use crate::console::Console;

#[derive(Subcommand)]
pub enum Command {
    /// The smoke run: install in a fresh namespace, test, deploy again, delete, and check that nothing stays.
    Verify(verify::Args),
    /// Install or upgrade an app, as the Marketplace console does.
    Install(install::Args),
    /// The Marketplace Job: render an app, check it against the cluster, and apply it.
    Deploy(deploy::Args),
    /// Print the objects that `deploy` would send, with no cluster.
    Render(render::Args),
    /// Print a bare chart's objects, as `helm template` does.
    Template(template::Args),
    /// Show what a deploy would change.
    Diff(diff::Args),
    /// Show an app's phase, the health of its objects and its last failure.
    Status(status::Args),
    /// Remove an app, its cluster-scoped objects included.
    Uninstall(uninstall::Args),
    /// Find every problem that needs no cluster, in an app's folder or its deployer image.
    Lint(lint::Args),
    /// Run a command against a throwaway local control plane.
    Sandbox(sandbox::Args),
    /// Build the app's deployer image, without Docker.
    Package(package::Args),
    /// Check an app that a Dockerfile has copied, and fill $REGISTRY and $TAG into its schema.
    #[command(hide = true)]
    FinishImage(package::FinishArgs),
    /// Print a shell's completion script.
    Completions(completions::Args),
}

impl Command {
    pub async fn run(self, console: &Console) -> Result<u8> {
        match self {
            Self::Verify(args) => verify::run(args, console).await,
            Self::Install(args) => install::run(args, console).await,
            Self::Deploy(args) => deploy::run(args, console).await,
            Self::Render(args) => render::run(args, console),
            Self::Template(args) => template::run(args, console),
            Self::Diff(args) => diff::run(args, console).await,
            Self::Status(args) => status::run(args, console).await,
            Self::Uninstall(args) => uninstall::run(args, console).await,
            Self::Lint(args) => lint::run(args, console).await,
            Self::Sandbox(args) => sandbox::run(args, console).await,
            Self::Package(args) => package::run(args, console).await,
            Self::FinishImage(args) => package::finish(args),
            Self::Completions(args) => completions::run(args, console),
        }
    }
}
