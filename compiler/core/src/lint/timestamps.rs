//! Which timestamps of the state are evidence for a rule, and which one its author most likely means.

use std::cmp::Reverse;

use skillguard_format::condition::Path;

use super::LintedRule;
use crate::lease::Lease;
use crate::request::is_picked_by_agent;
use crate::schema::Kinds;

/// The words that make a timestamp a clock, if the rest of its path only says that it is a time.
const CLOCK_WORDS: [&str; 3] = ["now", "clock", "current"];
/// The words of a timestamp's key that only say that it is a time.
const TIME_WORDS: [&str; 12] = [
    "at",
    "changed",
    "checked",
    "epoch",
    "observed",
    "seconds",
    "time",
    "timestamp",
    "ts",
    "unix",
    "updated",
    "utc",
];

/// That a lease is recent says nothing of who is at the door, so for a physical action a timestamp
/// in a lease does not count.
pub(super) fn counts_as_evidence(
    rule: &LintedRule<'_>,
    leases: &[Lease],
    timestamp: &Path,
) -> bool {
    !rule.is_physical() || !is_in_lease(rule, leases, timestamp)
}

/// Whether `path` lies in a lease: one that the rule reads as such, one that the policy declares,
/// `state.lease`, or one that the schema describes.
pub(super) fn is_in_lease(rule: &LintedRule<'_>, leases: &[Lease], path: &Path) -> bool {
    let is_read = |lease: &Lease| lease.contains(path) && rule.reads_as_lease(lease);
    let mut declared = rule.survey.checked.leases.iter();
    if leases.iter().any(is_read) || declared.any(|lease| lease.contains(path)) {
        return true;
    }
    // The objects between `state` and the last key.
    (2..path.0.len()).any(|depth| {
        let object = Path(path.0[..depth].to_vec());
        object.0 == ["state", "lease"] || rule.survey.looks_like_lease(&Lease::at(object))
    })
}

/// `x_source` for `x_observed_at`: the field that says what made the observation.
pub(super) fn source_beside(timestamp: &Path) -> Option<Path> {
    let (parent, key) = timestamp.split_last()?;
    let stem = key.strip_suffix("observed_at")?;
    if !stem.is_empty() && !stem.ends_with('_') {
        return None;
    }
    Some(parent.join(&format!("{stem}source")))
}

/// Why a timestamp says nothing about the rule's action, if that is plain from the schema. The words
/// follow the timestamp's path.
pub(super) fn why_irrelevant(rule: &LintedRule<'_>, timestamp: &Path) -> Option<String> {
    if is_picked_by_agent(timestamp) {
        return Some("lies in `state.host`, which the agent picks".to_owned());
    }
    if is_clock(timestamp) {
        return Some("is a clock, which is always fresh".to_owned());
    }
    if reads_neighbour(rule, timestamp) || is_named_like_action(rule, timestamp) {
        return None;
    }
    let source = source_beside(timestamp);
    let is_fact = |path: &Path| {
        Some(path) != source.as_ref()
            && rule.survey.timestamps().all(|other| other != path)
            && !is_remark(rule, path, timestamp)
    };
    let dated = neighbours(rule, timestamp).into_iter().find(is_fact)?;
    Some(format!("dates `{dated}`, which this action never reads"))
}

fn is_time_word(word: &str) -> bool {
    TIME_WORDS.contains(&word)
}

/// Whether the timestamp only says what time it is, as `state.now` and `state.current_time` do.
fn is_clock(timestamp: &Path) -> bool {
    let keys = timestamp.0[1..].iter();
    let mut telling: Vec<String> = keys.flat_map(|key| words(key)).collect();
    telling.retain(|word| !is_time_word(word));
    let is_clock_word = |word: &String| CLOCK_WORDS.contains(&word.as_str());
    !telling.is_empty() && telling.iter().all(is_clock_word)
}

/// The words that name what a timestamp dates: `door` for `door_observed_at` or `doorUpdatedAt`.
fn subject_of(key: &str) -> Vec<String> {
    let mut subject = words(key);
    while subject.last().is_some_and(|word| is_time_word(word)) {
        subject.pop();
    }
    subject
}

/// Whether a neighbour is free text about the event, as `approved_by` is beside `approved_at`. The
/// time of such an event is evidence by itself.
fn is_remark(rule: &LintedRule<'_>, neighbour: &Path, timestamp: &Path) -> bool {
    let schemas = rule.types.schemas;
    let is_free_text = rule.types.at(neighbour).is_some_and(|member| {
        schemas.kinds(&member.of).meets(Kinds::STRING)
            && schemas.named_values(&member.of).is_empty()
    });
    let named = neighbour.0.last().map(|key| words(key));
    is_free_text && named != timestamp.0.last().map(|key| subject_of(key))
}

/// The fields that a timestamp dates: `door` and `door_source` for `state.door_at`, and for one
/// inside an object, the other keys of that object.
fn neighbours(rule: &LintedRule<'_>, timestamp: &Path) -> Vec<Path> {
    let Some((parent, _)) = timestamp.split_last() else {
        return Vec::new();
    };
    let object = rule.types.at(&parent);
    let keys = object
        .iter()
        .flat_map(|object| rule.types.schemas.keys(&object.of));
    keys.map(|key| parent.join(key))
        .filter(|path| is_neighbour(path, timestamp))
        .collect()
}

/// Whether `path` is one of the timestamp's [`neighbours`], or lies below one.
fn is_neighbour(path: &Path, timestamp: &Path) -> bool {
    let Some((parent, key)) = timestamp.split_last() else {
        return false;
    };
    let Some([other, ..]) = path.after(&parent.0) else {
        return false;
    };
    let subject = subject_of(key);
    let shares_subject = !subject.is_empty() && words(other).starts_with(&subject);
    let is_nested = parent.0.len() > 1;
    other != key && (is_nested || shares_subject)
}

fn reads_neighbour(rule: &LintedRule<'_>, timestamp: &Path) -> bool {
    rule.paths().any(|read| is_neighbour(read, timestamp))
}

/// Whether the timestamp's path shares a word with the name of the action or of the skill.
fn is_named_like_action(rule: &LintedRule<'_>, timestamp: &Path) -> bool {
    /// A shorter word, such as `at`, tells nothing.
    const LEAST_LETTERS: usize = 3;
    let names = format!("{} {}", rule.name(), rule.policy().skill);
    let names = words(&names);
    let keys = timestamp.0[1..].iter().flat_map(|key| words(key));
    keys.filter(|word| word.len() >= LEAST_LETTERS)
        .any(|word| names.contains(&word))
}

/// The words of a name such as `unlock(front_door)` or `frontDoor`, in lower case.
pub(super) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_lower_case = false;
    for c in name.chars() {
        if follows_lower_case && c.is_uppercase() {
            spaced.push(' ');
        }
        follows_lower_case = c.is_lowercase();
        spaced.extend(c.to_lowercase());
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

/// The timestamp that a fix would have the rule check.
pub(super) struct Proposal {
    pub path: Path,
    /// Whether nothing in the rule points to this one.
    pub is_guess: bool,
}

/// The schema's timestamp that the rule most likely means. Of two equally likely, the first.
pub(super) fn best_timestamp(rule: &LintedRule<'_>, leases: &[Lease]) -> Option<Proposal> {
    let is_pointed_to = |path: &Path| rule.reads(path) || reads_neighbour(rule, path);
    // The signs that a timestamp is the one, the weightiest first.
    let signs = |path: &Path| {
        let source = source_beside(path);
        [
            is_pointed_to(path),
            !is_in_lease(rule, leases, path),
            rule.reads(path),
            source.as_ref().is_some_and(|source| rule.reads(source)),
            source.is_some(),
        ]
    };
    let mut candidates: Vec<&Path> = rule.survey.timestamps().collect();
    candidates.retain(|path| counts_as_evidence(rule, leases, path));
    candidates.sort_by_cached_key(|path| Reverse(signs(path)));
    let mut relevant = candidates.into_iter();
    let path = relevant.find(|path| why_irrelevant(rule, path).is_none())?;
    Some(Proposal {
        path: path.clone(),
        is_guess: !is_pointed_to(path),
    })
}
