//! What a lint is given: one rule, the prover that answers questions about it, and its findings.

use skillguard_core::Verdict;
use skillguard_format::Policy;
use skillguard_format::bundle::{Action, Check, Clause, Privilege};
use skillguard_format::condition::{Condition, Path};
use skillguard_format::program::{Lowering, Operand, Test};
use skillguard_format::spelling::quoted;

use super::survey::Survey;
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::effect::Effect;
use crate::files::Sources;
use crate::index::{ClauseSource, RuleSource};
use crate::lease::{Lease, Part};
use crate::prove::{Proof, Prover, RuleId, RuleTests};
use crate::types::Types;

/// One rule, while the lints look at it.
pub(super) struct LintedRule<'a> {
    pub id: RuleId,
    /// `None` for an event.
    pub action: Option<&'a Action>,
    pub source: &'a RuleSource,
    pub sources: &'a Sources,
    pub types: Types<'a>,
    pub survey: &'a Survey<'a>,
    /// Turns conditions into tests that speak of the same fields as `tests`.
    pub lowering: Lowering<'a>,
    pub tests: RuleTests,
    /// The rule allows the request, with no person's confirmation.
    pub allowed: Test,
    /// All the lints share it, and so share one budget.
    pub prover: Prover,
    pub findings: Vec<Diagnostic>,
}

impl<'a> LintedRule<'a> {
    pub fn new(
        survey: &'a Survey<'a>,
        sources: &'a Sources,
        id: RuleId,
        source: &'a RuleSource,
    ) -> Self {
        let policy = &survey.checked.policy;
        let mut lowering = Lowering::new(policy);
        let tests = RuleTests::of(&mut lowering, id);
        LintedRule {
            id,
            action: id.action(policy),
            source,
            sources,
            types: Types {
                args: source.args.as_ref(),
                ..survey.types
            },
            survey,
            lowering,
            allowed: tests.at_most(Verdict::Allow, &Test::FALSE),
            tests,
            prover: Prover::default(),
            findings: Vec::new(),
        }
    }

    pub fn policy(&self) -> &'a Policy {
        self.lowering.policy
    }

    /// The rule's name, quoted for a message.
    pub fn name(&self) -> String {
        match self.action {
            Some(action) => quoted(&action.name),
            None => format!("`{}`", self.id.name(self.policy())),
        }
    }

    pub fn is_high_privilege(&self) -> bool {
        self.action
            .is_some_and(|action| action.privilege == Privilege::High)
    }

    /// Whether this field of the state is held to its schema on every request.
    pub fn checks_state_at(&self, path: &Path) -> bool {
        let checked = &self.id.rule(self.policy()).state;
        checked.iter().any(|field| field.path == *path)
    }

    pub fn is_physical(&self) -> bool {
        let mut effects = self.action.into_iter().flat_map(Effect::declared_by);
        effects.any(|effect| effect == Effect::Physical)
    }

    /// Whether an edit of the clause's text changes this rule alone. A guard, a contract and a
    /// looped block serve other rules too.
    pub fn is_only_user_of(&self, clause: &ClauseSource) -> bool {
        clause.is_in_rule_block && !self.source.looped
    }

    pub fn clauses(&self) -> impl Iterator<Item = (&'a Clause, &'a ClauseSource)> + use<'a> {
        let clauses = &self.id.rule(self.policy()).clauses;
        clauses.iter().zip(&self.source.clauses)
    }

    /// The conditions that `and` and `or` join, in every `require` and `deny`. An `all` is one.
    pub fn atoms(&self) -> impl Iterator<Item = (&'a Condition, &'a ClauseSource)> + use<'a> {
        self.clauses().flat_map(|(clause, source)| {
            let atoms = condition_of(clause).into_iter().flat_map(Condition::atoms);
            atoms.map(move |atom| (atom, source))
        })
    }

    /// The same conditions, and also those inside each `all`.
    pub fn all_atoms(&self) -> impl Iterator<Item = &'a Condition> + use<'a> {
        self.clauses()
            .filter_map(|(clause, _)| condition_of(clause))
            .flat_map(Condition::all_atoms)
    }

    /// The paths that the clauses read.
    pub fn paths(&self) -> impl Iterator<Item = &'a Path> + use<'a> {
        self.clauses().flat_map(|(clause, _)| clause.check.paths())
    }

    pub fn reads(&self, path: &Path) -> bool {
        self.paths().any(|read| read == path)
    }

    /// Whether the rule reads more than one part of the lease. An object with one such key, say a
    /// sensor's `expires_at`, is not thereby a lease.
    pub fn reads_as_lease(&self, lease: &Lease) -> bool {
        let parts = Part::TELLING.into_iter();
        parts.filter(|part| self.reads(&lease.path(*part))).count() > 1
    }

    pub fn operand(&mut self, path: &Path) -> Operand {
        Operand::Field(self.lowering.field(path))
    }

    /// Whether some request may make all the tests hold. `false` is a proof that none does.
    pub fn possible(&mut self, tests: &[&Test]) -> Proof<bool> {
        self.prover.possible(&self.lowering.fields, tests)
    }

    /// Whether some request may be allowed, unconfirmed, while `test` holds.
    pub fn allows(&mut self, test: &Test) -> Proof<bool> {
        self.prover
            .possible(&self.lowering.fields, &[&self.allowed, test])
    }

    pub fn can_pass_unconfirmed(&mut self) -> Proof<bool> {
        self.prover
            .possible(&self.lowering.fields, &[&self.allowed])
    }

    pub fn can_pass_confirmed(&mut self) -> Proof<bool> {
        self.possible(&[&self.tests.at_most(Verdict::Allow, &Test::TRUE)])
    }

    /// Adds a finding. One that says a request gets through, and shows none, admits to that.
    pub fn report(&mut self, mut finding: Diagnostic) {
        let promises_a_request = finding.code.is_waivable()
            && !matches!(finding.code, Code::SkippableDeny | Code::SenderPickedKey);
        if promises_a_request && finding.counterexample.is_none() {
            finding = finding.help(
                "no request that gets through was found, \
                 but the compiler could not prove that there is none",
            );
        }
        self.findings.push(finding);
    }
}

/// The condition of a `require` or a `deny`.
pub(super) fn condition_of(clause: &Clause) -> Option<&Condition> {
    match &clause.check {
        Check::Require(condition) | Check::Deny(condition) => Some(condition),
        Check::Limit(_) | Check::InPhase(_) | Check::Ask => None,
    }
}
