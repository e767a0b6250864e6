//! Lists and objects compared by content, through one canonical spelling.

use alloc::string::String;
use alloc::vec::Vec;

use super::items::Items;
use super::number::{Number, write_digits};
use super::sort::sort;
use super::value::Value;

/// Whether two values hold the same, whatever their spelling and the order of their keys.
pub(super) fn same(left: Value<'_>, right: Value<'_>) -> bool {
    canonical(left) == canonical(right)
}

/// The items of a list, ready to be searched many times: their canonical spellings, in order.
pub(super) struct Set(Vec<String>);

impl Set {
    pub(super) fn of(items: Items<'_>) -> Set {
        let mut spellings: Vec<String> = items.map(canonical).collect();
        sort(&mut spellings, |left, right| left < right);
        Set(spellings)
    }

    pub(super) fn contains(&self, value: Value<'_>) -> bool {
        self.0.binary_search(&canonical(value)).is_ok()
    }
}

/// Text that two values share exactly when they are the same.
fn canonical(value: Value<'_>) -> String {
    let mut out = String::new();
    let number = value.number().map(Number::normalized);
    match (value, number) {
        (_, Some(Number::Integer(whole))) => {
            out.push_str(if whole < 0 { "-" } else { "+" });
            write_digits(&mut out, whole.unsigned_abs() as u64, 1);
        }
        (_, Some(Number::Float(float))) => write_digits(&mut out, float.to_bits(), 1),
        (Value::Absent, _) => {}
        (Value::Null, _) => out.push_str("null"),
        (Value::Bool(truth), _) => out.push_str(if truth { "true" } else { "false" }),
        (Value::Text(text), _) => text.write_json(&mut out),
        (Value::Object(_), _) => {
            let member = |(key, value)| canonical(Value::Text(key)) + &canonical(value);
            let mut members: Vec<String> = value.members().map(member).collect();
            sort(&mut members, |left, right| left < right);
            out.push_str("{:");
            for member in &members {
                out.push_str(member);
            }
            out.push_str(":}");
        }
        // What remains is a list, in either of its forms.
        _ => {
            out.push_str("[:");
            if let Some(items) = value.items() {
                for item in items {
                    out.push_str(&canonical(item));
                }
            }
            out.push_str(":]");
        }
    }
    out + ", "
}
