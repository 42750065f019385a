//! Running the Helm hooks of one moment, one after another.

use super::Work;
use super::write::Written;
use crate::health;
use crate::object::Fields;
use crate::plan::Object;
use crate::plan::hooks::{self, When};
use crate::problem::{Class, Result};
use crate::rollout::ready::Wait;
use crate::rollout::{Action, Rollout};

impl<'a> Rollout<'a> {
    /// `verdicts` has those from preflight that still hold.
    pub(in crate::rollout) async fn run_hooks(&self, when: When, mut verdicts: Work<'a>) -> Result<()> {
        let mut to_delete = Vec::new();
        let mut outcome = Ok(());
        for object in hooks::at(when, &self.plan.objects) {
            let verdict = verdicts
                .iter_mut()
                .find(|(other, _)| std::ptr::eq(*other, object))
                .and_then(|(_, verdict)| verdict.take());
            let uid = match self.write(object, verdict, true).await {
                Ok(Written::Blocked | Written::Done { action: Action::Skipped | Action::Shared, .. }) => continue,
                Ok(Written::Done { live, .. }) => live.text("/metadata/uid").to_owned(),
                Err(problems) => {
                    outcome = Err(problems);
                    break;
                }
            };
            if object.runs_to_an_end() {
                outcome = Wait::new(&self.cluster, health::completion, Class::NotReady, "the hook")
                    .until_done(&[object])
                    .await;
            }
            if outcome.is_err() {
                to_delete.extend(object.hook().filter(|hook| hook.delete_on_failure).map(|_| (object, uid)));
                break;
            }
            to_delete.extend(object.hook().filter(|hook| hook.delete_on_success).map(|_| (object, uid)));
        }
        // A later hook may need an earlier one, such as its account, so none goes before all have run.
        for (object, uid) in to_delete.into_iter().rev().filter(|(object, _)| !object.key.holds_data()) {
            outcome = outcome.and(self.delete_hook(object, &uid).await);
        }
        outcome
    }

    async fn delete_hook(&self, object: &Object, uid: &str) -> Result<()> {
        // A failed hook may have used up the time.
        let cluster = self.cluster.within(self.cluster.timeout());
        cluster.delete(object.place(), uid).await.map_err(|failure| object.blame_all(failure))?;
        cluster.gone(object.place(), uid).await?;
        self.journal.note(&object.key, None);
        Ok(())
    }
}
