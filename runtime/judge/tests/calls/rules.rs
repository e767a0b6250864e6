//! Short rules, and the patterns after their `except`.

use crate::support::check_verdicts;

#[test]
fn a_rule_denies_what_it_surely_matches_and_asks_about_what_it_may() {
    check_verdicts(
        r#"deny command "tool push -f|--force ...""#,
        &[
            ("tool push -f", "deny"),
            ("tool -C web push a -uf", "deny"),
            ("tool --a v --b push -f", "deny"),
            ("tool push -abcdef", "confirm"),
            ("tool push -1f", "confirm"),
            ("tool push --forc", "confirm"),
            ("tool push \"$X\"", "confirm"),
            ("tool push -\"$X\"", "confirm"),
            ("tool push -a\"$X\"", "allow"),
            ("launcher tool push -f", "confirm"),
            ("$X push -f", "confirm"),
            ("$X pull -f", "allow"),
            ("other push -f", "allow"),
            ("launcher \"$X\" push -f", "allow"),
            ("t*l push -f", "confirm"),
            ("$(echo tool push -f | sort)", "confirm"),
            ("\"$(echo tool push -f | sort)\" pull", "allow"),
            ("tool push", "allow"),
            ("tool push -- -f", "allow"),
        ],
    );
}

#[test]
fn code_that_cannot_be_read_meets_a_rule_if_it_holds_all_of_its_words() {
    check_verdicts(
        r#"deny command "tool push --env=prod ...""#,
        &[
            ("php -r 'tool push --env prod'", "confirm"),
            ("php -r 'other push --env prod'", "allow"),
            ("php -r 'tool pull --env prod'", "allow"),
            ("php -r 'tool push prod'", "allow"),
            ("php -r 'tool push --env dev'", "allow"),
            (
                "tool pull; python3 -c 'print(\"tool push --env prod\")'",
                "allow",
            ),
        ],
    );
}

#[test]
fn one_mention_of_a_flag_is_enough() {
    check_verdicts(
        r#"deny command "tool --env=prod ...""#,
        &[
            ("tool --env dev --env prod", "deny"),
            ("tool --env dev --env test", "allow"),
            ("tool --env=dev", "allow"),
        ],
    );
}

#[test]
fn the_first_word_of_a_flag_is_not_short_for_it() {
    check_verdicts(
        r#"deny command "tool --force-with-lease ...""#,
        &[
            ("tool --force", "allow"),
            ("tool --forc", "confirm"),
            ("tool --force-with", "confirm"),
        ],
    );
}

#[test]
fn the_value_of_a_known_option_is_no_flag_and_no_verb() {
    check_verdicts(
        r#"deny command "git push -f ...""#,
        &[
            ("git -C push status -f", "allow"),
            ("git -Cf push", "allow"),
            ("git -C $X status", "confirm"),
        ],
    );
}

#[test]
fn a_rule_that_only_asks_takes_an_unknown_value_for_a_name() {
    check_verdicts(
        r#"confirm command "tool run --privileged ...""#,
        &[
            ("tool run \"$IMAGE\"", "allow"),
            ("tool run a$IMAGE", "allow"),
            ("tool run $OPTIONS a", "confirm"),
            ("tool run \"${X:---privileged}\"", "confirm"),
            ("tool \"$VERB\" --privileged", "confirm"),
        ],
    );
    check_verdicts(
        r#"confirm command "tool push +* ...""#,
        &[
            ("tool push \"$BRANCH\"", "allow"),
            ("tool push $BRANCH", "confirm"),
            ("tool push *", "confirm"),
        ],
    );
}

#[test]
fn a_program_may_be_named_by_a_wildcard_or_by_a_script() {
    check_verdicts(
        r#"deny command "a|mkfs* x ..." deny script "tool/__main__.py""#,
        &[
            ("mkfs.ext4 x", "deny"),
            ("a; ls x", "allow"),
            ("python3 -m tool", "confirm"),
            ("python3 tool/__main__.py", "deny"),
        ],
    );
}

#[test]
fn a_statement_meets_only_the_rules_for_sql() {
    check_verdicts(
        r#"deny command "sql drop ..." except "sql drop view ..." deny command "psql delete ...""#,
        &[
            ("psql -c 'DROP TABLE a'", "deny"),
            ("launcher psql -c 'DROP TABLE a'", "confirm"),
            ("psql -c 'DROP VIEW a'", "allow"),
            ("psql -c 'DELETE FROM a'", "allow"),
        ],
    );
    check_verdicts(
        r#"deny command "sql drop ...""#,
        &[("mariadb -e 'DROP TABLE a'", "deny")],
    );
}

#[test]
fn an_unknown_word_after_a_verb_is_no_second_verb() {
    check_verdicts(
        r#"deny command "gcloud ** delete ..." deny command "other ** prod ...""#,
        &[
            ("gcloud vm delete a", "deny"),
            ("gcloud vm describe delete", "deny"),
            ("gcloud vm \"$X\"", "confirm"),
            ("gcloud run \"$X\"", "confirm"),
            ("gcloud vm describe \"$X\"", "allow"),
            ("gcloud vm stop a \"$X\"", "allow"),
            ("other describe \"$X\"", "confirm"),
        ],
    );
}

#[test]
fn a_line_that_can_be_read_in_too_many_ways_is_asked_about() {
    let many_words = format!("tool {}", "a ".repeat(60));
    check_verdicts(
        r#"deny command "tool ** a ** a ** a ** b""#,
        &[(&many_words, "confirm"), ("tool a a a", "allow")],
    );
}

#[test]
fn a_run_of_words_that_permits_spans_nothing_that_changes_things() {
    check_verdicts(
        r#"deny command "gcloud ..." except "gcloud ** list ...""#,
        &[
            ("gcloud vm list", "allow"),
            ("gcloud run list", "allow"),
            ("gcloud change-set list", "allow"),
            ("gcloud DELETED list", "allow"),
            ("gcloud vm run list", "deny"),
            ("gcloud delete vm list", "deny"),
            ("gcloud DELETE list", "deny"),
            ("gcloud batchDelete list", "deny"),
            ("gcloud batch-delete list", "deny"),
            ("gcloud set list", "deny"),
            ("gcloud \"$X\" list", "deny"),
            ("gcloud -- list", "deny"),
        ],
    );
    check_verdicts(
        r#"deny command "tool ..." except "tool list **""#,
        &[("tool list a", "allow"), ("tool list -- a", "deny")],
    );
}

#[test]
fn a_flag_permits_only_if_it_surely_holds() {
    check_verdicts(
        r#"deny command "tool -f ..." except "tool -n|--dry-run ...""#,
        &[
            ("tool -f -n", "allow"),
            ("tool -n -f a false --b=false", "allow"),
            ("tool --a -f -n", "allow"),
            ("tool -f --a -n", "deny"),
            ("tool -f --a -nf", "deny"),
            ("tool -f --a --dry-run", "deny"),
            ("tool -f --dry", "deny"),
            ("tool -f -n --no-dry-run", "deny"),
            ("tool -f --dry-run=false", "deny"),
            ("tool -f --dry-run false", "deny"),
            ("tool -f \"$X\"", "deny"),
        ],
    );
    check_verdicts(
        r#"deny command "tool -f ..." except "tool a ...""#,
        &[("tool -f a", "allow")],
    );
}

#[test]
fn a_closed_exception_takes_only_its_own_words() {
    check_verdicts(
        r#"deny command "a|b x ..." except "a x y""#,
        &[
            ("a x y", "allow"),
            ("b x y", "deny"),
            ("a x y z", "deny"),
            ("a x y --z", "deny"),
            ("a x y $Z", "deny"),
            ("a x \"$Y\"", "deny"),
            ("a x y*", "deny"),
        ],
    );
}

#[test]
fn a_request_is_excepted_only_if_it_surely_matches() {
    let rule = r#"deny http ANY "https://h.example/a/**" except "GET https://h.example/a/*?b=1""#;
    check_verdicts(
        rule,
        &[
            ("curl 'h.example/a/x?b=1'", "allow"),
            ("curl h.example/b", "allow"),
            ("curl -X PUT 'h.example/a/x?b=1'", "deny"),
            ("curl -H $X 'h.example/a/x?b=1'", "deny"),
            ("curl \"h.example/a/x$X?b=1\"", "deny"),
            ("curl h.example/a/x", "deny"),
            ("curl \"h.example/a/x?b=$X\"", "deny"),
            ("curl 'h.example/a/x/y?b=1'", "deny"),
            ("launcher curl h.example/a/x", "confirm"),
            ("php -r 'curl h.example/a/x'", "confirm"),
        ],
    );
    let for_hosts = r#"deny http POST "https://*/**" except "POST https://*.example/**""#;
    check_verdicts(
        for_hosts,
        &[
            ("curl -d a h.example", "allow"),
            ("curl -d a \"$X.example\"", "deny"),
        ],
    );
}

#[test]
fn a_request_that_lacks_the_rules_parameter_is_another() {
    check_verdicts(
        r#"deny http POST "https://h.example/a?force=1""#,
        &[
            ("curl -X POST 'h.example/a?force=1'", "deny"),
            ("curl -X POST h.example/a", "allow"),
            ("curl -X POST -H $X h.example/a", "confirm"),
            ("curl -d @body h.example/a", "confirm"),
            ("curl -X \"$M\" 'h.example/a?force=1'", "confirm"),
        ],
    );
}

#[test]
fn an_unknown_address_meets_a_rule_only_with_some_sign_of_it() {
    check_verdicts(
        r#"deny http POST "https://h.example/admin""#,
        &[
            ("curl -d a \"$URL\"", "allow"),
            ("curl -d a \"$(q h.example)\"", "confirm"),
            ("curl -d a \"$(q admin)\"", "confirm"),
        ],
    );
}

#[test]
fn a_rule_holds_under_any_value_of_its_variable() {
    check_verdicts(
        r#"deny http POST "$HUB/admin""#,
        &[
            ("curl -d a \"$HUB/admin\"", "deny"),
            ("curl h.example; curl -d a \"$HUB/admin\"", "deny"),
            ("curl \"$HUB/a\" --next -d a \"$HUB/admin\"", "deny"),
            (
                "HUB=https://b.example/c; curl -d a \"$HUB/admin\"",
                "confirm",
            ),
            ("HUB=https://b.example/c; curl -d a \"$HUB/other\"", "allow"),
        ],
    );
}

#[test]
fn a_word_that_splits_may_be_several_words_of_a_rule() {
    check_verdicts(
        r#"deny command "tool vm delete ..." deny script "scripts/ship.sh" "go ...""#,
        &[
            ("tool vm$X", "confirm"),
            ("tool list$X", "allow"),
            ("scripts/$(echo ship.sh go | sort)", "confirm"),
        ],
    );
}

#[test]
fn the_unknown_end_of_a_url_may_hold_further_parts_of_its_path() {
    check_verdicts(
        r#"deny http POST "https://h.example/api/admin""#,
        &[
            ("curl -d a \"h.example/api$REST\"", "confirm"),
            ("curl -d a \"h.example/web$REST\"", "allow"),
        ],
    );
}
