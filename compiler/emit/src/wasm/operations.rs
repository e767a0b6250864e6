//! Writes calls of the kernel's operations, and lays out the strings that are passed to them.

use std::cell::RefCell;
use std::collections::HashMap;

use walrus::{ExportItem, FunctionId, InstrSeqBuilder, Module};

/// What the name of each operation starts with among the kernel's exports.
pub(super) const OPERATION_PREFIX: &str = "op_";

/// An argument of an operation.
#[derive(Clone, Copy)]
pub(super) enum Argument<'a> {
    U32(u32),
    U64(u64),
    F64(f64),
    /// A string, which is passed as its address and its length.
    Text(&'a str),
}

/// The operations that the kernel exports.
///
/// Both arms of an `if` are written by closures that exist at once, so what changes is in cells.
pub(super) struct Operations {
    /// Each operation's function, by its name without the prefix.
    functions: HashMap<String, FunctionId>,
    /// The address at which `strings` will lie.
    strings_start: i32,
    strings: RefCell<Strings>,
    /// An operation that was called and that the kernel lacks.
    missing: RefCell<Option<String>>,
}

/// The data segment, which holds each string once.
#[derive(Default)]
struct Strings {
    bytes: Vec<u8>,
    offsets: HashMap<String, usize>,
}

impl Strings {
    /// Where the text lies in the segment. It is added if it is new.
    fn offset_of(&mut self, text: &str) -> usize {
        *self.offsets.entry(text.to_owned()).or_insert_with(|| {
            let offset = self.bytes.len();
            self.bytes.extend(text.bytes());
            offset
        })
    }
}

impl Operations {
    pub fn new(kernel: &Module, strings_start: i32) -> Operations {
        let mut functions = HashMap::new();
        for export in kernel.exports.iter() {
            if let ExportItem::Function(function) = export.item
                && let Some(name) = export.name.strip_prefix(OPERATION_PREFIX)
            {
                functions.insert(name.to_owned(), function);
            }
        }
        Operations {
            functions,
            strings_start,
            strings: RefCell::default(),
            missing: RefCell::default(),
        }
    }

    /// Pushes the arguments, and calls the operation.
    pub fn call(&self, body: &mut InstrSeqBuilder<'_>, name: &str, arguments: &[Argument<'_>]) {
        for argument in arguments {
            match *argument {
                Argument::U32(number) => body.i32_const(number as i32),
                Argument::U64(number) => body.i64_const(number as i64),
                Argument::F64(number) => body.f64_const(number),
                Argument::Text(text) => {
                    let offset = self.strings.borrow_mut().offset_of(text);
                    let address = self.strings_start + offset as i32;
                    body.i32_const(address).i32_const(text.len() as i32)
                }
            };
        }
        if let Some(function) = self.functions.get(name) {
            body.call(*function);
        } else {
            *self.missing.borrow_mut() = Some(name.to_owned());
        }
    }

    /// The data segment that holds the strings, or an error if an operation was missing.
    pub fn into_strings(self) -> Result<Vec<u8>, String> {
        match self.missing.into_inner() {
            Some(name) => Err(format!("the kernel has no operation `{name}`")),
            None => Ok(self.strings.into_inner().bytes),
        }
    }
}
