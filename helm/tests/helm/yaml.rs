use helm::yaml;
use serde_json::{Value, json};

#[test]
fn scalars_resolve_as_in_kubectl() {
    let text = "[yes, Off, 0644, 0x1F, 1_000, 1e3, 1.10, 089, ~, 2001-01-01, 1:30, '1', !!str 2, !!int '3', .5]";
    let expected = json!([true, false, 420, 31, 1000, 1000, 1.1, 89, null, "2001-01-01", "1:30", "1", "2", 3, 0.5]);
    assert_eq!(yaml::to_json(text).unwrap(), expected);
}

#[test]
fn an_escape_of_the_colons_stand_in_does_not_become_a_colon() {
    for escape in [r"\uFDD0", r"\U0000fdd0"] {
        assert_eq!(yaml::to_json(&format!("- a:?\n- \"{escape}\"")).unwrap(), json!(["a:?", "\u{fdd0}"]));
    }
}

#[test]
fn merges_apply_keys_resolve_and_the_last_duplicate_wins() {
    let text = "a: &a {p: 1, q: 2}\nb: {<<: [{p: 0}, *a], q: 3, q: 4, on: 5}";
    assert_eq!(yaml::to_json(text).unwrap()["b"], json!({"p": 0, "q": 4, "true": 5}));
}

#[test]
fn a_bom_crlf_and_no_final_newline_change_nothing() {
    assert_eq!(yaml::to_json("\u{feff}a: 1\r\nb: |-\r\n  x\r\n  z").unwrap(), json!({"a": 1, "b": "x\nz"}));
}

#[test]
fn a_word_in_brackets_may_end_in_a_colon() {
    let value = yaml::to_json("a: [nginx:, b:]\nc: {\"d\":[1]}\ne: ${f:?g}").unwrap();
    assert_eq!(value, json!({"a": ["nginx:", "b:"], "c": {"d": [1]}, "e": "${f:?g}"}));
}

#[test]
fn an_apostrophe_may_be_escaped_in_double_quotes() {
    let value = yaml::to_json(r#"["it\'s", "\\'", 'a\', b\'c]"#).unwrap();
    assert_eq!(value, json!(["it's", "\\'", "a\\", "b\\'c"]));
}

#[test]
fn documents_know_their_lines() {
    let lines: Vec<_> = yaml::documents("a: 1\n---\n# note\nb: 2\n").map(|node| node.unwrap().line).collect();
    assert_eq!(lines, [1, 4]);
    assert_eq!(yaml::parse("a: 1\n---\nb: 2").unwrap_err().line, 3);
}

#[test]
fn errors_give_the_place_and_never_the_value() {
    for text in ["a: 1\nb: *hunter2", "a: 1\nb: !!int hunter2", "a: 1\nb: hunter2: x", "a: 1\nb: hunter2\u{1}"] {
        let error = yaml::to_json(text).unwrap_err();
        assert_eq!(error.line, 2, "{text}");
        assert!(!error.message.contains("hunter2"), "{error}");
    }
}

#[test]
fn deep_nesting_and_alias_growth_are_refused() {
    assert!(yaml::parse(&"[".repeat(100_000)).unwrap_err().message.contains("nested"));
    let levels = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1));
    let text = format!("a0: &a0 x\n{}", levels.collect::<String>());
    assert!(yaml::parse(&text).unwrap_err().message.contains("aliases"));
}

pub fn random_text(rng: &mut fastrand::Rng) -> String {
    const PIECES: &str = "a|word|y|no|null|0|1|7|0x|e3|.|-|_|:|: | #|#| | | |\n|\n|\t|\r|'|\"|\\|[|]|{|}|,|&a|*a|!|!!str|%|\
        ?|>|~|<<|---|é|日本|😀|\u{a0}|\u{2028}|2001-02-03|T04:05:06Z|a rather long run of words that fills a line";
    let pieces: Vec<_> = PIECES.split('|').chain(["|"]).collect();
    let longest = if rng.bool() { 4 } else { 14 };
    (0..rng.usize(..longest)).map(|_| pieces[rng.usize(..pieces.len())]).collect()
}

pub fn random_value(rng: &mut fastrand::Rng, depth: u8) -> Value {
    match rng.u8(..if depth == 0 { 7 } else { 11 }) {
        0 => [Value::Null, true.into(), false.into()][rng.usize(..3)].clone(),
        1 => (rng.i64(..) >> rng.u8(12..64)).into(),
        2 => ((rng.f64() + 0.1) * 10f64.powi([-9, -5, 0, 3, 7, 25][rng.usize(..6)])).into(),
        3..7 => random_text(rng).into(),
        7 | 8 => (0..rng.u8(..4)).map(|_| random_value(rng, depth - 1)).collect(),
        _ => (0..rng.u8(..4)).map(|_| (random_text(rng), random_value(rng, depth - 1))).collect(),
    }
}

#[test]
fn what_is_written_reads_back_the_same() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..5000 {
        let value = random_value(&mut rng, 3);
        let text = yaml::to_string(&value);
        assert_eq!(yaml::to_json(&text).as_ref(), Ok(&value), "{text}");
    }
}

#[test]
fn no_text_makes_the_reader_panic() {
    let mut rng = fastrand::Rng::with_seed(2);
    let texts = (0..20_000).map(|_| random_text(&mut rng)).chain(["[!!str, x]".into(), "a: |\n  x".into()]);
    let read = texts.filter(|text| yaml::documents(text).all(|node| node.and_then(|node| node.to_json()).is_ok()));
    assert!(read.count() > 1000);
}
