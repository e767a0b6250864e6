//! Puts a policy's tests in order: gates, clauses, open holes, then the next memory.

use std::collections::BTreeMap;

use skillguard_core::{Verdict, field};

use super::lower::misanswered;
use super::reason::{say, says_value, when};
use super::{Constant, Gate, Lowering, Operand, Program, Step, Test};
use crate::bundle::{Check, Clause, Otherwise, Policy, Rule};
use crate::spelling::{constant, joined};

impl Program {
    /// The program that decides requests.
    pub fn of(policy: &Policy) -> Program {
        let mut builder = Builder::new(policy);
        let envelope = refuse_unless(builder.lowering.envelope_gates());
        let mut routines = vec![envelope, builder.events(Builder::rule)];
        for action in &policy.actions {
            let mut steps = refuse_unless(builder.lowering.action_gates(action));
            steps.extend(builder.rule(&action.rule));
            routines.push(steps);
        }
        builder.finish(routines)
    }

    /// The program that only writes the next memory, whatever the clauses would say.
    pub fn for_charging(policy: &Policy) -> Program {
        let mut builder = Builder::new(policy);
        let envelope = Vec::new();
        let mut routines = vec![envelope, builder.events(Builder::charge)];
        for action in &policy.actions {
            routines.push(builder.charge(&action.rule));
        }
        builder.finish(routines)
    }
}

/// The stored memory is one that a decision could have returned.
fn memory_gate() -> Gate {
    Gate {
        id: "memory",
        passes: Test::MemoryIsValid,
        reason: vec![say("memory is not one that a decision returned")],
    }
}

fn fail(verdict: Verdict, id: &str, reason: Vec<Step>) -> Vec<Step> {
    [
        vec![Step::Fail {
            verdict,
            id: id.to_owned(),
        }],
        reason,
    ]
    .concat()
}

fn refuse_unless(gates: Vec<Gate>) -> Vec<Step> {
    let refusal = |gate: Gate| {
        when(
            !gate.passes,
            [fail(Verdict::Deny, gate.id, gate.reason), vec![Step::Stop]].concat(),
            Vec::new(),
        )
    };
    gates.into_iter().flat_map(refusal).collect()
}

struct Builder<'p> {
    lowering: Lowering<'p>,
    counters: BTreeMap<&'p str, u64>,
    remembers: bool,
}

impl<'p> Builder<'p> {
    fn new(policy: &'p Policy) -> Builder<'p> {
        let counters = policy.counters();
        Builder {
            lowering: Lowering::new(policy),
            remembers: !policy.phases.is_empty() || !counters.is_empty(),
            counters,
        }
    }

    fn finish(self, routines: Vec<Vec<Step>>) -> Program {
        let actions = &self.lowering.policy.actions;
        let mut fields = self.lowering.fields;
        if self.remembers {
            fields.mark_read_whole(field::MEMORY);
        }
        Program {
            fields,
            action_names: actions.iter().map(|action| action.name.clone()).collect(),
            remembers: self.remembers,
            routines,
        }
    }

    /// Finds the event that a message is, and runs the steps that `steps_of` gives for its rule.
    fn events(&mut self, steps_of: fn(&mut Self, &Rule) -> Vec<Step>) -> Vec<Step> {
        let message = Operand::Field(field::TYPE);
        let mut events: Vec<_> = self.lowering.policy.events.iter().collect();
        events.sort_by_key(|event| event.task_state.is_none());
        let mut steps = Vec::new();
        for event in events {
            let state = event
                .task_state
                .iter()
                .map(|state| Operand::Field(field::TASK_STATE).one_of_texts([state]));
            let matches = Test::and([message.one_of_texts([&event.on])].into_iter().chain(state));
            steps.push(Step::Comment(event.to_string()));
            steps.extend(when(
                matches,
                [steps_of(self, &event.rule), vec![Step::Stop]].concat(),
                Vec::new(),
            ));
        }
        let reason = vec![
            say("the policy has no rule for a "),
            Step::SayValue(message),
            say(" message without an action"),
        ];
        [steps, fail(Verdict::Deny, "policy", reason)].concat()
    }

    fn rule(&mut self, rule: &Rule) -> Vec<Step> {
        let mut gates = self.lowering.phase_gates(rule);
        if self.remembers {
            gates.insert(0, memory_gate());
        }
        let mut steps = refuse_unless(gates);
        let mut asks = Vec::new();
        for clause in &rule.clauses {
            steps.push(Step::Comment(format!("{}: {clause}", clause.id)));
            steps.extend(self.clause(clause, &mut asks));
        }
        steps.extend(asks);
        if self.remembers {
            steps.extend(when(Test::Allowed, self.next_memory(rule), Vec::new()));
        }
        steps
    }

    /// Counts a request against the rule's limits. In a phase that the rule does not run in, the phase stays.
    fn charge(&mut self, rule: &Rule) -> Vec<Step> {
        if !self.remembers {
            return Vec::new();
        }
        let mut steps = refuse_unless(vec![memory_gate()]);
        if let Some(phase) = self.lowering.phase()
            && !rule.transitions.is_empty()
        {
            let sources = rule.transitions.iter().map(|transition| &transition.from);
            let has_no_transition = !phase.one_of_texts(sources);
            let keep_phase = vec![Step::StartMemory { phase }];
            steps.extend(when(has_no_transition, keep_phase, Vec::new()));
        }
        steps.extend(self.next_memory(rule));
        steps
    }

    fn clause(&mut self, clause: &Clause, asks: &mut Vec<Step>) -> Vec<Step> {
        let tests = self.lowering.clause(clause);
        let lifted = if clause.otherwise == Otherwise::Confirm {
            Test::Confirmed
        } else {
            Test::FALSE
        };
        let failure = fail(
            clause.otherwise.verdict(),
            &clause.id,
            self.lowering.reason(clause),
        );
        let mut steps = when(Test::and([!lifted, tests.fails]), failure, Vec::new());

        if let Check::Limit(limit) = &clause.check
            && let Some(term) = &limit.sum
        {
            let reason = says_value(
                term,
                self.lowering.term(term),
                "a sum needs a number from 0 to under 1e27",
            );
            steps = when(
                tests.unusable,
                fail(Verdict::Deny, &clause.id, reason),
                steps,
            );
        }

        let (mut waiting, mut wrong) = (
            vec![Step::FailUnanswered {
                id: clause.id.clone(),
            }],
            Vec::new(),
        );
        for (position, &(field, hole)) in tests.holes.iter().enumerate() {
            let answer = Operand::Field(field);
            let (is_open, is_wrong) = (!answer.exists(), misanswered(field, hole));
            let earlier = &tests.holes[..position];
            let first_open = Test::and(
                earlier
                    .iter()
                    .map(|(field, _)| Operand::Field(*field).exists())
                    .chain([is_open]),
            );
            let first_wrong = Test::and(
                earlier
                    .iter()
                    .map(|(field, hole)| !misanswered(*field, hole))
                    .chain([is_wrong]),
            );
            let name = format!("hole.{}", hole.name);
            waiting.extend(when(
                first_open,
                vec![say(format!("{name} has no answer: {}", hole.question))],
                Vec::new(),
            ));
            let needs = format!(
                "needs one of {}",
                joined(hole.answers.iter().map(constant), ", ")
            );
            wrong.extend(when(
                first_wrong,
                says_value(name, answer, &needs),
                Vec::new(),
            ));
            let ask = Step::Ask {
                field,
                hole: hole.name.clone(),
            };
            if !asks.contains(&ask) {
                asks.push(ask);
            }
        }
        when(
            tests.misanswered,
            fail(Verdict::Deny, &clause.id, wrong),
            when(tests.unanswered, waiting, steps),
        )
    }

    fn next_memory(&mut self, rule: &Rule) -> Vec<Step> {
        let phase = self
            .lowering
            .phase()
            .unwrap_or(Operand::Field(field::NOWHERE));
        let mut steps = Vec::new();
        for transition in &rule.transitions {
            let start = Step::StartMemory {
                phase: Operand::text(&transition.to),
            };
            steps.extend(when(
                phase.one_of_texts([&transition.from]),
                vec![start],
                Vec::new(),
            ));
        }
        if rule.transitions.is_empty() {
            steps.push(Step::StartMemory { phase });
        }
        let mut charged: Vec<&str> = Vec::new();
        for limit in rule.limits() {
            if !charged.contains(&limit.counter.as_str()) {
                charged.push(&limit.counter);
                let keep_ms = self
                    .counters
                    .get(limit.counter.as_str())
                    .copied()
                    .unwrap_or(limit.window_ms);
                steps.push(Step::Charge {
                    counter: limit.counter.clone(),
                    keep_ms,
                    amount: self.lowering.amount(limit),
                });
            }
        }
        steps.push(Step::FinishMemory {
            charged: Constant::texts(charged),
        });
        steps
    }
}
