//! Runs the tests that are written in a policy, and sees which clauses they make fail.

use std::collections::{BTreeMap, HashSet};

use skillguard_format::Verdict;
use skillguard_format::binding::ShortRule;
use skillguard_format::bundle::Rule;
use skillguard_format::spelling::{joined, quoted};
use skillguard_judge::{Call, Certainty, PreparedPolicy, RequestDecision};

use super::call::Examination;
use super::world::{Outgoing, World};
use super::{Message, Step, TestCase};
use crate::analysis::Analysis;
use crate::built_in::BuiltIn;
use crate::files::{FileId, Files, Location};
use crate::index::RuleSource;

/// The step at which a test failed, and why.
pub struct TestFailure {
    pub at: Location,
    /// Several lines.
    pub message: String,
}

/// What a run of a policy's tests found.
pub struct TestResults<'a> {
    /// Each test that was run, with its failure if it had one.
    pub outcomes: Vec<(&'a TestCase, Option<TestFailure>)>,
    /// How many clauses the source has.
    pub clauses: usize,
    /// The clauses that no test made fail, with their ids.
    pub never_failed: Vec<(Location, String)>,
}

/// Runs the tests that `wanted` takes. `None` if the policy did not compile.
pub fn run_tests<'a>(
    analysis: &'a Analysis,
    files: &dyn Files,
    wanted: impl Fn(&TestCase) -> bool,
) -> Option<TestResults<'a>> {
    let policy = PreparedPolicy::borrowed(analysis.runnable_policy()?);
    let mut runner = Runner {
        analysis,
        policy: &policy,
        files,
        failed_clauses: HashSet::new(),
    };
    let tests = analysis.tests.iter().filter(|test| wanted(test));
    let outcomes = tests.map(|test| (test, runner.run(test).err())).collect();
    let mut clauses = BTreeMap::new();
    for (rule, source) in runner.rules() {
        for (clause, place) in rule.clauses.iter().zip(&source.clauses) {
            clauses.entry(place.at).or_insert_with(|| clause.id.clone());
        }
    }
    clauses.extend(runner.short_rules().map(|(rule, at)| (at, rule.id.clone())));
    let clause_count = clauses.len();
    clauses.retain(|at, _| !runner.failed_clauses.contains(at));
    Some(TestResults {
        outcomes,
        clauses: clause_count,
        never_failed: clauses.into_iter().collect(),
    })
}

struct Runner<'a> {
    analysis: &'a Analysis,
    policy: &'a PreparedPolicy<'a>,
    files: &'a dyn Files,
    /// Where each clause stands that some test has made fail.
    failed_clauses: HashSet<Location>,
}

/// A `send`, `event` or `call` that has been decided.
struct Sent {
    at: Location,
    /// `None` for a `call` that no binding concerns.
    decision: Option<RequestDecision>,
}

impl<'a> Runner<'a> {
    fn rules(&self) -> impl Iterator<Item = (&'a Rule, &'a RuleSource)> + use<'a> {
        let index = &self.analysis.index;
        let sources = index.actions.iter().chain(&index.events);
        self.policy.policy().rules().zip(sources)
    }

    fn run(&mut self, test: &TestCase) -> Result<(), TestFailure> {
        let mut world = World::new(self.policy.policy());
        let mut sent = Vec::new();
        for (at, step) in &test.steps {
            let fail = |message| TestFailure { at: *at, message };
            match step {
                Step::Given(path) => world.load(self.files, path).map_err(fail)?,
                Step::Set { path, value } => world.set(path, value),
                Step::Wait(seconds) => world.wait(*seconds),
                Step::Send { message, sender } => {
                    let decision = self
                        .decide(&mut world, message, sender.as_deref())
                        .map_err(fail)?;
                    sent.push(Sent { at: *at, decision });
                }
                Step::Expect { verdict, failed } => {
                    self.compare(*verdict, failed.as_deref(), &sent)
                        .map_err(fail)?;
                }
            }
        }
        Ok(())
    }

    /// Decides one step. A `call` is one message for each guarded command in its line.
    fn decide(
        &mut self,
        world: &mut World,
        message: &Message,
        sender: Option<&str>,
    ) -> Result<Option<RequestDecision>, String> {
        let policy = self.policy.policy();
        if !matches!(message, Message::Event { .. }) {
            world.start_task();
        }
        let examination = match message {
            Message::Action { name, args } => {
                let message = world.action(policy, name, args.as_ref(), sender);
                return Ok(self.send(world, &[message]));
            }
            Message::Event { on, task_state } => {
                let message = world.event(on, task_state.as_deref(), sender);
                return Ok(self.send(world, &[message]));
            }
            Message::Call(line) => world.conversation().examine(line, policy)?,
            Message::Tool { name, input } => {
                world.conversation().examine_tool(name, input, policy)?
            }
        };
        let calls = match examination {
            Examination::Refused(why) => return Ok(Some(RequestDecision::denial("hook", why))),
            Examination::Calls(calls) => calls,
        };
        self.note_matched_rules(&calls);
        let messages = calls
            .into_iter()
            .map(|call| world.call(&policy.skill, call, sender));
        let messages: Vec<_> = messages.collect::<Result<_, _>>()?;
        Ok(self.send(world, &messages))
    }

    /// The short rules that are not built in, each with where it stands.
    fn short_rules(&self) -> impl Iterator<Item = (&'a ShortRule, Location)> + use<'a> {
        let analysis = self.analysis;
        let rules = analysis
            .outline
            .short_rules
            .iter()
            .zip(analysis.index.short_rules.iter().copied());
        rules.filter(|(_, at)| {
            at.file == FileId::MAIN || BuiltIn::at(&analysis.sources[at.file].path).is_none()
        })
    }

    fn note_matched_rules(&mut self, calls: &[Call]) {
        for (rule, at) in self.short_rules() {
            let is_its_call = |call: &Call| matches!(&call.certainty, Certainty::Ruled { why, .. } if why.contains(&rule.reason()));
            if calls.iter().any(is_its_call) {
                self.failed_clauses.insert(at);
            }
        }
    }

    /// Decides the messages together, and gives the first decision that has the strictest verdict.
    fn send(&mut self, world: &mut World, messages: &[Outgoing]) -> Option<RequestDecision> {
        let decisions = world.decide(self.policy, messages);
        for (message, decision) in messages.iter().zip(&decisions) {
            self.note_failed_clauses(message, decision);
        }
        decisions
            .into_iter()
            .rev()
            .max_by_key(RequestDecision::verdict)
    }

    fn note_failed_clauses(&mut self, message: &Outgoing, decision: &RequestDecision) {
        let is_bound = !message.call.as_ref().is_some_and(Call::is_unbound);
        let Some(answering) = self.policy.rule_for(&message.envelope).filter(|_| is_bound) else {
            return;
        };
        let Some((rule, source)) = self
            .rules()
            .find(|(rule, _)| std::ptr::eq(*rule, answering))
        else {
            return;
        };
        for (clause, place) in rule.clauses.iter().zip(&source.clauses) {
            if decision.reasons.iter().any(|reason| reason.id == clause.id) {
                self.failed_clauses.insert(place.at);
            }
        }
    }

    /// Compares the last decision with an `expect`. The error shows both.
    fn compare(
        &self,
        verdict: Verdict,
        expected_ids: Option<&[String]>,
        sent: &[Sent],
    ) -> Result<(), String> {
        let Some((last, earlier)) = sent.split_last() else {
            return Err("nothing was sent".to_owned());
        };
        let mut expected = format!("expected: {}", verdict.name());
        let Some(decision) = &last.decision else {
            if verdict == Verdict::Allow {
                return Ok(());
            }
            return Err(format!(
                "{expected}\n  actual: no binding concerns this call, so a hook lets it pass"
            ));
        };
        let actual_ids: Vec<_> = decision
            .reasons
            .iter()
            .map(|reason| reason.id.clone())
            .collect();
        let has_ids = |ids: &[String]| {
            ids.iter().collect::<HashSet<_>>() == actual_ids.iter().collect::<HashSet<_>>()
        };
        if decision.verdict() == verdict && expected_ids.is_none_or(has_ids) {
            return Ok(());
        }
        if let Some(ids) = expected_ids {
            expected += &id_list(ids);
        }
        let mut actual = format!("  actual: {}", decision.verdict().name());
        if !actual_ids.is_empty() {
            actual += &id_list(&actual_ids);
        }
        let mut lines = vec![expected, actual];
        for reason in &decision.reasons {
            lines.push(format!("    {}: {}", reason.id, reason.text));
        }
        lines.extend(earlier.iter().filter_map(|sent| self.earlier_refusal(sent)));
        Err(lines.join("\n"))
    }

    /// An earlier message that was not allowed often explains the last one.
    fn earlier_refusal(&self, sent: &Sent) -> Option<String> {
        let decision = sent.decision.as_ref()?;
        let reason = decision.reasons.first()?;
        let line = self.analysis.sources[sent.at.file]
            .position(sent.at.span.start)
            .0;
        Some(format!(
            "the message on line {line} got {}: {}",
            decision.verdict().name(),
            reason.text
        ))
    }
}

fn id_list(ids: &[String]) -> String {
    format!(" [{}]", joined(ids.iter().map(|id| quoted(id)), ", "))
}
