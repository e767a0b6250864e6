//! What a field holds and who writes it, what a name stands for, and what an action takes.

use skillguard_compiler::index::{KeyUse, Occurrence, SymbolKind};
use skillguard_compiler::{Analysis, Code, Effect, Location, OPERATOR_LEASE};
use skillguard_format::bundle::{Action, Privilege};
use skillguard_format::condition::Path;
use skillguard_format::spelling::{clipped, joined, quoted};
use skillguard_grammar::ast::Span;
use tower_lsp_server::ls_types::{Hover, HoverContents};

use super::Cursor;
use crate::completion::vocabulary;
use crate::markdown::{content, escaped, fenced, paragraphs};
use crate::positions;

const MAX_SOURCE_BYTES: usize = 4000;

pub fn hover(cursor: &Cursor<'_>) -> Option<Hover> {
    let (analysis, index) = (cursor.analysis, &cursor.analysis.index);
    let key = || {
        cursor
            .find(&index.keys)
            .map(|(at, key)| (at.span, of_key(analysis, key)))
    };
    let symbol = || {
        cursor
            .find(&index.occurrences)
            .map(|(at, found)| (at.span, of_symbol(analysis, found)))
    };
    let (span, text) = key()
        .or_else(symbol)
        .or_else(|| of_actions(cursor))
        .or_else(|| of_word(cursor))?;
    let examples = analysis
        .diagnostics
        .iter()
        .filter(|found| cursor.is_on(found.at))
        .filter_map(|found| {
            let request = fenced(
                "json",
                &format!("{:#}", found.counterexample.as_ref()?.request),
            );
            Some(format!(
                "---\n\nThis request gets in (`{}`):\n\n{request}",
                found.code.name()
            ))
        });
    let text = paragraphs([text].into_iter().chain(examples.take(3)));
    Some(Hover {
        contents: HoverContents::Markup(content(text)),
        range: Some(positions::range(cursor.file, span)),
    })
}

pub fn trust(path: &Path) -> &'static str {
    match path {
        _ if path.is_state() => "**Trusted**: the host supplies it.",
        _ if path.is_trusted() => "**Trusted**: the host attests it.",
        _ if path.0.first().is_some_and(|root| root == "holes") => {
            "**A claim**: a model answers it, so it is never evidence."
        }
        _ => "**A claim**: the sender writes it, so it is never evidence.",
    }
}

fn of_key(analysis: &Analysis, key: &KeyUse) -> String {
    let schemas = analysis.types(None).schemas;
    let name = key
        .path
        .as_ref()
        .map_or("this field of the item".to_owned(), Path::to_string);
    let presence = if key.required { "" } else { ", or absent" };
    paragraphs([
        fenced(
            "text",
            &format!("{name}: {}{presence}", schemas.describe(&key.of)),
        ),
        escaped(&schemas.description(&key.of)),
        key.path.as_ref().map_or("", trust).to_owned(),
    ])
}

/// The source of the item that defines a name, with its `///` comment.
pub fn of_symbol(analysis: &Analysis, symbol: &Occurrence) -> String {
    let Location { file, span } = symbol.definition;
    let file = &analysis.sources[file];
    let Some(item) = file
        .syntax
        .items
        .iter()
        .rfind(|item| item.span.start <= span.start)
    else {
        return String::new();
    };
    let (shown, comment) = match symbol.kind {
        SymbolKind::Variable => (
            file.line(file.line_of(span.start)).unwrap_or(span),
            String::new(),
        ),
        _ => (
            item.span,
            file.syntax.documentation(&file.text, item.span.start),
        ),
    };
    let source = clipped(shown.of(&file.text).trim().to_owned(), MAX_SOURCE_BYTES);
    paragraphs([fenced("skillguard", &source), escaped(&comment)])
}

/// A loop's block makes several actions, and the first speaks for them.
fn of_actions(cursor: &Cursor<'_>) -> Option<(Span, String)> {
    let all = cursor
        .analysis
        .outline
        .actions
        .iter()
        .zip(&cursor.analysis.index.actions);
    let mut here = all.filter(|(_, source)| cursor.is_on(source.name));
    let (action, source) = here.next()?;
    let others = joined(here.take(12).map(|(other, _)| quoted(&other.name)), ", ");
    let others = if others.is_empty() {
        others
    } else {
        format!("This block also makes {}.", escaped(&others))
    };
    let caveat = if source.complete {
        ""
    } else {
        "It has errors, so some clauses are not shown."
    };
    Some((
        source.name.span,
        paragraphs([of_action(action), others, caveat.to_owned()]),
    ))
}

pub fn of_action(action: &Action) -> String {
    let privilege = match &action.privilege {
        Privilege::High => "high privilege",
        Privilege::Lowered { .. } => "privilege lowered by its author",
        _ => "low privilege",
    };
    let mut needs = vec![format!("on {}", action.on.join(", "))];
    needs.extend(action.args.iter().map(|shape| format!("args {shape}")));
    needs.extend(
        action
            .rule
            .transitions
            .iter()
            .map(|step| format!("from {} -> {}", step.from, step.to)),
    );
    needs.extend(action.rule.clauses.iter().map(ToString::to_string));
    paragraphs([
        format!(
            "**{}**: {} ({privilege})",
            escaped(&quoted(&action.name)),
            escaped(&action.effects.join(", "))
        ),
        escaped(&action.description),
        "It is allowed only when all of this holds, with guards and contracts written out:"
            .to_owned(),
        fenced("skillguard", &clipped(needs.join("\n"), MAX_SOURCE_BYTES)),
    ])
}

fn of_word(cursor: &Cursor<'_>) -> Option<(Span, String)> {
    let lexeme = cursor
        .file
        .syntax
        .lexemes
        .iter()
        .rfind(|lexeme| lexeme.span.touches(cursor.offset))?;
    let text = match lexeme.span.of(&cursor.file.text) {
        OPERATOR_LEASE => vocabulary::OPERATOR_LEASE.to_owned(),
        word if Effect::named(word).is_some_and(Effect::is_high_privilege) => {
            vocabulary::HIGH_PRIVILEGE.to_owned()
        }
        word if lexeme.token.is_keyword() => vocabulary::meaning(word)?.to_owned(),
        word => Code::named(word)
            .filter(|code| code.is_waivable())?
            .explanation()
            .to_owned(),
    };
    Some((lexeme.span, text))
}
