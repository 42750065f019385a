//! Asking admission about the pods that a workload will make. The server accepts the workload either way, and its
//! pods then never appear.

use serde_json::{Value, json};

use super::refusal::POD_REFERENCES;
use crate::cluster::{Cause, Failure, Request, pod_resource};
use crate::object::{Fields, pod_template_pointer};
use crate::plan::{Object, wire};
use crate::problem::{Problems, Result};
use crate::rollout::{Rollout, for_all};

pub(super) fn enforces_pod_security(namespace: &Value) -> bool {
    namespace.label("pod-security.kubernetes.io/enforce").is_some_and(|level| level != "privileged")
}

impl Rollout<'_> {
    /// Only Pod Security counts before an install: other policies may treat our pod unlike a controller's.
    pub(super) async fn check_pod_security(&self, object: &Object) -> Result<()> {
        let Some(mut pod) = self.pod_of(object) else { return Ok(()) };
        POD_REFERENCES.iter().for_each(|(field, ..)| drop(pod.remove(&["spec", field])));
        match self.admit(object, &pod).await {
            Err(failure) if failure.cause() == Cause::PodSecurity => Err(object.blame_all(failure)),
            _ => Ok(()),
        }
    }

    /// Checks each installed workload's pod, in place of running it.
    pub(in crate::rollout) async fn check_pod_templates(&self) -> Problems {
        let checked = for_all(self.due(), async |object| {
            let failure = self.admit(object, &self.pod_of(object)?).await.err()?;
            match failure.cause() {
                Cause::PodSecurity | Cause::Policy | Cause::Invalid => return Some(object.blame_all(failure)),
                // An operator or a hook that did not run here may be what makes it.
                Cause::MissingDependency => {
                    self.journal.warn(format!("{}: its pods cannot start yet: {failure}", object.key))
                }
                _ => self.journal.skip(format!("admission of the pods of {}: {failure}", object.key)),
            }
            None
        });
        checked.await.into_iter().flatten().flatten().collect()
    }

    async fn admit(&self, object: &Object, pod: &Value) -> Result<(), Failure> {
        let request = Request::create(pod_resource().all_in(&object.key.namespace), pod);
        self.cluster.send(&request.dry_run().metadata_only().without_waiting_for_webhooks()).await.map(drop)
    }

    fn pod_of(&self, object: &Object) -> Option<Value> {
        let pointer =
            pod_template_pointer(&object.key.group, &object.key.kind).filter(|pointer| !pointer.is_empty())?;
        let body = wire::prepare(object, None, self.target);
        let template = body.pointer(pointer)?;
        let metadata = json!({
            "generateName": format!("{}-", object.key.name),
            "labels": template["metadata"]["labels"],
            "annotations": template["metadata"]["annotations"],
        });
        let mut pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]});
        let claims = body.list("/spec/volumeClaimTemplates").iter().map(|claim| &claim["metadata"]["name"]);
        let mut volumes: Vec<Value> =
            claims.map(|name| json!({"name": name, "persistentVolumeClaim": {"claimName": name}})).collect();
        let own: Vec<Value> = pod
            .list("/spec/volumes")
            .iter()
            .filter(|own| volumes.iter().all(|claim| claim["name"] != own["name"]))
            .cloned()
            .collect();
        volumes.extend(own);
        pod.set(&["spec", "volumes"], volumes);
        Some(pod)
    }
}
