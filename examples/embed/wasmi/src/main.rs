//! cargo run -- skillguard/policy.wasm < requests.jsonl

use std::collections::HashMap;

use serde_json::value::RawValue;
use wasmi::{Engine, Instance, Module, Store};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const TRAPPED: &str =
    r#"{"verdict":"deny","action":null,"failed":[{"id":"request","reason":"the policy trapped"}]}"#;

fn start(module: &Module) -> Result<(Store<()>, Instance)> {
    let mut store = Store::new(module.engine(), ());
    let instance = Instance::new(&mut store, module, &[])?;
    match instance
        .get_typed_func::<(), u32>(&store, "skillguard_abi")?
        .call(&mut store, ())?
    {
        1 => Ok((store, instance)),
        _ => Err("this is not a Skillguard module of ABI 1".into()),
    }
}

fn call((store, instance): &mut (Store<()>, Instance), request: &str) -> Result<String> {
    let heap = instance.get_memory(&*store, "memory").ok_or("no memory")?;
    let length = u32::try_from(request.len())?;
    let input = instance
        .get_typed_func::<u32, u32>(&*store, "skillguard_input")?
        .call(&mut *store, length)?;
    if input != 0 {
        heap.write(&mut *store, input as usize, request.as_bytes())?;
    }
    let output = instance
        .get_typed_func::<u32, u32>(&*store, "skillguard_decide")?
        .call(&mut *store, length)?;
    let parts = heap
        .data(&*store)
        .get(output as usize..)
        .and_then(<[u8]>::split_first_chunk);
    let decision =
        parts.and_then(|(length, rest)| rest.get(..u32::from_le_bytes(*length) as usize));
    Ok(str::from_utf8(decision.ok_or("the decision lies outside the memory")?)?.to_owned())
}

fn main() -> Result<()> {
    let module = Module::new(
        &Engine::default(),
        std::fs::read(std::env::args().nth(1).ok_or("name a policy.wasm")?)?,
    )?;
    let mut running = start(&module)?;
    let mut memory = "null".to_owned();
    for request in std::io::stdin().lines() {
        let Ok(decision) = call(
            &mut running,
            &request?.replacen('{', &format!("{{\"memory\":{memory},"), 1),
        ) else {
            println!("{TRAPPED}");
            running = start(&module)?;
            continue;
        };
        if let Some(next) =
            serde_json::from_str::<HashMap<&str, &RawValue>>(&decision)?.get("memory")
        {
            memory = next.to_string();
        }
        println!("{decision}");
    }
    Ok(())
}
