//! The MCP tools that a skill asks to use without a prompt.

use skillguard_compiler::FileId;

use super::site::{Invocation, Site, Taints};
use super::verbs::effect_of_words;
use crate::skill::{Skill, span_of};

/// A site for each tool in `allowed-tools` whose name tells of an effect.
pub(super) fn sites(skill: &Skill) -> Vec<Site> {
    let listed = skill.allowed_tools.iter();
    listed.filter_map(|name| site(name, skill)).collect()
}

/// An MCP tool's `full_name` is `mcp__server__tool`.
fn site(full_name: &str, skill: &Skill) -> Option<Site> {
    let (server, tool) = full_name.strip_prefix("mcp__")?.split_once("__")?;
    let words: Vec<_> = tool.split(['_', '-']).collect();
    let effect = effect_of_words(&words)?;
    let span = span_of(&skill.sources[FileId::MAIN].text, full_name);
    let at = FileId::MAIN.at(span.unwrap_or_default());
    let invocation = Invocation::Tool(format!("{server}/{tool}"));
    Some(Site::new(at, tool, effect, Taints::new(), invocation))
}
