//! Turns a `deny` into the `require` of its opposite, which fails closed.

use skillguard_format::condition::{Condition, Operator};
use skillguard_grammar::Token;
use skillguard_grammar::ast::Span;

use crate::diagnostic::{Edit, Fix};
use crate::files::Location;
use crate::index::ClauseSource;
use crate::lint::LintedRule;

/// What holds of usable values where the condition does not, if the language can say that.
pub(super) fn opposite(condition: &Condition) -> Option<Condition> {
    let opposites = |parts: Vec<Condition>| parts.iter().map(opposite).collect::<Option<_>>();
    Some(match condition.clone() {
        Condition::Compare { left, op, right } => match opposite_operator(op) {
            Some(op) => Condition::Compare { left, op, right },
            None => Condition::Compare {
                left: right,
                op: Operator::NotIn,
                right: left,
            },
        },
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
        Condition::And(parts) => Condition::Or(opposites(parts)?),
        Condition::Or(parts) => Condition::And(opposites(parts)?),
        Condition::FresherThan { .. }
        | Condition::InFuture { .. }
        | Condition::Under { .. }
        | Condition::All { .. } => return None,
    })
}

/// `includes` has none. Its opposite is `not in`, with the operands swapped.
fn opposite_operator(op: Operator) -> Option<Operator> {
    Some(match op {
        Operator::Eq => Operator::Neq,
        Operator::Neq => Operator::Eq,
        Operator::In => Operator::NotIn,
        Operator::NotIn => Operator::In,
        Operator::Lt => Operator::Ge,
        Operator::Ge => Operator::Lt,
        Operator::Le => Operator::Gt,
        Operator::Gt => Operator::Le,
        Operator::Includes => return None,
    })
}

/// The fix that rewrites the clause, if that loses nothing of its text. `opposite` is the opposite
/// of its condition, as source.
pub(super) fn into_require(
    rule: &LintedRule<'_>,
    condition: &Condition,
    source: &ClauseSource,
    opposite: String,
) -> Option<Fix> {
    let at = source.condition?;
    // A field is held to its schema only for as long as a `deny` reads it.
    let paths = condition.paths();
    if paths.iter().any(|path| rule.checks_state_at(path)) {
        return None;
    }
    // Swapping one operator keeps the author's constants and variables as they are written.
    let condition_edit = match swap_operator(rule, condition, at) {
        Some(edit) => edit,
        None if rule.is_only_user_of(source) && rule.can_rewrite(at) => Edit { at, text: opposite },
        None => return None,
    };
    let start = source.at.span.start;
    let keyword_edit = Edit {
        at: at.file.at(Span::new(start, start + "deny".len())),
        text: "require".to_owned(),
    };
    let edits = vec![keyword_edit, condition_edit];
    Some(Fix::new("Turn the `deny` into a `require`", edits))
}

/// The edit that negates the condition at `at`, if that takes the change of just one token.
fn swap_operator(rule: &LintedRule<'_>, condition: &Condition, at: Location) -> Option<Edit> {
    let tokens = rule.sources[at.file].lexemes_in(at.span);
    let is_compound = matches!(
        condition,
        Condition::And(_) | Condition::Or(_) | Condition::All { .. }
    );
    if is_compound || tokens.iter().any(|lexeme| lexeme.token == Token::Not) {
        return None;
    }
    let mut swaps = Vec::new();
    for lexeme in tokens {
        if let Some(text) = opposite_token(lexeme.token) {
            swaps.push(Edit {
                at: at.file.at(lexeme.span),
                text: text.to_owned(),
            });
        }
    }
    if swaps.len() == 1 { swaps.pop() } else { None }
}

fn opposite_token(operator: Token) -> Option<&'static str> {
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
