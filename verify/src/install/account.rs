//! Becoming the deployer's account, so that a deploy in this process has the rights that the Job would have.

use std::time::Duration;

use deployer::cluster::{Cause, Cluster, Failure, Request, account_resource, builtin};
use deployer::object::Fields;
use deployer::problem::Result;
use deployer::rights::RBAC;
use deployer::rights::{Access, Rule};
use deployer::rollout::stored::record::Record;
use serde_json::{Value, json};

use super::names;

/// The least and the most time that a token can be asked for.
const TOKEN_SECONDS: (u64, u64) = (600, 24 * 3600);

/// The authorizer learns of new roles through watches, which lag by moments.
const RBAC_DELAY: Duration = Duration::from_secs(10);

/// The cluster as the account sees it, once the bindings among `objects` are in force.
pub async fn assume(cluster: &Cluster, record: &Record, objects: &[Value], lifetime: Duration) -> Result<Cluster> {
    let (name, namespace) = (names::deployer_account(record.name()), record.namespace());
    let accounts = account_resource();
    let wanted = json!({"spec": {"expirationSeconds": lifetime.as_secs().clamp(TOKEN_SECONDS.0, TOKEN_SECONDS.1)}});
    let request = Request::post(accounts.at(namespace, &name), &wanted).subresource("token");
    let (token, samples) = futures::join!(cluster.send(&request), samples(cluster, objects));
    let account = match token.and_then(|reply| reply.value()) {
        Ok(answer) => {
            cluster.events().secrets().add(answer.text("/status/token"));
            cluster.with_token(answer.text("/status/token"))
        }
        // An old server issues no tokens, and a user may have only the one right or the other.
        Err(failure) if matches!(failure.cause(), Cause::NotFound | Cause::Denied) => {
            cluster.impersonating(&format!("system:serviceaccount:{namespace}:{name}"))
        }
        Err(failure) => return Err(failure.about(format!("ServiceAccount {namespace}/{name}"))),
    };
    let brief = account.within(RBAC_DELAY);
    let mut answer = Ok(());
    let in_force = brief.poll(async || {
        let reviews = samples.iter().map(|(namespace, access)| {
            brief.may(
                &access.verb,
                (&access.group, &access.resource),
                namespace,
                access.name.as_deref().unwrap_or_default(),
            )
        });
        let allowed = futures::future::try_join_all(reviews).await;
        let all = allowed.as_ref().is_ok_and(|allowed| allowed.iter().all(|allowed| *allowed));
        answer = allowed.map(drop);
        Ok::<_, Failure>(all.then_some(()))
    });
    // If a role never comes into force, preflight says what is missing.
    in_force.await?;
    answer.map_err(|failure| failure.about(format!("ServiceAccount {namespace}/{name}")))?;
    Ok(account)
}

/// For each binding, its namespace and the last thing that its role allows: what an upgrade has most likely added.
async fn samples<'a>(cluster: &Cluster, objects: &'a [Value]) -> Vec<(&'a str, Access)> {
    let cluster_roles = builtin(&format!("{RBAC}/v1"), "ClusterRole", "clusterroles", false);
    let sample = async |binding: &'a Value| {
        let (kind, name) = (binding.text("/roleRef/kind"), binding.text("/roleRef/name"));
        let role = match objects.iter().find(|role| role["kind"] == kind && role.text("/metadata/name") == name) {
            Some(role) => role.clone(),
            None if name == "cluster-admin" => {
                return Some((binding.text("/metadata/namespace"), Access::new("*", "*", "*")));
            }
            None => cluster.get(cluster_roles.at("", name)).await.ok()??,
        };
        let rules = role.list("/rules").iter().filter_map(|rule| serde_json::from_value::<Rule>(rule.clone()).ok());
        let access = rules
            .flat_map(|rule| rule.accesses())
            .rfind(|access| access.url.is_none() && !access.resource.contains('/'));
        Some((binding.text("/metadata/namespace"), access?))
    };
    let bindings = objects.iter().filter(|object| object.get("roleRef").is_some());
    futures::future::join_all(bindings.map(sample)).await.into_iter().flatten().collect()
}
