//! Gathers the facts about each attempt. Sources can be slow, so this comes before the database is
//! locked.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use skillguard_format::condition::Path;
use skillguard_judge::json::{Object, value_at};
use skillguard_judge::{
    Approved, HoleAnswers, LOCAL_SENDER, Lease, PreparedPolicy, Request, State,
};

use super::{Attempt, LocalHost};
use crate::operator::Skill;
use crate::{random_id, state};

static NO_STATE: Object = Object::new();

/// An attempt, with what stays the same each time that it is decided.
pub(super) struct Gathered<'a> {
    attempt: &'a Attempt<'a>,
    pub policy: &'a PreparedPolicy<'a>,
    pub envelope: Box<RawValue>,
    pub holes: HoleAnswers,
}

impl<'a> Gathered<'a> {
    pub fn new(
        attempt: &'a Attempt<'a>,
        policy: &'a PreparedPolicy<'a>,
    ) -> Result<Gathered<'a>, String> {
        Ok(Gathered {
            attempt,
            policy,
            envelope: attempt.call.envelope(&random_id()?, &attempt.skill.name)?,
            holes: HoleAnswers::NotAsked,
        })
    }

    /// Whether its rule reads any state but `state.host`, which the call itself gives.
    fn reads_sources(&self) -> bool {
        let Attempt { skill, call } = self.attempt;
        if call.is_unbound() {
            return false;
        }
        let rule = skill.policy.rule_of(&call.action);
        let clauses = rule.into_iter().flat_map(|rule| &rule.clauses);
        let mut paths = clauses.flat_map(|clause| clause.check.paths());
        paths.any(|path| path.is_state() && path.after(&["state", "host"]).is_none())
    }

    pub fn request<'r>(&'r self, states: &'r States<'_>, leases: &'r [Lease]) -> Request<'r>
    where
        'a: 'r,
    {
        let Attempt { skill, call } = self.attempt;
        let state = match states.0.get(skill.name.as_str()) {
            Some(Ok(state)) if self.reads_sources() => State::Read(state),
            Some(Err(why)) if self.reads_sources() => State::Unreadable(why),
            _ => State::Read(&NO_STATE),
        };
        let is_for_call =
            |lease: &&Lease| lease.grantee == LOCAL_SENDER && lease.action == call.action;
        Request {
            skill: &skill.name,
            policy: self.policy,
            envelope: &self.envelope,
            call: Some(call),
            state,
            lease: leases.iter().find(is_for_call),
            holes: &self.holes,
            approved: Approved::Nothing,
            is_charged: false,
        }
    }
}

/// What the sources say, or why they cannot be read, for each skill that needs them.
pub(super) struct States<'a>(BTreeMap<&'a str, Result<Object, String>>);

impl<'a> States<'a> {
    pub fn read(host: &LocalHost<'_>, gathered: &[Gathered<'a>]) -> States<'a> {
        let mut states = BTreeMap::new();
        for one in gathered.iter().filter(|one| one.reads_sources()) {
            let skill = one.attempt.skill;
            states
                .entry(skill.name.as_str())
                .or_insert_with(|| host.state_of(skill));
        }
        States(states)
    }
}

impl LocalHost<'_> {
    /// Reads the sources, and gives the fields that the policy names and that they lack.
    pub fn absent_fields<'s>(&self, skill: &'s Skill) -> Result<Vec<&'s Path>, String> {
        let state = self.state_of(skill)?;
        let mut absent = Vec::new();
        for field in &skill.policy.fields {
            if let Some(keys) = state::source_keys(&field.path)
                && !value_at(&state, keys).exists()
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
