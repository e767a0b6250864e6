//! Compiles examples/front-door, so that the benchmark always measures today's generated code.

use std::error::Error;
use std::path::{Path, PathBuf};

use skillguard_compiler::{Disk, Options, analyze};
use skillguard_emit::{Target, emit};

fn main() -> Result<(), Box<dyn Error>> {
    let source = Path::new("../../examples/front-door/policy.skillguard");
    println!("cargo::rerun-if-changed={}", source.display());
    let analysis = analyze(source, &Disk, &Options::default())?;
    let outputs = emit(
        analysis.policy().ok_or("the example does not compile")?,
        &[Target::Json, Target::Rust],
    )?;
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    for (name, content) in outputs.files {
        let mut text = String::from_utf8(content)?;
        if name == "rust/src/lib.rs" {
            // `include!` does not take a crate's own attributes.
            text = text
                .split_inclusive('\n')
                .filter(|line| !line.starts_with("//!") && !line.starts_with("#!["))
                .collect();
        }
        let path = out.join(name);
        std::fs::create_dir_all(path.parent().ok_or("an output has no folder")?)?;
        std::fs::write(path, text)?;
    }
    Ok(())
}
