//! What a field holds and who writes it, what a name stands for, and what an action takes.

use skillguard_compiler::index::{KeyUse, RuleSource, SymbolKind};
use skillguard_compiler::{Analysis, Code, Effect, OPERATOR_LEASE};
use skillguard_format::bundle::{Action, Privilege};
use skillguard_format::spelling::{joined, quoted};
use skillguard_grammar::Token;
use skillguard_grammar::ast::{Item, Span};
use tower_lsp_server::ls_types::{Hover, HoverContents};

use super::Cursor;
use crate::describe::{self, source_block};
use crate::markdown::{content, escaped, fenced, paragraphs};
use crate::{positions, vocabulary};

const MAX_COUNTEREXAMPLES: usize = 3;
/// How many of the other actions of a looped block are named.
const MAX_SIBLINGS: usize = 12;

/// What stands at the cursor, and the counterexamples of the findings there.
pub fn hover(cursor: &Cursor<'_>) -> Option<Hover> {
    let (span, text) = describe_cursor(cursor)?;
    let examples = counterexamples(cursor).take(MAX_COUNTEREXAMPLES);
    let text = paragraphs([text].into_iter().chain(examples));
    Some(Hover {
        contents: HoverContents::Markup(content(text)),
        range: Some(positions::range(cursor.file, span)),
    })
}

/// What the cursor is on, and Markdown about it.
fn describe_cursor(cursor: &Cursor<'_>) -> Option<(Span, String)> {
    let analysis = cursor.analysis;
    if let Some((at, key)) = cursor.find(&analysis.index.keys) {
        return Some((at.span, of_key(analysis, key)));
    }
    if let Some((at, symbol)) = cursor.find(&analysis.index.occurrences) {
        let text = match symbol.kind {
            SymbolKind::Action => {
                let mut actions = analysis.actions();
                let (action, source) =
                    actions.find(|(_, source)| source.name == symbol.definition)?;
                of_action(action, source)
            }
            _ => describe::symbol(analysis, symbol),
        };
        return Some((at.span, text));
    }
    of_action_name(cursor)
        .or_else(|| of_verdict_or_success(cursor))
        .or_else(|| of_word(cursor))
}

fn counterexamples(cursor: &Cursor<'_>) -> impl Iterator<Item = String> {
    let diagnostics = cursor.analysis.diagnostics.iter();
    diagnostics
        .filter(|found| cursor.is_on(found.at))
        .filter_map(|found| {
            let example = found.counterexample.as_ref()?;
            let lead = if example.earlier.is_empty() {
                "This request gets in"
            } else {
                "These requests get in, one after another"
            };
            let requests = example.earlier.iter().chain([&example.request]);
            let requests =
                paragraphs(requests.map(|request| fenced("json", &format!("{request:#}"))));
            let code = found.code.name();
            Some(format!("---\n\n{lead} (`{code}`):\n\n{requests}"))
        })
}

fn of_key(analysis: &Analysis, key: &KeyUse) -> String {
    let schemas = analysis.types(None).schemas;
    let name = match &key.path {
        Some(path) => path.to_string(),
        None => "this field of the item".to_owned(),
    };
    let presence = if key.required { "" } else { ", or absent" };
    let signature = format!("{name}: {}{presence}", schemas.describe(&key.of));
    paragraphs([
        fenced("text", &signature),
        describe::field(schemas, key.path.as_ref(), &key.of),
    ])
}

/// The verdict of a short rule, which means something else inside a block, or a word of `on success`.
fn of_verdict_or_success(cursor: &Cursor<'_>) -> Option<(Span, String)> {
    let syntax = &cursor.file.syntax;
    let lexeme = syntax
        .lexemes
        .iter()
        .find(|lexeme| lexeme.span.touches(cursor.offset))?;
    let starts_rule = syntax.items.iter().any(
        |item| matches!(&item.node, Item::ShortRule(rule) if rule.verdict.span == lexeme.span),
    );
    let word = if starts_rule {
        let mut rules = vocabulary::RULES.iter();
        rules.find(|word| word.label == lexeme.span.of(&cursor.file.text))?
    } else if matches!(lexeme.token, Token::OnOutcome | Token::Success) {
        &vocabulary::ON_SUCCESS
    } else {
        return None;
    };
    Some((lexeme.span, word.meaning.to_owned()))
}

/// A looped block makes several actions, and the first speaks for them.
fn of_action_name(cursor: &Cursor<'_>) -> Option<(Span, String)> {
    let mut here = cursor
        .analysis
        .actions()
        .filter(|(_, source)| cursor.is_on(source.name));
    let (action, source) = here.next()?;
    let mut parts = vec![of_action(action, source)];
    let siblings = here
        .take(MAX_SIBLINGS)
        .map(|(other, _)| quoted(&other.name));
    let siblings = joined(siblings, ", ");
    if !siblings.is_empty() {
        parts.push(format!("This block also makes {}.", escaped(&siblings)));
    }
    Some((source.name.span, paragraphs(parts)))
}

fn of_action(action: &Action, source: &RuleSource) -> String {
    let name = escaped(&quoted(&action.name));
    let effects = escaped(&action.effects.join(", "));
    let privilege = match &action.privilege {
        Privilege::High => "high privilege",
        Privilege::Lowered { .. } => "privilege lowered by its author",
        Privilege::Low | Privilege::Unstated => "low privilege",
    };
    let mut needs = vec![format!("on {}", action.on.join(", "))];
    if let Some(shape) = &action.args {
        needs.push(format!("args {shape}"));
    }
    if let Some(term) = &action.rule.phase_by {
        needs.push(format!("// in the phase of this {term}"));
    }
    needs.extend(action.rule.transitions.iter().map(ToString::to_string));
    needs.extend(action.rule.clauses.iter().map(ToString::to_string));
    let lead = "It is allowed only when all of this holds, with guards and contracts written out:";
    let caveat = if source.complete {
        ""
    } else {
        "It has errors, so some clauses are not shown."
    };
    paragraphs([
        format!("**{name}**: {effects} ({privilege})"),
        escaped(&action.description),
        lead.to_owned(),
        source_block(&needs.join("\n")),
        caveat.to_owned(),
    ])
}

/// One of the language's words: a keyword, the built-in guard, an effect, or the code in a waiver.
fn of_word(cursor: &Cursor<'_>) -> Option<(Span, String)> {
    let mut lexemes = cursor.file.syntax.lexemes.iter();
    let lexeme = lexemes.rfind(|lexeme| lexeme.span.touches(cursor.offset))?;
    let word = lexeme.span.of(&cursor.file.text);
    let text = if word == OPERATOR_LEASE {
        vocabulary::OPERATOR_LEASE
    } else if Effect::named(word).is_some_and(Effect::is_high_privilege) {
        vocabulary::HIGH_PRIVILEGE
    } else if lexeme.token == Token::Downloaded {
        vocabulary::meaning("runs")?
    } else if lexeme.token.is_keyword() {
        vocabulary::meaning(word)?
    } else {
        let code = Code::named(word).filter(|code| code.is_waivable())?;
        code.explanation()
    };
    Some((lexeme.span, text.to_owned()))
}
