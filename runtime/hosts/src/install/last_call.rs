//! When each agent last ran the hook. Settings only say what an agent should do, and this is what it did.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::registration::mark_of;
use crate::agents::Agent;
use crate::operator::Home;

/// An empty file, whose time of change is that of the call.
fn file_of(home: &Home, agent: Agent, folder: &Path) -> PathBuf {
    let name = format!("{}.{}", agent.name(), mark_of(folder));
    home.path.join("last-calls").join(name)
}

/// Notes that the agent is running the hook now. No verdict depends on that, so a failure is let be.
pub(crate) fn note_call(home: &Home, agent: Agent) {
    let Ok(folder) = agent.hook_owner().folder() else {
        return;
    };
    let file = file_of(home, agent, &folder);
    if fs::File::create(&file).is_err()
        && let Some(all) = file.parent()
    {
        fs::create_dir(all)
            .and_then(|()| fs::File::create(&file))
            .ok();
    }
}

/// When the agent last ran the hook, with the profile in `folder`.
pub(super) fn last_call(home: &Home, agent: Agent, folder: &Path) -> Option<SystemTime> {
    changed_at(&file_of(home, agent, folder))
}

pub(super) fn changed_at(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).ok()?.modified().ok()
}
