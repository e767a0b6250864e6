//! Holds `diff` against what a host does with real command lines and states.

use std::collections::BTreeMap;
use std::path::Path;

use fastrand::Rng;
use serde_json::{Value, json};
use skillguard_compiler::diff::{diff, overall};
use skillguard_format::{Policy, Verdict};
use skillguard_judge::json::parse_object;
use skillguard_judge::matching::{Bindings, Observed, command_lines};
use skillguard_judge::{Approved, HoleAnswers, PreparedPolicy, Request, State, decide};
use skillguard_observe::{NoFiles, Surroundings, command_line};

use crate::random::pick;
use crate::support::{NOW, analyzed, seeded};

const FOLDER: &str = "/srv";

/// The choices for each part of a policy, in the order of [`source`].
const PARTS: [&[&str]; 9] = [
    &[
        "mode: string",
        "mode?: string",
        "mode: any",
        r#"mode: "home" | "away""#,
        r#"mode?: "home" | "away""#,
    ],
    &[
        "",
        "",
        r#"program "door" else pass"#,
        r#"program "door" else deny"#,
        r#"program "/bin/door" else pass"#,
        r#"program "curl" else deny"#,
    ],
    &[
        "any",
        "string",
        "number",
        "path",
        r#""5" | "x""#,
        "5 | 6",
        "[string]",
    ],
    &["bool", "any", "true"],
    &[
        "",
        "",
        r#"command "door peek {v}""#,
        r#"command "/opt/door open {v} [--force]""#,
    ],
    &[
        r#"command "door open {v} [--force]""#,
        r#"command "door open {v} [--force]""#,
        r#"command "door open {v} ...""#,
        r#"command "door open {v} [--force]" http POST "https://door.example/{v}""#,
        r#"http PUT "https://door.example/{v}" http POST "https://door.example/{v}""#,
    ],
    &[
        "",
        r#"deny state.mode == "away""#,
        r#"deny state.mode exists and state.mode == "away""#,
        r#"require state.mode != "away""#,
    ],
    &[
        "",
        "require envelope.payload.args.v exists",
        "require args.v == 5",
        r#"deny args.v == "5""#,
        r#"require args.v under "/srv""#,
        r#"require args.v != "x" else confirm"#,
    ],
    &[
        "",
        "require args.force absent",
        "deny args.force exists and args.force == true",
        "require args.force exists else confirm",
    ],
];

const LINES: [&str; 11] = [
    "door open 5",
    "door open x",
    "door open /srv/x",
    "door open 5 --force",
    "door open x --other",
    "door peek 5",
    "door close",
    "curl -X POST https://door.example/5",
    "curl -X PUT https://door.example/5",
    "curl -X POST https://other.example/5",
    "ls",
];

fn source(
    [
        mode,
        program,
        v,
        force,
        first,
        binding,
        on_mode,
        on_v,
        on_force,
    ]: [&str; 9],
) -> String {
    format!(
        r#"skill "s" schema state {{ {mode} }} {program}
        action "go" {{
          effect stdout args {{ v: {v}, force?: {force} }}
          {first} {binding} {on_mode} {on_v} {on_force}
        }}"#
    )
}

/// The hook's verdict. A line that no binding concerns is allowed.
fn host_verdict(policy: &PreparedPolicy<'_>, line: &str, state: &Value) -> Verdict {
    let around = Surroundings {
        cwd: Some(FOLDER.into()),
        variables: BTreeMap::new(),
        files: &NoFiles,
    };
    let observation = command_line(line, &around);
    let enforced = policy.policy().as_hosts_enforce_it();
    let bindings = Bindings::new(&enforced, Path::new(FOLDER)).unwrap();
    let state = parse_object(&state.to_string()).unwrap();
    let mut strictest = Verdict::Allow;
    for call in bindings.calls(&Observed::command_line(&observation, &NoFiles)) {
        let request = Request {
            skill: "s",
            policy,
            envelope: &call.envelope("m", "s").unwrap(),
            call: Some(&call),
            state: State::Read(&state),
            lease: None,
            holes: &HoleAnswers::NotAsked,
            approved: Approved::Nothing,
            is_charged: false,
            is_reported: true,
            host: &Default::default(),
        };
        strictest = strictest.max(decide(&[request], BTreeMap::new(), NOW as f64).verdict);
    }
    strictest
}

/// A call and a state that a host treats more permissively under the new policy.
fn loosened_call(old: &Policy, new: &Policy) -> Option<String> {
    let prepared = [old, new].map(PreparedPolicy::borrowed);
    let states = json!([{}, {"mode": "home"}, {"mode": "away"}, {"mode": "Away"}, {"mode": 1}]);
    for state in states.as_array().unwrap() {
        for line in LINES {
            let [before, after] = prepared
                .each_ref()
                .map(|policy| host_verdict(policy, line, state));
            if after < before {
                return Some(format!("`{line}` on {state}"));
            }
        }
    }
    let [before, after] = [old, new]
        .map(|policy| command_lines(&policy.actions[0], r#"{"v": 5}"#, Path::new(FOLDER)).unwrap());
    (before != after && !after.is_empty()).then(|| format!("`skillc run`, as {after:?}"))
}

/// Two policies that compile and differ in one part. Every third pair is in format 1.
fn random_pair(random: &mut Rng) -> Option<([Policy; 2], String)> {
    let before = PARTS.map(|choices| pick(random, choices));
    let mut after = before;
    let part = random.usize(..PARTS.len());
    after[part] = pick(random, PARTS[part]);
    let sources = [before, after].map(source);
    let [old, new] = sources
        .each_ref()
        .map(|text| analyzed(text).runnable_policy().cloned());
    let mut pair = [old?, new?];
    if random.u8(0..3) == 0 {
        for policy in &mut pair {
            policy.format = 1;
            policy.actions[0].rule.state.clear();
        }
    }
    (before != after).then(|| (pair, sources.join("\nto\n")))
}

#[test]
fn whatever_diff_calls_safe_is_no_looser_in_a_host() {
    let mut random = seeded();
    let mut safe = 0;
    let mut loosened = 0;
    for ([old, new], case) in (0..1200).filter_map(|_| random_pair(&mut random)) {
        let relation = overall(&diff(&old, &new));
        if let Some(call) = loosened_call(&old, &new) {
            assert!(
                !relation.is_safe(),
                "{case}\nis called {relation:?}, but see {call}"
            );
            loosened += 1;
        }
        safe += usize::from(relation.is_safe());
    }
    assert!(
        safe > 100 && loosened > 100,
        "{safe} safe, {loosened} loosened"
    );
}

/// The choices for each line of a policy that is made of patterns.
const PATTERN_LINES: [&[&str]; 5] = [
    &[
        "",
        r#"deny command "vm delete ...""#,
        r#"deny command "vm ** delete ...""#,
        r#"confirm command "vm delete|stop ...""#,
        r#"deny command "vm delete|stop ...""#,
        r#"deny command "vm d* ...""#,
        r#"deny command "vm ..." except "vm list ...""#,
        r#"deny command "vm ..." except "vm ** list ...""#,
        r#"replan command "vm delete -f|--force* ...""#,
        r#"deny command "vm delete * --zone *prod* ...""#,
        r#"deny command "v* delete ...""#,
        r#"deny command "vm delete *""#,
    ],
    &[
        "",
        r#"program "vm" else pass"#,
        r#"program "vm" else deny"#,
        r#"program "vm" else deny except "vm ** list ...""#,
        r#"program "vm" else confirm except "vm stop ...""#,
        r#"program "v*" else deny"#,
        r#"program "v*" else pass"#,
        r#"program "vm|vn" else confirm"#,
    ],
    &[
        "",
        "",
        r#"program "*" else confirm"#,
        r#"program "*" else deny"#,
        r#"program "*" else deny except "ls", "vm list ...""#,
        r#"program "*" else pass"#,
    ],
    &[
        "",
        r#"command "vm ** list ...""#,
        r#"command "vm list|stop ...""#,
        r#"command "vm ..." except "vm delete ...""#,
        r#"command "v* stop ...""#,
        r#"http ANY "$API/vms/**""#,
        r#"http POST "https://*.example/vms/*""#,
    ],
    &[
        "",
        r#"command "vm ** delete ...""#,
        r#"command "vm stop a""#,
        r#"command "vn ...""#,
        r#"http POST "https://api.example/vms/**""#,
    ],
];

const PATTERN_CALLS: [&str; 20] = [
    "vm list",
    "vm disks list",
    "vm delete list",
    "vm delete a",
    "vm delete a --force=yes",
    "vm delete a --zone eu-prod",
    "vm --zone eu delete a",
    "vm disks delete a",
    "vm drop a",
    "vm stop a",
    "vm stop b -- list",
    "vm \"$VERB\" a",
    "$TOOL delete a",
    "launch vm delete a",
    "vn delete a",
    "vx stop a",
    "ls -l",
    "curl -X POST https://api.example/vms/7",
    "curl -X PUT https://api.example/other",
    "curl -X POST \"$API/vms/7\"",
];

fn policy_of_patterns([rule, program, others, free, asking]: [&str; 5]) -> String {
    format!(
        r#"skill "s" {rule} {program} {others}
        action "free" {{ effect stdout {free} }}
        action "asking" {{ effect stdout {asking} confirm "sure?" }}"#
    )
}

#[test]
fn whatever_diff_calls_safe_of_patterns_is_no_looser_in_a_host() {
    let mut random = seeded();
    let (mut safe, mut loosened) = (0, 0);
    for _ in 0..700 {
        let before = PATTERN_LINES.map(|choices| pick(&mut random, choices));
        let mut after = before;
        let line = random.usize(..PATTERN_LINES.len());
        after[line] = pick(&mut random, PATTERN_LINES[line]);
        let sources = [before, after].map(policy_of_patterns);
        let policies = sources
            .each_ref()
            .map(|text| analyzed(text).runnable_policy().cloned());
        let [Some(old), Some(new)] = policies else {
            continue;
        };
        let relation = overall(&diff(&old, &new));
        let [old, new] = [&old, &new].map(PreparedPolicy::borrowed);
        let is_looser = |call: &&str| {
            host_verdict(&new, call, &json!({})) < host_verdict(&old, call, &json!({}))
        };
        if let Some(call) = PATTERN_CALLS.into_iter().find(is_looser) {
            assert!(
                !relation.is_safe(),
                "{}\nis called {relation:?}, but see {call}",
                sources.join("\nto\n")
            );
            loosened += 1;
        }
        safe += usize::from(relation.is_safe() && before != after);
    }
    assert!(
        safe > 50 && loosened > 100,
        "{safe} safe, {loosened} loosened"
    );
}
