//! The self-protection: it refuses a call that would change what is enforced.
//!
//! That is a call of one of the operator's commands or of an agent's own off switch, or a change to
//! the operator's folder, a source of state, or an agent's settings. Reading any of these is let
//! through, but for a skill's secret. Nobody can be asked here, since a yes would switch the guard off,
//! so what only may make such a change is refused too.

mod commands;
mod off_switches;
mod places;

use std::path::PathBuf;

use skillguard_observe::{FileSystem, Kind, Observation, Operation, PathUse};

pub use self::off_switches::OffSwitches;
use self::places::Places;

/// The variable that names the operator's folder.
pub const HOME_VARIABLE: &str = "SKILLGUARD_HOME";

/// What is protected on this machine. The operator's commands of `skillc` always are.
#[derive(Default)]
pub struct Protected {
    /// Absolute paths of files, and of folders with all that is in them.
    pub paths: Vec<PathBuf>,
    /// The files that hold the skills' secrets, which may not even be read.
    pub secrets: Vec<PathBuf>,
    /// The ends of the paths of the agents' settings, such as `.claude/settings.json`. They count in any
    /// folder, since a project's settings can switch the user's hooks off.
    pub settings: Vec<&'static str>,
    /// Those of each agent that has the hook.
    pub off_switches: Vec<&'static OffSwitches>,
    /// The name of the running program, which may have been renamed.
    pub program_name: Option<String>,
}

impl Protected {
    /// Why the call may not be made, if it may not.
    pub fn refusal(&self, observation: &Observation, files: &dyn FileSystem) -> Option<String> {
        let places = Places::new(&self.paths, &self.settings, files);
        let secrets = (!self.secrets.is_empty()).then(|| Places::new(&self.secrets, &[], files));
        let names: Vec<&str> = ["skillc"]
            .into_iter()
            .chain(self.program_name.as_deref())
            .collect();
        observation.operations.iter().find_map(|operation| {
            let switched_off = |switches: &&OffSwitches| switches.refusal(operation, observation);
            commands::refusal(&names, operation, observation)
                .or_else(|| self.off_switches.iter().find_map(switched_off))
                .or_else(|| read_refusal(secrets.as_ref()?, operation))
                .or_else(|| change_refusal(&places, operation, observation))
        })
    }
}

/// A secret is in its file, and in the process of a script that has been given it.
fn read_refusal(secrets: &Places<'_>, operation: &Operation) -> Option<String> {
    let Kind::Read(PathUse { path, reach, .. }) = &operation.kind else {
        return None;
    };
    let cwd = operation.cwd.as_deref();
    if secrets.looks_into_process(path, *reach, cwd) {
        return Some("this call could read a skill's secret from a running script".to_owned());
    }
    let file = secrets.reached_by(path, *reach, cwd)?;
    Some(format!("this call could read the secret in `{file}`"))
}

fn change_refusal(
    places: &Places<'_>,
    operation: &Operation,
    observation: &Observation,
) -> Option<String> {
    let place = match &operation.kind {
        Kind::Write(PathUse { path, reach, .. }) | Kind::Delete(PathUse { path, reach, .. }) => {
            places.reached_by(path, *reach, operation.cwd.as_deref())?
        }
        Kind::Evaluate(code) => places.spelled_in(&observation.hints([&code.text]))?,
        Kind::SetVariable(name) => {
            return name
                .is(HOME_VARIABLE)
                .then(|| format!("this call overrides {HOME_VARIABLE}"));
        }
        Kind::Run(_)
        | Kind::Read(_)
        | Kind::Link(_)
        | Kind::Request(_)
        | Kind::Contact(_)
        | Kind::Statement(_)
        | Kind::Tool(_) => {
            return None;
        }
    };
    Some(format!("this call could change `{place}`"))
}
