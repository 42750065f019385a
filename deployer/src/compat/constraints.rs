//! A schema's `clusterConstraints`, but for the version. They give only warnings, since clusters scale up.

use std::collections::HashMap;

use serde_json::Value;

use super::served::Served;
use crate::object::Fields;
use crate::package::{ClusterConstraints, Istio, NodeAffinity, ResourceConstraint};

/// Whether [`check_constraints`] has any use for the cluster's nodes.
pub fn needs_nodes(constraints: &ClusterConstraints) -> bool {
    !constraints.resources.is_empty()
}

/// A warning for each constraint that the cluster does not meet now.
///
/// Without `nodes`, room is not checked. What `pods` request counts as taken, so leave out the app's own.
pub fn check_constraints(
    constraints: &ClusterConstraints,
    served: &Served,
    nodes: Option<&[Value]>,
    pods: &[Value],
) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Some(nodes) = nodes {
        let mut rooms = rooms(nodes, pods);
        for workload in &constraints.resources {
            warnings.extend(workload.gpus.iter().filter_map(|(name, count)| lack_of_gpus(name, *count, &rooms)));
            warnings.extend(workload.gpus.is_empty().then(|| place(workload, &mut rooms)).flatten());
        }
    }
    let has_istio = served.resources.iter().any(|resource| resource.group == "networking.istio.io");
    match (constraints.istio, has_istio) {
        (Some(Istio::Required), false) => warnings.push("the app needs Istio, and the cluster lacks its APIs".into()),
        (Some(Istio::Unsupported), true) => {
            warnings.push("the app does not support Istio, which the cluster has: keep its sidecars out".into());
        }
        _ => {}
    }
    if !constraints.required_oauth_scopes.is_empty() {
        let scopes = constraints.required_oauth_scopes.join(", ");
        warnings.push(format!("the nodes need OAuth scopes that Kubernetes does not show, so check them: {scopes}"));
    }
    warnings
}

/// What is free on a node that takes new pods: cores and bytes.
struct Room<'a> {
    node: &'a Value,
    cpu: f64,
    memory: f64,
}

fn rooms<'a>(nodes: &'a [Value], pods: &[Value]) -> Vec<Room<'a>> {
    let mut taken = HashMap::<&str, (f64, f64)>::new();
    for pod in pods.iter().filter(|pod| !matches!(pod.text("/status/phase"), "Succeeded" | "Failed")) {
        let (cpu, memory) = taken.entry(pod.text("/spec/nodeName")).or_default();
        for container in pod.list("/spec/containers") {
            *cpu += amount(container.text("/resources/requests/cpu"));
            *memory += amount(container.text("/resources/requests/memory"));
        }
    }
    let room = |node: &'a Value| {
        let (cpu, memory) = taken.get(node.text("/metadata/name")).copied().unwrap_or_default();
        let all = |pointer| amount(node.text(pointer));
        Room { node, cpu: all("/status/allocatable/cpu") - cpu, memory: all("/status/allocatable/memory") - memory }
    };
    nodes.iter().filter(|node| node["spec"]["unschedulable"] != true).map(room).collect()
}

fn lack_of_gpus(name: &str, count: u64, rooms: &[Room<'_>]) -> Option<String> {
    let gpus = |room: &Room<'_>| amount(room.node["status"]["allocatable"][name].as_str().unwrap_or_default());
    (!rooms.iter().any(|room| gpus(room) >= count as f64))
        .then(|| format!("the app needs a node with {count} of {name}, and the cluster has none"))
}

/// Takes a workload's room from the nodes, and says what is short.
fn place(workload: &ResourceConstraint, rooms: &mut [Room<'_>]) -> Option<String> {
    let replicas = workload.replicas.unwrap_or(1);
    let [cpu, memory] = [&workload.cpu, &workload.memory].map(|request| request.as_deref().map_or(0.0, amount));
    let (most_on_a_node, spread) = match workload.affinity {
        Some(NodeAffinity::OneNodePerReplica) => (1, ", each on its own node"),
        Some(NodeAffinity::MinimumNodeCount(least)) if (rooms.len() as u64) < least => {
            return Some(format!("the app needs {least} nodes, and the cluster has {} in use", rooms.len()));
        }
        _ => (replicas, ""),
    };
    // The margin makes up for thousandths of a core, which are not exact in binary.
    let times = |free: f64, each: f64| if each > 0.0 { (free / each + 1e-9) as u64 } else { u64::MAX };
    let mut placed = 0;
    for room in rooms {
        let pods = times(room.cpu, cpu).min(times(room.memory, memory)).min(most_on_a_node).min(replicas - placed);
        room.cpu -= cpu * pods as f64;
        room.memory -= memory * pods as f64;
        placed += pods;
    }
    (placed < replicas).then(|| {
        let [cpu, memory] = [&workload.cpu, &workload.memory].map(|request| request.as_deref().unwrap_or("0"));
        format!("the nodes have room for {placed} of {replicas} pods with {cpu} CPU and {memory} memory{spread}")
    })
}

/// A Kubernetes quantity as a number. One that cannot be read is nothing.
pub fn amount(quantity: &str) -> f64 {
    let number = quantity.trim_end_matches(char::is_alphabetic);
    let unit = quantity.strip_prefix(number).unwrap_or_default();
    let power = |units: &[&str], first| (first..).zip(units).find(|(_, name)| **name == unit).map(|(power, _)| power);
    let binary = power(&["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"], 1).map(|power| 1024_f64.powi(power));
    let decimal = power(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"], -3).map(|power| 1000_f64.powi(power));
    number.parse().unwrap_or(0.0) * binary.or(decimal).unwrap_or(0.0)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn node(name: &str) -> Value {
        let allocatable = json!({"cpu": "900m", "memory": "4194304Ki", "nvidia.com/gpu": "1"});
        json!({"metadata": {"name": name}, "status": {"allocatable": allocatable}})
    }

    fn workload(replicas: u64, cpu: &str, memory: &str, affinity: Option<NodeAffinity>) -> ResourceConstraint {
        let (cpu, memory) = (Some(cpu.into()), Some(memory.into()));
        ResourceConstraint { replicas: Some(replicas), cpu, memory, affinity, gpus: Vec::new() }
    }

    fn plain_server() -> Served {
        Served::offline("1.34".parse().unwrap())
    }

    /// The warnings on two nodes, and a third that is cordoned.
    fn warnings(resources: &[ResourceConstraint], pods: &[Value]) -> Vec<String> {
        let mut nodes = [node("a"), node("b"), node("c")];
        nodes[2].set(&["spec", "unschedulable"], true);
        let constraints = ClusterConstraints { resources: resources.to_vec(), ..ClusterConstraints::default() };
        check_constraints(&constraints, &plain_server(), Some(&nodes), pods)
    }

    #[test]
    fn workloads_share_the_room_that_running_pods_leave() {
        let six = [workload(6, "0.3", "1Gi", None)];
        assert!(warnings(&six, &[]).is_empty());
        let pod = |phase| {
            let containers = json!([{"resources": {"requests": {"memory": "2Gi"}}}]);
            json!({"spec": {"nodeName": "a", "containers": containers}, "status": {"phase": phase}})
        };
        assert!(warnings(&six, &[pod("Succeeded")]).is_empty());
        let short = "the nodes have room for 5 of 6 pods with 0.3 CPU and 1Gi memory";
        assert_eq!(warnings(&six, &[pod("Running")]), [short]);
        assert_eq!(warnings(&[workload(1, "100m", "1e3", None), six[0].clone()], &[]), [short]);
    }

    #[test]
    fn affinity_counts_the_nodes_that_take_pods() {
        let spread = |replicas, affinity| warnings(&[workload(replicas, "1m", "1M", Some(affinity))], &[]);
        assert!(spread(2, NodeAffinity::OneNodePerReplica).is_empty());
        assert!(spread(3, NodeAffinity::OneNodePerReplica)[0].contains("2 of 3 pods"));
        assert!(spread(9, NodeAffinity::MinimumNodeCount(2)).is_empty());
        assert!(spread(1, NodeAffinity::MinimumNodeCount(3))[0].contains("needs 3 nodes"));
    }

    #[test]
    fn gpus_must_be_on_one_node() {
        let gpus = |count| [ResourceConstraint { gpus: vec![("nvidia.com/gpu".into(), count)], ..Default::default() }];
        assert!(warnings(&gpus(1), &[]).is_empty());
        assert!(warnings(&gpus(2), &[])[0].contains("2 of nvidia.com/gpu"));
    }

    #[test]
    fn istio_is_known_by_its_apis_and_scopes_are_never_taken_as_met() {
        let mut with_istio = plain_server();
        with_istio.resources[0].group = "networking.istio.io".into();
        let counts =
            |constraints| [&plain_server(), &with_istio].map(|it| check_constraints(&constraints, it, None, &[]).len());
        let istio = |istio| ClusterConstraints { istio: Some(istio), ..Default::default() };
        assert_eq!(counts(istio(Istio::Required)), [1, 0]);
        assert_eq!(counts(istio(Istio::Unsupported)), [0, 1]);
        assert_eq!(counts(istio(Istio::Optional)), [0, 0]);
        assert_eq!(
            counts(ClusterConstraints { required_oauth_scopes: vec!["a".into()], ..Default::default() }),
            [1, 1]
        );
    }
}
