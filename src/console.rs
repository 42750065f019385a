//! All that the process prints: results to stdout, progress and errors to stderr.

use std::io::{IsTerminal, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use clap::ValueEnum;
use deployer::event::{Event, Events};
use deployer::problem::{Class, Problems};
use indicatif::ProgressBar;
use serde::Serialize;
use serde_json::json;

/// The form of a command's result.
#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Output {
    /// For people.
    #[default]
    Text,
    /// One JSON document, also on failure.
    Json,
}

pub struct Console {
    output: Output,
    progress: Arc<Progress>,
    events: Events,
}

impl Console {
    pub fn new(output: Output) -> Self {
        let progress = Arc::new(Progress::default());
        let shown = progress.clone();
        Self { output, progress, events: Events::new(move |event| shown.show(event)) }
    }

    /// The sink to hand to the libraries.
    pub fn events(&self) -> &Events {
        &self.events
    }

    pub fn wants_json(&self) -> bool {
        self.output == Output::Json
    }

    /// Writes a result to stdout. A reader that has gone, as `head` does, is no error.
    pub fn print(&self, text: &str) {
        self.progress.stop_waiting();
        let _ = std::io::stdout().write_all(text.as_bytes());
    }

    pub fn print_json(&self, result: &impl Serialize) {
        self.print(&(serde_json::to_string_pretty(result).unwrap_or_default() + "\n"));
    }

    /// Prints a command's result in the chosen form and its problems on stderr, and gives the exit code.
    pub fn finish(&self, result: &impl Serialize, text: &str, problems: &Problems) -> u8 {
        let code = self.explain(problems.clone());
        if self.wants_json() {
            self.print_json(result)
        } else {
            self.print(text)
        }
        code
    }

    /// Ends a command that has no result, and gives the exit code.
    pub fn fail(&self, mut problems: Problems) -> u8 {
        problems.mask(self.events.secrets());
        let class = problems.class().unwrap_or(Class::Internal);
        if self.wants_json() {
            self.print_json(&json!({"class": class, "exitCode": class.exit_code(), "problems": problems}));
        }
        self.explain(problems).max(1)
    }

    /// The one place where problems become an exit code.
    fn explain(&self, mut problems: Problems) -> u8 {
        let Some(class) = problems.class() else { return 0 };
        problems.mask(self.events.secrets());
        self.progress.stop_waiting();
        let (code, who) = (class.exit_code(), class.who_acts());
        self.progress.line(&format!("{problems}Failed as `{class}` (exit {code}). Who acts: {who}."));
        code
    }
}

/// Progress on stderr: a live line for what is awaited in a terminal, plain lines elsewhere.
#[derive(Default)]
struct Progress {
    spinner: Mutex<Option<ProgressBar>>,
}

impl Progress {
    fn show(&self, event: Event) {
        match event {
            Event::Step(text) => {
                self.stop_waiting();
                self.line(&text);
            }
            Event::Waiting(text) if std::io::stderr().is_terminal() => {
                let mut spinner = self.spinner.lock().unwrap_or_else(PoisonError::into_inner);
                let spinner = spinner.get_or_insert_with(ProgressBar::new_spinner);
                spinner.set_message(text);
                spinner.enable_steady_tick(Duration::from_millis(100));
            }
            Event::Info(text) | Event::Waiting(text) => self.line(&format!("  {text}")),
            Event::Warning(text) => self.line(&format!("warning: {text}")),
            Event::Log(text) => self.line(&text),
        }
    }

    fn line(&self, text: &str) {
        let write = || drop(std::io::stderr().write_all(format!("{text}\n").as_bytes()));
        match &*self.spinner.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(spinner) => spinner.suspend(write),
            None => write(),
        }
    }

    fn stop_waiting(&self) {
        if let Some(spinner) = self.spinner.lock().unwrap_or_else(PoisonError::into_inner).take() {
            spinner.finish_and_clear();
        }
    }
}
