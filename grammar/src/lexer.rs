//! The tokens of the language and how each is spelled, from which logos generates the lexer.

use logos::Logos;

use crate::ast::Span;

/// A token, and where it stands in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lexeme {
    pub token: Token,
    pub span: Span,
}

/// The kind of a word, a mark or a literal in a policy.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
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

    #[token("reads")]
    Reads,
    #[token("writes")]
    Writes,
    #[token("deletes")]
    Deletes,
    #[token("fetches")]
    Fetches,
    #[token("sends")]
    Sends,
    #[token("runs")]
    Runs,
    #[token("downloaded")]
    Downloaded,

    #[token("by")]
    By,
    #[token("except")]
    Except,
    #[token("because")]
    Because,
    #[token("success")]
    Success,
    /// The `on` of `on success`. The lexer gives [`Token::On`], and `context` tells the two apart.
    OnOutcome,

    #[token("assert")]
    Assert,
    #[token("never")]
    Never,
    #[token("after")]
    After,
    #[token("before")]
    Before,
    #[token("when")]
    When,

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
    /// A name with dashes in it, such as `missing-lease`.
    #[regex(r"[a-zA-Z_][a-zA-Z0-9_]*(-[a-zA-Z0-9_]+)+")]
    Dashed,
    /// A string in double quotes.
    #[regex(r#""([^"\\\r\n]|\\[^\r\n])*""#)]
    Text,
    #[regex(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?", priority = 3)]
    Number,
    #[regex(r"[0-9]+(\.[0-9]+)?(ms|s|m|h|d)", priority = 3)]
    Duration,
    #[regex(r"//[^\r\n]*", allow_greedy = true)]
    Comment,
    /// Text that is no token. The patterns take a common mistake whole, so that it gets one error:
    /// an unclosed string, a malformed number, and the quotes, operators and comments of other
    /// languages.
    #[regex(r#""([^"\\\r\n]|\\[^\r\n])*"#)]
    #[regex(r"-?[0-9][0-9a-zA-Z_.]*", priority = 1)]
    #[regex(r"'[^'\r\n]*'|&&|\|\||/\*")]
    #[regex(r"#[^\r\n]*", allow_greedy = true)]
    Invalid,
}

/// Where a token is a keyword.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reserved {
    Everywhere,
    /// Outside a `test` block the word is an ordinary name.
    InTests,
    /// The word goes on with a statement that could have ended. Anywhere else it is a name.
    AsContinuation,
    /// The word is part of a binding to what a call does. Anywhere else it is a name.
    InActivity,
    /// The word is part of an `assert` block. Anywhere else it is a name.
    InAssertion,
    /// The token is a mark, a name or a literal.
    Nowhere,
}

impl Token {
    fn reserved(self) -> Reserved {
        use Token::*;
        match self {
            Skill | Schema | Import | Let | Param | Phases | Hole | Guard | Contract | Action
            | Test | On | For | Lease | Program | Require | Deny | Confirm | Replan | Allow
            | Limit | Use | Effect | Privilege | Args | From | Script | Command | Http | Tool
            | Waive | Else | Per | And | Or | Not | In | All | Includes | Like | Under
            | FresherThan | InFuture | Exists | Absent | True | False | Null => {
                Reserved::Everywhere
            }
            Given | Set | Send | Call | Event | Wait | Expect | With | As | Ago | Ahead => {
                Reserved::InTests
            }
            By | Except | Because | Success | OnOutcome => Reserved::AsContinuation,
            Reads | Writes | Deletes | Fetches | Sends | Runs | Downloaded => Reserved::InActivity,
            Assert | Never | After | Before | When => Reserved::InAssertion,
            OpenBrace | CloseBrace | OpenBracket | CloseBracket | OpenParen | CloseParen
            | Comma | Colon | Question | Dot | Ellipsis | Bar | Arrow | Assign | Eq | Neq | Lt
            | Le | Gt | Ge | Name | Dashed | Text | Number | Duration | Comment | Invalid => {
                Reserved::Nowhere
            }
        }
    }

    /// Whether this is a keyword, anywhere or only in its place.
    pub fn is_keyword(self) -> bool {
        self.reserved() != Reserved::Nowhere
    }

    /// Whether this is a keyword only inside a test.
    pub(crate) fn is_test_keyword(self) -> bool {
        self.reserved() == Reserved::InTests
    }

    /// Whether this is a keyword only where it goes on with a statement.
    pub(crate) fn is_continuation(self) -> bool {
        self.reserved() == Reserved::AsContinuation
    }

    /// Whether this is a keyword only in an `assert` block.
    pub(crate) fn is_assertion_keyword(self) -> bool {
        self.reserved() == Reserved::InAssertion
    }

    /// Whether this is a keyword only in a binding to what a call does.
    pub fn is_activity_keyword(self) -> bool {
        self.reserved() == Reserved::InActivity
    }

    /// Whether a binding starts with this.
    pub fn starts_binding(self) -> bool {
        use Token::{Command, Downloaded, Http, Script, Tool};
        matches!(self, Script | Command | Http | Tool)
            || self.is_activity_keyword() && self != Downloaded
    }

    /// Whether this is `{`, `[` or `(`.
    pub fn opens(self) -> bool {
        matches!(
            self,
            Token::OpenBrace | Token::OpenBracket | Token::OpenParen
        )
    }

    /// Whether this is `}`, `]` or `)`.
    pub fn closes(self) -> bool {
        self.opener().is_some()
    }

    /// The bracket that this one closes, if it is a closing bracket.
    pub(crate) fn opener(self) -> Option<Token> {
        match self {
            Token::CloseBrace => Some(Token::OpenBrace),
            Token::CloseBracket => Some(Token::OpenBracket),
            Token::CloseParen => Some(Token::OpenParen),
            _ => None,
        }
    }
}
