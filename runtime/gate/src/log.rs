//! The gate's log: JSON Lines on standard error.

use std::io::Write;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use serde::Serialize;
use skillguard_hosts::now;
use skillguard_judge::json::to_raw;

use crate::locked;

const FLUSH_EVERY: Duration = Duration::from_millis(50);
const MAX_UNWRITTEN_BYTES: usize = 32 << 10;

static UNWRITTEN: Mutex<String> = Mutex::new(String::new());

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Level {
    Info,
    Warn,
    Error,
}

#[derive(Serialize)]
struct Line<'a, Details> {
    time: f64,
    level: Level,
    event: &'a str,
    #[serde(flatten)]
    details: Details,
}

fn unwritten() -> MutexGuard<'static, String> {
    locked(&UNWRITTEN)
}

/// Writes a line at once. `details` is an object, whose members join the line's.
pub(crate) fn log(level: Level, event: &str, details: impl Serialize) {
    log_soon(level, event, details);
    flush();
}

/// Leaves a line for the next flush. This is for frequent events: a write for each would hold up
/// requests.
pub(crate) fn log_soon(level: Level, event: &str, details: impl Serialize) {
    let line = to_raw(&Line {
        time: now(),
        level,
        event,
        details,
    });
    let is_full = {
        let mut lines = unwritten();
        lines.push_str(line.get());
        lines.push('\n');
        lines.len() > MAX_UNWRITTEN_BYTES
    };
    if is_full {
        flush();
    }
}

fn flush() {
    let mut lines = unwritten();
    // There is nowhere left to report a failure to.
    std::io::stderr().write_all(lines.as_bytes()).ok();
    lines.clear();
}

pub(crate) async fn keep_flushing() {
    loop {
        tokio::time::sleep(FLUSH_EVERY).await;
        flush();
    }
}
