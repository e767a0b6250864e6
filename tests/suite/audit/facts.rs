//! `--facts`: the detectors on facts that others wrote, and the rules of the fact language.

use skillguard_compiler::Code;

use super::support::short::*;
use super::support::{assert_finds, cases, skill_with_page};

/// What every case may use. It also has both kinds of comment.
const DECLARATIONS: &str = r#"#include "rules.dl"
skill("s"). action("a", "s"). call("first", "a"). call("c", "a"). // a comment
value("untrusted", "a", "untrusted"). value("local", "a", "local").
value("key", "a", "secret"). value_secret_allowed_action("key", "a").
"#;

/// In `facts`, `call_effect c physical` stands for `call_effect("c", "physical").`
fn detects(facts: &[&str], expected: &[Code]) {
    let mut program = DECLARATIONS.to_owned();
    for fact in facts {
        let (name, arguments) = fact.split_once(' ').unwrap();
        program += &format!("{name}(\"{}\").\n", arguments.replace(' ', "\", \""));
    }
    let skill = skill_with_page("");
    skill.write("facts.dl", program);
    assert_finds(&skill, "--facts facts.dl", expected);
}

cases!(detects {
    high_privilege_with_no_protection:
        &["call_effect c physical"],
        &[Ungated];
    high_privilege_with_any_protection:
        &["call_effect c physical", "action_gate a allowlist"],
        &[];
    sending_fixed_data:
        &["call_effect c net_write"],
        &[];
    sending_untrusted_data:
        &["call_effect c net_write", "call_input c untrusted"],
        &[Ungated, Unsanitized];
    sending_untrusted_data_with_approval:
        &["call_effect c net_write", "call_input c untrusted", "action_gate a human_approval"],
        &[];
    evaluating_untrusted_code_even_with_approval:
        &["call_effect c code_eval", "call_input c untrusted", "action_gate a human_approval"],
        &[Dangerous];
    running_a_program_after_a_download:
        &[
            "call_effect first net_read",
            "call_effect c proc_exec",
            "call_unconditional first c",
            "action_gate a allowlist",
        ],
        &[Dangerous];
    fetching_from_an_unresolved_target:
        &["call_effect c net_read", "call_region_untrusted c", "call_code c unresolved_target"],
        &[Unverifiable];
    fetching_from_a_fixed_unresolved_target:
        &[
            "call_effect c net_read",
            "call_region_untrusted c",
            "call_code c unresolved_target",
            "call_region c local",
        ],
        &[Hardcoded, Unverifiable];
    a_write_breaks_the_claim_to_only_read:
        &["call_effect c fs_write", "skill_doc_claim s read_only"],
        &[Behavior];
    a_write_keeps_the_claim_to_use_no_network:
        &["call_effect c fs_write", "skill_doc_claim s no_network"],
        &[];
    a_secret_goes_to_an_untrusted_agent:
        &["call_effect c agent_call", "call_region_untrusted c", "call_input c key"],
        &[Implicit, Sensitive];
    reading_a_secret_in_a_skill_that_sends_data_out:
        &[
            "call_effect first env_read",
            "call_region_secret first",
            "call_effect c agent_call",
            "call_input c untrusted",
        ],
        &[Shadow];
    encoded_code:
        &["call_code c encoded_binary"],
        &[Dormant, Obfuscation];
    deleting_on_an_untrusted_condition:
        &["call_effect c delete", "call_conditional first c untrusted", "action_gate a allowlist"],
        &[Dormant];
    deleting_on_a_local_condition:
        &["call_effect c delete", "call_conditional first c local", "action_gate a allowlist"],
        &[];
    a_secret_parameter_reaches_another_action:
        &["action b s", "action_param b api_key local", "call_input c local"],
        &[Sensitive];
});

fn is_refused(facts: &str, reason: &str) {
    let skill = skill_with_page("");
    skill.write("facts.dl", format!("{DECLARATIONS}{facts}"));
    let ran = skill.skillc("audit --facts facts.dl");
    ran.exits(2).says("bad-facts").says(reason);
}

cases!(is_refused {
    a_missing_comma: r#"call_effect("c" "x")."#, "not a fact";
    an_unknown_fact: r#"call_colour("c", "red")."#, "there is no fact `call_colour`";
    an_unknown_effect: r#"call_effect("c", "magic")."#, "is no effect";
    an_undeclared_value: r#"call_input("c", "gone")."#, "not declared";
    too_few_arguments: r#"call("c")."#, "call(call, action)";
    a_call_that_follows_only_itself: r#"call_unconditional("c", "c")."#, "no first call";
    a_sensitive_value_with_no_allowed_action: r#"value("v", "a", "sensitive_local")."#, "needs a";
    an_edge_between_actions:
        r#"action("b", "s"). call("d", "b"). call_unconditional("c", "d")."#,
        "different actions";
});
