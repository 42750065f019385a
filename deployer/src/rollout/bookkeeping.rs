//! What a deploy writes down about itself, before and after it applies the app.

use serde_json::Value;

use super::preflight::Verdict;
use super::removal::Listed;
use super::stored::delete_hooks;
use super::stored::record::{self, Record};
use super::{Action, Rollout, failure};
use crate::cluster::Cause;
use crate::object::Fields;
use crate::plan::{Object, Stage, keys};
use crate::problem::Result;

impl Rollout<'_> {
    /// Lists each object before it is written, so that a run which is killed leaves nothing unknown behind.
    pub(super) async fn write_ahead(
        &self,
        verdicts: &[(&Object, Verdict)],
        stale: &[Listed],
        record: &mut Record,
    ) -> Result<()> {
        let due = || verdicts.iter().filter(|(object, _)| self.needs_a_pod(object).is_none());
        for (object, verdict) in due() {
            self.note(object, verdict.action, if verdict.action == Action::Created { "" } else { &verdict.uid });
        }
        stale.iter().for_each(|listed| listed.note_uid(self.journal));
        if stale.is_empty() && due().all(|(object, verdict)| verdict.writes.is_empty() && object.stage != Stage::Tester)
        {
            return Ok(());
        }
        record.write(&self.cluster, &record::phase("Pending"), |inventory| self.journal.enter_into(inventory)).await
    }

    pub(super) async fn store_delete_hooks(&self, record: &Record) -> Result<()> {
        let key = delete_hooks::key(record);
        match delete_hooks::save(&self.cluster, self.plan, record).await {
            Ok(None) => {}
            Ok(entry) => self.journal.note(&key, entry),
            Err(failure) if failure.cause() == Cause::Denied => {
                self.journal
                    .warn(format!("`uninstall` will not run the delete hooks: this account may not write {key}"));
            }
            Err(failure) => return Err(failure.about(key)),
        }
        Ok(())
    }

    pub(super) async fn record_success(&self, record: &mut Record) -> Result<()> {
        let mut patch = record::phase("Success");
        patch.set(&["metadata", "annotations", keys::FAILURE], Value::Null);
        let written = record.write(&self.cluster, &patch, |inventory| {
            self.journal.enter_into(inventory);
            inventory.revision = inventory.revision.max(self.target.revision);
        });
        written.await?;
        failure::clear_condition(&self.cluster, &record.application).await;
        Ok(())
    }
}
