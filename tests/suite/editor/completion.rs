//! What is offered where.

use serde_json::{Value, json};

use super::client::{Editor, POLICY, each, edited, list, position};
use crate::support::Folder;

const HEAD: &str = r#"skill "s"
schema state {
  mode: "home" | "away", armed: bool, seen_at: number, name: string, tags: ["a" | "b"],
  sensors: { "lock.front": { open: bool } }, readings: [{ celsius: number }],
}
let cap = 5
phases idle, busy
hole why: ["rent", "fun"] "Why?"
guard from_issuer(who) { require state.name == who }
action "pay" { effect stdout args { amount: number } }
"#;

/// What `ACTION` stands for in a case.
const ACTION: &str = "action \"x\" {\n  effect stdout\n  args { to: url }\n ";

/// Opens `HEAD` with the marked text after it. Gives the whole text, and the completions at the
/// `^`.
fn offered(editor: &mut Editor, marked: &str) -> (String, Value) {
    let marked = HEAD.to_owned() + &marked.replace("ACTION", ACTION);
    let text = marked.replace('^', "");
    editor.open(POLICY, &text);
    let place = editor.place_at(POLICY, position(&text, marked.find('^').unwrap()));
    (text, editor.request("textDocument/completion", place))
}

#[test]
fn each_place_offers_what_fits_and_not_what_does_not() {
    let cases = [
        ("^", "action guard test", "require"),
        ("act^", "action", "effect"),
        ("^", "deny confirm replan", "by"),
        ("deny ^", "command tool reads sends runs", "state.mode"),
        ("deny runs downloaded ^", "except because", "action"),
        ("ACTION reads \"**\" ^\n}", "except", "because"),
        ("confirm label: ^", "script http", "state.mode"),
        ("deny command \"x\" ^", "except because", "action"),
        ("import ^", "\"std/git\"", "action"),
        (
            "import \"std/git\" except force, ^",
            "force discard",
            "publish",
        ),
        ("ACTION limit 1 per 1h ^\n}", "by else", "and"),
        (
            "ACTION limit 1 per 1h by ^\n}",
            "session args.to",
            "require",
        ),
        ("ACTION from idle -> busy ^\n}", "else", "and"),
        ("ACTION from idle -> busy on ^\n}", "success", "cancel"),
        ("ACTION require state.host.^\n}", "session hour", "mode"),
        ("ACTION ^\n}", "require effect script", "action else"),
        ("guard g {\n  ^\n}", "require use", "effect"),
        ("test \"t\" {\n  ^", "given send expect", "require"),
        (
            "test \"t\" { send \"pay\" expect deny\n  ^ }",
            "given",
            "state.mode",
        ),
        ("test \"t\" { send \"^\" }", "\"pay\"", "given"),
        (
            "ACTION require armed: state.armed == true }\ntest \"t\" { send \"x\" expect deny [^] }",
            "\"armed\"",
            "given",
        ),
        ("assert \"a\" { never \"pay\" ^ }", "when after", "and else"),
        (
            "assert \"a\" { never \"pay\" when state.armed == true ^ }",
            "and or",
            "else",
        ),
        (
            "ACTION }\nassert \"a\" { never \"x\" when args.^ }",
            "to",
            "amount",
        ),
        ("test \"t\" { set state.mode = ^ }", "\"home\"", "given"),
        (
            "ACTION require ^\n}",
            "state.mode args.to hole.why envelope.sender_id len",
            "args.amount",
        ),
        ("ACTION require G1: sta^", "state.armed", "require"),
        (
            "ACTION require state.^\n  require state.armed == true\n}",
            "mode sensors host",
            "state",
        ),
        ("ACTION require state.mo^de == 1 }", "mode", "=="),
        (
            "ACTION require state.sensors[\"^\"] }",
            "\"lock.front\"",
            "mode",
        ),
        (
            "ACTION require state.sensors[\"lock.front\"].^ }",
            "open",
            "mode",
        ),
        ("ACTION require args.^ }", "to", "amount"),
        (
            "ACTION require hole.why == ^ }",
            "\"rent\" \"fun\"",
            "\"home\"",
        ),
        (
            "ACTION require state.mode ^ }",
            "== in like",
            "fresher_than includes <",
        ),
        (
            "ACTION require state.seen_at f^ }",
            "fresher_than <=",
            "like includes",
        ),
        ("ACTION deny state.tags ^ }", "includes", "like <"),
        ("ACTION require len(state.tags) ^ }", "<", "includes"),
        ("ACTION require host(args.to) ^ }", "like", "<"),
        (
            "ACTION require state.mode == \"h^\n}",
            "\"home\" \"away\"",
            "cap",
        ),
        (
            "ACTION require state.mode not in [\"home\", ^] }",
            "\"away\"",
            "true",
        ),
        (
            "ACTION require state.tags includes ^ }",
            "\"a\" \"b\"",
            "\"home\"",
        ),
        (
            "ACTION require state.armed != ^ }",
            "true false",
            "state.name",
        ),
        ("ACTION require state.seen_at < ^ }", "cap", "who"),
        (
            "guard g(name) { require state.name == ^ }",
            "name envelope.sender_id action",
            "who",
        ),
        (
            "ACTION require state.name == envelope.sender_id ^ }",
            "else and require",
            "==",
        ),
        (
            "ACTION require all r in state.readings { r.^ } }",
            "celsius",
            "mode",
        ),
        (
            "ACTION require all r in state.readings { r.celsius ^ } }",
            "<",
            "like",
        ),
        (
            "ACTION require state.seen_at fresher_than ^ }",
            "30s",
            "state.mode",
        ),
        (
            "ACTION require state.armed == true else ^ }",
            "confirm replan",
            "allow",
        ),
        ("ACTION use ^\n}", "from_issuer operator_lease", "cap"),
        ("ACTION from idle, ^ }", "busy", "cap"),
        ("ACTION from idle -> ^ }", "busy", "cap"),
        ("ACTION effect physical, ^ }", "payment", "idle"),
        ("ACTION waive ^ }", "missing-lease", "syntax"),
        ("action \"y\" { args { a: ^ } }", "string url", "state.mode"),
        ("on ^", "cancel task.progress", "action"),
        ("// a comment on state.^", "", "mode action"),
    ];
    let mut editor = Editor::new(Folder::new(&[]));
    for (marked, wanted, unwanted) in cases {
        let (_, items) = offered(&mut editor, marked);
        let labels = each(&items, "label");
        for label in wanted.split_whitespace() {
            assert!(
                labels.contains(&label),
                "{marked}: no {label} in {labels:?}"
            );
        }
        for label in unwanted.split_whitespace() {
            assert!(!labels.contains(&label), "{marked}: {label} is offered");
        }
    }
}

#[test]
fn a_choice_replaces_what_was_typed() {
    let cases = [
        (
            true,
            "ACTION require state.sensors.lo^ }",
            "lock.front",
            "state.sensors[\"lock.front\"] }",
        ),
        (
            true,
            "ACTION require state.mode == \"h^x\" }",
            "\"home\"",
            "== \"home\" }",
        ),
        (
            true,
            "ACTION use fr^ }",
            "from_issuer",
            "use from_issuer(${1:who}) }",
        ),
        (
            false,
            "ACTION use fr^ }",
            "from_issuer",
            "use from_issuer(who) }",
        ),
        (false, "gu^", "guard", "\nguard name {\n  \n}"),
    ];
    for (snippets, marked, label, ending) in cases {
        let completion = json!({"completionItem": {"snippetSupport": snippets}});
        let capabilities = json!({"textDocument": {"completion": completion}});
        let mut editor = Editor::start(Folder::new(&[]), &[], capabilities);
        let (text, items) = offered(&mut editor, marked);
        let chosen = list(&items).find(|item| item["label"] == label).unwrap();
        let result = edited(&text, &json!([chosen["textEdit"]]));
        assert!(result.ends_with(ending), "{marked} became:\n{result}");
    }
}

/// The labels that are offered at the `^`, in a skill that has other files beside it.
fn offered_among_files(marked: &str) -> Vec<String> {
    let team = r#"import "rules/more.skillguard"
        deny no-push: command "git push ..."
        deny "two words": command "git pull ...""#;
    let mut editor = Editor::new(Folder::new(&[
        ("team.skillguard", team),
        ("rules/more.skillguard", r#"deny nested: command "x ...""#),
        ("state.schema.json", "{}"),
        ("node_modules/other.skillguard", ""),
    ]));
    editor.open("unsaved.skillguard", "");
    let (_, items) = offered(&mut editor, marked);
    let labels = each(&items, "label");
    labels.into_iter().map(str::to_owned).collect()
}

#[test]
fn an_import_offers_the_other_policy_files_and_then_the_built_in_ones() {
    for marked in ["import ^", "import \"^\"", "import \"te^"] {
        let labels = offered_among_files(marked);
        let expected = [
            "\"rules/more.skillguard\"",
            "\"team.skillguard\"",
            "\"unsaved.skillguard\"",
            "\"std/baseline\"",
        ];
        assert_eq!(labels[..4], expected, "{marked}");
    }
}

#[test]
fn except_offers_the_labels_of_that_import_alone() {
    for marked in [
        "import \"std/git\"\nimport \"team.skillguard\" except ^",
        "import \"team.skillguard\" except ^\nimport \"std/git\"",
        "import \"team.skillguard\" except no^",
        "import \"team.skillguard\" except \"two words\", ^",
    ] {
        let labels = offered_among_files(marked);
        assert_eq!(labels, ["nested", "no-push", "\"two words\""], "{marked}");
    }
}

#[test]
fn except_offers_the_labels_that_a_built_in_policy_imports() {
    let labels = offered_among_files("import \"std/baseline\" except ^");
    assert!(labels.contains(&"force".to_owned()), "{labels:?}");
}
