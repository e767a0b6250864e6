//! A decision that writes no reasons has the verdict of one that does.

use skillguard_core::{
    Check, FIRST_ACTION_ROUTINE, Facts, Field, Rules, Text, Unexplained, Value, Verdict,
};
use skillguard_core::{field, judge_quietly};

/// A typed message for the action at this position.
struct Typed {
    action: u32,
    stray_key: Option<&'static str>,
}

impl Facts<'static> for Typed {
    fn get(&self, field: Field) -> Value<'static> {
        match field {
            field::NOW => Value::Integer(0),
            field::ENVELOPE | field::PAYLOAD => Value::json("{}"),
            field::ID | field::SENDER_ID | field::TYPE => Value::text("log"),
            _ => Value::Absent,
        }
    }

    fn action(&self) -> Option<u32> {
        Some(self.action)
    }

    fn stray_envelope_key(&self) -> Option<Text<'static>> {
        self.stray_key.map(Text::plain)
    }
}

/// Rules that deny the third action, and allow all else.
struct DeniesThird;

impl Rules<'static, Unexplained<Typed>> for DeniesThird {
    fn remembers(&self) -> bool {
        false
    }

    fn run(&self, routine: u32, check: &mut Check<'static, '_, Unexplained<Typed>>) {
        if routine == FIRST_ACTION_ROUTINE + 2 {
            check.fail(Verdict::Deny, "third");
        }
    }
}

#[test]
fn it_goes_by_the_action_and_by_the_envelope() {
    for (action, stray_key, verdict) in [
        (0, None, Verdict::Allow),
        (2, None, Verdict::Deny),
        (0, Some("x"), Verdict::Deny),
    ] {
        let outcome = judge_quietly(&DeniesThird, Typed { action, stray_key });
        assert_eq!(outcome, (verdict, String::new()), "{action} {stray_key:?}");
    }
}
