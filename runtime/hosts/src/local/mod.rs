//! Judges the calls of the one local agent, against the operator's folder.

mod tickets;

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::{Map, Value, json};
use skillguard_format::bundle::Rule;
use skillguard_format::condition::Path;
use skillguard_format::spelling::{clipped, joined, quoted};
use skillguard_format::{Evaluator, Policy, Verdict};
use skillguard_judge::Call;

use self::tickets::Ticketed;
use crate::object::{Object, object_json, value_at};
use crate::operator::config::Config;
use crate::operator::store::{Approval, LogEntry, Store};
use crate::operator::{Home, Skill};
use crate::ruling::{Question, Ruling, broken_promise, fill_holes, lease_json, promised_fields};
use crate::{digest, now, random_id, state};

pub const SENDER: &str = "agent";
pub(crate) const APPROVAL_SECONDS: f64 = 600.0;
const MAX_CALLS: usize = 200;

pub struct Attempt<'s> {
    pub skill: &'s Skill,
    pub call: Call,
}

/// What becomes of a `confirm`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Asking<'a> {
    /// Nothing is changed, whatever the verdict.
    Nobody,
    /// It is recorded, and passes once when someone has approved its id.
    ById,
    /// The host asks its user, and reports under this ticket if the call then ran.
    Host(&'a str),
}

pub struct Judgement {
    pub verdict: Verdict,
    /// One for each attempt.
    pub rulings: Vec<Ruling>,
    pub approval: Option<String>,
    /// For the agent and its user.
    pub summary: String,
}

pub struct Local<'a> {
    pub home: &'a Home,
    pub config: &'a Config,
    /// For the log.
    pub host: &'a str,
}

/// An attempt, with all that is gathered before the database is locked.
struct Prepared<'a> {
    attempt: &'a Attempt<'a>,
    policy: Cow<'a, Policy>,
    envelope: String,
    holes: Option<Result<Map<String, Value>, String>>,
}

/// One run through the attempts, as if each `confirm` had its yes.
#[derive(Default)]
struct Pass {
    rulings: Vec<Ruling>,
    memory: BTreeMap<String, String>,
    ticketed: Vec<Ticketed>,
}

impl<'a> Prepared<'a> {
    fn new(attempt: &'a Attempt<'a>) -> Result<Prepared<'a>, String> {
        let (id, recipient, payload) = (
            random_id()?,
            quoted(&attempt.skill.name),
            attempt.call.payload(),
        );
        let envelope = format!(
            r#"{{"id":"{id}","type":"command","sender_id":"{SENDER}","recipient_id":{recipient},"task_id":"{id}","payload":{payload}}}"#
        );
        Ok(Prepared {
            attempt,
            policy: attempt.call.policy(&attempt.skill.policy),
            envelope,
            holes: None,
        })
    }

    fn rule(&self) -> Option<&Rule> {
        self.policy.rule_of(&self.attempt.call.action)
    }

    fn reads_sources(&self) -> bool {
        let mut paths = self
            .rule()
            .into_iter()
            .flat_map(|rule| &rule.clauses)
            .flat_map(|clause| clause.check.paths());
        paths.any(|path| path.is_state() && path.after(&["state", "host"]).is_none())
    }
}

impl Local<'_> {
    /// `text` is the call as the agent wrote it. An error must block it.
    pub fn judge(
        &self,
        attempts: &[Attempt<'_>],
        text: &str,
        asking: Asking<'_>,
    ) -> Result<Judgement, String> {
        if attempts.len() > MAX_CALLS {
            return Err(format!(
                "this holds more than {MAX_CALLS} guarded calls; make them a few at a time"
            ));
        }
        let store = self.home.store()?;
        let mut all: Vec<_> = attempts
            .iter()
            .map(Prepared::new)
            .collect::<Result<_, String>>()?;
        loop {
            let mut states = BTreeMap::new();
            for skill in all
                .iter()
                .filter(|one| one.reads_sources())
                .map(|one| one.attempt.skill)
            {
                states
                    .entry(skill.name.as_str())
                    .or_insert_with(|| self.state_of(skill));
            }
            // A model is slow, so a hole is filled outside the lock, and all is then read anew.
            let settled =
                store.atomically(|| {
                    let now = now();
                    let pass = pass(&store, &all, &states, now)?;
                    match all.iter().zip(&pass.rulings).position(|(one, ruling)| {
                        one.holes.is_none() && !ruling.open_holes.is_empty()
                    }) {
                        Some(at) => Ok(Err((at, pass.rulings[at].open_holes.clone()))),
                        None => self
                            .conclude(&store, attempts, text, pass, asking, now)
                            .map(Ok),
                    }
                })?;
            match settled {
                Ok(judgement) => return Ok(judgement),
                Err((at, open)) => {
                    let Prepared {
                        policy,
                        envelope,
                        holes,
                        ..
                    } = &mut all[at];
                    *holes = Some(fill_holes(
                        self.config.holes.as_ref(),
                        &self.home.path,
                        policy,
                        &open,
                        envelope,
                    ));
                }
            }
        }
    }

    /// Reads the sources, and gives the fields that the policy names and they lack.
    pub fn absent_fields<'s>(&self, skill: &'s Skill) -> Result<Vec<&'s Path>, String> {
        let state = object_json(&self.state_of(skill)?, &[]);
        let is_absent = |path: &&Path| {
            let keys = path.after(&["state"]).filter(|keys| {
                keys.first()
                    .is_some_and(|key| key != "lease" && key != "host")
            });
            keys.is_some_and(|keys| !value_at(&state, keys).exists())
        };
        Ok(skill
            .policy
            .fields
            .iter()
            .map(|field| &field.path)
            .filter(is_absent)
            .collect())
    }

    fn state_of(&self, skill: &Skill) -> Result<Object, String> {
        let sources = self
            .config
            .state
            .iter()
            .filter(|source| source.serves(&skill.name));
        let mut files = sources
            .clone()
            .flat_map(|source| source.files(&self.home.path));
        let is_own = |file: &std::path::PathBuf| {
            file.starts_with(&skill.enabled.folder) && !file.starts_with(&self.home.path)
        };
        match files.find(is_own) {
            Some(file) => Err(format!(
                "`{}` lies inside the skill, which may not supply its own state; move it",
                file.display()
            )),
            None => state::read(sources, &self.home.path),
        }
    }

    fn conclude(
        &self,
        store: &Store,
        attempts: &[Attempt<'_>],
        text: &str,
        pass: Pass,
        asking: Asking<'_>,
        now: f64,
    ) -> Result<Judgement, String> {
        let judged = || attempts.iter().zip(&pass.rulings);
        let line = |(Attempt { skill, call }, ruling): (&Attempt<'_>, &Ruling)| {
            let args = if call.args == "{}" {
                String::new()
            } else {
                format!(" {}", clipped(call.args.clone(), 1000))
            };
            format!(
                "{} {} of {}{args}: {}",
                ruling.verdict.name(),
                quoted(&call.action),
                skill.name,
                ruling.reasons()
            )
        };
        let summary = joined(
            judged()
                .filter(|(_, ruling)| ruling.verdict != Verdict::Allow)
                .map(line),
            "\n",
        );
        let mut verdict = pass
            .rulings
            .iter()
            .map(|ruling| ruling.verdict)
            .max()
            .unwrap_or(Verdict::Allow);
        let (mut approval, mut note) = (None, String::new());
        if verdict == Verdict::Confirm && asking != Asking::Nobody {
            // Where the arguments are not all known, only the very same text is the same call.
            let identity = |Attempt { skill, call }: &Attempt<'_>| {
                json!([
                    SENDER,
                    skill.enabled.policy,
                    call.action,
                    call.args,
                    call.cwd,
                    (!call.is_resolved()).then_some(text)
                ])
            };
            let fingerprint = digest(attempts.iter().map(identity).collect::<Value>().to_string());
            let numbered = pass.rulings.iter().enumerate();
            let failures: Vec<_> = numbered
                .flat_map(|(at, ruling)| {
                    ruling
                        .failed
                        .iter()
                        .map(move |failed| format!("{at} {}", failed.id))
                })
                .collect();
            let covers = |known: &Approval| {
                let shown: Vec<String> = serde_json::from_str(&known.failures).unwrap_or_default();
                known.fingerprint == fingerprint
                    && failures.iter().all(|failure| shown.contains(failure))
            };
            match (
                store
                    .approvals(now)?
                    .into_iter()
                    .filter(covers)
                    .max_by_key(|known| known.is_approved),
                asking,
            ) {
                (Some(known), _) if known.is_approved => {
                    store.forget_approval(&known.id)?;
                    (verdict, note) = (Verdict::Allow, format!("approved as {}", known.id));
                }
                (_, Asking::Host(ticket)) => {
                    store.issue_ticket(ticket, &json!(pass.ticketed).to_string(), now)?
                }
                (Some(known), _) => approval = Some(known.id),
                (None, _) => {
                    let is_plain = attempts.iter().all(|attempt| attempt.call.is_resolved());
                    let summary = if is_plain {
                        summary.clone()
                    } else {
                        format!("{summary}\nin: {}", clipped(text.to_owned(), 2000))
                    };
                    let (id, failures, expires_at) = (
                        random_id()?,
                        json!(failures).to_string(),
                        now + APPROVAL_SECONDS,
                    );
                    store.ask(
                        &Approval {
                            id: id.clone(),
                            fingerprint,
                            failures,
                            summary,
                            expires_at,
                            is_approved: false,
                        },
                        now,
                    )?;
                    approval = Some(id);
                }
            }
        }
        if asking != Asking::Nobody {
            pass.memory
                .iter()
                .filter(|_| verdict == Verdict::Allow)
                .try_for_each(|(skill, json)| store.set_memory(skill, json))?;
            for (Attempt { skill, call }, ruling) in judged() {
                let note = if ruling.verdict < verdict {
                    "held back with another call in the same command"
                } else {
                    &note
                };
                let entry = self.entry(&skill.name, &call.action, &call.args, verdict, note);
                store.append(&LogEntry {
                    failed: json!(ruling.failed),
                    ..entry
                })?;
            }
        }
        Ok(Judgement {
            verdict,
            rulings: pass.rulings,
            approval,
            summary,
        })
    }

    fn entry(
        &self,
        skill: &str,
        action: &str,
        args: &str,
        verdict: Verdict,
        note: &str,
    ) -> LogEntry {
        let [host, skill, action, verdict, note] =
            [self.host, skill, action, verdict.name(), note].map(str::to_owned);
        LogEntry {
            at: now(),
            host,
            skill,
            action,
            args: clipped(args.to_owned(), 2000),
            verdict,
            failed: json!([]),
            note,
        }
    }

    /// Logs a denial that no policy made.
    pub(crate) fn log_refusal(&self, what: &str, why: &str) -> Result<(), String> {
        let entry = self.entry("", &clipped(what.to_owned(), 200), "{}", Verdict::Deny, why);
        let store = self.home.store()?;
        store.atomically(|| store.append(&entry))
    }
}

fn pass(
    store: &Store,
    all: &[Prepared<'_>],
    states: &BTreeMap<&str, Result<Object, String>>,
    now: f64,
) -> Result<Pass, String> {
    let (mut pass, leases, nothing) = (
        Pass::default(),
        store.leases(now)?,
        (Object::new(), Map::new()),
    );
    for one in all {
        let Attempt { skill, call } = one.attempt;
        let sources = match states
            .get(skill.name.as_str())
            .filter(|_| one.reads_sources())
        {
            Some(Err(why)) => {
                pass.rulings.push(Ruling::denial("state", why));
                continue;
            }
            found => found
                .and_then(|state| state.as_ref().ok())
                .unwrap_or(&nothing.0),
        };
        let lease = leases
            .iter()
            .find(|lease| lease.grantee == SENDER && lease.action == call.action);
        let mut added = vec![(
            "host",
            json!({"cwd": call.cwd.as_ref().map(|cwd| cwd.to_string_lossy())}).to_string(),
        )];
        added.extend(lease.map(|lease| ("lease", lease_json(lease))));
        let state = object_json(sources, &added);
        let memory = pass
            .memory
            .get(&skill.name)
            .cloned()
            .map_or_else(|| store.memory(&skill.name), |json| Ok(Some(json)))?;
        let holes = one
            .holes
            .as_ref()
            .and_then(|holes| holes.as_ref().ok())
            .unwrap_or(&nothing.1);
        let question = Question {
            envelope: &one.envelope,
            state: &state,
            now,
            memory: memory.as_deref(),
            holes,
        };
        let mut evaluator = Evaluator::new(&one.policy);
        let broken = broken_promise(&promised_fields(&one.policy, one.rule()), &state);
        let mut ruling = broken.unwrap_or_else(|| question.put(&mut evaluator, false));
        if let Some(Err(why)) = &one.holes {
            ruling.explain(why);
        }
        let next = match ruling.verdict {
            Verdict::Allow => ruling.memory.clone(),
            Verdict::Confirm => question.put(&mut evaluator, true).memory,
            Verdict::Replan | Verdict::Deny => None,
        };
        pass.memory
            .extend(next.map(|json| (skill.name.clone(), json)));
        pass.rulings.push(ruling);
        let (skill, action, args) = (skill.name.clone(), call.action.clone(), call.args.clone());
        pass.ticketed.push(Ticketed {
            skill,
            action,
            args,
            envelope: one.envelope.clone(),
            state,
        });
    }
    Ok(pass)
}
