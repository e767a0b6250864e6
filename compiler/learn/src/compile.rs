//! Compiles a policy's text as if it were saved in some place.

use std::collections::BTreeMap;
use std::path::PathBuf;

use skillguard_compiler::{
    Analysis, Disk, Options, Overlay, ProofCache, Severity, analyze, normalize,
};
use skillguard_hosts::operator::Skill;
use skillguard_hosts::operator::config::Enabled;

/// Where a policy lies, and how it would be enabled.
pub struct Place {
    /// Its `source` is the policy's file, from which imports and schemas are found.
    enabled: Enabled,
    proofs: ProofCache,
}

/// A text that passes `skillc check`.
pub(crate) struct Compiled {
    pub analysis: Analysis,
    pub skill: Skill,
}

impl Place {
    pub fn new(enabled: Enabled) -> Place {
        Place {
            enabled,
            proofs: ProofCache::default(),
        }
    }

    /// The place of a policy that imports nothing.
    pub(crate) fn nowhere() -> Place {
        Place::new(Enabled {
            folder: PathBuf::from("/nowhere"),
            source: PathBuf::from("/nowhere/policy.skillguard"),
            ..Enabled::default()
        })
    }

    /// The error is the message of the first of the text's errors.
    pub(crate) fn compile(&self, text: &str) -> Result<Compiled, String> {
        let path = normalize(&self.enabled.source);
        let files = Overlay {
            texts: &BTreeMap::from([(path.clone(), text.to_owned())]),
            below: &Disk,
        };
        let options = Options {
            params: &[],
            cache: Some(&self.proofs),
        };
        let analysis = analyze(&path, &files, &options)?;
        let Some(policy) = analysis.policy().cloned() else {
            let mut errors = analysis
                .diagnostics
                .iter()
                .filter(|found| found.severity == Severity::Error);
            return Err(errors
                .next()
                .map_or("it names no skill".to_owned(), |error| {
                    error.message.clone()
                }));
        };
        let skill = Skill::new(policy.skill.clone(), self.enabled.clone(), policy);
        Ok(Compiled { analysis, skill })
    }
}

/// The text as `skillc fmt` leaves it. Characters that would mislead a reader are escaped.
pub(crate) fn formatted(text: &str) -> String {
    let text = skillguard_grammar::escape_misleading(text);
    skillguard_grammar::format(&text).unwrap_or(text)
}
