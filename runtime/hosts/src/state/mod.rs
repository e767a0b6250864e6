//! The operator's sources of state. A skill never supplies its own.

mod home_assistant;

use std::path::Path;

use serde_json::value::RawValue;
use skillguard_core::MAX_REQUEST_BYTES;

use crate::object::{Object, members};
use crate::operator::config::Source;
use crate::{files, process};

/// Relative paths start from `folder`, the operator's.
pub(crate) fn read<'s>(
    sources: impl IntoIterator<Item = &'s Source>,
    folder: &Path,
) -> Result<Object, String> {
    let mut state = Object::new();
    for source in sources {
        for (key, value) in read_one(source, folder)? {
            if state.insert(key.clone(), value).is_some() {
                return Err(format!(
                    "two sources give `state.{key}`; set `at` on one in config.toml"
                ));
            }
        }
    }
    Ok(state)
}

fn read_one(source: &Source, folder: &Path) -> Result<Object, String> {
    let (name, text) =
        match (&source.file, &source.command, &source.home_assistant) {
            (Some(file), None, None) => {
                (format!("`{}`", file.display()), files::read(&folder.join(file), MAX_REQUEST_BYTES)?)
            }
            (None, Some(command), None) => (
                format!("the output of `{}`", command.join(" ")),
                process::output(command, String::new(), folder, source.timeout())?,
            ),
            (None, None, Some(url)) => {
                ("Home Assistant's state".to_owned(), home_assistant::read(url, source, folder)?)
            }
            _ => return Err(
                "each `[[state]]` in config.toml needs exactly one of `file`, `command` and `home_assistant`"
                    .to_owned(),
            ),
        };
    let text = text.trim_start_matches('\u{feff}');
    let nested = source.at.as_ref().map(|key| {
        let value: &RawValue =
            serde_json::from_str(text).map_err(|error| format!("{name} is not JSON: {error}"))?;
        Ok::<_, String>(format!(
            "{{{}:{value}}}",
            skillguard_format::spelling::quoted(key)
        ))
    });
    members(nested.transpose()?.as_deref().unwrap_or(text)).map_err(|why| format!("{name} {why}"))
}
