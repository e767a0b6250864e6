//! The built-in lifter, which finds the calls that matter in a skill's files.
//!
//! It knows programs and library functions by name. A name that it does not know is no call to it,
//! so it raises few false alarms and is never complete.

mod approval;
mod code;
mod markdown;
mod names;
mod operations;
mod prose;
mod shell;
mod site;
mod tools;
mod verbs;

use std::collections::{HashMap, HashSet};

use skillguard_compiler::{Effect, Location};
use skillguard_grammar::ast::Span;

use self::approval::Approvals;
pub(crate) use self::operations::SKILL_FOLDER;
pub(crate) use self::prose::{claims, on_one_line};
pub(crate) use self::site::{Invocation, ShownCommand, Taint};
use self::site::{Reading, Site, Taints};
use crate::skill::{Language, Skill, SkillFile};

const MAX_CALLS: usize = 2000;

/// What the lifter found in one skill.
#[derive(Default)]
pub(crate) struct Lifted {
    pub calls: Vec<Call>,
    /// By a script's path: a binding's template for the arguments that the script reads.
    pub templates: HashMap<String, String>,
    approvals: Approvals,
}

/// A [`Site`], with what only the whole skill can tell of it.
pub(crate) struct Call {
    pub site: Site,
    /// Its id in the facts, which no other call of the skill has.
    pub id: String,
    /// The name of its action. All calls of one script belong to one action.
    pub action: String,
    /// The sentence that asks for approval of it.
    pub approval: Option<Location>,
}

impl Lifted {
    /// Reads the skill's files. What is passed over is added to the skill's notes.
    pub fn of(skill: &mut Skill) -> Lifted {
        let mut lifted = Lifted::default();
        let mut sites = Vec::new();
        let mut unread = Vec::new();
        for file in skill.files.iter().filter(|file| !skill.is_sample(file)) {
            let reading = lifted.read_file(skill, file);
            sites.extend(reading.sites);
            unread.extend(reading.unread);
            if let Some(template) = reading.template {
                lifted.templates.insert(file.path.clone(), template);
            }
        }
        for (at, message) in unread {
            skill.note(at, message);
        }
        sites.extend(tools::sites(skill));
        remove_repeats(&mut sites);
        if sites.len() > MAX_CALLS {
            sites.truncate(MAX_CALLS);
            let message = format!("all but the first {MAX_CALLS} calls are passed over");
            skill.note(Location::default(), message);
        }
        lifted.calls = to_calls(sites, skill, &lifted.approvals);
        lifted
    }

    fn read_file(&mut self, skill: &Skill, file: &SkillFile) -> Reading {
        let source = &skill.sources[file.id];
        match file.language {
            Language::Markdown => {
                let page = markdown::read(&source.text, &file.path);
                self.approvals.add(file.id, page.approvals);
                shell::read_blocks(&page.blocks, file.id, source)
            }
            Language::Shell => shell::read_script(file, source),
            Language::Python => code::read(file, &source.text, tree_sitter_python::LANGUAGE.into()),
            Language::JavaScript => {
                code::read(file, &source.text, tree_sitter_javascript::LANGUAGE.into())
            }
        }
    }

    /// The sentence that asks for approval of a script, whatever the script does.
    pub fn approval_of_script(&self, skill: &Skill, script: &SkillFile) -> Option<Location> {
        let at = script.id.at(Span::default());
        let invocation = Invocation::Script(script.path.clone());
        let site = Site::new(
            at,
            &script.path,
            Effect::ProcExec,
            Taints::new(),
            invocation,
        );
        self.approvals.for_site(&site, skill)
    }
}

/// A manual shows one command many times, and only the first is kept. In a script each place
/// counts.
fn remove_repeats(sites: &mut Vec<Site>) {
    let mut seen = HashSet::new();
    sites.retain(|site| {
        let place = match site.invocation {
            Invocation::Script(_) => Some(site.at),
            Invocation::Command(_) | Invocation::Tool(_) => None,
        };
        let is_high_privilege = site.is_high_privilege();
        seen.insert((place, site.name.clone(), site.effect, is_high_privilege))
    });
}

/// A call's id is its place. Further calls at the same place get `/2`, `/3` and so on.
fn to_calls(sites: Vec<Site>, skill: &Skill, approvals: &Approvals) -> Vec<Call> {
    let mut calls_at_place: HashMap<String, usize> = HashMap::new();
    let mut calls = Vec::new();
    for site in sites {
        let mut id = skill.place_name(site.at);
        let count = calls_at_place.entry(id.clone()).or_default();
        *count += 1;
        if *count > 1 {
            id += &format!("/{count}");
        }
        let action = match &site.invocation {
            Invocation::Script(name) | Invocation::Tool(name) => name.clone(),
            Invocation::Command(_) => site.name.clone(),
        };
        let approval = if site.changes_the_world() {
            approvals.for_site(&site, skill)
        } else {
            None
        };
        calls.push(Call {
            site,
            id,
            action,
            approval,
        });
    }
    calls
}
