//! Puts rendered documents in Helm's order and prints them as `helm template` does.

use super::{Document, Output, Rendered};
use crate::Error;
use crate::yaml::{self, Node};

/// Other kinds follow these, by name.
const INSTALL_ORDER: &str = "PriorityClass Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy \
    PodDisruptionBudget ServiceAccount Secret SecretList ConfigMap StorageClass PersistentVolume PersistentVolumeClaim \
    CustomResourceDefinition ClusterRole ClusterRoleList ClusterRoleBinding ClusterRoleBindingList Role RoleList \
    RoleBinding RoleBindingList Service DaemonSet Pod ReplicationController ReplicaSet Deployment \
    HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass Ingress APIService";

const HOOK_EVENTS: &str = "pre-install post-install pre-delete post-delete pre-upgrade post-upgrade pre-rollback \
    post-rollback test test-success";

/// Where a document goes. The order of the fields is the order of sorting.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    is_hook: bool,
    rank: usize,
    kind: String,
}

impl Rendered {
    /// The templates' documents in Helm's order: by kind, then by path, with hooks last. As in Helm, a hook for an
    /// unknown event is left out. Each document is parsed, so one that is not YAML is an error.
    pub fn sorted(&self) -> Result<Vec<Document<'_>>, Error> {
        Ok(self.placed()?.into_iter().map(|(_, document)| document).collect())
    }

    /// The text that `helm template` prints.
    pub fn manifest(&self, include_crds: bool) -> Result<String, Error> {
        let placed = self.placed()?;
        let (objects, hooks) = placed.split_at(placed.partition_point(|(place, _)| !place.is_hook));
        let crds = if include_crds { self.crds.as_slice() } else { &[] };
        let size = crds.iter().chain(&self.templates).map(|output| output.text.len()).sum::<usize>();
        let mut out = String::with_capacity(size + 128 * (placed.len() + crds.len()));
        let add = |out: &mut String, output: &Output, text: &str| {
            out.extend(["---\n# Source: ", &output.path, "\n", text, "\n"]);
        };
        crds.iter().for_each(|crd| add(&mut out, crd, &crd.text));
        objects.iter().for_each(|(_, document)| add(&mut out, document.output, document.text));
        out.truncate(out.trim_end().len());
        out.push('\n');
        hooks.iter().for_each(|(_, document)| add(&mut out, document.output, document.text));
        Ok(out)
    }

    fn placed(&self) -> Result<Vec<(Place, Document<'_>)>, Error> {
        let mut placed = Vec::new();
        for document in self.templates.iter().flat_map(Output::documents) {
            let place = yaml::first(document.text).and_then(|node| place(&node));
            placed.extend(place.map_err(|error| document.explain(&error))?.map(|place| (place, document)));
        }
        placed.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(placed)
    }
}

fn place(document: &Node) -> Result<Option<Place>, yaml::Error> {
    document.check()?;
    let text = |node: Option<&Node>| node.map_or(Ok(String::new()), |node| node.to_text_field().map(Into::into));
    let metadata = field(Some(document), "metadata")?;
    text(field(Some(document), "apiVersion")?)?;
    text(field(metadata, "name")?)?;
    let mut is_hook = false;
    for annotation in field(metadata, "annotations")?.map(Node::entries).transpose()?.unwrap_or_default() {
        let value = annotation.value.to_text_field()?;
        if annotation.key == "helm.sh/hook" {
            let is_known = |event: &str| HOOK_EVENTS.split(' ').any(|known| known.eq_ignore_ascii_case(event.trim()));
            if !value.split(',').all(is_known) {
                return Ok(None);
            }
            is_hook = true;
        }
    }
    let kind = text(field(Some(document), "kind")?)?;
    let rank = INSTALL_ORDER.split(' ').position(|known| known == kind).unwrap_or(usize::MAX);
    Ok(Some(Place { is_hook, rank, kind }))
}

/// The value under `key`, unless it or `map` is null or absent.
fn field<'a>(map: Option<&'a Node>, key: &str) -> Result<Option<&'a Node>, yaml::Error> {
    let entries = map.filter(|map| !map.is_null()).map(Node::entries).transpose()?.unwrap_or_default();
    Ok(entries.into_iter().find(|entry| entry.key == key).map(|entry| entry.value).filter(|value| !value.is_null()))
}
