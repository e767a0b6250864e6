//! Puts the parser's errors into words that an author can act on.
//!
//! lalrpop says which tokens it expected, by their names in `grammar.lalrpop`: a keyword or a mark
//! as it is spelled, and a literal in capitals, such as `TEXT`.

use lalrpop_util::ParseError;

use crate::ast::Span;
use crate::error::{NO_GENERAL_NOT, SyntaxError};
use crate::lexer::{Lexeme, Token};

/// How many characters of the unexpected token an error quotes.
const QUOTED_CHARACTERS: usize = 40;

const CLAUSE_IN_BLOCK: &str =
    "a clause belongs inside an `action`, `guard`, `contract` or `on` block";

/// Phrases for long lists of expected tokens. The first whose token is expected stands for the list.
const PHRASES: [(&str, &str); 8] = [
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

/// A place where the parser could not go on.
pub(crate) struct Mismatch {
    /// The token that stood there, or `None` at the end of the text.
    pub found: Option<Token>,
    span: Span,
    /// The names of the tokens that could have stood there.
    expected: Vec<String>,
}

impl From<ParseError<usize, Token, ()>> for Mismatch {
    fn from(error: ParseError<usize, Token, ()>) -> Mismatch {
        match error {
            ParseError::UnrecognizedToken {
                token: (start, token, end),
                expected,
            } => Mismatch::new(Some(token), Span::new(start, end), &expected),
            ParseError::UnrecognizedEof { location, expected } => {
                Mismatch::new(None, Span::new(location, location), &expected)
            }
            ParseError::ExtraToken {
                token: (start, token, end),
            } => Mismatch::new(Some(token), Span::new(start, end), &[]),
            ParseError::InvalidToken { .. } | ParseError::User { .. } => {
                Mismatch::new(None, Span::default(), &[])
            }
        }
    }
}

impl Mismatch {
    fn new(found: Option<Token>, span: Span, expected: &[String]) -> Mismatch {
        let unquoted = |name: &String| name.trim_matches('"').to_owned();
        Mismatch {
            found,
            span,
            expected: expected.iter().map(unquoted).collect(),
        }
    }

    /// The error to show. `lexemes` are the tokens that the parser was given.
    pub fn explain(&self, source: &str, lexemes: &[Lexeme]) -> SyntaxError {
        let token_text = self.span.of(source);
        let text: String = token_text.chars().take(QUOTED_CHARACTERS).collect();
        let found = if text.is_empty() {
            "the end of the text".to_owned()
        } else {
            format!("`{text}`")
        };
        let unfinished_line = self.end_of_unfinished_line(source, lexemes);
        SyntaxError {
            span: unfinished_line.unwrap_or(self.span),
            message: format!("expected {}, found {found}", self.expected_in_words()),
            help: self
                .help_with_rule(lexemes)
                .or_else(|| self.help(&text, unfinished_line.is_some())),
        }
    }

    fn expects(&self, name: &str) -> bool {
        self.expected.iter().any(|expected| expected == name)
    }

    /// The last token of an earlier line, if a statement was left unfinished there. The author looks
    /// for the mistake on that line, not on the one where the parser noticed it.
    fn end_of_unfinished_line(&self, source: &str, lexemes: &[Lexeme]) -> Option<Span> {
        let statement_could_start = ["require", "expect", "never", "guard"]
            .iter()
            .any(|name| self.expects(name));
        if statement_could_start {
            return None;
        }
        let before = lexemes.partition_point(|lexeme| lexeme.span.start < self.span.start);
        let previous = lexemes[..before].last()?.span;
        let gap = Span::new(previous.end, self.span.start).of(source);
        gap.contains('\n').then_some(previous)
    }

    /// Advice for a clause that stands where only a short rule can, and the other way round.
    fn help_with_rule(&self, lexemes: &[Lexeme]) -> Option<String> {
        use Token::{Colon, Confirm, Dashed, Deny, Name, Replan, Text};
        let count = lexemes.partition_point(|lexeme| lexeme.span.start < self.span.start);
        let mut before = lexemes[..count].iter().rev().map(|lexeme| lexeme.token);
        let keyword = before.find(|token| !matches!(token, Name | Dashed | Text | Colon))?;
        if !matches!(keyword, Deny | Confirm | Replan) {
            return None;
        }
        let is_binding = self.found.is_some_and(Token::starts_binding);
        if self.expected == [":"] || self.expects("script") && !self.expects("require") {
            let help = "outside a block, a rule takes a binding, as in `deny command \"git push ...\"`, `deny reads \"**/.env\"` or `deny runs downloaded`";
            Some(format!("{help}; {CLAUSE_IN_BLOCK}"))
        } else {
            is_binding.then(|| "a rule with a binding belongs outside the block".to_owned())
        }
    }

    /// Advice for the common mistakes. `text` is the token that was found.
    fn help(&self, text: &str, is_on_later_line: bool) -> Option<String> {
        let help = match self.found? {
            Token::Name => match self.expected_keyword_like(text) {
                Some(keyword) => format!("did you mean `{keyword}`?"),
                None if self.expected == ["TEXT"] => format!("put it in quotes: `\"{text}\"`"),
                None => return None,
            },
            Token::Assign if self.expects("==") => "compare with `==`".to_owned(),
            Token::Dashed => {
                format!("a key with a dash is written `[\"{text}\"]`, and a string takes quotes")
            }
            Token::Not => NO_GENERAL_NOT.to_owned(),
            Token::Require | Token::Use | Token::Effect if self.expects("guard") => {
                CLAUSE_IN_BLOCK.to_owned()
            }
            token if token.is_keyword() && !is_on_later_line && self.expected == ["NAME"] => {
                format!("`{text}` is a keyword; choose another name")
            }
            _ => return None,
        };
        Some(help)
    }

    /// The first expected keyword that `name` could be a misspelling of.
    fn expected_keyword_like(&self, name: &str) -> Option<&String> {
        let most_edits = (name.len() / 3).clamp(1, 2);
        let name = name.to_lowercase();
        self.expected.iter().find(|expected| {
            let is_keyword = expected.starts_with(|c: char| c.is_ascii_lowercase());
            is_keyword && strsim::damerau_levenshtein(&name, expected) <= most_edits
        })
    }

    fn expected_in_words(&self) -> String {
        if let Some((_, phrase)) = PHRASES.iter().find(|(name, _)| self.expects(name)) {
            return (*phrase).to_owned();
        }
        let mut choices: Vec<String> = Vec::new();
        for name in &self.expected {
            match name.as_str() {
                "NAME" => choices.push("a name".to_owned()),
                "TEXT" => choices.push("a string".to_owned()),
                // It is only ever expected beside `NAME`.
                "DASHED" => {}
                _ => choices.push(format!("`{name}`")),
            }
        }
        match choices.split_last() {
            Some((last, [])) => last.clone(),
            Some((last, others)) => format!("{} or {last}", others.join(", ")),
            None => "nothing more".to_owned(),
        }
    }
}
