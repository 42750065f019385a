//! What a failure tells, and what it keeps to itself.

use helm::{Chart, Error, Options};
use serde_json::{Value, json};

use crate::files;

fn failure(given: &[(&str, &str)], values: Value) -> Error {
    let options = Options { values: values.into(), ..Options::default() };
    Chart::from_files(files(given)).and_then(|chart| chart.render(&options)?.manifest(false)).unwrap_err()
}

#[test]
fn a_template_error_shows_its_line_and_the_chain_of_includes() {
    let helpers = "{{ define \"port\" }}\n  {{ .Values.db.port }}\n{{ end }}";
    let error = failure(
        &[("templates/_db.tpl", helpers), ("templates/web.yaml", "a: 1\nb: {{ include \"port\" . }}")],
        json!({}),
    );
    let expected = "app/templates/_db.tpl:2:6: nil pointer evaluating interface {}.port\n  2 |   {{ .Values.db.port }}\n  \
        called from app/templates/web.yaml:2: b: {{ include \"port\" . }}";
    assert_eq!(error.to_string(), expected);
}

#[test]
fn a_block_without_an_end_is_blamed_where_it_opens() {
    let Err(Error::Template(error)) = crate::render("one\n{{ if 1 }}\n{{ with 2 }}{{ end }}\n") else { panic!() };
    assert_eq!((error.at.line, error.at.source.as_str()), (2, "{{ if 1 }}"));
}

#[test]
fn required_gives_the_charts_own_words() {
    let Err(Error::Template(error)) = crate::render(r#"{{ required "set a size" .Values.size }}"#) else { panic!() };
    assert_eq!((error.message.as_str(), error.raised_by_chart), ("set a size", true));
}

#[test]
fn bad_yaml_shows_the_rendered_lines() {
    let error = failure(
        &[("templates/a.yaml", "kind: A\n---\nkind: B\nimage: {{ .Values.image }}\n")],
        json!({"image": "a: b"}),
    );
    let Error::Yaml(error) = error else { panic!("{error}") };
    assert_eq!((error.line, error.lines), (4, vec![(3, "kind: B".into()), (4, "image: a: b".into())]));
}

#[test]
fn no_error_shows_a_secrets_value() {
    let templates = [
        "kind: Secret\nstringData:\n  password: {{ .Values.password }}\n[bad",
        "stringData:\n  password: {{ .Values.password }}\n[bad\n\"kind\" : 'Secret'",
        "kind: Secret\nstringData:\n  password: {{ tpl .Values.password . }}\n[bad",
    ];
    for password in [
        "hunter2",
        "a\nhunter2: hunter2",
        "*hunter2",
        "a\n---\nhunter2: [",
        "hunter2{{hunter2",
        "hunter2{{ hunter2 }}",
        "hunter2{{ .a.b }}hunter2",
    ] {
        for template in templates {
            let error = failure(&[("templates/secret.yaml", template)], json!({"password": password}));
            assert!(!format!("{error} {error:?}").contains("hunter2"), "{error}");
        }
    }
}

#[test]
fn schema_failures_are_all_listed_by_path_without_the_values() {
    let schema = r#"{"required": ["size"], "properties": {"password": {"pattern": "^[a-z]+$"}, "ports": {"items": {"type": "integer"}}}}"#;
    let chart = [("charts/db/Chart.yaml", "name: db\nversion: 1.0.0"), ("charts/db/values.schema.json", schema)];
    let error = failure(&chart, json!({"db": {"password": "hunter2", "ports": [80, 1.5]}}));
    assert!(!error.to_string().contains("hunter2"), "{error}");
    let Error::Schema(violations) = error else { panic!("{error}") };
    let mut paths: Vec<_> = violations.iter().map(|violation| violation.path.as_str()).collect();
    paths.sort_unstable();
    assert_eq!(paths, ["db", "db.password", "db.ports[1]"]);
}

#[test]
fn a_missing_dependency_is_named() {
    let metadata = "name: app\nversion: 1.0.0\ndependencies: [{name: db}]";
    assert!(failure(&[("Chart.yaml", metadata)], json!({})).to_string().contains("missing from charts/: db"));
}

#[test]
fn a_fault_in_a_subchart_names_its_file_and_line() {
    let error = failure(&[("charts/db/Chart.yaml", "name: db\nversion: latest")], json!({}));
    assert!(error.to_string().starts_with("charts/db/Chart.yaml: line 2"), "{error}");
}
