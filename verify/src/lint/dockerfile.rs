//! A vendor's Dockerfile that relies on the scripts in Google's base image, which ours does not have.

use std::path::Path;

use deployer::package::files::read_text;
use deployer::problem::{Class, Problem};

use super::Report;
use crate::image::SERVICE_NAME_ANNOTATION;

const SCRIPTS: [&str; 4] = ["deploy.sh", "deploy_with_tests.sh", "create_manifests.sh", "clean_iam_resources.sh"];
const EDITORS: [&str; 12] =
    ["sed", "awk", "perl", "patch", "tee", "cat", "echo", "printf", "cp", "mv", "install", "rm"];

pub fn check(dir: &Path, report: &mut Report) {
    for file in ["Dockerfile", "deployer/Dockerfile"].into_iter().filter(|file| dir.join(file).is_file()) {
        let Some(text) = report.keep(read_text(&dir.join(file), file)) else { continue };
        for (line, instruction) in instructions(&text) {
            let problem = |message: String| Problem::new(Class::Package, message).file(file).line(line);
            let (verb, rest) = instruction.trim().split_once(char::is_whitespace).unwrap_or_default();
            let verb = verb.to_ascii_uppercase();
            if let Some(script) = edited_script(&verb, rest) {
                report.error(problem(format!("it changes /bin/{script}, which is no script in this deployer")).fix(
                    "run extra steps as a Job with a `helm.sh/hook` annotation, put CRDs in the chart's crds/ or among the \
                     templates, and set options with ENV: WAIT_FOR_READY_TIMEOUT, TESTER_TIMEOUT or a DEPLOYER_ variable",
                ));
            }
            if verb == "LABEL" && rest.contains(SERVICE_NAME_ANNOTATION) {
                let problem = problem(
                    "the service name is a label here, and the Marketplace reads only an annotation".to_owned(),
                );
                report.advise(
                    problem
                        .fix("build with `deployer package --service-name`, or annotate the pushed image's manifest"),
                );
            }
        }
    }
}

/// Each instruction on one line, with the number of its first.
fn instructions(text: &str) -> Vec<(usize, String)> {
    let mut found: Vec<(usize, String)> = Vec::new();
    let mut continues = false;
    let lines = text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
    for (line, number) in lines {
        let words = line.trim_end_matches('\\');
        match found.last_mut().filter(|_| continues) {
            Some((_, instruction)) => instruction.extend([" ", words]),
            None => found.push((number, words.to_owned())),
        }
        continues = line.ends_with('\\');
    }
    found
}

fn edited_script(verb: &str, arguments: &str) -> Option<&'static str> {
    let words = |text| {
        str::split(text, |letter: char| letter.is_whitespace() || "\"'[],>".contains(letter))
            .filter(|word| !word.is_empty())
    };
    let in_bin = |text| {
        SCRIPTS.into_iter().find(|script| {
            words(text)
                .any(|word| word.strip_suffix(script).is_some_and(|folder| ["/bin/", "/usr/bin/"].contains(&folder)))
        })
    };
    match verb {
        "COPY" | "ADD" => {
            let destination = words(arguments).next_back()?;
            let into_bin = ["/bin", "/usr/bin"].contains(&destination.trim_end_matches('/'));
            let named =
                |script: &&str| into_bin && words(arguments).any(|word| word.rsplit('/').next() == Some(script));
            in_bin(destination).or(SCRIPTS.into_iter().find(named))
        }
        // Making a link of that name is what a base image does.
        "RUN" => arguments
            .split("&&")
            .filter(|command| {
                words(command).any(|word| EDITORS.contains(&word)) && !words(command).any(|word| word == "ln")
            })
            .find_map(in_bin),
        _ => None,
    }
}
