//! `skillc approve`. Where a gate is configured, it acts on the gate's waiting messages too.

use skillguard_compiler::report::printable;
use skillguard_format::spelling::duration;
use skillguard_gate::Remote;
use skillguard_hosts::now;
use skillguard_hosts::operator::Home;
use skillguard_hosts::operator::store::Approval;

use crate::terminal::{CommandResult, Status, Terminal};

fn show(id: &str, summary: &str, terminal: &mut Terminal) {
    for line in summary.lines() {
        terminal.line(printable(&format!("{id}  {line}")));
    }
}

/// Shows what waits for an answer.
pub fn list(home: &Home, terminal: &mut Terminal) -> CommandResult {
    let config = home.config()?;
    let mut waiting = Vec::new();
    for approval in home.store()?.approvals(now())? {
        if !approval.is_approved {
            waiting.push((approval.id, approval.summary));
        }
    }
    if let Some(gate) = Remote::connect(home, &config)? {
        waiting.extend(gate.waiting()?);
    }
    if waiting.is_empty() {
        terminal.tell("nothing is waiting");
    }
    for (id, summary) in waiting {
        show(&id, &summary, terminal);
    }
    Ok(Status::Fine)
}

/// Says yes or no to what waits under `id`. A no also takes back a yes that has not been used. A yes
/// that `lasts` some seconds is not used up in that time.
pub fn answer(
    home: &Home,
    id: &str,
    is_yes: bool,
    lasts: Option<f64>,
    terminal: &mut Terminal,
) -> CommandResult {
    let config = home.config()?;
    let store = home.store()?;
    let not_waiting = || {
        format!(
            "nothing waits under `{id}`; it may have expired, and `skillc approve` lists what does"
        )
    };
    if is_yes {
        store.reopen_question(id, now())?;
    }
    let is_repeat = |approval: &Approval| approval.is_approved && is_yes && lasts.is_none();
    let mut approvals = store.approvals(now())?.into_iter();
    let local = approvals.find(|approval| approval.id == id && !is_repeat(approval));
    let Some(approval) = local else {
        let gate = Remote::connect(home, &config)?.ok_or_else(not_waiting)?;
        let reply = gate.answer(id, is_yes, lasts)?.ok_or_else(not_waiting)?;
        terminal.line(printable(&reply.to_string()));
        return Ok(Status::fine_if(!is_yes || reply["verdict"] == "allow"));
    };
    show(id, &approval.summary, terminal);
    if let Some(seconds) = lasts
        && store.approve_until(id, now(), now() + seconds)?
    {
        let time = duration(seconds);
        terminal.tell(&format!(
            "approved: the same call needs no new yes for {time}"
        ));
    } else if is_yes && store.approve(id, now())? {
        terminal.tell("approved: the same call may now be made once");
    } else if !is_yes && store.forget_approval(id)? {
        terminal.tell("refused");
    } else {
        return Err(not_waiting());
    }
    Ok(Status::Fine)
}
