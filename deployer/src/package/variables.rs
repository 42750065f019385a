//! `$name` and `${name}`, as `envsubst` finds them: in a source schema and in manifests.

/// `text` with each variable replaced for which `value` has an answer. Any other stays as written.
pub fn substitute<S: AsRef<str>>(text: &str, mut value: impl FnMut(&str) -> Option<S>) -> String {
    let mut pieces = text.split('$');
    let mut output = String::with_capacity(text.len());
    output.extend(pieces.next());
    for piece in pieces {
        match variable(piece).and_then(|(name, rest)| Some((value(name)?, rest))) {
            Some((value, rest)) => output.extend([value.as_ref(), rest]),
            None => output.extend(["$", piece]),
        }
    }
    output
}

/// The name at the start of what follows a `$`, and the text after it.
fn variable(text: &str) -> Option<(&str, &str)> {
    let braced = text.strip_prefix('{');
    let text = braced.unwrap_or(text);
    let end = text.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').unwrap_or(text.len());
    let (name, rest) = text.split_at(end);
    let rest = if braced.is_some() { rest.strip_prefix('}')? } else { rest };
    name.starts_with(|first: char| !first.is_ascii_digit()).then_some((name, rest))
}

/// A source schema's text with `$REGISTRY` and `$TAG` filled in, where they are known.
pub fn fill_in(text: &str, registry: Option<&str>, tag: Option<&str>) -> String {
    substitute(text, |name| match name {
        "REGISTRY" => registry.map(|registry| registry.trim_end_matches('/')),
        "TAG" => tag,
        _ => None,
    })
}

/// Whether `text` still has a `$REGISTRY` or a `$TAG`.
pub fn unfilled(text: &str) -> bool {
    fill_in(text, Some(""), Some("")) != text
}
