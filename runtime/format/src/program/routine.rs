//! Puts a policy's tests in order: preconditions, clauses, open holes, then the next memory.

use std::collections::BTreeMap;
use std::ops::Range;

use skillguard_core::{
    ENVELOPE_ROUTINE, EVENT_ROUTINE, FIRST_ACTION_ROUTINE, Field, Verdict, field,
};

use super::lower::misanswered;
use super::reason::{say, says_value, when};
use super::{ClauseTests, Constant, Layout, Lowering, Operand, Precondition, Program, Step, Test};
use crate::bundle::{Check, Clause, Hole, Otherwise, Policy, Rule};
use crate::spelling::{constant, joined};

/// The routines that decide requests: one for the envelope, one for events, and then one for each
/// action. Each is made when it is asked for, since those of a large policy take gigabytes together.
pub fn routines(policy: &Policy) -> impl Iterator<Item = Vec<Step>> {
    let mut builder = Builder::new(policy);
    routine_numbers(policy).map(move |number| builder.routine(number))
}

fn routine_numbers(policy: &Policy) -> Range<u32> {
    ENVELOPE_ROUTINE..FIRST_ACTION_ROUTINE + policy.actions.len() as u32
}

impl Layout {
    /// What the policy's [`routines`] refer to.
    pub fn of(policy: &Policy) -> Layout {
        let mut builder = Builder::new(policy);
        for number in routine_numbers(policy) {
            // Making a routine numbers the fields that it reads.
            builder.routine(number);
        }
        builder.into_layout()
    }
}

impl Program {
    /// The program that decides requests.
    pub fn of(policy: &Policy) -> Program {
        let mut builder = Builder::new(policy);
        let numbers = routine_numbers(policy);
        let routines = numbers.map(|number| builder.routine(number)).collect();
        let layout = builder.into_layout();
        Program { layout, routines }
    }

    /// The program that only writes the next memory, whatever the clauses would say.
    pub fn for_charging(policy: &Policy) -> Program {
        let mut builder = Builder::new(policy);
        let envelope = Vec::new();
        let mut routines = vec![envelope, builder.events(Builder::charge)];
        for action in &policy.actions {
            routines.push(builder.charge(&action.rule));
        }
        let layout = builder.into_layout();
        Program { layout, routines }
    }
}

/// The stored memory is one that a decision could have returned.
fn valid_memory() -> Precondition {
    Precondition {
        id: "memory",
        passes: Test::MemoryIsValid,
        reason: vec![say("memory is not one that a decision returned")],
    }
}

/// The steps that fail under this id, and say why.
fn fail(verdict: Verdict, id: &str, reason: Vec<Step>) -> Vec<Step> {
    let id = id.to_owned();
    let mut steps = vec![Step::Fail { verdict, id }];
    steps.extend(reason);
    steps
}

/// The steps that run only if the test holds.
fn only_if(test: Test, steps: Vec<Step>) -> Vec<Step> {
    when(test, steps, Vec::new())
}

/// The steps that deny and stop at the first precondition which is not met.
fn refuse_unless(preconditions: Vec<Precondition>) -> Vec<Step> {
    let mut steps = Vec::new();
    for Precondition { id, passes, reason } in preconditions {
        let mut refusal = fail(Verdict::Deny, id, reason);
        refusal.push(Step::Stop);
        steps.extend(only_if(!passes, refusal));
    }
    steps
}

/// The steps that say which of a clause's holes is the first with no answer.
fn say_first_unanswered(holes: &[(Field, &Hole)]) -> Vec<Step> {
    let mut steps = Vec::new();
    let mut earlier_are_answered = Vec::new();
    for (field, hole) in holes {
        let is_answered = Operand::Field(*field).exists();
        let earlier = earlier_are_answered.iter().cloned();
        let is_first = Test::and(earlier.chain([!is_answered.clone()]));
        let words = format!("hole.{} has no answer: {}", hole.name, hole.question);
        steps.extend(only_if(is_first, vec![say(words)]));
        earlier_are_answered.push(is_answered);
    }
    steps
}

/// The steps that say which of a clause's holes is the first whose answer is outside its set.
fn say_first_misanswered(holes: &[(Field, &Hole)]) -> Vec<Step> {
    let mut steps = Vec::new();
    let mut earlier_are_fine = Vec::new();
    for (field, hole) in holes {
        let is_wrong = misanswered(*field, hole);
        let earlier = earlier_are_fine.iter().cloned();
        let is_first = Test::and(earlier.chain([is_wrong.clone()]));
        let name = format!("hole.{}", hole.name);
        let answers = joined(hole.answers.iter().map(constant), ", ");
        let needs = format!("needs one of {answers}");
        let reason = says_value(name, Operand::Field(*field), &needs);
        steps.extend(only_if(is_first, reason));
        earlier_are_fine.push(!is_wrong);
    }
    steps
}

/// Builds the routines of one policy.
struct Builder<'p> {
    lowering: Lowering<'p>,
    /// How many milliseconds each counter keeps its entries.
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

    /// The routine with this number, of those that decide.
    fn routine(&mut self, number: u32) -> Vec<Step> {
        match number {
            ENVELOPE_ROUTINE => refuse_unless(self.lowering.envelope_preconditions()),
            EVENT_ROUTINE => self.events(Builder::rule),
            _ => {
                let policy = self.lowering.policy;
                let action = &policy.actions[(number - FIRST_ACTION_ROUTINE) as usize];
                let mut steps = refuse_unless(self.lowering.action_preconditions(action));
                steps.extend(self.rule(&action.rule));
                steps
            }
        }
    }

    fn into_layout(self) -> Layout {
        let actions = &self.lowering.policy.actions;
        let mut fields = self.lowering.fields;
        if self.remembers {
            fields.mark_read_whole(field::MEMORY);
        }
        Layout {
            fields,
            action_names: actions.iter().map(|action| action.name.clone()).collect(),
            remembers: self.remembers,
        }
    }

    /// Finds the event that a message is, and runs the steps that `steps_of` gives for its rule.
    fn events(&mut self, steps_of: fn(&mut Self, &Rule) -> Vec<Step>) -> Vec<Step> {
        let message_type = Operand::Field(field::TYPE);
        let mut events: Vec<_> = self.lowering.policy.events.iter().collect();
        // An event that names a task state is preferred to one that does not.
        events.sort_by_key(|event| event.task_state.is_none());
        let mut steps = Vec::new();
        for event in events {
            let mut matches = vec![message_type.one_of_texts([&event.on])];
            if let Some(state) = &event.task_state {
                matches.push(Operand::Field(field::TASK_STATE).one_of_texts([state]));
            }
            let mut body = steps_of(self, &event.rule);
            body.push(Step::Stop);
            steps.push(Step::Comment(event.to_string()));
            steps.extend(only_if(Test::and(matches), body));
        }
        let reason = vec![
            say("the policy has no rule for a "),
            Step::SayValue(message_type),
            say(" message without an action"),
        ];
        steps.extend(fail(Verdict::Deny, "policy", reason));
        steps
    }

    /// The steps that judge a request by this rule.
    fn rule(&mut self, rule: &Rule) -> Vec<Step> {
        let mut preconditions = self.lowering.rule_preconditions(rule);
        if self.remembers {
            preconditions.insert(0, valid_memory());
        }
        let mut steps = refuse_unless(preconditions);
        let mut asks = Vec::new();
        for clause in &rule.clauses {
            let tests = self.lowering.clause(clause);
            for (field, hole) in &tests.holes {
                let ask = Step::Ask {
                    field: *field,
                    hole: hole.name.clone(),
                };
                if !asks.contains(&ask) {
                    asks.push(ask);
                }
            }
            steps.push(Step::Comment(format!("{}: {clause}", clause.id)));
            steps.extend(self.clause(clause, tests));
        }
        steps.extend(asks);
        if self.remembers {
            steps.extend(only_if(Test::Allowed, self.next_memory(rule)));
        }
        steps
    }

    /// The steps that count a request against the rule's limits. In a phase that the rule does not
    /// run in, the phase stays.
    fn charge(&mut self, rule: &Rule) -> Vec<Step> {
        if !self.remembers {
            return Vec::new();
        }
        let mut steps = refuse_unless(vec![valid_memory()]);
        if let Some(phase) = self.lowering.phase()
            && !rule.transitions.is_empty()
        {
            let sources = rule.transitions.iter().map(|transition| &transition.from);
            let has_no_transition = !phase.one_of_texts(sources);
            let keep_phase = vec![Step::StartMemory { phase }];
            steps.extend(only_if(has_no_transition, keep_phase));
        }
        steps.extend(self.next_memory(rule));
        steps
    }

    /// The steps of one clause, which fails in at most one way. They are built from the inside out,
    /// so the way that is tried last comes first here.
    fn clause(&mut self, clause: &Clause, tests: ClauseTests<'_>) -> Vec<Step> {
        let id = &clause.id;
        let is_lifted = match clause.otherwise {
            Otherwise::Confirm => Test::Confirmed,
            Otherwise::Replan | Otherwise::Deny => Test::FALSE,
        };
        let failure = fail(clause.otherwise.verdict(), id, self.lowering.reason(clause));
        let mut steps = only_if(Test::and([!is_lifted, tests.fails]), failure);

        if let Check::Limit(limit) = &clause.check
            && let Some(term) = &limit.sum
        {
            let needs = "a sum needs a number from 0 to under 1e27";
            let reason = says_value(term, self.lowering.term(term), needs);
            steps = when(tests.unusable, fail(Verdict::Deny, id, reason), steps);
        }

        let mut waiting = vec![Step::FailUnanswered { id: id.clone() }];
        waiting.extend(say_first_unanswered(&tests.holes));
        steps = when(tests.unanswered, waiting, steps);

        let wrong_answer = fail(Verdict::Deny, id, say_first_misanswered(&tests.holes));
        when(tests.misanswered, wrong_answer, steps)
    }

    /// The steps that write the next memory: the new phase, and a charge to each of the rule's
    /// counters.
    fn next_memory(&mut self, rule: &Rule) -> Vec<Step> {
        let no_phase = Operand::Field(field::NOWHERE);
        let phase = self.lowering.phase().unwrap_or(no_phase);
        let mut steps = Vec::new();
        for transition in &rule.transitions {
            let start = Step::StartMemory {
                phase: Operand::text(&transition.to),
            };
            steps.extend(only_if(phase.one_of_texts([&transition.from]), vec![start]));
        }
        if rule.transitions.is_empty() {
            steps.push(Step::StartMemory { phase });
        }
        let mut charged: Vec<&str> = Vec::new();
        for limit in rule.limits() {
            let counter = limit.counter.as_str();
            if charged.contains(&counter) {
                continue;
            }
            charged.push(counter);
            let longest_window = self.counters.get(counter).copied();
            steps.push(Step::Charge {
                counter: counter.to_owned(),
                keep_ms: longest_window.unwrap_or(limit.window_ms),
                amount: self.lowering.amount(limit),
            });
        }
        steps.push(Step::FinishMemory {
            charged: Constant::texts(charged),
        });
        steps
    }
}
