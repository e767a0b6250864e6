//! What a request must meet before any clause is tried: the envelope's schema, the type of message,
//! the types of the arguments, the phase, and the fields of the state that a `deny` reads.

use skillguard_core::{Kind, field};

use super::lower::relate;
use super::reason::{MOST_REPEATED, say, says_value, when};
use super::{Constant, Lowering, Operand, Predicate, Step, Test};
use crate::bundle::{Action, Rule, StateField};
use crate::condition::{ARGS, Path};
use crate::shape::Shape;
use crate::spelling::{clipped, joined};

/// A test that a request must pass to reach the clauses.
pub struct Precondition {
    /// The reserved id under which a request is denied if it does not pass.
    pub id: &'static str,
    pub passes: Test,
    /// The steps that say why it did not.
    pub reason: Vec<Step>,
}

/// The shape as a reason repeats it.
fn clipped_shape(shape: &Shape) -> String {
    clipped(shape.to_string(), MOST_REPEATED)
}

impl Lowering<'_> {
    /// What the author's envelope schema asks of every message.
    pub fn envelope_preconditions(&mut self) -> Vec<Precondition> {
        let Some(shape) = &self.policy.envelope else {
            return Vec::new();
        };
        let envelope = Operand::Field(field::ENVELOPE);
        self.member_preconditions("envelope", &envelope, &Path::of(&["envelope"]), shape)
    }

    /// The message is of a type that the action answers, and its arguments fit their types.
    pub fn action_preconditions(&mut self, action: &Action) -> Vec<Precondition> {
        let message_type = Operand::Field(field::TYPE);
        let answers = format!("this action answers {}", joined(&action.on, ", "));
        let mut preconditions = vec![Precondition {
            id: "policy",
            passes: message_type.one_of_texts(&action.on),
            reason: says_value("envelope.type", message_type, &answers),
        }];
        if let Some(shape) = &action.args {
            let path = Path::of(&ARGS);
            let args = Operand::Field(self.field(&path));
            preconditions.push(Precondition {
                id: "args",
                passes: Test::or([!args.exists(), args.is(Kind::Object)]),
                reason: says_value("args", args.clone(), "needs an object"),
            });
            preconditions.extend(self.member_preconditions("args", &args, &path, shape));
        }
        preconditions
    }

    /// The rule runs in this phase, and the state has what its `deny` clauses read.
    pub fn rule_preconditions(&mut self, rule: &Rule) -> Vec<Precondition> {
        let mut preconditions = self.phase_preconditions(rule);
        for field in &rule.state {
            preconditions.push(self.state_precondition(field));
        }
        preconditions
    }

    /// The reason does not quote the value, which may be a secret.
    fn state_precondition(&mut self, field: &StateField) -> Precondition {
        let StateField { path, shape, .. } = field;
        let value = Operand::Field(self.field(path));
        let says = |problem: &str| {
            let words = format!("{path} {problem}, and a `deny` depends on it");
            vec![say(words)]
        };
        let unfit = format!("does not fit its type ({})", clipped_shape(shape));
        Precondition {
            id: "state",
            passes: self.fits_if_there(&value, shape, field.required),
            reason: when(value.exists(), says(&unfit), says("is missing")),
        }
    }

    /// The phase can be looked up, is one of the policy's, and is one that the rule runs in.
    fn phase_preconditions(&mut self, rule: &Rule) -> Vec<Precondition> {
        let Some(phase) = self.phase(rule) else {
            return Vec::new();
        };
        let mut preconditions = Vec::new();
        if let Some(term) = &rule.phase_by {
            preconditions.push(Precondition {
                id: "phase",
                passes: self.term(term).is_key(),
                reason: self.no_key(term),
            });
        }
        preconditions.push(Precondition {
            id: "memory",
            passes: phase.one_of_texts(&self.policy.phases),
            reason: says_value("the phase", phase.clone(), "not a phase of this policy"),
        });
        let sources: Vec<_> = rule.transitions.iter().map(|step| &step.from).collect();
        if !sources.is_empty() {
            preconditions.push(Precondition {
                id: "phase",
                passes: phase.one_of_texts(sources.iter().copied()),
                reason: self.wrong_phase(rule, &sources),
            });
        }
        if rule.awaits_result() {
            let words = "envelope.task_id is missing, and the move waits for that task's result";
            preconditions.push(Precondition {
                id: "phase",
                passes: Operand::Field(field::TASK_ID).is(Kind::String),
                reason: vec![say(words)],
            });
        }
        preconditions
    }

    /// The object at `path` has no undeclared key, unless its shape is open, and each declared key
    /// fits its own shape.
    fn member_preconditions(
        &mut self,
        id: &'static str,
        object: &Operand,
        path: &Path,
        shape: &Shape,
    ) -> Vec<Precondition> {
        let mut preconditions = Vec::new();
        if matches!(shape, Shape::Object { open: false, .. }) {
            self.read_whole(object);
            let declared = Constant::texts(shape.fields().iter().map(|field| &field.name));
            preconditions.push(Precondition {
                id,
                passes: !object.holds(Predicate::HasStrayKey(declared.clone())),
                reason: vec![
                    say(format!("{path} has the undeclared key ")),
                    Step::SayStrayKey(object.clone(), declared),
                ],
            });
        }
        for field in shape.fields() {
            let member = self.member(object, &field.name);
            let passes = self.fits_if_there(&member, &field.shape, field.required);
            let needs = format!("needs {}", clipped_shape(&field.shape));
            let reason = says_value(path.join(&field.name), member, &needs);
            preconditions.push(Precondition { id, passes, reason });
        }
        preconditions
    }

    /// The test of whether `subject` has the shape, or is missing and not `required`.
    fn fits_if_there(&mut self, subject: &Operand, shape: &Shape, required: bool) -> Test {
        let fits = self.fits_shape(subject, shape);
        if required {
            fits
        } else {
            Test::or([!subject.exists(), fits])
        }
    }

    /// The test of whether `subject` is present and has the shape.
    pub fn fits_shape(&mut self, subject: &Operand, shape: &Shape) -> Test {
        match shape {
            Shape::Any => subject.exists(),
            Shape::Bool => subject.is(Kind::Bool),
            Shape::Number => subject.is(Kind::Number),
            Shape::Integer => subject.is(Kind::Integer),
            Shape::String => subject.is(Kind::String),
            Shape::Url => Operand::Host(Box::new(subject.clone())).exists(),
            Shape::DateTime => Test::and([subject.is(Kind::String), subject.is_timestamp()]),
            Shape::Path => subject.holds(Predicate::IsAbsolutePath),
            Shape::OneOf(values) => {
                self.read_whole(subject);
                subject.one_of(values)
            }
            Shape::List(items) => self.for_each(subject.clone(), |lowering| {
                lowering.fits_shape(&Operand::Item, items)
            }),
            Shape::Either(shapes) => {
                Test::or(shapes.iter().map(|shape| self.fits_shape(subject, shape)))
            }
            Shape::Bounded { shape, op, limit } => {
                let measure = if shape.is_numeric() {
                    subject.clone()
                } else {
                    if matches!(shape.without_bounds(), Shape::Object { .. }) {
                        self.read_whole(subject);
                    }
                    Operand::Length(Box::new(subject.clone()))
                };
                let limit = Operand::Constant(Constant::Json(limit.to_string()));
                Test::and([self.fits_shape(subject, shape), relate(measure, *op, limit)])
            }
            Shape::Matching { shape, pattern } => {
                let matches = subject.holds(Predicate::Matches(pattern.table.clone()));
                Test::and([self.fits_shape(subject, shape), matches])
            }
            Shape::Object { .. } => {
                // Only the tests are used, so the id and the path, which serve the reasons, are empty.
                let members = self.member_preconditions("", subject, &Path(Vec::new()), shape);
                let mut tests = vec![subject.is(Kind::Object)];
                tests.extend(members.into_iter().map(|member| member.passes));
                Test::and(tests)
            }
        }
    }
}
