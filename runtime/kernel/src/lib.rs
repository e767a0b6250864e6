//! The evaluator as a WASM module that still lacks its policy.
//!
//! It imports `policy.describe` and `policy.run`. `skillc build` generates those two from the
//! operations in `machine`, and drops every operation that the policy does not use.
#![no_std]

extern crate alloc;

mod allocator;
// As a module, not a dependency: Cargo would mix the checkout's path into the symbol names.
#[path = "../../core/src/engine/mod.rs"]
#[allow(dead_code, unused_imports)]
mod engine;
mod float;
mod machine;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ffi::c_void;

use engine::{Check, Engine, MAX_REQUEST_BYTES, Parsed, Rules};
use machine::{Machine, constant};

#[link(wasm_import_module = "policy")]
unsafe extern "C" {
    /// Declares the fields and actions, and returns whether the policy has memory.
    fn describe(engine: *mut c_void) -> bool;
    /// Runs the routine with this number.
    fn run(machine: *mut c_void, routine: u32);
}

/// Everything that an instance keeps between calls.
#[derive(Default)]
struct Module {
    engine: Engine,
    policy: Generated,
    input: Vec<u8>,
    output: Vec<u8>,
}

/// The policy, whose code `skillc build` supplies.
#[derive(Default)]
struct Generated {
    remembers: bool,
}

impl<'a> Rules<'a, Parsed<'a>> for Generated {
    fn remembers(&self) -> bool {
        self.remembers
    }

    fn run(&self, routine: u32, check: &mut Check<'a, '_, Parsed<'a>>) {
        let mut machine = Machine::new(check);
        // SAFETY: generated code only hands the pointer back to the machine's operations.
        unsafe { run((&raw mut machine).cast(), routine) }
    }
}

/// The instance's state, which is set up on first use.
fn module() -> &'static mut Module {
    static mut MODULE: *mut Module = core::ptr::null_mut();
    // SAFETY: there is one thread, and with no imports no export can be entered twice.
    unsafe {
        if MODULE.is_null() {
            let mut module = Box::<Module>::default();
            module.policy.remembers = describe((&raw mut module.engine).cast());
            MODULE = Box::into_raw(module);
        }
        &mut *MODULE
    }
}

#[unsafe(no_mangle)]
extern "C" fn op_add_field(
    engine: &mut Engine,
    parent: u32,
    key: *const u8,
    length: usize,
    read_whole: bool,
) {
    engine.add_field(parent, constant(key, length), read_whole);
}

#[unsafe(no_mangle)]
extern "C" fn op_add_action(engine: &mut Engine, name: *const u8, length: usize) {
    engine.add_action(constant(name, length));
}

/// The version of the ABI, which docs/embedding.md describes.
#[unsafe(no_mangle)]
extern "C" fn skillguard_abi() -> u32 {
    1
}

/// Where to write a request of this length, or null if it is too long.
#[unsafe(no_mangle)]
extern "C" fn skillguard_input(length: usize) -> *mut u8 {
    let input = &mut module().input;
    input.clear();
    if length > MAX_REQUEST_BYTES {
        return core::ptr::null_mut();
    }
    input.resize(length, 0);
    input.as_mut_ptr()
}

/// Decides the request that was written, and returns the place of a length and then the decision.
#[unsafe(no_mangle)]
extern "C" fn skillguard_decide(length: usize) -> *const u8 {
    let Module {
        engine,
        policy,
        input,
        output,
    } = module();
    let decision = if length <= MAX_REQUEST_BYTES {
        let request = input.get(..length).unwrap_or(&[]);
        let (_, json) = engine.decide(policy, request, true);
        json
    } else {
        engine.refuse_oversized()
    };
    output.clear();
    output.extend_from_slice(&(decision.len() as u32).to_le_bytes());
    output.extend_from_slice(decision.as_bytes());
    output.as_ptr()
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    core::arch::wasm32::unreachable()
}
