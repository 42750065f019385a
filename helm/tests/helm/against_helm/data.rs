//! Seeded random data through the encoders, the merges and the version constraints.

use serde_json::{Value, json};

use super::{assert_same_as_helm, literal, rng, scaled};
use crate::files;
use crate::yaml::{random_text, random_value};

fn expression(value: &Value) -> String {
    format!("(mustFromJson {})", literal(&value.to_string()))
}

#[test]
#[ignore = "needs helm"]
fn encoders_agree_byte_for_byte() {
    let mut rng = rng();
    let cases = scaled(700).flat_map(|_| {
        let value =
            expression(&json!({"key": random_value(&mut rng, 3), random_text(&mut rng): random_text(&mut rng)}));
        // Helm can leave a stray comma in an inline table that has a nil, which is not valid TOML.
        let toml = r#"toToml $v | replace ", }" "}" | replace ", , " ", ""#;
        ["toYaml $v", "toYamlPretty $v", "toPrettyJson $v", toml]
            .map(|encode| format!("{{{{ $v := {value} }}}}{{{{ {encode} }}}}"))
    });
    assert_same_as_helm(&cases.collect::<Vec<_>>(), &files(&[]));
}

#[test]
#[ignore = "needs helm"]
fn yaml_is_read_alike() {
    let mut rng = rng();
    let cases = scaled(3000).map(|round| {
        // In go-yaml a comma or bracket can be part of a tag, and in libyaml it cannot.
        let [a, b] = [(); 2].map(|()| random_text(&mut rng));
        let [a, b] = [a, b].map(|text| if text.contains([',', '[', ']']) { text.replace('!', "") } else { text });
        let text = match round % 6 {
            0 => helm::yaml::to_string(&json!({"key": random_value(&mut rng, 3)})),
            // Inside brackets libyaml allows `?` in a word and ends a tag at a comma, and go-yaml does neither.
            1 => format!("k: [{a}, {b}]").replace(['?', '!'], ""),
            2 => format!("k: \"{a}\"\n"),
            3 => format!("k: |\n  {a}\n  {b}"),
            4 => format!("{a}: 1\n"),
            _ => format!("j: &a {{x: 1}}\nk: {a}\n"),
        };
        format!(r#"{{{{ $r := fromYaml {} }}}}{{{{ if hasKey $r "Error" }}}}error{{{{ else }}}}{{{{ toJson $r }}}}{{{{ end }}}}"#, literal(&text))
    });
    assert_same_as_helm(&cases.collect::<Vec<_>>(), &files(&[]));
}

/// A map with few keys and many empty values, so that two of them collide in every way.
pub fn colliding_map(rng: &mut fastrand::Rng, keys: &[&str], depth: u8) -> Value {
    let leaves = json!([null, null, false, true, 0, 1, "", "x", [], [1], {}]);
    let entries = (0..rng.usize(..5)).map(|_| match keys[rng.usize(..keys.len())] {
        key if depth > 0 && rng.bool() => (key, colliding_map(rng, keys, depth - 1)),
        key => (key, leaves[rng.usize(..11)].clone()),
    });
    entries.collect()
}

#[test]
#[ignore = "needs helm"]
fn merges_agree_and_change_the_same_maps() {
    let mut rng = rng();
    let cases = scaled(600).map(|round| {
        let [a, b, c] = [(); 3].map(|()| expression(&colliding_map(&mut rng, &["a", "b", "c"], 2)));
        let merge = ["merge", "mergeOverwrite"][round % 2];
        format!("{{{{ $b := {b} }}}}{{{{ {merge} {a} $b {c} | toJson }}}} {{{{ toJson $b }}}}")
    });
    assert_same_as_helm(&cases.collect::<Vec<_>>(), &files(&[]));
}

fn pick<'a>(rng: &mut fastrand::Rng, choices: &'a str) -> &'a str {
    rng.choice(choices.split(';').collect::<Vec<_>>()).unwrap()
}

fn random_version(rng: &mut fastrand::Rng, numbers: &str) -> String {
    let numbers: Vec<_> = (0..rng.usize(1..5).min(3)).map(|_| pick(rng, numbers)).collect();
    [pick(rng, ";;v"), &numbers.join("."), pick(rng, ";;;;;-0;-rc.1;-rc.10;-a;+b")].concat()
}

#[test]
#[ignore = "needs helm"]
fn version_constraints_agree() {
    let mut rng = rng();
    let cases = scaled(1200).map(|_| {
        let mut constraint = String::new();
        for position in 0..rng.usize(..4).max(1) {
            constraint += if position > 0 { pick(&mut rng, " ;,;, ; || ;||; - ") } else { "" };
            constraint += pick(&mut rng, ";;;=;!=;>;<;>=;>= ;<=;=>;=<;~;~>;^;^");
            constraint += &random_version(&mut rng, "0;0;1;1;2;2;x;*");
        }
        let versions = (0..12).map(|_| literal(&random_version(&mut rng, "0;1;2"))).collect::<Vec<_>>().join(" ");
        format!("{{{{ range list {versions} }}}}{{{{ semverCompare {} . | int }}}}{{{{ end }}}}", literal(&constraint))
    });
    assert_same_as_helm(&cases.collect::<Vec<_>>(), &files(&[]));
}
