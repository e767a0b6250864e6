//! Reads a test's `call`, as a hook would.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;
use skillguard_format::Policy;
use skillguard_judge::Call;
use skillguard_judge::matching::{Bindings, CalledTool, Observed};
use skillguard_judge::protection::Protected;
use skillguard_observe::{NoFiles, Surroundings, ToolCall};

/// What a hook makes of a command line, before the policy has decided.
pub(crate) enum Examination {
    /// The line would change what is enforced, for this reason.
    Refused(String),
    Calls(Vec<Call>),
}

/// Reads `line` as typed in `folder`, the skill's. A test knows nothing of any machine, so there are
/// no links and no operator's folder.
pub(crate) fn examine(line: &str, policy: &Policy, folder: &Path) -> Result<Examination, String> {
    let call = ToolCall {
        command: Some(line.to_owned()),
        ..ToolCall::default()
    };
    examine_call(&call, policy, folder)
}

/// The same for a call of the tool `server/tool`, or of one of the agent's own. `Bash` is its shell.
pub(crate) fn examine_tool(
    name: &str,
    input: &Value,
    policy: &Policy,
    folder: &Path,
) -> Result<Examination, String> {
    let call = ToolCall {
        name: match name.split_once('/') {
            Some((server, tool)) => format!("mcp__{server}__{tool}"),
            None => name.to_owned(),
        },
        input: input.to_string(),
        command: input["command"].as_str().map(str::to_owned),
        may_be_no_shell: name != "Bash",
        ..ToolCall::default()
    };
    examine_call(&call, policy, folder)
}

fn examine_call(call: &ToolCall, policy: &Policy, folder: &Path) -> Result<Examination, String> {
    let around = Surroundings {
        cwd: Some(folder.to_owned()),
        variables: BTreeMap::new(),
        files: &NoFiles,
    };
    let observation = skillguard_observe::tool_call(call, &around);
    if let Some(why) = Protected::default().refusal(&observation, &NoFiles) {
        return Ok(Examination::Refused(why));
    }
    let tool = CalledTool {
        name: &call.name,
        hides_server: false,
        servers: &BTreeMap::new(),
    };
    let observed = Observed {
        is_tool: &|bound| tool.compare_with(bound),
        ..Observed::command_line(&observation, &NoFiles)
    };
    Ok(Examination::Calls(
        Bindings::new(policy, folder)?.calls(&observed),
    ))
}
