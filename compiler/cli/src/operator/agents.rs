//! What `enable` and `status` say about each agent: whether it will really run the hook.

use std::path::PathBuf;
use std::time::SystemTime;

use skillguard_format::spelling::duration;
use skillguard_hosts::agents::{Agent, Effect, Obstacle};
use skillguard_hosts::install::{self, Health, Trials};
use skillguard_hosts::operator::config::Enabled;
use skillguard_hosts::operator::{Home, Skill};

use crate::terminal::{CommandResult, Status, Terminal};

/// The folders whose own settings are looked at: the skill's projects, or else the working folder.
pub(super) fn projects_of(enabled: &Enabled) -> Vec<PathBuf> {
    if enabled.projects.is_empty() {
        return Vec::from_iter(std::env::current_dir());
    }
    enabled.projects.iter().cloned().collect()
}

/// How each profile of the agent stands, with its hook tried once.
pub(super) fn tried_profiles(
    home: &Home,
    agent: Agent,
    projects: &[PathBuf],
    trials: &mut Trials,
) -> Vec<Health> {
    let mut profiles = install::health(home, agent, projects);
    for profile in &mut profiles {
        let failure = trials.failure(home, profile);
        profile.obstacles.extend(failure);
    }
    profiles
}

fn worst_effect(profile: &Health) -> Option<Effect> {
    profile.obstacles.iter().map(|one| one.effect).max()
}

/// In a few words, whether the agent enforces a policy.
pub(super) fn standing(agent: Agent, profiles: &[Health], is_watched: bool) -> String {
    let name = agent.name();
    let applied = if is_watched { "watched" } else { "enforced" };
    let effects = || profiles.iter().map(worst_effect);
    let runs_somewhere = effects().any(|effect| effect <= Some(Effect::Gap));
    match effects().max().flatten() {
        None if agent.is_tested() && runs_somewhere => format!("{applied} by a hook in {name}"),
        None if runs_somewhere => format!("a hook is registered in {name}, where it is untested"),
        Some(_) if runs_somewhere => format!("NOT fully {applied} in {name}; see below"),
        Some(Effect::BlocksAll) => format!("every call is blocked in {name}; see below"),
        None | Some(Effect::Gap | Effect::AwaitsConsent | Effect::Off) => {
            format!("NOT {applied} in {name}; see below")
        }
    }
}

/// What `status` says of one profile.
pub(super) fn profile_lines(agent: Agent, profile: &Health) -> Vec<String> {
    let verdict = match worst_effect(profile) {
        None if agent.is_tested() => "is set to run the hook",
        None => "should run the hook, by its documents",
        Some(Effect::Gap) => "may NOT run the hook for every call",
        Some(Effect::AwaitsConsent | Effect::Off) => "will NOT run the hook",
        Some(Effect::BlocksAll) => "has every call blocked",
    };
    let folder = profile.folder.display();
    let mut lines = vec![format!("{} in {folder}: {verdict}", agent.name())];
    lines.push(format!("  {}", last_call(profile)));
    let obstacles = profile.obstacles.iter();
    lines.extend(obstacles.map(|obstacle| format!("  warning: {}", obstacle.text)));
    lines
}

fn last_call(profile: &Health) -> String {
    let Some(called_at) = profile.last_call else {
        return "it has not run the hook yet".to_owned();
    };
    let seconds = SystemTime::now().duration_since(called_at);
    let seconds = seconds.unwrap_or_default().as_secs();
    let unit = [86_400, 3600, 60]
        .into_iter()
        .find(|unit| seconds >= 2 * unit);
    let ago = duration((seconds - seconds % unit.unwrap_or(1)) as f64);
    if profile.changed_at > Some(called_at) {
        format!("it last ran the hook {ago} ago, and its settings have changed since")
    } else {
        format!("it last ran the hook {ago} ago")
    }
}

/// Registers the hook with each of the skill's agents, tries it, and says what stands in its way.
/// One agent's trouble does not keep the others from being guarded.
pub(super) fn guard_with_hooks(
    home: &Home,
    skill: &Skill,
    terminal: &mut Terminal,
) -> CommandResult {
    let program = install::lasting_program_path()?;
    let mut status = Status::Fine;
    for agent in skill.enabled.agents() {
        let name = agent.name();
        let mut is_registered = true;
        for result in install::register(home, agent, &program) {
            match result {
                Ok(registered) => {
                    for other in registered.removed {
                        terminal.tell(&format!(
                            "{name}: took out the hook for {}, which cannot run on this machine",
                            other.display()
                        ));
                    }
                    let place = registered.path.display();
                    terminal.tell(&format!("{name}: registered in {place}"));
                }
                Err(why) => {
                    status = terminal.give_up(&format!("{name} is NOT guarded: {why}"));
                    is_registered = false;
                }
            }
        }
        if is_registered {
            for profile in install::health(home, agent, &projects_of(&skill.enabled)) {
                status = status.max(report_profile(home, agent, profile, skill, terminal));
            }
        }
    }
    Ok(status)
}

fn report_profile(
    home: &Home,
    agent: Agent,
    mut profile: Health,
    skill: &Skill,
    terminal: &mut Terminal,
) -> Status {
    let name = agent.name();
    match install::probe(home, &profile, skill) {
        // Beside an obstacle, this would read as a success.
        Ok(Some(_)) if skill.enabled.watch => {}
        Ok(Some(call)) if profile.obstacles.is_empty() => terminal.tell(&format!(
            "{name}: the hook was tried, and it stopped the trial call `{call}`"
        )),
        Ok(_) => {}
        Err(obstacle) => profile.obstacles.push(obstacle),
    }
    for Obstacle { effect, text } in &profile.obstacles {
        terminal.tell(&match effect {
            Effect::Gap => format!("warning: {name} is NOT fully guarded: {text}"),
            Effect::AwaitsConsent => format!("warning: {name} is NOT guarded yet: {text}"),
            Effect::Off => format!("error: {name} is NOT guarded: {text}"),
            Effect::BlocksAll => format!("error: {name} has every call blocked: {text}"),
        });
    }
    if !agent.is_tested() {
        terminal.tell(&format!(
            "note: the hook for {name} follows its documents, and has not been tested inside it; \
             `skillc status` shows when it last ran"
        ));
    }
    match worst_effect(&profile) {
        None | Some(Effect::Gap | Effect::AwaitsConsent) => Status::Fine,
        Some(Effect::Off | Effect::BlocksAll) => Status::CouldNotRun,
    }
}
