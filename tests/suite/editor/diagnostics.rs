//! Findings as the author types, and their fixes.

use serde_json::json;

use super::client::{Editor, POLICY, each, edited, list, text_in};
use crate::support::Folder;

const FRESHNESS: &str = "  require G6: state.presence_observed_at fresher_than 30s\n";

#[test]
fn a_deleted_line_is_flagged_with_the_request_that_gets_in() {
    let mut editor = Editor::on_example("front-door");
    editor.shows(POLICY, &[]);
    editor.replace(POLICY, FRESHNESS, "");
    let found = editor.shows(POLICY, &["missing-freshness"])[0].clone();
    assert!(
        found["message"].as_str().unwrap().contains("is a day old"),
        "{found}"
    );
    let link = found["codeDescription"]["href"].as_str().unwrap();
    let explanation = std::fs::read_to_string(link.strip_prefix("file://").unwrap()).unwrap();
    assert!(explanation.contains("Fresh evidence is"), "{explanation}");
    let hover = editor.ask("hover", POLICY, "action \"unl|ock").to_string();
    assert!(hover.contains("This request gets in"), "{hover}");

    let request = found["data"]["counterexample"].to_string();
    editor.folder.pipe("eval .", &request).exits(1);
    editor.folder.write(POLICY, &editor.texts[POLICY]);
    editor.folder.pipe("eval .", &request).exits(0);
}

#[test]
fn each_quick_fix_clears_its_finding() {
    // What to replace and with what, the finding that follows, where to ask, the fix to take, and
    // the findings that are left after it.
    let cases = [
        (
            FRESHNESS,
            "",
            "missing-freshness",
            "deny| D1",
            "Require fresh evidence",
            &[][..],
        ),
        (
            FRESHNESS,
            "",
            "missing-freshness",
            "action \"|unlock",
            "Ask for confirmation",
            &[],
        ),
        (
            FRESHNESS,
            "",
            "missing-freshness",
            "action \"|unlock",
            "Waive `missing-freshness`, with a reason",
            &["missing"],
        ),
        (
            "require G3: state.lease.scope includes action",
            "",
            "incomplete-lease",
            "use| root",
            "Add the missing lease parts",
            &[],
        ),
        (
            "state.deny_mode in",
            "state.deny_mdoe in",
            "unknown-field",
            "deny_md|oe",
            "Change to `deny_mode`",
            &[],
        ),
        (
            "use root",
            "args { f?: bool } deny args.f == true use root",
            "skippable-deny",
            "deny| args",
            "Turn the `deny` into a `require`",
            &[],
        ),
    ];
    let mut editor = Editor::on_example("front-door");
    let original = editor.texts[POLICY].clone();
    let uri = editor.uri(POLICY);
    for (from, to, code, place, title, left) in cases {
        editor.set(POLICY, &original.replace(from, to));
        editor.shows(POLICY, &[code]);
        let actions = editor.ask("codeAction", POLICY, place);
        let action = list(&actions)
            .find(|action| action["title"] == title)
            .unwrap_or_else(|| panic!("no fix {title:?} among {actions:#}"));
        let fixed = edited(&editor.texts[POLICY], &action["edit"]["changes"][&uri]);
        editor.set(POLICY, &fixed);
        editor.shows(POLICY, left);
    }
}

#[test]
fn a_half_written_action_does_not_hide_the_flaws_of_another() {
    let mut editor = Editor::on_example("front-door");
    editor.replace(POLICY, FRESHNESS, "");
    editor.replace(
        POLICY,
        "/// Opens",
        "action \"new\" {\n  effect stdout\n  require state.deny_mode ==\n}\n/// Opens",
    );
    editor.shows(POLICY, &["syntax", "missing-freshness"]);
}

#[test]
fn ranges_count_utf16_units_on_any_line_ends() {
    let mut editor = Editor::new(Folder::copy_of("front-door"));
    let with_crlf = editor.folder.read(POLICY).replace('\n', "\r\n");
    editor.open(POLICY, &format!("\u{feff}{with_crlf}"));
    editor.replace(
        POLICY,
        "  use root",
        "  require state.current_commit != \"🔑é🔑\" use root",
    );
    editor.replace(POLICY, "🔑\" use", "🔑\" require state.nigth use");
    editor.replace(POLICY, "nigth", "nigth exists");
    let found = editor.shows(POLICY, &["unknown-field"])[0].clone();
    assert_eq!(text_in(&editor.texts[POLICY], &found["range"]), "nigth");
    assert_eq!(
        found["relatedInformation"][0]["location"]["uri"],
        editor.uri("state.schema.json")
    );
}

#[test]
fn a_change_to_a_schema_or_an_import_reaches_policies_that_are_not_open() {
    let policy = r#"skill "s" import "../common.skillguard" schema state "state.json"
        action "a" { effect stdout use calm }"#;
    let schema = r#"{"properties": {"calm": {"type": "boolean"}}}"#;
    let skill = "my skill é/policy.skillguard";
    let state = "my skill é/state.json";
    let shared = "common.skillguard";
    let files = [
        (skill, policy),
        (state, schema),
        (shared, "guard calm { require state.calm == true }"),
    ];
    let mut editor = Editor::new(Folder::new(&files));
    editor.open_file(shared);
    editor.replace(shared, "guard calm", "guard quiet");
    editor.shows(skill, &["unknown-name"]);
    editor.replace(shared, "guard quiet", "guard calm");
    editor.shows(skill, &[]);

    editor.open_file(state);
    editor.replace(state, "boolean", "string");
    editor.shows(shared, &["type-mismatch"]);
    editor.replace(state, "}}}", "}}");
    editor.shows(state, &["bad-schema"]);
    editor.notify(
        "textDocument/didClose",
        json!({"textDocument": {"uri": editor.uri(state)}}),
    );
    editor.shows(state, &[]);

    // The server notices by itself, since an open file depends on it.
    editor.folder.write(state, schema.replace("calm", "quiet"));
    editor.shows(shared, &["unknown-field"]);
}

#[test]
fn folders_come_and_go_and_so_do_their_policies() {
    let flawed = "skill \"s\" action \"a\" { }";
    let folder = Folder::new(&[
        ("one/policy.skillguard", flawed),
        ("two/policy.skillguard", flawed),
        ("three/policy.skillguard", flawed),
    ]);
    let mut editor = Editor::start(
        folder,
        &["one", "two"],
        json!({"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": true}}}),
    );
    editor.wait_for(|message| message["method"] == "client/registerCapability");
    editor.shows("one/policy.skillguard", &["missing"]);
    editor.shows("two/policy.skillguard", &["missing"]);
    let named = |name: &str| json!([{"uri": editor.uri(name), "name": name}]);
    let event = json!({"event": {"added": named("three"), "removed": named("one")}});
    editor.notify("workspace/didChangeWorkspaceFolders", event);
    editor.shows("one/policy.skillguard", &[]);
    editor.shows("three/policy.skillguard", &["missing"]);

    editor.folder.write("two/new/policy.skillguard", flawed);
    std::fs::remove_file(editor.folder.path("two/policy.skillguard")).unwrap();
    let created = json!({"uri": editor.uri("two/new/policy.skillguard"), "type": 1});
    let deleted = json!({"uri": editor.uri("two/policy.skillguard"), "type": 3});
    editor.notify(
        "workspace/didChangeWatchedFiles",
        json!({"changes": [created, deleted]}),
    );
    editor.shows("two/new/policy.skillguard", &["missing"]);
    editor.shows("two/policy.skillguard", &[]);
}

#[test]
fn an_untitled_buffer_finds_the_workspaces_schema() {
    let mut editor = Editor::new(Folder::copy_of("front-door"));
    editor.open(
        "untitled:Untitled-1",
        &editor.folder.read(POLICY).replace(FRESHNESS, ""),
    );
    editor.shows("untitled:Untitled-1", &["missing-freshness"]);
    let fixes = editor.ask("codeAction", "untitled:Untitled-1", "use| root");
    assert!(
        fixes[0]["edit"]["changes"]["untitled:Untitled-1"].is_array(),
        "{:?}",
        each(&fixes, "title")
    );
}

#[test]
fn a_lens_runs_its_test_on_the_unsaved_text() {
    let mut editor = Editor::on_example("front-door");
    let lenses = editor.ask("codeLens", POLICY, "|");
    assert_eq!(list(&lenses).count(), 5);
    let command = &lenses[1]["command"];
    assert_eq!(
        editor.request("workspace/executeCommand", command.clone())["passed"],
        true
    );
    editor.replace(POLICY, "30s", "5m");
    let failed = editor.request("workspace/executeCommand", command.clone());
    assert_eq!(failed["passed"], false, "{failed}");
    let message = failed["message"].as_str().unwrap();
    assert!(message.contains(r#"actual: deny ["G5"]"#), "{message}");
}

#[test]
fn skill_md_shows_what_the_policy_leaves_uncovered() {
    let text =
        "# Tidy\n\nAsk the user before pushing.\n\n```sh\ngit push\n```\n\nThen run `clean.sh`.\n";
    let files = [
        ("SKILL.md", text),
        ("clean.sh", "rm -r ~/work"),
        ("policy.skillguard", "skill \"s\""),
        ("other/SKILL.md", text),
    ];
    let mut editor = Editor::new(Folder::new(&files));
    let found = editor.shows("SKILL.md", &["prose-only-gate", "uncovered-action"]);
    assert_eq!(
        [0, 1].map(|at| text_in(text, &found[at]["range"])),
        ["git push", "clean.sh"]
    );
    editor.open(
        POLICY,
        "skill \"s\" action \"a\" { effect delete script \"clean.sh\" confirm \"why\" }",
    );
    editor.shows("SKILL.md", &["prose-only-gate"]);
    editor.open("SKILL.md", &text.replace("git push", "git status"));
    editor.shows("SKILL.md", &[]);
}
