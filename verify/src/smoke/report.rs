//! The result of a smoke run, as data: steps for each cluster, and one verdict.

use std::time::{Duration, Instant};

use deployer::problem::{Class, Problems};
use deployer::rollout::Report;
use deployer::secrets::Secrets;
use serde::Serialize;

/// The result on every cluster.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Verification {
    /// Whether no step failed.
    pub passed: bool,
    /// The class of the failure.
    pub class: Option<Class>,
    /// The process's exit code.
    pub exit_code: u8,
    /// One for each cluster.
    pub runs: Vec<Run>,
    /// What is wrong, each once.
    pub problems: Problems,
}

impl Verification {
    /// Sums up the runs. `problems` are those that kept a run from starting.
    pub fn of(runs: Vec<Run>, mut problems: Problems) -> Self {
        for problem in runs.iter().flat_map(|run| &run.steps).flat_map(|step| step.problems.iter()) {
            if !problems.0.contains(problem) {
                problems.push(problem.clone());
            }
        }
        let class = problems.class();
        Self { passed: class.is_none(), class, exit_code: class.map_or(0, Class::exit_code), runs, problems }
    }
}

/// The result on one cluster.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    /// The cluster's version.
    pub server_version: String,
    /// The namespace, which is also the app's name.
    pub namespace: String,
    /// Every step, in order.
    pub steps: Vec<Step>,
    /// The checks and objects that were left out of a step.
    pub skipped: Vec<String>,
    /// What deserves attention.
    pub warnings: Vec<String>,
}

/// One part of a run.
#[derive(Serialize)]
pub struct Step {
    /// Which.
    pub name: Stage,
    /// How it ended.
    pub status: Outcome,
    /// How long it took.
    pub seconds: f64,
    /// Why it was skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<&'static str>,
    /// Why it failed.
    #[serde(skip_serializing_if = "Problems::is_empty")]
    pub problems: Problems,
}

/// The parts of a run.
#[derive(Clone, Copy, Eq, PartialEq, Serialize)]
#[serde(into = "&str")]
pub enum Stage {
    /// Provisioning and the first deploy.
    Install,
    /// The app becomes ready and stays so.
    Ready,
    /// Its testers pass.
    Testers,
    /// A second deploy succeeds.
    Redeploy,
    /// Deleting the Application removes the app.
    Delete,
    /// All that the run made is gone.
    Cleanup,
}

impl Stage {
    /// All of them, in order.
    pub const ALL: [Self; 6] = [Self::Install, Self::Ready, Self::Testers, Self::Redeploy, Self::Delete, Self::Cleanup];
}

impl From<Stage> for &str {
    fn from(stage: Stage) -> Self {
        match stage {
            Stage::Install => "install",
            Stage::Ready => "ready",
            Stage::Testers => "testers",
            Stage::Redeploy => "redeploy",
            Stage::Delete => "delete",
            Stage::Cleanup => "cleanup",
        }
    }
}

/// How a step ended.
#[derive(Clone, Copy, Eq, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// It ran, and all was well.
    Passed,
    /// It ran, and found problems.
    Failed,
    /// It did not run.
    Skipped,
}

impl Run {
    pub(super) fn new(namespace: &str) -> Self {
        let step = |name| Step {
            name,
            status: Outcome::Skipped,
            seconds: 0.0,
            reason: Some("an earlier step failed"),
            problems: Problems::default(),
        };
        let steps = Stage::ALL.map(step).into();
        Self {
            server_version: "unknown".to_owned(),
            namespace: namespace.to_owned(),
            steps,
            skipped: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub(super) fn note(&mut self, report: &Report) {
        self.skipped.extend_from_slice(&report.skipped);
        self.warnings.extend_from_slice(&report.warnings);
    }

    /// Ends a step. It gives nothing if the step failed.
    pub(super) fn end(&mut self, stage: Stage, started: Instant, problems: Problems) -> Option<()> {
        let passed = problems.is_empty();
        self.record(stage, started.elapsed(), problems);
        passed.then_some(())
    }

    pub(super) fn record(&mut self, name: Stage, took: Duration, problems: Problems) {
        let status = if problems.is_empty() { Outcome::Passed } else { Outcome::Failed };
        self.set(Step { name, status, seconds: took.as_millis() as f64 / 1000.0, reason: None, problems });
    }

    pub(super) fn skip(&mut self, name: Stage, reason: &'static str) {
        self.set(Step {
            name,
            status: Outcome::Skipped,
            seconds: 0.0,
            reason: Some(reason),
            problems: Problems::default(),
        });
    }

    fn set(&mut self, step: Step) {
        if let Some(place) = self.steps.iter_mut().find(|other| other.name == step.name) {
            *place = step;
        }
    }

    pub(super) fn finish(mut self, secrets: &Secrets) -> Self {
        self.steps.iter_mut().for_each(|step| step.problems.mask(secrets));
        self.warnings.iter_mut().for_each(|warning| *warning = secrets.mask(warning));
        self
    }
}
