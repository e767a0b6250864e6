//! The syntax of the fact language. Names and arguments are checked afterwards, in `validate`.

use skillguard_compiler::{FileId, Location};
use skillguard_grammar::ast::Span;

/// Something of the form `name("a", "b").`
pub(super) struct Statement<'a> {
    pub name: &'a str,
    pub arguments: Vec<String>,
    /// Its whole line.
    pub at: Location,
}

#[derive(Default)]
pub(super) struct Parsed<'a> {
    pub statements: Vec<Statement<'a>>,
    /// The lines that hold something else than statements and a comment.
    pub broken_lines: Vec<Location>,
}

pub(super) fn parse(text: &str, file: FileId) -> Parsed<'_> {
    let mut parsed = Parsed::default();
    let mut line_start = 0;
    for line in text.split_inclusive(['\n', '\r']) {
        let at = file.at(Span::new(line_start, line_start + line.trim_end().len()));
        line_start += line.len();
        let mut rest = line.trim();
        while !rest.is_empty() && !rest.starts_with('#') && !rest.starts_with("//") {
            let Some((statement, after)) = first_statement(rest, at) else {
                parsed.broken_lines.push(at);
                break;
            };
            parsed.statements.push(statement);
            rest = after.trim_start();
        }
    }
    parsed
}

/// The statement that `text` starts with, and the text after it.
fn first_statement(text: &str, at: Location) -> Option<(Statement<'_>, &str)> {
    let (name, mut rest) = text.split_once('(')?;
    let mut arguments = Vec::new();
    loop {
        let (argument, after) = first_string(rest)?;
        arguments.push(argument);
        rest = after.trim_start();
        match rest.strip_prefix(',') {
            Some(more) => rest = more,
            None => break,
        }
    }
    let after = rest.strip_prefix(')')?.trim_start().strip_prefix('.')?;
    let statement = Statement {
        name: name.trim(),
        arguments,
        at,
    };
    Some((statement, after))
}

/// The JSON string that `text` starts with, and the text after it.
fn first_string(text: &str) -> Option<(String, &str)> {
    let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
    let string = strings.next()?.ok()?;
    Some((string, &text[strings.byte_offset()..]))
}
