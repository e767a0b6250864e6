//! Turns conditions, argument types and clauses into tests.

use serde_json::Value;
use skillguard_core::{Field, Kind, TimeForm, field};

use super::reason::{say, says_value};
use super::{Constant, Fields, Operand, Predicate, Relation, Seconds, Step, Test};
use crate::bundle::{Action, Check, Clause, Hole, Limit, Policy, Rule};
use crate::condition::{ARGS, Condition, Operator, Path, Term};
use crate::shape::Shape;
use crate::spelling::{clipped, joined};

/// A test that a request must pass to reach the clauses.
pub struct Gate {
    pub id: &'static str,
    pub passes: Test,
    pub reason: Vec<Step>,
}

/// The ways that a clause can fail, in the order that they are tried.
pub struct ClauseTests<'p> {
    /// The holes that the clause reads.
    pub holes: Vec<(Field, &'p Hole)>,
    /// A hole's answer is outside its set. This denies.
    pub misanswered: Test,
    /// A hole has no answer. This denies.
    pub unanswered: Test,
    /// A sum's term is not an amount. This denies.
    pub unusable: Test,
    /// This leads to the clause's own verdict.
    pub fails: Test,
}

pub struct Lowering<'p> {
    pub policy: &'p Policy,
    pub fields: Fields,
    in_loop: bool,
}

pub(super) fn time_form(text: bool) -> TimeForm {
    if text {
        TimeForm::EpochOrText
    } else {
        TimeForm::Epoch
    }
}

impl<'p> Lowering<'p> {
    pub fn new(policy: &'p Policy) -> Self {
        Lowering::sharing(policy, Fields::default())
    }

    /// Lowers against fields that are already numbered, so that two policies can be compared.
    pub fn sharing(policy: &'p Policy, mut fields: Fields) -> Self {
        for added in policy.envelope.iter().flat_map(Shape::fields) {
            fields.add(field::ENVELOPE, &added.name);
        }
        Lowering {
            policy,
            fields,
            in_loop: false,
        }
    }

    pub fn field(&mut self, path: &Path) -> Field {
        path.0
            .iter()
            .fold(field::ROOT, |parent, key| self.child(parent, key))
    }

    fn child(&mut self, parent: Field, key: &str) -> Field {
        match parent {
            // Making a key a field would allow it in the envelope, so an unknown one stays absent.
            field::ENVELOPE => self.fields.find(parent, key).unwrap_or(field::NOWHERE),
            field::NOWHERE => field::NOWHERE,
            _ => self.fields.add(parent, key),
        }
    }

    fn member(&mut self, object: &Operand, key: &str) -> Operand {
        match object {
            Operand::Field(parent) => Operand::Field(self.child(*parent, key)),
            other => Operand::Member(Box::new(other.clone()), key.to_owned()),
        }
    }

    pub fn term(&mut self, term: &Term) -> Operand {
        match term {
            Term::Path(path) if self.in_loop => Operand::FieldInLoop(self.field(path)),
            Term::Path(path) => Operand::Field(self.field(path)),
            Term::Item(keys) => keys
                .iter()
                .fold(Operand::Item, |object, key| self.member(&object, key)),
            Term::Value(value) => Operand::Constant(Constant::of(value)),
            Term::Host(inner) => Operand::Host(Box::new(self.term(inner))),
            Term::Len(inner) => Operand::Length(Box::new(self.whole_term(inner))),
        }
    }

    fn whole_term(&mut self, term: &Term) -> Operand {
        let operand = self.term(term);
        self.read_whole(&operand);
        operand
    }

    fn read_whole(&mut self, operand: &Operand) {
        if let Operand::Field(field) | Operand::FieldInLoop(field) = operand {
            self.fields.mark_read_whole(*field);
        }
    }

    fn for_each(&mut self, list: Operand, body: impl FnOnce(&mut Self) -> Test) -> Test {
        self.read_whole(&list);
        let outer = std::mem::replace(&mut self.in_loop, true);
        let body = body(self);
        self.in_loop = outer;
        Test::All(list, Box::new(body))
    }

    pub fn condition(&mut self, condition: &Condition) -> Test {
        match condition {
            Condition::Compare { left, op, right } => self.compare(left, *op, right),
            Condition::FresherThan {
                term,
                seconds,
                text,
            } => self.term(term).holds(Predicate::FresherThan(
                Seconds::new(*seconds),
                time_form(*text),
            )),
            Condition::InFuture { term, text } => {
                self.term(term).holds(Predicate::InFuture(time_form(*text)))
            }
            Condition::Exists(term) => self.term(term).exists(),
            Condition::Absent(term) => !self.term(term).exists(),
            Condition::Like {
                term,
                glob,
                negated,
            } => {
                let subject = self.term(term);
                let like = subject.holds(Predicate::Like(glob.clone()));
                if *negated {
                    Test::and([subject.is(Kind::String), !like])
                } else {
                    like
                }
            }
            Condition::Under { term, folder } => {
                self.term(term).holds(Predicate::Under(folder.clone()))
            }
            Condition::All { list, body } => {
                let list = self.term(list);
                self.for_each(list, |this| this.condition(body))
            }
            Condition::And(parts) => Test::and(parts.iter().map(|part| self.condition(part))),
            Condition::Or(parts) => Test::or(parts.iter().map(|part| self.condition(part))),
        }
    }

    fn compare(&mut self, left: &Term, op: Operator, right: &Term) -> Test {
        match (op, right) {
            (Operator::Includes, _) => self.compare(right, Operator::In, left),
            (Operator::In | Operator::NotIn, Term::Value(Value::Array(values))) => {
                let subject = self.whole_term(left);
                let listed =
                    subject.holds(Predicate::OneOf(values.iter().map(Constant::of).collect()));
                if op == Operator::In {
                    listed
                } else {
                    Test::and([subject.exists(), !listed])
                }
            }
            _ => relate(self.whole_term(left), op, self.whole_term(right)),
        }
    }

    fn shape(&mut self, subject: &Operand, shape: &Shape) -> Test {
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
                subject.holds(Predicate::OneOf(values.iter().map(Constant::of).collect()))
            }
            Shape::List(items) => {
                self.for_each(subject.clone(), |this| this.shape(&Operand::Item, items))
            }
            Shape::Either(shapes) => {
                Test::or(shapes.iter().map(|shape| self.shape(subject, shape)))
            }
            Shape::Bounded { shape, op, limit } => {
                let length = || Operand::Length(Box::new(subject.clone()));
                let measure = if shape.is_numeric() {
                    subject.clone()
                } else {
                    length()
                };
                let limit = Operand::Constant(Constant::Json(limit.to_string()));
                Test::and([self.shape(subject, shape), relate(measure, *op, limit)])
            }
            Shape::Object { .. } => {
                let gates = self.member_gates("", subject, &Path(Vec::new()), shape);
                Test::and(
                    [subject.is(Kind::Object)]
                        .into_iter()
                        .chain(gates.into_iter().map(|gate| gate.passes)),
                )
            }
        }
    }

    /// One gate for stray keys, and one for each declared key of an object.
    fn member_gates(
        &mut self,
        id: &'static str,
        object: &Operand,
        path: &Path,
        shape: &Shape,
    ) -> Vec<Gate> {
        let mut gates = Vec::new();
        if let Shape::Object {
            fields,
            open: false,
        } = shape
        {
            self.read_whole(object);
            let known = Constant::texts(fields.iter().map(|field| &field.name));
            let reason = vec![
                say(format!("{path} has the undeclared key ")),
                Step::SayStrayKey(object.clone(), known.clone()),
            ];
            gates.push(Gate {
                id,
                passes: !object.holds(Predicate::HasStrayKey(known)),
                reason,
            });
        }
        for field in shape.fields() {
            let member = self.member(object, &field.name);
            let fits = self.shape(&member, &field.shape);
            let passes = if field.required {
                fits
            } else {
                Test::or([!member.exists(), fits])
            };
            let needs = format!("needs {}", clipped(field.shape.to_string(), 200));
            gates.push(Gate {
                id,
                passes,
                reason: says_value(path.join(&field.name), member, &needs),
            });
        }
        gates
    }

    /// What the author's envelope schema asks of every message.
    pub fn envelope_gates(&mut self) -> Vec<Gate> {
        let Some(shape) = &self.policy.envelope else {
            return Vec::new();
        };
        self.member_gates(
            "envelope",
            &Operand::Field(field::ENVELOPE),
            &Path::of(&["envelope"]),
            shape,
        )
    }

    /// The type of message and the arguments.
    pub fn action_gates(&mut self, action: &Action) -> Vec<Gate> {
        let message = Operand::Field(field::TYPE);
        let answers = format!("this action answers {}", joined(&action.on, ", "));
        let reason = says_value("envelope.type", message.clone(), &answers);
        let mut gates = vec![Gate {
            id: "policy",
            passes: message.one_of_texts(&action.on),
            reason,
        }];
        if let Some(shape) = &action.args {
            let path = Path::of(&ARGS);
            let args = Operand::Field(self.field(&path));
            let passes = Test::or([!args.exists(), args.is(Kind::Object)]);
            gates.push(Gate {
                id: "args",
                passes,
                reason: says_value("args", args.clone(), "needs an object"),
            });
            gates.extend(self.member_gates("args", &args, &path, shape));
        }
        gates
    }

    pub fn phase(&self) -> Option<Operand> {
        self.policy.phases.first().map(|initial| Operand::Phase {
            initial: initial.clone(),
        })
    }

    /// The phase is one of the policy's, and one that the rule runs in.
    pub fn phase_gates(&self, rule: &Rule) -> Vec<Gate> {
        let Some(phase) = self.phase() else {
            return Vec::new();
        };
        let gate = |id, phases: Vec<&String>, note: String| Gate {
            id,
            passes: phase.one_of_texts(phases),
            reason: says_value("the phase", phase.clone(), &note),
        };
        let mut gates = vec![gate(
            "memory",
            self.policy.phases.iter().collect(),
            "not a phase of this policy".to_owned(),
        )];
        if !rule.transitions.is_empty() {
            let sources: Vec<_> = rule
                .transitions
                .iter()
                .map(|transition| &transition.from)
                .collect();
            let note = format!("needs {}", joined(&sources, " or "));
            gates.push(gate("phase", sources, note));
        }
        gates
    }

    pub(super) fn amount(&mut self, limit: &Limit) -> Operand {
        limit
            .sum
            .as_ref()
            .map_or(Operand::Constant(Constant::Json("1".to_owned())), |term| {
                self.term(term)
            })
    }

    pub fn clause(&mut self, clause: &Clause) -> ClauseTests<'p> {
        let paths = clause.check.paths();
        let read = self
            .policy
            .holes
            .iter()
            .filter(|hole| paths.iter().any(|path| path.hole() == Some(&hole.name)));
        let holes: Vec<_> = read
            .map(|hole| (self.child(field::HOLES, &hole.name), hole))
            .collect();
        let (unusable, fails) = match &clause.check {
            Check::Require(condition) => (Test::FALSE, !self.condition(condition)),
            Check::Deny(condition) => (Test::FALSE, self.condition(condition)),
            Check::Ask => (Test::FALSE, Test::TRUE),
            Check::Limit(limit) => {
                let amount = self.amount(limit);
                let unusable = if limit.sum.is_some() {
                    !amount.holds(Predicate::IsAmount)
                } else {
                    Test::FALSE
                };
                let (counter, cap) = (limit.counter.clone(), limit.cap.clone());
                (
                    unusable,
                    !Test::Fits {
                        counter,
                        window_ms: limit.window_ms,
                        amount,
                        cap,
                    },
                )
            }
        };
        ClauseTests {
            misanswered: Test::or(holes.iter().map(|(field, hole)| misanswered(*field, hole))),
            unanswered: Test::or(
                holes
                    .iter()
                    .map(|(field, _)| !Operand::Field(*field).exists()),
            ),
            holes,
            unusable,
            fails,
        }
    }
}

pub(super) fn misanswered(field: Field, hole: &Hole) -> Test {
    let answer = Operand::Field(field);
    Test::and([
        answer.exists(),
        !answer.holds(Predicate::OneOf(
            hole.answers.iter().map(Constant::of).collect(),
        )),
    ])
}

fn relate(left: Operand, op: Operator, right: Operand) -> Test {
    match op {
        Operator::Eq => match (left, right) {
            (subject, Operand::Constant(constant)) | (Operand::Constant(constant), subject) => {
                subject.holds(Predicate::OneOf(vec![constant]))
            }
            (left, right) => Test::Relates(left, Relation::Same, right),
        },
        Operator::Neq => Test::and([
            left.exists(),
            right.exists(),
            !relate(left, Operator::Eq, right),
        ]),
        Operator::Includes => Test::Relates(left, Relation::Includes, right),
        Operator::In => Test::Relates(right, Relation::Includes, left),
        Operator::NotIn => Test::and([
            left.exists(),
            right.is(Kind::List),
            !relate(left, Operator::In, right),
        ]),
        Operator::Lt => Test::Relates(left, Relation::LessThan, right),
        Operator::Le => Test::Relates(left, Relation::AtMost, right),
        Operator::Gt => Test::Relates(right, Relation::LessThan, left),
        Operator::Ge => Test::Relates(right, Relation::AtMost, left),
    }
}
