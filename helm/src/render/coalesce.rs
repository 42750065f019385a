//! Merges a user's values with the defaults of a chart and its subcharts.

use super::tree::Active;
use crate::failure::Result;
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
        fill_key(values, key, default, nulls, if is_subchart { Nulls::Keep } else { nulls });
    }
    for subchart in &chart.subcharts {
        let name = subchart.name;
        let own = values.get(name).unwrap_or_else(|| Map::new().into());
        let own =
            own.as_map().ok_or_else(|| format!("the value of {name} must be a map, as it is for that subchart"))?;
        values.insert(Str::new(name), own.clone().into());
        pass_globals(values, own);
        coalesce(subchart, own, nulls)?;
    }
    Ok(())
}

/// Adds to `upper` what only `lower` has.
pub(super) fn fill(upper: &Map, lower: &Map, nulls: Nulls) {
    for (key, value) in lower.snapshot() {
        fill_key(upper, key, value, nulls, nulls);
    }
}

fn fill_key(upper: &Map, key: Str, lower: Value, nulls: Nulls, nulls_inside: Nulls) {
    match (upper.get(&key), lower) {
        (None, lower) => upper.insert(key, lower),
        (Some(Value::Nil), _) if nulls == Nulls::Delete => upper.remove(&key),
        (Some(Value::Map(upper)), Value::Map(lower)) => fill(&upper, &lower, nulls_inside),
        _ => {}
    }
}

/// The parent's globals win. As in Helm, a map among them is copied only one level deep.
fn pass_globals(parent: &Map, child: &Map) {
    let globals = |values: &Map| values.get(GLOBAL).map_or_else(|| Some(Map::new()), |value| value.as_map().cloned());
    let Some((from, to)) = globals(parent).zip(globals(child)) else { return };
    for (key, value) in from.snapshot() {
        match (value, to.get(&key)) {
            (Value::Map(map), own @ (None | Some(Value::Map(_)))) => {
                let copy = map.snapshot().into_iter().collect();
                if let Some(Value::Map(own)) = own {
                    fill(&copy, &own, Nulls::Keep);
                }
                to.insert(key, copy.into());
            }
            (Value::Map(_), _) | (_, Some(Value::Map(_))) => {}
            (value, _) => to.insert(key, value),
        }
    }
    child.insert(Str::new(GLOBAL), to.into());
}
