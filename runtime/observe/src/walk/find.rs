//! Walks `find`, whose arguments are an expression that no table of options can describe.

use super::Walker;
use crate::operation::{Kind, Lookup, Reach, Words};
use crate::word::{Extent, Origin, Word};

/// Options that stand before the folders.
const LEADING_OPTIONS: [&str; 6] = ["-H", "-L", "-P", "-E", "-x", "-s"];
const RUNS_COMMAND: [&str; 4] = ["-exec", "-execdir", "-ok", "-okdir"];
const WRITES_FILE: [&str; 4] = ["-fprint", "-fprint0", "-fprintf", "-fls"];
/// The parts of an expression that leave out next to nothing.
const NO_FILTERS: [&str; 8] = [
    "-type",
    "-depth",
    "-maxdepth",
    "-mindepth",
    "-xdev",
    "-print",
    "-print0",
    "-delete",
];

#[derive(Default)]
struct Expression<'w> {
    /// Each command, with whether it runs in the folder of the file that was found.
    commands: Vec<(&'w [Word], bool)>,
    written: Vec<&'w Word>,
    /// The patterns of `-name`.
    names: Vec<&'w Word>,
    deletes: bool,
    is_filtered: bool,
}

fn is_among(word: &Word, names: &[&str]) -> bool {
    word.known().is_some_and(|text| names.contains(&text))
}

impl<'w> Expression<'w> {
    fn read(mut words: &'w [Word]) -> Expression<'w> {
        let mut expression = Expression::default();
        let mut is_negated = false;
        while let Some((word, rest)) = words.split_first() {
            words = rest;
            if is_among(word, &RUNS_COMMAND) {
                let end = rest.iter().position(|word| word.is(";") || word.is("+"));
                let (command, after) = rest.split_at(end.unwrap_or(rest.len()));
                expression
                    .commands
                    .push((command, word.known_start().ends_with("dir")));
                words = after;
            } else if is_among(word, &WRITES_FILE) {
                expression.written.extend(rest.first());
            } else if word.known_start().starts_with('-') && !is_among(word, &NO_FILTERS) {
                expression.is_filtered = true;
                if is_among(word, &["-name", "-iname"]) && !is_negated {
                    expression.names.extend(rest.first());
                }
            }
            expression.deletes |= word.is("-delete");
            is_negated = is_among(word, &["!", "-not"]);
        }
        expression
    }

    /// The forms of the paths that are found below `root`.
    fn found_below(&self, root: &Word) -> Vec<Word> {
        let any_text = Word::unknown(Extent::Text, Origin::Computed);
        if self.names.is_empty() {
            return vec![Word::join([root, &any_text], "/")];
        }
        let any_name = Word::unknown(Extent::FileName, Origin::Computed);
        let mut found = Vec::new();
        for pattern in &self.names {
            let name = pattern.replace("*", &any_name).replace("?", &any_name);
            found.push(Word::join([root, &name], "/"));
            found.push(Word::join([root, &any_text, &name], "/"));
        }
        found
    }
}

impl Walker<'_> {
    pub(super) fn find(&mut self, words: &Words, printed: Word) -> Word {
        self.guess_hidden_command(words);
        let options = words
            .iter()
            .take_while(|word| is_among(word, &LEADING_OPTIONS));
        let words = words.after(options.count());
        let starts_expression = |word: &Word| word.known_start().starts_with(['-', '(', '!']);
        let root_count = words
            .iter()
            .take_while(|word| !starts_expression(word))
            .count();
        let (roots, rest) = words.split_at(root_count);
        let here = [Word::new(".")];
        let roots = if roots.is_empty() { &here } else { roots };
        let expression = Expression::read(rest);
        if !self.spend(64 * roots.len() * (1 + expression.names.len())) {
            return printed;
        }
        let found: Vec<Word> = roots
            .iter()
            .flat_map(|root| expression.found_below(root))
            .collect();
        for file in &expression.written {
            self.use_path(Kind::Write, file, Reach::Path);
        }
        if expression.deletes && expression.is_filtered {
            for path in &found {
                self.use_path(Kind::Delete, path, Reach::Path);
            }
        } else if expression.deletes {
            for root in roots {
                self.use_path(Kind::Delete, root, Reach::Tree);
            }
        }
        // With no filter, each root is among what is found.
        let whole_roots = roots.iter().filter(|_| !expression.is_filtered);
        let one_found = Word::made_from(found.iter().chain(whole_roots));
        for (command, changes_folder) in &expression.commands {
            let command = command.iter().map(|word| word.replace("{}", &one_found));
            let command: Vec<Word> = command.collect();
            self.in_subshell(|this| {
                this.context.in_loop = true;
                if *changes_folder {
                    this.state.lose_folder();
                }
                this.run(command.into(), Lookup::SearchPath)
            });
        }
        if expression.commands.is_empty() {
            self.note_listing();
        }
        Word::made_from([&one_found, &printed])
    }

    /// A value with no quotes may split into `-exec` and a command, as `${A:--exec git push}` does.
    /// All the words then count as code that cannot be read.
    fn guess_hidden_command(&mut self, words: &[Word]) {
        let splitting = words.iter().filter(|word| word.splits_freely());
        let choices: Vec<Word> = splitting.flat_map(Word::choices).collect();
        let runs_command = |choice: &Word| {
            let text = choice.to_string();
            text.split_whitespace()
                .any(|word| RUNS_COMMAND.contains(&word))
        };
        if choices.iter().any(runs_command) {
            let code = Word::join(choices.iter().chain(words), " ");
            self.as_possible(|this| this.unreadable(code));
        }
    }
}
