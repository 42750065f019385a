//! A CRD or an APIService is ready when the server serves what it registers.

use serde_json::Value;

use super::Health;
use super::condition::Condition;

pub(super) fn crd(crd: &Value) -> Health {
    match Condition::denied(crd, "NamesAccepted") {
        Some(refusal) => Health::Failed(refusal.explain("the server refused its names")),
        None if Condition::holding(crd, "Established").is_some() => Health::Ready,
        None => Health::Waiting("it is not established yet".into()),
    }
}

pub(super) fn api_service(service: &Value) -> Health {
    match Condition::of(service, "Available") {
        Some(available) if available.holds() => Health::Ready,
        Some(unavailable) => Health::Waiting(unavailable.explain("it is not available")),
        None => Health::Waiting("it is not available".into()),
    }
}
