//! The self-protection, with the operator's folder at `~/guard`.

use skillguard_judge::protection::Protected;

use crate::support::{Files, observe};

#[track_caller]
fn check(is_refused: bool, lines: &[&str]) {
    let paths = [
        "/skill/guard",
        "/skill/guard/config.toml",
        "/skill/.state/house.json",
    ];
    let protected = Protected {
        paths: paths.map(Into::into).into(),
        settings: vec![
            ".claude/settings.json",
            ".claude/settings.local.json",
            ".codex/hooks.json",
        ],
        ..Protected::default()
    };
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
