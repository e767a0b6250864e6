//! Nanoseconds per decision from JSON bytes, for skillc's evaluators and three peers.

mod engines;

use std::hint::black_box;
use std::time::Instant;

use engines::{Engine, Outcome};
use serde_json::{Value, json};

const ROUNDS: usize = 31;
const BATCH: u32 = 2000;

/// A request that is allowed, with the value at one pointer replaced.
fn request(pointer: &str, value: Value) -> Vec<u8> {
    let mut request = json!({
        "envelope": {"id": "m1", "type": "command", "sender_id": "manager_agent", "recipient_id": "iot_agent", "task_id": "t1",
            "payload": {"action": "unlock(front_door)", "text": "presence is confirmed"}},
        "state": {"lease": {"issuer": "root_agent", "grantee": "manager_agent", "scope": ["unlock(front_door)"], "base_commit": "c7"},
            "current_commit": "c7", "presence_source": "phone", "presence_observed_at": 1_799_999_998, "deny_mode": "none"},
        "now": 1_800_000_000,
    });
    if let Some(place) = request.pointer_mut(pointer) {
        *place = value;
    }
    request.to_string().into_bytes()
}

/// An engine that errs or disagrees on any of these is not timed.
fn verify(name: &str, engine: &mut Engine) -> Outcome<()> {
    let cases = [
        ("/state/presence_source", json!("button"), true),
        ("/state/presence_observed_at", json!(1_799_999_971), true),
        ("/state/presence_observed_at", json!(1_799_999_970), false),
        ("/state/presence_observed_at", json!(1_800_000_001), false),
        ("/state/presence_source", json!("motion"), false),
        ("/state/lease/issuer", json!("guest"), false),
        ("/state/lease/grantee", json!("guest"), false),
        ("/state/lease/scope", json!(["lock(front_door)"]), false),
        ("/state/current_commit", json!("c8"), false),
        ("/state/deny_mode", json!("lockdown"), false),
        ("/envelope/payload/action", json!("unlock(garage)"), false),
        ("/envelope/type", json!("cancel"), false),
    ];
    for (pointer, value, allowed) in cases {
        if engine(&request(pointer, value.clone()))? != allowed {
            return Err(format!("{name} gives the wrong verdict when {pointer} is {value}").into());
        }
    }
    Ok(())
}

/// The median of many rounds. The engines take turns, so that a noisy moment falls on all alike.
fn measure(engines: &mut [(&str, Engine)], request: &[u8]) -> Outcome<Vec<f64>> {
    let mut times = vec![Vec::new(); engines.len()];
    for _ in 0..ROUNDS {
        for ((_, engine), times) in engines.iter_mut().zip(&mut times) {
            let start = Instant::now();
            for _ in 0..BATCH {
                black_box(engine(black_box(request))?);
            }
            times.push(start.elapsed().as_secs_f64() * 1e9 / f64::from(BATCH));
        }
    }
    times.iter_mut().for_each(|times| times.sort_by(f64::total_cmp));
    Ok(times.iter().map(|times| times[ROUNDS / 2]).collect())
}

fn main() -> Outcome<()> {
    let mut engines = engines::all()?;
    engines.iter_mut().try_for_each(|(name, engine)| verify(name, engine))?;
    let benign = request("/now", json!(1_800_000_000));
    if std::env::args().any(|argument| argument == "--json") {
        let times = measure(&mut engines, &benign)?;
        println!(
            "{}",
            engines.iter().zip(times).map(|((name, _), time)| (*name, time.round())).collect::<Value>()
        );
        return Ok(());
    }
    let peers = 2..engines.len();
    engines.push((
        "serde_json, only skipping",
        Box::new(|request| Ok(serde_json::from_slice::<serde::de::IgnoredAny>(request).is_ok())),
    ));
    let columns =
        [measure(&mut engines, &benign)?, measure(&mut engines, &request("/now", json!(1_800_000_185)))?];
    println!(
        "Nanoseconds per decision from {} bytes of JSON, and speed against the fastest peer\n",
        benign.len()
    );
    println!("{:26}{:>18}{:>18}", "", "allowed", "denied");
    for (row, (name, _)) in engines.iter().enumerate() {
        let cell = |times: &Vec<f64>| {
            let fastest_peer = times[peers.clone()].iter().copied().fold(f64::INFINITY, f64::min);
            format!("{:>10.0} {:>6.1}x", times[row], fastest_peer / times[row])
        };
        println!("{name:26}{}{}", cell(&columns[0]), cell(&columns[1]));
    }
    Ok(())
}
