//! Semantic tokens. Unlike an editor's grammar, they know a keyword from a field of the same name.

use serde_json::{Value, json};
use skillguard_compiler::index::{KeyUse, SymbolKind};
use skillguard_grammar::{Lexeme, Token};
use tower_lsp_server::ls_types::{Position, SemanticToken, SemanticTokens};

use crate::positions;
use crate::workspace::View;

/// How a token is coloured. The protocol knows a type by its position in [`TokenType::ALL`].
#[derive(Clone, Copy)]
enum TokenType {
    Keyword,
    Operator,
    String,
    Number,
    Comment,
    Namespace,
    Property,
    Function,
    Interface,
    Variable,
    Parameter,
    EnumMember,
}

impl TokenType {
    /// In the order of their declaration.
    const ALL: [TokenType; 12] = [
        TokenType::Keyword,
        TokenType::Operator,
        TokenType::String,
        TokenType::Number,
        TokenType::Comment,
        TokenType::Namespace,
        TokenType::Property,
        TokenType::Function,
        TokenType::Interface,
        TokenType::Variable,
        TokenType::Parameter,
        TokenType::EnumMember,
    ];

    fn name(self) -> &'static str {
        match self {
            TokenType::Keyword => "keyword",
            TokenType::Operator => "operator",
            TokenType::String => "string",
            TokenType::Number => "number",
            TokenType::Comment => "comment",
            TokenType::Namespace => "namespace",
            TokenType::Property => "property",
            TokenType::Function => "function",
            TokenType::Interface => "interface",
            TokenType::Variable => "variable",
            TokenType::Parameter => "parameter",
            TokenType::EnumMember => "enumMember",
        }
    }

    fn of_symbol(kind: SymbolKind) -> TokenType {
        match kind {
            SymbolKind::Guard => TokenType::Function,
            SymbolKind::Contract => TokenType::Interface,
            SymbolKind::Constant => TokenType::Variable,
            SymbolKind::Variable => TokenType::Parameter,
            SymbolKind::Phase => TokenType::EnumMember,
            SymbolKind::Hole | SymbolKind::Label => TokenType::Property,
            SymbolKind::Action => TokenType::String,
        }
    }
}

/// A token's modifiers, with one bit for each in the legend.
#[derive(Clone, Copy)]
enum Modifier {
    None = 0,
    Declaration = 1,
    /// The sender or a model writes this field.
    Claim = 2,
}

/// The names of the types and the modifiers, for the server's capabilities.
pub fn legend() -> Value {
    json!({
        "tokenTypes": TokenType::ALL.map(TokenType::name),
        "tokenModifiers": ["declaration", "claim"],
    })
}

/// The file's tokens. The protocol gives each one's position relative to the one before.
pub fn tokens(view: &View) -> SemanticTokens {
    let file = view.file();
    let mut lexemes = file.syntax.lexemes.clone();
    for &span in &file.syntax.comments {
        lexemes.push(Lexeme {
            token: Token::Comment,
            span,
        });
    }
    lexemes.sort_by_key(|lexeme| lexeme.span);

    let mut position_of = positions::rising(file);
    let mut previous = Position::default();
    let mut data = Vec::new();
    for lexeme in &lexemes {
        let Some((token_type, modifier)) = classify(view, lexeme) else {
            continue;
        };
        let start = position_of(lexeme.span.start);
        let counted_from = if start.line == previous.line {
            previous.character
        } else {
            0
        };
        data.push(SemanticToken {
            delta_line: start.line - previous.line,
            delta_start: start.character - counted_from,
            length: positions::width(lexeme.span.of(&file.text)),
            token_type: token_type as u32,
            token_modifiers_bitset: modifier as u32,
        });
        previous = start;
    }
    SemanticTokens {
        result_id: None,
        data,
    }
}

/// `None` for punctuation, and for a name that means nothing to the compiler.
fn classify(view: &View, lexeme: &Lexeme) -> Option<(TokenType, Modifier)> {
    if let Some(token_type) = type_by_token(lexeme.token) {
        return Some((token_type, Modifier::None));
    }
    let index = &view.analysis.index;
    let at = view.id.at(lexeme.span);
    if let Some(key) = index.keys.get(&at) {
        return Some(classify_key(key, &view.file().text[..lexeme.span.start]));
    }
    let symbol = index.occurrences.get(&at)?;
    let modifier = if symbol.definition == at {
        Modifier::Declaration
    } else {
        Modifier::None
    };
    Some((TokenType::of_symbol(symbol.kind), modifier))
}

/// The type of a token that the lexer has settled.
fn type_by_token(token: Token) -> Option<TokenType> {
    match token {
        Token::Text => Some(TokenType::String),
        Token::Number | Token::Duration => Some(TokenType::Number),
        Token::Comment => Some(TokenType::Comment),
        Token::Arrow | Token::Eq | Token::Neq | Token::Lt | Token::Le | Token::Gt | Token::Ge => {
            Some(TokenType::Operator)
        }
        _ if token.is_keyword() => Some(TokenType::Keyword),
        _ => None,
    }
}

/// A part of a path: its root, or a field. `before` is the text that comes before it.
fn classify_key(key: &KeyUse, before: &str) -> (TokenType, Modifier) {
    let is_root = !before.trim_end().ends_with(['.', '[']);
    if is_root {
        (TokenType::Namespace, Modifier::None)
    } else if key.path.as_ref().is_some_and(|path| !path.is_trusted()) {
        (TokenType::Property, Modifier::Claim)
    } else {
        (TokenType::Property, Modifier::None)
    }
}
