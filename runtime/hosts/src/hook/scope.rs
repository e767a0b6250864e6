//! Which calls belong to the projects that a skill is enabled for.

use std::collections::BTreeSet;
use std::path::PathBuf;

use skillguard_observe::windows::as_opened;
use skillguard_observe::{Kind, Observation, Operation, Word};

use crate::agents::{Agent, AgentCall};
use crate::checkouts::project_of;
use crate::files::real_path;
use crate::operator::Skill;
use crate::operator::config::Config;

/// The longest word that is taken for a path.
const MAX_PATH_BYTES: usize = 4096;

/// The folder that the agent says it was started in, if it does.
fn started_in() -> impl Iterator<Item = PathBuf> {
    let variables = Agent::ALL.into_iter().filter_map(Agent::project_variable);
    variables.filter_map(std::env::var_os).map(PathBuf::from)
}

/// The top folder of the project that the call's conversation began in.
pub(super) fn project(call: &AgentCall) -> Option<PathBuf> {
    let first = started_in()
        .next()
        .or_else(|| call.session_folders.last().cloned());
    project_of(&first?)
}

/// Whether some skill is watched in a folder of the call's conversation.
pub(super) fn is_watched(config: &Config, call: &AgentCall) -> bool {
    let mut watched = config.skills.values().filter(|enabled| enabled.watch);
    watched.any(|enabled| {
        let mut folders = started_in().chain(call.session_folders.iter().cloned());
        enabled.projects.is_empty() || folders.any(|folder| enabled.applies_in(&real_path(&folder)))
    })
}

/// Whether the whole call belongs to one of the skill's projects: the agent was started there, its
/// session is there, or the call goes there.
pub(super) fn covers_call(skill: &Skill, call: &AgentCall, observation: &Observation) -> bool {
    let projects = &skill.enabled.projects;
    if projects.is_empty() {
        return true;
    }
    let sessions = started_in().chain(call.session_folders.iter().cloned());
    let sessions: Vec<_> = sessions.map(|folder| real_path(&folder)).collect();
    // `cd "$DIR"` may lead into a project below the session's folder.
    let is_above_project = |folder: &PathBuf| projects.iter().any(|one| one.starts_with(folder));
    let goes_anywhere = observation.folders.contains(&PathBuf::new());
    if goes_anywhere && (sessions.is_empty() || sessions.iter().any(is_above_project)) {
        return true;
    }
    let mut folders = sessions.iter().chain(&observation.folders);
    folders.any(|folder| skill.enabled.applies_in(&as_opened(folder)))
}

/// Whether the command of one operation names a path in one of the skill's projects, as
/// `git --git-dir=app/.git push` does, also through a variable. If its folder is not known, any
/// command of the line may have named that.
pub(super) fn is_aimed_at(skill: &Skill, operation: &Operation, observation: &Observation) -> bool {
    let tells_of_it = |other: &&Operation| other.span == operation.span || operation.cwd.is_none();
    let mut paths = BTreeSet::new();
    for other in observation.operations.iter().filter(tells_of_it) {
        let words = words_of(other).into_iter().map(Word::known_start);
        paths.extend(words.filter_map(|word| path_in(word, other)));
        let mut unknown = words_of(other)
            .into_iter()
            .filter(|word| word.known().is_none());
        if operation.cwd.is_none() && unknown.any(|word| could_be_project(skill, word, other)) {
            return true;
        }
    }
    let assigned = observation.assignments.iter().flat_map(|(_, value)| value);
    paths.extend(assigned.filter_map(|value| path_in(value, operation)));
    paths
        .iter()
        .any(|path| skill.enabled.applies_in(&real_path(path)))
}

/// The path that a word may be, or that follows its `=`.
fn path_in(word: &str, operation: &Operation) -> Option<PathBuf> {
    let value = word.split_once('=').map_or(word, |(_, value)| value);
    let could_be_path = !value.is_empty() && value.len() <= MAX_PATH_BYTES;
    Word::new(value)
        .path_from(operation.cwd.as_deref())
        .filter(|_| could_be_path)
}

/// Whether a word is a glob that could be one of the skill's projects, as `../app*` is.
fn could_be_project(skill: &Skill, word: &Word, operation: &Operation) -> bool {
    let Some((folder, _)) = word.known_start().rsplit_once('/') else {
        return false;
    };
    let name = word.split("/").into_iter().nth(folder.split('/').count());
    let folder = path_in(folder, operation).map(|folder| real_path(&folder));
    folder.zip(name).is_some_and(|(folder, name)| {
        let mut below = skill
            .enabled
            .projects
            .iter()
            .filter_map(|project| project.strip_prefix(&folder).ok()?.iter().next());
        below.any(|own| name.could_be(&own.to_string_lossy()))
    })
}

fn words_of(operation: &Operation) -> Vec<&Word> {
    match &operation.kind {
        Kind::Run(run) => run.words().collect(),
        Kind::Read(used) | Kind::Write(used) | Kind::Delete(used) => vec![&used.path],
        Kind::Evaluate(_)
        | Kind::Link(_)
        | Kind::Contact(_)
        | Kind::Statement(_)
        | Kind::Request(_)
        | Kind::Tool(_)
        | Kind::SetVariable(_) => Vec::new(),
    }
}
