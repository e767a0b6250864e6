//! A message that the broker has stored.

use async_nats::jetstream::message::StreamMessage;
use async_nats::{HeaderMap, HeaderValue, Message, StatusCode, header};
use skillguard_core::{TimeForm, Value};

use crate::broker::failed;

/// The header that marks an entry as the deletion of its key.
pub(crate) const KV_OPERATION: &str = "KV-Operation";

#[derive(Clone)]
pub(crate) struct Entry {
    headers: HeaderMap,
    value: String,
    pub revision: u64,
    /// When the broker stored it, in epoch seconds.
    pub stored_at: f64,
}

impl From<StreamMessage> for Entry {
    fn from(message: StreamMessage) -> Entry {
        Entry {
            headers: message.headers,
            value: String::from_utf8_lossy(&message.payload).into_owned(),
            revision: message.sequence,
            stored_at: message.time.unix_timestamp_nanos() as f64 / 1e9,
        }
    }
}

impl Entry {
    /// Reads the answer to a direct request for a key. It is `None` if the key has no entry.
    pub fn from_direct_answer(answer: Message) -> Result<Option<Entry>, String> {
        if answer.status == Some(StatusCode::NOT_FOUND) {
            return Ok(None);
        }
        let headers = answer.headers.unwrap_or_default();
        let text_of = |name| headers.get_last(name).map_or("", HeaderValue::as_str);
        let (None, Ok(revision)) = (answer.status, text_of(header::NATS_SEQUENCE).parse()) else {
            let why = answer.description.as_deref();
            return Err(failed("answer", why.unwrap_or("its reply is no entry")));
        };
        let time = Value::text(text_of(header::NATS_TIME_STAMP));
        Ok(Some(Entry {
            value: String::from_utf8_lossy(&answer.payload).into_owned(),
            revision,
            stored_at: time.instant(TimeForm::EpochOrText).unwrap_or(0.0),
            headers,
        }))
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(HeaderValue::as_str)
    }

    /// The value, or `None` if the key has been deleted.
    pub fn text(self) -> Option<String> {
        match self.header(KV_OPERATION) {
            Some(_) => None,
            None => Some(self.value),
        }
    }
}
