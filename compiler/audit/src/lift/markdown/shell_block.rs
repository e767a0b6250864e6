//! Turns a block of commands that was written for a reader into code that a shell would take.

use crate::lift::prose::is_warning;

const SHELL_NAMES: [&str; 7] = [
    "bash",
    "sh",
    "shell",
    "zsh",
    "console",
    "shell-session",
    "terminal",
];

const PROMPT: &str = "$ ";

/// Whether a block with this text after its opening fence holds shell. One that names no language
/// may.
pub(super) fn is_shell(info: &str) -> bool {
    let language = info.split([' ', ',']).next().unwrap_or("").to_lowercase();
    language.is_empty() || SHELL_NAMES.contains(&language.as_str())
}

/// Drops the prompts, and makes each placeholder such as `<id>` a variable. A line of output, and
/// one that a comment marks as bad, is left empty.
pub(super) fn to_code(block: &str) -> String {
    let has_prompts = block.lines().any(|line| line.starts_with(PROMPT));
    let mut is_under_warning = false;
    let mut is_continued = false;
    let mut code = String::new();
    for line in block.lines() {
        // A comment on a line by itself speaks of all lines up to the next comment or empty line.
        if let Some(comment) = line.trim_start().strip_prefix('#') {
            is_under_warning = is_warning(comment);
        } else if line.trim().is_empty() {
            is_under_warning = false;
        }
        let is_output = has_prompts && !is_continued && !line.starts_with(PROMPT);
        if !is_under_warning && !ends_in_warning(line) && !is_output {
            code += &without_placeholders(line.strip_prefix(PROMPT).unwrap_or(line));
        }
        code.push('\n');
        is_continued = line.ends_with('\\');
    }
    code
}

fn ends_in_warning(line: &str) -> bool {
    line.split_once(" # ")
        .is_some_and(|(_command, comment)| is_warning(comment))
}

/// A shell would take `<id>` for two redirections.
fn without_placeholders(line: &str) -> String {
    let mut code = String::new();
    let mut rest = line;
    while let Some((before, after)) = rest.split_once('<') {
        code += before;
        if let Some((name, after_placeholder)) = after.split_once('>')
            && is_placeholder_name(name)
        {
            code += "${placeholder}";
            rest = after_placeholder;
        } else {
            code.push('<');
            rest = after;
        }
    }
    code + rest
}

fn is_placeholder_name(name: &str) -> bool {
    name.starts_with(char::is_alphabetic)
        && !name.ends_with(' ')
        && !name.contains(['<', '"', '\'', '$'])
}
