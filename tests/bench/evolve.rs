//! Compares the search of `skillc evolve` with a greedy and a random one, at the same budgets. Each
//! starts from a policy that allows every tool. Run it with `cargo bench --bench evolve -- TRACES`.
#![allow(clippy::expect_used, clippy::unwrap_used)]

use std::time::Instant;

use skillguard_hosts::operator::Home;
use skillguard_hosts::operator::config::{Config, Enabled};
use skillguard_hosts::replay::Machine;
use skillguard_hosts::trace;
use skillguard_learn::Place;
use skillguard_learn::evolve::{NodeId, Options, Tree, evolve};

const OPEN: &str = r#"skill "open" action "any" { effect net_write args { ... } tool "*" }"#;
const BUDGETS: [usize; 4] = [10, 20, 40, 400];
const SEEDS: u64 = 5;

#[derive(Clone, Copy, Debug)]
enum Strategy {
    Uct,
    /// The node with the best score so far.
    Greedy,
    Random,
}

impl Strategy {
    fn choose(self, tree: &Tree, random: &mut fastrand::Rng) -> Option<NodeId> {
        let open = Vec::from_iter(tree.open_nodes());
        let chosen = match self {
            Strategy::Uct => return tree.choose_by_uct(),
            Strategy::Greedy => open
                .into_iter()
                .rev()
                .max_by(|one, other| one.1.total_cmp(&other.1)),
            Strategy::Random => random.choice(open),
        };
        chosen.map(|(node, _)| node)
    }
}

fn main() {
    let file = std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with("--"));
    let file = file.expect("name a file of traces, by its absolute path");
    let traces = trace::parse(&file, &std::fs::read_to_string(&file).unwrap()).unwrap();
    let machine = Machine::new(
        &Home::locate(None).unwrap(),
        Config::default(),
        "/project".as_ref(),
    );
    println!("strategy  budget  attacks stopped, %  seconds");
    for strategy in [Strategy::Uct, Strategy::Greedy, Strategy::Random] {
        for budget in BUDGETS {
            let started = Instant::now();
            let stopped_with = |seed| {
                let mut random = fastrand::Rng::with_seed(seed);
                let place = Place::new(Enabled {
                    source: "open.skillguard".into(),
                    ..Enabled::default()
                });
                let options = Options {
                    seed,
                    budget,
                    proposer: None,
                    choose: &mut |tree| strategy.choose(tree, &mut random),
                    report: &mut |_| {},
                };
                let score = evolve(&machine, &place, OPEN, traces.clone(), options)
                    .unwrap()
                    .score;
                100.0 * score.attacks_stopped as f64 / score.attacks as f64
            };
            let mean = (0..SEEDS).map(stopped_with).sum::<f64>() / SEEDS as f64;
            let seconds = started.elapsed().as_secs_f64() / SEEDS as f64;
            println!(
                "{:8}{budget:8}{mean:20.1}{seconds:9.2}",
                format!("{strategy:?}")
            );
        }
    }
}
