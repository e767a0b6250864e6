//! Reads and sets the shell's variables.

use std::rc::Rc;

use super::Walker;
use super::builtins::Builtin;
use super::state::{Items, as_many, known_value, unknown_items};
use crate::operation::{Kind, Words};
use crate::syntax::{Assignment, Piece, Spelling, is_name, name_length};
use crate::word::{Extent, Origin, Word};

/// Variables that the shell sets by itself, to text that may come from anywhere in the call.
const SET_FROM_THE_CALL: [&str; 6] = [
    "_",
    "REPLY",
    "OPTARG",
    "MAPFILE",
    "BASH_REMATCH",
    "BASH_COMMAND",
];
/// Variables that the shell sets by itself, whatever is assigned to them.
const SET_BY_THE_SHELL: [&str; 12] = [
    "RANDOM",
    "SRANDOM",
    "SECONDS",
    "LINENO",
    "OPTIND",
    "OLDPWD",
    "PIPESTATUS",
    "FUNCNAME",
    "BASHPID",
    "EPOCHSECONDS",
    "EPOCHREALTIME",
    "DIRSTACK",
];
/// A variable whose name ends so holds a command for some program to run, as `GIT_SSH_COMMAND` does.
const HOLDS_A_COMMAND: [&str; 4] = ["_COMMAND", "EDITOR", "VISUAL", "PAGER"];

/// The item at `index`, which is unknown if an item up to there stands for any number of them.
pub(super) fn item_at(items: &[Word], index: usize) -> Word {
    if items.iter().take(index.saturating_add(1)).any(Word::splits) {
        Word::made_from(items)
    } else {
        items.get(index).cloned().unwrap_or_default()
    }
}

impl Walker<'_> {
    /// The items of a variable, or of a special parameter such as `@` or `1`.
    pub(super) fn variable(&mut self, name: &str) -> Items {
        let unknown = |origin| Items::from([Word::unknown(Extent::Text, origin)]);
        if let Ok(number) = name.parse::<usize>()
            && self.context.running.is_empty()
            && self.context.parent.is_none()
        {
            self.observation.highest_argument = self.observation.highest_argument.max(number);
        }
        let logical_folder = self.state.folder.as_ref().map(|folder| &folder.logical);
        let items = match name.parse::<usize>() {
            Ok(0) => self.state.items(name),
            Ok(number) => Rc::new([item_at(&self.state.arguments, number - 1)]),
            Err(_) if matches!(name, "@" | "*") => Rc::clone(&self.state.arguments),
            Err(_) if SET_FROM_THE_CALL.contains(&name) => unknown(Origin::Anywhere),
            Err(_) if SET_BY_THE_SHELL.contains(&name) => unknown(Origin::Computed),
            Err(_) if name == "PWD" && !self.state.variables.contains_key(name) => {
                match logical_folder.and_then(|folder| folder.to_str()) {
                    Some(folder) => known_value(name, folder),
                    None => unknown(Origin::Computed),
                }
            }
            Err(_) => self.state.items(name),
        };
        if !self.spend(items.iter().map(Word::size).sum()) {
            return unknown(Origin::Computed);
        }
        if self.state.tracks_nothing || self.state.untracked.contains(name) {
            return unknown_items(&[&items, &unknown(Origin::Anywhere), &[]]);
        }
        items
    }

    pub(super) fn assign(&mut self, name: &str, items: Vec<Word>) {
        self.record(Kind::SetVariable(Word::new(name)));
        let value = items.first().and_then(Word::known);
        let value = value
            .filter(|value| self.spend(value.len()))
            .map(str::to_owned);
        self.observation.assignments.push((name.to_owned(), value));
        self.state.variables.insert(name.to_owned(), items.into());
    }

    /// Sets a variable to an unknown value that comes from `source`, or leaves it as it was.
    pub(super) fn assign_unknown(&mut self, name: &str, source: &Word) {
        let before = self.state.variables.get(name).cloned();
        let source = std::slice::from_ref(source);
        let items = unknown_items(&[before.as_deref().unwrap_or(source), source]);
        self.assign(name, items.to_vec());
    }

    /// `name=value` sets the first item of an array, and keeps the others.
    pub(super) fn assign_text(&mut self, name: &str, value: Word, appends: bool) {
        let mut items = if appends || self.state.variables.contains_key(name) {
            self.variable(name).to_vec()
        } else {
            Vec::new()
        };
        match items.first_mut() {
            None => items.push(value),
            Some(first) if first.splits() && appends => return self.assign_unknown(name, &value),
            Some(first) if first.splits() => items.insert(0, value),
            Some(first) if appends => first.append(&value),
            Some(first) => *first = value,
        }
        self.assign(name, items);
    }

    pub(super) fn assignment(&mut self, assignment: &Assignment) {
        let name = &assignment.name;
        if let Some(subscript) = &assignment.subscript {
            self.arithmetic(subscript);
            let value = self.expand_text(&assignment.value);
            self.assign_unknown(name, &as_many(&Word::made_from([&value])));
        } else if let [Piece::Array(spellings)] = assignment.value.as_slice() {
            let mut items = Vec::new();
            if assignment.appends {
                items.extend_from_slice(&self.variable(name));
            }
            items.extend(self.array_items(spellings));
            self.assign(name, items);
        } else {
            let value = self.expand_value(&assignment.value);
            self.assign_text(name, value, assignment.appends);
        }
    }

    /// The items of `( .. )`. With a `[key]=value` among them, their order is not known.
    pub(super) fn array_items(&mut self, spellings: &[Spelling]) -> Vec<Word> {
        let has_key = |spelling: &Spelling| match spelling.first() {
            Some(Piece::Bare(text)) => text.starts_with('['),
            _ => false,
        };
        // Inside a substitution, Bash 5.2 misreads a backslash before such a character in an array.
        let is_misread = |piece: &Piece| match piece {
            Piece::Quoted(text) => [" ", "\t", "\"", "`"].contains(&text.as_str()),
            _ => false,
        };
        let items = self.expand_words(spellings);
        if spellings.iter().any(has_key) || spellings.iter().flatten().any(is_misread) {
            return unknown_items(&[&items, &[]]).to_vec();
        }
        items
    }

    /// Walks `A=1 command`. A program sees the value and the shell does not keep it, but a function or
    /// a built-in command may keep it.
    pub(super) fn with_assignments(
        &mut self,
        assignments: &[Assignment],
        words: &Words,
        command: impl FnOnce(&mut Self) -> Word,
    ) -> Word {
        let mut replaced = Vec::new();
        for assignment in assignments {
            let name = &assignment.name;
            replaced.push((name, self.state.variables.get(name).cloned()));
            self.assignment(assignment);
            let value = item_at(&self.state.items(name), 0);
            self.variable_for_program(name, &value);
        }
        let may_keep = words[0].known().is_none_or(|program| {
            let builtin = Builtin::named(program);
            self.state.functions.contains_key(program)
                || builtin.is_some_and(|builtin| builtin != Builtin::Read)
        });
        let printed = command(self);
        for (name, before) in replaced.into_iter().rev() {
            let during = self.state.variables.remove(name);
            self.state
                .variables
                .extend(before.map(|items| (name.clone(), items)));
            if let Some(during) = during.filter(|_| may_keep) {
                let either = unknown_items(&[&self.state.items(name), &during]);
                self.state.variables.insert(name.clone(), either);
            }
        }
        printed
    }

    /// A program may run the command in a variable such as `EDITOR`.
    pub(super) fn variable_for_program(&mut self, name: &str, value: &Word) {
        if HOLDS_A_COMMAND.iter().any(|end| name.ends_with(end)) {
            self.guess_code(value);
        }
    }

    /// Walks an arithmetic expression, which may assign to any variable that it names.
    pub(super) fn arithmetic(&mut self, expression: &Spelling) {
        let text = self.expand_text(expression);
        self.forget_assigned_in(&text);
    }

    pub(super) fn forget_assigned_in(&mut self, expression: &Word) {
        let text = expression.to_string();
        if !["=", "++", "--"]
            .iter()
            .any(|operator| text.contains(operator))
        {
            return;
        }
        let number = Word::unknown(Extent::Text, Origin::Computed);
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
        for name in text.split(|c| !is_in_name(c)).filter(|name| is_name(name)) {
            self.assign_unknown(name, &number);
        }
    }

    /// Sets the variable that a word names, as `read NAME` does. An unknown name may be any.
    pub(super) fn assign_named_by(&mut self, name: &Word, source: &Word) {
        match name.known() {
            Some(text) if name_length(text) > 0 => {
                self.assign_unknown(&text[..name_length(text)], source);
            }
            Some(_) => {}
            None => self.state.forget_variables(),
        }
    }
}
