//! What the hook prints and how it exits, also when it fails.

use std::io::{self, Write};
use std::time::Duration;

use crate::agents::Agent;
use crate::without_panic;

/// How long the hook may take. Most agents let a call through when their hook times out, and
/// OpenClaw waits least, 15 seconds.
const DEADLINE: Duration = Duration::from_secs(12);
/// The one exit status on which every agent blocks.
const BLOCK: i32 = 2;

/// The agent that runs the hook.
#[derive(Clone, Copy)]
pub struct Caller {
    pub agent: Agent,
    /// A denial also has its reason on standard error, and the exit status 2.
    pub blocks_by_status: bool,
}

/// What the agent gets. The default lets the call go on.
#[derive(Default)]
pub struct Reply {
    /// JSON for standard output, or nothing.
    pub json: String,
    /// The reason for standard error. With one, the exit status is 2.
    pub blocking_reason: Option<String>,
}

impl Reply {
    /// Prints it. Returns whether the exit status must be 2, as it must if the reply is lost.
    pub fn print(&self) -> bool {
        let printed = io::stdout().write_all(self.json.as_bytes());
        let lost = printed
            .err()
            .map(|error| failure_line(&format!("its answer cannot be written: {error}")));
        let Some(reason) = self.blocking_reason.clone().or(lost) else {
            return false;
        };
        // The exit status blocks even if the reason is lost.
        writeln!(io::stderr(), "{reason}").ok();
        true
    }
}

fn failure_line(why: &str) -> String {
    format!("Skillguard blocks this call, because {why}")
}

impl Caller {
    pub(super) fn denial(self, reason: &str) -> Reply {
        Reply {
            json: self.agent.block(reason),
            blocking_reason: self.blocks_by_status.then(|| reason.to_owned()),
        }
    }

    pub(super) fn question(self, reason: &str) -> Option<Reply> {
        Some(Reply {
            json: self.agent.ask(reason)?,
            blocking_reason: None,
        })
    }

    /// The reply of a hook that cannot decide. Some agents show the reason only if it is in JSON too.
    fn failure(self, why: &str) -> Reply {
        let reason = failure_line(why);
        let json = self.blocks_by_status.then(|| self.agent.block(&reason));
        Reply {
            json: json.unwrap_or_default(),
            blocking_reason: Some(reason),
        }
    }

    /// The reply that `work` gives, or one that blocks the call if it fails or panics.
    pub fn fail_closed(self, work: impl FnOnce() -> Result<Reply, String>) -> Reply {
        without_panic(work).unwrap_or_else(|why| self.failure(&why))
    }

    /// Has the process block the call and exit at the deadline, unless it has ended by then.
    pub fn keep_deadline(self) {
        std::thread::spawn(move || {
            std::thread::sleep(DEADLINE);
            self.failure(&format!("it took over {} s to decide", DEADLINE.as_secs()))
                .print();
            std::process::exit(BLOCK);
        });
    }
}
