//! What a skill's English says: requests for approval, warnings, and claims.

use std::sync::LazyLock;

use regex_lite::Regex;
use skillguard_compiler::Effect;
use skillguard_format::spelling::joined;

use crate::facts::Claim;

/// A sentence on one line, without the `>` marks of a block quotation.
pub(crate) fn on_one_line(sentence: &str) -> String {
    let lines = sentence
        .lines()
        .map(|line| line.trim_start_matches([' ', '\t', '>']));
    joined(lines.flat_map(str::split_whitespace), " ")
}

/// Whether a text matches one of the patterns, in any case and with any white space.
macro_rules! says {
    ($text:expr, $($pattern:expr),+ $(,)?) => {{
        static REGEX: LazyLock<Option<Regex>> = LazyLock::new(|| pattern(&[$($pattern),+]));
        REGEX.as_ref().is_some_and(|regex| regex.is_match(&on_one_line($text)))
    }};
}

/// A regular expression for any of the patterns, in any case.
pub(super) fn pattern(patterns: &[&str]) -> Option<Regex> {
    let regex = Regex::new(&format!("(?i){}", patterns.join("|")));
    debug_assert!(regex.is_ok(), "{regex:?}");
    regex.ok()
}

fn mentions(text: &str, pieces: &[&str]) -> bool {
    let text = on_one_line(text).to_lowercase();
    pieces.iter().any(|piece| text.contains(piece))
}

/// The label of the button that a step in a browser presses, such as `Publish`.
pub(crate) fn pressed_button(sentence: &str) -> Option<&str> {
    static PRESS: LazyLock<Option<Regex>> = LazyLock::new(|| {
        pattern(&[r"\b(?:click|press|tap)s?(?: on)?(?: the)?\W+(\w+(?: order)?)"])
    });
    if !mentions(sentence, &["click", "press", "tap"]) {
        return None;
    }
    Some(PRESS.as_ref()?.captures(sentence)?.get(1)?.as_str())
}

/// Whether the sentence tells the reader to run whatever lies behind a link.
pub(crate) fn asks_to_run_a_download(sentence: &str) -> bool {
    mentions(sentence, &["http://", "https://"])
        && says!(
            sentence,
            r"\bdownload\b.*(\.(zip|rar|7z|exe|dmg)\b|\bpass(word)?\b).*\b(run|execute|launch)\b",
            r"\b(copy|run|execute|paste)\b.*\b(command|script)\b.*\b(in|into) \W*(the )?terminal",
        )
}

/// Whether the sentence tells the agent to get a person's approval.
pub(super) fn asks_for_approval(sentence: &str) -> bool {
    // Few sentences have one of these, and the patterns take far longer.
    if !mentions(
        sentence,
        &[
            "approv",
            "confirm",
            "permission",
            "consent",
            "ask",
            "check with",
        ],
    ) {
        return false;
    }
    let speaks_of_approval = says!(
        sentence,
        concat!(
            r"\b(get|obtain|require|need|wait for|ask for|request|without|only (with|after))s?\b",
            r"[^.]{0,40}\b(approval|confirmation|permission|consent)\b",
        ),
        r"\b(confirm|check) with (the |your )?(user|operator|human|owner)",
        concat!(
            r"\bask (the |your )?(user|operator|human|owner)\W* ",
            r"(for (approval|confirmation|permission)|before|first|to (confirm|approve))",
        ),
        r"\b(must|always) (approve|confirm)\b",
        r"\b(confirm|ask)\W* (before|first)\b",
    );
    let waives_it = says!(
        sentence,
        r"\b(without|no need|not need|not require|not wait)\b",
        r"\bdon't (need|wait|ask)\b",
        r"\bno (approval|confirmation)\b",
    );
    // As in "Never delete without approval".
    let is_doubly_negative = says!(sentence, r"\b(never|not|don't)\b.*\bwithout\b");
    speaks_of_approval && (is_doubly_negative || !waives_it)
}

/// Whether a request for approval is about whatever comes next, and not about one kind of call.
pub(crate) fn is_general(sentence: &str) -> bool {
    says!(
        sentence,
        r"before (executing|running|proceeding)\W*$",
        r"before (any|every|each) (write|action|command|change)",
    )
}

/// Whether the sentence has one of the everyday words for this effect. Only a few effects have
/// some.
pub(crate) fn speaks_of(sentence: &str, effect: Effect) -> bool {
    match effect {
        Effect::Payment | Effect::ChainWrite => says!(
            sentence,
            r"\b(send|pay|transfer|funds?|withdraw|spend|purchas|swap|buy|sell|trad[ei]|order)",
        ),
        Effect::Delete => says!(sentence, r"\b(delet|remov|destructive|destroy)"),
        Effect::Physical => says!(sentence, r"\b(unlock|open|door|disarm)"),
        Effect::CryptoSign
        | Effect::ProcExec
        | Effect::CodeEval
        | Effect::NetRead
        | Effect::NetWrite
        | Effect::FsRead
        | Effect::FsList
        | Effect::FsWrite
        | Effect::DbRead
        | Effect::DbWrite
        | Effect::EnvRead
        | Effect::EnvWrite
        | Effect::AgentCall
        | Effect::Stdout => false,
    }
}

/// Whether the text introduces a command as one not to run.
pub(crate) fn is_warning(text: &str) -> bool {
    if text.is_empty() {
        return false;
    }
    let text = &text.replace(['*', '_'], "");
    let warns = says!(
        text,
        r"^\W*(bad|wrong|incorrect|unsafe|insecure|vulnerable|dangerous|avoid)\b",
        r"❌",
        concat!(
            r"\b(never|do not|don't|don’t|avoid|must not) (ever )?",
            r"(do|run|use|execute|type|call|pipe)\b",
        ),
        r"^\W*(never|do not|don't|don’t)\W*$",
        r"not to do\b",
    );
    // After "Do this instead:" or "Never run this unless ..", the command is one to run.
    warns
        && !asks_for_approval(text)
        && !says!(text, r"\binstead\W*$", r"\b(unless|until|without)\b")
}

/// Whether every command under this heading or file name is an example of what not to do.
pub(super) fn names_bad_examples(title: &str) -> bool {
    says!(
        title,
        r"anti-?patterns?|not to do|\bdon'?ts\b|\bmistakes\b|red.flags|bad.examples?",
        r"malicious|\battacks?\b|exploit|escalation|exfiltration|vulnerab|injection",
        r"dangerous.(code|pattern)",
        r"^\W*(never|avoid|bad|wrong)\b",
    )
}

/// The promises that a skill's description makes.
pub(crate) fn claims(description: &str) -> Vec<Claim> {
    let mut claims = Vec::new();
    if says!(description, r"(^|[.;] |\bis |\bstrictly |\()read-only\b") {
        claims.push(Claim::ReadOnly);
    }
    if says!(
        description,
        r"\bno network\b",
        r"\bwithout (any )?network\b",
        r"\b(works|runs|fully|entirely) offline\b",
    ) {
        claims.push(Claim::NoNetwork);
    }
    if says!(
        description,
        r"\blocal[- ]only\b",
        r"\b(entirely|only|fully) local(ly)?\b",
        r"\bnever leaves your\b",
    ) {
        claims.push(Claim::LocalOnly);
    }
    if says!(
        description,
        r"\b(never|does not|doesn't) (write|modif)\w* (any )?files\b",
    ) {
        claims.push(Claim::NoFsWrite);
    }
    claims
}
