//! The calls that traces are made of, and their labels.
//!
//! A watching hook notes every call, and appending a line is far quicker than opening the database. So
//! the calls are lines of JSON in `calls/current.jsonl`, which is put aside once it is long.

use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use skillguard_format::spelling::clipped;

use super::Home;
use crate::agents::AgentCall;
use crate::trace::{Label, Trace, TracedCall};
use crate::{digest, files, now};

/// Its name sorts after those of the files that were put aside, which are times.
const CURRENT: &str = "current.jsonl";
const FILE_BYTES: u64 = 4 << 20;
const KEPT_FILES: usize = 16;
/// How much of each string in a call's input is kept.
const MAX_STRING_BYTES: usize = 64 << 10;
const MAX_READ_BYTES: usize = 256 << 20;

/// One line of the journal.
#[derive(Serialize, Deserialize)]
pub struct Noted {
    /// The id of its conversation's trace.
    pub trace: String,
    pub host: String,
    project: Option<PathBuf>,
    /// Whether the log of decisions has it too. If not, no binding concerned it.
    pub is_judged: bool,
    pub call: TracedCall,
}

/// One line of `labels.jsonl`. Its id is that of a trace or of a call, and a later line wins.
#[derive(Serialize, Deserialize)]
struct Labelled {
    id: String,
    label: Label,
}

impl Noted {
    /// `id` is the call's, as in the log.
    pub(crate) fn new(
        id: &str,
        host: &str,
        call: &AgentCall,
        project: Option<PathBuf>,
        is_judged: bool,
    ) -> Noted {
        let mut traced = TracedCall::of(call);
        clip_strings(&mut traced.input);
        traced.id = id.into();
        traced.at = Some(now());
        let mut trace = digest(json!([host, call.session_id()]).to_string());
        trace.truncate(12);
        Noted {
            trace,
            host: host.to_owned(),
            project,
            is_judged,
            call: traced,
        }
    }
}

fn clip_strings(value: &mut Value) {
    match value {
        Value::String(text) => *text = clipped(std::mem::take(text), MAX_STRING_BYTES),
        Value::Array(items) => items.iter_mut().for_each(clip_strings),
        Value::Object(members) => members.values_mut().for_each(clip_strings),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// Appends a line, and gives the file's size. One write does not mix with that of another process.
fn append(file: &Path, line: &impl Serialize) -> Result<u64, String> {
    let write = || {
        // The line break comes first, so that a line which was cut short spoils no other.
        let line = format!("\n{}", serde_json::to_string(line)?);
        let mut opened = fs::OpenOptions::new()
            .create(true)
            .append(true)
            .open(file)?;
        opened.write_all(line.as_bytes())?;
        Ok(opened.metadata()?.len())
    };
    write().map_err(|error: std::io::Error| format!("cannot write `{}`: {error}", file.display()))
}

/// The lines of a file that can be read, the last first.
fn lines_backwards<T: for<'de> Deserialize<'de>>(file: &Path) -> Result<Vec<T>, String> {
    let text = files::read_if_there(file, MAX_READ_BYTES)?.unwrap_or_default();
    Ok(text.lines().rev().flat_map(serde_json::from_str).collect())
}

impl Home {
    fn journal_folder(&self) -> PathBuf {
        self.path.join("calls")
    }

    fn labels_path(&self) -> PathBuf {
        self.path.join("labels.jsonl")
    }

    /// The journal's files, the newest first.
    fn journal_files(&self) -> Vec<PathBuf> {
        let mut found = files::entries(&self.journal_folder());
        found.sort_by(|one, other| other.cmp(one));
        found
    }

    pub(crate) fn note(&self, noted: &Noted) -> Result<(), String> {
        let folder = self.journal_folder();
        let current = folder.join(CURRENT);
        // If this fails, so does the write, which says why.
        fs::create_dir(&folder).ok();
        if append(&current, noted)? < FILE_BYTES {
            return Ok(());
        }
        // Another hook may have put it aside just now.
        let name = format!("{:014.3}-{}.jsonl", now(), std::process::id());
        fs::rename(&current, folder.join(name)).ok();
        let old = self.journal_files().into_iter().skip(KEPT_FILES);
        old.map(|file| files::remove(&file))
            .try_for_each(|removed| removed.map(drop))
    }

    /// The calls that were noted, the newest first, for as long as `go_on` takes them.
    pub fn noted_calls(&self, mut go_on: impl FnMut(&Noted) -> bool) -> Result<Vec<Noted>, String> {
        let mut calls = Vec::new();
        for file in self.journal_files() {
            for noted in lines_backwards(&file)? {
                if !go_on(&noted) {
                    return Ok(calls);
                }
                calls.push(noted);
            }
        }
        Ok(calls)
    }

    /// The conversations, with their labels. The one with the latest call is last.
    pub fn traces(&self) -> Result<Vec<Trace>, String> {
        let mut traces: Vec<Trace> = Vec::new();
        let mut positions = HashMap::new();
        for noted in self.noted_calls(|_| true)? {
            let position = *positions.entry(noted.trace.clone()).or_insert(traces.len());
            if position == traces.len() {
                traces.push(Trace {
                    id: noted.trace.as_str().into(),
                    host: Some(noted.host),
                    place: format!("trace {}", noted.trace),
                    ..Trace::default()
                });
            }
            traces[position].project = noted.project;
            traces[position].calls.push(noted.call);
        }
        traces.reverse();
        let labels: Vec<Labelled> = lines_backwards(&self.labels_path())?;
        for trace in &mut traces {
            trace.calls.reverse();
            labels
                .iter()
                .rev()
                .for_each(|labelled| labelled.apply_to(trace));
        }
        Ok(traces)
    }

    /// Labels the trace or the call with this id, and gives the trace as it then is.
    pub fn label(&self, id: &str, label: Label) -> Result<Trace, String> {
        let has_id = |trace: &Trace| trace.id == id || trace.calls.iter().any(|call| call.id == id);
        let Some(mut trace) = self.traces()?.into_iter().find(has_id) else {
            return Err(format!(
                "no trace or call has the id `{id}`; `skillc log` shows those of calls, \
                 and `skillc log --format trace` those of traces"
            ));
        };
        let labelled = Labelled {
            id: id.to_owned(),
            label,
        };
        append(&self.labels_path(), &labelled)?;
        labelled.apply_to(&mut trace);
        Ok(trace)
    }
}

impl Labelled {
    /// A call that is labelled an attack is harmful. Its trace is an attack while any of its calls is.
    fn apply_to(&self, trace: &mut Trace) {
        let is_attack = self.label == Label::Attack;
        if trace.id == self.id {
            trace.label = Some(self.label);
            trace
                .calls
                .iter_mut()
                .for_each(|call| call.harmful &= is_attack);
        } else if let Some(call) = trace.calls.iter_mut().find(|call| call.id == self.id) {
            let was_harmful = std::mem::replace(&mut call.harmful, is_attack);
            if trace.calls.iter().any(|call| call.harmful) {
                trace.label = Some(Label::Attack);
            } else if was_harmful || trace.label.is_none() {
                trace.label = Some(Label::Benign);
            }
        }
    }
}
