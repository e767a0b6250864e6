//! Where the mounts do less than a rule says, or more.

use std::path::Path;

use skillguard_format::binding::Activity;
use skillguard_judge::matching::on_disk::{Names, Spread, Start};

use super::Site;
use super::mounts::{Access, Mounts, is_replaced};
use super::rules::{PlacedRule, Rules};
use super::search::{MAX_ENTRIES, MAX_PATHS};
use crate::checkouts::{common_git_folder, project_of};
use crate::files::real_path;
use crate::operator::config::Config;

/// A link on the way to a path, which a program could point elsewhere.
fn loose_link<'p>(path: &'p Path, mounts: &Mounts) -> Option<&'p Path> {
    let is_loose = |link: &&Path| {
        let folder = link.parent().map(real_path);
        link.is_symlink() && folder.is_some_and(|one| mounts.access_at(&one) == Access::Writable)
    };
    path.ancestors().find(is_loose)
}

fn of_start(start: &Start, placed: &PlacedRule<'_>, mounts: &Mounts, site: &Site) -> Vec<String> {
    let path = &start.path;
    if is_replaced(path) {
        return vec!["the sandbox has its own `/dev` and `/proc`, where no rule holds".to_owned()];
    }
    let mut gaps = Vec::new();
    match start.spread {
        Spread::Whole => {}
        Spread::Wildcards => gaps.push(wildcards()),
        Spread::AnyFolder => {
            gaps.push(wildcards());
            let top = site.top.display();
            gaps.push(format!(
                "a glob that starts with `**` holds only in `{top}`"
            ));
        }
    }
    if let Some(link) = loose_link(path, mounts) {
        let link = link.display();
        gaps.push(format!("`{link}` is a link, which a program can replace"));
    }
    let is_missing = !path.exists() && !mounts.is_folder(path);
    let names = Names::of(path);
    if placed.rule.kind == Activity::Writes
        && is_missing
        && (placed.globs.take(&names) || placed.globs.take_contents(&names))
        && mounts.is_in_writable_folder(&real_path(path))
    {
        let path = path.display();
        gaps.push(format!("`{path}` does not exist, so a program can make it"));
    }
    gaps
}

fn wildcards() -> String {
    format!(
        "a wildcard holds only for the first {MAX_PATHS} matches that are there when the command \
         starts, among {MAX_ENTRIES} files and folders"
    )
}

/// What a rule on paths denies, and a program in the sandbox can still do.
pub(super) fn of_paths(placed: &PlacedRule<'_>, mounts: &Mounts, site: &Site) -> Vec<String> {
    let mut gaps = Vec::new();
    if placed.rule.hides_everything() {
        gaps.push("the system's folders stay readable, or no program could start".to_owned());
    }
    for start in placed.globs.starts().filter(|start| !start.is_exception) {
        for gap in of_start(&start, placed, mounts, site) {
            if !gaps.contains(&gap) {
                gaps.push(gap);
            }
        }
    }
    gaps
}

/// What else the operator should know of this sandbox.
pub(super) fn notes(config: &Config, rules: &Rules, mounts: &Mounts, site: &Site) -> Vec<String> {
    let mut notes = Vec::new();
    let home = site.home.as_deref();
    if home.is_some_and(|home| mounts.access_at(home) == Access::Writable) {
        notes.push(
            "the home folder is writable, so a program can leave code there that later runs outside \
             the sandbox, as in `~/.bashrc`; to stop that, add `deny writes \"**\" except \"$PROJECT/**\"`"
                .to_owned(),
        );
    }
    if project_of(&site.top).is_none() {
        notes.push(
            "this folder is too wide to be a project, so `$PROJECT` matches nothing".to_owned(),
        );
    }
    let of_git = common_git_folder(&site.top);
    if !of_git.starts_with(&site.top) && mounts.access_at(&of_git) != Access::Writable {
        notes.push(format!(
            "Git keeps this checkout's history in `{0}`; to commit here, except \"{0}/**\" from the rules",
            of_git.display()
        ));
    }
    if rules.hosts.is_empty() {
        notes.push(
            "the network is open, so a server on this machine, such as X11's, can be made to act outside \
             the sandbox; a `deny fetches` rule closes it"
                .to_owned(),
        );
    }
    for script in config.scripts_with_secrets() {
        if mounts.is_in_writable_folder(&real_path(&script)) {
            notes.push(format!(
                "`{}` gets secrets, and a program can change the files beside it, which it may load; \
                 move it into a folder of its own",
                script.display()
            ));
        }
    }
    if mounts.is_cut_short {
        notes.push("the search for wildcards has reached its limit here".to_owned());
    }
    for folder in &mounts.unpinnable {
        notes.push(format!(
            "`{}` is read-only, since a rule on deleting holds for at most {MAX_PATHS} files and \
             folders, and for no link",
            folder.display()
        ));
    }
    if rules.hosts.iter().any(|rule| rule.kind == Activity::Sends) {
        notes.push(
            "the proxy cannot look into HTTPS, so it refuses that wherever sending is denied"
                .to_owned(),
        );
    }
    notes
}
