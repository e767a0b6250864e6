//! The stable codes of diagnostics, and their explanations.

use crate::diagnostic::Severity;

/// The manual's page of diagnostics.
const MANUAL: &str = include_str!("../diagnostics.md");

macro_rules! codes {
    ($($variant:ident $name:literal $severity:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Code { $($variant),* }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Code::$variant => $name),* }
            }

            pub fn severity(self) -> Severity {
                match self { $(Code::$variant => Severity::$severity),* }
            }
        }
    };
}

codes! {
    MissingLease "missing-lease" Error,
    IncompleteLease "incomplete-lease" Error,
    MissingFreshness "missing-freshness" Error,
    ClaimAsEvidence "claim-as-evidence" Warning,
    UncheckedSource "unchecked-source" Warning,
    WeakFreshness "weak-freshness" Warning,
    SkippableDeny "skippable-deny" Error,
    NeverAllowed "never-allowed" Error,
    Unproved "unproved" Error,
    RedundantGuard "redundant-guard" Warning,
    UnreachablePhase "unreachable-phase" Warning,
    Unused "unused" Warning,
    Waived "waived" Note,
    Syntax "syntax" Error,
    UnknownField "unknown-field" Error,
    TypeMismatch "type-mismatch" Error,
    UnknownValue "unknown-value" Error,
    UnknownName "unknown-name" Error,
    Duplicate "duplicate" Error,
    Misplaced "misplaced" Error,
    Missing "missing" Error,
    Cycle "cycle" Error,
    UnreadableFile "unreadable-file" Error,
    BadSchema "bad-schema" Error,
    UncheckedKeyword "unchecked-keyword" Warning,
    BadBinding "bad-binding" Error,
    TooLarge "too-large" Error,
    UncoveredAction "uncovered-action" Warning,
    ProseOnlyGate "prose-only-gate" Warning,
    UnderstatedEffect "understated-effect" Error,
    UngatedIrreversibleOperation "ungated-irreversible-operation" Warning,
    UnsanitizedContextIngestion "unsanitized-context-ingestion" Warning,
    DangerousExecutionPrimitives "dangerous-execution-primitives" Error,
    UnverifiableDependencySource "unverifiable-dependency-source" Error,
    BehaviorClaimContradiction "behavior-claim-contradiction" Error,
    ImplicitEgressChannels "implicit-egress-channels" Error,
    SensitiveLocalResourceOverreach "sensitive-local-resource-overreach" Warning,
    HardcodedC2Communication "hardcoded-c2-communication" Error,
    ShadowCredentials "shadow-credentials" Error,
    Obfuscation "obfuscation" Error,
    DormantMaliciousPayload "dormant-malicious-payload" Error,
    BadFacts "bad-facts" Error,
    NotAudited "not-audited" Note,
}

impl Code {
    pub fn named(name: &str) -> Option<Code> {
        Code::ALL.iter().copied().find(|code| code.name() == name)
    }

    pub fn is_waivable(self) -> bool {
        self <= Code::SkippableDeny
    }

    /// The code's section of the manual, as Markdown.
    pub fn explanation(self) -> &'static str {
        let body = |section: &'static str| section.strip_prefix(self.name())?.strip_prefix('\n');
        MANUAL.split("\n## ").find_map(body).unwrap_or("").trim()
    }

    /// The first paragraph of the explanation, on one line.
    pub fn summary(self) -> String {
        self.explanation()
            .split("\n\n")
            .next()
            .unwrap_or("")
            .replace('\n', " ")
    }
}
