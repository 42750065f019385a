//! Whether the app's new objects, taken together, fit the namespace's quotas.

use serde_json::Value;

use super::Verdict;
use crate::cluster::builtin;
use crate::compat;
use crate::object::Fields;
use crate::plan::Object;
use crate::problem::{Class, Problem, Problems};
use crate::rollout::{Action, Rollout};

impl Rollout<'_> {
    /// The namespace's quotas, if the account may see them.
    pub(in crate::rollout) async fn quotas(&self) -> Vec<Value> {
        let quotas = builtin("v1", "ResourceQuota", "resourcequotas", true);
        self.cluster.list(quotas.all_in(&self.target.namespace), "").await.unwrap_or_default()
    }

    /// Each dry run is charged alone, so objects that fit one by one can still be too many together.
    pub(in crate::rollout) fn check_quotas(&self, quotas: &[Value], verdicts: &[(&Object, Verdict)]) -> Problems {
        let mut problems = Problems::default();
        let unscoped = quotas
            .iter()
            .filter(|quota| quota.list("/spec/scopes").is_empty() && quota["spec"]["scopeSelector"].is_null());
        for quota in unscoped.filter(|quota| {
            self.planned.iter().all(|key| !key.is("", "ResourceQuota") || key.name != quota.text("/metadata/name"))
        }) {
            for (limited, hard) in quota["status"]["hard"].as_object().into_iter().flatten() {
                let new = verdicts.iter().filter(|(object, verdict)| {
                    let lasting = object.hook().is_none_or(|hook| !hook.delete_on_success);
                    verdict.action == Action::Created && lasting && object.key.namespace == self.target.namespace
                });
                let added: f64 = new.map(|(object, _)| charge(object, limited)).sum();
                let [most, used] = [hard, &quota["status"]["used"][limited]].map(amount);
                if added > 0.0 && used + added > most {
                    let message = format!("the app needs {added} more of `{limited}`, and {used} of {most} are used");
                    let object = format!("ResourceQuota {}/{}", self.target.namespace, quota.text("/metadata/name"));
                    problems.push(
                        Problem::new(Class::Rejected, message)
                            .object(object)
                            .fix("Raise the quota, or free some of it."),
                    );
                }
            }
        }
        problems
    }
}

fn charge(object: &Object, limited: &str) -> f64 {
    let counted = limited.strip_prefix("count/").unwrap_or(limited);
    let (plural, group) = counted.split_once('.').unwrap_or((counted, ""));
    match limited {
        "requests.storage" if object.key.is("", "PersistentVolumeClaim") => {
            amount(&object.body.value()["spec"]["resources"]["requests"]["storage"])
        }
        "services.loadbalancers" if object.key.is("", "Service") => {
            f64::from(object.body.value().text("/spec/type") == "LoadBalancer")
        }
        _ => f64::from(object.resource.plural == plural && object.resource.group == group),
    }
}

fn amount(quantity: &Value) -> f64 {
    quantity.as_f64().unwrap_or_else(|| compat::amount(quantity.as_str().unwrap_or_default()))
}
