//! `deployer render`: the objects of an app, with no cluster.

use std::path::PathBuf;

use deployer::compat::KubeVersion;
use deployer::event::Event;
use deployer::plan::Target;
use deployer::problem::Result;
use serde_json::json;

use crate::console::Console;
use crate::flags::ParameterFlags;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  deployer render my-app --set name=demo --set namespace=shop --kube-version 1.25")]
pub struct Args {
    /// The app's folder.
    #[arg(default_value = ".")]
    app: PathBuf,
    /// Lay the test overlay over the app, and print its testers too.
    #[arg(long)]
    test: bool,
    /// Convert the objects for this Kubernetes version [default: render for 1.34, and convert nothing]
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<KubeVersion>,
    /// The Application's uid. Without it, no object gets the Application as its owner.
    #[arg(long, value_name = "UID")]
    app_uid: Option<String>,
    /// The namespace's uid, which owns cluster-scoped objects with --test.
    #[arg(long, value_name = "UID")]
    namespace_uid: Option<String>,
    #[command(flatten)]
    parameters: ParameterFlags,
}

pub fn run(args: Args, console: &Console) -> Result<u8> {
    let app = args.parameters.loader(args.app, args.test)().map_err(|unloaded| unloaded.problems)?;
    let target = Target {
        application_uid: args.app_uid,
        namespace_uid: args.namespace_uid,
        test: args.test,
        ..Target::default()
    };
    let mut plan = app.plan_offline(args.kube_version, target, console.events().secrets())?.plan;
    std::mem::take(&mut plan.problems).or(())?;
    plan.converted.iter().for_each(|converted| console.events().emit(Event::Step, converted.to_string()));

    // An object that is defined twice is printed twice, and the one that wins comes last.
    let objects = plan.superseded.iter().chain(&plan.objects);
    if console.wants_json() {
        let items: Vec<_> = objects.map(|object| object.body.value()).collect();
        console.print_json(&json!({"apiVersion": "v1", "kind": "List", "items": items}));
    } else {
        for object in objects {
            let file = object.source.file.replace(['\n', '\r'], " ");
            console.print(&format!("---\n# Source: {file}\n{}", helm::yaml::to_string(&object.body.value())));
        }
    }
    Ok(0)
}
