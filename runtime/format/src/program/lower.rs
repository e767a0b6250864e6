//! Turns terms, conditions and clauses into operands and tests.

use serde_json::Value;
use skillguard_core::{Field, Kind, LAST_SECOND, TimeForm, field};

use super::{Constant, Fields, Operand, Predicate, Relation, Seconds, Test};
use crate::bundle::{Check, Clause, Hole, Limit, Policy, Rule};
use crate::condition::{Condition, Operator, Path, Term};
use crate::shape::Shape;

/// The ways that a clause can fail, in the order that they are tried.
pub struct ClauseTests<'p> {
    /// The holes that the clause reads, each with the field that holds its answer.
    pub holes: Vec<(Field, &'p Hole)>,
    /// A hole's answer is outside its set. This denies.
    pub misanswered: Test,
    /// A hole has no answer. This denies.
    pub unanswered: Test,
    /// A limit's term is not an amount, or not a key. This denies.
    pub unusable: Test,
    /// The check itself fails. This leads to the clause's own verdict.
    pub fails: Test,
}

/// Turns the parts of one policy into tests, and numbers the fields that they read on the way.
pub struct Lowering<'p> {
    pub policy: &'p Policy,
    pub fields: Fields,
    /// Whether this is the body of an `all`.
    in_loop: bool,
    /// Whether this is the condition of a `deny`.
    in_deny: bool,
}

/// The form for a condition's `text` flag.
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
            in_deny: false,
        }
    }

    /// The field at the path, which is numbered if it is new.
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

    pub(super) fn member(&mut self, object: &Operand, key: &str) -> Operand {
        if let Operand::Field(parent) = object {
            Operand::Field(self.child(*parent, key))
        } else {
            Operand::Member(Box::new(object.clone()), key.to_owned())
        }
    }

    /// The operand that gives the term's value.
    pub fn term(&mut self, term: &Term) -> Operand {
        match term {
            Term::Path(path) if self.in_loop => Operand::FieldInLoop(self.field(path)),
            Term::Path(path) => Operand::Field(self.field(path)),
            Term::Item(keys) => keys
                .iter()
                .fold(Operand::Item, |object, key| self.member(&object, key)),
            Term::Value(value) => Operand::Constant(Constant::of(value)),
            Term::Host(inner) => Operand::Host(Box::new(self.term(inner))),
            Term::Domain(inner) => Operand::Domain(Box::new(self.term(inner))),
            Term::Len(inner) => Operand::Length(Box::new(self.whole_term(inner))),
        }
    }

    /// The operand for a term that is compared or measured as a whole.
    fn whole_term(&mut self, term: &Term) -> Operand {
        let operand = self.term(term);
        self.read_whole(&operand);
        operand
    }

    /// Notes that a test looks inside the operand's value.
    pub(super) fn read_whole(&mut self, operand: &Operand) {
        if let Operand::Field(field) | Operand::FieldInLoop(field) = operand {
            self.fields.mark_read_whole(*field);
        }
    }

    /// The test that `list` is a list, and that the test which `body` makes holds for each item.
    pub(super) fn for_each(&mut self, list: Operand, body: impl FnOnce(&mut Self) -> Test) -> Test {
        self.read_whole(&list);
        let was_in_loop = std::mem::replace(&mut self.in_loop, true);
        let body = body(self);
        self.in_loop = was_in_loop;
        Test::All(list, Box::new(body))
    }

    /// The test that the condition holds.
    pub fn condition(&mut self, condition: &Condition) -> Test {
        match condition {
            Condition::Compare { left, op, right } => self.compare(left, *op, right),
            Condition::FresherThan {
                term,
                seconds,
                text,
            } => {
                let is_fresh = Predicate::FresherThan(Seconds::new(*seconds), time_form(*text));
                self.term(term).holds(is_fresh)
            }
            Condition::InFuture { term, text } => self.in_future(term, time_form(*text)),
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
                self.for_each(list, |lowering| lowering.condition(body))
            }
            Condition::And(parts) => Test::and(parts.iter().map(|part| self.condition(part))),
            Condition::Or(parts) => Test::or(parts.iter().map(|part| self.condition(part))),
        }
    }

    /// A time in milliseconds is not in the future, so it fails a `require`. It must not get past a
    /// `deny` for the same reason, so there it counts.
    fn in_future(&mut self, term: &Term, form: TimeForm) -> Test {
        let time = self.term(term);
        let is_ahead = time.holds(Predicate::InFuture(form));
        if !self.in_deny {
            return is_ahead;
        }
        let last_second = Operand::Constant(Constant::Json(LAST_SECOND.to_string()));
        Test::or([is_ahead, relate(time, Operator::Gt, last_second)])
    }

    fn compare(&mut self, left: &Term, op: Operator, right: &Term) -> Test {
        match (op, right) {
            (Operator::Includes, _) => self.compare(right, Operator::In, left),
            (Operator::In | Operator::NotIn, Term::Value(Value::Array(values))) => {
                let subject = self.whole_term(left);
                let listed = subject.one_of(values);
                if op == Operator::In {
                    listed
                } else {
                    Test::and([subject.exists(), !listed])
                }
            }
            _ => relate(self.whole_term(left), op, self.whole_term(right)),
        }
    }

    /// The value that picks a key in memory, if `by` names one.
    pub(super) fn by(&mut self, by: &Option<Term>) -> Option<Operand> {
        by.as_ref().map(|term| self.term(term))
    }

    /// The phase that the rule sees, if the policy has phases.
    pub fn phase(&mut self, rule: &Rule) -> Option<Operand> {
        let initial = self.policy.phases.first()?.clone();
        let by = self.by(&rule.phase_by).map(Box::new);
        Some(Operand::Phase { by, initial })
    }

    /// What one request adds to the limit's counter.
    pub(super) fn amount(&mut self, limit: &Limit) -> Operand {
        match &limit.sum {
            Some(term) => self.term(term),
            None => Operand::Constant(Constant::Json("1".to_owned())),
        }
    }

    /// The tests for each way that a clause of the rule can fail.
    pub fn clause(&mut self, rule: &Rule, clause: &Clause) -> ClauseTests<'p> {
        let holes = self.holes_read_by(clause);
        let wrong_answers = holes.iter().map(|(field, hole)| misanswered(*field, hole));
        let missing_answers = holes
            .iter()
            .map(|(field, _)| !Operand::Field(*field).exists());
        ClauseTests {
            misanswered: Test::or(wrong_answers),
            unanswered: Test::or(missing_answers),
            unusable: self.unusable(&clause.check),
            fails: self.fails(rule, &clause.check),
            holes,
        }
    }

    /// Each hole that the clause reads, with the field that holds its answer.
    fn holes_read_by(&mut self, clause: &Clause) -> Vec<(Field, &'p Hole)> {
        let paths = clause.check.paths();
        let mut holes = Vec::new();
        for hole in &self.policy.holes {
            if paths.iter().any(|path| path.hole() == Some(&hole.name)) {
                holes.push((self.child(field::HOLES, &hole.name), hole));
            }
        }
        holes
    }

    /// The test of whether the check is a limit whose sum is no amount, or whose `by` is no key.
    fn unusable(&mut self, check: &Check) -> Test {
        let Check::Limit(limit) = check else {
            return Test::FALSE;
        };
        let sum = limit.sum.as_ref().map(|term| self.term(term));
        let no_amount = sum.map(|sum| !sum.holds(Predicate::IsAmount));
        let no_key = self.by(&limit.by).map(|by| !by.is_key());
        Test::or(no_amount.into_iter().chain(no_key))
    }

    fn fails(&mut self, rule: &Rule, check: &Check) -> Test {
        match check {
            Check::Require(condition) => !self.condition(condition),
            Check::Deny(condition) => {
                self.in_deny = true;
                let holds = self.condition(condition);
                self.in_deny = false;
                holds
            }
            Check::Ask => Test::TRUE,
            Check::InPhase(phases) => self
                .phase(rule)
                .map_or(Test::TRUE, |phase| !phase.one_of_texts(phases)),
            Check::Limit(limit) => !Test::Fits {
                by: self.by(&limit.by),
                counter: limit.counter.clone(),
                window_ms: limit.window_ms,
                amount: self.amount(limit),
                cap: limit.cap.clone(),
            },
        }
    }
}

/// The test of whether the hole at `field` has an answer that is not one of its own.
pub(super) fn misanswered(field: Field, hole: &Hole) -> Test {
    let answer = Operand::Field(field);
    Test::and([answer.exists(), !answer.one_of(&hole.answers)])
}

/// The test for `left op right`. Like every operator, `!=` and `not in` are false on a missing value.
pub(super) fn relate(left: Operand, op: Operator, right: Operand) -> Test {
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
