//! Random charts with subcharts, and the layers of values that a user can give.

use helm::{Chart, Files, Options};
use serde_json::{Value, json};

use super::data::colliding_map;
use super::{assert_no_differences, helm, rng, scaled, write_chart};

const SHOW: &str = "# {{ .Template.Name }} {{ toJson .Values }} {{ if .Chart.IsRoot }}{{ toJson .Chart.Dependencies }}{{ end }} {{ keys .Subcharts | sortAlpha }} \
    {{ include \"shared\" . }}";

/// Values for a chart, and for the subcharts named in `below`.
fn random_values(rng: &mut fastrand::Rng, below: &[&[&str]]) -> Value {
    let mut values = colliding_map(rng, &["a", "b", "enabled"], 2);
    for key in ["global", "tags", "exports"] {
        if rng.bool() {
            values[key] = colliding_map(rng, &["a", "b"], if key == "tags" { 0 } else { 1 });
        }
    }
    for name in below.first().copied().unwrap_or_default() {
        if rng.bool() {
            values[name] = random_values(rng, &below[1..]);
        }
    }
    values
}

/// Helm mixes up an aliased chart with its original, if it has undeclared subcharts or `import-values`.
fn random_chart(rng: &mut fastrand::Rng, name: &str, below: &[&[&str]], is_aliased: bool) -> Files {
    let mut files = Files::new();
    let mut dependencies = Vec::new();
    if let Some(([own, aliases @ ..], deeper)) = below.split_first().map(|(names, deeper)| (*names, deeper)) {
        let locals: Vec<_> = aliases.iter().chain([own]).filter(|_| is_aliased || rng.u8(..4) > 0).collect();
        files.extend(
            random_chart(rng, own, deeper, locals.iter().any(|local| *local != own))
                .into_iter()
                .map(|(path, text)| (format!("charts/{own}/{path}"), text)),
        );
        for local in locals {
            let mut dependency = json!({"name": own, "version": "1.x", "alias": if local == own { "" } else { local }});
            let extras = [
                ("condition", json!(format!("{local}.enabled,global.a"))),
                ("tags", json!(["a", "b"])),
                ("import-values", json!(["a", {"child": "b", "parent": "a.b"}])),
            ];
            extras
                .into_iter()
                .take(if is_aliased { 2 } else { 3 })
                .filter(|_| rng.bool())
                .for_each(|(key, value)| dependency[key] = value);
            dependencies.push(dependency);
        }
    }
    let is_v1 = rng.u8(..4) == 0;
    let mut metadata = json!({"apiVersion": if is_v1 { "v1" } else { "v2" }, "name": name, "version": "1.0.0"});
    if is_v1 && !dependencies.is_empty() {
        files.insert("requirements.yaml".into(), json!({"dependencies": dependencies}).to_string().into());
    } else if !dependencies.is_empty() {
        metadata["dependencies"] = dependencies.into();
    }
    files.insert("Chart.yaml".into(), metadata.to_string().into());
    files.insert("values.yaml".into(), random_values(rng, below).to_string().into());
    files.insert("templates/show.yaml".into(), SHOW.into());
    files.insert("templates/_shared.tpl".into(), format!("{{{{ define \"shared\" }}}}{name}{{{{ end }}}}").into());
    files
}

/// How `helm template` differs from this crate on a chart, one values file and one `--set`.
fn difference(files: Files, values: &Value, set: &str) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    write_chart(&folder.path().join("app"), &files);
    std::fs::write(folder.path().join("user.json"), values.to_string()).unwrap();
    let theirs = helm(folder.path(), &["template", "app", "-f", "user.json", "--set", set]);
    let mut options = Options { values: values.clone().into(), ..Options::default() };
    let ours = options.values.set(set).map_err(|error| error.to_string()).and_then(|()| {
        Chart::load(&folder.path().join("app"))
            .and_then(|chart| chart.render(&options)?.manifest(false))
            .map_err(|error| error.to_string())
    });
    let inputs = files.iter().filter(|(path, _)| !path.contains("templates/"));
    let inputs: String = inputs.map(|(path, text)| format!("{path}: {}\n", String::from_utf8_lossy(text))).collect();
    let shown = |result: &Result<String, String>| result.clone().unwrap_or_else(|error| error);
    (ours.as_ref().ok() != theirs.as_ref().ok())
        .then(|| format!("{inputs}-f {values} --set {set}\nours: {}\nHelm: {}", shown(&ours), shown(&theirs)))
}

#[test]
#[ignore = "needs helm"]
fn aliases_conditions_imports_globals_and_nulls_agree() {
    const BELOW: &[&[&str]] = &[&["db", "cache"], &["disk"]];
    let mut rng = rng();
    let differences = scaled(60)
        .filter_map(|_| difference(random_chart(&mut rng, "app", BELOW, false), &random_values(&mut rng, BELOW), ""));
    assert_no_differences(&differences.collect::<Vec<_>>(), scaled(60).len());
}

#[test]
#[ignore = "needs helm"]
fn set_agrees() {
    let cases = r"a=1,b=0,c=01,d=-2,e=1.5,f=TRUE,g=Null,h=,i=x=y,j=99999999999999999999, a\.b=c\,d\\ m.z=1,m.x=null,s=null
        k={1,a,},n={},o={a}p=1 l[1]=x,q[0].a=1,q[0].b=2,r[1][1]=3 l[0].a=1 a a,b=1 a.=1 s.a=1 s[0]=1 l[-1]=1 l[x]=1 a={1 l[70000]=1";
    let show = "# {{ toJson .Values }}{{ range .Values }} {{ typeOf . }}{{ end }}";
    let files = crate::files(&[("templates/show.yaml", show), ("values.yaml", "m: {x: 1}\ns: 1")]);
    let values = json!({"l": [1, 2, 3], "s": "text"});
    let differences: Vec<_> =
        cases.split_whitespace().filter_map(|set| difference(files.clone(), &values, set)).collect();
    assert_no_differences(&differences, cases.split_whitespace().count());
}

#[test]
#[ignore = "needs helm"]
fn documents_are_split_ordered_and_ignored_alike() {
    let hook = |event| format!("kind: Job\nmetadata:\n  annotations:\n    helm.sh/hook: {event}\n");
    let list = "# {{ range $path, $_ := .Files }}{{ $path }} {{ end }}";
    let files = crate::files(&[
        (
            "templates/a.yaml",
            "---\n---\nkind: Zebra\n--- # note\nkind: Service\n\n---\n\n---\n# only a comment\n---kind: Apple\n---\n",
        ),
        ("templates/b.yaml", "kind: Service\r\n---\r\nkind: Namespace\r\n"),
        ("templates/hooks.yaml", &[hook("Pre-Install, test"), hook("crd-install")].join("---\n")),
        ("templates/deep/NOTES.txt", "not: [yaml"),
        ("templates/.hidden.yaml", "kind: Hidden"),
        ("templates/files.yaml", list),
        (".helmignore", "# note\r\n*.bak\r\nskip/\r\n/top.txt\r\nconf/?.txt\r\n"),
        ("templates/old.bak", "kind: Old"),
        ("skip/a", ""),
        ("top.txt", ""),
        ("conf/top.txt", ""),
        ("conf/a.txt", ""),
        ("conf/skip", ""),
    ]);
    assert_no_differences(difference(files, &json!({}), "").as_slice(), 1);
}
