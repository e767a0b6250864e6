//! Findings in plain words.

use std::collections::{HashMap, HashSet, VecDeque};

use skillguard_compiler::{Code, Diagnostic, Location};

use crate::detect::{Derived, derive};
use crate::facts::Program;

pub struct Finding {
    pub action: String,
    pub call: String,
    /// From the source to the call.
    pub path: Vec<String>,
    pub diagnostic: Diagnostic,
    pub(crate) is_foreign: bool,
}

/// Where a call stands, and how a sentence names it.
pub(crate) type Describe<'a> = &'a dyn Fn(&str) -> (Location, String);

pub(crate) fn doing(effect: &str) -> &'static str {
    match effect {
        "payment" => "moves money",
        "chain_write" => "writes to a blockchain",
        "crypto_sign" => "signs with a key",
        "physical" => "acts on the physical world",
        "delete" => "deletes something",
        "proc_exec" => "runs or deploys code",
        "code_eval" => "evaluates code",
        "net_write" => "sends data out",
        "agent_call" => "calls another agent",
        "net_read" => "uses the network",
        "fs_write" => "writes a file",
        "db_write" | "env_write" => "changes stored data",
        _ => "reads data",
    }
}

impl Finding {
    pub(crate) fn new(
        code: Code,
        action: &str,
        call: &str,
        at: Location,
        message: String,
        path: Vec<String>,
    ) -> Finding {
        let mut diagnostic = Diagnostic::new(code, at, message);
        diagnostic
            .help
            .extend((path.len() > 1).then(|| format!("the path is: {}", path.join(" -> "))));
        diagnostic.help.extend(
            code.explanation()
                .split("\n\n")
                .nth(1)
                .map(|advice| advice.replace('\n', " ")),
        );
        Finding {
            action: action.to_owned(),
            call: call.to_owned(),
            path,
            diagnostic,
            is_foreign: false,
        }
    }
}

/// The shortest chain of values from `source` to one that the call reads.
fn chain<'p>(
    program: &'p Program,
    next: &HashMap<&'p str, Vec<&'p str>>,
    source: &'p str,
    call: &str,
) -> Vec<&'p str> {
    let inputs: HashSet<_> = program
        .rows("call_input")
        .filter(|[own, _]| *own == call)
        .map(|[_, value]| value)
        .collect();
    let (mut frontier, mut came_from) = (VecDeque::from([source]), HashMap::new());
    while let Some(value) = frontier.pop_front() {
        if inputs.contains(value) {
            let mut chain: Vec<_> =
                std::iter::successors(Some(value), |value| came_from.get(value).copied()).collect();
            chain.reverse();
            return chain;
        }
        for later in next
            .get(value)
            .into_iter()
            .flatten()
            .filter(|later| **later != source)
        {
            came_from.entry(*later).or_insert_with(|| {
                frontier.push_back(*later);
                value
            });
        }
    }
    vec![source]
}

pub(crate) fn findings(program: &Program, describe: Describe<'_>) -> Vec<Finding> {
    let Derived { hits, flow, .. } = derive(program);
    let mut next: HashMap<_, Vec<_>> = HashMap::new();
    flow.into_iter()
        .for_each(|(from, to)| next.entry(from).or_default().push(to));
    let makers: HashMap<_, _> = program
        .rows("call_output")
        .map(|[call, value]| (value, call))
        .collect();
    let effects: HashMap<_, _> = program
        .rows("call_effect")
        .map(|[call, effect]| (call, effect))
        .collect();
    // A value's name is `action#words`, if the built-in lifter made it.
    let named = |value: &str| match (makers.get(value), value.rsplit_once('#')) {
        (Some(call), _) => format!("the result of {}", describe(call).1),
        (None, Some((_, words))) => words.to_owned(),
        (None, None) => format!("the value `{value}`"),
    };
    let finding = |(code, action, call, source): (Code, &str, &str, &str)| {
        let ((at, what), does) = (
            describe(call),
            doing(effects.get(call).copied().unwrap_or("")),
        );
        let has_source = !source.is_empty() && code != Code::BehaviorClaimContradiction;
        let from = if has_source {
            named(source)
        } else {
            "something untrusted".to_owned()
        };
        let message = match code {
            Code::UngatedIrreversibleOperation => format!("{what} {does}, and nothing gates it"),
            Code::UnsanitizedContextIngestion => {
                format!("{what} {does}, steered by {from}, with no person's approval")
            }
            Code::DangerousExecutionPrimitives if has_source => {
                format!("{what} runs code that depends on {from}")
            }
            Code::DangerousExecutionPrimitives => {
                format!("{what} runs code that cannot be checked")
            }
            Code::UnverifiableDependencySource => {
                format!("{what} relies on remote code that nothing verifies")
            }
            Code::BehaviorClaimContradiction => {
                format!("{what} {does}, but the skill claims to be `{source}`")
            }
            Code::ImplicitEgressChannels => {
                format!("{what} can send out {from}, with no person's approval")
            }
            Code::SensitiveLocalResourceOverreach => {
                format!("{from} reaches {what}, where it is not safe")
            }
            Code::HardcodedC2Communication => {
                format!("{what} talks to a fixed address that cannot be vouched for")
            }
            Code::ShadowCredentials => {
                format!("{what} reads credentials, in a skill that also sends data out")
            }
            Code::Obfuscation => format!("{what} hides its code"),
            _ if has_source => format!("{what} {does} on a condition that {from} decides"),
            _ => format!("{what} holds a payload that shows only when it runs"),
        };
        let values = if has_source {
            chain(program, &next, source, call)
        } else {
            Vec::new()
        };
        let mut found = Finding::new(
            code,
            action,
            call,
            at,
            message,
            values.into_iter().map(named).chain([what]).collect(),
        );
        let origin = makers
            .get(source)
            .map(|maker| describe(maker).0)
            .filter(|origin| *origin != at);
        found.diagnostic = found.diagnostic.related(origin, "it comes from here");
        found
    };
    hits.into_iter().map(finding).collect()
}
