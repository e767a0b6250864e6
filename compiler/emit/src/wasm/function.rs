//! The code of one generated function, as bytes.
//!
//! A tree of instructions would take fifty times the memory. But a call holds its callee's index,
//! which is known only once the kernel's unused code is gone. So calls are put in last.

use std::collections::HashMap;

use wasm_encoder::InstructionSink;

/// An argument of an operation.
#[derive(Clone, Copy)]
pub(super) enum Argument<'a> {
    U32(u32),
    U64(u64),
    F64(f64),
    /// A string, which is passed as its address and its length.
    Text(&'a str),
}

/// What the generated functions share: the functions that they call, and their strings.
#[derive(Default)]
pub(super) struct Symbols {
    /// The name of each function that is called. A call refers to it by its position here.
    pub callees: Vec<String>,
    callee_positions: HashMap<String, u32>,
    /// The data segment, which holds each string once.
    pub strings: Vec<u8>,
    /// The address at which `strings` will lie.
    strings_start: i32,
    string_offsets: HashMap<String, usize>,
}

impl Symbols {
    pub fn with_strings_at(strings_start: i32) -> Symbols {
        Symbols {
            strings_start,
            ..Symbols::default()
        }
    }

    /// Where the text will lie. It is added if it is new.
    fn address_of(&mut self, text: &str) -> i32 {
        let offset = self.string_offsets.entry(text.to_owned());
        let offset = *offset.or_insert_with(|| {
            let offset = self.strings.len();
            self.strings.extend(text.bytes());
            offset
        });
        self.strings_start + offset as i32
    }

    /// The position of the callee. It is added if it is new.
    fn position_of(&mut self, callee: &str) -> u32 {
        let position = self.callee_positions.entry(callee.to_owned());
        *position.or_insert_with(|| {
            self.callees.push(callee.to_owned());
            self.callees.len() as u32 - 1
        })
    }
}

/// A call that is still to be put in.
struct PendingCall {
    /// Where it goes in the function's instructions.
    offset: u32,
    /// A position in [`Symbols::callees`].
    callee: u32,
}

/// A function with no local variables but its parameters.
#[derive(Default)]
pub(super) struct Function {
    /// The instructions, without the calls.
    instructions: Vec<u8>,
    calls: Vec<PendingCall>,
}

impl Function {
    /// Appends instructions other than calls.
    pub fn instructions(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(&mut self.instructions)
    }

    /// Appends a call that takes this function's first parameter, and then the arguments.
    pub fn call(&mut self, symbols: &mut Symbols, callee: &str, arguments: &[Argument<'_>]) {
        let mut code = self.instructions();
        code.local_get(0);
        for argument in arguments {
            match *argument {
                Argument::U32(number) => code.i32_const(number as i32),
                Argument::U64(number) => code.i64_const(number as i64),
                Argument::F64(number) => code.f64_const(number.into()),
                Argument::Text(text) => code
                    .i32_const(symbols.address_of(text))
                    .i32_const(text.len() as i32),
            };
        }
        self.calls.push(PendingCall {
            offset: self.instructions.len() as u32,
            callee: symbols.position_of(callee),
        });
    }

    /// The whole function. `indexes` has the index of each of [`Symbols::callees`].
    pub fn with_calls(self, indexes: &[u32]) -> wasm_encoder::Function {
        let mut whole = wasm_encoder::Function::new([]);
        let mut copied = 0;
        for call in self.calls {
            let offset = call.offset as usize;
            whole.raw(self.instructions[copied..offset].iter().copied());
            whole.instructions().call(indexes[call.callee as usize]);
            copied = offset;
        }
        whole.raw(self.instructions[copied..].iter().copied());
        whole.instructions().end();
        whole
    }
}
