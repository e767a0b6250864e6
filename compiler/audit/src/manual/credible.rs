//! Tells the commands of a page from its other code, such as output, names and sentences.

use std::collections::HashSet;

use skillguard_compiler::FileId;
use skillguard_observe::first_line;

use super::commands::{Marking, ShownCommand};
use super::page::Page;
use crate::conduct::{ProgramKind, is_verb};
use crate::skill::{Skill, file_name};

/// These give a sentence away, if one stands among the first words.
const ENGLISH_WORDS: [&str; 12] = [
    "a", "an", "and", "are", "is", "my", "of", "or", "the", "this", "will", "your",
];
/// The first words of lines in other languages, and of sentences.
const KEYWORDS: [&str; 18] = [
    "async", "await", "class", "const", "def", "else", "for", "from", "function", "if", "import",
    "let", "return", "then", "to", "type", "var", "while",
];

/// What the shell blocks of a skill are made of.
#[derive(Default)]
struct KnownWords {
    programs: HashSet<String>,
    subcommands: HashSet<String>,
}

/// The first page is SKILL.md. In any other, inline code is mostly an example of something else, so
/// there it counts only for the skill's own programs.
pub(super) fn drop_what_is_no_command(pages: &mut [(FileId, Page)], skill: &Skill) {
    let mut known = KnownWords::default();
    known.programs.insert(skill.name.clone());
    let blocks = pages.iter().flat_map(|(_, page)| &page.blocks);
    for block in blocks.filter(|block| block.marking == Marking::Shell) {
        for words in block.commands.iter().map(words) {
            let mut words = words.into_iter().map(str::to_owned);
            known.programs.extend(words.next());
            known.subcommands.extend(words.take(2));
        }
    }
    let main_text = &skill.sources[FileId::MAIN].text;
    let mut named = skill
        .scripts
        .iter()
        .filter(|script| main_text.contains(file_name(script)));
    let only_script = named.next().filter(|_| named.next().is_none());
    for (file, page) in pages {
        for block in &mut page.blocks {
            let marking = block.marking;
            let is_aside = *file != FileId::MAIN && marking == Marking::Inline;
            let is_own = |program: &&str| {
                skill.script_named(program).is_some()
                    || known.programs.contains(*program)
                        && ProgramKind::of(program) == ProgramKind::OfTheSkill
            };
            if let Some(script) = only_script.filter(|_| marking == Marking::Inline && !is_aside) {
                for command in &mut block.commands {
                    complete_subcommand(command, script, &known, skill);
                }
            }
            block.commands.retain(|command| {
                (!is_aside || words(command).first().is_some_and(is_own))
                    && is_credible(command, marking, &known, skill)
            });
        }
    }
}

/// A table often has only the words that follow the skill's one script, such as `unlock DOOR`.
fn complete_subcommand(
    command: &mut ShownCommand,
    script: &str,
    known: &KnownWords,
    skill: &Skill,
) {
    let first = command.typed.split(' ').next().unwrap_or("");
    let is_subcommand = first.starts_with(char::is_lowercase)
        && !first.contains(['.', '/'])
        && (known.subcommands.contains(first) || is_verb(first))
        && !known.programs.contains(first)
        && ProgramKind::of(first) == ProgramKind::OfTheSkill
        && skill.script_named(first).is_none()
        && skill.names_module(script, first);
    if let Some(script) = shlex::try_quote(script).ok().filter(|_| is_subcommand) {
        command.typed = format!("./{script} {}", command.typed);
    }
}

/// Its words after any assignments, up to the first quote.
fn words(command: &ShownCommand) -> Vec<&str> {
    let words = command.typed.split_whitespace();
    let mut words = words.skip_while(|word| word.contains('=') && !word.contains(['(', '"', '\'']));
    let program = words.next().map(|word| word.trim_matches('"'));
    let arguments = words.take_while(|word| !word.contains(['"', '\'']));
    program.into_iter().chain(arguments).collect()
}

fn is_credible(
    command: &ShownCommand,
    marking: Marking,
    known: &KnownWords,
    skill: &Skill,
) -> bool {
    let words = words(command);
    let Some((&program, arguments)) = words.split_first() else {
        return marking == Marking::Shell;
    };
    let name = file_name(program);
    let is_script = program.contains(['.', '/']) && skill.script_named(program).is_some();
    let is_sentence = arguments
        .iter()
        .take(3)
        .any(|word| ENGLISH_WORDS.contains(word));
    // A chat takes commands such as `/deploy`.
    let is_for_chat = program.strip_prefix('/') == Some(name);
    let is_label =
        program.ends_with(':') || arguments.first().is_some_and(|word| word.starts_with('='));
    if is_for_chat || is_label {
        return false;
    }
    if marking == Marking::Shell {
        let is_capitalised =
            program.starts_with(char::is_uppercase) && !program.contains(['=', '/']);
        let is_known = ProgramKind::of(name) != ProgramKind::OfTheSkill;
        let is_name =
            program.starts_with(|c: char| c.is_ascii_alphabetic() || "./~$({[".contains(c));
        return is_script || is_known || is_name && !is_capitalised && !is_sentence;
    }
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    let has_arguments = command.typed.contains(' ');
    let is_described = arguments
        .first()
        .is_some_and(|word| !word.contains(char::is_alphanumeric));
    if first_line(&command.typed).has_syntax_error || is_sentence || is_described {
        false
    } else if is_script {
        true
    } else if !has_arguments
        || !name.starts_with(|c: char| c.is_ascii_lowercase())
        || !name.chars().all(is_plain)
        || KEYWORDS.contains(&program)
    {
        false
    } else {
        let has_flag = arguments.iter().any(|word| word.starts_with("--"));
        let is_subcommand = |word: &&str| word.starts_with(char::is_lowercase) && is_verb(word);
        // `delete ID --force` is more likely a part of a command than a whole one.
        let is_fragment =
            known.subcommands.contains(program) || is_verb(name) && !name.contains(['-', '_']);
        known.programs.contains(program)
            || ProgramKind::of(name) != ProgramKind::OfTheSkill
            || !is_fragment && (has_flag || arguments.iter().take(2).any(is_subcommand))
    }
}
