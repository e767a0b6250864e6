//! Reads a request in one pass. It checks the JSON and notes where the policy's fields lie; it
//! builds no tree.

use alloc::string::String;
use alloc::vec::Vec;

use super::check::Facts;
use super::field::{self, Field};
use super::flaw::{Flaw, FlawKind};
use super::guesses::Guesses;
use super::names::{NO_PARENT, Names};
use super::scan::Scan;
use super::slot::{Slot, Span};
use super::spelling::Spelling;
use super::text::Text;
use super::value::Value;

/// The longest request that is read. A longer one is denied.
pub const MAX_REQUEST_BYTES: usize = 1 << 20;

/// Checks that `json` is one JSON value, within the depth limit, with no repeated key anywhere.
pub fn validate(json: &str) -> Result<Value<'_>, Flaw> {
    Reader::default().scan(json, field::NOWHERE, true)?;
    Ok(Value::json(json.trim_ascii()))
}

/// A policy's fields, and where they lie in the request that was last scanned.
#[derive(Clone, Default)]
pub(super) struct Reader {
    /// Finds a field by its parent and its key.
    fields: Names,
    /// The slot of each field, by its number.
    slots: Vec<Slot>,
    guesses: Guesses,
    /// How many requests have been scanned.
    round: u64,
    /// The first key of the envelope that is not a field.
    stray_envelope_key: Option<Span>,
    /// The keys of the objects now open that are read whole.
    open_keys: Vec<Span>,
    /// Room to decode a key that has escapes in it.
    decoded_key: String,
}

impl Reader {
    pub(super) fn add_field(&mut self, parent: Field, key: &str, read_whole: bool) {
        self.fields.push(parent, key);
        let mut spelling = Spelling::default();
        if parent != field::NOWHERE {
            if let Some(parent) = self.slots.get_mut(parent as usize) {
                parent.has_children = true;
            }
            spelling = Spelling::of(key);
        }
        self.slots.push(Slot {
            read_whole,
            key: spelling,
            ..Slot::default()
        });
    }

    /// Checks that `json` is one value, and notes where the fields below `root` lie in it. With
    /// `read_whole`, no key may repeat anywhere in it.
    pub(super) fn scan(&mut self, json: &str, root: Field, read_whole: bool) -> Result<(), Flaw> {
        self.round += 1;
        self.stray_envelope_key = None;
        self.open_keys.clear();
        let mut scan = Scan {
            json,
            fields: &self.fields,
            slots: &mut self.slots,
            guesses: &mut self.guesses,
            round: self.round,
            stray_envelope_key: &mut self.stray_envelope_key,
            open_keys: &mut self.open_keys,
            decoded_key: &mut self.decoded_key,
            failure: (FlawKind::NotJson, 0),
        };
        scan.document(root, read_whole)
    }

    /// The request that was last scanned. `buffer` is room to decode the name of its action.
    #[inline(always)]
    pub(super) fn parsed<'a>(
        &'a self,
        json: &'a str,
        actions: &Names,
        buffer: &mut String,
    ) -> Parsed<'a> {
        let mut parsed = Parsed {
            json,
            reader: self,
            action: None,
        };
        if let Value::Text(name) = parsed.get(field::ACTION) {
            parsed.action = actions.find(NO_PARENT, name.decode(buffer).as_bytes());
        }
        parsed
    }
}

/// A request that has been read.
#[derive(Clone, Copy)]
pub struct Parsed<'a> {
    json: &'a str,
    reader: &'a Reader,
    action: Option<u32>,
}

impl<'a> Facts<'a> for Parsed<'a> {
    #[cfg_attr(not(skillguard_kernel), inline(always))]
    fn get(&self, field: Field) -> Value<'a> {
        match self.reader.slots.get(field as usize) {
            Some(slot) if slot.round != self.reader.round => Value::Absent,
            Some(slot) if slot.first_byte == b'"' => Value::Text(slot.span.text(self.json)),
            Some(slot) => Value::starting(slot.first_byte, slot.span.within(self.json)),
            None => Value::Absent,
        }
    }

    fn action(&self) -> Option<u32> {
        self.action
    }

    fn stray_envelope_key(&self) -> Option<Text<'a>> {
        self.reader
            .stray_envelope_key
            .map(|key| key.text(self.json))
    }
}
