//! Sorts the enabled rules into those that the kernel can hold, and those that are left to the hook.

use std::path::{Path, PathBuf};

use skillguard_format::binding::{Activity, ActivityBinding, Binding, Pattern, ShortRule};
use skillguard_format::bundle::Otherwise;
use skillguard_format::spelling::quoted;
use skillguard_judge::matching::on_disk::{PathGlobs, PlacedGlobs};

use super::hosts::HostRule;
use super::own_rules::{paths, system_folders};
use super::report::{Report, WhyNot};
use crate::files::real_path;
use crate::operator::Skill;

/// A rule that denies reading, writing or deleting.
pub(super) struct PathRule {
    /// What the report calls it.
    pub title: String,
    pub kind: Activity,
    pub globs: PathGlobs,
    /// What `$SKILL` stands for.
    pub skill_folder: PathBuf,
}

impl PathRule {
    /// Whether it would hide the programs themselves.
    pub fn hides_everything(&self) -> bool {
        let mut included = self.globs.included.iter();
        self.kind == Activity::Reads && included.any(|glob| glob.is_everything())
    }
}

/// Such a rule, with its globs at their places on this machine.
pub(super) struct PlacedRule<'r> {
    pub rule: &'r PathRule,
    pub globs: PlacedGlobs<'r>,
}

/// The rules that the sandbox is made from.
#[derive(Default)]
pub(super) struct Rules {
    pub paths: Vec<PathRule>,
    pub hosts: Vec<HostRule>,
}

/// The rule's binding, if the kernel can hold the rule.
fn binding_of(rule: &ShortRule) -> Result<&ActivityBinding, WhyNot> {
    match &rule.binding {
        Binding::Activity(binding) if binding.kind == Activity::RunsDownloaded => {
            Err(WhyNot::AboutCalls)
        }
        Binding::Activity(binding) if rule.verdict == Otherwise::Deny => Ok(binding),
        Binding::Activity(_) => Err(WhyNot::NoDenial),
        Binding::Script { .. }
        | Binding::Command { .. }
        | Binding::Http { .. }
        | Binding::Tool { .. } => Err(WhyNot::AboutCalls),
    }
}

impl Rules {
    /// Those of the skills that are enforced in this folder. All others go into the report.
    pub fn of_skills(
        skills: &[Skill],
        started_in: &Path,
        report: &mut Report,
    ) -> Result<Rules, String> {
        let folders = [started_in, Path::new(".")].map(real_path);
        let mut rules = Rules::default();
        for skill in skills {
            if skill.enabled.watch {
                report.leave_out(&skill.name, WhyNot::Watched, "each rule");
            } else if folders.iter().any(|one| skill.enabled.applies_in(one)) {
                rules.add_skill(skill, report)?;
            } else {
                report.leave_out(&skill.name, WhyNot::OtherProject, "each rule");
            }
        }
        Ok(rules)
    }

    fn add_skill(&mut self, skill: &Skill, report: &mut Report) -> Result<(), String> {
        for rule in &skill.policy.short_rules {
            match binding_of(rule) {
                Ok(binding) => self.add(format!("{}: {rule}", skill.name), binding, skill)?,
                Err(why) => report.leave_out(&skill.name, why, &rule.id),
            }
        }
        for rule in &skill.policy.programs {
            report.leave_out(&skill.name, WhyNot::AboutCalls, &rule.to_string());
        }
        for action in &skill.policy.actions {
            report.leave_out(&skill.name, WhyNot::Action, &quoted(&action.name));
        }
        Ok(())
    }

    fn add(
        &mut self,
        title: String,
        binding: &ActivityBinding,
        skill: &Skill,
    ) -> Result<(), String> {
        let included = binding.included()?;
        let excepted = binding.excepted()?;
        let kind = binding.kind;
        if !kind.is_on_paths() {
            let globs = |all: &[Pattern]| all.iter().filter_map(Pattern::host).cloned().collect();
            self.hosts.push(HostRule {
                title,
                kind,
                included: globs(&included),
                excepted: globs(&excepted),
            });
            return Ok(());
        }
        let globs = |all: &[Pattern]| all.iter().filter_map(Pattern::path).cloned().collect();
        let mut rule = PathRule {
            title,
            kind,
            globs: PathGlobs {
                included: globs(&included),
                excepted: globs(&excepted),
            },
            skill_folder: skill.enabled.folder.clone(),
        };
        if rule.hides_everything() {
            rule.globs.excepted.extend(paths(system_folders()));
        }
        self.paths.push(rule);
        Ok(())
    }
}
