//! The list of detectors, each with its code and its message. Their conditions are in `rules`.

use skillguard_compiler::Code;

use crate::finding::Subject;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Detector {
    UngatedIrreversibleOperation,
    UnsanitizedContextIngestion,
    DangerousExecutionPrimitives,
    UnverifiableDependencySource,
    BehaviorClaimContradiction,
    ImplicitEgressChannels,
    SensitiveLocalResourceOverreach,
    HardcodedC2Communication,
    ShadowCredentials,
    Obfuscation,
    DormantMaliciousPayload,
}

impl Detector {
    pub fn code(self) -> Code {
        match self {
            Detector::UngatedIrreversibleOperation => Code::UngatedIrreversibleOperation,
            Detector::UnsanitizedContextIngestion => Code::UnsanitizedContextIngestion,
            Detector::DangerousExecutionPrimitives => Code::DangerousExecutionPrimitives,
            Detector::UnverifiableDependencySource => Code::UnverifiableDependencySource,
            Detector::BehaviorClaimContradiction => Code::BehaviorClaimContradiction,
            Detector::ImplicitEgressChannels => Code::ImplicitEgressChannels,
            Detector::SensitiveLocalResourceOverreach => Code::SensitiveLocalResourceOverreach,
            Detector::HardcodedC2Communication => Code::HardcodedC2Communication,
            Detector::ShadowCredentials => Code::ShadowCredentials,
            Detector::Obfuscation => Code::Obfuscation,
            Detector::DormantMaliciousPayload => Code::DormantMaliciousPayload,
        }
    }

    /// `cause` names the value or the claim that made the detector fire, if its rule has one.
    pub fn message(self, subject: &Subject<'_>, cause: Option<&str>) -> String {
        let call = &subject.description.phrase;
        let call_does = subject.with_effect();
        let has_cause = cause.is_some();
        let cause = cause.unwrap_or("something untrusted");
        match self {
            Detector::UngatedIrreversibleOperation => format!("{call_does}, and nothing gates it"),
            Detector::UnsanitizedContextIngestion => {
                format!("{call_does}, steered by {cause}, with no person's approval")
            }
            Detector::DangerousExecutionPrimitives if has_cause => {
                format!("{call} runs code that depends on {cause}")
            }
            Detector::DangerousExecutionPrimitives => {
                format!("{call} runs code that cannot be checked")
            }
            Detector::UnverifiableDependencySource => {
                format!("{call} relies on remote code that nothing verifies")
            }
            Detector::BehaviorClaimContradiction => {
                format!("{call_does}, but the skill claims to be {cause}")
            }
            Detector::ImplicitEgressChannels => {
                format!("{call} can send out {cause}, with no person's approval")
            }
            Detector::SensitiveLocalResourceOverreach => {
                format!("{cause} reaches {call}, where it is not safe")
            }
            Detector::HardcodedC2Communication => {
                format!("{call} talks to a fixed address that cannot be vouched for")
            }
            Detector::ShadowCredentials => {
                format!("{call} reads credentials, in a skill that also sends data out")
            }
            Detector::Obfuscation => format!("{call} hides its code"),
            Detector::DormantMaliciousPayload if has_cause => {
                format!("{call_does} on a condition that {cause} decides")
            }
            Detector::DormantMaliciousPayload => {
                format!("{call} holds a payload that shows only when it runs")
            }
        }
    }
}
