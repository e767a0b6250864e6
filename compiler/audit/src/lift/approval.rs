//! Ties a sentence that asks for approval to the calls that it is about.

use skillguard_compiler::{FileId, Location};

use super::site::Site;
use crate::manual::prose::{is_general, speaks_of};
use crate::manual::{Approval, Page};
use crate::skill::Skill;

/// The sentences of a skill that ask for approval, each with its file.
#[derive(Default)]
pub(crate) struct Approvals(Vec<(FileId, Approval)>);

/// Where a sentence stands, from nearest to a call to farthest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Distance {
    SameSection,
    /// SKILL.md speaks for all files of the skill.
    SkillFile,
    SameFile,
}

impl Approvals {
    pub fn of(pages: Vec<(FileId, Page)>) -> Approvals {
        let mut approvals = Vec::new();
        for (file, page) in pages {
            approvals.extend(page.approvals.into_iter().map(|approval| (file, approval)));
        }
        Approvals(approvals)
    }

    /// The nearest sentence that asks for approval of this call, whose action has this name.
    pub fn for_site(&self, site: &Site, action: &str, skill: &Skill) -> Option<Location> {
        let mut candidates = Vec::new();
        for (file, approval) in &self.0 {
            let Some(distance) = distance(*file, approval, site) else {
                continue;
            };
            let at = file.at(approval.sentence);
            let sentence = skill.sources.text(at);
            if at == site.at
                || is_about(sentence, site, action)
                || (distance != Distance::SameFile && is_general(sentence))
            {
                candidates.push((distance, at));
            }
        }
        candidates.into_iter().min().map(|(_distance, at)| at)
    }
}

/// It is `None` if the sentence stands too far away to be about the call.
fn distance(file: FileId, approval: &Approval, site: &Site) -> Option<Distance> {
    if file == site.at.file && approval.section.touches(site.at.span.start) {
        Some(Distance::SameSection)
    } else if file == FileId::MAIN {
        Some(Distance::SkillFile)
    } else if file == site.at.file {
        Some(Distance::SameFile)
    } else {
        None
    }
}

/// Whether the sentence speaks of the call's effect, or uses its verb.
fn is_about(sentence: &str, site: &Site, action: &str) -> bool {
    if speaks_of(sentence, site.effect) {
        return true;
    }
    let Some(verb) = verb_of(action) else {
        return false;
    };
    // Without its last `e`, `merge` is also found in `merging`.
    let verb = verb.to_lowercase();
    sentence.to_lowercase().contains(verb.trim_end_matches('e'))
}

/// The last word of four or more letters in the name of a command, a tool or a script.
fn verb_of(action: &str) -> Option<&str> {
    let words = action
        .rsplit([' ', '/'])
        .filter_map(|word| word.split('.').next());
    words
        .map(|word| word.trim_start_matches('+'))
        .find(|word| word.len() > 3 && word.starts_with(char::is_alphabetic))
}
