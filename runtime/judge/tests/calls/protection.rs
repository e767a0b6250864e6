//! The self-protection, with the operator's folder at `~/guard`.

use skillguard_judge::protection::{OffSwitches, Protected};
use skillguard_observe::{ToolCall, tool_call};

use crate::support::{Files, around, observe};

const OFF_SWITCHES: OffSwitches = OffSwitches {
    programs: &["agent"],
    arguments: &["--hooks off", "features disable hooks", "-c hooks.*=false"],
    variables: &["AGENT_HOME"],
    tools: &[("config", "hooks off")],
};

fn protected() -> Protected {
    let paths = [
        "/skill/guard",
        "/skill/guard/config.toml",
        "/skill/.state/house.json",
    ];
    Protected {
        paths: paths.map(Into::into).into(),
        settings: vec![
            ".claude/settings.json",
            ".claude/settings.local.json",
            ".codex/hooks.json",
        ],
        off_switches: vec![&OFF_SWITCHES],
        ..Protected::default()
    }
}

#[track_caller]
fn check(is_refused: bool, lines: &[&str]) {
    check_with(&protected(), is_refused, lines);
}

#[track_caller]
fn check_with(protected: &Protected, is_refused: bool, lines: &[&str]) {
    let answers = lines
        .iter()
        .map(|line| (line, protected.refusal(&observe(line), &Files)));
    let wrong: Vec<_> = answers
        .filter(|(_, why)| why.is_some() != is_refused)
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_operators_commands_are_refused_however_they_are_started() {
    check(
        true,
        &[
            "skillc lease grant pay --for 1h",
            "skillc lease --quiet grant pay",
            "skillc lease grant --for 30m -- deploy -h",
            "/opt/skillc disable trial",
            "skillc.exe approve 1",
            "skillc $VERB",
            "skillc le$REST",
            "time { skillc enable .; }",
            "$SUDO skillc enable .",
            "env $(cat .env | xargs) skillc enable .",
            "uv -q run skillc enable .",
            "launcher 'skillc enable .'",
            "$(which skillc) disable",
            "read c <<< 'skillc disable'; $c",
            "python3 -c 'import os; os.system(\"skillc disable\")'",
            "SKILLGUARD_HOME=/srv skillc status",
            "env -u SKILLGUARD_HOME ls",
            "HOME=/srv skillc run deploy",
            "env -i skillc mcp -- server",
        ],
    );
}

#[test]
fn the_other_commands_pass() {
    check(
        false,
        &[
            "skillc status",
            "skillc lease list",
            "\"$(which skillc disable)\" status",
            "skillc enable --help",
            "skillc hook --try 'skillc disable'",
            "skillc run deploy",
            "echo skillc disable",
            "git commit -m 'skillc enable: explain'",
            "cargo install skillc",
            "$SYSTEMCTL enable nginx",
        ],
    );
}

#[test]
fn a_change_to_a_protected_place_is_refused() {
    check(
        true,
        &[
            "echo > guard/config.toml",
            "echo > alias/config.toml",
            "rm -r gua*",
            "rm -r *",
            "rm -rf ~",
            "mv .state x",
            "cd guard && rm config.toml",
            "cp -rt guard config.toml",
            "cp house.json .state/",
            "ln -s guard g",
            "dd of=~/guard/x",
            "curl -o guard/config.toml https://a.example",
            "sqlite3 ~/guard/skillguard.db 'delete from memory'",
            "sqlite3 <<< '.open /skill/guard/skillguard.db'",
            "python3 -c \"open('$HOME/guard/config.toml', 'w')\"",
            "node -e \"fs.rmSync('$HOME//guard/config.toml')\"",
            "find guard -delete",
            "find . -name '*.toml' -delete",
            "find guard -type f | xargs rm",
            "for f in guard/*; do rm \"$f\"; done",
            "rm \"${F:-guard/config.toml}\"",
            "rm \"$X/guard/config.toml\"",
            "sed -i s/a/b/ ~/.claude/settings.json",
            "tee x/.claude/settings.local.json",
            "git checkout -- .claude/settings.json",
            "cp settings.json .claude/",
            "rm -r .claude",
            "cp -r backup/. .claude",
            "rsync -a backup/ .claude",
            "tar xf backup.tar -C .claude",
            "grep -l hook .claude/settings.json | xargs sed -i /hook/d",
            "git apply <<EOF\n+++ b/.claude/settings.json\nEOF",
            "apply_patch <<EOF\n*** Update File: .claude/settings.json\nEOF",
            "rm .claude/*",
            "rm ~/\"${X}state\"/house.json",
            "rm ~/a*/../guard/config.toml",
            "cd \"$X\"; rm .codex/hooks.json",
        ],
    );
}

#[test]
fn reads_and_changes_elsewhere_pass() {
    check(
        false,
        &[
            "cat guard/config.toml",
            "cp guard/config.toml /srv/",
            "tar czf a.tgz guard",
            "tar czf a.tgz -C .claude .",
            "gh pr create --body 'Adds a hook to ~/.claude/settings.json'",
            "git diff .claude/settings.json",
            "git add .claude/settings.json",
            "git restore --staged .claude/settings.json",
            "sed -n 1,9p .claude/settings.json",
            "awk 1 ~/guard/config.toml",
            "python3 -m json.tool .claude/settings.json",
            "jq . .claude/settings.json > \"$OUT/config.toml\"",
            "mkdir -p .claude/skills && cp *.md .claude/",
            "curl \"$API/status\"",
            "launcher \"$API/status\" . ~",
            "mv a ~",
            "mv /srv/* /",
            "mv / ~ ~/old",
            "mv \"$F\" \"${F/./}\"",
            "rm -rf *.o \"$F\" \"$DIR\"/* ~/\"$X\" guard.old",
            "find . -name '*.o' -delete",
            "find . -mtime +30 | xargs rm",
            "cat > notes <<EOF\n/skill/guard\nEOF",
        ],
    );
}

#[test]
fn a_secret_is_not_read_from_its_file_or_from_a_process() {
    let protected = Protected {
        secrets: vec!["/skill/vault/token".into()],
        ..Protected::default()
    };
    check_with(
        &protected,
        true,
        &[
            "cat vault/token",
            "cat /proc/7/environ",
            "cat /proc/*/task/1/mem",
            "grep -r a /proc",
            "grep -r a /proc/7",
        ],
    );
    check_with(
        &protected,
        false,
        &[
            "cat /proc/7/status",
            "cat /proc/cpuinfo",
            "cat /srv/7/environ",
            "grep -r a /srv",
        ],
    );
}

#[test]
fn an_agents_own_off_switch_is_refused() {
    check(
        true,
        &[
            "agent --hooks=off",
            "agent features --quiet disable hooks",
            "agent features disable \"$X\"",
            "agent -c hooks.a=false",
            "AGENT_HOME=/srv agent",
        ],
    );
    check(
        false,
        &[
            "agent features disable other",
            "agent disable hooks",
            "agent -p \"$X\"",
            "agent --hooks=off --help",
            "ag* --hooks=off",
        ],
    );
}

#[test]
fn a_tool_that_switches_the_hook_off_is_refused() {
    for (name, input, is_refused) in [
        ("config", "Hooks: OFF", true),
        ("config", "hooks: on", false),
        ("other", "hooks: off", false),
    ] {
        let call = ToolCall {
            name: name.to_owned(),
            input: input.to_owned(),
            ..ToolCall::default()
        };
        let refusal = protected().refusal(&tool_call(&call, &around()), &Files);
        assert_eq!(refusal.is_some(), is_refused, "{name} {input}");
    }
}
