//! Public charts, with their own values files and with their booleans flipped.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use helm::{Chart, Options, Release};
use serde_json::Value;

use super::{assert_no_differences, helm, rng, scaled};

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn chart_folders() -> Vec<PathBuf> {
    entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/charts"))
        .into_iter()
        .filter(|path| path.is_dir())
        .collect()
}

fn render_here(folder: &Path, values: &str) -> Result<String, String> {
    let mut options = Options { release: Release::new("demo", "shop"), ..Options::default() };
    options.capabilities.kube_version = "1.34.3".parse().unwrap();
    options.values.merge(helm::yaml::to_json(values).unwrap());
    Chart::load(&folder.join("chart.tgz"))
        .and_then(|chart| chart.render(&options)?.manifest(true))
        .map_err(|error| error.to_string())
}

fn render_with_helm(folder: &Path, values: &str) -> Result<String, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, values).unwrap();
    let fixed = "template demo chart.tgz -n shop --kube-version 1.34.3 --include-crds -f".split(' ');
    helm(folder, &fixed.chain(file.path().to_str()).collect::<Vec<_>>())
}

/// The lines of a manifest. Helm lists the `crds/` of undeclared subcharts in random order, so those are sorted.
fn lines(manifest: &str) -> Vec<&str> {
    let mut files: Vec<_> = manifest.split("---\n# Source: ").collect();
    let is_crd =
        |file: &&str| file.lines().next().is_none_or(|path| path.contains("/crds/") && !path.contains("/templates/"));
    let crds = files.iter().copied().take_while(is_crd).count();
    files[..crds].sort_unstable();
    // A certificate's lines vary in number and are partly the same in every run, so only its frame is compared.
    let mut in_pem = false;
    let is_kept = move |line: &&str| {
        let was_in_pem = in_pem;
        in_pem = line.contains("-----BEGIN") && !line.contains("-----END") || was_in_pem && !line.contains([':', '-']);
        !(was_in_pem && in_pem)
    };
    files.into_iter().flat_map(str::lines).filter(is_kept).collect()
}

/// What is left of a line with random content: its key, and its length unless it holds a key or certificate.
fn shape(line: &str) -> (&str, usize) {
    (line.split_once(": ").map_or("", |(key, _)| key), line.len().min(300))
}

/// The output must be Helm's byte for byte, except for lines that also differ between two runs of Helm.
fn difference(folder: &Path, values: &str) -> Option<String> {
    let (ours, theirs) = match (render_here(folder, values), render_with_helm(folder, values)) {
        (Ok(ours), Ok(theirs)) => (ours, theirs),
        (Err(_), Err(_)) => return None,
        (ours, theirs) => return Some(format!("ours: {:?}\nHelm: {:?}", ours.err(), theirs.err())),
    };
    let (ours, theirs) = (lines(&ours), lines(&theirs));
    let differs = |at: &usize| ours.get(*at) != theirs.get(*at);
    let mut unexplained: Vec<_> = (0..ours.len().max(theirs.len())).filter(differs).collect();
    // Helm's random order of a map's keys can repeat by chance, so it gets several runs to show that a line varies.
    for _ in 0..30 {
        if unexplained.is_empty() || ours.len() != theirs.len() {
            break;
        }
        let again = render_with_helm(folder, values).unwrap();
        let again = lines(&again);
        let is_like = |at: usize| shape(ours[at]) == shape(theirs[at]) || again.get(at) == Some(&ours[at]);
        unexplained.retain(|&at| again.get(at) == Some(&theirs[at]) || !is_like(at));
    }
    unexplained.first().map(|&at| format!("line {at}\nours: {:?}\nHelm: {:?}", ours.get(at), theirs.get(at)))
}

/// Each case is a chart's folder, a label and values.
fn assert_all_agree(cases: &[(PathBuf, String, String)]) {
    let (queue, differences) = (Mutex::new(cases.iter()), Mutex::new(Vec::new()));
    let work = || {
        while let Some((folder, label, values)) = { || queue.lock().unwrap().next() }() {
            let found = difference(folder, values).map(|found| format!("{} {label}: {found}", folder.display()));
            differences.lock().unwrap().extend(found);
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(work);
        work();
    });
    assert_no_differences(&differences.into_inner().unwrap(), cases.len());
}

#[test]
#[ignore = "needs helm and ../shared/charts"]
fn public_charts_render_as_in_helm() {
    let mut cases = Vec::new();
    for folder in chart_folders() {
        let values = entries(&folder).into_iter().filter(|path| path.extension().is_some_and(|end| end == "yaml"));
        cases.push((folder.clone(), String::new(), String::new()));
        cases.extend(
            values.map(|path| (folder.clone(), path.display().to_string(), std::fs::read_to_string(path).unwrap())),
        );
    }
    assert!(cases.len() > 200, "only {} renders were found", cases.len());
    assert_all_agree(&cases);
}

/// Values that flip some of the booleans in `defaults`. Switches near the top open the most templates.
fn flips(defaults: &Value, rng: &mut fastrand::Rng, one_in: u32) -> Option<Value> {
    match defaults {
        Value::Bool(value) => (rng.u32(..one_in) == 0).then_some((!value).into()),
        Value::Object(map) => {
            let flipped: serde_json::Map<_, _> =
                map.iter().filter_map(|(key, value)| Some((key.clone(), flips(value, rng, one_in + 1)?))).collect();
            (!flipped.is_empty()).then_some(flipped.into())
        }
        _ => None,
    }
}

#[test]
#[ignore = "needs helm and ../shared/charts"]
fn public_charts_agree_with_their_booleans_flipped() {
    let mut rng = rng();
    let mut cases = Vec::new();
    for folder in chart_folders() {
        let defaults = Chart::load(&folder.join("chart.tgz")).unwrap().values(&Default::default()).unwrap();
        for _ in scaled(1) {
            let one_in = [2, 6, 20][rng.usize(..3)];
            let values = flips(&defaults, &mut rng, one_in).unwrap_or_default().to_string();
            cases.push((folder.clone(), values.clone(), values));
        }
    }
    assert_all_agree(&cases);
}
