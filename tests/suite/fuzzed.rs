//! Replays the fuzzers' seeds, and every input that once failed.

#[path = "../fuzz/src/checks.rs"]
mod checks;

use crate::support::{repository, snapshot};

#[test]
fn every_kept_input_passes_its_check() {
    for (name, check) in checks::ALL {
        let inputs = snapshot(&repository().join("tests/fuzz/inputs").join(name));
        assert!(!inputs.is_empty(), "{name}");
        for (file, input) in inputs {
            println!("{name}/{file}");
            check(&input);
        }
    }
}
