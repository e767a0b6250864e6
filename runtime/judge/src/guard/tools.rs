//! Reads a call of one of a program's tools, whose names and inputs its author has chosen freely.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;
use skillguard_format::binding::ToolName;
use skillguard_observe::command_input::{command_in, command_with_args_in};
use skillguard_observe::windows::is_powershell;
use skillguard_observe::{PATCH_TOOL, ToolCall, tidy};

use crate::matching::{CalledTool, ToolMatch};

/// The name of the shell in a policy's tests, and those of the shells in agent frameworks.
const SHELLS: [&str; 5] = ["Bash", "bash", "shell", "execute_bash", "terminal"];
/// The keys under which a shell's input may name a working folder.
const FOLDER_KEYS: [&str; 7] = [
    "cwd",
    "dir",
    "directory",
    "folder",
    "workdir",
    "working_dir",
    "working_directory",
];

/// A call of a program's tool.
pub(super) struct ProgramCall {
    pub call: ToolCall,
    input: Value,
    /// The program has said what the policies call this tool.
    is_named: bool,
}

impl ProgramCall {
    /// `names` leads from the program's names for tools to those in the policies.
    pub fn read(
        tool: &str,
        json: &str,
        names: &BTreeMap<String, String>,
    ) -> Result<ProgramCall, String> {
        // Models send no text at all for a tool with no arguments.
        let json = if json.trim().is_empty() { "{}" } else { json };
        let input: Value = serde_json::from_str(json)
            .map_err(|error| format!("the tool's input cannot be read: {error}"))?;
        skillguard_core::validate(json)
            .map_err(|flaw| format!("the tool's input {}", flaw.problem))?;
        let written = names.get(tool).map_or(tool, String::as_str);
        let is_shell = SHELLS.contains(&written) || is_powershell(written);
        let command = if is_shell {
            let no_command = || format!("`{tool}` is a shell, and its input has no `command`");
            Some(command_in(&input).ok_or_else(no_command)?)
        } else {
            command_with_args_in(&input).filter(|_| written != PATCH_TOOL)
        };
        let call = ToolCall {
            name: ToolCall::name_for(written),
            input: json.to_owned(),
            command,
            may_be_no_shell: !is_shell,
            ..ToolCall::default()
        };
        call.check_size()?;
        Ok(ProgramCall {
            is_named: names.contains_key(tool) || call.name.starts_with("mcp__"),
            call,
            input,
        })
    }

    /// Whether its input names another folder for its command. A model can add any key, and the tool may
    /// ignore it, so neither folder is sure.
    pub fn may_leave(&self, cwd: &Path) -> bool {
        let mut folders = FOLDER_KEYS
            .iter()
            .filter_map(|key| self.input[key].as_str());
        self.call.command.is_some() && folders.any(|folder| tidy(&cwd.join(folder)) != cwd)
    }

    /// Frameworks give a server's tool its bare name, so such a name may be that of any server's tool.
    pub fn compare_with(&self, bound: &ToolName) -> ToolMatch {
        let compare = |name: &str, hides_server: bool| {
            let tool = CalledTool {
                name,
                hides_server,
                servers: &BTreeMap::new(),
            };
            tool.compare_with(bound)
        };
        let as_written = compare(&self.call.name, false);
        if self.is_named || bound.server.is_none() {
            return as_written;
        }
        let of_some_server = ToolCall::name_for(&format!("unnamed/{}", self.call.name));
        as_written.max(compare(&of_some_server, true))
    }
}
