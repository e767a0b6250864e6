//! What the prover can tell of the globs of `like`, without matching any string against them.

/// Comparing two globs takes quadratic time, so longer ones are not compared.
const MAX_COMPARED_PIECES: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Piece {
    /// `*`
    AnyRun,
    /// `?`
    AnyCharacter,
    Exactly(char),
}

pub(super) struct Glob(Vec<Piece>);

impl Glob {
    pub fn parse(text: &str) -> Glob {
        let mut pieces = Vec::new();
        let mut chars = text.chars();
        while let Some(c) = chars.next() {
            pieces.push(match c {
                '*' => Piece::AnyRun,
                '?' => Piece::AnyCharacter,
                '\\' => Piece::Exactly(chars.next().unwrap_or('\\')),
                _ => Piece::Exactly(c),
            });
        }
        Glob(pieces)
    }

    /// A string that the glob matches, with `run` in place of its first `*` and nothing for the
    /// rest.
    pub fn instance(&self, mut run: &str) -> String {
        let mut text = String::new();
        for piece in &self.0 {
            match piece {
                Piece::AnyRun => {
                    text.push_str(run);
                    run = "";
                }
                Piece::AnyCharacter => text.push('x'),
                Piece::Exactly(c) => text.push(*c),
            }
        }
        text
    }

    /// Whether no string can match both, because their starts or their ends differ.
    pub fn excludes(&self, other: &Glob) -> bool {
        let from_start = self.0.iter().zip(&other.0);
        let from_end = self.0.iter().rev().zip(other.0.iter().rev());
        differ_before_a_run(from_start) || differ_before_a_run(from_end)
    }

    /// Whether this glob matches `narrow` piece by piece, and so matches whatever `narrow` does.
    pub fn covers(&self, narrow: &Glob) -> bool {
        let narrow = &narrow.0;
        if self.0.len().max(narrow.len()) > MAX_COMPARED_PIECES {
            return false;
        }
        // `covered[n]`: this glob's pieces so far cover the first `n` of `narrow`.
        let mut covered = vec![false; narrow.len() + 1];
        covered[0] = true;
        for piece in &self.0 {
            if *piece == Piece::AnyRun {
                if let Some(first) = covered.iter().position(|covered| *covered) {
                    covered[first..].fill(true);
                }
                continue;
            }
            for (position, other) in narrow.iter().enumerate().rev() {
                let takes_other =
                    other == piece || (*piece == Piece::AnyCharacter && *other != Piece::AnyRun);
                covered[position + 1] = covered[position] && takes_other;
            }
            covered[0] = false;
        }
        covered[narrow.len()]
    }
}

/// Whether two globs ask for different characters at one position, before either has a `*`.
fn differ_before_a_run<'p>(pairs: impl Iterator<Item = (&'p Piece, &'p Piece)>) -> bool {
    for pair in pairs {
        match pair {
            (Piece::AnyRun, _) | (_, Piece::AnyRun) => return false,
            (Piece::Exactly(left), Piece::Exactly(right)) if left != right => return true,
            _ => {}
        }
    }
    false
}
