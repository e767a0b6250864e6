//! An agent's own ways to switch its hooks off, or to start without them.

use skillguard_observe::{Kind, Observation, Operation, Run, Tool, Word};

use super::commands::{only_looks, variable_set_by};
use crate::matching::{Naming, program_naming};

/// The ways in which one agent can be made to run without the hook.
pub struct OffSwitches {
    /// The names that the agent is started by.
    pub programs: &'static [&'static str],
    /// Each is a run of words among the program's arguments, such as `features disable hooks`. In
    /// them `*` is any text, and `''` is an empty word.
    pub arguments: &'static [&'static str],
    /// The variables that switch hooks off, or that lead the agent to other settings. `HOME` always
    /// does.
    pub variables: &'static [&'static str],
    /// Each is the name of one of the agent's tools, and the words that its input then holds.
    pub tools: &'static [(&'static str, &'static str)],
}

/// The arguments, with `--flag=value` as two words.
fn separate_words(run: &Run) -> Vec<Word> {
    let mut words = Vec::new();
    for word in run.arguments.iter() {
        match word.split_once("=") {
            Some((flag, value)) if is_flag(word) => words.extend([flag, value]),
            _ => words.push(word.clone()),
        }
    }
    words
}

fn is_flag(word: &Word) -> bool {
    word.known_start().starts_with('-')
}

/// Whether the text that is written out in a word matches one word of a switch.
fn is_written_as(word: &Word, wanted: &str) -> bool {
    skillguard_core::Value::text(&word.to_string()).like(wanted.trim_matches('\''))
}

fn could_match(word: &Word, wanted: &str) -> bool {
    is_written_as(word, wanted) || word.could_be(wanted)
}

/// Whether the words hold the switch, with nothing but flags between its words. Its first word must
/// be written out, or the unknown word in `claude -p "$PROMPT"` would be every switch.
fn hold(words: &[Word], switch: &str) -> bool {
    let (first, rest) = switch.split_once(' ').unwrap_or((switch, ""));
    (0..words.len()).any(|start| {
        let mut following = words[start + 1..].iter().filter(|word| !is_flag(word));
        is_written_as(&words[start], first)
            && rest.split_whitespace().all(|wanted| {
                following
                    .next()
                    .is_some_and(|word| could_match(word, wanted))
            })
    })
}

impl OffSwitches {
    /// For an agent that has none that we know of.
    pub const NONE: OffSwitches = OffSwitches {
        programs: &[],
        arguments: &[],
        variables: &[],
        tools: &[],
    };

    pub(super) fn refusal(
        &self,
        operation: &Operation,
        observation: &Observation,
    ) -> Option<String> {
        let switch = if let Kind::Tool(tool) = &operation.kind {
            self.switch_of_tool(tool)
        } else {
            self.switch_of_command(operation, observation)
        };
        Some(format!("{} could switch the hook off", switch?))
    }

    fn switch_of_tool(&self, tool: &Tool) -> Option<String> {
        let is_used = self.tools.iter().any(|(name, words)| {
            let is_held = |word| tool.input.to_lowercase().contains(word);
            *name == tool.name && words.split(' ').all(is_held)
        });
        is_used.then(|| format!("this call of `{}`", tool.name))
    }

    fn switch_of_command(
        &self,
        operation: &Operation,
        observation: &Observation,
    ) -> Option<String> {
        let Kind::Run(run) = &operation.kind else {
            return None;
        };
        let program = self.programs.iter().find(|program| {
            let naming = program_naming(program, run, operation, observation);
            naming.is_some_and(|naming| naming != Naming::Could)
        })?;
        if only_looks(run) {
            return None;
        }
        let words = separate_words(run);
        if let Some(switch) = self.arguments.iter().find(|switch| hold(&words, switch)) {
            return Some(format!("`{program} {switch}`"));
        }
        let variable = variable_set_by(observation, self.variables)
            .or_else(|| variable_set_by(observation, &["HOME"]))?;
        Some(format!("setting {variable} for `{program}`"))
    }
}
