//! The WASM back end: the module, its loader for JavaScript, and the loader's types.

mod code;
mod function;
mod kernel;
mod link;

use std::error::Error;

use skillguard_format::Policy;
use skillguard_format::program::Layout;
use skillguard_format::spelling::quoted;

use crate::Outputs;

pub(crate) fn emit(
    policy: &Policy,
    layout: &Layout,
    outputs: &mut Outputs,
) -> Result<(), Box<dyn Error>> {
    outputs.add("policy.wasm", link::module(policy, layout)?);
    outputs.add("policy.mjs", include_str!("policy.mjs"));
    outputs.add("policy.d.mts", type_declarations(layout));
    Ok(())
}

/// The loader's TypeScript types, with one for the names of this policy's actions.
fn type_declarations(layout: &Layout) -> String {
    let mut names = String::new();
    for name in &layout.action_names {
        names += &format!("\n  | {}", ascii_literal(name));
    }
    let union = if names.is_empty() { " never" } else { &names };
    let template = include_str!("policy.d.mts");
    format!(
        "{template}
/** The actions that the policy has a rule for. */
export type Action ={union};
"
    )
}

/// A string literal with everything beyond ASCII escaped. TypeScript ends a line at some characters
/// that JSON leaves as they are.
fn ascii_literal(text: &str) -> String {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    quoted(text).encode_utf16().map(escape).collect()
}
