//! Private keys, in the PEM forms that Sprig writes.

use std::cell::OnceCell;
use std::sync::mpsc::{Receiver, sync_channel};

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::signature::{self, EcdsaKeyPair, Ed25519KeyPair};
use pem::{EncodeConfig, LineEnding, Pem};
use rcgen::{KeyPair, PKCS_ECDSA_P256_SHA256, PKCS_ED25519, PKCS_RSA_SHA256, RsaKeySize};

use super::crypto::SLOW_STEPS;
use crate::failure::{Failure, Result};
use crate::limits;

/// The most threads that make keys. Charts seldom need more keys than this at once.
const MAX_WORKERS: usize = 4;

/// RSA keys that are being made on every core, since finding primes takes a long and random time.
/// Once this is dropped, each thread stops after the key that it is working on.
struct Race {
    size: RsaKeySize,
    keys: Receiver<Result<KeyPair, rcgen::Error>>,
}

impl Race {
    fn start(size: RsaKeySize, keys_per_thread: usize) -> Self {
        let (sender, keys) = sync_channel(0);
        for _ in 0..std::thread::available_parallelism().map_or(0, usize::from).min(MAX_WORKERS) {
            let sender = sender.clone();
            let work = move || (0..keys_per_thread).try_for_each(|_| sender.send(rsa(size)).ok());
            drop(std::thread::Builder::new().spawn(work));
        }
        Self { size, keys }
    }

    fn next(&self) -> Result<KeyPair> {
        // The channel is closed if no thread could be started.
        Ok(self.keys.recv().unwrap_or_else(|_| rsa(self.size))?)
    }
}

fn rsa(size: RsaKeySize) -> Result<KeyPair, rcgen::Error> {
    KeyPair::generate_rsa_for(&PKCS_RSA_SHA256, size)
}

/// Keys for certificates. A chart that wants one nearly always wants another, so the race goes on for the whole render.
#[derive(Default)]
pub(super) struct RsaSupply(OnceCell<Race>);

impl RsaSupply {
    pub fn take(&self) -> Result<KeyPair> {
        self.0.get_or_init(|| Race::start(RsaKeySize::_2048, usize::MAX)).next()
    }
}

impl From<rcgen::Error> for Failure {
    fn from(error: rcgen::Error) -> Self {
        error.to_string().into()
    }
}

/// `genPrivateKey`
pub(super) fn generate(kind: &str) -> Result<String> {
    limits::spend(if matches!(kind, "" | "rsa") { 10 * SLOW_STEPS } else { SLOW_STEPS })?;
    to_pem(&match kind {
        "" | "rsa" => Race::start(RsaKeySize::_4096, 1).next()?,
        "ecdsa" => KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?,
        "ed25519" => KeyPair::generate_for(&PKCS_ED25519)?,
        "dsa" => return Err("DSA keys are obsolete and are not made here; use rsa, ecdsa or ed25519".into()),
        _ => return Ok(format!("Unknown type {kind}")),
    })
}

pub(super) fn from_pem(text: &str) -> Result<KeyPair> {
    KeyPair::from_pem(text).map_err(|_| "the private key is not a valid RSA, ECDSA or Ed25519 key in PEM".into())
}

/// RSA is written as PKCS #1 and ECDSA as SEC 1, since some programs read nothing else. Ed25519 has only PKCS #8.
pub(super) fn to_pem(key: &KeyPair) -> Result<String> {
    let der = key.serialized_der();
    let curves = [
        &signature::ECDSA_P256_SHA256_ASN1_SIGNING,
        &signature::ECDSA_P384_SHA384_ASN1_SIGNING,
        &signature::ECDSA_P521_SHA512_ASN1_SIGNING,
    ];
    let (label, content) = if key.algorithm() == &PKCS_RSA_SHA256 {
        ("RSA PRIVATE KEY", Some(inside_pkcs8(der).unwrap_or_else(|_| der.to_vec())))
    } else if key.algorithm() == &PKCS_ED25519 {
        let first_version = Ed25519KeyPair::from_pkcs8_maybe_unchecked(der).ok().and_then(|key| key.to_pkcs8v1().ok());
        ("PRIVATE KEY", first_version.map(|document| document.as_ref().to_vec()))
    } else {
        let key = curves.into_iter().find_map(|curve| EcdsaKeyPair::from_private_key_der(curve, der).ok());
        ("EC PRIVATE KEY", key.and_then(|key| Some(key.private_key().as_der().ok()?.as_ref().to_vec())))
    };
    let pem = Pem::new(label, content.ok_or("this kind of private key cannot be written")?);
    Ok(pem::encode_config(&pem, EncodeConfig::new().set_line_ending(LineEnding::LF)))
}

/// The key that a PKCS #8 document wraps, after its version and algorithm.
fn inside_pkcs8(der: &[u8]) -> yasna::ASN1Result<Vec<u8>> {
    yasna::parse_der(der, |document| {
        document.read_sequence(|fields| {
            fields.next().read_u8()?;
            fields.next().read_der()?;
            fields.next().read_bytes()
        })
    })
}
