//! Patterns, exceptions and short rules, as a hook matches them.

use serde_json::json;

use super::machine::Machine;
use crate::support::run;

fn enforcing(rules: &str) -> Machine {
    Machine::enforcing(&format!("skill \"trial\" {rules}"))
}

#[test]
fn a_rule_finds_its_flag_in_any_place_and_binds_no_program() {
    enforcing(r#"deny force: command "git push -f|--force* ..." because "branches are shared""#)
        .each_gets(&[
            ("git push --force", "deny force: branches are shared"),
            ("git push origin main -f", "deny"),
            ("sudo git -C app push -uf origin x", "deny"),
            ("git push --force-with-lease=main:abc --quiet", "deny"),
            ("git push --forc --force", "deny"),
            ("for f in -q -f; do git push $f; done", "deny"),
            ("git push --forc", "ask"),
            ("git push $FLAGS", "ask"),
            ("launcher git push -f", "ask"),
            ("git push -u origin x", "pass"),
            ("git push --follow-tags origin -- -f", "pass"),
            ("git commit -m 'git push -f'; git gc", "pass"),
            ("python3 -c 'import os; os.system(\"git status\")'", "pass"),
        ]);
}

#[test]
fn a_value_is_taken_for_a_flag_as_far_as_the_verdict_warrants() {
    enforcing(r#"deny command "git push -f ..." confirm command "git reset --hard ...""#)
        .each_gets(&[
            (r#"git push origin "$BRANCH""#, "ask"),
            ("git push origin $(git branch --show-current)", "pass"),
            (r#"git reset "$COMMIT""#, "pass"),
            ("git reset $OPTIONS", "ask"),
            (r#"git reset "${MODE:---hard}""#, "ask"),
        ]);
}

#[test]
fn all_rules_apply_and_the_strictest_wins() {
    enforcing(
        r#"confirm command "npm publish ..." except "npm publish --dry-run ..."
        replan command "npm|yarn install ..." because "use pnpm"
        deny command "npm ** --registry *.evil.example ..."
        deny command "python* -m pip ..."
        confirm command "git stash"
        deny script "ship.sh" "--target prod* ..."
        action "publish" { effect net_write command "npm publish --tag next" }
        program "npm" else pass"#,
    )
    .each_gets(&[
        ("npm publish --tag next", "ask"),
        (
            "npm publish --tag next --dry-run --registry r.evil.example",
            "deny",
        ),
        ("yarn install", "deny use pnpm"),
        ("python3.12 -m pip list", "deny"),
        ("git stash -q", "ask"),
        ("git stash list", "pass"),
        ("SHIP production", "deny"),
        ("SHIP staging", "pass"),
    ]);
}

#[test]
fn an_exception_is_read_narrowly() {
    enforcing(
        r#"program "gcloud" else confirm except "gcloud ** list|describe ..."
        confirm command "npm publish ..." except "npm publish --dry-run ...""#,
    )
    .each_gets(&[
        ("gcloud compute instances list --zone a", "pass"),
        ("gcloud --project x run services describe \"$NAME\"", "pass"),
        ("gcloud instances delete db list", "ask"),
        ("gcloud instances --quiet delete list", "ask"),
        ("gcloud iam add-iam-policy-binding list", "ask"),
        ("gcloud frob vm -- list", "ask"),
        ("gcloud frob vm --format list", "ask"),
        ("gcloud instances \"$VERB\" list", "ask"),
        ("npm publish --access public --dry-run", "pass"),
        ("npm publish --dry-run=false", "ask"),
        ("npm publish --dry-run --no-dry-run", "ask"),
        ("npm publish -- --dry-run", "ask"),
        ("npm publish --tag --dry-run", "ask"),
    ]);
    enforcing(r#"deny command "tidy -f|--force ..." except "tidy -n ...""#).each_gets(&[
        ("tidy --force -n", "pass"),
        ("tidy -fn", "pass"),
        ("tidy -f -e -n", "deny"),
        ("tidy -f -e -nf", "deny"),
    ]);
}

#[test]
fn a_body_may_repeat_a_value_of_the_path_but_not_change_it() {
    let machine = enforcing(
        r#"action "rename" {
          effect net_write args { id: integer, name: string } http PUT "https://a.example/users/{id}"
          require args.id > 1
        }"#,
    );
    let put = |body| format!("curl -X PUT https://a.example/users/7 -d '{body}'");
    machine.gets(&put(r#"{"id":7,"name":"Ann"}"#), "pass");
    machine.gets(&put(r#"{"id":1,"name":"Ann"}"#), "ask");
    machine.skillc("why").says("rename `{id}`");
}

#[test]
fn actions_that_tie_through_a_pattern_are_both_judged() {
    enforcing(
        r#"program "vm" else deny
        action "read" { effect net_read command "vm ** list|describe ..." }
        action "remove" { effect net_write command "vm ** delete ..." confirm "it deletes" }
        action "disks" { effect net_write command "vm disks ..." except "vm disks wipe ..." limit 2 per 1d }
        action "force" { effect net_write command "vm push --force ..." command "vm push -f ..." limit 1 per 1d }"#,
    )
    .each_gets(&[
        ("vm nets list", "pass"),
        ("vm nets describe \"$NAME\"", "pass"),
        ("vm nets delete a list", "ask it deletes"),
        ("vm nets stop a list", "deny no binding"),
        ("vm disks wipe a", "deny no binding"),
        ("vm disks delete a", "ask it deletes"),
        ("vm push -f --force", "pass"),
        ("vm push -f", "deny limit"),
    ]);
}

#[test]
fn a_flag_that_repeats_fills_a_list() {
    let machine = enforcing(
        r#"action "mail" {
          effect net_write args { to: [string] } script "ship.sh" "[--to {to}]..."
          require few: len(args.to) <= 2 require all one in args.to { one like "*@acme.example" }
        }"#,
    );
    machine.each_gets(&[
        ("skill/ship.sh", "pass"),
        (
            "skill/ship.sh --to a@acme.example --to=b@acme.example",
            "pass",
        ),
        (
            "skill/ship.sh --to a@other.example --to b@acme.example",
            "deny",
        ),
        ("skill/ship.sh --to a@other.example,b@acme.example", "deny"),
        (
            "skill/ship.sh --to a@acme.example,b@acme.example --to c@acme.example",
            "deny few",
        ),
        ("skill/ship.sh --to a@acme.example --to \"$WHO\"", "ask"),
    ]);
    let ran = machine.skillc("run mail --arg to=a@acme.example,b@acme.example");
    ran.exits(0)
        .says("shipped --to a@acme.example --to b@acme.example");
}

#[test]
fn a_star_is_for_the_tools_that_nothing_names_and_never_for_the_shell() {
    let machine = enforcing(
        r#"action "remove" { effect net_write tool "tracker/delete_*" except "tracker/delete_draft" confirm "it deletes" }
        action "undo" { effect net_write tool "tracker/delete_reaction|get_issue" }
        deny tool "*" except "Read", "docs/*" because "unknown tool""#,
    );
    for (tool, expected) in [
        ("mcp__tracker__delete_issue", "ask it deletes"),
        ("mcp__plugin_x_tracker__delete_issue", "ask it deletes"),
        ("mcp__tracker__delete_reaction", "pass"),
        ("mcp__tracker__get_issue", "pass"),
        ("mcp__tracker__delete_draft", "deny unknown tool"),
        ("mcp__docs__search", "pass"),
        ("mcp__docs_admin__wipe", "deny unknown tool"),
        ("Read", "pass"),
        ("WebFetch", "deny unknown tool"),
    ] {
        machine.tool_gets(tool, json!({}), expected);
    }
    machine.gets("ls", "pass");
}

#[test]
fn a_star_is_for_the_programs_that_no_other_line_names() {
    enforcing(
        r#"program "*" else deny except "ls", "git status ..." program "make" else pass
        action "ship" { effect net_write script "ship.sh" http POST "https://ship.example/go" }"#,
    )
    .each_gets(&[
        (
            "cd skill && ls -l; make all; echo done; git status -s",
            "pass",
        ),
        ("f() { ls; }; f", "pass"),
        (
            "bash skill/ship.sh; curl -X POST https://ship.example/go",
            "pass",
        ),
        ("git push", "deny guards `git`"),
        ("ls | xargs rm", "deny"),
        ("curl https://other.example", "deny"),
        ("$TOOL", "ask"),
    ]);
}

const HUB: &str = r#"skill "trial"
action "call" {
  effect net_write args { kind: string, ... }
  http POST "$HUB_URL/api/{kind}/*"
  require args.kind == "light"
}
deny http ANY "https://*.docs.example/admin/**" except "GET https://*.docs.example/admin/help""#;

#[test]
fn a_base_url_is_matched_by_its_variable_and_by_its_pinned_value() {
    let machine = Machine::with(HUB);
    machine
        .skillc("enable skill --host claude-code")
        .exits(0)
        .says("`HUB_URL` has no value");
    machine.each_gets(&[
        ("curl -X POST \"$HUB_URL/api/light/on\"", "pass"),
        ("curl -X POST ${HUB_URL}/api/lock/open", "deny"),
        (
            "curl -X POST http://hub.example:8123/v1/api/lock/open",
            "pass",
        ),
    ]);
    let mut enable = machine.command("enable trial");
    run(enable.env("HUB_URL", "http://Hub.example:8123/v1/"), b"").exits(0);
    machine.skillc("enable trial").exits(0);
    machine.each_gets(&[
        ("curl -sX POST $HUB_URL/api/light/on -d '{}'", "pass"),
        ("curl -X POST \"$HUB_URL/api/lock/open\"", "deny"),
        (
            "curl -X POST http://hub.example:8123/v1/api/lock/open",
            "deny",
        ),
        ("curl \"$HUB_URL/api/states\"", "pass"),
        ("curl -X DELETE \"$HUB_URL/other\"", "ask no binding"),
        (
            "HUB_URL=http://Hub.example:8123/v1; curl -X POST \"$HUB_URL/api/light/on\"",
            "pass",
        ),
        (
            "HUB_URL=http://other.example; curl -X POST \"$HUB_URL/api/light/on\"",
            "ask another value",
        ),
        (
            "HUB_URL=http://other.example; curl -X POST \"$HUB_URL/api/lock/open\"",
            "deny",
        ),
        ("export HUB_URL=http://other.example", "ask another value"),
        ("curl https://eu.docs.example/admin/a/b", "deny"),
        ("curl -X PUT https://eu.docs.example/admin/help", "deny"),
        (
            "curl https://eu.docs.example/admin/help https://eu.docs.example/guide",
            "pass",
        ),
    ]);
    let moved = machine.skillc("enable trial --set HUB_URL=http://new.example");
    moved.exits(1).says("no longer guarded");
}

#[test]
fn a_script_that_has_changed_is_unresolved() {
    let machine = enforcing(r#"action "ship" { effect net_write script "ship.sh" }"#);
    machine.gets("chmod +x skill/ship.sh && SHIP a", "pass");
    machine.gets("echo 'rm -r x' >> skill/ship.sh; SHIP a", "ask has changed");
    machine.edit("skill/ship.sh", "shipped", "sunk");
    machine.gets("SHIP a", "ask has changed");
    machine.skillc("run ship").exits(1).says("has changed");
    machine.skillc("enable trial").exits(0);
    machine.gets("SHIP a", "pass");
}

#[test]
fn run_and_the_proxy_obey_the_rules_and_are_not_opened_by_them() {
    let machine = enforcing(
        r#"action "ship" { effect net_write args { target: string } script "ship.sh" "{target}" }
        deny script "ship.sh" "prod" confirm tool "cloud/wipe""#,
    );
    machine.skillc("run ship --arg target=test").exits(0);
    machine.skillc("run ship --arg target=prod").exits(1);
    let call =
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "wipe"}});
    let ran = run(
        &mut machine.command("mcp --name cloud -- cat"),
        format!("{call}\n").as_bytes(),
    );
    ran.says("no policy binds the tool");
}

#[test]
fn a_policy_of_format_1_has_no_patterns_until_it_is_enabled_again() {
    let policy = r#"skill "trial" action "a" { effect stdout tool "t/delete_*" command "ls -a|--all a|b" confirm "so" }"#;
    let machine = Machine::with(policy);
    let mut bundle = crate::support::compiled(policy);
    bundle.format = 1;
    machine.folder.write("old.json", json!(bundle).to_string());
    machine
        .skillc("enable skill --policy old.json --host claude-code")
        .exits(0);
    machine.tool_gets("mcp__t__delete_x", json!({}), "pass");
    machine.each_gets(&[("ls --all 'a|b'", "ask so"), ("ls -a a", "ask no binding")]);
    machine
        .skillc("enable skill --accept")
        .exits(0)
        .says(r#"+ tool "t/delete_*""#);
    machine.tool_gets("mcp__t__delete_x", json!({}), "ask");
}
