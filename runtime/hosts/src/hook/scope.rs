//! Where a skill is guarded: which calls belong to its projects, and which folders are copies of it.

use std::path::{Path, PathBuf};

use skillguard_observe::{Kind, Observation, Operation, Word};

use crate::agents::{Agent, AgentCall};
use crate::checkouts::in_each_checkout;
use crate::files::real_path;
use crate::operator::Skill;
use crate::skill_file::SkillFile;

/// The longest word that is taken for a path.
const MAX_PATH_BYTES: usize = 4096;

/// Whether the whole call belongs to one of the skill's projects: the agent was started there, its
/// session is there, or the call goes there.
pub(super) fn covers_call(skill: &Skill, call: &AgentCall, observation: &Observation) -> bool {
    let projects = &skill.enabled.projects;
    if projects.is_empty() {
        return true;
    }
    let variables = Agent::ALL.into_iter().filter_map(Agent::project_variable);
    let started_in = variables.filter_map(std::env::var_os).map(PathBuf::from);
    let sessions = started_in.chain(call.session_folders.iter().cloned());
    let sessions: Vec<_> = sessions.map(|folder| real_path(&folder)).collect();
    // `cd "$DIR"` may lead into a project below the session's folder.
    let is_above_project = |folder: &PathBuf| projects.iter().any(|one| one.starts_with(folder));
    let goes_anywhere = observation.folders.contains(&PathBuf::new());
    if goes_anywhere && (sessions.is_empty() || sessions.iter().any(is_above_project)) {
        return true;
    }
    let mut folders = sessions.iter().chain(&observation.folders);
    folders.any(|folder| skill.enabled.applies_in(folder))
}

/// Whether the command of one operation names a path in one of the skill's projects, as
/// `git --git-dir=app/.git push` does, also through a variable.
pub(super) fn is_aimed_at(skill: &Skill, operation: &Operation, observation: &Observation) -> bool {
    let of_command = observation.operations.iter();
    let of_command = of_command.filter(|other| other.span == operation.span);
    let mut words: Vec<&str> = of_command
        .flat_map(words_of)
        .map(Word::known_start)
        .collect();
    words.extend(observation.assigned_values.iter().map(String::as_str));
    words.retain(|word| !word.is_empty() && word.len() <= MAX_PATH_BYTES);
    words.sort_unstable();
    words.dedup();
    words.into_iter().any(|word| {
        let value = word.split_once('=').map_or(word, |(_, value)| value);
        let path = Word::new(value).path_from(operation.cwd.as_deref());
        path.is_some_and(|path| skill.enabled.applies_in(&real_path(&path)))
    })
}

fn words_of(operation: &Operation) -> Vec<&Word> {
    match &operation.kind {
        Kind::Run(run) => run.words().collect(),
        Kind::Read(used) | Kind::Write(used) | Kind::Delete(used) => vec![&used.path],
        Kind::Evaluate(_)
        | Kind::Link(_)
        | Kind::Request(_)
        | Kind::Tool(_)
        | Kind::SetVariable(_) => Vec::new(),
    }
}

/// Whether `folder` holds the same skill as the one that was enabled: its `SKILL.md` gives the same
/// name, as after an update, or it is the skill's folder in another worktree.
pub(super) fn is_copy(skill: &Skill, folder: &Path) -> bool {
    let original = &skill.enabled.folder;
    let has_folders_name = |name: &str| original.file_name().is_some_and(|own| own == name);
    let has_its_name = SkillFile::name_in(folder).is_some_and(|name| {
        // An update may have removed the original.
        let original_name = SkillFile::name_in(original);
        name == skill.name || original_name.map_or(has_folders_name(&name), |own| own == name)
    });
    // The same command line may make the copy, which has nothing to read yet.
    let is_to_come = !folder.exists() && folder.file_name() == original.file_name();
    has_its_name || is_to_come || in_each_checkout(folder).contains(original)
}
