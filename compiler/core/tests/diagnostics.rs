//! One case for each of the compiler's codes.
//!
//! `diagnostics/CODE.skillguard` draws that code and no other, and `diagnostics/CODE.snap` is what
//! the terminal shows of it. The JSON files beside them are the schemas that the cases name.
#![allow(clippy::disallowed_methods, clippy::unwrap_used)]

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use skillguard_compiler::{Code, Options, analyze, report};

/// Makes a test of each case, and the list of the codes that have one.
macro_rules! cases {
    ($($test:ident: $code:ident,)*) => {
        const CODES_WITH_A_CASE: &[Code] = &[$(Code::$code),*];

        $(
            #[test]
            fn $test() {
                check_case(Code::$code);
            }
        )*
    };
}

cases! {
    missing_lease: MissingLease,
    incomplete_lease: IncompleteLease,
    missing_freshness: MissingFreshness,
    claim_as_evidence: ClaimAsEvidence,
    unchecked_source: UncheckedSource,
    weak_freshness: WeakFreshness,
    skippable_deny: SkippableDeny,
    sender_picked_key: SenderPickedKey,
    never_allowed: NeverAllowed,
    assertion_fails: AssertionFails,
    vacuous_assertion: VacuousAssertion,
    unproved: Unproved,
    redundant_guard: RedundantGuard,
    unreachable_phase: UnreachablePhase,
    unused: Unused,
    waived: Waived,
    syntax: Syntax,
    unknown_field: UnknownField,
    type_mismatch: TypeMismatch,
    unknown_value: UnknownValue,
    unknown_name: UnknownName,
    duplicate: Duplicate,
    misplaced: Misplaced,
    missing: Missing,
    cycle: Cycle,
    unreadable_file: UnreadableFile,
    bad_schema: BadSchema,
    unchecked_keyword: UncheckedKeyword,
    bad_binding: BadBinding,
    hidden_built_in: HiddenBuiltIn,
    guessed_value: GuessedValue,
    too_large: TooLarge,
}

#[test]
fn every_code_of_the_compiler_has_a_case() {
    for code in Code::ALL.iter().filter(|code| !code.is_from_audit()) {
        let name = code.name();
        assert!(CODES_WITH_A_CASE.contains(code), "{name} has no case");
    }
}

/// The files of the cases, by their bare names, so that no snapshot holds the checkout's path.
fn case_files() -> BTreeMap<PathBuf, String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/diagnostics");
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let extension = path.extension().unwrap_or_default();
        if extension == "skillguard" || extension == "json" {
            let text = fs::read_to_string(&path).unwrap();
            files.insert(path.file_name().unwrap().into(), text);
        }
    }
    // It hides the built-in policy of that name.
    files.insert("std/git".into(), r#"deny command "git gc ...""#.to_owned());
    files
}

fn check_case(code: Code) {
    let policy = PathBuf::from(format!("{}.skillguard", code.name()));
    let analysis = analyze(&policy, &case_files(), &Options::default()).unwrap();
    let diagnostics = analysis.diagnostics.iter();
    let shown: String = diagnostics
        .map(|found| report::human(found, &analysis.sources, false))
        .collect();

    let mut codes = analysis.codes();
    codes.dedup();
    assert_eq!(codes, [code], "the case draws:\n{shown}");

    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path("diagnostics");
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(code.name(), shown));
}
