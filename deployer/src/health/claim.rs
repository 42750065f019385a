//! A PersistentVolumeClaim is ready when it is bound.

use serde_json::Value;

use super::Health;
use crate::object::Fields;

pub(super) fn assess(claim: &Value) -> Health {
    match claim.text("/status/phase") {
        "Bound" => Health::Ready,
        "Lost" => Health::Failed("its volume is gone".into()),
        _ => Health::Waiting("it has no volume yet".into()),
    }
}
