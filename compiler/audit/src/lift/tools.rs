//! The MCP tools that a skill names, in its front matter or in its text.

use skillguard_compiler::{FileId, Location};

use super::call::Invocation;
use super::site::Site;
use crate::conduct::conduct_of_name;
use crate::manual::Page;
use crate::skill::{Skill, span_of};

/// A site for each tool whose name tells of a change.
pub(super) fn sites(pages: &[(FileId, Page)], skill: &Skill) -> Vec<(Site, Invocation)> {
    let main_text = &skill.sources[FileId::MAIN].text;
    let mut named: Vec<(Location, &str)> = Vec::new();
    for name in &skill.allowed_tools {
        named.push((
            FileId::MAIN.at(span_of(main_text, name).unwrap_or_default()),
            name,
        ));
    }
    for (file, page) in pages {
        for at in page.names.iter().map(|span| file.at(*span)) {
            named.push((at, skill.sources.text(at).trim_matches('`')));
        }
    }
    // In any other skill, a name such as `delete_row` is more likely that of a function.
    let is_about_tools = [&skill.name, &skill.description]
        .iter()
        .any(|text| text.to_lowercase().contains("mcp"));
    let site = |(at, name)| site(at, name, is_about_tools);
    named.into_iter().filter_map(site).collect()
}

/// An agent calls an MCP tool `mcp__server__tool`. With `may_be_bare`, `tool` alone names it too.
fn site(at: Location, name: &str, may_be_bare: bool) -> Option<(Site, Invocation)> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    let is_bare = name.starts_with(char::is_lowercase) && name.contains(['_', '-']);
    let (server, tool) = match name.strip_prefix("mcp__") {
        Some(full_name) => full_name.split_once("__")?,
        None if may_be_bare && is_bare => ("*", name),
        None => return None,
    };
    let conduct = conduct_of_name(tool);
    (conduct.change().is_some() && name.chars().all(is_plain)).then(|| {
        (
            Site::new(at, tool, conduct),
            Invocation::Tool(format!("{server}/{tool}")),
        )
    })
}
