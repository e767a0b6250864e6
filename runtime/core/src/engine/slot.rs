//! What the reader notes about each of a policy's fields.

use super::spelling::Spelling;
use super::text::Text;

/// Where a value lies in the request. For a string, that is between its quotes.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    pub(super) start: u32,
    pub(super) end: u32,
    /// Whether it is a string with a backslash in it.
    pub(super) escaped: bool,
}

impl Span {
    #[inline(always)]
    pub(super) fn within(self, json: &str) -> &str {
        // Unlike `get`, these are inlined.
        let to_end = json
            .split_at_checked(self.end as usize)
            .unwrap_or_default()
            .0;
        to_end
            .split_at_checked(self.start as usize)
            .unwrap_or_default()
            .1
    }

    #[inline(always)]
    pub(super) fn text(self, json: &str) -> Text<'_> {
        Text::quoted(self.within(json), self.escaped)
    }
}

/// One field: what the policy wants of it, and where it was last found.
#[derive(Clone, Copy, Default)]
pub(super) struct Slot {
    /// The number of the request that filled the slot. Nothing is cleared between requests, so a
    /// decision does not pay for the fields of other actions.
    pub(super) round: u64,
    pub(super) span: Span,
    /// The first byte of the value's JSON, which tells its kind.
    pub(super) first_byte: u8,
    /// Whether some key inside the value is a field too.
    pub(super) has_children: bool,
    /// Whether the policy looks inside the value, so that no key in it may repeat.
    pub(super) read_whole: bool,
    /// The field's key, in the form that a guess is checked in.
    pub(super) key: Spelling,
}
