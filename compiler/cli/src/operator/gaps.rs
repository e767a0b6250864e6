//! What keeps an enabled policy from working in full. `enable` and `status` both report it.

use skillguard_format::spelling::{joined, quoted};
use skillguard_hosts::operator::Skill;
use skillguard_hosts::operator::config::Config;
use skillguard_hosts::{hook, state};

/// The calls that the skill's hooks do not see, if it has hooks.
pub(super) fn unseen_calls(skill: &Skill) -> Vec<String> {
    if skill.enabled.agents().is_empty() {
        return Vec::new();
    }
    let mut warnings = Vec::new();
    let actions = skill.policy.actions.iter();
    let unbound = actions.filter(|action| action.bindings.is_empty());
    let names = joined(unbound.map(|action| quoted(&action.name)), ", ");
    if !names.is_empty() {
        warnings.push(format!(
            "no hook can stop {names}; add a `script`, `command`, `http` or `tool` binding"
        ));
    }
    for command in hook::guarded_inline_commands(skill) {
        warnings.push(format!(
            "SKILL.md runs {} inline, which no hook sees if you load the skill yourself; \
             have the model run it instead",
            quoted(&command)
        ));
    }
    warnings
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
