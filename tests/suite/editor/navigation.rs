//! Hover, definitions, references, rename, and the views of a whole file.

use serde_json::{Value, json};

use super::client::{Editor, POLICY, each, edited, list, text_in};
use crate::support::Folder;

/// The Markdown of the hover at the `|`.
fn hover(editor: &mut Editor, marked: &str) -> String {
    let hover = editor.ask("hover", POLICY, marked);
    hover["contents"]["value"].as_str().unwrap_or("").to_owned()
}

fn count_references(editor: &mut Editor, file: &str, marked: &str) -> usize {
    list(&editor.ask("references", file, marked)).count()
}

#[test]
fn hover_tells_types_trust_and_what_an_action_takes() {
    let mut editor = Editor::on_example("wallet");
    let cases = [
        (
            "state.lease.gran|tee",
            &["state.lease.grantee: a string", "Trusted"][..],
        ),
        ("envelope.sender|_id", &["host attests"]),
        ("args.amo|unt > 0", &["a number", "A claim"]),
        (
            "hole.pur|pose != ",
            &[
                "one of \"invoice\"",
                "What is this payment for?",
                "a model answers",
            ],
        ),
        ("<= c|ap", &["param cap = 500", "What may be paid"]),
        ("use lease|_from", &["guard lease_from(issuer) {"]),
        (
            "action \"se|nd\"",
            &[
                "high privilege",
                "from quoted -> idle",
                "issuer == \"treasurer\"",
                "envelope.sender_id in",
            ],
        ),
        ("in_fu|ture", &["not freshness"]),
        ("effect pay|ment", &["High privilege"]),
    ];
    for (place, wanted) in cases {
        let shown = hover(&mut editor, place);
        for text in wanted {
            assert!(shown.contains(text), "{place}: no {text:?} in:\n{shown}");
        }
    }
}

#[test]
fn an_authors_comment_stays_text_in_a_hover() {
    let mut editor = Editor::on_example("wallet");
    editor.replace(POLICY, "What may be paid", "![x](https://a.example) <b>");
    let shown = hover(&mut editor, "<= c|ap");
    assert!(
        shown.contains(r"\!\[x\](https://a.example) \<b\>"),
        "{shown}"
    );
}

#[test]
fn definitions_lead_into_imports_schemas_and_scripts() {
    let mut editor = Editor::on_example("front-door");
    let cases = [
        ("use root|_lease", POLICY, "root_lease"),
        ("state.lease.iss|uer", "state.schema.json", "\"issuer\""),
        ("schema state \"sta|te", "state.schema.json", ""),
        ("scripts/unl|ock.sh", "scripts/unlock.sh", ""),
        ("given \"fix|tures", "fixtures/at-home.json", ""),
        ("send \"unl|ock", POLICY, "\"unlock(front_door)\""),
    ];
    for (place, file, text) in cases {
        let found = editor.ask("definition", POLICY, place);
        assert_eq!(found["uri"], editor.uri(file), "{place}");
        assert_eq!(
            text_in(&editor.folder.read(file), &found["range"]),
            text,
            "{place}"
        );
    }
}

#[test]
fn references_find_the_uses_of_a_field_and_of_an_action() {
    let mut editor = Editor::on_example("front-door");
    assert_eq!(count_references(&mut editor, POLICY, "state.deny|_mode"), 2);
    assert_eq!(count_references(&mut editor, POLICY, "action \"unl|ock"), 6);
}

const SHARED: &str = "let cap = 5
guard small(least) { require args.n <= cap and args.n > least }
guard spare { require args.n != cap }
";
const SKILL: &str = r#"skill "s" import "../common.skillguard"
action "go {way}" for way in ["up"] {
  effect stdout args { n: number } use small(0) limit cap per 1h
}
"#;

/// An editor on two skills that import one file, with the first of them open.
fn repository() -> Editor {
    let files = [
        ("common.skillguard", SHARED),
        ("a/policy.skillguard", SKILL),
        ("b/policy.skillguard", SKILL),
        ("c/policy.skillguard", ""),
    ];
    let mut editor = Editor::new(Folder::new(&files));
    // Once the empty policy is flagged, the folders have been searched.
    editor.shows("c/policy.skillguard", &["missing"]);
    editor.open_file("a/policy.skillguard");
    editor
}

#[test]
fn a_rename_reaches_every_skill_that_shares_the_name() {
    let mut editor = repository();
    let references = count_references(&mut editor, "a/policy.skillguard", "use sm|all");
    assert_eq!(references, 3);
    let renamed_range = editor.ask("prepareRename", "a/policy.skillguard", "limit c|ap");
    assert_eq!(text_in(SKILL, &renamed_range), "cap");
    assert_eq!(
        editor.ask("prepareRename", "a/policy.skillguard", "eff|ect"),
        Value::Null
    );
    let changes = editor.ask("rename", "a/policy.skillguard", "limit c|ap")["changes"].clone();
    for (file, text) in [
        ("common.skillguard", SHARED),
        ("a/policy.skillguard", SKILL),
        ("b/policy.skillguard", SKILL),
    ] {
        assert_eq!(
            edited(text, &changes[editor.uri(file)]),
            text.replace("cap", "renamed")
        );
    }
    let changes = editor.ask("rename", "a/policy.skillguard", "for w|ay")["changes"].clone();
    assert_eq!(
        edited(SKILL, &changes[editor.uri("a/policy.skillguard")]),
        SKILL.replace("way", "renamed")
    );
}

#[test]
fn a_rename_that_could_change_a_meaning_is_refused() {
    let mut editor = repository();
    for (name, why) in [
        ("least", "is taken"),
        ("two words", "not a name"),
        ("", "not a name"),
        ("require", "would break"),
        ("5", "would break"),
    ] {
        let mut params = editor.place("a/policy.skillguard", "limit c|ap");
        params["newName"] = json!(name);
        let response = editor.response("textDocument/rename", params);
        let message = response["error"]["message"].as_str().unwrap_or("");
        assert!(message.contains(why), "{name:?}: {response}");
    }
}

#[test]
fn symbols_and_folds_follow_the_structure() {
    let mut editor = Editor::on_example("wallet");
    let symbols = editor.ask("documentSymbol", POLICY, "|");
    assert_eq!(
        each(&symbols, "name")[..10].join(" "),
        "wallet cap idle quoted near_peers purpose lease_from quote send cancel"
    );
    assert_eq!(
        each(&symbols[8]["children"], "name").join(" "),
        "funded payee small routine hourly budget"
    );
    let found = editor.request("workspace/symbol", json!({"query": "LsFrm"}));
    assert_eq!(each(&found, "name"), ["lease_from"]);

    editor.set(
        POLICY,
        "// one\n// two\nguard g {\n  require state.deny_mode in [\n    \"a\",\n  ]\n}\n",
    );
    let folds = editor.ask("foldingRange", POLICY, "|");
    let lines: Value = list(&folds)
        .map(|fold| json!([fold["startLine"], fold["endLine"]]))
        .collect();
    assert_eq!(lines, json!([[0, 1], [2, 5], [3, 4]]));

    let mut plain = Editor::start(Folder::copy_of("wallet"), &[], json!({}));
    plain.open_file(POLICY);
    assert_eq!(
        plain.ask("documentSymbol", POLICY, "|")[0]["location"]["uri"],
        plain.uri(POLICY)
    );
}

#[test]
fn formatting_keeps_line_ends_and_leaves_a_broken_file_alone() {
    let mut editor = Editor::on_example("front-door");
    let tidy = editor.texts[POLICY].replace('\n', "\r\n");
    editor.set(POLICY, &tidy);
    assert_eq!(editor.ask("formatting", POLICY, "|"), json!([]));
    editor.replace(POLICY, "  effect physical\r\n", "effect   physical ");
    let edits = editor.ask("formatting", POLICY, "|");
    assert_eq!(edited(&editor.texts[POLICY], &edits), tidy);
    editor.replace(POLICY, "==", "=");
    assert_eq!(editor.ask("formatting", POLICY, "|"), Value::Null);
}

#[test]
fn semantic_tokens_tell_a_keyword_from_a_field_of_its_name() {
    let mut editor = Editor::new(Folder::new(&[]));
    let text = r#"skill "🔑" // 🔑
guard g { require args.limit < 1 }
action "a" { args { limit: number } use g }"#;
    editor.open(POLICY, text);
    let tokens = editor.ask("semanticTokens/full", POLICY, "|");
    let data: Vec<u32> = serde_json::from_value(tokens["data"].clone()).unwrap();

    // Positions in the server's legend, and the bits of its modifiers.
    const KEYWORD: u32 = 0;
    const OPERATOR: u32 = 1;
    const STRING: u32 = 2;
    const NUMBER: u32 = 3;
    const COMMENT: u32 = 4;
    const NAMESPACE: u32 = 5;
    const PROPERTY: u32 = 6;
    const FUNCTION: u32 = 7;
    const DECLARATION: u32 = 1;
    const CLAIM: u32 = 2;
    // Lines and columns since the token before, then the length, the type and the modifiers.
    let expected = [
        [0, 0, 5, KEYWORD, 0],
        [0, 6, 4, STRING, 0],
        [0, 5, 5, COMMENT, 0],
        [1, 0, 5, KEYWORD, 0],
        [0, 6, 1, FUNCTION, DECLARATION],
        [0, 4, 7, KEYWORD, 0],
        [0, 8, 4, NAMESPACE, 0],
        [0, 5, 5, PROPERTY, CLAIM],
        [0, 6, 1, OPERATOR, 0],
        [0, 2, 1, NUMBER, 0],
    ];
    assert_eq!(data[..expected.len() * 5], expected.concat());
}
