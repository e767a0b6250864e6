//! What keeps an enabled policy from working in full. `enable` and `status` both report it.

use skillguard_format::spelling::{joined, quoted};
use skillguard_hosts::operator::Skill;
use skillguard_hosts::operator::config::Config;
use skillguard_hosts::state;

/// Names the actions that the skill's hooks can never see, if it has hooks and such actions.
pub(super) fn unbound_actions(skill: &Skill) -> Option<String> {
    let unbound = skill
        .policy
        .actions
        .iter()
        .filter(|action| action.bindings.is_empty());
    let names = joined(unbound.map(|action| quoted(&action.name)), ", ");
    if names.is_empty() || skill.enabled.agents().is_empty() {
        return None;
    }
    Some(format!(
        "no hook can stop {names}; add a `script`, `command`, `http` or `tool` binding"
    ))
}

/// What the policy needs from config.toml, and does not have.
pub(super) fn missing_settings(skill: &Skill, config: &Config) -> Vec<String> {
    let mut missing = Vec::new();
    // With a gate, the operator's own systems may write the state.
    let has_state = !config.sources_of(&skill.name).is_empty() || config.gate.is_some();
    let mut paths = skill.policy.fields.iter().map(|field| &field.path);
    if !has_state && let Some(path) = paths.find(|path| state::source_keys(path).is_some()) {
        missing.push(format!(
            "it reads `{path}`, which nothing supplies; add a `[[state]]` source"
        ));
    }
    if config.holes.is_none()
        && let Some(hole) = skill.policy.holes.first()
    {
        missing.push(format!(
            "its hole `{}` denies until you add `[holes]`",
            hole.name
        ));
    }
    missing
}
