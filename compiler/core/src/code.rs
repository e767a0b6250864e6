//! The stable codes of diagnostics, and what is known of each.
//!
//! A new code needs a line in the table below, a section in `docs/diagnostics.md`, and a case. The
//! compiler's cases are in `tests/diagnostics`.

use crate::diagnostic::Severity::{self, Error, Note, Warning};

/// The manual's page of diagnostics, which has a section for each code.
const MANUAL: &str = include_str!("../diagnostics.md");

/// One line of the table of codes.
struct Metadata {
    name: &'static str,
    severity: Severity,
    is_from_audit: bool,
    is_waivable: bool,
    help: Option<&'static str>,
}

/// A code that `skillc check` reports.
const fn compiler(name: &'static str, severity: Severity) -> Metadata {
    Metadata {
        name,
        severity,
        is_from_audit: false,
        is_waivable: false,
        help: None,
    }
}

/// A code that `skillc audit` reports.
const fn audit(name: &'static str, severity: Severity) -> Metadata {
    Metadata {
        is_from_audit: true,
        ..compiler(name, severity)
    }
}

impl Metadata {
    const fn waivable(mut self) -> Metadata {
        self.is_waivable = true;
        self
    }

    const fn help(mut self, help: &'static str) -> Metadata {
        self.help = Some(help);
        self
    }
}

/// Declares the enum and its list from one table, so that no code can be left out of either.
macro_rules! codes {
    ($($variant:ident = $metadata:expr,)*) => {
        /// The kind of a diagnostic. Its name is stable, since tools and waivers refer to it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Code { $($variant),* }

        impl Code {
            /// Every code, in the order that `skillc explain` lists them.
            pub const ALL: &[Code] = &[$(Code::$variant),*];

            fn metadata(self) -> Metadata {
                match self { $(Code::$variant => $metadata),* }
            }
        }
    };
}

codes! {
    // What the proofs find.
    MissingLease = compiler("missing-lease", Error).waivable(),
    IncompleteLease = compiler("incomplete-lease", Error).waivable(),
    MissingFreshness = compiler("missing-freshness", Error).waivable(),
    ClaimAsEvidence = compiler("claim-as-evidence", Warning).waivable(),
    UncheckedSource = compiler("unchecked-source", Warning).waivable(),
    WeakFreshness = compiler("weak-freshness", Warning).waivable(),
    SkippableDeny = compiler("skippable-deny", Error).waivable(),
    SenderPickedKey = compiler("sender-picked-key", Warning).waivable(),
    NeverAllowed = compiler("never-allowed", Error),
    AssertionFails = compiler("assertion-fails", Error),
    Unproved = compiler("unproved", Error),

    // What has no effect on any verdict.
    RedundantGuard = compiler("redundant-guard", Warning),
    VacuousAssertion = compiler("vacuous-assertion", Warning),
    UnreachablePhase = compiler("unreachable-phase", Warning),
    Unused = compiler("unused", Warning),
    Waived = compiler("waived", Note),

    // What keeps a policy from compiling, or from meaning what it says.
    Syntax = compiler("syntax", Error),
    UnknownField = compiler("unknown-field", Error),
    TypeMismatch = compiler("type-mismatch", Error),
    UnknownValue = compiler("unknown-value", Error),
    UnknownName = compiler("unknown-name", Error),
    Duplicate = compiler("duplicate", Error),
    Misplaced = compiler("misplaced", Error),
    Missing = compiler("missing", Error),
    Cycle = compiler("cycle", Error),
    UnreadableFile = compiler("unreadable-file", Error),
    BadSchema = compiler("bad-schema", Error),
    UncheckedKeyword = compiler("unchecked-keyword", Warning),
    BadBinding = compiler("bad-binding", Error),
    HiddenBuiltIn = compiler("hidden-built-in", Warning),
    GuessedValue = compiler("guessed-value", Warning),
    TooLarge = compiler("too-large", Error),

    // What the audit finds.
    UncoveredAction = audit("uncovered-action", Warning).help(
        "Add an action with a binding for it; `skillc init` drafts a first policy."
    ),
    ProseOnlyGate = audit("prose-only-gate", Warning).help(
        "Bind the call to an action that has `confirm`, since a model may forget a sentence."
    ),
    UnderstatedEffect = audit("understated-effect", Error).help(
        "Add the effect to the action, so that the compiler demands what it takes."
    ),
    UngatedIrreversibleOperation = audit("ungated-irreversible-operation", Warning).help(
        "Bind it to an action with a lease, a limit or `confirm`."
    ),
    UnsanitizedContextIngestion = audit("unsanitized-context-ingestion", Warning).help(
        "Pin the input to known values, and add `confirm` for the rest."
    ),
    DangerousExecutionPrimitives = audit("dangerous-execution-primitives", Error).help(
        "Run a fixed program with a list of arguments, and no shell or `eval`."
    ),
    UnverifiableDependencySource = audit("unverifiable-dependency-source", Error).help(
        "Ship the code with the skill, or pin its version and check its digest."
    ),
    BehaviorClaimContradiction = audit("behavior-claim-contradiction", Error).help(
        "Correct the description, or remove the call."
    ),
    ImplicitEgressChannels = audit("implicit-egress-channels", Error).help(
        "Keep it out of the request, or put the call behind `confirm`."
    ),
    SensitiveLocalResourceOverreach = audit("sensitive-local-resource-overreach", Warning).help(
        "Give the value only to the call that needs it."
    ),
    HardcodedC2Communication = audit("hardcoded-c2-communication", Error).help(
        "Find out who is behind it before the skill is used."
    ),
    ShadowCredentials = audit("shadow-credentials", Error).help(
        "Have the operator hand over the one credential that it needs."
    ),
    Obfuscation = audit("obfuscation", Error).help(
        "Ship the code as text that can be read."
    ),
    DormantMaliciousPayload = audit("dormant-malicious-payload", Error).help(
        "Read what it does when it fires, before the skill is used."
    ),
    BadFacts = audit("bad-facts", Error).help(
        "The message names the rule that is broken."
    ),
    NotAudited = audit("not-audited", Note).help(
        "That is a binary or huge file, code in a language that it does not read, a link out of \
         the skill, front matter that is not YAML, or a policy that does not compile. Look at it \
         yourself."
    ),
}

impl Code {
    /// The code with this name, such as `missing-lease`.
    pub fn named(name: &str) -> Option<Code> {
        Code::ALL.iter().copied().find(|code| code.name() == name)
    }

    pub fn name(self) -> &'static str {
        self.metadata().name
    }

    /// The usual severity. A single diagnostic may be given another.
    pub fn severity(self) -> Severity {
        self.metadata().severity
    }

    /// Whether the audit reports this code. The compiler reports the others.
    pub fn is_from_audit(self) -> bool {
        self.metadata().is_from_audit
    }

    /// Whether an action may silence this code with `waive`.
    pub fn is_waivable(self) -> bool {
        self.metadata().is_waivable
    }

    /// What to do about any finding with this code, on one line. The compiler's codes have none,
    /// because each of their diagnostics words its help for the policy at hand.
    pub fn help(self) -> Option<&'static str> {
        self.metadata().help
    }

    /// The code's section of the manual, as Markdown and without its heading.
    pub fn explanation(self) -> &'static str {
        for section in MANUAL.split("\n## ") {
            if let Some((heading, body)) = section.split_once('\n')
                && heading == self.name()
            {
                return body.trim();
            }
        }
        ""
    }

    /// The explanation under a heading, as `skillc explain` prints it.
    pub fn page(self) -> String {
        format!("# {}\n\n{}\n", self.name(), self.explanation())
    }

    /// What the code means, on one line. It is the paragraph that opens the explanation.
    pub fn summary(self) -> String {
        let paragraph = self.explanation().split("\n\n").next().unwrap_or("");
        paragraph.replace('\n', " ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_has_a_section_for_each_code_and_no_other() {
        let headings = MANUAL.lines().filter_map(|line| line.strip_prefix("## "));
        let names = Code::ALL.iter().map(|code| code.name());
        assert_eq!(Vec::from_iter(headings), Vec::from_iter(names));
    }

    #[test]
    fn the_manual_repeats_the_help_of_each_audit_code() {
        for code in Code::ALL.iter().filter(|code| code.is_from_audit()) {
            let name = code.name();
            let help = code.help().unwrap_or_else(|| panic!("{name} has no help"));
            let explanation = code.explanation().replace('\n', " ");
            assert!(explanation.contains(help), "{name} does not say: {help}");
        }
    }
}
