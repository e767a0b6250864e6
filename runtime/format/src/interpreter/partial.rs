//! Walks a policy's steps for a request of which only a part is known.
//!
//! A test is true, false or undecided. A step that records a failure always stands under a test
//! that is true when the request fails, so an undecided test records none.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use skillguard_core::{Decimal, Field, Key, Parsed, Rules, Value, Verdict, field};

use super::{Request, holds, key, perform, value};
use crate::condition::Path;
use crate::program::{Operand, Predicate, Program, Step, Test};

/// The name that tells a counter from all others, also from itself under another key.
pub fn counter_name(key: Option<Key>, counter: &str) -> String {
    let mut name = counter.to_owned();
    if let Some(key) = key {
        name.push('\0');
        key.write(&mut name);
    }
    name
}

/// How much of a value is known.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Known {
    Wholly,
    /// An object with an unknown value somewhere inside it.
    Partly,
    NotAtAll,
}

/// A program, with what is unknown about one request and what is reserved of each counter.
pub(super) struct PartialRules<'a> {
    program: &'a Program,
    /// For each of the program's fields.
    known: Vec<Known>,
    reserved: &'a BTreeMap<String, Decimal>,
}

impl<'a> PartialRules<'a> {
    pub(super) fn new(
        program: &'a Program,
        unknown: &[Path],
        reserved: &'a BTreeMap<String, Decimal>,
    ) -> PartialRules<'a> {
        let known_of = |field: usize| {
            let path = program.layout.fields.path(field as Field);
            if unknown.iter().any(|above| path.after(&above.0).is_some()) {
                Known::NotAtAll
            } else if !path.0.is_empty()
                && unknown.iter().any(|below| below.after(&path.0).is_some())
            {
                Known::Partly
            } else {
                Known::Wholly
            }
        };
        PartialRules {
            program,
            known: (0..program.layout.fields.entries().len())
                .map(known_of)
                .collect(),
            reserved,
        }
    }

    fn known_of_field(&self, field: Field) -> Known {
        let known = self.known.get(field as usize);
        known.copied().unwrap_or(Known::Wholly)
    }

    fn known_of(&self, operand: &Operand) -> Known {
        match operand {
            Operand::Field(field) | Operand::FieldInLoop(field) => self.known_of_field(*field),
            Operand::Item | Operand::Constant(_) => Known::Wholly,
            Operand::Phase { by: Some(by), .. } if !self.knows(by) => Known::NotAtAll,
            Operand::Phase { .. } => self.known_of_field(field::MEMORY),
            Operand::Member(inner, _)
            | Operand::Host(inner)
            | Operand::Domain(inner)
            | Operand::Length(inner) => {
                if self.knows(inner) {
                    Known::Wholly
                } else {
                    Known::NotAtAll
                }
            }
        }
    }

    fn knows(&self, operand: &Operand) -> bool {
        self.known_of(operand) == Known::Wholly
    }

    fn knows_memory(&self) -> bool {
        self.known_of_field(field::MEMORY) == Known::Wholly
    }

    /// `None` if the test is undecided.
    fn truth(&self, test: &'a Test, check: &Request<'a, '_>, item: &Value<'a>) -> Option<bool> {
        let is_decided = match test {
            Test::Not(inner) => return self.truth(inner, check, item).map(|truth| !truth),
            Test::And(parts) => return all(parts.iter().map(|part| self.truth(part, check, item))),
            Test::Or(parts) => return any(parts.iter().map(|part| self.truth(part, check, item))),
            Test::All(list, body) if self.knows(list) => {
                let Some(items) = value(list, check, item).items() else {
                    return Some(false);
                };
                return all(items.map(|item| self.truth(body, check, &item)));
            }
            Test::All(..) => false,
            Test::Fits {
                by,
                counter,
                window_ms,
                amount,
                cap,
            } if self.knows_memory()
                && self.knows(amount)
                && by.iter().all(|by| self.knows(by)) =>
            {
                let by = key(by, check);
                let amount = value(amount, check, item);
                let fits = |cap: String| check.fits(by, counter, *window_ms, amount, &cap);
                return Some(
                    self.unreserved(&counter_name(by.and_then(Key::of), counter), cap)
                        .is_some_and(fits),
                );
            }
            Test::Fits { .. } => false,
            Test::HasRoom { by, .. } => self.knows_memory() && self.knows(by),
            // These ask only about the object itself and the keys that it is known to have.
            Test::Holds(
                operand,
                Predicate::Exists | Predicate::Is(_) | Predicate::HasStrayKey(_),
            ) => self.known_of(operand) != Known::NotAtAll,
            Test::Holds(operand, _) => self.knows(operand),
            Test::Relates(left, _, right) => self.knows(left) && self.knows(right),
            // `Allowed` guards the steps that write the next memory.
            Test::MemoryIsValid | Test::IsAwaited | Test::Allowed => self.knows_memory(),
            Test::Confirmed => true,
        };
        if is_decided {
            Some(holds(test, check, item))
        } else {
            None
        }
    }

    /// What the reservations leave of a limit's cap.
    fn unreserved(&self, counter: &str, cap: &str) -> Option<String> {
        let reserved = self.reserved.get(counter).copied().unwrap_or_default();
        let mut left = String::new();
        Decimal::parse(cap)?.minus(reserved).write(&mut left);
        Some(left)
    }

    fn walk(&self, steps: &'a [Step], check: &mut Request<'a, '_>) -> ControlFlow<()> {
        for step in steps {
            match step {
                Step::If {
                    test,
                    then,
                    otherwise,
                } => match self.truth(test, check, &Value::Absent) {
                    Some(true) => self.walk(then, check)?,
                    Some(false) | None => self.walk(otherwise, check)?,
                },
                Step::Stop => return ControlFlow::Break(()),
                Step::SayValue(operand) | Step::SayAge(operand, _)
                    if self.known_of(operand) == Known::NotAtAll =>
                {
                    check.say("not known");
                }
                Step::Ask { field, .. } if self.known_of_field(*field) == Known::NotAtAll => {}
                other => perform(other, check),
            }
        }
        ControlFlow::Continue(())
    }
}

impl<'a> Rules<'a, Parsed<'a>> for PartialRules<'a> {
    fn remembers(&self) -> bool {
        self.program.layout.remembers
    }

    fn run(&self, routine: u32, check: &mut Request<'a, '_>) {
        let Some(steps) = self.program.routines.get(routine as usize) else {
            check.fail(Verdict::Deny, "policy");
            return;
        };
        // A routine is over whether it stopped early or ran to its end.
        let (ControlFlow::Break(()) | ControlFlow::Continue(())) = self.walk(steps, check);
    }
}

/// False if one part is, or else undecided if one part is.
fn all(parts: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut whole = Some(true);
    for part in parts {
        match part {
            Some(false) => return Some(false),
            Some(true) => {}
            None => whole = None,
        }
    }
    whole
}

/// True if one part is, or else undecided if one part is.
fn any(parts: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let negated = parts.map(|part| part.map(|truth| !truth));
    all(negated).map(|truth| !truth)
}
