//! The values that a user gives, from files and from `--set`.

mod set;

use serde_json::{Map, Value};

pub use set::SetError;

/// A user's values, built up in layers. Later layers win, and null deletes a chart's default.
///
/// As in Helm, every number from a file is a `float64`, and an integer from `--set` is an `int64`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Values(pub(crate) Map<String, Value>);

impl Values {
    /// Lays a values file's content over these values: maps are merged, and anything else is replaced.
    /// Anything but a map adds nothing.
    pub fn merge(&mut self, mut layer: Value) {
        make_floats(&mut layer);
        if let Value::Object(layer) = layer {
            merge_maps(&mut self.0, layer);
        }
    }

    /// Applies one `--set` argument, such as `a.b=1,c[0]=x,d={p,q}`.
    pub fn set(&mut self, assignments: &str) -> Result<(), SetError> {
        set::apply(&mut self.0, assignments, set::typed)
    }

    /// Applies one `--set-string` argument: as [`set`](Self::set), but every value is a string.
    pub fn set_string(&mut self, assignments: &str) -> Result<(), SetError> {
        set::apply(&mut self.0, assignments, Value::String)
    }
}

impl From<Value> for Values {
    /// The values of one values file.
    fn from(file: Value) -> Self {
        let mut values = Self::default();
        values.merge(file);
        values
    }
}

pub(crate) fn make_floats(value: &mut Value) {
    match value {
        Value::Number(number) => *value = number.as_f64().into(),
        Value::Array(items) => items.iter_mut().for_each(make_floats),
        Value::Object(map) => map.values_mut().for_each(make_floats),
        _ => {}
    }
}

fn merge_maps(base: &mut Map<String, Value>, layer: Map<String, Value>) {
    for (key, value) in layer {
        match (base.get_mut(&key), value) {
            (Some(Value::Object(below)), Value::Object(above)) => merge_maps(below, above),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}
