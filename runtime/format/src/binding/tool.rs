//! The names in a `tool` binding.

use super::glob::{Glob, choices};

/// One choice of a `tool` binding: `server/tool`, or the name of one of the agent's own tools.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolName {
    pub server: Option<Glob>,
    pub tool: Glob,
}

impl ToolName {
    /// Reads `a/x|y|b/z`. A choice with no server has that of the choice before it.
    pub fn parse_choices(written: &str) -> Result<Vec<ToolName>, String> {
        let mut server = None;
        let mut names = Vec::new();
        for choice in choices(written)? {
            let (own_server, tool) = match choice.split_once('/') {
                Some((server, tool)) => (Some(server), tool),
                None => (None, choice),
            };
            server = own_server.map(Glob::parse).or(server);
            let name = ToolName {
                server: server.clone(),
                tool: Glob::parse(tool),
            };
            if name.has_wildcard() && (tool.is_empty() || own_server == Some("")) {
                return Err(format!("`{choice}` lacks a name on one side of its `/`"));
            }
            names.push(name);
        }
        Ok(names)
    }

    pub fn has_wildcard(&self) -> bool {
        let mut parts = self.server.iter().chain([&self.tool]);
        parts.any(|part| part.literal().is_none())
    }

    /// Whether it is `*`, which stands for the tools that no other binding names.
    pub fn is_for_others(&self) -> bool {
        self.server.is_none() && self.tool == Glob::parse("*")
    }

    /// Whether some tool may have both names. An agent's own name for a tool may hold its server's.
    pub fn overlaps(&self, other: &ToolName) -> bool {
        match (&self.server, &other.server) {
            (Some(one), Some(another)) if !one.overlaps(another) => false,
            (Some(_), None) | (None, Some(_)) => true,
            _ => self.tool.overlaps(&other.tool),
        }
    }

    /// Whether it names each tool that `other` does.
    pub fn covers(&self, other: &ToolName) -> bool {
        let has_server = match (&self.server, &other.server) {
            (Some(one), Some(another)) => one.covers(another),
            (one, another) => one.is_none() && another.is_none(),
        };
        has_server && self.tool.covers(&other.tool) && (!self.is_for_others() || other == self)
    }

    /// The name with `filling` for each star.
    pub fn filled(&self, filling: &str) -> String {
        let server = self
            .server
            .as_ref()
            .map(|server| server.filled(filling) + "/");
        server.unwrap_or_default() + &self.tool.filled(filling)
    }
}
