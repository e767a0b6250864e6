//! The phase graph of a policy as it stands, for an editor to draw.

use serde_json::{Value, json};
use skillguard_compiler::{PhaseEdge, PhaseGraph};

use crate::workspace::View;

/// `None` while the policy does not compile.
pub fn of(view: &View) -> Option<Value> {
    let policy = view.analysis.runnable_policy()?;
    let PhaseGraph { phases, edges } = PhaseGraph::of(policy);
    let edge = |PhaseEdge { from, to, label }| json!({"from": from, "to": to, "label": label});
    let edges = Vec::from_iter(edges.into_iter().map(edge));
    Some(json!({"skill": policy.skill, "phases": phases, "edges": edges}))
}
