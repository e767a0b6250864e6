//! JSON values, borrowed in place, and the operators on them.

use core::cmp::Ordering;

use super::content;
use super::decimal::Decimal;
use super::items::{Items, Source, next_part};
use super::number::Number;
use super::text::{Text, clean_run};

/// What a path holds. Variants that carry JSON text only ever carry valid JSON.
#[derive(Clone, Copy, Debug)]
pub enum Value<'a> {
    /// There is nothing at the path.
    Absent,
    Null,
    Bool(bool),
    Text(Text<'a>),
    /// A number, as it is spelled.
    Number(&'a str),
    /// A whole number that was computed, or given through the typed API.
    Integer(i64),
    /// A list, as it is spelled.
    List(&'a str),
    /// An object, as it is spelled.
    Object(&'a str),
    /// A double from the typed API, which WASM modules do not have.
    #[cfg(not(skillguard_kernel))]
    Float(f64),
    /// A list of strings from the typed API.
    #[cfg(not(skillguard_kernel))]
    Strings(&'a [&'a str]),
}

/// The types that arguments are checked against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Bool,
    Number,
    Integer,
    String,
    List,
    Object,
}

impl<'a> Value<'a> {
    #[inline(always)]
    pub const fn text(text: &'a str) -> Self {
        Value::Text(Text::plain(text))
    }

    /// The value of `json`, which must be valid and have no space around it.
    pub fn json(json: &'a str) -> Self {
        match json.as_bytes().first() {
            None => Value::Absent,
            Some(b'"') => {
                let inside = json.get(1..json.len() - 1).unwrap_or("");
                let has_escape = clean_run(inside.as_bytes()) < inside.len();
                Value::Text(Text::quoted(inside, has_escape))
            }
            Some(first_byte) => Value::starting(*first_byte, json),
        }
    }

    /// The value of `json`, which must be valid and not a string, given its first byte.
    #[inline(always)]
    pub(super) fn starting(first_byte: u8, json: &'a str) -> Self {
        match first_byte {
            // A digit or a minus sign.
            ..=b'9' => Value::Number(json),
            b'[' => Value::List(json),
            b'{' => Value::Object(json),
            b'n' => Value::Null,
            _ => Value::Bool(first_byte == b't'),
        }
    }

    #[inline(always)]
    pub fn exists(self) -> bool {
        !matches!(self, Value::Absent)
    }

    #[cfg_attr(not(skillguard_kernel), inline(always))]
    pub fn is(self, kind: Kind) -> bool {
        match kind {
            Kind::Bool => matches!(self, Value::Bool(_)),
            Kind::Number => self
                .number()
                .is_some_and(|number| number.approximate().is_finite()),
            Kind::Integer => self.number().is_some_and(Number::is_whole),
            Kind::String => matches!(self, Value::Text(_)),
            Kind::List => self.items().is_some(),
            Kind::Object => matches!(self, Value::Object(_)),
        }
    }

    #[cfg_attr(not(skillguard_kernel), inline(always))]
    pub(super) fn number(self) -> Option<Number> {
        match self {
            Value::Number(text) => Some(Number::parse(text)),
            Value::Integer(whole) => Some(Number::Integer(whole.into())),
            #[cfg(not(skillguard_kernel))]
            Value::Float(float) => Some(Number::Float(float)),
            _ => None,
        }
    }

    /// This number as a term of a sum. A negative or enormous one is none.
    pub fn amount(self) -> Option<Decimal> {
        match self {
            Value::Number(text) => Decimal::parse(text),
            Value::Integer(whole) => u64::try_from(whole).ok().map(Decimal::from_whole),
            #[cfg(not(skillguard_kernel))]
            Value::Float(float) => Decimal::from_float(float),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn is_text(self, other: &str) -> bool {
        matches!(self, Value::Text(text) if text.is(other))
    }

    /// Whether both are present and hold the same value.
    #[cfg_attr(not(skillguard_kernel), inline(always))]
    pub fn same(self, other: Value<'_>) -> bool {
        match (self, other) {
            (Value::Text(left), Value::Text(right)) => left.same(right),
            (Value::Text(_), _) | (_, Value::Text(_)) => false,
            _ => self.same_non_text(other),
        }
    }

    fn same_non_text(self, other: Value<'_>) -> bool {
        match (self, other) {
            (Value::Null, Value::Null) => true,
            (Value::Bool(left), Value::Bool(right)) => left == right,
            (Value::Object(_), Value::Object(_)) => content::same(self, other),
            _ if self.is(Kind::List) && other.is(Kind::List) => content::same(self, other),
            _ => self.order(other) == Some(Ordering::Equal),
        }
    }

    #[inline(always)]
    pub fn same_as_any(self, others: &[Value<'_>]) -> bool {
        // `any` is not inlined, and would hide the policy's constants from the optimiser.
        for other in others {
            if self.same(*other) {
                return true;
            }
        }
        false
    }

    /// How two numbers compare. Other values have no order.
    pub fn order(self, other: Value<'_>) -> Option<Ordering> {
        self.number()?.compare(other.number()?)
    }

    #[inline]
    pub fn less_than(self, other: Value<'_>) -> bool {
        self.order(other).is_some_and(Ordering::is_lt)
    }

    #[inline]
    pub fn at_most(self, other: Value<'_>) -> bool {
        self.order(other).is_some_and(Ordering::is_le)
    }

    /// Whether this is a list with an item that is the same as `wanted`.
    #[inline(always)]
    pub fn includes(self, wanted: Value<'_>) -> bool {
        let Some(mut items) = self.items() else {
            return false;
        };
        if matches!(wanted, Value::List(_) | Value::Object(_)) {
            return content::Set::of(items).contains(wanted);
        }
        // A number is parsed once here, and not once for each item.
        let Some(wanted) = wanted.number() else {
            // As in `same_as_any`, a loop lets the optimiser see a constant.
            for item in items {
                if item.same(wanted) {
                    return true;
                }
            }
            return false;
        };
        items.any(|item| {
            let order = item.number().and_then(|number| number.compare(wanted));
            order == Some(Ordering::Equal)
        })
    }

    /// The number of characters, items or keys.
    pub fn length(self) -> Value<'a> {
        let count = match (self, self.items()) {
            (_, Some(items)) => items.count(),
            (Value::Text(text), _) => text.chars().count(),
            (Value::Object(_), _) => self.members().count(),
            _ => return Value::Absent,
        };
        Value::Integer(count as i64)
    }

    /// The items, if this is a list.
    #[inline(always)]
    pub fn items(self) -> Option<Items<'a>> {
        match self {
            Value::List(json) => Some(Items(Source::Json(json))),
            #[cfg(not(skillguard_kernel))]
            Value::Strings(strings) => Some(Items(Source::Strings(strings))),
            _ => None,
        }
    }

    /// The keys and values of an object. Anything else has none.
    pub(super) fn members(self) -> impl Iterator<Item = (Text<'a>, Value<'a>)> {
        let mut rest = if let Value::Object(json) = self {
            json
        } else {
            ""
        };
        core::iter::from_fn(move || {
            let Value::Text(key) = next_part(&mut rest)? else {
                return None;
            };
            Some((key, next_part(&mut rest)?))
        })
    }

    /// The value at this key, if this is an object that has it.
    pub fn member(self, key: &str) -> Value<'a> {
        self.members()
            .find(|(name, _)| name.is(key))
            .map_or(Value::Absent, |(_, value)| value)
    }

    /// The first key of this object that `known` does not take.
    pub fn stray_key(self, known: impl Fn(Value<'a>) -> bool) -> Value<'a> {
        self.members()
            .map(|(key, _)| Value::Text(key))
            .find(|key| !known(*key))
            .unwrap_or(Value::Absent)
    }

    /// Roughly how many bytes an operator reads.
    pub(super) fn size(self) -> usize {
        match self {
            Value::Text(text) => text.size(),
            Value::Number(json) | Value::List(json) | Value::Object(json) => json.len(),
            #[cfg(not(skillguard_kernel))]
            Value::Strings(strings) => strings.iter().map(|text| text.len() + 3).sum(),
            #[cfg(not(skillguard_kernel))]
            Value::Float(_) => 0,
            Value::Absent | Value::Null | Value::Bool(_) | Value::Integer(_) => 0,
        }
    }
}
