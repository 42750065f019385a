//! One parameter: its type, its constraints, and what the Marketplace does for it.

use std::sync::Arc;

use serde_json::Value;

use super::{ImagePart, ServiceAccount};
use crate::package::Field;
use crate::problem::{Class, Problem, Problems};

const LONGEST_PASSWORD: usize = 4096;

/// One parameter.
#[derive(Clone, Debug)]
pub struct Property {
    /// Its name. For a chart, dots nest.
    pub name: String,
    /// The type of its value.
    pub value_type: ValueType,
    /// Its `x-google-marketplace.type`.
    pub kind: Kind,
    /// Its value when none is given.
    pub default: Option<Value>,
    /// `enum`, in the property's own type. Empty allows any value.
    pub allowed: Vec<Value>,
    /// The least number allowed.
    pub minimum: Option<f64>,
    /// The greatest number allowed.
    pub maximum: Option<f64>,
    /// The most characters allowed.
    pub max_length: Option<usize>,
    /// A regular expression that must match somewhere in the value.
    pub pattern: Option<String>,
    /// The schema that declares it: the app's or the test overlay's.
    pub file: Arc<str>,
    /// The line there.
    pub line: usize,
}

/// The type of a parameter's value.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum ValueType {
    /// Text.
    String,
    /// A whole number.
    Integer,
    /// Any number.
    Number,
    /// True or false.
    Boolean,
}

/// What the Marketplace does for a parameter. A `String` in a variant names a further parameter, made from this one.
#[derive(Clone, Debug)]
pub enum Kind {
    /// Nothing.
    Plain,
    /// The app's name.
    Name,
    /// The app's namespace.
    Namespace,
    /// An image of a v1 schema, with the parameters that take its parts.
    Image(Vec<(String, ImagePart)>),
    /// The deployer's own image.
    DeployerImage,
    /// A password that is made if none is given.
    GeneratedPassword(Password),
    /// A secret that the customer types.
    MaskedField,
    /// Text.
    String {
        /// Takes its base64.
        base64_encoded: Option<String>,
    },
    /// A key and its certificate, as JSON, which are made if none is given.
    TlsCertificate {
        /// Takes the key's base64.
        base64_private_key: Option<String>,
        /// Takes the certificate's base64.
        base64_certificate: Option<String>,
    },
    /// The Application's uid.
    ApplicationUid {
        /// Takes whether there is no Application yet.
        create_application: Option<String>,
    },
    /// The name of an account, which the install creates if none is given.
    ServiceAccount(ServiceAccount),
    /// The name of a storage class, which the install creates if none is given.
    StorageClass {
        /// Whether its disks are solid-state.
        ssd: bool,
    },
    /// The name of the Secret for usage reports.
    ReportingSecret,
    /// Whether the namespace has Istio.
    IstioEnabled,
    /// Whether the cluster can serve an Ingress.
    IngressAvailable,
}

/// How a password is made.
#[derive(Clone, Copy, Debug)]
pub struct Password {
    /// Its characters, before any base64.
    pub length: usize,
    /// Whether it has symbols.
    pub symbols: bool,
    /// Whether the parameter is its base64.
    pub base64: bool,
}

impl ValueType {
    /// The value that `text` spells in this type, however it was quoted. The error never repeats the text.
    pub fn parse(self, text: &str) -> Result<Value, &'static str> {
        let bare = text.trim();
        match self {
            Self::String => Ok(text.into()),
            Self::Boolean => match bare.to_ascii_lowercase().as_str() {
                "true" | "yes" | "on" => Ok(true.into()),
                "false" | "no" | "off" => Ok(false.into()),
                _ => Err("must be true or false"),
            },
            Self::Integer | Self::Number => {
                let digits = bare.replace('_', "");
                if let [b'0', b'0'..=b'9', ..] = digits.trim_start_matches(['+', '-']).as_bytes() {
                    return Err("must not start with a zero, which makes it octal to some readers and not to others");
                }
                let fraction = digits.parse().ok().and_then(serde_json::Number::from_f64).map(Value::Number);
                match self {
                    Self::Integer => digits.strip_suffix(".0").unwrap_or(&digits).parse::<i64>().map(Value::from).ok(),
                    _ => digits.parse::<i64>().map(Value::from).ok().or(fraction),
                }
                .ok_or(if self == Self::Integer { "must be an integer" } else { "must be a number" })
            }
        }
    }
}

impl Kind {
    /// Whether a value is made, once, when none is given.
    pub fn is_generated(&self) -> bool {
        matches!(self, Self::GeneratedPassword(_) | Self::TlsCertificate { .. })
    }

    /// Whether the value must never be shown.
    pub fn is_secret(&self) -> bool {
        self.is_generated() || matches!(self, Self::MaskedField)
    }

    /// The type that its value must have.
    fn value_type(&self) -> Option<ValueType> {
        match self {
            Self::Plain => None,
            Self::IstioEnabled | Self::IngressAvailable => Some(ValueType::Boolean),
            _ => Some(ValueType::String),
        }
    }

    fn read(field: &Field, problems: &mut Problems) -> Result<Self, Problem> {
        type Read = fn(&Field, &mut Problems) -> Result<Kind, Problem>;
        fn generated(field: &Field, section: &str, key: &str) -> Option<String> {
            field.get(section).get("generatedProperties").get(key).string()
        }
        let readers: [(&str, Read); 14] = [
            ("NAME", |_, _| Ok(Self::Name)),
            ("NAMESPACE", |_, _| Ok(Self::Namespace)),
            ("IMAGE", |field, _| image_parts(&field.get("image").get("generatedProperties")).map(Self::Image)),
            ("DEPLOYER_IMAGE", |_, _| Ok(Self::DeployerImage)),
            ("GENERATED_PASSWORD", |field, _| {
                Password::read(&field.get("generatedPassword")).map(Self::GeneratedPassword)
            }),
            ("MASKED_FIELD", |_, _| Ok(Self::MaskedField)),
            ("STRING", |field, _| Ok(Self::String { base64_encoded: generated(field, "string", "base64Encoded") })),
            ("TLS_CERTIFICATE", |field, _| {
                Ok(Self::TlsCertificate {
                    base64_private_key: generated(field, "tlsCertificate", "base64EncodedPrivateKey"),
                    base64_certificate: generated(field, "tlsCertificate", "base64EncodedCertificate"),
                })
            }),
            ("APPLICATION_UID", |field, _| {
                let create_application = generated(field, "applicationUid", "createApplicationBoolean");
                Ok(Self::ApplicationUid { create_application })
            }),
            ("SERVICE_ACCOUNT", |field, problems| {
                Ok(Self::ServiceAccount(ServiceAccount::read(&field.get("serviceAccount"), problems)))
            }),
            ("STORAGE_CLASS", |field, _| {
                Ok(Self::StorageClass { ssd: field.get("storageClass").get("type").text() == Some("SSD") })
            }),
            ("REPORTING_SECRET", |_, _| Ok(Self::ReportingSecret)),
            ("ISTIO_ENABLED", |_, _| Ok(Self::IstioEnabled)),
            ("INGRESS_AVAILABLE", |_, _| Ok(Self::IngressAvailable)),
        ];
        if field.exists() { field.get("type").one_of(&readers)?(field, problems) } else { Ok(Self::Plain) }
    }
}

fn image_parts(field: &Field) -> Result<Vec<(String, ImagePart)>, Problem> {
    let parts = [
        ("splitByColon", "before", ImagePart::RepoWithRegistry),
        ("splitByColon", "after", ImagePart::Tag),
        ("splitToRegistryRepoTag", "registry", ImagePart::Registry),
        ("splitToRegistryRepoTag", "repo", ImagePart::RepoWithoutRegistry),
        ("splitToRegistryRepoTag", "tag", ImagePart::Tag),
    ];
    let asked = parts.into_iter().filter(|(split, ..)| field.get(split).exists());
    asked.map(|(split, key, part)| Ok((field.get(split).get(key).required_text()?.to_owned(), part))).collect()
}

impl Password {
    fn read(field: &Field) -> Result<Self, Problem> {
        let flag = |key| field.get(key).typed(ValueType::Boolean).map(|flag| flag.and_then(|flag| flag.as_bool()));
        let length = field.get("length").typed(ValueType::Integer)?.map_or(Some(10), |length| length.as_u64());
        let length = length.and_then(|length| usize::try_from(length).ok());
        let Some(length @ 1..=LONGEST_PASSWORD) = length else {
            return Err(field.get("length").problem(format!("must be from 1 to {LONGEST_PASSWORD}")));
        };
        Ok(Self { length, symbols: flag("includeSymbols")?.unwrap_or(false), base64: flag("base64")?.unwrap_or(true) })
    }
}

impl Property {
    pub(super) fn read(name: &str, field: &Field, problems: &mut Problems) -> Option<Self> {
        let value_type = problems.keep(field.get("type").one_of(&[
            ("string", ValueType::String),
            ("integer", ValueType::Integer),
            ("int", ValueType::Integer),
            ("number", ValueType::Number),
            ("boolean", ValueType::Boolean),
        ]));
        let kind = Kind::read(&field.get("x-google-marketplace"), problems);
        let (kind, value_type) = (problems.keep(kind)?, value_type?);
        if let Some(needed) = kind.value_type().filter(|needed| *needed != value_type) {
            let needed = if needed == ValueType::Boolean { "boolean" } else { "string" };
            problems.push(field.get("type").problem(format!("must be `{needed}` for this x-google-marketplace.type")));
        }
        // Google's deployer never reads the constraints, so one that makes no sense cannot stop an install.
        let number = |key| field.get(key).typed(ValueType::Number).ok().flatten().and_then(|bound| bound.as_f64());
        // It also takes an empty default of any type, and vendors write one to mean none.
        let default = field.get("default");
        let has_default = value_type == ValueType::String || default.text() != Some("");
        Some(Self {
            name: name.to_owned(),
            value_type,
            kind,
            default: has_default.then(|| problems.keep(default.typed(value_type))).flatten().flatten(),
            allowed: field.get("enum").items().iter().filter_map(|entry| entry.typed(value_type).ok()?).collect(),
            minimum: number("minimum"),
            maximum: number("maximum"),
            max_length: field.get("maxLength").text().and_then(|length| length.parse().ok()),
            pattern: field.get("pattern").string(),
            file: field.file(),
            line: field.line(),
        })
    }

    /// A value for a render that no customer has given one for. It need not match the `pattern`.
    pub fn stand_in(&self) -> Value {
        let least = self.minimum.or(self.maximum.map(|most| most.min(1.0))).unwrap_or(1.0);
        self.allowed.first().cloned().unwrap_or_else(|| match self.value_type {
            // Valid as base64 too, in case the template puts it in a Secret's `data`.
            ValueType::String => "madeupvalue0".into(),
            ValueType::Boolean => true.into(),
            ValueType::Integer => (least.ceil() as i64).into(),
            ValueType::Number => least.into(),
        })
    }

    /// A fault of the property as the vendor declared it.
    pub fn problem(&self, message: impl Into<String>) -> Problem {
        Problem::new(Class::Package, message)
            .file(&self.file)
            .line(self.line)
            .field(format!("properties.{}", self.name))
    }
}
