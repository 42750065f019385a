//! A smoke run as JUnit XML: a suite for each cluster, and a case for each step.

use std::path::Path;
use std::time::Duration;

use deployer::problem::Problems;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use verify::smoke::{Outcome, Step, Verification};

pub fn write(verification: &Verification, path: &Path) -> std::io::Result<()> {
    let mut report = Report::new("deployer verify");
    let mut unplaced = verification.problems.clone();
    for run in &verification.runs {
        let mut suite = TestSuite::new(format!("Kubernetes {}", run.server_version));
        suite.add_test_cases(run.steps.iter().map(|step| case(step, &run.server_version)));
        report.add_test_suite(suite);
        unplaced.0.retain(|problem| run.steps.iter().all(|step| !step.problems.0.contains(problem)));
    }
    if !unplaced.is_empty() {
        let mut suite = TestSuite::new("setup");
        suite.add_test_case(TestCase::new("setup", failure(&unplaced)));
        report.add_test_suite(suite);
    }
    report.serialize(std::fs::File::create(path)?).map_err(std::io::Error::other)
}

fn case(step: &Step, version: &str) -> TestCase {
    let mut status = match step.status {
        Outcome::Passed => TestCaseStatus::success(),
        Outcome::Failed => failure(&step.problems),
        Outcome::Skipped => TestCaseStatus::skipped(),
    };
    if let Some(reason) = step.reason {
        status.set_message(reason);
    }
    let mut case = TestCase::new(<&str>::from(step.name), status);
    case.set_classname(version).set_time(Duration::from_secs_f64(step.seconds));
    case
}

fn failure(problems: &Problems) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
    if let (Some(class), Some(first)) = (problems.class(), problems.iter().next()) {
        status.set_type(class.name()).set_message(first.to_string()).set_description(problems.to_string());
    }
    status
}
