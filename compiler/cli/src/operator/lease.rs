//! `skillc lease`. Where a gate is configured, it acts on the gate's leases too.

use std::collections::BTreeMap;

use skillguard_compiler::report::printable;
use skillguard_format::bundle::{Action, Check};
use skillguard_format::condition::{Condition, Term};
use skillguard_format::shape::Shape;
use skillguard_format::spelling::{duration, joined, quoted};
use skillguard_gate::Remote;
use skillguard_hosts::now;
use skillguard_hosts::operator::config::Config;
use skillguard_hosts::operator::store::Store;
use skillguard_hosts::operator::{Home, Skill};
use skillguard_judge::{LOCAL_SENDER, Lease};

use super::no_such_action;
use crate::arguments::operator::{Grant, LeaseCommand};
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
        LeaseCommand::Grant(grant) => leases.grant(&grant, terminal)?,
        LeaseCommand::Revoke { actions, from, .. } => {
            leases.revoke(&actions, from.as_deref(), terminal)?
        }
        LeaseCommand::List => leases.list(terminal)?,
    }
    Ok(Status::Fine)
}

fn actions_of(skills: &[Skill]) -> impl Iterator<Item = (&Skill, &Action)> {
    skills.iter().flat_map(|skill| {
        skill
            .policy
            .actions
            .iter()
            .map(move |action| (skill, action))
    })
}

/// The one action that `ACTION` or `SKILL/ACTION` names, if any does.
fn find_action<'s>(
    skills: &'s [Skill],
    name: &str,
) -> CommandResult<Option<(&'s Skill, &'s Action)>> {
    let qualified = |(skill, action): &(&Skill, &Action)| format!("{}/{}", skill.name, action.name);
    if let Some(found) = actions_of(skills).find(|found| qualified(found) == name) {
        return Ok(Some(found));
    }
    let found: Vec<_> = actions_of(skills)
        .filter(|(_, action)| action.name == name)
        .collect();
    if found.len() > 1 {
        let names = joined(found.iter().map(|found| quoted(&qualified(found))), " or ");
        return Err(format!(
            "several skills have the action {}; write {names}",
            quoted(name)
        ));
    }
    Ok(found.first().copied())
}

/// The arguments of `--where`, if the action has each of them.
fn wanted_arguments(
    grant: &Grant,
    action: Option<&Action>,
) -> CommandResult<BTreeMap<String, String>> {
    let mut wanted = BTreeMap::new();
    for (name, value) in &grant.arguments {
        let name = name.strip_prefix("args.").unwrap_or(name);
        if let Some(action) = action
            && let Some(Shape::Object {
                fields,
                open: false,
            }) = &action.args
            && !fields.iter().any(|field| field.name == name)
        {
            let names = joined(fields.iter().map(|field| format!("`{}`", field.name)), ", ");
            return Err(format!(
                "{} has no argument `{name}`; it has {names}",
                quoted(&action.name)
            ));
        }
        if wanted.insert(name.to_owned(), value.clone()).is_some() {
            return Err(format!(
                "`--where` names `{name}` twice; grant one lease for each value"
            ));
        }
    }
    Ok(wanted)
}

/// For how many seconds after it was issued the action's clauses take a lease, if they limit that.
pub(super) fn honoured_for(action: &Action) -> Option<f64> {
    let windows = action
        .rule
        .clauses
        .iter()
        .filter_map(|clause| match &clause.check {
            Check::Require(Condition::FresherThan {
                term: Term::Path(path),
                seconds,
                ..
            }) if path.0 == ["state", "lease", "issued_at"] => Some(*seconds),
            _ => None,
        });
    windows.min_by(f64::total_cmp)
}

/// The action and the sender, and what narrows the lease.
fn described(lease: &Lease) -> String {
    let mut text = quoted(&lease.action);
    if let Some(skill) = &lease.skill {
        text += &format!(" of {skill}");
    }
    text += &format!(" to {}", lease.grantee);
    for (name, value) in &lease.arguments {
        text += &format!(", where {name}={value}");
    }
    if let Some(uses) = lease.uses {
        text += &format!(", {} left", count(uses as usize, "use"));
    }
    text
}

impl Leases<'_> {
    fn gate(&self) -> CommandResult<Option<Remote>> {
        Remote::connect(self.home, &self.config)
    }

    fn grant(&self, grant: &Grant, terminal: &mut Terminal) -> CommandResult<()> {
        let skills = self.home.skills(&self.config)?;
        let issued_at = now();
        let mut leases = Vec::new();
        for name in &grant.actions {
            let found = find_action(&skills, name)?;
            let action = found.map(|(_, action)| action);
            leases.push(Lease {
                grantee: grant.to.clone(),
                action: action.map_or(name, |action| &action.name).clone(),
                issued_at,
                expires_at: issued_at + grant.seconds,
                skill: found.map(|(skill, _)| skill.name.clone()),
                uses: grant.uses,
                arguments: wanted_arguments(grant, action)?,
            });
            if action.is_none() {
                let known: Vec<_> = actions_of(&skills)
                    .map(|(_, action)| action.name.as_str())
                    .collect();
                terminal.tell(&format!("warning: {}", no_such_action(name, &known)));
            } else if let Some(window) = action
                .and_then(honoured_for)
                .filter(|window| *window < grant.seconds)
            {
                let (name, window) = (quoted(name), duration(window));
                terminal.tell(&format!(
                    "note: the policy takes a lease for {name} only for {window}"
                ));
            }
        }
        self.store_granted(&leases, &skills)?;
        let actions = count(leases.len(), "action");
        let uses = grant
            .uses
            .map(|uses| format!(" and {}", count(uses as usize, "use")));
        terminal.tell(&format!(
            "granted {actions} to {}, for {}{}",
            grant.to,
            duration(grant.seconds),
            uses.unwrap_or_default()
        ));
        Ok(())
    }

    /// Stores the leases here and at the gate. The two count uses apart, so a lease that counts them
    /// goes only to the gate if that guards its skill, and otherwise stays here.
    fn store_granted(&self, leases: &[Lease], skills: &[Skill]) -> CommandResult<()> {
        let Some(gate) = self.gate()? else {
            return self.store.grant(leases);
        };
        let at_gate = &self.config.gate_settings()?.recipients;
        let is_for_gate = |lease: &Lease| {
            let mut meant = skills
                .iter()
                .filter(|skill| lease.skill.as_ref().is_none_or(|own| *own == skill.name));
            lease.grantee != LOCAL_SENDER
                || meant.any(|skill| {
                    skill.enabled.hosts.is_empty()
                        && at_gate.values().any(|name| *name == skill.name)
                })
        };
        let those = |wanted: bool| -> Vec<Lease> {
            let leases = leases
                .iter()
                .filter(|lease| lease.uses.is_none() || is_for_gate(lease) == wanted);
            leases.cloned().collect()
        };
        gate.grant(&those(true))?;
        self.store.grant(&those(false))
    }

    /// Takes back the leases for these actions, or with none for all.
    fn revoke(
        &self,
        names: &[String],
        grantee: Option<&str>,
        terminal: &mut Terminal,
    ) -> CommandResult<()> {
        let is_named = |lease: &Lease, name: &str| {
            // A lease with no skill also serves the one that is named.
            let skill = name
                .strip_suffix(&lease.action)
                .and_then(|start| start.strip_suffix('/'));
            name == lease.action
                || skill.is_some_and(|skill| lease.skill.as_deref().is_none_or(|own| own == skill))
        };
        let is_meant = |lease: &Lease, name: Option<&String>| {
            grantee.is_none_or(|grantee| lease.grantee == grantee)
                && name.is_none_or(|name| is_named(lease, name))
        };
        let mut names: Vec<Option<&String>> = names.iter().map(Some).collect();
        if names.is_empty() {
            names.push(None);
        }
        // The local leases go first, so that they go even if the gate cannot be reached.
        let mut revoked_locally = Vec::new();
        for name in &names {
            revoked_locally.push(self.store.revoke(now(), |lease| is_meant(lease, *name))?);
        }
        self.store.flush()?;
        let gate = self
            .gate()
            .map_err(|why| format!("the gate's leases still hold: {why}"))?;
        for (name, mut revoked) in names.into_iter().zip(revoked_locally) {
            if let Some(gate) = &gate {
                revoked = revoked.max(gate.revoke(|lease| is_meant(lease, name))?);
            }
            let start = name
                .map(|name| format!("{}: ", quoted(name)))
                .unwrap_or_default();
            terminal.tell(&format!("{start}revoked {}", count(revoked, "lease")));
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
        // A damaged policy is no reason to hide the leases.
        let skills = self.home.skills(&self.config).unwrap_or_default();
        for lease in leases {
            let left = duration(rounded(lease.expires_at - now()));
            let mut line = format!("{}, for another {left}", described(&lease));
            let meant = actions_of(&skills).filter(|(skill, action)| {
                action.name == lease.action
                    && lease.skill.as_ref().is_none_or(|own| *own == skill.name)
            });
            let windows = meant.filter_map(|(_, action)| honoured_for(action));
            let end = windows
                .min_by(f64::total_cmp)
                .map(|window| lease.issued_at + window);
            match end
                .filter(|end| *end < lease.expires_at)
                .map(|end| end - now())
            {
                Some(left) if left > 0.0 => {
                    line += &format!(
                        ", but the policy takes it only for {}",
                        duration(rounded(left))
                    )
                }
                Some(_) => line += ", but it is too old for the policy",
                None => {}
            }
            terminal.line(printable(&line));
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
