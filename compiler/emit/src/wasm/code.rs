//! Translates steps into calls of the kernel's operations.

use std::cell::RefCell;
use std::collections::HashMap;

use skillguard_core::{Kind, TimeForm};
use skillguard_format::program::{Constant, Operand, Predicate, Program, Relation, Step, Test};
use skillguard_format::spelling::{joined, quoted};
use walrus::ir::UnaryOp;
use walrus::{ExportItem, FunctionId, InstrSeqBuilder, LocalId, Module, ValType};

pub(super) const OPERATION_PREFIX: &str = "op_";

pub(super) struct Coder {
    operations: HashMap<String, FunctionId>,
    data_start: i32,
    // Both arms of an `if` are built by closures, so they share these through a cell.
    data: RefCell<Data>,
}

#[derive(Default)]
struct Data {
    bytes: Vec<u8>,
    offsets: HashMap<String, usize>,
    unknown_operation: Option<String>,
}

/// An argument after the machine.
#[derive(Clone, Copy)]
enum Argument<'a> {
    Number(u32),
    Long(u64),
    Float(f64),
    Text(&'a str),
}

use Argument::{Float, Long, Number, Text};

fn takes_text(form: TimeForm) -> Argument<'static> {
    Number((form == TimeForm::EpochOrText).into())
}

fn json_list(constants: &[Constant]) -> String {
    let json = |constant: &Constant| match constant {
        Constant::Text(text) => quoted(text),
        Constant::Json(json) => json.clone(),
    };
    format!("[{}]", joined(constants.iter().map(json), ","))
}

impl Coder {
    pub fn new(kernel: &Module, data_start: i32) -> Coder {
        let operations = kernel
            .exports
            .iter()
            .filter_map(|export| match export.item {
                ExportItem::Function(function) => Some((
                    export.name.strip_prefix(OPERATION_PREFIX)?.to_owned(),
                    function,
                )),
                _ => None,
            });
        Coder {
            operations: operations.collect(),
            data_start,
            data: RefCell::default(),
        }
    }

    /// For a function whose argument `machine` is what every operation takes first.
    pub fn within(&mut self, machine: LocalId) -> Function<'_> {
        Function {
            coder: self,
            machine,
        }
    }

    /// The data segment that holds the strings.
    pub fn finish(self) -> Result<Vec<u8>, String> {
        let data = self.data.into_inner();
        data.unknown_operation.map_or(Ok(data.bytes), |name| {
            Err(format!("the kernel has no operation `{name}`"))
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Function<'c> {
    coder: &'c Coder,
    machine: LocalId,
}

type Body<'b, 'f> = &'b mut InstrSeqBuilder<'f>;

impl Function<'_> {
    fn call(self, body: Body<'_, '_>, operation: &str, arguments: &[Argument<'_>]) {
        let data = &mut *self.coder.data.borrow_mut();
        body.local_get(self.machine);
        for argument in arguments {
            match *argument {
                Number(number) => body.i32_const(number as i32),
                Long(long) => body.i64_const(long as i64),
                Float(float) => body.f64_const(float),
                Text(text) => {
                    let offset = *data.offsets.entry(text.to_owned()).or_insert_with(|| {
                        data.bytes.extend(text.bytes());
                        data.bytes.len() - text.len()
                    });
                    body.i32_const(self.coder.data_start + offset as i32)
                        .i32_const(text.len() as i32)
                }
            };
        }
        match self.coder.operations.get(operation) {
            Some(function) => _ = body.call(*function),
            None => data.unknown_operation = Some(operation.to_owned()),
        }
    }

    /// Calls an operation on an operand.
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

    pub fn describe(self, body: Body<'_, '_>, program: &Program) {
        for field in program.fields.entries() {
            self.call(
                body,
                "add_field",
                &[
                    Number(field.parent),
                    Text(&field.key),
                    Number(field.read_whole.into()),
                ],
            );
        }
        program
            .action_names
            .iter()
            .for_each(|name| self.call(body, "add_action", &[Text(name)]));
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
                Step::Stop => _ = body.return_(),
                Step::Fail { verdict, id } => self.call(body, verdict.name(), &[Text(id)]),
                Step::FailUnanswered { id } => self.call(body, "fail_unanswered", &[Text(id)]),
                Step::Say(words) => self.call(body, "say", &[Text(words)]),
                Step::SayValue(operand) => self.apply(body, operand, "say_value", &[]),
                Step::SayAge(operand, form) => {
                    self.apply(body, operand, "say_age", &[takes_text(*form)])
                }
                Step::SayUsed { counter, window_ms } => {
                    self.call(body, "say_used", &[Long(*window_ms), Text(counter)])
                }
                Step::SayStrayKey(object, known) => {
                    self.apply(body, object, "stray_key", &[Text(&json_list(known))]);
                    self.call(body, "say_value", &[]);
                }
                Step::Ask { field, hole } => self.call(body, "ask", &[Number(*field), Text(hole)]),
                Step::StartMemory { phase } => self.apply(body, phase, "start_memory", &[]),
                Step::Charge {
                    counter,
                    keep_ms,
                    amount,
                } => self.apply(body, amount, "charge", &[Long(*keep_ms), Text(counter)]),
                Step::FinishMemory { charged } => {
                    self.call(body, "finish_memory", &[Text(&json_list(charged))])
                }
            }
        }
    }

    fn load(self, body: Body<'_, '_>, operand: &Operand) {
        match operand {
            Operand::Field(field) => self.call(body, "field", &[Number(*field)]),
            Operand::FieldInLoop(field) => self.call(body, "field_in_loop", &[Number(*field)]),
            Operand::Item => self.call(body, "item", &[]),
            Operand::Member(object, key) => self.apply(body, object, "member", &[Text(key)]),
            Operand::Constant(Constant::Text(text)) => self.call(body, "text", &[Text(text)]),
            Operand::Constant(Constant::Json(json)) => self.call(body, "json", &[Text(json)]),
            Operand::Host(url) => self.apply(body, url, "host", &[]),
            Operand::Length(inner) => self.apply(body, inner, "length", &[]),
            Operand::Phase { initial } => self.call(body, "phase", &[Text(initial)]),
        }
    }

    /// Leaves 1 or 0 on the stack.
    fn test(self, body: Body<'_, '_>, test: &Test) {
        match test {
            Test::Holds(operand, predicate) => {
                self.load(body, operand);
                self.predicate(body, predicate);
            }
            Test::Relates(Operand::FieldInLoop(list), Relation::Includes, wanted) => {
                self.apply(body, wanted, "includes_in_loop", &[Number(*list)]);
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
                    |body| _ = body.i32_const(0),
                );
            }
            Test::Fits {
                counter,
                window_ms,
                amount,
                cap,
            } => {
                self.apply(
                    body,
                    amount,
                    "fits",
                    &[Long(*window_ms), Text(counter), Text(cap)],
                );
            }
            Test::MemoryIsValid => self.call(body, "memory_is_valid", &[]),
            Test::Confirmed => self.call(body, "confirmed", &[]),
            Test::Allowed => self.call(body, "allowed", &[]),
            Test::Not(inner) => {
                self.test(body, inner);
                body.unop(UnaryOp::I32Eqz);
            }
            Test::And(parts) => {
                first_that_is(false, body, parts, |body, part| self.test(body, part))
            }
            Test::Or(parts) => first_that_is(true, body, parts, |body, part| self.test(body, part)),
        }
    }

    fn every_item(self, body: Body<'_, '_>, each: &Test) {
        body.block(ValType::I32, |outer| {
            let done = outer.id();
            outer.loop_(ValType::I32, |body| {
                let again = body.id();
                body.i32_const(1);
                self.call(body, "next_item", &[]);
                body.unop(UnaryOp::I32Eqz).br_if(done).drop();
                self.test(body, each);
                body.br_if(again).i32_const(0);
            });
        });
        self.call(body, "leave_list", &[]);
    }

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
                first_that_is(true, body, constants, |body, constant| match constant {
                    Constant::Text(text) => self.call(body, "is_text", &[Text(text)]),
                    Constant::Json(json) => self.call(body, "is_json", &[Text(json)]),
                })
            }
            Predicate::HasStrayKey(known) => {
                self.call(body, "stray_key", &[Text(&json_list(known))]);
                self.call(body, "exists", &[]);
            }
            Predicate::FresherThan(seconds, form) => self.call(
                body,
                "fresher_than",
                &[Float(seconds.get()), takes_text(*form)],
            ),
            Predicate::InFuture(form) => self.call(body, "in_future", &[takes_text(*form)]),
            Predicate::Like(glob) => self.call(body, "like", &[Text(glob)]),
            Predicate::Under(folder) => self.call(body, "under", &[Text(folder)]),
        }
    }
}

/// Gives `decisive` as soon as one part does, and its opposite if none does.
fn first_that_is<T>(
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
