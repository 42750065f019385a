//! Merges a user's values with the defaults of a chart and its subcharts.

use super::tree::Active;
use crate::failure::Result;
use crate::limits;
use crate::value::{Map, Str, Value};

const GLOBAL: &str = "global";

/// What a null in the upper layer does to a key that the lower layer has too.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Nulls {
    Delete,
    /// Stays, so that it can delete in a later merge.
    Keep,
}

/// Fills `values` with what `chart` and its subcharts have by default, and hands the globals down.
pub(super) fn coalesce(chart: &Active, values: &Map, nulls: Nulls) -> Result<()> {
    for (key, default) in chart.defaults.deep_copy(0)?.snapshot() {
        let is_subchart = chart.subcharts.iter().any(|subchart| subchart.name.as_bytes() == &*key);
        if let Some((own, default)) = fill_key(values, key, default, nulls) {
            fill(&own, &default, if is_subchart { Nulls::Keep } else { nulls }, 0)?;
        }
    }
    for subchart in &chart.subcharts {
        let name = subchart.name;
        let own = values.get(name).unwrap_or_else(|| Map::new().into());
        let own =
            own.as_map().ok_or_else(|| format!("the value of {name} must be a map, as it is for that subchart"))?;
        values.insert(Str::new(name), own.clone().into());
        pass_globals(values, own)?;
        coalesce(subchart, own, nulls)?;
    }
    Ok(())
}

/// Adds to `upper` what only `lower` has.
pub(super) fn fill(upper: &Map, lower: &Map, nulls: Nulls, depth: usize) -> Result<()> {
    limits::descend(depth, lower.len(), |depth| {
        let mut inner = lower.snapshot().into_iter().filter_map(|(key, value)| fill_key(upper, key, value, nulls));
        inner.try_for_each(|(upper, lower)| fill(&upper, &lower, nulls, depth))
    })
}

/// Settles one key, unless both layers have a map there: then it returns the two.
fn fill_key(upper: &Map, key: Str, lower: Value, nulls: Nulls) -> Option<(Map, Map)> {
    match (upper.get(&key), lower) {
        (None, lower) => upper.insert(key, lower),
        (Some(Value::Nil), _) if nulls == Nulls::Delete => upper.remove(&key),
        (Some(Value::Map(upper)), Value::Map(lower)) => return Some((upper, lower)),
        _ => {}
    }
    None
}

/// The parent's globals win. As in Helm, a map among them is copied only one level deep.
fn pass_globals(parent: &Map, child: &Map) -> Result<()> {
    let globals = |values: &Map| values.get(GLOBAL).map_or_else(|| Some(Map::new()), |value| value.as_map().cloned());
    let Some((from, to)) = globals(parent).zip(globals(child)) else { return Ok(()) };
    for (key, value) in from.snapshot() {
        match (value, to.get(&key)) {
            (Value::Map(map), own @ (None | Some(Value::Map(_)))) => {
                let copy = map.snapshot().into_iter().collect();
                if let Some(Value::Map(own)) = own {
                    fill(&copy, &own, Nulls::Keep, 0)?;
                }
                to.insert(key, copy.into());
            }
            (Value::Map(_), _) | (_, Some(Value::Map(_))) => {}
            (value, _) => to.insert(key, value),
        }
    }
    child.insert(Str::new(GLOBAL), to.into());
    Ok(())
}
