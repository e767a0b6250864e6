//! Translates steps into calls of the kernel's operations, which `runtime/kernel/src/machine.rs`
//! defines.

use skillguard_core::{Kind, TimeForm};
use skillguard_format::program::{Constant, Operand, Predicate, Program, Relation, Step, Test};
use skillguard_format::spelling::{joined, quoted};
use walrus::ir::UnaryOp;
use walrus::{InstrSeqBuilder, LocalId, ValType};

use super::operations::Argument::{F64, Text, U32, U64};
use super::operations::{Argument, Operations};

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

/// Writes the code of one function.
#[derive(Clone, Copy)]
pub(super) struct FunctionWriter<'o> {
    operations: &'o Operations,
    /// The parameter that every operation takes first: the machine, or in `describe` the engine.
    receiver: LocalId,
}

type Body<'b, 'f> = &'b mut InstrSeqBuilder<'f>;

impl<'o> FunctionWriter<'o> {
    pub fn new(operations: &'o Operations, receiver: LocalId) -> Self {
        FunctionWriter {
            operations,
            receiver,
        }
    }

    fn call(self, body: Body<'_, '_>, operation: &str, arguments: &[Argument<'_>]) {
        body.local_get(self.receiver);
        self.operations.call(body, operation, arguments);
    }

    /// Loads an operand, and calls an operation on it.
    fn apply(
        self,
        body: Body<'_, '_>,
        operand: &Operand,
        operation: &str,
        arguments: &[Argument<'_>],
    ) {
        self.load(body, operand);
        self.call(body, operation, arguments);
    }

    /// Writes `describe`, which declares the fields and actions, and returns whether the policy has
    /// memory.
    pub fn describe(self, body: Body<'_, '_>, program: &Program) {
        for field in program.fields.entries() {
            let read_whole = U32(field.read_whole.into());
            let arguments = [U32(field.parent), Text(&field.key), read_whole];
            self.call(body, "add_field", &arguments);
        }
        for name in &program.action_names {
            self.call(body, "add_action", &[Text(name)]);
        }
        body.i32_const(program.remembers.into());
    }

    pub fn steps(self, body: Body<'_, '_>, steps: &[Step]) {
        for step in steps {
            match step {
                Step::Comment(_) => {}
                Step::If {
                    test,
                    then,
                    otherwise,
                } => {
                    self.test(body, test);
                    body.if_else(
                        None,
                        |body| self.steps(body, then),
                        |body| self.steps(body, otherwise),
                    );
                }
                Step::Stop => {
                    body.return_();
                }
                Step::Fail { verdict, id } => self.call(body, verdict.name(), &[Text(id)]),
                Step::FailUnanswered { id } => self.call(body, "fail_unanswered", &[Text(id)]),
                Step::Say(words) => self.call(body, "say", &[Text(words)]),
                Step::SayValue(operand) => self.apply(body, operand, "say_value", &[]),
                Step::SayAge(operand, form) => {
                    self.apply(body, operand, "say_age", &[takes_text(*form)])
                }
                Step::SayUsed { counter, window_ms } => {
                    self.call(body, "say_used", &[U64(*window_ms), Text(counter)])
                }
                Step::SayStrayKey(object, known) => {
                    self.apply(body, object, "stray_key", &[Text(&json_list(known))]);
                    self.call(body, "say_value", &[]);
                }
                Step::Ask { field, hole } => self.call(body, "ask", &[U32(*field), Text(hole)]),
                Step::StartMemory { phase } => self.apply(body, phase, "start_memory", &[]),
                Step::Charge {
                    counter,
                    keep_ms,
                    amount,
                } => self.apply(body, amount, "charge", &[U64(*keep_ms), Text(counter)]),
                Step::FinishMemory { charged } => {
                    self.call(body, "finish_memory", &[Text(&json_list(charged))])
                }
            }
        }
    }

    /// Makes the operand the machine's current value.
    fn load(self, body: Body<'_, '_>, operand: &Operand) {
        match operand {
            Operand::Field(field) => self.call(body, "field", &[U32(*field)]),
            Operand::FieldInLoop(field) => self.call(body, "field_in_loop", &[U32(*field)]),
            Operand::Item => self.call(body, "item", &[]),
            Operand::Member(object, key) => self.apply(body, object, "member", &[Text(key)]),
            Operand::Constant(Constant::Text(text)) => self.call(body, "text", &[Text(text)]),
            Operand::Constant(Constant::Json(json)) => self.call(body, "json", &[Text(json)]),
            Operand::Host(url) => self.apply(body, url, "host", &[]),
            Operand::Length(inner) => self.apply(body, inner, "length", &[]),
            Operand::Phase { initial } => self.call(body, "phase", &[Text(initial)]),
        }
    }

    /// Leaves 1 on the stack if the test holds, and 0 if not.
    fn test(self, body: Body<'_, '_>, test: &Test) {
        match test {
            Test::Holds(operand, predicate) => {
                self.load(body, operand);
                self.predicate(body, predicate);
            }
            Test::Relates(Operand::FieldInLoop(list), Relation::Includes, wanted) => {
                self.apply(body, wanted, "includes_in_loop", &[U32(*list)]);
            }
            Test::Relates(left, relation, right) => {
                let operation = match relation {
                    Relation::Same => "same",
                    Relation::LessThan => "less_than",
                    Relation::AtMost => "at_most",
                    Relation::Includes => "includes",
                };
                self.apply(body, left, "keep", &[]);
                self.apply(body, right, operation, &[]);
            }
            Test::All(list, each) => {
                self.apply(body, list, "enter_list", &[]);
                body.if_else(
                    ValType::I32,
                    |body| self.every_item(body, each),
                    |body| {
                        body.i32_const(0);
                    },
                );
            }
            Test::Fits {
                counter,
                window_ms,
                amount,
                cap,
            } => {
                let arguments = [U64(*window_ms), Text(counter), Text(cap)];
                self.apply(body, amount, "fits", &arguments);
            }
            Test::MemoryIsValid => self.call(body, "memory_is_valid", &[]),
            Test::Confirmed => self.call(body, "confirmed", &[]),
            Test::Allowed => self.call(body, "allowed", &[]),
            Test::Not(inner) => {
                self.test(body, inner);
                body.unop(UnaryOp::I32Eqz);
            }
            Test::And(parts) => {
                short_circuit(false, body, parts, |body, part| self.test(body, part))
            }
            Test::Or(parts) => short_circuit(true, body, parts, |body, part| self.test(body, part)),
        }
    }

    /// Leaves on the stack whether `each` holds for every item of the list that was just entered.
    fn every_item(self, body: Body<'_, '_>, each: &Test) {
        body.block(ValType::I32, |outer| {
            let done = outer.id();
            outer.loop_(ValType::I32, |body| {
                let again = body.id();
                // With no item left, the answer is 1.
                body.i32_const(1);
                self.call(body, "next_item", &[]);
                body.unop(UnaryOp::I32Eqz).br_if(done).drop();
                // An item that passes leads to the next, and one that fails makes the answer 0.
                self.test(body, each);
                body.br_if(again).i32_const(0);
            });
        });
        self.call(body, "leave_list", &[]);
    }

    /// Leaves on the stack whether the predicate holds for the machine's current value.
    fn predicate(self, body: Body<'_, '_>, predicate: &Predicate) {
        match predicate {
            Predicate::Exists => self.call(body, "exists", &[]),
            Predicate::Is(Kind::Bool) => self.call(body, "is_bool", &[]),
            Predicate::Is(Kind::Number) => self.call(body, "is_number", &[]),
            Predicate::Is(Kind::Integer) => self.call(body, "is_integer", &[]),
            Predicate::Is(Kind::String) => self.call(body, "is_string", &[]),
            Predicate::Is(Kind::List) => self.call(body, "is_list", &[]),
            Predicate::Is(Kind::Object) => self.call(body, "is_object", &[]),
            Predicate::IsAbsolutePath => self.call(body, "is_absolute_path", &[]),
            Predicate::IsAmount => self.call(body, "is_amount", &[]),
            Predicate::OneOf(constants) => {
                short_circuit(true, body, constants, |body, constant| match constant {
                    Constant::Text(text) => self.call(body, "is_text", &[Text(text)]),
                    Constant::Json(json) => self.call(body, "is_json", &[Text(json)]),
                })
            }
            Predicate::HasStrayKey(known) => {
                self.call(body, "stray_key", &[Text(&json_list(known))]);
                self.call(body, "exists", &[]);
            }
            Predicate::FresherThan(seconds, form) => {
                let arguments = [F64(seconds.get()), takes_text(*form)];
                self.call(body, "fresher_than", &arguments);
            }
            Predicate::InFuture(form) => self.call(body, "in_future", &[takes_text(*form)]),
            Predicate::Like(glob) => self.call(body, "like", &[Text(glob)]),
            Predicate::Under(folder) => self.call(body, "under", &[Text(folder)]),
        }
    }
}

/// Writes an `or` if `decisive` is true, and an `and` if it is false. The code gives `decisive` as
/// soon as one part does, and its opposite if none does.
fn short_circuit<T>(
    decisive: bool,
    body: Body<'_, '_>,
    parts: &[T],
    test: impl Fn(Body<'_, '_>, &T),
) {
    if let [only] = parts {
        return test(body, only);
    }
    body.block(ValType::I32, |body| {
        let done = body.id();
        body.i32_const(decisive.into());
        for part in parts {
            test(body, part);
            if !decisive {
                body.unop(UnaryOp::I32Eqz);
            }
            body.br_if(done);
        }
        body.unop(UnaryOp::I32Eqz);
    });
}
