//! Follows the origins of a word back to the arguments, downloads and secrets that went into it.

use std::collections::HashMap;
use std::mem::discriminant;
use std::path::PathBuf;

use skillguard_observe::{
    Kind, Operation, Origin, PathUse, Request, Run, Word, only_reads, program_name, tidy,
};

use super::Place;
use super::tree::Tree;
use crate::lift::names::{is_secret_name, names_credential_file};
use crate::lift::site::{Taint, Taints};

/// A value keeps at most this many downloads, this many secrets, and so on.
const MAX_TAINTS_OF_A_KIND: usize = 16;

/// The options by which programs usually take a login. A token there is how a service is meant to
/// be used, so their values do not count as sent.
const LOGIN_OPTIONS: [&str; 6] = ["-H", "--header", "-u", "--user", "--token", "-i"];

/// What `$1` and `$@` stand for in some code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Arguments {
    /// The code is a script, and whoever runs it chooses them.
    Untrusted,
    /// The code is no script, so they are only gaps, like `<id>`.
    Placeholders,
}

pub(super) struct Flow<'a> {
    arguments: Arguments,
    place: &'a Place<'a>,
    /// By the index of a `Run`: the taints of what it prints.
    outputs: HashMap<usize, Taints>,
    /// By the path of a file of keys: the taint that points at its first read.
    credential_files: HashMap<PathBuf, Taint>,
}

impl<'a> Flow<'a> {
    /// One pass is enough, because an origin always names an earlier operation.
    pub fn of(tree: &Tree<'_>, arguments: Arguments, place: &'a Place<'a>) -> Flow<'a> {
        let mut flow = Flow {
            arguments,
            place,
            outputs: HashMap::new(),
            credential_files: HashMap::new(),
        };
        for (index, operation) in tree.operations() {
            let taints = match &operation.kind {
                Kind::Run(run) if !tree.delegates(index) => flow.taints_printed_by(run, operation),
                Kind::Request(_) => [Taint::Download(place(operation))].into(),
                Kind::Read(read) => flow.read(read, operation),
                Kind::Run(_)
                | Kind::Evaluate(_)
                | Kind::Write(_)
                | Kind::Delete(_)
                | Kind::Link(_)
                | Kind::Contact(_)
                | Kind::Statement(_)
                | Kind::Tool(_)
                | Kind::SetVariable(_) => continue,
            };
            // What `curl` prints, `sudo curl` prints too.
            let mut printer = Some(index);
            while let Some(index) = printer {
                add_taints(flow.outputs.entry(index).or_default(), &taints);
                printer = tree.operation(index).parent;
            }
        }
        flow
    }

    /// The taints of words that stand in `operation`.
    pub fn taints_of<'w>(
        &self,
        words: impl IntoIterator<Item = &'w Word>,
        operation: &Operation,
    ) -> Taints {
        let mut taints = Taints::new();
        for origin in words.into_iter().flat_map(Word::unknown_origins) {
            add_taints(&mut taints, &self.taints_from(origin, operation));
        }
        taints
    }

    fn taints_from(&self, origin: &Origin, operation: &Operation) -> Taints {
        match origin {
            Origin::Output(index) => self.outputs.get(index).cloned().unwrap_or_default(),
            Origin::File(path) => self
                .credential_files
                .get(path)
                .into_iter()
                .cloned()
                .collect(),
            Origin::Argument if self.arguments == Arguments::Untrusted => [Taint::Argument].into(),
            Origin::Variable(name) if is_secret_name(name) => [Taint::Secret(name.clone())].into(),
            // The text of a file whose path is partly unknown has that path as its origin.
            Origin::Choice(path) if is_credential_file(path) => {
                [self.credentials(operation)].into()
            }
            Origin::Argument
            | Origin::Variable(_)
            | Origin::Choice(_)
            | Origin::Written
            | Origin::Computed
            | Origin::Anywhere => Taints::new(),
        }
    }

    /// The taints of what a request sends. Its headers and its login are left out.
    pub fn taints_sent_by(&self, request: &Request, operation: &Operation) -> Taints {
        let words = [&request.method, &request.url].into_iter();
        self.taints_of(words.chain(&request.body), operation)
    }

    /// The taints of a program's arguments and input, apart from its login.
    pub fn taints_given_to(&self, run: &Run, operation: &Operation) -> Taints {
        let arguments = without_login(&run.arguments);
        let words = arguments.iter().copied().chain(run.input.as_deref());
        let mut taints = self.taints_of(words, operation);
        // It is not known which arguments such a program reads, so a file of keys is taken to be
        // read.
        if !only_reads(&run.program.to_string()) && arguments.into_iter().any(is_credential_file) {
            taints.insert(self.credentials(operation));
        }
        taints
    }

    /// A program may print anything that it is given, and a few print something of their own.
    fn taints_printed_by(&self, run: &Run, operation: &Operation) -> Taints {
        let mut taints = self.taints_given_to(run, operation);
        let has_flag = |flags: &[&str]| {
            let mut arguments = run.arguments.iter().map(Word::known_start);
            arguments.any(|argument| flags.iter().any(|flag| argument.starts_with(flag)))
        };
        let taint = match program_name(&run.program.to_string()).as_str() {
            "base64" if has_flag(&["-d", "-D", "--decode"]) => Taint::Decoded,
            "xxd" if has_flag(&["-r"]) => Taint::Decoded,
            "mktemp" => Taint::Temporary,
            "env" | "printenv" if run.arguments.is_empty() => self.credentials(operation),
            _ => return taints,
        };
        taints.insert(taint);
        taints
    }

    /// Notes a read, and gives the taints of the file's text.
    fn read(&mut self, read: &PathUse, operation: &Operation) -> Taints {
        if !is_credential_file(&read.path) {
            return Taints::new();
        }
        let taint = self.credentials(operation);
        if let Some(path) = read.path.path_from(operation.cwd.as_deref()) {
            let first_read = self.credential_files.entry(tidy(&path));
            first_read.or_insert_with(|| taint.clone());
        }
        [taint].into()
    }

    fn credentials(&self, operation: &Operation) -> Taint {
        Taint::Credentials((self.place)(operation))
    }
}

fn is_credential_file(path: &Word) -> bool {
    names_credential_file(&path.to_string())
}

/// The arguments that are neither one of the [`LOGIN_OPTIONS`] nor the value of one.
fn without_login(arguments: &[Word]) -> Vec<&Word> {
    let mut kept = Vec::new();
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        // The value of `--token=abc` is attached, and that of `--token abc` is the next word.
        let option = word.known_start().split('=').next().unwrap_or("");
        if !LOGIN_OPTIONS.contains(&option) {
            kept.push(word);
        } else if word.is(option) {
            words.next();
        }
    }
    kept
}

/// The limit holds for each kind apart, so that many downloads cannot crowd out a secret.
pub(super) fn add_taints(taints: &mut Taints, more: &Taints) {
    for taint in more {
        let is_of_same_kind = |other: &&Taint| discriminant(*other) == discriminant(taint);
        if !taints.contains(taint)
            && taints.iter().filter(is_of_same_kind).count() < MAX_TAINTS_OF_A_KIND
        {
            taints.insert(taint.clone());
        }
    }
}
