//! Real requests for the steps of a way, which the evaluator has been seen to allow one after another.

use serde_json::Value;
use skillguard_core::{Verdict, field};
use skillguard_format::bundle::{Check, Clause, Otherwise};
use skillguard_format::condition::{Condition, Path, Term};
use skillguard_format::program::{Constant, Operand, Predicate, Test};
use skillguard_format::spelling::joined;
use skillguard_format::{Evaluator, Policy};

use super::Rules;
use super::search::{Step, described};
use crate::diagnostic::Counterexample;
use crate::lint::example::shown;
use crate::lint::rule::LintedRule;
use crate::prove::{RuleId, replay};
use crate::request::{self, USUAL_TASK};

/// A sentence gives the values of this many of the paths in a `when`.
const MAX_SHOWN_PATHS: usize = 3;

pub(super) struct Sequence {
    steps: Vec<Step>,
    /// One for each step, with the memory that the one before has left.
    pub requests: Vec<Value>,
    /// The paths that the last call's `when` reads.
    when_paths: Vec<Path>,
    /// The first way of replaying under which the requests pass.
    pub replay: Replay,
}

/// How requests are put to the evaluator. A `test` can repeat them only if neither holds.
#[derive(Clone, Copy)]
pub(super) struct Replay {
    /// The limits forget each request before the next.
    pub ignores_limits: bool,
    /// A result is taken as a host's own report is.
    pub skips_result_blocks: bool,
}

impl Sequence {
    /// `when` has to hold of the last request.
    pub fn find(rules: &Rules<'_>, steps: &[Step], when: Option<&Condition>) -> Option<Sequence> {
        let policy = &rules.survey.checked.policy;
        let request_for = |position: usize, key: Option<&Value>| {
            let last = (position + 1 == steps.len()).then_some(LastCall { when });
            request_for(rules, steps[position], last, key)
        };
        // All steps need the same key. Any of them may be the one that allows only some.
        let key_path = policy
            .rules()
            .find_map(|rule| rule.phase_by.as_ref()?.path());
        let key_of = |position| request::read(&request_for(position, None)?, &key_path?.0).cloned();
        let keys = (0..steps.len())
            .rev()
            .filter(|_| key_path.is_some())
            .map(key_of);
        let mut tried = Vec::new();
        for key in keys.chain([None]) {
            if tried.contains(&key) {
                continue;
            }
            let requests: Option<Vec<Value>> = (0..steps.len())
                .map(|position| request_for(position, key.as_ref()))
                .collect();
            if let Some(sequence) =
                requests.and_then(|requests| Sequence::confirmed(policy, steps, &requests, when))
            {
                return Some(sequence);
            }
            tried.push(key);
        }
        None
    }

    /// The sequence, if the evaluator allows each request.
    fn confirmed(
        policy: &Policy,
        steps: &[Step],
        requests: &[Value],
        when: Option<&Condition>,
    ) -> Option<Sequence> {
        let part = part_of(policy, steps);
        let mut replays = [(false, false), (true, false), (false, true), (true, true)]
            .into_iter()
            .map(|(ignores_limits, skips_result_blocks)| Replay {
                ignores_limits,
                skips_result_blocks,
            });
        let (requests, replay) =
            replays.find_map(|replay| Some((replay.run(&part, steps, requests)?, replay)))?;
        let mut when_paths = Vec::new();
        if let Some(when) = when {
            holds(when, policy, steps.last()?, requests.last()?).then_some(())?;
            for path in when.paths() {
                if !when_paths.contains(path) && when_paths.len() < MAX_SHOWN_PATHS {
                    when_paths.push(path.clone());
                }
            }
        }
        Some(Sequence {
            steps: steps.to_vec(),
            requests,
            when_paths,
            replay,
        })
    }

    pub fn last_rule(&self) -> Option<RuleId> {
        self.steps.last()?.rule()
    }

    pub fn counterexample(&self, policy: &Policy) -> Counterexample {
        let mut earlier = self.requests.clone();
        let request = earlier.pop().unwrap_or_default();
        let mut sentence = format!("allows {}", described(policy, &self.steps));
        if !self.when_paths.is_empty() {
            let value = |path: &Path| format!("`{path}` is {}", shown(&request, path));
            sentence += &format!(
                " when {}",
                joined(self.when_paths.iter().map(value), " and ")
            );
        }
        if earlier.iter().any(|request| request["confirmed"] == true) {
            sentence += ", with a person's yes to an earlier call";
        }
        Counterexample {
            sentence,
            request,
            earlier,
        }
    }
}

/// What is asked of the forbidden call. No person says yes to it.
struct LastCall<'a> {
    when: Option<&'a Condition>,
}

/// A request that the step's rule allows in the step's phase, with no memory.
fn request_for(
    rules: &Rules<'_>,
    step: Step,
    last: Option<LastCall<'_>>,
    key: Option<&Value>,
) -> Option<Value> {
    let Step::Call { rule: id, phase } = step else {
        return Some(request::report_of_success());
    };
    let mut rule = rules.rule(id);
    let is_confirmed =
        Operand::Field(field::CONFIRMED).holds(Predicate::OneOf(vec![Constant::of(&true.into())]));
    let mut goal = place_in_way(&mut rule, phase, key);
    match last {
        Some(LastCall { when }) => {
            goal.push(rule.allowed.clone());
            goal.extend(when.map(|when| rule.lowering.condition(when)));
        }
        None => goal.push(rule.tests.at_most(Verdict::Allow, &is_confirmed)),
    }
    let has_task = Operand::Field(field::TASK_ID).one_of_texts([USUAL_TASK]);
    let wishes = vec![!Operand::Field(field::CONFIRMED).exists(), has_task];
    let mut request = rule
        .example(&Vec::from_iter(&goal), wishes, |_| String::new())?
        .request;
    request::write(&mut request, &Path::of(&["memory"]).0, None);
    Some(request)
}

/// The tests that a request is sent in the phase at this position, and for this key.
fn place_in_way(rule: &mut LintedRule<'_>, position: usize, key: Option<&Value>) -> Vec<Test> {
    let policy = rule.policy();
    let own = rule.id.rule(policy);
    let mut tests = Vec::new();
    if let Some(phase) = rule
        .lowering
        .phase(own)
        .filter(|_| !own.transitions.is_empty())
    {
        tests.push(phase.one_of_texts([&policy.phases[position]]));
    }
    if let Some((path, key)) = own.phase_by.as_ref().and_then(Term::path).zip(key) {
        tests.push(rule.wish(path, key.clone()));
    }
    tests
}

/// The policy without the actions that the steps do not call, since a large one takes long to load.
fn part_of(policy: &Policy, steps: &[Step]) -> Policy {
    let mut part = Policy::named(&policy.skill);
    part.envelope = policy.envelope.clone();
    part.phases = policy.phases.clone();
    part.holes = policy.holes.clone();
    part.events = policy.events.clone();
    for action in steps.iter().filter_map(|step| step.rule()?.action(policy)) {
        if !part.actions.iter().any(|known| known.name == action.name) {
            part.actions.push(action.clone());
        }
    }
    part
}

impl Replay {
    /// The requests, each with the memory that the one before has left, if all of them are allowed.
    fn run(self, policy: &Policy, steps: &[Step], requests: &[Value]) -> Option<Vec<Value>> {
        let mut deciding = Evaluator::new(policy);
        let mut settling = Evaluator::for_settling(policy);
        let mut requests = requests.to_vec();
        let mut memory: Option<Value> = None;
        for (step, request) in steps.iter().zip(&mut requests) {
            request::write(request, &Path::of(&["memory"]).0, memory.clone());
            let decision = match step {
                Step::Success if self.skips_result_blocks => replay(&mut settling, request),
                Step::Success | Step::Call { .. } => replay(&mut deciding, request),
            };
            if decision.verdict() != Verdict::Allow {
                return None;
            }
            memory = decision
                .memory()
                .and_then(|json| serde_json::from_str(json).ok());
            if let Some(memory) = memory.as_mut().filter(|_| self.ignores_limits) {
                forget_counters(memory);
            }
        }
        Some(requests)
    }
}

fn forget_counters(record: &mut Value) {
    request::write(record, &Path::of(&["counters"]).0, None);
    let keyed = record.get_mut("keys").and_then(Value::as_object_mut);
    keyed
        .into_iter()
        .flat_map(|keys| keys.values_mut())
        .for_each(forget_counters);
}

/// Whether the evaluator finds the condition true of a request that the step's action allows.
fn holds(condition: &Condition, policy: &Policy, step: &Step, request: &Value) -> bool {
    let mut with_condition = part_of(policy, &[*step]);
    for action in &mut with_condition.actions {
        action.rule.clauses.push(Clause {
            id: "when".to_owned(),
            check: Check::Require(condition.clone()),
            otherwise: Otherwise::Deny,
            message: None,
        });
    }
    replay(&mut Evaluator::new(&with_condition), request).verdict() == Verdict::Allow
}
