//! When a condition is false only because a value is absent, or of a kind that it cannot take.

use skillguard_core::Kind;
use skillguard_format::condition::{Condition, Operator, Path, Term};
use skillguard_format::program::{Operand, Predicate, Relation, Test};
use skillguard_format::shape::Shape;

use crate::lint::LintedRule;

/// One way for a condition to be skipped.
pub(super) struct Skip<'c> {
    /// The field to blame. An item of a list has none, and its list is blamed.
    pub path: Option<&'c Path>,
    /// The value is absent or unusable.
    pub when: Test,
}

/// What an operator needs of one operand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    Presence,
    Number,
    String,
    List,
    AbsolutePath,
    /// A number, or a timestamp in text.
    Timestamp,
}

impl Need {
    fn is_met_by(self, value: &Operand) -> Test {
        // Only a number is at most itself.
        let is_number = Test::Relates(value.clone(), Relation::AtMost, value.clone());
        match self {
            Need::Presence => value.exists(),
            Need::Number => is_number,
            Need::String => value.is(Kind::String),
            Need::List => value.is(Kind::List),
            Need::AbsolutePath => value.holds(Predicate::IsAbsolutePath),
            Need::Timestamp => Test::or([is_number, value.is_timestamp()]),
        }
    }
}

/// The operands of a condition that joins no others, each with what is needed of it.
fn needs(atom: &Condition) -> Vec<(&Term, Need)> {
    match atom {
        Condition::Compare { left, op, right } => match op {
            Operator::Eq | Operator::Neq => vec![(left, Need::Presence), (right, Need::Presence)],
            Operator::In | Operator::NotIn => vec![(left, Need::Presence), (right, Need::List)],
            Operator::Includes => vec![(left, Need::List), (right, Need::Presence)],
            Operator::Lt | Operator::Le | Operator::Gt | Operator::Ge => {
                vec![(left, Need::Number), (right, Need::Number)]
            }
        },
        Condition::FresherThan { term, text, .. } | Condition::InFuture { term, text } => {
            vec![(term, if *text { Need::Timestamp } else { Need::Number })]
        }
        Condition::Like { term, .. } => vec![(term, Need::String)],
        Condition::Under { term, .. } => vec![(term, Need::AbsolutePath)],
        Condition::All { list, .. } => vec![(list, Need::List)],
        Condition::Exists(_) | Condition::Absent(_) | Condition::And(_) | Condition::Or(_) => {
            Vec::new()
        }
    }
}

/// The ways for `condition` to be skipped. Nothing is taken from a schema on trust: what is checked
/// on every request rules a way out, and the prover knows what that is.
pub(super) fn skips<'c>(rule: &mut LintedRule<'_>, condition: &'c Condition) -> Vec<Skip<'c>> {
    let atoms = condition.atoms();
    let asked_for: Vec<&Term> = atoms
        .iter()
        .filter(|atom| matches!(atom, Condition::Exists(_) | Condition::Absent(_)))
        .flat_map(|atom| atom.terms())
        .collect();
    let mut found = Vec::new();
    for atom in atoms {
        for (term, need) in needs(atom) {
            if !term.is_constant() {
                let when = is_unfit(rule, &asked_for, term, need);
                found.push(Skip {
                    path: term.path(),
                    when,
                });
                found.extend(skip_by_type(rule, term));
            }
        }
        if let Condition::All { list, body } = atom {
            found.extend(skips_of_items(rule, list, body));
        }
    }
    found
}

/// A field of the state whose type nothing checks may have a value that its schema rules out, such as
/// `"Away"` for `"away"`.
fn skip_by_type<'c>(rule: &mut LintedRule<'_>, term: &'c Term) -> Option<Skip<'c>> {
    let path = term.path()?;
    let shape = unchecked_shape(rule, path)?;
    let value = rule.lowering.term(without_functions(term));
    let fits = rule.lowering.fits_shape(&value, &shape);
    Some(Skip {
        path: Some(path),
        when: Test::and([value.exists(), !fits]),
    })
}

/// The type that the schema gives a field of the state, if the rule does not hold the field to it.
pub(super) fn unchecked_shape(rule: &LintedRule<'_>, path: &Path) -> Option<Shape> {
    if !path.is_state() || rule.checks_state_at(path) {
        return None;
    }
    let member = rule.types.at(path)?;
    let shape = rule.types.schemas.state_shape(&member.of, &[], &[]);
    (shape != Shape::Any).then_some(shape)
}

/// The ways for the body of an `all` to be skipped on some item.
fn skips_of_items<'c>(
    rule: &mut LintedRule<'_>,
    list: &'c Term,
    body: &'c Condition,
) -> Vec<Skip<'c>> {
    let operand = rule.lowering.term(list);
    let mut found = Vec::new();
    for skip in skips(rule, body) {
        let on_no_item = Test::All(operand.clone(), Box::new(!skip.when));
        found.push(Skip {
            path: skip.path.or(list.path()),
            when: Test::and([operand.is(Kind::List), !on_no_item]),
        });
    }
    found
}

/// The term is absent or does not meet the need. `asked_for` has the terms that its condition tests
/// with `exists` or `absent`.
fn is_unfit(rule: &mut LintedRule<'_>, asked_for: &[&Term], term: &Term, need: Need) -> Test {
    let field = without_functions(term);
    let is_unusable = !need.is_met_by(&rule.lowering.term(term));
    // An author who asks whether the field exists, or an object around it, has thought about its absence.
    let mut tests = vec![is_unusable];
    for asked in asked_for {
        if *asked == field || is_state_object_around(asked, field) {
            tests.push(rule.lowering.term(asked).exists());
        }
    }
    Test::and(tests)
}

fn is_state_object_around(outer: &Term, inner: &Term) -> bool {
    matches!((outer, inner), (Term::Path(outer), Term::Path(inner))
        if outer.is_state() && inner.after(&outer.0).is_some())
}

/// The `x` of `len(host(x))`.
fn without_functions(term: &Term) -> &Term {
    match term {
        Term::Host(inner) | Term::Domain(inner) | Term::Len(inner) => without_functions(inner),
        Term::Path(_) | Term::Item(_) | Term::Value(_) => term,
    }
}
