//! Nanoseconds per decision, for skillc's evaluators and three peers.
//!
//! `--json` prints only the allowed request from JSON bytes. `--chart FILE` also draws that.

mod chart;
mod engines;
mod keyed;
mod requests;

use std::collections::BTreeMap;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use engines::{BenchResult, Engine, Input, Job, PEERS};
use serde_json::Value;
use skillguard_compiler::{Options, analyze};

/// The peers allocate for every value, and are faster with this than with the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const ROUNDS: usize = 51;
/// About how long each job runs in one round.
const TURN: Duration = Duration::from_millis(5);
const OURS: [(&str, Engine); 2] = [
    ("generated", engines::generated),
    ("interpreter", engines::interpreter),
];
const FLOOR: (&str, Engine) = ("serde_json, only skipping", engines::skipping);

/// Checks an engine's verdicts. One that errs or disagrees on any request is not timed.
fn verify((name, engine): (&str, Engine), input: Input) -> BenchResult<()> {
    for (request, allowed) in requests::on_every_edge() {
        if engine(request, input)?()? != allowed {
            let request = String::from_utf8_lossy(request);
            return Err(format!("{name} gives the wrong verdict on {request}").into());
        }
    }
    Ok(())
}

/// The nanoseconds for each job, as the median of many rounds. The jobs take turns, so that a noisy
/// moment falls on all alike.
fn measure(mut jobs: Vec<Job>) -> BenchResult<Vec<f64>> {
    let mut times = vec![Vec::new(); jobs.len()];
    for _ in 0..ROUNDS {
        for (job, times) in jobs.iter_mut().zip(&mut times) {
            let batch = times
                .last()
                .map_or(10.0, |last| (TURN.as_nanos() as f64 / last).ceil());
            let start = Instant::now();
            for _ in 0..batch as u64 {
                black_box(job()?);
            }
            times.push(start.elapsed().as_nanos() as f64 / batch);
        }
    }
    for times in &mut times {
        times.sort_by(f64::total_cmp);
    }
    Ok(times.iter().map(|times| times[ROUNDS / 2]).collect())
}

/// Prints a row for each engine and a column for each request, and returns the first column.
fn table(
    title: &str,
    engines: &[(&'static str, Engine)],
    requests: &[(&str, &'static [u8])],
    input: Input,
) -> BenchResult<Vec<(&'static str, f64)>> {
    let jobs = requests
        .iter()
        .flat_map(|(_, request)| engines.iter().map(|(_, engine)| engine(request, input)));
    let times = measure(jobs.collect::<BenchResult<_>>()?)?;
    let heads = requests
        .iter()
        .map(|(name, request)| format!("{:>32}", format!("{name}, {} bytes", request.len())));
    println!("\n{title:28}{}", heads.collect::<String>());
    for (row, (name, _)) in engines.iter().enumerate() {
        let cell = |column: &[f64]| {
            let peers = engines
                .iter()
                .zip(column)
                .filter(|((name, _), _)| PEERS.iter().any(|(peer, _)| peer == name));
            let fastest_peer = peers.map(|(_, time)| *time).fold(f64::INFINITY, f64::min);
            format!("{:>24.0}{:>7.1}x", column[row], fastest_peer / column[row])
        };
        println!(
            "  {name:26}{}",
            times.chunks(engines.len()).map(cell).collect::<String>()
        );
    }
    Ok(engines.iter().map(|(name, _)| *name).zip(times).collect())
}

/// The front door, as the last of `count` actions that each read a field of their own.
fn among_actions(count: usize) -> BenchResult<Job> {
    let door = include_str!("../../../examples/front-door/policy.skillguard");
    let door = door
        .split_once("\nguard ")
        .and_then(|(_, rest)| rest.split("\ntest ").next())
        .ok_or("the example has changed")?;
    let others = (1..count).map(|n| {
        format!("action \"other{n}\" {{ effect fs_read require state.field{n} == {n} }}\n")
    });
    let source = format!(
        "skill \"many\" schema state {{ ... }}\n{}guard {}",
        others.collect::<String>(),
        door.replace("script ", "// ")
            .replace("deny state.deny_mode in", "require state.deny_mode not in")
    );
    let files = BTreeMap::from([(PathBuf::from("policy.skillguard"), source)]);
    let analysis = analyze(Path::new("policy.skillguard"), &files, &Options::default())?;
    let policy = analysis
        .policy()
        .ok_or_else(|| format!("{count} actions do not compile: {:?}", analysis.codes()))?;
    let mut job = engines::interpreting(policy, requests::allowed(), Input::Bytes);
    if job()? {
        Ok(job)
    } else {
        Err("the request is not allowed among many actions".into())
    }
}

fn main() -> BenchResult<()> {
    let arguments: Vec<String> = std::env::args().collect();
    let all = [&OURS[..], &PEERS].concat();
    for engine in &all {
        verify(*engine, Input::Bytes)?;
        verify(*engine, Input::Shuffled)?;
        verify(*engine, Input::Built)?;
    }
    if arguments.iter().any(|argument| argument == "--json") {
        let jobs = all
            .iter()
            .map(|(_, engine)| engine(requests::allowed(), Input::Bytes));
        let times = measure(jobs.collect::<BenchResult<_>>()?)?;
        println!(
            "{}",
            all.iter()
                .zip(times)
                .map(|((name, _), time)| (*name, time.round()))
                .collect::<Value>()
        );
        return Ok(());
    }
    println!("Nanoseconds per decision, and speed against the fastest peer");
    let both = [
        ("allowed", requests::allowed()),
        ("denied", requests::denied()),
    ];
    let writing: (&str, Engine) = ("generated, writing JSON", engines::generated_json);
    verify(writing, Input::Bytes)?;
    let times = table(
        "From JSON bytes",
        &[&OURS[..], &[writing], &PEERS, &[FLOOR]].concat(),
        &both,
        Input::Bytes,
    )?;
    if let Some([_, file]) = arguments.windows(2).find(|pair| pair[0] == "--chart") {
        let is_ours = |name: &str| OURS.iter().any(|(ours, _)| name.starts_with(ours));
        std::fs::write(
            file,
            chart::bars(
                "Nanoseconds for an allowed decision, from JSON bytes",
                &times,
                is_ours,
            ),
        )?;
    }
    table("With shuffled keys", &all, &both, Input::Shuffled)?;
    let explaining: (&str, Engine) = ("generated, with reasons", engines::generated_reasons);
    verify(explaining, Input::Built)?;
    table(
        "From built inputs",
        &[&OURS[..1], &[explaining], &PEERS].concat(),
        &both,
        Input::Built,
    )?;
    let houses = [
        ("150 entities", requests::in_a_house(150)),
        ("1,500", requests::in_a_house(1500)),
    ];
    table(
        "With a large state",
        &[&OURS[..], &PEERS[..1], &[FLOOR]].concat(),
        &houses,
        Input::Bytes,
    )?;
    let times = measure(vec![among_actions(10)?, among_actions(10_000)?])?;
    println!(
        "\nThe interpreter takes {:.0} ns among 10 actions, and {:.0} ns among 10,000",
        times[0], times[1]
    );
    let (bytes, jobs) = keyed::jobs()?;
    let times = measure(jobs)?;
    println!(
        "With 1,000 keys in {bytes} bytes, the interpreter takes {:.0} ns, and regorus {:.0} ns",
        times[0], times[1]
    );
    Ok(())
}
