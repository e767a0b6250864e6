//! `skillc hook`: judges a coding agent's tool call before it runs.

mod examine;
mod protect;
mod protocol;

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use skillguard_format::Verdict;

use self::examine::{Examination, examine};
pub use self::protocol::Host;
use self::protocol::{Event, Reply, ToolCall};
use crate::local::{Asking, Attempt, LocalDecision, LocalHost};
use crate::operator::{Home, Skill};
use crate::{install, without_panic};

/// Every host lets a call through when its hook times out. OpenClaw waits least, 15 seconds.
const DEADLINE: Duration = Duration::from_secs(12);
/// The one status on which every host blocks.
const BLOCK: i32 = 2;
pub const MAX_INPUT_BYTES: u64 = 64 << 20;

/// Gives what `work` prints and the exit status. An error or a panic blocks, with a reason.
pub fn fail_closed(work: impl FnOnce() -> Result<String, String>) -> (String, i32) {
    match without_panic(work) {
        Ok(output) => (output, 0),
        Err(why) => (
            format!("Skillguard blocks this call, because {why}\n"),
            BLOCK,
        ),
    }
}

/// Ends the process with a block, unless it has ended by then.
pub fn keep_deadline() {
    std::thread::spawn(|| {
        std::thread::sleep(DEADLINE);
        _ = writeln!(
            std::io::stderr(),
            "Skillguard blocks this call, because it took over {} s to decide",
            DEADLINE.as_secs()
        );
        std::process::exit(BLOCK);
    });
}

/// What becomes of one tool call.
pub enum Handling<'s> {
    /// No binding concerns it.
    Passed,
    /// It would change what is enforced, for this reason.
    Refused(String),
    /// The policies have decided its attempts.
    Decided(Vec<Attempt<'s>>, LocalDecision),
}

fn handle<'s>(
    local: &LocalHost<'_>,
    skills: &'s [Skill],
    call: &ToolCall,
    asking: Asking<'_>,
) -> Result<Handling<'s>, String> {
    match examine(local.home, local.config, skills, call)? {
        Examination::Refused(why) => Ok(Handling::Refused(why)),
        Examination::Attempts(attempts) if attempts.is_empty() => Ok(Handling::Passed),
        Examination::Attempts(attempts) => {
            let text = call.command.as_deref().unwrap_or(&call.input);
            let decision = local.decide(&attempts, text, asking)?;
            Ok(Handling::Decided(attempts, decision))
        }
    }
}

/// What would become of a command line that is run in `cwd`. This changes nothing.
pub fn try_command<'s>(
    local: &LocalHost<'_>,
    skills: &'s [Skill],
    command: &str,
    cwd: &Path,
) -> Result<Handling<'s>, String> {
    let call = ToolCall {
        command: Some(command.to_owned()),
        session_cwd: Some(cwd.to_owned()),
        cwd: Some(cwd.to_owned()),
        input: "{}".to_owned(),
        ..ToolCall::default()
    };
    handle(local, skills, &call, Asking::Nobody)
}

/// From what the agent wrote, to what it should read. Nothing is printed for a call that may go on.
pub fn answer(home: &Home, host: Host, input: &str) -> Result<String, String> {
    let event = host.read(input)?;
    let config = home.config()?;
    let local = LocalHost {
        home,
        config: &config,
        name: host.name(),
    };
    match event {
        Event::About {
            call,
            ticket,
            is_probe,
        } => {
            let asking = if is_probe {
                Asking::Nobody
            } else if host.can_ask() {
                Asking::ByTicket(&ticket)
            } else {
                Asking::ById
            };
            return answer_call(&local, host, &call, asking);
        }
        Event::Ran { ticket } => local.charge_ticket(&ticket)?,
        Event::Declined { ticket } => local.cancel_ticket(&ticket)?,
    }
    Ok(String::new())
}

fn answer_call(
    local: &LocalHost<'_>,
    host: Host,
    call: &ToolCall,
    asking: Asking<'_>,
) -> Result<String, String> {
    let LocalHost { home, config, .. } = local;
    if config.skills.is_empty() && !install::registered_files(home).is_empty() {
        return Err(format!(
            "`{}` has lost its `[skills]`; the operator must run `skillc enable` again",
            home.config_path().display()
        ));
    }
    let skills = home.skills(config)?;
    let decision = match handle(local, &skills, call, asking)? {
        Handling::Passed => return Ok(String::new()),
        Handling::Refused(why) => {
            if asking != Asking::Nobody {
                local.log_refusal(call.command.as_deref().unwrap_or(&call.name), &why)?;
            }
            let reason =
                format!("Skillguard: {why}. Only the operator may do that, outside the agent.");
            return Ok(host.write(Reply::Block, &reason));
        }
        Handling::Decided(_, decision) => decision,
    };
    let reason = format!("Skillguard: {}", decision.summary);
    Ok(match decision.verdict {
        Verdict::Allow => String::new(),
        Verdict::Confirm if host.can_ask() => host.write(Reply::Ask, &reason),
        Verdict::Confirm | Verdict::Replan | Verdict::Deny => {
            host.write(Reply::Block, &format!("{reason}\n{}", decision.advice()))
        }
    })
}
