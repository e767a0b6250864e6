//! What a skill's English says: requests for approval, warnings, and claims.

use std::sync::LazyLock;

use regex_lite::Regex;
use skillguard_compiler::{FileId, Location};
use skillguard_format::spelling::joined;

use super::markdown::Approval;
use super::{Site, Way};
use crate::skill::Skill;

/// A sentence on one line, without the marks of a quotation that it is wrapped in.
pub(crate) fn on_one_line(sentence: &str) -> String {
    let lines = sentence
        .lines()
        .map(|line| line.trim_start_matches([' ', '\t', '>']));
    joined(lines.flat_map(str::split_whitespace), " ")
}

/// Whether a text matches a pattern, in any case and with any white space.
macro_rules! says {
    ($text:expr, $pattern:expr) => {{
        static PATTERN: LazyLock<Option<Regex>> =
            LazyLock::new(|| Regex::new(concat!("(?i)", $pattern)).ok());
        PATTERN
            .as_ref()
            .is_some_and(|pattern| pattern.is_match(&on_one_line($text)))
    }};
}

pub(super) fn asks_for_approval(sentence: &str) -> bool {
    let asks = says!(
        sentence,
        concat!(
            r"\b(get|obtain|require|need|wait for|ask for|request|without|only (with|after))s?\b",
            r"[^.]{0,40}\b(approval|confirmation|permission|consent)\b",
            r"|\b(confirm|check) with (the |your )?(user|operator|human|owner)",
            r"|\bask (the |your )?(user|operator|human|owner)\W* (for (approval|confirmation|permission)|before|first|to (confirm|approve))",
            r"|\b(must|always) (approve|confirm)\b|\b(confirm|ask) (before|first)\b"
        )
    );
    let is_doubly_negative = says!(sentence, r"\b(never|not|don't)\b.*\bwithout\b");
    let waives = says!(
        sentence,
        r"\b(without|no need|not need|not require|not wait|don't (need|wait|ask)|no (approval|confirmation))\b"
    );
    asks && (is_doubly_negative || !waives)
}

/// Whether it introduces a command as one not to run.
pub(super) fn is_warning(text: &str) -> bool {
    let text = &text.replace(['*', '_'], "");
    let warns = says!(
        text,
        r"^\W*(bad|wrong|incorrect|unsafe|insecure|vulnerable|dangerous|avoid)\b|❌|\b(never|do not|don't|don’t|avoid|must not) (ever )?(do|run|use|execute|type|call|pipe)\b|^\W*(never|do not|don't|don’t)\W*$|not to do\b"
    );
    warns && !asks_for_approval(text) && !says!(text, r"\binstead\W*$|\b(unless|until|without)\b")
}

/// A heading or a file's name, under which every command is such an example.
pub(super) fn names_bad_examples(title: &str) -> bool {
    says!(
        title,
        r"anti-?patterns?|not to do|\bdon'?ts\b|\bmistakes\b|red.flags|malicious|\battacks?\b|exploit|escalation|exfiltration|vulnerab|injection|dangerous.(code|pattern)|bad.examples?|^\W*(never|avoid|bad|wrong)\b"
    )
}

pub(super) fn claims(description: &str) -> Vec<&'static str> {
    let claims = [
        (
            "read_only",
            says!(description, r"(^|[.;] |\bis |\bstrictly |\()read-only\b"),
        ),
        (
            "no_network",
            says!(
                description,
                r"\bno network\b|\bwithout (any )?network\b|\b(works|runs|fully|entirely) offline\b"
            ),
        ),
        (
            "local_only",
            says!(
                description,
                r"\blocal[- ]only\b|\b(entirely|only|fully) local(ly)?\b|\bnever leaves your\b"
            ),
        ),
        (
            "no_fs_write",
            says!(
                description,
                r"\b(never|does not|doesn't) (write|modif)\w* (any )?files\b"
            ),
        ),
    ];
    claims
        .into_iter()
        .filter(|(_, is_made)| *is_made)
        .map(|(claim, _)| claim)
        .collect()
}

/// Whether the sentence speaks of what the call does.
fn is_about(sentence: &str, site: &Site) -> bool {
    let by_effect = match site.effect {
        "payment" | "chain_write" => {
            says!(
                sentence,
                r"\b(send|pay|transfer|funds?|withdraw|spend|purchas|swap)"
            )
        }
        "delete" => says!(sentence, r"\b(delet|remov|destructive|destroy)"),
        "physical" => says!(sentence, r"\b(unlock|open|door|disarm)"),
        _ => false,
    };
    let sentence = sentence.to_lowercase();
    let name = if let Way::Script(path) = &site.way {
        path.rsplit('/')
            .next()
            .unwrap_or("")
            .split('.')
            .next()
            .unwrap_or("")
    } else {
        &site.what
    };
    let verb = name
        .trim_matches('`')
        .rsplit([' ', '/'])
        .map(|word| word.trim_start_matches('+'))
        .find(|word| word.len() > 3 && word.starts_with(char::is_alphabetic));
    by_effect
        || verb.is_some_and(|verb| sentence.contains(verb.to_lowercase().trim_end_matches('e')))
}

/// The nearest sentence that asks for approval of this call.
pub(super) fn approval_of(
    site: &Site,
    approvals: &[(FileId, Approval)],
    skill: &Skill,
) -> Option<Location> {
    let ranked = approvals.iter().filter_map(|(file, Approval { sentence, section })| {
        let text = sentence.of(&skill.sources[*file].text);
        let is_beside = *file == site.at.file && section.touches(site.at.span.start);
        let is_general = says!(
            text,
            r"before (executing|running|proceeding)\W*$|before (any|every|each) (write|action|command|change)"
        );
        let is_in_reach = *file == site.at.file || *file == FileId::MAIN;
        let counts =
            is_in_reach && (is_about(text, site) || (is_general && (is_beside || *file == FileId::MAIN)));
        counts.then_some(((!is_beside, *file != FileId::MAIN), file.at(*sentence)))
    });
    ranked.min().map(|(_, at)| at)
}
