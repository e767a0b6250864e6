//! What must hold for any input. Each check panics if it does not.

#[path = "skills.rs"]
mod skills;
#[path = "tools.rs"]
mod tools;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::{Value, json};
use skillguard_compiler::diff::{Relation, diff, overall};
use skillguard_compiler::schema::infer_schema;
use skillguard_compiler::testing::run_tests;
use skillguard_compiler::{Analysis, Options, POLICY_FILE, analyze, report};
use skillguard_emit::{Target, emit};
use skillguard_format::{Evaluator, Policy, Verdict};
use skillguard_grammar::{FormatError, format};
use skillguard_judge::matching::{Bindings, Observed, Roots, Subjects};
use skillguard_judge::protection::Protected;
use skillguard_observe::{NoFiles, Surroundings, follow_downloads};

pub type Check = fn(&[u8]);

pub const ALL: [(&str, Check); 9] = [
    ("policy", policy),
    ("schema", schema),
    ("request", request),
    ("bundle", bundle),
    ("observe", observe),
    ("shell", shell),
    ("tool", tools::tool),
    ("trace", tools::trace),
    ("skill", skills::skill),
];

const DOOR_SCHEMA: &str = include_str!("../../../examples/front-door/state.schema.json");
const DOOR_REQUEST: &[u8] = include_bytes!("../inputs/request/door");

static DOOR: LazyLock<Policy> = LazyLock::new(|| {
    compiled(
        include_str!("../../../examples/front-door/policy.skillguard"),
        DOOR_SCHEMA,
    )
    .outline
});
static EVERYTHING: LazyLock<Policy> = LazyLock::new(|| {
    Policy::from_json(include_str!("../../fixtures/format-1/policy.json")).unwrap()
});

static WIDER: LazyLock<Policy> = LazyLock::new(|| {
    Policy::from_json(include_str!("../../fixtures/format-2/policy.json")).unwrap()
});

/// The policy with the most globs and hosts.
static BASELINE: LazyLock<Policy> = LazyLock::new(|| {
    let analysis = compiled(r#"skill "s" import "std/baseline""#, "{}");
    analysis.policy().unwrap().clone()
});

/// Every finding can be shown, and the request that it shows does get in.
fn compiled(source: &str, schema: &str) -> Analysis {
    let files = [
        (POLICY_FILE, source),
        ("state.schema.json", schema),
        ("scripts/unlock.sh", ""),
    ];
    let files = BTreeMap::from(files.map(|(name, text)| (PathBuf::from(name), text.to_owned())));
    let analysis = analyze(Path::new(POLICY_FILE), &files, &Options::default()).unwrap();
    for found in &analysis.diagnostics {
        assert!(report::human(found, &analysis.sources, false).contains(found.code.name()));
        report::sarif_result(found, &analysis.sources);
        if let (Some(example), Some(policy)) = (&found.counterexample, analysis.runnable_policy()) {
            let request = example.request.to_string();
            let verdict = Evaluator::new(policy).decide(request.as_bytes()).verdict();
            assert!(
                verdict == Verdict::Allow || !found.code.is_waivable(),
                "{request}"
            );
        }
    }
    run_tests(&analysis, &files, |_| true);
    analysis
}

/// It decides, compiles to every target, and loads again unchanged.
fn is_sound(policy: &Policy) {
    serde_json::from_str::<Value>(Evaluator::new(policy).decide_json(DOOR_REQUEST).1).unwrap();
    // Linking a module takes most of the time, so only some policies get one.
    let targets = [Target::Json, Target::Rust, Target::Wasm];
    let count = if json!(policy).to_string().len().is_multiple_of(8) {
        3
    } else {
        2
    };
    let outputs = emit(policy, &targets[..count]).unwrap();
    let loaded = Policy::from_json(str::from_utf8(&outputs.files["policy.json"]).unwrap()).unwrap();
    assert_eq!(loaded, *policy);
}

fn policy(input: &[u8]) {
    let source = String::from_utf8_lossy(input);
    match format(&source) {
        Ok(once) => assert_eq!(format(&once).as_ref(), Ok(&once)),
        Err(error) => assert_ne!(error, FormatError::WouldChangeMeaning),
    }
    compiled(&source, DOOR_SCHEMA)
        .runnable_policy()
        .into_iter()
        .for_each(is_sound);
}

fn schema(input: &[u8]) {
    const SOURCE: &str = r#"skill "s" schema state "state.schema.json" action "go" { effect physical
        require state.lease.issuer == "root_agent" require all item in state.lease.scope { item != 1 }
        deny state.deny_mode == "lockdown" require state.presence_observed_at fresher_than 30s }"#;
    let text = String::from_utf8_lossy(input);
    compiled(SOURCE, &text);
    compiled(
        &SOURCE
            .replace("schema state", "schema envelope")
            .replace("state.lease", "envelope.lease"),
        &text,
    );
    if let Ok(sample) = serde_json::from_str(&text) {
        assert!(infer_schema(&[sample]).is_object());
    }
}

/// The front door's rule, on serde_json's tree. `None` if it has a value that is not plain.
fn door_opens(request: &Value) -> Option<bool> {
    let envelope = &request["envelope"];
    let state = &request["state"];
    let lease = &state["lease"];
    let same = |left: &Value, right: &Value| match left {
        Value::String(_) => Some(left == right),
        _ => right.is_string().then_some(false),
    };
    let age = request["now"]
        .as_f64()
        .zip(state["presence_observed_at"].as_f64())
        .map(|(now, then)| now - then);
    Some(
        envelope["type"] == "command"
            && envelope["payload"]["action"] == "unlock(front_door)"
            && lease["issuer"] == "root_agent"
            && lease["scope"]
                .as_array()
                .is_some_and(|scope| scope.contains(&json!("unlock(front_door)")))
            && ["phone", "cam", "button"]
                .iter()
                .any(|source| state["presence_source"] == *source)
            && age.is_some_and(|age| (0.0..30.0).contains(&age))
            && ["none", "away"]
                .iter()
                .any(|mode| state["deny_mode"] == *mode)
            && same(&lease["grantee"], &envelope["sender_id"])?
            && same(&lease["base_commit"], &state["current_commit"])?,
    )
}

/// The evaluator takes the memory that it has written.
fn is_readable_again(memory: &str, evaluator: &Evaluator) {
    let next = format!(
        r#"{{"envelope":{{"id":"m","type":"command","sender_id":"a","recipient_id":"r","task_id":"t",
        "payload":{{"action":"release","args":{{"commit":"x"}}}}}},"state":{{}},"now":1,"memory":{memory}}}"#
    );
    let mut evaluator = evaluator.clone();
    let mut failures = evaluator.decide(next.as_bytes()).failed();
    assert!(
        failures.all(|failure| !["memory", "request"].contains(&failure.id)),
        "{memory}"
    );
}

fn request(input: &[u8]) {
    thread_local!(static EVALUATORS: RefCell<[[Evaluator; 2]; 3]> =
        RefCell::new([&DOOR, &EVERYTHING, &WIDER].map(|policy| [Evaluator::new(policy), Evaluator::new(policy)])));
    let [door, ..] = EVALUATORS.with_borrow_mut(|evaluators| {
        evaluators.each_mut().map(|[unused, warm]| {
            warm.decide(DOOR_REQUEST);
            let decision = warm.decide_json(input).1;
            assert_eq!(decision, unused.clone().decide_json(input).1);
            assert!(serde_json::from_str::<&serde_json::value::RawValue>(decision).is_ok());
            let decision = warm.decide(input).clone();
            if let Some(memory) = decision
                .memory()
                .filter(|_| decision.verdict() == Verdict::Allow)
            {
                is_readable_again(memory, unused);
            }
            decision
        })
    });
    let refusal = door
        .failed()
        .next()
        .filter(|failure| ["request", "envelope"].contains(&failure.id));
    match serde_json::from_slice::<Value>(
        input.strip_prefix("\u{feff}".as_bytes()).unwrap_or(input),
    ) {
        Ok(tree) if refusal.is_none() => {
            assert!(
                door_opens(&tree).is_none_or(|opens| opens == (door.verdict() == Verdict::Allow))
            );
        }
        Ok(_) => {
            assert!(refusal.is_some_and(|failure| !failure.reason.contains("is not valid JSON")))
        }
        Err(error) if error.to_string().contains("out of range") => {}
        Err(_) => assert_eq!(refusal.map(|failure| failure.id), Some("request")),
    }
}

fn bundle(input: &[u8]) {
    let Ok(policy) = Policy::from_json(&String::from_utf8_lossy(input)) else {
        return;
    };
    is_sound(&policy);
    assert!(matches!(
        overall(&diff(&policy, &policy)),
        Relation::Equivalent | Relation::Unknown
    ));
    diff(&EVERYTHING, &policy);
    diff(&WIDER, &policy);
    if let Ok(bindings) = Bindings::new(&policy.as_hosts_enforce_it(), Path::new("/skill")) {
        calls(&bindings, include_str!("../inputs/shell/bindings"));
    }
}

fn surroundings() -> Surroundings<'static> {
    Surroundings {
        cwd: Some("/skill".into()),
        variables: Default::default(),
        files: &NoFiles,
    }
}

/// How many calls `line` is taken for. The arguments of each must be valid JSON.
fn calls(bindings: &Bindings<'_>, line: &str) -> usize {
    let around = surroundings();
    let observation = skillguard_observe::command_line(line, &around);
    let protected = Protected {
        paths: vec!["/skill/guard".into()],
        settings: vec![".claude/settings.json"],
        ..Protected::default()
    };
    protected.refusal(&observation, &NoFiles);
    let roots = Roots {
        home: Some("/home/ann".into()),
        project: around.cwd.clone(),
        temporary: vec!["/tmp".into()],
    };
    let calls = bindings.calls(&Observed {
        roots: &roots,
        downloaded_code: &follow_downloads(&observation, &[], &NoFiles).run,
        ..Observed::command_line(&observation, &NoFiles)
    });
    for call in &calls {
        assert!(skillguard_core::validate(&call.args).is_ok(), "{call:?}");
    }
    calls.len()
}

/// Only reads the line, which is many times as fast as judging it. Each operation has a place in the line.
fn observe(input: &[u8]) {
    let line = String::from_utf8_lossy(input);
    assert!(line.is_char_boundary(skillguard_observe::first_line(&line).next));
    let observation = skillguard_observe::command_line(&line, &surroundings());
    for (index, operation) in observation.operations.iter().enumerate() {
        assert!(line.get(operation.span.clone()).is_some(), "{operation:?}");
        assert!(operation.parent < Some(index), "{operation:?}");
    }
    follow_downloads(&observation, &[], &NoFiles);
}

fn shell(input: &[u8]) {
    let line = String::from_utf8_lossy(input);
    for (policy, guarded) in [
        (&EVERYTHING, "wallet send --to a --amount 1"),
        (&WIDER, "git push -f"),
        (&BASELINE, "cat .env"),
    ] {
        let bindings = Bindings::new(policy, Path::new("/skill")).unwrap();
        let is_met = calls(&bindings, &line) > 0;
        let observation = skillguard_observe::command_line(&line, &surroundings());
        let observed = Observed::command_line(&observation, &NoFiles);
        assert!(!is_met || Subjects::of(policy).may_concern(&observed, Path::new("/skill")));
        // A shell runs a whole line before it reads the next, so nothing that follows may hide it.
        assert!(calls(&bindings, &format!("{guarded}\n{line}")) > 0);
    }
}
