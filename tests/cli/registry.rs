//! Pushing and pulling through what the distribution specification allows a registry to do.

use std::io::BufReader;
use std::sync::{Arc, Mutex};

use aws_lc_rs::digest::{SHA256, digest};
use serde_json::{Value, json};

use crate::package::program;
use crate::support::{App, Listener, Request, Run, command, respond};

type Answer = (u16, Vec<String>, String);

fn status(code: u16) -> Answer {
    (code, Vec::new(), String::new())
}

fn serve(answer: impl FnMut(&Request) -> Answer + Send + 'static) -> Listener {
    let answer = Mutex::new(answer);
    Listener::start(move |stream| {
        let mut stream = BufReader::new(stream);
        if let Some(request) = Request::read(&mut stream) {
            let (code, mut headers, body) = answer.lock().unwrap()(&request);
            headers.push("connection: close".into());
            let _ = respond(stream.get_mut(), code, &headers, [body.into_bytes()]);
        }
    })
}

fn package(registry: &Listener, flags: &[&str]) -> Run {
    let app = App::sample().write("../static", program(62, 1));
    let prefix = format!("127.0.0.1:{}/acme", registry.port);
    let mut package = command(&["package", "--registry", &prefix, "--tag", "1.4.2", "--binary", "../static"]);
    Run::of(package.args(flags).current_dir(app.path()).env("DOCKER_CONFIG", app.path()))
}

#[test]
fn a_push_outlasts_expired_tokens_and_a_busy_registry() {
    let stored = Arc::new(Mutex::new(Vec::new()));
    let (log, mut token, mut busy) = (stored.clone(), 0, vec![429, 503]);
    let registry = serve(move |request| match (request.method.as_str(), request.path.as_str()) {
        (_, path) if path.starts_with("/token") => (200, Vec::new(), json!({"token": token.to_string()}).to_string()),
        _ if request.header("authorization") != format!("Bearer {token}") => {
            let challenge = format!("www-authenticate: Bearer realm=\"http://{}/token\"", request.header("host"));
            (401, vec![challenge], String::new())
        }
        ("HEAD", _) => status(404),
        ("POST", _) => (202, vec!["location: /upload?session=1".into()], String::new()),
        (_, path) => busy.pop().map_or_else(
            || {
                token += 1;
                log.lock().unwrap().push(path.to_owned());
                (201, vec![format!("location: {path}")], String::new())
            },
            status,
        ),
    });
    package(&registry, &["--push"]).succeeds();
    let stored = stored.lock().unwrap();
    assert!(stored[..3].iter().all(|path| path.starts_with("/upload?session=1&digest=sha256")), "{stored:?}");
    assert_eq!(stored[3..], ["/v2/acme/deployer/manifests/1.4.2", "/v2/acme/deployer/manifests/1.4"]);
}

#[test]
fn a_registry_that_keeps_refusing_is_a_forbidden_problem() {
    package(&serve(|_| status(401)), &["--push"]).exits(15).says("docker login");
}

#[test]
fn a_base_may_have_nested_indexes_null_fields_and_redirected_blobs() {
    let describe = |kind: &str, content: &Value| {
        let text = content.to_string();
        let hex: String = digest(&SHA256, text.as_bytes()).as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
        let kind = format!("application/vnd.oci.image.{kind}.v1+json");
        json!({"mediaType": kind, "digest": format!("sha256:{hex}"), "size": text.len()})
    };
    let config =
        json!({"os": "linux", "architecture": "amd64", "config": null, "rootfs": {"type": "layers", "diff_ids": []}});
    let image = json!({"config": describe("config", &config), "layers": []});
    let inner = json!({"manifests": [describe("manifest", &image)]});
    let outer = json!({"manifests": [describe("index", &inner)]});
    let registry = serve(move |request| {
        let name = request.path.rsplit('/').next().unwrap();
        if request.path.contains("/blobs/") {
            return (307, vec![format!("location: /storage/{name}")], String::new());
        }
        let found = [&config, &image, &inner].into_iter().find(|content| describe("", content)["digest"] == name);
        (200, Vec::new(), found.unwrap_or(&outer).to_string())
    });
    package(&registry, &["--archive", "../image.tar", "--base", &format!("127.0.0.1:{}/base:1", registry.port)])
        .succeeds();
}
