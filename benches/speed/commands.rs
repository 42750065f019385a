//! The other commands, on a small app and on large ones.

use std::process::Command;

use crate::measure::{median, table, time, time_exiting};
use crate::support::{App, Cluster, command};
use crate::{FLAGS, workload};

pub fn time_each() {
    let columns = [
        "App",
        "`render`",
        "`lint`",
        "`package`",
        "`install`",
        "`diff`",
        "`status`",
        "`uninstall`",
        "`verify --sandbox`",
    ];
    table("Other commands, ms", &columns);
    let apps = [
        ("sample", App::sample()),
        ("`prometheus`", App::real("prometheus")),
        ("`cert-manager`", App::real("cert-manager")),
        ("1,000 objects", workload::app(1000)),
    ];
    let (cluster, scratch) = (Cluster::private("1.34", &FLAGS), tempfile::tempdir().unwrap());
    let archive = scratch.path().join("image.tar");
    for (label, app) in apps {
        let rounds: Vec<[f64; 8]> = (0..3)
            .map(|_| {
                let namespace = cluster.namespace();
                let tag = if app.read("schema.yaml").contains("1.2.3") { "1.2.3" } else { "1.0.0" };
                let given = [
                    app.arg(),
                    "--registry",
                    "registry.example.com/acme/demo",
                    "--tag",
                    tag,
                    "--set",
                    "name=demo",
                    "--set",
                    &format!("namespace={namespace}"),
                ];
                let on_cluster =
                    |verb, arguments: &[&str]| -> Command { cluster.command(&[&[verb], arguments].concat()) };
                let image = [
                    "--registry",
                    "registry.example.com/acme/demo",
                    "--tag",
                    tag,
                    "--service-name",
                    "demo.example.com",
                ];
                let mut package = command(&["package", app.arg(), "--archive", archive.to_str().unwrap()]);
                [
                    time(&mut on_cluster("render", &given)),
                    time_exiting(&mut command(&["lint", app.arg()]), &[0, 10, 11, 15]),
                    time(package.args(image)),
                    time(&mut on_cluster("install", &given)),
                    time_exiting(&mut on_cluster("diff", &given), &[0, 1]),
                    time(&mut on_cluster("status", &["demo", "-n", &namespace])),
                    time(&mut on_cluster("uninstall", &["demo", "-n", &namespace, "--purge"])),
                    time_exiting(&mut command(&["verify", app.arg(), "--sandbox"]), &[0, 21]),
                ]
            })
            .collect();
        let cells: Vec<String> =
            (0..8).map(|column| format!("{:.0}", median(rounds.iter().map(|round| round[column]).collect()))).collect();
        println!("| {label} | {} |", cells.join(" | "));
    }
}
