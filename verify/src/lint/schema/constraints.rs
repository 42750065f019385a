//! Google's rules for `clusterConstraints`.

use deployer::package::Field;
use helm::version::Constraint;

use super::known_keys;
use crate::lint::Report;

const SCOPE_PREFIX: &str = "https://www.googleapis.com/auth/";

pub fn check(constraints: &Field, report: &mut Report) {
    known_keys(constraints, "k8sVersion resources istio gcp assistedClusterCreation", report);
    let version = constraints.get("k8sVersion");
    if version.text().is_some_and(|range| range.parse::<Constraint>().is_err()) {
        report.error(version.problem("is not a range of versions, such as `>=1.25`"));
    }
    let resources = constraints.get("resources");
    report.keep(resources.must_be_list());
    resources.items().iter().for_each(|resource| check_resource(resource, report));
    if resources.items().iter().filter(|resource| resource.get("requests").get("gpu").exists()).count() > 1 {
        report.error(resources.problem("only one item may ask for GPUs"));
    }
    if constraints.get("istio").exists() {
        report.keep(constraints.get("istio").get("type").one_of(&[
            ("OPTIONAL", ()),
            ("REQUIRED", ()),
            ("UNSUPPORTED", ()),
        ]));
    }
    let scopes = constraints.get("gcp").get("nodes").get("requiredOauthScopes");
    report.keep(scopes.must_be_list());
    for scope in
        scopes.items().iter().filter(|scope| !scope.text().is_some_and(|scope| scope.starts_with(SCOPE_PREFIX)))
    {
        report.error(scope.problem(format!("must start with {SCOPE_PREFIX}")));
    }
    check_creation(&constraints.get("assistedClusterCreation"), report);
}

fn check_resource(resource: &Field, report: &mut Report) {
    let (requests, affinity) = (resource.get("requests"), resource.get("affinity"));
    known_keys(resource, "replicas requests affinity", report);
    known_keys(&requests, "cpu memory gpu", report);
    known_keys(&affinity, "simpleNodeAffinity", report);
    let gpu = requests.get("gpu");
    if gpu.exists() {
        if !matches!(gpu.entries().as_slice(), [("nvidia.com/gpu", _)]) {
            report.error(gpu.problem("must be a map with the one key `nvidia.com/gpu`"));
        }
        let others = [requests.get("cpu"), requests.get("memory"), resource.get("replicas"), affinity.clone()];
        others
            .iter()
            .filter(|other| other.exists())
            .for_each(|other| report.error(other.problem("cannot go with a request for GPUs")));
    } else if !requests.get("cpu").exists() && !requests.get("memory").exists() {
        report.error(requests.problem("must ask for cpu, memory or gpu"));
    }
    let simple = affinity.get("simpleNodeAffinity");
    if simple.exists() && report.keep(simple.get("type").required_text()) == Some("REQUIRE_MINIMUM_NODE_COUNT") {
        report.keep(simple.get("minimumNodeCount").required_text());
    }
}

fn check_creation(creation: &Field, report: &mut Report) {
    if !creation.exists() {
        return;
    }
    let pools = creation.get("gke").get("nodePool");
    let strict = report.keep(creation.get("type").one_of(&[("DISABLED", false), ("STRICT", true)]));
    if strict == Some(false) {
        report.keep(creation.get("creationGuidance").required_text());
    }
    if (strict == Some(true) || creation.get("gke").exists()) && pools.items().len() != 1 {
        report.error(pools.problem("must be a list of exactly one node pool"));
    }
    for pool in pools.items() {
        report.keep(pool.get("numNodes").required_text());
        let machine = pool.get("machineType");
        let Some((_, size)) = report.keep(machine.required_text()).and_then(|name| name.split_once("custom-")) else {
            continue;
        };
        let cores = size.split_once('-').and_then(|(cores, _)| cores.parse::<u32>().ok());
        if !cores.is_some_and(|cores| cores == 1 || cores % 2 == 0) {
            report.error(
                machine.problem("a custom machine type is custom-CPUS-MEGABYTES, with one CPU or an even number"),
            );
        }
    }
}
