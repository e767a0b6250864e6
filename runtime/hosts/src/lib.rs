//! The hosts that enforce a compiled policy. Each attests the sender, reads state, decides, commits
//! memory and logs, and whatever goes wrong on the way is a denial with a reason.
//!
//! This crate serves the `skillc` binary, and is not a stable interface.

pub mod files;
pub mod holes;
pub mod hook;
pub mod install;
pub mod local;
pub mod mcp;
pub mod operator;
pub mod process;
pub mod state;

/// Epoch seconds, to the millisecond.
pub fn now() -> f64 {
    let since = std::time::SystemTime::now().duration_since(std::time::UNIX_EPOCH);
    since.map_or(0.0, |since| since.as_millis() as f64 / 1000.0)
}

/// How long a call waits for a yes, and reserves its share of each hard limit.
const APPROVAL_SECONDS: f64 = 600.0;

/// The reason for a denial after a panic.
pub const BUG: &str = "it failed inside, which is a bug";

/// A panic becomes an error, which denies.
fn without_panic<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    let done = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    done.unwrap_or_else(|_| Err(BUG.to_owned()))
}

/// Twelve hexadecimal digits that cannot be guessed.
pub fn random_id() -> Result<String, String> {
    let bits =
        getrandom::u64().map_err(|error| format!("the system gives no random numbers: {error}"))?;
    Ok(format!("{:012x}", bits >> 16))
}

pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    use sha2::Digest;
    format!("{:x}", sha2::Sha256::digest(bytes))
}
