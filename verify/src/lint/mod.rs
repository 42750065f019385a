//! Every problem that can be found without a cluster.
//!
//! An error is something that the Marketplace refuses or that stops an install. All else is advice.

mod app;
mod containers;
mod dockerfile;
mod image;
mod objects;
mod rights;
mod schema;

use std::collections::HashSet;
use std::path::Path;

use deployer::compat::KubeVersion;
use deployer::package::OpenOptions;
use deployer::params::Sources;
use deployer::problem::{Problem, Problems, Result};
use deployer::secrets::Secrets;
use serde::Serialize;

pub use image::lint_image;

/// What to lint an app with.
#[derive(Clone, Default)]
pub struct Options {
    /// Fills `$REGISTRY` in a source schema.
    pub registry: Option<String>,
    /// Fills `$TAG` in a source schema.
    pub tag: Option<String>,
    /// Parameter values. What an install would need beyond them is made up.
    pub sources: Sources,
    /// The versions to fit the objects to. None means the newest that the schema allows.
    pub kube_versions: Vec<KubeVersion>,
}

impl Options {
    fn open(&self, test: bool) -> OpenOptions {
        OpenOptions { test, registry: self.registry.clone(), tag: self.tag.clone() }
    }
}

/// All that was found, each thing once.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    /// What fails the lint.
    pub errors: Problems,
    /// What is worth a look.
    pub advice: Problems,
    /// Checks that could not run, each with the reason.
    pub skipped: Vec<String>,
    /// The app is rendered several ways, and most findings are the same in each.
    #[serde(skip)]
    seen: HashSet<String>,
    /// How the app is being rendered, where that is not with its defaults.
    #[serde(skip)]
    variant: Option<String>,
}

impl Report {
    fn error(&mut self, problem: Problem) {
        let new = self.first_time(problem);
        self.errors.extend(new);
    }

    fn advise(&mut self, problem: Problem) {
        let new = self.first_time(problem);
        self.advice.extend(new);
    }

    fn skip(&mut self, check: impl Into<String>) {
        let check = check.into();
        if self.seen.insert(check.clone()) {
            self.skipped.push(check);
        }
    }

    fn keep<T>(&mut self, result: Result<T, impl Into<Problems>>) -> Option<T> {
        result.map_err(|problems| problems.into().into_iter().for_each(|problem| self.error(problem))).ok()
    }

    fn first_time(&mut self, mut problem: Problem) -> Option<Problem> {
        // A sidecar that a parameter adds moves the containers after it, and the test overlay moves files.
        let field = problem.field.as_deref().unwrap_or_default().replace(|letter: char| letter.is_ascii_digit(), "");
        let place = if problem.object.is_some() {
            format!("{:?} {field}", problem.object)
        } else {
            format!("{:?} {:?} {:?}", problem.file, problem.line, problem.field)
        };
        if !self.seen.insert(format!("{place} {}", problem.message)) {
            return None;
        }
        if let Some(variant) = &self.variant {
            problem.message = format!("{}, {variant}", problem.message);
        }
        Some(problem)
    }

    fn masked(mut self, secrets: &Secrets) -> Self {
        self.errors.mask(secrets);
        self.advice.mask(secrets);
        self
    }
}

/// Lints the app in `dir`.
pub fn lint_folder(dir: &Path, options: &Options, secrets: &Secrets) -> Report {
    let mut report = Report::default();
    let found = app::check(dir, options, secrets, &mut report);
    for container in &found.on_deployer_image {
        report.advise(containers::needs_a_base(container));
    }
    dockerfile::check(dir, &mut report);
    report.skip("the image's annotation, tags and platform: lint it with --deployer once it is pushed");
    report.masked(secrets)
}
