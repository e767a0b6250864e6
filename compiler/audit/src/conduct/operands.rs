//! Tells a command's subcommands from its options and its values.

use skillguard_format::binding::escaped;
use skillguard_observe::{KnownOptions, Word};

use super::verbs::{Decision, decide, is_verb};
use super::vocabulary::is_listed;

const MAX_SUBCOMMANDS: usize = 5;
/// Stands in a pattern for a word that is a value.
pub(super) const ANY_WORD: &str = "*";

/// A word that is no flag, and no value of one.
pub(super) struct Operand<'a> {
    /// It is empty for a value, such as a number, a path or a sentence.
    pub name: &'a str,
    /// It goes on in parentheses, as `server.tool(id: 7)` does.
    pub is_call: bool,
    /// How many of the options stand before it.
    pub options_before: usize,
}

impl Operand<'_> {
    pub fn pattern(&self) -> String {
        if self.name.is_empty() {
            ANY_WORD.to_owned()
        } else if self.is_call {
            format!("{0}|{0}(*", self.name)
        } else {
            self.name.to_owned()
        }
    }
}

/// Whether a manual means the reader to replace this text, as with `:id` or `YOUR_NAME`.
pub(super) fn is_placeholder(text: &str) -> bool {
    let is_in_capitals = text.contains(char::is_uppercase) && !text.contains(char::is_lowercase);
    text.starts_with([':', '[', '{']) || (text.len() > 1 && is_in_capitals)
}

/// Some programs put a `+` before a subcommand.
pub(super) fn looks_like_subcommand(word: &str) -> bool {
    // Any other word in capitals is a placeholder.
    if is_listed(word, "GET POST PUT PATCH DELETE DEL SET") {
        return true;
    }
    let word = word.strip_prefix("action=").unwrap_or(word);
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "+-_:.".contains(c);
    let ending = word.rsplit_once('.').map(|(_, ending)| ending);
    let is_file_or_host = ending.is_some_and(|ending| ending.len() <= 4 && !is_verb(ending));
    word.trim_start_matches('+').starts_with(char::is_lowercase)
        && word.chars().all(is_plain)
        && !is_file_or_host
}

/// The first operands, and the options among them.
pub(super) fn split<'a>(program: &str, arguments: &'a [Word]) -> (Vec<Operand<'a>>, Vec<String>) {
    let mut operands: Vec<Operand<'_>> = Vec::new();
    let mut options = Vec::new();
    let mut words = arguments.iter().peekable();
    while let Some(word) = words.next().filter(|_| operands.len() < MAX_SUBCOMMANDS) {
        let start = word.known_start();
        if start == "--"
            || start == "-"
            || operands.iter().any(|one| is_verb(one.name)) && start.starts_with('-')
        {
            break;
        } else if let Some((flag, _)) = start.split_once('=').filter(|_| start.starts_with('-')) {
            options.push(format!("[{} *]", escaped(flag)));
        } else if start.starts_with('-') {
            let next = words.peek().map(|next| next.known_start());
            let is_value = |next: &str| {
                let is_subcommand = !operands.is_empty() || start.starts_with("--");
                let is_verb_of_command = is_subcommand && is_listed_verb(next);
                !next.starts_with('-') && !is_verb_of_command
            };
            let listed = KnownOptions::of(program).takes_next_word(start);
            if listed.unwrap_or_else(|| next.is_some_and(is_value)) {
                words.next();
                options.push(format!("[{} *]", escaped(start)));
            } else {
                options.push(format!("[{}]", escaped(start)));
            }
        } else {
            let (name, is_call) = match start.split_once('(') {
                Some((name, _)) => (name, true),
                None => (word.known().unwrap_or(""), false),
            };
            operands.push(Operand {
                name: if looks_like_subcommand(name) {
                    name
                } else {
                    ""
                },
                is_call,
                options_before: options.len(),
            });
        }
    }
    (operands, options)
}

/// Whether the whole word is a verb. After a flag, such a word is taken for a subcommand.
pub(super) fn is_listed_verb(word: &str) -> bool {
    let is_plain =
        |decision: Decision| !decision.is_also_noun || word == "list" || word == "status";
    word.chars().all(|c| c.is_ascii_lowercase()) && decide(&[word], "").is_some_and(is_plain)
}
