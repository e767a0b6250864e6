//! What one opaque predicate says about another, on the same value.

use skillguard_core::{Kind, TimeForm};
use skillguard_format::program::Predicate;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Link {
    Implies,
    /// The second does not read timestamps in text, so it follows only for a number.
    ImpliesForNumbers,
    Excludes,
}

pub(super) fn link(first: &Predicate, second: &Predicate) -> Option<Link> {
    use Predicate::*;
    let in_time = |own: TimeForm, theirs: TimeForm| match (own, theirs) {
        (TimeForm::EpochOrText, TimeForm::Epoch) => Link::ImpliesForNumbers,
        _ => Link::Implies,
    };
    let inside = |inner: &str, outer: &str| skillguard_core::Value::text(inner).under(outer);
    match (first, second) {
        (FresherThan(tight, own), FresherThan(loose, theirs)) if tight.get() <= loose.get() => {
            Some(in_time(*own, *theirs))
        }
        (InFuture(own), InFuture(theirs)) => Some(in_time(*own, *theirs)),
        (FresherThan(..), InFuture(_)) => Some(Link::Excludes),
        (Is(Kind::Integer) | FresherThan(_, TimeForm::Epoch), Is(Kind::Number))
        | (Under(_), IsAbsolutePath) => Some(Link::Implies),
        (IsAbsolutePath, Under(root)) if root == "/" => Some(Link::Implies),
        (Under(own), Under(theirs))
            if [own, theirs].iter().all(|folder| inside(folder, folder)) =>
        {
            if inside(own, theirs) {
                Some(Link::Implies)
            } else {
                (!inside(theirs, own)).then_some(Link::Excludes)
            }
        }
        (Like(own), Like(theirs)) => {
            let (own, theirs) = (pieces(own), pieces(theirs));
            let clashes =
                clash(own.iter(), theirs.iter()) || clash(own.iter().rev(), theirs.iter().rev());
            if covers(&theirs, &own) {
                Some(Link::Implies)
            } else {
                clashes.then_some(Link::Excludes)
            }
        }
        _ => None,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Piece {
    Run,
    One,
    Exactly(char),
}

fn pieces(glob: &str) -> Vec<Piece> {
    let mut chars = glob.chars();
    let mut next = || {
        Some(match chars.next()? {
            '*' => Piece::Run,
            '?' => Piece::One,
            '\\' => Piece::Exactly(chars.next().unwrap_or('\\')),
            c => Piece::Exactly(c),
        })
    };
    std::iter::from_fn(&mut next).collect()
}

/// Whether the two ask for different characters at one position, before either has a `*`.
fn clash<'p>(
    own: impl Iterator<Item = &'p Piece>,
    theirs: impl Iterator<Item = &'p Piece>,
) -> bool {
    let mut fixed = own
        .zip(theirs)
        .take_while(|(own, theirs)| **own != Piece::Run && **theirs != Piece::Run);
    fixed.any(|pair| matches!(pair, (Piece::Exactly(own), Piece::Exactly(theirs)) if own != theirs))
}

/// Whether `wide` matches `narrow` piece by piece, and so matches whatever `narrow` does.
fn covers(wide: &[Piece], narrow: &[Piece]) -> bool {
    const LONGEST: usize = 200;
    if wide.len().max(narrow.len()) > LONGEST {
        return false;
    }
    // `reached[n]`: the pieces of `wide` so far cover the first `n` of `narrow`.
    let mut reached: Vec<bool> = (0..=narrow.len()).map(|taken| taken == 0).collect();
    for piece in wide {
        if *piece == Piece::Run {
            let first = reached
                .iter()
                .position(|reached| *reached)
                .unwrap_or(reached.len());
            reached[first..].fill(true);
        } else {
            let takes =
                |other: &Piece| other == piece || (*piece == Piece::One && *other != Piece::Run);
            reached = [false]
                .into_iter()
                .chain(
                    reached
                        .iter()
                        .zip(narrow)
                        .map(|(reached, other)| *reached && takes(other)),
                )
                .collect();
        }
    }
    reached.last() == Some(&true)
}
