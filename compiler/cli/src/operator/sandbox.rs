//! `skillc sandbox`, and what `enable`, `disable` and `status` do about the sandbox.

use std::collections::BTreeSet;
use std::path::Path;

use skillguard_compiler::report::printable;
use skillguard_hosts::agents::Agent;
use skillguard_hosts::install::{self, shell};
use skillguard_hosts::operator::config::Config;
use skillguard_hosts::operator::{Home, Skill};
use skillguard_hosts::sandbox::{self, Sandbox};

use super::{agents, working_folder};
use crate::arguments::operator::Sandbox as Arguments;
use crate::terminal::{CommandResult, Status, Terminal};

pub fn run(arguments: &Arguments, terminal: &mut Terminal) -> CommandResult {
    if arguments.relay {
        return sandbox::relay(&arguments.command).map(Status::OfCommand);
    }
    let plan = || {
        let home = Home::locate(arguments.home.as_deref())?;
        let started_in = arguments.project.clone().map_or_else(working_folder, Ok)?;
        Sandbox::plan(&home, &home.config()?, &started_in)
    };
    if !arguments.print {
        let status = plan().and_then(|sandbox| sandbox.run(&arguments.command));
        return status
            .map(Status::OfCommand)
            .map_err(|why| format!("nothing was run: {why}"));
    }
    // Where none can start, the kernel enforces nothing of what would be printed.
    sandbox::check()?;
    let sandbox = plan()?;
    for line in sandbox.settings().into_iter().chain(sandbox.report.lines()) {
        terminal.line(printable(&line));
    }
    Ok(Status::Fine)
}

/// Puts the agent's shell in the sandbox if some skill is enabled so, and takes it out if not.
pub(super) fn set_shell(home: &Home, config: &Config, agent: Agent) -> CommandResult<()> {
    let program = install::lasting_program_path()?;
    let program = config.sandboxes(agent).then_some(program.as_path());
    shell::set_sandboxed(home, agent, program)
}

/// Does that for the agents of a skill that has just been enabled, and says what has come of it.
pub(super) fn set_shells(home: &Home, skill: &Skill, terminal: &mut Terminal) -> CommandResult {
    let config = home.config()?;
    let mut status = Status::Fine;
    for agent in skill.enabled.agents() {
        let name = agent.name();
        if let Err(why) = set_shell(home, &config, agent) {
            status = terminal.give_up(&format!("the shell of {name} is NOT sandboxed: {why}"));
        } else if skill.enabled.sandbox {
            terminal.tell(&match shell::why_not_sandboxed(home, agent) {
                Some(why) => format!("warning: the shell of {name} is NOT sandboxed: {why}"),
                None => format!("{name}: its shell runs in the sandbox, from its next start"),
            });
        }
    }
    if skill.enabled.sandbox {
        terminal.tell(
            "note: `skillc sandbox --print` shows what the kernel enforces, and what it cannot",
        );
        if skill.enabled.agents().is_empty() {
            terminal.tell("warning: no agent is named, so only `skillc sandbox` and `mcp --serve` use the sandbox");
        }
    }
    Ok(status)
}

fn report_lines(home: &Home, config: &Config, folder: &Path) -> Vec<String> {
    let mut lines = vec![format!("the sandbox, for work in {}:", folder.display())];
    let report = Sandbox::plan(home, config, folder).map(|sandbox| sandbox.report.lines());
    let report = report.unwrap_or_else(|why| vec![format!("warning: no command can run: {why}")]);
    lines.extend(report.iter().map(|line| format!("  {line}")));
    lines
}

/// What `status` says of the sandbox. That is nothing if no skill is enabled with it.
pub(super) fn status_lines(home: &Home, config: &Config) -> Vec<String> {
    if !config.has_sandbox() {
        return Vec::new();
    }
    let can_start = sandbox::check();
    let mut lines = Vec::new();
    let hooked = config.skills.values().flat_map(|enabled| enabled.agents());
    for agent in BTreeSet::from_iter(hooked) {
        let name = agent.name();
        lines.push(match shell::why_not_sandboxed(home, agent) {
            Some(why) => format!("warning: the shell of {name} is NOT sandboxed: {why}"),
            None if can_start.is_ok() => {
                format!("the shell of {name} is set to run in the sandbox")
            }
            None => format!("warning: the shell of {name} can run no command"),
        });
    }
    if let Err(why) = can_start {
        lines.push(format!("warning: {why}"));
        return lines;
    }
    let sandboxed = config.skills.values().filter(|enabled| enabled.sandbox);
    for folder in BTreeSet::from_iter(sandboxed.flat_map(agents::projects_of)) {
        lines.extend(report_lines(home, config, &folder));
    }
    lines
}
