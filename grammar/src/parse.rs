//! Parsing always gives a tree. Errors come with it, in the author's words.

use lalrpop_util::ParseError;

use crate::ast::{Item, Span, Spanned};
use crate::context::{close_blocks, demote_keywords};
use crate::grammar::FileParser;
use crate::lexer::{Lexeme, Token, lex};

pub const MAX_SOURCE_BYTES: usize = 16 << 20;
pub const MAX_NESTING: usize = 24;
const MAX_ERRORS: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
}

impl SyntaxError {
    pub(crate) fn new(span: Span, message: impl Into<String>, help: &str) -> SyntaxError {
        SyntaxError {
            span,
            message: message.into(),
            help: Some(help.to_owned()),
        }
    }

    pub(crate) fn too_many(errors: &[SyntaxError]) -> bool {
        errors.len() >= MAX_ERRORS
    }
}

#[derive(Clone, Debug, Default)]
pub struct Parsed {
    pub items: Vec<Spanned<Item>>,
    /// Keywords that stand as names are `Token::Name` here.
    pub lexemes: Vec<Lexeme>,
    pub comments: Vec<Span>,
    pub errors: Vec<SyntaxError>,
}

impl Parsed {
    /// The text of the `///` comments just above what starts at `offset`.
    pub fn documentation(&self, source: &str, offset: usize) -> String {
        let mut lines = Vec::new();
        let mut below = offset;
        for comment in self.comments[..self
            .comments
            .partition_point(|comment| comment.end <= offset)]
            .iter()
            .rev()
        {
            let adjacent = Span::new(comment.end, below)
                .of(source)
                .trim_start()
                .is_empty();
            match comment.of(source).strip_prefix("///") {
                Some(line) if adjacent => lines.push(line.trim()),
                _ => break,
            }
            below = comment.start;
        }
        lines.reverse();
        lines.join("\n")
    }
}

pub fn parse(source: &str) -> Parsed {
    let mut parsed = Parsed::default();
    if source.len() > MAX_SOURCE_BYTES {
        parsed.errors.push(SyntaxError::new(
            Span::default(),
            "this file is larger than 16 MiB",
            "split it with `import`",
        ));
        return parsed;
    }
    (parsed.lexemes, parsed.comments) = lex(source, &mut parsed.errors);
    demote_keywords(&mut parsed.lexemes);
    if let Some(lexemes) = close_blocks(&parsed.lexemes, &mut parsed.errors) {
        let mut recovered = Vec::new();
        let tokens = lexemes
            .iter()
            .map(|lexeme| (lexeme.span.start, lexeme.token, lexeme.span.end));
        let outcome = FileParser::new().parse(source, &mut recovered, tokens);
        let fatal = outcome.map(|items| parsed.items = items).err();
        let errors = recovered
            .into_iter()
            .map(|recovery| recovery.error)
            .chain(fatal)
            .take(MAX_ERRORS);
        let errors: Vec<_> = errors
            .filter_map(|error| describe(error, source, &lexemes, &parsed.errors))
            .collect();
        parsed.errors.extend(errors);
    }
    parsed.errors.sort_by_key(|error| error.span);
    parsed.errors.dedup_by_key(|error| error.span);
    parsed.errors.truncate(MAX_ERRORS);
    parsed
}

fn describe(
    error: ParseError<usize, Token, ()>,
    source: &str,
    lexemes: &[Lexeme],
    earlier: &[SyntaxError],
) -> Option<SyntaxError> {
    let (token, span, expected) = match error {
        // The lexer has already explained these.
        ParseError::UnrecognizedToken {
            token: (_, Token::Invalid, _),
            ..
        } if !earlier.is_empty() => {
            return None;
        }
        ParseError::UnrecognizedToken {
            token: (start, token, end),
            expected,
        } => (Some(token), Span::new(start, end), expected),
        ParseError::UnrecognizedEof { location, expected } => {
            (None, Span::new(location, location), expected)
        }
        ParseError::ExtraToken {
            token: (start, token, end),
        } => (Some(token), Span::new(start, end), Vec::new()),
        ParseError::InvalidToken { .. } | ParseError::User { .. } => {
            (None, Span::default(), Vec::new())
        }
    };
    let expected: Vec<&str> = expected.iter().map(|name| name.trim_matches('"')).collect();
    let text: String = span.of(source).chars().take(40).collect();
    let found = if text.is_empty() {
        "the end of the text".to_owned()
    } else {
        format!("`{text}`")
    };
    let message = format!("expected {}, found {found}", in_words(&expected));

    // Something left unfinished at the end of a line is marked there, not on the line after.
    let previous =
        lexemes[..lexemes.partition_point(|lexeme| lexeme.span.start < span.start)].last();
    let finished = expected
        .iter()
        .any(|name| matches!(*name, "require" | "expect" | "guard"));
    let on_earlier_line = |last: &&Lexeme| {
        Span::new(last.span.end, span.start)
            .of(source)
            .contains('\n')
    };
    let unfinished = previous.filter(|last| !finished && on_earlier_line(last));
    let help = token.and_then(|token| help(token, &text, &expected, unfinished.is_some()));
    Some(SyntaxError {
        span: unfinished.map_or(span, |last| last.span),
        message,
        help,
    })
}

fn help(token: Token, text: &str, expected: &[&str], on_later_line: bool) -> Option<String> {
    let is_word = |name: &&&str| name.starts_with(|c: char| c.is_ascii_lowercase());
    let close = |word: &&&str| {
        strsim::damerau_levenshtein(&text.to_lowercase(), word) <= (text.len() / 3).clamp(1, 2)
    };
    Some(match token {
        Token::Name => match expected.iter().filter(is_word).find(close) {
            Some(word) => format!("did you mean `{word}`?"),
            None if expected == ["TEXT"] => format!("put it in quotes: `\"{text}\"`"),
            None => return None,
        },
        Token::Assign if expected.contains(&"==") => "compare with `==`".to_owned(),
        Token::Dashed => {
            format!("a key with a dash is written `[\"{text}\"]`, and a string takes quotes")
        }
        Token::Not => {
            "there is no general `not`: use `!=`, `not in`, `not like`, `absent` or `deny`"
                .to_owned()
        }
        Token::Require | Token::Deny | Token::Use | Token::Effect
            if expected.contains(&"guard") =>
        {
            "a clause belongs inside an `action`, `guard`, `contract` or `on` block".to_owned()
        }
        _ if token.is_keyword() && !on_later_line && expected == ["NAME"] => {
            format!("`{text}` is a keyword; choose another name")
        }
        _ => return None,
    })
}

fn in_words(expected: &[&str]) -> String {
    let groups = [
        ("guard", "an item such as `action`, `guard` or `test`"),
        ("require", "a clause such as `require`, `deny` or `use`"),
        ("expect", "a test step such as `set`, `send` or `expect`"),
        (
            "fresher_than",
            "an operator such as `==`, `in` or `fresher_than`",
        ),
        ("all", "a condition"),
        ("DURATION", "a value or a path"),
        ("NUMBER", "a type such as `string` or `number`"),
        ("replan", "a verdict such as `confirm` or `replan`"),
    ];
    if let Some((_, words)) = groups.iter().find(|(sign, _)| expected.contains(sign)) {
        return (*words).to_owned();
    }
    let mut words: Vec<String> = Vec::new();
    for name in expected {
        match *name {
            "NAME" => words.push("a name".to_owned()),
            "TEXT" => words.push("a string".to_owned()),
            "DASHED" => {}
            _ => words.push(format!("`{name}`")),
        }
    }
    match words.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
        None => "nothing more".to_owned(),
    }
}

/// The lexer has checked the literal.
pub(crate) fn decode_text(literal: &str) -> String {
    serde_json::from_str(literal).unwrap_or_default()
}

/// The seconds of a text such as `30m`.
pub fn duration(text: &str) -> Option<f64> {
    let (lexemes, _) = lex(text, &mut Vec::new());
    matches!(lexemes[..], [only] if only.token == Token::Duration && only.span.of(text) == text)
        .then(|| decode_duration(text))
}

pub(crate) fn decode_duration(literal: &str) -> f64 {
    let digits = literal.trim_end_matches(char::is_alphabetic);
    let amount: f64 = digits.parse().unwrap_or(0.0);
    match literal.strip_prefix(digits) {
        Some("ms") => amount / 1000.0,
        Some("m") => amount * 60.0,
        Some("h") => amount * 3600.0,
        Some("d") => amount * 86_400.0,
        _ => amount,
    }
}

/// The only part, or all of them under one node.
pub(crate) fn join<T>(
    parts: Spanned<Vec<Spanned<T>>>,
    node: fn(Vec<Spanned<T>>) -> T,
) -> Spanned<T> {
    match <[_; 1]>::try_from(parts.node) {
        Ok([only]) => only,
        Err(all) => Spanned {
            node: node(all),
            span: parts.span,
        },
    }
}
