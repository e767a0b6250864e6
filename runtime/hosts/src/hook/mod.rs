//! `skillc hook`: judges a coding agent's tool call before it runs.

pub(crate) mod examine;
pub(crate) mod protect;
mod reply;
mod scope;

use std::path::Path;

use skillguard_format::Verdict;
use skillguard_judge::HostFacts;
use skillguard_observe::ToolCall;

use self::examine::{Examination, ObservedCall, examine};
pub use self::examine::{attempts_beside_action, guarded_inline_commands};
pub use self::reply::{Caller, Reply};
use crate::agents::{AgentCall, Event, Message};
use crate::local::{Asking, Attempt, LocalDecision, LocalHost, Occasion, WATCHED_NOTE};
use crate::operator::journal::Noted;
use crate::operator::{Home, Skill};
use crate::{install, random_id, without_panic};

/// How much of an agent's message is read.
pub const MAX_INPUT_BYTES: u64 = 64 << 20;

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
    observed: &ObservedCall<'_>,
    asking: Asking<'_>,
) -> Result<Handling<'s>, String> {
    let call = observed.call;
    let (attempts, saved) = match examine(local.home, local.config, skills, observed)? {
        Examination::Refused(why) => return Ok(Handling::Refused(why)),
        Examination::Attempts { attempts, saved } => (attempts, saved),
    };
    // A call that is refused now may run after an approval, so its files are noted whatever becomes of it.
    if !saved.is_empty() && asking != Asking::Nobody {
        local.home.add_downloads(call.session_id(), &saved)?;
    }
    if attempts.is_empty() {
        return Ok(Handling::Passed);
    }
    let occasion = Occasion {
        text: &call.text(),
        facts: HostFacts {
            session: call.session_id(),
            project: observed.project.as_deref(),
        },
        asking,
    };
    let decision = local.decide(&attempts, &occasion)?;
    Ok(Handling::Decided(attempts, decision))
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
        session_folders: vec![cwd.to_owned()],
        cwd: Some(cwd.to_owned()),
        ..AgentCall::default()
    };
    handle(local, skills, &ObservedCall::new(&call)?, Asking::Nobody)
}

/// From what the agent wrote, to what it should read.
pub fn answer(home: &Home, caller: Caller, input: &str) -> Result<Reply, String> {
    without_panic(|| answer_message(home, caller, input)).or_else(|why| {
        // With nothing to enforce, a failure is no reason to block.
        let only_watches = home.config().is_ok_and(|config| config.only_watches());
        only_watches.then(Reply::default).ok_or(why)
    })
}

fn answer_message(home: &Home, caller: Caller, input: &str) -> Result<Reply, String> {
    let message = Message::parse(caller.agent, input)?;
    let is_from_guest = message.is_from_guest;
    let caller = Caller {
        agent: message.agent,
        blocks_by_status: caller.blocks_by_status || is_from_guest,
    };
    let event = message.event()?;
    let config = home.config()?;
    let local = LocalHost {
        home,
        config: &config,
        name: caller.agent.name(),
    };
    match event {
        // The guest's own hook judges the call, and would find it counted already.
        Event::Before { call, .. }
            if is_from_guest
                && install::runs_own_hook(home, caller.agent, &call.session_folders) => {}
        Event::Before {
            call,
            ticket,
            is_probe,
            can_ask,
        } => {
            let asking = if is_probe {
                Asking::Nobody
            } else if can_ask {
                Asking::ByTicket(&ticket)
            } else {
                Asking::ById
            };
            if !is_probe {
                install::note_call(home, caller.agent);
            }
            return answer_call(&local, caller, &call, &ticket, asking);
        }
        Event::Ran {
            ticket,
            has_completed,
        } => {
            local.charge_ticket(&ticket)?;
            local.report_ticket(&ticket, has_completed)?;
        }
        Event::Declined { ticket } => local.cancel_ticket(&ticket)?,
    }
    Ok(Reply::default())
}

fn answer_call(
    local: &LocalHost<'_>,
    caller: Caller,
    call: &AgentCall,
    ticket: &str,
    asking: Asking<'_>,
) -> Result<Reply, String> {
    let LocalHost { home, config, .. } = local;
    if config.skills.is_empty() && !install::registered_files(home).is_empty() {
        return Err(format!(
            "`{}` has lost its `[skills]`; the operator must run `skillc enable` again",
            home.config_path().display()
        ));
    }
    // A probe comes from the operator's terminal, and has none of the agent's variables.
    if call.tool.command.is_some() && config.sandboxes(caller.agent) && asking != Asking::Nobody {
        install::shell::check_running_agent(home, caller.agent)?;
    }
    let observed = ObservedCall::new(call)?;
    let skills = observed.concerned_skills(home, config)?;
    let note = |id: &str, is_judged| {
        if asking != Asking::Nobody {
            // A call that is missing from a trace harms nobody, so it goes on.
            home.note(&Noted::new(
                id,
                local.name,
                call,
                observed.project.clone(),
                is_judged,
            ))
            .ok();
        }
    };
    let decision = match handle(local, &skills, &observed, asking)? {
        Handling::Passed => {
            if scope::is_watched(config, call) {
                note(&random_id()?, false);
            }
            return Ok(Reply::default());
        }
        Handling::Refused(mut why) => {
            // A probe has to be blocked, to show that the hook runs.
            let is_watched = config.only_watches() && asking != Asking::Nobody;
            if is_watched {
                why += &format!(" ({WATCHED_NOTE})");
            }
            if asking != Asking::Nobody {
                let text = call.tool.command.as_deref().unwrap_or(&call.tool.name);
                note(&local.log_refusal(text, &why)?, true);
            }
            if is_watched {
                return Ok(Reply::default());
            }
            let reason =
                format!("Skillguard: {why}. Only the operator may do that, outside the agent.");
            return Ok(caller.denial(&reason));
        }
        Handling::Decided(_, decision) => decision,
    };
    note(&decision.id, true);
    if let Some(awaited) = &decision.awaited {
        local.expect_report(ticket, awaited)?;
    }
    if decision.verdict == Verdict::Allow {
        return Ok(Reply::default());
    }
    let reason = format!("Skillguard: {}", decision.summary);
    if decision.verdict == Verdict::Confirm
        && matches!(asking, Asking::ByTicket(_))
        && let Some(question) = caller.question(&reason)
    {
        return Ok(question);
    }
    Ok(caller.denial(&format!("{reason}\n{}", decision.advice())))
}
