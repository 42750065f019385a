//! A Service of the type LoadBalancer, or an Ingress, is ready when it has an address.

use serde_json::Value;

use super::Health;
use crate::object::Fields;

pub(super) fn service(service: &Value) -> Health {
    if service.text("/spec/type") == "LoadBalancer" { address(service) } else { Health::Ready }
}

pub(super) fn address(object: &Value) -> Health {
    match object.list("/status/loadBalancer/ingress") {
        [] => Health::Waiting("its load balancer has no address yet".into()),
        _ => Health::Ready,
    }
}
