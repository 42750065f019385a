//! Telling the steps of one deploy apart. A Job shows them only in its log, so they are read from the events.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use deployer::event::{Event, Events};
use deployer::problem::{Class, Problems};
use deployer::rollout::ready::{LOG_PREFIX, READY_STEP, TESTERS_STEP};

use super::{Run, Stage};

pub struct Progress {
    started: Instant,
    ready: Arc<OnceLock<Instant>>,
    testers: Arc<OnceLock<Instant>>,
}

impl Progress {
    pub fn start() -> Self {
        Self { started: Instant::now(), ready: Arc::default(), testers: Arc::default() }
    }

    /// `events`, with each one also shown to this.
    pub fn watching(&self, events: &Events) -> Events {
        let (ready, testers) = (self.ready.clone(), self.testers.clone());
        events.observed(move |event| {
            let (Event::Step(text) | Event::Log(text)) = event else { return };
            if text == READY_STEP {
                ready.get_or_init(Instant::now);
            } else if text == TESTERS_STEP || text.starts_with(LOG_PREFIX) {
                testers.get_or_init(Instant::now);
            }
        })
    }

    /// Enters the install, readiness and the testers in `run`. It gives nothing if one of them failed.
    pub fn conclude(&self, run: &mut Run, problems: Problems, no_pods: bool) -> Option<()> {
        let now = Instant::now();
        let testers = self.testers.get().copied().or((problems.class() == Some(Class::TestFailed)).then_some(now));
        let ready = self.ready.get().copied().or(testers).or(problems.is_empty().then_some(now));
        let begun: Vec<(Stage, Instant)> =
            [(Stage::Install, Some(self.started)), (Stage::Ready, ready), (Stage::Testers, testers)]
                .into_iter()
                .filter(|(stage, _)| !no_pods || *stage == Stage::Install)
                .filter_map(|(stage, at)| Some((stage, at?)))
                .collect();
        for pair in begun.windows(2) {
            if let [(stage, from), (_, until)] = pair {
                run.record(*stage, until.duration_since(*from), Problems::default());
            }
        }
        let (last, from) = begun.last()?;
        run.end(*last, *from, problems)?;
        if no_pods {
            [Stage::Ready, Stage::Testers].into_iter().for_each(|stage| run.skip(stage, "no pod runs in a sandbox"));
        } else if testers.is_none() {
            run.skip(Stage::Testers, "the app has none");
        }
        Some(())
    }
}
