//! Asking the server what this account may do. Every account may ask.

use serde_json::json;

use super::{Cluster, Failure, Request, builtin};
use crate::rights::Rule;

const AUTHORIZATION: &str = "authorization.k8s.io/v1";

/// No namespace can have this name, so only the rules that hold cluster-wide hold in it.
const NO_NAMESPACE: &str = "-";

impl Cluster {
    /// Whether any of the server's authorizers allows a verb. An empty namespace or name means all. One request.
    pub async fn may(
        &self,
        verb: &str,
        (group, plural): (&str, &str),
        namespace: &str,
        name: &str,
    ) -> Result<bool, Failure> {
        let reviews = builtin(AUTHORIZATION, "SelfSubjectAccessReview", "selfsubjectaccessreviews", false);
        let attributes =
            json!({"verb": verb, "group": group, "resource": plural, "namespace": namespace, "name": name});
        let review = json!({"spec": {"resourceAttributes": attributes}});
        Ok(self.send(&Request::create(reviews.all_in(""), &review)).await?.value()?["status"]["allowed"] == true)
    }

    /// The RBAC rules that the account holds in a namespace, or cluster-wide for an empty one. These are what the
    /// server compares a new role or binding with. One request.
    pub async fn rules(&self, namespace: &str) -> Result<Vec<Rule>, Failure> {
        let reviews = builtin(AUTHORIZATION, "SelfSubjectRulesReview", "selfsubjectrulesreviews", false);
        let review = json!({"spec": {"namespace": if namespace.is_empty() { NO_NAMESPACE } else { namespace }}});
        let answer = self.send(&Request::create(reviews.all_in(""), &review)).await?.value()?;
        let lists = ["resourceRules", "nonResourceRules"].map(|list| answer["status"][list].as_array());
        Ok(lists.into_iter().flatten().flatten().filter_map(|rule| serde_json::from_value(rule.clone()).ok()).collect())
    }
}
