//! How each awaited object is doing, with its pods taken into account.

use std::collections::HashMap;

use serde_json::Value;

use crate::cluster::Change;
use crate::health::{self, Health};
use crate::object::{Body, Fields, pod_template_pointer};
use crate::plan::Object;

/// An object that is not ready.
pub struct Standing<'a> {
    pub object: &'a Object,
    pub health: Health,
    /// The pod that best explains it.
    pub pod: Option<Body>,
}

impl Standing<'_> {
    pub fn has_failed(&self) -> bool {
        matches!(self.health, Health::Failed(_))
    }

    pub fn reason(&self) -> &str {
        match &self.health {
            Health::Ready => "ready",
            Health::Waiting(reason) | Health::Troubled(reason) | Health::Failed(reason) => reason,
        }
    }
}

/// What tells the pods of a workload's current template from all others.
#[derive(Default)]
pub struct Signature {
    labels: Value,
    images: Vec<Value>,
}

impl Signature {
    pub fn of(template: &Value) -> Self {
        let containers = template.list("/spec/initContainers").iter().chain(template.list("/spec/containers"));
        Self {
            labels: template["metadata"]["labels"].clone(),
            images: containers.map(|container| container["image"].clone()).collect(),
        }
    }

    /// A pod of an earlier revision may be broken in just the way that this one mends.
    fn covers(&self, pod: &Self) -> bool {
        let labels = self.labels.as_object().filter(|labels| !labels.is_empty());
        labels.is_some_and(|labels| labels.iter().all(|(key, value)| pod.labels[key] == *value))
            && self.images.iter().all(|image| pod.images.contains(image))
    }
}

struct Pod {
    signature: Signature,
    health: Health,
    ended: bool,
    body: Body,
}

/// The pods that are not ready, by namespace and name.
#[derive(Default)]
pub struct Pods(HashMap<String, HashMap<String, Pod>>);

impl Pods {
    pub fn changed(&mut self, change: Change) {
        let (Change::Is(live) | Change::Gone(live)) = &change;
        let pods = self.0.entry(live.text("/metadata/namespace").to_owned()).or_default();
        let (name, health) = (live.text("/metadata/name").to_owned(), health::assess(live));
        if matches!(change, Change::Gone(_))
            || health == Health::Ready
            || !live["metadata"]["deletionTimestamp"].is_null()
        {
            pods.remove(&name);
        } else {
            let ended = live.text("/status/phase") == "Failed";
            pods.insert(name, Pod { signature: Signature::of(live), health, ended, body: Body::new(live) });
        }
    }

    /// A workload's health in the light of its worst pod, and that pod.
    pub fn explain(&self, namespace: &str, workload: &Signature, own: Health) -> (Health, Option<Body>) {
        let pods =
            self.0.get(namespace).into_iter().flat_map(HashMap::values).filter(|pod| workload.covers(&pod.signature));
        let worst = pods.max_by_key(|pod| match pod.health {
            Health::Failed(_) if !pod.ended => 3,
            Health::Troubled(_) => 2,
            Health::Failed(_) => 1,
            _ => 0,
        });
        let Some(pod) = worst.filter(|_| own != Health::Ready) else { return (own, None) };
        let health = match (own, &pod.health) {
            (Health::Failed(own), Health::Failed(reason) | Health::Troubled(reason)) => {
                Health::Failed(format!("{own}; {reason}"))
            }
            (_, Health::Failed(reason)) if !pod.ended => Health::Failed(reason.clone()),
            // A pod that has ended is replaced, so its failure is not final.
            (_, Health::Failed(reason) | Health::Troubled(reason)) => Health::Troubled(reason.clone()),
            (own, _) => own,
        };
        (health, Some(pod.body.clone()))
    }
}

struct Tracked<'a> {
    object: &'a Object,
    /// None until the first list has come.
    health: Option<Health>,
    signature: Signature,
    own_pod: Option<Body>,
}

pub(super) struct Board<'a> {
    judge: fn(&Value) -> Health,
    objects: Vec<Tracked<'a>>,
    positions: HashMap<[String; 4], usize>,
    pods: Pods,
}

impl<'a> Board<'a> {
    pub fn new(objects: &[&'a Object], judge: fn(&Value) -> Health) -> Self {
        let identity = |Object { resource, key, .. }: &Object| {
            [resource.api_version(), key.kind.clone(), key.namespace.clone(), key.name.clone()]
        };
        Self {
            judge,
            positions: objects.iter().enumerate().map(|(index, object)| (identity(object), index)).collect(),
            objects: objects
                .iter()
                .map(|object| Tracked { object, health: None, signature: Signature::default(), own_pod: None })
                .collect(),
            pods: Pods::default(),
        }
    }

    pub fn has_seen_all(&self) -> bool {
        self.objects.iter().all(|tracked| tracked.health.is_some())
    }

    pub fn object_changed(&mut self, change: Change) {
        let (Change::Is(live) | Change::Gone(live)) = &change;
        let identity =
            ["/apiVersion", "/kind", "/metadata/namespace", "/metadata/name"].map(|at| live.text(at).to_owned());
        let Some(tracked) = self.positions.get(&identity).and_then(|index| self.objects.get_mut(*index)) else {
            return;
        };
        let key = &tracked.object.key;
        let removes_itself = || !tracked.object.body.value()["spec"]["ttlSecondsAfterFinished"].is_null();
        tracked.health = Some(match (&change, &tracked.health) {
            (Change::Is(live), _) => {
                match pod_template_pointer(&key.group, &key.kind) {
                    Some("") => tracked.own_pod = Some(Body::new(live)),
                    Some(pointer) => tracked.signature = live.pointer(pointer).map(Signature::of).unwrap_or_default(),
                    None => {}
                }
                (self.judge)(live)
            }
            // What has run to its end keeps its result, even if it is then cleaned away.
            (Change::Gone(_), Some(Health::Ready | Health::Failed(_))) if tracked.object.runs_to_an_end() => return,
            (Change::Gone(_), None) if removes_itself() => Health::Ready,
            (Change::Gone(_), _) => Health::Failed("it was deleted".to_owned()),
        });
    }

    pub fn pod_changed(&mut self, change: Change) {
        self.pods.changed(change);
    }

    pub fn unready(&self) -> Vec<Standing<'a>> {
        let unready = self.objects.iter().filter(|tracked| tracked.health != Some(Health::Ready));
        let standings = unready.map(|Tracked { object, health, signature, own_pod }| {
            let own = health.clone().unwrap_or_else(|| Health::Waiting("the server has not shown it yet".to_owned()));
            let (health, pod) = self.pods.explain(&object.key.namespace, signature, own);
            Standing { object, health, pod: pod.or_else(|| own_pod.clone()) }
        });
        standings.collect()
    }
}
