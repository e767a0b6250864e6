//! What `enable`, `disable` and `status` do with a policy.

use super::{DEPLOY, Machine};

#[test]
fn a_looser_policy_needs_the_operators_word() {
    let machine = Machine::enforcing(DEPLOY);
    machine.configure("# my note");
    machine.folder.write(
        "skill/policy.skillguard",
        DEPLOY.replace("\"prod\"", "\"live\""),
    );
    machine.folder.write("skill/ship.sh", "");
    machine
        .skillc("status")
        .exits(0)
        .says("policy.skillguard has changed")
        .says("ship.sh has changed")
        .says("a hook in claude-code");
    machine.skillc("enable skill").exits(1).says("witness");
    machine.gets("SHIP prod", "deny");
    machine.skillc("enable skill --accept").exits(0);
    machine.gets("SHIP prod", "ask");
    machine.folder.write(
        "skill/policy.skillguard",
        DEPLOY.replace("use operator_lease(30m) else confirm", ""),
    );
    machine
        .skillc("enable skill --accept")
        .exits(1)
        .says("missing-lease");
    assert!(
        machine
            .folder
            .read("guard/config.toml")
            .contains("# my note")
    );
    machine.folder.write(".claude/settings.json", "{}");
    machine
        .skillc("status")
        .says("the hook of claude-code is missing");
}

#[test]
fn a_skill_is_guarded_from_outside_in_one_project_with_the_operators_params() {
    let machine = Machine::with("");
    machine.folder.write(
        "mine/trial.skillguard",
        DEPLOY.replace("\"prod\"", "forbidden") + "param forbidden = \"prod\"",
    );
    machine.folder.write("project/notes", "");
    let flags = "--policy mine/trial.skillguard --project project --set forbidden=live";
    machine
        .skillc(&format!("enable skill --host claude-code {flags}"))
        .exits(0);
    machine.gets("SHIP live", "pass");
    machine.gets("cd project && ../SHIP live", "deny");
    machine.gets("cd project && ../SHIP prod", "ask");
}

#[test]
fn the_guard_skill_is_a_valid_skill_and_is_called_advisory() {
    let machine = Machine::with(&DEPLOY.replace("\"trial\"", "\"My `Trial`\""));
    machine.folder.write("AGENTS.md", "Be brief.");
    machine
        .skillc("enable skill --host skill --project .")
        .exits(0);
    let (path, text) = crate::support::snapshot(&machine.folder.path(".agents/skills"))
        .pop_first()
        .unwrap();
    let name = path.strip_suffix("/SKILL.md").unwrap();
    let text = String::from_utf8(text).unwrap();
    assert!(
        name.starts_with("my-trial-")
            && text.starts_with(&format!("---\nname: {name}\ndescription: \"")),
        "{text}"
    );
    assert!(
        text.contains("`` skillc run --skill 'My `Trial`' --arg target=<string> deploy ``"),
        "{text}"
    );
    assert!(machine.folder.read("AGENTS.md").contains(name));
    machine.skillc("status").says("advisory");
    machine.skillc("disable skill").exits(0);
    assert_eq!(machine.folder.read("AGENTS.md"), "Be brief.");
    assert!(
        !machine
            .folder
            .path(&format!(".agents/skills/{name}"))
            .exists()
    );
}

#[test]
fn a_config_that_has_lost_its_skills_blocks() {
    let machine = Machine::enforcing(DEPLOY);
    machine.gets("SHIP a", "ask there is no lease for it");
    machine.folder.write("guard/config.toml", "format = 1\n");
    machine.gets("SHIP a", "deny has lost its `[skills]`");
    machine
        .folder
        .write("guard/config.toml", "format = 1\n\nstat = 1\n");
    machine
        .skillc("status")
        .exits(2)
        .says("line 3: unknown field `stat`");
}

#[test]
fn status_says_what_is_not_guarded_and_what_the_sources_lack() {
    let machine = Machine::enforcing(
        r#"skill "trial" schema state { on?: bool }
        action "loose" { effect stdout require state.on == true }
        action "ship" { effect stdout script "ship.sh" }"#,
    );
    machine.configure("[[state]]\nfile = \"s.json\"\nskills = [\"trial\", \"trail\"]");
    machine
        .skillc("status")
        .says("no hook can stop \"loose\";")
        .says("are denied: cannot read")
        .says("serves `trail`");
    machine
        .folder
        .write("guard/s.json", r#"{"site": {"on": true}}"#);
    machine
        .skillc("status")
        .says("no source gives `state.on` now");
    assert_eq!(
        machine
            .skillc("run ship --arg to=a")
            .exits(2)
            .says("`to` would not reach")
            .stdout,
        ""
    );
    std::fs::rename(machine.folder.path("skill"), machine.folder.path("moved")).unwrap();
    machine.skillc("status").says("its folder is gone");
}
