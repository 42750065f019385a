//! Differential tests: the same input goes to this crate and to Helm 3.19, which must be on PATH.
//!
//! `HELM_TEST_SEED` picks other random cases, and `HELM_TEST_SCALE` multiplies their number.

mod charts;
mod data;
mod functions;
mod language;
mod subcharts;

use std::collections::HashSet;
use std::path::Path;
use std::process::Command;

use helm::{Chart, Files, Options};

fn setting(name: &str) -> u64 {
    std::env::var(name).map_or(1, |value| value.parse().unwrap())
}

fn rng() -> fastrand::Rng {
    fastrand::Rng::with_seed(setting("HELM_TEST_SEED"))
}

fn scaled(count: usize) -> std::ops::Range<usize> {
    0..count * setting("HELM_TEST_SCALE") as usize
}

/// Helm's standard output, or if it fails, all that it printed.
fn helm(folder: &Path, arguments: &[&str]) -> Result<String, String> {
    let output = Command::new("helm").current_dir(folder).args(arguments).env("KUBECONFIG", "/dev/null").output();
    let output = output.expect("helm must be on PATH");
    let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    if output.status.success() { Ok(out) } else { Err(out + &errors) }
}

fn write_chart(folder: &Path, files: &Files) {
    for (path, content) in files {
        std::fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
        std::fs::write(folder.join(path), content).unwrap();
    }
}

/// A template's string literal.
fn literal(text: &str) -> String {
    serde_json::to_string(text).unwrap()
}

fn assert_no_differences(differences: &[String], total: usize) {
    assert!(differences.is_empty(), "{}\n{} of {total} cases differ", differences.join("\n"), differences.len());
    println!("{total} cases agree");
}

/// A chart that prints each case's output on a line of its own, encoded so that any bytes get through.
fn chart_of(cases: &[(usize, &str)], base: &Files) -> Files {
    let mut files = base.clone();
    for (number, case) in cases {
        let print = format!("#={number}={{{{ include \"app/templates/_{number}.tpl\" . | b64enc }}}}=");
        files.insert(format!("templates/_{number}.tpl"), case.as_bytes().into());
        files.insert(format!("templates/{number}.yaml"), print.into());
    }
    files
}

fn outputs(manifest: &str) -> impl Iterator<Item = (usize, String)> {
    manifest.lines().filter_map(|line| line.strip_prefix("#=")?.strip_suffix('=')?.split_once('=')).map(
        |(number, text)| {
            (number.parse().unwrap(), data_encoding::BASE64.decode(text.as_bytes()).unwrap().escape_ascii().to_string())
        },
    )
}

/// Checks that each template gives Helm's output, or fails where Helm does.
///
/// Helm stops at the first error. So the cases that render here go to it as one chart, and those that fail here go as
/// a chart each to one `helm lint`.
fn assert_same_as_helm(cases: &[impl AsRef<str>], base: &Files) {
    let mut seen = HashSet::new();
    let cases: Vec<_> = cases.iter().map(AsRef::as_ref).filter(|case| seen.insert(*case)).enumerate().collect();
    let render = |case| Chart::from_files(chart_of(&[case], base))?.render(&Options::default())?.manifest(false);
    let ours: Vec<_> = cases.iter().map(|case| render(*case).map(|text| outputs(&text).next().unwrap().1)).collect();
    let (rendering, failing): (Vec<_>, Vec<_>) = cases.iter().partition(|(number, _)| ours[*number].is_ok());
    let folder = tempfile::tempdir().unwrap();
    let mut differences = Vec::new();
    let mut differ = |number: usize, theirs: &str| {
        let ours = ours[number].as_ref().map_or_else(|error| error.to_string().replace('\n', " "), String::clone);
        differences.push(format!("{}\n    ours: {ours}\n    Helm: {theirs}", cases[number].1));
    };

    for (position, batch) in rendering.chunks(1000).enumerate() {
        let chart = folder.path().join(format!("batch-{position}"));
        write_chart(&chart, &chart_of(batch, base));
        let manifest = loop {
            let error = match helm(&chart, &["template", "."]) {
                Ok(manifest) => break manifest,
                Err(error) => error,
            };
            let named = error.split("app/templates/").nth(1).unwrap_or_else(|| panic!("{error}"));
            let number = named.trim_start_matches('_').split('.').next().unwrap();
            differ(number.parse().unwrap(), error.trim().lines().next().unwrap().rsplit(">: ").next().unwrap());
            for file in [format!("_{number}.tpl"), format!("{number}.yaml")] {
                std::fs::remove_file(chart.join("templates").join(file)).unwrap();
            }
        };
        outputs(&manifest)
            .filter(|(number, theirs)| ours[*number].as_ref().ok() != Some(theirs))
            .for_each(|(number, theirs)| differ(number, &theirs));
    }

    let names: Vec<_> = failing.iter().map(|(number, _)| number.to_string()).collect();
    failing
        .iter()
        .zip(&names)
        .for_each(|(case, name)| write_chart(&folder.path().join(name), &chart_of(&[*case], base)));
    let arguments: Vec<_> = ["lint"].into_iter().chain(names.iter().map(String::as_str)).collect();
    let report = helm(folder.path(), &arguments).unwrap_or_else(|report| report);
    let refused = report.split("==> Linting ").filter(|part| part.contains("[ERROR] templates/: "));
    let refused: HashSet<_> = refused.filter_map(|part| part.lines().next()).collect();
    // Linting lets `fail` and `required` pass, so what it accepts is tried again.
    for name in names.iter().filter(|name| !refused.contains(name.as_str())) {
        if let Ok(manifest) = helm(&folder.path().join(name), &["template", "."]) {
            outputs(&manifest).for_each(|(number, theirs)| differ(number, &theirs));
        }
    }
    println!("{} cases fail in both", failing.len());
    assert_no_differences(&differences, cases.len());
}
