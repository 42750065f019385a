//! No secret appears in anything that a run prints or records, whichever way the run fails.

use base64::prelude::*;
use serde_json::json;
use tempfile::NamedTempFile;

use super::webhooks::{denial, register};
use crate::support::objects::{cluster_role, config_map, deployment, hook, job, limit, passwords, with_metadata};
use crate::support::{App, OBJECTS, Run, Running, Site, Webhook};

const MASKED: &str = "Marked\"one\\ <é>&-masked";
const GENERATED: &str = "Marked-two-generated";
const PRIVATE_KEY: &str = "Marked-three-first\nMarked-three-second";
const IN_CHART: &str = "Marked'four-in-a-secret";

/// Plain and JSON-escaped forms all have the mark. Base64 has it in one of three ways, by its offset.
fn forms() -> [String; 4] {
    let encoded = |mark: &str| BASE64_STANDARD.encode(mark);
    ["Marked".to_owned(), encoded("Marked"), encoded("arked-"), encoded("rked-t")]
}

fn marked_app(site: &Site, more: &str) -> App {
    let secret = format!(
        "---\n{}\n",
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "made"}, "stringData": {"token": IN_CHART}})
    );
    let property = "  certificate: {type: string, x-google-marketplace: {type: TLS_CERTIFICATE}}\nrequired:";
    let certificate = json!({"private_key": PRIVATE_KEY, "certificate": "public"}).to_string();
    let values =
        format!("databasePassword: {}\ncertificate: {}\n", BASE64_STANDARD.encode(GENERATED), json!(certificate));
    let app =
        site.app_with_secrets(&[&passwords(), &secret, more].concat()).replace("schema.yaml", "required:", property);
    app.replace("values.yaml", "canary-never-in-logs", &json!(MASKED).to_string()).append("values.yaml", &values)
}

/// All four secrets, as a YAML scalar.
fn all() -> String {
    format!("\"$adminPassword $databasePassword $certificate {IN_CHART}\"")
}

/// Runs the Job while `play` acts for the cluster, and searches the seven places where its words end up.
#[track_caller]
fn stays_secret(site: &Site, app: &App, flags: &[&str], code: i32, play: impl FnOnce(&Running)) -> Run {
    let termination = NamedTempFile::new().unwrap();
    let running =
        site.start(app, &[flags, &["-o", "json", "--termination-log", termination.path().to_str().unwrap()]].concat());
    play(&running);
    let run = running.end().exits(code);
    let mut events = site.cluster.list(&site.path("events"));
    events.retain(|event| event["source"]["component"] == "deployer");
    let places = [
        run.to_string(),
        std::fs::read_to_string(&termination).unwrap(),
        json!(events).to_string(),
        site.application().to_string(),
        site.cluster.deployer(&["diff", app.arg()]).to_string(),
        site.run("status", &[]).to_string(),
    ];
    for (text, form) in places.iter().flat_map(|text| forms().map(|form| (text, form))) {
        assert!(!text.contains(&form), "{form} is in {text}");
    }
    run
}

#[track_caller]
fn refused_quietly(code: i32, objects: &str, spoil: impl FnOnce(App) -> App) -> Run {
    let site = Site::new();
    stays_secret(&site, &spoil(marked_app(&site, objects)), &[], code, |_| {})
}

#[test]
fn bad_parameters_schemas_and_templates_show_no_secret() {
    for rule in ["maxLength: 3", "pattern: '^x$'", "enum: [x]"] {
        refused_quietly(10, "", |app| {
            app.replace("schema.yaml", "adminPassword:\n", &format!("adminPassword:\n    {rule}\n"))
        });
    }
    refused_quietly(10, "", |app| app.replace("values.yaml", "adminPassword:", "adminPasword:"));
    refused_quietly(10, "", |app| app.replace("values.yaml", "private_key", "key"));
    refused_quietly(10, "", |app| app.replace("values.yaml", "adminPassword: ", "adminPassword: ["));
    refused_quietly(11, "", |app| app.append("schema.yaml", "x: ["));
    refused_quietly(11, "", |app| app.replace("manifest/application.yaml.template", "1.0.0", &all()));
    refused_quietly(12, "---\nkey: $adminPassword\n  other: $databasePassword: $certificate\n", |app| app);
    refused_quietly(12, "", |app| app.replace(OBJECTS, "\"}}\n", "\"}\n  ]\n"));
    refused_quietly(12, "", |app| app.write("manifest/x.hbs", "a: {{adminPassword}}\nb: {{nothing adminPassword}}"));
}

#[test]
fn refused_objects_show_no_secret() {
    let labelled = |object: &str| with_metadata(object, &format!("labels: {{bad: {}}}", all()));
    refused_quietly(13, &labelled(&config_map("a")), |app| app).says("***");
    refused_quietly(13, &config_map(&all()), |app| app).says("***");
    refused_quietly(13, &deployment(&format!(", replicas: {}", all()), ""), |app| app);
    refused_quietly(13, &config_map("a").replace("mode:", &format!("{}:", all())), |app| app).says("***");
    refused_quietly(13, "", |app| app.replace(OBJECTS, "\"stringData\"", "\"data\""));
    refused_quietly(13, "", |app| {
        app.replace(OBJECTS, "stringData:\n  admin: $adminPassword", "stringData:\n  admin: [$adminPassword]")
    });
    refused_quietly(14, &limit("").replace("$name", "$databasePassword"), |app| app).says("***");
    refused_quietly(15, &cluster_role(&all()), |app| app).says("***");
}

#[test]
fn a_secret_that_a_chart_makes_up_is_not_shown() {
    let secret = "{{ $token := print \"Marked-\" (randAlphaNum 20) }}
apiVersion: v1\nkind: Secret\nmetadata: {name: made}\nstringData:\n  token: {{ $token }}\n";
    for (rest, code) in [
        ("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {a: '{{ $token }}!'}}}", 13),
        ("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ $token | b64enc }}'}}", 13),
        ("---\nkey: {{ $token }}: not YAML", 12),
        ("   badly: indented", 12),
    ] {
        let site = Site::new();
        let app = site.case("helm-features").write("chart/demo/templates/app.yaml", format!("{secret}{rest}\n"));
        stays_secret(&site, &app, &[], code, |_| {});
    }
}

#[test]
fn a_webhook_that_quotes_the_object_shows_no_secret() {
    let site = Site::new();
    let webhook = Webhook::new(|review| {
        let object = review["object"].to_string();
        denial(403, &format!("{object} {}", BASE64_STANDARD.encode(&object)))
    });
    register(&site, &webhook);
    stays_secret(&site, &marked_app(&site, &config_map("a").replace("quiet", &all())), &[], 16, |_| {}).says("***");
}

#[test]
fn a_success_and_then_a_conflict_show_no_secret() {
    let site = Site::new();
    let app = marked_app(&site, &job("once").replace("name: work", &format!("name: work, args: [{}]", all())));
    stays_secret(&site, &app, &["--dry-run"], 0, |_| {});
    stays_secret(&site, &app, &[], 0, |_| {});
    stays_secret(&site, &app.replace(OBJECTS, "work:1", "work:2"), &[], 17, |_| {});
}

#[test]
fn interruptions_and_what_failing_jobs_say_show_no_secret() {
    let fail = |site: &Site| {
        site.cluster.wait_for(&site.path("jobs/work"), |_| true);
        let message = format!("cannot log in with {MASKED}, {GENERATED}, {PRIVATE_KEY} or {IN_CHART}");
        let condition = json!({"type": "FailureTarget", "status": "True", "message": message});
        site.patch("jobs/work/status", json!({"status": {"conditions": [condition]}}));
    };
    let site = Site::new();
    let app = marked_app(&site, &hook(&job("work"), "pre-install", 0, ""));
    stays_secret(&site, &app, &[], 18, |running| {
        site.cluster.wait_for(&site.path("jobs/work"), |_| true);
        running.signal("TERM");
    });
    let tester = with_metadata(&job("work"), "annotations: {marketplace.cloud.google.com/verification: test}");
    for (object, code) in [(hook(&job("work"), "pre-install", 0, ""), 19), (job("work"), 19), (tester, 20)] {
        let site = Site::new();
        stays_secret(&site, &marked_app(&site, &object), &["--test", "--settle", "0"], code, |_| fail(&site))
            .says("***");
    }
}

#[test]
fn mundane_values_in_a_secret_spoil_neither_names_nor_the_rules_to_paste() {
    let site = Site::new();
    let secret = "---\n{apiVersion: v1, kind: Secret, metadata: {name: $name-db},
        stringData: {user: postgres, database: $name, schema: $namespace, config: \"rules:\\n- get\"}}\n";
    let app = site.app(&[secret, &config_map("$name-postgresql")].concat());
    site.deploy(&app, &[]).succeeds().says(&format!("{}/demo-postgresql created", site.namespace)).never_says("***");
    site.run("status", &[]).never_says("***");
    site.deploy(&app.append(OBJECTS, &cluster_role("$namespace")), &[]).exits(15).says("- get").says("rules:");
}
