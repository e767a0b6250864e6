//! How a call's words fill an action's arguments, and what makes that unsure.

use std::path::Path;

use serde_json::json;
use skillguard_judge::matching::{command_lines, typed_arguments, with_unset_switches};

use crate::support::{calls_of_line, check_under, check_view, compiled};

/// Checks each line under a policy with one action, `a`, that has this body.
#[track_caller]
fn check_action(body: &str, cases: &[(&str, &str)]) {
    check_under(&compiled(&format!("action \"a\" {{ ~ {body} }}")), cases);
}

#[test]
fn one_word_may_fill_several_arguments() {
    let body = r#"args { x?: string, y?: string }
        command "t a {x}:{y}.txt" command "t b *{x}" command "t c {x}*-{y}" command "t d {x}*"
        command "t e {x}{y}""#;
    check_action(
        body,
        &[
            ("t a 1:2:3.txt.txt", "a{x:1,y:2:3.txt}"),
            ("t d 12", "a{x:12}"),
            ("t e 12", "a{x:12,y:}"),
            ("t b 12", "a{x:12}"),
            ("t c 1-2", "a{x:1,y:2}"),
        ],
    );
}

#[test]
fn an_unknown_word_matters_if_it_may_move_a_value_that_is_read() {
    let body = r#"args { x: string, y: string } command "t {x} {y} ..." require args.y != "bad""#;
    check_action(
        body,
        &[
            ("t \"$A\" b", "a{y:b}"),
            ("t a b \"$C\" d", "a{x:a,y:b}"),
            ("t \"$A\" b c", "a?{y:b}"),
            ("t a b *", "a?{x:a,y:b}"),
            ("t a* b", "a?{y:b}"),
            ("t --f a b \"$C\"", "a?{}"),
        ],
    );
}

#[test]
fn an_unknown_word_may_be_a_switch_that_is_not_there() {
    let body = r#"args { force: bool } command "t [--force] ..." deny args.force == true"#;
    check_action(
        body,
        &[
            ("t", "a{force:false}"),
            ("t \"$A\"", "a?{}"),
            ("t --\"$A\"", "a?{}"),
            ("t -\"$A\"", "a?{}"),
            ("t --force \"$A\"", "a{force:true}"),
            ("t --force=no", "a?{}"),
        ],
    );
}

#[test]
fn a_flag_with_a_fixed_value_tells_which_call_it_is() {
    let body = r#"args { n?: string } command "t --env=prod [--n=x{n}] [--force*] ...""#;
    check_action(
        body,
        &[
            ("t --env=prod --force-all=1", "a{}"),
            ("t --env=dev", "t:confirm"),
            ("t --env=dev \"$A\"", "a??{}"),
            ("t --env=prod --n=y", "a?{}"),
            ("t --env=prod --n=y \"$A\"", "a?{}"),
        ],
    );
}

#[test]
fn a_flag_that_repeats_fills_lists() {
    let body = r#"args { k: [string], v?: [integer] } command "t [--set {k}={v}]...""#;
    check_action(
        body,
        &[
            ("t --set a=1 --set b,c=2", "a{k:[a,b,c],v:[1,2]}"),
            ("t --set =1 --set a=2", "a{k:[,a],v:[1,2]}"),
            ("t --set =1", "a{k:[],v:[1]}"),
            ("t", "a{k:[]}"),
            ("t --set a", "a?{}"),
        ],
    );
}

#[test]
fn text_becomes_json_of_the_declared_type() {
    // A case is a type, a space, and the text.
    let typed = |case: &str| {
        let (shape, text) = case.rsplit_once(' ').unwrap();
        let policy = compiled(&format!("action \"a\" {{ ~ args {{ x: {shape} }} }}"));
        let pairs = [("x".to_owned(), text.to_owned())];
        typed_arguments(&pairs, policy.actions[0].args.as_ref(), Path::new("/w"))
    };
    check_view(
        typed,
        &[
            ("number 1,\"y\":2", r#"{"x":"1,\"y\":2"}"#),
            ("number true", r#"{"x":"true"}"#),
            ("path a", r#"{"x":"/w/a"}"#),
            ("path C:/a", r#"{"x":"C:/a"}"#),
            ("[string] [1]", r#"{"x":["[1]"]}"#),
            ("[[number]] [[1],[2]]", r#"{"x":[[1],[2]]}"#),
            ("[[number]] 1", r#"{"x":[[1]]}"#),
            ("1 | \"2\" 1", r#"{"x":1}"#),
            ("1 | \"2\" 2", r#"{"x":"2"}"#),
            ("1 | \"2\" \"2\"", r#"{"x":"\"2\""}"#),
            ("string | number 1", r#"{"x":1}"#),
        ],
    );
}

#[test]
fn a_switch_that_is_left_out_is_false() {
    let policy = compiled(r#"action "a" { ~ args { x: bool, y: bool } command "t [--x] [--y]" }"#);
    check_view(
        |args| with_unset_switches(args.to_owned(), &policy.actions[0]),
        &[
            ("{}", r#"{"x":false,"y":false}"#),
            (r#"{"x":true}"#, r#"{"x":true,"y":false}"#),
        ],
    );
}

#[test]
fn an_unknown_value_matters_to_whatever_may_read_it() {
    let call = |body: &str| {
        let policy = compiled(&format!(
            r#"hole h: ["yes", "no"] "fine?" action "a" {{ ~ command "t {{x}} ..." {body} }}"#
        ));
        let calls = calls_of_line(&policy, "t \"$A\"");
        assert_eq!(calls[0].unknown_args, ["x"], "{body}");
        if calls[0].is_exact() {
            "exact"
        } else {
            "unresolved"
        }
        .to_owned()
    };
    check_view(
        call,
        &[
            (
                r#"args { x: string } require envelope.sender_id == "a""#,
                "exact",
            ),
            (r#"args { x: "a" | "b" }"#, "unresolved"),
            (
                r#"args { x: string } require hole.h == "yes""#,
                "unresolved",
            ),
            (
                r#"args { x: string } require len(envelope.payload) < 3"#,
                "unresolved",
            ),
        ],
    );
}

#[test]
fn a_loop_matters_to_a_rule_that_counts_or_reads_the_clock() {
    for (outside, inside) in [
        ("", "limit 1 per 1h"),
        ("phases p, q", "from p -> q"),
        (
            "schema state { at: number }",
            "require state.at fresher_than 1m",
        ),
    ] {
        let policy = compiled(&format!(
            r#"{outside} action "a" {{ ~ command "t" {inside} }}"#
        ));
        check_under(&policy, &[("t", "a{}"), ("while q; do t; done", "a?{}")]);
    }
}

#[test]
fn an_unknown_folder_matters_only_to_a_rule_that_reads_it() {
    check_action(
        r#"command "t" deny state.host.cwd under "/etc""#,
        &[("t", "a{}"), ("cd $X; t", "a?{}")],
    );
    check_action(r#"command "t""#, &[("cd $X; t", "a{}")]);
}

#[test]
fn only_a_sure_call_whose_failure_would_show_decides_the_status() {
    let policy = compiled(r#"action "a" { ~ command "t" }"#);
    for (line, decides) in [("t", true), ("t; q", false), ("launcher t", false)] {
        assert_eq!(
            calls_of_line(&policy, line)[0].decides_status,
            decides,
            "{line}"
        );
    }
}

#[test]
fn the_binding_with_the_most_literal_words_wins() {
    let policy = compiled(
        r#"
        action "short" { ~ args { n: string, m: string } command "t x {m} [y] [--z] [--w=1] --n {n} ..." }
        action "word" { ~ command "t x v y ..." }
        action "flags" { ~ command "t x --f --g --h ..." }"#,
    );
    check_under(
        &policy,
        &[
            ("t x v y --z --w=1 --n 1", "word{}"),
            ("t x v y --f --g --h", "flags{}"),
        ],
    );
}

#[test]
fn bindings_that_tie_with_a_pattern_are_all_judged() {
    let policy = compiled(
        r#"
        action "plain" { ~ command "t x" }
        action "pattern" { ~ command "t x|y ** ..." }
        action "short" { ~ command "t ..." }"#,
    );
    check_under(&policy, &[("t x --z", "plain?{} pattern{}")]);
}

#[test]
fn a_binding_whose_run_spans_a_verb_is_judged_but_permits_nothing() {
    let guarded = r#"command "t ** list ..." limit 1 per 1h"#;
    check_action(
        guarded,
        &[
            ("t a list", "a{}"),
            ("t delete list", "t:confirm a{}"),
            ("php -r 't list'", "a??{}"),
        ],
    );
    check_action(
        r#"command "t ** list ...""#,
        &[("t delete list", "t:confirm"), ("php -r 't list'", "a??{}")],
    );
}

#[test]
fn two_bindings_of_one_action_make_one_call() {
    let body = r#"args { x?: string, y?: string } command "t {x} * ..." command "t * {x} [{y}] ..."
        require args.x exists"#;
    check_action(body, &[("t a a b", "a{x:a,y:b}"), ("t a b", "a?{}")]);
    let guessed =
        r#"args { x: string } command "t a {x} ..." command "t {x} b ..." require args.x exists"#;
    check_action(
        guessed,
        &[
            ("t a \"$B\"", "a?{} a??{x:a}"),
            ("t \"$A\" b", "a??{x:b} a?{}"),
        ],
    );
    let shifted = r#"args { x?: string, y?: string } command "t a|b ..." command "t a {y} {x} ..."
        deny args.x exists and args.x == "bad""#;
    check_action(shifted, &[("t a \"$Y\" b c", "a?{x:b}")]);
}

#[test]
fn with_too_many_undeclared_flags_any_word_may_be_in_its_place() {
    let flags =
        |count: usize| String::from_iter((0..count).map(|number| format!(" --f{number} v")));
    let body = r#"args { x: string } command "t go {x} [now] ..." require args.x exists"#;
    check_action(
        body,
        &[
            (&format!("t go a{}", flags(6)), "a{x:a}"),
            (&format!("t{} go a", flags(7)), "a??{}"),
            (&format!("t{} stop a", flags(7)), "t:confirm"),
        ],
    );
}

#[test]
fn the_words_of_a_call_are_values_only_if_all_have_their_places() {
    let policy = compiled(
        r#"
        action "closed" { ~ args { x: string } command "t say {x}" }
        action "open" { ~ command "t run ..." }
        action "drop" { ~ command "t drop" }"#,
    );
    check_under(
        &policy,
        &[
            ("t say 't drop'", "closed{x:t drop}"),
            ("t say a 't drop'", "closed?{x:a} drop??{}"),
            ("t run 't drop'", "open{} drop??{}"),
        ],
    );
}

#[test]
fn a_list_or_a_negative_number_is_written_so_that_it_reads_back() {
    let policy = compiled(
        r#"action "a" { ~ args { n: number, m: string, k: [string] } command "t {n} --m {m} [--k {k}]..." }"#,
    );
    let args = json!({"n": -1, "m": "-x", "k": ["a", "b"]}).to_string();
    let lines = command_lines(&policy.actions[0], &args, Path::new("/skill"));
    assert_eq!(lines.unwrap()[0].join(" "), "t -1 --m -x --k a --k b");
}

#[test]
fn a_required_flags_fixed_value_is_a_literal_word() {
    let policy = compiled(
        r#"action "word" { ~ command "t x ..." } action "flag" { ~ command "t --env=prod ..." }"#,
    );
    check_under(&policy, &[("t x --env=prod", "flag{}")]);
}

#[test]
fn a_call_in_doubt_has_unknown_values_only_where_it_gives_none() {
    let policy =
        compiled(r#"action "a" { ~ args { x: string, y?: string } command "t {x} [--y {y}]" }"#);
    assert_eq!(calls_of_line(&policy, "t a --z")[0].unknown_args, ["y"]);
    check_under(&policy, &[("t", "a?{}"), ("t a -z\"$Z\"", "a?{x:a}")]);
}

#[test]
fn an_undeclared_flag_is_read_in_the_way_that_fits() {
    check_action(
        r#"args { x: string } command "t {x} ...""#,
        &[("t --f a", "a{x:a}")],
    );
    check_action(r#"command "git push ...""#, &[("git -C push", "a{}")]);
    check_action(r#"command "git push [-f]""#, &[("git push -uf", "a?{}")]);
}
