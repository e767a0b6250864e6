//! Decides requests by walking a policy's steps.

mod partial;

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use skillguard_core::{Check, Decimal, Decision, Engine, Parsed, Rules, Value, Verdict};

use self::partial::PartialRules;
pub use self::partial::counter_name;
use crate::bundle::{Policy, When};
use crate::condition::Path;
use crate::program::{Operand, Program, Relation, Step, Test, is_among};

/// Decides requests under one policy. It reuses its buffers; clone it for each thread.
#[derive(Clone)]
pub struct Evaluator {
    program: Arc<Program>,
    engine: Engine,
}

impl Evaluator {
    /// Prepares a policy for deciding.
    pub fn new(policy: &Policy) -> Evaluator {
        Evaluator::running(Program::of(policy))
    }

    /// Prepares a policy for charging calls that have had their yes. This evaluator tests no
    /// clause: its decision only carries the memory after the request.
    #[doc(hidden)]
    pub fn for_charging(policy: &Policy) -> Evaluator {
        Evaluator::running(Program::for_charging(policy))
    }

    /// Prepares a policy for hearing how calls have ended. This evaluator takes any `result`, and
    /// only ends the pending moves that wait for it.
    #[doc(hidden)]
    pub fn for_settling(policy: &Policy) -> Evaluator {
        Evaluator::running(Program::for_settling(policy))
    }

    fn running(program: Program) -> Evaluator {
        let mut engine = Engine::default();
        for field in program.layout.fields.entries() {
            engine.add_field(field.parent, &field.key, field.read_whole);
        }
        for name in &program.layout.action_names {
            engine.add_action(name);
        }
        Evaluator {
            program: Arc::new(program),
            engine,
        }
    }

    /// Decides a request given as JSON.
    pub fn decide<'a>(&'a mut self, request: &'a [u8]) -> &'a Decision {
        self.engine.decide(&&*self.program, request, false).0
    }

    /// Decides a request given as JSON, and also returns the decision as JSON.
    pub fn decide_json<'a>(&'a mut self, request: &'a [u8]) -> (&'a Decision, &'a str) {
        self.engine.decide(&&*self.program, request, true)
    }

    /// Decides a request whose values at and below the `unknown` paths are not known. A clause fails
    /// only if the known values make it fail. `reserved` holds what is taken off the cap of
    /// each limit, by [`counter_name`].
    #[doc(hidden)]
    pub fn decide_partial<'a>(
        &'a mut self,
        request: &'a [u8],
        unknown: &[Path],
        reserved: &'a BTreeMap<String, Decimal>,
    ) -> &'a Decision {
        let rules = PartialRules::new(&self.program, unknown, reserved);
        self.engine.decide(&rules, request, false).0
    }
}

type Request<'a, 'd> = Check<'a, 'd, Parsed<'a>>;

impl<'a> Rules<'a, Parsed<'a>> for &'a Program {
    fn remembers(&self) -> bool {
        self.layout.remembers
    }

    fn run(&self, routine: u32, check: &mut Request<'a, '_>) {
        let Some(steps) = self.routines.get(routine as usize) else {
            check.fail(Verdict::Deny, "policy");
            return;
        };
        // A routine is over whether it stopped early or ran to its end.
        let (ControlFlow::Break(()) | ControlFlow::Continue(())) = run(steps, check);
    }
}

/// Runs the steps, and breaks at a `Stop`.
fn run<'a>(steps: &'a [Step], check: &mut Request<'a, '_>) -> ControlFlow<()> {
    for step in steps {
        match step {
            Step::Comment(_) => {}
            Step::If {
                test,
                then,
                otherwise,
            } => {
                let branch = if holds(test, check, &Value::Absent) {
                    then
                } else {
                    otherwise
                };
                if !branch.is_empty() {
                    run(branch, check)?;
                }
            }
            Step::Stop => return ControlFlow::Break(()),
            _ => perform(step, check),
        }
    }
    ControlFlow::Continue(())
}

/// Performs a step that writes to the decision. It is kept out of `run`, whose loop an allowed
/// request spends its time in.
#[inline(never)]
fn perform<'a>(step: &'a Step, check: &mut Request<'a, '_>) {
    let read = |operand, check: &Request<'a, '_>| value(operand, check, &Value::Absent);
    match step {
        Step::Comment(_) | Step::If { .. } | Step::Stop => {}
        Step::Fail { verdict, id } => {
            check.fail(*verdict, id);
        }
        Step::FailUnanswered { id } => check.fail_unanswered(id),
        Step::Say(words) => {
            check.say(words);
        }
        Step::SayValue(operand) => {
            check.say_value(read(operand, check));
        }
        Step::SayAge(operand, form) => check.say_age(read(operand, check), *form),
        Step::SayUsed {
            by,
            counter,
            window_ms,
        } => check.say_used(key(by, check), counter, *window_ms),
        Step::SayStrayKey(object, known) => {
            check.say_value(read(object, check).stray_key(|key| is_among(key, known)));
        }
        Step::Ask { field, hole } => check.ask(*field, hole),
        Step::SetPhase { by, phase, when } => {
            let (by, phase) = (key(by, check), read(phase, check));
            match when {
                When::AtOnce => check.move_phase(by, phase),
                When::OnSuccess => check.hold_move(by, phase),
                When::Never => check.keep_phase(by, phase),
            }
        }
        Step::Settle => check.settle(),
        Step::Charge {
            by,
            counter,
            keep_ms,
            amount,
        } => check.charge(key(by, check), counter, *keep_ms, read(amount, check)),
        Step::FinishMemory { initial } => check.finish_memory(initial),
    }
}

/// The value that picks a key in memory, if there is a `by`.
fn key<'a>(by: &'a Option<Operand>, check: &Request<'a, '_>) -> Option<Value<'a>> {
    by.as_ref().map(|by| computed(by, check, &Value::Absent))
}

/// Whether the test holds. `item` is the current item of the innermost `All`.
fn holds<'a>(mut test: &'a Test, check: &Request<'a, '_>, item: &Value<'a>) -> bool {
    // Most clauses fail on a `Not`, so that is unwrapped in this loop and costs no call.
    let mut negated = false;
    let found = loop {
        break match test {
            Test::Not(inner) => {
                test = inner;
                negated = !negated;
                continue;
            }
            Test::Holds(operand, predicate) => {
                predicate.holds_for(value(operand, check, item), check.now())
            }
            Test::Relates(Operand::FieldInLoop(list), Relation::Includes, wanted) => {
                check.includes_in_loop(*list, value(wanted, check, item))
            }
            Test::Relates(left, relation, right) => {
                relation.holds_for(value(left, check, item), value(right, check, item))
            }
            Test::All(list, body) => value(list, check, item)
                .items()
                .is_some_and(|mut items| items.all(|item| holds(body, check, &item))),
            Test::Fits {
                by,
                counter,
                window_ms,
                amount,
                cap,
            } => check.fits(
                key(by, check),
                counter,
                *window_ms,
                value(amount, check, item),
                cap,
            ),
            Test::HasRoom { by, others } => check.has_room(value(by, check, item), *others),
            Test::IsAwaited => check.is_awaited(),
            Test::MemoryIsValid => check.memory_is_valid(),
            Test::Confirmed => check.confirmed(),
            Test::Allowed => check.allowed(),
            Test::And(parts) => parts.iter().all(|part| holds(part, check, item)),
            Test::Or(parts) => parts.iter().any(|part| holds(part, check, item)),
        };
    };
    found != negated
}

/// The operand's value. The two common kinds are read in place, with no call.
#[inline(always)]
fn value<'a>(operand: &'a Operand, check: &Request<'a, '_>, item: &Value<'a>) -> Value<'a> {
    match operand {
        Operand::Field(field) => check.get(*field),
        Operand::Constant(constant) => constant.value(),
        _ => computed(operand, check, item),
    }
}

/// The value of any operand.
fn computed<'a>(operand: &'a Operand, check: &Request<'a, '_>, item: &Value<'a>) -> Value<'a> {
    match operand {
        Operand::Field(field) => check.get(*field),
        Operand::Constant(constant) => constant.value(),
        Operand::FieldInLoop(field) => check.get_in_loop(*field),
        Operand::Item => *item,
        Operand::Member(object, key) => computed(object, check, item).member(key),
        Operand::Host(url) => computed(url, check, item).host(),
        Operand::Domain(address) => computed(address, check, item).domain(),
        Operand::Length(inner) => computed(inner, check, item).length(),
        Operand::Phase { by, initial } => {
            let by = by.as_ref().map(|by| computed(by, check, item));
            check.phase(by, initial)
        }
    }
}
