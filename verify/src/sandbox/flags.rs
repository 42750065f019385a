//! The servers' command lines, for each version of Kubernetes. Paths are relative to the sandbox's folder.

use super::credentials::{AUTHORITY, KUBECONFIG, SERVER_CERTIFICATE, SERVER_KEY, SIGNING_KEY, TOKENS, VERIFYING_KEY};

/// etcd asks for no password, so it listens on a socket in the private folder and not on a port.
/// It wants the name in the form `host:port`.
pub const ETCD_SOCKET: &str = "etcd:0";

pub fn etcd() -> Vec<String> {
    vec![
        "--data-dir=data".into(),
        "--unsafe-no-fsync".into(),
        format!("--listen-client-urls=unix://{ETCD_SOCKET}"),
        format!("--advertise-client-urls=unix://{ETCD_SOCKET}"),
        "--listen-peer-urls=unix://peer:0".into(),
        // A lone member still waits for an election.
        "--heartbeat-interval=10".into(),
        "--election-timeout=50".into(),
    ]
}

pub fn api_server(minor: u64, port: u16) -> Vec<String> {
    let mut flags = vec![
        format!("--etcd-servers=unix://{ETCD_SOCKET}"),
        "--bind-address=127.0.0.1".into(),
        format!("--secure-port={port}"),
        // No pod will call the `kubernetes` Service, and an endpoint may not be a loopback address.
        "--advertise-address=127.0.0.1".into(),
        "--endpoint-reconciler-type=none".into(),
        format!("--tls-cert-file={SERVER_CERTIFICATE}"),
        format!("--tls-private-key-file={SERVER_KEY}"),
        format!("--token-auth-file={TOKENS}"),
        "--authorization-mode=RBAC".into(),
        format!("--service-account-key-file={VERIFYING_KEY}"),
        format!("--service-account-signing-key-file={SIGNING_KEY}"),
        "--service-account-issuer=https://kubernetes.default.svc".into(),
        "--api-audiences=https://kubernetes.default.svc".into(),
        "--service-cluster-ip-range=10.96.0.0/16".into(),
        "--allow-privileged".into(),
        // Without it a webhook is called at its Service's address, which on this network is someone else's.
        "--enable-aggregator-routing".into(),
        "--profiling=false".into(),
    ];
    if minor < 20 {
        flags.push("--insecure-port=0".into());
    } else {
        flags.push("--enable-priority-and-fairness=false".into());
    }
    flags
}

pub fn controller_manager(minor: u64) -> Vec<String> {
    let mut controllers = vec![
        "garbagecollector",
        "namespace",
        "serviceaccount",
        "serviceaccount-token",
        "root-ca-cert-publisher",
        "clusterrole-aggregation",
        "resourcequota",
        // These remove the finalizers that admission adds. Without them a volume claim could never be deleted.
        "pvc-protection",
        "pv-protection",
    ];
    if minor >= 34 {
        controllers.push("volumeattributesclass-protection-controller");
    }
    let mut flags = vec![
        format!("--kubeconfig={KUBECONFIG}"),
        format!("--controllers={}", controllers.join(",")),
        format!("--root-ca-file={AUTHORITY}"),
        format!("--service-account-private-key-file={SIGNING_KEY}"),
        "--leader-elect=false".into(),
        "--secure-port=0".into(),
        "--kube-api-qps=1000".into(),
        "--kube-api-burst=2000".into(),
    ];
    if minor < 22 {
        flags.push("--port=0".into());
    }
    flags
}
