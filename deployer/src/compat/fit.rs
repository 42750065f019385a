//! Chooses the API version in which an object is sent.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::catalog::Versions;
use super::served::Served;
use super::{convert, references};
use crate::object::{Fields, split_api_version};
use crate::problem::{Class, Problem};

/// How an object was changed to fit a server. `from` and `to` are equal if only its references changed.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct Conversion {
    /// The API version that its template wrote.
    pub from: String,
    /// The API version that it has now.
    pub to: String,
    /// What was added or left out, beyond renaming fields.
    pub notes: Vec<String>,
}

impl fmt::Display for Conversion {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let step = (self.from != self.to).then(|| format!("converted from {} to {}", self.from, self.to));
        out.write_str(&step.iter().chain(&self.notes).map(String::as_str).collect::<Vec<_>>().join("; "))
    }
}

/// Keeps the object's API version if it is served, and otherwise converts it to the best one that is.
///
/// `None` means that nothing changed, which is also the answer for a kind that is not built in. A refused object
/// is left as it was.
pub fn fit(object: &mut Value, served: &Served) -> Result<Option<Conversion>, Problem> {
    let mut notes = Vec::new();
    let mut from = None;
    if let Some((versions, to)) = target(object, served)? {
        let (converted, changes) = convert::convert(object, versions.newest(), to, &served.version)?;
        from = Some(object.text("/apiVersion").to_owned());
        (*object, notes) = (converted, changes);
    }
    notes.extend(references::follow(object, served));
    if from.is_none() && notes.is_empty() {
        return Ok(None);
    }
    let to = object.text("/apiVersion").to_owned();
    Ok(Some(Conversion { from: from.unwrap_or_else(|| to.clone()), to, notes }))
}

/// The version to convert to, if the object is built in and its own is not served.
fn target(object: &Value, served: &Served) -> Result<Option<(Versions, &'static str)>, Problem> {
    let (from, kind) = (object["apiVersion"].as_str().unwrap_or_default(), object["kind"].as_str().unwrap_or_default());
    if served.resource(from, kind).is_some() {
        return Ok(None);
    }
    let group = split_api_version(from).0;
    // A CRD's group has a dot, so a built-in kind's name in any other group is a slip, such as `v1` for `apps/v1`.
    let slip = || Versions::in_any_group(kind).next().filter(|_| !group.contains('.'));
    let Some(versions) = Versions::of(group, kind).or_else(slip) else {
        return Ok(None);
    };
    let best = versions.best_served(kind, served);
    // A version that is registered but silent may be the object's own, or the one that it needs.
    let silent =
        |name: &str| Some(format!("the server's {name} API does not answer: {}", served.unavailable.get(name)?));
    if let Some(message) = silent(from).or_else(|| versions.names().filter(|_| best.is_none()).find_map(silent)) {
        return Err(Problem::new(Class::Unavailable, message).fix("run again once the API server is healthy"));
    }
    let problem = match best {
        Some(to) if versions.names().any(|name| name == from) => return Ok(Some((versions, to))),
        Some(to) => {
            let message = format!("the server has no {kind} in `{from}`, and no conversion from there is known");
            Problem::new(Class::Incompatible, message).fix(format!("write the object for {to}"))
        }
        None => not_served(kind, versions, served),
    };
    Err(problem.field("apiVersion"))
}

fn not_served(kind: &str, versions: Versions, served: &Served) -> Problem {
    let (server, introduced) = (&served.version, versions.introduced());
    let (message, fix) = if kind == "PodSecurityPolicy" && server.at_least(25) {
        (
            format!("Kubernetes 1.25 removed PodSecurityPolicy, which has no successor, and the server is {server}"),
            "leave it out where the server lacks it (in a chart, ask `.Capabilities.APIVersions.Has \
             \"policy/v1beta1/PodSecurityPolicy\"`), and use Pod Security Admission's namespace labels"
                .to_owned(),
        )
    } else if server.at_least(introduced) {
        (
            format!("the server has turned off every API version of {kind}"),
            format!("turn on {} in the API server's --runtime-config", versions.newest()),
        )
    } else {
        (
            format!("{kind} needs Kubernetes 1.{introduced} or later, and the server is {server}"),
            "upgrade the cluster, or leave the object out where the server lacks its kind".to_owned(),
        )
    };
    Problem::new(Class::Incompatible, message).fix(fix)
}
