//! Reads a call of one of a program's tools, whose names and inputs its author has chosen freely.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use skillguard_format::binding::ToolName;
use skillguard_observe::command_input::{command_in, command_with_args_in, in_separate_shells};
use skillguard_observe::windows::is_powershell;
use skillguard_observe::{PATCH_TOOL, ToolCall};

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

fn is_shell(name: &str) -> bool {
    SHELLS.contains(&name) || is_powershell(name)
}

/// Whether a tool of this name means something even if no binding is for it.
pub(super) fn is_known(name: &str) -> bool {
    let call = ToolCall {
        name: name.to_owned(),
        ..ToolCall::default()
    };
    is_shell(name) || name == PATCH_TOOL || call.is_known()
}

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
        let line = command_in(&input);
        if is_shell(written) && line.is_none() {
            return Err(format!(
                "`{tool}` is a shell, and its input has no `command`"
            ));
        }
        // A model can add `args` that the tool ignores, so the command may run with them or without.
        let with_args = command_with_args_in(&input).filter(|_| input["args"] != json!([]));
        let has_args = with_args.is_some() && with_args != line;
        let command = if has_args {
            in_separate_shells(line.iter().chain(&with_args).map(String::as_str))
        } else {
            line
        };
        let call = ToolCall {
            name: ToolCall::name_for(written),
            input: json.to_owned(),
            command: command.filter(|_| written != PATCH_TOOL),
            may_be_no_shell: !is_shell(written) || has_args,
            ..ToolCall::default()
        };
        call.check_size()?;
        Ok(ProgramCall {
            is_named: names.contains_key(tool) || call.name.starts_with("mcp__"),
            call,
            input,
        })
    }

    /// The folder that its input names for its command.
    pub fn folder(&self) -> Option<&str> {
        self.call.command.as_ref()?;
        FOLDER_KEYS.iter().find_map(|key| self.input[key].as_str())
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
        let of_some_server = ToolCall::name_at_server("unnamed", &self.call.name);
        as_written.max(compare(&of_some_server, true))
    }
}
