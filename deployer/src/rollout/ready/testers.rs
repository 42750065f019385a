//! After the apply: readiness, then the testers.

use super::{LOG_PREFIX, READY_STEP, TESTERS_STEP, Wait, with_logs};
use crate::health;
use crate::plan::{Availability, Object, Stage};
use crate::problem::{Class, Result};
use crate::rollout::Rollout;

impl Rollout<'_> {
    pub(in crate::rollout) async fn await_ready(&self) -> Result<()> {
        if self.options.no_pods {
            self.journal.skip("readiness: no pod runs here".to_owned());
            return Ok(());
        }
        self.journal.step(READY_STEP);
        let main = self.plan.objects.iter().filter(|object| object.stage == Stage::Main && !object.key.is_crd());
        let (mut objects, mut late) = (Vec::new(), Vec::new());
        for object in main.filter(|object| health::has_health(&object.key.group, &object.key.kind)) {
            match object.availability {
                Availability::Unknown => late.push(self.await_kind(object).await?),
                _ => objects.push(object),
            }
        }
        objects.extend(&late);
        Wait::new(&self.cluster, health::assess, Class::NotReady, "readiness")
            .settling(self.options.settle)
            .until_done(&objects)
            .await
    }

    pub(in crate::rollout) async fn run_testers(&self) -> Result<()> {
        let testers = self.plan.objects.iter().filter(|object| object.stage == Stage::Tester);
        let (running, supporting): (Vec<&Object>, Vec<&Object>) = testers.partition(|object| object.runs_to_an_end());
        match running.len() {
            0 => self.journal.skip("testers: the app has none".to_owned()),
            _ if self.options.no_pods => {}
            _ => self.journal.step(TESTERS_STEP),
        }
        for group in [&supporting, &running] {
            self.apply_in_waves(group.iter().map(|object| (*object, None)).collect()).await?;
        }
        if self.options.no_pods {
            return Ok(());
        }
        let wait = Wait::new(&self.cluster, health::completion, Class::TestFailed, "the tester");
        with_logs(&self.cluster, &running, LOG_PREFIX, wait.until_done(&running)).await
    }
}
