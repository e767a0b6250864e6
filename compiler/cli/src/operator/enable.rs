//! `skillc enable` and `skillc disable`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skillguard_compiler::diff::{Change, Relation, diff, overall};
use skillguard_compiler::{Analysis, Disk, Files, Options, POLICY_FILE, Severity, analyze};
use skillguard_format::Policy;
use skillguard_format::binding::Binding;
use skillguard_format::spelling::{joined, quoted};
use skillguard_grammar::ast::{Item, TypeSource};
use skillguard_hosts::digest;
use skillguard_hosts::files::real_path;
use skillguard_hosts::hook::Host;
use skillguard_hosts::install::{self, guard_skill};
use skillguard_hosts::operator::config::{Config, Enabled};
use skillguard_hosts::operator::{Home, Skill};

use super::arguments::{Enable, NO_HOST};
use crate::commands::diff::show;
use crate::policies::{is_json, load_json, not_compiled, unreadable};
use crate::terminal::{Status, Terminal};

/// A policy from outside finds its schemas beside itself, and its scripts in the skill.
struct ForSkill<'a> {
    source: &'a Path,
    skill: &'a Path,
}

impl Files for ForSkill<'_> {
    fn read(&self, path: &Path) -> Result<String, String> {
        Disk.read(path)
    }

    fn is_file(&self, path: &Path) -> bool {
        self.source
            .parent()
            .and_then(|folder| path.strip_prefix(folder).ok())
            .is_some_and(|inner| self.skill.join(inner).is_file())
    }
}

pub(super) fn analyze_source(enabled: &Enabled) -> Result<Analysis, String> {
    let (files, params) = (
        ForSkill {
            source: &enabled.source,
            skill: &enabled.folder,
        },
        Vec::from_iter(enabled.params.clone()),
    );
    analyze(
        &enabled.source,
        &files,
        &Options {
            params: &params,
            cache: None,
        },
    )
    .map_err(|why| unreadable(&enabled.source, why))
}

pub(super) fn script_digests(policy: &Policy, folder: &Path) -> BTreeMap<String, String> {
    let scripts = policy
        .actions
        .iter()
        .flat_map(|action| &action.bindings)
        .filter_map(|binding| match binding {
            Binding::Script { path, .. } => Some((
                path.clone(),
                std::fs::read(folder.join(path))
                    .map(digest)
                    .unwrap_or_default(),
            )),
            _ => None,
        });
    scripts.collect()
}

/// The envelope's schema and the files that it may refer to, for a host that checks it in full.
fn envelope_schema(analysis: &Analysis) -> Option<String> {
    let mut items = analysis
        .sources
        .iter()
        .flat_map(|(id, file)| file.syntax.items.iter().map(move |item| (id, item)));
    let root = items.find_map(|(id, item)| match &item.node {
        Item::Schema {
            subject,
            source: TypeSource::File(name),
        } if subject.node == "envelope" => analysis.index.links.get(&id.at(name.span)),
        _ => None,
    })?;
    let schemas = analysis.sources.iter().filter_map(|(_, file)| {
        Some((
            file.path.to_str()?,
            serde_json::from_str::<Value>(&file.text).ok()?,
        ))
    });
    let refers = analysis
        .sources
        .find(root)
        .is_some_and(|id| analysis.sources[id].text.contains("$ref"));
    Some(
        json!({"root": root, "files": schemas.filter(|(path, _)| refers || root == Path::new(path)).collect::<Value>()})
            .to_string(),
    )
}

fn existing(path: &Path) -> Result<PathBuf, String> {
    path.canonicalize().map_err(|why| unreadable(path, why))
}

fn wanted(arguments: &Enable) -> Result<Enabled, String> {
    let given = existing(&arguments.skill)?;
    let folder = if given.is_dir() {
        given.clone()
    } else {
        given.parent().unwrap_or(&given).to_owned()
    };
    let own = if given
        .extension()
        .is_some_and(|ending| ending == "skillguard")
    {
        given
    } else {
        folder.join(POLICY_FILE)
    };
    if arguments.policy.is_none() && !own.exists() {
        return Err(format!(
            "`{}` has no {POLICY_FILE}; write one with `skillc init`, or give one with `--policy`",
            folder.display()
        ));
    }
    let installed = Host::ALL.into_iter().filter(|host| {
        arguments.host.is_empty() && install::folder_of(*host).is_ok_and(|own| own.is_dir())
    });
    let named = arguments
        .host
        .iter()
        .filter(|name| *name != NO_HOST)
        .map(|name| Host::named(name).map_or(name.as_str(), |host| host.name()));
    Ok(Enabled {
        source: arguments.policy.as_deref().map_or(Ok(own), existing)?,
        hosts: named
            .chain(installed.map(|host| host.name()))
            .map(str::to_owned)
            .collect(),
        projects: arguments
            .project
            .iter()
            .map(|project| existing(project))
            .collect::<Result<_, String>>()?,
        params: arguments.params.options().params.iter().cloned().collect(),
        folder,
        ..Enabled::default()
    })
}

fn changes(home: &Home, before: &Enabled, after: &Skill) -> Vec<Change> {
    let (mut change, enabled) = (Change::new("how it is enabled".to_owned()), &after.enabled);
    let old = home
        .skill(&after.name, before)
        .inspect_err(|why| change.note(Relation::Unknown, why));
    if before.folder != enabled.folder && !before.scripts.is_empty() {
        change.note(
            Relation::Looser,
            format!(
                "the scripts in `{}` are no longer guarded",
                before.folder.display()
            ),
        );
    }
    if before.projects.is_empty() && !enabled.projects.is_empty() {
        change.note(Relation::Looser, "it no longer applies in every folder");
    }
    if before.envelope_schema.is_some() && before.envelope_schema != enabled.envelope_schema {
        change.note(
            Relation::Unknown,
            "the envelope's schema has changed, and not all of its keywords can be compared",
        );
    }
    let own = Some(change).filter(|change| !change.details.is_empty());
    own.into_iter()
        .chain(old.iter().flat_map(|old| diff(&old.policy, &after.policy)))
        .collect()
}

pub fn enable(home: &Home, arguments: &Enable, terminal: &mut Terminal) -> Result<Status, String> {
    let mut enabled = wanted(arguments)?;
    let (policy, schema) = if is_json(&enabled.source) {
        enabled
            .params
            .is_empty()
            .then_some(())
            .ok_or("`--set` needs the policy's source")?;
        (load_json(&enabled.source)?, None)
    } else {
        let analysis = analyze_source(&enabled)?;
        terminal.diagnostics(&analysis, Severity::Note);
        let Some(policy) = analysis.policy() else {
            terminal.tell(&format!(
                "{}, so nothing is changed",
                not_compiled(&analysis)
            ));
            return Ok(Status::Findings);
        };
        (policy.clone(), envelope_schema(&analysis))
    };
    let _lock = home.prepare()?;
    let config = home.config()?;
    let name = Some(policy.skill.clone()).filter(|name| !name.is_empty());
    let name = name.unwrap_or_else(|| {
        enabled
            .folder
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    });
    (enabled.scripts, enabled.envelope_schema) = (
        script_digests(&policy, &enabled.folder),
        schema.as_ref().map(digest),
    );
    let mut skill = Skill {
        name,
        enabled,
        policy,
    };
    // A policy that renames its skill is still an update of that skill.
    let same = |(name, old): &(&String, &Enabled)| {
        **name == skill.name
            || (old.folder == skill.enabled.folder && old.source == skill.enabled.source)
    };
    let before = config.skills.iter().find(same);
    if let Some((_, before)) = before {
        skill.enabled.hosts.extend(before.hosts.iter().cloned());
        skill.enabled.projects.extend(
            before
                .projects
                .iter()
                .filter(|_| arguments.project.is_some())
                .cloned(),
        );
        let changes = changes(home, before, &skill);
        show(&changes, overall(&changes), terminal);
        if !overall(&changes).is_safe() && !arguments.accept {
            terminal.tell(
                "the pinned policy stays, since this one is not proved to be as strict; `--accept` takes it",
            );
            return Ok(Status::Findings);
        }
    }
    let (binary, hooked) = (
        std::env::current_exe().map_err(|error| format!("cannot find skillc itself: {error}"))?,
        hosts(&skill.enabled.hosts),
    );
    let places: Vec<_> = hooked
        .iter()
        .map(|host| install::register(home, *host, &binary))
        .collect::<Result<_, String>>()?;
    schema
        .iter()
        .try_for_each(|text| home.pin(text).map(drop))?;
    skill.enabled.policy = home.pin(&json!(skill.policy).to_string())?;
    home.set_skill(&skill.name, Some(&skill.enabled))?;
    before
        .filter(|(name, _)| **name != skill.name)
        .map_or(Ok(()), |(name, _)| home.set_skill(name, None))?;
    if arguments.reset_memory {
        home.store()?.set_memory(&skill.name, "null")?;
    }
    terminal.tell(&format!(
        "{}: pinned in {}",
        skill.name,
        home.path.display()
    ));
    for (host, place) in hooked.into_iter().zip(places) {
        let call = install::prove(home, host, &skill)?;
        terminal.tell(&format!(
            "{}: registered in {}, and it stopped the trial call `{call}`",
            host.name(),
            place.display()
        ));
        match host {
            Host::Codex => {
                terminal.tell("codex: Codex skips the hook until you trust it under `/hooks`")
            }
            Host::OpenClaw => terminal.tell(
                "openclaw: run `openclaw plugins enable skillguard`, and restart its gateway",
            ),
            Host::ClaudeCode | Host::Gemini => {}
        }
    }
    if skill.enabled.hosts.contains(guard_skill::HOST) {
        guard_skill::write(&skill)?
            .iter()
            .for_each(|file| terminal.tell(&format!("skill: wrote {}", file.display())));
        terminal.tell(&format!(
            "skill: this is advice, not enforcement, and it needs this line in AGENTS.md: {}",
            guard_skill::instruction(&skill)
        ));
    } else if skill.enabled.hosts.is_empty() && arguments.host.is_empty() {
        terminal.tell(
            "note: no coding agent was found, so no hook is registered; name one with `--host`",
        );
    }
    unbound(&skill)
        .iter()
        .for_each(|note| terminal.tell(&format!("warning: {note}")));
    unsupplied(&skill, &config).iter().for_each(|note| {
        terminal.tell(&format!("note: {note} to {}", home.config_path().display()))
    });
    Ok(Status::Fine)
}

pub(super) fn hosts(names: &BTreeSet<String>) -> Vec<Host> {
    names.iter().filter_map(|name| Host::named(name)).collect()
}

/// The actions that the skill's hooks can never see.
pub(super) fn unbound(skill: &Skill) -> Option<String> {
    let names = skill
        .policy
        .actions
        .iter()
        .filter(|action| action.bindings.is_empty())
        .map(|action| quoted(&action.name));
    let names = Some(joined(names, ", "))
        .filter(|names| !names.is_empty() && !hosts(&skill.enabled.hosts).is_empty())?;
    Some(format!(
        "no hook can stop {names}; add a `script`, `command`, `http` or `tool` binding"
    ))
}

/// What the policy needs from the operator, and does not have.
pub(super) fn unsupplied(skill: &Skill, config: &Config) -> Vec<String> {
    let is_supplied =
        config.state.iter().any(|source| source.serves(&skill.name)) || config.gate.is_some();
    let mut fields = skill
        .policy
        .fields
        .iter()
        .map(|field| &field.path)
        .filter(|path| path.is_state() && !is_supplied);
    let state = fields.find(|path| !matches!(path.0[1].as_str(), "lease" | "host"));
    let hole = skill
        .policy
        .holes
        .first()
        .filter(|_| config.holes.is_none());
    let state = state
        .map(|path| format!("it reads `{path}`, which nothing supplies; add a `[[state]]` source"));
    state
        .into_iter()
        .chain(hole.map(|hole| format!("its hole `{}` denies until you add `[holes]`", hole.name)))
        .collect()
}

pub fn disable(home: &Home, named: &Path, terminal: &mut Terminal) -> Result<Status, String> {
    home.config()?;
    let (_lock, config) = (home.prepare()?, home.config()?);
    let is_it = |(name, enabled): &(&String, &Enabled)| {
        Path::new(name) == named || [&enabled.folder, &enabled.source].contains(&&real_path(named))
    };
    let (name, enabled) = config.skills.iter().find(is_it).ok_or_else(|| {
        format!(
            "`{}` is not enabled; `skillc status` lists what is",
            named.display()
        )
    })?;
    let is_needed = |host: &Host| {
        config
            .skills
            .iter()
            .any(|(other, own)| other != name && own.hosts.contains(host.name()))
    };
    hosts(&enabled.hosts)
        .into_iter()
        .filter(|host| !is_needed(host))
        .try_for_each(|host| install::unregister(home, host))?;
    if enabled.hosts.contains(guard_skill::HOST) {
        guard_skill::remove(&Skill {
            name: name.clone(),
            enabled: enabled.clone(),
            policy: Policy::named(name),
        })?;
    }
    home.set_skill(name, None)?;
    terminal.tell(&format!("{name}: disabled; its memory and log are kept"));
    Ok(Status::Fine)
}
