//! Starts a gate, hands it each message, and stops it.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, RwLock};
use std::time::{Duration, Instant};

use async_nats::{Message, Subscriber};
use futures_util::stream::{FuturesUnordered, SelectAll};
use futures_util::{FutureExt, StreamExt};
use serde_json::{Value, json};
use skillguard_hosts::BUG;
use skillguard_hosts::operator::Home;
use skillguard_hosts::operator::config::GateSettings;

use crate::broker::Broker;
use crate::envelope::Envelope;
use crate::log::{self, Level, log};
use crate::metrics::{self, Counter};
use crate::policies::Policies;
use crate::response::Response;
use crate::{Gate, connection, names, runtime, streams};

const MAX_IN_FLIGHT: usize = 1024;
/// How long a gate that is stopping has, to finish what it has taken.
const FINISH_WITHIN: Duration = Duration::from_secs(20);
const ELECTIONS_WITHIN: Duration = Duration::from_secs(30);

/// Serves until SIGTERM or an interrupt, and then finishes the requests that it has taken.
pub fn serve(home: &Home) -> Result<(), String> {
    let policies = Policies::load(home, home.config()?, None)?;
    let runtime = runtime()?;
    let served = runtime.block_on(async {
        let stop = stop_signal()?;
        let gate = Arc::new(Gate::connect(home, policies).await?);
        // A task is woken sooner than the future that a runtime blocks on.
        tokio::spawn(gate.run(stop)).await.map_err(|_| BUG)?
    });
    runtime.shutdown_background();
    served
}

#[cfg(unix)]
fn stop_signal() -> Result<impl Future<Output = ()> + use<>, String> {
    use tokio::signal::unix::{SignalKind, signal};

    let listen = |kind| signal(kind).map_err(|error| format!("cannot listen for signals: {error}"));
    let mut terminate = listen(SignalKind::terminate())?;
    let mut interrupt = listen(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> Result<impl Future<Output = ()>, String> {
    Ok(tokio::signal::ctrl_c().map(drop))
}

/// Sets the broker up. A cluster that has just started or lost a server first has to elect its leaders.
async fn set_up_when_ready(
    broker: &Broker,
    settings: &GateSettings,
    recipients: &[String],
) -> Result<(), String> {
    broker.check_version()?;
    let started = Instant::now();
    loop {
        match streams::set_up(broker, settings, recipients).await {
            Err(why) if broker.is_replicated && started.elapsed() < ELECTIONS_WITHIN => {
                log(Level::Warn, "set_up_failed", json!({"reason": why}));
                tokio::time::sleep(Duration::from_millis(500)).await;
            }
            outcome => return outcome,
        }
    }
}

impl Gate {
    async fn connect(home: &Home, policies: Policies) -> Result<Gate, String> {
        let settings = policies.config.gate_settings()?.clone();
        let options = connection::options(&settings, &home.path)?.event_callback(async |event| {
            log(
                Level::Info,
                "connection",
                json!({"state": event.to_string()}),
            );
        });
        let broker = Broker::connect(&settings, options).await?;
        set_up_when_ready(&broker, &settings, &policies.recipient_names()).await?;
        Ok(Gate {
            home: home.clone(),
            settings,
            broker,
            policies: RwLock::new(Arc::new(policies)),
            metrics: Arc::default(),
        })
    }

    async fn run(self: Arc<Self>, stop: impl Future<Output = ()>) -> Result<(), String> {
        let mut messages = self.start().await?;
        let mut in_flight = FuturesUnordered::new();
        let mut stop = std::pin::pin!(stop);
        loop {
            tokio::select! {
                Some(message) = messages.next(), if in_flight.len() < MAX_IN_FLIGHT => {
                    in_flight.push(self.receive(message));
                }
                Some(()) = in_flight.next() => {}
                () = &mut stop => break,
            }
        }
        let finish = async {
            tokio::join!(in_flight.count(), self.receive_the_rest(messages));
            self.broker.client.flush().await.ok();
        };
        let is_clean = tokio::time::timeout(FINISH_WITHIN, finish).await.is_ok();
        log(Level::Info, "stopped", json!({"clean": is_clean}));
        Ok(())
    }

    /// Sets up what a request needs, and returns the messages as they come.
    async fn start(self: &Arc<Self>) -> Result<SelectAll<Subscriber>, String> {
        let metrics_address = match &self.settings.metrics {
            Some(address) => Some(metrics::serve(address, self.metrics.clone()).await?),
            None => None,
        };
        // What a gate left in the broker before a pause must not be taken for the state now.
        self.copy_sources().await;
        tokio::spawn(self.clone().keep_copying_sources());
        tokio::spawn(self.clone().keep_reloading());
        tokio::spawn(self.clone().keep_streams());
        tokio::spawn(log::keep_flushing());

        let client = &self.broker.client;
        let mut messages = SelectAll::new();
        for subject in [&names::request("*"), names::ANSWERS, names::EXHAUSTED] {
            let subscriber = client
                .queue_subscribe(subject.to_owned(), names::QUEUE.to_owned())
                .await
                .map_err(|error| format!("cannot subscribe to `{subject}`: {error}"))?;
            messages.push(subscriber);
        }
        self.broker.round_trip().await?;
        self.warn_of_shared_login();
        let recipients = self.policies().recipient_names();
        log(
            Level::Info,
            "ready",
            json!({"recipients": recipients, "metrics": metrics_address}),
        );
        Ok(messages)
    }

    /// Has the broker send no more, and serves what it had sent already. A step that fails means
    /// that the connection is gone, and then so are those messages.
    async fn receive_the_rest(&self, mut messages: SelectAll<Subscriber>) {
        // `drain` alone drops what is still on its way. The server takes a count of over nine
        // digits to mean "now", while the client goes on listening.
        for subscriber in messages.iter_mut() {
            subscriber.unsubscribe_after(u64::MAX).await.ok();
        }
        self.broker.round_trip().await.ok();
        for subscriber in messages.iter_mut() {
            subscriber.drain().await.ok();
        }
        messages
            .for_each_concurrent(MAX_IN_FLIGHT, |message| self.receive(message))
            .await;
    }

    /// Serves one message. A panic becomes a denial, and the other requests go on.
    async fn receive(&self, message: Message) {
        let routed = AssertUnwindSafe(self.route(&message)).catch_unwind().await;
        if routed.is_err() {
            let envelope = Envelope::unread(names::sender_in(&message.subject).unwrap_or(""));
            let response = Response::denial("policy", BUG);
            self.reply(&message, &envelope, &response).await;
            self.record(&envelope, &response).await;
        }
    }

    async fn route(&self, message: &Message) {
        if let Some(sender) = names::sender_in(&message.subject) {
            self.request(sender, message).await;
        } else if message.subject.as_str() == names::ANSWERS {
            // Boxed, or it would make the future of every request larger.
            Box::pin(self.answer(message)).await;
        } else {
            self.metrics.count(Counter::ExhaustedDeliveries);
            let advisory = serde_json::from_slice::<Value>(&message.payload).ok();
            log(
                Level::Warn,
                "deliveries_exhausted",
                json!({"advisory": advisory}),
            );
        }
    }
}
