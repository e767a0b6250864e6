//! A finding, and the words that all findings share.

use skillguard_compiler::{Code, Diagnostic, Effect, Location};
use skillguard_format::spelling::joined;

/// One thing that the audit reports about one call.
pub struct Finding {
    /// The name that the facts give the call's action.
    pub action: String,
    /// The id that the facts give the call.
    pub call: String,
    /// The steps by which a value reaches the call, in words. The last step is the call itself.
    pub path: Vec<String>,
    pub diagnostic: Diagnostic,
    /// What the other detectors say of the same place, from the gravest on.
    pub also: Vec<Diagnostic>,
}

/// Which code speaks for a place that has several, from the first choice on. A code that names the
/// cause comes before one that only follows from it.
const PRECEDENCE: [Code; 14] = [
    Code::Obfuscation,
    Code::HardcodedC2Communication,
    Code::UnverifiableDependencySource,
    Code::ImplicitEgressChannels,
    Code::ShadowCredentials,
    Code::DormantMaliciousPayload,
    Code::DangerousExecutionPrimitives,
    Code::BehaviorClaimContradiction,
    Code::UnderstatedEffect,
    Code::SensitiveLocalResourceOverreach,
    Code::ProseOnlyGate,
    Code::UncoveredAction,
    Code::UnsanitizedContextIngestion,
    Code::UngatedIrreversibleOperation,
];

/// Keeps one finding for each place, and adds to it the codes of the others.
pub(crate) fn one_for_each_place(mut findings: Vec<Finding>) -> Vec<Finding> {
    let place = |finding: &Finding| (finding.diagnostic.at.file, finding.diagnostic.at.span.start);
    let rank = |finding: &Finding| {
        PRECEDENCE
            .iter()
            .position(|code| *code == finding.diagnostic.code)
    };
    findings.sort_by_key(|finding| (place(finding), rank(finding)));
    findings.dedup_by_key(|finding| (place(finding), finding.diagnostic.code));
    findings.dedup_by(|other, first| {
        let is_same_place = place(other) == place(first);
        if is_same_place {
            first.also.push(other.diagnostic.clone());
        }
        is_same_place
    });
    for finding in findings
        .iter_mut()
        .filter(|finding| !finding.also.is_empty())
    {
        let codes = finding.also.iter().map(|other| other.code.name());
        finding
            .diagnostic
            .help
            .push(format!("also found here: {}", joined(codes, ", ")));
    }
    findings
}

/// Where a call stands, and how a sentence names it.
#[derive(Clone, Default)]
pub(crate) struct Description {
    pub at: Location,
    /// Such as "`git push`".
    pub phrase: String,
    /// What it does, if more is known of that than its effect.
    pub does: Option<&'static str>,
}

/// Gives the description of the call with this id.
pub(crate) type Describe<'a> = dyn Fn(&str) -> Description + 'a;

impl Description {
    /// For a call of which only the id is known, because others wrote its facts.
    pub fn by_id(call: &str, at: Location) -> Description {
        let phrase = format!("the call `{call}`");
        Description {
            at,
            phrase,
            does: None,
        }
    }
}

/// The call that a finding is about.
pub(crate) struct Subject<'a> {
    pub action: &'a str,
    pub call: &'a str,
    pub description: Description,
    /// Facts from elsewhere may give a call no effect.
    pub effect: Option<Effect>,
}

impl Subject<'_> {
    /// A clause that says what the call does, such as "`rm -r` deletes something".
    pub fn with_effect(&self) -> String {
        let by_effect = || self.effect.map_or("reads data", verb_phrase);
        let does = self.description.does.unwrap_or_else(by_effect);
        format!("{} {does}", self.description.phrase)
    }

    /// `steps` name the values that lead to the call, from the first one on.
    pub fn finding(&self, code: Code, message: String, steps: Vec<String>) -> Finding {
        let mut path = steps;
        path.push(self.description.phrase.clone());
        let mut diagnostic = Diagnostic::new(code, self.description.at, message);
        if path.len() > 1 {
            diagnostic = diagnostic.help(format!("the path is: {}", path.join(" -> ")));
        }
        if let Some(help) = code.help() {
            diagnostic = diagnostic.help(help);
        }
        Finding {
            action: self.action.to_owned(),
            call: self.call.to_owned(),
            path,
            diagnostic,
            also: Vec::new(),
        }
    }
}

fn verb_phrase(effect: Effect) -> &'static str {
    match effect {
        Effect::Payment => "moves money",
        Effect::ChainWrite => "writes to a blockchain",
        Effect::CryptoSign => "signs with a key",
        Effect::Physical => "acts on the physical world",
        Effect::Delete => "deletes something",
        Effect::ProcExec => "runs or deploys code",
        Effect::CodeEval => "evaluates code",
        Effect::NetWrite => "sends data out",
        Effect::AgentCall => "calls another agent",
        Effect::NetRead => "uses the network",
        Effect::FsWrite => "writes a file",
        Effect::DbWrite | Effect::EnvWrite => "changes stored data",
        Effect::FsRead | Effect::FsList | Effect::DbRead | Effect::EnvRead | Effect::Stdout => {
            "reads data"
        }
    }
}
