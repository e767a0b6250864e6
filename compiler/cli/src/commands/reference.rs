//! `skillc explain` and `skillc schema`.

use std::path::Path;

use serde_json::Value;
use skillguard_compiler::schema::infer_schema;
use skillguard_compiler::types::{ENVELOPE_SCHEMA, STATE_SCHEMA};
use skillguard_compiler::{BuiltIn, Code, Disk, Files, closest, json_depth};
use skillguard_format::spelling::joined;

use crate::arguments::Schema;
use crate::policies::unreadable;
use crate::terminal::CommandResult;

/// How deep a sample of the state may be nested.
const MAX_SAMPLE_DEPTH: usize = 30;

/// The explanation of one code, the source of a built-in policy, or else a line for each code.
pub fn explain(name: Option<&str>) -> CommandResult<String> {
    let Some(name) = name else {
        let line = |code: &Code| format!("{:19} {}\n", code.name(), code.summary());
        return Ok(Code::ALL.iter().map(line).collect());
    };
    if let Some(code) = Code::named(name) {
        return Ok(code.page());
    }
    if let Some(built_in) = BuiltIn::named(name) {
        return Ok(built_in.source.to_owned());
    }
    if name == "std" || name.starts_with("std/") {
        let names = joined(BuiltIn::ALL.iter().map(|built_in| built_in.name), ", ");
        return Err(format!(
            "there is no built-in policy `{name}`; there are {names}"
        ));
    }
    let names: Vec<_> = Code::ALL.iter().map(|code| code.name()).collect();
    let hint = match closest(name, &names) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => "`skillc explain` lists them".to_owned(),
    };
    Err(format!("there is no diagnostic `{name}`; {hint}"))
}

/// The text of a JSON Schema.
pub fn schema(of: Schema) -> CommandResult<String> {
    let schema = match of {
        Schema::Bundle => skillguard_emit::bundle_schema(),
        Schema::Plain => skillguard_emit::plain_schema(),
        Schema::State => return Ok(STATE_SCHEMA.to_owned()),
        Schema::Envelope => return Ok(ENVELOPE_SCHEMA.to_owned()),
        Schema::Infer { samples } => {
            let samples = samples.iter().map(|path| read_sample(path));
            infer_schema(&samples.collect::<CommandResult<Vec<_>>>()?)
        }
    };
    Ok(format!("{schema:#}\n"))
}

fn read_sample(path: &Path) -> CommandResult<Value> {
    let text = Disk.read_text(path).map_err(|why| unreadable(path, why))?;
    let sample: Value = serde_json::from_str(&text).map_err(|error| unreadable(path, error))?;
    if json_depth(&sample) > MAX_SAMPLE_DEPTH {
        let why = format!("it is nested more than {MAX_SAMPLE_DEPTH} deep");
        return Err(unreadable(path, why));
    }
    if !sample.is_object() {
        return Err(unreadable(path, "a state is a JSON object"));
    }
    Ok(sample)
}
