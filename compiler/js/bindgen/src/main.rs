//! Takes the module and the folder to write to.

use std::error::Error;

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, module, folder] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("give the module and the folder to write to".into());
    };
    let mut bindgen = Bindgen::new();
    bindgen
        .input_path(module)
        .out_name("compiler")
        .web(true)?
        .typescript(true);
    Ok(bindgen
        .omit_default_module_path(true)
        .reset_state_function(true)
        .generate(folder)?)
}
