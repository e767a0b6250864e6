//! Clauses: `require`, `deny`, `confirm` and `limit`, with their labels and their `else`.

use skillguard_format::bundle::{Check, Clause, Otherwise, RESERVED_IDS};
use skillguard_grammar::ast::{self, Else, Entry, Name, Spanned};

use super::{Checker, Scope, check_optional};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::Location;
use crate::index::{ClauseSource, SymbolKind};

const MAX_CLAUSES: usize = 2000;

/// Lowered clauses, each with where it was written.
pub(super) type Clauses = Vec<(Clause, ClauseSource)>;

/// What a clause's failure leads to.
pub(super) struct OnFailure {
    pub otherwise: Otherwise,
    /// What the author wants said.
    pub message: Option<String>,
}

/// Whether a guard, a contract and an event may hold this entry. An action may hold any.
pub(super) fn fits_any_block(entry: &Entry) -> bool {
    match entry {
        Entry::Clause { .. } | Entry::Use { .. } | Entry::Declaration(_) | Entry::Error => true,
        Entry::Effects(_)
        | Entry::Privilege { .. }
        | Entry::Args(_)
        | Entry::On(_)
        | Entry::From(_)
        | Entry::Binding(_)
        | Entry::Waive { .. } => false,
    }
}

/// The id of a clause with no label: the first path that it reads, or else its keyword.
fn default_id(check: &Check) -> String {
    if let Some(path) = check.paths().first().map(ToString::to_string)
        && !RESERVED_IDS.contains(&path.as_str())
    {
        return path;
    }
    let keyword = match check {
        Check::Require(_) => "require",
        Check::Deny(_) => "deny",
        Check::InPhase(_) => "phase",
        Check::Ask => "confirm",
        Check::Limit(_) => "limit",
    };
    keyword.to_owned()
}

impl<'a> Checker<'a, '_> {
    /// Adds the clauses of an entry that [fits any block](fits_any_block). `owner` is the block, as
    /// in "guard g", and names the counters of its unlabelled limits.
    pub(super) fn add_clauses(
        &mut self,
        scope: &Scope,
        entry: &'a Spanned<Entry>,
        owner: &str,
        clauses: &mut Clauses,
    ) {
        let at = scope.at(entry);
        let errors_before = self.errors();
        let had_room = clauses.len() <= MAX_CLAUSES;
        let added = match &entry.node {
            // The top level has dealt with it.
            Entry::Declaration(_) => return,
            Entry::Clause {
                label,
                check,
                otherwise,
            } if had_room => {
                let clause =
                    self.clause(scope, at, label.as_ref(), check, otherwise.as_ref(), owner);
                clause.map(|clause| vec![clause])
            }
            Entry::Use {
                guard,
                arguments,
                otherwise,
            } if had_room => self.use_guard(scope, at, guard, arguments, otherwise.as_ref()),
            // A syntax error, or a clause past the limit. Both have been reported.
            _ => None,
        };
        let Some(added) = added else {
            // A clause must never vanish from a rule that still counts as compiled.
            if self.errors() == errors_before {
                self.loader.report.count_error();
            }
            return;
        };
        clauses.extend(added);
        if clauses.len() > MAX_CLAUSES {
            let message =
                format!("with its guards expanded, a rule may have at most {MAX_CLAUSES} clauses");
            self.report(Diagnostic::new(Code::TooLarge, at, message));
        }
    }

    fn clause(
        &mut self,
        scope: &Scope,
        at: Location,
        label: Option<&Name>,
        written: &ast::Check,
        otherwise: Option<&Else>,
        owner: &str,
    ) -> Option<(Clause, ClauseSource)> {
        let label = check_optional(label, |label| self.label(scope, label));
        let mut on_failure = self.on_failure(scope, otherwise);
        let mut source = ClauseSource {
            at,
            condition: None,
            is_in_rule_block: true,
        };
        let check = match written {
            ast::Check::Require(condition) => {
                source.condition = Some(scope.at(condition));
                Check::Require(self.condition(scope, condition)?)
            }
            ast::Check::Deny(condition) => {
                source.condition = Some(scope.at(condition));
                Check::Deny(self.condition(scope, condition)?)
            }
            ast::Check::Confirm(why) => {
                on_failure = Some(OnFailure {
                    otherwise: Otherwise::Confirm,
                    message: Some(self.text(scope, why)),
                });
                Check::Ask
            }
            ast::Check::Limit {
                sum,
                cap,
                window,
                by,
            } => {
                let mut limit = self.limit(scope, sum.as_ref(), cap, window, by.as_ref(), owner)?;
                if let Some(Some(label)) = &label {
                    limit.counter = label.clone();
                }
                self.share_counter(&limit, at)?;
                Check::Limit(limit)
            }
        };
        let id = label?.unwrap_or_else(|| default_id(&check));
        let OnFailure { otherwise, message } = on_failure?;
        let clause = Clause {
            id,
            check,
            otherwise,
            message,
        };
        Some((clause, source))
    }

    /// Checks an `else`. Without one, a failure denies.
    pub(super) fn on_failure(
        &mut self,
        scope: &Scope,
        written: Option<&Else>,
    ) -> Option<OnFailure> {
        let Some(Else { verdict, message }) = written else {
            return Some(OnFailure {
                otherwise: Otherwise::Deny,
                message: None,
            });
        };
        let verdicts = [
            ("confirm", Otherwise::Confirm),
            ("replan", Otherwise::Replan),
            ("deny", Otherwise::Deny),
        ];
        let what = "a verdict that a failure can lead to";
        Some(OnFailure {
            otherwise: self.choice(what, verdict, scope.file, &verdicts)?,
            message: message.as_ref().map(|message| self.text(scope, message)),
        })
    }

    pub(super) fn label(&mut self, scope: &Scope, label: &Name) -> Option<String> {
        let text = self.text(scope, label);
        if RESERVED_IDS.contains(&text.as_str()) {
            let message = format!("`{text}` is reserved for requests that never reach a clause");
            let reserved = Diagnostic::new(Code::Duplicate, scope.at(label), message);
            return self.fail(reserved.help("choose another label"));
        }
        if text == label.node {
            self.note_name(SymbolKind::Label, scope.at(label), &text);
        }
        Some(text)
    }
}
