//! Gathers the facts about each attempt. Sources can be slow, so this comes before the database is
//! locked.

use serde_json::value::RawValue;
use skillguard_format::bundle::Rule;
use skillguard_format::condition::Path;
use skillguard_judge::json::{Object, value_at};
use skillguard_judge::{
    Approved, HoleAnswers, HostFacts, Lease, PreparedPolicy, Request, State, reads_sources,
};

use super::{Attempt, LocalHost};
use crate::clock::wall_clock;
use crate::operator::Skill;
use crate::operator::config::Source;
use crate::operator::store::Store;
use crate::state;

/// An attempt, with what stays the same each time that it is decided.
pub(super) struct Gathered<'a> {
    attempt: &'a Attempt<'a>,
    pub policy: &'a PreparedPolicy<'a>,
    /// `None` if no action is bound to the call.
    rule: Option<&'a Rule>,
    pub envelope: Box<RawValue>,
    host: Object,
    pub holes: HoleAnswers,
}

impl<'a> Gathered<'a> {
    pub fn new(
        attempt: &'a Attempt<'a>,
        policy: &'a PreparedPolicy<'a>,
        task: &str,
        facts: HostFacts<'_>,
    ) -> Result<Gathered<'a>, String> {
        let Attempt { skill, call } = attempt;
        let rule = call.rule_in(&skill.policy);
        Ok(Gathered {
            attempt,
            policy,
            rule,
            envelope: call.envelope(task, &skill.name)?,
            host: facts.read_by(rule, wall_clock),
            holes: HoleAnswers::NotAsked,
        })
    }

    fn rule_that_reads_sources(&self) -> Option<&'a Rule> {
        self.rule.filter(|rule| reads_sources(rule))
    }

    pub fn request<'r>(&'r self, state: State<'r>, lease: Option<&'r Lease>) -> Request<'r>
    where
        'a: 'r,
    {
        let Attempt { skill, call } = self.attempt;
        Request {
            skill: &skill.name,
            policy: self.policy,
            envelope: &self.envelope,
            call: Some(call),
            state,
            host: &self.host,
            lease,
            holes: &self.holes,
            approved: Approved::Nothing,
            is_charged: false,
            is_reported: call.decides_status,
        }
    }
}

/// The lease of each attempt, and then the leases that count their uses, as the attempts leave them.
pub(super) fn leases_for(
    gathered: &[Gathered<'_>],
    store: &Store,
    now: f64,
) -> Result<(Vec<Option<Lease>>, Vec<Lease>), String> {
    let reads_lease =
        |one: &Gathered<'_>| one.rule.is_some_and(|rule| rule.reads(&["state", "lease"]));
    if !gathered.iter().any(reads_lease) {
        return Ok((vec![None; gathered.len()], Vec::new()));
    }
    let stored = store.leases(now)?;
    let mut leases = stored.clone();
    let mut taken = Vec::new();
    for one in gathered {
        let covers = |lease: &&mut Lease| lease.covers(&one.attempt.skill.name, &one.envelope);
        let lease = leases.iter_mut().find(covers).filter(|_| reads_lease(one));
        taken.push(lease.as_deref().cloned());
        lease.into_iter().for_each(Lease::spend);
    }
    leases.retain(|lease| !stored.contains(lease));
    Ok((taken, leases))
}

/// For each attempt, what its sources say or why they cannot be read.
pub(super) struct States(Vec<Result<Object, String>>);

impl States {
    /// The sources that do not depend on the call are read once for each skill.
    pub fn read(host: &LocalHost<'_>, gathered: &[Gathered<'_>]) -> States {
        let mut by_skill = std::collections::BTreeMap::new();
        let state_of = |one: &Gathered<'_>| {
            let Some(rule) = one.rule_that_reads_sources() else {
                return Ok(Object::new());
            };
            let Attempt { skill, call } = one.attempt;
            let shared = by_skill.entry(skill.name.clone());
            let mut state = shared.or_insert_with(|| host.state_of(skill)).clone()?;
            let asker = state::Asker {
                rule,
                envelope: &one.envelope,
                unknown_args: &call.unknown_args,
            };
            let sources = host.config.sources_of(&skill.name);
            state::add_for_call(&mut state, &sources, &asker, &host.home.path)?;
            Ok(state)
        };
        States(gathered.iter().map(state_of).collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = State<'_>> {
        self.0.iter().map(|state| match state {
            Ok(state) => State::Read(state),
            Err(why) => State::Unreadable(why),
        })
    }
}

impl LocalHost<'_> {
    /// Reads the sources, and gives the fields that the policy names and that they lack.
    pub fn absent_fields<'s>(&self, skill: &'s Skill) -> Result<Vec<&'s Path>, String> {
        let state = self.state_of(skill)?;
        let mut per_call = self.config.sources_of(&skill.name);
        per_call.retain(|source| source.depends_on_call());
        let may_give = |source: &&Source, key| source.at.as_ref().is_none_or(|at| Some(at) == key);
        let mut absent = Vec::new();
        for field in &skill.policy.fields {
            if let Some(keys) = state::source_keys(&field.path)
                && !value_at(&state, keys).exists()
                && !per_call.iter().any(|source| may_give(source, keys.first()))
            {
                absent.push(&field.path);
            }
        }
        Ok(absent)
    }

    fn state_of(&self, skill: &Skill) -> Result<Object, String> {
        let operator_folder = &self.home.path;
        let sources = self.config.sources_of(&skill.name);
        for file in sources
            .iter()
            .flat_map(|source| source.files(operator_folder))
        {
            if file.starts_with(&skill.enabled.folder) && !file.starts_with(operator_folder) {
                return Err(format!(
                    "`{}` lies inside the skill, which may not supply its own state; move it",
                    file.display()
                ));
            }
        }
        state::read(&sources, operator_folder)
    }
}
