//! What one opaque predicate says about another, on the same value.
//!
//! A predicate is opaque if a value's position in its domain does not settle it, as with `like` or
//! `fresher_than`. The proof knows of such predicates only what is said here.

use skillguard_core::{Kind, TimeForm};
use skillguard_format::program::Predicate;

use super::glob::Glob;
use super::pattern;

/// What follows for a second predicate when a first one holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Link {
    /// The second holds too.
    Implies,
    /// The second holds if the value is a number. It does not read timestamps in text.
    ImpliesForNumbers,
    /// The second does not hold.
    Excludes,
}

/// `None` if nothing is known to follow.
pub(super) fn link(first: &Predicate, second: &Predicate) -> Option<Link> {
    use Predicate::{FresherThan, InFuture, Is, IsAbsolutePath, Like, Matches, Under};
    match (first, second) {
        (FresherThan(tight, first_form), FresherThan(loose, second_form))
            if tight.get() <= loose.get() =>
        {
            Some(link_of_time_forms(*first_form, *second_form))
        }
        (InFuture(first_form), InFuture(second_form)) => {
            Some(link_of_time_forms(*first_form, *second_form))
        }
        (FresherThan(..), InFuture(_)) => Some(Link::Excludes),
        (Is(Kind::Integer) | FresherThan(_, TimeForm::Epoch), Is(Kind::Number)) => {
            Some(Link::Implies)
        }
        (Under(_), IsAbsolutePath) => Some(Link::Implies),
        (IsAbsolutePath, Under(root)) if root == "/" => Some(Link::Implies),
        (Under(first), Under(second)) => link_of_folders(first, second),
        (Like(first), Like(second)) => link_of_globs(&Glob::parse(first), &Glob::parse(second)),
        (Matches(first), Matches(second)) if pattern::implies(first, second) => Some(Link::Implies),
        _ => None,
    }
}

/// For two predicates of which the first implies the second, as far as time goes.
fn link_of_time_forms(first: TimeForm, second: TimeForm) -> Link {
    if first == TimeForm::EpochOrText && second == TimeForm::Epoch {
        Link::ImpliesForNumbers
    } else {
        Link::Implies
    }
}

fn link_of_folders(first: &str, second: &str) -> Option<Link> {
    let is_under = |path: &str, folder: &str| skillguard_core::Value::text(path).under(folder);
    // A bundle that the compiler did not write may name a folder that is not in normal form.
    if !is_under(first, first) || !is_under(second, second) {
        None
    } else if is_under(first, second) {
        Some(Link::Implies)
    } else if is_under(second, first) {
        None
    } else {
        Some(Link::Excludes)
    }
}

fn link_of_globs(first: &Glob, second: &Glob) -> Option<Link> {
    if second.covers(first) {
        Some(Link::Implies)
    } else if first.excludes(second) {
        Some(Link::Excludes)
    } else {
        None
    }
}
