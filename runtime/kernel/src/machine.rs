//! The operations that generated code calls. WASM passes only numbers, so values stay here: each
//! operand is loaded into `value`, and `op_keep` moves the first of a pair aside.

use alloc::vec::Vec;

use crate::engine::{Check, Items, Kind, Parsed, TimeForm, Value, Verdict};

/// The state of one routine while it runs.
pub struct Machine<'a, 'c, 'd> {
    check: &'c mut Check<'a, 'd, Parsed<'a>>,
    /// The operand that was loaded last.
    value: Value<'a>,
    /// The first operand of a pair.
    kept: Value<'a>,
    /// What the next operation on memory is keyed by.
    by: Option<Value<'a>>,
    /// For each open `all`: the items to come, and the current one.
    loops: Vec<(Items<'a>, Value<'a>)>,
}

impl<'a, 'c, 'd> Machine<'a, 'c, 'd> {
    pub fn new(check: &'c mut Check<'a, 'd, Parsed<'a>>) -> Self {
        Machine {
            check,
            value: Value::Absent,
            kept: Value::Absent,
            by: None,
            loops: Vec::new(),
        }
    }
}

/// A string from the policy's data segment.
pub fn constant(start: *const u8, length: usize) -> &'static str {
    // SAFETY: the back end passes only ranges of UTF-8 that it laid out, and nothing writes to them.
    unsafe { core::str::from_utf8_unchecked(core::slice::from_raw_parts(start, length)) }
}

/// The form for an operation's `text` flag.
fn form(text: bool) -> TimeForm {
    if text {
        TimeForm::EpochOrText
    } else {
        TimeForm::Epoch
    }
}

/// Whether the value is an item of this JSON list.
fn is_listed(value: Value<'_>, json_list: &str) -> bool {
    Value::json(json_list)
        .items()
        .is_some_and(|mut items| items.any(|item| item.same(value)))
}

/// Declares exported functions, each written as `name(m, numbers) [strings] -> result { body }`.
///
/// `m` is the machine. A string arrives as an address and a length, after the numbers. So `[key n]`
/// declares the parameters `key` and `n`, and in the body `key` is the `&str` that they stand for.
macro_rules! operations {
    ($(
        $name:ident($m:ident $(, $arg:ident: $type:ty)*) [$($text:ident $length:ident),*]
        $(-> $result:ty)? $body:block
    )*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(
            $m: &mut Machine<'_, '_, '_>
            $(, $arg: $type)*
            $(, $text: *const u8, $length: usize)*
        ) $(-> $result)? {
            $(let $text = constant($text, $length);)*
            $body
        }
    )*};
}

operations! {
    // Operands, which set `value`.
    op_field(m, field: u32) [] { m.value = m.check.get(field) }
    op_field_in_loop(m, field: u32) [] { m.value = m.check.get_in_loop(field) }
    op_item(m) [] { m.value = m.loops.last().map_or(Value::Absent, |(_, item)| *item) }
    op_member(m) [key n] { m.value = m.value.member(key) }
    op_text(m) [text n] { m.value = Value::text(text) }
    op_json(m) [json n] { m.value = Value::json(json) }
    op_host(m) [] { m.value = m.value.host() }
    op_domain(m) [] { m.value = m.value.domain() }
    op_length(m) [] { m.value = m.value.length() }
    op_phase(m) [initial n] { m.value = m.check.phase(m.by.take(), initial) }
    op_stray_key(m) [known n] { m.value = m.value.stray_key(|key| is_listed(key, known)) }
    op_keep(m) [] { m.kept = m.value }
    op_by(m) [] { m.by = Some(m.value) }

    // Tests of `value`, or of `kept` and `value`.
    op_exists(m) [] -> bool { m.value.exists() }
    op_is_bool(m) [] -> bool { m.value.is(Kind::Bool) }
    op_is_number(m) [] -> bool { m.value.is(Kind::Number) }
    op_is_integer(m) [] -> bool { m.value.is(Kind::Integer) }
    op_is_string(m) [] -> bool { m.value.is(Kind::String) }
    op_is_list(m) [] -> bool { m.value.is(Kind::List) }
    op_is_object(m) [] -> bool { m.value.is(Kind::Object) }
    op_is_absolute_path(m) [] -> bool { m.value.is_absolute_path() }
    op_is_amount(m) [] -> bool { m.value.amount().is_some() }
    op_is_text(m) [text n] -> bool { m.value.is_text(text) }
    op_is_json(m) [json n] -> bool { m.value.same(Value::json(json)) }
    op_fresher_than(m, seconds: f64, text: bool) [] -> bool {
        m.value.fresher_than(seconds, m.check.now(), form(text))
    }
    op_in_future(m, text: bool) [] -> bool { m.value.in_future(m.check.now(), form(text)) }
    op_like(m) [glob n] -> bool { m.value.like(glob) }
    op_matches(m) [table n] -> bool { m.value.matches(table) }
    op_under(m) [folder n] -> bool { m.value.under(folder) }
    op_same(m) [] -> bool { m.kept.same(m.value) }
    op_less_than(m) [] -> bool { m.kept.less_than(m.value) }
    op_at_most(m) [] -> bool { m.kept.at_most(m.value) }
    op_includes(m) [] -> bool { m.kept.includes(m.value) }
    op_includes_in_loop(m, list: u32) [] -> bool { m.check.includes_in_loop(list, m.value) }
    op_fits(m, window_ms: u64) [counter n, cap k] -> bool {
        m.check.fits(m.by.take(), counter, window_ms, m.value, cap)
    }
    op_has_room(m, others: u32) [] -> bool { m.check.has_room(m.value, others) }
    op_is_awaited(m) [] -> bool { m.check.is_awaited() }
    op_memory_is_valid(m) [] -> bool { m.check.memory_is_valid() }
    op_confirmed(m) [] -> bool { m.check.confirmed() }
    op_allowed(m) [] -> bool { m.check.allowed() }

    // The loop of an `all`. Entering fails if `value` is no list, and moving on fails at its end.
    op_enter_list(m) [] -> bool {
        let Some(items) = m.value.items() else { return false };
        m.loops.push((items, Value::Absent));
        true
    }
    op_next_item(m) [] -> bool {
        let Some((items, current)) = m.loops.last_mut() else { return false };
        let Some(next) = items.next() else { return false };
        *current = next;
        true
    }
    op_leave_list(m) [] { m.loops.pop(); }

    // Steps, which write the decision.
    op_deny(m) [id n] { m.check.fail(Verdict::Deny, id); }
    op_replan(m) [id n] { m.check.fail(Verdict::Replan, id); }
    op_confirm(m) [id n] { m.check.fail(Verdict::Confirm, id); }
    op_fail_unanswered(m) [id n] { m.check.fail_unanswered(id) }
    op_say(m) [words n] { m.check.say(words); }
    op_say_value(m) [] { m.check.say_value(m.value); }
    op_say_age(m, text: bool) [] { m.check.say_age(m.value, form(text)) }
    op_say_used(m, window_ms: u64) [counter n] { m.check.say_used(m.by.take(), counter, window_ms) }
    op_ask(m, field: u32) [hole n] { m.check.ask(field, hole) }
    op_keep_phase(m) [] { m.check.keep_phase(m.by.take(), m.kept) }
    op_move_phase(m) [] { m.check.move_phase(m.by.take(), m.kept) }
    op_hold_move(m) [] { m.check.hold_move(m.by.take(), m.kept) }
    op_settle(m) [] { m.check.settle() }
    op_charge(m, keep_ms: u64) [counter n] {
        m.check.charge(m.by.take(), counter, keep_ms, m.value)
    }
    op_finish_memory(m) [initial n] { m.check.finish_memory(initial) }
}
