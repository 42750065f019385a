use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use deployer::compat::{check_custom, fit, unknown_fields};
use deployer::object::Fields;
use serde_json::{Value, json};

use super::{assert_none, dry_run, objects, offline, title};
use crate::support::{App, Cluster, Run, shared};

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    entries
}

/// What real Helm renders from a chart's archive with its default values, or from one of the values files beside it.
fn rendered(file: &Path) -> Vec<Value> {
    let mut helm = Command::new("helm");
    helm.args(["template", "demo", "-n", "shop", "--kube-version", "1.34.3", "--include-crds"]);
    helm.arg(file.with_file_name("chart.tgz"));
    if is_yaml(file) {
        helm.arg("-f").arg(file);
    }
    objects(&Run::of(&mut helm).succeeds().stdout)
}

fn is_yaml(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "yaml")
}

/// The server's refusal of an object, wherever its template put it. Nulls are dropped, as they are when applying.
fn refusal(object: &Value) -> Option<String> {
    fn drop_nulls(value: &mut Value) {
        if let Value::Object(fields) = value {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        } else if let Value::Array(items) = value {
            items.iter_mut().for_each(drop_nulls);
        }
    }
    let mut object = object.clone();
    object.remove(&["metadata", "namespace"]);
    drop_nulls(&mut object);
    dry_run(Cluster::newest(), &offline("1.34"), "default", &object).err()
}

#[test]
#[ignore = "needs ../shared and helm"]
fn in_real_apps_and_charts_only_fields_that_the_server_refuses_are_faulted() {
    let files = entries(&shared("apps")).into_iter().flat_map(|app| entries(&app.join("expected")));
    let files = files.filter(|file| is_yaml(file));
    let apps = files.map(|file| (objects(&fs::read_to_string(&file).unwrap()), file));
    let charts = entries(&shared("charts")).into_iter().flat_map(|chart| entries(&chart));
    let (mut faults, mut checked, mut faulted) = (Vec::new(), 0, 0);
    for (objects, source) in apps.chain(charts.map(|chart| (rendered(&chart), chart))) {
        for object in &objects {
            let defines = |crd: &&Value| {
                crd["spec"]["names"]["kind"] == object["kind"]
                    && object.text("/apiVersion").starts_with(&format!("{}/", crd.text("/spec/group")))
            };
            let against_crd = objects.iter().rfind(defines).map(|crd| check_custom(object, crd)).unwrap_or_default();
            faults
                .extend(against_crd.iter().map(|problem| format!("{} {}: {problem}", source.display(), title(object))));
            checked += 1;
            if let Some(problem) = unknown_fields(object).first() {
                let mut object = object.clone();
                fit(&mut object, &offline("1.34")).unwrap();
                faulted += 1;
                println!("{} {}: {problem}: {:?}", source.display(), title(&object), problem.fix);
                if !refusal(&object).is_some_and(|refusal| refusal.contains("failed to create typed patch object")) {
                    faults.push(format!("{} {}: {problem}", source.display(), title(&object)));
                }
            }
        }
    }
    println!("{checked} objects, {faulted} with faults");
    assert_none(&faults);
    assert!(checked > 5000 && faulted > 0, "all the objects are checked, and falco's probe is faulted");
}

#[test]
#[ignore = "needs ../shared and helm"]
fn charts_with_removed_apis_pass_a_dry_run_once_converted_but_for_pod_security_policies() {
    let index = fs::read_to_string(shared("charts/INDEX.tsv")).unwrap();
    let rows = index.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>());
    let (mut faults, mut converted, mut refused) = (Vec::new(), 0, 0);
    for chart in rows.filter(|row| row[7] != "-").map(|row| row[0]) {
        for mut object in rendered(&shared("charts").join(chart).join("chart.tgz")) {
            let written = format!("{chart} {}", title(&object));
            match fit(&mut object, &offline("1.34")) {
                Ok(None) => {}
                Ok(Some(conversion)) => {
                    println!("{written}: {conversion}");
                    converted += 1;
                    faults.extend(refusal(&object).map(|refusal| format!("{written}: {refusal}")));
                }
                Err(problem) if problem.message.contains("PodSecurityPolicy, which has no successor") => refused += 1,
                Err(problem) => faults.push(format!("{written}: {problem}")),
            }
        }
    }
    println!("{converted} objects converted, {refused} refused");
    assert_none(&faults);
    assert!(converted > 0 && refused > 0);
}

#[test]
#[ignore = "needs ../shared"]
fn gatekeeper_installs_on_the_newest_server_and_its_resources_are_not_pruned() {
    let (cluster, app) = (Cluster::newest(), App::real("gatekeeper"));
    let namespace = cluster.namespace();
    cluster.placeholder(&namespace, "demo");
    cluster.deployer(&["deploy", app.arg(), "--set", &format!("namespace={namespace}")]).succeeds();
    assert_eq!(cluster.phase(&namespace, "demo"), "Success");
    // The old schema says only that `validation` is a map.
    let spec =
        json!({"crd": {"spec": {"validation": {"openAPIV3Schema": {"properties": {"labels": {"type": "array"}}}}}}});
    let template = json!({
        "apiVersion": "templates.gatekeeper.sh/v1beta1", "kind": "ConstraintTemplate",
        "metadata": {"name": "labels"}, "spec": spec,
    });
    assert_eq!(cluster.create("/apis/templates.gatekeeper.sh/v1beta1/constrainttemplates", &template)["spec"], spec);
}
