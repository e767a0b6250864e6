//! The command that runs the hook, and the line of shell for it in an agent's settings.

use std::path::{Path, PathBuf};

use skillguard_observe::windows::{as_judged, as_opened};

use super::powershell_line;
use crate::agents::Agent;
use crate::files::{from_tilde, on_path, real_path};
use crate::operator::Home;
use crate::system;

/// What stands around the program's path. If an upgrade has moved the program, the one on `PATH` runs.
const OR_ON_PATH: (&str, &str) = ("\"$(command -v ", " || echo skillc)\"");
/// Ends the line. Most agents run the call after any status but 2, and some even then if no reason
/// is given. It is written so that fish reads it as `sh` does.
const OR_BLOCK: &str = " && exit 0; echo 'Skillguard has blocked this call.' >&2; exit 2";
/// The end of the line in the first release.
const FIRST_OR_BLOCK: &str = " || exit 2";
const BY_STATUS_FLAG: &str = "--block-by-status";

/// A call of `skillc hook`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct HookCommand {
    pub program: PathBuf,
    pub agent: Agent,
    /// The operator's folder.
    pub home: PathBuf,
    /// Whether its line writes the user's home folder as `~`. Settings that several machines share
    /// then work on each.
    is_portable: bool,
    /// Whether `skillc` on `PATH` runs if `program` is gone. In the first release it did not.
    looks_on_path: bool,
}

fn text_of(path: &Path) -> Result<&str, String> {
    path.to_str()
        .ok_or_else(|| format!("`{}` is not UTF-8", path.display()))
}

/// The path of the running program that is most likely to outlast an upgrade. A package manager
/// keeps a link in one place, and moves what it leads to.
pub fn lasting_program_path() -> Result<PathBuf, String> {
    let running =
        std::env::current_exe().map_err(|error| format!("cannot find skillc itself: {error}"))?;
    let file = real_path(&running);
    let mut paths = on_path(Path::new(running.file_name().unwrap_or_default()));
    let started_as = std::env::args_os().next().map(std::path::absolute);
    paths.extend(started_as.and_then(Result::ok));
    paths.retain(|path| real_path(path) == file);
    let link = paths.into_iter().find(|path| *path != file);
    Ok(link.unwrap_or(running))
}

impl HookCommand {
    pub fn new(program: &Path, agent: Agent, home: &Home) -> HookCommand {
        HookCommand {
            program: program.to_owned(),
            agent,
            home: home.path.clone(),
            is_portable: home.is_in_usual_place(),
            looks_on_path: true,
        }
    }

    /// The command in these words, if they are a call of the hook as any release has registered it.
    pub fn from_words(words: &[String]) -> Option<HookCommand> {
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let [program, "hook", "--host", agent, "--home", home, flags @ ..] = &words[..] else {
            return None;
        };
        matches!(flags, [] | [BY_STATUS_FLAG]).then_some(HookCommand {
            program: as_opened(&from_tilde(program)).into_owned(),
            agent: Agent::named(agent)?,
            home: as_opened(&from_tilde(home)).into_owned(),
            is_portable: home.starts_with('~'),
            looks_on_path: true,
        })
    }

    /// The same for a line of shell. Words are compared, since releases quote differently.
    pub fn from_line(line: &str) -> Option<HookCommand> {
        if let Some(words) = powershell_line::words_in(line) {
            return Some(HookCommand {
                looks_on_path: false,
                ..HookCommand::from_words(&words)?
            });
        }
        let call = line.strip_suffix(OR_BLOCK);
        let call = call.or(line.strip_suffix(FIRST_OR_BLOCK))?;
        let unwrapped = call.strip_prefix(OR_ON_PATH.0);
        let unwrapped = unwrapped.map(|rest| rest.replacen(OR_ON_PATH.1, "", 1));
        let words = shlex::split(unwrapped.as_deref().unwrap_or(call))?;
        Some(HookCommand {
            looks_on_path: unwrapped.is_some(),
            ..HookCommand::from_words(&words)?
        })
    }

    fn words_with(
        &self,
        spell: impl Fn(&Path) -> Result<String, String>,
    ) -> Result<Vec<String>, String> {
        let program = spell(&self.program)?;
        let home = spell(&self.home)?;
        let mut words = vec![
            &program,
            "hook",
            "--host",
            self.agent.name(),
            "--home",
            &home,
        ];
        if self.agent.blocks_by_status() {
            words.push(BY_STATUS_FLAG);
        }
        Ok(words.into_iter().map(str::to_owned).collect())
    }

    /// The program and its arguments.
    pub fn words(&self) -> Result<Vec<String>, String> {
        self.words_with(|path| text_of(path).map(str::to_owned))
    }

    /// The line of shell that runs it, and that blocks the call if it fails in any way.
    pub fn line(&self) -> Result<String, String> {
        if system::uses_powershell(self.agent) {
            return Ok(powershell_line::running(&self.words()?));
        }
        let mut words = self.words_with(|path| self.quoted(path))?;
        words[0] = format!("{}{}{}", OR_ON_PATH.0, words[0], OR_ON_PATH.1);
        Ok(words.join(" ") + OR_BLOCK)
    }

    /// The words that run it for a trial, by the line that is `written` in the settings if there is
    /// one. A denial may be an exit status, so they print all that the hook does, however it ends.
    pub fn trial_words(&self, written: Option<&str>) -> Result<Vec<String>, String> {
        let line = written.map_or_else(|| self.line(), |line| Ok(line.to_owned()))?;
        if let Some(words) = system::trial_of_line(&line) {
            return Ok(words);
        }
        let mut words = self.words()?;
        words.retain(|word| word != BY_STATUS_FLAG);
        Ok(words)
    }

    fn quoted(&self, path: &Path) -> Result<String, String> {
        let user_home = dirs::home_dir().filter(|_| self.is_portable);
        let spellings = user_home
            .iter()
            .flat_map(|home| [home.clone(), real_path(home)]);
        let inside = spellings
            .filter_map(|home| path.strip_prefix(home).ok())
            .next();
        let spelled = as_judged(Path::new(text_of(inside.unwrap_or(path))?));
        let quoted = shlex::try_quote(&spelled)
            .map_err(|error| format!("the hook's command cannot be quoted: {error}"))?;
        Ok(format!(
            "{}{quoted}",
            if inside.is_some() { "~/" } else { "" }
        ))
    }

    /// Whether it is the hook of this agent and this operator's folder, with any program.
    pub fn is_for(&self, agent: Agent, home: &Home) -> bool {
        self.agent == agent && real_path(&self.home) == home.path
    }

    pub fn is_same_hook(&self, other: &HookCommand) -> bool {
        self.is_for(other.agent, &other.operators_folder())
    }

    fn operators_folder(&self) -> Home {
        Home {
            path: real_path(&self.home),
        }
    }

    /// Whether its program or its operator's folder is not on this machine. It then blocks every call.
    pub fn cannot_run(&self) -> bool {
        let is_on_path = self.looks_on_path && !on_path(Path::new("skillc")).is_empty();
        !self.operators_folder().config_path().exists() || !self.program.is_file() && !is_on_path
    }
}
