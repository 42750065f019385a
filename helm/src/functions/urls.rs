//! `urlParse` and `urlJoin`, as Go's `net/url` has them.
//!
//! The `url` crate follows browsers instead: it refuses relative URLs, drops default ports and adds a `/` path.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use super::Function;
use crate::failure::Result;
use crate::value::{Map, Value};

const QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const USER: &AsciiSet = &QUERY.remove(b'$').remove(b'&').remove(b'+').remove(b',').remove(b';').remove(b'=');
const PATH: &AsciiSet = &USER.remove(b'/').remove(b':').remove(b'@');
const FRAGMENT: &AsciiSet = &PATH.remove(b'?').remove(b'!').remove(b'(').remove(b')').remove(b'*');
const HOST: &AsciiSet = &USER
    .remove(b'!')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')')
    .remove(b'*')
    .remove(b':')
    .remove(b'[')
    .remove(b']')
    .remove(b'<')
    .remove(b'>')
    .remove(b'"');

pub(super) const FUNCTIONS: &[Function] = &[
    function!("urlParse", |text: Cow<str>| parse(&text).map_err(|reason| format!("unable to parse url: {reason}"))?),
    function!("urlJoin", |parts: &Map| join(parts)?),
];

pub(super) fn escape_query(text: &[u8]) -> String {
    percent_encode(text, QUERY).to_string().replace("%20", "+")
}

fn unescape(text: &str) -> Result<Vec<u8>, &'static str> {
    let is_escape = |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    if text.split('%').skip(1).all(is_escape) {
        Ok(percent_decode_str(text).collect())
    } else {
        Err("invalid URL escape")
    }
}

fn parse(text: &str) -> Result<Map, &'static str> {
    let (rest, fragment) = text.split_once('#').unwrap_or((text, ""));
    if rest.contains(|c: char| c.is_ascii_control()) {
        return Err("invalid control character in URL");
    }
    let is_scheme = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    let (scheme, rest) = rest.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", rest));
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (opaque, authority, path) = match rest.strip_prefix("//") {
        Some(after) if !scheme.is_empty() || !after.starts_with('/') => {
            let (authority, path) = after.split_at(after.find('/').unwrap_or(after.len()));
            ("", authority, path)
        }
        _ if !scheme.is_empty() && !rest.starts_with('/') => (rest, "", ""),
        _ if first_segment_has_colon(rest) => return Err("first path segment in URL cannot contain colon"),
        _ => ("", "", rest),
    };
    let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (host, hostname) = parse_host(host)?;
    Ok(Map::of([
        ("scheme", scheme.to_ascii_lowercase().into()),
        ("userinfo", normalize_user(user)?.into()),
        ("host", host.into()),
        ("hostname", hostname.into()),
        ("path", unescape(path)?.into()),
        ("query", query.into()),
        ("opaque", opaque.into()),
        ("fragment", unescape(fragment)?.into()),
    ]))
}

fn first_segment_has_colon(path: &str) -> bool {
    path.split('/').next().is_some_and(|segment| segment.contains(':'))
}

/// The host with its port, and without.
fn parse_host(host: &str) -> Result<(Vec<u8>, Vec<u8>), &'static str> {
    let (name, port) = match host.strip_prefix('[') {
        Some(bracketed) => bracketed.rsplit_once(']').ok_or("missing ']' in host")?,
        None => host.split_at(host.rfind(':').unwrap_or(host.len())),
    };
    if !port.is_empty()
        && !port.strip_prefix(':').is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))
    {
        return Err("invalid port after host");
    }
    let is_plain = |byte: u8| !byte.is_ascii() || byte == b'%' || percent_encode(&[byte], HOST).to_string().len() == 1;
    let hides_ascii = |after: &str| after.starts_with(|c: char| c < '8') && !after.starts_with("25");
    if !host.bytes().all(is_plain) || host.split('%').skip(1).any(hides_ascii) {
        return Err("invalid character in host name");
    }
    Ok((unescape(host)?, unescape(name)?))
}

fn normalize_user(user: &str) -> Result<String, &'static str> {
    if !user.chars().all(|c| c.is_ascii_alphanumeric() || "-._:~!$&'()*+,;=%@".contains(c)) {
        return Err("invalid userinfo");
    }
    let parts = user.splitn(2, ':').map(|part| Ok(percent_encode(&unescape(part)?, USER).to_string()));
    Ok(parts.collect::<Result<Vec<_>, &str>>()?.join(":"))
}

fn join(parts: &Map) -> Result<String> {
    let part = |key: &str| match parts.get(key) {
        None => Ok(String::new()),
        Some(Value::Str(text)) => Ok(text.lossy().into_owned()),
        Some(other) => Err(format!("unable to parse {key} key, must be of type string, but {} found", other.kind())),
    };
    let (scheme, host, opaque, user) =
        (part("scheme")?, part("host")?, part("opaque")?, normalize_user(&part("userinfo")?)?);
    let path =
        part("path").map(|path| if path == "*" { path } else { percent_encode(path.as_bytes(), PATH).to_string() })?;
    let marked = |before: &str, text: &str, after: &str| {
        if text.is_empty() { String::new() } else { [before, text, after].concat() }
    };
    let mut url = marked("", &scheme, ":");
    if opaque.is_empty() {
        if !host.is_empty() || !user.is_empty() || (!scheme.is_empty() && !path.is_empty()) {
            url += &format!("//{}{}", marked("", &user, "@"), percent_encode(host.as_bytes(), HOST));
        }
        if !host.is_empty() && !path.is_empty() && !path.starts_with('/') {
            url += "/";
        }
        if url.is_empty() && first_segment_has_colon(&path) {
            url += "./";
        }
    }
    url += if opaque.is_empty() { &path } else { &opaque };
    let fragment = percent_encode(part("fragment")?.as_bytes(), FRAGMENT).to_string();
    Ok(url + &marked("?", &part("query")?, "") + &marked("#", &fragment, ""))
}
