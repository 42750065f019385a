//! The content of a reporting Secret: from the URL that its parameter gives, or fake for a smoke run.

use deployer::problem::{Class, Problem, Problems, Result};
use deployer::secrets::Secrets;
use serde_json::{Value, json};

use crate::http::explain;

/// Each property with the manifest of its Secret.
pub async fn secrets(wanted: &[(String, Option<String>)], secrets: &Secrets) -> Result<Vec<(String, Value)>> {
    let (mut manifests, mut problems) = (Vec::new(), Problems::default());
    for (property, url) in wanted {
        let manifest = match url {
            None => Ok(json!({"stringData": {"consumer-id": "project:fake", "entitlement-id": "fake-entitlement", "reporting-key": "fake-key"}})),
            Some(url) => fetch(url).await.inspect(|manifest| secrets.add_object(manifest)).map_err(|reason| {
                let fix = "Give a file://, https:// or public gs:// URL of a Secret's manifest, or the name of a Secret that exists.";
                Problem::new(Class::Parameters, format!("its URL gives no Secret: {reason}")).field(property).fix(fix)
            }),
        };
        manifests.extend(problems.keep(manifest).map(|manifest| (property.clone(), manifest)));
    }
    problems.or(manifests)
}

async fn fetch(url: &str) -> Result<Value, String> {
    let text = match url.split_once("://") {
        Some(("file", path)) => std::fs::read_to_string(path).map_err(|error| error.to_string())?,
        Some(("gs", path)) => download(&format!("https://storage.googleapis.com/{path}")).await?,
        _ => download(url).await?,
    };
    let manifest = helm::yaml::to_json(&text).map_err(|error| error.to_string())?;
    if manifest["kind"] == "Secret" { Ok(manifest) } else { Err("its `kind` is another".to_owned()) }
}

async fn download(url: &str) -> Result<String, String> {
    let text = async {
        let client = reqwest::Client::builder().timeout(std::time::Duration::from_secs(60)).build()?;
        client.get(url).send().await?.error_for_status()?.text().await
    };
    // A signed URL is a credential.
    text.await.map_err(|error: reqwest::Error| explain(&error.without_url()))
}
