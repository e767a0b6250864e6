//! The changes to what `skillc run` executes once an action is allowed.

use std::path::Path;

use skillguard_format::binding::{Binding, Template};
use skillguard_format::bundle::{Action, Privilege};
use skillguard_format::spelling::joined;
use skillguard_judge::matching::runnable;

use super::calls::run_line;
use super::{CallWitness, Change, Relation};

/// Notes a program that `skillc run` would execute, and did not before or not in this order.
pub(super) fn compare(before: &Action, after: &Action, change: &mut Change) {
    let [old, new] = [before, after].map(|action| runnable(action, Path::new("")));
    // Plain Skillguard cannot say what an action executes.
    let was_plain = before.privilege == Privilege::Unstated;
    if was_plain || new.is_empty() || lines(&old) == lines(&new) {
        return;
    }
    change.note(Relation::Looser, "`skillc run` now executes something else");
    let [executed, executes] = [old, new].map(|runnable| described(&runnable));
    change.calls.push(CallWitness {
        call: run_line(after, &[]),
        sentence: format!("executed {executed}, and now executes {executes}"),
    });
}

/// Each program, with the words that it is given. A `...` adds none.
fn lines<'r>(runnable: &'r [(String, &Binding)]) -> Vec<(&'r str, Option<Template>)> {
    let closed = |template| Template {
        open: false,
        ..template
    };
    let line = |(program, binding): &'r (String, &Binding)| {
        (program.as_str(), binding.template().ok().map(closed))
    };
    runnable.iter().map(line).collect()
}

fn described(runnable: &[(String, &Binding)]) -> String {
    if runnable.is_empty() {
        return "nothing".to_owned();
    }
    joined(runnable.iter().map(|(_, binding)| binding), ", then ")
}
