//! The prover's findings, as the commands show and mend them.

#[path = "../../compiler/core/tests/proofs/source.rs"]
mod source;

use serde_json::{Value, json};
use skillguard_compiler::Code;
use skillguard_format::Evaluator;
use skillguard_format::plain::Plain;

use self::source::source;
use crate::backends::policy_at;
use crate::support::{Folder, NOW, analyzed, decide, example, outcome};

#[test]
fn a_fix_asks_a_person_when_the_schema_has_nothing_to_check() {
    let skill = Folder::with_policy(
        "skill \"s\" schema state { on: bool } action \"go\" { effect delete }",
    );
    skill.skillc("check --fix --deny-warnings").exits(0);
    assert!(skill.read("policy.skillguard").contains("confirm \""));
}

#[test]
fn dropping_any_of_the_papers_thirty_guards_is_caught_shown_and_mended() {
    let (full, mut caught) = (policy_at(&example("smart-home")), 0);
    let schema = std::fs::read_to_string(example("smart-home").join("state.schema.json")).unwrap();
    for (action, dropped) in full
        .actions
        .iter()
        .flat_map(|action| (0..6).map(move |dropped| (action, dropped)))
    {
        let mut weak = action.clone();
        let clause = weak.rule.clauses.remove(dropped);
        let lines: Vec<_> = weak.rule.clauses.iter().map(ToString::to_string).collect();
        let source = format!(
            "skill \"s\" schema state \"s.json\" action {:?} {{\n  effect physical\n  {}\n}}\n",
            action.name,
            lines.join("\n  ")
        );
        let skill = Folder::new(&[
            ("policy.skillguard", &source),
            ("s.json", &schema),
            (
                "weak.json",
                &json!(Plain::from_action(&weak).unwrap()).to_string(),
            ),
        ]);
        let found = skill
            .skillc("check --format json --deny-warnings")
            .exits(1)
            .json()["diagnostics"]
            .take();
        let code = [
            "incomplete-lease",
            "incomplete-lease",
            "incomplete-lease",
            "incomplete-lease",
            "unchecked-source",
            "missing-freshness",
        ][dropped];
        assert_eq!(
            found
                .as_array()
                .unwrap()
                .iter()
                .map(|finding| &finding["code"])
                .collect::<Vec<_>>(),
            [code]
        );

        let request = &found[0]["counterexample"];
        skill.pipe("eval weak.json", request.to_string()).exits(0);
        assert_eq!(
            outcome(&decide(&mut Evaluator::new(&full), request)),
            format!("deny {}", clause.id)
        );
        let unchecked = clause.check.paths()[0]
            .0
            .iter()
            .fold(request, |value: &Value, key| &value[key]);
        match dropped {
            5 => assert_eq!(*unchecked, NOW - 86_400),
            _ => assert!(
                !unchecked.is_null()
                    && !source.contains(unchecked.to_string().trim_matches(['[', ']'])),
                "{unchecked}"
            ),
        }
        skill.skillc("check --fix --deny-warnings").exits(0);
        assert!(
            skill
                .read("policy.skillguard")
                .contains(&format!("require {}", clause.check.paths()[0])),
            "{}",
            skill.read("policy.skillguard")
        );
        caught += 1;
    }
    assert_eq!(caught, 30);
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

/// Fourteen values that must all differ, with only thirteen to choose from.
pub fn pigeonholes() -> String {
    let holes: Vec<_> = (0..13).collect();
    let clauses = (0..14).flat_map(|own| {
        (0..own).map(move |other| format!("require state.p{own} != state.p{other}"))
    });
    let clauses: Vec<_> = clauses
        .chain((0..14).map(|own| format!("require state.p{own} in {holes:?}")))
        .collect();
    format!(
        "skill \"s\" schema state {{ ... }} action \"go\" {{ effect physical\n{}\n}}",
        clauses.join("\n")
    )
}

#[test]
fn a_policy_built_to_blow_up_the_solver_is_not_called_safe() {
    let skill = Folder::new(&[
        ("policy.skillguard", &pigeonholes()),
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
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    assert_eq!(
        run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"],
        "missing-freshness"
    );
    let region = json!({"startLine": 9, "startColumn": 8, "endLine": 9, "endColumn": 12});
    assert_eq!(
        result["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "my%20skill/policy.skillguard"}, "region": region})
    );
    assert!(result["fixes"][0].to_string().contains("fresher_than 30s"));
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
        assert_eq!(
            cases.len(),
            policy
                .rules()
                .map(|rule| rule.clauses.len() + 1)
                .sum::<usize>(),
            "{told}"
        );
        let requests: String = cases
            .iter()
            .map(|case| format!("{}\n", case["request"]))
            .collect();
        for (case, decision) in cases
            .iter()
            .zip(skill.pipe("eval .", requests).stdout.lines())
        {
            let expected = format!(
                "{} {}",
                case["expect"]["verdict"].as_str().unwrap(),
                case["clause"].as_str().unwrap_or("")
            );
            assert_eq!(
                outcome(&serde_json::from_str(decision).unwrap()),
                expected.trim_end()
            );
        }
    }
}

#[test]
fn a_fix_keeps_params_and_comments_and_names_its_stand_ins() {
    let skill = Folder::with_policy(&source(
        "param window = 1d | LEASE args { n?: number, m?: string } require state.presence_observed_at fresher_than window
        deny args.n > 5 and // why\n args.m like \"a*\"",
    ));
    skill.skillc("check --fix --set window=2d").exits(2);
    skill
        .skillc("check --fix")
        .says("replace the stand-in \"trusted_sensor\"");
    let fixed = skill.read("policy.skillguard");
    assert!(
        ["fresher_than window", "fresher_than 5m", "// why"]
            .iter()
            .all(|text| fixed.contains(text)),
        "{fixed}"
    );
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
    let mut evaluator = Evaluator::new(&crate::support::compiled(&source(
        "effect stdout args { at: timestamp }",
    )));
    for (at, expected) in [
        (json!("0001-01-01T00:00:00Z"), "allow"),
        (json!(-1e15), "allow"),
        (json!("none"), "deny args"),
    ] {
        let request = crate::support::with(
            crate::support::request("go", json!({})),
            "envelope.payload.args.at",
            at,
        );
        assert_eq!(outcome(&decide(&mut evaluator, &request)), expected);
    }
}
