//! What a failure means. This is the one place that reads a status, a reason or a server's wording.

use super::{Failure, Status};
use crate::problem::{Class, Problem, Problems};

/// The meaning of a failed request.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Cause {
    /// Throttled, or a fault on the server's side.
    Busy,
    /// No connection, or no answer.
    Unreachable,
    /// An admission webhook could not be called.
    WebhookDown,
    /// The server does not know who we are.
    Unauthorized,
    /// RBAC does not allow the request.
    Denied,
    /// The role or binding would grant rights that we lack.
    Escalation,
    /// An admission controller, a webhook or a quota said no.
    Policy,
    /// Pod Security admission said no.
    PodSecurity,
    /// A webhook has side effects, so the server will not do a dry run.
    NoDryRun,
    /// There is no such object or resource.
    NotFound,
    /// The object's namespace does not exist.
    MissingNamespace,
    /// The object refers to an account, role or class that does not exist.
    MissingDependency,
    /// The namespace or the CRD is being deleted.
    Terminating,
    /// An object of that name exists.
    AlreadyExists,
    /// A precondition on the uid or the resource version no longer holds.
    Stale,
    /// Another manager has set a field to another value.
    FieldConflict,
    /// A field cannot be changed.
    Immutable,
    /// Server-side apply cannot read the object, or the server has no server-side apply. Create and patch may work.
    NotAppliable,
    /// The object has a field that the server does not know.
    UnknownField,
    /// The object is wrong in another way.
    Invalid,
    /// A list's continuation or a watch's starting point is too old.
    Expired,
    /// What answers is not a Kubernetes API server, or does not offer the request.
    Unsupported,
}

impl Failure {
    /// What it means.
    pub fn cause(&self) -> Cause {
        match self {
            Self::Refused(status) => status.cause(),
            Self::Dropped(_) | Self::Stalled => Cause::Unreachable,
            Self::Credentials(_) => Cause::Unauthorized,
            Self::Unreadable(_) => Cause::Unsupported,
        }
    }

    /// Whether the message names this admission webhook.
    pub fn names_webhook(&self, name: &str) -> bool {
        self.to_string().contains(&format!("webhook \"{name}\""))
    }

    /// The problems to report: one for each field at fault, else one.
    pub fn problems(&self) -> Problems {
        let cause = self.cause();
        match self {
            Self::Refused(status)
                if matches!(cause, Cause::Invalid | Cause::Immutable) && !status.causes.is_empty() =>
            {
                let each = status.causes.iter().map(|(field, message)| {
                    let problem = match is_immutable(message) {
                        // The server prints the whole new value, which can be a pod template with its secrets.
                        true => Cause::Immutable.problem(immutability(message)),
                        false => Cause::Invalid.problem(message),
                    };
                    if field.is_empty() || field == "<nil>" { problem } else { problem.field(field) }
                });
                each.collect()
            }
            _ => cause.problem(&self.to_string()).into(),
        }
    }

    /// The problems to report about one object.
    pub fn about(&self, object: impl ToString) -> Problems {
        self.problems().into_iter().map(|problem| problem.object(object.to_string())).collect()
    }
}

impl From<Failure> for Problems {
    fn from(failure: Failure) -> Self {
        failure.problems()
    }
}

impl Status {
    fn cause(&self) -> Cause {
        let says = |text: &str| self.message.contains(text);
        // A denial comes with whatever status its webhook or policy chose, so the wording goes first.
        if says("admission webhook \"") && says("does not support dry run") {
            return Cause::NoDryRun;
        }
        if says("admission webhook \"") && says("denied the request") || says("ValidatingAdmissionPolicy '") {
            return Cause::Policy;
        }
        match self.code {
            401 => Cause::Unauthorized,
            403 if says("attempting to grant RBAC permissions") || says("must have cluster-admin privileges") => {
                Cause::Escalation
            }
            403 if says("User \"") && says("\" cannot ") => Cause::Denied,
            403 if says("because it is being terminated") => Cause::Terminating,
            403 | 405 if says("custom resource definition is terminating") => Cause::Terminating,
            403 if says("violates PodSecurity") => Cause::PodSecurity,
            403 if says("status unknown for quota") || says("not yet ready to handle request") => Cause::Busy,
            403 | 500 if says("error looking up service account") || says("No API token found") => {
                Cause::MissingDependency
            }
            403 if says("no PriorityClass with name") || says("RuntimeClass \"") && says("not found") => {
                Cause::MissingDependency
            }
            403 if says("can be resized") => Cause::Immutable,
            403 if self.reason.is_empty() => Cause::Denied,
            403 => Cause::Policy,
            404 if self.about == "namespaces" => Cause::MissingNamespace,
            404 if says("rbac.authorization.k8s.io \"") && matches!(self.about.as_str(), "roles" | "clusterroles") => {
                Cause::MissingDependency
            }
            404 if says("role.rbac.authorization.k8s.io \"") => Cause::MissingDependency,
            404 => Cause::NotFound,
            409 if self.reason == "AlreadyExists" => Cause::AlreadyExists,
            409 if says("Apply failed with") => Cause::FieldConflict,
            409 => Cause::Stale,
            410 => Cause::Expired,
            415 => Cause::NotAppliable,
            400 | 422 | 500 if says("field not declared in schema") || says("unknown field") => Cause::UnknownField,
            400 | 500 if says("failed to create typed") || says("error decoding YAML") => Cause::NotAppliable,
            422 if self.causes.iter().any(|(_, message)| is_immutable(message)) => Cause::Immutable,
            400 | 413 | 422 => Cause::Invalid,
            500 if says("failed calling webhook") || says("failed calling admission webhook") => Cause::WebhookDown,
            500 if says("conversion webhook for") => Cause::WebhookDown,
            500 if says("failed to convert new object") || says("request is too large") || says("larger than max") => {
                Cause::Invalid
            }
            500 if says("failed to allocate a") && says("range is full") => Cause::Policy,
            408 | 429 | 500 | 502..=599 => Cause::Busy,
            _ => Cause::Unsupported,
        }
    }
}

const IMMUTABLE: [&str; 8] = [
    "field is immutable",
    "is immutable after creation",
    "may not change once set",
    "cannot change roleRef",
    "updates to statefulset spec",
    "pod updates may not",
    "field can not be less than",
    "may not be changed in an update",
];

fn is_immutable(message: &str) -> bool {
    IMMUTABLE.iter().any(|words| message.contains(words))
        || message.contains("updates to ") && message.contains(" are forbidden")
        || message.ends_with("is immutable")
}

/// The server's reason, without the value before it and the diff after it.
fn immutability(message: &str) -> &str {
    let line = message.lines().next().unwrap_or_default();
    line.strip_prefix("Forbidden: ").or_else(|| Some(line.rsplit_once(": ")?.1)).unwrap_or(line)
}

impl Cause {
    fn problem(self, message: &str) -> Problem {
        let (class, fix) = match self {
            Self::Busy | Self::Unreachable | Self::Stale | Self::Expired => (
                Class::Unavailable,
                "Check that the API server is up, then run again, with a longer --timeout if needed.",
            ),
            Self::WebhookDown => (Class::Unavailable, "Check the pods behind this webhook, then run again."),
            Self::Terminating => (Class::Unavailable, "Wait until the deletion has finished, then run again."),
            Self::Unauthorized => (Class::Forbidden, "Check the kubeconfig's server, certificate and credentials."),
            Self::Denied | Self::Escalation => (Class::Forbidden, "Grant this right to the account."),
            Self::Policy | Self::PodSecurity | Self::NoDryRun => (
                Class::Rejected,
                "Ask the cluster's administrator to allow it, or set parameters that meet the policy.",
            ),
            Self::NotFound | Self::Unsupported => {
                (Class::Incompatible, "Check that the server is the intended one and serves this API.")
            }
            Self::MissingNamespace => (Class::Incompatible, "Create the namespace, or have the app ship it."),
            Self::MissingDependency => (Class::Manifest, "Add what it refers to to the app, or correct the name."),
            Self::AlreadyExists | Self::FieldConflict => {
                (Class::Conflict, "Something else writes this object. Stop that, or install under another name.")
            }
            Self::Immutable => (
                Class::Conflict,
                "Go back to the earlier value, or delete the object yourself if it can be lost, and run again.",
            ),
            Self::NotAppliable | Self::UnknownField | Self::Invalid => (Class::Manifest, "Correct the template."),
        };
        Problem::new(class, message).fix(fix)
    }
}
