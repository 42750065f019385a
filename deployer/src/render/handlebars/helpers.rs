//! The helpers that a Handlebars template can call, beside the built-in ones.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use handlebars::{
    Handlebars, Helper, HelperDef, JsonRender, PathAndJson, RenderContext, RenderError, RenderErrorReason, ScopedJson,
};
use serde_json::Value;

use crate::compat::Served;
use crate::params::Parameters;
use crate::render::slots::{Slot, Slots};
use crate::render::{MAX_OUTPUT_BYTES, too_much_output, yaml_text};

/// No template can spell this name, so it hides no value.
pub const PRINT: &str = "print value";
/// The most that a template may print and loop, with each 100 bytes of a value as one more step.
const MAX_STEPS: usize = 2_000_000;

/// What the helpers of one run share.
pub struct Shared<'a> {
    pub parameters: &'a Parameters,
    pub served: &'a Served,
    pub slots: Mutex<Slots>,
    pub steps: AtomicUsize,
}

type Function = fn(&Shared, &Helper) -> Result<Value, RenderError>;

struct Bound<'a>(&'a Shared<'a>, Function);

impl HelperDef for Bound<'_> {
    fn call_inner<'reg: 'rc, 'rc>(
        &self,
        call: &Helper<'rc>,
        _: &'reg Handlebars<'reg>,
        _: &'rc handlebars::Context,
        _: &mut RenderContext<'reg, 'rc>,
    ) -> Result<ScopedJson<'rc>, RenderError> {
        match self.1(self.0, call)? {
            Value::String(text) if text.len() > MAX_OUTPUT_BYTES => Err(failure(too_much_output())),
            value => Ok(ScopedJson::Derived(value)),
        }
    }
}

pub fn register<'a>(registry: &mut Handlebars<'a>, shared: &'a Shared<'a>) {
    let functions: [(&str, Function); 7] = [
        (PRINT, print),
        ("b64enc", |_, call| Ok(BASE64_STANDARD.encode(scalar(argument(call, 0)?)?).into())),
        ("b64dec", b64dec),
        ("default", default),
        ("toYaml", |_, call| Ok(yaml_text(argument(call, 0)?.value()).into())),
        ("toJson", |_, call| Ok(argument(call, 0)?.value().to_string().into())),
        ("served", served),
    ];
    for (name, function) in functions {
        registry.register_helper(name, Box::new(Bound(shared, function)));
    }
}

fn failure(message: String) -> RenderError {
    RenderErrorReason::Other(message).into()
}

fn argument<'a, 'rc>(call: &'a Helper<'rc>, index: usize) -> Result<&'a PathAndJson<'rc>, RenderError> {
    match call.param(index) {
        None => Err(failure(format!("`{}` needs more arguments", call.name()))),
        Some(argument) if argument.is_value_missing() => Err(RenderError::strict_error(argument.relative_path())),
        Some(argument) => Ok(argument),
    }
}

fn scalar(argument: &PathAndJson) -> Result<String, RenderError> {
    if argument.value().is_array() || argument.value().is_object() {
        let name = argument.relative_path().map_or("the value".to_owned(), |name| format!("`{name}`"));
        return Err(failure(format!("{name} is a list or a map; print it with `toYaml` or `toJson`")));
    }
    Ok(argument.value().render())
}

/// Takes no argument to count a step, one to print a scalar, and two to print a tree.
fn print(shared: &Shared, call: &Helper) -> Result<Value, RenderError> {
    let (slot, size) = match call.params().len() {
        0 => (None, 0),
        1 => {
            let argument = argument(call, 0)?;
            let text = scalar(argument)?;
            let size = text.len();
            (Some(Slot::new(argument.value(), text, is_secret(shared.parameters, argument))), size)
        }
        _ => {
            let tree = argument(call, 0)?.value();
            (Some(Slot::Tree(tree.clone())), tree.to_string().len() * 10)
        }
    };
    if shared.steps.fetch_add(1 + size / 100, Ordering::Relaxed) > MAX_STEPS {
        return Err(failure("the template loops or prints without end".to_owned()));
    }
    let mut slots = shared.slots.lock().unwrap_or_else(PoisonError::into_inner);
    Ok(slot.map(|slot| slots.add(slot)).unwrap_or_default().into())
}

/// A value that a helper passed on has lost its name, so it is known by its text.
fn is_secret(parameters: &Parameters, argument: &PathAndJson) -> bool {
    if let Some(name) =
        argument.context_path().map(|path| path.join(".")).filter(|name| parameters.values().contains_key(name))
    {
        return parameters.is_secret(&name);
    }
    let Some(text) = argument.value().as_str() else { return false };
    let secrets = parameters.values().iter().filter(|(name, _)| parameters.is_secret(name));
    let mut secrets = secrets.filter_map(|(_, secret)| secret.as_str());
    secrets.any(|secret| {
        secret == text || BASE64_STANDARD.encode(secret) == text || BASE64_STANDARD.encode(text) == secret
    })
}

fn b64dec(_: &Shared, call: &Helper) -> Result<Value, RenderError> {
    let bytes = BASE64_STANDARD.decode(scalar(argument(call, 0)?)?).ok();
    let text = bytes.and_then(|bytes| String::from_utf8(bytes).ok());
    text.map(Value::from).ok_or_else(|| failure("the argument of `b64dec` is not the base64 of a text".to_owned()))
}

/// The first argument that has a value other than null or the empty string; else the last. `false` and 0 are values.
fn default(_: &Shared, call: &Helper) -> Result<Value, RenderError> {
    let fallback = argument(call, call.params().len().max(2) - 1)?;
    let found = call.params().iter().map(PathAndJson::value).find(|value| !value.is_null() && *value != "");
    Ok(found.unwrap_or(fallback.value()).clone())
}

/// `served "batch/v1"`, `served "batch/v1" "CronJob"` or, as Helm spells it, `served "batch/v1/CronJob"`.
fn served(shared: &Shared, call: &Helper) -> Result<Value, RenderError> {
    let mut asked = scalar(argument(call, 0)?)?;
    if call.param(1).is_some() {
        asked = format!("{asked}/{}", scalar(argument(call, 1)?)?);
    }
    Ok(crate::render::api_versions(shared.served).any(|served| served == asked).into())
}
