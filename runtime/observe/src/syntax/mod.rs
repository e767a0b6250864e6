//! The syntax of Bash: its tree, and a parser that never fails.
//!
//! The parser is our own because a guard needs three things of it. It must agree with Bash on where
//! each word starts and ends, it must refuse deep nesting before the stack runs out, and it must still
//! give the commands around a syntax error, since Bash runs the lines before one.

mod commands;
mod cursor;
mod redirections;
mod words;

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use self::cursor::Parser;

pub(crate) struct Script {
    pub commands: List,
    /// Bash would refuse some of the text, so the tree is only a guess there.
    pub has_syntax_error: bool,
    /// It has syntax such as `$'..'` or `{a,b}`, which a plain `sh` reads in another way.
    pub has_bash_syntax: bool,
    /// The text is nested too deep or is too much work to read, and the tree ends at that place.
    pub exceeds_limits: bool,
}

/// With `span`, each command is placed there, and not where it stands in `text`.
pub(crate) fn parse(text: &str, span: Option<Range<usize>>) -> Script {
    let mut parser = Parser::new(text, span);
    Script {
        commands: parser.whole_text(),
        has_syntax_error: parser.has_syntax_error,
        has_bash_syntax: parser.has_bash_syntax,
        exceeds_limits: parser.exceeds_limits,
    }
}

/// Where the first command line of some text ends.
pub struct FirstLine {
    /// The end of its last command, or of its last here-document. A comment lies beyond this.
    pub end: usize,
    /// Where the next line starts.
    pub next: usize,
    pub has_syntax_error: bool,
}

/// Finds what a person would type at one prompt. It may go on over several lines of the text.
pub fn first_line(text: &str) -> FirstLine {
    Parser::new(text, None).first_line()
}

/// The length of the variable's name that `text` starts with, or 0.
pub(crate) fn name_length(text: &str) -> usize {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        return 0;
    }
    text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .unwrap_or(text.len())
}

pub(crate) fn is_name(text: &str) -> bool {
    !text.is_empty() && name_length(text) == text.len()
}

/// Chains that `;`, `&` or a new line separate.
pub(crate) type List = Vec<Chain>;

/// Pipelines that `&&` and `||` join.
pub(crate) struct Chain {
    pub first: Pipeline,
    pub rest: Vec<(Joint, Pipeline)>,
    pub in_background: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Joint {
    And,
    Or,
}

pub(crate) struct Pipeline {
    pub is_negated: bool,
    pub commands: Vec<Command>,
}

pub(crate) struct Command {
    pub form: Form,
    pub redirections: Vec<Redirection>,
    pub span: Range<usize>,
}

pub(crate) enum Form {
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<Spelling>,
    },
    /// `{ .. }`
    Group(List),
    /// `( .. )`
    Subshell(List),
    If {
        /// Each condition with its body.
        branches: Vec<(List, List)>,
        otherwise: List,
    },
    /// `while`, `until`, and `for (( .. ))`.
    While {
        condition: List,
        body: List,
    },
    For {
        variable: String,
        items: Vec<Spelling>,
        body: List,
    },
    /// `select`, which asks for one of its items again and again.
    Select {
        variable: String,
        items: Vec<Spelling>,
        body: List,
    },
    Case {
        /// The word that is matched, and all the patterns.
        words: Vec<Spelling>,
        bodies: Vec<List>,
    },
    Function {
        name: String,
        body: Rc<Command>,
    },
    Coprocess(Box<Command>),
    /// `[[ .. ]]` and `(( .. ))`, which only expand their words.
    Test(Vec<Spelling>),
}

pub(crate) struct Assignment {
    pub name: String,
    /// `name[subscript]=value`
    pub subscript: Option<Spelling>,
    /// `name+=value`
    pub appends: bool,
    pub value: Spelling,
}

pub(crate) struct Redirection {
    /// The file descriptor that it changes. It is `None` for `{name}>file`.
    pub descriptor: Option<u32>,
    pub target: Target,
}

pub(crate) enum Target {
    Read(Spelling),
    Write(Spelling),
    /// `>&2`, or with a word that is no number, `>&file`.
    Duplicate(Spelling),
    HereString(Spelling),
    /// The text follows on later lines, so the parser fills it in afterwards.
    HereDocument(Rc<OnceCell<Spelling>>),
}

/// A word as it is written, before any expansion.
pub(crate) type Spelling = Vec<Piece>;

pub(crate) enum Piece {
    /// Text with no quotes, in which `*`, `{` and `~` are special.
    Bare(String),
    /// Text that quotes or a backslash made plain.
    Quoted(String),
    DoubleQuoted(Spelling),
    Parameter(Parameter),
    /// `$( .. )` or backquotes.
    Command(List),
    /// `<( .. )`
    ProcessOutput(List),
    /// `>( .. )`
    ProcessInput(List),
    /// `$(( .. ))`
    Arithmetic(Spelling),
    /// The `( .. )` of `name=( .. )`.
    Array(Vec<Spelling>),
    /// An extended glob such as `@(a|b)` or `!(a)`.
    GlobGroup {
        choices: Spelling,
        is_negated: bool,
    },
    /// An escape that stands for a byte which is not text.
    Unreadable,
}

/// `$name`, or `${name[subscript]operator}`.
pub(crate) struct Parameter {
    pub name: String,
    pub has_braces: bool,
    pub subscript: Option<Spelling>,
    pub operator: Operator,
}

pub(crate) enum Operator {
    None,
    /// `${name:-word}` and `${name:?word}`, which keep a value that is set. With `assigns`, `${name:=word}`.
    Default {
        word: Spelling,
        assigns: bool,
    },
    /// `${#name}`
    Length,
    /// `${!name}`
    Indirect(Spelling),
    /// Any other, with the text of the operator.
    Other(Spelling),
}

/// Whether `wanted` stands outside quotes in the word.
pub(crate) fn has_bare(spelling: &[Piece], wanted: &str) -> bool {
    let mut pieces = spelling.iter();
    pieces.any(|piece| matches!(piece, Piece::Bare(text) if text.contains(wanted)))
}

/// Whether the word has all that `{a,b}` or `{1..3}` needs.
pub(crate) fn may_expand_braces(spelling: &[Piece]) -> bool {
    let has = |wanted| has_bare(spelling, wanted);
    has("{") && has("}") && (has(",") || has(".."))
}
