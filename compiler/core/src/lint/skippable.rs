//! `skippable-deny`: a `deny` is skipped when its field is absent or of a kind that it cannot take.

use skillguard_core::{Kind, Verdict};
use skillguard_format::bundle::{Check, Otherwise};
use skillguard_format::condition::{Condition, Operator, Path, Term};
use skillguard_format::program::{Operand, Predicate, Relation, Test};
use skillguard_grammar::Token;
use skillguard_grammar::ast::Span;

use super::Examination;
use super::example::shown;
use super::fix::appended;
use crate::code::Code;
use crate::diagnostic::{Diagnostic, Edit, Fix, Severity};
use crate::index::ClauseSource;
use crate::prove::Proof;
use crate::schema::{Kinds, Type};

/// What an operator needs of one operand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    Presence,
    Number,
    String,
    List,
    AbsolutePath,
    Timestamp { text: bool },
}

fn needs(atom: &Condition) -> Vec<(&Term, Need)> {
    match atom {
        Condition::Compare { left, op, right } => match op {
            Operator::Eq | Operator::Neq => vec![(left, Need::Presence), (right, Need::Presence)],
            Operator::In | Operator::NotIn => vec![(left, Need::Presence), (right, Need::List)],
            Operator::Includes => vec![(left, Need::List), (right, Need::Presence)],
            _ => vec![(left, Need::Number), (right, Need::Number)],
        },
        Condition::FresherThan { term, text, .. } | Condition::InFuture { term, text } => {
            vec![(term, Need::Timestamp { text: *text })]
        }
        Condition::Like { term, .. } => vec![(term, Need::String)],
        Condition::Under { term, .. } => vec![(term, Need::AbsolutePath)],
        Condition::All { list, .. } => vec![(list, Need::List)],
        Condition::Exists(_) | Condition::Absent(_) | Condition::And(_) | Condition::Or(_) => {
            Vec::new()
        }
    }
}

fn is_met(need: Need, value: &Operand) -> Test {
    let is_number = Test::Relates(value.clone(), Relation::AtMost, value.clone());
    match need {
        Need::Presence => value.exists(),
        Need::String => value.is(Kind::String),
        Need::List => value.is(Kind::List),
        Need::AbsolutePath => value.holds(Predicate::IsAbsolutePath),
        Need::Number | Need::Timestamp { text: false } => is_number,
        Need::Timestamp { text: true } => Test::or([is_number, value.is_timestamp()]),
    }
}

/// Whether the state's schema promises a usable value. For a claim, only what is checked on every
/// request counts, and the prover knows that.
fn schema_promises(
    rule: &Examination<'_>,
    term: &Term,
    need: Need,
    item: Option<&Type>,
) -> (bool, bool) {
    let (schemas, measurable) = (
        rule.types.schemas,
        Kinds::STRING.or(Kinds::ARRAY).or(Kinds::OBJECT),
    );
    let (inner, takes) = match (term, need) {
        (Term::Host(inner), _) => (&**inner, Kinds::STRING),
        (Term::Len(inner), _) => (&**inner, measurable),
        (_, Need::Presence) => (term, Kinds::ANY),
        (_, Need::Number | Need::Timestamp { text: false }) => (term, Kinds::NUMBER),
        (_, Need::Timestamp { text: true }) => (term, Kinds::NUMBER.or(Kinds::STRING)),
        (_, Need::String | Need::AbsolutePath) => (term, Kinds::STRING),
        (_, Need::List) => (term, Kinds::ARRAY),
    };
    let member = match inner {
        Term::Path(path) if path.is_state() => rule
            .types
            .at(path)
            .map(|member| (member.of, member.required)),
        Term::Item(keys) => item.and_then(|item| {
            keys.iter()
                .try_fold((item.clone(), true), |(of, required), key| {
                    schemas
                        .member(&of, key)
                        .map(|member| (member.of, required && member.required))
                })
        }),
        _ => None,
    };
    member.map_or((false, false), |(of, required)| {
        (required, schemas.kinds(&of).within(takes))
    })
}

/// The path that one operand reads, and when the types let it be unusable.
fn skips<'c>(
    rule: &mut Examination<'_>,
    whole: &'c Condition,
    item: Option<&Type>,
) -> Vec<(Option<&'c Path>, Test)> {
    let mut found = Vec::new();
    for atom in whole.atoms() {
        for (term, need) in needs(atom)
            .into_iter()
            .filter(|(term, _)| !term.is_constant())
        {
            let (present, usable) = schema_promises(rule, term, need, item);
            let value = rule.lowering.term(term);
            let (mut source, mut spelled) = (&value, term);
            while let (
                Operand::Host(inner) | Operand::Length(inner),
                Term::Host(inner_term) | Term::Len(inner_term),
            ) = (source, spelled)
            {
                (source, spelled) = (inner, inner_term);
            }
            // An author who asks whether it exists has thought about its absence.
            let considered = whole.atoms().iter().any(
                |atom| matches!(atom, Condition::Exists(own) | Condition::Absent(own) if own == spelled),
            );
            let absent = if present || considered {
                Test::FALSE
            } else {
                !source.exists()
            };
            let unusable = if usable {
                Test::FALSE
            } else {
                Test::and([source.exists(), !is_met(need, &value)])
            };
            found.push((term.path(), Test::or([absent, unusable])));
        }
        if let Condition::All { list, body } = atom {
            let items = list
                .path()
                .filter(|path| path.is_state())
                .and_then(|path| rule.types.at(path))
                .map(|member| rule.types.schemas.items(&member.of));
            let operand = rule.lowering.term(list);
            for (path, skip) in skips(rule, body, items.as_ref())
                .into_iter()
                .filter(|(_, skip)| *skip != Test::FALSE)
            {
                found.push((
                    path.or(list.path()),
                    Test::and([
                        operand.is(Kind::List),
                        !Test::All(operand.clone(), Box::new(!skip)),
                    ]),
                ));
            }
        }
    }
    found
}

pub(super) fn check(rule: &mut Examination<'_>) -> Proof<()> {
    for (clause, source) in rule.clauses() {
        let Check::Deny(condition) = &clause.check else {
            continue;
        };
        let mut skips = skips(rule, condition, None);
        skips.sort_by_key(|(path, _)| path.is_some_and(Path::is_trusted));
        // A person who confirms is not told that a stricter clause was skipped.
        let confirmed = if clause.otherwise == Otherwise::Confirm {
            Test::FALSE
        } else {
            Test::Confirmed
        };
        let allowed = rule.tests.at_most(Verdict::Allow, &confirmed);
        for (path, skip) in skips
            .into_iter()
            .filter_map(|(path, skip)| Some((path?, skip)))
            .filter(|(_, skip)| *skip != Test::FALSE)
        {
            if !rule.possible(&[&allowed, &skip])? {
                continue;
            }
            let mut finding = Diagnostic::new(
                Code::SkippableDeny,
                source.at,
                format!("this `deny` is skipped when `{path}` is absent or unusable"),
            );
            if path.is_trusted() {
                finding.severity = Severity::Warning;
                finding = finding.related(
                    rule.types
                        .at(path)
                        .and_then(|member| rule.types.schemas.location(&member.of, rule.sources)),
                    "the schema allows that",
                );
            }
            finding.counterexample =
                rule.example(&[&allowed, &skip], vec![!Test::Confirmed], |request| {
                    format!(
                        "allows a request in which `{path}` is {}",
                        shown(request, path)
                    )
                });
            let finding = offer(rule, finding, condition, source, path);
            rule.report(finding);
            break;
        }
    }
    Ok(())
}

fn offer(
    rule: &Examination<'_>,
    mut finding: Diagnostic,
    condition: &Condition,
    source: &ClauseSource,
    path: &Path,
) -> Diagnostic {
    let opposite = opposite(condition).map(|opposite| rule.spelled(&opposite));
    let present = rule.spelled(&Condition::Exists(Term::Path(path.clone())));
    match (&opposite, source.condition) {
        (Some(text), Some(at)) => {
            finding
                .help
                .push(format!("`require` fails closed: write `require {text}`"));
            let file = &rule.sources[at.file];
            let tokens = file.syntax.lexemes.iter().filter(|lexeme| {
                at.span.start <= lexeme.span.start && lexeme.span.end <= at.span.end
            });
            // Swapping one operator keeps the author's constants and variables as they are written.
            let operator = tokens
                .clone()
                .filter_map(|lexeme| Some((lexeme.span, swapped(lexeme.token)?)))
                .collect::<Vec<_>>();
            let inner = match operator.as_slice() {
                [(span, swapped)]
                    if !matches!(
                        condition,
                        Condition::And(_) | Condition::Or(_) | Condition::All { .. }
                    ) && tokens.clone().all(|lexeme| lexeme.token != Token::Not) =>
                {
                    Some(Edit {
                        at: at.file.at(*span),
                        text: (*swapped).to_owned(),
                    })
                }
                _ => (source.own && !rule.source.looped && rule.is_plain(at)).then(|| Edit {
                    at,
                    text: text.clone(),
                }),
            };
            let keyword = Edit {
                at: at.file.at(Span::new(
                    source.at.span.start,
                    source.at.span.start + "deny".len(),
                )),
                text: "require".to_owned(),
            };
            finding.fixes.extend(inner.map(|inner| Fix {
                title: "Turn the `deny` into a `require`".to_owned(),
                edits: vec![keyword, inner],
                automatic: true,
            }));
        }
        _ => finding
            .help
            .push("`require` what is acceptable instead, since `require` fails closed".to_owned()),
    }
    if finding.fixes.is_empty()
        && finding
            .counterexample
            .as_ref()
            .is_some_and(|example| crate::request::read(&example.request, &path.0).is_none())
    {
        finding.fixes.push(appended(
            "Require the field",
            rule.sources,
            rule.source,
            &[format!("require {present}")],
            true,
        ));
    }
    finding.help(format!(
        "or give it a required type that fits; if its absence is fine, write `deny {present} and ..`"
    ))
}

fn swapped(operator: Token) -> Option<&'static str> {
    Some(match operator {
        Token::Eq => "!=",
        Token::Neq => "==",
        Token::In => "not in",
        Token::Like => "not like",
        Token::Lt => ">=",
        Token::Le => ">",
        Token::Gt => "<=",
        Token::Ge => "<",
        _ => return None,
    })
}

/// Holds where the condition is false of usable values, if the language can say that.
fn opposite(condition: &Condition) -> Option<Condition> {
    let each = |parts: &[Condition]| parts.iter().map(opposite).collect::<Option<Vec<_>>>();
    Some(match condition.clone() {
        Condition::Compare {
            left,
            op: Operator::Includes,
            right,
        } => Condition::Compare {
            left: right,
            op: Operator::NotIn,
            right: left,
        },
        Condition::Compare { left, op, right } => {
            use Operator::*;
            let pairs = [(Eq, Neq), (In, NotIn), (Lt, Ge), (Le, Gt)];
            Condition::Compare {
                left,
                op: pairs
                    .into_iter()
                    .flat_map(|(a, b)| [(a, b), (b, a)])
                    .find(|(own, _)| *own == op)?
                    .1,
                right,
            }
        }
        Condition::Like {
            term,
            glob,
            negated,
        } => Condition::Like {
            term,
            glob,
            negated: !negated,
        },
        Condition::Exists(term) => Condition::Absent(term),
        Condition::Absent(term) => Condition::Exists(term),
        Condition::And(parts) => Condition::Or(each(&parts)?),
        Condition::Or(parts) => Condition::And(each(&parts)?),
        _ => return None,
    })
}
