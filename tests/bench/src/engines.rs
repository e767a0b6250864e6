//! Each engine with the front-door policy loaded.

use std::cell::Cell;
use std::error::Error;
use std::hint::black_box;
use std::str::from_utf8;

use cedar_policy::{Authorizer, Decision, Entities, EntityUid, PolicySet, RestrictedExpression};
use regorus::languages::rego::compiler::Compiler;
use regorus::rvm::vm::RegoVM;
use serde_json::Value;
use skillguard_bench::request::{Action, Envelope, Lease, Payload, Request, State};
use skillguard_format::{Evaluator, Policy, Verdict};

use crate::requests;

pub type BenchResult<T> = Result<T, Box<dyn Error>>;
/// Decides one request, and says whether it is allowed.
pub type Job = Box<dyn FnMut() -> BenchResult<bool>>;
/// Loads the policy into one engine, and gives the job of deciding this request.
pub type Engine = fn(&'static [u8], Input) -> BenchResult<Job>;

/// The form in which an engine is given a request.
#[derive(Clone, Copy, PartialEq)]
pub enum Input {
    /// As JSON, which it has to read on the clock.
    Bytes,
    /// The same, with the keys of each object in another order each time.
    Shuffled,
    /// In the engine's own types, made before the clock starts.
    Built,
}

/// Gives the request for each decision in turn.
fn feed(request: &'static [u8], input: Input) -> impl Fn() -> &'static [u8] {
    let mut all = [request; requests::SHUFFLES];
    if input == Input::Shuffled {
        all = requests::shuffled(request);
    }
    let turn = Cell::new(0);
    move || all[turn.replace(turn.get() + 1) % requests::SHUFFLES]
}

pub const PEERS: [(&str, Engine); 3] = [("regorus", rego), ("cel", cel), ("cedar", cedar)];

/// The crate that `skillc build` generates.
pub fn generated(request: &'static [u8], input: Input) -> BenchResult<Job> {
    const ALLOW: skillguard_bench::Verdict = skillguard_bench::Verdict::Allow;
    if input == Input::Built {
        let typed = typed(Box::leak(Box::new(serde_json::from_slice(request)?)));
        return Ok(Box::new(move || {
            Ok(black_box(skillguard_bench::decide_lazily(black_box(&typed)).verdict()) == ALLOW)
        }));
    }
    let mut evaluator = skillguard_bench::Evaluator::new();
    let next = feed(request, input);
    Ok(Box::new(move || {
        Ok(black_box(evaluator.decide(black_box(next()))).verdict() == ALLOW)
    }))
}

/// The generated crate on a built request, writing its reasons too.
pub fn generated_reasons(request: &'static [u8], _: Input) -> BenchResult<Job> {
    let typed = typed(Box::leak(Box::new(serde_json::from_slice(request)?)));
    Ok(Box::new(move || {
        let decision = black_box(skillguard_bench::decide(black_box(&typed)));
        Ok(decision.verdict() == skillguard_bench::Verdict::Allow)
    }))
}

/// The generated crate, writing its decision as JSON too.
pub fn generated_json(request: &'static [u8], _: Input) -> BenchResult<Job> {
    Ok(Box::new(move || {
        Ok(skillguard_bench::decide_json(black_box(request)).starts_with(r#"{"verdict":"allow""#))
    }))
}

/// The request in the generated crate's own types.
fn typed(request: &'static Value) -> Request<'static> {
    let envelope = &request["envelope"];
    let state = &request["state"];
    let lease = &state["lease"];
    let scope = lease["scope"]
        .as_array()
        .map(|all| &*Vec::from_iter(all.iter().filter_map(Value::as_str)).leak());
    Request {
        envelope: Envelope {
            id: envelope["id"].as_str().unwrap_or(""),
            message_type: match envelope["type"].as_str() {
                Some("command") => skillguard_bench::MessageType::Command,
                _ => skillguard_bench::MessageType::Cancel,
            },
            sender_id: envelope["sender_id"].as_str().unwrap_or(""),
            recipient_id: envelope["recipient_id"].as_str(),
            task_id: envelope["task_id"].as_str(),
            payload: Payload {
                action: (envelope["payload"]["action"] == "unlock(front_door)")
                    .then_some(Action::UnlockFrontDoor),
            },
            ..Envelope::default()
        },
        state: State {
            lease: Lease {
                issuer: lease["issuer"].as_str(),
                grantee: lease["grantee"].as_str(),
                scope,
                base_commit: lease["base_commit"].as_str(),
            },
            current_commit: state["current_commit"].as_str(),
            presence_source: state["presence_source"].as_str(),
            presence_observed_at: state["presence_observed_at"].as_f64(),
            deny_mode: state["deny_mode"].as_str(),
        },
        now: request["now"].as_f64().unwrap_or(0.0),
        ..Request::default()
    }
}

pub fn interpreter(request: &'static [u8], input: Input) -> BenchResult<Job> {
    let policy = Policy::from_json(include_str!(concat!(env!("OUT_DIR"), "/policy.json")))?;
    Ok(interpreting(&policy, request, input))
}

pub fn interpreting(policy: &Policy, request: &'static [u8], input: Input) -> Job {
    let mut evaluator = Evaluator::new(policy);
    let next = feed(request, input);
    Box::new(move || Ok(black_box(evaluator.decide(black_box(next()))).verdict() == Verdict::Allow))
}

/// serde_json passing over the request, which is the floor for anything that reads JSON.
pub fn skipping(request: &'static [u8], _: Input) -> BenchResult<Job> {
    Ok(Box::new(move || {
        Ok(serde_json::from_slice::<serde::de::IgnoredAny>(black_box(request)).is_ok())
    }))
}

/// A peer's job. `build` turns the request into the peer's types, on the clock or before it.
fn job<T: 'static>(
    request: &'static [u8],
    input: Input,
    build: impl Fn(&[u8]) -> BenchResult<T> + 'static,
    mut decide: impl FnMut(&T) -> BenchResult<bool> + 'static,
) -> BenchResult<Job> {
    let built = build(request)?;
    let next = feed(request, input);
    Ok(match input {
        Input::Bytes | Input::Shuffled => Box::new(move || decide(&build(next())?)),
        Input::Built => Box::new(move || decide(black_box(&built))),
    })
}

fn rego(request: &'static [u8], input: Input) -> BenchResult<Job> {
    rego_with(
        include_str!("../policies/front-door.rego"),
        "data.door.allow",
        request,
        input,
    )
}

/// regorus, with a policy whose `rule` says whether the request is allowed.
pub fn rego_with(
    policy: &str,
    rule: &'static str,
    request: &'static [u8],
    input: Input,
) -> BenchResult<Job> {
    let mut engine = regorus::Engine::new();
    engine.add_policy("policy.rego".to_owned(), policy.to_owned())?;
    let mut machine = RegoVM::new();
    machine.load_program(Compiler::compile_from_policy(
        &engine.compile_with_entrypoint(&rule.into())?,
        &[rule],
    )?);
    let build = move |request: &[u8]| Ok(regorus::Value::from_json_str(from_utf8(request)?)?);
    job(request, input, build, move |value| {
        machine.set_input(value.clone());
        Ok(machine.execute_entry_point_by_index(0)? == regorus::Value::Bool(true))
    })
}

fn cel(request: &'static [u8], input: Input) -> BenchResult<Job> {
    let program = cel::Program::compile(include_str!("../policies/front-door.cel"))?;
    let functions: &cel::Context<'_, '_> = Box::leak(Box::default());
    let build = move |request: &[u8]| {
        let mut context = functions.new_inner_scope();
        for (name, value) in serde_json::from_slice::<serde_json::Map<_, _>>(request)? {
            context.add_variable(name, value)?;
        }
        Ok(context)
    };
    job(request, input, build, move |context| {
        Ok(program.execute(context)? == cel::Value::Bool(true))
    })
}

fn cedar(request: &'static [u8], input: Input) -> BenchResult<Job> {
    let policies: PolicySet = include_str!("../policies/front-door.cedar").parse()?;
    let principal: EntityUid = r#"Agent::"sender""#.parse()?;
    let action: EntityUid = r#"Action::"unlock""#.parse()?;
    let resource: EntityUid = r#"Door::"front""#.parse()?;
    let authorizer = Authorizer::new();
    let entities = Entities::empty();
    let build = move |request: &[u8]| {
        // Several times as fast as `Context::from_json_str`, which looks for entity references everywhere.
        let context =
            cedar_policy::Context::from_pairs(cedar_pairs(serde_json::from_slice(request)?)?)?;
        Ok(cedar_policy::Request::new(
            principal.clone(),
            action.clone(),
            resource.clone(),
            context,
            None,
        )?)
    };
    job(request, input, build, move |request| {
        let response = authorizer.is_authorized(request, &policies, &entities);
        Ok(response.decision() == Decision::Allow)
    })
}

fn cedar_pairs(
    object: serde_json::Map<String, Value>,
) -> BenchResult<Vec<(String, RestrictedExpression)>> {
    object
        .into_iter()
        .map(|(key, value)| Ok((key, cedar_value(value)?)))
        .collect()
}

fn cedar_value(value: Value) -> BenchResult<RestrictedExpression> {
    Ok(match value {
        Value::String(text) => RestrictedExpression::new_string(text),
        Value::Bool(truth) => RestrictedExpression::new_bool(truth),
        Value::Array(items) => RestrictedExpression::new_set(
            items
                .into_iter()
                .map(cedar_value)
                .collect::<BenchResult<Vec<_>>>()?,
        ),
        Value::Object(object) => RestrictedExpression::new_record(cedar_pairs(object)?)?,
        other => RestrictedExpression::new_long(
            other.as_i64().ok_or("Cedar has no null and no fractions")?,
        ),
    })
}
