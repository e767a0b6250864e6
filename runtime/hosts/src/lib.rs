//! The hosts that enforce a compiled policy on the operator's machine: the hook, `skillc run`, the
//! MCP proxy and server, and the sandbox.
//!
//! This crate does the input and output: it reads the agent's call, the state and the memory, has
//! `skillguard_judge` decide, and stores and logs the result. Whatever goes wrong on the way is a
//! denial with a reason. An error that is a `String` is a sentence for a person, and nothing
//! branches on it.
//!
//! This crate serves the `skillc` binary, and is not a stable interface.

pub mod agents;
pub mod checkouts;
pub mod clock;
pub mod files;
pub mod holes;
pub mod hook;
pub mod install;
mod lenient;
pub mod local;
pub mod mcp;
pub mod operator;
pub mod process;
pub mod replay;
pub mod run;
pub mod sandbox;
pub mod secrets;
mod skill_file;
mod skill_search;
pub mod state;
pub mod system;
pub mod trace;
mod yaml;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{SystemTime, UNIX_EPOCH};

use sha2::{Digest, Sha256};

/// How long a call waits for a yes, and reserves its share of each hard limit.
const APPROVAL_SECONDS: f64 = 600.0;

/// The reason for a denial after a panic.
pub const BUG: &str = "it failed inside, which is a bug";

/// Epoch seconds, to the millisecond.
pub fn now() -> f64 {
    let since = SystemTime::now().duration_since(UNIX_EPOCH);
    since.map_or(0.0, |since| since.as_millis() as f64 / 1000.0)
}

/// Runs `work`, and turns a panic into an error, which denies.
fn without_panic<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(BUG.to_owned()))
}

/// Twelve hexadecimal digits that cannot be guessed.
pub fn random_id() -> Result<String, String> {
    let bits =
        getrandom::u64().map_err(|error| format!("the system gives no random numbers: {error}"))?;
    Ok(format!("{:012x}", bits >> 16))
}

/// SHA-256, in hexadecimal.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(bytes))
}
