//! Resolves names, checks types and lowers a policy's files to one [`Policy`].
//!
//! A function here that returns `None` has reported why.

mod action;
mod binding;
mod clause;
mod condition;
mod constant;
mod imports;
mod path;
mod test;
mod top_level;
mod usage;

use std::collections::{BTreeMap, HashMap};

pub use clause::OPERATOR_LEASE;
use skillguard_format::Policy;
use skillguard_format::bundle::FieldType;
use skillguard_format::condition::Path;
use skillguard_grammar::ast::{Block, Entry, Expr, Name, Spanned};

use self::constant::{Constant, Definition};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::{FileId, Location};
use crate::index::{Index, SymbolKind};
use crate::lease::Lease;
use crate::schema::{Loader, Type};
use crate::testing::TestCase;
use crate::types::{ENVELOPE_SCHEMA, Roots, STATE_SCHEMA, Types};

/// What checking gives, whether or not it found errors.
pub(crate) struct Checked {
    pub policy: Policy,
    pub roots: Roots,
    pub index: Index,
    pub leases: Vec<Lease>,
    pub tests: Vec<TestCase>,
    /// The file has no `skill` line and no action: it is only there to be imported.
    pub is_library: bool,
    /// The top level compiled, so a rule that compiled means what it says.
    pub top_level_compiled: bool,
}

pub(crate) fn check(loader: &mut Loader<'_>, params: &[(String, String)]) -> Checked {
    let order = imports::load_all(loader);
    let files: Vec<_> = order
        .into_iter()
        .map(|file| (file, loader.sources[file].clone()))
        .collect();
    let items: Vec<_> = files
        .iter()
        .flat_map(|(file, source)| source.syntax.items.iter().map(|item| (*file, item)))
        .collect();
    let state = loader.built_in(STATE_SCHEMA);
    let roots = Roots {
        built_in_state: state.clone(),
        state,
        envelope: loader.built_in(ENVELOPE_SCHEMA),
        holes: Vec::new(),
        string: loader.schemas.of_kinds(crate::schema::Kinds::STRING),
        integer: loader.schemas.of_kinds(crate::schema::Kinds::INTEGER),
    };
    let checked = Checked {
        policy: Policy::named(""),
        roots,
        index: Index::default(),
        leases: Vec::new(),
        tests: Vec::new(),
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

struct Checker<'a, 'l> {
    loader: &'a mut Loader<'l>,
    out: Checked,
    names: Names<'a>,
    seen: Seen<'a>,
}

/// Everything that the top level defines.
#[derive(Default)]
struct Names<'a> {
    definitions: HashMap<(SymbolKind, String), Location>,
    constants: BTreeMap<&'a str, Definition<'a>>,
    guards: BTreeMap<&'a str, Guard<'a>>,
    contracts: Vec<(&'a Name, Guard<'a>)>,
}

#[derive(Clone, Copy)]
struct Guard<'a> {
    file: FileId,
    parameters: &'a [Name],
    body: &'a Block<Entry>,
}

/// What checking one rule leaves for the checks across rules.
#[derive(Default)]
struct Seen<'a> {
    /// Rules, and statements that may stand only once.
    once: HashMap<String, Location>,
    fields: BTreeMap<Path, FieldType>,
    /// Whether each counter sums, and where it was first named.
    counters: HashMap<String, (bool, Location)>,
    bindings: Vec<binding::Placed>,
    /// Arguments that contracts read, which some action has to declare.
    contract_arguments: Vec<(String, Location)>,
    expanding_guards: Vec<&'a str>,
    evaluating_constants: usize,
    /// How much has been expanded, against a limit for the whole policy.
    work: usize,
}

/// What names mean at one place.
#[derive(Clone, Default)]
struct Scope {
    file: FileId,
    variables: Vec<Variable>,
    /// The item of the enclosing `all`.
    item: Option<(Name, Type)>,
    action: Option<String>,
    args: Arguments,
}

#[derive(Clone)]
struct Variable {
    name: String,
    at: Location,
    /// `None` when a guard is checked without being used.
    value: Option<Constant>,
    /// Only a `for` variable fills `{name}` in strings.
    fills_strings: bool,
}

#[derive(Clone, Default)]
struct Arguments {
    declared: Option<Type>,
    /// The code serves actions with different arguments, or theirs did not compile.
    lenient: bool,
    in_contract: bool,
}

impl Scope {
    fn of(file: FileId) -> Scope {
        Scope {
            file,
            ..Scope::default()
        }
    }

    fn at<T>(&self, node: &Spanned<T>) -> Location {
        self.file.at(node.span)
    }
}

impl Checker<'_, '_> {
    fn report(&mut self, diagnostic: Diagnostic) {
        self.loader.report.add(diagnostic);
    }

    fn fail<T>(&mut self, diagnostic: Diagnostic) -> Option<T> {
        self.loader.report.fail(diagnostic)
    }

    fn types<'t>(&'t self, scope: &'t Scope) -> Types<'t> {
        Types {
            schemas: &self.loader.schemas,
            roots: &self.out.roots,
            args: scope.args.declared.as_ref(),
        }
    }

    /// The start of an expression's source, for a message.
    fn source(&self, scope: &Scope, expr: &Spanned<Expr>) -> String {
        let text = self.loader.sources.text(scope.at(expr));
        skillguard_format::spelling::clipped(
            text.split_whitespace()
                .take(60)
                .collect::<Vec<_>>()
                .join(" "),
            60,
        )
    }

    /// Whether this is the first `what` in the policy.
    fn once(&mut self, what: String, at: Location) -> bool {
        match self.seen.once.get(&what).copied() {
            None => self.seen.once.insert(what, at).is_none(),
            Some(first) => {
                self.report(duplicate(&what, at, first));
                false
            }
        }
    }

    /// A word from a fixed list.
    fn choice<T: Copy>(
        &mut self,
        what: &str,
        written: &Name,
        file: FileId,
        choices: &[(&str, T)],
    ) -> Option<T> {
        let found = choices
            .iter()
            .find(|(name, _)| *name == written.node)
            .map(|(_, value)| *value);
        found.or_else(|| {
            let at = file.at(written.span);
            let in_quotes = self.loader.sources.text(at).starts_with('"');
            let spell = |name: &str| {
                if in_quotes {
                    format!("\"{name}\"")
                } else {
                    name.to_owned()
                }
            };
            let unknown = Diagnostic::new(
                Code::UnknownValue,
                at,
                format!("`{}` is not {what}", written.node),
            );
            self.fail(unknown.suggest(&written.node, choices.iter().map(|(name, _)| *name), spell))
        })
    }

    fn word(
        &mut self,
        what: &str,
        written: &Name,
        file: FileId,
        words: &[&'static str],
    ) -> Option<&'static str> {
        self.choice(
            what,
            written,
            file,
            &words.iter().map(|word| (*word, *word)).collect::<Vec<_>>(),
        )
    }

    /// Counts expanded syntax, so that loops and guards cannot multiply without end.
    fn spend(&mut self, amount: usize, at: Location) -> Option<()> {
        const MAX_WORK: usize = 4_000_000;
        let was_within = self.seen.work <= MAX_WORK;
        self.seen.work = self.seen.work.saturating_add(amount);
        if self.seen.work <= MAX_WORK {
            return Some(());
        }
        if was_within {
            let message = "with its loops, guards and constants expanded, this policy is too large";
            self.report(
                Diagnostic::new(Code::TooLarge, at, message).help("split it into several skills"),
            );
        }
        self.loader.report.errors += 1;
        None
    }
}

fn duplicate(what: &str, at: Location, first: Location) -> Diagnostic {
    Diagnostic::new(Code::Duplicate, at, format!("{what} is given twice"))
        .related(Some(first).filter(|first| *first != at), "first here")
        .help("remove or rename one")
}

/// Runs every step, so that each reports its own errors, and gives the values only if all have one.
fn all<T>(steps: impl Iterator<Item = Option<T>>) -> Option<Vec<T>> {
    steps.collect::<Vec<_>>().into_iter().collect()
}
