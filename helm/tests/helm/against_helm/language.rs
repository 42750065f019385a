//! The template language and the built-in objects.

use super::{assert_same_as_helm, rng, scaled};
use crate::files;

const METADATA: &str = "apiVersion: v2\nname: app\nversion: 1.0.0\nappVersion: 1.10\ndescription: \"two\\nlines\"\n\
    keywords: [a, 1]\nmaintainers: [{name: team, email: team@example.com}]\nannotations: {a: 1, b: text}\n";

#[test]
#[ignore = "needs helm"]
fn the_language_and_the_built_in_objects_agree() {
    let cases: Vec<_> =
        include_str!("language.txt").lines().map(|case| case.replace('␤', "\n").replace('␍', "\r")).collect();
    let chart = files(&[
        ("Chart.yaml", METADATA),
        (
            "values.yaml",
            "num: 1000000\nhalf: 0.5\ntext: hi\nnone: null\nlist: [1, null, {a: b}]\nmap: {b: 2, a: 1, in: {x: 1}}",
        ),
        (
            "templates/_helpers.tpl",
            "{{ define \"dot\" }}{{ . }}{{ end }}{{ define \"field\" }}{{ .a }}{{ $.a }}{{ end }}",
        ),
        ("conf/a.txt", "one\ntwo\n"),
        ("conf/deep/b.yaml", "\u{feff}b: 1"),
        ("empty", ""),
    ]);
    assert_same_as_helm(&cases, &chart);
}

/// Actions made of random pieces. Most are wrong, and both must think so.
fn random_template(rng: &mut fastrand::Rng) -> String {
    const WORDS: &str = ". $ $x $x $y .a .Values .Values.a := = , | ( ) ( ) 1 -1 1.5 0x1p2 'a' \"s\" `r` nil true not and or eq \
        len list print index dict - /* */ \" .1 1. if else end";
    const STARTS: &str = "|||||$x := |$x = |if |with |range |range $x, $y := |else|else if |else with |end|end|break|continue|template \"t\" ";
    let (words, starts): (Vec<_>, Vec<_>) = (WORDS.split(' ').collect(), STARTS.split('|').collect());
    let mut text = String::from("{{ $x := list 1 2 }}{{ with dict \"a\" 1 }}");
    let mut open = 1;
    for _ in 0..rng.usize(1..4) {
        let start = starts[rng.usize(..starts.len())];
        open +=
            i32::from(["if", "with", "range"].iter().any(|block| start.starts_with(block))) - i32::from(start == "end");
        text += ["{{", "{{ ", " {{- "][rng.usize(..3)];
        text += start;
        for _ in 0..if start.is_empty() || start.ends_with(' ') { rng.usize(1..4) } else { 0 } {
            text.extend([words[rng.usize(..words.len())], [" ", " ", " ", ""][rng.usize(..4)]]);
        }
        text += ["}}x", " -}} x "][rng.usize(..2)];
    }
    text + &"{{ end }}".repeat(open.max(0) as usize)
}

#[test]
#[ignore = "needs helm"]
fn random_templates_agree() {
    let mut rng = rng();
    // The top object holds addresses and Helm's own build, which no two programs print alike.
    let cases =
        scaled(1500).map(|_| format!("{{{{ tpl {} (dict \"a\" 2) }}}}", super::literal(&random_template(&mut rng))));
    assert_same_as_helm(&cases.collect::<Vec<_>>(), &files(&[]));
}

#[test]
fn no_template_makes_the_engine_panic() {
    let mut rng = rng();
    let rendered = scaled(5000).filter(|_| {
        let mut bytes = random_template(&mut rng).into_bytes();
        bytes.remove(rng.usize(..bytes.len()));
        crate::render(&String::from_utf8_lossy(&bytes)).is_ok()
    });
    assert!(rendered.count() > 10);
}
