//! The decision step.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use skillguard_core::{Decimal, Value};
use skillguard_format::Verdict;
use skillguard_format::bundle::{Clause, RESERVED_IDS, Rule};
use skillguard_format::condition::Path;

use crate::call::{Call, Certainty};
use crate::decision::{MissingLease, RequestDecision, SequenceDecision};
use crate::json::text_of;
use crate::lease::Lease;
use crate::memory::Memory;
use crate::policy::counter_of;
use crate::request::{HoleAnswers, Request, State};
use crate::results::Progress;

/// The id of the reason that every call has unless it is exact.
pub const UNRESOLVED: &str = "unresolved";
const RESERVED: &str = "reserved for calls that wait for a yes";
const LEASE: [&str; 2] = ["state", "lease"];
/// How long the lease lasts that is tried, to see whether granting one would help.
const TRIED_LEASE_SECONDS: f64 = 60.0;

/// Decides requests that run in order, and together or not at all.
///
/// Each request sees the phase and the limits as the earlier ones would leave them, if every
/// `confirm` had its yes. Nothing is counted unless all are allowed. `memory` is by skill, and
/// `now` is in epoch seconds.
pub fn decide(
    requests: &[Request<'_>],
    mut memory: BTreeMap<String, Memory>,
    now: f64,
) -> SequenceDecision {
    let mut decisions = Vec::new();
    let mut progress = BTreeMap::new();
    for request in requests {
        let (_, progress) = progress.entry(request.skill).or_insert_with(|| {
            let stored = memory.remove(request.skill).unwrap_or_default();
            (request.policy, Progress::new(stored))
        });
        let Judged { decision, charged } = decide_one(request, &progress.hoped, now);
        if decision.verdict() <= Verdict::Confirm {
            match charged {
                Some(charged) => progress.take_charge(request, charged, now),
                None => progress.count(request, now),
            }
        }
        decisions.push(decision);
    }
    let verdicts = decisions.iter().map(RequestDecision::verdict);
    let verdict = verdicts.max().unwrap_or(Verdict::Allow);
    if verdict != Verdict::Allow {
        progress.clear();
    }
    let next_memory = progress
        .into_iter()
        .filter_map(|(skill, (policy, progress))| {
            Some((skill.to_owned(), progress.finish(policy, now)?))
        })
        .collect();
    SequenceDecision {
        verdict,
        decisions,
        next_memory,
    }
}

/// A decision, with the next memory if the evaluator has worked that out on the way.
struct Judged {
    decision: RequestDecision,
    charged: Option<String>,
}

impl From<RequestDecision> for Judged {
    fn from(decision: RequestDecision) -> Judged {
        Judged {
            decision,
            charged: None,
        }
    }
}

fn decide_one(request: &Request<'_>, memory: &Memory, now: f64) -> Judged {
    let Judged {
        mut decision,
        charged,
    } = decide_without_advice(request, memory, now);
    decision.missing_lease = missing_lease(request, &decision, memory, now);
    if let HoleAnswers::Failed(why) = request.holes
        && let Some(last) = decision.reasons.last_mut()
    {
        last.text += &format!(" ({why})");
    }
    Judged { decision, charged }
}

/// Applies the policy, then what is uncertain about the call, then the yes that it has had.
fn decide_without_advice(request: &Request<'_>, memory: &Memory, now: f64) -> Judged {
    let Judged {
        mut decision,
        charged,
    } = if request.call.is_some_and(Call::is_unbound) {
        RequestDecision::default().into()
    } else {
        apply_policy(request, memory, now)
    };
    match request.call.map(|call| &call.certainty) {
        None | Some(Certainty::Exact) => {
            if let Some(path) = unknown_arg_that_is_read(request) {
                let why = format!("{path} is known only at run time");
                add_doubt(&mut decision, why);
            }
        }
        Some(Certainty::Unresolved { why }) => add_doubt(&mut decision, why.clone()),
        Some(Certainty::Possible { why }) => {
            // The person who is asked should know what the action itself would get.
            for reason in &mut decision.reasons {
                reason.verdict = Verdict::Confirm;
            }
            decision.add_reason(Verdict::Confirm, UNRESOLVED, why.clone());
        }
        Some(Certainty::Unbound { verdict, why }) => {
            decision.add_reason(*verdict, UNRESOLVED, why.clone())
        }
        Some(Certainty::Ruled { verdict, why, .. }) => {
            let id = request.call.map_or("", |call| &call.action);
            decision.add_reason(*verdict, id, why.clone());
        }
    }
    let mut questions = decision
        .reasons
        .iter()
        .filter(|reason| reason.verdict == Verdict::Confirm);
    if questions.all(|reason| request.approved.covers(&reason.id)) {
        decision
            .reasons
            .retain(|reason| reason.verdict > Verdict::Confirm);
    }
    Judged { decision, charged }
}

/// Makes the verdict at least `confirm`. A request that was refused before any clause keeps its one
/// reason.
fn add_doubt(decision: &mut RequestDecision, why: String) {
    let is_reserved = RESERVED_IDS.iter().any(|id| decision.has_reason(id));
    if !is_reserved || decision.verdict() < Verdict::Deny {
        decision.add_reason(Verdict::Confirm, UNRESOLVED, why);
    }
}

/// An exact call should have no such argument. If it has, the clause was skipped, so it must not
/// pass.
fn unknown_arg_that_is_read(request: &Request<'_>) -> Option<Path> {
    let mut unknown = request.call?.unknown_paths().into_iter();
    unknown.find(|unknown| {
        let mut read = request.rule().into_iter().flat_map(Rule::paths);
        read.any(|read| read.after(&unknown.0).is_some() || unknown.after(&read.0).is_some())
    })
}

/// What the policy says to the values that are known.
fn apply_policy(request: &Request<'_>, memory: &Memory, now: f64) -> Judged {
    if let State::Unreadable(why) = request.state {
        return RequestDecision::denial("state", why).into();
    }
    let unknown = request.unknown_paths();
    let (Ok(stored), Ok(reserved)) = (memory.stored_json(), memory.reserved_totals()) else {
        return RequestDecision::denial("memory", "the stored memory is damaged").into();
    };
    let input = request.evaluator_input(stored, now);
    let Judged {
        mut decision,
        charged,
    } = evaluate(request, &input, &unknown, &BTreeMap::new());
    if !reserved.is_empty() && decision.verdict() <= Verdict::Confirm {
        // A reservation holds against hard limits alone. Against another it would only add a
        // question.
        for reason in evaluate(request, &input, &unknown, &reserved)
            .decision
            .reasons
        {
            if reason.verdict > Verdict::Confirm {
                let text = match reserved_amount(request.rule(), &reason.id, &reserved) {
                    Some(amount) => format!("{}, and {amount} is {RESERVED}", reason.text),
                    None => format!("{}, and more is {RESERVED}", reason.text),
                };
                decision.add_reason(reason.verdict, &reason.id, text);
            }
        }
    }
    Judged { decision, charged }
}

fn evaluate(
    request: &Request<'_>,
    input: &RawValue,
    unknown: &[Path],
    reserved: &BTreeMap<String, Decimal>,
) -> Judged {
    let mut evaluator = request.policy.deciding_evaluator();
    let input = input.get().as_bytes();
    if !unknown.is_empty() || !reserved.is_empty() {
        return RequestDecision::from_evaluator(evaluator.decide_partial(input, unknown, reserved))
            .into();
    }
    let decision = evaluator.decide(input);
    let is_charge = decision.verdict() == Verdict::Allow && !request.is_charged;
    Judged {
        decision: RequestDecision::from_evaluator(decision),
        charged: decision.memory().filter(|_| is_charge).map(str::to_owned),
    }
}

fn clause_with_id<'r>(rule: &'r Rule, id: &str) -> Option<&'r Clause> {
    rule.clauses.iter().find(|clause| clause.id == id)
}

/// How much is reserved of the counter that the limit `id` reads, as text, unless it has a key.
fn reserved_amount(
    rule: Option<&Rule>,
    id: &str,
    reserved: &BTreeMap<String, Decimal>,
) -> Option<String> {
    let counter = counter_of(clause_with_id(rule?, id)?)?;
    let mut text = String::new();
    reserved.get(counter)?.write(&mut text);
    Some(text)
}

/// Decides a request that has no lease again, with the one that `skillc lease grant` would give it.
fn missing_lease(
    request: &Request<'_>,
    decision: &RequestDecision,
    memory: &Memory,
    now: f64,
) -> Option<MissingLease> {
    if decision.reasons.is_empty() {
        return None;
    }
    let rule = request.rule()?;
    let lease_failures = |decision: &RequestDecision| -> Vec<String> {
        let reasons = decision.reasons.iter();
        let failed = reasons.filter_map(|reason| clause_with_id(rule, &reason.id));
        let of_lease = failed.filter(|clause| reads_lease(clause));
        of_lease.map(|clause| clause.id.clone()).collect()
    };
    let ids = lease_failures(decision);
    if ids.is_empty() || request.full_state().contains_key("lease") {
        return None;
    }
    let envelope = Value::json(request.envelope.get());
    let lease = Lease {
        grantee: text_of(envelope.member("sender_id"))?,
        action: text_of(envelope.member("payload").member("action"))?,
        issued_at: now,
        expires_at: now + TRIED_LEASE_SECONDS,
        ..Lease::default()
    };
    let leased = Request {
        lease: Some(&lease),
        ..*request
    };
    let with_lease = decide_without_advice(&leased, memory, now).decision;
    if !lease_failures(&with_lease).is_empty() {
        return None;
    }
    // An open hole denies only until the host has asked for its answer.
    let would_help = with_lease.verdict() < decision.verdict() || !with_lease.open_holes.is_empty();
    Some(MissingLease { ids, would_help })
}

fn reads_lease(clause: &Clause) -> bool {
    let paths = clause.check.paths();
    paths.iter().any(|path| path.after(&LEASE).is_some())
}
