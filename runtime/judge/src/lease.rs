//! A lease that the operator has granted.

use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

use crate::json::to_raw;

/// The authority of one sender for one action, for a time. Times are epoch seconds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lease {
    pub grantee: String,
    pub action: String,
    pub issued_at: f64,
    pub expires_at: f64,
}

impl Lease {
    /// The value that a policy finds at `state.lease`.
    pub(crate) fn as_state(&self) -> Box<RawValue> {
        to_raw(&json!({
            "issuer": "operator",
            "grantee": self.grantee,
            "scope": [self.action],
            "issued_at": self.issued_at,
            "expires_at": self.expires_at,
        }))
    }
}
