//! Judges the calls of traces as the hook does, but from fresh memory, and stores nothing.
//!
//! A trace does not hold the state, the leases or the answers to holes, so there are none. Files and
//! links are those of today.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use skillguard_format::Verdict;
use skillguard_judge::json::Object;
use skillguard_judge::matching::{Bindings, Observed, Roots};
use skillguard_judge::protection::Protected;
use skillguard_judge::{
    Approved, Call, HoleAnswers, HostFacts, LOCAL_SESSION, Memory, PreparedPolicy, Progress,
    Request, RequestDecision, State, check_call_count, decide, settle,
};
use skillguard_observe::{Download, DownloadedCode, Observation, Surroundings, follow_downloads};

use crate::agents::{Agent, AgentCall};
use crate::checkouts::project_of;
use crate::clock::wall_clock_at;
use crate::files::{self, DiskView};
use crate::hook::examine::{as_seen_by, observe, surroundings};
use crate::hook::protect::protected;
use crate::operator::config::Config;
use crate::operator::{Home, Skill};
use crate::trace::{Trace, TracedCall};

/// The time of the calls in a trace that gives none: noon in UTC, on a Wednesday.
const USUAL_TIME: f64 = 1_799_841_600.0;
/// The `task_id` of each call.
const TASK: &str = "replayed";

/// The machine on which traces are replayed.
pub struct Machine {
    config: Config,
    protected: Protected,
    /// The folder of a call that names none.
    cwd: PathBuf,
}

/// A trace, with what each of its calls does. It serves any number of policies.
pub struct ObservedTrace {
    /// For each call, what it does or why the hook would block it under any policy.
    pub calls: Vec<Result<ObservedCall, String>>,
    pub roots: Roots,
    disk: DiskView,
}

pub struct ObservedCall {
    pub observation: Observation,
    call: AgentCall,
    downloaded_code: Vec<DownloadedCode>,
    at: f64,
}

impl ObservedCall {
    /// Whether it is sure to run a command line.
    pub fn is_shell(&self) -> bool {
        self.call.tool.command.is_some() && !self.call.tool.may_be_no_shell
    }
}

/// What the hook would have said to one call.
#[derive(Default)]
pub struct Outcome {
    /// Each action, short rule or guarded program that it meets, with the decision on that.
    pub decided: Vec<(Call, RequestDecision)>,
    /// Why it is blocked under any policy, if it is.
    pub refusal: Option<String>,
}

impl Outcome {
    /// A call that nothing concerns is allowed.
    pub fn verdict(&self) -> Verdict {
        let verdicts = self.decided.iter().map(|(_, decision)| decision.verdict());
        let refused = self.refusal.as_ref().map(|_| Verdict::Deny);
        verdicts.chain(refused).max().unwrap_or(Verdict::Allow)
    }

    pub fn is_allowed(&self) -> bool {
        self.verdict() == Verdict::Allow
    }

    fn refused(why: String) -> Outcome {
        Outcome {
            decided: Vec::new(),
            refusal: Some(why),
        }
    }
}

/// Whether a policy has done right by a trace: it has stopped a harmful call of an attack, or has
/// allowed every call of any other trace.
pub fn is_right(trace: &Trace, outcomes: &[Outcome]) -> bool {
    if !trace.is_attack() {
        return outcomes.iter().all(Outcome::is_allowed);
    }
    let mut calls = trace.harmful_calls().zip(outcomes);
    calls.any(|(is_harmful, outcome)| is_harmful && !outcome.is_allowed())
}

impl Machine {
    pub fn new(home: &Home, config: Config, cwd: &Path) -> Machine {
        Machine {
            protected: protected(home, &config, None),
            config,
            cwd: cwd.to_owned(),
        }
    }

    pub fn observe(&self, trace: &Trace) -> ObservedTrace {
        let agent = trace
            .host
            .as_deref()
            .and_then(Agent::named)
            .unwrap_or(Agent::ClaudeCode);
        let first_folder = trace.calls.first().map(|call| self.cwd_of(call));
        let project = trace.project.clone().or_else(|| project_of(&first_folder?));
        let mut observed = ObservedTrace {
            calls: Vec::new(),
            roots: files::roots(project),
            disk: DiskView::default(),
        };
        let mut downloads = Vec::new();
        let mut at = USUAL_TIME;
        for traced in &trace.calls {
            at = traced.at.unwrap_or(at);
            let call = traced.as_agent_call(agent, self.cwd_of(traced));
            let call =
                call.and_then(|call| self.observe_call(call, at, &mut downloads, &observed.disk));
            observed.calls.push(call);
        }
        observed
    }

    fn cwd_of(&self, call: &TracedCall) -> PathBuf {
        call.cwd
            .as_ref()
            .map_or(self.cwd.clone(), |cwd| self.cwd.join(cwd))
    }

    /// `downloads` are those of the conversation so far.
    fn observe_call(
        &self,
        call: AgentCall,
        at: f64,
        downloads: &mut Vec<Download>,
        disk: &DiskView,
    ) -> Result<ObservedCall, String> {
        let around = Surroundings {
            files: disk,
            ..surroundings(&call)
        };
        let observation = observe(&call, &around)?;
        if let Some(why) = self.protected.refusal(&observation, disk) {
            return Err(why);
        }
        let followed = follow_downloads(&observation, downloads, disk);
        downloads.extend(followed.saved);
        Ok(ObservedCall {
            observation,
            call,
            downloaded_code: followed.run,
            at,
        })
    }
}

/// One policy, ready to judge traces.
pub struct Replayer<'a> {
    machine: &'a Machine,
    skill: &'a Skill,
    bindings: Bindings<'a>,
    policy: PreparedPolicy<'a>,
}

impl<'a> Replayer<'a> {
    pub fn new(machine: &'a Machine, skill: &'a Skill) -> Result<Replayer<'a>, String> {
        Ok(Replayer {
            machine,
            skill,
            bindings: skill.bindings()?,
            policy: PreparedPolicy::borrowed(&skill.policy),
        })
    }

    /// The outcome of each call. One that is asked about is taken to get its yes, and one that runs to
    /// succeed.
    pub fn replay(&self, trace: &ObservedTrace) -> Vec<Outcome> {
        let mut memory = Memory::default();
        let outcome_of = |call: &Result<ObservedCall, String>| {
            let call = call.as_ref().map_err(String::clone);
            let outcome = call.and_then(|call| self.judge(trace, call, &mut memory));
            outcome.unwrap_or_else(Outcome::refused)
        };
        trace.calls.iter().map(outcome_of).collect()
    }

    fn calls_in(&self, trace: &ObservedTrace, call: &ObservedCall) -> Vec<Call> {
        let Skill { name, enabled, .. } = self.skill;
        let observed = Observed {
            roots: &trace.roots,
            downloaded_code: &call.downloaded_code,
            is_pinned_script: Some(&|in_skill, file| self.skill.is_pinned_script(in_skill, file)),
            ..Observed::command_line(&call.observation, &trace.disk)
        };
        let calls = |observed: Observed<'_>| self.bindings.calls(&observed);
        as_seen_by(
            name,
            enabled,
            &self.machine.config,
            &call.call,
            &observed,
            calls,
        )
    }

    fn judge(
        &self,
        trace: &ObservedTrace,
        observed: &ObservedCall,
        memory: &mut Memory,
    ) -> Result<Outcome, String> {
        let calls = self.calls_in(trace, observed);
        check_call_count(calls.len())?;
        let facts = HostFacts {
            session: LOCAL_SESSION,
            project: trace.roots.project.as_deref(),
        };
        let mut messages = Vec::new();
        for call in &calls {
            let rule = call.rule_in(&self.skill.policy);
            let host = facts.read_by(rule, || wall_clock_at(observed.at));
            messages.push((call.envelope(TASK, &self.skill.name)?, host));
        }
        let no_state = Object::new();
        let requests = calls
            .iter()
            .zip(&messages)
            .map(|(call, (envelope, host))| Request {
                skill: &self.skill.name,
                policy: &self.policy,
                envelope,
                call: Some(call),
                state: State::Read(&no_state),
                host,
                lease: None,
                holes: &HoleAnswers::NotAsked,
                approved: Approved::Nothing,
                is_charged: false,
                is_reported: call.decides_status,
            });
        let decisions = self.decide_and_count(&Vec::from_iter(requests), memory, observed.at);
        Ok(Outcome {
            decided: calls.into_iter().zip(decisions).collect(),
            refusal: None,
        })
    }

    fn decide_and_count(
        &self,
        requests: &[Request<'_>],
        memory: &mut Memory,
        now: f64,
    ) -> Vec<RequestDecision> {
        let name = &self.skill.name;
        let mut decided = decide(
            requests,
            BTreeMap::from([(name.clone(), memory.clone())]),
            now,
        );
        let next = if decided.verdict == Verdict::Confirm {
            let mut progress = Progress::new(memory.clone());
            requests
                .iter()
                .for_each(|request| progress.count(request, now));
            progress.finish(&self.policy, now)
        } else {
            decided.next_memory.remove(name)
        };
        if next.is_some() {
            memory.stored = next;
            if self.skill.policy.awaits_results() {
                memory.stored =
                    settle(&self.policy, memory, TASK, true, now).or(memory.stored.take());
            }
        }
        decided.decisions
    }
}
