# Objects in API versions that Kubernetes has removed. Those with little in them test the old defaults.
# The annotation `differs` lists, as JSON pointers, where ours departs from the server's conversion on purpose.
- apiVersion: extensions/v1beta1
  kind: Deployment
  metadata: &meta {labels: {app.kubernetes.io/name: demo}}
  spec:
    template: &template
      metadata: {labels: &labels {app: web, tier: front}}
      spec: {containers: [{name: app, image: busybox}]}
- apiVersion: extensions/v1beta1
  kind: Deployment
  metadata: *meta
  spec: {template: *template, strategy: {type: Recreate}, revisionHistoryLimit: 0, rollbackTo: {revision: 3}}
- apiVersion: extensions/v1beta1
  kind: Deployment
  metadata: *meta
  spec:
    template: *template
    selector: &selector {matchLabels: {app: web}}
    strategy: {rollingUpdate: {maxUnavailable: 0}}
    progressDeadlineSeconds: 90
- {apiVersion: apps/v1beta1, kind: Deployment, metadata: *meta, spec: {template: *template}}
- {apiVersion: apps/v1beta2, kind: Deployment, metadata: *meta, spec: {template: *template, selector: *selector}}
- {apiVersion: apps/v1beta1, kind: StatefulSet, metadata: *meta, spec: {template: *template, serviceName: web}}
- apiVersion: apps/v1beta1
  kind: StatefulSet
  metadata: *meta
  spec: {template: *template, serviceName: web, updateStrategy: {type: RollingUpdate}}
- {apiVersion: apps/v1beta2, kind: StatefulSet, metadata: *meta, spec: {template: *template, selector: *selector}}
- {apiVersion: extensions/v1beta1, kind: DaemonSet, metadata: *meta, spec: {template: *template, templateGeneration: 1}}
- apiVersion: extensions/v1beta1
  kind: DaemonSet
  metadata: *meta
  spec: {template: *template, updateStrategy: {type: RollingUpdate}}
- {apiVersion: apps/v1beta2, kind: DaemonSet, metadata: *meta, spec: {template: *template, selector: *selector}}
- {apiVersion: extensions/v1beta1, kind: ReplicaSet, metadata: *meta, spec: {template: *template}}
- {apiVersion: apps/v1beta2, kind: ReplicaSet, metadata: *meta, spec: {template: *template, selector: *selector}}
- {apiVersion: apps/v1beta1, kind: ControllerRevision, revision: 1, data: {spec: {}}}
- {apiVersion: apps/v1beta2, kind: ControllerRevision, revision: 1, data: {spec: {}}}
- apiVersion: batch/v1beta1
  kind: CronJob
  spec: &cron
    schedule: 0 3 * * *
    jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: job, image: busybox}]}}}}
- {apiVersion: batch/v2alpha1, kind: CronJob, spec: *cron}

- apiVersion: extensions/v1beta1
  kind: Ingress
  spec: &ingress
    backend: {serviceName: web, servicePort: 80}
    tls: [{hosts: [shop.example.com], secretName: tls}]
    rules:
    - host: shop.example.com
      http:
        paths:
        - {path: /api/*, backend: {serviceName: api, servicePort: http}}
        - {backend: {serviceName: web, servicePort: 8080}}
    - host: bare.example.com
- {apiVersion: networking.k8s.io/v1beta1, kind: Ingress, spec: *ingress}
- {apiVersion: networking.k8s.io/v1beta1, kind: IngressClass, spec: {controller: example.com/ingress}}
- apiVersion: extensions/v1beta1
  kind: NetworkPolicy
  spec:
    podSelector: *selector
    ingress: [{ports: [{port: 80}], from: [{ipBlock: {cidr: 10.0.0.0/8}}]}]
    egress: [{to: [{podSelector: {}}]}]
- apiVersion: discovery.k8s.io/v1beta1
  kind: EndpointSlice
  addressType: IPv4
  ports: [{port: 80}]
  endpoints: [{addresses: [10.1.2.3], topology: {topology.kubernetes.io/zone: west}}]
- apiVersion: discovery.k8s.io/v1beta1
  kind: EndpointSlice
  metadata: {annotations: {differs: /endpoints/0/nodeName /endpoints/0/deprecatedTopology}}
  addressType: IPv4
  endpoints: [{addresses: [10.1.2.3], topology: {kubernetes.io/hostname: one}}]

- {apiVersion: policy/v1beta1, kind: PodDisruptionBudget, spec: {maxUnavailable: 1, selector: *selector}}
- {apiVersion: policy/v1beta1, kind: PodDisruptionBudget, spec: {minAvailable: 50%, selector: {}}}
- {apiVersion: policy/v1beta1, kind: PodDisruptionBudget, spec: {minAvailable: 1, selector: {matchLabels: {}}}}
- {apiVersion: policy/v1beta1, kind: PodDisruptionBudget, spec: {minAvailable: 1}}
- apiVersion: extensions/v1beta1
  kind: PodSecurityPolicy
  spec:
    seLinux: &any {rule: RunAsAny}
    runAsUser: *any
    supplementalGroups: *any
    fsGroup: *any

- apiVersion: autoscaling/v2beta1
  kind: HorizontalPodAutoscaler
  spec: {scaleTargetRef: &target {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 5}
- apiVersion: autoscaling/v2beta1
  kind: HorizontalPodAutoscaler
  spec:
    scaleTargetRef: *target
    maxReplicas: 5
    metrics:
    - {type: Pods, pods: {metricName: packets, targetAverageValue: 1k, selector: *selector}}
    - {type: Object, object: {metricName: hits, target: *target, targetValue: "10", selector: *selector}}
    - {type: Object, object: {metricName: hits, target: *target, targetValue: "1", averageValue: "4"}}
    - {type: External, external: {metricName: queue, metricSelector: *selector, targetValue: "30"}}
    - {type: External, external: {metricName: queue, targetAverageValue: "3"}}
    - {type: Resource, resource: {name: memory, targetAverageValue: 100Mi}}
    - {type: Resource, resource: {name: cpu, targetAverageUtilization: 70}}
- apiVersion: autoscaling/v2beta2
  kind: HorizontalPodAutoscaler
  spec:
    scaleTargetRef: *target
    maxReplicas: 5
    metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}]

- {apiVersion: rbac.authorization.k8s.io/v1beta1, kind: Role, rules: &rules [{apiGroups: [""], resources: [pods], verbs: [get]}]}
- {apiVersion: rbac.authorization.k8s.io/v1beta1, kind: ClusterRole, rules: *rules}
- apiVersion: rbac.authorization.k8s.io/v1beta1
  kind: RoleBinding
  roleRef: {kind: Role, name: reader}
  subjects: [{kind: ServiceAccount, name: web}, {kind: User, name: someone}]
- apiVersion: rbac.authorization.k8s.io/v1beta1
  kind: ClusterRoleBinding
  roleRef: {kind: ClusterRole, name: view}
  subjects: [{kind: Group, name: readers}]

- apiVersion: admissionregistration.k8s.io/v1beta1
  kind: ValidatingWebhookConfiguration
  webhooks:
  - &webhook
    name: check.example.com
    sideEffects: None
    clientConfig: &client {service: {namespace: default, name: absent}}
    rules: [{apiGroups: [absent.example.com], apiVersions: [v1], resources: [things], operations: [CREATE]}]
- apiVersion: admissionregistration.k8s.io/v1beta1
  kind: MutatingWebhookConfiguration
  metadata: {annotations: {differs: /webhooks/1/name /webhooks/1/sideEffects}}
  webhooks:
  - {<<: *webhook, failurePolicy: Fail, timeoutSeconds: 5}
  - {<<: *webhook, sideEffects: null}

- apiVersion: apiextensions.k8s.io/v1beta1
  kind: CustomResourceDefinition
  metadata: {name: bares.old.example.com, annotations: {differs: /spec/preserveUnknownFields /spec/versions/0/schema}}
  spec:
    group: old.example.com
    version: v1
    names: {kind: Bare, plural: bares}
    subresources: {status: {}}
    additionalPrinterColumns: [{name: Size, type: integer, JSONPath: .spec.size}]
- apiVersion: apiextensions.k8s.io/v1beta1
  kind: CustomResourceDefinition
  metadata: {name: pruneds.old.example.com}
  spec:
    group: old.example.com
    scope: Cluster
    names: {kind: Pruned, plural: pruneds}
    preserveUnknownFields: false
    validation: {openAPIV3Schema: {type: object, properties: {spec: {type: string}}}}
    conversion: {strategy: Webhook, webhookClientConfig: *client}
    versions:
    - {name: v2, served: true, storage: true, subresources: {status: {}}}
    - {name: v1, served: true, storage: false, additionalPrinterColumns: [{name: Spec, type: string, JSONPath: .spec}]}
- apiVersion: apiregistration.k8s.io/v1beta1
  kind: APIService
  metadata: {name: v1.old-service.example.com}
  spec: {group: old-service.example.com, version: v1, groupPriorityMinimum: 100, versionPriority: 100}

- {apiVersion: scheduling.k8s.io/v1beta1, kind: PriorityClass, value: 1000}
- {apiVersion: scheduling.k8s.io/v1alpha1, kind: PriorityClass, value: 1000}
- {apiVersion: node.k8s.io/v1beta1, kind: RuntimeClass, handler: gvisor}
- {apiVersion: coordination.k8s.io/v1beta1, kind: Lease, spec: {holderIdentity: web, leaseDurationSeconds: 15}}
- {apiVersion: storage.k8s.io/v1beta1, kind: StorageClass, provisioner: example.com/disk}
- {apiVersion: storage.k8s.io/v1beta1, kind: CSIDriver, spec: {}}
- {apiVersion: storage.k8s.io/v1beta1, kind: CSINode, spec: {drivers: [{name: disk.example.com, nodeID: one}]}}
- {apiVersion: storage.k8s.io/v1beta1, kind: CSIStorageCapacity, storageClassName: fast, capacity: 1Gi}
- apiVersion: storage.k8s.io/v1beta1
  kind: VolumeAttachment
  spec: {attacher: disk.example.com, nodeName: one, source: {persistentVolumeName: disk}}
- apiVersion: events.k8s.io/v1beta1
  kind: Event
  eventTime: "2020-01-01T00:00:00.000000Z"
  type: Normal
  action: Install
  reason: Installed
  reportingController: example.com/installer
  reportingInstance: one
  regarding: {kind: Pod, namespace: default, name: web}
- apiVersion: certificates.k8s.io/v1beta1
  kind: CertificateSigningRequest
  spec: {signerName: example.com/signer, request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlIS01IRUNBUUF3RHpFTk1Bc0dBMVVFQXd3RVpHVnRiekJaTUJNR0J5cUdTTTQ5QWdFR0NDcUdTTTQ5QXdFSApBMElBQkpsbUpzUEtuZkNYVEdXbGhrdS9uWHMxNTAxNGVIb0JwcWEvd1d1OWMzMHZwYUcyMzFQS3A0MUc2c28zCnNWRWlJakh3dGNmYWhGUkhlWWE5aCsxejFHQ2dBREFLQmdncWhrak9QUVFEQWdOSkFEQkdBaUVBeTVFbTc4b0EKSE8yWFpmNDBmVXJ1dGU1YzVBeDQrUzU4T08wWWJOYTlzeVVDSVFDK1MwQmltNDdrNHMxVUR3SXFkb3ExYkpjTwpKRnN2V2FFVHZBZjk2dFpiMHc9PQotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K}

- apiVersion: flowcontrol.apiserver.k8s.io/v1beta1
  kind: PriorityLevelConfiguration
  spec: {type: Limited, limited: {assuredConcurrencyShares: 7, limitResponse: &queue {type: Queue, queuing: {}}}}
- apiVersion: flowcontrol.apiserver.k8s.io/v1beta2
  kind: PriorityLevelConfiguration
  spec: {type: Limited, limited: {assuredConcurrencyShares: 7, limitResponse: *queue}}
- apiVersion: flowcontrol.apiserver.k8s.io/v1beta3
  kind: PriorityLevelConfiguration
  spec: {type: Limited, limited: {nominalConcurrencyShares: 0, limitResponse: *queue}}
- {apiVersion: flowcontrol.apiserver.k8s.io/v1beta1, kind: FlowSchema, spec: &flow {priorityLevelConfiguration: {name: low}}}
- {apiVersion: flowcontrol.apiserver.k8s.io/v1beta2, kind: FlowSchema, spec: *flow}
- {apiVersion: flowcontrol.apiserver.k8s.io/v1beta3, kind: FlowSchema, spec: *flow}
