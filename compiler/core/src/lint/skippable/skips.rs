//! When a condition is false only because a value is absent, or of a kind that it cannot take.

use skillguard_core::Kind;
use skillguard_format::condition::{Condition, Operator, Path, Term};
use skillguard_format::program::{Operand, Predicate, Relation, Test};

use crate::lint::LintedRule;
use crate::schema::{Kinds, Member, Type};
use crate::types::Function;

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
    /// The kinds of which a schema has to promise one.
    fn kinds(self) -> Kinds {
        match self {
            Need::Presence => Kinds::ANY,
            Need::Number => Kinds::NUMBER,
            Need::String | Need::AbsolutePath => Kinds::STRING,
            Need::List => Kinds::ARRAY,
            Need::Timestamp => Kinds::NUMBER.or(Kinds::STRING),
        }
    }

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

/// The ways for `condition` to be skipped that the types leave open. Inside an `all` over a list in
/// the state, `item` is the type of its items.
pub(super) fn skips<'c>(
    rule: &mut LintedRule<'_>,
    condition: &'c Condition,
    item: Option<&Type>,
) -> Vec<Skip<'c>> {
    let mut found = Vec::new();
    for atom in condition.atoms() {
        for (term, need) in needs(atom) {
            if !term.is_constant() {
                let when = is_unfit(rule, condition, term, need, item);
                found.push(Skip {
                    path: term.path(),
                    when,
                });
            }
        }
        if let Condition::All { list, body } = atom {
            found.extend(skips_of_items(rule, list, body));
        }
    }
    found.retain(|skip| skip.when != Test::FALSE);
    found
}

/// The ways for the body of an `all` to be skipped on some item.
fn skips_of_items<'c>(
    rule: &mut LintedRule<'_>,
    list: &'c Term,
    body: &'c Condition,
) -> Vec<Skip<'c>> {
    let state_path = list.path().filter(|path| path.is_state());
    let member = state_path.and_then(|path| rule.types.at(path));
    let item = member.map(|member| rule.types.schemas.items(&member.of));
    let operand = rule.lowering.term(list);
    let mut found = Vec::new();
    for skip in skips(rule, body, item.as_ref()) {
        let on_no_item = Test::All(operand.clone(), Box::new(!skip.when));
        found.push(Skip {
            path: skip.path.or(list.path()),
            when: Test::and([operand.is(Kind::List), !on_no_item]),
        });
    }
    found
}

/// The term, which stands in `condition`, is absent or does not meet the need.
fn is_unfit(
    rule: &mut LintedRule<'_>,
    condition: &Condition,
    term: &Term,
    need: Need,
    item: Option<&Type>,
) -> Test {
    let (argument, needed_kinds) = match term {
        Term::Host(inner) => (&**inner, Function::Host.takes()),
        Term::Len(inner) => (&**inner, Function::Len.takes()),
        Term::Path(_) | Term::Item(_) | Term::Value(_) => (term, need.kinds()),
    };
    let promised = promised_by_schema(rule, argument, item);
    let is_always_there = promised.as_ref().is_some_and(|member| member.required);
    let is_always_usable =
        promised.is_some_and(|member| rule.types.schemas.kinds(&member.of).within(needed_kinds));

    let field = without_functions(term);
    let value = rule.lowering.term(term);
    let is_there = rule.lowering.term(field).exists();
    // An author who asks whether the field exists has thought about its absence.
    let absence_is_meant = condition.atoms().iter().any(|atom| {
        matches!(atom, Condition::Exists(asked) | Condition::Absent(asked) if asked == field)
    });
    let mut ways = Vec::new();
    if !is_always_there && !absence_is_meant {
        ways.push(!is_there.clone());
    }
    if !is_always_usable {
        ways.push(Test::and([is_there, !need.is_met_by(&value)]));
    }
    Test::or(ways)
}

/// The `x` of `len(host(x))`.
fn without_functions(term: &Term) -> &Term {
    match term {
        Term::Host(inner) | Term::Len(inner) => without_functions(inner),
        Term::Path(_) | Term::Item(_) | Term::Value(_) => term,
    }
}

/// What the state's schema promises of the term. Of a claim nothing is promised: there only what is
/// checked on every request counts, and the prover knows that.
fn promised_by_schema(rule: &LintedRule<'_>, term: &Term, item: Option<&Type>) -> Option<Member> {
    match term {
        Term::Path(path) if path.is_state() => rule.types.at(path),
        Term::Item(keys) => rule.types.schemas.member_at(item?, keys),
        Term::Path(_) | Term::Value(_) | Term::Host(_) | Term::Len(_) => None,
    }
}
