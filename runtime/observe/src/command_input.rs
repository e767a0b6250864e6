//! Finds the command line in a tool's input, and writes command lines that stand for other input.

use std::borrow::Cow;

use serde_json::Value;

use crate::tool::strings_in;

/// The keys under which a tool's input may hold a command.
const COMMAND_KEYS: [&str; 6] = [
    "command",
    "cmd",
    "command_line",
    "commandLine",
    "shell_command",
    "argv",
];

/// The words as a command line, if they are a list of strings.
fn joined_words(words: &Value) -> Option<String> {
    let words = words.as_array()?.iter().map(Value::as_str);
    shlex::try_join(words.collect::<Option<Vec<_>>>()?).ok()
}

/// The command line in a tool's input. Tools give it as text, as words, or as `commands`. Each key counts,
/// since a model can add one that the tool ignores.
pub fn command_in(input: &Value) -> Option<String> {
    let line_of = |command: &Value| {
        let text = command.as_str().map(str::to_owned);
        text.or_else(|| joined_words(command))
    };
    let lines = Vec::from_iter(COMMAND_KEYS.iter().filter_map(|key| line_of(&input[key])));
    match (lines.as_slice(), strings_in(&input["commands"])) {
        ([only], listed) if listed.is_empty() => Some(only.clone()),
        (_, listed) => in_separate_shells(lines.iter().map(String::as_str).chain(listed)),
    }
}

/// The same for a tool that is no shell, and so may take a program beside its `args`.
pub fn command_with_args_in(input: &Value) -> Option<String> {
    let line = command_in(input)?;
    match joined_words(&input["args"]) {
        Some(arguments) => Some(format!("{line} {arguments}")),
        None => Some(line),
    }
}

/// One command line that runs each of these in a shell of its own, so that none can hide the next
/// in an open quotation. There is none if there are no lines.
pub fn in_separate_shells<'a>(lines: impl Iterator<Item = &'a str>) -> Option<String> {
    let calls: Vec<_> = lines.map(|line| with_code("bash", line)).collect();
    (!calls.is_empty()).then(|| calls.join("\n"))
}

/// The command line in which an interpreter runs this code.
pub fn with_code(interpreter: &str, code: &str) -> String {
    format!("{interpreter} -c {}", shell_word(code))
}

/// The text as one word of a command line.
pub fn shell_word(text: &str) -> Cow<'_, str> {
    let quoter = shlex::Quoter::new().allow_nul(true);
    quoter.quote(text).unwrap_or_default()
}
