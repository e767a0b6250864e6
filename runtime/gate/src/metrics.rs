//! The gate's metrics, served in Prometheus's text format.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use skillguard_format::Verdict;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::locked;

/// The upper bounds of the histogram of request times, in seconds. A last bucket takes all.
const BOUNDS: [f64; 8] = [0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.025, 0.1, 1.0];
const VERDICTS: [Verdict; 4] = [
    Verdict::Allow,
    Verdict::Confirm,
    Verdict::Replan,
    Verdict::Deny,
];
const MAX_REQUEST_BYTES: usize = 16 << 10;
const SCRAPE_TIMEOUT: Duration = Duration::from_secs(5);
const PAUSE_AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(100);

/// What the gate counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Counter {
    Decisions(Verdict),
    /// Messages that used up their deliveries with no acknowledgement.
    ExhaustedDeliveries,
    SourceFailures,
}

#[derive(Default)]
pub(crate) struct Metrics(Mutex<Counts>);

#[derive(Default)]
struct Counts {
    counters: BTreeMap<Counter, u64>,
    /// For each of the `BOUNDS`, how many requests took at most that long.
    requests_within: [u64; BOUNDS.len()],
    requests: u64,
    request_seconds: f64,
}

impl Metrics {
    pub fn count(&self, counter: Counter) {
        *locked(&self.0).counters.entry(counter).or_default() += 1;
    }

    pub fn time_request(&self, took: Duration) {
        let seconds = took.as_secs_f64();
        let mut counts = locked(&self.0);
        counts.requests += 1;
        counts.request_seconds += seconds;
        for (requests, bound) in counts.requests_within.iter_mut().zip(BOUNDS) {
            if seconds <= bound {
                *requests += 1;
            }
        }
    }

    fn text(&self) -> String {
        let counts = locked(&self.0);
        let value_of = |counter| counts.counters.get(&counter).copied().unwrap_or(0);

        let name = "skillguard_decisions_total";
        let mut text = format!("# TYPE {name} counter\n");
        for verdict in VERDICTS {
            let value = value_of(Counter::Decisions(verdict));
            text += &format!("{name}{{verdict=\"{}\"}} {value}\n", verdict.name());
        }

        for (name, counter) in [
            (
                "skillguard_exhausted_deliveries_total",
                Counter::ExhaustedDeliveries,
            ),
            ("skillguard_source_failures_total", Counter::SourceFailures),
        ] {
            text += &format!("# TYPE {name} counter\n{name} {}\n", value_of(counter));
        }

        let name = "skillguard_request_seconds";
        text += &format!("# TYPE {name} histogram\n");
        for (bound, requests) in BOUNDS.iter().zip(counts.requests_within) {
            text += &format!("{name}_bucket{{le=\"{bound}\"}} {requests}\n");
        }
        text += &format!("{name}_bucket{{le=\"+Inf\"}} {}\n", counts.requests);
        text += &format!("{name}_sum {}\n", counts.request_seconds);
        text += &format!("{name}_count {}\n", counts.requests);
        text
    }
}

/// Starts to serve the metrics under every path, and returns the address that it listens on.
pub(crate) async fn serve(address: &str, metrics: Arc<Metrics>) -> Result<String, String> {
    let failed = |error| format!("cannot serve metrics on {address}: {error}");
    let listener = TcpListener::bind(address).await.map_err(failed)?;
    let bound = listener.local_addr().map_err(failed)?;
    tokio::spawn(async move {
        loop {
            let Ok((socket, _)) = listener.accept().await else {
                tokio::time::sleep(PAUSE_AFTER_FAILED_ACCEPT).await;
                continue;
            };
            tokio::spawn(tokio::time::timeout(
                SCRAPE_TIMEOUT,
                answer(socket, metrics.text()),
            ));
        }
    });
    Ok(bound.to_string())
}

/// Reads the head of an HTTP request, whatever it asks for, and answers with `body`.
async fn answer(mut socket: TcpStream, body: String) -> std::io::Result<()> {
    let mut request = Vec::new();
    while request.len() < MAX_REQUEST_BYTES && !request.ends_with(b"\r\n\r\n") {
        if socket.read_buf(&mut request).await? == 0 {
            break;
        }
    }
    let response = format!(
        "HTTP/1.1 200 OK\r\n\
         Content-Type: text/plain; version=0.0.4\r\n\
         Connection: close\r\n\
         Content-Length: {}\r\n\r\n{body}",
        body.len()
    );
    socket.write_all(response.as_bytes()).await
}
