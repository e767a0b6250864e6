//! A second connection, on which a delivery needs no look at the receipts.
//!
//! The broker refuses an id that it has seen in the last five minutes, but a restart makes it forget those
//! of consumed messages. This connection never reconnects, so all that is sent on it meets one run of the
//! broker. It is used once no delivery from before that run can be repeated.

use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};

use async_nats::Client;
use async_nats::connection::State;
use futures_util::StreamExt;
use serde_json::{Value, json};

use super::broker::{Broker, DUPLICATE_WINDOW};
use super::observe::log;
use super::{Gate, names};

const CHECK_EVERY: Duration = Duration::from_secs(2);
/// The client insists on one try at reconnecting, and nothing can listen on port 0.
const NOWHERE: &str = "127.0.0.1:0";

pub(super) struct Courier {
    pub broker: Broker,
    usable_from: Instant,
}

/// Otherwise another server may hold the inboxes, and could restart unseen.
fn is_on_lone_server(client: &Client) -> bool {
    let server = client.server_info();
    client.connection_state() == State::Connected && server.jetstream && server.cluster.is_none()
}

impl Courier {
    async fn open(gate: &Gate) -> Result<Courier, String> {
        let options = gate.settings.connect_options(&gate.home.path)?;
        let options = options
            .max_reconnects(1)
            .ignore_discovered_servers()
            .ping_interval(CHECK_EVERY);
        let broker = Broker::connect_with(&gate.settings, options).await?;
        broker
            .client
            .set_server_pool(NOWHERE)
            .await
            .map_err(|error| error.to_string())?;
        let mut revivals = broker
            .client
            .subscribe(names::INBOX_CREATED)
            .await
            .map_err(|error| error.to_string())?;
        // The client's own type for this answer leaves out the domain.
        let inbox = broker
            .jetstream
            .request(format!("STREAM.INFO.{}", names::INBOX), &())
            .await;
        let inbox: Value = inbox.map_err(|error| error.to_string())?;
        let (server, host) = (broker.client.server_info(), &inbox["cluster"]["leader"]);
        let holds_the_inbox = inbox["config"].is_object()
            && inbox["domain"] == json!(server.domain)
            && (host.is_null() || *host == server.server_name);
        if !holds_the_inbox || server.server_id != gate.broker.client.server_info().server_id {
            return Err(format!(
                "the server that it reached does not hold {}",
                names::INBOX
            ));
        }
        let wait = if broker.is_empty(names::RECEIPTS).await? {
            Duration::ZERO
        } else {
            DUPLICATE_WINDOW
        };
        // JetStream can restart inside a running server, such as after a full disk.
        let client = broker.client.clone();
        tokio::spawn(async move {
            revivals.next().await;
            _ = client.force_reconnect().await;
        });
        log(
            "info",
            "courier",
            json!({"usable_in_seconds": wait.as_secs()}),
        );
        Ok(Courier {
            broker,
            usable_from: Instant::now() + wait,
        })
    }
}

impl Gate {
    fn connected_courier(&self) -> Option<Arc<Courier>> {
        let courier = self
            .courier
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .clone();
        courier.filter(|courier| courier.broker.client.connection_state() == State::Connected)
    }

    pub(super) fn usable_courier(&self) -> Option<Arc<Courier>> {
        self.connected_courier()
            .filter(|courier| courier.usable_from <= Instant::now())
    }

    /// A failure costs only time: without a courier, each request reads its receipt.
    pub(super) async fn renew_courier(&self) {
        if self.connected_courier().is_none() && is_on_lone_server(&self.broker.client) {
            let opened = Courier::open(self).await;
            let courier = opened
                .inspect_err(|why| log("warn", "courier_failed", json!({"reason": why})))
                .ok();
            *self.courier.write().unwrap_or_else(PoisonError::into_inner) = courier.map(Arc::new);
        }
    }

    pub(super) async fn keep_courier(self: Arc<Self>) {
        loop {
            tokio::time::sleep(CHECK_EVERY).await;
            self.renew_courier().await;
        }
    }
}
