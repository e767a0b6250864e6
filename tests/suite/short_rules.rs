//! What the compiler makes of patterns, short rules and built-in policies.

use skillguard_compiler::BuiltIn;
use skillguard_compiler::diff::{diff, overall};

use crate::support::{Folder, analyzed, compiled, rendered};

#[test]
fn the_new_words_are_keywords_only_in_their_places() {
    compiled(
        r#"skill "s" phases by, success, except
        let because = 1 let by = "x" let except = ["x"] let session = 2 let domain = 3
        action "a" {
          effect stdout args { by: string, except: number }
          from by, except -> success  on result
          require by: args.by == by require args.by in except
          deny because == args.except else confirm
          require args.except != session and args.except != domain
        }
        action "b" { effect stdout from success -> by from by -> except }"#,
    );
}

#[test]
fn a_pattern_that_can_never_match_is_an_error() {
    for (line, says) in [
        (r#"deny command "git log | head""#, "A pipe is no word"),
        (
            r#"deny command "git add . && git push""#,
            "takes `&&` for itself",
        ),
        (
            r#"deny command "** push""#,
            "starts with the name of its program",
        ),
        (r#"deny tool "/delete_*""#, "lacks a name"),
        (
            r#"deny command "npm publish ..." except "npm ...""#,
            "takes every call",
        ),
        (
            r#"deny command "npm publish ..." except "npm install ...""#,
            "no call in common",
        ),
        (r#"deny tool "a/*" except "b/get""#, "no call in common"),
        (
            r#"deny http ANY "https://a.example/**" except "FETCH https://a.example/x""#,
            "no call in common",
        ),
        (
            r#"program "git" else deny except "status ...""#,
            "no call in common",
        ),
        (
            r#"program "git" else pass except "git push""#,
            "changes nothing",
        ),
        (
            r#"action "a" { effect stdout args { x: string } command "a [--x {x}]..." }"#,
            "fills a list",
        ),
        (
            r#"action "a" { effect stdout args { x: [string] } command "a [{x}]..." }"#,
            "only a flag",
        ),
        (r#"import "std/git" except forse"#, "did you mean `force`"),
        (r#"import "std/gti""#, "std/git"),
        (r#"deny state.mode == "away""#, "a clause belongs inside"),
        (
            r#"action "a" { effect stdout deny command "x" }"#,
            "belongs outside the block",
        ),
    ] {
        let analysis = analyzed(&format!("skill \"s\" {line}"));
        let shown = rendered(&analysis);
        assert!(
            analysis.policy().is_none() && shown.contains(says),
            "{line}\n{shown}"
        );
    }
}

#[test]
fn each_change_to_the_rules_has_its_relation() {
    let push = r#"deny command "git push ...""#;
    for (old, new, expected) in [
        ("", push, "tighter"),
        (push, "", "looser"),
        (
            push,
            r#"deny why: command "git push ..." because "so""#,
            "equivalent",
        ),
        (push, r#"confirm command "git push ...""#, "looser"),
        (push, r#"deny command "git push|pull ...""#, "tighter"),
        (push, r#"deny command "git push -f ...""#, "looser"),
        (
            push,
            r#"deny command "git push ..." except "git push -n ...""#,
            "looser",
        ),
        (
            r#"deny command "git push ..." except "git push -n ...""#,
            push,
            "tighter",
        ),
        (
            r#"deny command "git a* ...""#,
            r#"deny command "git *x ...""#,
            "unknown",
        ),
        (
            r#"deny tool "t/delete_*""#,
            r#"deny tool "t/delete_all""#,
            "looser",
        ),
        (
            r#"import "std/baseline""#,
            r#"import "std/baseline" except publish"#,
            "looser",
        ),
        (
            r#"import "std/baseline""#,
            r#"import "std/baseline" except force import "std/git""#,
            "equivalent",
        ),
        (
            r#"program "git" else deny"#,
            r#"program "git" else deny except "git log""#,
            "looser",
        ),
        ("", r#"program "*" else confirm"#, "tighter"),
    ] {
        let [old_policy, new_policy] =
            [old, new].map(|rules| compiled(&format!("skill \"s\" {rules}")));
        let relation = overall(&diff(&old_policy, &new_policy)).name();
        // A narrower rule in place of a wider one is also listed as a new rule.
        let relation = if relation == "incomparable" {
            "looser"
        } else {
            relation
        };
        assert_eq!(relation, expected, "{old} to {new}");
    }
}

#[test]
fn each_built_in_rule_has_a_label_a_reason_and_a_test() {
    let folder = Folder::new(&[]);
    for BuiltIn { name, source } in BuiltIn::ALL {
        assert_eq!(
            folder.skillc(&format!("explain {name}")).exits(0).stdout,
            *source
        );
        assert_eq!(
            skillguard_grammar::format(source).unwrap(),
            *source,
            "{name}"
        );
        folder
            .skillc(&format!("check {name} --deny-warnings"))
            .exits(0);
        let tested = folder.skillc(&format!("test {name}")).exits(0);
        assert!(!tested.stdout.contains("never"), "{}", tested.stdout);
        for rule in compiled(&format!("skill \"s\" import {name:?}")).short_rules {
            assert!(rule.because.is_some() && !rule.id.contains(' '), "{rule}");
        }
    }
}

#[test]
fn a_test_can_call_a_tool_and_end_a_task() {
    let folder = Folder::with_policy(
        r#"skill "s" phases untested, tested by session
        deny secret: tool "Read|Grep"
        action "remove" { effect net_write args { id: integer } tool "tracker/delete_*" require args.id > 9 }
        action "test" { effect stdout command "make test" from untested, tested -> tested on success }
        action "ship" { effect stdout command "make ship" from tested -> untested deny night: state.host.hour >= 22 }
        test "tools" {
          call tool "Read" with { file_path: "a" } expect deny ["secret"]
          call tool "tracker/delete_issue" with { id: 1 } expect deny ["args.id"]
          call tool "tracker/get_issue" expect allow
        }
        test "tasks" {
          send "test" event result "completed" as "agent" expect deny
          send "ship" expect deny ["phase"]
          call "make test" event result "completed"
          set state.host.hour = 22.5 call "make ship" expect deny ["night"]
          set state.host.hour = absent call "make ship" expect allow
        }"#,
    );
    folder.skillc("test").exits(0).says("2 passed");
}

#[test]
fn the_fix_for_an_action_that_nothing_passes_is_a_short_rule() {
    let source = r#"skill "s" action "f" { effect delete args { b: string } command "git push -f {b}" require action != "f" }"#;
    let analysis = analyzed(source);
    let edit = &analysis.diagnostics[0].fixes[0].edits[0];
    let mut fixed = source.to_owned();
    fixed.replace_range(edit.at.span.start..edit.at.span.end, &edit.text);
    assert_eq!(fixed, r#"skill "s" deny command "git push -f {b}""#);
    assert_eq!(compiled(&fixed).short_rules.len(), 1);
}
