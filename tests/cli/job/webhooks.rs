//! Admission webhooks: the app's own, and those of others.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::{Value, json};

use super::JSON;
use crate::support::objects::{config_map, crd, deployment, limit};
use crate::support::{App, Proxy, Site, Webhook, wait_until};

fn guarded_app(site: &Site, webhook: &Webhook) -> App {
    let registration = format!("---\n{}\n", webhook.registration(&site.namespace, "limits"));
    site.app(&[limit(""), registration, deployment("", ""), crd("")].concat())
}

/// Registers a webhook for the site's ConfigMaps, and waits until the server calls it.
pub fn register(site: &Site, webhook: &Webhook) {
    site.create("validatingwebhookconfigurations", webhook.registration(&site.namespace, "configmaps"));
    let probe = json!({"metadata": {"name": "probe"}});
    wait_until("the webhook", || {
        site.cluster.send("POST", &site.path("configmaps?dryRun=All"), Some(("application/json", &probe)));
        !webhook.reviews().is_empty()
    });
}

/// Hangs up on the first `calls` about objects other than the probe, and then allows all.
fn slow_to_start(calls: usize) -> Webhook {
    let count = AtomicUsize::new(0);
    Webhook::new(move |review| {
        (review["name"] == "probe" || count.fetch_add(1, SeqCst) >= calls).then(|| json!({"allowed": true}))
    })
}

pub fn denial(code: u16, message: &str) -> Option<Value> {
    Some(json!({"allowed": false, "status": {"code": code, "message": message}}))
}

#[test]
fn custom_resources_wait_until_the_apps_webhook_answers() {
    let (site, webhook) = (Site::new(), slow_to_start(4));
    let proxy = Proxy::watching(site.cluster);
    proxy.deployer(&["deploy", guarded_app(&site, &webhook).arg()]).succeeds();
    assert_eq!(webhook.reviews().len(), 1, "the webhook must have seen the resource");
    let writes = proxy.writes();
    let turns = ["/deployments/", "/validatingwebhookconfigurations/", "/limits/"]
        .map(|kind| writes.iter().position(|write| write.contains(kind)).unwrap());
    assert!(turns.is_sorted(), "{writes:#?}");
}

#[test]
fn a_denial_is_rejected_and_never_retried_whatever_its_status() {
    for code in [403, 500] {
        let (site, webhook) = (Site::new(), Webhook::new(move |_| denial(code, "too generous")));
        site.deploy_as_admin(&guarded_app(&site, &webhook), &[]).exits(16).says("too generous");
        assert_eq!((webhook.reviews().len(), &*site.phase()), (1, "Failed"));
    }
}

#[test]
fn someone_elses_webhook_is_waited_for_until_the_timeout() {
    let site = Site::new();
    let webhook = slow_to_start(3);
    register(&site, &webhook);
    let app = site.app(&config_map("settings"));
    site.deploy(&app, &[]).succeeds();

    let (site, webhook) = (Site::new(), slow_to_start(usize::MAX));
    register(&site, &webhook);
    let app = site.app(&config_map("settings"));
    site.deploy(&app, &["--timeout", "3s"]).exits(18).says(&format!("check.{}", site.group()));
}

#[test]
fn the_servers_warnings_are_shown_once() {
    let site = Site::new();
    let webhook = Webhook::new(|_| Some(json!({"allowed": true, "warnings": ["mode \"quiet\" is going away"]})));
    register(&site, &webhook);
    let run = site.deploy(&site.app(&config_map("settings")), &JSON).succeeds();
    let warning = format!("ConfigMap {}/settings: mode \"quiet\" is going away", site.namespace);
    assert_eq!(run.json()["warnings"], json!([warning]));
    assert_eq!(run.stderr.matches(&warning).count(), 1);
}
