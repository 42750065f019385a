//! Go structs that templates can reach, such as `.Chart`: named fields in a fixed order.

use super::Value;

pub(crate) struct Record {
    pub go_type: RecordType,
    pub fields: Vec<Field>,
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
    pub fn with<const N: usize>(self, fields: [(&'static str, &'static str, Value); N]) -> Value {
        let fields = fields.into_iter().map(|(name, json, value)| Field { name, json, value }).collect();
        Value::Record(Record { go_type: self, fields }.into())
    }
}

impl Record {
    /// A field of this struct or of one that it embeds.
    pub fn get(&self, name: &[u8]) -> Option<&Value> {
        self.fields.iter().find_map(|field| match &field.value {
            _ if field.name.as_bytes() == name => Some(&field.value),
            Value::Record(embedded) if field.json.is_empty() => embedded.get(name),
            _ => None,
        })
    }

    /// The fields that JSON has, under their names there.
    pub fn json_fields(&self) -> Vec<(&'static str, &Value)> {
        let mut fields = Vec::new();
        for Field { json, value, .. } in &self.fields {
            match value {
                Value::Record(embedded) if json.is_empty() => fields.extend(embedded.json_fields()),
                _ if json.ends_with('?') && !value.is_true() => {}
                _ => fields.push((json.trim_end_matches('?'), value)),
            }
        }
        fields
    }
}
