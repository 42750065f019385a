//! What went wrong, where, and who must act. Every failure in the project is a list of these.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::object::Source;
use crate::secrets::Secrets;

/// The kind of a failure. Its number is the exit code.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    /// A bug in the deployer.
    Internal = 1,
    /// Wrong arguments.
    Usage = 2,
    /// A value is missing, unknown or breaks the schema.
    Parameters = 10,
    /// The schema, layout, Application resource or image is wrong, or past a limit.
    Package = 11,
    /// A template does not parse or run, or its output is not YAML.
    Template = 12,
    /// An object is invalid.
    Manifest = 13,
    /// The cluster lacks an API, a version or the Application CRD.
    Incompatible = 14,
    /// Credentials or RBAC.
    Forbidden = 15,
    /// Admission policy, Pod Security or quota said no.
    Rejected = 16,
    /// Another app owns the object, or a field is immutable.
    Conflict = 17,
    /// No answer in time, or interrupted.
    Unavailable = 18,
    /// A workload or hook failed or did not become ready.
    NotReady = 19,
    /// A tester failed.
    TestFailed = 20,
    /// Uninstalling left objects behind.
    Leftovers = 21,
}

impl Class {
    /// The process's exit code.
    pub fn exit_code(self) -> u8 {
        self as u8
    }

    /// The class that ends a process with this code.
    pub fn from_exit_code(code: u64) -> Option<Self> {
        use Class::*;
        let all = [
            Internal,
            Usage,
            Parameters,
            Package,
            Template,
            Manifest,
            Incompatible,
            Forbidden,
            Rejected,
            Conflict,
            Unavailable,
            NotReady,
            TestFailed,
            Leftovers,
        ];
        all.into_iter().find(|class| u64::from(class.exit_code()) == code)
    }

    /// The name in reports and in the manual.
    pub fn name(self) -> &'static str {
        match self {
            Self::Internal => "internal",
            Self::Usage => "usage",
            Self::Parameters => "parameters",
            Self::Package => "package",
            Self::Template => "template",
            Self::Manifest => "manifest",
            Self::Incompatible => "incompatible",
            Self::Forbidden => "forbidden",
            Self::Rejected => "rejected",
            Self::Conflict => "conflict",
            Self::Unavailable => "unavailable",
            Self::NotReady => "not-ready",
            Self::TestFailed => "test-failed",
            Self::Leftovers => "leftovers",
        }
    }

    /// Who can put it right.
    pub fn who_acts(self) -> &'static str {
        match self {
            Self::Internal => "the deployer's maintainers",
            Self::Usage => "the caller",
            Self::Parameters | Self::Conflict => "the customer",
            Self::Package | Self::Template | Self::Manifest | Self::NotReady | Self::TestFailed | Self::Leftovers => {
                "the app's vendor"
            }
            Self::Incompatible | Self::Rejected => "the cluster's administrator",
            Self::Forbidden => "the app's vendor or the cluster's administrator",
            Self::Unavailable => "anyone, by running again",
        }
    }
}

impl fmt::Display for Class {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

/// One thing that is wrong.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct Problem {
    /// Its kind.
    pub class: Class,
    /// What is wrong, in a sentence that starts in lower case and has no full stop.
    pub message: String,
    /// The object concerned, as `Kind namespace/name`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub object: Option<String>,
    /// The file that caused it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line in that file, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// The field or parameter, as a dotted path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// Evidence of several lines: source, events or a log.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// What to do next.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
}

impl Problem {
    /// A problem with no place yet.
    pub fn new(class: Class, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { class, message, object: None, file: None, line: None, field: None, detail: None, fix: None }
    }

    /// Names the object.
    pub fn object(self, object: impl ToString) -> Self {
        Self { object: Some(object.to_string()), ..self }
    }

    /// Names the file.
    pub fn file(self, file: impl ToString) -> Self {
        Self { file: Some(file.to_string()), ..self }
    }

    /// Names the line.
    pub fn line(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }

    /// Names the file and line that an object came from.
    pub fn source(self, source: &Source) -> Self {
        Self { file: Some(source.file.to_string()), line: source.line, ..self }
    }

    /// Names the field or parameter.
    pub fn field(self, field: impl Into<String>) -> Self {
        Self { field: Some(field.into()), ..self }
    }

    /// Adds evidence.
    pub fn detail(self, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()), ..self }
    }

    /// Says what to do next.
    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    /// The one-line form, followed by the evidence and the fix on indented lines.
    pub fn in_full(&self) -> String {
        let evidence = self.detail.iter().flat_map(|detail| detail.lines()).map(|line| format!("    {line}\n"));
        let fix = self.fix.iter().map(|fix| format!("  fix: {}\n", fix.trim_end().replace('\n', "\n    ")));
        std::iter::once(format!("{self}\n")).chain(evidence).chain(fix).collect()
    }
}

impl fmt::Display for Problem {
    /// The one-line form, without the evidence and the fix.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for place in [&self.object, &self.field].into_iter().flatten() {
            write!(out, "{place}: ")?;
        }
        out.write_str(&self.message)?;
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(out, " ({file}:{line})"),
            (Some(file), None) => write!(out, " ({file})"),
            (None, _) => Ok(()),
        }
    }
}

/// All the problems that a step found.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Problems(pub Vec<Problem>);

/// A value, or all the reasons why there is none.
pub type Result<T, E = Problems> = std::result::Result<T, E>;

impl Problems {
    /// Adds one.
    pub fn push(&mut self, problem: Problem) {
        self.0.push(problem);
    }

    /// Whether nothing is wrong.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each problem, in the order found.
    pub fn iter(&self) -> std::slice::Iter<'_, Problem> {
        self.0.iter()
    }

    /// The class that gives the exit code: the lowest.
    pub fn class(&self) -> Option<Class> {
        self.iter().map(|problem| problem.class).min()
    }

    /// Takes in the problems of `result`, so that the search for others can go on.
    pub fn keep<T>(&mut self, result: Result<T, impl Into<Self>>) -> Option<T> {
        result.map_err(|problems| self.extend(problems.into())).ok()
    }

    /// Takes each secret out of every text.
    pub fn mask(&mut self, secrets: &Secrets) {
        for Problem { message, object, field, detail, fix, .. } in &mut self.0 {
            for text in [object, field, detail].into_iter().flatten().chain([message]) {
                *text = secrets.mask(text);
            }
            *fix = fix.as_deref().map(|fix| secrets.mask_parameters(fix));
        }
    }

    /// `value` if nothing is wrong.
    pub fn or<T>(self, value: T) -> Result<T> {
        if self.is_empty() { Ok(value) } else { Err(self) }
    }
}

impl From<Problem> for Problems {
    fn from(problem: Problem) -> Self {
        Self(vec![problem])
    }
}

impl Extend<Problem> for Problems {
    fn extend<I: IntoIterator<Item = Problem>>(&mut self, problems: I) {
        self.0.extend(problems);
    }
}

impl FromIterator<Problem> for Problems {
    fn from_iter<I: IntoIterator<Item = Problem>>(problems: I) -> Self {
        Self(problems.into_iter().collect())
    }
}

impl IntoIterator for Problems {
    type Item = Problem;
    type IntoIter = std::vec::IntoIter<Problem>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl fmt::Display for Problems {
    /// The full form, for a log.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|problem| write!(out, "error[{}]: {}", problem.class, problem.in_full()))
    }
}

impl std::error::Error for Problems {}

/// The candidate that `misspelt` most likely meant, if one is close.
pub fn nearest<'a>(misspelt: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let misspelt = misspelt.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (strsim::damerau_levenshtein(&misspelt, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= (misspelt.len() / 3).max(1))
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}
