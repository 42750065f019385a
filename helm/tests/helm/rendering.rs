//! The parts of a render that `helm template` cannot show.

use helm::{Chart, Error, KubeVersion, Lookup, Options, Release};
use serde_json::{Value, json};

use crate::files;

fn chart(given: &[(&str, &str)]) -> Chart {
    Chart::from_files(files(given)).unwrap()
}

struct Cluster;

impl Lookup for Cluster {
    fn lookup(&self, api_version: &str, kind: &str, namespace: &str, name: &str) -> Result<Value, String> {
        match name {
            "absent" => Ok(Value::Null),
            "forbidden" => Err("no rights".to_owned()),
            _ => Ok(json!({"asked": [api_version, kind, namespace, name], "size": 1000000})),
        }
    }
}

#[test]
fn lookup_asks_the_caller_and_its_failure_is_its_own_kind() {
    let look_up = |name| {
        let template = format!(r#"{{{{ lookup "v1" "Secret" "shop" "{name}" }}}}"#);
        chart(&[("templates/NOTES.txt", &template)]).render(&Options { lookup: Some(&Cluster), ..Options::default() })
    };
    assert_eq!(look_up("db").unwrap().notes.unwrap(), "map[asked:[v1 Secret shop db] size:1000000]");
    assert_eq!(look_up("absent").unwrap().notes.unwrap(), "map[]");
    assert!(matches!(look_up("forbidden"), Err(Error::Lookup(error)) if error.message == "no rights"));
}

#[test]
fn an_upgrade_is_not_an_install() {
    let release = Release { is_upgrade: true, revision: 3, ..Release::default() };
    let chart = chart(&[(
        "templates/NOTES.txt",
        "{{ with .Release }}{{ .IsUpgrade }} {{ .IsInstall }} {{ .Revision }}{{ end }}",
    )]);
    assert_eq!(chart.render(&Options { release, ..Options::default() }).unwrap().notes.unwrap(), "true false 3");
}

#[test]
fn kube_version_is_checked_without_the_providers_suffix() {
    let chart = chart(&[("Chart.yaml", "name: app\nversion: 1.0.0\nkubeVersion: '>=1.25.0'")]);
    let render_for = |version: &str| {
        let mut options = Options::default();
        options.capabilities.kube_version = KubeVersion { version: version.to_owned(), ..version.parse().unwrap() };
        chart.render(&options)
    };
    assert!(render_for("v1.33.4-gke.1000").is_ok());
    assert!(matches!(render_for("v1.24.9"), Err(Error::KubeVersion { .. })));
}

#[test]
fn the_merged_values_can_be_read_without_rendering() {
    let chart =
        chart(&[("values.yaml", "a: 1\nb: 2\nglobal: {g: 3}"), ("charts/db/Chart.yaml", "name: db\nversion: 1.0.0")]);
    let values = chart.values(&json!({"b": null, "c": 0.5}).into()).unwrap();
    assert_eq!(values, json!({"a": 1, "c": 0.5, "global": {"g": 3}, "db": {"global": {"g": 3}}}));
}

#[test]
fn a_part_of_a_schema_that_is_elsewhere_is_reported_as_skipped() {
    let schema = r#"{"properties": {"a": {"$ref": "https://schemas.invalid/a.json#/x"}, "b": {"type": "string"}}}"#;
    let render = |values: Value| {
        chart(&[("values.schema.json", schema)]).render(&Options { values: values.into(), ..Options::default() })
    };
    assert!(render(json!({"a": 1})).unwrap().skipped_checks[0].contains("schemas.invalid/a.json"));
    assert!(matches!(render(json!({"b": 1})), Err(Error::Schema(_))));
}

#[test]
fn documents_know_their_lines() {
    let rendered = chart(&[("templates/a.yaml", "\n---\na: 1\n\n---\n\nb: 2\n")]).render(&Options::default()).unwrap();
    let documents: Vec<_> = rendered.templates[0].documents().map(|document| (document.line, document.text)).collect();
    assert_eq!(documents, [(3, "a: 1"), (7, "b: 2")]);
}

#[test]
fn a_signed_certificate_has_its_names_and_its_authoritys_signature() {
    use x509_parser::prelude::{GeneralName, Pem};
    let template = r#"{{ $ca := genCA "root" 2 }}{{ $ca.Cert }}{{ (genSignedCert "web" (list "10.0.0.1") (list "web.shop") 3 $ca).Cert }}"#;
    let text = crate::render(template).unwrap();
    let blocks: Vec<_> = Pem::iter_from_buffer(text.as_bytes()).map(Result::unwrap).collect();
    let [ca, web] = [0, 1].map(|index| blocks[index].parse_x509().unwrap());
    assert!(ca.is_ca() && !web.is_ca());
    assert_ne!(ca.public_key(), web.public_key());
    assert_eq!([web.subject(), web.issuer()].map(ToString::to_string), ["CN=web", "CN=root"]);
    assert_eq!(web.validity.not_after.timestamp() - web.validity.not_before.timestamp(), 3 * 86_400);
    let names = &web.subject_alternative_name().unwrap().unwrap().value.general_names;
    assert_eq!(names, &[GeneralName::DNSName("web.shop"), GeneralName::IPAddress(&[10, 0, 0, 1])]);
    let algorithm = &aws_lc_rs::signature::RSA_PKCS1_2048_8192_SHA256;
    let key = aws_lc_rs::signature::UnparsedPublicKey::new(algorithm, &ca.public_key().subject_public_key.data);
    key.verify(web.tbs_certificate.as_ref(), &web.signature_value.data).unwrap();
}

#[test]
fn no_set_argument_or_constraint_makes_a_parser_panic() {
    let mut rng = fastrand::Rng::with_seed(1);
    let pieces: Vec<_> = r"a;é;0;1;99999999999999999999;.;.;=;=;,;[;];{;};\;-; ;x;*;^;~;>;||;+".split(';').collect();
    let (mut values, mut accepted) = (helm::Values::default(), [0, 0]);
    for round in 0..20_000 {
        let text: String = (0..rng.usize(..8)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        if round % 10 == 0 {
            values = helm::Values::default();
        }
        accepted[0] += usize::from(values.set(&text).is_ok());
        let constraint = text.parse::<helm::version::Constraint>();
        accepted[1] += usize::from(constraint.is_ok_and(|it| it.matches(&helm::version::Version::new(1, 0, 0))));
    }
    assert!(accepted.iter().all(|count| *count > 50), "{accepted:?}");
}
