use deployer::compat::fit;
use deployer::problem::Class;

use super::{offline, yaml};

/// The server's version, the field that is blamed, words of the reason, and the object.
const REFUSALS: &str = "
- ['1.25', apiVersion, no successor, {apiVersion: policy/v1beta1, kind: PodSecurityPolicy}]
- ['1.34', apiVersion, no successor, {apiVersion: extensions/v1beta1, kind: PodSecurityPolicy}]
- ['1.15', apiVersion, needs Kubernetes 1.18, {apiVersion: networking.k8s.io/v1, kind: IngressClass}]
- ['1.34', apiVersion, no Deployment in `apps/v2`, {apiVersion: apps/v2, kind: Deployment}]
- ['1.34', apiVersion, no Deployment in `v1`, {apiVersion: v1, kind: Deployment}]
- ['1.15', spec.timeZone, needs Kubernetes 1.24, {apiVersion: batch/v1, kind: CronJob, spec: {timeZone: UTC}}]
- - '1.15'
  - spec.rules[0].http.paths[0].pathType
  - a path has no type
  - {apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {rules: [{http: {paths: [{path: /a, pathType: Exact}]}}]}}
- - '1.15'
  - spec.defaultBackend.resource
  - only be a Service
  - {apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {defaultBackend: {resource: {kind: Bucket, name: a}}}}
- - '1.15'
  - spec.behavior
  - needs Kubernetes 1.18
  - {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, spec: {behavior: {scaleUp: {selectPolicy: Min}}}}
- - '1.15'
  - spec.unhealthyPodEvictionPolicy
  - needs Kubernetes 1.26
  - {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {unhealthyPodEvictionPolicy: AlwaysAllow}}
- - '1.34'
  - webhooks[0].sideEffects
  - no side effects
  - {apiVersion: admissionregistration.k8s.io/v1beta1, kind: MutatingWebhookConfiguration, webhooks: [{sideEffects: Some}]}
- - '1.15'
  - webhooks[0].admissionReviewVersions
  - v1beta1 requests
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingWebhookConfiguration
    webhooks: [{admissionReviewVersions: [v1]}]
- - '1.15'
  - spec.versions[0].schema
  - '`size` its default'
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    spec: {versions: [{schema: {openAPIV3Schema: {properties: {size: {default: 1}}}}}]}
- ['1.34', spec.signerName, name its signer, {apiVersion: certificates.k8s.io/v1beta1, kind: CertificateSigningRequest}]
- - '1.34'
  - endpoints[0].topology
  - only a node and a zone
  - {apiVersion: discovery.k8s.io/v1beta1, kind: EndpointSlice, endpoints: [{topology: {rack: one}}]}
- - '1.25'
  - spec.limited.nominalConcurrencyShares
  - zero shares
  - apiVersion: flowcontrol.apiserver.k8s.io/v1
    kind: PriorityLevelConfiguration
    spec: {limited: {nominalConcurrencyShares: 0}}
";

#[test]
fn what_cannot_keep_its_meaning_is_refused_with_the_reason_and_left_as_it_was() {
    let cases: Vec<(String, String, String, serde_json::Value)> = serde_json::from_value(yaml(REFUSALS)).unwrap();
    for (version, field, reason, written) in cases {
        let mut object = written.clone();
        let problem = fit(&mut object, &offline(&version)).expect_err(&written.to_string());
        assert_eq!((problem.class, problem.field.as_ref()), (Class::Incompatible, Some(&field)));
        assert!(problem.message.contains(&reason) && problem.fix.is_some(), "{problem:?}");
        assert_eq!(object, written);
    }
}

#[test]
fn a_version_that_does_not_answer_is_not_taken_for_an_absent_one() {
    let mut served = offline("1.21");
    served.resources.retain(|resource| resource.api_version() != "batch/v1");
    served.unavailable.insert("batch/v1".into(), "it timed out".into());
    let problem = fit(&mut yaml("{apiVersion: batch/v1, kind: CronJob}"), &served).unwrap_err();
    assert_eq!(problem.class, Class::Unavailable);
    assert_eq!(fit(&mut yaml("{apiVersion: batch/v1beta1, kind: CronJob}"), &served), Ok(None));
}
