//! Logs as JSON Lines on standard error, and metrics in Prometheus's text format.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;
use skillguard_hosts::now;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

const BUCKETS: [f64; 9] = [
    0.00025,
    0.0005,
    0.001,
    0.0025,
    0.005,
    0.025,
    0.1,
    1.0,
    f64::INFINITY,
];
const VERDICTS: [&str; 4] = ["allow", "confirm", "replan", "deny"];

const FLUSH_EVERY: Duration = Duration::from_millis(50);
const MAX_UNWRITTEN_BYTES: usize = 32 << 10;

static UNWRITTEN: Mutex<Vec<u8>> = Mutex::new(Vec::new());

#[derive(Serialize)]
struct Line<'a, Details> {
    time: f64,
    level: &'a str,
    event: &'a str,
    #[serde(flatten)]
    details: Details,
}

pub(crate) fn log(level: &str, event: &str, details: Value) {
    log_soon(level, event, details);
    flush_log();
}

/// For frequent events: a write for each would hold up the next request.
pub(crate) fn log_soon(level: &str, event: &str, details: impl Serialize) {
    let is_full = UNWRITTEN.lock().is_ok_and(|mut lines| {
        _ = serde_json::to_writer(
            &mut *lines,
            &Line {
                time: now(),
                level,
                event,
                details,
            },
        );
        lines.push(b'\n');
        lines.len() > MAX_UNWRITTEN_BYTES
    });
    is_full.then(flush_log);
}

fn flush_log() {
    if let Ok(mut lines) = UNWRITTEN.lock() {
        _ = std::io::stderr().write_all(&lines);
        lines.clear();
    }
}

pub(crate) async fn keep_flushing_log() {
    loop {
        tokio::time::sleep(FLUSH_EVERY).await;
        flush_log();
    }
}

#[derive(Default)]
pub(crate) struct Metrics(Mutex<Counts>);

#[derive(Default)]
struct Counts {
    events: BTreeMap<&'static str, u64>,
    at_most: [u64; BUCKETS.len()],
    seconds: f64,
}

impl Metrics {
    pub fn count(&self, event: &'static str) {
        _ = self
            .0
            .lock()
            .map(|mut counts| *counts.events.entry(event).or_default() += 1);
    }

    pub fn observe(&self, took: Duration) {
        let Ok(mut counts) = self.0.lock() else {
            return;
        };
        counts.seconds += took.as_secs_f64();
        counts
            .at_most
            .iter_mut()
            .zip(BUCKETS)
            .for_each(|(count, bound)| *count += u64::from(took.as_secs_f64() <= bound));
    }

    fn text(&self) -> String {
        let Ok(counts) = self.0.lock() else {
            return String::new();
        };
        let count = |event: &str| counts.events.get(event).copied().unwrap_or(0);
        let mut lines = vec!["# TYPE skillguard_decisions_total counter".to_owned()];
        lines.extend(VERDICTS.map(|verdict| {
            format!(
                "skillguard_decisions_total{{verdict=\"{verdict}\"}} {}",
                count(verdict)
            )
        }));
        for (name, event) in [
            ("exhausted_deliveries", "exhausted"),
            ("source_failures", "source_failed"),
        ] {
            lines.push(format!(
                "# TYPE skillguard_{name}_total counter\nskillguard_{name}_total {}",
                count(event)
            ));
        }
        lines.push("# TYPE skillguard_request_seconds histogram".to_owned());
        for (bound, count) in BUCKETS.iter().zip(counts.at_most) {
            lines.push(format!(
                "skillguard_request_seconds_bucket{{le=\"{}\"}} {count}",
                bound.to_string().replace("inf", "+Inf")
            ));
        }
        let [.., total] = counts.at_most;
        lines.push(format!(
            "skillguard_request_seconds_sum {}\nskillguard_request_seconds_count {total}\n",
            counts.seconds
        ));
        lines.join("\n")
    }
}

/// Returns the address that it listens on. Every path gives the metrics.
pub(crate) async fn serve_metrics(
    address: Option<&str>,
    metrics: Arc<Metrics>,
) -> Result<Option<String>, String> {
    let Some(address) = address else {
        return Ok(None);
    };
    let listener = TcpListener::bind(address)
        .await
        .map_err(|error| format!("cannot serve metrics on {address}: {error}"))?;
    let bound = listener.local_addr().ok().map(|bound| bound.to_string());
    tokio::spawn(async move {
        loop {
            let Ok((mut socket, _)) = listener.accept().await else {
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            let body = metrics.text();
            tokio::spawn(tokio::time::timeout(Duration::from_secs(5), async move {
                let mut request = Vec::new();
                while request.len() < 16_384
                    && !request.ends_with(b"\r\n\r\n")
                    && socket.read_buf(&mut request).await? > 0
                {}
                let head = "HTTP/1.1 200 OK\r\nContent-Type: text/plain; version=0.0.4\r\nConnection: close";
                socket
                    .write_all(
                        format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len())
                            .as_bytes(),
                    )
                    .await
            }));
        }
    });
    Ok(bound)
}
