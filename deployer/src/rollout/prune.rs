//! What an earlier run installed and the app no longer has.

use super::removal::{Fate, Listed};
use super::stored::inventory::Role;
use super::stored::record::Record;
use super::{Rollout, for_all};
use crate::object::Key;
use crate::problem::{Problems, Result};

impl Rollout<'_> {
    /// The stale objects, as they are now. With `--prune`, the rights to delete them are checked.
    pub(super) async fn find_stale(&self, record: &Record) -> Result<Vec<Listed>> {
        let entries = record.inventory.entries.iter();
        // An object whose kind did not exist yet is listed under our namespace, and may prove to be cluster-scoped.
        let is_planned = |key: &Key| {
            self.planned.contains(key) || self.planned.contains(&Key { namespace: String::new(), ..key.clone() })
        };
        let dropped = entries.filter(|(key, entry)| matches!(entry.role, Role::App | Role::Shared) && !is_planned(key));
        let stale = Listed::read_all(&self.cluster, self.served, dropped, &self.target.owner()).await?;
        let mut problems = Problems::default();
        for listed in stale.iter().filter(|listed| self.options.prune && listed.fate == Fate::Delete) {
            problems.extend(self.need(&["delete"], listed.place()).await.map(|problem| problem.object(&listed.key)));
        }
        problems.or(stale)
    }

    /// Reports the stale objects, and deletes those that it may if asked to.
    pub(super) async fn prune(&self, stale: &[Listed], delete: bool) -> Result<()> {
        let outcomes = for_all(stale, async |listed| {
            let pruned = delete && listed.fate == Fate::Delete;
            if pruned {
                self.cluster.delete(listed.place(), &listed.uid).await.map_err(|failure| failure.about(&listed.key))?;
            }
            if pruned || matches!(listed.fate, Fate::Gone | Fate::NotOurs(_)) {
                self.journal.note(&listed.key, None);
            }
            listed.as_stale(pruned).into_iter().for_each(|stale| self.journal.stale(stale));
            Ok::<_, Problems>(())
        });
        outcomes.await.into_iter().filter_map(Result::err).flatten().collect::<Problems>().or(())
    }
}
