//! `skillc lease` and `skillc approve`. Where a gate is configured, they act on it too.

use skillguard_compiler::closest;
use skillguard_compiler::report::printable;
use skillguard_format::spelling::{duration, quoted};
use skillguard_gate::Remote;
use skillguard_hosts::now;
use skillguard_hosts::operator::Home;
use skillguard_judge::Lease;

use super::arguments;
use crate::terminal::{Status, Terminal, count};

pub fn lease(
    home: &Home,
    command: arguments::Lease,
    terminal: &mut Terminal,
) -> Result<Status, String> {
    drop(home.prepare()?);
    let (config, store) = (home.config()?, home.store()?);
    let remote = || Remote::connect(home, &config);
    match command {
        arguments::Lease::Grant {
            actions,
            seconds,
            to,
        } => {
            let skills = home.skills(&config)?;
            let known: Vec<_> = skills
                .iter()
                .flat_map(|skill| &skill.policy.actions)
                .map(|action| action.name.as_str())
                .collect();
            for action in actions
                .iter()
                .filter(|action| !known.contains(&action.as_str()))
            {
                let hint = closest(action, &known).map_or(String::new(), |name| {
                    format!("; did you mean {}?", quoted(name))
                });
                terminal.tell(&format!(
                    "warning: no enabled skill has the action {}{hint}",
                    quoted(action)
                ));
            }
            let lease = |action| Lease {
                grantee: to.clone(),
                action,
                issued_at: now(),
                expires_at: now() + seconds,
            };
            let leases: Vec<_> = actions.into_iter().map(lease).collect();
            remote()?.map_or(Ok(()), |gate| gate.grant(&leases))?;
            store.grant(&leases)?;
            terminal.tell(&format!(
                "granted {} to {to}, for {}",
                count(leases.len(), "action"),
                duration(seconds)
            ));
        }
        arguments::Lease::Revoke { actions, from } => {
            let local: Vec<_> = actions
                .iter()
                .map(|action| store.revoke(action, from.as_deref()))
                .collect::<Result<_, String>>()?;
            store.flush()?;
            let gate = remote().map_err(|why| format!("the gate's leases still hold: {why}"))?;
            for (action, local) in actions.iter().zip(local) {
                let revoked = gate
                    .as_ref()
                    .map_or(Ok(0), |gate| gate.revoke(action, from.as_deref()))?
                    .max(local);
                terminal.tell(&format!(
                    "{}: revoked {}",
                    quoted(action),
                    count(revoked, "lease")
                ));
            }
        }
        arguments::Lease::List => {
            let mut leases = store.leases(now())?;
            let at_gate = remote()?.map_or(Ok(Vec::new()), |gate| gate.leases())?;
            leases.retain(|lease| !at_gate.contains(lease));
            (leases.is_empty() && at_gate.is_empty()).then(|| terminal.tell("there are no leases"));
            for Lease {
                grantee,
                action,
                expires_at,
                ..
            } in leases.into_iter().chain(at_gate)
            {
                let left = expires_at - now();
                let left = if left > 120.0 {
                    (left / 60.0).round() * 60.0
                } else {
                    left.round()
                };
                terminal.line(printable(&format!(
                    "{} to {grantee}, for another {}",
                    quoted(&action),
                    duration(left)
                )));
            }
        }
    }
    Ok(Status::Fine)
}

pub fn approve(
    home: &Home,
    id: Option<&str>,
    is_yes: bool,
    terminal: &mut Terminal,
) -> Result<Status, String> {
    let (config, store) = (home.config()?, home.store()?);
    let local = store
        .approvals(now())?
        .into_iter()
        .filter(|approval| !approval.is_approved || !is_yes);
    let mut waiting: Vec<_> = local
        .map(|approval| (approval.id, approval.summary))
        .collect();
    let mut show = |(id, summary): &(String, String)| {
        summary
            .lines()
            .for_each(|line| terminal.line(printable(&format!("{id}  {line}"))))
    };
    let Some(id) = id else {
        waiting
            .extend(Remote::connect(home, &config)?.map_or(Ok(Vec::new()), |gate| gate.waiting())?);
        waiting.iter().for_each(&mut show);
        waiting
            .is_empty()
            .then(|| terminal.tell("nothing is waiting"));
        return Ok(Status::Fine);
    };
    let unknown = || {
        format!(
            "nothing waits under `{id}`; it may have expired, and `skillc approve` lists what does"
        )
    };
    if let Some(found) = waiting.iter().find(|(own, _)| own == id) {
        show(found);
        (if is_yes {
            store.approve(id, now())?
        } else {
            store.forget_approval(id)?
        })
        .then_some(())
        .ok_or_else(unknown)?;
        terminal.tell(if is_yes {
            "approved: the same call may now be made once"
        } else {
            "refused"
        });
        return Ok(Status::Fine);
    }
    let answer = Remote::connect(home, &config)?
        .ok_or_else(unknown)?
        .answer(id, is_yes)?
        .ok_or_else(unknown)?;
    terminal.line(printable(&answer.to_string()));
    Ok(Status::fine_if(!is_yes || answer["verdict"] == "allow"))
}
