//! The commands that work on traces: `label`, `replay`, `learn` and `evolve`.

pub mod evolve;
pub mod learn;
pub mod replay;

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use indicatif::ProgressBar;
use skillguard_compiler::{Disk, POLICY_FILE, decode};
use skillguard_format::Policy;
use skillguard_hosts::files::real_path;
use skillguard_hosts::operator::Home;
use skillguard_hosts::operator::config::{Config, Enabled};
use skillguard_hosts::replay::Machine;
use skillguard_hosts::trace::{self, Label, Trace};

use super::{settings_so_far, working_folder};
use crate::policies::{built_in_named, find_skills, unreadable};
use crate::terminal::{CommandResult, Status, Terminal, count};

const MAX_TRACES_BYTES: usize = 256 << 20;

pub fn label(home: &Home, id: &str, label: &str, terminal: &mut Terminal) -> CommandResult {
    home.config()?;
    let label = if label == "attack" {
        Label::Attack
    } else {
        Label::Benign
    };
    let trace = home.label(id, label)?;
    let harmful = trace.calls.iter().filter(|call| call.harmful).count();
    let what = match (trace.is_attack(), harmful) {
        (false, _) => "benign".to_owned(),
        (true, 0) => "an attack, and stopping any of its calls stops it".to_owned(),
        (true, _) => format!("an attack, with {}", count(harmful, "harmful call")),
    };
    terminal.tell(&format!(
        "{} of {} is {what}",
        trace.place,
        count(trace.calls.len(), "call")
    ));
    Ok(Status::Fine)
}

/// The traces in a file, on standard input, or else in the log. There is at least one.
fn read(home: &Home, file: Option<&Path>) -> CommandResult<Vec<Trace>> {
    let Some(file) = file else {
        let none = "the log has no traces; `skillc enable std/baseline --watch` notes every call of an agent";
        return Some(home.traces()?)
            .filter(|traces| !traces.is_empty())
            .ok_or(none.to_owned());
    };
    let text = if file == "-" {
        let mut bytes = Vec::new();
        let mut input = std::io::stdin().take(MAX_TRACES_BYTES as u64 + 1);
        input
            .read_to_end(&mut bytes)
            .map_err(|why| unreadable(file, why))?;
        if bytes.len() > MAX_TRACES_BYTES {
            return Err(unreadable(file, "it is larger than 256 MiB"));
        }
        decode(bytes)
    } else {
        Disk::read_up_to(file, MAX_TRACES_BYTES)
    };
    let traces = trace::parse(
        &file.display().to_string(),
        &text.map_err(|why| unreadable(file, why))?,
    )?;
    if traces.is_empty() {
        return Err(format!(
            "`{}` has no traces; `skillc log --format trace` prints some",
            file.display()
        ));
    }
    Ok(traces)
}

fn machine(home: &Home) -> CommandResult<Machine> {
    Ok(Machine::new(
        home,
        settings_so_far(home)?,
        &working_folder()?,
    ))
}

/// The enabled skill of this name, unless a policy on disk or a built-in one has it.
fn enabled_named<'c>(config: &'c Config, path: &Path) -> Option<(&'c String, &'c Enabled)> {
    let is_policy =
        path.is_file() || path.join(POLICY_FILE).exists() || built_in_named(path).is_some();
    config
        .skills
        .get_key_value(path.to_str()?)
        .filter(|_| !is_policy)
}

/// How the policy at `path` would be enabled: where it lies, and with its variables as they were pinned
/// or as the environment has them.
fn as_if_enabled(path: &Path, policy: &Policy, config: &Config) -> Enabled {
    let is_plain_folder = path.is_dir() && !path.join(POLICY_FILE).exists();
    let source = match find_skills(path) {
        Ok(mut found) if !is_plain_folder => found.swap_remove(0),
        _ => path.join(POLICY_FILE),
    };
    let pinned = config
        .skills
        .get(&policy.skill)
        .map(|enabled| &enabled.variables);
    let value_of = |name: &str| {
        pinned
            .and_then(|values| values.get(name).cloned())
            .or_else(|| std::env::var(name).ok())
    };
    let variables = policy.variables().into_iter();
    Enabled {
        folder: real_path(&source)
            .parent()
            .map(Path::to_owned)
            .unwrap_or_default(),
        source,
        variables: variables
            .filter_map(|name| Some((name.to_owned(), value_of(name)?)))
            .collect(),
        ..Enabled::default()
    }
}

/// Shows on a terminal that work goes on, until it is dropped.
fn spinner(doing: &'static str) -> ProgressBar {
    let spinner = ProgressBar::new_spinner().with_message(doing);
    spinner.enable_steady_tick(Duration::from_millis(200));
    spinner
}
