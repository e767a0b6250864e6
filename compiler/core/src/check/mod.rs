//! Resolves names, checks types and lowers a policy's files to one [`Policy`].
//!
//! Each submodule adds the methods for one construct to [`Checker`], and `top_level` calls them in
//! order. A method that returns `None` has reported why. Where a construct has several parts, all
//! are checked before the first `?`, so that one run shows the errors of each.

mod action;
mod activity;
mod assertion;
mod binding;
mod clause;
mod condition;
mod constant;
mod declaration;
mod event;
mod exception;
mod guard;
mod imports;
mod limit;
mod names;
mod operand_types;
mod param;
mod path;
mod phase;
mod privilege;
mod rule;
mod scope;
mod short_rule;
mod state;
mod switches;
mod test;
mod ties;
mod top_level;
mod usage;

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
pub use guard::OPERATOR_LEASE;
use skillguard_format::Policy;
use skillguard_format::bundle::FieldType;
use skillguard_format::condition::{Path, Term};
use skillguard_format::spelling::{clipped, joined};
use skillguard_grammar::ast::{Expr, Item, Name, Spanned};

use self::limit::Counter;
use self::names::Names;
use self::scope::Scope;
use self::ties::PlacedBinding;
use crate::assertion::Assertion;
use crate::built_in::BuiltIn;
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::{FileId, Location};
use crate::index::{Index, KeyUse};
use crate::lease::Lease;
use crate::schema::{Kinds, Loader};
use crate::testing::TestCase;
use crate::types::{ENVELOPE_SCHEMA, Roots, STATE_SCHEMA, Types};

/// The most syntax that one policy may expand to. A node counts as one.
const MAX_WORK: usize = 4_000_000;
/// This many bytes of a string count as one node.
const BYTES_PER_WORK: usize = 32;
/// How much of an expression or a value a message quotes.
const MAX_QUOTED_BYTES: usize = 60;

/// What checking gives, whether or not it found errors.
pub(crate) struct Checked {
    pub policy: Policy,
    pub roots: Roots,
    pub index: Index,
    /// The leases that the policy declares with `lease`.
    pub leases: Vec<Lease>,
    pub tests: Vec<TestCase>,
    pub assertions: Vec<Assertion>,
    /// The file has no `skill` line and no action: it is only there to be imported.
    pub is_library: bool,
    /// Everything outside the rules compiled, so a rule that compiled means what it says.
    pub top_level_compiled: bool,
}

/// Checks the loader's main file and whatever it imports. Diagnostics go to the loader's report.
pub(crate) fn check(loader: &mut Loader<'_>, params: &[(String, String)]) -> Checked {
    let imports = imports::load_all(loader);
    let dropped_labels = imports.dropped_labels();
    let files = imports.order.iter();
    let files: Vec<_> = files
        .map(|file| (*file, loader.sources[*file].clone()))
        .collect();
    let mut items = Vec::new();
    for (file, source) in &files {
        let dropped = dropped_labels.get(file).cloned().unwrap_or_default();
        // A file's tests are for all of its rules, and those of a built-in one for it alone.
        let is_foreign = *file != FileId::MAIN && BuiltIn::at(&source.path).is_some();
        let is_kept = |item: &&Spanned<Item>| match &item.node {
            Item::ShortRule(rule) => rule
                .label
                .as_ref()
                .is_none_or(|label| !dropped.contains(&label.node)),
            Item::Test { .. } => dropped.is_empty() && !is_foreign,
            _ => true,
        };
        items.extend(
            source
                .syntax
                .items
                .iter()
                .filter(is_kept)
                .map(|item| (*file, item)),
        );
    }
    let checked = Checked {
        policy: Policy::named(""),
        roots: built_in_roots(loader),
        index: Index {
            links: imports.links,
            ..Index::default()
        },
        leases: Vec::new(),
        tests: Vec::new(),
        assertions: Vec::new(),
        is_library: false,
        top_level_compiled: false,
    };
    let mut checker = Checker {
        loader,
        out: checked,
        names: Names::default(),
        seen: Seen::default(),
    };
    checker.items(&items, params);
    checker.out
}

/// The types that apply until a policy gives schemas.
fn built_in_roots(loader: &mut Loader<'_>) -> Roots {
    let state = loader.built_in(STATE_SCHEMA);
    Roots {
        built_in_state: state.clone(),
        state,
        envelope: loader.built_in(ENVELOPE_SCHEMA),
        holes: Vec::new(),
        string: loader.schemas.of_kinds(Kinds::STRING),
        folder: loader.schemas.of_paths(),
        integer: loader.schemas.of_kinds(Kinds::INTEGER),
    }
}

/// The state of checking one policy. `'a` is the life of its syntax trees.
struct Checker<'a, 'l> {
    loader: &'a mut Loader<'l>,
    /// The result so far.
    out: Checked,
    names: Names<'a>,
    seen: Seen<'a>,
}

/// What checking one rule leaves for the checks across rules.
#[derive(Default)]
struct Seen<'a> {
    /// Where each thing that may stand only once was first seen, by its description in a message.
    first_places: HashMap<String, Location>,
    /// The type of each field that a condition reads, for the bundle.
    fields: BTreeMap<Path, FieldType>,
    /// The keys of each path that means the same in every rule, by its text.
    resolved_paths: HashMap<String, Vec<Arc<KeyUse>>>,
    counters: HashMap<String, Counter>,
    /// What the phases are kept by, and where that is written.
    phases_by: Option<(Term, Location)>,
    bindings: Vec<PlacedBinding>,
    /// Arguments that contracts read, which some action has to declare.
    contract_arguments: Vec<(String, Location)>,
    /// The guards that are being expanded, the outermost first.
    expanding_guards: Vec<&'a str>,
    /// How many constants are being worked out, each for the one before.
    evaluating_constants: usize,
    /// How much has been expanded, against [`MAX_WORK`].
    work: usize,
}

impl Checker<'_, '_> {
    fn report(&mut self, diagnostic: Diagnostic) {
        self.loader.report.add(diagnostic);
    }

    /// Reports, and gives up on the value that was being worked out.
    fn fail<T>(&mut self, diagnostic: Diagnostic) -> Option<T> {
        self.loader.report.fail(diagnostic)
    }

    /// How many errors have been met. A piece of work met none if this is the same after it.
    fn errors(&self) -> usize {
        self.loader.report.errors
    }

    fn types<'t>(&'t self, scope: &'t Scope) -> Types<'t> {
        Types {
            schemas: &self.loader.schemas,
            roots: &self.out.roots,
            args: scope.args.declared.as_ref(),
        }
    }

    /// The start of an expression's source, on one line, for a message.
    fn excerpt(&self, scope: &Scope, expr: &Spanned<Expr>) -> String {
        let text = self.loader.sources.text(scope.at(expr));
        let words = text.split_whitespace().take(MAX_QUOTED_BYTES);
        clipped(joined(words, " "), MAX_QUOTED_BYTES)
    }

    /// Whether this is the first `what` in the policy. A later one is reported.
    fn once(&mut self, what: String, at: Location) -> bool {
        if let Some(&first) = self.seen.first_places.get(&what) {
            self.report(duplicate(&what, at, first));
            return false;
        }
        self.seen.first_places.insert(what, at);
        true
    }

    /// What a word from a fixed list stands for. `what` describes the list, as in "an effect".
    fn choice<T: Copy>(
        &mut self,
        what: &str,
        written: &Name,
        file: FileId,
        choices: &[(&str, T)],
    ) -> Option<T> {
        if let Some((_, value)) = choices.iter().find(|(name, _)| *name == written.node) {
            return Some(*value);
        }
        let at = file.at(written.span);
        let in_quotes = self.loader.sources.text(at).starts_with('"');
        let quote = if in_quotes { "\"" } else { "" };
        let names = choices.iter().map(|(name, _)| *name);
        let message = format!("`{}` is not {what}", written.node);
        let unknown = Diagnostic::new(Code::UnknownValue, at, message);
        self.fail(unknown.suggest(&written.node, names, |name| format!("{quote}{name}{quote}")))
    }

    /// Like [`Checker::choice`], for words that the bundle keeps as text.
    fn word(&mut self, what: &str, written: &Name, file: FileId, words: &[&str]) -> Option<String> {
        let choices: Vec<_> = words.iter().map(|word| (*word, *word)).collect();
        self.choice(what, written, file, &choices)
            .map(str::to_owned)
    }

    /// Counts expanded syntax, so that loops and guards cannot multiply without end.
    fn spend(&mut self, amount: usize, at: Location) -> Option<()> {
        let was_within_limit = self.seen.work <= MAX_WORK;
        self.seen.work = self.seen.work.saturating_add(amount);
        if self.seen.work <= MAX_WORK {
            return Some(());
        }
        if was_within_limit {
            let message = "with its loops, guards and constants expanded, this policy is too large";
            let help = "split it into several skills";
            self.report(Diagnostic::new(Code::TooLarge, at, message).help(help));
        }
        self.loader.report.count_error();
        None
    }
}

/// The error for a second `what`. `first` may be the same place, as in a loop.
fn duplicate(what: &str, at: Location, first: Location) -> Diagnostic {
    let mut duplicate = Diagnostic::new(Code::Duplicate, at, format!("{what} is given twice"));
    if first != at {
        duplicate = duplicate.related(first, "first here");
    }
    duplicate.help("remove or rename one")
}

/// Runs every step, so that each reports its errors, and gives the values only if all have one.
fn check_all<T>(steps: impl Iterator<Item = Option<T>>) -> Option<Vec<T>> {
    let results: Vec<Option<T>> = steps.collect();
    results.into_iter().collect()
}

/// Checks a part that the author may leave out. The outer `None` means that it is there, and wrong.
fn check_optional<W, T>(
    written: Option<W>,
    check: impl FnOnce(W) -> Option<T>,
) -> Option<Option<T>> {
    match written {
        Some(written) => check(written).map(Some),
        None => Some(None),
    }
}
