//! A Go template, parsed and run in a small chart.
#![no_main]

use helm::{Chart, Options};

/// These take long by design.
const SLOW: [&str; 7] = ["bcrypt", "htpasswd", "derivePassword", "genPrivateKey", "genCA", "genSelf", "genSigned"];

const VALUES: &str = "{s: 'héllo World', n: 3, f: -1.5, b: true, z: null, l: [1, a, [b]], m: {a: {b: c}, d: []}}";

libfuzzer_sys::fuzz_target!(|template: &[u8]| {
    let text = String::from_utf8_lossy(template);
    if SLOW.iter().any(|name| text.contains(name)) {
        return;
    }
    let files = [
        ("Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}".as_bytes()),
        ("values.yaml", VALUES.as_bytes()),
        ("files/a.txt", b"one\ntwo\n"),
        ("templates/a.yaml", template),
    ];
    let chart = Chart::from_files(files.map(|(path, content)| (path.into(), content.into())).into()).unwrap();
    match chart.render(&Options::default()) {
        Ok(rendered) => drop(rendered.manifest(true)),
        Err(error) => drop(error.to_string()),
    }
});
