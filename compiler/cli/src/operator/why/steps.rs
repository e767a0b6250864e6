//! The step that would let a refused call through: a command, a wait, another call or an edit. An edit
//! is named only once the policy has been seen to compile with it.

use std::collections::{HashSet, VecDeque};

use serde_json::Value;
use skillguard_compiler::report::cite;
use skillguard_compiler::{BuiltIn, FileId, Location};
use skillguard_core::{Decimal, Key};
use skillguard_format::binding::{Binding, ProgramRule, ShortRule};
use skillguard_format::bundle::{Action, Check, Clause, Limit, When};
use skillguard_format::condition::{ARGS, Term};
use skillguard_format::spelling::{duration, joined, quoted};
use skillguard_grammar::ast::Item;
use skillguard_hosts::clock::spoken;
use skillguard_hosts::now;
use skillguard_hosts::operator::store::LogEntry;
use skillguard_judge::Record;

use super::cause::{Cause, Part, Refuser};
use crate::operator::lease::honoured_for;
use crate::operator::memory::Usage;
use crate::operator::source::analyze_edited;

/// How long a lease is proposed for.
const LEASE_SECONDS: f64 = 300.0;

fn shell_word(text: &str) -> String {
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
            Part::Precondition(id) => self.for_precondition(id),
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

    fn enable(&self, flag: &str) -> String {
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
            "{}\nwhich forgets every count and phase of the skill; or else wait: there is room again {}",
            self.enable("--reset-memory"),
            spoken(time)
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
                        " with success"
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

    fn for_precondition(&self, id: &str) -> Option<String> {
        Some(match id {
            "memory" => self.enable("--reset-memory"),
            "state" => "have a `[[state]]` source in config.toml give what is missing; `skillc status` tries them".to_owned(),
            "args" | "phase" => "make the call with arguments that fit the action".to_owned(),
            _ => return None,
        })
    }

    /// The step of putting `text` in place of what stands at `at`, if the policy compiles then.
    fn edit(&self, at: Location, text: &str) -> Option<String> {
        let analysis = self.analysis.as_ref()?;
        let file = &analysis.sources[at.file];
        let mut edited = file.text.clone();
        edited.replace_range(at.span.start..at.span.end, text);
        let tried = analyze_edited(&self.skill.enabled, Some((&file.path, &edited))).ok()?;
        tried
            .policy()
            .filter(|_| BuiltIn::at(&file.path).is_none())?;
        let place = cite(&analysis.sources, at);
        let change = match text {
            "" => format!("remove what stands at {place}"),
            _ => format!("at {place}, write: {text}"),
        };
        Some(format!("{change}\nthen run: {}", self.enable("--accept")))
    }

    /// Removes the clause. If a proof needs it, the clause asks a person instead.
    fn edit_of_clause(&self, clause: &Clause, at: Location) -> Option<String> {
        self.edit(at, "").or_else(|| {
            let written = self.analysis.as_ref()?.sources.text(at);
            let ending = format!("else {}", clause.otherwise.verdict().name());
            let start = written
                .rsplit_once(&ending)
                .map_or(written, |(start, _)| start);
            let start = Vec::from_iter(start.split_whitespace()).join(" ");
            let step = self.edit(at, &format!("{start} else confirm"))?;
            Some(format!(
                "{step}\nA proof needs this clause, so the call then asks for your yes."
            ))
        })
    }

    /// Gives the rule an exception for this call, or else drops the rule.
    fn edit_of_rule(&self, rule: &ShortRule, at: Location, entry: &LogEntry) -> Option<String> {
        let analysis = self.analysis.as_ref()?;
        if BuiltIn::at(&analysis.sources[at.file].path).is_some() {
            return self.without_built_in_rule(&rule.id);
        }
        let with_exception = entry.details.exception.as_ref().and_then(|pattern| {
            let mut items = analysis.sources[at.file].syntax.items.iter();
            let Item::ShortRule(written) = &items.find(|item| item.span == at.span)?.node else {
                return None;
            };
            let end = written.binding.span.end;
            let whole = analysis.sources.text(at);
            let (start, rest) = whole.split_at(end - at.span.start);
            let text = format!(
                "{start}{}{rest}",
                added_exception(Binding::except(&rule.binding), pattern)
            );
            self.edit(at, &joined(text.lines().map(str::trim), " "))
        });
        with_exception.or_else(|| self.edit(at, ""))
    }

    /// Drops a label from each import of the policy's main file that has it. A built-in policy that is
    /// enabled by itself first needs a policy of the operator's own.
    fn without_built_in_rule(&self, label: &str) -> Option<String> {
        let analysis = self.analysis.as_ref()?;
        let name = &self.skill.name;
        if BuiltIn::at(&self.skill.enabled.source).is_some() {
            let policy = format!("skill \"my-rules\" import {} except {label}", quoted(name));
            let hosts = joined(&self.skill.enabled.hosts, ",");
            let hosts = if hosts.is_empty() { "none" } else { &hosts };
            return Some(format!(
                "echo {} > my-rules.skillguard && skillc enable my-rules.skillguard --host {hosts} && skillc disable {name}",
                shell_word(&policy)
            ));
        }
        let edits = analysis.sources[FileId::MAIN]
            .syntax
            .items
            .iter()
            .filter_map(|item| {
                let Item::Import { except, .. } = &item.node else {
                    return None;
                };
                let at = FileId::MAIN.at(item.span);
                let joint = if except.is_empty() { " except " } else { ", " };
                self.edit(at, &format!("{}{joint}{label}", analysis.sources.text(at)))
            });
        Some(joined(edits, "\n")).filter(|edits| !edits.is_empty())
    }

    /// Gives the `program` line an exception for this call, or else has it ask.
    fn edit_of_program(
        &self,
        rule: &ProgramRule,
        at: Location,
        entry: &LogEntry,
    ) -> Option<String> {
        let items = &self.analysis.as_ref()?.sources[at.file].syntax.items;
        let item = items.iter().find(|item| item.span.touches(at.span.start))?;
        let statements = item
            .node
            .body()
            .into_iter()
            .flat_map(|body| &body.statements);
        let inner = statements
            .map(|entry| entry.span)
            .find(|span| span.touches(at.span.start));
        let line = at.file.at(inner.unwrap_or(item.span));
        let with_exception = entry.details.exception.as_ref().and_then(|pattern| {
            self.edit(
                line,
                &format!("{rule}{}", added_exception(&rule.except, pattern)),
            )
        });
        with_exception.or_else(|| {
            self.edit(
                line,
                &rule.to_string().replacen(" else deny", " else confirm", 1),
            )
        })
    }
}

/// The text that adds a pattern after a binding or a `program` line that has these exceptions so far.
fn added_exception(so_far: &[String], pattern: &str) -> String {
    let joint = if so_far.is_empty() { " except " } else { ", " };
    format!("{joint}{}", quoted(pattern))
}
