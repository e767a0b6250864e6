//! A guard for the tool calls of an agent that runs inside the user's own program.
//!
//! The Python and npm packages each wrap this. It keeps nothing: its caller holds the memory, and asks
//! its user for the state, the answers to holes and each yes. All that crosses to the caller is JSON.

mod checking;
mod examining;
mod memory;
mod messages;
mod skill;
mod tools;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use skillguard_format::Policy;
use skillguard_observe::{FileSystem, spelled_for};

use self::memory::GuardMemory;
use self::messages::{Answer, Grant, Report, Step};
use self::skill::Skill;
use crate::json::to_raw;
use crate::lease::Lease;
use crate::results::settle;

/// What stays the same for each call.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    /// The `sender_id` of each call.
    sender: String,
    /// From the program's names for tools to those in the policies.
    tools: BTreeMap<String, String>,
    /// The variables of the program's environment.
    environment: BTreeMap<String, String>,
    /// The folder of a call that names none. Its project is that of every call.
    cwd: PathBuf,
    home: Option<PathBuf>,
    /// Where temporary files go.
    temporary: Vec<PathBuf>,
}

/// Judges tool calls under some policies.
pub struct Guard {
    skills: Vec<Skill>,
    settings: Settings,
}

/// What a step gives back.
#[derive(Serialize)]
struct Output {
    /// Given for a check.
    answer: Option<Answer>,
    /// The JSON to pass to the next step, as a string so that no caller rounds its numbers.
    memory: String,
}

impl Guard {
    /// Each policy comes with the absolute path of its skill's folder. `settings` is JSON.
    pub fn new(
        policies: Vec<(Policy, PathBuf)>,
        settings: &str,
        files: &dyn FileSystem,
    ) -> Result<Guard, String> {
        let mut settings: Settings = serde_json::from_str(settings)
            .map_err(|error| format!("the guard's settings cannot be read: {error}"))?;
        let folders = settings.temporary.iter_mut().chain(&mut settings.home);
        for folder in folders.chain([&mut settings.cwd]) {
            *folder = spelled_for(files, folder).into_owned();
        }
        if !files.is_folder(&settings.cwd) {
            return Err(format!(
                "the guard's `cwd` is no folder: `{}`",
                settings.cwd.display()
            ));
        }
        if policies.is_empty() {
            return Err("a guard needs a policy".to_owned());
        }
        let mut skills: Vec<Skill> = Vec::new();
        for (policy, folder) in policies {
            if skills.iter().any(|skill| skill.name() == policy.skill) {
                let name = policy.skill;
                return Err(format!("two policies are for the skill `{name}`; give one"));
            }
            let folder = spelled_for(files, &folder).into_owned();
            skills.push(Skill::new(&policy, folder, &settings.environment, files)?);
        }
        for (tool, written) in &settings.tools {
            // A slip in such a name would leave the tool unguarded.
            let is_bound = skills.iter().any(|skill| skill.binds_tool(written));
            if !is_bound && written != tool && !tools::is_known(written) {
                return Err(format!(
                    "`tools` takes `{tool}` for `{written}`, and no policy binds that; \
                     correct the name, or take `{tool}` for itself"
                ));
            }
        }
        Ok(Guard { skills, settings })
    }

    /// Takes one step from `memory`, which an earlier step has given. `step` is JSON, and so is the
    /// result. A check does not fail: whatever goes wrong in it is a denial.
    pub fn step(
        &self,
        step: &str,
        memory: Option<&str>,
        files: &dyn FileSystem,
    ) -> Result<String, String> {
        let step = serde_json::from_str(step)
            .map_err(|error| format!("a value cannot be used: {error}"))?;
        let mut memory = GuardMemory::parse(memory)?;
        let mut answer = None;
        match step {
            Step::Check(question) => {
                let checked = self.check(&question, &mut memory, files);
                answer = Some(checked.unwrap_or_else(|why| Answer::refusal(&why)));
            }
            Step::Report(report) => self.report(&report, &mut memory),
            Step::Grant(grant) => self.grant(&grant, &mut memory)?,
            Step::Revoke { action } => {
                let (skill, action) = self.action_named(&action)?;
                let is_revoked =
                    |lease: &Lease| lease.skill.as_deref() == Some(skill) && lease.action == action;
                memory.leases.retain(|lease| !is_revoked(lease));
            }
            Step::Start => {}
        }
        let memory = to_raw(&memory).to_string();
        Ok(to_raw(&Output { answer, memory }).to_string())
    }

    fn report(&self, report: &Report, memory: &mut GuardMemory) {
        for skill in &self.skills {
            let before = memory.of_skill(skill.name());
            if before.stored.is_some()
                && skill.policy.policy().awaits_results()
                && let Some(settled) = settle(
                    &skill.policy,
                    &before,
                    &report.task,
                    report.succeeded,
                    report.now,
                )
            {
                memory.skills.insert(skill.name().to_owned(), settled);
            }
        }
    }

    fn grant(&self, grant: &Grant, memory: &mut GuardMemory) -> Result<(), String> {
        let (skill, action) = self.action_named(&grant.action)?;
        if grant.seconds <= 0.0 || grant.uses == Some(0) {
            return Err("a lease needs more than 0 seconds, and at least one use".to_owned());
        }
        let lease = Lease {
            grantee: self.settings.sender.clone(),
            action: action.to_owned(),
            issued_at: grant.now,
            expires_at: grant.now + grant.seconds,
            skill: Some(skill.to_owned()),
            uses: grant.uses,
            arguments: BTreeMap::new(),
        };
        memory.leases.retain(|earlier| !lease.replaces(earlier));
        memory.leases.push(lease);
        Ok(())
    }

    /// The skill and the action that `ACTION` or `SKILL/ACTION` names.
    fn action_named(&self, written: &str) -> Result<(&str, &str), String> {
        let mut found = Vec::new();
        for skill in &self.skills {
            for action in &skill.policy.policy().actions {
                if written == action.name || written == format!("{}/{}", skill.name(), action.name)
                {
                    found.push((skill.name(), action.name.as_str()));
                }
            }
        }
        match found[..] {
            [only] => Ok(only),
            [] => Err(format!("no policy of this guard has an action `{written}`")),
            [(skill, _), ..] => Err(format!(
                "several skills have an action `{written}`; name one, as in `{skill}/{written}`"
            )),
        }
    }
}
