//! `skillc sandbox`: has the kernel enforce the enabled rules on a command, and on all that it starts.
//!
//! bubblewrap does the confining. This module turns the rules into its settings: rules on paths become
//! [`mounts`], and rules on hosts take the network away and leave a [`proxy`] in its place. What that
//! cannot hold is listed in a [`Report`].

#[cfg(target_os = "linux")]
mod bubblewrap;
mod gaps;
// Elsewhere, `--print` shows these rules and no proxy applies them.
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
mod hosts;
#[cfg(target_os = "linux")]
mod http;
mod mounts;
mod own_rules;
#[cfg(target_os = "linux")]
mod proxy;
#[cfg(target_os = "linux")]
mod relay;
mod report;
mod rules;
mod search;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use skillguard_judge::matching::Roots;
use skillguard_judge::matching::on_disk::Placing;

#[cfg(target_os = "linux")]
use self::bubblewrap as system;
use self::hosts::HostRule;
use self::mounts::Mounts;
#[cfg(target_os = "linux")]
pub use self::relay::relay;
pub use self::report::Report;
use self::rules::{PlacedRule, Rules};
pub use self::system::check;
#[cfg(not(target_os = "linux"))]
pub use self::system::relay;
use crate::checkouts::project_of;
use crate::files::{self, Disk, real_path};
use crate::operator::Home;
use crate::operator::config::Config;

/// The variable that is set in the sandbox.
const VARIABLE: &str = "SKILLGUARD_SANDBOX";

/// Whether this process runs in the sandbox. That serves only for a better message.
pub fn is_inside() -> bool {
    std::env::var_os(VARIABLE).is_some()
}

/// The folders that have a meaning to the rules. Their links are resolved.
struct Site {
    /// The project, or where there is none, the folder that the work was started in.
    top: PathBuf,
    home: Option<PathBuf>,
    temporary: Vec<PathBuf>,
}

impl Site {
    fn new(roots: &Roots, started_in: &Path) -> Result<Site, String> {
        let site = Site {
            top: real_path(roots.project.as_deref().unwrap_or(started_in)),
            home: roots.home.as_deref().map(real_path),
            temporary: roots.temporary.iter().map(|path| real_path(path)).collect(),
        };
        if !site.top.is_dir() {
            return Err(format!("`{}` is no folder", site.top.display()));
        }
        // A glob is text, so it would name nothing in there.
        if let Some(path) = site.folders().find(|path| path.to_str().is_none()) {
            return Err(format!("`{}` is not UTF-8; rename it", path.display()));
        }
        Ok(site)
    }

    fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        let lasting = [&self.top].into_iter().chain(&self.home);
        lasting.chain(&self.temporary)
    }
}

/// The settings for one command, from the rules and from what is on the disk at this moment.
pub struct Sandbox {
    mounts: Mounts,
    hosts: Vec<HostRule>,
    /// The names of the secrets' variables.
    removed_variables: Vec<String>,
    pub report: Report,
}

impl Sandbox {
    /// `started_in` is the folder in which the work began. It decides what `$PROJECT` is.
    pub fn plan(home: &Home, config: &Config, started_in: &Path) -> Result<Sandbox, String> {
        let roots = files::roots(project_of(started_in));
        let site = Site::new(&roots, started_in)?;
        let mut report = Report::default();
        let mut rules = Rules::of_skills(&home.skills(config)?, started_in, &mut report)?;
        let own = own_rules::own_rules(home, config, &site);
        rules.paths.extend(own.rules);

        let placings = rules.paths.iter();
        let placings = placings.map(|rule| Placing::new(&roots, &Disk, &rule.skill_folder));
        let placings = Vec::from_iter(placings);
        let placed = rules.paths.iter().zip(&placings);
        let placed = Vec::from_iter(placed.map(|(rule, placing)| PlacedRule {
            rule,
            globs: placing.place(&rule.globs),
        }));
        let mounts = Mounts::plan(&placed, &site, own.folders_to_make);

        for rule in &placed {
            report.add(&rule.rule.title, gaps::of_paths(rule, &mounts, &site));
        }
        for rule in &rules.hosts {
            report.add(&rule.title, rule.gaps());
        }
        report.notes = gaps::notes(config, &rules, &mounts, &site);
        Ok(Sandbox {
            mounts,
            hosts: rules.hosts,
            removed_variables: config.secret_variables().cloned().collect(),
            report,
        })
    }

    /// What a program finds in the sandbox, as lines for a person.
    pub fn settings(&self) -> Vec<String> {
        let mut lines = vec!["files, each with all that is in it:".to_owned()];
        for (path, access) in &self.mounts.at {
            lines.push(format!("  {:<10} {}", access.name(), path.display()));
        }
        lines.push("processes and devices: its own".to_owned());
        lines.push(if self.hosts.is_empty() {
            "network: open".to_owned()
        } else {
            "network: only through an HTTP proxy that applies the rules".to_owned()
        });
        if !self.removed_variables.is_empty() {
            let names = self.removed_variables.join(", ");
            lines.push(format!("variables that are removed: {names}"));
        }
        lines
    }

    /// Runs the command in the sandbox, with this process's streams, and returns its exit status.
    pub fn run(self, command: &[OsString]) -> Result<u8, String> {
        system::run(self, command)
    }
}

/// What stands in for bubblewrap where there is none.
#[cfg(not(target_os = "linux"))]
mod system {
    use std::ffi::OsString;

    const LINUX_ONLY: &str =
        "the sandbox needs Linux; use a Linux container, a virtual machine or WSL 2";

    pub fn check() -> Result<(), String> {
        Err(LINUX_ONLY.to_owned())
    }

    pub fn run(_: super::Sandbox, _: &[OsString]) -> Result<u8, String> {
        Err(LINUX_ONLY.to_owned())
    }

    pub fn relay(_: &[OsString]) -> Result<u8, String> {
        Err(LINUX_ONLY.to_owned())
    }
}
