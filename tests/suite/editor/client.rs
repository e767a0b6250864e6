//! As much of an editor as the tests need.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::ops::Range;
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::support::Folder;

pub const POLICY: &str = "policy.skillguard";
/// The bytes that an editor escapes in the path of a URI.
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');

/// A running `skillc lsp`, and an editor's side of the conversation with it. Files are named by
/// their paths in `folder`.
pub struct Editor {
    pub folder: Folder,
    pub server: Child,
    messages: Receiver<Value>,
    /// The diagnostics that were last published, by URI.
    published: HashMap<String, Value>,
    /// The text of each open file.
    pub texts: HashMap<String, String>,
    /// The last number that was used as a request's id or a document's version.
    counter: i64,
}

/// The protocol's position of a byte offset.
pub fn position(text: &str, offset: usize) -> Value {
    let before = &text[..offset];
    let line_start = before.rfind('\n').map_or(0, |at| at + 1);
    json!({
        "line": before.matches('\n').count(),
        "character": before[line_start..].encode_utf16().count(),
    })
}

/// The byte offset of the protocol's position.
pub fn offset(text: &str, wanted: &Value) -> usize {
    (0..=text.len())
        .find(|at| text.is_char_boundary(*at) && position(text, *at) == *wanted)
        .unwrap()
}

fn byte_range(text: &str, range: &Value) -> Range<usize> {
    offset(text, &range["start"])..offset(text, &range["end"])
}

/// The part of the text in the protocol's range.
pub fn text_in<'t>(text: &'t str, range: &Value) -> &'t str {
    &text[byte_range(text, range)]
}

/// The text after a list of the protocol's edits.
pub fn edited(text: &str, edits: &Value) -> String {
    let mut edits: Vec<_> = list(edits).collect();
    edits.sort_by_key(|edit| offset(text, &edit["range"]["start"]));
    let mut result = text.to_owned();
    for edit in edits.into_iter().rev() {
        let new_text = edit["newText"].as_str().unwrap();
        result.replace_range(byte_range(text, &edit["range"]), new_text);
    }
    result
}

#[track_caller]
pub fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value
        .as_array()
        .unwrap_or_else(|| panic!("not a list: {value}"))
        .iter()
}

/// The string at `key` in each item of a list.
#[track_caller]
pub fn each<'v>(value: &'v Value, key: &str) -> Vec<&'v str> {
    list(value)
        .map(|item| item[key].as_str().unwrap())
        .collect()
}

/// `None` once the server has gone.
fn read_message(output: &mut impl BufRead) -> Option<Value> {
    let mut header = String::new();
    output.read_line(&mut header).ok()?;
    let length: usize = header
        .strip_prefix("Content-Length: ")?
        .trim()
        .parse()
        .ok()?;
    // The blank line after the header is read with the body.
    let mut body = vec![0; "\r\n".len() + length];
    Read::read_exact(output, &mut body).ok()?;
    serde_json::from_slice(&body).ok()
}

impl Editor {
    /// An editor that takes snippets and nested symbols, with the whole folder as its workspace.
    pub fn new(folder: Folder) -> Editor {
        let capabilities = json!({"textDocument": {
            "completion": {"completionItem": {"snippetSupport": true}},
            "documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
        }});
        Editor::start(folder, &[""], capabilities)
    }

    /// Such an editor on a copy of an example, with its policy open.
    pub fn on_example(name: &str) -> Editor {
        let mut editor = Editor::new(Folder::copy_of(name));
        editor.open_file(POLICY);
        editor
    }

    pub fn start(folder: Folder, workspace_folders: &[&str], capabilities: Value) -> Editor {
        let mut command = folder.skillc_command("lsp");
        command
            .env("XDG_CACHE_HOME", folder.path(".cache"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            while let Some(message) = read_message(&mut output) {
                if sender.send(message).is_err() {
                    break;
                }
            }
        });
        let mut editor = Editor {
            folder,
            server,
            messages,
            published: HashMap::new(),
            texts: HashMap::new(),
            counter: 0,
        };
        let folders: Value = workspace_folders
            .iter()
            .map(|name| json!({"uri": editor.uri(name), "name": name}))
            .collect();
        editor.request(
            "initialize",
            json!({"capabilities": capabilities, "workspaceFolders": folders}),
        );
        editor.notify("initialized", json!({}));
        editor
    }

    /// The URI of a file. A name with a colon is a URI already.
    pub fn uri(&self, name: &str) -> String {
        if name.contains(':') {
            return name.to_owned();
        }
        let path = self.folder.path(name);
        format!(
            "file://{}",
            utf8_percent_encode(path.to_str().unwrap(), ENCODED)
        )
    }

    /// Sends bytes as they are.
    pub fn write(&mut self, bytes: &[u8]) {
        let input = self.server.stdin.as_mut().unwrap();
        input.write_all(bytes).unwrap();
    }

    /// Sends bytes as the body of one message.
    pub fn write_frame(&mut self, body: &[u8]) {
        let header = format!("Content-Length: {}\r\n\r\n", body.len());
        self.write(&[header.as_bytes(), body].concat());
    }

    fn send(&mut self, mut message: Value, params: Value) {
        message["jsonrpc"] = json!("2.0");
        if !params.is_null() {
            message["params"] = params;
        }
        self.write_frame(message.to_string().as_bytes());
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({"method": method}), params);
    }

    /// Sends a request, and does not wait.
    pub fn post(&mut self, method: &str, params: Value) -> i64 {
        self.counter += 1;
        self.send(json!({"id": self.counter, "method": method}), params);
        self.counter
    }

    /// Reads messages until one is wanted, and notes the diagnostics on the way.
    #[track_caller]
    pub fn wait_for(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let Ok(message) = self.messages.recv_timeout(Duration::from_secs(60)) else {
                panic!(
                    "the server fell silent, having published {:#}",
                    json!(self.published)
                );
            };
            if message["method"] == "textDocument/publishDiagnostics" {
                let params = &message["params"];
                let uri = params["uri"].as_str().unwrap().to_owned();
                self.published.insert(uri, params.clone());
            }
            if wanted(&message) {
                return message;
            }
        }
    }

    /// The whole response to a request, which may be an error.
    pub fn response(&mut self, method: &str, params: Value) -> Value {
        let id = self.post(method, params);
        self.wait_for(|message| message["id"] == id && message["method"].is_null())
    }

    /// The result of a request, which has to succeed.
    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let response = self.response(method, params);
        assert!(response["error"].is_null(), "{method}: {response}");
        response["result"].clone()
    }

    pub fn open(&mut self, name: &str, text: &str) {
        self.counter += 1;
        let language = if name.ends_with(".json") || name.ends_with(".md") {
            "other"
        } else {
            "skillguard"
        };
        let document = json!({
            "uri": self.uri(name),
            "languageId": language,
            "version": self.counter,
            "text": text,
        });
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
        self.texts.insert(name.to_owned(), text.to_owned());
    }

    pub fn open_file(&mut self, name: &str) {
        self.open(name, &self.folder.read(name));
    }

    pub fn change(&mut self, name: &str, change: Value) {
        self.counter += 1;
        let document = json!({"uri": self.uri(name), "version": self.counter});
        self.notify(
            "textDocument/didChange",
            json!({"textDocument": document, "contentChanges": [change]}),
        );
    }

    /// Replaces the whole text.
    pub fn set(&mut self, name: &str, text: &str) {
        self.change(name, json!({"text": text}));
        self.texts.insert(name.to_owned(), text.to_owned());
    }

    /// Replaces the first `from`, and sends only the part that changes.
    #[track_caller]
    pub fn replace(&mut self, name: &str, from: &str, to: &str) {
        let text = self.texts[name].clone();
        let start = text.find(from).unwrap();
        let range =
            json!({"start": position(&text, start), "end": position(&text, start + from.len())});
        self.change(name, json!({"range": range, "text": to}));
        self.texts
            .insert(name.to_owned(), text.replacen(from, to, 1));
    }

    /// Waits until the file has findings with exactly these codes, and returns them.
    #[track_caller]
    pub fn shows(&mut self, name: &str, codes: &[&str]) -> Value {
        let uri = self.uri(name);
        while self
            .published
            .get(&uri)
            .is_none_or(|last| each(&last["diagnostics"], "code") != codes)
        {
            self.wait_for(|message| message["params"]["uri"] == uri);
        }
        self.published[&uri]["diagnostics"].clone()
    }

    /// The parameters of any request at the `|` of a piece of the file's text.
    #[track_caller]
    pub fn place(&self, name: &str, marked: &str) -> Value {
        let text = &self.texts[name];
        let start = text.find(&marked.replace('|', "")).unwrap();
        let cursor = start + marked.find('|').unwrap();
        self.place_at(name, position(text, cursor))
    }

    /// Parameters that fit any request at this position.
    pub fn place_at(&self, name: &str, position: Value) -> Value {
        json!({
            "textDocument": {"uri": self.uri(name)},
            "position": position,
            "range": {"start": position, "end": position},
            "context": {"includeDeclaration": true, "diagnostics": [], "triggerKind": 1},
            "options": {"tabSize": 2, "insertSpaces": true},
            "newName": "renamed",
        })
    }

    /// The result of a `textDocument/` request at the `|` of a piece of the file's text.
    #[track_caller]
    pub fn ask(&mut self, method: &str, name: &str, marked: &str) -> Value {
        self.request(&format!("textDocument/{method}"), self.place(name, marked))
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        // The server may have ended already.
        self.server.kill().ok();
        self.server.wait().ok();
    }
}
