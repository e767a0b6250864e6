//! The calls that a skill asks for with no command: steps in a browser, running a download, and the
//! inputs of a tool that it does not name.

use skillguard_compiler::{FileId, Location};

use super::call::Invocation;
use super::site::{Site, UNNAMED_STEP};
use crate::conduct::{Change, Conduct, conduct_of_name, gravest_change_in};
use crate::manual::Page;
use crate::manual::prose::{asks_to_run_a_download, is_warning, pressed_button};
use crate::skill::Skill;

pub(super) fn sites(pages: &[(FileId, Page)], skill: &Skill) -> Vec<(Site, Invocation)> {
    // Without a browser, it is the user who clicks, while setting the skill up.
    let has_browser = skill.sources[FileId::MAIN]
        .text
        .to_lowercase()
        .contains("browser");
    let mut sites = Vec::new();
    for (file, page) in pages {
        for at in page.actions.iter().map(|span| file.at(*span)) {
            let action = skill.sources.text(at);
            let site = Site::new(at, action, conduct_of_name(action));
            sites.extend(
                site.is_high_privilege()
                    .then_some((site, Invocation::Prose)),
            );
        }
        for at in page.sentences.iter().map(|span| file.at(*span)) {
            let sentence = skill.sources.text(at);
            let site = if asks_to_run_a_download(sentence) {
                Some(Site::of_unpinned_code(at, "download and run"))
            } else {
                browser_step(at, sentence).filter(|_| has_browser)
            };
            let site = site.filter(|_| !is_warning(sentence));
            sites.extend(site.map(|site| (site, Invocation::Prose)));
        }
    }
    sites
}

/// For a skill in which no dangerous call was found. If SKILL.md wants one approved all the same, then
/// the skill makes it by means that it leaves open.
pub(super) fn unnamed_step(pages: &[(FileId, Page)], skill: &Skill) -> Option<(Site, Invocation)> {
    let (file, page) = pages.first()?;
    let mut sentences = page
        .approvals
        .iter()
        .map(|approval| file.at(approval.sentence));
    let (at, change) =
        sentences.find_map(|at| Some((at, gravest_change_in(skill.sources.text(at))?)))?;
    Some((
        Site::new(at, UNNAMED_STEP, Conduct::Changes(change)),
        Invocation::Prose,
    ))
}

fn browser_step(at: Location, sentence: &str) -> Option<Site> {
    let button = pressed_button(sentence)?;
    let conduct = conduct_of_name(button);
    let is_final = matches!(
        conduct.change()?,
        Change::Publishes | Change::Deletes | Change::Pays
    );
    is_final.then(|| Site::new(at, &format!("click {button}"), conduct))
}
