//! Reads calls that start a program. What the program does is observed as it is for a shell script.

use skillguard_compiler::Effect;
use skillguard_observe::{Observation, Word, program_call, shell_code};

use super::function_call::FunctionCall;
use super::reader::Reader;
use super::value::Value;
use crate::lift::names::is_scratch;
use crate::lift::operations::{Setting, reaches_out, runs_unknown_code, usages};
use crate::sample_machine::surroundings;

impl Reader<'_> {
    /// With `always_uses_shell`, the first argument is a command line. Otherwise an option may say
    /// so.
    pub fn spawn(&mut self, call: &FunctionCall<'_>, always_uses_shell: bool) {
        let shell_option = call.option("shell", self.source);
        let uses_shell = always_uses_shell || shell_option.is_some_and(|option| option.is_true());
        let mut command = call.argument(0);
        let program_is_unreviewable =
            command.is_unreviewable() && (uses_shell || !has_known_program(&command));
        // Node takes the program and the list of its arguments apart.
        let arguments = if call.name.contains("child_process") && !always_uses_shell {
            call.argument(1)
        } else {
            Value::default()
        };
        command.add_taints(&arguments);

        let spellings = command.spellings().iter();
        let observations: Vec<_> = spellings
            .map(|words| observe([words, arguments.words()].concat(), uses_shell))
            .collect();
        self.reaches_out |= observations.is_empty() || observations.iter().any(reaches_out);
        let code_is_unreviewable =
            command.is_unreviewable() && observations.iter().any(runs_unknown_code);
        if program_is_unreviewable || code_is_unreviewable {
            self.add_site(call.node, &call.name, Effect::ProcExec, command.taints);
            return;
        }
        let at = self.place(call.node);
        // A word does not keep the name of a Python or JavaScript variable, such as `tmp_dir`.
        let names_scratch = is_scratch(self.text(call.node));
        for observation in &observations {
            for usage in usages(observation, &Setting::Spawned, &|_| at) {
                let mut site = usage.site;
                if !(site.name == "rm" && names_scratch) {
                    site.taints.extend(command.taints.iter().cloned());
                    self.sites.push(site);
                }
            }
        }
    }
}

fn has_known_program(command: &Value) -> bool {
    let mut programs = command.spellings().iter().filter_map(|words| words.first());
    programs.any(|program| !program.starts_unknown())
}

fn observe(words: Vec<Word>, uses_shell: bool) -> Observation {
    if uses_shell {
        shell_code(&Word::join(&words, " "), &surroundings())
    } else {
        program_call(words, &surroundings())
    }
}
