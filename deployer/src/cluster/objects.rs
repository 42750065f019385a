//! Reading and deleting objects.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{Cause, Cluster, Failure, Place, Request};
use crate::object::Fields;

/// A list is read this many objects at a time, so that a large one is never in memory whole.
const PAGE: &str = "500";

#[derive(Deserialize)]
struct Page<'a> {
    metadata: Value,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

impl Cluster {
    /// The object, if it exists. One request.
    pub async fn get(&self, place: Place<'_>) -> Result<Option<Value>, Failure> {
        match self.send(&Request::get(place)).await {
            Err(Failure::Refused(status)) if status.code == 404 => Ok(None),
            reply => reply?.value().map(Some),
        }
    }

    /// The objects that match a label selector, which may be empty. One request for each 500.
    pub async fn list(&self, place: Place<'_>, selector: &str) -> Result<Vec<Value>, Failure> {
        self.collect(place, Request::get(place).with("labelSelector", selector)).await
    }

    /// The objects that a list request finds.
    pub async fn collect(&self, place: Place<'_>, request: Request) -> Result<Vec<Value>, Failure> {
        let mut objects = std::collections::BTreeMap::new();
        self.each(place, &request, |object| drop(objects.insert(object.text("/metadata/uid").to_owned(), object)))
            .await?;
        let mut objects: Vec<Value> = objects.into_values().collect();
        objects.sort_by_cached_key(|object| {
            format!("{}/{}", object.text("/metadata/namespace"), object.text("/metadata/name"))
        });
        Ok(objects)
    }

    /// Passes each object of a list to `take`, and gives the list's resource version.
    /// A list that expires between pages starts over, so an object may come twice.
    pub async fn each(
        &self,
        place: Place<'_>,
        request: &Request,
        mut take: impl FnMut(Value),
    ) -> Result<String, Failure> {
        let mut next = String::new();
        loop {
            let reply = match self.send(&request.clone().with("limit", PAGE).with("continue", &next)).await {
                Err(failure) if failure.cause() == Cause::Expired && !std::mem::take(&mut next).is_empty() => continue,
                reply => reply?,
            };
            let page: Page = reply.parse()?;
            for item in page.items.into_iter().flatten() {
                let mut object: Value = serde_json::from_str(item.get()).unwrap_or_default();
                // The items of a built-in list do not say what they are.
                object.set(&["apiVersion"], place.resource.api_version());
                object.set(&["kind"], place.resource.kind.as_str());
                take(object);
            }
            next = page.metadata.text("/continue").to_owned();
            if next.is_empty() {
                return Ok(page.metadata.text("/resourceVersion").to_owned());
            }
        }
    }

    /// Deletes the object only if it still has this uid. One that is gone or replaced is no error. One request.
    pub async fn delete(&self, place: Place<'_>, uid: &str) -> Result<(), Failure> {
        // The default for a Job or an old workload version would orphan its pods.
        let options = json!({"preconditions": {"uid": uid}, "propagationPolicy": "Background"});
        match self.send(&Request::delete(place, &options)).await {
            Err(Failure::Refused(status)) if matches!(status.code, 404 | 409) => Ok(()),
            reply => reply.map(drop),
        }
    }

    /// Waits until no object of this name has this uid. `false` means that the deadline came first.
    pub async fn gone(&self, place: Place<'_>, uid: &str) -> Result<bool, Failure> {
        let gone = self.poll(async || {
            let live = self.get(place).await?;
            Ok::<_, Failure>(live.is_none_or(|live| live.text("/metadata/uid") != uid).then_some(()))
        });
        Ok(gone.await?.is_some())
    }
}
