//! The built-in lifter, which finds the calls that matter in a skill's files.
//!
//! It goes by the names of programs, subcommands and library functions. A name that tells nothing
//! is no call to it, so it is never complete.

mod approval;
mod call;
mod code;
mod documented;
mod names;
mod operations;
mod scripts;
mod shell;
mod site;
mod steps;
mod subcommands;
mod tools;

use std::collections::{HashMap, HashSet};

use skillguard_compiler::Location;

pub(crate) use self::approval::Approvals;
pub(crate) use self::call::{Call, Invocation};
pub(crate) use self::documented::Documented;
pub(crate) use self::operations::{CommandForm, Form, Usage};
pub(crate) use self::scripts::{Script, Scripts};
pub(crate) use self::site::{Site, Taint};
use crate::manual;
use crate::skill::Skill;

const MAX_CALLS: usize = 2000;

/// What the lifter found in one skill.
#[derive(Default)]
pub(crate) struct Lifted {
    pub calls: Vec<Call>,
    /// The commands that its pages show, each once.
    pub documented: Vec<Documented>,
    pub scripts: Scripts,
    pub approvals: Approvals,
}

/// What has been found so far.
#[derive(Default)]
struct Found {
    sites: Vec<(Site, Invocation)>,
    /// The places that were passed over, each with a message that says why.
    unread: Vec<(Location, String)>,
}

impl Lifted {
    /// Reads the skill's files. What is passed over is added to the skill's notes.
    pub fn of(skill: &mut Skill) -> Lifted {
        let mut found = Found::default();
        let scripts = Scripts::read(skill, &mut found);
        let pages = manual::read(skill);
        let documented = documented::read(&pages, skill, &scripts, &mut found);
        found.sites.extend(tools::sites(&pages, skill));
        found.sites.extend(steps::sites(&pages, skill));
        if !found.sites.iter().any(|(site, _)| site.is_high_privilege()) {
            found.sites.extend(steps::unnamed_step(&pages, skill));
        }
        let approvals = Approvals::of(pages);

        let Found { mut sites, unread } = found;
        for (at, message) in unread {
            skill.note(at, message);
        }
        sites.retain(|(site, _)| site.matters());
        sites.sort_by_key(|(site, _)| site.at.file);
        remove_repeats(&mut sites);
        if sites.len() > MAX_CALLS {
            sites.truncate(MAX_CALLS);
            let message = format!("all but the first {MAX_CALLS} calls are passed over");
            skill.note(Location::default(), message);
        }
        Lifted {
            calls: to_calls(sites, skill, &approvals),
            documented,
            scripts,
            approvals,
        }
    }
}

/// A manual shows one command many times, and only the first is kept. In a script each place
/// counts.
fn remove_repeats(sites: &mut Vec<(Site, Invocation)>) {
    let mut seen = HashSet::new();
    sites.retain(|(site, invocation)| {
        let place = match invocation {
            Invocation::Script(_) | Invocation::Prose => Some(site.at),
            Invocation::Command { .. } | Invocation::Tool(_) => None,
        };
        // A second `sh` may run another download than the first.
        let taints = site.taints.clone();
        seen.insert((
            place,
            site.name.clone(),
            site.effect,
            site.is_high_privilege(),
            taints,
        ))
    });
}

/// A call's id is its place. Further calls at the same place get `/2`, `/3` and so on.
fn to_calls(sites: Vec<(Site, Invocation)>, skill: &Skill, approvals: &Approvals) -> Vec<Call> {
    let mut calls_at_place: HashMap<String, usize> = HashMap::new();
    let mut calls = Vec::new();
    for (site, invocation) in sites {
        let mut id = skill.place_name(site.at);
        let count = calls_at_place.entry(id.clone()).or_default();
        *count += 1;
        if *count > 1 {
            id += &format!("/{count}");
        }
        let action = match &invocation {
            Invocation::Script(name) | Invocation::Tool(name) => name.clone(),
            Invocation::Command { .. } | Invocation::Prose => site.name.clone(),
        };
        let approval = if site.changes_the_world() {
            approvals.for_site(&site, &action, skill)
        } else {
            None
        };
        calls.push(Call {
            site,
            invocation,
            id,
            action,
            approval,
        });
    }
    calls
}
