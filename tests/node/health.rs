//! Health, read from the statuses that real controllers and a real kubelet write.

use deployer::health::{Health, assess};
use serde_json::{Value, json};

use crate::support::{Cluster, node};

fn pod(restart: &str, image: &str, script: &str) -> Value {
    let container = json!({"name": "app", "image": image, "command": ["sh", "-c", script]});
    json!({"restartPolicy": restart, "terminationGracePeriodSeconds": 0, "containers": [container]})
}

#[test]
#[ignore = "needs a real node"]
fn real_workloads_reach_the_health_that_they_deserve() {
    let (cluster, busybox) = (Cluster::node(), node::busybox());
    let namespace = cluster.namespace();
    let serving = pod("Always", &busybox, "sleep 600");
    let workload = |name: &str| {
        let labels = json!({"app": name});
        json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": serving}})
    };
    let job = |script| json!({"backoffLimit": 0, "template": {"spec": pod("Never", &busybox, script)}});
    let (mut homeless, mut failing_init) = (serving.clone(), pod("Never", &busybox, "true"));
    homeless["nodeSelector"] = json!({"no": "such-node"});
    failing_init["initContainers"] = json!([{"name": "setup", "image": busybox, "command": ["sh", "-c", "exit 4"]}]);
    let absent = format!("{}/absent:1", node::registry());
    let (ready, troubled, failed) =
        (Health::Ready, |it: &str| Health::Troubled(it.into()), |it: &str| Health::Failed(it.into()));
    // Each with the start of its reason.
    let cases = [
        ("apis/apps/v1", "deployments", workload("a"), ready.clone()),
        ("apis/apps/v1", "statefulsets", workload("b"), ready.clone()),
        ("apis/apps/v1", "daemonsets", workload("c"), ready.clone()),
        ("apis/apps/v1", "replicasets", workload("d"), ready.clone()),
        ("apis/batch/v1", "jobs", job("true"), ready.clone()),
        ("apis/batch/v1", "jobs", job("false"), failed("it failed: BackoffLimitExceeded")),
        ("api/v1", "pods", serving.clone(), ready),
        ("api/v1", "pods", pod("Always", &busybox, "exit 3"), troubled("container app is in a crash loop")),
        ("api/v1", "pods", pod("Always", &absent, "true"), troubled("container app cannot start")),
        (
            "api/v1",
            "pods",
            pod("Always", "Not/An/Image", "true"),
            failed("container app cannot start: InvalidImageName"),
        ),
        ("api/v1", "pods", homeless, troubled("no node can take it")),
        ("api/v1", "pods", failing_init, failed("init container setup exited with code 4")),
    ];
    let mut paths = Vec::new();
    for (index, (api, plural, spec, _)) in cases.iter().enumerate() {
        let collection = format!("/{api}/namespaces/{namespace}/{plural}");
        let created =
            cluster.create(&collection, &json!({"metadata": {"name": format!("case-{index}")}, "spec": spec}));
        assert!(matches!(assess(&created), Health::Waiting(_)), "{created}");
        paths.push(format!("{collection}/case-{index}"));
    }
    for (path, (.., expected)) in paths.iter().zip(&cases) {
        cluster.wait_for(path, |object| match (assess(object), expected) {
            (Health::Troubled(reason), Health::Troubled(start)) | (Health::Failed(reason), Health::Failed(start)) => {
                reason.starts_with(start)
            }
            (health, _) => health == *expected,
        });
    }
    cluster.delete(&format!("/api/v1/namespaces/{namespace}"));
}
