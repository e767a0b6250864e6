//! Sources of state, and the command that fills holes.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::{Value, json};

use super::Machine;

const GUARDED: &str = r#"skill "trial"
schema state { id: integer, mode: string }
action "go" {
  effect stdout command "go"
  require state.id == 9007199254740993 deny state.mode == "away"
}"#;

#[test]
fn a_file_gives_the_state_and_a_flaw_in_it_denies() {
    let machine = Machine::with(GUARDED);
    machine
        .skillc("enable skill --host claude-code")
        .says("which nothing supplies");
    machine.configure("[[state]]\nfile = \"state.json\"");
    machine.gets("go", "deny no such file");
    let cases = [
        (
            "\u{feff}{\"id\": 9007199254740993,\r\n \"mode\": \"home\"}",
            "pass",
        ),
        (
            r#"{"id": 9007199254740992, "mode": "home"}"#,
            "deny state.id",
        ),
        (
            r#"{"id": 9007199254740993, "mode": "ho"#,
            "deny state: `state.json` is not a JSON object",
        ),
        (
            r#"{"id": 9007199254740993, "mode": "away", "mode": "home"}"#,
            "deny repeats a key",
        ),
        (r#"{"id": 9007199254740993}"#, "deny a `deny` depends on it"),
        (
            r#"{"id": 9007199254740993, "mode": ["away"]}"#,
            "deny a `deny` depends on it",
        ),
    ];
    for (state, expected) in cases {
        machine.folder.write("guard/state.json", state);
        machine.gets("go", expected);
    }
    machine.configure("[[state]]\nfile = \"../skill/state.json\"");
    machine.gets("go", "deny may not supply its own state");
}

#[test]
fn a_command_gives_the_state_unless_it_fails_or_hangs() {
    let machine = Machine::enforcing(GUARDED);
    machine.folder.write("guard/mode.json", "\"home\"");
    machine.configure(
        r#"[[state]]
        file = "mode.json"
        at = "mode"
        [[state]]
        command = ["sh", "state.sh"]
        timeout_ms = 2000"#,
    );
    let state = "echo '{\"id\": 9007199254740993}'";
    let cases = [
        ("", "pass"),
        ("; exit 3", "deny failed"),
        ("; exec sleep 30", "deny did not finish"),
        ("; yes", "deny more than 1 MiB"),
    ];
    for (then, expected) in cases {
        machine
            .folder
            .write("guard/state.sh", format!("{state}{then}"));
        machine.gets("go", expected);
    }
}

/// The lines of an HTTP request's head in lower case, and its body.
fn read_request(socket: &TcpStream) -> (Vec<String>, Value) {
    let mut reader = BufReader::new(socket);
    let lines = reader
        .by_ref()
        .lines()
        .map(|line| line.unwrap().to_lowercase());
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let length = head
        .iter()
        .find_map(|line| line.strip_prefix("content-length: "));
    let mut body = vec![0; length.unwrap().parse().unwrap()];
    reader.read_exact(&mut body).unwrap();
    (head, serde_json::from_slice(&body).unwrap())
}

/// Starts a stand-in for Home Assistant's REST API, and gives its URL. It answers the token
/// `secret` with the rendered template as text, and any other with 401.
pub fn home_assistant(render: impl Fn(&str) -> String + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for socket in listener.incoming() {
            let mut socket = socket.unwrap();
            let (head, body) = read_request(&socket);
            let is_authorized = head.contains(&"authorization: bearer secret".to_owned());
            let (status, text) = if is_authorized && head[0].starts_with("post /api/template ") {
                let text = render(body["template"].as_str().unwrap());
                // An error is an object with a `message`.
                let is_error = text.starts_with('{');
                (
                    if is_error {
                        "400 Bad Request"
                    } else {
                        "200 OK"
                    },
                    text,
                )
            } else {
                ("401 Unauthorized", "401: Unauthorized".to_owned())
            };
            let response = format!(
                "HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nContent-Length: {}\r\n\
                 Connection: close\r\n\r\n{text}",
                text.len()
            );
            // The client may have given up.
            socket.write_all(response.as_bytes()).ok();
        }
    });
    url
}

#[test]
fn home_assistant_gives_the_state_and_an_unavailable_entity_is_absent() {
    let policy = r#"skill "trial" schema state { hall: { seen: string, at: number }, heat: number }
        action "go" {
          effect stdout command "go"
          require state.hall.seen == "on" and state.hall.at fresher_than 1m
          require state.heat < 30
        }"#;
    for (presence, token, expected) in [
        ("on", "secret\n", "pass"),
        ("unavailable", "secret", "deny missing"),
        ("on", "wrong", "deny token of an administrator"),
    ] {
        let url = home_assistant(move |template| {
            assert!(
                template.contains("as_timestamp(states['binary_sensor.hall'].last_reported)"),
                "{template}"
            );
            json!([
                [presence, skillguard_hosts::now() - 1.0],
                [presence, null],
                ["21.5", null]
            ])
            .to_string()
        });
        let machine = Machine::enforcing(policy);
        machine.folder.write("guard/token", token);
        machine.configure(&format!(
            r#"[[state]]
            home_assistant = "{url}"
            token_file = "token"
            [state.fields]
            "hall.seen" = "binary_sensor.hall"
            "hall.at" = "binary_sensor.hall.last_reported"
            heat = "sensor.heat.number""#
        ));
        machine.gets("go", expected);
    }
}

#[test]
fn home_assistant_is_asked_for_a_date_as_a_number_and_its_error_is_shown() {
    let url = home_assistant(|template| {
        let as_number = "as_timestamp(state_attr('automation.arrive', 'last_triggered')) if";
        assert!(template.contains(as_number), "{template}");
        json!({"message": "Error rendering template: the moon is full"}).to_string()
    });
    let machine = Machine::enforcing(
        r#"skill "trial" schema state { at: number }
        action "go" { effect stdout command "go" require state.at fresher_than 1m }"#,
    );
    machine.folder.write("guard/token", "secret");
    machine.configure(&format!(
        r#"[[state]]
        home_assistant = "{url}"
        token_file = "token"
        fields.at = "automation.arrive.attributes.last_triggered""#
    ));
    machine.gets(
        "go",
        "deny 400 Bad Request, and said \"Error rendering template: the moon",
    );
}

#[test]
fn a_hole_is_filled_by_the_operators_command_or_denies() {
    let machine = Machine::enforcing(
        r#"skill "trial" hole tone: ["polite", "rude"] "What tone?"
        action "post" {
          effect net_write args { text: string } command "post {text}"
          require hole.tone == "polite" else confirm
        }"#,
    );
    machine.gets("post please", "deny add `[holes]`");
    machine.folder.write(
        "guard/model.sh",
        r#"case $(cat) in
          *'What tone?'*please*) echo polite;;
          *now*) echo '"rude"';;
          *) echo maybe;;
        esac"#,
    );
    machine.configure("[holes]\ncommand = [\"sh\", \"model.sh\"]");
    machine.gets("post please", "pass");
    machine.gets("post now", "ask");
    machine.gets("post x", "deny maybe");
}
