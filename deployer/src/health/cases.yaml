apps/v1 Deployment:
- {is: Ready, status: {replicas: 1, updatedReplicas: 1, availableReplicas: 1}}
- {is: Ready, spec: {replicas: 0}}
- {is: Ready, spec: {paused: true}}
- is: "Waiting: its controller has not seen the latest change"
  metadata: {generation: 2}
  status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, availableReplicas: 1}
- {is: "Waiting: its old pods are still running", status: {replicas: 2, updatedReplicas: 1, availableReplicas: 1}}
- {is: "Waiting: 1 of 2 pods are available", spec: {replicas: 2}, status: {updatedReplicas: 2, availableReplicas: 1}}
- is: "Troubled: its pods are refused: FailedCreate: exceeded quota"
  status: {conditions: [{type: ReplicaFailure, status: "True", reason: FailedCreate, message: exceeded quota}]}
- is: "Troubled: the rollout has stalled: ProgressDeadlineExceeded"
  status: {conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]}
- {is: "Waiting: it is being deleted", metadata: {deletionTimestamp: "2020-01-01T00:00:00Z"}, spec: {replicas: 0}}
apps/v1 StatefulSet:
- {is: "Waiting: 0 of 1 pods are ready", status: {updatedReplicas: 1}}
- {is: "Waiting: 1 of 3 pods are up to date", spec: {replicas: 3}, status: &one-new {readyReplicas: 3, updatedReplicas: 1}}
- {is: Ready, spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}}, status: *one-new}
- {is: Ready, spec: {replicas: 3, updateStrategy: {type: OnDelete}}, status: *one-new}
- {is: "Waiting: 0 of 3 pods are available", spec: {replicas: 3, minReadySeconds: 5}, status: *one-new}
apps/v1 DaemonSet:
- {is: "Waiting: its controller has not seen the latest change", metadata: {generation: 1}}
- {is: "Waiting: 0 of 2 pods are up to date", status: &all-old {desiredNumberScheduled: 2, numberAvailable: 2}}
- {is: Ready, spec: {updateStrategy: {type: OnDelete}}, status: *all-old}
apps/v1 ReplicaSet:
- {is: "Waiting: 0 of 1 pods are available", status: {replicas: 1}}
- {is: Ready, status: {replicas: 1, availableReplicas: 1}}
batch/v1 Job:
- {is: "Waiting: it has no pod yet"}
- {is: "Waiting: it is running", status: {active: 1}}
- {is: "Troubled: 1 of its pods failed", status: {active: 1, failed: 1}}
- {is: Ready, status: {failed: 1, conditions: [{type: Complete, status: "True"}]}}
- {is: "Failed: it failed: DeadlineExceeded", status: {conditions: [{type: Failed, status: "True", reason: DeadlineExceeded}]}}
- {is: Ready, as_tester: "Waiting: it is suspended", spec: {suspend: true}}
v1 Pod:
- {is: "Waiting: it has no node yet", status: {phase: Pending}}
- {is: Ready, status: {phase: Succeeded}}
- {is: Ready, as_tester: "Waiting: it is running", status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}
- {is: "Waiting: it is running but not ready", as_tester: "Waiting: it is running", status: {phase: Running}}
- is: "Troubled: no node can take it: Unschedulable: Insufficient cpu"
  status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: Insufficient cpu.}]}
- is: "Troubled: init container setup cannot start: ImagePullBackOff"
  status: {initContainerStatuses: [&no-pull {name: setup, state: {waiting: {reason: ImagePullBackOff}}}]}
- is: "Failed: container app cannot start: InvalidImageName"
  status: {containerStatuses: [*no-pull, {name: app, state: {waiting: {reason: InvalidImageName}}}]}
- is: "Troubled: container app is in a crash loop (CrashLoopBackOff): it exited with code 137: OOMKilled"
  status:
    containerStatuses:
    - {name: app, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 137, reason: OOMKilled}}}
- is: "Troubled: container app exited with code 3"
  spec: {restartPolicy: OnFailure}
  status: &one-exit
    phase: Running
    containerStatuses: [&exit {name: app, state: {terminated: {exitCode: 3, reason: Error, message: its last words}}}]
- {is: "Failed: container app exited with code 3", spec: {restartPolicy: Never}, status: *one-exit}
- is: "Troubled: init container app exited with code 3"
  spec: {restartPolicy: Never, initContainers: [{name: app, restartPolicy: Always}]}
  status: {phase: Running, initContainerStatuses: [*exit]}
- {is: "Failed: it failed: Evicted", status: {<<: *one-exit, phase: Failed, reason: Evicted}}
v1 PersistentVolumeClaim:
- {is: "Waiting: it has no volume yet", status: {phase: Pending}}
- {is: Ready, status: {phase: Bound}}
- {is: "Failed: its volume is gone", status: {phase: Lost}}
v1 Service:
- {is: Ready, spec: {type: NodePort}}
- {is: "Waiting: its load balancer has no address yet", spec: {type: LoadBalancer}}
extensions/v1beta1 Ingress:
- {is: "Waiting: its load balancer has no address yet", status: {loadBalancer: {}}}
- {is: Ready, status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}
apiextensions.k8s.io/v1 CustomResourceDefinition:
- {is: "Waiting: it is not established yet", status: {conditions: null}}
- {is: Ready, status: {conditions: [{type: Established, status: "True"}]}}
- is: "Failed: the server refused its names: KindConflict"
  status: {conditions: [{type: NamesAccepted, status: "False", reason: KindConflict}]}
apiregistration.k8s.io/v1 APIService:
- is: "Waiting: it is not available: MissingEndpoints"
  status: {conditions: [{type: Available, status: "False", reason: MissingEndpoints}]}
- {is: Ready, status: {conditions: [{type: Available, status: "True"}]}}
example.com/v1 Database:
- {is: Ready, metadata: {generation: 1}}
- {is: Ready, status: {conditions: [{type: Degraded, status: "True"}, {type: Ready, status: "True"}]}}
- {is: "Waiting: it is not Ready: Restoring", status: {conditions: [{type: Ready, status: "False", reason: Restoring}]}}
- {is: "Troubled: it is Stalled: no disk", status: {conditions: [{type: Stalled, status: "True", message: no disk}]}}
- is: "Waiting: its controller has not seen the latest change"
  metadata: {generation: 2}
  status: {conditions: [{type: Ready, status: "True", observedGeneration: 1}]}
v1 ConfigMap:
- {is: Ready}
