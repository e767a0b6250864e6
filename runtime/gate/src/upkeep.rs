//! What a gate does between requests: it takes up new policies, and copies the state into the
//! broker.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use skillguard_hosts::state;
use skillguard_judge::json::to_raw;

use crate::log::{Level, log};
use crate::metrics::Counter;
use crate::policies::Policies;
use crate::{Gate, names, streams};

const RELOAD_EVERY: Duration = Duration::from_millis(500);

/// Runs work that reads files or waits for a program, on a thread where it holds up no request.
pub(crate) async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, String> + Send + 'static,
) -> Result<T, String> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|error| error.to_string())?
}

impl Gate {
    /// Follows the operator's folder. A reload that keeps failing in the same way is logged once.
    pub(crate) async fn keep_reloading(self: Arc<Self>) {
        let mut last_error = None;
        loop {
            tokio::time::sleep(RELOAD_EVERY).await;
            let error = self.reload().await.err();
            if error.is_some() && error != last_error {
                log(Level::Error, "reload_failed", json!({"reason": error}));
            }
            last_error = error;
        }
    }

    /// Takes whatever is pinned: `skillc enable` has proved it no looser, or the operator has
    /// accepted it.
    async fn reload(&self) -> Result<(), String> {
        let home = self.home.clone();
        let old = self.policies();
        let old_versions = old.versions();
        let new = off_thread(move || Policies::load(&home, home.config()?, Some(&old))).await?;
        let versions = new.versions();
        let is_changed = versions != old_versions;
        if is_changed {
            streams::add_inboxes(&self.broker, &new.recipient_names()).await?;
        }
        self.set_policies(new);
        if is_changed {
            log(Level::Info, "reloaded", json!({"policies": versions}));
        }
        Ok(())
    }

    pub(crate) async fn keep_copying_sources(self: Arc<Self>) {
        loop {
            tokio::time::sleep(self.settings.poll()).await;
            self.copy_sources().await;
        }
    }

    /// Copies what the sources say into the broker, for each skill that has some.
    pub(crate) async fn copy_sources(&self) {
        let policies = self.policies();
        for skill in policies.skills() {
            if policies.has_sources(skill)
                && let Err(why) = self.copy_state(policies.clone(), skill).await
            {
                self.metrics.count(Counter::SourceFailures);
                log(
                    Level::Error,
                    "source_failed",
                    json!({"skill": skill, "reason": why}),
                );
            }
        }
    }

    /// A source that fails takes the skill's state away, which denies.
    async fn copy_state(&self, policies: Arc<Policies>, skill: &str) -> Result<(), String> {
        let key = names::state_key(skill);
        let skill = skill.to_owned();
        let folder = self.home.path.clone();
        match off_thread(move || state::read(&policies.config.sources_of(&skill), &folder)).await {
            Ok(state) => {
                self.broker
                    .put(names::STATE, &key, to_raw(&state).to_string())
                    .await
            }
            Err(why) => {
                self.broker.delete(names::STATE, &key).await?;
                Err(why)
            }
        }
    }
}
