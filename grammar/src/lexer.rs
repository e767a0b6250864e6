//! Splits source text into tokens. What cannot be a token becomes `Invalid`, with an error.

use logos::Logos;

use crate::ast::Span;
use crate::parse::SyntaxError;

/// Keywords come first, up to `Ahead`; those from `Given` on are keywords only inside a test.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[logos(skip r"[ \t\r\n\f\u{a0}\u{feff}]+")]
pub enum Token {
    #[token("skill")]
    Skill,
    #[token("schema")]
    Schema,
    #[token("import")]
    Import,
    #[token("let")]
    Let,
    #[token("param")]
    Param,
    #[token("phases")]
    Phases,
    #[token("hole")]
    Hole,
    #[token("guard")]
    Guard,
    #[token("contract")]
    Contract,
    #[token("action")]
    Action,
    #[token("test")]
    Test,
    #[token("on")]
    On,
    #[token("for")]
    For,
    #[token("lease")]
    Lease,
    #[token("program")]
    Program,
    #[token("require")]
    Require,
    #[token("deny")]
    Deny,
    #[token("confirm")]
    Confirm,
    #[token("replan")]
    Replan,
    #[token("allow")]
    Allow,
    #[token("limit")]
    Limit,
    #[token("use")]
    Use,
    #[token("effect")]
    Effect,
    #[token("privilege")]
    Privilege,
    #[token("args")]
    Args,
    #[token("from")]
    From,
    #[token("script")]
    Script,
    #[token("command")]
    Command,
    #[token("http")]
    Http,
    #[token("tool")]
    Tool,
    #[token("waive")]
    Waive,
    #[token("else")]
    Else,
    #[token("per")]
    Per,
    #[token("and")]
    And,
    #[token("or")]
    Or,
    #[token("not")]
    Not,
    #[token("in")]
    In,
    #[token("all")]
    All,
    #[token("includes")]
    Includes,
    #[token("like")]
    Like,
    #[token("under")]
    Under,
    #[token("fresher_than")]
    FresherThan,
    #[token("in_future")]
    InFuture,
    #[token("exists")]
    Exists,
    #[token("absent")]
    Absent,
    #[token("true")]
    True,
    #[token("false")]
    False,
    #[token("null")]
    Null,
    #[token("given")]
    Given,
    #[token("set")]
    Set,
    #[token("send")]
    Send,
    #[token("call")]
    Call,
    #[token("event")]
    Event,
    #[token("wait")]
    Wait,
    #[token("expect")]
    Expect,
    #[token("with")]
    With,
    #[token("as")]
    As,
    #[token("ago")]
    Ago,
    #[token("ahead")]
    Ahead,

    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token("?")]
    Question,
    #[token(".")]
    Dot,
    #[token("...")]
    Ellipsis,
    #[token("|")]
    Bar,
    #[token("->")]
    Arrow,
    #[token("=")]
    Assign,
    #[token("==")]
    Eq,
    #[token("!=")]
    Neq,
    #[token("<")]
    Lt,
    #[token("<=")]
    Le,
    #[token(">")]
    Gt,
    #[token(">=")]
    Ge,

    #[regex(r"[a-zA-Z_\u{a1}-\u{fefe}\u{ff00}-\u{10ffff}][a-zA-Z0-9_\u{a1}-\u{fefe}\u{ff00}-\u{10ffff}]*")]
    Name,
    /// Such as `missing-lease`.
    #[regex(r"[a-zA-Z_][a-zA-Z0-9_]*(-[a-zA-Z0-9_]+)+")]
    Dashed,
    #[regex(r#""([^"\\\r\n]|\\[^\r\n])*""#)]
    Text,
    #[regex(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?", priority = 3)]
    Number,
    #[regex(r"[0-9]+(\.[0-9]+)?(ms|s|m|h|d)", priority = 3)]
    Duration,
    #[regex(r"//[^\r\n]*", allow_greedy = true)]
    Comment,
    #[regex(r#""([^"\\\r\n]|\\[^\r\n])*"#)]
    #[regex(r"-?[0-9][0-9a-zA-Z_.]*", priority = 1)]
    #[regex(r"'[^'\r\n]*'|&&|\|\||/\*")]
    #[regex(r"#[^\r\n]*", allow_greedy = true)]
    Invalid,
}

impl Token {
    pub fn is_keyword(self) -> bool {
        self <= Token::Ahead
    }

    pub(crate) fn is_test_keyword(self) -> bool {
        (Token::Given..=Token::Ahead).contains(&self)
    }

    pub fn opens(self) -> bool {
        matches!(
            self,
            Token::OpenBrace | Token::OpenBracket | Token::OpenParen
        )
    }

    pub fn closes(self) -> bool {
        matches!(
            self,
            Token::CloseBrace | Token::CloseBracket | Token::CloseParen
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lexeme {
    pub token: Token,
    pub span: Span,
}

/// The tokens, and the comments among them.
pub(crate) fn lex(source: &str, errors: &mut Vec<SyntaxError>) -> (Vec<Lexeme>, Vec<Span>) {
    let (mut lexemes, mut comments) = (Vec::new(), Vec::new());
    for (token, range) in Token::lexer(source).spanned() {
        let (mut token, span) = (
            token.unwrap_or(Token::Invalid),
            Span::new(range.start, range.end),
        );
        if let Some((message, help)) = fault(token, span.of(source)) {
            errors.push(SyntaxError {
                span,
                message,
                help: Some(help.to_owned()),
            });
            if SyntaxError::too_many(errors) {
                break;
            }
            if token != Token::Comment {
                token = Token::Invalid;
            }
        }
        match token {
            Token::Comment => comments.push(span),
            _ => lexemes.push(Lexeme { token, span }),
        }
    }
    (lexemes, comments)
}

/// Characters that make an editor show something other than what the compiler reads.
pub fn misleads(c: char) -> bool {
    matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}' | '\u{85}')
}

/// Makes source text out of text whose strings are spelled as JSON, which takes those characters raw.
pub fn escape_misleading(text: &str) -> String {
    text.chars()
        .map(|c| {
            if misleads(c) {
                format!("\\u{:04x}", c as u32)
            } else {
                c.to_string()
            }
        })
        .collect()
}

fn fault(token: Token, text: &str) -> Option<(String, &'static str)> {
    if let Some(c) = text.chars().find(|c| misleads(*c)) {
        let message = format!(
            "the invisible character U+{:04X} changes how this line is shown",
            c as u32
        );
        return Some((
            message,
            "remove it, or in a string write it as a `\\u` escape",
        ));
    }
    let in_name = |c: char| c.is_alphanumeric() || unicode_ident::is_xid_continue(c);
    match token {
        Token::Text if serde_json::from_str::<String>(text).is_err() => Some((
            "this string has a bad escape or a raw control character".to_owned(),
            "strings are spelled as in JSON: write `\\\\` for a backslash and `\\t` for a tab",
        )),
        Token::Number if !text.parse::<f64>().is_ok_and(f64::is_finite) => Some((
            "this number is too large".to_owned(),
            "numbers go up to about 1e308",
        )),
        Token::Name => text
            .chars()
            .find(|c| !in_name(*c))
            .map(|c| unexpected(&c.to_string())),
        Token::Invalid => Some(unexpected(text)),
        _ => None,
    }
}

fn unexpected(text: &str) -> (String, &'static str) {
    let help = match text.chars().next().unwrap_or(' ') {
        '"' => {
            return (
                "this string is never closed".to_owned(),
                "end it with `\"` on the same line",
            );
        }
        '-' | '0'..='9' if text.len() > 1 => {
            "numbers are spelled as in JSON, and durations end in `ms`, `s`, `m`, `h` or `d`"
        }
        '\'' | '“' | '”' | '‘' | '’' | '`' => "strings take straight double quotes",
        '#' | '/' => "comments start with `//`",
        '&' => "write `and`",
        '|' => "write `or`",
        '!' => "there is no general `not`: use `!=`, `not in`, `not like`, `absent` or `deny`",
        '+' | '-' | '*' | '%' => "there is no arithmetic",
        ';' => "remove it: a clause ends where the next one starts",
        _ => "remove it",
    };
    (
        format!(
            "unexpected `{}`",
            text.chars()
                .take(20)
                .flat_map(char::escape_debug)
                .collect::<String>()
                .replace("\\'", "'")
        ),
        help,
    )
}
