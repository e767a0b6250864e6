//! The WASM back end: fills the kernel's two imports with generated code, and drops what is unused.

mod code;

use std::error::Error;

use skillguard_format::program::Program;
use skillguard_format::spelling::{joined, quoted};
use walrus::ir::{BinaryOp, Value};
use walrus::{
    ConstExpr, DataKind, FunctionBuilder, FunctionId, InstrSeqBuilder, LocalId, ModuleConfig,
    ValType,
};

use self::code::{Coder, OPERATION_PREFIX};
use crate::Outputs;

/// `runtime/kernel`, as its `build.sh` compiled it.
const KERNEL: &[u8] = include_bytes!("kernel.wasm");
const PAGE: u64 = 65_536;

pub(crate) fn emit(program: &Program, outputs: &mut Outputs) -> Result<(), Box<dyn Error>> {
    outputs.add("policy.wasm", module(program)?);
    outputs.add("policy.mjs", include_str!("policy.mjs"));
    let names = joined(
        program
            .action_names
            .iter()
            .map(|name| format!("\n  | {}", ascii_literal(name))),
        "",
    );
    let names = if names.is_empty() { " never" } else { &names };
    let actions = format!(
        "\n/** The actions that the policy has a rule for. */\nexport type Action ={names};\n"
    );
    outputs.add(
        "policy.d.mts",
        include_str!("policy.d.mts").to_owned() + &actions,
    );
    Ok(())
}

/// TypeScript ends a line at some characters that JSON leaves as they are.
fn ascii_literal(text: &str) -> String {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    quoted(text).encode_utf16().map(escape).collect()
}

fn module(program: &Program) -> Result<Vec<u8>, Box<dyn Error>> {
    let mut module = ModuleConfig::new()
        .generate_name_section(false)
        .generate_producers_section(false)
        .parse(KERNEL)?;
    let memory = module.get_memory_id()?;
    let data_start = module.memories.get(memory).initial * PAGE;
    let mut coder = Coder::new(&module, data_start as i32);

    let mut routines = Vec::new();
    for steps in &program.routines {
        let mut function = FunctionBuilder::new(&mut module.types, &[ValType::I32], &[]);
        let machine = module.locals.add(ValType::I32);
        coder
            .within(machine)
            .steps(&mut function.func_body(), steps);
        routines.push(function.finish(vec![machine], &mut module.funcs));
    }
    module.replace_imported_func(
        module.imports.get_func("policy", "run")?,
        |(body, arguments)| {
            dispatch(body, (arguments[0], arguments[1]), 0, &routines);
        },
    )?;
    module.replace_imported_func(
        module.imports.get_func("policy", "describe")?,
        |(body, arguments)| {
            coder.within(arguments[0]).describe(body, program);
        },
    )?;

    let data = coder.finish()?;
    module.memories.get_mut(memory).initial += (data.len() as u64).div_ceil(PAGE);
    module.data.add(
        DataKind::Active {
            memory,
            offset: ConstExpr::Value(Value::I32(data_start as i32)),
        },
        data,
    );
    let internal = module.exports.iter().filter(|export| {
        export.name.starts_with(OPERATION_PREFIX) || export.name.starts_with("__")
    });
    for export in internal.map(|export| export.id()).collect::<Vec<_>>() {
        module.exports.delete(export);
    }
    walrus::passes::gc::run(&mut module);
    let bytes = module.emit_wasm();
    wasmparser::validate(&bytes)?;
    Ok(bytes)
}

/// Finds the routine by halving, since engines cap the size of a jump table.
fn dispatch(
    body: &mut InstrSeqBuilder<'_>,
    (machine, wanted): (LocalId, LocalId),
    first: usize,
    routines: &[FunctionId],
) {
    if let [only] = routines {
        body.local_get(machine).call(*only);
        return;
    }
    let (low, high) = routines.split_at(routines.len() / 2);
    body.local_get(wanted)
        .i32_const((first + low.len()) as i32)
        .binop(BinaryOp::I32LtU)
        .if_else(
            None,
            |then| dispatch(then, (machine, wanted), first, low),
            |otherwise| dispatch(otherwise, (machine, wanted), first + low.len(), high),
        );
}
