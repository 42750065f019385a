# Objects in API versions that older servers lack. Those with little in them test the new defaults.
# The annotation `differs` lists, as JSON pointers, where ours departs from the server's conversion on purpose.
- apiVersion: batch/v1
  kind: CronJob
  spec:
    schedule: 0 3 * * *
    jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: job, image: busybox}]}}}}
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  spec:
    ingressClassName: nginx
    defaultBackend: &web {service: {name: web, port: {number: 80}}}
    rules:
    - http:
        paths:
        - {path: /api/*, pathType: ImplementationSpecific, backend: {service: {name: api, port: {name: http}}}}
        - {path: /, pathType: Prefix, backend: *web}
- {apiVersion: networking.k8s.io/v1, kind: IngressClass, spec: {controller: example.com/ingress}}
- apiVersion: discovery.k8s.io/v1
  kind: EndpointSlice
  metadata: {annotations: {differs: /endpoints/0/nodeName}}
  addressType: IPv4
  endpoints: [{addresses: [10.1.2.3], zone: west, nodeName: one}]
- {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}}
- {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {maxUnavailable: 1, selector: {}}}
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  spec:
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
    maxReplicas: 5
    metrics: [{type: Pods, pods: {metric: {name: packets}, target: {type: AverageValue, averageValue: 1k}}}]
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  webhooks: &webhooks
  - name: check.example.com
    sideEffects: None
    admissionReviewVersions: [v1, v1beta1]
    clientConfig: &client {service: {namespace: default, name: absent}}
    rules: [{apiGroups: [absent.example.com], apiVersions: [v1], resources: [things], operations: [CREATE]}]
- {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, webhooks: *webhooks}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: alikes.new.example.com}
  spec:
    group: new.example.com
    scope: Namespaced
    names: {kind: Alike, plural: alikes}
    versions:
    - &version
      name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns: [{name: Size, type: integer, jsonPath: .spec.size}]
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
          properties:
            spec:
              type: object
              properties:
                size: {type: integer}
                tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}
    - {<<: *version, name: v1beta1, storage: false, deprecated: true}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: unlikes.new.example.com}
  spec:
    group: new.example.com
    scope: Cluster
    names: {kind: Unlike, plural: unlikes}
    conversion: {strategy: Webhook, webhook: {clientConfig: *client, conversionReviewVersions: [v1, v1beta1]}}
    versions:
    - *version
    - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
- {apiVersion: node.k8s.io/v1, kind: RuntimeClass, handler: gvisor}
- {apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: {}}
- {apiVersion: storage.k8s.io/v1, kind: CSINode, spec: {drivers: [{name: disk.example.com, nodeID: one}]}}
- {apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, storageClassName: fast, capacity: 1Gi}
- apiVersion: events.k8s.io/v1
  kind: Event
  eventTime: "2020-01-01T00:00:00.000000Z"
  type: Normal
  action: Install
  reason: Installed
  reportingController: example.com/installer
  reportingInstance: one
  regarding: {kind: Pod, namespace: default, name: web}
- apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  spec: {signerName: kubernetes.io/kube-apiserver-client, usages: [client auth], request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlIS01IRUNBUUF3RHpFTk1Bc0dBMVVFQXd3RVpHVnRiekJaTUJNR0J5cUdTTTQ5QWdFR0NDcUdTTTQ5QXdFSApBMElBQkpsbUpzUEtuZkNYVEdXbGhrdS9uWHMxNTAxNGVIb0JwcWEvd1d1OWMzMHZwYUcyMzFQS3A0MUc2c28zCnNWRWlJakh3dGNmYWhGUkhlWWE5aCsxejFHQ2dBREFLQmdncWhrak9QUVFEQWdOSkFEQkdBaUVBeTVFbTc4b0EKSE8yWFpmNDBmVXJ1dGU1YzVBeDQrUzU4T08wWWJOYTlzeVVDSVFDK1MwQmltNDdrNHMxVUR3SXFkb3ExYkpjTwpKRnN2V2FFVHZBZjk2dFpiMHc9PQotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K}
- apiVersion: flowcontrol.apiserver.k8s.io/v1
  kind: PriorityLevelConfiguration
  spec: {type: Limited, limited: {nominalConcurrencyShares: 7, lendablePercent: 0, limitResponse: {type: Reject}}}
- {apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: FlowSchema, spec: {priorityLevelConfiguration: {name: low}}}
