//! Digests, password hashes and AES.

use std::borrow::Cow;

use aws_lc_rs::cipher::{
    AES_256, DecryptionContext, EncryptionContext, PaddedBlockDecryptingKey, PaddedBlockEncryptingKey, UnboundCipherKey,
};
use aws_lc_rs::digest::{self, SHA1_FOR_LEGACY_USE_ONLY, SHA256, SHA512};
use aws_lc_rs::hmac;
use data_encoding::{BASE64, HEXLOWER};

use super::encoding::decode_base64;
use super::{Function, random};
use crate::failure::Result;
use crate::limits;

/// What a slow hash or a new key counts for, so that a loop of them ends: a render may make a thousand.
pub(super) const SLOW_STEPS: usize = 100_000;

pub(super) const FUNCTIONS: &[Function] = &[
    function!("sha1sum", |text: &[u8]| hex(digest::digest(&SHA1_FOR_LEGACY_USE_ONLY, text).as_ref())),
    function!("sha256sum", |text: &[u8]| hex(digest::digest(&SHA256, text).as_ref())),
    function!("sha512sum", |text: &[u8]| hex(digest::digest(&SHA512, text).as_ref())),
    function!("adler32sum", |text: &[u8]| adler2::adler32_slice(text).to_string()),
    function!("bcrypt", |password: &[u8]| bcrypt(password)?),
    function!("htpasswd", |user: Cow<str>, password: &[u8]| match user.contains(':') {
        true => format!("invalid username: {user}"),
        false => format!("{user}:{}", bcrypt(password)?),
    }),
    function!("derivePassword", |counter: u32, kind: Cow<str>, password: &[u8], user: &[u8], site: &[u8]| {
        match password_patterns(&kind) {
            Some(patterns) => derive_password(patterns, counter, password, user, site)?,
            None => format!("cannot find password template {kind}"),
        }
    }),
    function!("encryptAES", |password: &[u8], text: &[u8]| {
        if text.is_empty() {
            String::new()
        } else {
            encrypt(password, text, random::array()?).ok_or("cannot encrypt")?
        }
    }),
    function!("decryptAES", |password: &[u8], text: &[u8]| match text {
        [] => Vec::new(),
        _ => decrypt(password, decode_base64(text)?).ok_or("the text is damaged or the password is wrong")?,
    }),
];

pub(super) fn hex(bytes: &[u8]) -> String {
    HEXLOWER.encode(bytes)
}

fn bcrypt(password: &[u8]) -> Result<String> {
    const COST: u32 = 10;
    if password.len() > 72 {
        return Ok("failed to encrypt string with bcrypt: bcrypt: password length exceeds 72 bytes".to_owned());
    }
    limits::spend(SLOW_STEPS)?;
    let hash = bcrypt::hash_with_salt(password, COST, random::array()?).map_err(|error| error.to_string())?;
    Ok(hash.format_for_version(bcrypt::Version::TwoA))
}

/// Sprig's key is the password itself, cut or filled to 32 bytes.
fn aes_key(password: &[u8]) -> Option<UnboundCipherKey> {
    let key: Vec<u8> = password.iter().copied().chain(std::iter::repeat(0)).take(32).collect();
    UnboundCipherKey::new(&AES_256, &key).ok()
}

fn encrypt(password: &[u8], text: &[u8], iv: [u8; 16]) -> Option<String> {
    let mut data = text.to_vec();
    let key = PaddedBlockEncryptingKey::cbc_pkcs7(aes_key(password)?).ok()?;
    key.less_safe_encrypt(&mut data, EncryptionContext::Iv128(iv.into())).ok()?;
    Some(BASE64.encode(&[&iv, data.as_slice()].concat()))
}

fn decrypt(password: &[u8], mut message: Vec<u8>) -> Option<Vec<u8>> {
    let (iv, data) = message.split_first_chunk_mut::<16>().filter(|(_, data)| !data.is_empty())?;
    let key = PaddedBlockDecryptingKey::cbc_pkcs7(aes_key(password)?).ok()?;
    Some(key.decrypt(data, DecryptionContext::Iv128((*iv).into())).ok()?.to_vec())
}

/// The patterns of the Master Password algorithm. Each letter stands for a class of characters.
fn password_patterns(kind: &str) -> Option<&'static str> {
    Some(match kind {
        "maximum" => "anoxxxxxxxxxxxxxxxxx axxxxxxxxxxxxxxxxxno",
        "long" => {
            "CvcvnoCvcvCvcv CvcvCvcvnoCvcv CvcvCvcvCvcvno CvccnoCvcvCvcv CvccCvcvnoCvcv CvccCvcvCvcvno CvcvnoCvccCvcv \
             CvcvCvccnoCvcv CvcvCvccCvcvno CvcvnoCvcvCvcc CvcvCvcvnoCvcc CvcvCvcvCvccno CvccnoCvccCvcv CvccCvccnoCvcv \
             CvccCvccCvcvno CvcvnoCvccCvcc CvcvCvccnoCvcc CvcvCvccCvccno CvccnoCvcvCvcc CvccCvcvnoCvcc CvccCvcvCvccno"
        }
        "medium" => "CvcnoCvc CvcCvcno",
        "short" => "Cvcn",
        "basic" => "aaanaaan aannaaan aaannaaa",
        "pin" => "nnnn",
        _ => return None,
    })
}

fn password_class(letter: char) -> &'static str {
    match letter {
        'C' => "BCDFGHJKLMNPQRSTVWXYZ",
        'v' => "aeiou",
        'c' => "bcdfghjklmnpqrstvwxyz",
        'a' => "AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz",
        'n' => "0123456789",
        'o' => "@&%?,=[]_:-+*$#!'^~;()/.",
        _ => "AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz0123456789!@#$%^&*()",
    }
}

fn derive_password(patterns: &str, counter: u32, password: &[u8], user: &[u8], site: &[u8]) -> Result<String> {
    limits::spend(SLOW_STEPS)?;
    let scoped =
        |name: &[u8]| [b"com.lyndir.masterpassword".as_slice(), &(name.len() as u32).to_be_bytes(), name].concat();
    let mut key = [0; 64];
    let cost = scrypt::Params::new(15, 8, 2).map_err(|error| error.to_string())?;
    scrypt::scrypt(password, &scoped(user), &cost, &mut key).map_err(|error| error.to_string())?;
    let seed =
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), &[scoped(site), counter.to_be_bytes().into()].concat());
    let mut seed = seed.as_ref().iter().map(|&byte| usize::from(byte));
    let pattern = seed.next().and_then(|choice| patterns.split(' ').cycle().nth(choice)).unwrap_or_default();
    Ok(pattern
        .chars()
        .zip(seed)
        .filter_map(|(letter, choice)| password_class(letter).chars().cycle().nth(choice))
        .collect())
}
