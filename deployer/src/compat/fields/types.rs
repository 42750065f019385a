//! The fields of the built-in kinds that apps ship, in each kind's newest API version.

use std::collections::{HashMap, VecDeque};
use std::sync::OnceLock;

use k8s_openapi::api::{
    admissionregistration::v1 as admission, apps::v1 as apps, autoscaling, batch::v1 as batch, certificates,
    coordination, core::v1 as core, discovery, flowcontrol::v1 as flow, networking::v1 as networking, node, policy,
    rbac::v1 as rbac, scheduling, storage::v1 as storage,
};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions;
use k8s_openapi::kube_aggregator::pkg::apis::apiregistration;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::probe::{Record, Shape, shape_at};

/// A kind, whose types are probed when first needed.
struct Kind {
    api_version: &'static str,
    name: &'static str,
    probe: fn(&[&'static str]) -> Shape,
    types: OnceLock<Types>,
}

const fn kind<T: k8s_openapi::Resource + DeserializeOwned>() -> Kind {
    Kind { api_version: T::API_VERSION, name: T::KIND, probe: shape_at::<T>, types: OnceLock::new() }
}

static KINDS: [Kind; 44] = [
    kind::<admission::MutatingWebhookConfiguration>(),
    kind::<admission::ValidatingAdmissionPolicy>(),
    kind::<admission::ValidatingAdmissionPolicyBinding>(),
    kind::<admission::ValidatingWebhookConfiguration>(),
    kind::<apiextensions::v1::CustomResourceDefinition>(),
    kind::<apiregistration::v1::APIService>(),
    kind::<apps::DaemonSet>(),
    kind::<apps::Deployment>(),
    kind::<apps::ReplicaSet>(),
    kind::<apps::StatefulSet>(),
    kind::<autoscaling::v1::HorizontalPodAutoscaler>(),
    kind::<autoscaling::v2::HorizontalPodAutoscaler>(),
    kind::<batch::CronJob>(),
    kind::<batch::Job>(),
    kind::<certificates::v1::CertificateSigningRequest>(),
    kind::<coordination::v1::Lease>(),
    kind::<core::ConfigMap>(),
    kind::<core::Endpoints>(),
    kind::<core::LimitRange>(),
    kind::<core::Namespace>(),
    kind::<core::PersistentVolume>(),
    kind::<core::PersistentVolumeClaim>(),
    kind::<core::Pod>(),
    kind::<core::PodTemplate>(),
    kind::<core::ReplicationController>(),
    kind::<core::ResourceQuota>(),
    kind::<core::Secret>(),
    kind::<core::Service>(),
    kind::<core::ServiceAccount>(),
    kind::<discovery::v1::EndpointSlice>(),
    kind::<flow::FlowSchema>(),
    kind::<flow::PriorityLevelConfiguration>(),
    kind::<networking::Ingress>(),
    kind::<networking::IngressClass>(),
    kind::<networking::NetworkPolicy>(),
    kind::<node::v1::RuntimeClass>(),
    kind::<policy::v1::PodDisruptionBudget>(),
    kind::<rbac::ClusterRole>(),
    kind::<rbac::ClusterRoleBinding>(),
    kind::<rbac::Role>(),
    kind::<rbac::RoleBinding>(),
    kind::<scheduling::v1::PriorityClass>(),
    kind::<storage::CSIDriver>(),
    kind::<storage::StorageClass>(),
];

/// A kind's shape, and the shapes of the fields of each record in it.
pub(super) struct Types {
    pub root: Shape,
    fields: HashMap<Record, Vec<Shape>>,
}

impl Types {
    pub(super) fn of(api_version: &str, kind: &str) -> Option<&'static Self> {
        let kind = KINDS.iter().find(|known| known.name == kind && known.api_version == api_version)?;
        Some(kind.types.get_or_init(|| Self::probe(kind.probe)))
    }

    fn probe(shape_at: fn(&[&'static str]) -> Shape) -> Self {
        let mut types = Self { root: shape_at(&[]), fields: HashMap::new() };
        let mut pending: VecDeque<_> = types.root.record().map(|root| (root, Vec::new())).into_iter().collect();
        while let Some((record, path)) = pending.pop_front() {
            types.fields.entry(record).or_insert_with(|| {
                let probe_field = |field: &&'static str| {
                    let path = [path.as_slice(), &[*field]].concat();
                    // The server writes the status, and ignores the one that it is sent.
                    let shape = if *field == "status" { Shape::Any } else { shape_at(&path) };
                    pending.extend(shape.record().map(|inner| (inner, path)));
                    shape
                };
                record.fields.iter().map(probe_field).collect()
            });
        }
        types
    }

    /// A record's fields, in alphabetical order.
    pub(super) fn fields(&self, record: Record) -> impl Iterator<Item = (&'static str, &Shape)> + Clone {
        record.fields.iter().copied().zip(self.fields.get(&record).into_iter().flatten())
    }
}

impl Shape {
    /// The record that this is, or that its items or values are.
    pub(super) fn record(&self) -> Option<Record> {
        match self {
            Self::Record(record) => Some(*record),
            Self::List(inner) | Self::Map(inner) => inner.record(),
            _ => None,
        }
    }

    /// Whether the value is of the right JSON type. What is inside it is not looked at.
    pub(super) fn admits(&self, value: &Value) -> bool {
        value.is_null()
            || match self {
                Self::Any => true,
                Self::Text => value.is_string(),
                Self::Integer => value.as_f64().is_some_and(|number| number.fract() == 0.0),
                Self::Boolean => value.is_boolean(),
                Self::Number => value.is_number(),
                Self::NumberOrText => value.is_number() || value.is_string(),
                Self::List(_) => value.is_array(),
                Self::Map(_) | Self::Record(_) => value.is_object(),
            }
    }
}
