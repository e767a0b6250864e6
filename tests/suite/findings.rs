//! The prover's findings, as the commands show and mend them.

#[path = "../../compiler/core/tests/proofs/source.rs"]
mod source;

use serde_json::{Value, json};
use skillguard_compiler::Code;
use skillguard_format::bundle::Action;
use skillguard_format::plain::Plain;
use skillguard_format::{Evaluator, Policy};

use self::source::source;
use crate::backends::policy_at;
use crate::support::{Folder, NOW, analyzed, compiled, decide, example, outcome, request, with};

/// A policy that takes the solver too many steps.
const PIGEONHOLES: &str = include_str!("../../compiler/core/tests/diagnostics/unproved.skillguard");

/// Each action in the paper has these six guards. This is what the loss of each is reported as.
const CODE_WITHOUT_GUARD: [&str; 6] = [
    "incomplete-lease",
    "incomplete-lease",
    "incomplete-lease",
    "incomplete-lease",
    "unchecked-source",
    "missing-freshness",
];

#[test]
fn a_fix_asks_a_person_when_the_schema_has_nothing_to_check() {
    let skill = Folder::with_policy(
        "skill \"s\" schema state { on: bool } action \"go\" { effect physical }",
    );
    skill.skillc("check --fix --deny-warnings").exits(0);
    assert!(skill.read("policy.skillguard").contains("confirm \""));
}

#[test]
fn dropping_any_of_the_papers_thirty_guards_is_caught_shown_and_mended() {
    let full = policy_at(&example("smart-home"));
    assert_eq!(full.actions.len() * CODE_WITHOUT_GUARD.len(), 30);
    for action in &full.actions {
        for (position, code) in CODE_WITHOUT_GUARD.into_iter().enumerate() {
            check_dropped_guard(&full, action, position, code);
        }
    }
}

/// The source of a policy with just this action, which is physical.
fn source_of(action: &Action) -> String {
    let name = &action.name;
    let mut source = format!("skill \"s\" schema state \"s.json\" action {name:?} {{\n");
    source += "  effect physical\n";
    for clause in &action.rule.clauses {
        source += &format!("  {clause}\n");
    }
    source + "}\n"
}

/// Takes one clause out of an action of `full`, and follows the finding through to its fix.
fn check_dropped_guard(full: &Policy, action: &Action, position: usize, code: &str) {
    let mut weak = action.clone();
    let dropped = weak.rule.clauses.remove(position);
    let path = dropped.check.paths()[0];
    let case = format!("{} without {}", action.name, dropped.id);
    let source = source_of(&weak);
    let schema = std::fs::read_to_string(example("smart-home").join("state.schema.json")).unwrap();
    let plain = json!(Plain::from_action(&weak).unwrap()).to_string();
    let skill = Folder::new(&[
        ("policy.skillguard", &source),
        ("s.json", &schema),
        ("weak.json", &plain),
    ]);

    let report = skill
        .skillc("check --format json --deny-warnings")
        .exits(1)
        .json();
    let found = report["diagnostics"].as_array().unwrap();
    let codes: Vec<_> = found.iter().map(|finding| &finding["code"]).collect();
    assert_eq!(codes, [code], "{case}");

    // The counterexample gets past the weak policy, and only the dropped guard stops it in the full
    // one.
    let request = &found[0]["counterexample"];
    skill.pipe("eval weak.json", request.to_string()).exits(0);
    let decision = decide(&mut Evaluator::new(full), request);
    assert_eq!(outcome(&decision), format!("deny {}", dropped.id), "{case}");

    // Where that guard looked, the counterexample has a value that is plainly wrong.
    let unchecked = path.0.iter().fold(request, |value, key| &value[key]);
    if code == "missing-freshness" {
        assert_eq!(*unchecked, NOW - 86_400, "{case}");
    } else {
        let is_mentioned = source.contains(unchecked.to_string().trim_matches(['[', ']']));
        assert!(!unchecked.is_null() && !is_mentioned, "{case}: {unchecked}");
    }

    // The compiler cannot know whom the author trusts, so the issuer and the source are guesses.
    let is_guess = ["G1", "G5"].contains(&dropped.id.as_str());
    skill.skillc("check --fix").exits(0);
    skill.skillc("check --deny-warnings").exits(is_guess.into());
    let fixed = skill.read("policy.skillguard");
    assert!(
        fixed.contains(&format!("require {path}")),
        "{case}:\n{fixed}"
    );
}

#[test]
fn errors_stop_a_build_and_waivers_are_listed() {
    let skill = Folder::with_policy(&source("LEASE"));
    skill
        .skillc("build")
        .exits(1)
        .says("counterexample: it allows `agent` when `state.presence_observed_at` is a day old");
    assert!(!skill.path("skillguard").exists());
    skill.edit(
        "effect physical",
        "effect physical waive missing-freshness \"\"",
    );
    skill
        .skillc("build")
        .exits(1)
        .says("a waiver needs a reason");
    skill.edit("\"\"", "\"no sensor\"");
    skill
        .skillc("build --deny-warnings")
        .exits(0)
        .says("note[waived]");
    let bundle: Value = serde_json::from_str(&skill.read("skillguard/policy.json")).unwrap();
    assert_eq!(
        bundle["actions"][0]["waivers"],
        json!([{"code": "missing-freshness", "reason": "no sensor"}])
    );
    Folder::with_policy(&source("effect payment privilege low \"small sums\""))
        .skillc("check")
        .exits(1)
        .says("cannot have low privilege");
}

#[test]
fn a_policy_built_to_blow_up_the_solver_is_not_called_safe() {
    let skill = Folder::new(&[
        ("policy.skillguard", PIGEONHOLES),
        ("none.skillguard", "skill \"s\""),
    ]);
    skill
        .skillc("build")
        .exits(1)
        .says("error[unproved]: could not prove");
    skill
        .skillc("diff none.skillguard policy.skillguard")
        .exits(1)
        .says("overall: unknown");
}

#[test]
fn sarif_has_files_lines_and_fixes() {
    let skill = Folder::new(&[("my skill/policy.skillguard", &source("LEASE"))]);
    let log = skill.skillc("check --format sarif").exits(1).json();
    let run = &log["runs"][0];
    let result = &run["results"][0];
    let rule_index = result["ruleIndex"].as_u64().unwrap() as usize;
    let rule = &run["tool"]["driver"]["rules"][rule_index];
    assert_eq!(rule["id"], "missing-freshness");
    let region = json!({"startLine": 12, "startColumn": 8, "endLine": 12, "endColumn": 12});
    assert_eq!(
        result["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "my%20skill/policy.skillguard"}, "region": region})
    );
    assert!(result["fixes"][0].to_string().contains("fresher_than 30s"));
}

#[test]
fn sarif_has_what_github_requires_and_no_placeholder() {
    let policy = r#"skill "s" action "a" { effect stdout command "x {nope}" }"#;
    let log = Folder::with_policy(policy)
        .skillc("check --format sarif")
        .json();
    let run = &log["runs"][0];
    for rule in run["tool"]["driver"]["rules"].as_array().unwrap() {
        for key in ["shortDescription", "fullDescription"] {
            let length = rule[key]["text"].as_str().unwrap().len();
            assert!((1..=1024).contains(&length), "{key} of {}", rule["id"]);
        }
    }
    let result = &run["results"][0];
    assert!(
        result["message"]["text"]
            .as_str()
            .unwrap()
            .starts_with("`{{nope}}`")
    );
    assert_eq!(result["partialFingerprints"].as_object().unwrap().len(), 1);
}

#[test]
fn every_clause_of_every_example_gets_a_conformance_case() {
    for name in crate::examples::names() {
        let skill = Folder::copy_of(&name);
        let told = skill.skillc("test --generate").exits(0).stderr;
        let cases: Vec<Value> = skill
            .read("conformance.jsonl")
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect();
        let policy = policy_at(&skill.path(""));
        let wanted: usize = policy.rules().map(|rule| rule.clauses.len() + 1).sum();
        assert_eq!(cases.len(), wanted, "{name}: {told}");
        let requests: String = cases
            .iter()
            .map(|case| format!("{}\n", case["request"]))
            .collect();
        let decisions = skill.pipe("eval .", requests).stdout;
        assert_eq!(decisions.lines().count(), cases.len(), "{name}");
        for (case, decision) in cases.iter().zip(decisions.lines()) {
            let verdict = case["expect"]["verdict"].as_str().unwrap();
            let expected = format!("{verdict} {}", case["clause"].as_str().unwrap_or(""));
            let actual = outcome(&serde_json::from_str(decision).unwrap());
            assert_eq!(actual, expected.trim_end(), "{name}: {case}");
        }
    }
}

#[test]
fn a_fix_keeps_params_and_comments_and_names_its_guesses() {
    let skill = Folder::with_policy(&source(
        "param window = 1d | LEASE args { n?: number, m?: string }
        require state.presence_observed_at fresher_than window
        deny args.n > 5 and // why\n args.m like \"a*\"",
    ));
    skill.skillc("check --fix --set window=2d").exits(2);
    skill
        .skillc("check --fix")
        .says("\"trusted_sensor\" is a guess");
    let fixed = skill.read("policy.skillguard");
    for text in ["fresher_than window", "fresher_than 5m", "// why"] {
        assert!(fixed.contains(text), "no {text:?} in:\n{fixed}");
    }
}

#[test]
fn slips_that_would_deny_nothing_are_flagged() {
    let codes = |case: &str| analyzed(&source(case)).codes();
    let denying = |clause: &str| {
        codes(&format!(
            "effect net_read args {{ to: url, at: timestamp }} deny {clause}"
        ))
    };
    assert_eq!(
        denying("host(args.to) like \"*.Evil.com\""),
        [Code::UnknownValue]
    );
    let other_spelling = analyzed(&source(
        "effect net_read args { to: url } deny host(args.to) in [\"127.0.0.1\", \"127.1\"]",
    ));
    assert_eq!(other_spelling.codes(), [Code::UnknownValue]);
    assert!(other_spelling.policy().is_some());
    assert_eq!(
        denying("host(args.to) like \"*.evil.com\" or args.at in_future"),
        []
    );
    assert_eq!(
        denying(&["args.at in_future"; 10_001].join(" or ")),
        [Code::TooLarge]
    );
    assert_eq!(
        codes("test \"t\" { send \"goo\" expect deny } | effect stdout"),
        [Code::UnknownName]
    );
    assert_eq!(
        codes("test \"t\" { send \"stranger\" expect deny } | effect stdout"),
        []
    );
}

#[test]
fn a_timestamp_argument_must_be_one() {
    let policy = compiled(&source("effect stdout args { at: timestamp }"));
    let mut evaluator = Evaluator::new(&policy);
    for (at, expected) in [
        (json!("0001-01-01T00:00:00Z"), "allow"),
        (json!(-1e15), "allow"),
        (json!("none"), "deny args"),
    ] {
        let request = with(
            request("go", json!({})),
            "envelope.payload.args.at",
            at.clone(),
        );
        assert_eq!(outcome(&decide(&mut evaluator, &request)), expected, "{at}");
    }
}
