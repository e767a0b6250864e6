//! `skillc hook`: judges a coding agent's tool call before it runs.

mod examine;
mod protect;

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use skillguard_format::Verdict;
use skillguard_observe::ToolCall;

use self::examine::{Examination, examine};
use crate::agents::{Agent, AgentCall, Event};
use crate::local::{Asking, Attempt, LocalDecision, LocalHost};
use crate::operator::{Home, Skill};
use crate::{install, without_panic};

/// How long the hook may take. Every agent lets a call through when its hook times out, and
/// OpenClaw waits least, 15 seconds.
const DEADLINE: Duration = Duration::from_secs(12);
/// The one exit status on which every agent blocks.
const BLOCK: i32 = 2;
/// How much of an agent's message is read.
pub const MAX_INPUT_BYTES: u64 = 64 << 20;

fn blocking_line(why: &str) -> String {
    format!("Skillguard blocks this call, because {why}\n")
}

/// Runs `work`. If it fails or panics, gives the line for standard error; the process must then
/// exit with 2.
pub fn fail_closed(work: impl FnOnce() -> Result<(), String>) -> Result<(), String> {
    without_panic(work).map_err(|why| blocking_line(&why))
}

/// Has the process block the call and exit at the deadline, unless it has ended by then.
pub fn keep_deadline() {
    std::thread::spawn(|| {
        std::thread::sleep(DEADLINE);
        let line = blocking_line(&format!("it took over {} s to decide", DEADLINE.as_secs()));
        // The exit status blocks even if the reason is lost.
        std::io::stderr().write_all(line.as_bytes()).ok();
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
    call: &AgentCall,
    asking: Asking<'_>,
) -> Result<Handling<'s>, String> {
    match examine(local.home, local.config, skills, call)? {
        Examination::Refused(why) => Ok(Handling::Refused(why)),
        Examination::Attempts(attempts) if attempts.is_empty() => Ok(Handling::Passed),
        Examination::Attempts(attempts) => {
            let text = call.tool.command.as_deref().unwrap_or(&call.tool.input);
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
    let call = AgentCall {
        tool: ToolCall {
            command: Some(command.to_owned()),
            input: "{}".to_owned(),
            ..ToolCall::default()
        },
        session_cwd: Some(cwd.to_owned()),
        cwd: Some(cwd.to_owned()),
        hides_cwd: false,
    };
    handle(local, skills, &call, Asking::Nobody)
}

/// From what the agent wrote, to what it should read. Nothing is printed for a call that may go on.
pub fn answer(home: &Home, agent: Agent, input: &str) -> Result<String, String> {
    let event = agent.read(input)?;
    let config = home.config()?;
    let local = LocalHost {
        home,
        config: &config,
        name: agent.name(),
    };
    match event {
        Event::Before {
            call,
            ticket,
            is_probe,
        } => {
            let asking = if is_probe {
                Asking::Nobody
            } else if agent.can_ask() {
                Asking::ByTicket(&ticket)
            } else {
                Asking::ById
            };
            return answer_call(&local, agent, &call, asking);
        }
        Event::Ran { ticket } => local.charge_ticket(&ticket)?,
        Event::Declined { ticket } => local.cancel_ticket(&ticket)?,
    }
    Ok(String::new())
}

fn answer_call(
    local: &LocalHost<'_>,
    agent: Agent,
    call: &AgentCall,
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
                let text = call.tool.command.as_deref().unwrap_or(&call.tool.name);
                local.log_refusal(text, &why)?;
            }
            let reason =
                format!("Skillguard: {why}. Only the operator may do that, outside the agent.");
            return Ok(agent.block(&reason));
        }
        Handling::Decided(_, decision) => decision,
    };
    if decision.verdict == Verdict::Allow {
        return Ok(String::new());
    }
    let reason = format!("Skillguard: {}", decision.summary);
    if decision.verdict == Verdict::Confirm
        && let Some(question) = agent.ask(&reason)
    {
        return Ok(question);
    }
    Ok(agent.block(&format!("{reason}\n{}", decision.advice())))
}
