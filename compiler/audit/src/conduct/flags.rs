//! The flags that decide what a command does, such as `--dry-run` and `--fix`.

use skillguard_judge::matching::verbs::parts;
use skillguard_observe::Word;

use super::operands::looks_like_subcommand;
use super::programs::ProgramKind;
use super::verbs::decide;
use super::vocabulary::{
    CHANGING_FLAGS, READING_FLAGS, REHEARSING_FLAGS, SELECTING_FLAGS, UNATTENDED_FLAGS, is_listed,
};
use super::{Change, Conduct};

pub(super) fn flag_names(arguments: &[Word]) -> impl Iterator<Item = &str> {
    let names = arguments
        .iter()
        .filter_map(|word| word.known_start().split('=').next());
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    names.filter(move |name| {
        name.starts_with('-')
            && name
                .trim_start_matches('-')
                .starts_with(char::is_alphabetic)
            && name.chars().all(is_plain)
    })
}

/// The first long flag for whose name `is_wanted` holds.
fn find_flag(arguments: &[Word], is_wanted: impl Fn(&str) -> bool) -> Option<String> {
    flag_names(arguments)
        .find(|name| name.starts_with("--") && is_wanted(name))
        .map(str::to_owned)
}

fn starts_with_one_of(flag: &str, list: &str) -> bool {
    let mut words = parts(flag).into_iter().filter(|part| !part.is_empty());
    words.next().is_some_and(|first| is_listed(&first, list))
}

/// A flag that permits is spelled with its value, as in `--dry-run client` for `--dry-run=client`.
pub(super) fn with_attached_value(flag: &str, conduct: Conduct, arguments: &[Word]) -> String {
    let mut words = arguments.iter().filter_map(Word::known);
    let value = words.find_map(|word| word.strip_prefix(flag)?.strip_prefix('='));
    match value.filter(|value| conduct == Conduct::Reads && looks_like_subcommand(value)) {
        Some(value) => format!("{flag} {value}"),
        None => flag.to_owned(),
    }
}

/// Unless a pattern declares the `--all` of `--all --dry-run`, that may take the other flag as its value.
pub(super) fn switch_before(flag: &str, arguments: &[Word]) -> Option<String> {
    let [before, _] = arguments.array_windows().find(|[_, word]| word.is(flag))?;
    let switch = flag_names(std::slice::from_ref(before)).find(|name| before.is(name))?;
    Some(format!("[{switch}]"))
}

/// A flag whose value is a verb, with that value.
fn selected_action(arguments: &[Word]) -> Option<(String, Conduct)> {
    arguments.array_windows().find_map(|[flag, value]| {
        let flag = flag
            .known()
            .filter(|flag| is_listed(flag, SELECTING_FLAGS))?;
        let value = value.known().filter(|value| looks_like_subcommand(value))?;
        let decision = decide(&[value], "")?;
        Some((format!("{flag} {value}"), decision.conduct))
    })
}

/// The flag that gives the command another conduct than its subcommands do, with that conduct.
pub(super) fn deciding_flag(
    kind: ProgramKind,
    conduct: Conduct,
    arguments: &[Word],
) -> Option<(String, Conduct)> {
    let starting_with = |list| find_flag(arguments, |flag| starts_with_one_of(flag, list));
    if conduct != Conduct::Reads {
        let is_only_help = matches!(arguments, [.., last] if last.is("-h"));
        let rehearsing = find_flag(arguments, |flag| is_listed(flag, REHEARSING_FLAGS));
        // `--version 2` names a version, and does not ask for one.
        let rehearsing = rehearsing.filter(|flag| flag != "--version" || arguments.len() == 1);
        if let Some(flag) = rehearsing.or(is_only_help.then(|| "-h".to_owned())) {
            return Some((flag, Conduct::Reads));
        }
    }
    if matches!(
        kind,
        ProgramKind::Git | ProgramKind::PackageTool | ProgramKind::Utility
    ) {
        return None;
    }
    if let Some(flag) = starting_with(UNATTENDED_FLAGS) {
        return Some((flag, Conduct::Changes(Change::RunsCode)));
    }
    if conduct.change().is_some() {
        return None;
    }
    let selected = selected_action(arguments);
    if selected.as_ref().is_some_and(|(_, selected)| {
        conduct != Conduct::Reads || selected.change().is_some_and(Change::is_risky)
    }) {
        return selected;
    }
    if let Some(flag) = starting_with(CHANGING_FLAGS) {
        let change = decide(&[&flag], "").and_then(|decision| decision.conduct.change());
        return Some((flag, Conduct::Changes(change.unwrap_or(Change::Edits))));
    }
    let reading = starting_with(READING_FLAGS).filter(|_| conduct == Conduct::Unclear);
    reading.map(|flag| (flag, Conduct::Reads))
}
