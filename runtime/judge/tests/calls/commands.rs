//! `command` and `script` bindings.

use std::path::Path;

use serde_json::{Value, json};
use skillguard_judge::matching::command_lines;

use crate::support::{all_give, check, policy};

#[test]
fn a_script_is_found_however_its_path_is_spelled() {
    all_give(
        "ship{target:prod}",
        &[
            "SHIP",
            "./SHIP",
            "/skill/x/../SHIP",
            "~/SHIP",
            "\"$HOME\"/SHIP",
            "$PWD/SHIP",
            "/link --target=prod",
            "cd scripts && ./ship.sh --target prod",
            "cd /srv; ../skill/SHIP",
            "(cd /srv); SHIP",
            "cd scripts || exit; bash ship.sh --target prod",
            "s\\cr'ipts'/\"ship\".sh --target $'prod'",
            "scripts/sh\\\nip.sh \\\n --target prod",
            "S=scripts/ship.sh; $S --target prod",
            "C='SHIP'; $C",
            "c=(SHIP); \"${c[@]}\"",
        ],
    );
}

#[test]
fn a_script_is_found_behind_each_known_launcher() {
    all_give(
        "ship{target:prod}",
        &[
            "X=1 Y=$Z SHIP",
            "bash -eo pipefail SHIP",
            "source SHIP",
            ". SHIP",
            "python3.12 -u SHIP",
            "php -c php.ini SHIP",
            "perl -p SHIP",
            "sudo -u root env -i A=1 nice -n 5 timeout 10 SHIP",
            "uv -q run --with x --color never SHIP",
            "bash -lc 'SHIP'",
            "sh -c \"bash -c 'SHIP'\"",
            "bash -c '\"$@\"' _ SHIP",
            "bash -s -- --target prod < scripts/ship.sh",
            "eval SHIP",
            "env -S 'SHIP'",
            "exec SHIP",
            "nohup SHIP",
            "B=bash; $B SHIP",
            "run() { \"$@\"; }; run SHIP",
        ],
    );
}

#[test]
fn a_script_is_found_anywhere_in_the_shells_syntax() {
    all_give(
        "ship{target:prod}",
        &[
            "ls && SHIP || true",
            "ls; SHIP # done",
            "ls\r\nSHIP\n",
            "ls | SHIP | tee log",
            "! SHIP",
            "{ SHIP; }",
            "if true; then SHIP; fi",
            "case a in a) SHIP;; esac",
            "echo $(SHIP)",
            "echo \"a `SHIP`\"",
            "x=$(SHIP)",
            "export x=\"$(SHIP)\"",
            "echo ${x:-$(SHIP)}",
            "diff <(SHIP) b",
            "[[ -n $(SHIP) ]]",
            "ls > \"$(SHIP)\"",
            "scripts/ship.sh > log --target prod 2>&1",
            "> log SHIP",
            "bash <<'EOF'\nSHIP\nEOF",
            "bash <<< 'SHIP'",
            "cat <<EOF\n`SHIP`\nEOF",
            "cat <<-EOF\n\t$(SHIP)\n\tEOF",
            "cat <<EOF && SHIP\nx\nEOF",
            "cat <<EOF | SHIP\nx\nEOF",
            "time SHIP",
            "time { SHIP; }",
            "time for t in prod; do scripts/ship.sh --target $t; done",
            "scripts/ship.sh --target \"$(cat <<'EOF'\nprod\nEOF\n)\"",
            &("true && ".repeat(5000) + "SHIP"),
        ],
    );
}

#[test]
fn a_script_is_found_as_a_module() {
    check(&[
        ("python3 -m scripts.sail --target a", "sail{target:a}"),
        ("python3 -um scripts.sail --target a", "sail{target:a}"),
        ("python3 -mscripts.sail --target a", "sail{target:a}"),
        ("uv run -m scripts.sail --target a", "sail{target:a}"),
        (
            "uv --directory scripts run sail.py --target a",
            "sail{target:a}",
        ),
        ("python3 - --target a < scripts/sail.py", "sail{target:a}"),
        (
            "PYTHONPATH=scripts python3 -m sail --target a",
            "sail??{target:a}",
        ),
        (
            "coverage run -m scripts.sail --target a",
            "sail??{target:a}",
        ),
        ("node scripts/sail --target a", "sail??{target:a}"),
        ("python3 -m other.sail --target a", ""),
    ]);
}

#[test]
fn reading_or_naming_a_guarded_program_is_no_call() {
    all_give(
        "",
        &[
            "cat scripts/ship.sh",
            "echo SHIP",
            "echo 'SHIP'",
            "grep -r ship.sh .",
            "sudo cat scripts/ship.sh",
            "bash -n scripts/ship.sh",
            "# SHIP",
            "git commit -m 'SHIP'",
            "git add scripts/ship.sh",
            "chmod +x scripts/ship.sh",
            "sed -n 1p scripts/ship.sh",
            "command -v gws",
            "brew install gws",
            "docker exec gws ls",
            "npm test -- gws",
            "tmux new -s gws",
            "other/ship.sh",
            "cd other && scripts/ship.sh",
            "cat <<'EOF'\n$(SHIP)\nEOF",
            "find . -name ship.sh",
            "for t in tests/*.sh; do bash \"$t\"; done",
            "$EDITOR file",
            "git status; $PYTHON x.py",
            "git stash push",
            "git log --grep push",
            "git commit -m \"$M\"",
            "git -C \"$D\" status",
            "git add $FILES *.py",
            "mise exec -- git status",
            "git.exe status",
            "gh pr create --body 'git push'",
            "notify 'time to git push'",
            "python3 -c 'print(\"git push\")'",
            "",
            "if (",
        ],
    );
}

#[test]
fn a_call_that_is_the_action_keeps_its_known_values_when_in_doubt() {
    all_give(
        "ship?{target:prod}",
        &[
            "SHIP --force",
            "SHIP extra",
            "SHIP $MORE",
            "SHIP &",
            "for i in $(seq 9); do SHIP; done",
            "while true; do SHIP; done",
            "for try in 1 2 3; do SHIP && break; done",
            "sleep 600; SHIP",
            "f() { SHIP; }",
            "ls | xargs SHIP",
            "find . -exec SHIP \\;",
            "scripts/ship.sh --targ prod",
        ],
    );
    all_give(
        "ship?{}",
        &[
            "scripts/ship.sh",
            "scripts/ship.sh --target $X",
            "scripts/ship.sh --target \"a$(b)\"",
            "scripts/ship.sh $ARGS",
            "SHIP --target staging",
            "cat scripts/ship.sh | bash",
            "echo prod | xargs -I{} scripts/ship.sh --target {}",
        ],
    );
}

#[test]
fn a_call_that_only_may_be_the_action_is_possible() {
    all_give(
        "ship??{target:prod}",
        &[
            "launcher SHIP",
            "launcher -C /skill SHIP",
            "launcher -c 'SHIP'",
            "$SHELL SHIP",
            "\"${RUN:-bash}\" SHIP",
            "$(which bash) SHIP",
            "env $(cat .env | xargs) bash SHIP",
            "$DIR/SHIP",
            "scripts/sh*.sh --target prod",
            "cd $X; SHIP",
            "true && cd /srv; SHIP",
            "ship.sh --target prod",
            "HOME=$X; ~/SHIP",
        ],
    );
    all_give(
        "push??{}",
        &[
            "mise exec -- git push",
            "direnv exec . git push",
            "wsl git push",
            "cmd.exe /c git push",
            "ssh host 'git push'",
            "\"$GIT\" push",
            "\"$TOOL\" push",
            "docker run alpine/git:2 push",
            "nix run nixpkgs#git -- push",
            "\"$(command -v git)\" push",
        ],
    );
}

#[test]
fn code_that_cannot_be_read_may_run_what_it_mentions() {
    all_give(
        "ship??{}",
        &[
            "bash -c \"$(cat scripts/ship.sh)\"",
            "echo 'SHIP' | tr -d '\\r' | sh",
            "echo 'SHIP' > x.sh; sh x.sh",
            "true && cd /srv; echo 'SHIP' > x.sh; sh x.sh",
            "echo 'SHIP' > x.sh; cd \"$X\"; sh x.sh",
            "echo 'SHIP' > \"$F\"; sh \"$F\"",
            "cd \"$X\"; echo 'SHIP' > x.sh; sh < x.sh",
            "cd \"$X\"; echo 'SHIP' > x.sh; cat x.sh | sh",
            "echo 'SHIP' > \"$F\"; cat \"$F\" | sh",
            "echo 'SHIP' > a; sort a | sh",
            "echo 'SHIP' > a; cp a b; sh b",
            "cd \"$X\"; echo 'SHIP' > a; mv a b; sh b",
            "find . -name ${N:-a -exec SHIP} ';'",
            "true && a=-exec; find . $a SHIP ';'",
            "cp scripts/ship.sh x; ./x",
            "read c <<< 'SHIP'; $c",
            "python3 -c 'import os; os.execv(\"SHIP\")'",
            &format!("{}SHIP{}", "echo $(".repeat(2000), ")".repeat(2000)),
        ],
    );
    all_give(
        "ship??{target:prod}",
        &["python3 -c 'import os; os.system(\"SHIP\")'"],
    );
}

#[test]
fn a_word_that_bash_expands_oddly_is_unknown() {
    check(&[
        ("v=-f; git push $v{1..2}", "push?{} force??{}"),
        ("git push ~:\"$HOME\"", "push?{} force??{}"),
        ("echo $(a=(db drop \\  b); \"${a[@]}\")", "drop??{}"),
    ]);
}

#[test]
fn a_file_of_another_name_is_not_the_one_that_was_written() {
    all_give("", &["cd \"$X\"; echo 'SHIP' > notes.txt; sh x.sh"]);
}

#[test]
fn flags_come_in_any_order_and_fill_arguments_by_type() {
    check(&[
        (
            "gws gmail +send --to out@other.example,a@acme.com",
            "mail{to:[out@other.example,a@acme.com],dry_run:false}",
        ),
        (
            "/bin/gws --dry-run gmail -yn5 +send --to=a --attach /x",
            "mail{to:[a],n:5,dry_run:true,file:/x}",
        ),
        (
            "npx -y gws@1 gmail +send --to a --count 9007199254740993",
            "mail{to:[a],n:9007199254740993,dry_run:false}",
        ),
        ("gws gmail +send --to a --bcc b", "mail?{to:[a]}"),
        ("git push", "push{}"),
        ("GIT.EXE push", "push{}"),
        ("uvx git==2.1 push", "push{}"),
        (
            "git push origin main && git push -f",
            "push{remote:origin,branch:main} force{}",
        ),
        ("X=1 git -C repo push origin", "push?{remote:origin}"),
        ("git push origin -uf", "force{}"),
        ("git push -f --force", "force{}"),
        ("git push origin -zf", "force?{}"),
        ("git -C \"$D\" push -f", "force{}"),
        ("db drop users --quiet", "drop{table:users}"),
        ("db drop --as root users", "drop?{}"),
        ("db drop a -a 1 -b 2 -c 3 -d 4 -e 5 -f 6 -g 7", "drop??{}"),
    ]);
}

#[test]
fn an_unknown_word_may_be_a_verb_or_a_flag() {
    check(&[
        (
            "sh -c 'git push {a,b}'",
            "push{remote:a,branch:b} push??{} force??{}",
        ),
        ("git $VERB", "push??{} force??{}"),
        (
            "git push origin \"$BRANCH\"",
            "push?{remote:origin} force??{}",
        ),
        ("git push origin \"fix/$NAME\"", "push?{remote:origin}"),
        ("db \"$FLAG\" drop users", "drop??{table:users}"),
    ]);
}

#[test]
fn a_call_with_no_binding_is_denied_only_if_it_is_sure() {
    check(&[
        ("gws drive list", "gws:confirm"),
        ("db dump", "db:deny"),
        ("launcher db dump", "db:confirm"),
    ]);
}

#[test]
fn what_is_unknown_matters_only_if_a_clause_depends_on_it() {
    check(&[
        ("notes add \"$TEXT\" --level 1", "note{level:1}"),
        ("notes add a --tag \"$(date)\"", "note{text:a}"),
        ("sleep 9; notes add a &", "note{text:a}"),
        ("while true; do notes add a; done", "note{text:a}"),
        (
            "notes add notes --tag 'notes wipe'",
            "note{tag:notes wipe,text:notes}",
        ),
        ("notes add a --level \"$N\"", "note?{text:a}"),
        ("notes add $TEXT --level 1", "note?{level:1}"),
        (
            "for n in 1 2; do notes add a --level $n; done",
            "note{level:1,text:a} note{level:2,text:a}",
        ),
    ]);
}

#[test]
fn a_command_line_is_made_only_if_it_reads_back_the_same() {
    let policy = policy();
    let line = |name: &str, args: Value| {
        let action = policy
            .actions
            .iter()
            .find(|action| action.name == name)
            .unwrap();
        let lines = command_lines(action, &args.to_string(), Path::new("/skill"));
        lines.map(|lines| lines[0].join(" "))
    };
    assert_eq!(
        line("ship", json!({"target": "a; b"})).unwrap(),
        "/skill/scripts/ship.sh --target a; b"
    );
    assert_eq!(
        line("mail", json!({"to": ["a", "b"], "dry_run": true})).unwrap(),
        "gws gmail +send --to a,b --dry-run"
    );
    assert!(line("mail", json!({"to": ["eve@evil.example,a@acme.com"]})).is_err());
    assert!(line("push", json!({"remote": "--force"})).is_err());
    assert!(line("push", json!({"branch": "main"})).is_err());
}
