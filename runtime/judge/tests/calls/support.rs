//! A sample policy and a sample disk, and a short way to write what a command line comes to.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skillguard_format::Policy;
use skillguard_judge::matching::{Bindings, Observed, Subjects};
use skillguard_judge::{Call, Certainty};
use skillguard_observe::{FileSystem, Observation, Surroundings};

pub fn command(template: &str) -> Value {
    json!({"command": {"template": template}})
}

pub fn argument(name: &str) -> Value {
    json!({"path": ["envelope", "payload", "args", name]})
}

pub fn clause(check: Value) -> Value {
    json!({"id": check.to_string(), "check": check, "else": "deny"})
}

pub fn limit() -> Value {
    clause(json!({"limit": {"counter": "all", "cap": "9", "window_ms": 1000}}))
}

/// An action whose rule is `clauses`.
pub fn action(name: &str, binding: Value, args: Value, clauses: Vec<Value>) -> Value {
    let field = |(name, shape)| json!({"name": name, "required": false, "shape": shape});
    let fields: Value = args.as_object().unwrap().iter().map(field).collect();
    json!({
        "name": name, "on": ["command"], "effects": ["stdout"], "privilege": "low",
        "args": {"object": {"fields": fields, "open": false}},
        "bindings": [binding], "rule": {"clauses": clauses},
    })
}

/// An action to which everything matters: its rule reads each argument and the clock, and counts calls.
pub fn strict_action(name: &str, binding: Value, args: Value) -> Value {
    let names = args.as_object().unwrap().keys();
    let mut clauses: Vec<_> = names
        .map(|name| clause(json!({"require": {"exists": argument(name)}})))
        .collect();
    let is_fresh = json!({"fresher_than": {"term": {"path": ["state", "at"]}, "seconds": 60.0, "text": false}});
    clauses.extend([clause(json!({"require": is_fresh})), limit()]);
    action(name, binding, args, clauses)
}

pub fn policy_of(actions: Vec<Value>) -> Policy {
    let programs = json!([{"program": "git", "else": "pass"}, {"program": "db", "else": "deny"}]);
    let bundle = json!({"format": 1, "skill": "s", "source_digest": "d", "actions": actions, "programs": programs});
    Policy::from_json(&bundle.to_string()).unwrap()
}

pub fn policy() -> Policy {
    let script = |path: &str| json!({"script": {"path": path, "template": "--target {target}"}});
    let post = |url: &str| json!({"http": {"method": "POST", "url": url}});
    let reads_level = clause(json!({"require": {"exists": argument("level")}}));
    policy_of(vec![
        strict_action(
            "ship",
            script("scripts/ship.sh"),
            json!({"target": "string"}),
        ),
        strict_action(
            "sail",
            script("scripts/sail.py"),
            json!({"target": "string"}),
        ),
        strict_action(
            "push",
            command("git push [{remote}] [{branch}]"),
            json!({"remote": "string", "branch": "string"}),
        ),
        strict_action("force", command("git push -f|--force ..."), json!({})),
        strict_action(
            "mail",
            command(
                "gws gmail +send --to {to} [-n|--count {n}] [--dry-run] [-y] [--attach {file}]",
            ),
            json!({"to": {"list": "string"}, "n": "integer", "dry_run": "bool", "file": "path"}),
        ),
        strict_action(
            "drop",
            command("db drop {table} ..."),
            json!({"table": "string"}),
        ),
        strict_action(
            "pay",
            post("https://Bank.example/agents/{name}/send"),
            json!({"name": "string", "value": "number"}),
        ),
        action(
            "note",
            command("notes add {text} [--level {level}] [--tag {tag}]"),
            json!({"text": "string", "level": "integer", "tag": "string"}),
            vec![reads_level],
        ),
        action(
            "post",
            post("https://chat.example/api/post"),
            json!({"text": "string"}),
            vec![],
        ),
    ])
}

/// All folders exist, and a few paths are links.
pub struct Files;

impl FileSystem for Files {
    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        let target = match path.to_str()? {
            "/link" => "/skill/scripts/ship.sh",
            "/skill/site/out" => "../private",
            "/skill/shortcut" => "site",
            "/skill/.env" => "/vault/settings",
            "/skill/alias" => "/skill/guard",
            "/tmp" => "private/tmp",
            _ => return None,
        };
        Some(target.into())
    }

    fn is_folder(&self, _: &Path) -> bool {
        true
    }
}

/// `line` as typed in `/skill`, which is also the home folder.
pub fn observe(line: &str) -> Observation {
    let around = Surroundings {
        cwd: Some("/skill".into()),
        variables: [("HOME".to_owned(), "/skill".to_owned())].into(),
        files: &Files,
    };
    skillguard_observe::command_line(line, &around)
}

/// A call as its action and arguments. `?` marks it as unresolved, and `??` as only possible. An
/// unbound one is its program and its verdict.
fn shown(call: &Call) -> String {
    let mark = match &call.certainty {
        Certainty::Exact => "",
        Certainty::Unresolved { .. } => "?",
        Certainty::Possible { .. } => "??",
        Certainty::Unbound { verdict, .. } | Certainty::Ruled { verdict, .. } => {
            return format!("{}:{}", call.action, verdict.name());
        }
    };
    format!("{}{mark}{}", call.action, call.args.replace('"', ""))
}

/// Checks each line under `policy`, and names all that fail. `SHIP` is a plain call of `ship`.
#[track_caller]
pub fn check_under(policy: &Policy, cases: &[(&str, &str)]) {
    let bindings = Bindings::new(policy, Path::new("/skill")).unwrap();
    let mut failures = String::new();
    for (line, expected) in cases {
        let line = line.replace("SHIP", "scripts/ship.sh --target prod");
        let observation = observe(&line);
        let observed = Observed::command_line(&observation, &Files);
        let calls = bindings.calls(&observed);
        let is_loaded = Subjects::of(policy).may_concern(&observed, Path::new("/skill"));
        assert!(
            is_loaded || calls.is_empty(),
            "the policy is not loaded for {line:.200?}"
        );
        let found = calls.iter().map(shown).collect::<Vec<_>>().join(" ");
        if found != *expected {
            failures += &format!("\n{line:.200?}\n  expected {expected:?}\n  found    {found:?}");
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[track_caller]
pub fn check(cases: &[(&str, &str)]) {
    check_under(&policy(), cases);
}

#[track_caller]
pub fn all_give(expected: &str, lines: &[&str]) {
    check(
        &lines
            .iter()
            .map(|line| (*line, expected))
            .collect::<Vec<_>>(),
    );
}
