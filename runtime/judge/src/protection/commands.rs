//! The commands of skillc that only the operator may run.

use skillguard_observe::{Hints, Kind, Observation, Operation, Run, Word};

use crate::matching::{Naming, program_naming};

const OPERATOR_COMMANDS: [&str; 7] = [
    "enable",
    "disable",
    "approve",
    "hook",
    "gate",
    "label",
    "lease grant",
];
/// These decide by the operator's folder, so they must find the real one.
const DECIDING_COMMANDS: [&str; 2] = ["run", "mcp"];
/// The variables that say where the operator's folder is, when `SKILLGUARD_HOME` is not set.
const HOME_VARIABLES: [&str; 2] = ["HOME", "XDG_STATE_HOME"];

fn changes_enforcement(command: &str) -> String {
    format!("`skillc {command}` changes what is enforced")
}

/// `names` are those that skillc goes by.
pub(super) fn refusal(
    names: &[&str],
    operation: &Operation,
    observation: &Observation,
) -> Option<String> {
    if let Kind::Evaluate(code) = &operation.kind
        && code.may_start_programs
    {
        let hints = observation.hints([&code.text]);
        return mentioned_command(&hints).filter(|_| names.iter().any(|name| hints.mention(name)));
    }
    let Kind::Run(run) = &operation.kind else {
        return None;
    };
    let naming = names
        .iter()
        .find_map(|name| program_naming(name, run, operation, observation))?;
    if naming == Naming::Hinted && run.program.splits_freely() {
        return mentioned_command(&observation.hints(run.words()));
    }
    if only_looks(run) {
        return None;
    }
    if let Some(command) = OPERATOR_COMMANDS
        .iter()
        .find(|command| may_say(&run.arguments, command))
    {
        return Some(changes_enforcement(command));
    }
    let decides = DECIDING_COMMANDS
        .iter()
        .any(|command| may_say(&run.arguments, command));
    let moves_home = variable_set_by(observation, &HOME_VARIABLES).is_some();
    (decides && moves_home).then(|| "this call gives skillc another home".to_owned())
}

fn mentioned_command(hints: &Hints<'_>) -> Option<String> {
    let mut commands = OPERATOR_COMMANDS.iter();
    let command = commands.find(|command| command.split(' ').all(|word| hints.mention(word)))?;
    Some(changes_enforcement(command))
}

/// Whether the first words that are no flags may be those of `command`.
fn may_say(arguments: &[Word], command: &str) -> bool {
    let mut words = arguments
        .iter()
        .filter(|word| !word.known_start().starts_with('-'));
    for wanted in command.split(' ') {
        match words.next() {
            Some(word) if word.splits() && word.could_be(wanted) => return true,
            Some(word) if word.could_be(wanted) => {}
            _ => return false,
        }
    }
    true
}

/// `--help` and `hook --try` change nothing.
pub(super) fn only_looks(run: &Run) -> bool {
    // After `--`, which an unknown word could be, a flag is only an argument.
    let known = run.arguments.iter().map_while(Word::known);
    let words: Vec<&str> = known.take_while(|word| *word != "--").collect();
    words.contains(&"--help") || words.contains(&"-h") || words.starts_with(&["hook", "--try"])
}

/// The first of these variables that the call may set.
pub(super) fn variable_set_by<'a>(observation: &Observation, names: &[&'a str]) -> Option<&'a str> {
    observation.operations.iter().find_map(|operation| {
        let Kind::SetVariable(set) = &operation.kind else {
            return None;
        };
        names.iter().copied().find(|name| set.could_be(name))
    })
}
