//! A sample policy and a sample disk, and a short way to write what a command line comes to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skillguard_compiler::{Options, POLICY_FILE, analyze};
use skillguard_format::{Policy, Verdict};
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

/// The policy with these lines. `{ ~` opens an action that has no privilege.
#[track_caller]
pub fn compiled(lines: &str) -> Policy {
    let source = format!("skill \"s\"\n{}", lines.replace("{ ~", "{ effect stdout "));
    let files = [
        (POLICY_FILE, source.as_str()),
        ("scripts/ship.sh", ""),
        ("tool/__main__.py", ""),
    ];
    let files = BTreeMap::from(files.map(|(name, text)| (name.into(), text.to_owned())));
    let analysis = analyze(Path::new(POLICY_FILE), &files, &Options::default()).unwrap();
    let policy = analysis.runnable_policy();
    assert!(policy.is_some(), "{:#?}", analysis.diagnostics);
    policy.unwrap().clone()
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

/// A call is made in `/skill`, which is also the home folder.
pub fn around() -> Surroundings<'static> {
    Surroundings {
        cwd: Some("/skill".into()),
        variables: [("HOME".to_owned(), "/skill".to_owned())].into(),
        files: &Files,
    }
}

pub fn observe(line: &str) -> Observation {
    skillguard_observe::command_line(line, &around())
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

pub fn all_shown(calls: &[Call]) -> String {
    Vec::from_iter(calls.iter().map(shown)).join(" ")
}

/// The strictest verdict of the short rules and the `program` lines.
pub fn strictest(calls: &[Call]) -> String {
    let verdicts = calls.iter().filter_map(|call| match call.certainty {
        Certainty::Unbound { verdict, .. } | Certainty::Ruled { verdict, .. } => Some(verdict),
        Certainty::Exact | Certainty::Unresolved { .. } | Certainty::Possible { .. } => None,
    });
    verdicts.max().unwrap_or(Verdict::Allow).name().to_owned()
}

/// The calls that `policy` finds. A hook has to load the policy for them.
pub fn calls_in(policy: &Policy, observed: &Observed<'_>) -> Vec<Call> {
    let folder = Path::new("/skill");
    let calls = Bindings::new(policy, folder).unwrap().calls(observed);
    let is_loaded = Subjects::of(policy).may_concern(observed, folder);
    let line = &observed.observation.text;
    assert!(
        is_loaded || calls.is_empty(),
        "the policy is not loaded for {line:.200?}"
    );
    calls
}

/// The same for a command line. `SHIP` is a plain call of `ship`.
pub fn calls_of_line(policy: &Policy, line: &str) -> Vec<Call> {
    let observation = observe(&line.replace("SHIP", "scripts/ship.sh --target prod"));
    calls_in(policy, &Observed::command_line(&observation, &Files))
}

/// Checks what `view` makes of each case, and names all that fail.
#[track_caller]
pub fn check_view(view: impl Fn(&str) -> String, cases: &[(&str, &str)]) {
    let mut failures = String::new();
    for (line, expected) in cases {
        let found = view(line);
        if found != *expected {
            failures += &format!("\n{line:.200?}\n  expected {expected:?}\n  found    {found:?}");
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

/// Checks the calls that each line makes under `policy`.
#[track_caller]
pub fn check_under(policy: &Policy, cases: &[(&str, &str)]) {
    check_view(|line| all_shown(&calls_of_line(policy, line)), cases);
}

/// Checks the verdict that each line gets from a policy that has just these rules.
#[track_caller]
pub fn check_verdicts(rules: &str, cases: &[(&str, &str)]) {
    let policy = compiled(rules);
    check_view(|line| strictest(&calls_of_line(&policy, line)), cases);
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
