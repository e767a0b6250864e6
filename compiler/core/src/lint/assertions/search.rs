//! The shortest way through the phases of one key to a call that an assertion forbids.
//!
//! A step is taken wherever a rule's `from` lines let it be. What its clauses say is for the caller to
//! settle.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet, VecDeque};

use skillguard_format::Policy;
use skillguard_format::bundle::{Check, Otherwise, Rule, When};
use skillguard_format::spelling::{joined, quoted};

use crate::assertion::Order;
use crate::prove::{OverBudget, Proof, RuleId};

/// How many steps are tried for one assertion.
const MAX_WORK: usize = 20_000_000;

/// One message of a way.
#[derive(Clone, Copy)]
pub(super) enum Step {
    /// A message that the rule judges, in the phase at this position.
    Call { rule: RuleId, phase: usize },
    /// The report that completes the move that waits. A host makes it by itself, so no `on result`
    /// block can be relied on to refuse it.
    Success,
}

impl Step {
    pub fn rule(self) -> Option<RuleId> {
        match self {
            Step::Call { rule, .. } => Some(rule),
            Step::Success => None,
        }
    }
}

/// What memory holds for the key, and what the assertion remembers.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Situation {
    phase: usize,
    /// The phase that a move waits to lead to.
    pending: Option<usize>,
    /// An action after `after` has been allowed.
    is_after: bool,
}

pub(super) struct Search<'a> {
    pub policy: &'a Policy,
    pub order: &'a Order,
    /// The positions of the actions of which one has to end the way.
    pub targets: Vec<usize>,
    /// Whether a person may say yes to that last call. One may to any other.
    pub may_be_confirmed: bool,
    /// The rules whose clauses are known never to pass.
    pub impassable: HashSet<RuleId>,
    pub work: usize,
}

/// Whether some order of calls leads to a phase in which one of the actions runs.
pub(super) fn can_run(policy: &Policy, actions: impl Iterator<Item = usize>) -> Proof<bool> {
    let mut search = Search {
        policy,
        order: &Order::Any,
        targets: actions.collect(),
        may_be_confirmed: true,
        impassable: HashSet::new(),
        work: 0,
    };
    Ok(search.shortest_way()?.is_some())
}

/// Such as `"peek", then "send"`.
pub(super) fn described(policy: &Policy, steps: &[Step]) -> String {
    let name = |step: &Step| match step.rule() {
        Some(id @ RuleId::Action(_)) => quoted(&id.name(policy)),
        Some(id @ RuleId::Event(_)) => format!("`{}`", id.name(policy)),
        None => "its result".to_owned(),
    };
    joined(steps.iter().map(name), ", then ")
}

impl Search<'_> {
    pub fn shortest_way(&mut self) -> Proof<Option<Vec<Step>>> {
        let rules = self.rules_that_matter();
        let start = Situation::default();
        let mut came_from: HashMap<Situation, Option<(Situation, Step)>> =
            HashMap::from([(start, None)]);
        let mut frontier = VecDeque::from([start]);
        while let Some(situation) = frontier.pop_front() {
            self.work += (rules.len() + self.targets.len()) * self.policy.phases.len().max(1);
            if self.work > MAX_WORK {
                return Err(OverBudget);
            }
            if let Some(last) = self.forbidden_call(situation) {
                let back =
                    std::iter::successors(came_from[&situation], |(earlier, _)| came_from[earlier]);
                let mut steps: Vec<Step> = [last]
                    .into_iter()
                    .chain(back.map(|(_, step)| step))
                    .collect();
                steps.reverse();
                return Ok(Some(steps));
            }
            let calls = rules
                .iter()
                .filter_map(|id| self.after_call(situation, *id));
            for (next, step) in calls.chain(after_success(situation)) {
                if let Entry::Vacant(entry) = came_from.entry(next) {
                    entry.insert(Some((situation, step)));
                    frontier.push_back(next);
                }
            }
        }
        Ok(None)
    }

    /// The rules whose calls can change the situation.
    ///
    /// The actions after `before` are left out. A call of one that does not complete moves nothing.
    fn rules_that_matter(&self) -> Vec<RuleId> {
        let matters = |id: &RuleId| {
            let mut transitions = id.rule(self.policy).transitions.iter();
            match (self.order, id) {
                (Order::After(earlier), RuleId::Action(action))
                    if earlier.binary_search(action).is_ok() =>
                {
                    true
                }
                (Order::Before(later), RuleId::Action(action))
                    if later.binary_search(action).is_ok() =>
                {
                    false
                }
                _ => transitions.any(|transition| transition.when != When::Never),
            }
        };
        let passable = RuleId::all(self.policy).filter(|id| !self.impassable.contains(id));
        passable.filter(matters).collect()
    }

    fn forbidden_call(&self, situation: Situation) -> Option<Step> {
        if matches!(self.order, Order::After(_)) && !situation.is_after {
            return None;
        }
        let runs = |id: &RuleId| {
            self.move_of(id.rule(self.policy), situation.phase, self.may_be_confirmed)
                .is_some()
        };
        let id = self
            .targets
            .iter()
            .copied()
            .map(RuleId::Action)
            .find(runs)?;
        Some(Step::Call {
            rule: id,
            phase: situation.phase,
        })
    }

    /// When the rule moves from this phase, and where to. It is `None` if it does not run there.
    fn move_of(&self, rule: &Rule, phase: usize, is_confirmed: bool) -> Option<(When, usize)> {
        if rule.transitions.is_empty() {
            return Some((When::Never, phase));
        }
        let phases = &self.policy.phases;
        let transition = rule
            .transitions
            .iter()
            .find(|one| one.from == phases[phase])?;
        let is_stopped = rule.clauses.iter().any(|clause| {
            let is_lifted = is_confirmed && clause.otherwise == Otherwise::Confirm;
            matches!(&clause.check, Check::InPhase(listed) if !listed.contains(&phases[phase]) && !is_lifted)
        });
        let target = phases.iter().position(|name| *name == transition.to)?;
        (!is_stopped).then_some((transition.when, target))
    }

    fn after_call(&self, situation: Situation, id: RuleId) -> Option<(Situation, Step)> {
        let mut next = situation;
        match self.move_of(id.rule(self.policy), situation.phase, true)? {
            (When::AtOnce, target) => {
                next.phase = target;
                next.pending = None;
            }
            (When::OnSuccess, target) => next.pending = Some(target),
            (When::Never, _) => {}
        }
        if let (Order::After(earlier), RuleId::Action(action)) = (self.order, id) {
            next.is_after |= earlier.binary_search(&action).is_ok();
        }
        let step = Step::Call {
            rule: id,
            phase: situation.phase,
        };
        Some((next, step))
    }
}

/// The step that completes the move that waits. A result that fails only takes a choice away.
fn after_success(situation: Situation) -> Option<(Situation, Step)> {
    let next = Situation {
        phase: situation.pending?,
        pending: None,
        ..situation
    };
    Some((next, Step::Success))
}
