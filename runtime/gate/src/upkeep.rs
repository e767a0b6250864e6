//! What a gate does between requests: it takes up new policies, and sets up what the broker has lost.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use crate::log::{Level, log};
use crate::policies::Policies;
use crate::{Gate, streams};

const RELOAD_EVERY: Duration = Duration::from_millis(500);
const CHECK_STREAMS_EVERY: Duration = Duration::from_secs(1);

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
            streams::add_inboxes(&self.broker, &self.settings, &new.recipient_names()).await?;
        }
        self.set_policies(new);
        if is_changed {
            log(Level::Info, "reloaded", json!({"policies": versions}));
        }
        Ok(())
    }

    /// Sets the broker up again whenever it has lost something, as when it comes back empty.
    pub(crate) async fn keep_streams(self: Arc<Self>) {
        loop {
            tokio::time::sleep(CHECK_STREAMS_EVERY).await;
            let recipients = self.policies().recipient_names();
            // A broker that does not answer is not known to have lost anything.
            let lost = streams::missing(&self.broker, &recipients)
                .await
                .unwrap_or_default();
            if lost.is_empty() {
                continue;
            }
            let note = "what these held is gone; limits start anew if KV_SKILLGUARD is among them";
            log(
                Level::Error,
                "streams_lost",
                json!({"lost": lost, "note": note}),
            );
            match streams::set_up(&self.broker, &self.settings, &recipients).await {
                Ok(()) => log(Level::Info, "streams_set_up", json!({})),
                Err(why) => log(Level::Error, "set_up_failed", json!({"reason": why})),
            }
        }
    }
}
