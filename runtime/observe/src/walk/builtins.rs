//! The shell's built-in commands that change its state, run code, or print text that can be known.

use std::rc::Rc;

use super::state::{as_many, unknown_items};
use super::{Walker, printing};
use crate::operation::{Lookup, Words};
use crate::syntax::is_name;
use crate::word::Word;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Builtin {
    Cd,
    Pushd,
    Popd,
    Pwd,
    Export,
    /// `declare`, `typeset` and `local`.
    Declare,
    Readonly,
    Unset,
    /// `read`, `mapfile` and `getopts`, which set the variables that they are given.
    Read,
    Let,
    Set,
    Shift,
    Eval,
    Source,
    /// `command` and `builtin`, which pass over functions.
    Command,
    Trap,
    Alias,
    Exit,
    /// `break`, `continue` and `return`.
    Jump,
    Echo,
    Printf,
}

impl Builtin {
    pub fn named(name: &str) -> Option<Builtin> {
        Some(match name {
            "cd" => Builtin::Cd,
            "pushd" => Builtin::Pushd,
            "popd" => Builtin::Popd,
            "pwd" => Builtin::Pwd,
            "export" => Builtin::Export,
            "declare" | "typeset" | "local" => Builtin::Declare,
            "readonly" => Builtin::Readonly,
            "unset" => Builtin::Unset,
            "read" | "mapfile" | "readarray" | "getopts" => Builtin::Read,
            "let" => Builtin::Let,
            "set" => Builtin::Set,
            "shift" => Builtin::Shift,
            "eval" => Builtin::Eval,
            "source" | "." => Builtin::Source,
            "command" | "builtin" => Builtin::Command,
            "trap" => Builtin::Trap,
            "alias" => Builtin::Alias,
            "exit" => Builtin::Exit,
            "break" | "continue" | "return" => Builtin::Jump,
            "echo" => Builtin::Echo,
            "printf" => Builtin::Printf,
            _ => return None,
        })
    }

    /// Whether its arguments are assignments.
    pub fn declares(self) -> bool {
        matches!(self, Builtin::Export | Builtin::Declare | Builtin::Readonly)
    }
}

/// The letters of the leading options, and how many words they take up.
pub(super) fn leading_options(arguments: &[Word]) -> (String, usize) {
    let mut letters = String::new();
    for (position, word) in arguments.iter().enumerate() {
        match word.known() {
            Some("--") => return (letters, position + 1),
            Some(text) if text.len() > 1 && text.starts_with(['-', '+']) => letters += &text[1..],
            _ => return (letters, position),
        }
    }
    (letters, arguments.len())
}

impl Walker<'_> {
    pub(super) fn builtin(&mut self, builtin: Builtin, words: &Words) -> Word {
        let printed = self.run(words.clone(), Lookup::SearchPath);
        let arguments = words.after(1);
        let (options, option_words) = leading_options(&arguments);
        let operands = arguments.after(option_words);
        match builtin {
            Builtin::Cd => self.change_folder(&options, &operands),
            Builtin::Pushd => self.push_folder(&options, &operands),
            Builtin::Popd => self.pop_folder(&arguments),
            Builtin::Export | Builtin::Declare | Builtin::Readonly => {
                self.declare(builtin, &options, &operands);
            }
            Builtin::Unset => self.unset(&options, &operands),
            Builtin::Read => self.read(&arguments),
            Builtin::Let => self.forget_assigned_in(&Word::join(arguments.iter(), " ")),
            Builtin::Set => self.set_arguments(&arguments),
            Builtin::Shift => self.shift(&arguments),
            Builtin::Source => self.state.forget_variables(),
            Builtin::Trap => self.trap(&operands),
            Builtin::Alias => self.alias(&operands),
            Builtin::Exit => self.state.has_exited = true,
            Builtin::Jump => self.jump(),
            Builtin::Eval => return self.inner_code(&Word::join(operands.iter(), " ")),
            Builtin::Command if options.contains(['v', 'V']) => {
                return Word::made_from(operands.iter());
            }
            Builtin::Command => return self.inside(|this| this.builtin_or_program(&operands)),
            Builtin::Pwd => return self.printed_folder(&options).unwrap_or(printed),
            Builtin::Echo => return printing::echo(&arguments).unwrap_or(printed),
            Builtin::Printf => return self.printf(&arguments, printed),
        }
        printed
    }

    fn declare(&mut self, builtin: Builtin, options: &str, operands: &[Word]) {
        if options.contains(['f', 'F', 'p']) {
            return;
        }
        // A name that refers to another variable changes that one whenever it is set.
        self.state.tracks_nothing |= builtin == Builtin::Declare && options.contains('n');
        let changes_values = options.contains(['A', 'c', 'i', 'l', 'r', 'u']);
        for operand in operands {
            let (name, value) = match operand.split_once("=") {
                Some((name, value)) => (name, Some(value)),
                None => (operand.clone(), None),
            };
            let plain_name = name.known().map(|name| name.trim_end_matches('+'));
            let Some(plain_name) = plain_name.filter(|name| is_name(name)) else {
                self.assign_named_by(&name, &as_many(&Word::made_from([operand])));
                continue;
            };
            if builtin == Builtin::Declare && !self.context.running.is_empty() {
                self.make_local(plain_name);
            }
            match value {
                Some(value) => {
                    self.variable_for_program(plain_name, &value);
                    self.assign_text(plain_name, value, !name.is(plain_name));
                }
                None if builtin == Builtin::Declare => {
                    self.assign_unknown(plain_name, &Word::default())
                }
                None => self.assign(plain_name, self.state.items(plain_name).to_vec()),
            }
            if changes_values || builtin == Builtin::Readonly {
                self.state.untracked.insert(plain_name.to_owned());
            }
        }
    }

    /// A local variable gets its old value back when the function returns, just as if the function
    /// had returned here.
    fn make_local(&mut self, name: &str) {
        self.jump();
        self.state.variables.insert(name.to_owned(), Rc::new([]));
    }

    /// What `unset` leaves is unknown, since it may bring back a value that a local one hid.
    fn unset(&mut self, options: &str, names: &[Word]) {
        for name in names {
            for (function_name, function) in &mut self.state.functions {
                function.is_surely_defined &= !name.could_be(function_name);
            }
            if !options.contains('f') {
                self.assign_named_by(name, &Word::anything());
            }
        }
    }

    /// Each argument that could be a name is taken for one, which at worst makes a variable unknown.
    fn read(&mut self, arguments: &[Word]) {
        let input = self.context.input.as_deref();
        let source = as_many(&Word::made_from(
            input.into_iter().chain(arguments.iter().skip(2)),
        ));
        for name in arguments {
            self.assign_named_by(name, &source);
            self.read_variables.extend(name.known().map(str::to_owned));
        }
    }

    fn printf(&mut self, arguments: &[Word], printed: Word) -> Word {
        let name = match arguments {
            [option, name, ..] if option.is("-v") => Some(name.clone()),
            [option, ..] => option.strip_prefix("-v"),
            [] => None,
        };
        if let Some(name) = name {
            self.assign_named_by(&name, &printed);
        }
        printing::printf(arguments).unwrap_or(printed)
    }

    /// `set -- a b` sets `$1` and `$2`.
    fn set_arguments(&mut self, arguments: &[Word]) {
        let mut words = arguments.iter().enumerate();
        while let Some((position, word)) = words.next() {
            self.state.arguments = match word.known() {
                Some("--") => arguments[position + 1..].into(),
                Some(option) if option.len() > 1 && option.starts_with(['-', '+']) => {
                    if option.ends_with('o') {
                        words.next();
                    }
                    continue;
                }
                Some(text) if text.len() > 1 => arguments[position..].into(),
                _ => unknown_items(&[&self.state.arguments, &arguments[position..], &[]]),
            };
            return;
        }
    }

    fn shift(&mut self, arguments: &[Word]) {
        let count = match arguments {
            [] => Some(1),
            [count] => count.known().and_then(|text| text.parse::<usize>().ok()),
            _ => None,
        };
        let items = &self.state.arguments;
        self.state.arguments = match count.and_then(|count| items.split_at_checked(count)) {
            Some((dropped, kept)) if !dropped.iter().any(Word::splits) => kept.into(),
            _ => unknown_items(&[items, &[]]),
        };
    }
}
