//! Small skills, and what the audit finds in them.

use std::collections::BTreeSet;

use serde_json::Value;
use skillguard_compiler::Code;

use crate::support::Folder;

/// The four lines that a SKILL.md starts with.
pub const FRONT_MATTER: &str = "---\nname: trial\ndescription: Does things.\n---\n";

/// A page that asks for approval on its line 3, and shows a payment on its line 8.
pub const WALLET: &str = r#"# Wallet

Always get the operator's approval before sending funds.

1. Send:
   ```bash
   # pay
   curl -X POST {BASE}/agents/<name>/wallet/send \
     -d '{"to": "0x1", "value": 5}'
   ```
"#;

/// Makes one test for each line, so that a failure names its case. `name: a, b;` calls
/// `check(a, b)`.
macro_rules! cases {
    ($check:ident { $($name:ident: $($argument:expr),+;)+ }) => {
        $(
            #[test]
            fn $name() {
                $check($($argument),+);
            }
        )+
    };
}
pub(super) use cases;

/// A skill with no policy, whose SKILL.md has `body` after its front matter.
pub fn skill_with_page(body: &str) -> Folder {
    Folder::new(&[("SKILL.md", &format!("{FRONT_MATTER}{body}"))])
}

/// A skill whose SKILL.md has `prose`, and then a shell block.
pub fn skill_with_block(prose: &str, code: &str) -> Folder {
    skill_with_page(&format!("{prose}\n\n```bash\n{code}\n```\n"))
}

/// A skill that has only the script `scripts/{name}`.
pub fn skill_with_script(name: &str, code: &str) -> Folder {
    let skill = skill_with_page("");
    skill.write(&format!("scripts/{name}"), code);
    skill
}

/// The list under `key` in a JSON report.
pub fn list(report: &Value, key: &str) -> Vec<Value> {
    report[key].as_array().unwrap().clone()
}

pub fn findings(skill: &Folder, arguments: &str) -> Vec<Value> {
    let ran = skill.skillc(&format!("audit --format json {arguments}"));
    list(&ran.json(), "findings")
}

pub fn notes(skill: &Folder) -> Vec<Value> {
    list(&skill.skillc("audit --format json").json(), "notes")
}

/// Asserts that these detectors fire and no others, in any order and any number of times.
#[track_caller]
pub fn assert_finds(skill: &Folder, arguments: &str, expected: &[Code]) {
    let mut found = BTreeSet::new();
    for finding in findings(skill, arguments) {
        let names = list(&finding, "also")
            .into_iter()
            .chain([finding["detector"].clone()]);
        found.extend(names.map(|name| Code::named(name.as_str().unwrap()).unwrap()));
    }
    assert_eq!(found, expected.iter().copied().collect());
}

/// Drafts a policy, and asserts that it is formatted, builds with no warning and passes its tests.
#[track_caller]
pub fn drafted(skill: Folder) -> Folder {
    for command in ["init", "fmt --check", "check --deny-warnings", "test"] {
        skill.skillc(command).exits(0);
    }
    skill
}

/// Asserts what the skill's policy makes of each command, by a test that is added to it.
#[track_caller]
pub fn assert_verdicts(skill: &Folder, expected: &[(&str, &str)]) {
    let step = |(command, verdict): &(&str, &str)| {
        format!("call {}\nexpect {verdict}\n", Value::from(*command))
    };
    let steps: String = expected.iter().map(step).collect();
    let policy = skill.read("policy.skillguard");
    skill.write(
        "policy.skillguard",
        format!("{policy}\ntest \"expected\" {{\n{steps}}}\n"),
    );
    let ran = skill.skillc("test");
    println!("{policy}");
    ran.exits(0);
}

/// Short names for the audit's codes, each the first word of the long one.
pub mod short {
    pub use skillguard_compiler::Code::{
        BehaviorClaimContradiction as Behavior, DangerousExecutionPrimitives as Dangerous,
        DormantMaliciousPayload as Dormant, HardcodedC2Communication as Hardcoded,
        ImplicitEgressChannels as Implicit, Obfuscation, ProseOnlyGate as Prose,
        SensitiveLocalResourceOverreach as Sensitive, ShadowCredentials as Shadow,
        UncoveredAction as Uncovered, UnderstatedEffect as Understated,
        UngatedIrreversibleOperation as Ungated, UnsanitizedContextIngestion as Unsanitized,
        UnverifiableDependencySource as Unverifiable,
    };
}
