//! Puts a policy's tests in order: preconditions, clauses, open holes, then the next memory.

use std::ops::Range;

use skillguard_core::{
    ENVELOPE_ROUTINE, EVENT_ROUTINE, FIRST_ACTION_ROUTINE, Field, Verdict, field,
};

use super::lower::misanswered;
use super::next_memory::{MemoryUse, valid_memory};
use super::reason::{say, says_value, when};
use super::{ClauseTests, Layout, Lowering, Operand, Precondition, Predicate, Program, Step, Test};
use crate::bundle::{Check, Clause, Hole, Limit, Otherwise, Policy, Rule};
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
            routines.push(builder.charge(&action.rule, false));
        }
        let layout = builder.into_layout();
        Program { layout, routines }
    }

    /// The program that only ends the pending moves that wait for a result.
    pub fn for_settling(policy: &Policy) -> Program {
        let builder = Builder::new(policy);
        let envelope = Vec::new();
        let routines = vec![envelope, builder.settling()];
        let layout = builder.into_layout();
        Program { layout, routines }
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
    memory: MemoryUse<'p>,
}

impl<'p> Builder<'p> {
    fn new(policy: &'p Policy) -> Builder<'p> {
        Builder {
            lowering: Lowering::new(policy),
            memory: MemoryUse::of(policy),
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
                steps.extend(self.rule(&action.rule, false));
                steps
            }
        }
    }

    fn into_layout(self) -> Layout {
        let actions = &self.lowering.policy.actions;
        let mut fields = self.lowering.fields;
        if self.memory.remembers() {
            fields.mark_read_whole(field::MEMORY);
        }
        Layout {
            fields,
            action_names: actions.iter().map(|action| action.name.clone()).collect(),
            remembers: self.memory.remembers(),
        }
    }

    /// Finds the event that a message is, and runs the steps that `steps_of` gives for its rule.
    fn events(&mut self, steps_of: fn(&mut Self, &Rule, bool) -> Vec<Step>) -> Vec<Step> {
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
            let mut body = steps_of(self, &event.rule, true);
            body.push(Step::Stop);
            steps.push(Step::Comment(event.to_string()));
            steps.extend(only_if(Test::and(matches), body));
        }
        if self.memory.awaits_results {
            steps.push(Step::Comment("a result that a move waits for".to_owned()));
            steps.extend(only_if(Test::IsAwaited, self.settling()));
        }
        let reason = vec![
            say("the policy has no rule for a "),
            Step::SayValue(message_type),
            say(" message without an action"),
        ];
        steps.extend(fail(Verdict::Deny, "policy", reason));
        steps
    }

    /// The steps that take a result, and do nothing but end the moves that wait for it.
    fn settling(&self) -> Vec<Step> {
        let mut steps = refuse_unless(vec![valid_memory()]);
        steps.extend([Step::Settle, self.memory.finish(), Step::Stop]);
        steps
    }

    /// The steps that judge a request by this rule.
    fn rule(&mut self, rule: &Rule, is_event: bool) -> Vec<Step> {
        let mut preconditions = self.lowering.rule_preconditions(rule);
        if self.memory.remembers() {
            preconditions.insert(0, valid_memory());
            preconditions.extend(self.memory.room(&mut self.lowering, rule));
        }
        let mut steps = refuse_unless(preconditions);
        let mut asks = Vec::new();
        for clause in &rule.clauses {
            let tests = self.lowering.clause(rule, clause);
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
            steps.extend(self.clause(rule, clause, tests));
        }
        steps.extend(asks);
        if self.memory.remembers() {
            let next_memory = self.memory.next_memory(&mut self.lowering, rule, is_event);
            steps.extend(only_if(Test::Allowed, next_memory));
        }
        steps
    }

    /// The steps that count a request against the rule's limits, and move the phase.
    fn charge(&mut self, rule: &Rule, is_event: bool) -> Vec<Step> {
        if !self.memory.remembers() {
            return Vec::new();
        }
        let mut steps = refuse_unless(vec![valid_memory()]);
        steps.extend(self.memory.next_memory(&mut self.lowering, rule, is_event));
        steps
    }

    /// The steps of one clause, which fails in at most one way. They are built from the inside out,
    /// so the way that is tried last comes first here.
    fn clause(&mut self, rule: &Rule, clause: &Clause, tests: ClauseTests<'_>) -> Vec<Step> {
        let id = &clause.id;
        let is_lifted = match clause.otherwise {
            Otherwise::Confirm => Test::Confirmed,
            Otherwise::Replan | Otherwise::Deny => Test::FALSE,
        };
        let failure = fail(
            clause.otherwise.verdict(),
            id,
            self.lowering.reason(rule, clause),
        );
        let mut steps = only_if(Test::and([!is_lifted, tests.fails]), failure);

        if let Check::Limit(limit) = &clause.check {
            let refusal = fail(Verdict::Deny, id, self.why_unusable(limit));
            steps = when(tests.unusable, refusal, steps);
        }

        let mut waiting = vec![Step::FailUnanswered { id: id.clone() }];
        waiting.extend(say_first_unanswered(&tests.holes));
        steps = when(tests.unanswered, waiting, steps);

        let wrong_answer = fail(Verdict::Deny, id, say_first_misanswered(&tests.holes));
        when(tests.misanswered, wrong_answer, steps)
    }

    /// The steps that say why a limit cannot be judged: its sum is no amount, or its `by` no key.
    fn why_unusable(&mut self, limit: &Limit) -> Vec<Step> {
        let no_key = limit.by.as_ref().map(|term| self.lowering.no_key(term));
        let Some(term) = &limit.sum else {
            return no_key.unwrap_or_default();
        };
        let amount = self.lowering.term(term);
        let needs = "a sum needs a number from 0 to under 1e27";
        let no_amount = says_value(term, amount.clone(), needs);
        match no_key {
            Some(no_key) => when(amount.holds(Predicate::IsAmount), no_key, no_amount),
            None => no_amount,
        }
    }
}
