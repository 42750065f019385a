//! Writes JSON data as YAML that every reader takes the same way.

use serde_json::Value;

use super::Resolved;
use super::emit::{self, Layout, Tree};

/// Block-style YAML for `value`, in its own key order, with a final newline and no `---`.
/// A string is quoted if any YAML 1.1 or 1.2 reader could take it for something else.
pub fn to_string(value: &Value) -> String {
    emit::emit(&tree(value), Layout::UNFOLDED)
}

fn tree(value: &Value) -> Tree<'_> {
    match value {
        Value::String(text) => text_tree(text),
        Value::Array(items) => Tree::List(items.iter().map(tree).collect()),
        Value::Object(map) => Tree::Map(map.iter().map(|(key, value)| (text_tree(key), tree(value))).collect()),
        // YAML 1.1 wants a dot and a signed exponent in a float.
        Value::Number(number) => Tree::Literal(match number.to_string().split_once('e') {
            Some((mantissa, exponent)) => {
                let dot = if mantissa.contains('.') { "" } else { ".0" };
                let sign = if exponent.starts_with(['+', '-']) { "" } else { "+" };
                format!("{mantissa}{dot}e{sign}{exponent}")
            }
            None => number.to_string(),
        }),
        Value::Null | Value::Bool(_) => Tree::Literal(value.to_string()),
    }
}

fn text_tree(text: &str) -> Tree<'_> {
    Tree::Text { text: text.into(), quote: is_ambiguous(text) }
}

fn is_ambiguous(text: &str) -> bool {
    // Readers disagree on bases, exponents, base 60 and dates, so all that is made of their characters is quoted.
    let unsigned = text.trim_start_matches(['+', '-']);
    let numeric = unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.' || c == '_')
        && unsigned.chars().all(|c| c.is_ascii_hexdigit() || "xXoO_.:+-tTzZ, ".contains(c));
    // Other readers do not take these for line breaks, or refuse a tab at the start of a block.
    let odd_space = text.contains(['\u{2028}', '\u{2029}']) || text.starts_with(['\t', '\n']);
    numeric || odd_space || matches!(text, "<<" | "=") || !matches!(Resolved::of_plain(text), Resolved::Text(_))
}
