//! Handlebars templates: strict about missing values, and with each printed value in a slot.

mod helpers;

use std::io;
use std::sync::{Mutex, PoisonError};

use handlebars::template::{Parameter, Subexpression, Template, TemplateElement};
use handlebars::{Handlebars, RenderError, RenderErrorReason};
use serde_json::{Map, Value, json};

use super::slots::Slots;
use super::{Context, MAX_OUTPUT_BYTES};
use crate::params::Parameters;
use crate::problem::{Class, Problem, nearest};
use helpers::{PRINT, Shared};

/// What a template can name: the values, and beside them the objects that a chart's author knows.
pub fn data(values: Map<String, Value>, parameters: &Parameters, context: &Context) -> Map<String, Value> {
    let version = &context.served.version;
    let mut data = values.clone();
    let release = json!({
        "Name": parameters.name,
        "Namespace": parameters.namespace,
        "IsInstall": !context.is_upgrade,
        "IsUpgrade": context.is_upgrade,
        "Revision": context.revision,
    });
    let version = json!({"Version": version.full, "Major": version.release.major, "Minor": version.release.minor});
    data.entry("Values").or_insert(values.into());
    data.entry("Release").or_insert(release);
    data.entry("Capabilities").or_insert(json!({"KubeVersion": version}));
    data
}

/// Runs a template. Its output has a slot for each value that it prints.
pub fn expand(
    file: &str,
    template: &Template,
    data: &Map<String, Value>,
    parameters: &Parameters,
    context: &Context,
) -> Result<(String, Slots), Problem> {
    let mut template = template.clone();
    route_output(&mut template).map_err(|problem| problem.file(file))?;
    let shared =
        Shared { parameters, served: context.served, slots: Mutex::new(Slots::new()), steps: Default::default() };
    let mut output = Capped(Vec::new());
    let mut registry = Handlebars::new();
    registry.set_strict_mode(true);
    registry.register_escape_fn(handlebars::no_escape);
    helpers::register(&mut registry, &shared);
    registry.register_template(file, template);
    registry.render_to_write(file, data, &mut output).map_err(|error| explain(&error, data).file(file))?;
    drop(registry);
    let slots = shared.slots.into_inner().unwrap_or_else(PoisonError::into_inner);
    Ok((String::from_utf8_lossy(&output.0).into_owned(), slots))
}

/// Turns each `{{x}}` and `{{{x}}}` into `{{print x}}`. Handlebars's own hook for escaping would not do: it sees only
/// text, which does not tell a secret from a number, and `{{{x}}}` passes it by.
fn route_output(template: &mut Template) -> Result<(), Problem> {
    for (element, place) in template.elements.iter_mut().zip(&template.mapping) {
        route_element(element).map_err(|problem| Problem { line: problem.line.or(Some(place.0)), ..problem })?;
    }
    // The templates of an `else if` chain have no places.
    template.elements.iter_mut().skip(template.mapping.len()).try_for_each(route_element)
}

fn route_element(element: &mut TemplateElement) -> Result<(), Problem> {
    match element {
        TemplateElement::RawString(_) | TemplateElement::Comment(_) => {}
        TemplateElement::Expression(call) | TemplateElement::HtmlExpression(call) => {
            let as_tree = call.name.as_name() == Some("toYaml") && call.params.len() == 1;
            let name = std::mem::replace(&mut call.name, Parameter::Name(PRINT.to_owned()));
            let (params, hash) = (std::mem::take(&mut call.params), std::mem::take(&mut call.hash));
            call.params = match (params.is_empty() && hash.is_empty(), as_tree) {
                (true, _) => vec![name],
                (false, true) => params.into_iter().chain([Parameter::Literal(true.into())]).collect(),
                (false, false) => vec![Parameter::Subexpression(Subexpression::new(name, params, hash))],
            };
        }
        TemplateElement::HelperBlock(block) => {
            let is_loop = block.name.as_name() == Some("each");
            block.template.iter_mut().chain(&mut block.inverse).try_for_each(route_output)?;
            if let Some(body) = block.template.as_mut().filter(|_| is_loop) {
                // Printing nothing counts a step, so that loops without output end too.
                let count = Subexpression::new(Parameter::Name(PRINT.to_owned()), Vec::new(), Default::default());
                body.elements.push(*count.element);
            }
        }
        _ => {
            let problem = Problem::new(Class::Template, "Handlebars partials and decorators are not supported");
            return Err(problem.fix("write the text in place, or use a Helm template with `include`"));
        }
    }
    Ok(())
}

fn explain(error: &RenderError, data: &Map<String, Value>) -> Problem {
    let problem = |message: String| Problem { line: error.line_no, ..Problem::new(Class::Template, message) };
    match error.reason() {
        RenderErrorReason::MissingVariable(Some(name)) => {
            let mut names = Vec::new();
            dotted_names("", data, &mut names);
            let fix = match nearest(name, names.iter().map(String::as_str)).filter(|meant| meant != name) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => format!("declare it with a default, or write `{{{{default {name} \"fallback\"}}}}`"),
            };
            problem(format!("`{name}` has no value")).fix(fix)
        }
        RenderErrorReason::HelperNotFound(name) => problem(format!("there is no helper `{name}`")),
        RenderErrorReason::IOError(_) => problem(super::too_much_output()),
        other => problem(other.to_string()),
    }
}

fn dotted_names(prefix: &str, map: &Map<String, Value>, names: &mut Vec<String>) {
    for (key, value) in map {
        names.push(format!("{prefix}{key}"));
        if let Value::Object(inner) = value {
            dotted_names(&format!("{prefix}{key}."), inner, names);
        }
    }
}

/// Output that cannot grow past the limit.
struct Capped(Vec<u8>);

impl io::Write for Capped {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_OUTPUT_BYTES {
            Err(io::ErrorKind::FileTooLarge.into())
        } else {
            self.0.write(bytes)
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
