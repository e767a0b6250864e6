//! Finds the actions that an MCP tool is bound to, and has them decided.

use std::collections::BTreeMap;

use skillguard_judge::matching::{Bindings, Observed};
use skillguard_observe::{Observation, Surroundings, ToolCall};

use super::tool_request::ToolRequest;
use crate::files::Disk;
use crate::local::{Asking, Attempt, LocalDecision, LocalHost};
use crate::operator::Home;

/// Decides a call of `server`'s tool. `None` is for an unbound tool that the operator lets pass.
///
/// The operator's folder is read each time, so a change holds at once.
pub(super) fn decide(
    home: &Home,
    server: Option<&str>,
    request: &ToolRequest,
) -> Result<Option<LocalDecision>, String> {
    let config = home.config()?;
    let skills = home.skills(&config)?;
    let local = LocalHost {
        home,
        config: &config,
        name: "mcp",
    };
    let is_named = |bound: &str| match bound.split_once('/') {
        Some((bound_server, tool)) => {
            tool == request.tool && server.is_none_or(|server| server == bound_server)
        }
        None => bound == request.tool,
    };
    let observation = observe(request);
    let observed = Observed {
        observation: &observation,
        files: &Disk,
        may_run_elsewhere: false,
        is_tool: &is_named,
    };
    let cwd = observation.folders.first().cloned().unwrap_or_default();
    let mut attempts = Vec::new();
    for skill in &skills {
        if skill.enabled.applies_in(&cwd) {
            let calls = Bindings::new(&skill.policy, &skill.enabled.folder)?.calls(&observed);
            attempts.extend(calls.into_iter().map(|call| Attempt { skill, call }));
        }
    }
    if !attempts.is_empty() {
        return local
            .decide(&attempts, &request.arguments, Asking::ById)
            .map(Some);
    }
    if config.mcp.pass.iter().any(|name| is_named(name)) {
        return Ok(None);
    }
    let why = format!(
        "no policy binds the tool `{}`, and `pass` under `[mcp]` in config.toml does not list it",
        request.tool
    );
    local.log_refusal(&request.tool, &why)?;
    Err(why)
}

/// The server is the proxy's child, so it runs in the proxy's folder.
fn observe(request: &ToolRequest) -> Observation {
    let call = ToolCall {
        name: request.tool.clone(),
        input: request.arguments.clone(),
        ..ToolCall::default()
    };
    let around = Surroundings {
        cwd: std::env::current_dir().ok(),
        variables: BTreeMap::new(),
        files: &Disk,
    };
    skillguard_observe::tool_call(&call, &around)
}
