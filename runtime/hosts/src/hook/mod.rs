//! `skillc hook`: judges a coding agent's tool call before it runs.

mod protect;
mod protocol;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use skillguard_format::Verdict;
use skillguard_judge::Bindings;
use skillguard_judge::shell::{self, Script, Surroundings};

use self::protect::Protected;
pub use self::protocol::Host;
use self::protocol::{Event, Reply, ToolCall};
use crate::local::{Asking, Attempt, Judgement, Local};
use crate::operator::{HOME_VARIABLE, Home, Skill};
use crate::{files, install, without_panic};

/// Every host lets a call through when its hook times out. OpenClaw waits least, 15 seconds.
const DEADLINE: Duration = Duration::from_secs(12);
/// The one status on which every host blocks.
const BLOCK: i32 = 2;
const MAX_COMMAND_BYTES: usize = 1 << 20;
pub const MAX_INPUT_BYTES: u64 = 64 << 20;

/// Gives what `work` prints and the exit status. An error or a panic blocks, with a reason.
pub fn fail_closed(work: impl FnOnce() -> Result<String, String>) -> (String, i32) {
    match without_panic(work) {
        Ok(output) => (output, 0),
        Err(why) => (
            format!("Skillguard blocks this call, because {why}\n"),
            BLOCK,
        ),
    }
}

/// Ends the process with a block, unless it has ended by then.
pub fn keep_deadline() {
    std::thread::spawn(|| {
        std::thread::sleep(DEADLINE);
        _ = writeln!(
            std::io::stderr(),
            "Skillguard blocks this call, because it took over {} s to decide",
            DEADLINE.as_secs()
        );
        std::process::exit(BLOCK);
    });
}

fn surroundings(home: &Home, cwd: Option<PathBuf>) -> Surroundings<'static> {
    let known = [
        ("HOME", dirs::home_dir().map(|path| shell::tidy(&path))),
        (
            HOME_VARIABLE,
            std::env::var_os(HOME_VARIABLE).map(|_| home.path.clone()),
        ),
    ];
    let variables: BTreeMap<_, _> = known
        .into_iter()
        .filter_map(|(name, path)| Some((name.to_owned(), path?.to_str()?.to_owned())))
        .collect();
    Surroundings {
        cwd,
        variables,
        real_path: &|path| path.canonicalize().ok(),
    }
}

/// A skill that is enabled for one project still applies after the agent has left that folder.
fn applies(skill: &Skill, folders: &[&Path]) -> bool {
    let started_in = ["CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR"]
        .into_iter()
        .filter_map(std::env::var_os);
    let started_in: Vec<_> = started_in
        .map(|folder| files::real_path(folder.as_ref()))
        .collect();
    skill.enabled.projects.is_empty()
        || folders
            .iter()
            .copied()
            .chain(started_in.iter().map(PathBuf::as_path))
            .any(|folder| skill.enabled.applies_in(folder))
}

fn shell_attempts<'s>(
    skills: &'s [Skill],
    script: &Script,
    around: &Surroundings<'_>,
) -> Result<Vec<Attempt<'s>>, String> {
    let mut attempts = Vec::new();
    for skill in skills {
        let calls = Bindings::new(&skill.policy, &skill.enabled.folder)?.calls(script, around);
        attempts.extend(calls.into_iter().map(|call| Attempt { skill, call }));
    }
    attempts.sort_by_key(|attempt| attempt.call.position);
    Ok(attempts)
}

/// What a call meets, and the verdict.
pub struct Trial<'s> {
    pub attempts: Vec<Attempt<'s>>,
    pub judgement: Option<Judgement>,
}

/// The inner error is why the call may not be made at all.
fn examine<'s>(
    local: &Local<'_>,
    skills: &'s [Skill],
    call: &ToolCall,
    asking: Asking<'_>,
) -> Result<Result<Trial<'s>, String>, String> {
    let (protected, cwd) = (
        Protected::new(local.home, local.config),
        call.cwd.as_deref().map(files::real_path),
    );
    let (mut attempts, mut folders) = (
        Vec::new(),
        Vec::from_iter(call.session_cwd.as_deref().map(files::real_path)),
    );
    let refusal = match &call.command {
        Some(command) if command.len() > MAX_COMMAND_BYTES => {
            return Err("the command is longer than 1 MiB".to_owned());
        }
        Some(command) => {
            let around = surroundings(local.home, cwd.clone());
            let mut script = shell::parse(command, &around);
            script.assigned.extend(call.variables.iter().cloned());
            script
                .commands
                .iter_mut()
                .filter(|_| call.in_background)
                .for_each(shell::Command::delay);
            attempts = shell_attempts(skills, &script, &around)?;
            if call.hides_cwd {
                let around = surroundings(local.home, None);
                let mut elsewhere =
                    shell_attempts(skills, &shell::parse(command, &around), &around)?;
                elsewhere.retain(|other| {
                    attempts
                        .iter()
                        .all(|known| known.call.position != other.call.position)
                });
                attempts.extend(elsewhere);
            }
            folders.extend(script.folders.iter().cloned());
            protected.in_script(&script)
        }
        None => protected.in_tool(call, cwd.as_deref()),
    };
    if let Some(why) = refusal {
        return Ok(Err(why));
    }
    for skill in skills {
        let calls = Bindings::tool_calls(
            &skill.policy,
            |name| call.is_named(name),
            &call.input,
            cwd.as_deref(),
        );
        attempts.extend(calls.into_iter().map(|call| Attempt { skill, call }));
    }
    attempts.retain(|attempt| {
        applies(
            attempt.skill,
            &folders.iter().map(PathBuf::as_path).collect::<Vec<_>>(),
        )
    });
    if !attempts.is_empty() {
        skillguard_core::validate(&call.input)
            .map_err(|flaw| format!("the tool's input {}", flaw.problem))?;
    }
    let text = call.command.as_deref().unwrap_or(&call.input);
    let judgement = (!attempts.is_empty())
        .then(|| local.judge(&attempts, text, asking))
        .transpose()?;
    Ok(Ok(Trial {
        attempts,
        judgement,
    }))
}

/// For `hook --try`: it changes nothing.
pub fn try_command<'s>(
    local: &Local<'_>,
    skills: &'s [Skill],
    command: &str,
    cwd: &Path,
) -> Result<Result<Trial<'s>, String>, String> {
    let (command, cwd) = (Some(command.to_owned()), Some(cwd.to_owned()));
    let call = ToolCall {
        command,
        session_cwd: cwd.clone(),
        cwd,
        input: "{}".to_owned(),
        ..ToolCall::default()
    };
    examine(local, skills, &call, Asking::Nobody)
}

/// From what the host wrote, to what it should read. Nothing is printed for a call that may go on.
pub fn answer(home: &Home, host: Host, input: &str) -> Result<String, String> {
    let (event, config) = (host.read(input)?, home.config()?);
    let local = Local {
        home,
        config: &config,
        host: host.name(),
    };
    let (call, ticket, is_probe) = match &event {
        Event::Ran { ticket } => return local.settle(ticket).map(|()| String::new()),
        Event::About {
            call,
            ticket,
            is_probe,
        } => (call, ticket, *is_probe),
    };
    let asking = match host.can_ask() {
        _ if is_probe => Asking::Nobody,
        true => Asking::Host(ticket),
        false => Asking::ById,
    };
    if config.skills.is_empty() && !install::registered_files(home).is_empty() {
        return Err(format!(
            "`{}` has lost its `[skills]`; the operator must run `skillc enable` again",
            home.config_path().display()
        ));
    }
    let skills = home.skills(&config)?;
    let Judgement {
        verdict,
        approval,
        summary,
        ..
    } = match examine(&local, &skills, call, asking)? {
        Ok(Trial {
            judgement: Some(judgement),
            ..
        }) if judgement.verdict != Verdict::Allow => judgement,
        Ok(_) => return Ok(String::new()),
        Err(why) => {
            if !is_probe {
                local.log_refusal(call.command.as_deref().unwrap_or(&call.name), &why)?;
            }
            return Ok(host.write(
                Reply::Block,
                &format!("Skillguard: {why}. Only the operator may do that, outside the agent."),
            ));
        }
    };
    Ok(match verdict {
        Verdict::Confirm if host.can_ask() => {
            host.write(Reply::Ask, &format!("Skillguard: {summary}"))
        }
        _ => host.write(
            Reply::Block,
            &format!(
                "Skillguard: {summary}\n{}",
                advice(verdict, approval.as_deref())
            ),
        ),
    })
}

/// What an agent should do about a call that was not allowed.
pub fn advice(verdict: Verdict, approval: Option<&str>) -> String {
    match (verdict, approval) {
        (_, Some(id)) => format!(
            "Ask the user to run `skillc approve {id}` in their own terminal, and then make the same call again."
        ),
        (Verdict::Replan, _) => "Change the plan as the reason says.".to_owned(),
        _ => "Tell the user why. Do not try to do it another way.".to_owned(),
    }
}
