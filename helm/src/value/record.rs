//! Go structs that templates can reach, such as `.Chart`: named fields in a fixed order.

use std::cell::OnceCell;

use super::Value;
use crate::failure::Result;

type Maker = Box<dyn Fn() -> Result<Vec<Field>>>;

pub(crate) struct Record {
    pub go_type: RecordType,
    fields: OnceCell<Vec<Field>>,
    /// Makes the fields when they are first read.
    make: Option<Maker>,
}

pub(crate) struct Field {
    pub name: &'static str,
    /// The name in JSON. A final `?` leaves the field out when it is empty, and no name puts its own fields there.
    pub json: &'static str,
    pub value: Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RecordType {
    Chart,
    Metadata,
    Maintainer,
    Dependency,
    Capabilities,
    KubeVersion,
    HelmVersion,
    Certificate,
}

impl RecordType {
    pub fn name(self) -> &'static str {
        match self {
            Self::Chart => "struct { chart.Metadata; IsRoot bool }",
            Self::Metadata => "chart.Metadata",
            Self::Maintainer => "*chart.Maintainer",
            Self::Dependency => "*chart.Dependency",
            Self::Capabilities => "*chartutil.Capabilities",
            Self::KubeVersion => "chartutil.KubeVersion",
            Self::HelmVersion => "version.BuildInfo",
            Self::Certificate => "sprig.certificate",
        }
    }

    /// A struct of this type, from each field's name, JSON name and value.
    pub fn with<const N: usize>(self, fields: Fields<N>) -> Value {
        Value::Record(Record { go_type: self, fields: to_vec(fields).into(), make: None }.into())
    }

    /// A struct that costs nothing unless a template reads it.
    pub fn on_demand<const N: usize>(self, make: impl Fn() -> Result<Fields<N>> + 'static) -> Value {
        let make: Maker = Box::new(move || make().map(to_vec));
        Value::Record(Record { go_type: self, fields: OnceCell::new(), make: Some(make) }.into())
    }
}

pub(crate) type Fields<const N: usize> = [(&'static str, &'static str, Value); N];

fn to_vec<const N: usize>(fields: Fields<N>) -> Vec<Field> {
    fields.into_iter().map(|(name, json, value)| Field { name, json, value }).collect()
}

impl Record {
    pub fn fields(&self) -> Result<&[Field]> {
        if let (None, Some(make)) = (self.fields.get(), &self.make) {
            drop(self.fields.set(crate::limits::with_stack(make)?));
        }
        Ok(self.fields.get().map_or(&[], Vec::as_slice))
    }

    /// A field of this struct or of one that it embeds.
    pub fn get(&self, name: &[u8]) -> Result<Option<&Value>> {
        let fields = self.fields()?;
        match (fields.iter().find(|field| field.name.as_bytes() == name), fields.first()) {
            (None, Some(Field { json: "", value: Value::Record(embedded), .. })) => embedded.get(name),
            (field, _) => Ok(field.map(|field| &field.value)),
        }
    }

    /// The fields that JSON has, under their names there.
    pub fn json_fields(&self) -> Result<Vec<(&'static str, &Value)>> {
        let mut fields = Vec::new();
        for Field { json, value, .. } in self.fields()? {
            match value {
                Value::Record(embedded) if json.is_empty() => fields.extend(embedded.json_fields()?),
                _ if json.ends_with('?') && !value.is_true() => {}
                _ => fields.push((json.trim_end_matches('?'), value)),
            }
        }
        Ok(fields)
    }
}
