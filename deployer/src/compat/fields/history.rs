//! The fields that built-in types have gained or lost since Kubernetes 1.15.

/// Fields that some servers have and the newest types lack, by type.
const RETIRED: &[(&str, &str)] = &[
    ("ManagedFieldsEntry", "fields"),
    ("ObjectMeta", "clusterName"),
    ("ObjectMeta", "initializers"),
    ("PodResourceClaim", "source"),
    ("PodSpec", "workloadRef"),
    ("ServiceSpec", "ipFamily"),
    ("ServiceSpec", "topologyKeys"),
];

/// By type, each later field with the first minor release whose API has it, even behind a feature gate.
#[rustfmt::skip]
const ADDED: &[(&str, &[(&str, u64)])] = &[
    ("CSIDriverSpec", &[
        ("volumeLifecycleModes", 16), ("fsGroupPolicy", 19), ("storageCapacity", 19), ("requiresRepublish", 20),
        ("tokenRequests", 20), ("seLinuxMount", 25), ("nodeAllocatableUpdatePeriodSeconds", 33),
    ]),
    ("CSIPersistentVolumeSource", &[("nodeExpandSecretRef", 25)]),
    ("CertificateSigningRequestSpec", &[("signerName", 18), ("expirationSeconds", 22)]),
    ("ConfigMap", &[("immutable", 18)]),
    ("Container", &[("startupProbe", 16), ("resizePolicy", 27), ("restartPolicy", 28), ("restartPolicyRules", 34)]),
    ("CronJobSpec", &[("timeZone", 24)]),
    ("CustomResourceDefinitionVersion", &[("deprecated", 19), ("deprecationWarning", 19), ("selectableFields", 30)]),
    ("Endpoint", &[("hints", 21)]),
    ("EndpointConditions", &[("serving", 20), ("terminating", 20)]),
    ("EndpointHints", &[("forNodes", 33)]),
    ("EndpointPort", &[("appProtocol", 17)]),
    ("EnvVarSource", &[("fileKeyRef", 34)]),
    ("HPAScalingRules", &[("tolerance", 33)]),
    ("HorizontalPodAutoscalerSpec", &[("behavior", 18)]),
    ("IngressClassParametersReference", &[("namespace", 21), ("scope", 21)]),
    ("IngressSpec", &[("ingressClassName", 18)]),
    ("JSONSchemaProps", &[
        ("x-kubernetes-list-map-keys", 16), ("x-kubernetes-list-type", 16), ("x-kubernetes-map-type", 17),
        ("x-kubernetes-validations", 23),
    ]),
    ("JobSpec", &[
        ("completionMode", 21), ("suspend", 21), ("podFailurePolicy", 25), ("backoffLimitPerIndex", 28),
        ("maxFailedIndexes", 28), ("podReplacementPolicy", 28), ("managedBy", 30), ("successPolicy", 30),
    ]),
    ("LeaseSpec", &[("preferredHolder", 31), ("strategy", 31)]),
    ("Lifecycle", &[("stopSignal", 33)]),
    ("LifecycleHandler", &[("sleep", 29)]),
    ("LimitedPriorityLevelConfiguration", &[("borrowingLimitPercent", 26), ("lendablePercent", 26)]),
    ("MetricSpec", &[("containerResource", 20)]),
    ("MutatingWebhook", &[("matchConditions", 27)]),
    ("NetworkPolicyPort", &[("endPort", 21)]),
    ("PersistentVolumeClaimSpec", &[("dataSourceRef", 22), ("volumeAttributesClassName", 29)]),
    ("PersistentVolumeSpec", &[("volumeAttributesClassName", 29)]),
    ("PodAffinityTerm", &[("namespaceSelector", 21), ("matchLabelKeys", 29), ("mismatchLabelKeys", 29)]),
    ("PodDisruptionBudgetSpec", &[("unhealthyPodEvictionPolicy", 26)]),
    ("PodResourceClaim", &[("resourceClaimName", 31), ("resourceClaimTemplateName", 31)]),
    ("PodSecurityContext", &[
        ("fsGroupChangePolicy", 18), ("seccompProfile", 19), ("appArmorProfile", 30), ("supplementalGroupsPolicy", 31),
        ("seLinuxChangePolicy", 32),
    ]),
    ("PodSpec", &[
        ("ephemeralContainers", 16), ("overhead", 16), ("topologySpreadConstraints", 16), ("setHostnameAsFQDN", 19),
        ("os", 23), ("hostUsers", 25), ("resourceClaims", 26), ("schedulingGates", 26), ("resources", 32),
        ("hostnameOverride", 34),
    ]),
    ("PriorityLevelConfigurationSpec", &[("exempt", 28)]),
    ("Probe", &[("terminationGracePeriodSeconds", 21), ("grpc", 23)]),
    ("ResourceClaim", &[("request", 31)]),
    ("ResourceRequirements", &[("claims", 26)]),
    ("RollingUpdateDaemonSet", &[("maxSurge", 21)]),
    ("RollingUpdateStatefulSetStrategy", &[("maxUnavailable", 24)]),
    ("RuntimeClass", &[("overhead", 16), ("scheduling", 16)]),
    ("Secret", &[("immutable", 18)]),
    ("SecurityContext", &[("seccompProfile", 19), ("appArmorProfile", 30)]),
    ("ServicePort", &[("appProtocol", 18)]),
    ("ServiceSpec", &[
        ("allocateLoadBalancerNodePorts", 20), ("clusterIPs", 20), ("ipFamilies", 20), ("ipFamilyPolicy", 20),
        ("internalTrafficPolicy", 21), ("loadBalancerClass", 21), ("trafficDistribution", 30),
    ]),
    ("StatefulSetSpec", &[("minReadySeconds", 22), ("persistentVolumeClaimRetentionPolicy", 23), ("ordinals", 26)]),
    ("TopologySpreadConstraint", &[
        ("minDomains", 24), ("matchLabelKeys", 25), ("nodeAffinityPolicy", 25), ("nodeTaintsPolicy", 25),
    ]),
    ("TypedObjectReference", &[("namespace", 26)]),
    ("ValidatingWebhook", &[("matchConditions", 27)]),
    ("ValidationRule", &[("messageExpression", 27), ("fieldPath", 28), ("reason", 28), ("optionalOldSelf", 29)]),
    ("Volume", &[("ephemeral", 19), ("image", 31)]),
    ("VolumeMount", &[("recursiveReadOnly", 30)]),
    ("VolumeProjection", &[("clusterTrustBundle", 29), ("podCertificate", 34)]),
    ("WindowsSecurityContextOptions", &[("runAsUserName", 16), ("hostProcess", 22)]),
];

/// The newest minor release in the table. A server of that release lacks none of its fields.
pub(super) const NEWEST: u64 = 34;

pub(super) fn is_retired(record: &str, field: &str) -> bool {
    RETIRED.contains(&(record, field))
}

/// The minor release that brought a field, if that was after 1.15.
pub(super) fn added_in(record: &str, field: &str) -> Option<u64> {
    let (_, fields) = ADDED.iter().find(|(name, _)| *name == record)?;
    fields.iter().find(|(name, _)| *name == field).map(|(_, minor)| *minor)
}
