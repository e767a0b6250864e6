//! Why some bytes are refused before any rule sees them.

/// What is wrong with some JSON, and where.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flaw {
    /// What is wrong, for a caller to branch on.
    pub kind: FlawKind,
    /// What is wrong, as the end of a sentence such as "the request ...".
    pub problem: &'static str,
    /// The byte at which it went wrong.
    pub offset: usize,
}

/// The kinds of [`Flaw`]. [`validate`](super::validate) gives only the first three; the others
/// apply to a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlawKind {
    NotJson,
    /// Lists and objects nest deeper than [`MAX_DEPTH`](super::MAX_DEPTH).
    TooDeep,
    /// One object has the same key twice, so two readers could see different values.
    RepeatedKey,
    /// There are more than [`MAX_REQUEST_BYTES`](super::MAX_REQUEST_BYTES).
    TooLarge,
    NotUtf8,
    NotAnObject,
}

impl FlawKind {
    /// The flaw of this kind at byte `offset`.
    #[inline(always)]
    pub(super) const fn at(self, offset: usize) -> Flaw {
        let problem = match self {
            FlawKind::NotJson => "is not valid JSON",
            FlawKind::TooDeep => "is nested deeper than 64 levels",
            FlawKind::RepeatedKey => "repeats a key",
            FlawKind::TooLarge => "goes past the limit of 1 MiB",
            FlawKind::NotUtf8 => "is not UTF-8",
            FlawKind::NotAnObject => "is not an object",
        };
        Flaw {
            kind: self,
            problem,
            offset,
        }
    }
}
