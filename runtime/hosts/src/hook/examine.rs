//! Turns a tool call into the attempts that the enabled policies must decide.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use skillguard_format::binding::Activity;
use skillguard_judge::Call;
use skillguard_judge::matching::Observed;
use skillguard_judge::protection::HOME_VARIABLE;
use skillguard_observe::windows::as_opened;
use skillguard_observe::{Download, Downloads, Observation, Surroundings, Word, follow_downloads};

use super::protect::protected;
use super::scope;
use crate::agents::AgentCall;
use crate::checkouts::project_of;
use crate::files::{self, Disk, DiskView};
use crate::local::Attempt;
use crate::operator::config::{Config, Enabled};
use crate::operator::{Home, Skill};
use crate::skill_file::{Folders, SkillFile};

/// The variables that say where the protected and the temporary folders are. The agent's shell has the
/// hook's values.
const KNOWN_VARIABLES: [&str; 4] = [HOME_VARIABLE, "TMPDIR", "XDG_STATE_HOME", "XDG_CONFIG_HOME"];

/// What a tool call comes to, before any policy has decided.
pub(super) enum Examination<'s> {
    /// The call may not be made at all, since it would change what is enforced.
    Refused(String),
    Attempts {
        /// In the order in which they would run. There are none if no binding concerns the call.
        attempts: Vec<Attempt<'s>>,
        /// The files that it fetches, if some policy binds `runs downloaded`.
        saved: Vec<Download>,
    },
}

/// A tool call, with what it does.
pub(super) struct ObservedCall<'c> {
    pub call: &'c AgentCall,
    observation: Observation,
    disk: DiskView,
    /// The top folder of its conversation's project.
    pub project: Option<PathBuf>,
}

/// What a tool call does. An error must block it.
pub(crate) fn observe(call: &AgentCall, around: &Surroundings<'_>) -> Result<Observation, String> {
    call.tool.check_size()?;
    Ok(skillguard_observe::tool_call(&call.tool, around))
}

impl<'c> ObservedCall<'c> {
    pub fn new(call: &'c AgentCall) -> Result<ObservedCall<'c>, String> {
        Ok(ObservedCall {
            call,
            observation: observe(call, &surroundings(call))?,
            disk: DiskView::default(),
            project: scope::project(call),
        })
    }

    /// Loads the enabled skills whose policies may have a say in it.
    pub fn concerned_skills(&self, home: &Home, config: &Config) -> Result<Vec<Skill>, String> {
        let index = home.indexed_subjects();
        let observed = Observed::command_line(&self.observation, &self.disk);
        let mut skills = Vec::new();
        for (name, enabled) in &config.skills {
            let is_concerned = index.get(&enabled.policy).is_none_or(|subjects| {
                let may_concern =
                    |observed: Observed<'_>| subjects.may_concern(&observed, &enabled.folder);
                as_seen_by(name, enabled, config, self.call, &observed, may_concern)
            });
            match is_concerned.then(|| home.skill(name, enabled)) {
                Some(Ok(skill)) => skills.push(skill),
                Some(Err(why)) if !enabled.watch => return Err(why),
                Some(Err(_)) | None => {}
            }
        }
        Ok(skills)
    }
}

/// An error must block the call.
pub(super) fn examine<'s>(
    home: &Home,
    config: &Config,
    skills: &'s [Skill],
    observed: &ObservedCall<'_>,
) -> Result<Examination<'s>, String> {
    let ObservedCall {
        call,
        observation,
        disk,
        project,
    } = observed;
    if let Some(why) = protected(home, config, project.as_deref()).refusal(observation, disk) {
        return Ok(Examination::Refused(why));
    }
    let downloads = downloads_of(home, skills, call, observation)?;
    let roots = files::roots(project.clone());
    let observed = Observed {
        roots: &roots,
        downloaded_code: &downloads.run,
        ..Observed::command_line(observation, disk)
    };
    let mut attempts = Vec::new();
    for skill in skills {
        let mut calls = calls_of(skill, config, call, &observed)?;
        if !calls.is_empty() && !scope::covers_call(skill, call, observation) {
            let operations = &observation.operations;
            calls.retain(|call| scope::is_aimed_at(skill, &operations[call.position], observation));
        }
        attempts.extend(calls.into_iter().map(|call| Attempt { skill, call }));
    }
    attempts.sort_by_key(|attempt| attempt.call.position);
    if !attempts.is_empty() {
        skillguard_core::validate(&call.tool.input)
            .map_err(|flaw| format!("the tool's input {}", flaw.problem))?;
    }
    Ok(Examination::Attempts {
        attempts,
        saved: downloads.saved,
    })
}

fn downloads_of(
    home: &Home,
    skills: &[Skill],
    call: &AgentCall,
    observation: &Observation,
) -> Result<Downloads, String> {
    let mut activities = skills.iter().flat_map(|skill| skill.policy.activities());
    if call.tool.command.is_none() || !activities.any(|kind| kind == Activity::RunsDownloaded) {
        return Ok(Downloads::default());
    }
    let earlier = home.downloads(call.session_id())?;
    Ok(follow_downloads(observation, &earlier, &Disk))
}

pub(crate) fn surroundings(call: &AgentCall) -> Surroundings<'static> {
    let mut variables = BTreeMap::new();
    for name in KNOWN_VARIABLES {
        if let Ok(value) = std::env::var(name) {
            variables.insert(name.to_owned(), value);
        }
    }
    if let Some(home) = dirs::home_dir().as_deref().and_then(Path::to_str) {
        variables.insert("HOME".to_owned(), home.to_owned());
    }
    Surroundings {
        cwd: call.cwd.as_deref().map(files::real_path),
        variables,
        files: &Disk,
    }
}

/// Gives `work` the call, with what the agent and the skill of this name add to its matching.
pub(crate) fn as_seen_by<T>(
    name: &str,
    enabled: &Enabled,
    config: &Config,
    call: &AgentCall,
    observed: &Observed<'_>,
    work: impl FnOnce(Observed<'_>) -> T,
) -> T {
    let tool = call.called_tool(&config.mcp.servers);
    work(Observed {
        may_run_elsewhere: call.hides_cwd,
        is_tool: &|bound| tool.compare_with(bound),
        added_arguments: call.added_arguments,
        is_copy_of_skill: &|folder| config.has_copy_in(name, enabled, &as_opened(folder)),
        environment: &|variable| std::env::var(variable).ok(),
        ..*observed
    })
}

/// The calls of the skill's actions that a tool call holds, wherever it runs.
fn calls_of(
    skill: &Skill,
    config: &Config,
    call: &AgentCall,
    observed: &Observed<'_>,
) -> Result<Vec<Call>, String> {
    let bindings = skill.bindings()?;
    let calls = |observed: Observed<'_>| {
        bindings.calls(&Observed {
            is_pinned_script: Some(&|in_skill, file| skill.is_pinned_script(in_skill, file)),
            ..observed
        })
    };
    Ok(as_seen_by(
        &skill.name,
        &skill.enabled,
        config,
        call,
        observed,
        calls,
    ))
}

/// The attempts that a program makes beside the action that it is run for, if it is started in `cwd`
/// with these words: those of short rules, and of bindings to what a call does.
pub fn attempts_beside_action<'s>(
    skills: &'s [Skill],
    words: &[String],
    cwd: &Path,
) -> Result<Vec<Attempt<'s>>, String> {
    let call = AgentCall {
        cwd: Some(cwd.to_owned()),
        ..AgentCall::default()
    };
    let words = words.iter().map(Word::new).collect();
    let observation = skillguard_observe::program_call(words, &surroundings(&call));
    let observed = Observed {
        roots: &files::roots(project_of(cwd)),
        downloaded_code: &follow_downloads(&observation, &[], &Disk).run,
        ..Observed::command_line(&observation, &Disk)
    };
    let mut attempts = Vec::new();
    for skill in skills.iter().filter(|skill| skill.enabled.applies_in(cwd)) {
        let calls = skill.bindings()?.calls_beside_bindings(&observed);
        attempts.extend(calls.into_iter().map(|call| Attempt { skill, call }));
    }
    Ok(attempts)
}

/// The commands that stand inline in the skill's `SKILL.md`, and that its policy guards.
pub fn guarded_inline_commands(skill: &Skill) -> Vec<String> {
    let folder = &skill.enabled.folder;
    let file = SkillFile::read(&folder.join("SKILL.md"));
    let folders = Folders {
        plugin: Path::new("${CLAUDE_PLUGIN_ROOT}"),
        project: Path::new("${CLAUDE_PROJECT_DIR}"),
    };
    let commands = file.map(|file| file.inline_commands("$ARGUMENTS", &folders));
    let is_guarded = |command: &String| {
        let call = AgentCall::default();
        let observation = skillguard_observe::command_line(command, &surroundings(&call));
        let observed = Observed {
            roots: &files::roots(None),
            downloaded_code: &follow_downloads(&observation, &[], &Disk).run,
            ..Observed::command_line(&observation, &Disk)
        };
        calls_of(skill, &Config::default(), &call, &observed).is_ok_and(|calls| !calls.is_empty())
    };
    commands.into_iter().flatten().filter(is_guarded).collect()
}
