//! Each policy in `diagnostics/` against a snapshot of what the compiler says about it.
#![allow(clippy::disallowed_methods, clippy::unwrap_used)]

use std::collections::BTreeMap;
use std::path::PathBuf;

use skillguard_compiler::{Code, Options, analyze, report};

#[test]
fn each_flaw_has_its_message() {
    let entries = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/diagnostics"))
        .unwrap()
        .map(Result::unwrap);
    let files: BTreeMap<PathBuf, String> = entries
        .map(|entry| {
            (
                entry.file_name().into(),
                std::fs::read_to_string(entry.path()).unwrap(),
            )
        })
        .collect();

    let mut unseen: Vec<_> = Code::ALL
        .iter()
        .copied()
        .filter(|code| !code.is_from_audit())
        .collect();
    for path in files.keys().filter(|path| {
        path.extension()
            .is_some_and(|extension| extension == "skillguard")
    }) {
        let analysis = analyze(path, &files, &Options::default()).unwrap();
        unseen.retain(|code| !analysis.codes().contains(code));
        let shown: String = analysis
            .diagnostics
            .iter()
            .map(|found| report::human(found, &analysis.sources, false))
            .collect();
        insta::assert_snapshot!(path.file_stem().unwrap().to_str().unwrap(), shown);
    }
    // That one needs a large policy, and the end-to-end suite has it.
    assert_eq!(unseen, [Code::Unproved]);
}
