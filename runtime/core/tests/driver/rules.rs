//! The rules that these tests run under. Each action tries one thing, mostly on `state.a` and
//! `state.b`.

use skillguard_core::{
    Check, ENVELOPE_ROUTINE, EVENT_ROUTINE, Engine, FIRST_ACTION_ROUTINE, Field, Parsed, Rules,
    TimeForm, Value, Verdict, field,
};

/// `state.a`
const A: Field = field::BUILT_IN.len() as Field;
/// `state.b`
pub const B: Field = A + 1;
/// `holes.h`
const HOLE: Field = A + 2;
/// The field of the first of [`LONG_KEYS`]. The one before it is `state.a.inner`.
const FIRST_LONG_KEY: Field = A + 4;

/// Keys under `state`, at the lengths where the reader changes how it compares them.
pub const LONG_KEYS: [&str; 5] = [
    "q\"k",
    "nine_long",
    "twenty_one_bytes_long",
    "twenty_two_bytes_long_",
    "a_key_of_twenty_seven_bytes",
];

type Request<'a, 'd> = Check<'a, 'd, Parsed<'a>>;
type Routine = fn(&mut Request<'_, '_>);

const ACTIONS: [(&str, Routine); 11] = [
    ("same", same),
    ("pay", pay),
    ("ask", ask),
    ("hole", hole),
    ("loop", read_in_loop),
    ("member", member),
    ("tell", tell),
    ("inner", inner),
    ("keys", keys),
    ("room", room),
    ("hold", hold),
];

/// An engine that knows the fields and actions of [`TestRules`].
pub fn engine() -> Engine {
    let mut engine = Engine::default();
    for (parent, key) in field::BUILT_IN {
        engine.add_field(parent, key, key == "memory");
    }
    engine.add_field(field::STATE, "a", true);
    engine.add_field(field::STATE, "b", true);
    engine.add_field(field::HOLES, "h", false);
    engine.add_field(A, "inner", false);
    for key in LONG_KEYS {
        engine.add_field(field::STATE, key, false);
    }
    for (name, _) in ACTIONS {
        engine.add_action(name);
    }
    engine
}

pub struct TestRules;

impl<'a> Rules<'a, Parsed<'a>> for TestRules {
    fn remembers(&self) -> bool {
        true
    }

    fn run(&self, routine: u32, check: &mut Request<'a, '_>) {
        match routine {
            ENVELOPE_ROUTINE => require(!check.get(field::ID).is_text("refused"), "custom", check),
            EVENT_ROUTINE => require(!check.get(A).exists(), "event", check),
            _ => {
                let (_, action) = ACTIONS[(routine - FIRST_ACTION_ROUTINE) as usize];
                action(check);
            }
        }
    }
}

fn require(holds: bool, id: &str, check: &mut Request<'_, '_>) {
    if !holds {
        check.fail(Verdict::Deny, id);
    }
}

fn items_of_a<'a>(check: &Request<'a, '_>) -> impl Iterator<Item = Value<'a>> + use<'a> {
    check.get(A).items().into_iter().flatten()
}

fn same(check: &mut Request<'_, '_>) {
    require(check.get(A).same(check.get(B)), "same", check);
}

/// Spends `a`, of at most 100 in 60 s, in any phase but "locked". The next phase is `b`.
fn pay(check: &mut Request<'_, '_>) {
    let amount = check.get(A);
    if !check.memory_is_valid() || check.phase(None, "idle").is_text("locked") {
        check.fail(Verdict::Deny, "memory");
    } else if !check.fits(None, "spent", 60_000, amount, "100") {
        check.fail(Verdict::Deny, "limit");
        check.say_used(None, "spent", 60_000);
    } else {
        if check.get(B).exists() {
            check.move_phase(None, check.get(B));
        }
        check.charge(None, "spent", 60_000, amount);
        check.finish_memory("");
    }
}

/// Asks a person, and also denies if there is an `a`.
fn ask(check: &mut Request<'_, '_>) {
    if !check.confirmed() {
        check.fail(Verdict::Confirm, "ask");
    }
    require(!check.get(A).exists(), "ask", check);
}

/// Needs an answer to the hole. An `a` replans, or only asks if it is "soft".
fn hole(check: &mut Request<'_, '_>) {
    if check.get(A).is_text("soft") {
        check.fail(Verdict::Confirm, "a");
    } else if check.get(A).exists() {
        check.fail(Verdict::Replan, "a");
    }
    check.ask(HOLE, "h");
    if !check.get(HOLE).exists() {
        check.fail_unanswered("h");
    }
}

/// Reads `b` once for each item of `a`, and denies if it is "stop".
fn read_in_loop(check: &mut Request<'_, '_>) {
    let holds = items_of_a(check).all(|_| !check.get_in_loop(B).is_text("stop"));
    require(holds, "loop", check);
}

/// Needs each item of `a` to be in both `b` and `a`.
fn member(check: &mut Request<'_, '_>) {
    let is_in_both = |item| check.includes_in_loop(B, item) && check.includes_in_loop(A, item);
    require(items_of_a(check).all(is_in_both), "member", check);
}

/// Denies, and says the value and the age of `a`.
fn tell(check: &mut Request<'_, '_>) {
    check.fail(Verdict::Deny, "tell");
    check.say_value(check.get(A));
    check.say(", ");
    check.say_age(check.get(A), TimeForm::Epoch);
}

/// Needs the `k` of each item of `a` to be in `b`.
fn inner(check: &mut Request<'_, '_>) {
    let holds = items_of_a(check).all(|item| check.includes_in_loop(B, item.member("k")));
    require(holds, "inner", check);
}

/// Needs all of [`LONG_KEYS`].
fn keys(check: &mut Request<'_, '_>) {
    let mut fields = (FIRST_LONG_KEY..).take(LONG_KEYS.len());
    let holds = fields.all(|field| check.get(field).exists()) && check.now() == 1000.0;
    require(holds, "keys", check);
}

/// Needs room in memory for the key `a`, and for one more if `b` is true.
fn room(check: &mut Request<'_, '_>) {
    let others = u32::from(check.get(B).same(Value::Bool(true)));
    require(check.has_room(check.get(A), others), "room", check);
}

/// Moves to the phase "next" once its task has succeeded.
fn hold(check: &mut Request<'_, '_>) {
    check.hold_move(None, Value::text("next"));
    check.finish_memory("");
}
