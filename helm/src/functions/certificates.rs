//! Sprig's X.509 certificates, with the same subject, usages and lifetime.

use std::borrow::Cow;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use rcgen::ExtendedKeyUsagePurpose::{ClientAuth, ServerAuth};
use rcgen::KeyUsagePurpose::{DigitalSignature, KeyCertSign, KeyEncipherment};
use rcgen::{BasicConstraints, CertificateParams, DistinguishedName, DnType, IsCa, Issuer, KeyPair, SanType};

use super::crypto::SLOW_STEPS;
use super::encoding::decode_base64;
use super::{Function, keys, random};
use crate::failure::Result;
use crate::go::text::lossy;
use crate::limits;
use crate::template::Machine;
use crate::value::{Fields, ListType, Record, RecordType, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    function!("genPrivateKey", |kind: Cow<str>| keys::generate(&kind)?),
    function!("genCA", machine => |name: Cow<str>, days: i64| {
        issue_on_demand(machine, authority(&name, days)?, None)?
    }),
    function!("genCAWithKey", |name: Cow<str>, days: i64, key: Cow<str>| {
        RecordType::Certificate.with(issue(authority(&name, days)?, &keys::from_pem(&key)?, None)?)
    }),
    function!("genSelfSignedCert", machine => |name: Cow<str>, ips: &Value, hosts: &Value, days: i64| {
        issue_on_demand(machine, leaf(&name, ips, hosts, days)?, None)?
    }),
    function!("genSelfSignedCertWithKey", |name: Cow<str>, ips: &Value, hosts: &Value, days: i64, key: Cow<str>| {
        RecordType::Certificate.with(issue(leaf(&name, ips, hosts, days)?, &keys::from_pem(&key)?, None)?)
    }),
    function!("genSignedCert", machine => |name: Cow<str>, ips: &Value, hosts: &Value, days: i64, ca: &Rc<Record>| {
        issue_on_demand(machine, leaf(&name, ips, hosts, days)?, Some(ca.clone()))?
    }),
    function!("genSignedCertWithKey", |name: Cow<str>,
                                       ips: &Value,
                                       hosts: &Value,
                                       days: i64,
                                       ca: &Rc<Record>,
                                       key: Cow<str>| {
        RecordType::Certificate.with(issue(leaf(&name, ips, hosts, days)?, &keys::from_pem(&key)?, Some(ca))?)
    }),
    function!("buildCustomCert", |certificate: &[u8], key: &[u8]| {
        let certificate = decode_base64(certificate).map_err(|_| "unable to decode base64 certificate")?;
        let key = decode_base64(key).map_err(|_| "unable to decode base64 private key")?;
        issuer(&certificate, &key)?;
        RecordType::Certificate.with(pair(certificate.into(), key.into()))
    }),
];

fn pair(certificate: Value, key: Value) -> Fields<2> {
    [("Cert", "Cert", certificate), ("Key", "Key", key)]
}

/// Many charts make a certificate first and only then test whether they need it, so its key is made when it is read.
fn issue_on_demand(machine: &Machine, params: CertificateParams, ca: Option<Rc<Record>>) -> Result<Value> {
    limits::spend(SLOW_STEPS)?;
    let keys = machine.resources.rsa_keys.clone();
    Ok(RecordType::Certificate.on_demand(move || issue(params.clone(), &keys.take()?, ca.as_deref())))
}

fn issuer(certificate: &[u8], key: &[u8]) -> Result<Issuer<'static, KeyPair>> {
    Ok(Issuer::from_ca_cert_pem(&lossy(certificate), keys::from_pem(&lossy(key))?)?)
}

fn issue(mut params: CertificateParams, key: &KeyPair, ca: Option<&Record>) -> Result<Fields<2>> {
    params.use_authority_key_identifier_extension = ca.is_some();
    let certificate = match ca {
        Some(ca) => {
            let part = |name| ca.get(name).map(|part| part.and_then(Value::as_bytes).unwrap_or_default());
            params.signed_by(key, &issuer(part(b"Cert")?, part(b"Key")?)?)?
        }
        None => params.self_signed(key)?,
    };
    Ok(pair(certificate.pem().into(), keys::to_pem(key)?.into()))
}

fn authority(name: &str, days: i64) -> Result<CertificateParams> {
    let mut params = leaf(name, &Value::Nil, &Value::Nil, days)?;
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.key_usages.push(KeyCertSign);
    Ok(params)
}

fn leaf(name: &str, ips: &Value, hosts: &Value, days: i64) -> Result<CertificateParams> {
    let mut params = CertificateParams::default();
    params.distinguished_name = DistinguishedName::new();
    if !name.is_empty() {
        params.distinguished_name.push(DnType::CommonName, name);
    }
    for host in texts(hosts)? {
        params.subject_alt_names.push(SanType::DnsName(host.try_into()?));
    }
    for ip in texts(ips)? {
        params.subject_alt_names.push(SanType::IpAddress(ip.parse().map_err(|_| format!("error parsing ip: {ip}"))?));
    }
    params.serial_number = Some(random::array::<16>()?.to_vec().into());
    // Go counts the lifetime in 64-bit nanoseconds, which wrap around after 292 years.
    let lifetime = days.wrapping_mul(24 * crate::go::duration::HOUR);
    let (now, length) = (SystemTime::now(), Duration::from_nanos(lifetime.unsigned_abs()));
    params.not_before = now.into();
    params.not_after = if lifetime < 0 { params.not_before - length } else { params.not_before + length };
    params.is_ca = IsCa::ExplicitNoCa;
    params.key_usages = vec![KeyEncipherment, DigitalSignature];
    params.extended_key_usages = vec![ServerAuth, ClientAuth];
    Ok(params)
}

fn texts(value: &Value) -> Result<Vec<String>> {
    let texts = match value {
        Value::Nil => Some(Vec::new()),
        Value::List(list) if list.go_type() == ListType::Any => {
            list.iter().map(|item| item.as_bytes().map(|text| lossy(text).into())).collect()
        }
        _ => None,
    };
    texts.ok_or_else(|| "addresses and host names must each be nil or a `list` of strings".into())
}
