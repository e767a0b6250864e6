//! A lease that the operator has granted.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use skillguard_core::Value;

use crate::json::{text_of, to_raw};

/// The authority of one sender for one action, for a time. Times are epoch seconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lease {
    pub grantee: String,
    pub action: String,
    pub issued_at: f64,
    pub expires_at: f64,
    /// The skill whose action it is. With none, it is that of any skill.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skill: Option<String>,
    /// How many more requests it serves. With none, it serves any number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uses: Option<u32>,
    /// The value that each of these arguments must have, as `--where` has spelled it.
    #[serde(default, rename = "where", skip_serializing_if = "BTreeMap::is_empty")]
    pub arguments: BTreeMap<String, String>,
}

/// Whether the value is the one that `wanted` spells. Of a list, each item has to be.
fn is_spelled(value: Value<'_>, wanted: &str) -> bool {
    if let Some(items) = value.items() {
        let items: Vec<_> = items.collect();
        return !items.is_empty() && items.into_iter().all(|item| is_spelled(item, wanted));
    }
    let as_json = serde_json::from_str::<&RawValue>(wanted);
    value.is_text(wanted)
        || text_of(value).is_none() && as_json.is_ok_and(|json| value.same(Value::json(json.get())))
}

impl Lease {
    /// Whether it is for this message to this skill, and has a use left.
    pub fn covers(&self, skill: &str, envelope: &RawValue) -> bool {
        let envelope = Value::json(envelope.get());
        let payload = envelope.member("payload");
        let args = payload.member("args");
        let mut arguments = self.arguments.iter();
        self.skill.as_deref().is_none_or(|own| own == skill)
            && self.uses != Some(0)
            && envelope.member("sender_id").is_text(&self.grantee)
            && payload.member("action").is_text(&self.action)
            && arguments.all(|(name, wanted)| is_spelled(args.member(name), wanted))
    }

    /// Whether granting it ends the `earlier` lease, which is for the same requests.
    pub fn replaces(&self, earlier: &Lease) -> bool {
        (earlier.skill.is_none() || earlier.skill == self.skill)
            && (&earlier.grantee, &earlier.action) == (&self.grantee, &self.action)
            && earlier.arguments == self.arguments
    }

    /// Takes one use, if it counts them.
    pub fn spend(&mut self) {
        self.uses = self.uses.map(|uses| uses.saturating_sub(1));
    }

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
