//! `deployer template` beside `helm template`, on every chart in `../shared/charts`.

use std::process::Command;

use crate::measure::{in_turns, median, table, time};
use crate::support::{command, shared};

pub fn compare() {
    let mut results = Vec::new();
    for folder in std::fs::read_dir(shared("charts")).unwrap().flatten().filter(|entry| entry.path().is_dir()) {
        let chart = folder.path().join("chart.tgz");
        let arguments =
            ["template", "demo", chart.to_str().unwrap(), "-n", "shop", "--kube-version", "1.34.3", "--include-crds"];
        let [ours, helm] =
            in_turns(7, [&|| time(&mut command(&arguments)), &|| time(Command::new("helm").args(arguments))]);
        results.push((helm / ours, ours, helm, folder.file_name().into_string().unwrap()));
    }
    results.sort_by(|one, other| one.0.total_cmp(&other.0));
    table(&format!("`template` on {} charts, ms", results.len()), &["Chart", "deployer", "`helm template`", "Ratio"]);
    let [ratio, ours, helm] =
        [0, 1, 2].map(|column| median(results.iter().map(|row| [row.0, row.1, row.2][column]).collect()));
    println!("| median | {ours:.1} | {helm:.1} | {ratio:.1} |");
    for (ratio, ours, helm, chart) in results.iter().take(3) {
        println!("| {chart} | {ours:.1} | {helm:.1} | {ratio:.1} |");
    }
}
