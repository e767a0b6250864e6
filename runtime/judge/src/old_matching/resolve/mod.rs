//! Which of a policy's bindings a command line or a tool call meets.

mod http;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use skillguard_format::binding::{Binding, Piece, Template, Unmatched};
use skillguard_format::bundle::Action;
use skillguard_format::shape::Shape;
use skillguard_format::{Policy, Verdict};

use crate::call::{Call, Certainty};
use crate::old_matching::curl::{plain_host, requests_of};
use crate::old_matching::fit::{Fit, fit};
use crate::old_matching::shell::{Command, Script, Surroundings};
use crate::old_matching::values::{Filled, arguments};
use crate::old_matching::word::{UNKNOWN, Word, could_be, tidy};

/// Programs that neither run nor change a file that they are given.
pub const READERS: &[&str] = &[
    "cat",
    "bat",
    "less",
    "more",
    "head",
    "tail",
    "nl",
    "tac",
    "grep",
    "egrep",
    "fgrep",
    "rg",
    "ls",
    "stat",
    "file",
    "wc",
    "diff",
    "cmp",
    "echo",
    "printf",
    "test",
    "[",
    "which",
    "type",
    "realpath",
    "readlink",
    "dirname",
    "basename",
    "du",
    "cut",
    "jq",
    "od",
    "strings",
    "md5sum",
    "shasum",
    "sha256sum",
    "shellcheck",
    "cd",
    "pushd",
    "pwd",
    "true",
    ":",
];
/// Programs that may change such a file, but do not run it.
const EDITORS: &[&str] = &[
    "git", "sed", "awk", "sort", "uniq", "tee", "touch", "chmod", "chown", "cp", "mv", "ln", "rm",
    "tar", "zip", "rsync", "xxd", "vi", "vim", "nvim", "nano", "emacs", "code", "shfmt", "ruff",
    "black", "mypy", "flake8", "pylint", "eslint", "prettier", "skillc",
];

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Target {
    Script(PathBuf),
    Program(String),
    Http,
}

struct Bound<'p> {
    action: &'p Action,
    template: Template,
}

pub struct Bindings<'p> {
    policy: &'p Policy,
    by_target: BTreeMap<Target, Vec<Bound<'p>>>,
}

/// Whether `name` stands in `text` as a word of its own.
fn mentions(text: &str, name: &str) -> bool {
    let is_inner = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(name).any(|(at, _)| {
        !text[..at].ends_with(is_inner) && !text[at + name.len()..].starts_with(is_inner)
    })
}

/// A name of which nothing is known is taken for `wanted` only if the command line mentions that.
fn may_name(word: &Word, wanted: &str, script: &Script) -> bool {
    let is_telling = word.name().contains(|c| c != UNKNOWN);
    (could_be(word.name(), wanted) || word.name().eq_ignore_ascii_case(wanted))
        && (is_telling || mentions(&script.text, wanted))
}

impl<'p> Bindings<'p> {
    /// Scripts are named from `folder`, the skill's.
    pub fn new(policy: &'p Policy, folder: &Path) -> Result<Bindings<'p>, String> {
        let mut by_target: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (action, binding) in policy
            .actions
            .iter()
            .flat_map(|action| action.bindings.iter().map(move |own| (action, own)))
        {
            let mut template = binding
                .template()
                .map_err(|why| format!("{binding} cannot be read: {why}"))?;
            let target = match binding {
                Binding::Script { path, .. } => Target::Script(folder.join(path)),
                Binding::Command { .. } => {
                    Target::Program(template.target.trim_start_matches("command ").to_owned())
                }
                Binding::Tool { .. } => continue,
                Binding::Http { .. } => {
                    if let Some([Piece::Literal(host)]) = template
                        .words
                        .first_mut()
                        .map(|word| word.pieces.as_mut_slice())
                    {
                        *host = plain_host(host);
                    }
                    Target::Http
                }
            };
            by_target
                .entry(target)
                .or_default()
                .push(Bound { action, template });
        }
        let binds_otherwise = |program: &str| {
            by_target.keys().any(|target| match target {
                Target::Script(file) => file.ends_with(program),
                other => *other == Target::Http && program == "curl",
            })
        };
        let alone: Vec<_> = policy
            .programs
            .iter()
            .filter(|rule| !binds_otherwise(&rule.program))
            .collect();
        alone.into_iter().for_each(|rule| {
            _ = by_target
                .entry(Target::Program(rule.program.clone()))
                .or_default()
        });
        Ok(Bindings { policy, by_target })
    }

    /// Each kind of binding is matched on its own, so that none can take a call from a stricter one.
    pub fn calls(&self, script: &Script, around: &Surroundings<'_>) -> Vec<Call> {
        let mut calls: Vec<Call> = Vec::new();
        for (position, command) in script.commands.iter().enumerate() {
            for (target, bound) in &self.by_target {
                let found = match target {
                    Target::Script(file) => self.of_script(file, bound, command, script, around),
                    Target::Program(name)
                        if !command.is_interpreted || command.words[0].text.contains('/') =>
                    {
                        self.of_program(name, bound, command, script)
                    }
                    Target::Http if may_name(&command.words[0], "curl", script) => {
                        requests_of(command)
                            .iter()
                            .flat_map(|request| self.of_request(request, bound, command, script))
                            .collect()
                    }
                    _ => Vec::new(),
                };
                let earlier = calls.len();
                for call in found.into_iter().map(|call| Call { position, ..call }) {
                    if !calls[..earlier]
                        .iter()
                        .rev()
                        .take_while(|known| known.position == position)
                        .any(|known| *known == call)
                    {
                        calls.push(call);
                    }
                }
            }
        }
        calls
    }

    /// `is_named` takes a binding's `server/tool`, and `input` is JSON.
    pub fn tool_calls(
        policy: &Policy,
        is_named: impl Fn(&str) -> bool,
        input: &str,
        cwd: Option<&Path>,
    ) -> Vec<Call> {
        let binds = |action: &&Action| {
            action
                .bindings
                .iter()
                .any(|own| matches!(own, Binding::Tool { name } if is_named(name)))
        };
        policy
            .actions
            .iter()
            .filter(binds)
            .map(|action| Call::exact(&action.name, input, cwd.map(Path::to_owned)))
            .collect()
    }

    fn of_program(
        &self,
        name: &str,
        bound: &[Bound<'_>],
        command: &Command,
        script: &Script,
    ) -> Vec<Call> {
        let first = &command.words[0];
        let doubt = first
            .name()
            .contains(UNKNOWN)
            .then(|| format!("it may run `{name}`"));
        match may_name(first, name, script) {
            true => self.matching(name, bound, &command.words[1..], doubt, command, script),
            false => Vec::new(),
        }
    }

    fn of_script(
        &self,
        file: &Path,
        bound: &[Bound<'_>],
        command: &Command,
        script: &Script,
        around: &Surroundings<'_>,
    ) -> Vec<Call> {
        let name = file
            .file_name()
            .and_then(|name| name.to_str())
            .unwrap_or("");
        let real = |path: &Path| (around.real_path)(path).unwrap_or_else(|| tidy(path));
        let wanted = real(file);
        let is_it_from = |word: &Word, cwd: Option<&Path>| {
            word.path_from(cwd)
                .is_some_and(|path| real(&path) == wanted)
        };
        let may_be_it = |word: &Word| {
            let is_unplaced = word.path_from(command.cwd.as_deref()).is_none();
            let from_elsewhere = || {
                script
                    .folders
                    .iter()
                    .any(|folder| is_it_from(word, Some(folder)))
            };
            may_name(word, name, script) && (is_unplaced || from_elsewhere())
        };
        let (first, program) = (&command.words[0], command.words[0].name());
        let on_path = !command.is_interpreted && !first.text.contains('/');
        let (at, doubt) = if !on_path && is_it_from(first, command.cwd.as_deref()) {
            (0, None)
        } else if may_be_it(first) || (on_path && may_name(first, name, script)) {
            (0, Some(format!("it may run `{name}`")))
        } else if command.is_launcher || READERS.contains(&program) || EDITORS.contains(&program) {
            return Vec::new();
        } else {
            let names_it = |word: &Word| {
                word.name() == name && (is_it_from(word, command.cwd.as_deref()) || may_be_it(word))
            };
            let Some(at) = command.words.iter().position(names_it) else {
                return Vec::new();
            };
            (at, Some(format!("`{}` may run `{name}`", first.shown())))
        };
        self.matching(
            name,
            bound,
            &command.words[at + 1..],
            doubt,
            command,
            script,
        )
    }

    fn matching(
        &self,
        name: &str,
        bound: &[Bound<'_>],
        words: &[Word],
        doubt: Option<String>,
        command: &Command,
        script: &Script,
    ) -> Vec<Call> {
        let is_blind = !command.words[0].name().contains(|c| c != UNKNOWN);
        let candidates = bound
            .iter()
            .filter(|own| !is_blind || has_literals_in(&own.template.words, &script.text));
        let mut fits: Vec<_> = candidates
            .filter_map(|own| Some((own, fit(&own.template, words)?)))
            .collect();
        fits.iter_mut()
            .for_each(|(_, fit)| _ = fit.doubts.splice(0..0, doubt.clone()));
        match fits.is_empty() && !is_blind {
            true => Vec::from_iter(self.unmatched(name, command)),
            false => winners(fits, command),
        }
    }

    fn unmatched(&self, program: &str, command: &Command) -> Option<Call> {
        let rule = self
            .policy
            .programs
            .iter()
            .find(|rule| rule.program.rsplit('/').next() == Some(program));
        let verdict = match rule.map_or(Unmatched::Confirm, |rule| rule.otherwise) {
            Unmatched::Pass => return None,
            Unmatched::Confirm => Verdict::Confirm,
            Unmatched::Deny => Verdict::Deny,
        };
        let why = format!("the policy guards `{program}`, and has no binding for this call of it");
        Some(Call {
            certainty: Certainty::Unbound { verdict, why },
            ..Call::exact(program, "{}", command.cwd.clone())
        })
    }
}

fn has_literals_in(words: &[skillguard_format::binding::Word], text: &str) -> bool {
    let mut pieces = words
        .iter()
        .filter(|word| !word.optional)
        .flat_map(|word| &word.pieces);
    pieces.all(|piece| {
        if let Piece::Literal(literal) = piece {
            text.contains(literal)
        } else {
            true
        }
    })
}

/// The sure fits with the most literal words, and every guess that could beat them.
fn winners(fits: Vec<(&Bound<'_>, Fit)>, command: &Command) -> Vec<Call> {
    let rank = |fit: &Fit| (fit.literals, fit.doubts.is_empty());
    let best = fits
        .iter()
        .filter(|(_, fit)| !fit.is_guess)
        .map(|(_, fit)| rank(fit))
        .max();
    let wins = |(own, fit): &(&Bound<'_>, Fit)| match fit.is_guess {
        true => best.is_none_or(|(most, _)| own.template.literal_words() >= most),
        false => Some(rank(fit)) == best,
    };
    let mut calls: Vec<_> = fits
        .into_iter()
        .filter(wins)
        .map(|(own, fit)| call_of(own.action, fit, command))
        .collect();
    calls.dedup();
    calls
}

fn call_of(action: &Action, mut fit: Fit, command: &Command) -> Call {
    let declared = action.args.as_ref().map_or(&[][..], Shape::fields);
    if !fit.doubts.is_empty() {
        // Whatever was not understood may have given any of the others.
        fit.values
            .retain(|(_, value)| *value != Filled::Switch(Some(false)));
        let is_filled = |name: &String| {
            fit.values
                .iter()
                .any(|(own, _)| own.replace('-', "_") == name.replace('-', "_"))
        };
        let others: Vec<_> = declared
            .iter()
            .filter(|field| !is_filled(&field.name))
            .map(|field| (field.name.clone(), Filled::Unknown))
            .collect();
        fit.values.extend(others);
    }
    let (args, unknown_args) = arguments(&fit.values, declared, command.cwd.as_deref());
    let needs_folder = command.cwd.is_none()
        && (!unknown_args.is_empty() || action.rule.reads(&["state", "host"]));
    let doubt = fit
        .doubts
        .first()
        .map(String::as_str)
        .or(command.doubt)
        .or(needs_folder.then_some("its working folder is not known"));
    let certainty = doubt.map_or(Certainty::Exact, |why| Certainty::Unresolved {
        why: format!("this call cannot be checked in full: {why}"),
    });
    Call {
        unknown_args,
        certainty,
        ..Call::exact(&action.name, &args, command.cwd.clone())
    }
}
