//! How a request ends.

use crate::ruling::Ruling;

pub(super) struct Outcome {
    pub ruling: Ruling,
    /// It says nothing of the policy. The same bytes may be sent again.
    pub retry: bool,
    pub duplicate: bool,
    pub approval: Option<String>,
}

impl From<Ruling> for Outcome {
    fn from(ruling: Ruling) -> Outcome {
        Outcome {
            ruling,
            retry: false,
            duplicate: false,
            approval: None,
        }
    }
}

pub(super) fn trouble(id: &'static str) -> impl Fn(String) -> Outcome {
    move |why| Outcome {
        retry: true,
        ..Ruling::denial(id, why).into()
    }
}

/// The error ends the flow early, and is the outcome all the same.
pub(super) type Step<T> = Result<T, Outcome>;
