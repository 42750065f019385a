use std::os::unix::fs::symlink;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

use super::*;
use crate::package::tests::{SCHEMA_START, folder, schema};
use crate::package::{OpenOptions, Package};
use crate::problem::{Class, Result};
use crate::secrets::Secrets;

const IDENTITY: &str = "name: demo\nnamespace: shop\n__image_repo_prefix__: host:5000/acme\n";
const PASSWORD: &str = "  password: {type: string, x-google-marketplace: {type: GENERATED_PASSWORD}}\n";

fn with(properties: &str) -> Schema {
    schema(&format!("{SCHEMA_START}{properties}")).unwrap()
}

fn given(values: &str) -> Given {
    Given::from_config(&BTreeMap::from([("values.yaml".to_owned(), format!("{IDENTITY}{values}"))])).unwrap()
}

fn resolved(schema: &Schema, given: &Given) -> Result<Parameters> {
    resolve(
        schema,
        given,
        &Facts { application_uid: Some("uid"), stored: &BTreeMap::new(), secrets: &Secrets::default() },
    )
}

#[test]
fn values_take_the_schemas_type_however_they_are_written() {
    let schema =
        with("  a.count: {type: integer}\n  a.version: {type: string}\n  n: {type: number}\n  on: {type: boolean}\n");
    let parameters = resolved(&schema, &given("a: {count: '3', version: 1.10}\nn: 2\non: 'True'")).unwrap();
    let expected = json!({"a": {"count": 3, "version": "1.10"}, "image": "host:5000/acme:1.10.0", "n": 2,
        "name": "demo", "namespace": "shop", "on": true});
    assert_eq!(Value::from(parameters.tree().unwrap()), expected);
}

#[test]
fn all_bad_parameters_are_reported_together() {
    let schema = with(
        "  size: {type: integer, enum: ['3', '5']}\n  low: {type: number, minimum: 1}\n  disk: {type: string, pattern: 'Gi$'}\n  \
         mode: {type: integer}\n  replicas: {type: integer}\n  odd: {type: string, pattern: '(?<=a)'}\nrequired: [replicas]",
    );
    let problems =
        resolved(&schema, &given("size: 4\nlow: 0.5\ndisk: 5G\nmode: 010\nreplcas: 1\nodd: x")).err().unwrap();
    let fields: Vec<_> = problems.iter().map(|problem| (problem.field.as_deref().unwrap(), problem.line)).collect();
    let lines = [("replcas", Some(8)), ("size", Some(4)), ("low", Some(5)), ("disk", Some(6)), ("mode", Some(7))];
    assert_eq!(fields, [&lines[..], &[("replicas", None)]].concat());
    assert_eq!(problems.0[0].fix.as_deref(), Some("did you mean `replicas`?"));
    assert!(problems.iter().all(|problem| problem.class == Class::Parameters));
}

#[test]
fn no_problem_quotes_a_secret() {
    let schema =
        with("  key: {type: string, maxLength: 3, x-google-marketplace: {type: MASKED_FIELD}}\nrequired: [key]");
    for values in ["key: canary", "key: {canary}", "key: [canary]", "kee: canary"] {
        let problems = resolved(&schema, &given(values)).err().unwrap();
        assert!(!format!("{problems:?}").contains("canary"), "{problems}");
    }
    let sources = Sources { set: vec!["canary".to_owned()], json: Some("{\"key\": *canary".to_owned()), files: vec![] };
    let problems = Given::read(folder(&[]).path(), &sources).err().unwrap();
    assert_eq!((problems.0.len(), format!("{problems:?}").contains("canary")), (2, false));
}

#[test]
fn a_value_that_yaml_would_swallow_is_refused() {
    let read = |text: &str| Given::from_config(&BTreeMap::from([("values.yaml".to_owned(), text.to_owned())]));
    for text in ["key: !canary", "key: &canary", "a:\n  key: !canary x"] {
        let problems = read(text).err().unwrap().to_string();
        assert!(problems.contains("in quotes") && !problems.contains("canary"), "{problems}");
    }
    assert_eq!(read("a: &b '!x'\nc: !!str 1\nkey: *b").unwrap().text("key"), Some("!x"));
}

#[test]
fn later_sources_win() {
    let dir = folder(&[
        ("values.yaml", "a: 1\nb: 1\nc: 1\nd: 1\ne: 1"),
        ("more.json", "{\n\t\"b\": 2, \"c\": 2, \"e\": null}"),
    ]);
    let json = Some(r#"{"c": "\ud83d\udd11\\ud83d", "d": 3}"#.to_owned());
    let sources = Sources { files: vec![dir.path().join("more.json")], json, set: vec!["d=4,x=y".to_owned()] };
    let given = Given::read(dir.path(), &sources).unwrap();
    let texts = ["a", "b", "c", "d", "e"].map(|name| given.text(name));
    assert_eq!(texts, [Some("1"), Some("2"), Some("\u{1f511}\\ud83d"), Some("4,x=y"), None]);
}

#[test]
fn a_mounted_folder_is_read_exactly_and_an_edited_one_without_final_line_breaks() {
    let dir = folder(&[("values/..2024_01/key", "text\n")]);
    symlink("..2024_01", dir.path().join("values/..data")).unwrap();
    symlink("..data/key", dir.path().join("values/key")).unwrap();
    let given = Given::read(dir.path(), &Sources::default()).unwrap();
    assert_eq!((given.0.len(), given.text("key")), (1, Some("text\n")));

    let dir = folder(&[("values/key", "text\r\n"), ("values/key~", "old"), ("values/pem", "a\nb\n")]);
    let given = Given::read(dir.path(), &Sources::default()).unwrap();
    assert_eq!((given.0.len(), given.text("key"), given.text("pem")), (2, Some("text"), Some("a\nb\n")));
}

#[test]
fn a_given_password_wins_then_a_stored_one() {
    let (schema, secrets) = (with(PASSWORD), Secrets::default());
    let stored = BTreeMap::from([("password".to_owned(), "stored-one".to_owned())]);
    let facts = Facts { application_uid: None, stored: &stored, secrets: &secrets };
    assert_eq!(resolve(&schema, &given("password: given-one"), &facts).unwrap().kept()["password"], "given-one");
    let again = resolve(&schema, &given(""), &facts).unwrap();
    assert_eq!((again.kept(), again.generated()), (stored, false));
    assert_eq!(secrets.mask("given-one stored-one"), "*** ***");
    assert_eq!(given("").missing_secrets(&schema), ["password"]);
}

#[test]
fn generated_passwords_differ_and_have_the_marketplaces_shape() {
    let schema = with(PASSWORD);
    let passwords: BTreeSet<_> =
        (0..200).map(|_| resolved(&schema, &given("")).unwrap().kept()["password"].clone()).collect();
    assert_eq!(passwords.len(), 200);
    for password in passwords.iter().map(|password| BASE64_STANDARD.decode(password).unwrap()) {
        assert!(
            password.len() == 10 && password[0].is_ascii_alphabetic() && password.iter().all(u8::is_ascii_alphanumeric)
        );
        let classes = [u8::is_ascii_lowercase, u8::is_ascii_uppercase, u8::is_ascii_digit];
        assert!(classes.iter().all(|class| password.iter().any(class)));
    }
}

#[test]
fn a_password_of_any_length_can_be_made() {
    for length in 1..6 {
        let shape = format!("generatedPassword: {{length: {length}, includeSymbols: true, base64: false}}");
        let schema = with(&PASSWORD.replace("}}", &format!(", {shape}}}}}")));
        assert_eq!(resolved(&schema, &given("")).unwrap().kept()["password"].len(), length);
    }
}

#[test]
fn a_generated_certificate_gives_its_parts_and_hides_its_key() {
    let schema = with(
        "  pair:\n    type: string\n    x-google-marketplace:\n      type: TLS_CERTIFICATE\n      tlsCertificate:\n        \
         generatedProperties: {base64EncodedPrivateKey: tls.key, base64EncodedCertificate: tls.crt}\n",
    );
    let secrets = Secrets::default();
    let facts = Facts { application_uid: None, stored: &BTreeMap::new(), secrets: &secrets };
    let parameters = resolve(&schema, &given(""), &facts).unwrap();
    let encoded = |name: &str| parameters.values()[name].as_str().unwrap();
    let pem = |name| String::from_utf8(BASE64_STANDARD.decode(encoded(name)).unwrap()).unwrap();
    assert_eq!(rcgen::KeyPair::from_pem(&pem("tls.key")).unwrap().algorithm(), &rcgen::PKCS_RSA_SHA256);
    assert!(pem("tls.crt").starts_with("-----BEGIN CERTIFICATE-----"));
    assert!(parameters.generated() && parameters.is_secret("tls.key"));
    assert_eq!(secrets.mask(encoded("tls.key")).trim_end_matches('='), "***");
}

#[test]
fn the_marketplaces_own_properties_get_their_values() {
    let schema = with(
        "  uid: {type: string, x-google-marketplace: {type: APPLICATION_UID, applicationUid: {generatedProperties: \
         {createApplicationBoolean: create}}}}\n  me: {type: string, x-google-marketplace: {type: DEPLOYER_IMAGE}}\n  \
         istio: {type: boolean, x-google-marketplace: {type: ISTIO_ENABLED}}\n  \
         ingress: {type: boolean, x-google-marketplace: {type: INGRESS_AVAILABLE}}\n  \
         text: {type: string, default: hi, x-google-marketplace: {type: STRING, string: {generatedProperties: \
         {base64Encoded: encoded}}}}\n",
    );
    let parameters = resolved(&schema, &given("")).unwrap();
    let values = ["uid", "create", "me", "istio", "ingress", "encoded"].map(|name| parameters.values()[name].clone());
    assert_eq!(json!(values), json!(["uid", false, "host:5000/acme/deployer:1.10.0", false, true, "aGk="]));
}

#[test]
fn of_two_images_that_set_one_parameter_the_later_counts() {
    let text = SCHEMA_START.replace("\nproperties:", "\n    db: {properties: {image: {type: FULL}}}\nproperties:");
    assert_eq!(resolved(&schema(&text).unwrap(), &given("")).unwrap().values()["image"], "host:5000/acme/db:1.10.0");
    let clash = with("  image: {type: string, default: other}\n");
    assert_eq!(resolved(&clash, &given("")).err().unwrap().class(), Some(Class::Package));
}

#[test]
fn a_source_schema_needs_a_registry_and_a_tag_or_stand_ins() {
    let text =
        SCHEMA_START.replace("1.10.0", "$TAG") + "  tester: {type: string, default: '$REGISTRY/tester:${TAG}'}\n";
    let dir = folder(&[("schema.yaml", &text), ("manifest/a", "")]);
    let mut given = given("");
    given.retain(|name| name != IMAGE_REPO_PREFIX);
    let tester =
        |package: Result<Package>| resolved(&package.unwrap().schema, &given).map(|all| all.values()["tester"].clone());
    let named = OpenOptions { test: false, registry: Some("host/app/".to_owned()), tag: Some("2.0.0".to_owned()) };
    assert_eq!(tester(Package::open(dir.path(), &named)).unwrap(), "host/app/tester:2.0.0");
    let bare = OpenOptions::default();
    assert_eq!(
        tester(Package::open_with_stand_ins(dir.path(), &bare)).unwrap(),
        "registry.invalid/app/tester:0.0.0-unset"
    );
    assert!(tester(Package::open(dir.path(), &bare)).unwrap_err().0[0].fix.as_ref().unwrap().contains("--tag"));
}

#[test]
fn random_values_come_back_from_the_config_unchanged() {
    let v2 = with("  text: {type: string}\n  flag: {type: boolean}\n");
    let v1 = Schema { published_version: None, ..v2.clone() };
    let mut random = fastrand::Rng::with_seed(3);
    let pieces = ["null", "~", "1", ".", "0", "\n", " ", "#", ": ", "'", "\"", "\\", "é", "\t", "y", "-", "\r"];
    for _ in 0..1_000 {
        let text: String = (0..random.usize(..5)).filter_map(|_| random.choice(pieces)).collect();
        let mut given = given("flag: yes");
        given.set("text", &text);
        assert_eq!(given.to_config(&v1)["flag"], "True");
        for schema in [&v1, &v2] {
            assert_eq!(Given::from_config(&given.to_config(schema)).unwrap().text("text"), Some(text.as_str()));
        }
    }
}

#[test]
fn the_app_is_known_even_when_its_schema_is_wrong() {
    let dir = folder(&[("schema.yaml", &format!("{SCHEMA_START}  bad: {{type: strng}}"))]);
    assert_eq!(given("").identity_in(dir.path()), (Some("demo".to_owned()), Some("shop".to_owned())));
}
