//! The app's own CRDs, by the kind that each defines.

use std::cell::OnceCell;
use std::collections::HashMap;

use serde_json::Value;

use super::Object;
use crate::object::{Fields, Key};

/// An index, since an app may have thousands of resources of one large CRD.
pub struct Crds<'a>(HashMap<(String, String), (&'a Object, OnceCell<Value>)>);

impl<'a> Crds<'a> {
    /// Indexes the CRDs among these objects.
    pub fn of(objects: impl IntoIterator<Item = &'a Object>) -> Self {
        let crds = objects.into_iter().filter(|object| object.key.is_crd()).map(|crd| {
            let body = crd.body.value();
            ((body.text("/spec/group").to_owned(), body.text("/spec/names/kind").to_owned()), (crd, OnceCell::new()))
        });
        Self(crds.collect())
    }

    /// The CRD of an object's kind, and its content.
    pub fn defining(&self, key: &Key) -> Option<(&'a Object, &Value)> {
        let (crd, body) = self.0.get(&(key.group.clone(), key.kind.clone()))?;
        Some((crd, body.get_or_init(|| crd.body.value())))
    }
}
