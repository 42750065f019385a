//! The labels and annotations that mean something to the deployer.

/// Names the Application that an object is part of.
pub const NAME_LABEL: &str = "app.kubernetes.io/name";
/// With [`DEPLOYER_COMPONENT`] as its value, marks what exists only to run the deployer.
pub const COMPONENT_LABEL: &str = "app.kubernetes.io/component";
/// See [`COMPONENT_LABEL`].
pub const DEPLOYER_COMPONENT: &str = "deployer.marketplace.cloud.google.com";
/// With the value `test`, marks a tester.
pub const VERIFICATION: &str = "marketplace.cloud.google.com/verification";
/// Names the partner and the product, on the Application.
pub const DEPLOY_INFO: &str = "marketplace.cloud.google.com/deploy-info";
/// With the value `keep`, spares an object from deletion.
pub const RESOURCE_POLICY: &str = "helm.sh/resource-policy";
/// Where `kubectl apply` keeps what it last sent.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The start of each of our own keys.
pub const PREFIX: &str = "deployer.marketplace/";
/// The Application that installed the object, as `namespace/name`.
pub const OWNER: &str = "deployer.marketplace/owner";
/// A digest of the object as last sent.
pub const DIGEST: &str = "deployer.marketplace/digest";
/// The replica count that the template last asked for.
pub const REPLICAS: &str = "deployer.marketplace/replicas";
/// The fields last sent, on an object that server-side apply cannot handle.
pub const FIELDS: &str = "deployer.marketplace/fields";
/// The inventory, on the Application.
pub const INVENTORY: &str = "deployer.marketplace/inventory";
/// The problems of the last run if it failed, on the Application.
pub const FAILURE: &str = "deployer.marketplace/failure";
/// The version of a stored Secret's format.
pub const FORMAT: &str = "deployer.marketplace/format";
