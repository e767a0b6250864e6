//! Each engine with the front-door policy loaded, as a function from JSON bytes to "allowed?".

use std::error::Error;
use std::str::from_utf8;

use cedar_policy::{Authorizer, Decision, Entities, EntityUid, PolicySet, RestrictedExpression};
use regorus::languages::rego::compiler::Compiler;
use regorus::rvm::vm::RegoVM;
use serde_json::Value;
use skillguard_format::{Evaluator, Policy};

pub type Outcome<T> = Result<T, Box<dyn Error>>;
pub type Engine = Box<dyn FnMut(&[u8]) -> Outcome<bool>>;

pub fn all() -> Outcome<Vec<(&'static str, Engine)>> {
    Ok(vec![
        ("generated", generated()),
        ("interpreter", interpreter()?),
        ("regorus", rego()?),
        ("cel", cel()?),
        ("cedar", cedar()?),
    ])
}

fn is_allow(decision: &str) -> bool {
    decision.starts_with(r#"{"verdict":"allow""#)
}

fn generated() -> Engine {
    Box::new(|request| Ok(is_allow(&skillguard_bench::decide_json(request))))
}

fn interpreter() -> Outcome<Engine> {
    let mut evaluator =
        Evaluator::new(&Policy::from_json(include_str!(concat!(env!("OUT_DIR"), "/policy.json")))?);
    Ok(Box::new(move |request| Ok(is_allow(evaluator.decide(request).1))))
}

fn rego() -> Outcome<Engine> {
    const RULE: &str = "data.door.allow";
    let mut engine = regorus::Engine::new();
    engine
        .add_policy("front-door.rego".to_owned(), include_str!("../policies/front-door.rego").to_owned())?;
    let mut machine = RegoVM::new();
    machine.load_program(Compiler::compile_from_policy(
        &engine.compile_with_entrypoint(&RULE.into())?,
        &[RULE],
    )?);
    Ok(Box::new(move |request| {
        machine.set_input(regorus::Value::from_json_str(from_utf8(request)?)?);
        Ok(machine.execute_entry_point_by_index(0)? == regorus::Value::Bool(true))
    }))
}

fn cel() -> Outcome<Engine> {
    let program = cel::Program::compile(include_str!("../policies/front-door.cel"))?;
    let functions = cel::Context::default();
    Ok(Box::new(move |request| {
        let mut context = functions.new_inner_scope();
        for (name, value) in serde_json::from_slice::<serde_json::Map<_, _>>(request)? {
            context.add_variable(name, value)?;
        }
        Ok(program.execute(&context)? == cel::Value::Bool(true))
    }))
}

fn cedar() -> Outcome<Engine> {
    let policies: PolicySet = include_str!("../policies/front-door.cedar").parse()?;
    let [principal, action, resource]: [EntityUid; 3] =
        [r#"Agent::"sender""#.parse()?, r#"Action::"unlock""#.parse()?, r#"Door::"front""#.parse()?];
    let (authorizer, entities) = (Authorizer::new(), Entities::empty());
    Ok(Box::new(move |request| {
        // Several times as fast as `Context::from_json_str`, which looks for entity references everywhere.
        let context = cedar_policy::Context::from_pairs(cedar_pairs(serde_json::from_slice(request)?)?)?;
        let request =
            cedar_policy::Request::new(principal.clone(), action.clone(), resource.clone(), context, None)?;
        Ok(authorizer.is_authorized(&request, &policies, &entities).decision() == Decision::Allow)
    }))
}

fn cedar_pairs(object: serde_json::Map<String, Value>) -> Outcome<Vec<(String, RestrictedExpression)>> {
    object.into_iter().map(|(key, value)| Ok((key, cedar_value(value)?))).collect()
}

fn cedar_value(value: Value) -> Outcome<RestrictedExpression> {
    Ok(match value {
        Value::String(text) => RestrictedExpression::new_string(text),
        Value::Bool(truth) => RestrictedExpression::new_bool(truth),
        Value::Array(items) => {
            RestrictedExpression::new_set(items.into_iter().map(cedar_value).collect::<Outcome<Vec<_>>>()?)
        }
        Value::Object(object) => RestrictedExpression::new_record(cedar_pairs(object)?)?,
        other => RestrictedExpression::new_long(other.as_i64().ok_or("Cedar has no null and no fractions")?),
    })
}
