//! The operator's sources of state. A skill never supplies its own.

mod home_assistant;
mod per_call;

use std::path::Path;

use serde_json::value::RawValue;
use skillguard_core::MAX_REQUEST_BYTES;
use skillguard_format::condition;
use skillguard_judge::json::{Object, parse_object, to_raw};

pub use self::per_call::{Asker, add_for_call};
use crate::operator::config::Source;
use crate::{files, process};

/// The keys of `path` below `state`, if its value must come from a source. A host itself supplies
/// `state.lease` and `state.host`.
pub fn source_keys(path: &condition::Path) -> Option<&[String]> {
    let keys = path.after(&["state"])?;
    match keys.first()?.as_str() {
        "lease" | "host" => None,
        _ => Some(keys),
    }
}

/// What the sources that do not depend on a call say, as one object. Relative paths start from
/// `folder`, the operator's.
pub fn read(sources: &[&Source], folder: &Path) -> Result<Object, String> {
    let mut state = Object::new();
    for source in sources.iter().filter(|source| !source.depends_on_call()) {
        add(&mut state, source, folder)?;
    }
    Ok(state)
}

fn add(state: &mut Object, source: &Source, folder: &Path) -> Result<(), String> {
    for (key, value) in read_one(source, folder)? {
        if state.insert(key.clone(), value).is_some() {
            return Err(format!(
                "two sources give `state.{key}`; set `at` on one in config.toml"
            ));
        }
    }
    Ok(())
}

fn read_one(source: &Source, folder: &Path) -> Result<Object, String> {
    let (name, text) = fetch(source, folder)?;
    let text = text.trim_start_matches('\u{feff}');
    let object = match &source.at {
        None => parse_object(text),
        Some(key) => {
            let value: Box<RawValue> = serde_json::from_str(text)
                .map_err(|error| format!("{name} is not JSON: {error}"))?;
            parse_object(to_raw(&Object::from([(key.clone(), value)])).get())
        }
    };
    object.map_err(|why| format!("{name} {why}"))
}

/// What a message calls the source, and the text that it gives.
fn fetch(source: &Source, folder: &Path) -> Result<(String, String), String> {
    match (&source.file, &source.command, &source.home_assistant) {
        (Some(file), None, None) => {
            let text = files::read(&folder.join(file), MAX_REQUEST_BYTES)?;
            Ok((format!("`{}`", file.display()), text))
        }
        (None, Some(command), None) => {
            let text = process::output(command, String::new(), folder, source.timeout())?;
            Ok((format!("the output of `{}`", command.join(" ")), text))
        }
        (None, None, Some(url)) => {
            let text = home_assistant::read(url, source, folder)?;
            Ok(("Home Assistant's state".to_owned(), text))
        }
        _ => {
            let keys = "`file`, `command` and `home_assistant`";
            Err(format!(
                "each `[[state]]` in config.toml needs exactly one of {keys}"
            ))
        }
    }
}
