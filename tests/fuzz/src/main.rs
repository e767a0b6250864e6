//! Runs the check that `SKILLC_FUZZ` names under libFuzzer.
#![no_main]

mod checks;

use std::sync::LazyLock;

static CHECK: LazyLock<checks::Check> = LazyLock::new(|| {
    let wanted = std::env::var("SKILLC_FUZZ").unwrap_or_default();
    checks::ALL
        .iter()
        .find(|(name, _)| *name == wanted)
        .expect("SKILLC_FUZZ names no check")
        .1
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| CHECK(input));
