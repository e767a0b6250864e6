//! Cuts the kernel down to what one policy uses, and makes room in it for the policy's code.

use std::collections::HashSet;
use std::error::Error;

use walrus::ir::Value;
use walrus::{ConstExpr, DataKind, FunctionBuilder, MemoryId, Module, ModuleConfig, ValType};

use super::function::Symbols;

/// `runtime/kernel`, as its `build.sh` compiled it.
const KERNEL: &[u8] = include_bytes!("kernel.wasm");
const PAGE_BYTES: u64 = 65_536;
/// What the name of each export starts with that is there only for generated code.
pub(super) const INTERNAL_PREFIX: &str = "op_";

/// The functions that the kernel imports from a policy.
pub(super) const RUN: &str = "run";
pub(super) const DESCRIBE: &str = "describe";

/// The kernel, parsed.
pub(super) struct Kernel {
    module: Module,
    memory: MemoryId,
}

impl Kernel {
    pub fn parse() -> Result<Kernel, Box<dyn Error>> {
        let module = ModuleConfig::new()
            .generate_name_section(false)
            .generate_producers_section(false)
            .parse(KERNEL)?;
        let memory = module.get_memory_id()?;
        Ok(Kernel { module, memory })
    }

    /// Where the policy's strings go: into new pages, just above the kernel's.
    pub fn strings_start(&self) -> i32 {
        (self.module.memories.get(self.memory).initial * PAGE_BYTES) as i32
    }

    /// The module with the policy's strings, and with an empty function for [`RUN`], [`DESCRIBE`]
    /// and each of the `routines`. Those, and the operations that are called, are exported under
    /// [`INTERNAL_PREFIX`].
    pub fn outline(
        mut self,
        symbols: &Symbols,
        routines: impl Iterator<Item = String>,
    ) -> Result<Vec<u8>, Box<dyn Error>> {
        self.drop_unused_exports(&symbols.callees);
        self.add_strings(symbols.strings.clone());
        let module = &mut self.module;
        for name in [RUN, DESCRIBE] {
            let import = module.imports.get_func("policy", name)?;
            let function = module.replace_imported_func(import, |_| {})?;
            module.exports.add(&internal(name), function);
        }
        for name in routines {
            let function = FunctionBuilder::new(&mut module.types, &[ValType::I32], &[]);
            let machine = module.locals.add(ValType::I32);
            let function = function.finish(vec![machine], &mut module.funcs);
            module.exports.add(&internal(&name), function);
        }
        walrus::passes::gc::run(module);
        Ok(module.emit_wasm())
    }

    /// Removes the exports that are no part of the ABI, and that no generated code calls.
    fn drop_unused_exports(&mut self, callees: &[String]) {
        let callees: HashSet<&str> = callees.iter().map(String::as_str).collect();
        let is_unused = |name: &str| match name.strip_prefix(INTERNAL_PREFIX) {
            Some(operation) => !callees.contains(operation),
            None => name.starts_with("__"),
        };
        let exports = self.module.exports.iter();
        let unused: Vec<_> = exports
            .filter(|export| is_unused(&export.name))
            .map(|export| export.id())
            .collect();
        for export in unused {
            self.module.exports.delete(export);
        }
    }

    fn add_strings(&mut self, strings: Vec<u8>) {
        let memory = self.memory;
        let offset = ConstExpr::Value(Value::I32(self.strings_start()));
        self.module.memories.get_mut(memory).initial += (strings.len() as u64).div_ceil(PAGE_BYTES);
        self.module
            .data
            .add(DataKind::Active { memory, offset }, strings);
    }
}

fn internal(name: &str) -> String {
    format!("{INTERNAL_PREFIX}{name}")
}
