//! Walks the start of a program: what its entry in the tables says that it runs.

use std::path::Path;
use std::rc::Rc;

use super::Walker;
use super::expand::DESCRIPTOR_FOLDER;
use super::state::{as_many, unknown_items};
use crate::operation::{Certainty, Kind, Lookup, Run, Words};
use crate::programs::{Argument, Reading, Role, Trait, Usage, program_name, usage_of};
use crate::windows::{as_judged, is_powershell};
use crate::word::{Extent, Origin, Part, Word};

/// The names by which an interpreter is told to read its script from its input.
const STANDARD_INPUT: [&str; 3] = ["-", "/dev/stdin", "/dev/fd/0"];

/// The shells that have all of the syntax that the parser reads.
const READ_AS_BASH: [&str; 3] = ["bash", "zsh", "ksh"];

const SCRIPT_ENDINGS: [&str; 4] = [".py", ".js", ".mjs", ".ts"];

/// Whether a program is where installed ones are, so that its name says what it is.
fn is_installed(path: &str) -> bool {
    let folder = Path::new(path).parent().and_then(Path::file_name);
    !path.contains('/')
        || folder.is_some_and(|name| name == "bin" || name == "sbin" || name == ".bin")
}

/// The program that a variable of the environment is named after.
fn namesake(program: &Word) -> Option<Word> {
    let [
        Part::Unknown {
            origin: Origin::Variable(name),
            ..
        },
    ] = program.parts()
    else {
        return None;
    };
    Some(Word::new(name.split('_').next()?.to_ascii_lowercase()))
}

/// `tool` for `tool@1.2`, `tool==1.2` and `tool[extra]`, and `@scope/tool` for `@scope/tool@latest`.
fn without_version(package: &Word) -> Word {
    let start = package.known_start();
    let version = start
        .char_indices()
        .skip(1)
        .find(|(_, c)| "@=<>~[".contains(*c));
    version.map_or(package.clone(), |(at, _)| Word::new(&start[..at]))
}

/// `first`, and then the words after `argument`.
fn command_from(first: Word, argument: &Argument, words: &Words) -> Words {
    if words[argument.position] == first {
        return words.after(argument.position);
    }
    let rest = words.after(argument.position + 1);
    [&[first], &*rest].concat().into()
}

impl Walker<'_> {
    /// Records the start of a program, walks what it does, and gives what it prints.
    pub fn run(&mut self, words: Words, lookup: Lookup) -> Word {
        let Some(program) = words.first() else {
            return Word::default();
        };
        let arguments = words.after(1);
        self.inside(|this| {
            this.spend(program.size());
            let index = this.record(Kind::Run(Run {
                program: program.clone(),
                arguments: arguments.clone(),
                lookup,
                input: this.context.input.clone(),
            }));
            this.context.parent = Some(index);
            // Any other program that runs shell code may give it to `/bin/sh`.
            this.context.is_plain_shell = !READ_AS_BASH
                .iter()
                .any(|shell| program.file_name().is(shell));
            this.run_choices(program, &arguments, lookup);
            this.run_written_file(&words, lookup);
            let name = program.file_name();
            let usage = match name.known() {
                Some(name) if lookup != Lookup::File => usage_of(&program_name(name)),
                _ => None,
            };
            if usage.is_none() || !is_installed(&program.to_string()) {
                this.guess(&arguments, None);
            }
            if name.known().is_some_and(is_powershell) && !this.context.is_guess {
                this.powershell_arguments(&arguments);
            }
            if usage.is_none() {
                this.guess_input();
            }
            let printed = Word::unknown(Extent::Text, Origin::Output(index));
            match usage {
                Some(usage) => this.known_program(usage, &arguments, printed),
                None => printed,
            }
        })
    }

    /// `${PYTHON:-python3}` may be `python3`, and `$GIT_BIN` may be `git`.
    fn run_choices(&mut self, program: &Word, arguments: &Words, lookup: Lookup) {
        for choice in program.choices().into_iter().chain(namesake(program)) {
            if choice.to_string().contains(char::is_whitespace) {
                continue;
            }
            self.spend(arguments.iter().map(Word::size).sum());
            self.inside(|this| {
                this.context.certainty = Certainty::May;
                this.context.is_guess = true;
                this.run([&[choice], &**arguments].concat().into(), lookup)
            });
        }
    }

    /// A script that the call has just written is code of the call.
    fn run_written_file(&mut self, words: &Words, lookup: Lookup) {
        let program = &words[0];
        let names_file = lookup == Lookup::File || program.known_start().contains('/');
        if names_file && let Some(content) = self.written_content(program) {
            let code = Word::join([&content].into_iter().chain(&words[1..]), " ");
            self.as_possible(|this| this.unreadable(code));
        }
    }

    fn known_program(&mut self, usage: &Usage, words: &Words, printed: Word) -> Word {
        if !self.spend(2 * words.iter().map(Word::size).sum::<usize>()) {
            return printed;
        }
        if usage.traits.contains(&Trait::FindExpression) {
            return self.find(words, printed);
        }
        let reading = Reading::new(usage, words);
        self.has_waited |= reading.has(Trait::Waits);
        self.in_subshell(|this| {
            for folder in reading.words_with(Role::Folder) {
                this.enter(folder, true);
            }
            if !reading.has(Trait::Rehearses) {
                this.use_paths(&reading, words);
                this.make_requests(&reading, words);
                this.make_contacts(&reading);
                this.run_statements(&reading);
            }
            if !reading.has(Trait::RunsNothing) {
                this.launch(&reading, words);
            }
            this.printed_by(&reading, printed)
        })
    }

    fn launch(&mut self, reading: &Reading<'_>, words: &Words) {
        self.context.in_loop |= reading.has(Trait::Repeats);
        self.context.in_background |= reading.has(Trait::Detaches);
        if reading.has(Trait::Uncertain) {
            self.context.certainty = Certainty::May;
        }
        self.set_environment(reading);
        for setting in reading.words_with(Role::Setting) {
            let value = setting
                .split_once("=")
                .map_or(setting.clone(), |(_, value)| value);
            // Git marks an alias that is shell code with a `!`.
            self.guess_code(&value.strip_prefix("!").unwrap_or(value));
        }
        let to_run = reading.arguments.iter();
        let to_run: Vec<_> = to_run.filter(|argument| argument.role.is_run()).collect();
        for argument in &to_run {
            self.launch_one(reading, argument, words);
        }
        if to_run.is_empty() {
            self.run_input(
                reading,
                &words.after(words.len() - reading.operands().count()),
            );
        }
        if reading.is_launcher() {
            self.guess_past_doubtful_words(reading, to_run.last().copied(), words);
        }
    }

    fn set_environment(&mut self, reading: &Reading<'_>) {
        if reading.has(Trait::ClearsVariables) {
            self.record(Kind::SetVariable(Word::anything()));
            self.state.variables.clear();
        }
        for name in reading.words_with(Role::Unset) {
            self.assign_named_by(name, &Word::default());
        }
        for (name, value) in reading
            .assignments
            .iter()
            .filter_map(|word| word.split_once("="))
        {
            self.variable_for_program(name.known_start(), &value);
            self.assign(name.known_start(), vec![value]);
        }
    }

    /// An option that is not listed may take the next word, and a word that splits may be several or
    /// none. The command may then start elsewhere than it seems to.
    fn guess_past_doubtful_words(
        &mut self,
        reading: &Reading<'_>,
        run: Option<&Argument>,
        words: &Words,
    ) {
        let start = run.map_or(words.len(), |argument| argument.position);
        let after_unlisted = reading.unlisted.iter().map(|(_, position)| *position);
        let first_unlisted = after_unlisted
            .filter(|position| position + 1 >= start)
            .min();
        let first_splitting = words[..start].iter().position(Word::splits_freely);
        if let Some(first) = first_unlisted.into_iter().chain(first_splitting).min() {
            self.guess(&words.after(first), start.checked_sub(first));
        }
    }

    fn launch_one(&mut self, reading: &Reading<'_>, argument: &Argument, words: &Words) {
        let word = &argument.word;
        let later = words.after(argument.position + 1);
        let command = |first: Word| command_from(first, argument, words);
        if argument.role == Role::Unknown {
            self.guess(&command(word.clone()), None);
        } else if argument.role == Role::Code {
            self.evaluate(reading, word.clone());
        } else if argument.role == Role::Shell {
            let arguments = argument.option.is_none().then_some(later);
            self.in_new_shell(word, arguments.as_deref());
        } else if argument.role == Role::ShellWords {
            let code = self.with_input_items(reading, command(word.clone()));
            self.in_new_shell(&Word::join(code.iter(), " "), None);
        } else if argument.role == Role::Script {
            self.run_script(reading, command(word.clone()));
        } else if argument.role == Role::Module {
            self.run(command(word.clone()), Lookup::Module);
        } else if argument.role == Role::Package {
            self.may_fetch(word);
            self.run(command(without_version(word)), Lookup::SearchPath);
        } else {
            let command = self.with_input_items(reading, command(word.clone()));
            self.may_fetch(word);
            let is_script = reading.has(Trait::RunsScripts)
                && SCRIPT_ENDINGS
                    .iter()
                    .any(|end| word.to_string().ends_with(end));
            self.run(
                command,
                if is_script {
                    Lookup::File
                } else {
                    Lookup::SearchPath
                },
            );
        }
    }

    /// Puts the items of the input into a command, as `xargs` does.
    fn with_input_items(&mut self, reading: &Reading<'_>, command: Words) -> Words {
        let placeholders = reading.placeholders();
        if placeholders.is_empty() && !reading.has(Trait::AppendsInput) {
            return command;
        }
        let item = Word::made_from(self.context.input.take().as_deref());
        let mut words = command.to_vec();
        for placeholder in &placeholders {
            for word in &mut words {
                *word = word.replace(placeholder, &item);
            }
        }
        if words[..] == command[..] && reading.has(Trait::AppendsInput) {
            words.push(as_many(&item));
        }
        words.into()
    }

    fn run_script(&mut self, reading: &Reading<'_>, command: Words) {
        let script = &command[0];
        if STANDARD_INPUT.iter().any(|name| script.is(name)) {
            self.run_input(reading, &command.after(1));
        } else if let Some(content) = script.strip_prefix(DESCRIPTOR_FOLDER)
            && content.known().is_none()
        {
            self.unreadable(content);
        } else {
            self.may_fetch(script);
            self.run(command, Lookup::File);
        }
    }

    /// An interpreter that is given no script runs its input, with `arguments`.
    fn run_input(&mut self, reading: &Reading<'_>, arguments: &Words) {
        let is_shell = reading.has(Trait::RunsInputAsShell);
        if !is_shell && !reading.has(Trait::RunsInputAsCode) {
            return;
        }
        let Some(input) = self.context.input.take() else {
            return;
        };
        if let [part] = input.parts()
            && let Origin::File(path) = part.origin()
        {
            let script = Word::new(as_judged(path));
            self.run([&[script], &**arguments].concat().into(), Lookup::File);
        } else if is_shell {
            self.in_new_shell(&input, Some(&[&[Word::default()], &**arguments].concat()));
        } else {
            self.evaluate(reading, (*input).clone());
        }
    }

    /// Walks code in a shell of its own, which gets only the variables and functions that were
    /// exported. `arguments` are its `$0`, `$1` and so on.
    fn in_new_shell(&mut self, code: &Word, arguments: Option<&[Word]>) {
        self.in_subshell(|this| {
            this.state.forget_variables();
            for function in this.state.functions.values_mut() {
                function.is_surely_defined = false;
            }
            let arguments = arguments.unwrap_or_default();
            let name = Word::made_from(arguments.first());
            this.state.variables.insert("0".to_owned(), Rc::new([name]));
            this.state.arguments = match arguments {
                [first, ..] if first.splits() => unknown_items(&[arguments]),
                [_, rest @ ..] => rest.into(),
                [] => Rc::new([]),
            };
            this.inner_code(code)
        });
    }
}
