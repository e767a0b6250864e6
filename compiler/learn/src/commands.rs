//! From a command that was run to the pattern of those like it.

use skillguard_format::binding::{Binding, escaped};
use skillguard_hosts::secrets::REDACTED;
use skillguard_judge::Call;
use skillguard_judge::matching::verbs;
use skillguard_observe::{
    Basis, Certainty, Kind, Lookup, Observation, Run, Word, only_reads, program_name,
};

const MAX_SUBCOMMAND_WORDS: usize = 3;
/// These end a subcommand as a verb does.
const TASKS: [&str; 4] = ["test", "build", "fmt", "lint"];
/// So do these, which may also throw work away.
const CHANGING_TASKS: [&str; 4] = ["checkout", "switch", "branch", "pull"];
/// The word after one of these says what is run, so it belongs to the subcommand.
const RUNNERS: [&str; 2] = ["run", "exec"];

/// One run of a program.
pub(crate) struct Command {
    pub program: String,
    /// The words after the program that all commands like it have. With none, that is any run of it.
    pub start: Vec<String>,
    /// Its other words that are no paths, as far as they can be spelled in a pattern.
    pub rest: Vec<String>,
    /// The pattern of just this command, if there is one.
    pub exact: Option<String>,
}

/// The word in a pattern. A secret has no spelling, nor has a word with a space or a bracket.
fn spelled(word: &Word) -> Option<String> {
    let text = word
        .known()
        .filter(|text| !["", "..."].contains(text) && !text.contains(REDACTED))?;
    (!text.contains(|c: char| c.is_whitespace() || "{}[]\\".contains(c))).then(|| escaped(text))
}

pub(crate) fn is_pattern(text: &str) -> bool {
    Binding::command(text.to_owned()).template().is_ok()
}

/// What a run is known to do with its words.
#[derive(Default)]
struct Uses<'a> {
    /// The script or module that it runs.
    script: Option<&'a Word>,
    /// The program that it starts, as `sudo` does.
    launched: Option<&'a Word>,
    /// Other rules judge these.
    paths: Vec<&'a Word>,
    addresses: Vec<&'a Word>,
    evaluates_code: bool,
}

impl<'a> Uses<'a> {
    fn of(observation: &'a Observation, position: usize) -> Uses<'a> {
        let mut uses = Uses::default();
        let inner = observation
            .operations
            .iter()
            .filter(|inner| inner.parent == Some(position));
        for operation in inner.filter(|inner| inner.certainty == Certainty::Does) {
            match &operation.kind {
                Kind::Run(run) if run.lookup == Lookup::SearchPath => {
                    uses.launched = Some(&run.program);
                }
                Kind::Run(run) => uses.script = Some(&run.program),
                Kind::Read(used) | Kind::Write(used) | Kind::Delete(used)
                    if used.basis != Basis::Guess =>
                {
                    uses.paths.push(&used.path);
                }
                Kind::Contact(contact) => uses.addresses.push(&contact.url),
                Kind::Evaluate(code) => uses.evaluates_code |= code.may_start_programs,
                _ => {}
            }
        }
        uses
    }

    fn operands(&self) -> impl Iterator<Item = &Word> {
        self.paths
            .iter()
            .chain(&self.addresses)
            .chain(&self.launched)
            .copied()
    }

    fn may_be_subcommand(&self, word: &Word) -> bool {
        let is_plain = |text: &str| {
            text.starts_with(|c: char| c.is_ascii_lowercase())
                && text
                    .chars()
                    .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_:".contains(c))
        };
        word.known()
            .is_some_and(|text| is_plain(text) && !self.operands().any(|operand| operand.is(text)))
    }
}

fn ends_subcommand(word: &str) -> bool {
    (verbs::is_verb(word) || TASKS.contains(&word) || CHANGING_TASKS.contains(&word))
        && !RUNNERS.contains(&word)
}

/// The words that make a run what it is.
fn start_of(run: &Run, uses: &Uses<'_>) -> Vec<String> {
    let words = &run.arguments[..];
    let script = uses.script.and_then(Word::known);
    if let Some(end) = words
        .iter()
        .position(|word| script.is_some_and(|script| word.is(script)))
    {
        return words[..=end]
            .iter()
            .map(|word| spelled(word).unwrap_or("*".to_owned()))
            .collect();
    }
    let mut start = Vec::new();
    let leading = words.iter().take_while(|word| uses.may_be_subcommand(word));
    for word in leading.take(MAX_SUBCOMMAND_WORDS).filter_map(spelled) {
        if ends_subcommand(start.push_mut(word)) {
            break;
        }
    }
    if !start.is_empty() || uses.launched.is_some() {
        return start;
    }
    let mut later = words
        .iter()
        .filter(|word| uses.may_be_subcommand(word))
        .filter_map(spelled);
    if let Some(verb) = later.find(|word| ends_subcommand(word)) {
        return vec!["**".to_owned(), verb];
    }
    // As in `git --version`, a flag may be all that tells what it does.
    let is_told_by_flag =
        uses.evaluates_code || run.lookup == Lookup::SearchPath && uses.operands().next().is_none();
    let flag = words
        .first()
        .and_then(spelled)
        .filter(|word| word.starts_with('-') && is_told_by_flag);
    Vec::from_iter(flag)
}

impl Command {
    /// The command of a call that no binding took, unless its program is known only at run time.
    pub fn of(observation: &Observation, call: &Call) -> Option<Command> {
        let Kind::Run(run) = &observation.operations[call.position].kind else {
            return None;
        };
        let name = program_name(run.program.known()?);
        let uses = Uses::of(observation, call.position);
        let start = if only_reads(&name) {
            Vec::new()
        } else {
            start_of(run, &uses)
        };
        let is_path = |word: &Word| uses.paths.iter().any(|path| path.known() == word.known());
        let words = run
            .arguments
            .iter()
            .filter(|word| !is_path(word))
            .filter_map(spelled);
        let exact = call
            .exception
            .as_ref()
            .map(|exact| exact.replace(REDACTED, "*"));
        let command = Command {
            program: spelled(&Word::new(name))?,
            rest: words.filter(|word| !start.contains(word)).collect(),
            start,
            exact: exact.filter(|exact| is_pattern(exact)),
        };
        is_pattern(&command.pattern()).then_some(command)
    }

    /// The program and its start, as in `git push`.
    pub fn name(&self) -> String {
        format!("{} {}", self.program, self.start.join(" "))
            .trim_end()
            .to_owned()
    }

    /// The pattern of all commands like it.
    pub fn pattern(&self) -> String {
        format!("{} ...", self.name())
    }

    /// The last word of its subcommand, if that may change something.
    pub fn changing_verb(&self) -> Option<&str> {
        let verb = self.start.last().map(String::as_str);
        verb.filter(|word| verbs::changes_things(word) || CHANGING_TASKS.contains(word))
    }
}
