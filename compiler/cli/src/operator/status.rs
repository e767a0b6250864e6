//! `skillc status` and `skillc log`.

use serde_json::json;
use skillguard_compiler::report::printable;
use skillguard_format::spelling::joined;
use skillguard_hosts::install::{self, guard_skill};
use skillguard_hosts::local::LocalHost;
use skillguard_hosts::operator::{Home, Skill};

use super::enable::{analyze_source, hosts, script_digests, unbound, unsupplied};
use crate::arguments::TextOrJson;
use crate::policies::{is_json, load_json};
use crate::terminal::{Status, Terminal, count};

/// What is no longer as it was enabled.
fn drift(
    home: &Home,
    Skill {
        enabled, policy, ..
    }: &Skill,
) -> Vec<String> {
    if !enabled.folder.is_dir() {
        return vec![
            "its folder is gone, and scripts elsewhere are not guarded; enable it where it is now"
                .to_owned(),
        ];
    }
    let source_digest = match is_json(&enabled.source) {
        true => load_json(&enabled.source).map(|policy| policy.source_digest),
        false => analyze_source(enabled).map(|analysis| analysis.outline.source_digest),
    };
    let source = (source_digest.as_ref() != Ok(&policy.source_digest)).then(|| {
        format!(
            "{} has changed; the pinned policy holds until `skillc enable`",
            enabled.source.display()
        )
    });
    let scripts = script_digests(policy, &enabled.folder)
        .into_iter()
        .filter(|(path, digest)| enabled.scripts.get(path) != Some(digest));
    let lost = hosts(&enabled.hosts)
        .into_iter()
        .filter(|host| !install::is_registered(home, *host));
    let lost = lost.map(|host| {
        format!(
            "the hook of {} is missing or switched off; run `skillc enable` again",
            host.name()
        )
    });
    source
        .into_iter()
        .chain(scripts.map(|(path, _)| format!("{path} has changed since it was enabled")))
        .chain(lost)
        .collect()
}

/// What the sources lack or do wrong at this moment.
fn source_trouble(local: &LocalHost<'_>, skill: &Skill) -> Option<String> {
    local
        .config
        .state
        .iter()
        .find(|source| source.serves(&skill.name))?;
    match local.absent_fields(skill) {
        Ok(absent) if absent.is_empty() => None,
        Ok(absent) => Some(format!("no source gives `{}` now", joined(absent, "`, `"))),
        Err(why) => Some(format!("calls that read the state are denied: {why}")),
    }
}

pub fn status(home: &Home, terminal: &mut Terminal) -> Result<Status, String> {
    let config = if home.config_path().exists() {
        home.config()?
    } else {
        Default::default()
    };
    let mut status = Status::Fine;
    if config.skills.is_empty() {
        terminal.line("nothing is enabled");
    }
    for (name, enabled) in &config.skills {
        let skill = match home.skill(name, enabled) {
            Ok(skill) => skill,
            Err(why) => {
                status = terminal.give_up(&why);
                continue;
            }
        };
        let mut lines = vec![match enabled.projects.len() {
            0 => "applies in every folder".to_owned(),
            _ => format!(
                "applies in {}",
                joined(
                    enabled.projects.iter().map(|project| project.display()),
                    ", "
                )
            ),
        }];
        lines.extend(enabled.hosts.iter().map(|host| match host.as_str() {
            guard_skill::HOST => {
                "a guard skill, which is advisory: nothing makes the agent follow it".to_owned()
            }
            hooked => format!("enforced by a hook in {hooked}"),
        }));
        lines.extend(
            enabled
                .hosts
                .is_empty()
                .then(|| "no hook: enforced only by `run`, `mcp` and `gate`".to_owned()),
        );
        lines.extend(
            enabled
                .params
                .iter()
                .map(|(name, value)| format!("{name} = {value}")),
        );
        lines.extend(
            home.store()?
                .memory(name)?
                .map(|memory| format!("memory: {memory}")),
        );
        lines.extend(
            drift(home, &skill)
                .into_iter()
                .chain(unbound(&skill))
                .chain(unsupplied(&skill, &config))
                .chain(source_trouble(
                    &LocalHost {
                        home,
                        config: &config,
                        name: "status",
                    },
                    &skill,
                ))
                .map(|note| format!("warning: {note}")),
        );
        terminal.line(printable(&format!(
            "{name}: {}, from {}",
            count(skill.policy.actions.len(), "action"),
            enabled.folder.display()
        )));
        lines
            .iter()
            .for_each(|line| terminal.line(format!("  {}", printable(line))));
    }
    for name in config
        .state
        .iter()
        .flat_map(|source| &source.skills)
        .filter(|name| !config.skills.contains_key(*name))
    {
        terminal.line(printable(&format!(
            "warning: a `[[state]]` source serves `{name}`, which is not enabled"
        )));
    }
    terminal.line(printable(&format!(
        "the operator's folder is {}",
        home.path.display()
    )));
    Ok(status)
}

pub fn log(
    home: &Home,
    last: u32,
    format: TextOrJson,
    terminal: &mut Terminal,
) -> Result<Status, String> {
    home.config()?;
    for (time, entry) in home.store()?.log(last)? {
        if matches!(format, TextOrJson::Json) {
            terminal.line(json!(entry));
            continue;
        }
        let what = [&entry.skill, &entry.action, &entry.args]
            .into_iter()
            .filter(|part| !matches!(part.as_str(), "" | "{}"));
        terminal.line(printable(&format!(
            "{time} UTC  {:7} {} ({})",
            entry.verdict,
            joined(what, " "),
            entry.host
        )));
        let failed = entry.failed.as_array().into_iter().flatten();
        let failed = failed.map(|failed| {
            joined(
                ["id", "reason"].map(|key| failed[key].as_str().unwrap_or("")),
                ": ",
            )
        });
        failed
            .chain((!entry.note.is_empty()).then_some(entry.note))
            .for_each(|line| terminal.line(format!("  {}", printable(&line))));
    }
    Ok(Status::Fine)
}
