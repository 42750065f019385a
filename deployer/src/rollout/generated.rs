//! Storing generated passwords and certificates before anything uses them.

use super::Rollout;
use super::app::Planned;
use super::gather::Gathered;
use super::stored::inventory::{Entry, Role};
use super::stored::record::Record;
use super::stored::secrets;
use super::stored::vault::{self, Vault};
use crate::cluster::{Cause, Request};
use crate::object::Fields;
use crate::package::Kind;
use crate::plan::{Object, Wave};
use crate::problem::{Problem, Problems, Result};

impl Rollout<'_> {
    /// The write that keeps the secrets. It is required only if they would otherwise be lost.
    pub(super) async fn check_vault(
        &self,
        planned: &Planned,
        gathered: &Gathered,
        record: &Record,
    ) -> Result<Option<Request>> {
        let Some(vault) = &gathered.state.vault else { return Ok(None) };
        let schema = &gathered.app.package.schema;
        let has_storage_class =
            schema.properties.iter().any(|property| matches!(property.kind, Kind::StorageClass { .. }));
        let outlives = has_storage_class || self.plan.objects.iter().any(may_have_claims);
        let failure =
            match vault.as_ref().map(|vault| vault.write(planned.parameters.kept(), &record.application, outlives)) {
                Ok(None) => return Ok(None),
                Ok(Some(write)) => match self.cluster.send(&write.clone().dry_run()).await {
                    Err(failure) if !vault::lost_the_race(&failure) && failure.cause() != Cause::NoDryRun => failure,
                    _ => return Ok(Some(write)),
                },
                Err(failure) => failure.clone(),
            };
        if !planned.parameters.generated() {
            return Ok(None);
        }
        let key = Vault::key_for(&self.target.name, &self.target.namespace);
        let lacking = self.need(&["get", "create", "patch"], secrets().at(&key.namespace, &key.name)).await;
        let problems =
            lacking.filter(|_| failure.cause() == Cause::Denied).map_or_else(|| failure.problems(), Problems::from);
        let explain = |problem: Problem| Problem {
            message: format!("the generated secrets cannot be stored: {}", problem.message),
            ..problem
        };
        Err(problems.into_iter().map(|problem| explain(problem).object(&key)).collect())
    }

    pub(super) async fn store_secrets(&self, vault: Option<&Vault>, write: Option<Request>) -> Result<bool> {
        let Some(vault) = vault else { return Ok(true) };
        let uid = match write {
            None => vault.uid().map(str::to_owned),
            Some(write) => match self.cluster.send(&write).await {
                Err(failure) if vault::lost_the_race(&failure) => return Ok(false),
                reply => Some(
                    reply
                        .and_then(|reply| reply.value())
                        .map_err(|failure| failure.about(&vault.key))?
                        .text("/metadata/uid")
                        .to_owned(),
                ),
            },
        };
        uid.into_iter().for_each(|uid| self.journal.note(&vault.key, Some(Entry { role: Role::Support, uid })));
        Ok(true)
    }
}

/// An operator may make claims for any custom resource.
fn may_have_claims(object: &Object) -> bool {
    let mentions_claims = || {
        str::from_utf8(&object.body.bytes())
            .is_ok_and(|body| body.contains("\"volumeClaimTemplates\"") || body.contains("\"persistentVolumeClaim\""))
    };
    object.key.is("", "PersistentVolumeClaim")
        || object.wave == Wave::Custom
        || object.wave == Wave::Workloads && mentions_claims()
}
