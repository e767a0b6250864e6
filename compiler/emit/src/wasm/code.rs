//! Translates steps into calls of the kernel's operations, which `runtime/kernel/src/machine.rs`
//! defines.

use std::ops::Range;

use skillguard_core::{Kind, TimeForm};
use skillguard_format::program::{Constant, Layout, Operand, Predicate, Relation, Step, Test};
use skillguard_format::spelling::{joined, quoted};
use wasm_encoder::{BlockType, InstructionSink, ValType};

use super::function::Argument::{F64, Text, U32, U64};
use super::function::{Argument, Function, Symbols};
use crate::phase_operation;

/// The type of a block that leaves 1 or 0 on the stack.
const TRUTH: BlockType = BlockType::Result(ValType::I32);

/// The name by which generated code calls the routine with this number.
pub(super) fn routine_name(number: usize) -> String {
    format!("routine_{number}")
}

/// The flag that tells an operation whether RFC 3339 text is a timestamp too.
fn takes_text(form: TimeForm) -> Argument<'static> {
    U32((form == TimeForm::EpochOrText).into())
}

/// The constants as a JSON list, which is how an operation takes several.
fn json_list(constants: &[Constant]) -> String {
    let json = |constant: &Constant| match constant {
        Constant::Text(text) => quoted(text),
        Constant::Json(json) => json.clone(),
    };
    format!("[{}]", joined(constants.iter().map(json), ","))
}

/// Writes the code of one function. Its first parameter goes first to everything that it calls: that
/// is the machine, or in `describe` the engine.
pub(super) struct FunctionWriter<'s> {
    symbols: &'s mut Symbols,
    function: Function,
}

impl FunctionWriter<'_> {
    /// The function that `body` writes.
    pub fn write(symbols: &mut Symbols, body: impl FnOnce(&mut FunctionWriter<'_>)) -> Function {
        let function = Function::default();
        let mut writer = FunctionWriter { symbols, function };
        body(&mut writer);
        writer.function
    }

    fn code(&mut self) -> InstructionSink<'_> {
        self.function.instructions()
    }

    fn call(&mut self, operation: &str, arguments: &[Argument<'_>]) {
        self.function.call(self.symbols, operation, arguments);
    }

    /// Loads an operand, and calls an operation on it.
    fn apply(&mut self, operand: &Operand, operation: &str, arguments: &[Argument<'_>]) {
        self.load(operand);
        self.call(operation, arguments);
    }

    /// Makes the next operation on memory concern the key of this value, if there is one.
    fn by(&mut self, by: Option<&Operand>) {
        if let Some(by) = by {
            self.apply(by, "by", &[]);
        }
    }

    /// Writes `describe`, which declares the fields and actions, and returns whether the policy has
    /// memory.
    pub fn describe(&mut self, layout: &Layout) {
        for field in layout.fields.entries() {
            let read_whole = U32(field.read_whole.into());
            let arguments = [U32(field.parent), Text(&field.key), read_whole];
            self.call("add_field", &arguments);
        }
        for name in &layout.action_names {
            self.call("add_action", &[Text(name)]);
        }
        self.code().i32_const(layout.remembers.into());
    }

    /// Writes `run`, which calls the one of these routines that its second parameter names. That one
    /// is found by halving, since engines cap the size of a jump table.
    pub fn dispatch(&mut self, routines: Range<usize>) {
        if routines.len() == 1 {
            return self.call(&routine_name(routines.start), &[]);
        }
        let middle = routines.start.midpoint(routines.end);
        self.code().local_get(1).i32_const(middle as i32).i32_lt_u();
        self.code().if_(BlockType::Empty);
        self.dispatch(routines.start..middle);
        self.code().else_();
        self.dispatch(middle..routines.end);
        self.code().end();
    }

    pub fn steps(&mut self, steps: &[Step]) {
        for step in steps {
            match step {
                Step::Comment(_) => {}
                Step::If {
                    test,
                    then,
                    otherwise,
                } => {
                    self.test(test);
                    self.code().if_(BlockType::Empty);
                    self.steps(then);
                    if !otherwise.is_empty() {
                        self.code().else_();
                        self.steps(otherwise);
                    }
                    self.code().end();
                }
                Step::Stop => {
                    self.code().return_();
                }
                Step::Fail { verdict, id } => self.call(verdict.name(), &[Text(id)]),
                Step::FailUnanswered { id } => self.call("fail_unanswered", &[Text(id)]),
                Step::Say(words) => self.call("say", &[Text(words)]),
                Step::SayValue(operand) => self.apply(operand, "say_value", &[]),
                Step::SayAge(operand, form) => self.apply(operand, "say_age", &[takes_text(*form)]),
                Step::SayUsed {
                    by,
                    counter,
                    window_ms,
                } => {
                    self.by(by.as_ref());
                    self.call("say_used", &[U64(*window_ms), Text(counter)])
                }
                Step::SayStrayKey(object, known) => {
                    self.apply(object, "stray_key", &[Text(&json_list(known))]);
                    self.call("say_value", &[]);
                }
                Step::Ask { field, hole } => self.call("ask", &[U32(*field), Text(hole)]),
                Step::SetPhase { by, phase, when } => {
                    // The phase is loaded first, since reading it may take a key of its own.
                    self.apply(phase, "keep", &[]);
                    self.by(by.as_ref());
                    self.call(phase_operation(*when), &[]);
                }
                Step::Settle => self.call("settle", &[]),
                Step::Charge {
                    by,
                    counter,
                    keep_ms,
                    amount,
                } => {
                    self.by(by.as_ref());
                    self.apply(amount, "charge", &[U64(*keep_ms), Text(counter)]);
                }
                Step::FinishMemory { initial } => self.call("finish_memory", &[Text(initial)]),
            }
        }
    }

    /// Makes the operand the machine's current value.
    fn load(&mut self, operand: &Operand) {
        match operand {
            Operand::Field(field) => self.call("field", &[U32(*field)]),
            Operand::FieldInLoop(field) => self.call("field_in_loop", &[U32(*field)]),
            Operand::Item => self.call("item", &[]),
            Operand::Member(object, key) => self.apply(object, "member", &[Text(key)]),
            Operand::Constant(Constant::Text(text)) => self.call("text", &[Text(text)]),
            Operand::Constant(Constant::Json(json)) => self.call("json", &[Text(json)]),
            Operand::Host(url) => self.apply(url, "host", &[]),
            Operand::Domain(address) => self.apply(address, "domain", &[]),
            Operand::Length(inner) => self.apply(inner, "length", &[]),
            Operand::Phase { by, initial } => {
                self.by(by.as_deref());
                self.call("phase", &[Text(initial)]);
            }
        }
    }

    /// Leaves 1 on the stack if the test holds, and 0 if not.
    fn test(&mut self, test: &Test) {
        match test {
            Test::Holds(operand, predicate) => {
                self.load(operand);
                self.predicate(predicate);
            }
            Test::Relates(Operand::FieldInLoop(list), Relation::Includes, wanted) => {
                self.apply(wanted, "includes_in_loop", &[U32(*list)]);
            }
            Test::Relates(left, relation, right) => {
                let operation = match relation {
                    Relation::Same => "same",
                    Relation::LessThan => "less_than",
                    Relation::AtMost => "at_most",
                    Relation::Includes => "includes",
                };
                self.apply(left, "keep", &[]);
                self.apply(right, operation, &[]);
            }
            Test::All(list, each) => {
                self.apply(list, "enter_list", &[]);
                self.code().if_(TRUTH);
                self.every_item(each);
                self.code().else_().i32_const(0).end();
            }
            Test::Fits {
                by,
                counter,
                window_ms,
                amount,
                cap,
            } => {
                let arguments = [U64(*window_ms), Text(counter), Text(cap)];
                self.by(by.as_ref());
                self.apply(amount, "fits", &arguments);
            }
            Test::HasRoom { by, others } => self.apply(by, "has_room", &[U32(*others)]),
            Test::IsAwaited => self.call("is_awaited", &[]),
            Test::MemoryIsValid => self.call("memory_is_valid", &[]),
            Test::Confirmed => self.call("confirmed", &[]),
            Test::Allowed => self.call("allowed", &[]),
            Test::Not(inner) => {
                self.test(inner);
                self.code().i32_eqz();
            }
            Test::And(parts) => self.short_circuit(false, parts, Self::test),
            Test::Or(parts) => self.short_circuit(true, parts, Self::test),
        }
    }

    /// Leaves on the stack whether `each` holds for every item of the list that was just entered.
    fn every_item(&mut self, each: &Test) {
        /// How many blocks outwards a branch goes from inside the loop.
        const AGAIN: u32 = 0;
        const DONE: u32 = 1;
        self.code().block(TRUTH).loop_(TRUTH);
        // With no item left, the answer is 1.
        self.code().i32_const(1);
        self.call("next_item", &[]);
        self.code().i32_eqz().br_if(DONE).drop();
        // An item that passes leads to the next, and one that fails makes the answer 0.
        self.test(each);
        self.code().br_if(AGAIN).i32_const(0).end().end();
        self.call("leave_list", &[]);
    }

    /// Leaves on the stack whether the predicate holds for the machine's current value.
    fn predicate(&mut self, predicate: &Predicate) {
        match predicate {
            Predicate::Exists => self.call("exists", &[]),
            Predicate::Is(Kind::Bool) => self.call("is_bool", &[]),
            Predicate::Is(Kind::Number) => self.call("is_number", &[]),
            Predicate::Is(Kind::Integer) => self.call("is_integer", &[]),
            Predicate::Is(Kind::String) => self.call("is_string", &[]),
            Predicate::Is(Kind::List) => self.call("is_list", &[]),
            Predicate::Is(Kind::Object) => self.call("is_object", &[]),
            Predicate::IsAbsolutePath => self.call("is_absolute_path", &[]),
            Predicate::IsAmount => self.call("is_amount", &[]),
            Predicate::OneOf(constants) => {
                self.short_circuit(true, constants, |writer, constant| match constant {
                    Constant::Text(text) => writer.call("is_text", &[Text(text)]),
                    Constant::Json(json) => writer.call("is_json", &[Text(json)]),
                })
            }
            Predicate::HasStrayKey(known) => {
                self.call("stray_key", &[Text(&json_list(known))]);
                self.call("exists", &[]);
            }
            Predicate::FresherThan(seconds, form) => {
                let arguments = [F64(seconds.get()), takes_text(*form)];
                self.call("fresher_than", &arguments);
            }
            Predicate::InFuture(form) => self.call("in_future", &[takes_text(*form)]),
            Predicate::Like(glob) => self.call("like", &[Text(glob)]),
            Predicate::Matches(table) => self.call("matches", &[Text(table)]),
            Predicate::Under(folder) => self.call("under", &[Text(folder)]),
        }
    }

    /// Writes an `or` if `decisive` is true, and an `and` if it is false. The code gives `decisive`
    /// as soon as one part does, and its opposite if none does.
    fn short_circuit<T>(&mut self, decisive: bool, parts: &[T], test: impl Fn(&mut Self, &T)) {
        if let [only] = parts {
            return test(self, only);
        }
        self.code().block(TRUTH).i32_const(decisive.into());
        for part in parts {
            test(self, part);
            if !decisive {
                self.code().i32_eqz();
            }
            self.code().br_if(0);
        }
        self.code().i32_eqz().end();
    }
}
