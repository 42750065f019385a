//! The real Marketplace apps, each installed twice and then uninstalled.

use std::collections::BTreeMap;

use serde_json::Value;

use super::JSON;
use crate::support::{App, Cluster, Site, shared};

/// The resource version of each object in a report, by `Kind name`.
fn versions(cluster: &Cluster, report: &Value) -> BTreeMap<String, Value> {
    let mut discovered = BTreeMap::new();
    let objects = report["objects"].as_array().unwrap().iter().filter(|object| object["kind"] != "Application");
    let versions = objects.filter_map(|object| {
        let [group, kind, namespace, name] =
            ["group", "kind", "namespace", "name"].map(|key| object[key].as_str().unwrap());
        let collections = discovered.entry(group).or_insert_with(|| collections(cluster, group));
        let (root, plural) = &collections[kind];
        let scope = if namespace.is_empty() { String::new() } else { format!("/namespaces/{namespace}") };
        let mut live = cluster.try_get(&format!("{root}{scope}/{plural}/{name}"))?;
        Some((format!("{kind} {name}"), live["metadata"]["resourceVersion"].take()))
    });
    versions.collect()
}

/// The root path and the plural of each kind in a group.
fn collections(cluster: &Cluster, group: &str) -> BTreeMap<String, (String, String)> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let roots = match group {
        "" => vec!["/api/v1".to_owned()],
        _ => {
            let versions = cluster.get(&format!("/apis/{group}"))["versions"].take();
            versions.as_array().unwrap().iter().map(|it| format!("/apis/{}", text(&it["groupVersion"]))).collect()
        }
    };
    let mut found = BTreeMap::new();
    for root in roots {
        for resource in
            cluster.get(&root)["resources"].as_array().unwrap().iter().filter(|it| !text(&it["name"]).contains('/'))
        {
            found.entry(text(&resource["kind"])).or_insert((root.clone(), text(&resource["name"])));
        }
    }
    found
}

fn site_for<'a>(cluster: &'a Cluster, name: &str) -> (Site<'a>, App) {
    let site = Site::on(cluster);
    let app = App::real(name).replace("values.yaml", ": shop\n", &format!(": {}\n", site.namespace));
    (site, app)
}

/// What is wrong, if anything.
fn install_twice(cluster: &Cluster, name: &str) -> Result<(), String> {
    let (site, app) = site_for(cluster, name);
    let succeeding = |run: crate::support::Run| if run.code == 0 { Ok(run.json()) } else { Err(run.stderr) };
    let report = succeeding(site.deploy_as_admin(&app, &["-o", "json", "--timeout", "60s"]))?;
    assert_eq!(site.phase(), "Success");
    let before = versions(cluster, &report);
    succeeding(site.deploy_as_admin(&app, &["-o", "json", "--timeout", "60s"]))?;
    let mut changed = versions(cluster, &report);
    changed.retain(|object, version| before.get(object) != Some(version));

    let volatile = std::fs::read(shared("apps").join(name).join("expected/volatile.json")).unwrap();
    for field in serde_json::from_slice::<Vec<Value>>(&volatile).unwrap() {
        changed.remove(&format!("{} {}", field["kind"].as_str().unwrap(), field["name"].as_str().unwrap()));
    }
    succeeding(site.run("uninstall", &["--purge", "--no-hooks", "-o", "json"]))?;
    if changed.is_empty() { Ok(()) } else { Err(format!("the second run changed {:?}", changed.keys())) }
}

#[test]
#[ignore = "needs ../shared"]
fn real_apps_install_and_a_second_run_changes_nothing() {
    let cluster = Cluster::private("1.34", &[]);
    let folders = std::fs::read_dir(shared("apps")).unwrap().map(|entry| entry.unwrap());
    let folders = folders.filter(|folder| folder.path().join("expected").exists());
    let mut apps: Vec<String> = folders.map(|folder| folder.file_name().into_string().unwrap()).collect();
    apps.retain(|name| !["falco", "knative"].contains(&name.as_str()));
    apps.sort();
    assert_eq!(apps.len(), 34);
    let faults = apps.iter().filter_map(|name| Some(format!("{name}: {}\n", install_twice(&cluster, name).err()?)));
    let faults: String = faults.collect();
    assert!(faults.is_empty(), "{faults}");

    let (site, falco) = site_for(&cluster, "falco");
    assert_eq!(site.deploy_as_admin(&falco, &JSON).exits(13).json()["objects"], serde_json::json!([]));
    assert_eq!([site.names("configmaps"), site.names("secrets")].concat(), [""; 0]);

    // Its webhooks have no pods here, but the waves put nothing of its own in their way. It comes last for their sake.
    install_twice(&cluster, "knative").unwrap();
}
