//! Walks functions, and other code that is defined now and runs later: traps and aliases.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::state::{Function, State, as_many};
use super::{Context, Walker, something_printed};
use crate::operation::Words;
use crate::syntax::Command;
use crate::word::{Extent, Origin, Word};

/// A trap for one of these runs between commands, and so may change any variable at any time.
const TRAPS_BETWEEN_COMMANDS: [&str; 3] = ["DEBUG", "RETURN", "ERR"];

/// Code that the shell may run at any later time, with where it was defined.
pub(super) struct Postponed {
    code: Word,
    context: Context,
    state: State,
}

impl Walker<'_> {
    pub(super) fn define(&mut self, name: &str, body: &Rc<Command>) {
        let function = Function {
            bodies: vec![Rc::clone(body)],
            is_surely_defined: true,
        };
        self.state.functions.insert(name.to_owned(), function);
        self.uncalled.push(Rc::clone(body));
    }

    pub(super) fn call_function(&mut self, body: &Rc<Command>, arguments: &Words) -> Word {
        self.spend(self.uncalled.len() + arguments.iter().map(Word::size).sum::<usize>());
        self.uncalled.retain(|other| !Rc::ptr_eq(other, body));
        let running = self.context.running.iter();
        let times_running = running.filter(|other| Rc::ptr_eq(other, body)).count();
        if times_running > 1 {
            return something_printed();
        }
        let outer_arguments =
            std::mem::replace(&mut self.state.arguments, arguments.to_vec().into());
        let jumped_before = self.jumped.take();
        let printed = self.inside(|this| {
            this.context.running.push(Rc::clone(body));
            if times_running == 0 {
                return this.command(body);
            }
            // It calls itself. One more walk, as a loop with unknown arguments, stands for all depths.
            let arguments = as_many(&Word::made_from([&Word::join(arguments.iter(), " ")]));
            this.state.arguments = Rc::new([arguments]);
            this.repeated(|this| this.command(body))
        });
        self.rejoin_jumps();
        self.jumped = jumped_before;
        self.state.arguments = outer_arguments;
        printed
    }

    pub(super) fn trap(&mut self, operands: &[Word]) {
        let [code, signals @ ..] = operands else {
            return;
        };
        let is_between_commands = |signal: &Word| {
            let signal = signal.map_text(str::to_ascii_uppercase);
            TRAPS_BETWEEN_COMMANDS
                .iter()
                .any(|name| signal.could_be(name))
        };
        let may_assign = code.known().is_none_or(|text| text.contains('='));
        self.state.tracks_nothing |= may_assign && signals.iter().any(is_between_commands);
        self.postpone(code.clone());
    }

    /// An alias may be followed by any words where it is used.
    pub(super) fn alias(&mut self, definitions: &[Word]) {
        for (_, mut code) in definitions.iter().filter_map(|word| word.split_once("=")) {
            code.push_text(" \"$@\"");
            self.as_possible(|this| this.postpone(code));
        }
    }

    fn postpone(&mut self, code: Word) {
        let state = self.saved_state();
        self.postponed.push(Postponed {
            code,
            context: self.context.clone(),
            state,
        });
    }

    /// Walks the traps and aliases, and then each function that nothing has called, since a shell that
    /// outlives the call may still run it. Their variables may hold any value that the call gave them.
    pub(super) fn what_may_run_later(&mut self) {
        let arguments = Words::from(vec![Word::unknown(Extent::Words, Origin::Argument)]);
        self.state.has_exited = false;
        let mut seen = BTreeSet::new();
        let names = self
            .observation
            .assignments
            .iter()
            .map(|(name, _)| name.clone());
        let set_again = BTreeSet::from_iter(names.filter(|name| !seen.insert(name.clone())));
        while !self.observation.exceeds_limits {
            let postponed = self.postponed.pop();
            self.spend(16 * set_again.len());
            if postponed.is_none() && self.uncalled.is_empty() {
                return;
            }
            self.in_subshell(|this| {
                if let Some(postponed) = &postponed {
                    this.context = postponed.context.clone();
                    this.state.merge(&postponed.state);
                    this.state.untracked.extend(set_again.iter().cloned());
                }
                this.context.in_loop = true;
                this.context.in_background = true;
                this.state.forget_variables();
                if let Some(postponed) = &postponed {
                    return this.inner_code(&postponed.code);
                }
                let body = this.uncalled.remove(0);
                this.call_function(&body, &arguments)
            });
        }
    }
}
