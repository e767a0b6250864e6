//! Walks a command line in the order in which Bash would run it, and records each operation.
//!
//! Most steps give back what they print, as a [`Word`], since that is what flows into a pipe or a
//! `$( .. )`. Both sides of a branch are walked, and a value on which they differ is unknown afterwards.

mod braces;
mod builtins;
mod contacts;
mod contents;
mod control;
mod copies;
mod expand;
mod fields;
mod find;
mod folders;
mod functions;
mod guess;
mod launch;
mod other_languages;
mod output;
mod paths;
mod printing;
mod requests;
mod simple;
mod state;
mod status;
mod variables;
mod windows;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use self::functions::Postponed;
use self::state::{Folder, State};
use crate::observation::Observation;
use crate::operation::{Certainty, Code, Kind, Operation, Setting, Tool};
use crate::surroundings::Surroundings;
use crate::syntax::{self, Command};
use crate::tool::ToolCall;
use crate::windows::powershell::{is_powershell, reads_as_bash};
use crate::word::{Extent, Origin, Word};

/// How deep commands may nest, counting the code and the functions that they run.
const MAX_DEPTH: usize = 64;
/// The work that one call may take, counted roughly in bytes that are copied.
const MAX_WORK: usize = 32 << 20;
const WORK_OF_AN_OPERATION: usize = 256;

/// Marks the place of an unknown part in shell code, while that code is parsed. This is Unicode's
/// character for an object in a text. A command line that holds one is merely unknown there.
const HOLE: &str = "\u{fffc}";

/// What holds for one command and those inside it, and is put back afterwards.
#[derive(Clone)]
struct Context {
    span: Range<usize>,
    parent: Option<usize>,
    certainty: Certainty,
    in_loop: bool,
    in_background: bool,
    /// How often the `for` loops around the command have it walked.
    unrolled_rounds: usize,
    input: Option<Rc<Word>>,
    /// The words are being guessed at by a command further out, so none is guessed at again.
    is_guess: bool,
    /// This is code that a command was given, and not the command line itself.
    is_inner_code: bool,
    /// The code is run by a shell such as `sh`, which may lack some of Bash's syntax.
    is_plain_shell: bool,
    /// What a [`HOLE`] in the current code stands for.
    hole: Rc<Word>,
    /// The bodies of the functions that are running.
    running: Vec<Rc<Command>>,
}

pub(crate) struct Walker<'a> {
    around: &'a Surroundings<'a>,
    observation: Observation,
    state: State,
    context: Context,
    /// The states at each `break`, `continue` and `return` so far, merged.
    jumped: Option<State>,
    /// The folder that the shell is still in if the `cd` just walked has failed.
    folder_if_failed: Option<Option<Folder>>,
    /// The functions that have been defined and not yet called.
    uncalled: Vec<Rc<Command>>,
    postponed: Vec<Postponed>,
    /// What the call has put into files, in case it runs them later.
    written: BTreeMap<contents::File, Word>,
    /// The `Run`s that print nothing but the choices in their output, as `find` does.
    listings: BTreeSet<usize>,
    /// The variables that `read` has set, so that they have lost their value from the environment.
    read_variables: BTreeSet<String>,
    has_waited: bool,
    /// The commands whose success follows from the line's, as far as nothing has left it early.
    deciding_spans: Vec<Range<usize>>,
    depth: usize,
    work: usize,
}

fn something_printed() -> Word {
    Word::unknown(Extent::Text, Origin::Computed)
}

impl<'a> Walker<'a> {
    pub fn new(text: &str, around: &'a Surroundings<'a>) -> Walker<'a> {
        Walker {
            around,
            observation: Observation {
                text: text.to_owned(),
                folders: Vec::from_iter(around.working_folder()),
                ..Observation::default()
            },
            state: State::new(around),
            context: Context {
                span: 0..0,
                parent: None,
                certainty: Certainty::Does,
                in_loop: false,
                in_background: false,
                unrolled_rounds: 1,
                input: None,
                is_guess: false,
                is_inner_code: false,
                is_plain_shell: false,
                hole: Rc::new(something_printed()),
                running: Vec::new(),
            },
            jumped: None,
            folder_if_failed: None,
            uncalled: Vec::new(),
            postponed: Vec::new(),
            written: BTreeMap::new(),
            listings: BTreeSet::new(),
            read_variables: BTreeSet::new(),
            has_waited: false,
            deciding_spans: Vec::new(),
            depth: 0,
            work: 0,
        }
    }

    pub fn tool_call(&mut self, call: &ToolCall) {
        self.record(Kind::Tool(Tool {
            name: call.name.clone(),
            input: call.input.clone(),
            is_shell: call.command.is_some() && !call.may_be_no_shell,
        }));
        if call.command.is_none() || call.may_be_no_shell {
            let home = self.around.variables.get("HOME");
            for (kind, certainty) in call.operations(home.map(String::as_str)) {
                self.context.certainty = certainty;
                self.record(kind);
            }
            self.context.certainty = Certainty::Does;
        }
        let Some(command) = &call.command else {
            return;
        };
        self.context.in_background = call.in_background;
        for name in &call.variables {
            self.assign(
                name,
                vec![Word::unknown(Extent::Text, Origin::Variable(name.clone()))],
            );
        }
        let is_powershell = call.is_powershell || is_powershell(&call.name);
        if is_powershell && !reads_as_bash(command) {
            self.powershell_code(command);
        } else if call.may_be_no_shell {
            self.as_possible(|this| this.outermost_code(command));
        } else {
            self.outermost_code(command);
        }
    }

    pub fn finish(mut self) -> Observation {
        self.what_may_run_later();
        if self.observation.exceeds_limits {
            self.context.span = 0..0;
            self.unreadable(Word::unknown(Extent::Text, Origin::Anywhere));
        }
        self.observation
    }

    /// Walks the command line itself.
    pub fn outermost_code(&mut self, text: &str) {
        // Shells differ in what they make of a NUL.
        let script = syntax::parse(&text.replace('\0', "?"), None);
        self.deciding_spans = status::deciding_spans(&script.commands);
        self.list(&script.commands);
        self.observation.exceeds_limits |= script.exceeds_limits;
        if script.has_syntax_error || text.contains('\0') {
            self.unreadable(Word::new(text.replace('\0', "")));
        }
    }

    /// Walks shell code that a command is given, in the current shell.
    pub fn inner_code(&mut self, code: &Word) -> Word {
        let (printed, is_read_in_full) = self.readable_part(code, false);
        if is_read_in_full {
            return printed;
        }
        self.unreadable(code.clone());
        self.state.forget_variables();
        Word::made_from([&printed, code])
    }

    /// Walks what can be read of `code`. Gives what that prints, and whether it is all of the code.
    fn readable_part(&mut self, code: &Word, is_guess: bool) -> (Word, bool) {
        let text = code.known_stretches().join(HOLE);
        if !self.spend(4 * text.len()) {
            return (something_printed(), false);
        }
        let script = syntax::parse(&text, Some(self.context.span.clone()));
        self.observation.exceeds_limits |= script.exceeds_limits;
        let unknown_parts = code.parts().iter().filter(|part| part.text().is_none());
        let hole = Word::made_from([&unknown_parts.cloned().collect()]);
        let printed = self.inside(|this| {
            this.context.hole = Rc::new(hole);
            this.context.is_guess = is_guess;
            this.context.is_inner_code = true;
            this.share_input();
            if code.has_known_text() {
                this.list(&script.commands)
            } else {
                Word::default()
            }
        });
        let may_differ =
            script.has_syntax_error || script.has_bash_syntax && self.context.is_plain_shell;
        (printed, code.known().is_some() && !may_differ)
    }

    /// Records shell code of which some or all could not be read.
    fn unreadable(&mut self, text: Word) {
        self.deciding_spans.clear();
        self.record(Kind::Evaluate(Code {
            text,
            may_start_programs: true,
        }));
    }

    /// Adds an operation, and gives its index.
    fn record(&mut self, mut kind: Kind) -> usize {
        self.respell_paths(&mut kind);
        self.spend(WORK_OF_AN_OPERATION);
        if status::may_leave(&kind) {
            self.deciding_spans.clear();
        }
        let decides_status = matches!(kind, Kind::Tool(_)) || self.decides_status();
        self.observation.operations.push(Operation {
            kind,
            certainty: self.context.certainty,
            setting: Setting {
                in_loop: self.context.in_loop,
                in_background: self.context.in_background,
                after_wait: self.has_waited,
                decides_status,
            },
            cwd: self.state.folder.as_ref().map(|folder| folder.real.clone()),
            span: self.context.span.clone(),
            parent: self.context.parent,
        });
        self.observation.operations.len() - 1
    }

    /// Whether the command that is being walked has succeeded if the line has.
    fn decides_status(&self) -> bool {
        let context = &self.context;
        let may_not_finish = context.in_loop || context.in_background || context.is_inner_code;
        !may_not_finish && self.deciding_spans.contains(&context.span)
    }

    /// Counts work, and says whether the walk may go on.
    fn spend(&mut self, work: usize) -> bool {
        self.work = self.work.saturating_add(work);
        self.observation.exceeds_limits |= self.work > MAX_WORK;
        self.work <= MAX_WORK
    }

    /// A copy of the state, which counts as work.
    fn saved_state(&mut self) -> State {
        self.spend(self.state.size());
        self.state.clone()
    }

    /// Walks one level deeper, and puts the context back afterwards.
    fn inside(&mut self, walk: impl FnOnce(&mut Self) -> Word) -> Word {
        if self.depth >= MAX_DEPTH || !self.spend(16) {
            self.observation.exceeds_limits = true;
            return something_printed();
        }
        let outer = self.context.clone();
        self.depth += 1;
        let printed = walk(self);
        self.depth -= 1;
        self.context = outer;
        printed
    }

    /// Walks in another process, so that the shell's state is the same afterwards.
    fn in_subshell(&mut self, walk: impl FnOnce(&mut Self) -> Word) -> Word {
        let state = self.saved_state();
        let jumped = self.jumped.take();
        let printed = self.inside(walk);
        self.state = state;
        self.jumped = jumped;
        self.folder_if_failed = None;
        printed
    }

    /// Walks what may or may not change the shell's state.
    fn perhaps(&mut self, walk: impl FnOnce(&mut Self) -> Word) -> Word {
        let before = self.saved_state();
        let printed = walk(self);
        self.state.merge(&before);
        printed
    }

    /// Walks operations that only may happen.
    fn as_possible(&mut self, walk: impl FnOnce(&mut Self)) {
        let certainty = std::mem::replace(&mut self.context.certainty, Certainty::May);
        walk(self);
        self.context.certainty = certainty;
    }

    /// Several commands are about to share the input, so what each gets of it is unknown.
    fn share_input(&mut self) {
        if let Some(input) = self.context.input.take() {
            self.spend(input.size());
            self.context.input = Some(Rc::new(Word::made_from([&*input])));
        }
    }
}
