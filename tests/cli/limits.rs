//! Input past a limit gets a classified refusal under a cap on memory and time, and no entry or link leaves its package.

use std::io::{self, Write};
use std::process::Command;

use flate2::Compression;
use flate2::write::GzEncoder;
use tar::EntryType;

use crate::support::{App, Archive, Run};

const PARAMETERS: i32 = 10;
const PACKAGE: i32 = 11;
const TEMPLATE: i32 = 12;

const MIB: usize = 1 << 20;
const CHART_YAML: &str = "{apiVersion: v2, name: demo, version: 1.0.0}";
const OUTSIDE: &str = "kept-outside";

/// Runs with 1 GiB of address space. The limit on time is long, since it only has to end a run that would hang.
fn capped(app: &App, arguments: &[&str]) -> Run {
    let mut shell = Command::new("sh");
    shell.args(["-c", "ulimit -v 1048576 && exec timeout 300 \"$@\"", "sh", env!("CARGO_BIN_EXE_deployer")]);
    Run::of(shell.args(arguments).current_dir(app.path()))
}

#[track_caller]
fn refused(app: App, code: i32, reason: &str) {
    let run = capped(&app, &["render"]).exits(code).says(reason).never_says(OUTSIDE);
    assert!(run.stderr.len() < 64 << 10, "the refusal has {} bytes", run.stderr.len());
}

/// An app with a file beside it that it must not reach.
fn app() -> App {
    App::case("sidecars").write("../outside", format!("kind: ConfigMap\n{OUTSIDE}: {OUTSIDE}\n"))
}

fn with_chart(template: &str) -> App {
    app().write("chart/demo/Chart.yaml", CHART_YAML).write("chart/demo/templates/a.yaml", template)
}

fn with_archive(add: impl FnOnce(Archive) -> Archive) -> App {
    app().write("chart/demo.tgz", add(Archive::new().file("demo/Chart.yaml", CHART_YAML)).finish())
}

/// A parameter `big` of nearly 1 MiB.
fn with_big_parameter(app: App) -> App {
    app.replace("schema.yaml", "\nproperties:\n", "\nproperties:\n  big: {type: string}\n")
        .append("values.yaml", &format!("big: {}\n", "x".repeat(MIB - 100)))
}

/// An archive that ends with a header of this kind, followed by 4 GiB of zeros.
fn bomb(kind: EntryType) -> Vec<u8> {
    let gzip = |bytes: &[u8]| {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
    let header = Archive::new().entry(kind, "demo/zeros", "", 4 << 30, io::empty()).finish();
    [header, gzip(&vec![0; MIB]).repeat(4096)].concat()
}

#[test]
fn an_archive_that_is_too_large_or_has_too_many_entries_is_refused() {
    refused(app().write("chart/demo.tgz", bomb(EntryType::Regular)), PACKAGE, "more than 100 MiB");
    refused(app().write("chart/demo.tgz", bomb(EntryType::GNULongName)), PACKAGE, "not a readable");
    refused(with_archive(|it| it.file("demo/charts/inner.tgz", bomb(EntryType::Regular))), PACKAGE, "100 MiB");
    let many = |archive| (0..20_000).fold(archive, |it: Archive, index| it.file(&format!("demo/{index}"), ""));
    refused(with_archive(many), PACKAGE, "more than 20000 files");
}

#[test]
fn links_cannot_multiply_files_past_the_limits() {
    let copy = |it: Archive, index| it.link(EntryType::Link, &format!("demo/{index}"), "demo/big");
    refused(with_archive(|it| (0..2000).fold(it.file("demo/big", vec![0; MIB]), copy)), PACKAGE, "100 MiB");
    let copy = |app: App, index| app.link(&format!("manifest/{index}.yaml"), "../big");
    refused((0..200).fold(app().write("big", "#".repeat(10 * MIB)), copy), PACKAGE, "limit of 256 MiB");
}

#[test]
fn an_archive_entry_cannot_leave_its_archive() {
    for path in ["../../outside", "demo/../../outside", "/outside", "demo\\..\\..\\outside"] {
        refused(with_archive(|it| it.file(path, "x")), PACKAGE, "leads outside");
    }
    let outside = app();
    let absolute = format!("{}/../outside", outside.arg());
    for kind in [EntryType::Symlink, EntryType::Link] {
        for target in ["../../../../outside", &absolute] {
            refused(with_archive(|it| it.link(kind, "demo/templates/a.yaml", target)), PACKAGE, "leads outside");
        }
    }
}

#[test]
fn a_link_cannot_leave_the_apps_folder() {
    let link_out = |app: App, file| {
        let outside = app.path().with_file_name("outside");
        app.link(file, outside)
    };
    for file in ["schema.yaml", "values.yaml", "manifest/a.yaml", "chart/demo.tgz", "chart/demo/templates/b.yaml"] {
        refused(link_out(with_chart(""), file), PACKAGE, "leads out");
    }
    refused(link_out(app().remove("values.yaml"), "values/name"), PACKAGE, "leads out");
    refused(app().link("manifest/up", "../.."), PACKAGE, "leads out");
    refused(with_chart("").link("chart/demo/files", "../../.."), PACKAGE, "leads out");
}

#[test]
fn a_named_pipe_is_not_waited_for() {
    for file in ["manifest/pipe", "chart/pipe.tgz", "chart/demo/pipe"] {
        let app = with_chart("");
        Run::of(Command::new("mkfifo").arg(app.path().join(file))).succeeds();
        refused(app, PACKAGE, "neither a file nor a folder");
    }
}

#[test]
fn deep_yaml_and_growing_aliases_are_refused_wherever_they_are() {
    let level = |level: usize| format!("a{}: &a{0} [{}]\n", level + 1, format!("*a{level},").repeat(9));
    let aliases = format!("a0: &a0 x\n{}", (0..30).map(level).collect::<String>());
    for (text, reason) in [(format!("a: {}", "[".repeat(100_000)), "nested more than"), (aliases, "aliases expand")] {
        for (file, code) in [
            ("schema.yaml", PACKAGE),
            ("values.yaml", PARAMETERS),
            ("manifest/a.yaml", TEMPLATE),
            ("chart/demo/values.yaml", PACKAGE),
            ("chart/demo/templates/a.yaml", TEMPLATE),
        ] {
            refused(with_chart("").write(file, &text), code, reason);
        }
    }
}

#[test]
fn a_yaml_document_with_too_many_values_is_refused() {
    refused(app().write("manifest/a.yaml", format!("[{}]", "a,".repeat(16 * MIB))), TEMPLATE, "keys and values");
}

#[test]
fn a_huge_values_file_is_refused() {
    refused(app().append("values.yaml", &"a: b\n".repeat(MIB)), PARAMETERS, "limit of 2 MiB");
    let keys: String = (0..50_000).map(|index| format!("k{index}: a, ")).collect();
    refused(app().write("values.yaml", format!("? {}\n: {{{keys}}}", "k".repeat(MIB))), PARAMETERS, "512 bytes");
    refused(app().write("values.yaml", format!("{{{keys}}}")), PARAMETERS, "no such parameter");
    for command in [&["render"][..], &["template", "demo", "chart/demo"]] {
        capped(&with_chart(""), &[command, &["-f", "/dev/zero"]].concat()).exits(PARAMETERS).says("limit of 64 MiB");
    }
}

#[test]
fn templates_that_nest_too_deep_are_refused() {
    refused(with_chart(&"{{ if 1 }}".repeat(100_000)), TEMPLATE, "nested");
    refused(with_chart(r#"{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}"#), TEMPLATE, "recursion");
    refused(app().write("manifest/a.hbs", "{{#if name}}".repeat(100_000)), TEMPLATE, "nested");
}

#[test]
fn too_much_output_is_refused_in_each_format() {
    refused(with_chart(r#"{{ range 999 }}{{ repeat 9000000 "x" }}{{ end }}"#), TEMPLATE, "64 MiB");
    let big = |app: App, index| app.write(&format!("chart/demo/templates/{index}"), r##"{{ repeat 30000000 "#" }}"##);
    refused((0..60).fold(with_chart(""), big), TEMPLATE, "256 MiB");
    let app = |file, value: &str| with_big_parameter(app()).write(file, format!("a: x{}", value.repeat(150)));
    refused(app("manifest/a.yaml", "${big}"), TEMPLATE, "limit of 128 MiB");
    refused(app("manifest/a.hbs", "{{big}}"), TEMPLATE, "limit of 128 MiB");
}

#[test]
fn too_many_objects_or_too_large_ones_are_refused() {
    refused(with_chart("{{ range 25000 }}\n---\nkind: A\n{{ end }}"), PACKAGE, "limit of 20000 objects");
    refused(app().write("manifest/a.yaml", "---\nkind: A\n".repeat(MIB)), PACKAGE, "limit of 20000 objects");
    let large = |app: App, index| app.write(&format!("manifest/{index}.yaml"), "---\nkind: A\na: $big\n".repeat(50));
    refused((0..40).fold(with_big_parameter(app()), large), PACKAGE, "limit of 256 MiB");
}
