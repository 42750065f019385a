//! Sprig's list functions. A list is never changed: each gives a new one.

use super::Function;
use super::math::to_int;
use crate::failure::Result;
use crate::limits;
use crate::value::{List, ListType, Str, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    function!("list" | "tuple", |items: &[Value]| items.to_vec()),
    function!("append" | "push" | "mustAppend" | "mustPush", |list: &Value, item: &Value| any(items(list)?
        .iter()
        .chain([item]))?),
    function!("prepend" | "mustPrepend", |list: &Value, item: &Value| any([item].into_iter().chain(&*items(list)?))?),
    function!("first" | "mustFirst", |list: &Value| items(list)?.first().unwrap_or(&Value::Nil).clone()),
    function!("last" | "mustLast", |list: &Value| items(list)?.last().unwrap_or(&Value::Nil).clone()),
    function!("rest" | "mustRest", |list: &Value| part(items(list)?.split_first())),
    function!("initial" | "mustInitial", |list: &Value| part(items(list)?.split_last())),
    function!("reverse" | "mustReverse", |list: &Value| any(items(list)?.iter().rev())?),
    function!("compact" | "mustCompact", |list: &Value| any(items(list)?.iter().filter(|item| item.is_true()))?),
    function!("uniq" | "mustUniq", |list: &Value| unique(&items(list)?)?),
    function!("without" | "mustWithout", |list: &Value, unwanted: &[Value]| without(&items(list)?, unwanted)?),
    function!("has" | "mustHas", |item: &Value, list: &Value| !list.is_nil() && contains(&items(list)?, item)?),
    function!("concat", |lists: &[Value]| {
        any(lists.iter().map(items).collect::<Result<Vec<_>>>()?.iter().flat_map(|list| list.iter()))?.or_nil()
    }),
    function!("slice" | "mustSlice", |list: &Value, bounds: &[Value]| slice(list, bounds)?),
    function!("chunk" | "mustChunk", |size: i64, list: &Value| chunks(&items(list)?, size)?),
];

fn items(value: &Value) -> Result<List> {
    value.to_list()?.ok_or_else(|| format!("expected a list, got {}", value.type_name()).into())
}

fn any<'a>(items: impl Iterator<Item = &'a Value>) -> Result<List> {
    List::collect(ListType::Any, items)
}

fn part(split: Option<(&Value, &[Value])>) -> List {
    split.map_or_else(|| List::nil(ListType::Any), |(_, items)| List::new(ListType::Any, items.to_vec()))
}

fn contains(list: &[Value], wanted: &Value) -> Result<bool> {
    limits::spend(list.len())?;
    list.iter().map(|item| item.deep_equals(wanted, 0)).find(|equal| !matches!(equal, Ok(false))).unwrap_or(Ok(false))
}

fn unique(list: &[Value]) -> Result<Vec<Value>> {
    let mut texts = std::collections::HashSet::new();
    let mut kept = Vec::new();
    for item in list {
        let is_new = match item {
            Value::Str(text) => limits::spend_on_bytes(text.len()).map(|()| texts.insert(text))?,
            _ => !contains(&kept, item)?,
        };
        kept.extend(is_new.then(|| item.clone()));
    }
    Ok(kept)
}

fn without(list: &[Value], unwanted: &[Value]) -> Result<Vec<Value>> {
    let kept = list.iter().map(|item| Ok((!contains(unwanted, item)?).then(|| item.clone())));
    kept.filter_map(Result::transpose).collect()
}

/// Sprig's `slice` hides Go's, so it does not take a string.
fn slice(value: &Value, bounds: &[Value]) -> Result<Value> {
    let list = items(value)?;
    if list.is_empty() {
        return Ok(Value::Nil);
    }
    let bound = |index: usize, default| bounds.get(index).map_or(Some(default), |bound| to_int(bound).try_into().ok());
    let range = bound(0, 0).zip(bound(1, list.len())).map(|(start, end)| start..end);
    let part = range.and_then(|range| match value {
        Value::Bytes(bytes) => bytes.get(range).map(|part| Value::Bytes(Str::new(part))),
        _ => list.get(range).map(|part| List::new(list.go_type(), part.to_vec()).into()),
    });
    part.ok_or_else(|| "slice index out of bounds".into())
}

fn chunks(list: &[Value], size: i64) -> Result<List> {
    let size = usize::try_from(size).ok().filter(|size| *size > 0).ok_or("the size must be positive")?;
    List::collect(ListType::Lists, list.chunks(size).map(<[Value]>::to_vec))
}
