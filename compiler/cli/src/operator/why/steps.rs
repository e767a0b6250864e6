//! The step that would let a refused call through: a command, a wait, another call or an edit.

use std::collections::{HashSet, VecDeque};

use serde_json::Value;
use skillguard_core::{Decimal, Key};
use skillguard_format::bundle::{Action, Check, Clause, Limit, When};
use skillguard_format::condition::{ARGS, Term};
use skillguard_format::spelling::{duration, joined, quoted};
use skillguard_hosts::clock::spoken;
use skillguard_hosts::now;
use skillguard_hosts::operator::store::LogEntry;
use skillguard_judge::Record;

use super::cause::{Cause, Part, Refuser};
use crate::operator::lease::honoured_for;
use crate::operator::memory::Usage;

/// How long a lease is proposed for.
const LEASE_SECONDS: f64 = 300.0;

pub(super) fn shell_word(text: &str) -> String {
    shlex::try_quote(text).map_or_else(|_| quoted(text), String::from)
}

/// The step for a call that waits for a yes.
pub(super) fn approval(entry: &LogEntry) -> String {
    let id = entry.details.approval.as_ref().unwrap_or(&entry.details.id);
    if id.is_empty() {
        return "make the call again, and say yes when you are asked".to_owned();
    }
    format!("skillc approve {id}\nand have the call made again; with `--for 10m` the yes lasts")
}

/// The step for a refusal that no enabled policy has made.
pub(super) fn without_policy(entry: &LogEntry) -> String {
    if !entry.skill.is_empty() {
        format!("make the call again: {} is no longer enabled", entry.skill)
    } else if entry.host == "mcp" {
        format!(
            "add {} to `pass` under `[mcp]` in config.toml",
            quoted(&entry.action)
        )
    } else {
        "run it yourself, in your own terminal; no agent may change what is enforced".to_owned()
    }
}

/// The value that a term has in the entry's arguments, if it is one of them.
fn argument(term: &Term, entry: &LogEntry) -> Option<String> {
    let Term::Path(path) = term else { return None };
    let args: Value = serde_json::from_str(&entry.args).ok()?;
    let value = path
        .after(&ARGS)?
        .iter()
        .try_fold(&args, |value, key| value.get(key))?;
    Some(value.to_string())
}

impl Refuser {
    /// The step for one cause of `entry`. `all` are the entries of the same tool call.
    pub fn step(&self, cause: &Cause<'_>, entry: &LogEntry, all: &[LogEntry]) -> String {
        let step = match &cause.part {
            Part::Lease(action) => Some(self.lease(action, entry, all)),
            Part::Phase(action) => self.way_to_phase(action, &cause.finding),
            Part::Clause(clause) => self
                .wait(clause, entry)
                .or_else(|| self.edit_of_clause(clause, cause.at?)),
            Part::Rule(rule) => cause.at.and_then(|at| self.edit_of_rule(rule, at, entry)),
            Part::Program(rule) => cause
                .at
                .and_then(|at| self.edit_of_program(rule, at, entry)),
            Part::Precondition(id) => self.for_precondition(id, &cause.finding),
            Part::Doubt => None,
        };
        step.unwrap_or_else(|| {
            let source = self.skill.enabled.source.display();
            format!(
                "change what is shown above in {source}\nthen run: {}",
                self.enable("--accept")
            )
        })
    }

    pub fn enable(&self, flag: &str) -> String {
        format!("skillc enable {} {flag}", shell_word(&self.skill.name))
    }

    /// Grants a lease for this call and no other.
    fn lease(&self, action: &Action, entry: &LogEntry, all: &[LogEntry]) -> String {
        let is_same = |other: &&LogEntry| {
            (&other.skill, &other.action, &other.args) == (&entry.skill, &entry.action, &entry.args)
        };
        let mut command = format!(
            "skillc lease grant {} --for {} --uses {}",
            shell_word(&format!("{}/{}", self.skill.name, action.name)),
            duration(
                honoured_for(action).map_or(LEASE_SECONDS, |window| window.min(LEASE_SECONDS))
            ),
            all.iter().filter(is_same).count()
        );
        let args: Value = serde_json::from_str(&entry.args).unwrap_or_default();
        for (name, value) in args.as_object().into_iter().flatten() {
            let text = match value {
                // A masked secret is not the value, and a long text would make the command unreadable.
                Value::String(text)
                    if !text.contains("***")
                        && text.len() <= 80
                        && !text.contains(char::is_control) =>
                {
                    text.clone()
                }
                Value::Number(_) | Value::Bool(_) => value.to_string(),
                _ => continue,
            };
            command += &format!(" --where {}", shell_word(&format!("{name}={text}")));
        }
        command
    }

    /// The time from which a limit has room for the call.
    fn wait(&self, clause: &Clause, entry: &LogEntry) -> Option<String> {
        let Check::Limit(limit @ Limit { sum, by, .. }) = &clause.check else {
            return None;
        };
        let memory = Record::parse(self.memory.as_deref()?)?;
        let record = match by {
            Some(term) => {
                let mut key = String::new();
                Key::of(skillguard_core::Value::json(&argument(term, entry)?))?.write(&mut key);
                memory.keys.get(&key)?
            }
            None => &memory,
        };
        let amount = sum
            .as_ref()
            .map_or(Some("1".to_owned()), |term| argument(term, entry))?;
        let time = Usage::of(limit, record, now()).room_at(Decimal::parse(&amount)?)?;
        Some(format!(
            "wait: there is room again {}\nor, to forget every count and phase of the skill:\n{}",
            spoken(time),
            self.enable("--reset-memory"),
        ))
    }

    /// The fewest actions that lead from the phase that `finding` names to one that the action runs in.
    fn way_to_phase(&self, action: &Action, finding: &str) -> Option<String> {
        let policy = &self.skill.policy;
        let start = policy
            .phases
            .iter()
            .find(|phase| finding.contains(&format!(" is {}", quoted(phase))))?;
        let runs_in = |action: &Action, phase: &String| {
            let listed = action
                .rule
                .clauses
                .iter()
                .find_map(|clause| match &clause.check {
                    Check::InPhase(phases) => Some(phases.contains(phase)),
                    _ => None,
                });
            listed.unwrap_or_else(|| {
                action
                    .rule
                    .transitions
                    .iter()
                    .any(|step| step.from == *phase)
            })
        };
        let mut ways = VecDeque::from([(start, Vec::new())]);
        let mut seen = HashSet::from([start]);
        while let Some((phase, way)) = ways.pop_front() {
            if runs_in(action, phase) {
                let same = action
                    .rule
                    .phase_by
                    .as_ref()
                    .map(|term| format!(", with the same {term}"));
                return Some(format!(
                    "first have the agent do {}{}",
                    joined(way, ", and then "),
                    same.unwrap_or_default()
                ));
            }
            for other in policy.actions.iter().filter(|other| runs_in(other, phase)) {
                let mut steps = other.rule.transitions.iter();
                if let Some(step) = steps
                    .find(|step| step.from == *phase)
                    .filter(|step| seen.insert(&step.to))
                {
                    let binding = other
                        .bindings
                        .first()
                        .map(|binding| format!(" ({binding})"));
                    let alone = if step.when == When::OnSuccess {
                        " with success and in no pipe, which would hide that"
                    } else {
                        ""
                    };
                    let name = format!(
                        "{}{}{alone}",
                        quoted(&other.name),
                        binding.unwrap_or_default()
                    );
                    ways.push_back((&step.to, [way.clone(), vec![name]].concat()));
                }
            }
        }
        runs_in(action, policy.phases.first()?).then(|| self.enable("--reset-memory"))
    }

    fn for_precondition(&self, id: &str, finding: &str) -> Option<String> {
        Some(match id {
            "memory" => self.enable("--reset-memory"),
            "state" if finding.contains("a source of state needs args.") => "make the call with that argument written out, as one plain value".to_owned(),
            "state" => "in config.toml, add or mend the `[[state]]` source that has to give this\nOne that names an `{args.x}` which the call lacks gives nothing.".to_owned(),
            "args" | "phase" => "make the call with arguments that fit the action".to_owned(),
            _ => return None,
        })
    }
}
