//! What the hook's self-protection covers on this machine.

use std::path::{Path, PathBuf};

use skillguard_judge::protection::Protected;

use crate::agents::Agent;
use crate::files::real_path;
use crate::install::registered_files;
use crate::operator::Home;
use crate::operator::config::Config;

/// A source of state may name an interpreter such as `/bin/sh`, which the agent needs too.
fn is_shared_program(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder.ends_with("bin"))
}

/// The scripts that get secrets. A script may load the files beside it, so this is its whole folder,
/// unless the project or the home folder is in there.
fn trusted_code(config: &Config, project: Option<&Path>) -> Vec<PathBuf> {
    let with_neighbours = |script: PathBuf| {
        let mut work = dirs::home_dir()
            .into_iter()
            .chain(project.map(Path::to_owned));
        match script.parent() {
            Some(folder) if !work.any(|one| real_path(&one).starts_with(folder)) => {
                folder.to_owned()
            }
            Some(_) | None => script,
        }
    };
    config.scripts_with_secrets().map(with_neighbours).collect()
}

pub(crate) fn protected(home: &Home, config: &Config, project: Option<&Path>) -> Protected {
    let binary = std::env::current_exe().unwrap_or_default();
    let program_name = binary
        .file_name()
        .map(|name| name.to_string_lossy().into_owned());
    // The files in the folder are listed too, since `"$DIR/skillguard/config.toml"` is told by their names.
    let mut paths: Vec<PathBuf> = vec![
        home.path.clone(),
        home.config_path(),
        home.database_path(),
        binary,
    ];
    // The link by which the hook was started, if there is one.
    paths.extend(std::env::args_os().next().map(PathBuf::from));
    let mut off_switches = Vec::new();
    for (agent, files) in registered_files(home) {
        off_switches.push(agent.off_switches());
        paths.extend(files);
    }
    let of_sources = config
        .state
        .iter()
        .flat_map(|source| source.files(&home.path));
    paths.extend(of_sources.filter(|path| !is_shared_program(path)));
    let secrets = Vec::from_iter(config.secret_files(home));
    paths.extend(secrets.iter().cloned());
    paths.extend(trusted_code(config, project));
    paths.retain(|path| path.is_absolute());
    let settings = Agent::ALL.into_iter().flat_map(Agent::settings_paths);
    Protected {
        paths,
        secrets,
        settings: settings.copied().collect(),
        off_switches,
        program_name,
    }
}
