//! Semantic tokens. Unlike an editor's grammar, they know a keyword from a field of the same name.

use serde_json::{Value, json};
use skillguard_compiler::index::SymbolKind;
use skillguard_grammar::{Lexeme, Token};
use tower_lsp_server::ls_types::{Position, SemanticToken, SemanticTokens};

use crate::positions;
use crate::workspace::View;

const TYPES: [&str; 12] = [
    "keyword",
    "operator",
    "string",
    "number",
    "comment",
    "namespace",
    "property",
    "function",
    "interface",
    "variable",
    "parameter",
    "enumMember",
];
const DECLARATION: u32 = 1;
/// Written by the sender or a model.
const CLAIM: u32 = 2;

pub fn legend() -> Value {
    json!({"tokenTypes": TYPES, "tokenModifiers": ["declaration", "claim"]})
}

pub fn tokens(view: &View) -> SemanticTokens {
    let (file, syntax) = (view.file(), &view.file().syntax);
    let mut lexemes = syntax.lexemes.clone();
    lexemes.extend(syntax.comments.iter().map(|span| Lexeme {
        token: Token::Comment,
        span: *span,
    }));
    lexemes.sort_by_key(|lexeme| lexeme.span);
    let (mut position, mut last) = (positions::rising(file), Position::default());
    let data = lexemes.iter().filter_map(|lexeme| {
        let (name, token_modifiers_bitset) = classify(view, lexeme)?;
        let start = position(lexeme.span.start);
        let previous = std::mem::replace(&mut last, start);
        Some(SemanticToken {
            delta_line: start.line - previous.line,
            delta_start: start.character
                - if start.line == previous.line {
                    previous.character
                } else {
                    0
                },
            length: positions::width(lexeme.span.of(&file.text)),
            token_type: TYPES.iter().position(|known| *known == name)? as u32,
            token_modifiers_bitset,
        })
    });
    SemanticTokens {
        result_id: None,
        data: data.collect(),
    }
}

fn classify(view: &View, lexeme: &Lexeme) -> Option<(&'static str, u32)> {
    let (index, at) = (&view.analysis.index, view.id.at(lexeme.span));
    let name = match lexeme.token {
        Token::Text => "string",
        Token::Number | Token::Duration => "number",
        Token::Comment => "comment",
        Token::Arrow | Token::Eq | Token::Neq | Token::Lt | Token::Le | Token::Gt | Token::Ge => {
            "operator"
        }
        keyword if keyword.is_keyword() => "keyword",
        _ if index.keys.contains_key(&at) => {
            let path = index.keys.get(&at)?.path.as_ref();
            if !view.file().text[..lexeme.span.start]
                .trim_end()
                .ends_with(['.', '['])
            {
                return Some(("namespace", 0));
            }
            return Some((
                "property",
                if path.is_some_and(|path| !path.is_trusted()) {
                    CLAIM
                } else {
                    0
                },
            ));
        }
        _ => {
            let symbol = index.occurrences.get(&at)?;
            let name = match symbol.kind {
                SymbolKind::Guard => "function",
                SymbolKind::Contract => "interface",
                SymbolKind::Constant => "variable",
                SymbolKind::Variable => "parameter",
                SymbolKind::Phase => "enumMember",
                SymbolKind::Hole => "property",
            };
            return Some((
                name,
                if symbol.definition == at {
                    DECLARATION
                } else {
                    0
                },
            ));
        }
    };
    Some((name, 0))
}
