//! OpenClaw. It has no hooks of its own that run a program, so `openclaw.mjs` is a plugin that
//! does.

use serde_json::{Value, json};
use skillguard_format::spelling::clipped;

use super::message::{Message, Vocabulary};
use super::{AgentCall, Installation, Plugin, Profile, in_home};
use crate::files::path_from_variable;

pub(super) const PROFILE: Profile = Profile {
    name: "openclaw",
    aliases: &[],
    vocabulary: Vocabulary {
        tool: "toolName",
        input: "params",
        call_id: "toolCallId",
        shell_tools: &["exec", "bash"],
        folder: Some("workdir"),
        background: Some("background"),
    },
    read_call,
    block: |reason| json!({"block": true, "blockReason": reason}),
    ask: Some(ask),
    project_variable: None,
    folder: || path_from_variable("OPENCLAW_STATE_DIR").or(in_home(".openclaw")),
    installation: Installation::Plugin(Plugin {
        folder: "extensions/skillguard",
        files: &[
            ("index.mjs", include_str!("openclaw.mjs")),
            ("package.json", PACKAGE),
            ("openclaw.plugin.json", MANIFEST),
        ],
    }),
    next_step: Some("run `openclaw plugins enable skillguard`, and restart its gateway"),
    settings_paths: &[".openclaw/openclaw.json", ".openclaw/extensions/skillguard"],
};

const PACKAGE: &str = r#"{
  "name": "skillguard",
  "version": "1.0.0",
  "type": "module",
  "openclaw": {"extensions": ["./index.mjs"]}
}
"#;

const MANIFEST: &str = r#"{
  "id": "skillguard",
  "name": "Skillguard",
  "activation": {"onStartup": true},
  "configSchema": {"type": "object", "additionalProperties": false}
}
"#;

fn read_call(message: &Message) -> Result<AgentCall, String> {
    // This `exec` runs JavaScript, whose own tool calls come to the hook in their turn.
    if message.member("toolKind") == "code_mode_exec" {
        return Ok(message.call_running(&message.tool, None));
    }
    message.call(&message.tool)
}

fn ask(reason: &str) -> Value {
    json!({
        "requireApproval": {
            "title": "Skillguard asks for your approval",
            "description": clipped(reason.to_owned(), 500),
            "allowedDecisions": ["allow-once", "deny"],
        },
    })
}
