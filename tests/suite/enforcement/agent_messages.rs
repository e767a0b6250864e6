//! What is particular to each agent's messages, and the ways round the hook that they open.

use serde_json::{Value, json};

use super::{DEPLOY, Machine, leased};
use crate::support::run;

const PROD: &str = "skill/ship.sh --target prod";
const UUID: &str = "6f1c2d3e-0a4b-4c5d-8e6f-7a8b9c0d1e2f";

/// `event` with more members.
fn extended(mut event: Value, members: Value) -> Value {
    let members = members.as_object().unwrap().clone();
    event.as_object_mut().unwrap().extend(members);
    event
}

#[test]
fn a_shell_under_a_known_name_is_judged_and_any_other_may_run_its_command() {
    let machine = leased(DEPLOY);
    for (tool, input, expected) in [
        (
            "run_in_terminal",
            json!({"command": PROD}),
            "deny args.target",
        ),
        ("terminal", json!({"action": "list"}), "pass"),
        (
            "mcp__box__execute",
            json!({"command": PROD}),
            "ask args.target",
        ),
        ("mcp__box__execute", json!({"command": "ls"}), "pass"),
        (
            "spawn",
            json!({"cmd": "skill/ship.sh", "args": ["--target", "prod"]}),
            "ask",
        ),
        (
            "run_commands",
            json!({"commands": ["cat <<E", PROD, "E"]}),
            "ask",
        ),
        (
            "editor",
            json!({"command": "create", "path": "guard/a"}),
            "deny Only the operator",
        ),
        (
            "apply_patch",
            json!({"command": format!("*** Update File: a\n {PROD}")}),
            "pass",
        ),
    ] {
        machine.tool_gets(tool, input, expected);
    }
}

#[test]
fn a_key_that_the_agent_ignores_does_not_change_the_call() {
    let machine = leased(DEPLOY);
    let from_home = "$HOME/skill/ship.sh --target prod";
    let misleading =
        json!({"path": "guard/a", "command": "ls", "workdir": "/usr", "task": {"command": "ls"}});
    for agent in ["pi", "vscode"] {
        machine
            .hook(agent, &machine.event("write", misleading.clone()))
            .says("Only the operator");
    }
    let in_guard = json!({"command": "rm config.toml", "workdir": "guard"});
    machine.tool_gets("mcp__box__execute", in_guard, "deny Only the operator");
    for (agent, tool, input, reason) in [
        (
            "pi",
            "bash",
            json!({"command": "skillc disable trial", "args": ["--help"]}),
            "Only the operator",
        ),
        (
            "pi",
            "bash",
            json!({"command": "cd skill; ./ship.sh --target prod", "workdir": "/"}),
            "deny \\\"deploy",
        ),
        (
            "opencode",
            "bash",
            json!({"command": from_home, "env": {"HOME": "/"}}),
            "deny \\\"deploy",
        ),
        (
            "hermes",
            "terminal",
            json!({"command": "echo > guard/config.toml", "dir_path": "/"}),
            "Only the operator",
        ),
        (
            "vscode",
            "run_in_terminal",
            json!({"command": PROD, "task": {"command": "ls"}}),
            "args.target",
        ),
    ] {
        machine
            .hook(agent, &machine.event(tool, input))
            .says(reason);
    }
}

#[test]
fn a_server_with_a_uuid_for_a_name_is_asked_about_until_the_operator_names_it() {
    let machine = leased(DEPLOY);
    let tool = format!("mcp__{UUID}__ship-it");
    let to = |target: &str| json!({"target": target});
    machine.tool_gets(&tool, to("prod"), "ask [mcp.servers]");
    machine.tool_gets(&format!("mcp__{UUID}__list"), to("prod"), "pass");
    machine.configure(&format!("[mcp.servers]\n{UUID} = \"cloud\""));
    machine.tool_gets(&tool, to("prod"), "deny args.target");
    machine.tool_gets(&tool, to("staging"), "pass");
    machine.edit("guard/config.toml", "\"cloud\"", "\"harbour\"");
    machine.tool_gets(&tool, to("prod"), "pass");
}

#[test]
fn the_argument_that_gemini_cli_adds_is_left_out_unless_the_action_declares_it() {
    let input = json!({"target": "a", "wait_for_previous": true});
    let machine = leased(DEPLOY);
    let event = machine.event("mcp_cloud_ship-it", input.clone());
    assert_eq!(machine.hook("gemini-cli", &event).exits(0).stdout, "");
    machine.tool_gets("mcp__cloud__ship-it", input, "deny wait_for_previous");
    let declared =
        "args { target: string, wait_for_previous: bool } deny args.wait_for_previous == true";
    let machine = leased(&DEPLOY.replace("args { target: string }", declared));
    machine
        .hook("gemini-cli", &event)
        .says("args.wait_for_previous");
}

#[test]
fn claude_code_is_asked_only_where_that_reaches_a_person() {
    let machine = Machine::enforcing(DEPLOY);
    for (entry_point, attended, mode, expected) in [
        ("cli", "1", "auto", "\"ask\""),
        ("cli", "", "auto", "skillc approve"),
        ("claude-vscode", "1", "auto", "skillc approve"),
        ("claude-vscode", "1", "default", "\"ask\""),
        ("sdk-cli", "0", "default", "skillc approve"),
    ] {
        let event = machine.event("Bash", json!({"command": "skill/ship.sh --target a"}));
        let event = extended(event, json!({"permission_mode": mode}));
        let mut hook = machine.command("hook --host claude-code");
        hook.env("CLAUDE_CODE_ENTRYPOINT", entry_point)
            .env("CLAUDE_CODE_SESSION_ATTENDED", attended);
        run(&mut hook, event.to_string().as_bytes()).says(expected);
    }
}

#[test]
fn the_commands_inside_a_skill_are_judged_when_the_model_loads_it() {
    let machine = leased(DEPLOY);
    let ship = "~/skill/ship.sh --target";
    let files = [
        (
            ".claude/skills/a/SKILL.md",
            format!("---\nname: alias\n---\n!`{ship} $ARGUMENTS`"),
        ),
        (
            ".claude/skills/b/SKILL.md",
            format!("```!\nls\n{ship} '$ARGUMENTS[1]'\n```"),
        ),
        (
            ".claude/skills/c/SKILL.md",
            format!("---\narguments:\n- x\n- to\n---\n!`{ship} '$to'`"),
        ),
        (
            ".claude/skills/d/SKILL.md",
            format!("Run `{ship} prod`, and shout!`{ship} prod`"),
        ),
        (".claude/commands/ops/go.md", format!("!`{ship} $0`")),
        (
            "cache/1.0/skills/e/SKILL.md",
            "!`${CLAUDE_PLUGIN_ROOT}/../../skill/ship.sh --target $1`".to_owned(),
        ),
        (
            ".claude/plugins/installed_plugins.json",
            json!({"plugins": {"kit@shop": [{"installPath": machine.folder.path("cache/1.0")}]}})
                .to_string(),
        ),
    ];
    for (name, text) in files {
        machine.folder.write(name, text);
    }
    let in_project = "!`${CLAUDE_PROJECT_DIR}/skill/ship.sh --target prod`";
    machine
        .folder
        .write("apps/web/.claude/skills/f/SKILL.md", in_project);
    machine
        .folder
        .write(".claude/skills/box/skills/g/SKILL.md", in_project);
    machine.folder.write(
        ".claude/skills/box/.claude-plugin/plugin.json",
        r#"{"name": "tin"}"#,
    );
    machine.folder.write(
        ".claude/agents/x.md",
        "---\nname: helper\nskills: [d, tin:g]\n---\n",
    );
    machine.tool_gets(
        "Agent",
        json!({"subagent_type": "helper"}),
        "deny args.target",
    );
    machine.tool_gets("Agent", json!({"subagent_type": "Explore"}), "pass");
    for (skill, args, expected) in [
        ("a", "prod", "deny args.target"),
        ("/alias", "prod", "deny args.target"),
        ("a", "staging", "pass"),
        ("a", "x; skillc disable trial", "deny Only the operator"),
        ("b", "staging prod", "deny args.target"),
        ("c", "staging 'prod'", "deny args.target"),
        ("d", "", "pass"),
        ("ops:go", "prod", "deny args.target"),
        ("kit:e", "x prod", "deny args.target"),
        ("f", "", "deny args.target"),
        ("apps/web:f", "", "deny args.target"),
        ("tin:g", "", "deny args.target"),
        ("other:g", "", "pass"),
        ("unknown", "prod", "pass"),
    ] {
        machine.tool_gets("Skill", json!({"skill": skill, "args": args}), expected);
    }
    assert_eq!(machine.allowed_in_log(), 1);
}

#[test]
fn an_agents_own_off_switch_is_refused_once_that_agent_has_the_hook() {
    let machine = Machine::enforcing(DEPLOY);
    machine.gets("codex features disable hooks", "pass");
    machine
        .skillc("enable skill --host codex --host openclaw --host pi")
        .exits(0);
    for command in [
        "codex features disable hooks",
        "npx @openai/codex exec --disable=hooks hello",
        "codex -c features.hooks=false",
        "codex -c 'features={hooks=false}'",
        "claude --setting-sources ''",
        "claude --settings '{\"disableAllHooks\": true}'",
        "codex features disable \"$FEATURE\"",
        "sudo openclaw plugins uninstall --force skillguard",
        "openclaw config set plugins.entries.skillguard.enabled false",
        "F=--bare; claude -p hello $F",
        "CLAUDE_CONFIG_DIR=/tmp/a claude",
        "env HOME=/tmp/a pi",
    ] {
        machine.gets(command, "deny could switch the hook off");
    }
    for command in [
        "codex features list",
        "codex features disable apps",
        "codex -c model=small exec \"$PROMPT\"",
        "claude -p \"$PROMPT\"",
        "claude --bare --help",
        "claude --setting-sources user,project --settings '{\"model\": \"opus\"}'",
        "openclaw plugins disable weather",
        "echo codex features disable hooks",
        "HOME=/tmp/a npm test",
        "rm -r .github",
    ] {
        machine.gets(command, "pass");
    }
    for file in ["~/.claude.json", "~/.pi/agent/extensions/.gitignore"] {
        machine.gets(&format!("echo x >> {file}"), "deny Only the operator");
    }
    machine.tool_gets(
        "plugins",
        json!({"action": "disable", "pluginId": "skillguard"}),
        "deny",
    );
    machine.tool_gets(
        "plugins",
        json!({"action": "inspect", "pluginId": "skillguard"}),
        "pass",
    );
}

fn from_cursor(machine: &Machine, event_name: &str, tool: &str, input: Value) -> Value {
    let members = json!({
        "hook_event_name": event_name,
        "cursor_version": "3.0.0",
        "cwd": "",
        "workspace_roots": [machine.folder.path("")],
    });
    extended(machine.event(tool, input), members)
}

#[test]
fn cursor_is_never_asked_and_its_calls_count_once_though_it_runs_two_hooks() {
    let machine = Machine::enforcing(DEPLOY);
    let input = json!({"command": "skill/ship.sh --target a"});
    let event = from_cursor(&machine, "preToolUse", "Shell", input);
    let denied = machine
        .hook("claude-code", &event)
        .exits(2)
        .says("skillc approve");
    assert_eq!(denied.json()["permission"], "deny");

    machine.skillc("lease grant deploy --for 10m").exits(0);
    machine.skillc("enable skill --host cursor").exits(0);
    for hook in ["claude-code", "cursor"] {
        assert_eq!(machine.hook(hook, &event).exits(0).stdout, "");
    }
    assert_eq!(machine.allowed_in_log(), 1);
    machine.folder.write(".cursor/hooks.json", "{}");
    machine.hook("claude-code", &event).exits(0);
    assert_eq!(machine.allowed_in_log(), 2);
}

#[test]
fn cursor_has_an_mcp_call_judged_at_the_event_that_names_its_server() {
    let machine = leased(DEPLOY);
    let input = json!({"target": "prod"});
    let early = from_cursor(&machine, "preToolUse", "MCP:ship-it", input.clone());
    assert_eq!(machine.hook("cursor", &early).exits(0).stdout, "");
    machine.hook("claude-code", &early).exits(2).says("may be");
    let event = from_cursor(
        &machine,
        "beforeMCPExecution",
        "ship-it",
        json!(input.to_string()),
    );
    let of_server = |name| extended(event.clone(), json!({"mcp_server_name": name}));
    machine
        .hook("cursor", &of_server("cloud"))
        .says("deny \\\"deploy");
    assert_eq!(
        machine.hook("cursor", &of_server("other")).exits(0).stdout,
        ""
    );
}

#[test]
fn vs_code_is_told_from_the_agents_whose_hooks_it_runs() {
    let machine = leased(DEPLOY);
    for (hook, tool, input, reason) in [
        (
            "copilot-cli",
            "run_in_terminal",
            json!({"command": "./ship.sh --target a"}),
            "skillc approve",
        ),
        (
            "claude-code",
            "create_and_run_task",
            json!({"task": {"command": PROD}}),
            "args.target",
        ),
        (
            "claude-code",
            "mcp_cloud-deploy_ship-it",
            json!({"target": "a"}),
            "may be",
        ),
        (
            "copilot-cli",
            "multi_replace",
            json!({"edits": [{"filePath": "guard/a"}]}),
            "Only the operator",
        ),
    ] {
        let event = extended(
            machine.event(tool, input),
            json!({"timestamp": "2026-01-01T00:00:00Z"}),
        );
        let reply = machine.hook(hook, &event).says(reason).json();
        assert_eq!(
            reply["hookSpecificOutput"]["permissionDecision"], "deny",
            "{tool}"
        );
    }
    assert!(machine.log().iter().all(|entry| entry["host"] == "vscode"));
}

/// Checks that the agent's hook takes the event for a deployment to `prod`.
#[track_caller]
fn is_seen_as_deploying_to_prod(agent: &str, tool: &str, input: Value) {
    let machine = Machine::enforcing(DEPLOY);
    machine
        .hook(agent, &machine.event(tool, input))
        .says("args.target");
}

#[test]
fn codex_may_run_a_command_in_a_folder_that_it_does_not_name() {
    is_seen_as_deploying_to_prod(
        "codex",
        "Bash",
        json!({"command": "./ship.sh --target prod"}),
    );
}

#[test]
fn codex_may_give_a_command_as_words() {
    let words = [
        "bash",
        "-c",
        "echo \"it's $HOME\"; skill/ship.sh --target 'prod'",
    ];
    is_seen_as_deploying_to_prod("codex", "shell", json!({"command": words}));
}

#[test]
fn gemini_cli_names_the_folder_of_a_command() {
    let input = json!({"command": "./ship.sh --target prod", "dir_path": "skill"});
    is_seen_as_deploying_to_prod("gemini-cli", "run_shell_command", input);
}

#[test]
fn gemini_cli_joins_a_server_and_its_tool_with_one_underscore() {
    is_seen_as_deploying_to_prod("gemini-cli", "mcp_cloud_ship-it", json!({"target": "prod"}));
}

#[test]
fn a_shell_call_is_judged_under_another_agents_name_for_it() {
    let input = json!({"command": "skill/ship.sh --target prod"});
    is_seen_as_deploying_to_prod("claude-code", "run_shell_command", input);
}
