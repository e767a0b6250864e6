//! Decides the calls of the one local agent, against the operator's folder.
//!
//! The hook, `skillc run` and the MCP proxy all come here. This module gathers the facts, has
//! `skillguard_judge` decide, and stores the result. It makes no decision itself.

mod approvals;
mod facts;
mod log;
mod reservations;
mod results;
mod tickets;
mod watching;

use std::collections::BTreeMap;

use skillguard_format::Verdict;
use skillguard_judge::{
    Call, HoleAnswers, HostFacts, Lease, Memory, PreparedPolicy, Progress, Request,
    RequestDecision, SequenceDecision, advice_on_refusal, check_call_count, decide,
};

use self::approvals::Question;
use self::facts::{Gathered, States, leases_for};
use self::reservations::Standing;
pub use self::results::Awaited;
pub use self::watching::WATCHED_NOTE;
use crate::operator::config::Config;
use crate::operator::store::Store;
use crate::operator::{Home, Skill};
use crate::{holes, now};

/// A call, and the enabled skill whose policy it meets.
#[derive(Clone)]
pub struct Attempt<'s> {
    pub skill: &'s Skill,
    pub call: Call,
}

/// Who is asked about a `confirm`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Asking<'a> {
    /// Nobody, and nothing is stored or logged, whatever the verdict.
    Nobody,
    /// The operator. The calls wait under an id, and pass once after `skillc approve`.
    ById,
    /// The agent asks its user, and reports under this ticket if the calls then ran.
    ByTicket(&'a str),
    /// Nobody, since the policy is only watched. The calls are logged, and count as if they had a yes.
    Watching,
}

/// One tool call, apart from the attempts that it holds.
pub struct Occasion<'a> {
    /// The call as the agent wrote it.
    pub text: &'a str,
    pub facts: HostFacts<'a>,
    pub asking: Asking<'a>,
}

/// What became of the attempts of one tool call.
pub struct LocalDecision {
    /// The id of the tool call in the log.
    pub id: String,
    /// That of the policies which are enforced.
    pub verdict: Verdict,
    /// One for each attempt. They are as the policy gave them, even if an approval then let the
    /// calls pass.
    pub decisions: Vec<RequestDecision>,
    /// The id under which the calls wait for `skillc approve`.
    pub approval: Option<String>,
    /// A line for each attempt that was not allowed, for the agent and its user.
    pub summary: String,
    /// Given if the calls may run, and the host has to report how they end.
    pub awaited: Option<Awaited>,
}

/// What an agent should do about a call that waits under this id.
pub(crate) fn approval_advice(id: &str) -> String {
    format!(
        "Ask the user to run `skillc approve {id}` in their own terminal, and then make the same call again."
    )
}

impl LocalDecision {
    /// What an agent should do if the calls were not allowed.
    pub fn advice(&self) -> String {
        match &self.approval {
            Some(id) => approval_advice(id),
            None => advice_on_refusal(self.verdict).to_owned(),
        }
    }
}

/// A host on the operator's own machine.
pub struct LocalHost<'a> {
    pub home: &'a Home,
    pub config: &'a Config,
    /// What the log calls it: an agent's name, `run` or `mcp`.
    pub name: &'a str,
}

/// The attempts of one tool call, ready to be decided at one moment.
struct Sequence<'a> {
    attempts: &'a [Attempt<'a>],
    /// One for each attempt.
    requests: Vec<Request<'a>>,
    /// The tool call as the agent wrote it.
    text: &'a str,
    /// The `task_id` of each request, and their id in the log.
    task: &'a str,
    /// The leases that the requests use, each with the uses that it has left after them.
    spent_leases: Vec<Lease>,
    now: f64,
}

/// How one turn at the locked database ends.
enum Turn {
    Decided(LocalDecision),
    /// The attempt at `position` needs answers to these holes first.
    NeedsAnswers {
        position: usize,
        holes: Vec<String>,
    },
}

impl LocalHost<'_> {
    /// Decides the attempts together, as the task with this id.
    fn decide_together(
        &self,
        attempts: &[Attempt<'_>],
        occasion: &Occasion<'_>,
        task: &str,
    ) -> Result<LocalDecision, String> {
        check_call_count(attempts.len())?;
        let store = self.home.store()?;
        let policies = prepared_policies(attempts);
        let mut gathered = Vec::new();
        for attempt in attempts {
            let policy = &policies[attempt.skill.name.as_str()];
            gathered.push(Gathered::new(attempt, policy, task, occasion.facts)?);
        }
        // A model is slow, so a hole is answered outside the lock, and everything is then read
        // anew.
        loop {
            let states = States::read(self, &gathered);
            let turn = store.atomically(|| {
                let now = now();
                let (leases, spent_leases) = leases_for(&gathered, &store, now)?;
                let facts = gathered.iter().zip(states.iter()).zip(&leases);
                let requests =
                    facts.map(|((one, state), lease)| one.request(state, lease.as_ref()));
                let sequence = Sequence {
                    attempts,
                    requests: requests.collect(),
                    text: occasion.text,
                    task,
                    spent_leases,
                    now,
                };
                self.take_turn(&store, &sequence, occasion.asking)
            })?;
            match turn {
                Turn::Decided(decision) => return Ok(decision),
                Turn::NeedsAnswers { position, holes } => {
                    let one = &mut gathered[position];
                    one.holes = holes::answer(
                        self.config.holes.as_ref(),
                        &self.home.path,
                        one.policy.policy(),
                        &holes,
                        &one.envelope,
                    );
                }
            }
        }
    }

    fn take_turn(
        &self,
        store: &Store,
        sequence: &Sequence<'_>,
        asking: Asking<'_>,
    ) -> Result<Turn, String> {
        let reservations = Standing::read(store, sequence, asking)?;
        let memory = reservations.memory(store, sequence)?;
        let decided = decide(&sequence.requests, memory, sequence.now);
        for (position, decision) in decided.decisions.iter().enumerate() {
            let is_unasked = matches!(sequence.requests[position].holes, HoleAnswers::NotAsked);
            if is_unasked && !decision.open_holes.is_empty() {
                let holes = decision.open_holes.clone();
                return Ok(Turn::NeedsAnswers { position, holes });
            }
        }
        self.record(store, sequence, &reservations, decided, asking)
            .map(Turn::Decided)
    }

    /// Stores what follows from the decision: the next memory or a question, and the log.
    fn record(
        &self,
        store: &Store,
        sequence: &Sequence<'_>,
        reservations: &Standing,
        decided: SequenceDecision,
        asking: Asking<'_>,
    ) -> Result<LocalDecision, String> {
        let mut result = LocalDecision {
            id: sequence.task.to_owned(),
            verdict: decided.verdict,
            summary: summary(sequence.attempts, &decided.decisions),
            decisions: decided.decisions,
            approval: None,
            awaited: None,
        };
        if asking == Asking::Nobody {
            return Ok(result);
        }
        if asking == Asking::Watching {
            return self.record_watched(store, sequence, result);
        }
        let mut note = String::new();
        let mut asked_in_agent = None;
        match decided.verdict {
            Verdict::Allow => {
                for (skill, json) in &decided.next_memory {
                    store.set_memory(skill, json)?;
                }
                reservations.release(store)?;
            }
            Verdict::Confirm => {
                let question = Question::new(sequence, &result.decisions);
                if let Some(id) = question.take_approval(store)? {
                    charge_stored(store, &sequence.requests, sequence.now)?;
                    result.verdict = Verdict::Allow;
                    note = format!("approved as {id}");
                } else if let Asking::ByTicket(ticket) = asking {
                    tickets::issue(store, ticket, sequence)?;
                    asked_in_agent = Some(question.for_later());
                } else {
                    result.approval = Some(question.ask(store, &result.summary)?);
                }
            }
            Verdict::Replan | Verdict::Deny => {}
        }
        // A yes in the agent's dialog runs the calls with no further check, so they take their uses now.
        if result.verdict == Verdict::Allow || asked_in_agent.is_some() {
            for lease in &sequence.spent_leases {
                store.set_lease(lease)?;
            }
            result.awaited = Awaited::of(sequence);
        }
        self.log_decision(store, sequence, &result, &note, asked_in_agent)?;
        Ok(result)
    }
}

/// By the skill's name, so that the calls of one skill share their evaluators.
fn prepared_policies<'a>(attempts: &[Attempt<'a>]) -> BTreeMap<&'a str, PreparedPolicy<'a>> {
    let mut policies = BTreeMap::new();
    for Attempt { skill, .. } in attempts {
        policies
            .entry(skill.name.as_str())
            .or_insert_with(|| PreparedPolicy::borrowed(&skill.policy));
    }
    policies
}

/// Counts calls that have had their yes against the memory of their skills.
fn charge_stored(store: &Store, requests: &[Request<'_>], now: f64) -> Result<(), String> {
    let skills = requests
        .iter()
        .map(|request| (request.skill, request.policy));
    for (skill, policy) in skills.collect::<BTreeMap<_, _>>() {
        let mut progress = Progress::new(stored_memory(store, skill)?);
        for request in requests.iter().filter(|request| request.skill == skill) {
            progress.count(request, now);
        }
        if let Some(charged) = progress.finish(policy, now) {
            store.set_memory(skill, &charged)?;
        }
    }
    Ok(())
}

fn stored_memory(store: &Store, skill: &str) -> Result<Memory, String> {
    Ok(Memory {
        stored: store.memory(skill)?,
        reserved: Vec::new(),
    })
}

fn summary(attempts: &[Attempt<'_>], decisions: &[RequestDecision]) -> String {
    let mut lines = Vec::new();
    for (Attempt { skill, call }, decision) in attempts.iter().zip(decisions) {
        if decision.verdict() == Verdict::Allow {
            continue;
        }
        lines.push(decision.line_about(call, &skill.name));
    }
    lines.join("\n")
}
