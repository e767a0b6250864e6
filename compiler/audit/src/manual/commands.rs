//! Splits a block that was written for a reader into the commands that it shows.

use std::ops::Range;

use skillguard_format::spelling::is_identifier;
use skillguard_observe::first_line;

use super::prose::is_warning;
use super::typed::typed;
use crate::conduct::{Change, Conduct, conduct_of_remark};
use crate::skill::Skill;

const SHELL_NAMES: [&str; 8] = [
    "bash",
    "sh",
    "shell",
    "zsh",
    "console",
    "shell-session",
    "terminal",
    "curl",
];
/// A block with one of these names may hold commands, or anything else.
const PLAIN_NAMES: [&str; 5] = ["", "text", "txt", "plaintext", "http"];
/// The programming languages whose blocks get a note, since they are not read.
const OTHER_LANGUAGES: [&str; 9] = [
    "applescript",
    "javascript",
    "js",
    "powershell",
    "py",
    "python",
    "ruby",
    "ts",
    "typescript",
];

const PROMPT: &str = "$ ";
/// A quote that is not closed within this many bytes is taken to be an apostrophe.
const MAX_COMMAND_BYTES: usize = 8192;

/// What a piece of code in a page says that it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Marking {
    Shell,
    /// A fenced block that names no language.
    Plain,
    /// Code in a sentence, a list or a table.
    Inline,
    OtherLanguage,
    /// Such as JSON or YAML.
    Data,
}

impl Marking {
    /// `info` is the text after a block's opening fence.
    pub(super) fn of_block(info: &str) -> Marking {
        let language = info.split([' ', ',']).next().unwrap_or("").to_lowercase();
        if SHELL_NAMES.contains(&language.as_str()) {
            Marking::Shell
        } else if PLAIN_NAMES.contains(&language.as_str()) {
            Marking::Plain
        } else if OTHER_LANGUAGES.contains(&language.as_str()) {
            Marking::OtherLanguage
        } else {
            Marking::Data
        }
    }
}

/// A fenced block, or a piece of inline code.
pub(crate) struct Block {
    /// Where its first line starts in the page.
    pub start: usize,
    pub marking: Marking,
    pub commands: Vec<ShownCommand>,
}

/// What a person would type at one prompt.
pub(crate) struct ShownCommand {
    /// The lines of its block that it stands on, counted from 0.
    pub lines: Range<usize>,
    /// As the page has it, without a prompt or a comment.
    pub written: String,
    /// With no placeholders and no optional parts.
    pub typed: String,
    /// What the page says of just this command: its comment, or the rest of its item or its row.
    pub comment: String,
    /// The sentence or the heading before its block.
    pub introduction: String,
}

impl ShownCommand {
    /// Its words after any assignments, up to the first quote.
    pub(super) fn first_words(&self) -> Vec<&str> {
        let is_assignment = |word: &&str| word.contains('=') && !word.contains(['(', '"', '\'']);
        let mut words = self.typed.split_whitespace().skip_while(is_assignment);
        let program = words.next().map(|word| word.trim_matches('"'));
        let arguments = words.take_while(|word| !word.contains(['"', '\'']));
        program.into_iter().chain(arguments).collect()
    }

    /// The name and the value, if all that it does is to give a variable a plain value.
    pub fn assignment(&self) -> Option<(&str, &str)> {
        let (name, value) = self.typed.trim_start_matches("export ").split_once('=')?;
        let unquoted = value.trim_matches(['"', '\'']);
        let is_one_word = !value.contains(' ') || unquoted.len() + 2 == value.len();
        let is_plain = is_one_word && !unquoted.contains(['"', '\'', '`', '(', '\n', ';']);
        (is_identifier(name) && is_plain).then_some((name, unquoted))
    }

    /// What the page says that it does.
    pub fn described_conduct(&self) -> Conduct {
        // An introduction speaks of a whole block, so it cannot tell how grave one command is.
        let by_introduction = || match conduct_of_remark(&self.introduction) {
            Conduct::Changes(_) => Conduct::Changes(Change::Edits),
            other => other,
        };
        conduct_of_remark(&self.comment).or(by_introduction)
    }
}

impl Block {
    /// Its commands as scripts, with each on the same lines as in the page. A script ends after a
    /// command that is no valid shell, which might swallow the next.
    pub fn scripts(&self) -> impl Iterator<Item = String> {
        let is_broken = |command: &ShownCommand| first_line(&command.typed).has_syntax_error;
        self.commands.split_inclusive(is_broken).map(|commands| {
            let mut code = String::new();
            let mut line = 0;
            for command in commands {
                code += &"\n".repeat(command.lines.start.saturating_sub(line));
                code += &command.typed;
                line = command.lines.start + command.typed.matches('\n').count();
            }
            code
        })
    }
}

/// The lines of a block without their prompts. A line of output is left empty.
fn input_lines(block: &str) -> Vec<&str> {
    let has_prompts = block.lines().any(|line| line.starts_with(PROMPT));
    let mut is_continued = false;
    let mut lines = Vec::new();
    for line in block.lines() {
        let is_input = !has_prompts || is_continued || line.starts_with(PROMPT);
        lines.push(if is_input {
            line.strip_prefix(PROMPT).unwrap_or(line)
        } else {
            ""
        });
        is_continued = line.ends_with('\\');
    }
    lines
}

/// The commands of a block. One that a comment marks as bad is left out.
pub(super) fn split(block: &str, introduction: &str, skill: &Skill) -> Vec<ShownCommand> {
    let written = input_lines(block);
    let code: String = written
        .iter()
        .map(|line| typed(line, skill) + "\n")
        .collect();
    let mut commands = Vec::new();
    let mut comment_above = "";
    let mut rest = code.as_str();
    let mut number = 0;
    while !rest.is_empty() {
        let (end, next) = ends_of_command(rest);
        let lines = number..number + rest[..next].lines().count();
        let typed = rest[..end].trim();
        let comment = rest[end..next].trim().strip_prefix('#').map(str::trim);
        if typed.is_empty() {
            // A comment on a line by itself speaks of all lines up to the next comment or empty line.
            comment_above = comment.unwrap_or("");
        } else if ![comment_above, comment.unwrap_or("")]
            .into_iter()
            .any(is_warning)
        {
            let text = written[lines.clone()].join("\n");
            let commented = comment.and_then(|_| text.rsplit_once(" #"));
            commands.push(ShownCommand {
                lines: lines.clone(),
                written: commented.map_or(&*text, |(text, _)| text).trim().to_owned(),
                typed: typed.to_owned(),
                comment: comment.unwrap_or(comment_above).to_owned(),
                introduction: introduction.to_owned(),
            });
        }
        number = lines.end;
        rest = &rest[next..];
    }
    commands
}

/// Where the first command of `code` ends, and where the line after it starts. Text that is no
/// shell goes to the end of its line.
fn ends_of_command(code: &str) -> (usize, usize) {
    let line = first_line(&code[..code.floor_char_boundary(MAX_COMMAND_BYTES)]);
    if !line.has_syntax_error && code[..line.next].ends_with('\n') {
        return (line.end, line.next);
    }
    let mut next = 0;
    for line in code.split_inclusive('\n') {
        next += line.len();
        if !line.ends_with("\\\n") {
            break;
        }
    }
    (next, next)
}
