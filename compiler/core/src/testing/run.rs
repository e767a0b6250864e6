//! Runs the tests that are written in a policy, and sees which clauses they make fail.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Value, json};
use skillguard_format::bundle::Rule;
use skillguard_format::condition::{ARGS, Path};
use skillguard_format::spelling::{joined, quoted};
use skillguard_format::{Decision, Evaluator, Policy, Verdict};
use skillguard_judge::Bindings;
use skillguard_judge::shell::{self, Surroundings};

use super::{Message, Setting, Step, TestCase};
use crate::analysis::Analysis;
use crate::files::{Files, Location};
use crate::index::RuleSource;
use crate::request::{self, merge};

const REQUEST_KEYS: [&str; 6] = ["state", "now", "envelope", "memory", "holes", "confirmed"];

pub struct TestFailure {
    pub at: Location,
    /// Several lines.
    pub message: String,
}

pub struct TestResults<'a> {
    pub outcomes: Vec<(&'a TestCase, Option<TestFailure>)>,
    /// How many clauses the source has.
    pub clauses: usize,
    /// The clauses that no test made fail, with their ids.
    pub never_failed: Vec<(Location, String)>,
}

/// Runs the tests that `wanted` takes. `None` if the policy did not compile.
pub fn run_tests<'a>(
    analysis: &'a Analysis,
    files: &dyn Files,
    wanted: impl Fn(&TestCase) -> bool,
) -> Option<TestResults<'a>> {
    let policy = analysis.runnable_policy()?;
    let mut runner = Runner {
        analysis,
        policy,
        files,
        evaluator: Evaluator::new(policy),
        failed: HashSet::new(),
    };
    let outcomes = analysis
        .tests
        .iter()
        .filter(|test| wanted(test))
        .map(|test| (test, runner.run(test).err()))
        .collect();
    let mut clauses = BTreeMap::new();
    for (rule, source) in runner.rules() {
        for (clause, place) in rule.clauses.iter().zip(&source.clauses) {
            clauses.entry(place.at).or_insert_with(|| clause.id.clone());
        }
    }
    let count = clauses.len();
    Some(TestResults {
        outcomes,
        clauses: count,
        never_failed: clauses
            .into_iter()
            .filter(|(at, _)| !runner.failed.contains(at))
            .collect(),
    })
}

struct Runner<'a> {
    analysis: &'a Analysis,
    policy: &'a Policy,
    files: &'a dyn Files,
    evaluator: Evaluator,
    failed: HashSet<Location>,
}

impl<'a> Runner<'a> {
    fn rules(&self) -> impl Iterator<Item = (&'a Rule, &'a RuleSource)> + use<'a> {
        self.policy.rules().zip(
            self.analysis
                .index
                .actions
                .iter()
                .chain(&self.analysis.index.events),
        )
    }

    fn run(&mut self, test: &TestCase) -> Result<(), TestFailure> {
        let mut world = json!({"state": {}, "now": request::number(request::NOW)});
        let mut sent: Vec<(Location, Option<Decision>)> = Vec::new();
        for (at, step) in &test.steps {
            let now = world["now"].as_f64().unwrap_or(request::NOW);
            let fail = |message| TestFailure { at: *at, message };
            match step {
                Step::Given(path) => merge(&mut world, self.fixture(path).map_err(fail)?),
                Step::Set { path, value } => {
                    let value = match value {
                        Setting::Value(value) => Some(value.clone()),
                        Setting::Time {
                            offset,
                            as_text: true,
                        } => Some(request::rfc3339(now + offset)),
                        Setting::Time { offset, .. } => Some(request::number(now + offset)),
                        Setting::Absent => None,
                    };
                    request::write(&mut world, &path.0, value);
                }
                Step::Wait(seconds) => world["now"] = request::number(now + seconds),
                Step::Send {
                    message: Message::Call(line),
                    sender,
                } => {
                    sent.push((
                        *at,
                        self.call(&mut world, line, sender.as_deref())
                            .map_err(fail)?,
                    ));
                }
                Step::Send { message, sender } => {
                    sent.push((
                        *at,
                        Some(self.send(&mut world, message, sender.as_deref(), None)),
                    ));
                }
                Step::Expect { verdict, failed } => self
                    .compare(*verdict, failed.as_deref(), &sent)
                    .map_err(fail)?,
            }
        }
        Ok(())
    }

    /// A fixture is a state, or a request in whole or in part.
    fn fixture(&self, path: &std::path::Path) -> Result<Value, String> {
        let unreadable = |why: String| format!("cannot read `{}`: {why}", path.display());
        let text = self.files.read(path).map_err(unreadable)?;
        let fixture: Value =
            serde_json::from_str(&text).map_err(|error| unreadable(error.to_string()))?;
        skillguard_core::validate(&text)
            .map_err(|flaw| unreadable(format!("it {} at byte {}", flaw.problem, flaw.offset)))?;
        let keys = fixture
            .as_object()
            .ok_or_else(|| unreadable("a fixture is a JSON object".to_owned()))?;
        let is_request = fixture["state"].is_object()
            && keys.keys().all(|key| REQUEST_KEYS.contains(&key.as_str()));
        Ok(if is_request {
            fixture
        } else {
            json!({"state": fixture})
        })
    }

    /// As a hook would judge the line, typed in the skill's folder: the strictest decision stands.
    /// There is none if no binding concerns it.
    fn call(
        &mut self,
        world: &mut Value,
        line: &str,
        sender: Option<&str>,
    ) -> Result<Option<Decision>, String> {
        let folder =
            std::path::Path::new(world["state"]["host"]["cwd"].as_str().unwrap_or("/skill"))
                .to_owned();
        let around = Surroundings {
            cwd: Some(folder.clone()),
            variables: BTreeMap::new(),
            real_path: &|path| Some(shell::tidy(path)),
        };
        let (mut trial, mut strictest) = (world.clone(), None::<Decision>);
        for call in
            Bindings::new(self.policy, &folder)?.calls(&shell::parse(line, &around), &around)
        {
            let args = serde_json::from_str(&call.args)
                .map_err(|error| format!("the call's arguments cannot be read: {error}"))?;
            request::write(
                &mut trial,
                &Path::of(&["state", "host", "cwd"]).0,
                call.cwd.as_ref().map(|cwd| json!(cwd)),
            );
            let message = Message::Action {
                name: call.action.clone(),
                args: Some(args),
            };
            let decision = self.send(
                &mut trial,
                &message,
                sender,
                Some(&mut Evaluator::new(&call.policy(self.policy))),
            );
            strictest = strictest
                .filter(|known| known.verdict() >= decision.verdict())
                .or(Some(decision));
        }
        if let Some(memory) = trial.get("memory").filter(|_| {
            strictest
                .iter()
                .all(|known| known.verdict() == Verdict::Allow)
        }) {
            world["memory"] = memory.clone();
        }
        Ok(strictest)
    }

    fn send(
        &mut self,
        world: &mut Value,
        message: &Message,
        sender: Option<&str>,
        evaluator: Option<&mut Evaluator>,
    ) -> Decision {
        let (policy, mut asked) = (self.policy, world.clone());
        let (on, rule) = match message {
            Message::Call(_) => ("command", None),
            Message::Action { name, .. } => {
                let position = policy
                    .actions
                    .iter()
                    .position(|action| action.name == *name);
                (
                    position
                        .and_then(|at| policy.actions[at].on.first())
                        .map_or("command", String::as_str),
                    position,
                )
            }
            Message::Event { on, task_state } => {
                let find = |state: &Option<String>| {
                    policy
                        .events
                        .iter()
                        .position(|event| event.on == *on && event.task_state == *state)
                };
                (
                    on.as_str(),
                    find(task_state)
                        .or_else(|| find(&None))
                        .map(|at| policy.actions.len() + at),
                )
            }
        };
        asked["envelope"] = request::envelope(on, "agent");
        merge(
            &mut asked["envelope"],
            world.get("envelope").cloned().unwrap_or(json!({})),
        );
        let mut put = |path: &[&str], value: Option<Value>| {
            request::write(&mut asked, &Path::of(path).0, value)
        };
        if let Some(sender) = sender {
            put(&["envelope", "sender_id"], Some(sender.into()));
        }
        match message {
            Message::Action { name, args } => {
                put(
                    &["envelope", "payload", "action"],
                    Some(name.as_str().into()),
                );
                args.iter().for_each(|args| put(&ARGS, Some(args.clone())));
            }
            Message::Event { task_state, .. } => {
                put(&["envelope", "type"], Some(on.into()));
                put(&["envelope", "payload", "action"], None);
                task_state.iter().for_each(|state| {
                    put(&["envelope", "task_state"], Some(state.as_str().into()))
                });
            }
            Message::Call(_) => {}
        }
        let decision = evaluator
            .unwrap_or(&mut self.evaluator)
            .decide(asked.to_string().as_bytes())
            .clone();
        if let Some(memory) = decision
            .memory()
            .and_then(|memory| serde_json::from_str(memory).ok())
        {
            world["memory"] = memory;
        }
        if let Some((rule, source)) = rule.and_then(|position| self.rules().nth(position)) {
            let failed = rule
                .clauses
                .iter()
                .zip(&source.clauses)
                .filter(|(clause, _)| decision.failed().any(|failure| failure.id == clause.id));
            self.failed.extend(failed.map(|(_, place)| place.at));
        }
        decision
    }

    fn compare(
        &self,
        verdict: Verdict,
        failed: Option<&[String]>,
        sent: &[(Location, Option<Decision>)],
    ) -> Result<(), String> {
        let Some(((_, last), earlier)) = sent.split_last() else {
            return Err("nothing was sent".to_owned());
        };
        let Some(last) = last else {
            let passes = format!(
                "expected: {}\n  actual: no binding concerns this call, so a hook lets it pass",
                verdict.name()
            );
            return if verdict == Verdict::Allow {
                Ok(())
            } else {
                Err(passes)
            };
        };
        let actual: Vec<&str> = last.failed().map(|failure| failure.id).collect();
        let same_ids = |ids: &[String]| {
            ids.iter().map(String::as_str).collect::<HashSet<_>>()
                == actual.iter().copied().collect()
        };
        if last.verdict() == verdict && failed.is_none_or(same_ids) {
            return Ok(());
        }
        let list = |ids: Vec<String>| format!(" [{}]", joined(ids, ", "));
        let mut lines = vec![
            format!(
                "expected: {}{}",
                verdict.name(),
                failed.map_or(String::new(), |ids| list(
                    ids.iter().map(|id| quoted(id)).collect()
                ))
            ),
            format!(
                "  actual: {}{}",
                last.verdict().name(),
                if actual.is_empty() {
                    String::new()
                } else {
                    list(actual.iter().map(|id| quoted(id)).collect())
                }
            ),
        ];
        lines.extend(
            last.failed()
                .map(|failure| format!("    {}: {}", failure.id, failure.reason)),
        );
        for (at, decision) in earlier
            .iter()
            .filter_map(|(at, decision)| Some((at, decision.as_ref()?)))
        {
            if let Some(failure) = decision.failed().next() {
                let line = self.analysis.sources[at.file].position(at.span.start).0;
                lines.push(format!(
                    "the message on line {line} got {}: {}",
                    decision.verdict().name(),
                    failure.reason
                ));
            }
        }
        Err(lines.join("\n"))
    }
}
