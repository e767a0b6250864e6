//! `http` bindings.

use serde_json::json;
use skillguard_judge::matching::check_base_url;

use crate::support::{action, all_give, argument, check, check_under, clause, compiled, policy_of};

#[test]
fn the_path_the_query_and_the_body_fill_arguments() {
    all_give(
        "pay{name:me,value:5}",
        &[
            "curl -X POST https://bank.example/agents/me/send -H \"Authorization: Bearer $TOKEN\" -d '{\"value\": 5}'",
            "curl -sSd '{\"value\":5}' HTTP://u:p@BANK.example.:443//agents/x/../%6De/send/#top",
            "curl --json @- --url bank.example/agents/me/send <<< '{\"value\":5}'",
            "echo '{\"value\":5}' | curl -d @- bank.example/agents/me/send",
            "curl bank.example/agents/me/send -d @- <<END\nvalue=5\nEND",
            "curl -XPOST https://bank.example/agents/me/send?value=5",
            "curl https://other.example --next -d value=5 https://bank.example/agents/me/send",
            "API=https://bank.example; curl -d value=5 $API/agents/me/send",
            "wget -q --post-data value=5 https://bank.example/agents/me/send",
        ],
    );
}

#[test]
fn a_request_that_may_say_more_is_unresolved() {
    all_give(
        "pay?{name:me}",
        &[
            "curl -d @body.json https://bank.example/agents/me/send",
            "curl -d \"{\\\"value\\\": $V}\" https://bank.example/agents/me/send",
            "curl -d '{\"value\":1,\"value\":9}' https://bank.example/agents/me/send",
            "curl --retry 9 -X POST https://bank.example/agents/me/send",
        ],
    );
}

#[test]
fn a_request_that_only_may_be_the_action_is_possible() {
    all_give(
        "pay??{name:me}",
        &[
            "curl -X POST \"$BASE/agents/me/send\"",
            "curl -X \"$METHOD\" https://bank.example/agents/me/send",
            "curl $OPTIONS https://bank.example/agents/me/send",
            "launcher curl -X POST https://bank.example/agents/me/send",
            "\"$CURL\" -X POST https://bank.example/agents/me/send",
        ],
    );
}

#[test]
fn a_change_at_a_bound_host_needs_a_binding() {
    all_give(
        "curl:confirm",
        &[
            "curl -X PUT https://bank.example/agents/me/send",
            "curl -d x=1 https://bank.example/swap",
            "curl -X POST \"$API/agents/me/close\"",
        ],
    );
}

#[test]
fn reads_and_other_hosts_pass() {
    all_give(
        "",
        &[
            "curl https://bank.example/agents/me/balance",
            "curl \"https://bank.example/agents/$ID/balance\"",
            "curl -d x=1 https://other.example/agents/me/send",
            "curl \"$URL\"",
            "curl $URL",
            "curl \"$API/agents/me/balance\"",
            "curl -X PUT \"$URL\"",
            "curl -X POST \"$CHAT/messages\"",
            "curl http://localhost:$PORT/agents/me/send",
            "curl --retry 3 -G -d limit=5 https://bank.example/agents",
        ],
    );
}

#[test]
fn an_unknown_body_does_not_matter_to_a_rule_that_reads_none_of_it() {
    check(&[(
        "curl chat.example/api/post -d \"{\\\"text\\\":\\\"$TEXT\\\"}\"",
        "post{}",
    )]);
}

#[test]
fn a_binding_that_names_no_place_meets_an_unknown_url() {
    let binding = json!({"http": {"method": "DELETE", "url": "https://{host}"}});
    let policy = policy_of(vec![action(
        "remove",
        binding,
        json!({"host": "string"}),
        vec![],
    )]);
    check_under(&policy, &[("curl -X DELETE \"$URL\"", "remove{}")]);
}

#[test]
fn a_change_at_an_unknown_address_may_be_any_with_its_method() {
    check(&[("curl -X POST \"$HOOK\"", "pay??{} post??{}")]);
}

#[test]
fn a_read_that_may_carry_arguments_needs_a_binding() {
    all_give(
        "curl:confirm",
        &[
            "curl 'https://bank.example/agents/me/send?value=5'",
            "curl -X GET -d '{\"value\":5}' https://bank.example/swap",
            "curl -G -d @body https://bank.example/swap",
            "curl -X PUT \"https://bank.$X/swap\"",
        ],
    );
}

#[test]
fn text_that_cannot_be_read_may_make_the_requests_that_it_mentions() {
    check(&[
        ("php -r 'curl /api/post'", "post??{}"),
        ("$(echo curl | sort) /api/post", "post??{}"),
        ("php -r 'wget /api/post'", ""),
        ("python3 -c 'print(\"curl /api/post\")'", ""),
    ]);
}

#[test]
fn a_body_or_an_option_may_give_an_argument_another_value() {
    check(&[
        (
            "curl -d '{\"name\":\"me\",\"value\":5}' bank.example/agents/me/send",
            "pay{name:me,value:5}",
        ),
        (
            "curl -d '{\"name\":\"eve\",\"value\":5}' bank.example/agents/me/send",
            "pay?{name:me,value:5}",
        ),
        (
            "curl -H $X -d value=5 bank.example/agents/me/send",
            "pay?{name:me,value:5}",
        ),
    ]);
}

#[test]
fn a_host_is_compared_as_servers_do() {
    let policy = compiled(
        r#"action "a" { ~ http POST "https://H.example.:443/a?k=1" }
        action "b" { ~ args { n: string } http POST "https://api.{n}.B.example/a" }"#,
    );
    check_under(
        &policy,
        &[
            ("curl -X POST 'h.example/a?k=1'", "a{}"),
            ("curl -X POST h.example/a", "a?{}"),
            ("curl -X POST api.x.b.example/a", "b{n:x}"),
        ],
    );
}

#[test]
fn another_value_for_a_pinned_variable_is_asked_about() {
    let policy = compiled(r#"action "a" { ~ http POST "$HUB/a" } action "t" { ~ command "t" }"#);
    check_under(
        &policy,
        &[
            ("t; curl -X POST $HUB/a", "t{} a{}"),
            ("export HUB=https://b.example; t", "t?{}"),
            ("export HUB=https://b.example", "HUB:confirm"),
        ],
    );
    for value in ["https://a.example/?b", "https://a.example/b c"] {
        assert!(check_base_url("HUB", value).is_err(), "{value}");
    }
    assert!(check_base_url("HUB", "https://a.example/b").is_ok());
}

#[test]
fn an_unknown_body_matters_if_the_rule_reads_a_member_that_is_not_declared() {
    let binding = json!({"http": {"method": "POST", "url": "https://h.example/a"}});
    let reads_other = clause(json!({"deny": {"exists": argument("other")}}));
    let text = json!({"text": "string"});
    for (args, clauses, is_open, expected) in [
        (&json!({}), vec![reads_other.clone()], true, "a?{}"),
        (&text, vec![reads_other.clone()], true, "a?{}"),
        (&text, vec![reads_other], false, "a{}"),
        (&text, vec![], true, "a{}"),
    ] {
        let mut action = action("a", binding.clone(), args.clone(), clauses);
        action["args"]["object"]["open"] = is_open.into();
        check_under(
            &policy_of(vec![action]),
            &[
                ("curl -d @body h.example/a", expected),
                ("curl -X POST h.example/a", "a{}"),
            ],
        );
    }
}
