//! A chart that would never end, or would fill the memory or the stack, gets a template error.

use helm::Error;

/// Renders on a thread with a small stack.
fn render(template: &str) -> Result<String, Error> {
    std::thread::scope(|scope| {
        let small = std::thread::Builder::new().stack_size(128 << 10);
        small.spawn_scoped(scope, || crate::render(template)).unwrap().join().unwrap()
    })
}

fn assert_refused(template: &str, reason: &str) {
    match render(template) {
        Err(Error::Template(error)) => assert!(error.message.contains(reason), "{error}"),
        other => panic!("{template:.200} gave {:?}", other.map(|text| text.len())),
    }
}

#[test]
fn endless_recursion_ends() {
    assert_refused(r#"{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}"#, "endless recursion");
    assert_refused(r#"{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}"#, "endless recursion");
    assert_refused(r#"{{ $text := "{{ tpl . . }}" }}{{ tpl $text $text }}"#, "endless recursion");
}

#[test]
fn a_map_that_contains_itself_cannot_be_walked() {
    for walk in [
        "$m",
        "toYaml $m",
        "toYamlPretty $m",
        "toJson $m",
        "toToml $m",
        "deepCopy $m",
        "quote $m",
        "merge $m $n",
        "deepEqual $m $n",
    ] {
        let cycles = r#"{{ $m := dict }}{{ $n := dict }}{{ $_ := set $m "a" $m }}{{ $_ := set $n "a" $n }}"#;
        assert_refused(&format!("{cycles}{{{{ {walk} }}}}"), "contains itself");
    }
}

#[test]
fn a_map_that_contains_itself_can_still_be_used() {
    assert_eq!(render(r#"{{ $_ := set . "top" . }}{{ .top.top.Release.Service }}"#).unwrap(), "Helm");
}

#[test]
fn runaway_text_ends() {
    for action in [
        r#"repeat 9223372036854775807 "ab""#,
        r#"indent 1000000 (repeat 1000 "\n")"#,
        r#"replace "" $big $big"#,
        r#"join $big (until 1000)"#,
        r#"regexReplaceAll "x" $big $big"#,
        r#"randAlpha 1000000000"#,
        r#"range 1000 }}{{ $big }}{{ end"#,
        r#"range 99 }}{{ $big = print $big $big }}{{ end"#,
        r#"$l := list $big }}{{ range 99 }}{{ $l = list $l $l }}{{ end }}{{ $l"#,
    ] {
        assert_refused(&format!(r#"{{{{ $big := repeat 1000000 "x" }}}}{{{{ {action} }}}}"#), "grows past 64 MiB");
    }
}

#[test]
fn runaway_memory_ends() {
    assert_refused("{{ until 2000000000 }}", "memory");
    assert_refused("{{ seq -9223372036854775807 9223372036854775806 }}", "memory");
    assert_refused(r#"{{ $l := list }}{{ range 999 }}{{ $l = append $l (repeat 9000000 "x") }}{{ end }}"#, "memory");
}

#[test]
fn runaway_work_ends() {
    assert_refused(
        r#"{{ $big := repeat 9000000 "x" }}{{ range 9223372036854775807 }}{{ $_ := empty $big }}{{ end }}"#,
        "steps",
    );
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    assert_refused(&format!("{{{{ {} }}}}", "(".repeat(100_000)), "nested");
    assert_refused(&"{{ if 1 }}".repeat(100_000), "nested");
    assert_eq!(render("{{ $l := list }}{{ range 200000 }}{{ $l = list $l }}{{ end }}{{ len $l }}").unwrap(), "1");
    assert_eq!(
        render(&format!("{{{{ if 0 }}}}{}{{{{ else }}}}last{{{{ end }}}}", "{{ else if 0 }}".repeat(5000))).unwrap(),
        "last"
    );
}
