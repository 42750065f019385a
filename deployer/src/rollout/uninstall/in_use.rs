//! Reasons to keep an object that only a look at the rest of the cluster shows.

use super::Removal;
use crate::cluster::{Cause, Failure, Request, builtin};
use crate::object::{Fields, Key};
use crate::plan::{application_resource, keys};
use crate::problem::Result;
use crate::rollout::for_all;
use crate::rollout::removal::Listed;
use crate::rollout::stored::record::Record;
use crate::rollout::stored::vault::Vault;

impl Removal<'_> {
    /// A volume claim whose data the stored secrets may open. StatefulSets and operators make claims that no inventory
    /// lists, so if the app may have had any, each one in the namespace counts that is not another app's.
    pub(super) async fn claim_in_need(&self, record: &Record) -> Result<Option<String>> {
        let vault = Vault::read(self.cluster, &self.target.name, &self.target.namespace).await?;
        if vault.is_ok_and(|vault| !vault.outlives()) {
            return Ok(None);
        }
        let resource = builtin("v1", "PersistentVolumeClaim", "persistentvolumeclaims", true);
        let claims = self.cluster.list(resource.all_in(record.namespace()), "").await?;
        let owner = self.target.owner();
        let found = claims.iter().find(|claim| claim.annotation(keys::OWNER).is_none_or(|other| other == owner));
        let elsewhere = self
            .removed
            .kept
            .iter()
            .map(|kept| &kept.key)
            .find(|key| key.group.is_empty() && key.kind.starts_with("PersistentVolume"));
        let claim = found
            .map(|claim| format!("PersistentVolumeClaim {}", claim.text("/metadata/name")))
            .or(elsewhere.map(Key::to_string));
        Ok(claim.map(|claim| format!("a reinstall needs its passwords while {claim} remains")))
    }

    /// Deleting a CRD deletes its resources in every namespace, so nobody else may have any, or list the CRD.
    pub(super) async fn other_user_of(&self, crd: &Listed) -> Result<Option<String>> {
        let live = crd.live.value();
        let look = async {
            if let Some(resource) = self.served.preferred(live.text("/spec/group"), live.text("/spec/names/kind")) {
                let all = resource.all_in("");
                let found = self.cluster.collect(all, Request::get(all).list_metadata_only()).await?;
                if found.iter().any(|object| object["metadata"]["deletionTimestamp"].is_null()) {
                    return Ok(Some("resources of its kind remain".to_owned()));
                }
            }
            let mut others = self.cluster.list(application_resource().all_in(""), "").await?;
            others.retain(|other| other["metadata"]["uid"].as_str() != self.target.application_uid.as_deref());
            let reasons = for_all(&others, async |other| {
                let application =
                    format!("Application {}/{}", other.text("/metadata/namespace"), other.text("/metadata/name"));
                match Record::inventory_of(self.cluster, other).await {
                    Ok(Some(inventory)) => {
                        inventory.entries.contains_key(&crd.key).then(|| format!("{application} shares it"))
                    }
                    _ => Some(format!("{application} may share it: its inventory cannot be read")),
                }
            });
            Ok::<_, Failure>(reasons.await.into_iter().flatten().next())
        };
        match look.await {
            Err(failure) if failure.cause() == Cause::Denied => {
                Ok(Some("this account cannot see whether others use it".to_owned()))
            }
            found => Ok(found?),
        }
    }
}
