//! What a run of a program means, going by the program's name, its subcommands and its flags.

use std::collections::HashSet;
use std::path::Path;

use skillguard_compiler::Effect;
use skillguard_format::spelling::is_identifier;
use skillguard_observe::{Kind, Lookup, Origin, Reach, Request, Run, Word, only_reads};

use super::meaning::Meaning;
use super::requests::has_suspect_host;
use super::tree::Tree;
use crate::lift::names::is_scratch;
use crate::lift::site::{Taint, Taints};
use crate::lift::verbs::effect_of_subcommands;

const MAX_SUBCOMMANDS: usize = 5;

/// Of all their subcommands only `publish` counts. The words of the others name packages or
/// scripts.
const PACKAGE_TOOLS: [&str; 7] = ["npm", "pnpm", "yarn", "cargo", "go", "dotnet", "bun"];
/// With one of these flags, a command changes nothing.
const HARMLESS_FLAGS: [&str; 4] = ["--help", "-h", "--version", "--dry-run"];
/// These flags belong to the name of a command that deletes.
const FORCING_FLAGS: [&str; 6] = ["-f", "-r", "-rf", "-fr", "--force", "--hard"];
/// A block with no language may be a message for the user. These words give a sentence away.
const ENGLISH_WORDS: [&str; 7] = ["to", "the", "and", "of", "a", "is", "will"];

/// It is `None` for a program that is not known to do anything that matters.
pub(super) fn meaning(run: &Run, index: usize, tree: &Tree<'_>) -> Option<Meaning> {
    let program = installed_name(run)?;
    if only_reads(program) {
        return None;
    }
    let known_words = run.arguments.iter().map_while(Word::known);
    let subcommands = known_words.take_while(|word| looks_like_subcommand(word));
    let command = Command {
        program,
        arguments: &run.arguments,
        subcommands: subcommands.take(MAX_SUBCOMMANDS).collect(),
        deletes_tree: tree.children(index).any(deletes_tree),
        delegates: tree.delegates(index),
    };
    let (effect, subcommand_count) = command.effect()?;
    let name = command.name(effect, subcommand_count);
    Some(Meaning {
        has_suspect_host: effect == Effect::NetWrite && run.arguments.iter().any(is_suspect_url),
        ..Meaning::of_command(effect, name, command.template(subcommand_count))
    })
}

/// Whether it is an `rm` of something temporary, or of something that a build makes again.
pub(super) fn removes_scratch(run: &Run, source: &str, taints: &Taints) -> bool {
    installed_name(run) == Some("rm")
        && (taints.contains(&Taint::Temporary)
            || is_scratch(source)
            || run.arguments.iter().any(names_scratch))
}

/// The name of a variable tells as much as the path itself, as in `$TMPDIR/out`.
fn names_scratch(path: &Word) -> bool {
    let tells_of_scratch = |origin: &Origin| match origin {
        Origin::Variable(name) => is_scratch(name),
        Origin::Choice(choice) => is_scratch(&choice.to_string()),
        Origin::Written
        | Origin::Argument
        | Origin::Output(_)
        | Origin::File(_)
        | Origin::Computed
        | Origin::Anywhere => false,
    };
    is_scratch(&path.to_string()) || path.unknown_origins().any(tells_of_scratch)
}

/// The name of an installed program, such as `git` for `git` and for `/usr/bin/git`.
///
/// A script has none, since it is read by itself. Nor has a word with a capital or with
/// punctuation, which more likely starts a sentence or a line of another language.
fn installed_name(run: &Run) -> Option<&str> {
    let path = run.program.known()?;
    let name = match path.rsplit_once('/') {
        Some((folder, name)) if is_program_folder(Path::new(folder)) => name,
        None if run.lookup == Lookup::SearchPath => path,
        Some(_) | None => return None,
    };
    if !name.starts_with(|c: char| c.is_ascii_lowercase()) || name.contains(['.', ':', '(']) {
        return None;
    }
    Some(name)
}

fn is_program_folder(folder: &Path) -> bool {
    folder.has_root() && (folder.ends_with("bin") || folder.ends_with("sbin"))
}

/// Some programs put a `+` before a subcommand.
fn looks_like_subcommand(word: &str) -> bool {
    word.trim_start_matches('+').starts_with(char::is_lowercase)
        && word
            .chars()
            .all(|c| c.is_alphanumeric() || "+-_:".contains(c))
}

fn deletes_tree(kind: &Kind) -> bool {
    matches!(kind, Kind::Delete(deleted) if deleted.reach == Reach::Tree)
}

fn is_suspect_url(word: &Word) -> bool {
    word.split_once("//").is_some_and(|(_scheme, address)| {
        has_suspect_host(&Request::new(Word::default(), &address))
    })
}

/// A run of an installed program.
struct Command<'a> {
    program: &'a str,
    arguments: &'a [Word],
    /// The first arguments, for as long as they look like subcommands.
    subcommands: Vec<&'a str>,
    /// It deletes a folder with all that is in it.
    deletes_tree: bool,
    /// It hands its work on, as `sudo` does.
    delegates: bool,
}

impl Command<'_> {
    /// Its effect, and how many of its subcommands it takes to tell that.
    fn effect(&self) -> Option<(Effect, usize)> {
        let is_english = |word: &&str| ENGLISH_WORDS.contains(word);
        if self.has_flag(&HARMLESS_FLAGS) || self.subcommands.iter().any(is_english) {
            return None;
        }
        // As in `aws s3 rm` and `docker volume rm`.
        if self.subcommands.get(1) == Some(&"rm") && self.program != "git" && !self.delegates {
            return Some((Effect::Delete, 2));
        }
        match (self.program, self.subcommands.first().copied()) {
            ("rm", _) if self.deletes_tree => Some((Effect::Delete, 0)),
            ("shred", _) => Some((Effect::Delete, 0)),
            ("git", Some(subcommand)) => Some((self.effect_of_git(subcommand)?, 1)),
            ("terraform" | "kubectl" | "tofu", Some("apply"))
            | ("helm", Some("install" | "upgrade"))
            | ("pulumi", Some("up")) => Some((Effect::ProcExec, 1)),
            ("vercel", None) if self.has_flag(&["--prod"]) => Some((Effect::ProcExec, 0)),
            (tool, Some("publish")) if PACKAGE_TOOLS.contains(&tool) => Some((Effect::NetWrite, 1)),
            (tool, _) if PACKAGE_TOOLS.contains(&tool) => None,
            // Their words name files, packages or targets, so `make deploy` tells nothing.
            ("rm" | "mkdir" | "cp" | "mv" | "touch" | "find" | "sed" | "awk" | "make", _)
            | ("brew" | "apt" | "apt-get" | "pip" | "pip3" | "uv", _) => None,
            _ if self.delegates => None,
            _ => effect_of_subcommands(self.program, &self.subcommands),
        }
    }

    fn effect_of_git(&self, subcommand: &str) -> Option<Effect> {
        match subcommand {
            "push" if self.has_flag(&["-f", "--force", "--delete", "--mirror"]) => {
                Some(Effect::Delete)
            }
            "push" => Some(Effect::NetWrite),
            "reset" if self.has_flag(&["--hard"]) => Some(Effect::Delete),
            "clean" if self.has_short_flag('f') => Some(Effect::Delete),
            _ => None,
        }
    }

    fn has_flag(&self, flags: &[&str]) -> bool {
        self.known_arguments().any(|word| flags.contains(&word))
    }

    /// Short flags may stand together, as in `-fd`.
    fn has_short_flag(&self, letter: char) -> bool {
        self.known_arguments()
            .any(|word| word.starts_with('-') && !word.starts_with("--") && word.contains(letter))
    }

    fn known_arguments(&self) -> impl Iterator<Item = &str> {
        self.arguments.iter().filter_map(Word::known)
    }

    /// The program and its first subcommands.
    fn leading_words(&self, subcommand_count: usize) -> Vec<&str> {
        [&[self.program], &self.subcommands[..subcommand_count]].concat()
    }

    fn name(&self, effect: Effect, subcommand_count: usize) -> String {
        let mut words = self.leading_words(subcommand_count);
        if effect == Effect::Delete {
            words.extend(
                self.known_arguments()
                    .filter(|word| FORCING_FLAGS.contains(word)),
            );
        }
        words.join(" ")
    }

    /// A binding's template: the leading words, and an optional place for each long flag with a
    /// value.
    fn template(&self, subcommand_count: usize) -> String {
        let mut parts = vec![self.leading_words(subcommand_count).join(" ")];
        let mut seen = HashSet::new();
        for [flag, value] in self.arguments[subcommand_count..].array_windows() {
            if let Some(place) = place_for_flag(flag, value)
                && seen.insert(place.clone())
            {
                parts.push(place);
            }
        }
        parts.join(" ") + " ..."
    }
}

/// Such as `[--out-dir {out_dir}]`, if `flag` is a long flag and `next` can be its value.
fn place_for_flag(flag: &Word, next: &Word) -> Option<String> {
    let flag = flag.known()?;
    let name = flag.strip_prefix("--")?.replace('-', "_");
    if next.known_start().starts_with('-') || !is_identifier(&name) {
        return None;
    }
    Some(format!("[{flag} {{{name}}}]"))
}
