//! `skillc disable`.

use std::path::Path;

use skillguard_hosts::agents::Agent;
use skillguard_hosts::files::real_path;
use skillguard_hosts::install::{self, guard_skill};
use skillguard_hosts::operator::Home;

use super::sandbox;
use crate::terminal::{CommandResult, Status, Terminal};

/// `given` is the skill's name, its folder or a copy of that, or its policy's file.
pub fn run(home: &Home, given: &Path, terminal: &mut Terminal) -> CommandResult {
    // This fails if there is no operator's folder, which taking the lock would make.
    home.config()?;
    let _lock = home.prepare()?;
    let config = home.config()?;
    let path = real_path(given);
    let found = config.skills.iter().find(|(name, enabled)| {
        Path::new(name) == given || enabled.folder == path || enabled.source == path
    });
    let of_copy = || {
        let mut skills = config.skills.iter();
        skills.find(|(name, enabled)| path.is_dir() && enabled.has_copy_in(name, &path))
    };
    let Some((name, enabled)) = found.or_else(of_copy) else {
        let given = given.display();
        return Err(format!(
            "`{given}` is not enabled; `skillc status` lists what is"
        ));
    };
    let mut remaining = config.clone();
    remaining.skills.remove(name);
    let others_agents = remaining.skills.values().flat_map(|other| other.agents());
    let still_needed: Vec<_> = others_agents.map(Agent::hook_owner).collect();
    for agent in enabled.agents() {
        sandbox::set_shell(home, &remaining, agent)?;
        if !still_needed.contains(&agent.hook_owner()) {
            install::unregister(home, agent)?;
        }
    }
    if enabled.hosts.contains(guard_skill::HOST) {
        guard_skill::remove(name, enabled)?;
    }
    home.set_skill(name, None)?;
    terminal.tell(&format!("{name}: disabled; its memory and log are kept"));
    Ok(Status::Fine)
}
