//! Applying a checked plan: `crds/`, the hooks before, the waves, the hooks after.

mod hooks;
mod write;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::Value;

use self::write::Written;
use super::preflight::Verdict;
use super::{Action, Rollout, for_all};
use crate::cluster::{Failure, builtin};
use crate::event::Event;
use crate::health::{self, Health};
use crate::object::Fields;
use crate::plan::hooks::When;
use crate::plan::webhooks::Webhook;
use crate::plan::{Object, Stage, Wave};
use crate::problem::{Class, Problem, Problems, Result};

/// An API server hears of a new webhook through a watch, and nothing tells a client when it has.
const REGISTRATION_DELAY: Duration = Duration::from_millis(200);

/// Objects with their verdicts. Without one, an object is examined when its turn comes.
pub(super) type Work<'a> = Vec<(&'a Object, Option<Verdict>)>;

impl<'a> Rollout<'a> {
    /// Installs all but the testers. It gives the Application, if it wrote that.
    pub(super) async fn apply(&self, verdicts: Vec<(&'a Object, Verdict)>) -> Result<Option<Value>> {
        let (mut crds, mut hooks, mut main) = (Work::new(), Work::new(), Work::new());
        let hooked: BTreeSet<_> =
            verdicts.iter().filter(|(object, _)| object.hook().is_some()).map(|(object, _)| &object.key).collect();
        for (object, verdict) in verdicts {
            match object.stage {
                Stage::Crds => crds.push((object, Some(verdict))),
                Stage::Hook(_) => hooks.push((object, Some(verdict))),
                Stage::Main => main.push((object, Some(verdict).filter(|_| !hooked.contains(&object.key)))),
                Stage::Tester => {}
            }
        }
        self.apply_in_waves(crds).await?;
        self.run_hooks(When::before(self.target.is_upgrade), hooks).await?;
        let application = self.apply_in_waves(main).await?;
        self.run_hooks(When::after(self.target.is_upgrade), Work::new()).await?;
        Ok(application)
    }

    pub(super) async fn apply_in_waves(&self, work: Work<'a>) -> Result<Option<Value>> {
        let mut waves: BTreeMap<Wave, Work> = BTreeMap::new();
        for (object, verdict) in work {
            waves.entry(object.wave).or_default().push((object, verdict));
        }
        let application = RefCell::new(None);
        let mut registered = false;
        while let Some((wave, mut work)) = waves.pop_first() {
            // A binding may have to wait for its role, and must not take the role's place in flight.
            work.sort_by_key(|(object, _)| object.key.kind.ends_with("Binding"));
            if wave == Wave::Custom {
                self.await_webhooks(&work, registered).await?;
            }
            registered |= wave == Wave::Registrations && work.iter().any(|(_, verdict)| writes(verdict));
            let written = for_all(work, async |(object, verdict)| {
                match self.write(object, verdict, wave == Wave::Custom).await? {
                    Written::Blocked => return Ok::<_, Problems>(Some((object, None))),
                    Written::Done { action: Action::Shared | Action::Skipped, .. } => {}
                    Written::Done { action, live } if object.key.is_crd() && action != Action::Unchanged => {
                        self.await_established(object, &live).await?;
                    }
                    Written::Done { live, .. } if object.key.is_application() && !live.is_null() => {
                        application.replace(Some(live));
                    }
                    Written::Done { .. } => {}
                }
                Ok(None)
            });
            let mut problems = Problems::default();
            let blocked: Work = written.await.into_iter().filter_map(|written| problems.keep(written)?).collect();
            problems.or(())?;
            if !blocked.is_empty() {
                waves.entry(Wave::Custom).or_default().extend(blocked);
            }
        }
        Ok(application.into_inner())
    }

    async fn await_established(&self, crd: &Object, written: &Value) -> Result<()> {
        let mut state = health::assess(written);
        let established = self.cluster.poll(async || {
            if state != Health::Ready {
                state = health::assess(&self.cluster.get(crd.place()).await?.unwrap_or_default());
            }
            Ok::<_, Failure>(matches!(state, Health::Ready | Health::Failed(_)).then_some(()))
        });
        established.await.map_err(|failure| crd.blame_all(failure))?;
        let problem = match state {
            Health::Ready => return Ok(()),
            Health::Failed(reason) => Problem::new(Class::Conflict, reason)
                .fix("Another CRD in its group has these names. Remove one of them."),
            _ => Problem::new(Class::Unavailable, "the server did not establish it in time").fix("Run again."),
        };
        Err(crd.blame(problem).into())
    }

    /// Waits until the app's webhooks that must see one of these objects have a pod behind them.
    async fn await_webhooks(&self, work: &Work<'a>, just_registered: bool) -> Result<()> {
        let concerned =
            |webhook: &&Webhook| work.iter().any(|(object, verdict)| writes(verdict) && webhook.intercepts(object));
        let webhooks: Vec<_> = self.plan.webhooks.iter().filter(concerned).collect();
        if webhooks.is_empty() || self.options.no_pods {
            return Ok(());
        }
        if just_registered {
            tokio::time::sleep(REGISTRATION_DELAY).await;
        }
        let services: BTreeSet<_> =
            webhooks.iter().filter(|webhook| webhook.required).filter_map(|webhook| webhook.service.as_ref()).collect();
        let endpoints = builtin("v1", "Endpoints", "endpoints", true);
        for (namespace, name) in services {
            self.cluster
                .events()
                .emit(Event::Waiting, format!("waiting for the webhook behind Service {namespace}/{name}"));
            let answers = self.cluster.poll(async || {
                let found = self.cluster.get(endpoints.at(namespace, name)).await?.unwrap_or_default();
                Ok::<_, Failure>(
                    found.list("/subsets").iter().any(|subset| !subset.list("/addresses").is_empty()).then_some(()),
                )
            });
            // If we may not look, the writes find out by trying.
            if let Ok(None) = answers.await {
                let problem = Problem::new(
                    Class::Unavailable,
                    "no ready pod serves the app's webhook, which its custom resources need",
                );
                let fix = "See why its pods are not ready (`deployer status`), then run again, with a longer --timeout if needed.";
                return Err(problem.object(format!("Service {namespace}/{name}")).fix(fix).into());
            }
        }
        Ok(())
    }
}

fn writes(verdict: &Option<Verdict>) -> bool {
    verdict.as_ref().is_none_or(|verdict| !matches!(verdict.action, Action::Unchanged | Action::Shared))
}
