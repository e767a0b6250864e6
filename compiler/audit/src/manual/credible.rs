//! Tells the commands of a page from its other code, such as output, names and sentences.

use skillguard_compiler::FileId;
use skillguard_observe::first_line;

use super::commands::{Marking, ShownCommand};
use super::known_words::KnownWords;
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

/// The first page is SKILL.md. In any other, inline code is mostly an example of something else, so
/// there it counts only for the skill's own programs.
pub(super) fn drop_what_is_no_command(pages: &mut [(FileId, Page)], skill: &Skill) {
    let known = KnownWords::of(pages, skill);
    for (file, page) in pages {
        for block in &mut page.blocks {
            let marking = block.marking;
            let is_aside = marking == Marking::Inline && *file != FileId::MAIN;
            block.commands.retain_mut(|command| {
                if marking == Marking::Inline && !is_aside {
                    known.complete(command, skill);
                }
                let is_own = |program: &&str| known.is_own_program(program, skill);
                (!is_aside || command.first_words().first().is_some_and(is_own))
                    && is_credible(command, marking, &known, skill)
            });
        }
    }
}

fn is_credible(
    command: &ShownCommand,
    marking: Marking,
    known: &KnownWords,
    skill: &Skill,
) -> bool {
    let words = command.first_words();
    let Some((&program, arguments)) = words.split_first() else {
        return marking == Marking::Shell;
    };
    let name = file_name(program);
    let is_script = program.contains(['.', '/']) && skill.script_named(program).is_some();
    // No sentence ends with one of those words, or has a flag.
    let mut followed = arguments
        .iter()
        .take(arguments.len().saturating_sub(1).min(3));
    let is_sentence =
        followed.any(|word| ENGLISH_WORDS.contains(word)) && !command.typed.contains(" --");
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
        return is_script
            || is_known
            || is_name && !is_capitalised && (!is_sentence || program.contains(['-', '_']));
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
