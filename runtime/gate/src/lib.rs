//! `skillc gate`: the guard at the message boundary, on NATS JetStream.

mod approvals;
mod broker;
mod connection;
mod delivery;
mod envelope;
mod facts;
mod flow;
mod memory;
mod names;
mod observe;
mod policies;
mod remote;
mod report;
mod response;
mod server_config;

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, RwLock};
use std::time::Duration;

use async_nats::Message;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use serde_json::json;
use skillguard_hosts::operator::Home;
use skillguard_hosts::operator::config::GateSettings;
use skillguard_hosts::{BUG, state};
use skillguard_judge::json::to_raw;

use crate::broker::Broker;
use crate::envelope::Envelope;
use crate::observe::{Metrics, log};
use crate::policies::Policies;
pub use crate::remote::Remote;
use crate::response::Response;
pub use crate::server_config::server_config;

const MAX_IN_FLIGHT: usize = 1024;
const RELOAD_EVERY: Duration = Duration::from_millis(500);

struct Gate {
    home: Home,
    settings: GateSettings,
    broker: Broker,
    policies: RwLock<Arc<Policies>>,
    metrics: Arc<Metrics>,
}

fn runtime() -> Result<tokio::runtime::Runtime, String> {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| format!("cannot start: {error}"))
}

/// Serves until SIGTERM or an interrupt, and then finishes the requests that it has taken.
pub fn serve(home: &Home) -> Result<(), String> {
    let policies = Policies::load(home, home.config()?, None)?;
    let runtime = runtime()?;
    let served = runtime.block_on(async {
        let (stop, settings) = (stop_signal()?, policies.config.gate_settings()?.clone());
        let broker = Broker::connect(&settings, &home.path, true).await?;
        broker.prepare(&settings).await?;
        let policies = RwLock::new(Arc::new(policies));
        let gate = Arc::new(Gate {
            home: home.clone(),
            settings,
            broker,
            policies,
            metrics: Arc::default(),
        });
        // A task is woken sooner than the future that a runtime blocks on.
        tokio::spawn(gate.run(stop)).await.map_err(|_| BUG)?
    });
    runtime.shutdown_background();
    served
}

#[cfg(unix)]
fn stop_signal() -> Result<impl Future<Output = ()>, String> {
    use tokio::signal::unix::{SignalKind, signal};
    let listen = |kind| signal(kind).map_err(|error| format!("cannot listen for signals: {error}"));
    let (mut terminate, mut interrupt) = (
        listen(SignalKind::terminate())?,
        listen(SignalKind::interrupt())?,
    );
    Ok(async move { tokio::select!(_ = terminate.recv() => {}, _ = interrupt.recv() => {}) })
}

#[cfg(not(unix))]
fn stop_signal() -> Result<impl Future<Output = ()>, String> {
    Ok(async { _ = tokio::signal::ctrl_c().await })
}

impl Gate {
    /// A request keeps the policies that it started with.
    fn policies(&self) -> Arc<Policies> {
        self.policies
            .read()
            .unwrap_or_else(std::sync::PoisonError::into_inner)
            .clone()
    }

    async fn run(self: Arc<Self>, stop: impl Future<Output = ()>) -> Result<(), String> {
        let metrics =
            observe::serve_metrics(self.settings.metrics.as_deref(), self.metrics.clone()).await?;
        self.broker
            .add_inboxes(self.policies().recipients.keys())
            .await?;
        // What a gate left there before a pause must not be taken for the state now.
        self.feed().await;
        tokio::spawn(self.clone().keep_feeding());
        tokio::spawn(self.clone().keep_reloading());
        tokio::spawn(observe::keep_flushing_log());
        let mut subscribers = Vec::new();
        for subject in [&names::request("*"), names::ANSWERS, names::EXHAUSTED] {
            let subscribed = self
                .broker
                .client
                .queue_subscribe(subject.to_owned(), names::QUEUE.to_owned())
                .await;
            subscribers.push(
                subscribed.map_err(|error| format!("cannot subscribe to `{subject}`: {error}"))?,
            );
        }
        self.broker.round_trip().await?;
        log(
            "info",
            "ready",
            json!({"recipients": self.policies().recipients.keys().collect::<Vec<_>>(), "metrics": metrics}),
        );

        let (mut messages, mut tasks, mut stop) = (
            futures_util::stream::select_all(subscribers),
            FuturesUnordered::new(),
            std::pin::pin!(stop),
        );
        loop {
            tokio::select! {
                Some(message) = messages.next(), if tasks.len() < MAX_IN_FLIGHT => tasks.push(self.receive(message)),
                Some(()) = tasks.next() => {}
                () = &mut stop => break,
            }
        }
        let take_the_rest = async {
            // `drain` alone drops what is still on its way. The server takes a count of over nine digits to
            // mean "now", while the client goes on listening.
            for subscriber in messages.iter_mut() {
                _ = subscriber.unsubscribe_after(u64::MAX).await;
            }
            _ = self.broker.round_trip().await;
            for subscriber in messages.iter_mut() {
                _ = subscriber.drain().await;
            }
            messages
                .for_each_concurrent(MAX_IN_FLIGHT, |message| self.receive(message))
                .await;
        };
        let finish = async {
            tokio::join!(tasks.count(), take_the_rest);
            _ = self.broker.client.flush().await;
        };
        let is_clean = tokio::time::timeout(Duration::from_secs(20), finish)
            .await
            .is_ok();
        log("info", "stopped", json!({"clean": is_clean}));
        Ok(())
    }

    /// A panic becomes a denial, and the other requests go on.
    async fn receive(&self, message: Message) {
        if AssertUnwindSafe(self.route(&message))
            .catch_unwind()
            .await
            .is_err()
        {
            let envelope = Envelope::unread(names::sender_in(&message.subject).unwrap_or(""));
            let response = Response::try_again("policy", BUG);
            self.reply(&message, &envelope, &response).await;
            self.record(&envelope, &response).await;
        }
    }

    async fn route(&self, message: &Message) {
        match names::sender_in(&message.subject) {
            Some(sender) => self.request(sender, message).await,
            None if message.subject.as_str() == names::ANSWERS => {
                Box::pin(self.answer(message)).await
            }
            None => {
                self.metrics.count("exhausted");
                log(
                    "warn",
                    "deliveries_exhausted",
                    json!({"advisory": serde_json::from_slice::<serde_json::Value>(&message.payload).ok()}),
                );
            }
        }
    }

    /// `skillc enable` has proved a new policy no looser, or the operator has accepted it.
    async fn keep_reloading(self: Arc<Self>) {
        let mut last_error = None;
        loop {
            tokio::time::sleep(RELOAD_EVERY).await;
            let (home, old) = (self.home.clone(), self.policies());
            let loaded = tokio::task::spawn_blocking(move || {
                Policies::load(&home, home.config()?, Some(&old))
            })
            .await;
            let reloaded = async {
                let new = loaded.map_err(|error| error.to_string())??;
                let is_changed = new.versions() != self.policies().versions();
                if is_changed {
                    self.broker.add_inboxes(new.recipients.keys()).await?;
                }
                let versions = json!({"policies": new.versions()});
                *self
                    .policies
                    .write()
                    .unwrap_or_else(std::sync::PoisonError::into_inner) = Arc::new(new);
                is_changed.then(|| log("info", "reloaded", versions));
                Ok::<(), String>(())
            };
            let error = reloaded.await.err();
            error
                .iter()
                .filter(|_| error != last_error)
                .for_each(|why| log("error", "reload_failed", json!({"reason": why})));
            last_error = error;
        }
    }

    async fn keep_feeding(self: Arc<Self>) {
        loop {
            tokio::time::sleep(self.settings.poll()).await;
            self.feed().await;
        }
    }

    /// Copies what the sources say into the broker. A source that fails takes the state away, which denies.
    async fn feed(&self) {
        let policies = self.policies();
        for skill in policies
            .skills()
            .filter(|skill| policies.has_sources(skill))
        {
            let (all, folder, name) = (policies.clone(), self.home.path.clone(), skill.to_owned());
            let read = tokio::task::spawn_blocking(move || {
                state::read(&all.config.sources_of(&name), &folder)
            });
            let stored = match read.await.unwrap_or_else(|error| Err(error.to_string())) {
                Ok(state) => self
                    .broker
                    .put(
                        names::STATE,
                        &names::state_key(skill),
                        to_raw(&state).to_string(),
                        None,
                    )
                    .await
                    .map(drop),
                Err(why) => self
                    .broker
                    .delete(names::STATE, &names::state_key(skill))
                    .await
                    .and(Err(why)),
            };
            if let Err(why) = stored {
                self.metrics.count("source_failed");
                log(
                    "error",
                    "source_failed",
                    json!({"skill": skill, "reason": why}),
                );
            }
        }
    }
}
