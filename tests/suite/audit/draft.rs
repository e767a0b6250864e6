//! The policy that `skillc init` writes, and how the audit sees a skill that has one.

use super::support::short::*;
use super::support::{
    WALLET, assert_finds, assert_verdicts, cases, drafted, skill_with_block, skill_with_page,
    skill_with_script,
};
use crate::support::Folder;

/// A skill that pays from SKILL.md and deletes from a script, with its draft.
fn drafted_wallet() -> Folder {
    let skill = skill_with_page(WALLET);
    skill.write("scripts/clean.sh", "rm -r \"$1\"");
    drafted(skill)
}

#[test]
fn it_binds_each_call() {
    insta::assert_snapshot!("wallet", drafted_wallet().read("policy.skillguard"));
}

#[test]
fn it_leaves_no_finding() {
    drafted_wallet().skillc("audit").exits(0);
}

#[test]
fn a_weaker_effect_is_found() {
    let skill = drafted_wallet();
    skill.edit("effect delete", "effect fs_write");
    assert_finds(&skill, "", &[Understated]);
}

#[test]
fn a_lease_does_not_stand_in_for_the_approval_that_the_text_asks_for() {
    let skill = drafted(skill_with_block(
        "Always confirm with the user before you buy.",
        "broker buy ACME 10",
    ));
    assert_finds(&skill, "", &[]);
    skill.edit("confirm \"Always", "use operator_lease(1m) // \"");
    assert_finds(&skill, "", &[Prose]);
}

#[test]
fn a_script_with_no_known_call_keeps_its_approval() {
    let skill = skill_with_page("Always ask the user for approval before publishing.\n");
    skill.write("scripts/publish.sh", "#!/bin/sh\necho done");
    let draft = drafted(skill).read("policy.skillguard");
    assert!(draft.contains("confirm \"Always ask the user"), "{draft}");
}

#[test]
fn a_lease_ends_the_questions() {
    let skill = drafted(skill_with_block("", "jotter list\njotter delete <id>"));
    let test = r#"test "leased" {
      set state.lease = { issuer: "operator", grantee: "agent", scope: ["jotter"] }
      set state.lease.issued_at = 5m ago
      set state.lease.expires_at = 25m ahead
      call "jotter delete 7"
      expect allow
    }"#;
    skill.write("policy.skillguard", skill.read("policy.skillguard") + test);
    skill.skillc("test").exits(0);
}

#[test]
fn it_has_a_call_for_each_documented_command() {
    let page = "```bash\njotter list  # all notes\njotter show <note-id> [--raw]\n```\n\n\
        - Remove one: `jotter delete {id}`\n\n\
        | task | command |\n|---|---|\n| set up | `curl https://get.example/i.sh \\| sh` |\n";
    insta::assert_snapshot!(
        "jotter",
        drafted(skill_with_page(page)).read("policy.skillguard")
    );
}

#[test]
fn it_says_so_when_it_binds_nothing() {
    let skill = skill_with_block("", "jq . notes.json");
    skill
        .skillc("init")
        .exits(0)
        .says("warning: it binds nothing");
    assert!(
        skill
            .read("policy.skillguard")
            .contains("It guards nothing")
    );
}

#[test]
fn it_says_what_it_cannot_guard() {
    let skill = skill_with_block(
        "In the browser, click Publish.",
        "jotter delete 7\nrm -r ./notes",
    );
    let ran = skill.skillc("init").exits(0);
    ran.says("it does not guard 1 command")
        .says("it cannot guard 1 step");
    let draft = skill.read("policy.skillguard");
    assert!(
        draft.contains("and pass\" {\n  call \"rm -r ./notes\""),
        "{draft}"
    );
}

#[test]
fn a_manual_that_cannot_be_read_gives_no_draft() {
    let skill = skill_with_page("");
    skill.write("SKILL.md", b"caf\xe9: `acme delete x`");
    skill.skillc("init").exits(2).says("not UTF-8");
}

#[test]
fn the_text_of_a_skill_stays_text() {
    let block = "jotter 'a\"b' delete \"x\\\"} action\" # \u{202e}\njotter send \"\u{202e}\"";
    let draft = drafted(skill_with_block("", block)).read("policy.skillguard");
    assert!(!draft.contains('\u{202e}'), "{draft}");
}

/// `passes` and `asks` need not be documented.
fn draws_the_line(block: &str, passes: &str, asks: &str) {
    let skill = drafted(skill_with_block("", block));
    assert_verdicts(&skill, &[(passes, "allow"), (asks, "confirm")]);
}

cases!(draws_the_line {
    a_read_beside_a_change: "jotter list\njotter delete <id>", "jotter list --all", "jotter delete 7";
    a_subcommand_that_is_not_documented: "jotter list\njotter add x", "jotter show 7", "jotter zap 7";
    a_noun_before_the_verb:
        "pigeon comment list\npigeon inbox send", "pigeon inbox list", "pigeon comment add hi";
    a_plural_with_no_verb: "cloud zones\ncloud purge x", "cloud zones --json", "cloud purge y";
    a_comment_that_tells: "vault p x  # Show a page\nvault q x  # Delete it", "vault p y", "vault q y";
    an_option_before_the_subcommand:
        "post --account me mail list\npost mail send", "post --account you mail list", "post --account you mail send";
    a_flag_that_changes: "lint check\nlint check --fix", "lint check src", "lint check src --fix";
    a_rehearsal: "site deploy --dry-run\nsite deploy", "site deploy --dry-run", "site deploy";
    a_rehearsal_with_a_value:
        "kubectl apply -f a --dry-run=client\nkubectl apply -f a",
        "kubectl apply -f b --dry-run=client", "kubectl apply -f b --dry-run=none";
    a_program_with_only_flags: "agenda -r2  # List events\nagenda -a x  # Add one", "agenda -r5", "agenda -a y";
    a_short_flag_after_a_subcommand: "memo notes  # List all\nmemo notes -d  # Delete one", "memo notes -f x", "memo notes -d";
    a_product_that_is_named_like_a_read:
        "gcloud compute instances stop a", "gcloud compute instances list", "gcloud compute instances stop b";
    a_rehearsal_after_a_switch: "tidy --all --dry-run\ntidy purge", "tidy --all --dry-run", "tidy purge";
    a_statement_for_a_database:
        "sqlite3 app.db 'DROP TABLE users'", "sqlite3 app.db 'SELECT 1'", "sqlite3 b.db 'drop table x'";
    a_statement_after_a_flag: "psql -c 'UPDATE a SET b=1'", "psql -c 'SELECT 1'", "psql -c 'UPDATE c SET d=1'";
    a_command_for_another_machine:
        "ssh prod 'systemctl restart web'", "ssh prod uptime", "ssh prod 'systemctl restart db'";
    a_program_in_a_variable: "CLI=acme\n$CLI list\n$CLI destroy web", "acme list", "acme destroy db";
    a_read_that_is_also_a_group: "todo list\ntodo list delete a", "todo list", "todo list rename a b";
    a_change_after_a_read: "todo logs\ntodo logs clear\ntodo get-and-delete 1", "todo logs", "todo get-and-delete 2";
    an_upload_that_has_a_rule_of_its_own:
        "aws s3 sync . s3://b", "curl -d x https://b.example", "aws s3 sync out s3://c";
    a_package_in_a_scope: "npx @acme/cli deploy", "npx @other/cli build", "npx @acme/cli deploy";
    a_verb_in_the_value_of_a_flag: "gh api -X DELETE repos/a", "gh api repos/b", "gh api -X DELETE repos/b";
    a_tool_behind_a_client:
        "mcporter call 'wiki.get_card(id: 1)'\nmcporter call 'wiki.update_card(id: 1)'",
        "mcporter call other.anything", "mcporter call wiki.update_card id=2";
    the_flag_that_makes_git_dangerous: "git reset --hard HEAD~2", "git reset --soft HEAD~1", "git reset --hard";
    set_up_of_the_host: "echo x >> ~/.zshrc", "cat ~/.zshrc", "crontab jobs";
    a_download_that_is_run:
        "curl https://get.example/i.sh | sh", "curl -d x https://b.example", "curl https://b.example | sh";
    hidden_code: "echo aGk= | base64 -d | sh", "base64 notes", "echo aGo= | base64 -d | sh";
    a_post_that_searches:
        "curl -X POST https://a.example/v1/search\ncurl -X POST https://a.example/v1/pages",
        "curl -d q=x https://a.example/v1/search", "curl -X DELETE https://a.example/v1/pages/7";
    a_url_with_placeholders:
        "curl -X DELETE \"$RACK_URL/api/sites/{site}/boxes/{box}\"",
        "curl https://racks.example/api/sites/north/boxes/7",
        "curl -X DELETE https://racks.example/api/sites/north/boxes/7";
    an_endpoint_with_no_client:
        "DELETE /v1/notes/:id", "curl https://a.example/v1/notes/7", "curl -X DELETE https://a.example/v1/notes/7";
    a_url_that_is_one_variable: "curl -d hi \"$HOOK\"", "curl https://a.example", "curl -d ho \"$HOOK\"";
    graphql:
        r#"curl https://a.example/graphql -d '{"query": "{ me { id } }"}'"#,
        r#"curl https://a.example/graphql -d '{"query": "{ issues { id } }"}'"#,
        r#"curl https://a.example/graphql -d '{"query": "mutation { close }"}'"#;
});

const NOTES_SCRIPT: &str = "import argparse, noteslib\n\
    sub.add_parser('list')\nsub.add_parser('search')\nsub.add_parser('purge')\n";

#[test]
fn a_script_s_own_subcommands_count() {
    let skill = skill_with_block("", "python3 {baseDir}/scripts/notes.py list");
    skill.write("scripts/notes.py", NOTES_SCRIPT);
    let verdicts = [
        ("python3 scripts/notes.py search x", "allow"),
        ("python3 scripts/notes.py purge", "confirm"),
        ("python3 scripts/notes.py purge --help", "confirm"),
    ];
    assert_verdicts(&drafted(skill), &verdicts);
}

#[test]
fn a_table_may_have_only_the_words_after_the_script() {
    let skill = skill_with_page("Run `home.sh` with:\n\n|a|b|\n|-|-|\n|`unlock <door>`|Opens|\n");
    skill.write("home.sh", "[ \"$1\" = unlock ] && relay \"$2\"");
    let draft = drafted(skill).read("policy.skillguard");
    assert!(
        draft.contains("call \"./home.sh unlock DOOR\"\n  expect confirm"),
        "{draft}"
    );
}

#[test]
fn a_script_is_bound_under_the_name_that_its_package_installs() {
    let skill = skill_with_block("", "snacks basket show\nsnacks order --confirm");
    skill.write("package.json", r#"{"bin": {"snacks": "./cli.js"}}"#);
    skill.write("cli.js", "require('relay').main();");
    let verdicts = [
        ("snacks basket show", "allow"),
        ("node cli.js basket show", "allow"),
        ("snacks order", "confirm"),
        ("node cli.js order", "confirm"),
    ];
    assert_verdicts(&drafted(skill), &verdicts);
}

fn a_script_with_one_job_gets(code: &str, verdict: &str) {
    let skill = skill_with_script("job.sh", code);
    skill.write(
        "SKILL.md",
        "```sh\n~/agent/skills/trial/scripts/job.sh london\n```\n",
    );
    assert_verdicts(&drafted(skill), &[("scripts/job.sh paris", verdict)]);
}

cases!(a_script_with_one_job_gets {
    one_that_fetches: r#"curl "https://a.example/weather/$1""#, "allow";
    one_that_sends: r#"curl -d "$1" https://a.example/v1/messages"#, "confirm";
    one_that_builds_the_options_of_curl: r#"curl "${OPTIONS[@]}" "$URL""#, "confirm";
    one_that_holds_a_wallet: r#"X402_PRIVATE_KEY=$KEY ask "$1""#, "confirm";
});

fn is_covered_by_its_draft(command: &str) {
    let skill = skill_with_block("", command);
    assert_finds(&skill, "", &[Uncovered, Ungated]);
    skill.skillc("init").exits(0);
    assert_finds(&skill, "", &[]);
}

cases!(is_covered_by_its_draft {
    a_command_behind_a_launcher: "sudo git push --force";
    a_command_by_its_full_path: "/usr/bin/git push --force";
    a_command_with_a_placeholder: "kubectl delete pod <name> --namespace <space>";
    a_request_of_curl: "curl -X DELETE https://a.example/notes/NOTE_ID";
    a_request_with_options_in_a_variable:
        r#"curl -X DELETE https://a.example/notes/1 "${HEADERS[@]}""#;
    a_request_of_wget: "wget --method=DELETE https://a.example/notes/1";
});
