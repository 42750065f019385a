//! New passwords and certificates, from the system's secure randomness.

use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rcgen::{CertificateParams, DistinguishedName, DnType, KeyPair, PKCS_RSA_SHA256, RsaKeySize};
use serde_json::json;

use crate::package::{Kind, Password, Property};
use crate::problem::{Class, Problem};

/// A password has a character of each. The first two are the letters.
const CLASSES: [&str; 4] = ["abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789", "*-+."];
const YEAR: Duration = Duration::from_hours(365 * 24);

/// A new value for a password or certificate property, and nothing for any other.
pub fn generate(property: &Property) -> Result<Option<String>, Problem> {
    let made = match &property.kind {
        Kind::GeneratedPassword(shape) => password(shape).map_err(|error| error.to_string()),
        Kind::TlsCertificate { .. } => certificate().map_err(|error| error.to_string()),
        _ => return Ok(None),
    };
    let failed =
        |error| Problem::new(Class::Internal, format!("cannot generate a value: {error}")).field(&property.name);
    made.map(Some).map_err(failed)
}

fn classes(shape: &Password) -> impl Iterator<Item = &'static str> {
    CLASSES.into_iter().take(if shape.symbols { 4 } else { 3 })
}

/// Draws until the result has the shape, so that every such password is equally likely.
fn password(shape: &Password) -> Result<String, aws_lc_rs::error::Unspecified> {
    let alphabet: Vec<char> = classes(shape).flat_map(str::chars).collect();
    let mut bytes = vec![0; shape.length * 4];
    loop {
        aws_lc_rs::rand::fill(&mut bytes)?;
        // Wrapping a byte around the alphabet would favour its start.
        let drawn = bytes.iter().filter_map(|byte| alphabet.get(usize::from(byte & 0x7f)));
        let password: String = drawn.take(shape.length).collect();
        if has_shape(&password, shape) {
            return Ok(if shape.base64 { BASE64_STANDARD.encode(password) } else { password });
        }
    }
}

fn has_shape(password: &str, shape: &Password) -> bool {
    password.len() == shape.length
        && password.starts_with(|first: char| first.is_ascii_alphabetic())
        && password.chars().all(|character| classes(shape).any(|class| class.contains(character)))
        && classes(shape).take(shape.length).all(|class| password.contains(|character| class.contains(character)))
}

/// Whether `value` could have been generated for this property. The install generates into the config, so the Job
/// meets such a value as a given one.
pub(super) fn could_be_generated(property: &Property, value: &str) -> bool {
    let Kind::GeneratedPassword(shape) = &property.kind else { return false };
    let plain = if shape.base64 { BASE64_STANDARD.decode(value).unwrap_or_default() } else { value.into() };
    has_shape(&String::from_utf8_lossy(&plain), shape)
}

fn certificate() -> Result<String, rcgen::Error> {
    let key = KeyPair::generate_rsa_for(&PKCS_RSA_SHA256, RsaKeySize::_2048)?;
    let mut request = CertificateParams::default();
    request.distinguished_name = DistinguishedName::new();
    request.distinguished_name.push(DnType::CommonName, "Temporary Certificate");
    request.not_before = SystemTime::now().into();
    request.not_after = request.not_before + YEAR;
    Ok(json!({"private_key": key.serialize_pem(), "certificate": request.self_signed(&key)?.pem()}).to_string())
}
