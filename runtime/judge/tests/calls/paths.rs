//! Arguments of the type `path`.

use std::path::Path;

use serde_json::json;
use skillguard_format::Policy;
use skillguard_judge::matching::direct_call;

use crate::support::{Files, action, argument, check_under, clause, command, compiled, policy_of};

fn policy() -> Policy {
    let under = |folder: &str| json!({"under": {"term": argument("file"), "folder": folder}});
    let is_env = json!({"like": {"term": argument("file"), "glob": "*/.env", "negated": false}});
    let clauses = vec![
        clause(json!({"require": {"or": [under("/skill/site"), under("/tmp")]}})),
        clause(json!({"deny": is_env})),
    ];
    let args = json!({"file": "path", "more": {"list": "path"}});
    policy_of(vec![action("upload", command("up {file}"), args, clauses)])
}

#[test]
fn a_path_is_judged_by_where_it_leads() {
    check_under(
        &policy(),
        &[
            ("up site/a", "upload{file:/skill/site/a}"),
            ("up site/out/a", "upload{file:/skill/private/a}"),
            ("up site/out/../a", "upload{file:/skill/a}"),
            ("up shortcut/a", "upload{file:/skill/site/a}"),
        ],
    );
}

#[test]
fn the_policys_own_folder_may_be_a_link() {
    check_under(
        &policy(),
        &[
            ("up /tmp/a", "upload{file:/tmp/a}"),
            ("up /private/tmp/a", "upload{file:/tmp/a}"),
        ],
    );
}

#[test]
fn a_link_hides_no_path_from_a_rule() {
    check_under(
        &policy(),
        &[
            ("up .env", "upload?{file:/skill/.env}"),
            (
                "ln -s ../private site/new; up site/new/a",
                "upload?{file:/skill/site/new/a}",
            ),
            ("ln -s a b; up site/a", "upload{file:/skill/site/a}"),
        ],
    );
}

#[test]
fn a_tools_relative_path_starts_from_the_working_folder() {
    let input = r#"{"file":"shortcut/a","more":["b"],"n":9007199254740993}"#;
    let call = direct_call(
        &policy().actions[0],
        input,
        Some(Path::new("/skill")),
        &Files,
    );
    let expected = r#"{"file":"/skill/site/a","more":["/skill/b"],"n":9007199254740993}"#;
    assert_eq!(call.args, expected);
    assert!(call.is_exact());
}

#[test]
fn of_two_names_for_one_place_the_denied_one_is_judged() {
    for clauses in [
        r#"require args.f == "/private/tmp" deny args.f == "/tmp""#,
        r#"require args.f == "/private/tmp" require args.f not in ["/tmp"]"#,
        r#"require args.f under "/private/tmp" deny args.f under "/tmp""#,
    ] {
        let policy = compiled(&format!(
            r#"action "a" {{ ~ args {{ f: path }} command "up {{f}}" {clauses} }}"#
        ));
        check_under(&policy, &[("up /private/tmp", "a{f:/tmp}")]);
    }
}

#[test]
fn an_absolute_path_is_resolved_with_no_working_folder() {
    let call = direct_call(&policy().actions[0], r#"{"file":"/link"}"#, None, &Files);
    assert_eq!(call.args, r#"{"file":"/skill/scripts/ship.sh"}"#);
}
