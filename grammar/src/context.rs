//! Prepares tokens for the parser, using context that an LR(1) grammar cannot see.

use crate::ast::Span;
use crate::error::{MAX_ERRORS, SyntaxError};
use crate::lexer::{Lexeme, Token};

/// How deep brackets may nest. The compiler recurses over the tree, so this bounds its stack.
pub const MAX_NESTING: usize = 24;

/// Turns a keyword into a name wherever only a name can stand, as in `state.limit`.
pub(crate) fn demote_keywords(lexemes: &mut [Lexeme]) {
    let mut context = Context::default();
    for position in 0..lexemes.len() {
        let next = token_at(lexemes, position + 1);
        let token = &mut lexemes[position].token;
        if token.is_keyword() && context.is_name(*token, next) {
            *token = Token::Name;
        } else if context.starts_on_success(*token, next) {
            *token = Token::OnOutcome;
        }
        context.advance(*token, next);
    }
}

/// What the tokens so far say about the next one.
#[derive(Default)]
struct Context {
    previous: Option<Token>,
    /// The token before the previous one.
    earlier: Option<Token>,
    /// How many braces of the current item are open.
    depth: usize,
    in_test: bool,
    in_assertion: bool,
    /// Whether a `hole` has begun, and its question has not come yet.
    is_in_hole: bool,
    /// Whether this is the list after `phases`, `from`, `on` or `except`.
    in_name_list: bool,
}

impl Context {
    /// Whether `keyword`, which stands before `next`, can only be a name here.
    fn is_name(&self, keyword: Token, next: Option<Token>) -> bool {
        use Token::*;
        let name_is_due = match self.previous {
            Some(Dot | Arrow | Phases | From | On | Event | Guard | Use | Contract | Hole) => true,
            Some(Except) => true,
            Some(Comma) => self.in_name_list,
            _ => false,
        };
        let is_key_or_label = matches!(next, Some(Colon | Question | Dot));
        let starts_path = matches!(keyword, Args | Hole)
            && (next == Some(OpenBracket) || matches!(self.previous, Some(Set | OpenParen)));
        let is_outside_its_test = keyword.is_test_keyword() && !self.in_test;
        let continues_nothing = keyword.is_continuation() && !self.can_continue_with(keyword);
        let binds_nothing = keyword.is_activity_keyword() && !self.is_in_activity(keyword, next);
        let asserts_nothing =
            keyword.is_assertion_keyword() && !self.is_in_assertion(keyword, next);
        name_is_due
            || is_key_or_label
            || starts_path
            || is_outside_its_test
            || continues_nothing
            || binds_nothing
            || asserts_nothing
    }

    /// Whether a word and the text after it start a statement. A name is followed by a text only after
    /// the few words that are listed.
    fn starts_statement_with_text(&self, next: Option<Token>) -> bool {
        use Token::*;
        let is_answer_of_hole = self.previous == Some(Colon) && self.is_in_hole;
        let precedes_own_text = matches!(self.previous, Some(Waive | Privilege | Http | Else));
        next == Some(Text) && !is_answer_of_hole && !precedes_own_text
    }

    /// Whether a word such as `reads` is part of a binding here. A name is never followed by another.
    fn is_in_activity(&self, keyword: Token, next: Option<Token>) -> bool {
        match keyword {
            Token::Downloaded => self.previous == Some(Token::Runs),
            Token::Runs => next == Some(Token::Downloaded),
            _ => self.starts_statement_with_text(next),
        }
    }

    /// Whether a word such as `never` is part of an `assert` block here.
    fn is_in_assertion(&self, keyword: Token, next: Option<Token>) -> bool {
        use Token::*;
        let follows_text = self.in_assertion && self.previous == Some(Text);
        let starts_block = self.previous == Some(OpenBrace) && self.depth == 1;
        match keyword {
            Assert => self.starts_statement_with_text(next),
            Never => follows_text || self.in_assertion && (starts_block || next == Some(Text)),
            _ => follows_text,
        }
    }

    /// Whether a word such as `by` goes on with a statement here. No name can stand in such a place,
    /// since no statement starts with one.
    fn can_continue_with(&self, keyword: Token) -> bool {
        use Token::*;
        match self.previous {
            previous if keyword == Success => previous == Some(OnOutcome),
            Some(Name | Dashed | Text | Duration | CloseBracket | CloseParen | Downloaded) => true,
            Some(Confirm | Replan | Deny) => self.earlier == Some(Else),
            _ => false,
        }
    }

    /// Whether this is the `on success` after `-> phase`. Any other `on` starts a statement.
    fn starts_on_success(&self, token: Token, next: Option<Token>) -> bool {
        self.earlier == Some(Token::Arrow) && token == Token::On && next == Some(Token::Success)
    }

    /// Moves past `token`.
    fn advance(&mut self, token: Token, next: Option<Token>) {
        use Token::*;
        let continues_list =
            self.in_name_list && matches!(token, Name | Dashed | Text | Comma | Dot);
        self.in_name_list = continues_list || matches!(token, Phases | From | On | Except);
        self.is_in_hole = token == Hole && next != Some(Dot) || self.is_in_hole && token != Text;
        if token == OpenBrace {
            self.depth += 1;
        } else if token == CloseBrace {
            self.depth = self.depth.saturating_sub(1);
            if self.depth == 0 {
                self.in_test = false;
                self.in_assertion = false;
            }
        } else if starts_item(token, next) {
            self.in_test = token == Test;
            self.in_assertion = token == Assert;
            self.depth = 0;
        }
        self.earlier = self.previous.replace(token);
    }
}

fn token_at(lexemes: &[Lexeme], position: usize) -> Option<Token> {
    lexemes.get(position).map(|lexeme| lexeme.token)
}

/// Whether these tokens can only be the start of a top-level item.
fn starts_item(token: Token, next: Option<Token>) -> bool {
    use Token::*;
    match token {
        Action | Test | Assert | Skill | Import => next == Some(Text),
        Guard | Contract | Schema | Phases | Let | Param | Hole => next == Some(Name),
        _ => false,
    }
}

/// The tokens, with the braces that a half-written block lacks, so that it does not swallow the next
/// one. It is `None` for a file that is nested too deeply to parse.
pub(crate) fn close_blocks(
    lexemes: &[Lexeme],
    errors: &mut Vec<SyntaxError>,
) -> Option<Vec<Lexeme>> {
    let mut output: Vec<Lexeme> = Vec::with_capacity(lexemes.len());
    let mut open_brackets: Vec<Lexeme> = Vec::new();
    for (position, &lexeme) in lexemes.iter().enumerate() {
        if starts_item(lexeme.token, token_at(lexemes, position + 1)) {
            close_braces(&mut open_brackets, &mut output, errors);
        }
        if errors.len() >= MAX_ERRORS {
            return Some(output);
        }
        if lexeme.token.opens() {
            open_brackets.push(lexeme);
        } else if let Some(opener) = lexeme.token.opener()
            && let Some(depth) = open_brackets.iter().rposition(|open| open.token == opener)
        {
            open_brackets.truncate(depth);
        }
        if open_brackets.len() > MAX_NESTING {
            errors.push(SyntaxError::new(
                lexeme.span,
                format!("brackets are nested more than {MAX_NESTING} deep"),
                "close some, or split the clause in two",
            ));
            return None;
        }
        output.push(lexeme);
    }
    close_braces(&mut open_brackets, &mut output, errors);
    Some(output)
}

/// Ends an item: each `{` that is still open gets an error, and a `}` that takes no room.
fn close_braces(
    open_brackets: &mut Vec<Lexeme>,
    output: &mut Vec<Lexeme>,
    errors: &mut Vec<SyntaxError>,
) {
    let end = output.last().map_or(0, |last| last.span.end);
    for bracket in open_brackets.drain(..) {
        if bracket.token == Token::OpenBrace {
            errors.push(SyntaxError::new(
                bracket.span,
                "this `{` is never closed",
                "add `}` at the end of the block",
            ));
            output.push(Lexeme {
                token: Token::CloseBrace,
                span: Span::new(end, end),
            });
        }
    }
}
