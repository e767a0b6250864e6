//! How a request ends.

use skillguard_judge::RequestDecision;

use crate::broker::{TOO_LARGE, WriteError};

/// What the sender is told. As an `Err`, it ends the flow early, and is the response all the same.
#[derive(Clone)]
pub(crate) struct Response {
    pub decision: RequestDecision,
    /// The denial says nothing of the policy, and the same bytes may be sent again.
    pub retry: bool,
    /// The message had been delivered before.
    pub duplicate: bool,
    /// The id under which the message waits for the operator.
    pub approval: Option<String>,
}

impl From<RequestDecision> for Response {
    fn from(decision: RequestDecision) -> Response {
        Response {
            decision,
            retry: false,
            duplicate: false,
            approval: None,
        }
    }
}

impl Response {
    pub fn denial(id: &str, why: impl Into<String>) -> Response {
        RequestDecision::denial(id, why).into()
    }

    /// A denial because the broker or a source failed.
    pub fn try_again(id: &str, why: impl Into<String>) -> Response {
        Response {
            retry: true,
            ..Response::denial(id, why)
        }
    }

    /// A denial because `what` could not be stored. Only a failure that may pass asks for a retry.
    pub fn not_stored(id: &str, what: &str, error: WriteError) -> Response {
        match error {
            WriteError::TooLarge => Response::denial(id, format!("{what} {TOO_LARGE}")),
            WriteError::Failed(why) => Response::try_again(id, why),
        }
    }

    /// The `allow` for a message that had been delivered before.
    pub fn duplicate() -> Response {
        Response {
            duplicate: true,
            ..RequestDecision::default().into()
        }
    }
}
