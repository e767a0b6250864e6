//! Where a skill is guarded: in its projects, and in the copies of its folder.

use serde_json::json;

use super::{DEPLOY, Machine, leased};
use crate::support::run;

const PUSH: &str = r#"skill "trial" program "git" else pass
action "push" { effect net_write command "git push ..." confirm "it publishes" }"#;

fn git(machine: &Machine, arguments: &str) {
    let mut git = machine.at_home(machine.folder.command("git"));
    git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
    run(git.args(arguments.split(' ')), b"").exits(0);
}

/// A machine with the repository `code/app`, whose worktree is `fix`.
fn with_worktree(policy: &str) -> Machine {
    let machine = Machine::with(policy);
    machine
        .folder
        .write("code/app/web/policy.skillguard", policy);
    machine.folder.write("code/app/web/ship.sh", "");
    machine.folder.write("code/other/notes", "");
    git(&machine, "init code/app");
    git(&machine, "-C code/app add .");
    git(&machine, "-C code/app commit -m first");
    git(&machine, "-C code/app worktree add ../../fix");
    machine
}

/// Checks whether a command line is asked about, in a session in each folder.
#[track_caller]
fn check(machine: &Machine, cases: &[(&str, &str, bool)]) {
    for (folder, command, is_asked) in cases {
        let mut event = machine.event("Bash", json!({"command": command}));
        event["cwd"] = json!(machine.folder.path(folder));
        let reply = machine.hook("claude-code", &event).exits(0).stdout;
        assert_eq!(
            reply.contains("\"ask\""),
            *is_asked,
            "`{command}` in {folder}: {reply}"
        );
    }
}

#[test]
fn a_project_covers_its_worktrees_and_the_calls_that_are_aimed_at_it() {
    let machine = with_worktree(PUSH);
    machine
        .skillc("enable skill --host claude-code --project code/app")
        .exits(0);
    check(
        &machine,
        &[
            ("code/app/web", "git push", true),
            ("fix/web", "git push", true),
            ("code/other", "git push", false),
            ("code/other", "git push \"$REMOTE\"", false),
            (
                "code/other",
                "cat ../app/web/policy.skillguard; git push",
                false,
            ),
            ("code/other", "cd \"$THERE\" && git push", false),
            ("code/other", "git -C ../../fix push", true),
            ("code/other", "git --git-dir=../app/.git push", true),
            (
                "code/other",
                "sudo git --git-dir ~/code/app/.git push",
                true,
            ),
            ("code/other", "export GIT_DIR=../app/.git; git push", true),
            ("code/other", "cd \"$(realpath ../app)\" && git push", true),
            ("code/other", "cd ../a*p && git push", true),
            ("code/other", "cd ../b* && git push", false),
            (
                "code/other",
                "find ../app -name web -execdir git push \\;",
                true,
            ),
            ("code", "git -C app push", true),
            ("code", "git -C other push", false),
            ("code", "for d in */; do git -C \"$d\" push; done", true),
        ],
    );
}

#[test]
fn a_project_inside_a_repository_is_the_same_folder_in_each_worktree() {
    let machine = with_worktree(PUSH);
    machine
        .skillc("enable skill --host claude-code --project fix/web")
        .exits(0);
    check(
        &machine,
        &[
            ("code/app/web", "git push", true),
            ("code/app", "git push", false),
        ],
    );
}

#[test]
fn codex_starts_the_hook_in_the_sessions_folder() {
    let machine = with_worktree(PUSH);
    machine
        .skillc("enable skill --host codex --project code/app")
        .exits(0);
    let event = machine
        .event("Bash", json!({"command": "git push"}))
        .to_string();
    for (session, is_stopped) in [("code/app", true), ("code/other", false)] {
        let mut hook = machine.command("hook --host codex");
        let ran = run(
            hook.current_dir(machine.folder.path(session)),
            event.as_bytes(),
        );
        assert_eq!(ran.stdout.contains("deny"), is_stopped, "{session}");
    }
}

#[test]
fn a_skills_script_is_guarded_in_each_worktree_even_with_no_skill_file() {
    let machine = with_worktree(DEPLOY);
    machine
        .skillc("enable code/app/web --host claude-code")
        .exits(0);
    machine.gets("fix/web/ship.sh --target prod", "deny args.target");
    machine.gets(
        "git worktree add new && new/web/ship.sh --target prod",
        "deny args.target",
    );
    machine.gets("code/other/ship.sh --target prod", "pass");
}

#[test]
fn a_skill_stays_guarded_in_the_folder_of_its_next_version() {
    let machine = leased(DEPLOY);
    let front_matter =
        |name| format!("---\r\nname: \"{name}\"\r\ndescription: Ships: fast\r\n---\r\n");
    machine
        .folder
        .write("skill/SKILL.md", front_matter("shipping"));
    machine
        .folder
        .write("cache/2.0/SKILL.md", front_matter("shipping"));
    machine
        .folder
        .write("cache/trial-3/SKILL.md", front_matter("trial"));
    machine
        .folder
        .write("theirs/skill/SKILL.md", front_matter("boats"));
    machine.gets("cache/2.0/ship.sh --target prod", "deny args.target");
    machine
        .folder
        .write("cache/2.0/ship.sh", "echo another script");
    machine.gets("cache/2.0/ship.sh --target staging", "ask has changed");
    machine
        .folder
        .write("cache/2.0/ship.sh", machine.folder.read("skill/ship.sh"));
    machine.gets("cd cache/2.0 && bash ship.sh --target staging", "pass");
    machine.gets("theirs/skill/ship.sh --target prod", "pass");
    std::fs::remove_dir_all(machine.folder.path("skill")).unwrap();
    machine.gets("cache/trial-3/ship.sh --target prod", "deny args.target");
    assert_eq!(machine.allowed_in_log(), 1);
}

#[test]
fn the_folder_of_the_next_version_is_enabled_and_disabled_like_the_first() {
    let machine = Machine::with("");
    for version in ["1.0", "2.0", "3.0"] {
        machine
            .folder
            .write(&format!("{version}/SKILL.md"), "---\nname: trial\n---\n");
        machine
            .folder
            .write(&format!("{version}/policy.skillguard"), DEPLOY);
        machine.folder.write(&format!("{version}/ship.sh"), "");
    }
    machine.skillc("enable 1.0 --host claude-code").exits(0);
    machine.skillc("enable 2.0").exits(0);
    machine.gets("1.0/ship.sh --target prod", "deny args.target");
    machine.skillc("disable 3.0").exits(0);
}
