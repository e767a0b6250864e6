//! The values that a typed request is made of.

use crate::engine::{Value, validate};

/// Any JSON value, for a field that has no simpler type.
#[derive(Clone, Copy, Debug)]
pub struct Json<'a>(Value<'a>);

impl<'a> Json<'a> {
    /// `None` unless the text is one JSON value, at most 64 levels deep, with no repeated key.
    pub fn parse(text: &'a str) -> Option<Json<'a>> {
        validate(text).ok().map(Json)
    }

    /// A string, from its plain text.
    pub fn string(text: &'a str) -> Json<'a> {
        Json(Value::text(text))
    }
}

/// The envelope's `type`.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MessageType {
    #[default]
    Command,
    Cancel,
    Delegation,
    Result,
    TaskProgress,
    Status,
    Register,
    Heartbeat,
    Log,
    Broadcast,
}

pub(crate) trait ToValue<'a>: Copy {
    fn value(self) -> Value<'a>;
}

macro_rules! to_value {
    ($($type:ty: |$given:ident| $value:expr,)*) => {$(
        impl<'a> ToValue<'a> for $type {
            #[inline(always)]
            fn value(self) -> Value<'a> {
                let $given = self;
                $value
            }
        }
    )*};
}

to_value! {
    &'a str: |text| Value::text(text),
    &'a [&'a str]: |strings| Value::Strings(strings),
    bool: |truth| Value::Bool(truth),
    i64: |whole| Value::Integer(whole),
    f64: |float| if float.is_nan() { Value::Null } else { Value::Float(float) },
    Json<'a>: |json| json.0,
    MessageType: |message| Value::text(crate::engine::envelope::MESSAGE_TYPES[message as usize].name),
}

impl<'a, T: ToValue<'a>> ToValue<'a> for Option<T> {
    #[inline(always)]
    fn value(self) -> Value<'a> {
        self.map_or(Value::Absent, T::value)
    }
}
