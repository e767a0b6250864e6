//! Phases: their declaration, what they are kept by, and the `from` lines of a rule.

use skillguard_format::bundle::{Check, Clause, Otherwise, Rule, Transition, When};
use skillguard_format::condition::{ARGS, Path, Term};
use skillguard_grammar::ast::{self, Block, Entry, Expr, Name, Spanned};

use super::clause::{Clauses, OnFailure};
use super::{Checker, Scope, duplicate};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::{FileId, Location};
use crate::index::{ClauseSource, SymbolKind};
use crate::schema::Kinds;

/// The word after `by` that stands for [`SESSION_PATH`].
const SESSION: &str = "session";
const SESSION_PATH: [&str; 3] = ["state", "host", "session"];

/// The transition that a `from` line makes of the phase `from`.
fn transition(from: &str, target: Option<&ast::Target>) -> Transition {
    let when = match target {
        None => When::Never,
        Some(target) if target.on_success => When::OnSuccess,
        Some(_) => When::AtOnce,
    };
    Transition {
        from: from.to_owned(),
        to: target.map_or(from, |target| &target.phase.node).to_owned(),
        when,
    }
}

impl Checker<'_, '_> {
    pub(super) fn phases(&mut self, file: FileId, phases: &[Name]) {
        let Some(first) = phases.first() else { return };
        if !self.once("`phases`".to_owned(), file.at(first.span)) {
            return;
        }
        for phase in phases {
            if self.define_name(SymbolKind::Phase, file, phase) {
                self.out.policy.phases.push(phase.node.clone());
            }
        }
    }

    /// Checks the `by` of `phases`. Each rule with a `from` is checked to have its path.
    pub(super) fn phases_by(&mut self, file: FileId, by: &Spanned<Expr>) {
        let scope = Scope::for_any_action(file);
        self.seen.phases_by = self.key_term(&scope, by).map(|term| (term, scope.at(by)));
    }

    /// The term after a `by`.
    pub(super) fn key_term(&mut self, scope: &Scope, by: &Spanned<Expr>) -> Option<Term> {
        if matches!(&by.node, Expr::Path { root, keys } if root.node == SESSION && keys.is_empty())
        {
            return Some(Term::Path(Path::of(&SESSION_PATH)));
        }
        let key = self.operand(scope, by)?;
        if key.term.path().is_none_or(|path| path.hole().is_some()) {
            let message = "memory is kept by a value of the request";
            let help = "write `by session`, or a path such as `by args.to`";
            return self
                .fail(Diagnostic::new(Code::TypeMismatch, scope.at(by), message).help(help));
        }
        self.expect_kinds(scope, &key, Kinds::STRING.or(Kinds::INTEGER), "`by`")?;
        Some(key.term)
    }

    /// Adds the transitions of the block's `from` lines to the rule. It gives the clause that an `else`
    /// among them makes.
    pub(super) fn transitions(
        &mut self,
        scope: &Scope,
        body: &Block<Entry>,
        rule: &mut Rule,
    ) -> Clauses {
        let mut with_else = None;
        for entry in &body.statements {
            let Entry::From(written) = &entry.node else {
                continue;
            };
            let at = scope.at(entry);
            if rule.transitions.is_empty() {
                rule.phase_by = self.key_of_phase(scope, at);
            }
            self.add_transitions(scope, written, rule);
            if written.otherwise.is_some()
                && let Some((_, first)) = with_else.replace((written, at))
            {
                self.report(duplicate("an `else` for the other phases", at, first));
            }
        }
        let clause =
            with_else.and_then(|(written, at)| self.other_phases(scope, written, at, rule));
        Vec::from_iter(clause)
    }

    /// Adds `from a, b -> c` to the rule.
    fn add_transitions(&mut self, scope: &Scope, written: &ast::Transition, rule: &mut Rule) {
        let target = written.target.as_ref();
        for phase in written
            .sources
            .iter()
            .chain(target.map(|target| &target.phase))
        {
            self.check_phase(scope.at(phase), &phase.node);
        }
        if let Some(target) = target.filter(|target| target.on_success && scope.action.is_none()) {
            let message = "an event has no result to wait for";
            let at = scope.at(&target.phase);
            self.report(Diagnostic::new(Code::Misplaced, at, message).help("remove `on success`"));
        }
        for source in &written.sources {
            let from = &source.node;
            if rule.transitions.iter().any(|known| known.from == *from) {
                let at = scope.at(source);
                self.report(duplicate(&format!("a transition from `{from}`"), at, at));
            }
            rule.transitions.push(transition(from, target));
        }
    }

    /// Lets the rule run in the phases that it does not list, and gives the clause that fails there.
    /// After a person's yes, the move of the line with the `else` is made from those phases too.
    fn other_phases(
        &mut self,
        scope: &Scope,
        written: &ast::Transition,
        at: Location,
        rule: &mut Rule,
    ) -> Option<(Clause, ClauseSource)> {
        let OnFailure { otherwise, message } =
            self.on_failure(scope, written.otherwise.as_ref())?;
        let listed: Vec<String> = rule
            .transitions
            .iter()
            .map(|step| step.from.clone())
            .collect();
        let target = written
            .target
            .as_ref()
            .filter(|_| otherwise == Otherwise::Confirm);
        let others = self
            .out
            .policy
            .phases
            .iter()
            .filter(|phase| !listed.contains(phase));
        rule.transitions
            .extend(others.map(|phase| transition(phase, target)));
        let clause = Clause {
            id: "phase".to_owned(),
            check: Check::InPhase(listed),
            otherwise,
            message,
        };
        let source = ClauseSource {
            at,
            condition: None,
            is_in_rule_block: true,
        };
        Some((clause, source))
    }

    /// What the phases are kept by, for the rule whose first `from` stands at `at`.
    fn key_of_phase(&mut self, scope: &Scope, at: Location) -> Option<Term> {
        let (term, declared_at) = self.seen.phases_by.clone()?;
        let path = term.path()?;
        let is_missing_argument = path.after(&ARGS).is_some()
            && !scope.args.lenient
            && (scope.args.declared.is_none()
                || !self
                    .types(scope)
                    .may_hold(path, Kinds::STRING.or(Kinds::INTEGER)));
        if is_missing_argument {
            let message = format!("the phase is kept by `{path}`, which this rule does not have");
            let missing = Diagnostic::new(Code::UnknownField, at, message)
                .related(declared_at, "the phases are kept by this")
                .help("declare it in an action's `args`, as a string or an integer");
            self.report(missing);
        }
        Some(term)
    }

    fn check_phase(&mut self, at: Location, name: &str) {
        if self.refer(SymbolKind::Phase, at, name) {
            return;
        }
        let phases = &self.out.policy.phases;
        let unknown = Diagnostic::new(Code::UnknownName, at, format!("there is no phase `{name}`"));
        let unknown = if phases.is_empty() {
            unknown.help("declare them first, as in `phases idle, busy`")
        } else {
            unknown.suggest(name, phases.iter().map(String::as_str), str::to_owned)
        };
        self.report(unknown);
    }
}
