//! `exists` and `absent` on an argument that a switch such as `[--force]` fills.
//!
//! A host gives such an argument the value `false` when the switch is not there, so that
//! `args.force == false` holds. To an author, that argument is also absent.

use skillguard_format::bundle::{Action, Check};
use skillguard_format::condition::{ARGS, Condition, Operator, Path, Term};

pub(super) fn treat_unset_as_absent(action: &mut Action) {
    let switches = action.switches();
    for clause in &mut action.rule.clauses {
        if let Check::Require(condition) | Check::Deny(condition) = &mut clause.check {
            treat_unset_as_absent_in(condition, &switches);
        }
    }
}

/// Makes `absent` hold of a switch that is `false`, and `exists` not. A condition that also compares
/// the switch's value has told `false` from absence itself, and stays as it is.
pub(super) fn treat_unset_as_absent_in(condition: &mut Condition, switches: &[String]) {
    for name in switches {
        let switch = Path::of(&ARGS).join(name);
        if !reads_value(condition, &switch) {
            rewrite(condition, &switch);
        }
    }
}

fn reads_value(condition: &Condition, switch: &Path) -> bool {
    let atoms = condition.all_atoms().into_iter();
    atoms
        .filter(|atom| atom.asked_for().is_none())
        .flat_map(Condition::terms)
        .any(|term| term.path() == Some(switch))
}

fn rewrite(condition: &mut Condition, switch: &Path) {
    if condition.asked_for() == Some(switch) {
        let with_false = |op| Condition::Compare {
            left: Term::Path(switch.clone()),
            op,
            right: Term::Value(false.into()),
        };
        *condition = if matches!(condition, Condition::Absent(_)) {
            Condition::Or(vec![condition.clone(), with_false(Operator::Eq)])
        } else {
            Condition::And(vec![condition.clone(), with_false(Operator::Neq)])
        };
    } else if let Condition::And(parts) | Condition::Or(parts) = condition {
        for part in parts {
            rewrite(part, switch);
        }
    } else if let Condition::All { body, .. } = condition {
        rewrite(body, switch);
    }
}
