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
    let code_of = |finding: &Value| Code::named(finding["detector"].as_str().unwrap()).unwrap();
    let found: BTreeSet<_> = findings(skill, arguments).iter().map(code_of).collect();
    assert_eq!(found, expected.iter().copied().collect());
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
