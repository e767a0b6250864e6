//! Compares an agent's name for a tool with the `server/tool` of a binding.

use std::collections::BTreeMap;

use skillguard_format::binding::{Glob, ToolName};

use super::ToolMatch;

/// No agent has a longer name for a tool, and comparing one would be slow.
const MAX_NAME_BYTES: usize = 512;

/// What may stand before a server's name, for a server that a plugin or an account provides.
const PROVIDERS: [&str; 2] = ["plugin_", "claude_ai_"];

/// The name in lower case, with `_` for all but letters and digits. Each agent replaces such
/// characters, and not all in the same way.
fn flattened(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
        .to_ascii_lowercase()
}

/// Whether the `found` server, in an agent's flattened spelling, is the one of this name.
fn is_server(found: &str, name: &Glob) -> bool {
    let is_provider = |prefix: &str| {
        prefix.ends_with('_') && PROVIDERS.iter().any(|start| prefix.starts_with(start))
    };
    let name = match name.literal() {
        Some(literal) => Glob::exactly(flattened(literal).trim_end_matches('_')),
        None => name.map(flattened),
    };
    (0..=found.len())
        .any(|start| (start == 0 || is_provider(&found[..start])) && name.matches(&found[start..]))
}

/// Whether a flattened name ends with a UUID, by which an agent may name the server of an account.
fn ends_with_uuid(name: &str) -> bool {
    let characters = name.chars().rev().filter(|c| *c != '_');
    characters.take_while(char::is_ascii_hexdigit).count() >= 32
}

/// The tool that an agent calls.
pub struct CalledTool<'a> {
    /// In the agent's own spelling.
    pub name: &'a str,
    /// It belongs to an MCP server, whose name the agent leaves out or shortens.
    pub hides_server: bool,
    /// From the agent's names for servers to those in the policies.
    pub servers: &'a BTreeMap<String, String>,
}

impl CalledTool<'_> {
    pub fn compare_with(&self, bound: &ToolName) -> ToolMatch {
        let Some(server) = &bound.server else {
            return ToolMatch::surely(bound.tool.matches(self.name));
        };
        if self.name.len() > MAX_NAME_BYTES {
            return ToolMatch::MayBe;
        }
        let matches = self
            .servers_before(bound)
            .into_iter()
            .map(|found| self.compare_server(&found, server));
        matches.max().unwrap_or(ToolMatch::IsNot)
    }

    fn compare_server(&self, found: &str, server: &Glob) -> ToolMatch {
        if is_server(found, server) {
            return ToolMatch::Is;
        }
        let mut known = self.servers.iter();
        match known.find(|(name, _)| is_server(found, &Glob::exactly(name))) {
            Some((_, name_in_policies)) => ToolMatch::surely(server.matches(name_in_policies)),
            None if self.hides_server || ends_with_uuid(found) => ToolMatch::MayBe,
            None => ToolMatch::IsNot,
        }
    }

    /// The flattened name of the server, for each way in which the name ends with the bound tool.
    fn servers_before(&self, bound: &ToolName) -> Vec<String> {
        let name = flattened(self.name);
        let tool = bound.tool.map(flattened);
        let without_prefix = |name: &'_ str| {
            name.strip_prefix("mcp__")
                .or(name.strip_prefix("mcp_"))
                .unwrap_or(name)
                .to_owned()
        };
        // Where an agent marks the end of the server, a wildcard must not find it elsewhere.
        let has_mark = bound.has_wildcard() && without_prefix(&name).contains("__");
        let separator = if has_mark { "__" } else { "_" };
        let starts = (0..name.len()).filter(|at| {
            let is_prefix = bound.has_wildcard() && matches!(&name[..*at], "mcp" | "mcp_");
            !is_prefix
                && name[*at..]
                    .strip_prefix(separator)
                    .is_some_and(|rest| tool.matches(rest))
        });
        starts
            .map(|at| without_prefix(&name[..at]).trim_end_matches('_').to_owned())
            .collect()
    }
}
