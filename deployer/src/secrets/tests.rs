use serde_json::json;

use super::*;

fn knowing(values: &[&str]) -> Secrets {
    let secrets = Secrets::default();
    values.iter().for_each(|value| secrets.add(value));
    secrets
}

#[test]
fn the_rest_of_the_message_stays() {
    let secrets = knowing(&["hunter-two"]);
    assert_eq!(secrets.mask("Invalid value: \"hunter-two\": too short"), "Invalid value: \"***\": too short");
    assert_eq!(secrets.mask("hunter-two"), "***");
    assert_eq!(secrets.mask("hunter-three"), "hunter-three");
}

#[test]
fn overlapping_values_leave_no_part_of_either() {
    assert_eq!(knowing(&["abcdefgh", "efghijkl", "abcdef"]).mask("<abcdefghijkl> <abcdefg>"), "<***> <***g>");
}

#[test]
fn a_short_value_is_masked_as_a_word_only() {
    let secrets = knowing(&["in", "", " "]);
    assert_eq!(secrets.mask("invalid string: \"in\", aW4= or x\\nin"), "invalid string: \"***\", *** or x\\n***");
}

#[test]
fn a_base64_value_hides_what_it_stands_for() {
    assert_eq!(knowing(&["czNjcjN0LXdvcmQ="]).mask("got s3cr3t-word"), "got ***");
    let long = BASE64_STANDARD.encode("0123456789".repeat(9));
    assert_eq!(knowing(&[&long]).mask(&format!("got \"{long}\"")), "got \"***\"");
}

#[test]
fn each_line_is_hidden_on_its_own() {
    assert_eq!(knowing(&["{\n  first-line\r\n  second-line\n}"]).mask("{ 12 | second-line }"), "{ 12 | *** }");
}

#[test]
fn go_and_yaml_spellings_are_found() {
    let secrets = knowing(&["it's <a\u{1b}b> \u{1f511}", "two words"]);
    for spelling in [
        r"it's \u003ca\u001bb\u003e \ud83d\udd11",
        r"it's <a\x1bb> \U0001f511",
        "it's <a\\eb>\\\n    \\ \\U0001F511",
        "it''s <a\u{1b}b> \u{1f511}",
        "it%27s+%3Ca%1Bb%3E+%F0%9F%94%91",
        "two\n    words",
    ] {
        assert_eq!(secrets.mask(&format!("[{spelling}]")), "[***]", "{spelling}");
    }
}

#[test]
fn a_secret_objects_values_are_hidden_whatever_their_type() {
    let secrets = Secrets::default();
    secrets.add_object(&json!({"kind": "Secret", "data": {"a": "Zmlyc3Qtb25l"}, "stringData": {"b": 12345678}}));
    secrets.add_object(&json!({"kind": "ConfigMap", "data": {"a": "public"}}));
    assert_eq!(secrets.mask("first-one 12345678 public"), "*** *** public");
}

#[test]
fn a_secret_objects_value_is_shown_if_a_name_shows_it() {
    let secrets = knowing(&["cache"]);
    let values =
        json!({"user": "postgres", "db": "demo", "tls": "true", "password": "hunter-two", "bad": "Top_Secret"});
    secrets.add_object(&json!({"kind": "Secret", "metadata": {"name": "demo-cache"}, "stringData": values}));
    secrets.add_object(&json!({"kind": "Service", "metadata": {"name": "demo-postgresql"}}));
    secrets.add_object(&json!({"kind": "Service", "metadata": {"name": "Top_Secret"}}));
    assert_eq!(secrets.mask("demo-postgresql true hunter-two Top_Secret"), "demo-postgresql true *** ***");
    assert_eq!(secrets.mask("demo-cache"), "demo-***", "a parameter is masked wherever it stands");
}

#[test]
fn each_of_ten_thousand_similar_values_is_found() {
    let secrets = Secrets::default();
    for number in 0..10_000 {
        secrets.add(&format!("password-{number}!"));
        assert_eq!(secrets.mask(&format!("password-{number}! password-{number}?")), format!("*** password-{number}?"));
    }
}

#[test]
fn random_values_survive_no_stack_of_encodings() {
    let mut random = fastrand::Rng::with_seed(1);
    let alphabet: Vec<char> = "abcXYZ019\"'\\\t#:{}é\u{1}\u{1f511}".chars().collect();
    for _ in 0..500 {
        let value: String = (0..random.usize(8..24)).filter_map(|_| random.choice(&alphabet)).collect();
        let mut text = format!("{}{value}.", ".".repeat(random.usize(..4)));
        let layers: Vec<bool> = (0..random.usize(..=ENCODING_LAYERS)).map(|_| random.bool()).collect();
        for base64 in &layers {
            text = if *base64 { BASE64_STANDARD.encode(text) } else { json!(text).to_string() };
        }
        let masked = knowing(&[&value]).mask(&text);
        let (before, after) = masked.split_once(MASK).unwrap_or_else(|| panic!("{value:?} is in {text}"));
        assert!(text.len() - before.len() - after.len() >= value.len(), "{value:?} is partly in {masked}");
    }
}
