//! Shows how two policies differ, for `skillc diff` and `skillc enable`.

use skillguard_compiler::diff::{Change, Relation};
use skillguard_compiler::report::printable;

use crate::terminal::{Color, Terminal};

/// Prints the changes for a person, and then `relation`, which is that of the whole.
pub fn show(changes: &[Change], relation: Relation, terminal: &mut Terminal) {
    for change in changes {
        let subject = printable(&change.subject);
        terminal.line(format!("{subject}: {}", painted(change.relation, terminal)));
        for detail in &change.details {
            terminal.line(format!("  {}", printable(detail)));
        }
        for witness in &change.calls {
            let sentence = format!("`{}` {}", witness.call, witness.sentence);
            terminal.line(format!("  witness: {}", printable(&sentence)));
        }
        for witness in &change.witnesses {
            terminal.line(format!("  witness: {}", printable(&witness.sentence)));
            terminal.line(format!("    {}", printable(&witness.request.to_string())));
        }
    }
    if !changes.is_empty() {
        terminal.line("");
    }
    terminal.line(format!("overall: {}", painted(relation, terminal)));
}

fn painted(relation: Relation, terminal: &Terminal) -> String {
    let color = match relation {
        Relation::Equivalent | Relation::Tighter => Color::Green,
        Relation::Unknown => Color::Yellow,
        Relation::Looser | Relation::Incomparable => Color::Red,
    };
    terminal.paint(color, relation.name())
}
