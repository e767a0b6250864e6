//! Joins a policy to the kernel: generated code replaces the kernel's two imports, and whatever the
//! policy does not use is dropped.

use std::collections::HashMap;
use std::error::Error;

use skillguard_format::Policy;
use skillguard_format::program::{Layout, routines};
use wasm_encoder::{CodeSection, ExportKind, ExportSection, Module, RawSection};
use wasmparser::{
    BinaryReader, CodeSectionReader, ExportSectionReader, ExternalKind, Parser, Payload,
};

use super::code::{FunctionWriter, routine_name};
use super::function::{Function, Symbols};
use super::kernel::{DESCRIBE, INTERNAL_PREFIX, Kernel, RUN};

/// The bytes of `policy.wasm`.
pub(super) fn module(policy: &Policy, layout: &Layout) -> Result<Vec<u8>, Box<dyn Error>> {
    let kernel = Kernel::parse()?;
    let mut symbols = Symbols::with_strings_at(kernel.strings_start());
    let mut functions = Vec::new();
    for (number, steps) in routines(policy).enumerate() {
        let function = FunctionWriter::write(&mut symbols, |writer| writer.steps(&steps));
        functions.push((routine_name(number), function));
    }
    let numbers = 0..functions.len();
    let run = FunctionWriter::write(&mut symbols, |writer| writer.dispatch(numbers.clone()));
    let describe = FunctionWriter::write(&mut symbols, |writer| writer.describe(layout));
    functions.extend([(RUN.to_owned(), run), (DESCRIBE.to_owned(), describe)]);

    let outline = kernel.outline(&symbols, numbers.map(routine_name))?;
    let bytes = fill_in(&outline, functions, &symbols.callees)?;
    wasmparser::validate(&bytes)?;
    Ok(bytes)
}

/// Copies the outline, with the generated functions in place of its empty ones, and without the
/// internal exports.
fn fill_in(
    outline: &[u8],
    mut functions: Vec<(String, Function)>,
    callees: &[String],
) -> Result<Vec<u8>, Box<dyn Error>> {
    let mut module = Module::new();
    // The exports come before the code.
    let mut exports = Exports::default();
    for payload in Parser::new(0).parse_all(outline) {
        let payload = payload?;
        let Some((id, range)) = payload.as_section() else {
            continue;
        };
        let data = &outline[range];
        if let Payload::ExportSection(section) = payload {
            exports = Exports::read(section)?;
            module.section(&exports.public);
        } else if let Payload::CodeSectionStart { .. } = payload {
            let functions = std::mem::take(&mut functions);
            module.section(&code_section(data, functions, callees, &exports)?);
        } else {
            module.section(&RawSection { id, data });
        }
    }
    Ok(module.finish())
}

/// The outline's exports.
#[derive(Default)]
struct Exports<'o> {
    /// Those of the ABI.
    public: ExportSection,
    /// The index of each other function, by its name without the prefix.
    internal: HashMap<&'o str, u32>,
}

impl<'o> Exports<'o> {
    fn read(section: ExportSectionReader<'o>) -> Result<Exports<'o>, Box<dyn Error>> {
        let mut exports = Exports::default();
        for export in section {
            let export = export?;
            if let Some(name) = export.name.strip_prefix(INTERNAL_PREFIX) {
                exports.internal.insert(name, export.index);
                continue;
            }
            // The ABI is functions, and one memory.
            let kind = if export.kind == ExternalKind::Memory {
                ExportKind::Memory
            } else {
                ExportKind::Func
            };
            exports.public.export(export.name, kind, export.index);
        }
        Ok(exports)
    }

    fn index_of(&self, name: &str) -> Result<u32, String> {
        let index = self.internal.get(name).copied();
        index.ok_or_else(|| format!("the kernel has no operation `{name}`"))
    }
}

/// The outline's code section, with the generated functions in it. The module imports nothing, so a
/// function's index is its position there.
fn code_section(
    outline_code: &[u8],
    functions: Vec<(String, Function)>,
    callees: &[String],
    exports: &Exports<'_>,
) -> Result<CodeSection, Box<dyn Error>> {
    let callee_indexes = callees.iter().map(|name| exports.index_of(name));
    let callee_indexes: Vec<u32> = callee_indexes.collect::<Result<_, _>>()?;
    let mut generated = HashMap::new();
    for (name, function) in functions {
        generated.insert(exports.index_of(&name)?, function);
    }
    let mut section = CodeSection::new();
    for (index, body) in (0..).zip(CodeSectionReader::new(BinaryReader::new(outline_code, 0))?) {
        match generated.remove(&index) {
            Some(function) => section.function(&function.with_calls(&callee_indexes)),
            None => section.raw(body?.as_bytes()),
        };
    }
    Ok(section)
}
