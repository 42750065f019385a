//! Renders Helm charts as Helm 3.19 does, without Helm.
