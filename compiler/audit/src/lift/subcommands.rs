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
/// The choices in a branch of `case`.
const IN_SHELL: &str = r#"^\s*"?([a-z][\w"|-]*)\)"#;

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
    let mut line_start = 0;
    for line in text.split_inclusive('\n') {
        let regex = regex
            .iter()
            .filter(|_| signs.iter().any(|sign| line.contains(sign)));
        for choices in regex
            .flat_map(|regex| regex.captures_iter(line))
            .filter_map(|found| found.get(1))
        {
            let mut start = line_start + choices.start();
            for name in choices.as_str().split(['|', '"']) {
                if name.starts_with(char::is_lowercase) {
                    names.push(Span::new(start, start + name.len()));
                }
                start += name.len() + 1;
            }
        }
        line_start += line.len();
    }
    names
}
