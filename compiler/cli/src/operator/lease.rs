//! `skillc lease`. Where a gate is configured, it acts on the gate's leases too.

use skillguard_compiler::report::printable;
use skillguard_format::spelling::{duration, quoted};
use skillguard_gate::Remote;
use skillguard_hosts::now;
use skillguard_hosts::operator::Home;
use skillguard_hosts::operator::config::Config;
use skillguard_hosts::operator::store::Store;
use skillguard_judge::Lease;

use super::no_such_action;
use crate::arguments::operator::LeaseCommand;
use crate::terminal::{CommandResult, Status, Terminal, count};

/// The places that hold leases.
struct Leases<'a> {
    home: &'a Home,
    config: Config,
    store: Store,
}

pub fn run(home: &Home, command: LeaseCommand, terminal: &mut Terminal) -> CommandResult {
    // A lease may be granted before any skill is enabled. The configuration is not changed, so the
    // lock can go.
    drop(home.prepare()?);
    let leases = Leases {
        home,
        config: home.config()?,
        store: home.store()?,
    };
    match command {
        LeaseCommand::Grant {
            actions,
            seconds,
            to,
        } => {
            leases.warn_of_unknown(&actions, terminal)?;
            leases.grant(&actions, &to, seconds, terminal)?;
        }
        LeaseCommand::Revoke { actions, from } => {
            leases.revoke(&actions, from.as_deref(), terminal)?
        }
        LeaseCommand::List => leases.list(terminal)?,
    }
    Ok(Status::Fine)
}

impl Leases<'_> {
    fn gate(&self) -> CommandResult<Option<Remote>> {
        Remote::connect(self.home, &self.config)
    }

    fn warn_of_unknown(&self, actions: &[String], terminal: &mut Terminal) -> CommandResult<()> {
        let skills = self.home.skills(&self.config)?;
        let known = skills.iter().flat_map(|skill| &skill.policy.actions);
        let known: Vec<_> = known.map(|action| action.name.as_str()).collect();
        for action in actions {
            if !known.contains(&action.as_str()) {
                terminal.tell(&format!("warning: {}", no_such_action(action, &known)));
            }
        }
        Ok(())
    }

    fn grant(
        &self,
        actions: &[String],
        grantee: &str,
        seconds: f64,
        terminal: &mut Terminal,
    ) -> CommandResult<()> {
        let issued_at = now();
        let lease_for = |action: &String| Lease {
            grantee: grantee.to_owned(),
            action: action.clone(),
            issued_at,
            expires_at: issued_at + seconds,
        };
        let leases: Vec<_> = actions.iter().map(lease_for).collect();
        if let Some(gate) = self.gate()? {
            gate.grant(&leases)?;
        }
        self.store.grant(&leases)?;
        let actions = count(leases.len(), "action");
        terminal.tell(&format!(
            "granted {actions} to {grantee}, for {}",
            duration(seconds)
        ));
        Ok(())
    }

    fn revoke(
        &self,
        actions: &[String],
        grantee: Option<&str>,
        terminal: &mut Terminal,
    ) -> CommandResult<()> {
        // The local leases go first, so that they go even if the gate cannot be reached.
        let mut revoked_locally = Vec::new();
        for action in actions {
            revoked_locally.push(self.store.revoke(action, grantee)?);
        }
        self.store.flush()?;
        let gate = self
            .gate()
            .map_err(|why| format!("the gate's leases still hold: {why}"))?;
        for (action, mut revoked) in actions.iter().zip(revoked_locally) {
            if let Some(gate) = &gate {
                revoked = revoked.max(gate.revoke(action, grantee)?);
            }
            terminal.tell(&format!(
                "{}: revoked {}",
                quoted(action),
                count(revoked, "lease")
            ));
        }
        Ok(())
    }

    fn list(&self, terminal: &mut Terminal) -> CommandResult<()> {
        let mut leases = self.store.leases(now())?;
        if let Some(gate) = self.gate()? {
            let at_gate = gate.leases()?;
            leases.retain(|lease| !at_gate.contains(lease));
            leases.extend(at_gate);
        }
        if leases.is_empty() {
            terminal.tell("there are no leases");
        }
        for lease in leases {
            let action = quoted(&lease.action);
            let left = duration(rounded(lease.expires_at - now()));
            terminal.line(printable(&format!(
                "{action} to {}, for another {left}",
                lease.grantee
            )));
        }
        Ok(())
    }
}

/// Whole minutes for over two of them, or else whole seconds.
fn rounded(seconds: f64) -> f64 {
    if seconds > 120.0 {
        (seconds / 60.0).round() * 60.0
    } else {
        seconds.round()
    }
}
