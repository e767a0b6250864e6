//! What the compiler flags by proof. Each lint judges one rule, on its meaning.
//!
//! A lint is a function that takes a [`LintedRule`], asks the prover about it, and reports
//! findings. [`run_lints`] lists them. `example` finds the request that a finding shows, `fix`
//! words its edits, and `survey` knows what the rest of the policy offers for both.

mod assertions;
mod cache;
mod claim;
mod example;
mod fix;
mod freshness;
mod lease;
mod picked_key;
mod pinned;
mod redundant;
mod rule;
mod sample;
mod skippable;
mod source;
mod survey;
mod timestamps;
mod waiver;

use std::sync::atomic::{AtomicUsize, Ordering};

pub use cache::ProofCache;
pub use sample::Sample;
pub(crate) use sample::samples;

use self::assertions::prove_assertions;
use self::cache::{OpenCache, RuleDigest};
use self::rule::LintedRule;
use self::survey::Survey;
use crate::check::Checked;
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::Sources;
use crate::index::RuleSource;
use crate::parallel::map_in_parallel;
use crate::prove::{OverBudget, Proof, RuleId};
use crate::schema::Schemas;

/// After this many rules have used up their budget, the policy has failed and the rest are not
/// tried.
const MAX_UNPROVED: usize = 3;

/// Runs every lint on one rule.
fn run_lints(rule: &mut LintedRule<'_>) -> Proof<()> {
    // This first question has every condition in it, so that one encoding serves the later ones.
    let can_pass_unconfirmed = rule.can_pass_unconfirmed()?;
    if !can_pass_unconfirmed && !rule.can_pass_confirmed()? {
        return redundant::report_never_allowed(rule);
    }
    // If a person has to approve every request, the rule needs no other authority or evidence.
    if can_pass_unconfirmed && rule.is_high_privilege() {
        let leases = lease::candidates(rule);
        lease::check(rule, &leases)?;
        freshness::check(rule, &leases)?;
        source::check(rule)?;
    }
    claim::check(rule)?;
    skippable::check(rule)?;
    picked_key::check(rule);
    match redundant::check(rule) {
        // A clause that may be redundant is no danger, so running out of steps here is no error.
        Ok(()) | Err(OverBudget) => Ok(()),
    }
}

/// What is reported of one rule: its findings after waivers, or that it could not be proved.
fn findings_of(mut rule: LintedRule<'_>) -> Vec<Diagnostic> {
    if run_lints(&mut rule).is_ok() {
        return waiver::apply(rule);
    }
    let message = format!(
        "could not prove anything of {}: its clauses take the solver too many steps",
        rule.name()
    );
    let help =
        "split it into several actions, or use fewer `or` and fewer comparisons between paths";
    vec![Diagnostic::new(Code::Unproved, rule.source.name, message).help(help)]
}

fn is_unproved(findings: &[Diagnostic]) -> bool {
    findings.iter().any(|found| found.code == Code::Unproved)
}

/// A rule that has to be proved.
struct Job<'a> {
    id: RuleId,
    source: &'a RuleSource,
    /// Its key in the cache, if there is a cache.
    digest: Option<RuleDigest>,
}

/// The findings of the rules, and those of the assertions if the whole policy `has_compiled`.
pub(crate) fn lint(
    checked: &Checked,
    schemas: &Schemas,
    sources: &Sources,
    cache: Option<&ProofCache>,
    has_compiled: bool,
) -> Vec<Diagnostic> {
    let mut cache = cache.and_then(|cache| cache.open(checked, sources));
    let survey = Survey::new(checked, schemas);
    let mut findings = lint_rules(&survey, sources, &mut cache);
    if has_compiled {
        findings.extend(prove_assertions(&survey, sources, &mut cache));
    }
    findings
}

/// The findings of every rule that compiled. Rules are proved in parallel, each with its own
/// budget.
fn lint_rules<'a>(
    survey: &'a Survey<'a>,
    sources: &'a Sources,
    cache: &mut Option<OpenCache<'_>>,
) -> Vec<Diagnostic> {
    let rules = RuleId::all(&survey.checked.policy).zip(survey.checked.index.rules());
    let mut jobs = Vec::new();
    for (position, (id, source)) in rules.enumerate() {
        if !source.complete {
            continue;
        }
        let digest = cache.as_ref().map(|cache| cache.digests[position]);
        if let (Some(cache), Some(digest)) = (&cache, &digest)
            && cache.is_flawless(digest)
        {
            continue;
        }
        jobs.push(Job { id, source, digest });
    }

    let given_up = AtomicUsize::new(0);
    let is_worth_going_on = |_: &_| given_up.load(Ordering::Relaxed) < MAX_UNPROVED;
    let results = map_in_parallel(jobs.iter().take_while(is_worth_going_on), |job| {
        let findings = findings_of(LintedRule::new(survey, sources, job.id, job.source));
        if is_unproved(&findings) {
            given_up.fetch_add(1, Ordering::Relaxed);
        }
        findings
    });

    let mut all_findings = Vec::new();
    let mut flawless = Vec::new();
    let mut unproved = 0;
    for (job, findings) in jobs.iter().zip(results) {
        // The threads may have got further, and what is reported must not depend on that.
        if unproved == MAX_UNPROVED {
            break;
        }
        if is_unproved(&findings) {
            unproved += 1;
        }
        if findings.is_empty()
            && let Some(digest) = job.digest
        {
            flawless.push(digest);
        }
        all_findings.extend(findings);
    }
    if let Some(cache) = cache {
        cache.remember(flawless);
    }
    all_findings
}
