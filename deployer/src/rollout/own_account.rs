//! Removing the deployer's account, so that its rights do not outlast the install.

use std::time::Duration;

use serde_json::{Value, json};

use super::{Rollout, for_all};
use crate::cluster::{Cause, Request, account_resource};
use crate::object::Fields;
use crate::plan::keys;

impl Rollout<'_> {
    /// The last call of a successful run, since it ends our rights. A failure here leaves the install as good as it was.
    pub(super) async fn remove_own_account(&self) {
        let cluster = self.cluster.within(Duration::from_secs(10));
        let resource = account_resource();
        let accounts = resource.all_in(&self.target.namespace);
        let selector =
            format!("{}={},{}={}", keys::NAME_LABEL, self.target.name, keys::COMPONENT_LABEL, keys::DEPLOYER_COMPONENT);
        let mut outcome =
            cluster.send(&Request::delete(accounts, &json!({})).with("labelSelector", &selector)).await.map(drop);
        if outcome.as_ref().is_err_and(|failure| failure.cause() == Cause::Denied) {
            let each = async |account: Value| {
                cluster
                    .delete(
                        resource.at(accounts.namespace, account.text("/metadata/name")),
                        account.text("/metadata/uid"),
                    )
                    .await
            };
            outcome =
                async { for_all(cluster.list(accounts, &selector).await?, each).await.into_iter().collect() }.await;
        }
        // A retry of a deletion that went through finds that we no longer exist.
        if let Some(failure) = outcome.err().filter(|failure| failure.cause() != Cause::Unauthorized) {
            self.journal.warn(format!("the deployer's own account was not removed: {failure}"));
        }
    }
}
