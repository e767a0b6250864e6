//! Joins a policy to the kernel: generated code replaces the kernel's two imports, and whatever the
//! policy does not use is dropped.

use std::error::Error;

use skillguard_format::program::{Program, Step};
use walrus::ir::{BinaryOp, Value};
use walrus::{
    ConstExpr, DataKind, FunctionBuilder, FunctionId, InstrSeqBuilder, LocalId, Module,
    ModuleConfig, ValType,
};

use super::code::FunctionWriter;
use super::operations::{OPERATION_PREFIX, Operations};

/// `runtime/kernel`, as its `build.sh` compiled it.
const KERNEL: &[u8] = include_bytes!("kernel.wasm");
const PAGE_BYTES: u64 = 65_536;

/// The bytes of `policy.wasm`.
pub(super) fn module(program: &Program) -> Result<Vec<u8>, Box<dyn Error>> {
    let mut module = ModuleConfig::new()
        .generate_name_section(false)
        .generate_producers_section(false)
        .parse(KERNEL)?;
    // The policy's strings go into new pages, just above the kernel's.
    let memory = module.get_memory_id()?;
    let strings_start = (module.memories.get(memory).initial * PAGE_BYTES) as i32;
    let operations = Operations::new(&module, strings_start);

    let mut routines = Vec::new();
    for steps in &program.routines {
        routines.push(add_routine(&mut module, &operations, steps));
    }
    let run = module.imports.get_func("policy", "run")?;
    module.replace_imported_func(run, |(body, parameters)| {
        let dispatch = Dispatch {
            machine: parameters[0],
            wanted: parameters[1],
        };
        dispatch.among(body, &routines, 0);
    })?;
    let describe = module.imports.get_func("policy", "describe")?;
    module.replace_imported_func(describe, |(body, parameters)| {
        FunctionWriter::new(&operations, parameters[0]).describe(body, program);
    })?;

    let strings = operations.into_strings()?;
    module.memories.get_mut(memory).initial += (strings.len() as u64).div_ceil(PAGE_BYTES);
    let offset = ConstExpr::Value(Value::I32(strings_start));
    module
        .data
        .add(DataKind::Active { memory, offset }, strings);

    drop_unused(&mut module);
    let bytes = module.emit_wasm();
    wasmparser::validate(&bytes)?;
    Ok(bytes)
}

/// Adds a function that takes the kernel's machine and performs the steps.
fn add_routine(module: &mut Module, operations: &Operations, steps: &[Step]) -> FunctionId {
    let mut function = FunctionBuilder::new(&mut module.types, &[ValType::I32], &[]);
    let machine = module.locals.add(ValType::I32);
    FunctionWriter::new(operations, machine).steps(&mut function.func_body(), steps);
    function.finish(vec![machine], &mut module.funcs)
}

/// Removes the exports that are no part of the ABI, and then all code that nothing reaches.
fn drop_unused(module: &mut Module) {
    let internal_exports: Vec<_> = module
        .exports
        .iter()
        .filter(|export| export.name.starts_with(OPERATION_PREFIX) || export.name.starts_with("__"))
        .map(|export| export.id())
        .collect();
    for export in internal_exports {
        module.exports.delete(export);
    }
    walrus::passes::gc::run(module);
}

/// Writes the body of `run`, which calls a routine by its number. These are its parameters.
#[derive(Clone, Copy)]
struct Dispatch {
    machine: LocalId,
    wanted: LocalId,
}

impl Dispatch {
    /// Calls the wanted one of `routines`, which are numbered from `first`. It is found by halving,
    /// since engines cap the size of a jump table.
    fn among(self, body: &mut InstrSeqBuilder<'_>, routines: &[FunctionId], first: usize) {
        if let [only] = routines {
            body.local_get(self.machine).call(*only);
            return;
        }
        let (low, high) = routines.split_at(routines.len() / 2);
        let first_high = first + low.len();
        body.local_get(self.wanted)
            .i32_const(first_high as i32)
            .binop(BinaryOp::I32LtU)
            .if_else(
                None,
                |then| self.among(then, low, first),
                |otherwise| self.among(otherwise, high, first_high),
            );
    }
}
