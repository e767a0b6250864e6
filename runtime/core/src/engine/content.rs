//! Lists and objects compared by content, through one canonical spelling.

use alloc::string::String;
use alloc::vec::Vec;

use super::number::{Number, write_digits};
use super::value::{Items, Value};

pub(super) fn same(left: Value<'_>, right: Value<'_>) -> bool {
    canonical(left) == canonical(right)
}

/// The items of a list, ready to be searched many times.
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
    match (value, value.number().map(Number::normalized)) {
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
            members.iter().for_each(|member| out.push_str(member));
            out.push_str(":}");
        }
        _ => {
            out.push_str("[:");
            value
                .items()
                .into_iter()
                .flatten()
                .for_each(|item| out.push_str(&canonical(item)));
            out.push_str(":]");
        }
    }
    out + ", "
}

/// Heapsort. The library's sorts would add a fifth to the size of every WASM module.
pub(super) fn sort<T>(items: &mut [T], less: impl Fn(&T, &T) -> bool) {
    let length = items.len();
    for step in (0..length + length / 2).rev() {
        // The first steps build the heap; the rest each move its top behind it.
        let (mut parent, end) = if step >= length {
            (step - length, length)
        } else {
            (0, step)
        };
        if step < length {
            items.swap(0, step);
        }
        loop {
            let heap = items.get(..end).unwrap_or(&[]);
            let less_at = |a: usize, b: usize| {
                heap.get(a)
                    .zip(heap.get(b))
                    .is_some_and(|(a, b)| less(a, b))
            };
            let left = 2 * parent + 1;
            let child = left + usize::from(less_at(left, left + 1));
            if !less_at(parent, child) {
                break;
            }
            items.swap(parent, child);
            parent = child;
        }
    }
}
