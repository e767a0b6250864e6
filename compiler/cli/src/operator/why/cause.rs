//! Finds the part of a policy that each reason in the log comes from.

use skillguard_compiler::report::cite;
use skillguard_compiler::{Analysis, Location};
use skillguard_format::binding::{ProgramRule, ShortRule};
use skillguard_format::bundle::{Action, Check, Clause, Otherwise};
use skillguard_hosts::operator::Skill;
use skillguard_hosts::operator::store::LogEntry;
use skillguard_judge::{Reason, UNRESOLVED};

use crate::operator::source::analyze_source;
use crate::policies::is_json;

/// The skill that has refused a call.
pub(super) struct Refuser {
    pub skill: Skill,
    /// Its source, if that is still what was pinned.
    pub analysis: Option<Analysis>,
    pub memory: Option<String>,
}

/// The part of a policy that has refused a call.
pub(super) enum Part<'p> {
    /// The clauses of this action that a lease would meet.
    Lease(&'p Action),
    Clause(&'p Clause),
    /// The `from` of this action.
    Phase(&'p Action),
    Rule(&'p ShortRule),
    Program(&'p ProgramRule),
    /// The call is not known well enough, or has no binding and no `program` line.
    Doubt,
    /// A check that comes before the clauses, by its reserved id.
    Precondition(String),
}

/// One reason why a call was refused.
pub(super) struct Cause<'p> {
    pub part: Part<'p>,
    pub at: Option<Location>,
    /// What was found, as the caller was told.
    pub finding: String,
}

impl Cause<'_> {
    /// Whether it only asks.
    pub fn yields_to_a_yes(&self) -> bool {
        match &self.part {
            Part::Clause(clause) => clause.otherwise == Otherwise::Confirm,
            Part::Rule(rule) => {
                rule.verdict == Otherwise::Confirm || !self.finding.starts_with(&rule.reason())
            }
            Part::Program(rule) => rule.otherwise.name() != "deny",
            Part::Doubt => true,
            Part::Lease(_) | Part::Phase(_) | Part::Precondition(_) => false,
        }
    }
}

impl Refuser {
    pub fn new(skill: Skill, memory: Option<String>) -> Refuser {
        let source = (!is_json(&skill.enabled.source)).then(|| analyze_source(&skill.enabled).ok());
        let is_pinned =
            |analysis: &Analysis| analysis.outline.source_digest == skill.policy.source_digest;
        Refuser {
            analysis: source.flatten().filter(is_pinned),
            skill,
            memory,
        }
    }

    /// The causes of an entry. A missing lease is one, however many clauses read it.
    pub fn causes(&self, entry: &LogEntry) -> Vec<Cause<'_>> {
        let of_lease = entry
            .details
            .missing_lease
            .as_ref()
            .map_or(&[][..], |lease| &lease.ids);
        let mut causes = Vec::new();
        for reason in &entry.failed {
            let (part, at) = self.part_of(entry, reason);
            let mut cause = Cause {
                part,
                at,
                finding: reason.text.clone(),
            };
            if let Some((action, _)) = self.action(entry).filter(|_| of_lease.contains(&reason.id))
            {
                if of_lease.first() != Some(&reason.id) {
                    continue;
                }
                cause.part = Part::Lease(action);
                "there is no lease for it".clone_into(&mut cause.finding);
            }
            causes.push(cause);
        }
        causes
    }

    /// The entry's action, and its position.
    fn action(&self, entry: &LogEntry) -> Option<(&Action, usize)> {
        let mut actions = self.skill.policy.actions.iter().zip(0..);
        actions.find(|(action, _)| action.name == entry.action)
    }

    fn part_of(&self, entry: &LogEntry, reason: &Reason) -> (Part<'_>, Option<Location>) {
        let policy = &self.skill.policy;
        let index = self.analysis.as_ref().map(|analysis| &analysis.index);
        let mut rules = policy.short_rules.iter().enumerate();
        if let Some((position, rule)) =
            rules.find(|(_, rule)| rule.id == reason.id && reason.text.contains(&rule.reason()))
        {
            return (
                Part::Rule(rule),
                index.and_then(|index| index.short_rules.get(position).copied()),
            );
        }
        if reason.id == UNRESOLVED && reason.text.starts_with("the policy guards") {
            let line = policy
                .program_rule(&entry.action)
                .or(policy.rule_for_other_programs());
            let Some((position, line)) = policy
                .programs
                .iter()
                .enumerate()
                .find(|(_, other)| Some(*other) == line)
            else {
                return (Part::Doubt, None);
            };
            return (
                Part::Program(line),
                index.and_then(|index| index.programs.get(position).copied()),
            );
        }
        let Some((action, position)) = self.action(entry) else {
            let part = if reason.id == UNRESOLVED {
                Part::Doubt
            } else {
                Part::Precondition(reason.id.clone())
            };
            return (part, None);
        };
        let source = index.and_then(|index| index.actions.get(position));
        let mut clauses = action.rule.clauses.iter().enumerate();
        if let Some((position, clause)) = clauses.find(|(_, clause)| clause.id == reason.id) {
            let at = source.and_then(|source| Some(source.clauses.get(position)?.at));
            let is_phase =
                matches!(clause.check, Check::InPhase(_)) && clause.otherwise != Otherwise::Confirm;
            return (
                if is_phase {
                    Part::Phase(action)
                } else {
                    Part::Clause(clause)
                },
                at,
            );
        }
        match reason.id.as_str() {
            "phase" if reason.text.starts_with("the phase") => (
                Part::Phase(action),
                source.and_then(|source| source.transitions.first().copied()),
            ),
            UNRESOLVED => (Part::Doubt, source.map(|source| source.name)),
            id => (
                Part::Precondition(id.to_owned()),
                source.map(|source| source.name),
            ),
        }
    }

    /// The file and the line of the cause, with what stands there. Without the source, it is the part
    /// as it was pinned.
    pub fn citation(&self, cause: &Cause<'_>) -> Option<String> {
        if let Some((analysis, at)) = self.analysis.as_ref().zip(cause.at) {
            let written = match &cause.part {
                Part::Program(rule) => rule.to_string(),
                Part::Doubt | Part::Precondition(_) => {
                    format!("action {}", analysis.sources.text(at))
                }
                _ => Vec::from_iter(analysis.sources.text(at).split_whitespace()).join(" "),
            };
            return Some(format!("{}: {written}", cite(&analysis.sources, at)));
        }
        let pinned = match &cause.part {
            Part::Clause(clause) => clause.to_string(),
            Part::Rule(rule) => rule.to_string(),
            Part::Program(rule) => rule.to_string(),
            Part::Lease(_) | Part::Phase(_) | Part::Doubt | Part::Precondition(_) => return None,
        };
        Some(format!("the pinned policy: {pinned}"))
    }
}
