//! Turns a tool call into the attempts that a guard's policies must decide.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use skillguard_format::Verdict;
use skillguard_format::binding::Activity;
use skillguard_observe::{
    Download, Downloads, FileSystem, Surroundings, follow_downloads, real_path, spelled_for,
};

use super::Guard;
use super::skill::Skill;
use super::tools::ProgramCall;
use crate::call::{Call, Certainty};
use crate::matching::{Observed, Roots};
use crate::protection::Protected;

const SERVER_ADVICE: &str = "the program can say which tool it is, in the guard's `tools`";

/// A call, and the skill whose policy it meets.
pub(super) struct Attempt<'g> {
    pub skill: &'g Skill,
    pub call: Call,
}

/// What a tool call comes to, before any policy has decided.
pub(super) struct Examination<'g> {
    pub attempts: Vec<Attempt<'g>>,
    /// The files that it fetches, if some policy binds `runs downloaded`.
    pub saved: Vec<Download>,
}

/// The machine on which a tool call is made.
pub(super) struct Scene<'a> {
    pub files: &'a dyn FileSystem,
    pub roots: &'a Roots,
    /// What earlier calls have fetched.
    pub downloads: &'a [Download],
}

impl Attempt<'_> {
    fn is_same(&self, other: &Attempt<'_>) -> bool {
        let (call, another) = (&self.call, &other.call);
        self.skill.name() == other.skill.name()
            && (&call.action, &call.args) == (&another.action, &another.args)
    }

    /// Makes it an attempt that is only asked about.
    fn doubt(&mut self) {
        const WHY: &str = "the tool may not use the folder in its input";
        match &mut self.call.certainty {
            Certainty::Unbound { verdict, why } | Certainty::Ruled { verdict, why, .. } => {
                *verdict = Verdict::Confirm;
                *why += &format!(" ({WHY})");
            }
            Certainty::Exact | Certainty::Unresolved { .. } | Certainty::Possible { .. } => {
                self.call.certainty = Certainty::Possible {
                    why: WHY.to_owned(),
                };
            }
        }
    }
}

impl Guard {
    /// A model can add a folder to any input, and the tool may ignore it. So the call is taken to run
    /// there, and what it would do beyond that in its usual folder is asked about.
    pub(super) fn examine(
        &self,
        tool: &ProgramCall,
        cwd: Option<&Path>,
        scene: &Scene<'_>,
    ) -> Result<Examination<'_>, String> {
        let usual = self.folder_at(
            cwd.unwrap_or(Path::new(".")),
            &self.settings.cwd,
            scene.files,
        );
        if cwd.is_some() && !scene.files.is_folder(&usual) {
            return Err(format!(
                "the call's `cwd` is no folder: `{}`",
                usual.display()
            ));
        }
        let in_usual = self.examine_in(usual.clone(), tool, scene)?;
        let Some(named) = tool.folder() else {
            return Ok(in_usual);
        };
        let named = self.folder_at(Path::new(named), &usual, scene.files);
        let mut examination = self.examine_in(named, tool, scene)?;
        let mut further = in_usual.attempts;
        further.retain(|one| !examination.attempts.iter().any(|other| one.is_same(other)));
        further.iter_mut().for_each(Attempt::doubt);
        examination.attempts.extend(further);
        examination.saved.extend(in_usual.saved);
        Ok(examination)
    }

    /// Where a folder leads that may start with `~`, or from `base`.
    fn folder_at(&self, written: &Path, base: &Path, files: &dyn FileSystem) -> PathBuf {
        let written = spelled_for(files, written);
        let absolute = match (written.strip_prefix("~"), &self.settings.home) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => base.join(&written),
        };
        real_path(files, &absolute)
    }

    fn examine_in(
        &self,
        cwd: PathBuf,
        tool: &ProgramCall,
        scene: &Scene<'_>,
    ) -> Result<Examination<'_>, String> {
        let Scene {
            files,
            roots,
            downloads,
        } = *scene;
        let around = Surroundings {
            cwd: Some(cwd),
            variables: self.known_variables(),
            files,
        };
        let observation = skillguard_observe::tool_call(&tool.call, &around);
        if let Some(why) = Protected::default().refusal(&observation, files) {
            return Err(why);
        }
        let downloads = if self.follows_downloads() {
            follow_downloads(&observation, downloads, files)
        } else {
            Downloads::default()
        };
        let observed = Observed {
            is_tool: &|bound| tool.compare_with(bound),
            server_advice: SERVER_ADVICE,
            // No script is pinned, but one that the same line writes is still noticed.
            is_pinned_script: Some(&|_, _| true),
            environment: &|name| self.settings.environment.get(name).cloned(),
            roots,
            downloaded_code: &downloads.run,
            ..Observed::command_line(&observation, files)
        };
        let mut attempts = Vec::new();
        for skill in &self.skills {
            let calls = skill.bindings()?.calls(&observed);
            attempts.extend(calls.into_iter().map(|call| Attempt { skill, call }));
        }
        attempts.sort_by_key(|attempt| attempt.call.position);
        Ok(Examination {
            attempts,
            saved: downloads.saved,
        })
    }

    /// The variables that say where the home and the temporary folders are.
    fn known_variables(&self) -> BTreeMap<String, String> {
        let home = self.settings.home.as_deref().and_then(Path::to_str);
        let temporary = self.settings.environment.get("TMPDIR").map(String::as_str);
        let values = [("HOME", home), ("TMPDIR", temporary)].into_iter();
        values
            .filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned())))
            .collect()
    }

    fn follows_downloads(&self) -> bool {
        let skills = self.skills.iter();
        let mut activities = skills.flat_map(|skill| skill.policy.policy().activities());
        activities.any(|kind| kind == Activity::RunsDownloaded)
    }
}
