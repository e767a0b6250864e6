//! Remembers the rules that had no finding, so that an editor proves only what has changed.

use std::sync::{Mutex, MutexGuard};

use foldhash::HashSet;
use sha2::{Digest, Sha256};
use skillguard_format::Policy;
use skillguard_format::condition::Condition;
use skillguard_grammar::ast::Item;

use crate::check::Checked;
use crate::files::Sources;
use crate::index::RuleSource;
use crate::parallel::map_in_parallel;
use crate::prove::RuleId;

/// How many digests are kept beyond eight for each rule. A half-typed line can hide every rule for
/// a moment, and their proofs should outlast that.
const SPARE_DIGESTS: usize = 4096;

/// A digest of everything that one rule's findings depend on.
pub(super) type RuleDigest = [u8; 32];

/// The rules of one policy that were found flawless in earlier analyses.
#[derive(Default)]
pub struct ProofCache(Mutex<HashSet<RuleDigest>>);

/// The cache, locked for one analysis.
pub(super) struct OpenCache<'a> {
    flawless: MutexGuard<'a, HashSet<RuleDigest>>,
    /// One for each rule: the actions, then the events.
    pub digests: Vec<RuleDigest>,
}

impl ProofCache {
    /// `None` if an earlier analysis panicked while it held the cache.
    pub(super) fn open(&self, checked: &Checked, sources: &Sources) -> Option<OpenCache<'_>> {
        let context = context_digest(checked, sources);
        let rules = Vec::from_iter(RuleId::all(&checked.policy).zip(checked.index.rules()));
        let digest = |(id, source)| rule_digest(context.clone(), &checked.policy, id, source);
        Some(OpenCache {
            flawless: self.0.lock().ok()?,
            digests: map_in_parallel(rules.into_iter(), digest),
        })
    }
}

/// `hash` has been given what lies outside the rules.
fn rule_digest(mut hash: Sha256, policy: &Policy, id: RuleId, source: &RuleSource) -> RuleDigest {
    match id {
        RuleId::Action(position) => {
            hash.update(serde_json::to_vec(&policy.actions[position]).unwrap_or_default());
        }
        // The events themselves are part of the context.
        RuleId::Event(position) => hash.update(position.to_le_bytes()),
    }
    // Only a clause in the rule's block is ever called redundant.
    for clause in &source.clauses {
        hash.update([u8::from(clause.is_in_rule_block)]);
    }
    hash.finalize().into()
}

impl OpenCache<'_> {
    /// The digest that stands for this: the action allows no request that meets `when`, unconfirmed.
    pub fn digest_of_refusal(&self, action: usize, when: Option<&Condition>) -> RuleDigest {
        let mut hash = Sha256::new_with_prefix(self.digests[action]);
        hash.update(serde_json::to_vec(&when).unwrap_or_default());
        hash.finalize().into()
    }

    pub fn is_flawless(&self, digest: &RuleDigest) -> bool {
        self.flawless.contains(digest)
    }

    pub fn remember(&mut self, flawless: Vec<RuleDigest>) {
        if self.flawless.len() > 8 * self.digests.len() + SPARE_DIGESTS {
            self.flawless.clear();
        }
        self.flawless.extend(flawless);
    }
}

/// Everything outside a rule that its findings depend on.
fn context_digest(checked: &Checked, sources: &Sources) -> Sha256 {
    let Policy {
        skill,
        envelope,
        phases,
        holes,
        events,
        ..
    } = &checked.policy;
    let declarations = (skill, envelope, phases, holes, events, &checked.leases);
    let mut hash = Sha256::new_with_prefix(format!("{declarations:?}"));
    for (_, file) in sources.iter() {
        let is_schema_file = file.syntax.lexemes.is_empty();
        if is_schema_file {
            hash.update(&file.text);
            continue;
        }
        for item in &file.syntax.items {
            if matches!(item.node, Item::Schema { .. }) {
                hash.update(item.span.of(&file.text));
            }
        }
        hash.update("\0");
    }
    hash
}
