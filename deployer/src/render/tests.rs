use std::collections::BTreeMap;

use serde_json::json;

use super::*;
use crate::compat::Resource;
use crate::package::OpenOptions;
use crate::package::tests::{SCHEMA_START, folder};
use crate::params::{Facts, Given, resolve};
use crate::plan::keys::VERIFICATION;
use crate::problem::Class;

const PROPERTIES: &str = "  text: {type: string}
  count: {type: integer, default: 3}
  flag: {type: boolean, default: true}
  secret: {type: string, x-google-marketplace: {type: MASKED_FIELD}}
";

fn served() -> Served {
    let (group, version, kind, plural) = ("batch".into(), "v1".into(), "Job".into(), "jobs".into());
    let resources = vec![Resource { group, version, kind, plural, namespaced: true }];
    Served { version: "v1.33.4-gke.1000".parse().unwrap(), resources, unavailable: BTreeMap::new() }
}

fn run(
    files: &[(&str, &str)],
    values: &[(&str, &str)],
    test: bool,
    lookup: Option<&(dyn Lookup + Sync)>,
) -> Result<Rendered> {
    let schema = format!("{SCHEMA_START}{PROPERTIES}");
    let dir = folder(&[files, &[("schema.yaml", &schema)]].concat());
    let package = Package::open(dir.path(), &OpenOptions { test, registry: Some("host/app".into()), tag: None })?;
    let (mut given, secrets) = (Given::default(), Secrets::default());
    [("name", "demo"), ("namespace", "shop")].iter().chain(values).for_each(|(name, text)| given.set(*name, *text));
    let facts = Facts { application_uid: None, stored: &BTreeMap::new(), secrets: &secrets };
    let context = Context { served: &served(), is_upgrade: false, revision: 1, lookup, test, secrets: &secrets };
    render(&package, &resolve(&package.schema, &given, &facts)?, &context)
}

fn bodies(rendered: Result<Rendered>) -> Vec<Value> {
    rendered.unwrap().manifests.iter().map(|manifest| manifest.body.value()).collect()
}

fn objects(files: &[(&str, &str)], values: &[(&str, &str)]) -> Vec<Value> {
    bodies(run(files, values, false, None))
}

fn failure(files: &[(&str, &str)]) -> Problems {
    run(files, &[("secret", "canary-value")], false, None).unwrap_err()
}

#[test]
fn a_random_value_arrives_whole_wherever_it_is_put() {
    let template = "kind: A\nplain: @\ninside: a@b\nsingle: '@'\ndouble: \"@\"\nflow: [@, {k: @}]\nkeys: {k@: 1}\n\
                    literal: |\n  x @\nfolded: >-\n  @\n  y\n# @\n";
    let pieces = [
        "#", " #", ": ", "'", "\"", "\n", "\\", "\n---\n", "{", "]", ",", "$name", "{{name}}", "&a", "*a", " ", "1",
        "é",
    ];
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..150 {
        let value: String = (0..random.usize(..6)).filter_map(|_| random.choice(pieces)).collect();
        let expected = json!({"kind": "A", "plain": value, "inside": format!("a{value}b"), "single": value, "double": value,
            "flow": [value, {"k": value}], "keys": {format!("k{value}"): 1}, "literal": format!("x {value}\n"),
            "folded": format!("{value} y")});
        let (envsubst, handlebars) =
            (template.replace('@', "${secret}"), template.replace("@}", "@ }").replace('@', "{{secret}}"));
        let raw = handlebars.replace("{{secret}}", "{{{secret}}}");
        let files = [("manifest/a.yaml", &*envsubst), ("manifest/b.hbs", &handlebars), ("manifest/c.hbs", &raw)];
        assert_eq!(objects(&files, &[("secret", &value)]), [expected.clone(), expected.clone(), expected]);
    }
}

#[test]
fn an_unquoted_variable_resolves_as_in_pyyaml_unless_it_is_secret() {
    let typed = [
        ("3", json!(3)),
        ("-0x1F", json!(-31)),
        ("010", json!(8)),
        ("1:30", json!(90)),
        ("1_000", json!(1000)),
        ("1.5", json!(1.5)),
        ("1.0e+3", json!(1000)),
        ("no", json!(false)),
        ("", json!(null)),
        ("~", json!(null)),
    ];
    let strings =
        ["y", "1e3", "0o17", "09", "1.2.3", "[a]", "a: b", "2020-01-31", ".inf", "-.5", "1:60", "99999999999999999999"];
    for (text, value) in typed.into_iter().chain(strings.map(|text| (text, json!(text)))) {
        let files = [
            ("manifest/a", "{kind: A, a: $text, b: '$text', c: $secret}"),
            ("manifest/b.hbs", "{kind: A, a: {{text}}, b: '{{text}}', c: {{secret}} }"),
        ];
        let expected = json!({"kind": "A", "a": value, "b": text, "c": text});
        assert_eq!(objects(&files, &[("text", text), ("secret", text)]), [expected.clone(), expected]);
    }
}

#[test]
fn envsubst_leaves_other_names_alone_and_spells_booleans_as_python_does() {
    let files = [("manifest/a", "{kind: A, a: '$HOME $text $flag', b: $flag, c: 300$count, d: 1.$count}")];
    assert_eq!(objects(&files, &[]), [json!({"kind": "A", "a": "$HOME $text True", "b": true, "c": 3003, "d": "1.3"})]);
}

#[test]
fn lists_are_opened_and_documents_without_a_kind_are_dropped() {
    let text = "# nothing\n---\na: b\n---\nkind: List\nitems:\n- kind: A\n- {kind: List, items: [{kind: B}]}\n---\n\
                {kind: AllowList, metadata: {name: x}, items: []}\n---\nkind: List\nitems:\n";
    let rendered = run(&[("manifest/a", text)], &[], false, None).unwrap();
    let found = rendered.manifests.iter().map(|manifest| (manifest.body.value()["kind"].clone(), manifest.source.line));
    assert_eq!(json!(found.collect::<Vec<_>>()), json!([["A", 7], ["B", 8], ["AllowList", 10]]));
}

#[test]
fn handlebars_has_conditions_loops_and_helpers() {
    let template = r#"kind: A
{{#if text}}
never: 1
{{else if (and flag (eq count 3))}}
html: "{{default text "<a&b>"}}"
{{/if}}
list:
{{#each [1, 2]}}
- {{this}}-{{@root.name}}
{{/each}}
encoded: {{b64enc secret}}
decoded: {{b64dec (b64enc secret)}}
json: {{toJson Capabilities.KubeVersion.Version}}
served: [{{served "batch/v1"}}, {{served "batch/v1" "Job"}}, {{served "batch/v1/CronJob"}}]
tree:
  <<: {{toYaml Capabilities.KubeVersion}}
  own: {{Release.Namespace}}
text: |
  version:
    {{toYaml Capabilities.KubeVersion}}
"#;
    let expected = json!({"kind": "A", "html": "<a&b>", "list": ["1-demo", "2-demo"], "encoded": "MTIzNA==", "decoded": "1234",
        "json": "\"v1.33.4-gke.1000\"", "served": [true, true, false],
        "tree": {"Version": "v1.33.4-gke.1000", "Major": 1, "Minor": 33, "own": "shop"},
        "text": "version:\n  Version: v1.33.4-gke.1000\n  Major: 1\n  Minor: 33\n"});
    assert_eq!(objects(&[("manifest/a.yaml.hbs", template)], &[("secret", "1234")]), [expected]);
}

#[test]
fn every_bad_template_is_reported_with_its_line() {
    let problems = failure(&[
        ("manifest/a.hbs", "kind: A\n{{#if flag}}\nx: {{cuont}}\n{{/if}}"),
        ("manifest/b.hbs", "\n{{b64enc text}}"),
        ("manifest/c.hbs", "{{> other}}"),
        ("manifest/d.yaml", "kind: A\na: $secret\n b: c\n"),
    ]);
    let places: Vec<_> = problems.iter().map(|problem| (problem.class, problem.line.unwrap())).collect();
    assert_eq!(places, [3, 2, 1, 3].map(|line| (Class::Template, line)));
    assert_eq!(problems.0[0].fix.as_deref(), Some("did you mean `count`?"));
    assert_eq!(problems.0[3].detail.as_deref(), Some("     1 | kind: A\n     2 | a: …\n>    3 |  b: c"));
}

#[test]
fn a_slip_from_pasting_is_named_and_loses_no_object() {
    for (text, cause) in [
        ("```yaml\nkind: A\n```", "Markdown fence on line 1"),
        ("a:\u{a0}b\nkind: A", "line 1 has a no-break space"),
        ("apiVersion:\u{a0}v1\nkind:\u{a0}A", "no-break space"),
        ("kind: A\nb:\n\tc: d", "line 3 is indented with a tab"),
        ("[{\"kind\": \"A\"}]", "a list of objects"),
    ] {
        let problems = failure(&[("manifest/a", text)]);
        assert!(problems.to_string().contains(cause), "{problems}");
    }
}

#[test]
fn a_secret_that_does_not_parse_shows_only_its_keys() {
    for fault in ["  b: canary: x\n", "  b: \"canary\n---\nkind: A\n"] {
        let problems = failure(&[("manifest/a", &format!("kind: Secret\nstringData:\n  a: canary\n{fault}"))]);
        assert!(problems.0[0].detail.as_ref().unwrap().contains("b: ***"), "{problems:?}");
        assert!(!format!("{problems:?}").contains("canary"), "{problems:?}");
    }
}

#[test]
fn deep_or_endless_handlebars_is_refused() {
    let deep = [
        "{{#if a}}".repeat(50_000),
        format!("{{{{not {}}}}}", "(not ".repeat(50_000)),
        format!("{{{{#if a}}}}{}{{{{/if}}}}", "{{else if a}}".repeat(50_000)),
    ];
    let long = format!("{}{}{}", "{{#each [1,2,3,4,5,6,7,8]}}".repeat(9), "x".repeat(1 << 20), "{{/each}}".repeat(9));
    for template in deep.iter().chain([&long]) {
        assert_eq!(failure(&[("manifest/a.hbs", template)]).class(), Some(Class::Template));
    }
    let deepest = format!("{}kind: A{}", "{{#if flag}}".repeat(39), "{{/if}}".repeat(39));
    assert_eq!(objects(&[("manifest/a.hbs", &deepest)], &[]).len(), 1);
}

#[test]
fn too_many_objects_are_refused_once() {
    let many = "---\nkind: A\n".repeat(MAX_OBJECTS);
    let problems = failure(&[("manifest/a", &many), ("manifest/b", &many), ("manifest/c", &many)]);
    let messages: Vec<_> = problems.iter().map(Problem::to_string).collect();
    assert_eq!(messages, ["the app has more than the limit of 20000 objects (manifest/b)"]);
}

#[test]
fn containers_on_the_deployers_image_are_found_in_any_kind() {
    let text = "kind: CronJob\nmetadata: {name: a}\nspec: {jobTemplate: {spec: {template: {spec: {\n  \
                initContainers: [{name: i, image: 'host/app/deployer:1.10', command: [bash, -c]}],\n  \
                containers: [{name: c, image: host/app/deployer-other}]}}}}}";
    let rendered = run(&[("manifest/a", text)], &[], false, None).unwrap();
    let found = commands_on_image(&rendered.manifests, "host/app/deployer:1.10.0");
    let found: Vec<_> = found.iter().map(|found| (&*found.object, &*found.field, found.command.join(" "))).collect();
    assert_eq!(found, [("CronJob a", "spec.jobTemplate.spec.template.spec.initContainers[0]", "bash -c".to_owned())]);
}

/// `FUZZ_ROUNDS` makes it run for longer.
#[test]
fn no_mangled_template_schema_or_values_file_panics() {
    let pieces = [
        "{{",
        "}}",
        "{{{",
        "}}}",
        "{{#if flag}}",
        "{{#each Values as |v k|}}",
        "{{#with Release}}",
        "{{else}}",
        "{{^}}",
        "{{else if text}}",
        "{{else each [1]}}",
        "{{/if}}",
        "{{/each}}",
        "{{/with}}",
        "{{~",
        "~}}",
        "{{!",
        "{{{{raw}}}}",
        "{{{{/raw}}}}",
        "{{toYaml this}}",
        "{{name}}",
        "{{../name}}",
        "{{@../index}}",
        "{{this.[0]}}",
        "{{(not 1)}}",
        "(",
        ")",
        "lookup ",
        "default ",
        "len ",
        "a=",
        "count",
        "@root",
        "../",
        ".",
        "#",
        "/",
        ">",
        "*a",
        "&a ",
        "\\",
        "$name",
        "${count}",
        "$secret",
        "$",
        "kind: List",
        "kind: A",
        "items:",
        "<<: ",
        "- ",
        ": ",
        "\n",
        "\n  ",
        "\n---\n",
        " ",
        "[",
        "]",
        "{",
        "}",
        "'",
        "\"",
        "|",
        "!!int ",
        "1",
        "-",
        "é",
        "\r",
        "type: int",
        "default: ",
        "enum: ",
        "\\ud83d",
    ];
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(400, |rounds| rounds.parse().unwrap());
    let (schema, mut rendered) = (format!("{SCHEMA_START}{PROPERTIES}"), 0);
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        let text: String = (0..random.usize(1..10)).filter_map(|_| random.choice(pieces)).collect();
        let at = schema.floor_char_boundary(random.usize(..schema.len()));
        let tried = std::panic::catch_unwind(|| {
            drop(crate::package::tests::schema(&[&schema[..at], &text, &schema[at..]].concat()));
            drop(Given::from_config(&BTreeMap::from([("values.yaml".to_owned(), text.clone())])));
            let nested = format!("{{{{#if flag}}}}{text}{{{{/if}}}}");
            let files = [("manifest/a", &text), ("manifest/a.hbs", &text), ("manifest/a.hbs", &nested)];
            files.iter().filter(|(name, text)| run(&[(name, text)], &[("secret", "x")], false, None).is_ok()).count()
        });
        rendered += tried.unwrap_or_else(|_| panic!("{text:?} at {at}"));
    }
    assert!(rendered > 0);
}

const CHART: (&str, &str) =
    ("chart/shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0, kubeVersion: '>=1.25.0'}");

#[test]
fn a_chart_sees_the_parameters_the_server_and_its_own_defaults_in_both_languages() {
    let helm = "kind: A\nall: {{ .Values.count }} {{ .Values.size }} {{ .Release.Namespace }} \
                {{ .Capabilities.KubeVersion }} {{ .Capabilities.APIVersions.Has \"batch/v1/Job\" }}";
    let files = [
        CHART,
        ("chart/shop/values.yaml", "{count: 1, size: 1000000, limits: {cpu: 2}}"),
        ("chart/shop/crds/a.yaml", "kind: C"),
        ("chart/shop/templates/a.yaml", helm),
        ("chart/shop/templates/a.yaml~", "{{ broken"),
        (
            "chart/shop/templates/b.hbs",
            "kind: B\nall: {{count}} {{Values.size}} {{Chart.Name}}\nlimits: {{toYaml limits}}",
        ),
        ("chart/shop/templates/NOTES.txt", "Log in with {{ .Values.secret }}."),
    ];
    let rendered = run(&files, &[("secret", "canary")], false, None).unwrap();
    assert!(rendered.manifests[0].from_crds_folder && !rendered.manifests[1].from_crds_folder);
    let a = json!({"kind": "A", "all": "3 1e+06 shop v1.33.4-gke.1000 true"});
    assert_eq!(
        bodies(Ok(rendered)),
        [json!({"kind": "C"}), a, json!({"kind": "B", "all": "3 1000000 shop", "limits": {"cpu": 2}})]
    );
}

#[test]
fn a_subcharts_handlebars_sees_its_own_values_under_each_alias_that_is_enabled() {
    let parent = "{apiVersion: v2, name: shop, version: 1.0.0, dependencies: [\
        {name: db, version: 1.0.0}, {name: db, version: 1.0.0, alias: cache}, \
        {name: db, version: 1.0.0, alias: spare, condition: spare.enabled}]}";
    let files = [
        (CHART.0, parent),
        ("chart/shop/values.yaml", "{cache: {size: 2}, spare: {enabled: false}, global: {zone: a}}"),
        ("chart/shop/charts/db/Chart.yaml", "{apiVersion: v2, name: db, version: 1.0.0}"),
        ("chart/shop/charts/db/values.yaml", "size: 1"),
        ("chart/shop/charts/db/templates/a.hbs", "kind: A\nall: {{Chart.Name}} {{size}} {{global.zone}}"),
    ];
    let expected = [json!({"kind": "A", "all": "db 1 a"}), json!({"kind": "A", "all": "cache 2 a"})];
    assert_eq!(bodies(run(&files, &[], false, None)), expected);
}

#[test]
fn test_hooks_become_testers_or_are_dropped() {
    let hooks = ["test", "test-success", "test-failure", "pre-install"];
    let text =
        hooks.map(|hook| format!("---\n{{kind: Pod, metadata: {{annotations: {{helm.sh/hook: {hook}}}}}}}\n")).concat();
    let annotations = |test| {
        let objects = bodies(run(&[CHART, ("chart/shop/templates/a.yaml", &text)], &[], test, None));
        json!(objects.iter().map(|object| &object["metadata"]["annotations"]).collect::<Vec<_>>())
    };
    assert_eq!(annotations(false), json!([{"helm.sh/hook": "pre-install"}]));
    assert_eq!(
        annotations(true),
        json!([{VERIFICATION: "test"}, {VERIFICATION: "test"}, {"helm.sh/hook": "pre-install"}])
    );
}

#[test]
fn the_overlay_merges_values_and_replaces_templates_in_each_layout() {
    for (chart, overlay) in [("chart/shop", "shop"), ("chart", "shop"), ("chart", "chart"), ("chart/v1", "chart/shop")]
    {
        let files = [
            (format!("{chart}/Chart.yaml"), CHART.1),
            (format!("{chart}/values.yaml"), "a: {b: 1, c: 1}"),
            (format!("{chart}/templates/a.yaml"), "kind: Old"),
            (format!("apptest/deployer/{overlay}/values.yaml"), "a: {c: 2}"),
            (format!("apptest/deployer/{overlay}/templates/a.yaml"), "kind: New\na: {{ toJson .Values.a }}"),
        ];
        let files: Vec<_> = files.iter().map(|(name, text)| (name.as_str(), *text)).collect();
        assert_eq!(bodies(run(&files, &[], true, None)), [json!({"kind": "New", "a": {"b": 1, "c": 2}})]);
        assert_eq!(bodies(run(&files, &[], false, None)), [json!({"kind": "Old"})]);
    }
}

#[test]
fn a_charts_failures_have_the_class_of_whoever_must_act() {
    let class = |file: &str, text: &str| failure(&[CHART, (file, text)]).class().unwrap();
    assert_eq!(class(CHART.0, &CHART.1.replace("1.25", "1.34")), Class::Incompatible);
    assert_eq!(class(CHART.0, "name: shop"), Class::Package);
    assert_eq!(
        class("chart/shop/values.schema.json", r#"{"properties": {"count": {"maximum": 2}}}"#),
        Class::Parameters
    );
    let problems = failure(&[CHART, ("chart/shop/templates/a.yaml", "\n{{ fail .Values.secret }}")]);
    assert_eq!(problems.class(), Some(Class::Template));
    assert_eq!(problems.0[0].to_string(), "*** (shop/templates/a.yaml:2)");
}

#[test]
fn a_failed_lookup_keeps_its_class_and_gains_its_place() {
    struct Refused;
    impl Lookup for Refused {
        fn lookup(&self, _: &str, kind: &str, _: &str, _: &str) -> Result<Value, Problem> {
            Err(Problem::new(Class::Forbidden, format!("may not list {kind}")))
        }
    }
    let files = [CHART, ("chart/shop/templates/a.yaml", r#"{{ lookup "v1" "Node" "" "" }}"#)];
    let problems = run(&files, &[], false, Some(&Refused)).unwrap_err();
    assert_eq!(problems.class(), Some(Class::Forbidden));
    assert_eq!(problems.0[0].to_string(), "may not list Node (shop/templates/a.yaml:1)");
}
