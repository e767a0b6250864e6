//! What the compiler flags by proof. Each lint judges one rule, on its meaning.

mod claim;
mod example;
mod fix;
mod freshness;
mod lease;
mod redundant;
mod skippable;
mod source;
mod survey;

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use sha2::{Digest, Sha256};
use skillguard_core::Verdict;
use skillguard_format::Policy;
use skillguard_format::bundle::{Action, Check, Clause, Privilege};
use skillguard_format::condition::{Condition, Path};
use skillguard_format::program::{Lowering, Operand, Test};
use skillguard_format::spelling::quoted;

use self::survey::Survey;
use crate::check::Checked;
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::effect::Effect;
use crate::files::Sources;
use crate::index::{ClauseSource, RuleSource};
use crate::parallel::map_in_parallel;
use crate::prove::{OverBudget, Proof, Prover, RuleTests, Subject};
use crate::schema::Schemas;
use crate::types::Types;

/// After this many rules have used up their budget, the policy has failed and the rest are not tried.
const MAX_UNPROVED: usize = 3;

/// The rules that were found flawless, so that an editor proves only what has changed.
#[derive(Default)]
pub struct ProofCache(Mutex<HashSet<[u8; 32]>>);

pub(crate) fn lint(
    checked: &Checked,
    schemas: &Schemas,
    sources: &Sources,
    cache: Option<&ProofCache>,
) -> Vec<Diagnostic> {
    let (policy, survey) = (&checked.policy, Survey::new(checked, schemas));
    let mut cache = cache.and_then(|cache| cache.0.lock().ok());
    let context = cache.as_ref().map(|_| context_digest(checked, sources));
    let rules = Subject::all(policy).zip(checked.index.actions.iter().chain(&checked.index.events));
    let open: Vec<_> = rules
        .filter(|(_, source)| source.complete)
        .map(|(subject, source)| {
            (
                subject,
                source,
                context
                    .clone()
                    .map(|context| rule_digest(context, policy, subject, source)),
            )
        })
        .filter(|(.., key)| {
            !cache
                .as_ref()
                .zip(*key)
                .is_some_and(|(cache, key)| cache.contains(&key))
        })
        .collect();
    let is_unproved =
        |found: &[Diagnostic]| found.iter().any(|finding| finding.code == Code::Unproved);
    let given_up = AtomicUsize::new(0);
    let worth_trying = open
        .iter()
        .take_while(|_| given_up.load(Ordering::Relaxed) < MAX_UNPROVED);
    let examined = map_in_parallel(worth_trying, |&(subject, source, key)| {
        let found = Examination::new(checked, schemas, sources, &survey, subject, source).run();
        given_up.fetch_add(usize::from(is_unproved(&found)), Ordering::Relaxed);
        (key, found)
    });
    let (mut findings, mut flawless, mut unproved) = (Vec::new(), Vec::new(), 0);
    for (key, found) in examined {
        // The threads may have got further, and what is reported must not depend on that.
        if unproved == MAX_UNPROVED {
            break;
        }
        flawless.extend(key.filter(|_| found.is_empty()));
        unproved += usize::from(is_unproved(&found));
        findings.extend(found);
    }
    if let Some(cache) = &mut cache {
        // A half-typed line can hide every rule for a moment, and their proofs should outlast that.
        if cache.len() > 2 * policy.actions.len() + 4096 {
            cache.clear();
        }
        cache.extend(flawless);
    }
    findings
}

/// Everything outside a rule that its findings depend on.
fn context_digest(checked: &Checked, sources: &Sources) -> Sha256 {
    let policy = &checked.policy;
    let mut hash = Sha256::new_with_prefix(format!(
        "{:?}",
        (
            &policy.envelope,
            &policy.phases,
            &policy.holes,
            &policy.events,
            &checked.leases
        )
    ));
    for (_, file) in sources.iter() {
        let schemas = file
            .syntax
            .items
            .iter()
            .filter(|item| matches!(item.node, skillguard_grammar::ast::Item::Schema { .. }));
        schemas.for_each(|item| hash.update(item.span.of(&file.text)));
        hash.update(if file.syntax.lexemes.is_empty() {
            file.text.as_str()
        } else {
            "\0"
        });
    }
    hash
}

fn rule_digest(
    mut hash: Sha256,
    policy: &Policy,
    subject: Subject,
    source: &RuleSource,
) -> [u8; 32] {
    hash.update(match subject {
        Subject::Action(position) => {
            serde_json::to_vec(&policy.actions[position]).unwrap_or_default()
        }
        Subject::Event(position) => position.to_le_bytes().to_vec(),
    });
    hash.update(
        source
            .clauses
            .iter()
            .map(|clause| u8::from(clause.own))
            .collect::<Vec<_>>(),
    );
    hash.finalize().into()
}

/// One rule under the prover.
struct Examination<'a> {
    subject: Subject,
    /// `None` for an event.
    action: Option<&'a Action>,
    source: &'a RuleSource,
    sources: &'a Sources,
    types: Types<'a>,
    survey: &'a Survey<'a>,
    lowering: Lowering<'a>,
    tests: RuleTests,
    /// With no person's confirmation.
    allowed: Test,
    allowed_if_confirmed: Test,
    prover: Prover,
    findings: Vec<Diagnostic>,
}

impl<'a> Examination<'a> {
    fn new(
        checked: &'a Checked,
        schemas: &'a Schemas,
        sources: &'a Sources,
        survey: &'a Survey<'a>,
        subject: Subject,
        source: &'a RuleSource,
    ) -> Self {
        let mut lowering = Lowering::new(&checked.policy);
        let tests = RuleTests::of(&mut lowering, subject);
        Examination {
            subject,
            action: if let Subject::Action(position) = subject {
                checked.policy.actions.get(position)
            } else {
                None
            },
            source,
            sources,
            types: Types {
                schemas,
                roots: &checked.roots,
                args: source.args.as_ref(),
            },
            survey,
            lowering,
            allowed: tests.at_most(Verdict::Allow, &Test::FALSE),
            allowed_if_confirmed: tests.at_most(Verdict::Allow, &Test::TRUE),
            tests,
            prover: Prover::default(),
            findings: Vec::new(),
        }
    }

    fn run(mut self) -> Vec<Diagnostic> {
        match self.examine() {
            Ok(()) => self.apply_waivers(),
            Err(OverBudget) => {
                let message = format!(
                    "could not prove anything of {}: its clauses take the solver too many steps",
                    self.name()
                );
                vec![Diagnostic::new(Code::Unproved, self.source.name, message).help(
                    "split it into several actions, or use fewer `or` and fewer comparisons between paths",
                )]
            }
        }
    }

    fn examine(&mut self) -> Proof<()> {
        // Meeting every condition first lets one encoding serve all the questions.
        let can_pass_unconfirmed = self.possible(&[&self.allowed.clone()])?;
        if !can_pass_unconfirmed && !self.possible(&[&self.allowed_if_confirmed.clone()])? {
            return redundant::never_allowed(self);
        }
        if can_pass_unconfirmed
            && self
                .action
                .is_some_and(|action| action.privilege == Privilege::High)
        {
            let leases = lease::candidates(self);
            lease::check(self, &leases)?;
            freshness::check(self, &leases)?;
            source::check(self)?;
        }
        claim::check(self)?;
        skippable::check(self)?;
        // A clause that may be redundant is no danger, so running out of steps here is no error.
        _ = redundant::check(self);
        Ok(())
    }

    fn apply_waivers(self) -> Vec<Diagnostic> {
        let (name, mut findings) = (self.name(), self.findings);
        if findings
            .iter()
            .any(|finding| finding.code == Code::NeverAllowed)
        {
            return findings;
        }
        for (waiver, at) in self
            .action
            .iter()
            .flat_map(|action| &action.waivers)
            .zip(&self.source.waivers)
        {
            let before = findings.len();
            findings.retain(|finding| finding.code.name() != waiver.code);
            findings.push(match findings.len() < before {
                true => Diagnostic::new(
                    Code::Waived,
                    *at,
                    format!("`{}` is waived for {name}: {}", waiver.code, waiver.reason),
                ),
                false => {
                    let mut unused = Diagnostic::new(
                        Code::Unused,
                        *at,
                        format!("this waiver silences nothing in {name}"),
                    )
                    .help("remove it");
                    unused
                        .fixes
                        .push(fix::removal("Remove the waiver", self.sources, *at, false));
                    unused
                }
            });
        }
        for finding in findings
            .iter_mut()
            .filter(|finding| finding.code.is_waivable() && self.action.is_some())
        {
            // The empty reason is an error until the author writes one.
            let line = format!("waive {} \"\"", finding.code.name());
            finding.fixes.push(fix::appended(
                &format!("Waive `{}`, with a reason", finding.code.name()),
                self.sources,
                self.source,
                &[line],
                false,
            ));
        }
        findings
    }

    fn policy(&self) -> &'a Policy {
        self.lowering.policy
    }

    /// As a message names the rule.
    fn name(&self) -> String {
        self.action.map_or_else(
            || format!("`{}`", self.subject.name(self.policy())),
            |action| quoted(&action.name),
        )
    }

    fn is_physical(&self) -> bool {
        self.action.is_some_and(|action| {
            Effect::declared_by(action).any(|effect| effect == Effect::Physical)
        })
    }

    fn clauses(&self) -> impl Iterator<Item = (&'a Clause, &'a ClauseSource)> + use<'a> {
        self.subject
            .rule(self.policy())
            .clauses
            .iter()
            .zip(&self.source.clauses)
    }

    /// The conditions that `and` and `or` join, in every `require` and `deny`.
    fn atoms(&self) -> impl Iterator<Item = (&'a Condition, &'a ClauseSource)> + use<'a> {
        self.clauses().flat_map(|(clause, source)| {
            condition_of(clause)
                .map(Condition::atoms)
                .into_iter()
                .flatten()
                .map(move |atom| (atom, source))
        })
    }

    fn paths(&self) -> impl Iterator<Item = &'a Path> + use<'a> {
        self.clauses().flat_map(|(clause, _)| clause.check.paths())
    }

    fn operand(&mut self, path: &Path) -> Operand {
        Operand::Field(self.lowering.field(path))
    }

    fn possible(&mut self, tests: &[&Test]) -> Proof<bool> {
        self.prover.possible(&self.lowering.fields, tests)
    }

    /// Whether some request may be allowed, unconfirmed, while `test` holds.
    fn allows(&mut self, test: &Test) -> Proof<bool> {
        self.prover
            .possible(&self.lowering.fields, &[&self.allowed, test])
    }

    fn report(&mut self, mut finding: Diagnostic) {
        if finding.counterexample.is_none()
            && finding.code.is_waivable()
            && finding.code != Code::SkippableDeny
        {
            finding.help.push(
                "no request that gets through was found, but the compiler could not prove that there is none"
                    .to_owned(),
            );
        }
        self.findings.push(finding);
    }
}

fn condition_of(clause: &Clause) -> Option<&Condition> {
    match &clause.check {
        Check::Require(condition) | Check::Deny(condition) => Some(condition),
        Check::Limit(_) | Check::Ask => None,
    }
}
