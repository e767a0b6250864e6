//! The rules that hold in every sandbox, so that a program cannot undo the others. They have the form
//! of a policy's rules, and so get their mounts and their place in the report in the same way.

use std::path::{Path, PathBuf};

use skillguard_format::binding::{Activity, PathGlob};
use skillguard_judge::matching::on_disk::PathGlobs;

use super::Site;
use super::rules::PathRule;
use crate::agents::Agent;
use crate::files::{self, path_from_variable, real_path};
use crate::hook::protect::protected;
use crate::install::registered_files;
use crate::operator::Home;
use crate::operator::config::Config;

/// Where programs, their libraries and their settings are.
const SYSTEM_FOLDERS: [&str; 11] = [
    "/bin", "/boot", "/etc", "/lib", "/lib32", "/lib64", "/nix", "/opt", "/sbin", "/sys", "/usr",
];
/// Where services have their sockets. Through many of them, a program could start another outside.
pub(super) const SERVICES_FOLDER: &str = "/run";
/// What ordinary work needs, and may lie in there.
const NEEDED_FILES: [&str; 3] = ["/etc/resolv.conf", "/run/current-system", "/run/media"];
/// The kernel's list of the sockets that are in use.
const SOCKET_LIST: &str = "/proc/net/unix";

pub(super) struct OwnRules {
    pub rules: Vec<PathRule>,
    /// Folders of settings that are missing. Only what exists can be kept from changing.
    pub folders_to_make: Vec<PathBuf>,
}

pub(super) fn system_folders() -> impl Iterator<Item = PathBuf> {
    let folders = SYSTEM_FOLDERS.into_iter().map(PathBuf::from);
    folders.filter(|folder| folder.exists())
}

pub(super) fn paths(paths: impl IntoIterator<Item = PathBuf>) -> Vec<PathGlob> {
    let glob = |path: PathBuf| PathGlob::of_path(&path.to_string_lossy());
    paths.into_iter().map(glob).collect()
}

fn rule(
    title: &str,
    kind: Activity,
    included: impl IntoIterator<Item = PathBuf>,
    excepted: impl IntoIterator<Item = PathBuf>,
) -> PathRule {
    PathRule {
        title: format!("skillc: {title}"),
        kind,
        globs: PathGlobs {
            included: paths(included),
            excepted: paths(excepted),
        },
        skill_folder: PathBuf::from("/"),
    }
}

/// Makes folders read-only, but not the work that goes on below one of them.
fn read_only_around_work(title: &str, folders: Vec<PathBuf>, site: &Site) -> PathRule {
    let is_below_one = |work: &&PathBuf| {
        let mut real = folders.iter().map(|folder| real_path(folder));
        real.any(|folder| work.starts_with(&folder) && **work != folder)
    };
    let work = Vec::from_iter(site.folders().filter(is_below_one).cloned());
    rule(title, Activity::Writes, folders, work)
}

/// The paths of the sockets that programs outside listen on.
fn sockets() -> Vec<PathBuf> {
    let list = files::read_lossily(Path::new(SOCKET_LIST), files::MAX_SETTINGS_BYTES);
    let list = list.unwrap_or_default();
    let paths = list
        .lines()
        .filter_map(|line| Some(&line[line.find(" /")? + 1..]));
    let mut paths = Vec::from_iter(paths.map(PathBuf::from));
    paths.sort();
    paths.dedup();
    paths.retain(|path| !path.starts_with("/dev") && !path.starts_with(SERVICES_FOLDER));
    paths.iter().map(|path| real_path(path)).collect()
}

fn services(config: &Config, site: &Site) -> PathRule {
    let needed = NEEDED_FILES.into_iter().map(PathBuf::from);
    let allowed = config.sandbox.sockets.iter().map(files::from_tilde);
    let kept = needed
        .chain(allowed)
        .chain(path_from_variable("SSH_AUTH_SOCK"))
        .filter(|path| path.is_absolute());
    let work = site
        .folders()
        .filter(|work| work.starts_with(SERVICES_FOLDER));
    let hidden = sockets().into_iter().chain([SERVICES_FOLDER.into()]);
    let title = "the sockets that services have opened under a full path are hidden";
    rule(title, Activity::Reads, hidden, kept.chain(work.cloned()))
}

/// An agent's settings in one folder: the folder that holds each, or the file if it lies right there.
fn settings_in(folder: &Path, agent: Agent) -> impl Iterator<Item = PathBuf> {
    agent.settings_paths().iter().map(|path| {
        let holder = path.rsplit_once('/').map_or(*path, |(holder, _)| holder);
        folder.join(holder)
    })
}

pub(super) fn own_rules(home: &Home, config: &Config, site: &Site) -> OwnRules {
    let hooked = Vec::from_iter(registered_files(home).into_iter().map(|(agent, _)| agent));
    let mut settings = Vec::new();
    let mut folders_to_make = Vec::new();
    for agent in Agent::ALL {
        let in_home = site.home.iter().flat_map(|home| settings_in(home, agent));
        let others = agent.folder().into_iter().chain(in_home);
        settings.extend(others.filter(|path| path.exists()));
        for path in settings_in(&site.top, agent) {
            let is_folder = path.extension().is_none();
            if path.exists() {
                settings.push(path);
            } else if is_folder && hooked.contains(&agent) {
                // The other agents would leave an empty folder in each project for nothing.
                folders_to_make.extend(agent.shell_variable().map(|_| path.clone()));
                settings.push(path);
            }
        }
    }

    #[cfg_attr(not(target_os = "linux"), expect(unused_mut))]
    let mut guard = protected(home, config, Some(&site.top)).paths;
    #[cfg(target_os = "linux")]
    guard.extend(super::bubblewrap::program());
    let tokens = config.state.iter().flat_map(|source| &source.token_file);
    let tokens = tokens.map(|file| home.path.join(file));
    let secrets = config.secret_files(home).chain(tokens);

    let rules = vec![
        rule(
            "the operator's folder and the secrets are out of reach",
            Activity::Reads,
            secrets.chain([home.path.clone()]),
            [],
        ),
        rule(
            "the hook, the sources of state and the scripts that get secrets stay as they are",
            Activity::Writes,
            guard,
            [],
        ),
        read_only_around_work(
            "the settings that the agents have stay as they are",
            settings,
            site,
        ),
        read_only_around_work(
            "the system's programs stay as they are",
            system_folders().map(|folder| real_path(&folder)).collect(),
            site,
        ),
        services(config, site),
    ];
    OwnRules {
        rules,
        folders_to_make,
    }
}
