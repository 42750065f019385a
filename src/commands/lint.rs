//! `deployer lint`: every problem that can be found without a cluster.

use std::path::PathBuf;

use deployer::compat::KubeVersion;
use deployer::problem::{Class, Result};
use serde_json::json;
use verify::image::Name;
use verify::lint::{self, Options, Report};

use crate::console::Console;
use crate::flags::ParameterFlags;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  deployer lint my-app --kube-version 1.25,1.34\n  \
                        deployer lint --deployer registry.example.com/acme/shop/deployer:1.4.2")]
pub struct Args {
    /// The app's folder.
    #[arg(default_value = ".")]
    app: PathBuf,
    /// Lint this pushed deployer image, and the app in it.
    #[arg(long, value_name = "IMAGE", conflicts_with_all = ["app", "registry", "tag"])]
    deployer: Option<String>,
    /// Report what converts or fails on these versions [default: the newest that the schema allows]
    #[arg(long, value_name = "VERSIONS", value_delimiter = ',')]
    kube_version: Vec<KubeVersion>,
    #[command(flatten)]
    parameters: ParameterFlags,
}

pub async fn run(args: Args, console: &Console) -> Result<u8> {
    let (open, sources) = (args.parameters.open_options(false), args.parameters.sources());
    let options = Options { registry: open.registry, tag: open.tag, sources, kube_versions: args.kube_version };
    let secrets = console.events().secrets();
    let report = match &args.deployer {
        Some(image) => lint::lint_image(&Name::parse(image)?, &options, secrets).await?,
        None => lint::lint_folder(&args.app, &options, secrets),
    };
    let class = report.errors.class();
    let code = class.map_or(0, Class::exit_code);
    if console.wants_json() {
        let Report { errors, advice, skipped, .. } = &report;
        let result = json!({"passed": code == 0, "class": class, "exitCode": code, "errors": errors, "advice": advice, "skipped": skipped});
        console.print_json(&result);
    } else {
        console.print(&text(&report));
    }
    Ok(code)
}

/// The errors come last, beside the verdict.
fn text(Report { errors, advice, skipped, .. }: &Report) -> String {
    let skipped = skipped.iter().map(|check| format!("skipped: {check}\n"));
    let advised = advice.iter().map(|problem| format!("advice: {}", problem.in_full()));
    let counts = format!("errors: {}, advice: {}", errors.0.len(), advice.0.len());
    let verdict = match errors.class() {
        Some(class) => format!("Failed as `{class}` (exit {}); {counts}.\n", class.exit_code()),
        None => format!("Passed; {counts}.\n"),
    };
    skipped.chain(advised).chain([errors.to_string(), verdict]).collect()
}
