//! Sprig's regular expression functions. Each pattern is compiled once in a render.

use std::rc::Rc;

use regex::bytes::{Match, Regex};

use super::Function;
use crate::failure::Result;
use crate::go::regexp;
use crate::limits;
use crate::template::Machine;
use crate::value::{List, ListType, Str};

const MAX_CACHED: usize = 200;
/// About what a compilation costs.
const COMPILE_STEPS: usize = 5_000;

pub(super) const FUNCTIONS: &[Function] = &[
    function!("regexMatch", machine => |pattern: &Str, text: &[u8]| match compile(machine, pattern) {
        Ok(regex) => regex.is_match(text),
        Err(failure) => failure.swallow().map(|_| false)?,
    }),
    function!("mustRegexMatch", machine => |pattern: &Str, text: &[u8]| compile(machine, pattern)?.is_match(text)),
    function!("regexFind" | "mustRegexFind", machine => |pattern: &Str, text: &[u8]| {
        compile(machine, pattern)?.find(text).map_or(b"".as_slice(), |found| found.as_bytes())
    }),
    function!("regexFindAll" | "mustRegexFindAll", machine => |pattern: &Str, text: &[u8], most: i64| {
        let regex = compile(machine, pattern)?;
        List::collect(ListType::Strings, matches(&regex, text).take(at_most(most)).map(|found| found.as_bytes()))?.or_nil()
    }),
    function!("regexReplaceAll" | "mustRegexReplaceAll", machine => |pattern: &Str, text: &[u8], new: &[u8]| {
        replace(&*compile(machine, pattern)?, text, new, new.contains(&b'$'))?
    }),
    function!("regexReplaceAllLiteral" | "mustRegexReplaceAllLiteral", machine => |pattern: &Str, text: &[u8], new: &[u8]| {
        replace(&*compile(machine, pattern)?, text, new, false)?
    }),
    function!("regexSplit" | "mustRegexSplit", machine => |pattern: &Str, text: &[u8], most: i64| {
        split(&*compile(machine, pattern)?, text, at_most(most))?
    }),
    function!("regexQuoteMeta", |text: &[u8]| {
        let escaped = |&byte| br"\.+*?()|[]{}^$".contains(&byte).then_some(b'\\').into_iter().chain([byte]);
        text.iter().flat_map(escaped).collect::<Vec<u8>>()
    }),
];

fn compile(machine: &mut Machine, pattern: &Str) -> Result<Rc<Regex>> {
    let cache = &mut machine.resources.regexes;
    if let Some(regex) = cache.get(pattern) {
        return Ok(regex.clone());
    }
    if cache.len() >= MAX_CACHED {
        cache.clear();
    }
    limits::spend(COMPILE_STEPS.saturating_add(pattern.len().saturating_mul(100)))?;
    let regex = Rc::new(regexp::compile(&pattern.lossy())?);
    cache.insert(pattern.clone(), regex.clone());
    Ok(regex)
}

fn at_most(count: i64) -> usize {
    count.try_into().unwrap_or(usize::MAX)
}

/// On bytes the library also finds empty matches inside a character, and Go does not.
fn matches<'t>(regex: &Regex, text: &'t [u8]) -> impl Iterator<Item = Match<'t>> {
    regex.find_iter(text).filter(|found| !found.is_empty() || !matches!(text.get(found.start()), Some(0x80..0xc0)))
}

fn replace(regex: &Regex, text: &[u8], new: &[u8], expands: bool) -> Result<Vec<u8>> {
    let mut out = Vec::with_capacity(text.len());
    let mut copied = 0;
    let references = new.iter().filter(|&&byte| expands && byte == b'$').count();
    for found in matches(regex, text) {
        limits::spend(4)?;
        limits::text(found.len().saturating_mul(references).saturating_add(out.len()))?;
        out.extend_from_slice(text.get(copied..found.start()).unwrap_or_default());
        match expands.then(|| regex.captures_at(text, found.start())).flatten() {
            Some(groups) => groups.expand(new, &mut out),
            None => out.extend_from_slice(new),
        }
        copied = found.end();
    }
    out.extend_from_slice(text.get(copied..).unwrap_or_default());
    Ok(out)
}

/// Go's `Split`, where an empty match at either end gives no part.
fn split(regex: &Regex, text: &[u8], most: usize) -> Result<List> {
    if most == 0 {
        return Ok(List::nil(ListType::Strings));
    }
    let mut parts = Vec::new();
    let (mut start, mut last_match) = (0, 0);
    for found in matches(regex, text).take(most) {
        if parts.len() == most - 1 {
            break;
        }
        limits::room_for(size_of_val(parts.as_slice()))?;
        parts.extend(text.get(start..found.start()).filter(|_| found.end() > 0));
        (start, last_match) = (found.end(), found.start());
    }
    let has_tail = last_match != text.len() || (text.is_empty() && !regex.as_str().is_empty());
    parts.extend(text.get(start..).filter(|_| has_tail));
    List::collect(ListType::Strings, parts.into_iter())
}
