//! What a run did, as data. It is filled in as the run goes, so that an interrupted run has it too.

use std::cell::{RefCell, RefMut};
use std::collections::HashSet;

use serde::Serialize;

use super::stored::inventory::{Entry, Inventory};
use crate::event::{Event, Events};
use crate::object::Key;
use crate::plan::Converted;
use crate::problem::{Class, Problems};

/// The result of a deploy. No text in it holds a secret.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// The Application's name, if the run got far enough to learn it.
    pub name: Option<String>,
    /// Its namespace.
    pub namespace: Option<String>,
    /// The server's version.
    pub server_version: Option<String>,
    /// Whether the actions are only what would be done.
    pub dry_run: bool,
    /// Whether all objects were applied. A failure after that is one of readiness or of a tester.
    pub applied: bool,
    /// The class of the failure; none for a success.
    pub class: Option<Class>,
    /// The process's exit code.
    pub exit_code: u8,
    /// What was done with each object.
    pub objects: Vec<Outcome>,
    /// The API conversions.
    pub converted: Vec<Converted>,
    /// What an earlier run installed and this one does not.
    pub stale: Vec<Stale>,
    /// The checks and steps that could not run.
    pub skipped: Vec<String>,
    /// What deserves attention, the server's warnings included.
    pub warnings: Vec<String>,
    /// What is wrong.
    pub problems: Problems,
}

impl Report {
    /// Ends the report with these problems.
    pub fn failing(self, problems: Problems) -> Self {
        let class = problems.class();
        Self { class, exit_code: class.map_or(0, Class::exit_code), problems, ..self }
    }
}

/// What was done with one object.
#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    /// The object.
    #[serde(flatten)]
    pub key: Key,
    /// What was done.
    pub action: Action,
}

/// What is done with an object.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// It was not there.
    Created,
    /// It was changed in place.
    Updated,
    /// It was deleted and made anew: a hook, a tester or a finished Job.
    Replaced,
    /// It was right already.
    Unchanged,
    /// It is not ours, and is used as it is.
    Shared,
    /// It needs a running pod, and this cluster runs none.
    Skipped,
}

impl std::fmt::Display for Action {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// An object that the app no longer has.
#[derive(Clone, Debug, Serialize)]
pub struct Stale {
    /// The object.
    #[serde(flatten)]
    pub key: Key,
    /// Whether this run deleted it.
    pub pruned: bool,
    /// Why `--prune` does not delete it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept: Option<String>,
}

impl std::fmt::Display for Stale {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.kept {
            _ if self.pruned => write!(out, "{} pruned", self.key),
            Some(reason) => write!(out, "{} is stale, and kept: {reason}", self.key),
            None => write!(out, "{} is stale; --prune deletes it", self.key),
        }
    }
}

/// The report in the making, and what the inventory does not know yet.
pub(super) struct Journal {
    events: Events,
    report: RefCell<Report>,
    said: RefCell<HashSet<String>>,
    entries: RefCell<Vec<(Key, Option<Entry>)>>,
}

impl Journal {
    pub fn new(events: &Events) -> Self {
        Self {
            events: events.clone(),
            report: RefCell::default(),
            said: RefCell::default(),
            entries: RefCell::default(),
        }
    }

    pub fn report(&self) -> RefMut<'_, Report> {
        self.report.borrow_mut()
    }

    pub fn step(&self, text: impl AsRef<str>) {
        self.events.emit(Event::Step, text);
    }

    pub fn info(&self, text: impl AsRef<str>) {
        self.events.emit(Event::Info, text);
    }

    /// Says it once, however often it is noticed.
    pub fn warn(&self, text: String) {
        if self.said.borrow_mut().insert(text.clone()) {
            self.events.emit(Event::Warning, &text);
            self.report().warnings.push(self.events.secrets().mask(&text));
        }
    }

    pub fn skip(&self, text: String) {
        if self.said.borrow_mut().insert(text.clone()) {
            self.info(format!("skipped: {text}"));
            self.report().skipped.push(self.events.secrets().mask(&text));
        }
    }

    pub fn done(&self, key: &Key, action: Action) {
        if !matches!(action, Action::Unchanged | Action::Skipped) {
            let would = if self.report().dry_run { "would be " } else { "" };
            self.info(format!("{key} {would}{action}"));
        }
        self.report().objects.push(Outcome { key: key.clone(), action });
    }

    pub fn stale(&self, stale: Stale) {
        self.info(stale.to_string());
        self.report().stale.push(stale);
    }

    /// Notes an entry for the next write of the inventory. `None` removes it.
    pub fn note(&self, key: &Key, entry: Option<Entry>) {
        self.entries.borrow_mut().push((key.clone(), entry));
    }

    pub fn has_notes(&self) -> bool {
        !self.entries.borrow().is_empty()
    }

    /// Enters all notes. It can be repeated on a newer inventory that another run wrote meanwhile.
    pub fn enter_into(&self, inventory: &mut Inventory) {
        for (key, entry) in self.entries.borrow().iter() {
            inventory.enter(key, entry.clone());
        }
    }

    pub fn finish(&self, mut problems: Problems) -> Report {
        problems.mask(self.events.secrets());
        let mut report = self.report.take();
        let keys = report.objects.iter_mut().map(|outcome| &mut outcome.key.name);
        let names = keys.chain(report.stale.iter_mut().map(|stale| &mut stale.key.name));
        for name in names.chain(report.converted.iter_mut().map(|converted| &mut converted.object)) {
            *name = self.events.secrets().mask_parameters(name);
        }
        report.failing(problems)
    }
}
