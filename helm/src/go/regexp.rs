//! Go's regular expressions on the `regex` crate. The two match alike, and differ in a few points of syntax.

use std::fmt::Write;

use regex::bytes::{Regex, RegexBuilder};

const MAX_REPEAT: u32 = 1000;

pub(crate) fn compile(pattern: &str) -> Result<Regex, String> {
    let refuse = |reason: &str| format!("error parsing regexp: {reason}");
    let translated = translate(pattern).map_err(refuse)?;
    // The library's last line is the reason. The others quote the pattern, which may come from a secret.
    let reason =
        |error: regex::Error| refuse(error.to_string().lines().last().unwrap_or("").trim_start_matches("error: "));
    RegexBuilder::new(&translated).octal(true).build().map_err(reason)
}

fn translate(mut rest: &str) -> Result<String, &'static str> {
    let mut out = String::with_capacity(rest.len());
    // How many operators follow the last thing that can be repeated.
    let mut operators = 0;
    while let Some(c) = take(&mut rest) {
        let repeat = if c == '{' { repetition(rest)? } else { None };
        operators = if matches!(c, '*' | '+' | '?') || repeat.is_some() { operators + 1 } else { 0 };
        if operators > 2 || (operators == 2 && c != '?') {
            return Err("invalid nested repetition operator");
        }
        match (c, repeat) {
            (_, Some((counts, after))) => {
                let _ = write!(out, "{{{counts}}}");
                rest = after;
            }
            ('\\', _) if rest.starts_with('Q') => {
                let (quoted, after) = rest.split_once("\\E").unwrap_or((rest, ""));
                quoted.chars().skip(1).for_each(|c| literal(&mut out, c));
                rest = after;
            }
            ('\\', _) => drop(escape(&mut out, &mut rest)?),
            ('[', _) => class(&mut out, &mut rest)?,
            ('{' | '}' | ']', _) => literal(&mut out, c),
            _ => out.push(c),
        }
    }
    Ok(out)
}

fn take(rest: &mut &str) -> Option<char> {
    let mut chars = rest.chars();
    let c = chars.next();
    *rest = chars.as_str();
    c
}

fn literal(out: &mut String, c: char) {
    let _ = write!(out, "\\x{{{:x}}}", u32::from(c));
}

/// The counts after a `{` and what follows them. In Go a `{` that starts no repetition is itself.
fn repetition(rest: &str) -> Result<Option<(&str, &str)>, &'static str> {
    let Some((counts, after)) = rest.split_once('}') else { return Ok(None) };
    let numbers = || counts.strip_suffix(',').filter(|least| !least.contains(',')).unwrap_or(counts).splitn(2, ',');
    if !numbers().all(|number| !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit())) {
        return Ok(None);
    }
    match numbers().all(|number| number.parse().is_ok_and(|count: u32| count <= MAX_REPEAT)) {
        true => Ok(Some((counts, after))),
        false => Err("invalid repeat count"),
    }
}

/// Translates what follows a backslash, and returns whether it is one character. Go's classes are ASCII.
fn escape(out: &mut String, rest: &mut &str) -> Result<bool, &'static str> {
    let c = take(rest).ok_or("trailing backslash at end of expression")?;
    let is_octal = |c: char| c.is_digit(8);
    match c {
        'd' => out.push_str("[0-9]"),
        'D' => out.push_str("[^0-9]"),
        'w' => out.push_str("[0-9A-Za-z_]"),
        'W' => out.push_str("[^0-9A-Za-z_]"),
        's' => out.push_str(r"[\t\n\f\r ]"),
        'S' => out.push_str(r"[^\t\n\f\r ]"),
        'b' | 'B' => out.push_str(&format!(r"(?-u:\{c})")),
        'p' | 'P' | 'x' => {
            let length =
                if rest.starts_with('{') { rest.find('}').map(|end| end + 1) } else { Some(1 + usize::from(c == 'x')) };
            let (name, after) =
                length.and_then(|length| rest.split_at_checked(length)).ok_or("invalid escape sequence")?;
            let c = if name.starts_with("{^") { char::from(c as u8 ^ 0x20) } else { c };
            out.push_str(&format!("\\{c}{}", name.replace("{^", "{")));
            *rest = after;
        }
        'a' | 'f' | 't' | 'n' | 'r' | 'v' | 'A' | 'z' | '0' => out.extend(['\\', c]),
        _ if is_octal(c) && rest.starts_with(is_octal) => out.extend(['\\', c]),
        _ if c.is_ascii() && !c.is_ascii_alphanumeric() => literal(out, c),
        _ => return Err("invalid escape sequence"),
    }
    Ok(!"dDwWsSpP".contains(c))
}

/// Translates what follows a `[`. Rust gives a meaning to `[`, `&&`, `--` and `~~` there, and Go does not.
fn class(out: &mut String, rest: &mut &str) -> Result<(), &'static str> {
    out.push('[');
    if rest.starts_with('^') {
        out.extend(take(rest));
    }
    let member = |out: &mut String, rest: &mut &str| match take(rest).ok_or("missing closing ]")? {
        '\\' => escape(out, rest),
        c if c.is_ascii_alphanumeric() => Ok(out.write_char(c).is_ok()),
        c => {
            literal(out, c);
            Ok(true)
        }
    };
    loop {
        if let Some((name, after)) = rest.strip_prefix("[:").and_then(|named| named.split_once(":]")) {
            let _ = write!(out, "[:{name}:]");
            *rest = after;
        } else if member(out, rest)? && rest.starts_with('-') && !rest.starts_with("-]") {
            out.extend(take(rest));
            member(out, rest)?;
        }
        if rest.starts_with(']') {
            out.extend(take(rest));
            return Ok(());
        }
    }
}
