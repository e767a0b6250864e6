//! Reads calls that start a program.

use skillguard_compiler::Effect;
use skillguard_judge::shell::{self, Command};
use skillguard_judge::{UNKNOWN, Word};

use super::calls::FunctionCall;
use super::reader::Reader;
use super::value::Value;
use crate::lift::commands::{is_scratch, meanings};
use crate::lift::shell::surroundings;

impl Reader<'_> {
    /// With `always_uses_shell`, the first argument is a command line. Otherwise an option may say
    /// so.
    pub fn spawn(&mut self, call: &FunctionCall<'_>, always_uses_shell: bool) {
        let text: String = self.text(call.node).split_whitespace().collect();
        let uses_shell =
            always_uses_shell || text.contains("shell=True") || text.contains("shell:true");
        let command = call.argument(0);
        if command.is_unreviewable() && (uses_shell || may_be_any_code(&command)) {
            self.add_site(call.node, &call.name, Effect::ProcExec, command.taints);
            return;
        }
        // Node takes the program and its arguments apart.
        let arguments = if call.name.contains("child_process") {
            call.argument(1)
        } else {
            Value::default()
        };
        for spelling in command.spellings.iter().filter(|words| !words.is_empty()) {
            let words = [spelling, arguments.words()].concat();
            let commands = if uses_shell {
                shell::parse(&words.join(" "), &surroundings()).commands
            } else {
                vec![Command {
                    words: words.iter().map(Word::new).collect(),
                    ..Command::default()
                }]
            };
            for meaning in commands.iter().flat_map(meanings) {
                if !(meaning.name.starts_with("rm") && is_scratch(&text)) {
                    let taints = &command.taints | &arguments.taints;
                    self.add_site(call.node, &meaning.name, meaning.effect, taints);
                }
            }
        }
    }
}

/// Whether the program is not known, or is a shell that is given code.
fn may_be_any_code(command: &Value) -> bool {
    let has_known_program =
        |words: &Vec<String>| words.first().is_some_and(|word| !word.starts_with(UNKNOWN));
    let is_shell = |words: &Vec<String>| matches!(words.as_slice(), [program, flag, _, ..] if program.ends_with("sh") && flag == "-c");
    !command.spellings.iter().any(has_known_program) || command.spellings.iter().any(is_shell)
}
