//! Takes one tool call from its input to a decision, and counts it if it is allowed.

use std::collections::BTreeSet;

use serde_json::value::RawValue;
use skillguard_format::Verdict;
use skillguard_format::bundle::Rule;
use skillguard_observe::FileSystem;

use super::Guard;
use super::examining::{Attempt, Examination, Scene};
use super::memory::GuardMemory;
use super::messages::{Answer, Failure, GivenState, GuardDecision, Question, message};
use super::tools::ProgramCall;
use crate::json::{Object, parse_object};
use crate::matching::Roots;
use crate::{
    Approved, HoleAnswers, HostFacts, LOCAL_SESSION, Lease, Request, RequestDecision,
    SequenceDecision, State, check_call_count, decide, project_of, reads_sources,
};

/// What the guard has gathered for one attempt.
struct Facts {
    envelope: Box<RawValue>,
    host: Object,
    lease: Option<Lease>,
    /// The ids of its failures that have had a yes.
    approved: Vec<String>,
}

impl Attempt<'_> {
    fn rule(&self) -> Option<&Rule> {
        self.call.rule_in(self.skill.policy.policy())
    }

    fn reads_state(&self) -> bool {
        self.rule().is_some_and(reads_sources)
    }

    /// Takes a use of the lease that covers it, if its rule reads one.
    fn take_lease(&self, envelope: &RawValue, leases: &mut [Lease]) -> Option<Lease> {
        self.rule().filter(|rule| rule.reads(&["state", "lease"]))?;
        let covers = |lease: &&mut Lease| lease.covers(self.skill.name(), envelope);
        let lease = leases.iter_mut().find(covers)?;
        let taken = lease.clone();
        lease.spend();
        Some(taken)
    }

    fn approved_ids(&self, approved: &[Failure]) -> Vec<String> {
        let is_own = |failure: &&Failure| {
            failure.skill == self.skill.name() && failure.action == self.call.action
        };
        let own = approved.iter().filter(is_own);
        own.map(|failure| failure.id.clone()).collect()
    }
}

impl Guard {
    /// An error must deny the call. It leaves the memory as it was.
    pub(super) fn check(
        &self,
        question: &Question,
        memory: &mut GuardMemory,
        files: &dyn FileSystem,
    ) -> Result<Answer, String> {
        let settings = &self.settings;
        let roots = Roots {
            project: project_of(&settings.cwd, settings.home.as_deref(), files),
            home: settings.home.clone(),
            temporary: settings.temporary.clone(),
        };
        let tool = ProgramCall::read(&question.tool, &question.input, &settings.tools)?;
        let scene = Scene {
            files,
            roots: &roots,
            downloads: &memory.downloads,
        };
        let Examination { attempts, saved } =
            self.examine(&tool, question.cwd.as_deref(), &scene)?;
        check_call_count(attempts.len())?;
        let state = match &question.state {
            None if attempts.iter().any(Attempt::reads_state) => return Ok(Answer::NeedsState),
            None => Ok(Object::new()),
            Some(GivenState::Json(json)) => {
                parse_object(json).map_err(|why| format!("the state {why}"))
            }
            Some(GivenState::Error(why)) => Err(format!("the state cannot be read: {why}")),
        };

        let task = format!("call-{}", memory.tasks);
        let mut leases = memory.leases.clone();
        leases.retain(|lease| question.now < lease.expires_at);
        let host = HostFacts {
            session: question.session.as_deref().unwrap_or(LOCAL_SESSION),
            project: roots.project.as_deref(),
        };
        let mut facts = Vec::new();
        for attempt in &attempts {
            let skill = attempt.skill.name();
            let envelope = attempt.call.envelope_from(&settings.sender, &task, skill)?;
            facts.push(Facts {
                host: host.read_by(attempt.rule(), || question.now + question.utc_offset),
                lease: attempt.take_lease(&envelope, &mut leases),
                approved: attempt.approved_ids(&question.approved),
                envelope,
            });
        }
        let decided = decide_attempts(&attempts, &facts, &state, question, memory);

        let mut decision = describe(&attempts, decided.verdict, decided.decisions);
        if decided.verdict == Verdict::Allow {
            memory.skills.extend(decided.next_memory);
            memory.leases = leases;
            memory.tasks = memory.tasks.wrapping_add(u64::from(!attempts.is_empty()));
            for download in saved {
                if !memory.downloads.contains(&download) {
                    memory.downloads.push(download);
                }
            }
            let mut rules = attempts.iter().filter_map(Attempt::rule);
            decision.task = rules.any(Rule::awaits_result).then_some(task);
        }
        Ok(Answer::Decided(decision))
    }
}

fn decide_attempts(
    attempts: &[Attempt<'_>],
    facts: &[Facts],
    state: &Result<Object, String>,
    question: &Question,
    memory: &GuardMemory,
) -> SequenceDecision {
    let holes = match &question.holes {
        Some(answers) => HoleAnswers::Given(answers.clone()),
        None => HoleAnswers::NotAsked,
    };
    let state = match state {
        Ok(state) => State::Read(state),
        Err(why) => State::Unreadable(why),
    };
    let requests = attempts.iter().zip(facts).map(|(attempt, facts)| Request {
        skill: attempt.skill.name(),
        policy: &attempt.skill.policy,
        envelope: &facts.envelope,
        call: Some(&attempt.call),
        state,
        host: &facts.host,
        lease: facts.lease.as_ref(),
        holes: &holes,
        approved: Approved::Failures(&facts.approved),
        is_charged: false,
        is_reported: attempt.call.decides_status,
    });
    let skills = attempts.iter().map(|attempt| attempt.skill.name());
    let memories = skills.map(|name| (name.to_owned(), memory.of_skill(name)));
    decide(&Vec::from_iter(requests), memories.collect(), question.now)
}

fn describe(
    attempts: &[Attempt<'_>],
    verdict: Verdict,
    decisions: Vec<RequestDecision>,
) -> GuardDecision {
    let mut failed = Vec::new();
    let mut lines = Vec::new();
    let mut open_holes = BTreeSet::new();
    for (Attempt { skill, call }, mut decision) in attempts.iter().zip(decisions) {
        if decision.verdict() == Verdict::Allow {
            continue;
        }
        // Otherwise the line would advise `skillc lease grant`, whose leases a guard does not see.
        if let Some(lease) = &mut decision.missing_lease {
            lease.would_help = false;
        }
        lines.push(decision.line_about(call, skill.name()));
        open_holes.extend(decision.open_holes);
        failed.extend(decision.reasons.into_iter().map(|reason| Failure {
            skill: skill.name().to_owned(),
            action: call.action.clone(),
            id: reason.id,
            reason: reason.text,
            verdict: reason.verdict.name().to_owned(),
        }));
    }
    GuardDecision {
        verdict: verdict.name(),
        failed,
        open_holes: Vec::from_iter(open_holes),
        message: match verdict {
            Verdict::Allow => String::new(),
            Verdict::Confirm | Verdict::Replan | Verdict::Deny => {
                message(verdict, &lines.join("\n"))
            }
        },
        task: None,
    }
}
