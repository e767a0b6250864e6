//! The decision step, the hosts and the gate.

mod agent_messages;
mod baseline;
mod contacts;
mod daily;
mod decision;
mod enable;
mod evolve;
mod failures;
mod gate;
mod gate_cluster;
mod gate_faults;
mod gate_logins;
mod gate_memory;
mod gate_stalls;
mod health;
mod hook;
mod install;
mod learn;
pub mod machine;
mod mcp;
mod nats;
mod paths;
mod patterns;
mod project;
mod real_agents;
mod reservations;
mod results;
mod run;
mod sandbox;
mod scope;
mod secrets;
mod serve;
mod sources;
mod test_call;
mod watch;
mod why;
mod wishes;

use self::machine::Machine;

pub const DEPLOY: &str = r#"skill "trial"
action "deploy" {
  effect proc_exec
  args { target: string }
  script "ship.sh" "--target {target}"
  tool "cloud/ship-it"
  use operator_lease(30m) else confirm
  require args.target != "prod"
  limit hourly: 10 per 1h
}
"#;

/// The policy of a second skill.
const OTHER: &str = r#"skill "other" action "greet" { effect stdout command "greet" }"#;

/// A machine that enforces `policy`, with a lease for `deploy`.
fn leased(policy: &str) -> Machine {
    let machine = Machine::enforcing(policy);
    machine.skillc("lease grant deploy --for 10m").exits(0);
    machine
}
