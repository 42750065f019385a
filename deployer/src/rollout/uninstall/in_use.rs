//! Reasons to keep an object that only a look at the rest of the cluster shows.

use super::Removal;
use crate::cluster::{Cause, Failure, Request, builtin};
use crate::object::{Fields, Key};
use crate::plan::{application_resource, keys};
use crate::problem::Result;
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
            let applications = application_resource();
            for other in self.cluster.list(applications.all_in(""), "").await? {
                let (name, namespace) = (other.text("/metadata/name"), other.text("/metadata/namespace"));
                let record = Record::read(self.cluster, name, namespace).await;
                let lists_it = record.map_or(true, |record| {
                    record.is_some_and(|record| record.inventory.entries.contains_key(&crd.key))
                });
                if lists_it && (name, namespace) != (&self.target.name, &self.target.namespace) {
                    return Ok(Some(format!("Application {namespace}/{name} shares it")));
                }
            }
            Ok::<_, Failure>(None)
        };
        match look.await {
            Err(failure) if failure.cause() == Cause::Denied => {
                Ok(Some("this account cannot see whether others use it".to_owned()))
            }
            found => Ok(found?),
        }
    }
}
