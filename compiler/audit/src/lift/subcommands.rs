//! The subcommands that a script declares, in the usual ways of its language.

use std::sync::LazyLock;

use regex_lite::Regex;
use skillguard_grammar::ast::Span;

use crate::skill::Language;

/// As in argparse, Click, Commander, a `switch` and a chain of `if`.
const IN_CODE: &str = concat!(
    r"(?:add_parser\(|\.command\((?:name=)?|\bcase |\b(?:command|cmd|action) ===? )",
    r#"["']([a-z][\w-]*)["' ]"#
);
/// A line has one of these if [`IN_CODE`] can match it.
const SIGNS_IN_CODE: [&str; 4] = ["add_parser(", ".command(", "case ", " =="];
/// The first choice in a branch of `case`.
const IN_SHELL: &str = r#"^\s*"?([a-z][\w-]*)"?(?:\|[\w"|-]+)?\)"#;

/// Where the name of each stands.
pub(super) fn declared_in(text: &str, language: Language) -> Vec<Span> {
    static CODE: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(IN_CODE).ok());
    static SHELL: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(IN_SHELL).ok());
    let (regex, signs) = match language {
        Language::Shell => (&*SHELL, &[")"][..]),
        Language::Python | Language::JavaScript => (&*CODE, &SIGNS_IN_CODE[..]),
        Language::Markdown => return Vec::new(),
    };
    let mut names = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        if signs.iter().any(|sign| line.contains(sign))
            && let Some(name) = regex
                .as_ref()
                .and_then(|regex| regex.captures(line)?.get(1))
        {
            names.push(Span::new(start + name.start(), start + name.end()));
        }
        start += line.len();
    }
    names
}
