//! Gives each argument of a program its role, as the program's entry says.

use super::usage::{Role, Trait, Usage, Value};
use crate::word::Word;

/// An operand, or the value of an option. An option with no value has an empty word.
pub(crate) struct Argument {
    pub role: Role,
    pub word: Word,
    /// The position of the last word that it takes.
    pub position: usize,
    /// The option that it belongs to, if it is no operand.
    pub option: Option<String>,
}

/// The arguments of one call of a program.
pub(crate) struct Reading<'u> {
    pub arguments: Vec<Argument>,
    /// The options that the entry does not list, each with its position.
    pub unlisted: Vec<(String, usize)>,
    /// The `NAME=value` words before the command.
    pub assignments: Vec<Word>,
    /// The program, then each verb that was found.
    usages: Vec<&'u Usage>,
    modes: Vec<&'u Usage>,
}

impl<'u> Reading<'u> {
    pub fn new(usage: &'u Usage, words: &[Word]) -> Reading<'u> {
        // The options select the modes, and a mode may give the operands other roles.
        let mut reading = Scanner::scan(usage, words, Vec::new());
        let all_modes = reading.usages.iter().flat_map(|usage| &usage.modes);
        let modes: Vec<_> = all_modes
            .filter(|mode| mode.names.iter().any(|name| reading.has_option(name)))
            .collect();
        if !modes.is_empty() {
            reading = Scanner::scan(usage, words, modes);
        }
        if reading.has(Trait::EndsWithDestination) {
            reading.mark_destination();
        }
        reading
    }

    /// Whether the program, its verb or one of its modes has the trait.
    pub fn has(&self, wanted: Trait) -> bool {
        self.all_usages()
            .any(|usage| usage.traits.contains(&wanted))
    }

    pub fn words_with(&self, role: Role) -> impl Iterator<Item = &Word> {
        let arguments = self.arguments.iter();
        let matching = arguments.filter(move |argument| argument.role == role);
        matching.map(|argument| &argument.word)
    }

    pub fn operands(&self) -> impl Iterator<Item = &Argument> {
        let arguments = self.arguments.iter();
        arguments.filter(|argument| argument.option.is_none())
    }

    pub fn has_any_option(&self) -> bool {
        !self.unlisted.is_empty() || self.operands().count() < self.arguments.len()
    }

    /// Whether the program can run something in this form, whether or not it was given anything.
    pub fn is_launcher(&self) -> bool {
        let roles = self.operand_roles();
        roles.iter().any(|role| role.starts_a_command())
    }

    /// The texts that the program replaces with an item of its input.
    pub fn placeholders(&self) -> Vec<&str> {
        let listed = self
            .all_usages()
            .flat_map(|usage| usage.placeholders.iter());
        let given = self
            .words_with(Role::Placeholder)
            .chain(self.words_with(Role::AttachedPlaceholder))
            .filter_map(Word::known)
            .map(|text| if text.is_empty() { "{}" } else { text });
        listed.chain(given).collect()
    }

    /// What it contacts if its words name no host.
    pub fn own_host(&self) -> Option<&'u str> {
        self.all_usages()
            .filter_map(|usage| usage.host.as_deref())
            .last()
    }

    pub fn may_start_programs_in(&self, code: &Word) -> bool {
        let mut marks = self.usages[0].starts_programs_with.iter().peekable();
        match code.known() {
            Some(text) if marks.peek().is_some() => marks.any(|mark| text.contains(mark)),
            _ => true,
        }
    }

    fn all_usages(&self) -> impl Iterator<Item = &'u Usage> {
        self.usages.iter().chain(&self.modes).copied()
    }

    fn has_option(&self, name: &str) -> bool {
        let listed = self.arguments.iter().filter_map(|one| one.option.as_ref());
        let unlisted = self.unlisted.iter().map(|(option, _)| option);
        listed.chain(unlisted).any(|option| option == name)
    }

    /// The last mode that lists operands has the say, and otherwise the verb.
    fn operand_roles(&self) -> &'u [Role] {
        let mut modes = self.modes.iter().rev();
        let mode = modes.find(|mode| !mode.operands.is_empty());
        let usage = mode.or(self.usages.last());
        usage.map_or(&[], |usage| &usage.operands)
    }

    /// A verb takes the program's options too, and a mode may give them other roles. An option that
    /// only selects a mode is a switch.
    fn role_of(&self, option: &str) -> Option<Role> {
        let mut usages = self.usages.iter().chain(&self.modes).rev();
        let mut modes = self.usages.iter().flat_map(|usage| &usage.modes);
        let listed = usages.find_map(|usage| usage.role_of(option));
        listed
            .or_else(|| {
                modes
                    .any(|mode| mode.names.has(option))
                    .then_some(Role::Switch)
            })
            .or_else(|| super::usual_role_of(option).filter(|role| *role == Role::OwnSettings))
    }

    /// The option of a mode that `start` is short for, as `--in-pl` is for `--in-place`.
    fn completed(&self, start: &str) -> Option<&'u str> {
        let modes = self.usages.iter().flat_map(|usage| &usage.modes);
        let mut names = modes.flat_map(|mode| mode.names.iter());
        names.find(|name| start.len() > "--".len() && name.starts_with(start))
    }

    fn mark_destination(&mut self) {
        if self.words_with(Role::Destination).next().is_some() || self.operands().count() < 2 {
            return;
        }
        let mut arguments = self.arguments.iter_mut();
        if let Some(last) = arguments.rfind(|argument| argument.option.is_none()) {
            last.role = Role::Destination;
        }
    }
}

/// Goes through the words once, from left to right.
struct Scanner<'u, 'w> {
    reading: Reading<'u>,
    words: &'w [Word],
    /// The position of the next word.
    next: usize,
    /// How many operands the current verb has had.
    operand_count: usize,
    /// A `--` has ended the options.
    only_operands: bool,
}

impl<'u> Scanner<'u, '_> {
    fn scan(usage: &'u Usage, words: &[Word], modes: Vec<&'u Usage>) -> Reading<'u> {
        let mut scanner = Scanner {
            reading: Reading {
                arguments: Vec::new(),
                unlisted: Vec::new(),
                assignments: Vec::new(),
                usages: vec![usage],
                modes,
            },
            words,
            next: 0,
            operand_count: 0,
            only_operands: false,
        };
        while let Some(word) = words.get(scanner.next) {
            scanner.next += 1;
            scanner.word(word);
        }
        scanner.reading
    }

    fn word(&mut self, word: &Word) {
        let start = word.known_start();
        let is_option = start.starts_with('-') && !word.is("-")
            || start.starts_with(['-', '+']) && self.reading.role_of(start).is_some();
        if self.only_operands {
            self.operand(word);
        } else if word.is("--") {
            self.only_operands = true;
        } else if is_option || self.reading.has(Trait::NamedOperands) {
            self.option(word);
        } else if self.next == 1 && self.reading.has(Trait::BareOptions) && word.known().is_some() {
            for letter in start.chars() {
                self.named_option(&format!("-{letter}"), None);
            }
        } else {
            self.operand(word);
        }
    }

    fn option(&mut self, word: &Word) {
        let start = word.known_start();
        let name = start.split('=').next().unwrap_or(start);
        let attached = word.strip_prefix(&format!("{name}="));
        let is_one_option = name.len() > 2 && self.reading.role_of(name).is_some();
        if is_one_option || word.is(name) && name.len() <= 2 {
            self.named_option(name, attached);
        } else if start.starts_with("--") || !start.starts_with('-') {
            let name = self.reading.completed(name).unwrap_or(name);
            self.named_option(name, attached);
        } else {
            self.cluster(word);
        }
    }

    /// Short options in one word, such as `-sSd`. The first that takes a value takes the rest.
    fn cluster(&mut self, word: &Word) {
        let start = word.known_start();
        for (at, letter) in start.char_indices().skip(1) {
            let name = format!("-{letter}");
            let role = self.reading.role_of(&name);
            if role.is_some_and(|role| role.value() != Value::None) {
                let rest = word.strip_prefix(&start[..at + letter.len_utf8()]);
                return self.named_option(&name, rest.filter(|rest| !rest.is("")));
            }
            self.named_option(&name, None);
        }
        if word.known().is_none() {
            self.reading
                .unlisted
                .push((word.to_string(), self.next - 1));
        }
    }

    fn named_option(&mut self, name: &str, attached: Option<Word>) {
        let Some(role) = self.reading.role_of(name) else {
            self.reading.unlisted.push((name.to_owned(), self.next - 1));
            if let Some(value) = attached
                && self.reading.operand_roles().contains(&Role::MayWrite)
            {
                self.push(Role::MayWrite, value, Some(name.to_owned()));
            }
            return;
        };
        let word = match (attached, self.words.get(self.next)) {
            (Some(attached), _) => attached,
            (None, Some(next)) if role.value() == Value::AttachedOrNextWord => {
                self.next += 1;
                next.clone()
            }
            (None, _) => Word::default(),
        };
        self.push(role, word, Some(name.to_owned()));
    }

    fn operand(&mut self, word: &Word) {
        let roles = self.reading.operand_roles();
        let role = roles.get(self.operand_count).or(roles.last());
        let mut role = role.copied().unwrap_or(Role::Data);
        let usage = self.reading.usages[self.reading.usages.len() - 1];
        if self.operand_count == 0 && !usage.verbs.is_empty() {
            match word.known().map(|name| usage.verb(name)) {
                Some(Some(verb)) => return self.reading.usages.push(verb),
                // This may be the value of the option before it, with the verb still to come.
                Some(None) if self.follows_unlisted_option() => role = Role::Unknown,
                Some(None) => {}
                None => role = Role::Unknown,
            }
        }
        // BSD's `sed -i ''` has an empty ending for its backups before its code.
        if role == Role::Code && word.is("") {
            return;
        }
        if role == Role::Command
            && self.reading.has(Trait::SetsVariables)
            && word.known_start().contains('=')
        {
            return self.reading.assignments.push(word.clone());
        }
        self.operand_count += 1;
        self.push(role, word.clone(), None);
        if role == Role::Shell {
            self.next = self.words.len();
        }
    }

    fn follows_unlisted_option(&self) -> bool {
        self.reading.unlisted.last().is_some_and(|(_, position)| {
            position + 2 == self.next && !self.words[*position].known_start().contains('=')
        })
    }

    fn push(&mut self, role: Role, word: Word, option: Option<String>) {
        self.reading.arguments.push(Argument {
            role,
            word,
            position: self.next - 1,
            option,
        });
        if role.takes_the_rest() {
            self.next = self.words.len();
        }
    }
}
