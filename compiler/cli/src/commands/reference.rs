//! `skillc explain` and `skillc schema`.

use std::path::Path;

use serde_json::Value;
use skillguard_compiler::schema::infer_schema;
use skillguard_compiler::types::{ENVELOPE_SCHEMA, STATE_SCHEMA};
use skillguard_compiler::{Code, Disk, Files, closest};

use crate::arguments::Schema;
use crate::policies::unreadable;
use crate::terminal::CommandResult;

pub fn explain(name: Option<&str>) -> CommandResult<String> {
    let Some(name) = name else {
        return Ok(Code::ALL
            .iter()
            .map(|code| format!("{:20}{}\n", code.name(), code.summary()))
            .collect());
    };
    let code = Code::named(name).ok_or_else(|| {
        let names: Vec<_> = Code::ALL.iter().map(|code| code.name()).collect();
        let hint = closest(name, &names).map_or("`skillc explain` lists them".to_owned(), |name| {
            format!("did you mean `{name}`?")
        });
        format!("there is no diagnostic `{name}`; {hint}")
    })?;
    Ok(format!("# {}\n\n{}\n", code.name(), code.explanation()))
}

pub fn schema(of: Schema) -> CommandResult<String> {
    let schema = match of {
        Schema::Bundle => skillguard_emit::bundle_schema(),
        Schema::Plain => skillguard_emit::plain_schema(),
        Schema::State => return Ok(STATE_SCHEMA.to_owned()),
        Schema::Envelope => return Ok(ENVELOPE_SCHEMA.to_owned()),
        Schema::Infer { samples } => infer_schema(
            &samples
                .iter()
                .map(|path| sample(path))
                .collect::<CommandResult<Vec<_>>>()?,
        ),
    };
    Ok(format!("{schema:#}\n"))
}

fn sample(path: &Path) -> CommandResult<Value> {
    const DEEPEST: usize = 30;
    let text = Disk.read_text(path).map_err(|why| unreadable(path, why))?;
    match serde_json::from_str(&text).map_err(|error| unreadable(path, error))? {
        sample if depth(&sample) > DEEPEST => Err(unreadable(
            path,
            format!("it is nested more than {DEEPEST} deep"),
        )),
        sample @ Value::Object(_) => Ok(sample),
        _ => Err(unreadable(path, "a state is a JSON object")),
    }
}

fn depth(value: &Value) -> usize {
    let members = value
        .as_object()
        .into_iter()
        .flat_map(|object| object.values());
    members
        .chain(value.as_array().into_iter().flatten())
        .map(|inner| 1 + depth(inner))
        .max()
        .unwrap_or(0)
}
