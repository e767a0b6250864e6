//! A policy's phases and transitions, as data and as a Mermaid state diagram.

use skillguard_format::Policy;
use skillguard_format::bundle::Rule;

use crate::prove::RuleId;

pub struct PhaseGraph {
    /// The first is where the policy starts. A policy without phases has one, "any phase".
    pub phases: Vec<String>,
    pub edges: Vec<PhaseEdge>,
}

/// One transition of one rule, between positions in [`PhaseGraph::phases`].
pub struct PhaseEdge {
    pub from: usize,
    pub to: usize,
    pub label: String,
}

impl PhaseGraph {
    pub fn of(policy: &Policy) -> PhaseGraph {
        let mut phases = policy.phases.clone();
        if phases.is_empty() {
            phases.push("any phase".to_owned());
        }
        let mut edges = Vec::new();
        for id in RuleId::all(policy) {
            let mut label = id.name(policy).to_string();
            if id.rule(policy).awaits_result() {
                label += " (on success)";
            }
            for (from, to) in transitions(id.rule(policy), &phases) {
                edges.push(PhaseEdge {
                    from,
                    to,
                    label: label.clone(),
                });
            }
        }
        PhaseGraph { phases, edges }
    }
}

/// The diagram's source. Its nodes are `p0`, `p1` and so on, since a phase's name may be one of
/// Mermaid's keywords.
pub fn mermaid(policy: &Policy) -> String {
    let PhaseGraph { phases, edges } = PhaseGraph::of(policy);
    let mut graph = "stateDiagram-v2\n".to_owned();
    for (node, phase) in phases.iter().enumerate() {
        graph += &format!("  state \"{}\" as p{node}\n", escaped(phase));
    }
    graph += "  [*] --> p0\n";
    for PhaseEdge { from, to, label } in edges {
        graph += &format!("  p{from} --> p{to}: {}\n", escaped(&label));
    }
    graph
}

/// The rule's transitions, as positions among the phases. A rule with none runs in every phase.
fn transitions(rule: &Rule, phases: &[String]) -> Vec<(usize, usize)> {
    if rule.transitions.is_empty() {
        return (0..phases.len()).map(|node| (node, node)).collect();
    }
    let node = |phase: &String| phases.iter().position(|known| known == phase).unwrap_or(0);
    let transitions = rule.transitions.iter();
    transitions
        .map(|step| (node(&step.from), node(&step.to)))
        .collect()
}

/// Anything that could mean something to Mermaid becomes an entity code.
fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        if c.is_alphanumeric() || " _().,-/".contains(c) {
            escaped.push(c);
        } else {
            escaped += &format!("#{};", u32::from(c));
        }
    }
    escaped
}
