//! Draws a policy's phases and transitions as a Mermaid state diagram.

use std::fmt::Write;

use skillguard_format::Policy;

pub fn mermaid(policy: &Policy) -> String {
    let any = ["any phase".to_owned()];
    let phases = if policy.phases.is_empty() {
        any.as_slice()
    } else {
        &policy.phases
    };
    // Numbers stand in for the names, some of which are Mermaid keywords.
    let node = |phase: &String| phases.iter().position(|known| known == phase).unwrap_or(0);
    let mut graph = "stateDiagram-v2\n".to_owned();
    for (position, phase) in phases.iter().enumerate() {
        _ = writeln!(graph, "  state \"{}\" as p{position}", escaped(phase));
    }
    graph.push_str("  [*] --> p0\n");
    let labels = policy
        .actions
        .iter()
        .map(|action| action.name.clone())
        .chain(policy.events.iter().map(ToString::to_string));
    for (label, rule) in labels.zip(policy.rules()) {
        let mut edges: Vec<_> = rule
            .transitions
            .iter()
            .map(|transition| (node(&transition.from), node(&transition.to)))
            .collect();
        if edges.is_empty() {
            edges.extend((0..phases.len()).map(|phase| (phase, phase)));
        }
        for (from, to) in edges {
            _ = writeln!(graph, "  p{from} --> p{to}: {}", escaped(&label));
        }
    }
    graph
}

/// Anything that could mean something to Mermaid becomes an entity code.
fn escaped(text: &str) -> String {
    let escape = |c: char| {
        if c.is_alphanumeric() || " _().,-/".contains(c) {
            c.to_string()
        } else {
            format!("#{};", c as u32)
        }
    };
    text.chars().map(escape).collect()
}
