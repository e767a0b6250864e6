//! Prepares tokens for the parser, using context that an LR(1) grammar cannot see.

use crate::ast::Span;
use crate::lexer::{Lexeme, Token};
use crate::parse::{MAX_NESTING, SyntaxError};

/// Turns a keyword into a name wherever only a name can stand.
pub(crate) fn demote_keywords(lexemes: &mut [Lexeme]) {
    use Token::*;
    let (mut previous, mut depth) = (Invalid, 0usize);
    let (mut in_test, mut in_name_list) = (false, false);
    for position in 0..lexemes.len() {
        let next = lexemes.get(position + 1).map(|lexeme| lexeme.token);
        let token = &mut lexemes[position].token;
        let names_something = matches!(
            previous,
            Dot | Arrow | Phases | From | On | Event | Guard | Use | Contract | Hole
        ) || (previous == Comma && in_name_list)
            || matches!(next, Some(Colon | Question | Dot))
            || (matches!(*token, Args | Hole)
                && (next == Some(OpenBracket) || matches!(previous, Set | OpenParen)))
            || (token.is_test_keyword() && !in_test);
        if token.is_keyword() && names_something {
            *token = Name;
        }
        in_name_list = matches!(*token, Phases | From | On)
            || (in_name_list && matches!(*token, Name | Dashed | Comma | Dot));
        match *token {
            OpenBrace => depth += 1,
            CloseBrace => {
                depth = depth.saturating_sub(1);
                in_test &= depth > 0;
            }
            _ if starts_item(*token, next) => (in_test, depth) = (*token == Test, 0),
            _ => {}
        }
        previous = *token;
    }
}

/// Whether these tokens can only be the start of a top-level item.
fn starts_item(token: Token, next: Option<Token>) -> bool {
    use Token::*;
    matches!(
        (token, next),
        (Action | Test | Skill | Import, Some(Text))
            | (
                Guard | Contract | Schema | Phases | Let | Param | Hole,
                Some(Name)
            )
    )
}

/// Supplies the braces that a half-written block lacks, so that it does not swallow the next one.
/// Gives up on a file that is nested too deeply.
pub(crate) fn close_blocks(
    lexemes: &[Lexeme],
    errors: &mut Vec<SyntaxError>,
) -> Option<Vec<Lexeme>> {
    let mut closed: Vec<Lexeme> = Vec::with_capacity(lexemes.len());
    let mut open: Vec<Lexeme> = Vec::new();
    for position in 0..=lexemes.len() {
        let (lexeme, next) = (
            lexemes.get(position),
            lexemes.get(position + 1).map(|next| next.token),
        );
        if lexeme.is_none_or(|lexeme| starts_item(lexeme.token, next)) {
            let end = closed.last().map_or(0, |last| last.span.end);
            for brace in open
                .drain(..)
                .filter(|opener| opener.token == Token::OpenBrace)
            {
                errors.push(SyntaxError::new(
                    brace.span,
                    "this `{` is never closed",
                    "add `}` at the end of the block",
                ));
                closed.push(Lexeme {
                    token: Token::CloseBrace,
                    span: Span::new(end, end),
                });
            }
        }
        let Some(&lexeme) = lexeme.filter(|_| !SyntaxError::too_many(errors)) else {
            break;
        };
        let opener = match lexeme.token {
            Token::CloseBrace => Some(Token::OpenBrace),
            Token::CloseBracket => Some(Token::OpenBracket),
            Token::CloseParen => Some(Token::OpenParen),
            _ => None,
        };
        if let Some(depth) =
            opener.and_then(|opener| open.iter().rposition(|open| open.token == opener))
        {
            open.truncate(depth);
        } else if lexeme.token.opens() {
            open.push(lexeme);
        }
        if open.len() > MAX_NESTING {
            let message = format!("brackets are nested more than {MAX_NESTING} deep");
            errors.push(SyntaxError::new(
                lexeme.span,
                message,
                "close some, or split the clause in two",
            ));
            return None;
        }
        closed.push(lexeme);
    }
    Some(closed)
}
